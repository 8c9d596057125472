"""What a run would take, found out without storing an answer or fetching anything."""

import time
from contextlib import closing
from dataclasses import dataclass, replace
from statistics import fmean

from lsk_tui.conditions import Scoring
from lsk_tui.events import Job, Note
from lsk_tui.inference.prompting import Prompter, layout_for
from lsk_tui.inference.requests import Completion, Engine, Request, complete
from lsk_tui.languages import registry
from lsk_tui.store import answers, questions
from lsk_tui.store.answers import Tally
from lsk_tui.store.tables import RunRow
from lsk_tui.workflows import engines
from lsk_tui.workflows.engines import open_engine
from lsk_tui.workflows.readiness import Work, check_model, check_run
from lsk_tui.workflows.results.selection import embedder_for
from lsk_tui.workflows.run import cells
from lsk_tui.workflows.run.pilot import possible_scorings, stored_run
from lsk_tui.workflows.spec import RunSpec, prompter_for
from lsk_tui.workflows.workspace import Workspace

QUESTIONS = 48
READING_SECONDS, WRITING_SECONDS = 2.5, 6.0
FIRST_READ, FEWEST_WRITERS, WHOLE_REPLIES, STEPS = 4, 8, 12, 16
USUAL_REPLY = 160  # tokens in the source language, where there is no time to wait for whole replies
ENOUGH_REPLIES = 8  # of the run's own, to go by their length


class Timing(Note):
    """A passing note: the model is being timed."""


@dataclass(frozen=True)
class Estimate:
    """What a run would take, and its `Readiness`. The times are None when speed was not measured.

    An adaptive run's counts are the most that it may need, and `whole` is the size of the whole matrix.
    With `may_widen`, the run would first try a BF16 copy of the model, which the times leave out.
    """

    questions: int
    languages: int
    cells: int
    to_answer: int
    to_translate: int
    missing: tuple[str, ...]
    problems: tuple[str, ...]
    seconds: float | None = None
    most_seconds: float | None = None
    whole: int | None = None
    may_widen: bool = False


def estimate(ws: Workspace, spec: RunSpec, embedder: str | None = None) -> Job[Estimate]:
    """What `answer` would take with the same arguments."""
    embedder = embedder_for(ws, spec, embedder) if spec.adaptive else embedder
    work, lacks = yield from check_run(ws, spec, embedder)
    ids, meant = work.ids, work.plan.coverage
    design = None
    if spec.adaptive:
        from lsk_tui.workflows.run.adaptive import Design  # loads SciPy

        design = Design(ws, work, None)
    expected = design.expected() if design else meant.counts(ids)
    counts = {code: count for code, count in expected.items() if count}
    total = sum(counts.values())
    result = Estimate(len(ids), len(counts), total, total, lacks.to_translate, lacks.missing, lacks.problems)
    if design and design.waiting:
        result = replace(result, whole=meant.cells(ids))
    if not spec.servers and check_model(ws.settings, spec.model).status != "ok":
        return result
    with closing((yield from open_engine(ws, spec.model, spec.servers, study=0))) as engine:
        asker = yield from prompter_for(engine, spec, meant.languages)
        run = stored_run(ws, spec, asker, work)
        if run and design:
            design = Design(ws, work, run)
            lacking = sum((yield from cells.survey(ws, run, design.meant, design.settled)).values())
            over = run.status == "done" and len(ids) <= run.planned
            to_choose = 0 if over else design.reroutes + sum(map(design.most_calls, design.waiting))
            total = design.meant.cells(design.settled) + to_choose
            result = replace(result, cells=total, to_answer=lacking + to_choose)
        elif run:
            result = replace(result, to_answer=sum((yield from cells.survey(ws, run, meant, ids)).values()))
        if not result.to_answer:
            return replace(result, seconds=0, most_seconds=0)
        if spec.servers:
            return result
        yield Timing("Timing the model on a few questions")
        scoring = run.conditions.scoring if run else possible_scorings(ws, spec, asker, work)[0]
        usual, most = yield from _seconds_each(ws, asker, work, run, scoring, counts)
    may_widen = meant.cells(ids) >= engines.WORTH_WIDENING and getattr(engine, "copy_untried", False)
    left = result.to_answer
    return replace(result, seconds=usual * left, most_seconds=most * left, may_widen=may_widen)


def _seconds_each(
    ws: Workspace, asker: Prompter, work: Work, run: RunRow | None, scoring: Scoring, shares: dict[str, int]
) -> Job[tuple[float, float]]:
    """The usual and the longest time of one answer, averaged over the languages by their `shares`.

    A language costs as many times more as the model needs more tokens for one passage in it.
    """
    engine, codes, source = asker.engine, list(shares), work.dataset.language
    sample = questions.by_ids(ws.store, work.ids[:QUESTIONS])
    so_far = answers.tallies(ws.store, run.id) if run else {}
    own, *counts = yield from engine.count_tokens([registry.get(code).sample for code in (source, *codes)])
    budgets = {source: min(asker.conditions.budgets.values()), **asker.conditions.budgets}
    at_home = replace(asker, conditions=asker.conditions.but(budgets=budgets))

    def requests(prompter: Prompter) -> list[Request]:
        return [
            prompter.request(it.id, source, it.wording, layout_for(it.wording, source, scoring, None))
            for it in sample
        ]

    reading = yield from _reading(engine, requests(at_home.direct()))
    writing, length = 0.0, 0.0
    if asker.conditions.reasoning or not asker.steers:
        writing, length = yield from _writing(engine, requests(at_home), reading)
    usual, most = [], []
    for code, count in zip(codes, counts, strict=True):
        scale, tally = count / own, so_far.get(code, Tally())
        tokens = tally.tokens / tally.cells if tally.cells >= ENOUGH_REPLIES else length * scale
        usual.append(reading * scale + min(tokens, budgets[code]) * writing)
        most.append(reading * scale + budgets[code] * writing)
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
