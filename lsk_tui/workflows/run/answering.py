"""Filling a run's answer matrix. Every cell is stored as it arrives, so any stop can be resumed."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass

from lsk_tui.assets import embedders, models
from lsk_tui.conditions import RunProgress, Sample
from lsk_tui.errors import LskError
from lsk_tui.events import Event, Job, Note
from lsk_tui.store import runs
from lsk_tui.store.tables import RunRow
from lsk_tui.workflows.coverage import Coverage
from lsk_tui.workflows.engines import open_engine
from lsk_tui.workflows.grading import short_answers
from lsk_tui.workflows.grading.second_opinion import second_opinion
from lsk_tui.workflows.readiness import prepare_run
from lsk_tui.workflows.results.selection import embedder_for
from lsk_tui.workflows.run.filling import Filling, StopRequestedError
from lsk_tui.workflows.run.picks import pick_languages
from lsk_tui.workflows.run.pilot import intended_run
from lsk_tui.workflows.spec import RunSpec, prompter_for
from lsk_tui.workflows.translate.wordings import translate
from lsk_tui.workflows.workspace import Workspace


@dataclass(frozen=True)
class Started(Event):
    """The run is stored and claimed."""

    run: RunRow


def answer(ws: Workspace, spec: RunSpec, embedder: str | None = None) -> Job[RunRow]:
    """Translate what is needed and answer what is absent. The run's `status` says how it ended.

    An `embedder` that will be needed afterwards is fetched first, lest its lack show after hours of work.
    """
    if spec.adaptive:
        spec = spec.but(embedder=embedder_for(ws, spec, embedder))
    work, _ = yield from prepare_run(ws, spec)
    _, ids, plan = work
    plan.require()  # a model or an embedder that is missing is fetched instead
    if not spec.servers:
        file = models.require(ws.settings, spec.model)
        if file.origin == "file":  # so that it resumes from any folder
            spec = spec.but(model=str(file.path))
    for name in filter(None, dict.fromkeys([embedder, spec.embedder])):
        yield from embedders.obtain(ws.settings, name)
    # Judging comes first, so that the judge and the model need not fit in memory together.
    if plan.judge and not (spec.seconds or spec.adaptive):
        yield from translate(ws, plan, ids)
    opening = open_engine(ws, spec.model, spec.servers, study=plan.coverage.cells(ids), seconds=spec.seconds)
    with closing((yield from opening)) as engine:
        asker = yield from prompter_for(engine, spec, plan.coverage.languages)
        deadline = time.monotonic() + spec.seconds if spec.seconds else None
        wanted = yield from intended_run(
            ws, spec, asker, work, deadline and deadline - (spec.seconds or 0) * 0.75
        )
        run = runs.get_or_create(ws.store, wanted)
        with runs.claim(ws.store, run.id), _status_kept(ws, run, wanted, plan.coverage, ids):
            yield Started(run)
            if short_answers.is_outdated(ws, run):  # lest one run have two graders
                yield Note((yield from short_answers.regrade(ws, run)))
            filling = Filling(ws, run, asker, plan, deadline)
            if spec.adaptive:
                from lsk_tui.workflows.run.adaptive import fill_adaptively  # loads SciPy

                yield from fill_adaptively(ws, run, work, filling)
            else:
                yield from filling.fill(ids, plan.coverage, plan.coverage.cells(ids))
            reached = yield from filling.conclude(ids)
            if spec.llm_selected:
                yield from pick_languages(ws, run, engine, reached)
    if spec.judge and run.short:
        yield Note((yield from second_opinion(ws, run, spec.judge)))
    return runs.get(ws.store, run.id)


@contextmanager
def _status_kept(
    ws: Workspace, run: RunRow, wanted: RunRow, meant: Coverage, ids: Sequence[int]
) -> Iterator[None]:
    planned = max(run.planned, len(ids))
    settings = wanted.settings
    if len(ids) < planned:  # an earlier, larger sample stands
        settings = wanted.settings_with(Sample(limit=run.sample.limit, test=run.sample.test), run.progress)
    elif meant.local:
        settings = wanted.settings_with(RunProgress(cells=meant.counts(ids)))
    runs.change(ws.store, run.id, status="running", message="", planned=planned, settings=settings)
    status, message = "paused", ""
    try:
        yield
        if runs.size(ws.store, run.id)[0] >= sum(runs.get(ws.store, run.id).cells.values()):
            status = "done"
    except StopRequestedError:
        pass
    except LskError as error:
        status, message = "failed", str(error)
        raise
    finally:
        with suppress(LskError):  # on a full disk, the first error is the one to show
            runs.change(ws.store, run.id, status=status, message=message)
