"""How long an answer takes, from a few seconds of the run's own prompts in the source language."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from lsk_tui.events import Job
from lsk_tui.inference.driving import complete
from lsk_tui.inference.layout import Scoring
from lsk_tui.inference.prompting import Prompter
from lsk_tui.inference.requests import Completion, Engine, Request
from lsk_tui.languages import registry
from lsk_tui.store.answers import Tally
from lsk_tui.store.tables import QuestionRow
from lsk_tui.workflows.run.cells import layout_of

QUESTIONS = 48
READING_SECONDS, WRITING_SECONDS = 2.5, 6.0
FIRST_READ, FEWEST_WRITERS, WHOLE_REPLIES, STEPS = 4, 8, 12, 16
USUAL_REPLY = 160  # tokens in the source language, where there is no time to wait for whole replies
ENOUGH_REPLIES = 8  # of the run's own, to go by their length


def seconds_each(
    asker: Prompter,
    sample: Sequence[QuestionRow],
    source: str,
    scoring: Scoring,
    shares: Mapping[str, int],
    so_far: Mapping[str, Tally],
) -> Job[tuple[float, float]]:
    """The usual and the longest time of one answer, averaged over the languages by their `shares`.

    A language costs as many times more as the model needs more tokens for one passage in it.
    """
    engine, codes = asker.engine, list(shares)
    own, *counts = yield from engine.count_tokens([registry.get(code).sample for code in (source, *codes)])
    scales = {code: count / own for code, count in zip(codes, counts, strict=True)}
    at_home = replace(asker, budgets={source: min(asker.budgets.values()), **asker.budgets})

    def requests(prompter: Prompter) -> list[Request]:
        return [
            prompter.request(it.id, source, it.wording, layout_of(it, source, scoring, None)) for it in sample
        ]

    reading = yield from _reading(engine, requests(at_home.direct()))
    writing, length = 0.0, 0.0
    if asker.reasoning or not asker.steers:
        writing, length = yield from _writing(engine, requests(at_home), reading)
    usual, most = [], []
    for code, scale in scales.items():
        tally = so_far.get(code, Tally())
        tokens = tally.tokens / tally.cells if tally.cells >= ENOUGH_REPLIES else length * scale
        usual.append(reading * scale + min(tokens, asker.budgets[code]) * writing)
        most.append(reading * scale + asker.budgets[code] * writing)
    return fmean(usual, list(shares.values())), fmean(most, list(shares.values()))


def _reading(engine: Engine, direct: list[Request]) -> Job[float]:
    """Seconds for an answer without reasoning, in as full a batch as the time allows."""
    direct = [it if it.readout else replace(it, max_tokens=1) for it in direct]
    yield from _timed(engine, direct[:1])  # loads the weights
    seconds, first = yield from _timed(engine, direct[:FIRST_READ])
    each = seconds / len(first)
    if (count := int(READING_SECONDS / each)) > len(first):
        seconds, more = yield from _timed(engine, direct[-count:])
        each = seconds / len(more)
    return each


def _writing(engine: Engine, requests: list[Request], reading: float) -> Job[tuple[float, float]]:
    """Seconds for a token while all slots write, and the tokens of a reply."""
    count = max(FEWEST_WRITERS, int(WRITING_SECONDS / 2 / reading))
    begun = [replace(it, max_tokens=min(STEPS, it.max_tokens)) for it in requests[:count]]
    seconds, replies = yield from _timed(engine, begun)
    tokens = max(1, sum(it.tokens for it in replies))
    writing = max(seconds - reading * len(replies), seconds / 10) / tokens
    cap = int(WRITING_SECONDS / WHOLE_REPLIES / writing)
    if cap < USUAL_REPLY / 2:
        return writing, USUAL_REPLY
    whole = [replace(it, max_tokens=min(cap, it.max_tokens)) for it in requests[:WHOLE_REPLIES]]
    _, replies = yield from _timed(engine, whole)
    return writing, fmean(max(it.tokens, USUAL_REPLY) if it.tokens >= cap else it.tokens for it in replies)


def _timed(engine: Engine, requests: list[Request]) -> Job[tuple[float, list[Completion]]]:
    started = time.perf_counter()
    completions = yield from complete(engine, requests)
    return time.perf_counter() - started, completions
