"""The process that holds llama.cpp. It talks over its standard streams and never touches the store."""

import os
import pickle
import queue
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from lsk_tui.errors import LskError
from lsk_tui.inference.llamacpp import llama, process
from lsk_tui.inference.llamacpp.placement import Machine, Placement
from lsk_tui.inference.llamacpp.runner import Runner

PATIENCE_SECONDS = 1.0  # for the next task, while others are under way
PROMPT, STEPS, MOST_SLOTS, ROUNDS = 128, 2, 32, 3  # the work on which a model and its BF16 copy are timed


def main() -> None:
    channel = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # whatever a library prints stays out of the channel
    inbox: queue.SimpleQueue[object] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(inbox,), daemon=True).start()

    def send(message: object) -> None:
        channel.write(pickle.dumps(message))
        channel.flush()

    try:
        send(machine := llama.start())
        _serve(inbox, send, machine)
    except LskError as error:
        send(error)
    except llama.LlamaError as error:
        remedy = "Run the same command again, with fewer --slots."
        send(process.EngineStoppedError(f"llama.cpp failed: {error}.", remedy))
    os._exit(1)


def _listen(inbox: "queue.SimpleQueue[object]") -> None:
    """Read the parent's messages. The pipe closes however the parent ends, and this process ends too."""
    try:
        with os.fdopen(sys.stdin.fileno(), "rb", closefd=False) as pipe:
            while True:
                inbox.put(pickle.load(pipe))
    finally:
        os._exit(0)


def _serve(inbox: "queue.SimpleQueue[object]", send: Callable[[object], None], machine: Machine) -> None:
    opened = inbox.get()
    assert isinstance(opened, process.Open)
    runner = Runner(opened, send, cpu_only=not machine.gpus)
    send(runner.info)
    more_follow = False
    while True:
        # Slots are filled before each call, so that batches, and with them rounding, do not depend on timing.
        if runner.busy and inbox.empty() and not (more_follow and runner.has_free_slots):
            runner.step()
            continue
        try:
            message = inbox.get(timeout=PATIENCE_SECONDS if runner.busy else None)
        except queue.Empty:
            message = process.Last()
        match message:
            case process.Place():
                runner.place(message)
                send(message)
            case process.Widen(copy, placement):
                send(widened_speed(opened.path, copy, placement))
            case process.Count(texts):
                send(runner.count(texts))
            case process.Task():
                runner.add(message)
                more_follow = True
            case process.Last():
                more_follow = False
            case process.Drop():
                runner.drop()
                send(message)


def widened_speed(original: Path, copy: Path, placement: Placement) -> float:
    """How many times as fast the copy is, which is written if it is missing."""
    slots = min(placement.max_slots, MOST_SLOTS)
    mapped, cells = Placement((), 0, slots, 0, placement.threads), PROMPT + STEPS * slots
    if not copy.exists():
        llama.write_bf16(original, copy, placement.threads)
    with ExitStack() as stack:
        contexts = []
        for path in (original, copy):
            model = stack.enter_context(closing(llama.Model(path, mapped)))
            contexts.append(stack.enter_context(closing(llama.Context(model, cells, slots, mapped.threads))))
        rounds = [[_seconds(context) for context in contexts] for _ in range(ROUNDS)]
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


if __name__ == "__main__":
    main()
