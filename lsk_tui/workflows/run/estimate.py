"""What a run would take, found out without storing an answer or fetching anything."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from statistics import fmean

from lsk_tui.events import Job, Note
from lsk_tui.inference.driving import complete
from lsk_tui.inference.prompting import Prompter
from lsk_tui.inference.requests import Completion, Engine, Message, Request
from lsk_tui.languages import registry
from lsk_tui.records import ENGLISH, Wording
from lsk_tui.store import answers, questions
from lsk_tui.store.tables import QuestionRow
from lsk_tui.workflows.engines import open_engine
from lsk_tui.workflows.readiness import check_model, check_run
from lsk_tui.workflows.run import cells
from lsk_tui.workflows.run.design import Design
from lsk_tui.workflows.run.pilot import stored_run
from lsk_tui.workflows.spec import RunSpec, prompter_for
from lsk_tui.workflows.workspace import Workspace

MEASURED_QUESTIONS = 24
USUAL_REPLY = 160  # English tokens, until the run has replies of its own to go by
PROBE_REPLIES, PROBE_TOKENS = 16, 12


class Timing(Note):
    """A passing note: the model is being timed."""


@dataclass(frozen=True)
class Estimate:
    """`missing` and `problems` are those of `Readiness`. The times are None when speed was not measured.

    An adaptive run's counts are the most that it may need, and `whole` is the size of the whole matrix.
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


def estimate(ws: Workspace, spec: RunSpec, embedder: str | None = None) -> Job[Estimate]:
    work, lacks = yield from check_run(ws, spec, embedder)
    ids, meant = work.ids, work.plan.coverage
    design = Design(ws, work, None) if spec.adaptive else None
    counts = {
        code: count for code, count in (design.expected() if design else meant.counts(ids)).items() if count
    }
    total = sum(counts.values())
    result = Estimate(len(ids), len(counts), total, total, lacks.to_translate, lacks.missing, lacks.problems)
    if design and design.waiting:
        result = replace(result, whole=meant.cells(ids))
    if not spec.servers and check_model(ws.settings, spec.model).status != "ok":
        return result
    with closing((yield from open_engine(ws, spec.model, spec.servers, spec.engine, study=0))) as engine:
        asker = yield from prompter_for(engine, spec, meant.languages)
        run = stored_run(ws, spec, asker, work)
        if run and design:
            design = Design(ws, work, run)
            lacking = yield from cells.survey(ws, run, design.meant, design.settled)
            stored = design.meant.cells(design.settled) - sum(lacking.values())
            over = run.status == "done" and len(ids) <= run.planned
            to_choose = 0 if over else design.reroutes + sum(map(design.most_calls, design.waiting))
            to_answer = sum(lacking.values()) + to_choose
            result = replace(result, cells=stored + to_answer, to_answer=to_answer)
        elif run:
            result = replace(result, to_answer=sum((yield from cells.survey(ws, run, meant, ids)).values()))
        if not result.to_answer:
            return replace(result, seconds=0, most_seconds=0)
        if spec.servers:
            return result
        yield Timing("Timing the model on a few tokens")
        sample = questions.by_ids(ws.store, ids[:MEASURED_QUESTIONS])
        usual, most = yield from _seconds_each(
            asker, sample, counts, answers.tallies(ws.store, run.id) if run else {}
        )
    return replace(result, seconds=usual * result.to_answer, most_seconds=most * result.to_answer)


def _seconds_each(
    asker: Prompter, sample: Sequence[QuestionRow], shares: dict[str, int], so_far: dict[str, answers.Tally]
) -> Job[tuple[float, float]]:
    """The usual and the longest time of one answer, averaged over the languages by their `shares`."""
    engine, codes = asker.engine, list(shares)
    passages = [registry.get(code).sample for code in (ENGLISH, *codes)]
    texts = ["\nA. ".join([question.text, *question.choices]) for question in sample]
    english, *counts = yield from engine.count_tokens(passages + texts)
    scales = {code: count / english for code, count in zip(codes, counts, strict=False)}
    question_tokens = fmean(counts[len(codes) :]) + 16  # with the template's end, the opener and the cue
    reading, writing = yield from _speeds(engine)
    usual, most = [], []
    for code, scale in scales.items():
        budget = asker.request(0, code, Wording("?", ("a", "b"))).max_tokens
        tally = so_far.get(code)
        length = (
            tally.tokens / tally.cells if tally and tally.cells >= 8 else min(budget, USUAL_REPLY * scale)
        )
        usual.append(question_tokens * scale * reading + length * writing)
        most.append(question_tokens * scale * reading + budget * writing)
    return fmean(usual, list(shares.values())), fmean(most, list(shares.values()))


def _speeds(engine: Engine) -> Job[tuple[float, float]]:
    """Seconds to read one token and to write one, with a prompt of the usual length before it."""
    passage = registry.get(ENGLISH).sample
    messages = (Message("user", f"{passage} {passage} Count to 100."),)
    counting = Request(0, messages, 1, "1, 2, 3,", messages[0].content, stop_loops=False)
    yield from _timed(engine, [counting])  # loads the weights
    seconds, (first,) = yield from _timed(engine, [replace(counting, shared="")])
    reading = seconds / max(1, first.prompt_tokens)
    many = [replace(counting, id=number, max_tokens=PROBE_TOKENS) for number in range(PROBE_REPLIES)]
    seconds, replies = yield from _timed(engine, many)
    (opener,) = yield from engine.count_tokens([counting.opener])
    return reading, seconds / sum(reply.tokens + opener for reply in replies)


def _timed(engine: Engine, requests: list[Request]) -> Job[tuple[float, list[Completion]]]:
    started = time.monotonic()
    completions = yield from complete(engine, requests)
    return time.monotonic() - started, completions
