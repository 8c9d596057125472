"""A store with its settings, and what can be done in it."""

import logging
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from os import PathLike
from pathlib import Path
from typing import Literal, Self

from lsk_tui.analysis.changes import Changes
from lsk_tui.analysis.gaps.causes import Explanation
from lsk_tui.analysis.routing.language_map import Route
from lsk_tui.analysis.routing.results import ReportOptions
from lsk_tui.api.run import File, Names, Run, as_text, run_name, several
from lsk_tui.conditions import Protocol, Scoring
from lsk_tui.errors import LskError
from lsk_tui.events import Event, Job, Note, Progress, T, finish
from lsk_tui.languages.codes import parse_list, require_code
from lsk_tui.records import Question
from lsk_tui.workflows import grading
from lsk_tui.workflows.ask.asking import Asker
from lsk_tui.workflows.ask.query import Query
from lsk_tui.workflows.ask.routing import route_of
from lsk_tui.workflows.ask.turns import Turn
from lsk_tui.workflows.data import importing
from lsk_tui.workflows.data.managing import DatasetOverview, list_datasets
from lsk_tui.workflows.data.stored import require_dataset
from lsk_tui.workflows.results.changes import check_models
from lsk_tui.workflows.results.maps import MapRecord, list_maps
from lsk_tui.workflows.results.selection import choose_run, requested
from lsk_tui.workflows.run.explain import SAMPLE, Inquiry, explain
from lsk_tui.workflows.run.managing import RunRecord, list_runs
from lsk_tui.workflows.run.study import answer_and_map
from lsk_tui.workflows.workspace import Workspace

_log = logging.getLogger("lsk_tui")


def open(db: File | None = None, *, on_progress: Callable[[Progress], object] | None = None) -> "Project":
    """Open a store, created on first use, with the settings that `lsk` would take in this folder."""
    return Project(db, on_progress)


