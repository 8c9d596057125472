"""What a run would take, found out without storing an answer or fetching anything."""

from contextlib import closing
from dataclasses import dataclass, replace

from lsk_tui.events import Job, Note
from lsk_tui.store import answers, questions
from lsk_tui.store.tables import RunRow
from lsk_tui.workflows.engines import open_engine, repays_widening
from lsk_tui.workflows.readiness import Work, check_model, check_run
from lsk_tui.workflows.run import cells, rehearsal
from lsk_tui.workflows.run.design import Design
from lsk_tui.workflows.run.pilot import possible_scorings, stored_run
from lsk_tui.workflows.spec import RunSpec, prompter_for
from lsk_tui.workflows.workspace import Workspace


class Timing(Note):
    """A passing note: the model is being timed."""


@dataclass(frozen=True)
class Estimate:
    """`missing` and `problems` are those of `Readiness`. The times are None when speed was not measured.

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
            stored, to_answer = yield from _adaptive_progress(ws, work, run)
            result = replace(result, cells=stored + to_answer, to_answer=to_answer)
        elif run:
            result = replace(result, to_answer=sum((yield from cells.survey(ws, run, meant, ids)).values()))
        if not result.to_answer:
            return replace(result, seconds=0, most_seconds=0)
        if spec.servers:
            return result
        yield Timing("Timing the model on a few questions")
        sample = questions.by_ids(ws.store, ids[: rehearsal.QUESTIONS])
        scoring = run.settings["scoring"] if run else possible_scorings(ws, spec, asker, work)[0]
        so_far = answers.tallies(ws.store, run.id) if run else {}
        job = rehearsal.seconds_each(asker, sample, work.dataset.language, scoring, counts, so_far)
        usual, most = yield from job
    may_widen = repays_widening(meant.cells(ids)) and getattr(engine, "copy_untried", False)
    return replace(
        result, seconds=usual * result.to_answer, most_seconds=most * result.to_answer, may_widen=may_widen
    )


def _adaptive_progress(ws: Workspace, work: Work, run: RunRow) -> Job[tuple[int, int]]:
    """The cells that it has, and the most that it may still ask."""
    design = Design(ws, work, run)
    lacking = sum((yield from cells.survey(ws, run, design.meant, design.settled)).values())
    over = run.status == "done" and len(work.ids) <= run.planned
    to_choose = 0 if over else design.reroutes + sum(map(design.most_calls, design.waiting))
    return design.meant.cells(design.settled) - lacking, lacking + to_choose
