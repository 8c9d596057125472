"""Filling a run's answer matrix. Every cell is stored as it arrives, so any stop can be resumed."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass

from lsk_tui.assets import embedders, models
from lsk_tui.conditions import RunProgress, Sample
from lsk_tui.errors import LskError
from lsk_tui.events import Event, Job, Note, Progress
from lsk_tui.inference.prompting import reply_key
from lsk_tui.inference.requests import NO_REPLY, Engine, Message, Request, drive
from lsk_tui.languages.parsing.answers import parse_language_pick
from lsk_tui.languages.prompts import selection_message
from lsk_tui.records import Wording
from lsk_tui.store import answers, questions, runs
from lsk_tui.store.database import chunks
from lsk_tui.store.tables import RunRow
from lsk_tui.workflows import grading
from lsk_tui.workflows.engines import open_engine
from lsk_tui.workflows.grading import reply_of
from lsk_tui.workflows.judge import second_opinion
from lsk_tui.workflows.readiness import Work, check_run
from lsk_tui.workflows.results.selection import embedder_for
from lsk_tui.workflows.run.filling import Filling, StopRequestedError
from lsk_tui.workflows.run.pilot import intended_run
from lsk_tui.workflows.spec import RunSpec, prompter_for
from lsk_tui.workflows.translate.wordings import translate
from lsk_tui.workflows.workspace import Workspace

PICK_BUDGET = 24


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
    work, _ = yield from check_run(ws, spec, fetch=True)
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
        wanted = yield from intended_run(ws, spec, asker, work)
        run = runs.get_or_create(ws.store, wanted)
        with runs.claim(ws.store, run.id), _status_kept(ws, run, wanted, work):
            yield Started(run)
            if grading.is_outdated(ws, run):  # lest one run have two graders
                yield Note((yield from grading.regrade(ws, run)))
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
def _status_kept(ws: Workspace, run: RunRow, wanted: RunRow, work: Work) -> Iterator[None]:
    planned, meant = max(run.planned, len(work.ids)), work.plan.coverage
    settings = wanted.settings
    if len(work.ids) < planned:  # an earlier, larger sample stands
        settings = wanted.settings_with(Sample(limit=run.sample.limit, test=run.sample.test), run.progress)
    elif meant.local:
        settings = wanted.settings_with(RunProgress(cells=meant.counts(work.ids)))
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


def pick_languages(ws: Workspace, run: RunRow, engine: Engine, question_ids: Sequence[int]) -> Job[None]:
    """Ask the model which language it would answer in: the paper's `llm-selected` baseline."""
    picked = answers.picks(ws.store, run.id)
    lacking = [question_id for question_id in question_ids if question_id not in picked]
    instruction = selection_message(Wording(""), run.languages)
    done = len(question_ids) - len(lacking)

    def keep(question_id: int, reply: answers.Reply) -> Progress:
        nonlocal done
        if reply.finish not in NO_REPLY or run.source != "server":  # otherwise it is asked again next time
            language = parse_language_pick(reply.text, run.languages)
            answers.add_pick(ws.store, run.id, question_id, language, reply)
        done += 1
        return Progress("Asking for a language", done, len(question_ids), "questions")

    def requests() -> Iterator[Request | Event]:
        for block in chunks(lacking):
            for question in questions.by_ids(ws.store, block):
                message = Message("user", selection_message(question.wording, run.languages))
                request = Request(question.id, (message,), PICK_BUDGET, shared=instruction)
                known = answers.replies(ws.store, [reply_key(engine, request)])
                yield keep(question.id, *known.values()) if known else request

    yield from drive(engine, requests(), lambda asked, it: keep(asked.id, reply_of(engine, asked, it)))
