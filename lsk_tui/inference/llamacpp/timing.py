"""In the worker: a model and its BF16 copy take turns at a short piece of a study's work."""

import time
from pathlib import Path

from lsk_tui.inference.llamacpp import llama
from lsk_tui.inference.llamacpp.placement import Placement

PROMPT, STEPS, MOST_SLOTS, ROUNDS = 128, 2, 32, 3


def widened_speed(original: Path, copy: Path, placement: Placement) -> float:
    """How many times as fast the copy is, which is written if it is missing."""
    slots = min(placement.max_slots, MOST_SLOTS)
    models: list[llama.Model] = []
    contexts: list[llama.Context] = []
    try:
        if not copy.exists():
            llama.write_bf16(original, copy, placement.threads)
        for path in (original, copy):
            models.append(llama.Model(path, Placement((), 0, slots, 0, placement.threads)))
            contexts.append(llama.Context(models[-1], PROMPT + STEPS * slots, slots, placement.threads))
        rounds = [[_seconds(context) for context in contexts] for _ in range(ROUNDS)]
    finally:
        for context in contexts:
            context.close()
        for model in models:
            model.close()
    return min(before for before, _ in rounds) / min(after for _, after in rounds)


def _seconds(context: llama.Context) -> float:
    """One prompt, then a few steps of every slot."""
    slots = range(context.sequences)
    start = time.perf_counter()
    context.decode([(0, position, position, position == PROMPT - 1) for position in range(PROMPT)])
    context.forget(0)
    for step in range(STEPS):
        context.decode([(slot, step, slot, True) for slot in slots])
    for slot in slots:
        context.forget(slot)
    return time.perf_counter() - start