class Project:
    """A store with its settings. Closing it, as `with` does, frees the model that `ask` keeps loaded."""

    def __init__(self, db: File | None, on_progress: Callable[[Progress], object] | None) -> None:
        self._closing = ExitStack()
        self._ws = self._closing.enter_context(Workspace.open(None if db is None else Path(db)))
        self._asker = self._closing.enter_context(closing(Asker(self._ws)))
        self._asking = threading.RLock()  # the loaded model answers one question at a time
        self._on_progress = on_progress

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._asking:
            self._closing.close()

    def import_questions(
        self,
        source: File | Iterable[File] | Iterable[Question],
        *,
        name: str,
        format: str | None = None,
        columns: Sequence[str] = (),
        key: str | None = None,
        language: str | None = None,
        encoding: str | None = None,
        skip_bad: bool = False,
        seed: int | None = None,
        test_share: float | None = None,
    ) -> DatasetOverview:
        """Add files, folders or `Question` objects to a dataset, as `lsk import` does."""
        options = importing.ImportOptions(
            format, columns, key, language, encoding, skip_bad, seed, test_share
        )
        items = [source] if isinstance(source, str | PathLike) else list(source)
        made = [item for item in items if isinstance(item, Question)]
        paths = [Path(item).expanduser() for item in items if not isinstance(item, Question)]
        if made and paths:
            raise LskError("Files and `Question` objects cannot be mixed.", "Import them in two calls.")
        if paths:
            job = importing.import_files(self._ws, name, paths, options)
        else:
            job = importing.import_questions(self._ws, name, made, format=format or "table", options=options)
        for note in self._finish(job).notes:
            self._hear(note)
        return next(dataset for dataset in self.datasets() if dataset.name == name)

    def run(
        self,
        dataset: str,
        *,
        model: File | None = None,
        like: "File | Run | None" = None,
        languages: Names | None = None,
        limit: int | None = None,
        reasoning: bool = True,
        max_tokens: int | None = None,
        seconds: float | None = None,
        translator: str | None = None,
        judge: File | None = None,
        protocol: Protocol = "lsk",
        scoring: Scoring = "auto",
        thinking: bool = False,
        reason_in: str | None = None,
        llm_selected: bool = False,
        adaptive: bool = False,
        servers: Names = (),
        embedder: str | None = None,
        clusters: int | None = None,
    ) -> "Run":
        """Translate, answer and map, as `lsk run` does. Calling it again resumes."""
        given = {
            "dataset": dataset,
            "model": as_text(model),
            "languages": None if languages is None else ",".join(several(languages)),
            "limit": limit,
            "reasoning": reasoning,
            "max_tokens": max_tokens,
            "seconds": seconds,
            "translator": translator,
            "judge": as_text(judge),
            "protocol": protocol,
            "scoring": scoring,
            "thinking": thinking,
            "reason_in": reason_in,
            "llm_selected": llm_selected,
            "adaptive": adaptive,
            "servers": several(servers),
        }
        spec = self._finish(requested(self._ws, given, None if like is None else run_name(like)))
        self._unload()
        job = answer_and_map(self._ws, spec, ReportOptions(clusters=clusters, embedder=embedder))
        return Run(self._ws, self._hear, self._finish(job).id)

    def find_run(self, dataset: str, *, model: File | None = None, id: int | None = None) -> "Run":
        """The run that `lsk report` would read."""
        return Run(self._ws, self._hear, self._finish(choose_run(self._ws, dataset, as_text(model), id)).id)

    def compare(
        self,
        dataset: str,
        *,
        baseline: "File | Run",
        models: "File | Run | Iterable[File | Run]" = (),
        max_drop: float | None = None,
    ) -> Changes:
        """What changed from the baseline to each model, as `lsk compare --baseline` finds it."""
        named = [models] if isinstance(models, str | PathLike | Run) else models
        job = check_models(self._ws, dataset, run_name(baseline), [*map(run_name, named)], max_drop)
        return self._finish(job)

    def explain(
        self,
        dataset: str,
        *,
        language: str,
        model: File | None = None,
        limit: int = SAMPLE,
        max_tokens: int | None = None,
        reasoning: bool | None = None,
        translator: str | None = None,
        servers: Names = (),
    ) -> Explanation:
        """Run the controls of `lsk explain`. What is not given is as in the model's main run."""
        changes = max_tokens, reasoning, translator, several(servers) or None
        inquiry = Inquiry(dataset, language, as_text(model), None, limit, *changes)
        self._unload()
        return self._finish(explain(self._ws, inquiry))

    def correct(
        self, dataset: str, question: str, *, key: str | None = None, exclude: bool | None = None
    ) -> None:
        """Correct a question's key or exclude it, in every run, as `lsk grade --key` and `--exclude` do."""
        found = grading.question_named(self._ws, require_dataset(self._ws, dataset), question)
        _log.info("%s", grading.correct(self._ws, found, key, exclude))

    def route(self, question: str, *, model: File | None = None, map: File | None = None) -> Route:
        """What the model's nearest map says about a question. It needs no model."""
        return self._finish(route_of(self._ws, question, as_text(model), as_text(map)))

    def ask(
        self,
        question: str,
        choices: Sequence[str] = (),
        *,
        model: File | None = None,
        map: File | None = None,
        languages: Names = (),
        method: Literal["auto", "cascade"] = "auto",
        asked_in: str | None = None,
        after: Turn | None = None,
        translator: str | None = None,
        reasoning: bool = True,
        max_tokens: int | None = None,
        servers: Names = (),
        system: str | None = None,
        thinking: bool = False,
    ) -> Turn:
        """Answer a question as `lsk ask` does, or follow up `after` an earlier turn."""
        query = Query(
            question=question,
            choices=several(choices),
            model=as_text(model),
            map=as_text(map),
            languages=parse_list(",".join(several(languages))) if languages else (),
            method=method,
            asked_in=asked_in and require_code(asked_in),
            conversation=after.conversation if after else None,
            translator=translator,
            reasoning=reasoning,
            max_tokens=max_tokens,
            servers=several(servers),
            system=system,
            thinking=thinking,
        )
        with self._asking:
            return self._finish(self._asker.ask(query))

    def datasets(self) -> list[DatasetOverview]:
        return list_datasets(self._ws)

    def runs(self) -> list[RunRecord]:
        """Newest first."""
        return list_runs(self._ws)

    def maps(self) -> list[MapRecord]:
        """Newest first."""
        return list_maps(self._ws)

    def _unload(self) -> None:
        """Free the model that `ask` keeps loaded, since two models may not fit."""
        with self._asking:
            self._asker.close()

    def _finish(self, job: Job[T]) -> T:
        return finish(job, self._hear)

    def _hear(self, event: Event) -> None:
        if isinstance(event, Note):
            _log.log(logging.WARNING if event.warning else logging.INFO, "%s", event.text)
        elif isinstance(event, Progress) and self._on_progress:
            self._on_progress(event)
