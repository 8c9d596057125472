"""A stored run, as a program reads it."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, TypeAlias

from lsk_tui.analysis.matrix import Flags, Floats, Texts
from lsk_tui.analysis.records import Findings
from lsk_tui.analysis.routing import results
from lsk_tui.analysis.routing.results import Clustering, ReportOptions
from lsk_tui.errors import LskError
from lsk_tui.events import Event, finish
from lsk_tui.present.report import to_json
from lsk_tui.records import Split
from lsk_tui.store import runs
from lsk_tui.store.trace_filter import Outcome, TraceFilter
from lsk_tui.workflows.grading import regrade
from lsk_tui.workflows.judge import second_opinion
from lsk_tui.workflows.results.findings import build_findings
from lsk_tui.workflows.results.matrix import embedded, load_matrix
from lsk_tui.workflows.results.report import build_report
from lsk_tui.workflows.run import managing
from lsk_tui.workflows.run.managing import RunRecord
from lsk_tui.workflows.traces import annotating, export, finding
from lsk_tui.workflows.workspace import Workspace

File: TypeAlias = str | PathLike[str]
Names: TypeAlias = str | Sequence[str]


@dataclass(frozen=True, eq=False)
class AnswerMatrix:
    """A row for each answered question. `correct` and `present` have a column for each language.

    `correct` is false where a cell is not `present`. `vectors` are the questions' unit embeddings.
    Train on the rows that are not `test`, and keep each of the `groups` on one side of any split.
    Only `full` rows compare languages fairly: in the others, an adaptive run chose the cells.
    """

    languages: tuple[str, ...]
    ids: tuple[str, ...]
    questions: Texts
    groups: Texts
    test: Flags
    correct: Flags
    present: Flags
    vectors: Floats
    full: Flags


class Report(results.Report):
    """Everything that is known from one run's matrix."""

    def to_json(self) -> dict[str, Any]:
        """The record of `lsk report --json`."""
        return to_json(self)


class Run:
    """A stored run. Each call reads what the store holds at that moment."""

    def __init__(self, ws: Workspace, hear: Callable[[Event], None], id: int) -> None:
        self.id, self._ws, self._hear = id, ws, hear

    def __repr__(self) -> str:
        return f"<lsk_tui.Run {self.id}>"

    @property
    def record(self) -> RunRecord:
        row = runs.get(self._ws.store, self.id)
        return managing.record(self._ws, row, finding.dataset_of(self._ws, row).name)

    def findings(self, *, by: Names = ()) -> Findings:
        """The gaps and all else that the report opens with. It is quick, and needs no embedder."""
        return build_findings(self._ws, runs.get(self._ws.store, self.id), several(by))

    def report(
        self,
        *,
        folds: int | None = None,
        clusters: int | None = None,
        clustering: Clustering = "kmeans",
        embedder: str | None = None,
        map: File | None = None,
        experiments: bool = True,
        by: Names = (),
    ) -> Report:
        """The report of `lsk report`. Without `experiments` it skips the sweep and the learning curve."""
        options = ReportOptions(
            folds, clusters, clustering, embedder, as_text(map), experiments, by=several(by)
        )
        report = finish(build_report(self._ws, runs.get(self._ws.store, self.id), options), self._hear)
        return Report(**vars(report))

    def traces(
        self,
        *,
        against: "Run | None" = None,
        languages: Names = (),
        right_in: "str | Run | None" = None,
        wrong_in: "str | Run | None" = None,
        outcome: Outcome | None = None,
        search: str = "",
        question: str | None = None,
        country: str | None = None,
        topic: str | None = None,
        split: Split | None = None,
        tag: str | None = None,
        suspect: bool = False,
        limit: int | None = None,
    ) -> list[dict[str, Any]]:
        """The records of `lsk export traces` that meet every condition.

        With `against`, each is followed by that run's. `right_in` and `wrong_in` are then two languages or
        the two runs.
        """
        if bool(right_in) != bool(wrong_in):
            raise LskError("right_in and wrong_in go together.", "For one language, use `outcome`.")
        run = runs.get(self._ws.store, self.id)
        typed = TraceFilter(
            languages=finding.languages_in(run, ",".join(several(languages))),
            contrast=(run_name(right_in), run_name(wrong_in)) if right_in and wrong_in else None,
            against=against.id if against else None,
            outcome=outcome,
            search=search,
            question=question,
            country=country,
            topic=topic,
            split=split,
            tag=tag,
            suspect=suspect,
        )
        found = finding.find(self._ws, run, finding.as_stored(self._ws, run, typed))
        return list(export.records(found, finding.matches(self._ws, found, found.ids[:limit])))

    def tags(self) -> dict[str, dict[str, int]]:
        """How many traces have each tag, by language."""
        return annotating.tag_counts(self._ws, self.id)

    def rename_tag(self, old: str, new: str) -> int:
        """As `lsk tags --rename`. Returns the number of traces."""
        return annotating.rename_tag(self._ws, self.id, old, new)

    def overrule(self, question: str, language: str | None = None, *, correct: bool | None) -> dict[str, Any]:
        """Grade a short answer yourself, or with None take that back. Returns its trace record."""
        trace = annotating.trace_of(self._ws, runs.get(self._ws.store, self.id), question, language)
        return export.record(annotating.overrule(self._ws, trace, correct))

    def regrade(self, *, judge: File | None = None) -> None:
        """Grade short answers with this version's grader and any judge, as `lsk grade` does."""
        run, log = runs.get(self._ws.store, self.id), logging.getLogger("lsk_tui")
        log.info("%s", finish(regrade(self._ws, run), self._hear))
        if judge:
            log.info("%s", finish(second_opinion(self._ws, run, str(judge)), self._hear))

    def matrix(self, *, embedder: str | None = None) -> AnswerMatrix:
        run = runs.get(self._ws.store, self.id)
        embedder = embedder or self._ws.embedder_of(run)
        loaded = finish(embedded(self._ws, load_matrix(self._ws, run), embedder), self._hear)
        it, ids = loaded.matrix, tuple(question.key for question in loaded.questions)
        return AnswerMatrix(
            it.languages, ids, it.texts, it.groups, it.test, it.correct, it.present, it.vectors, it.full
        )


def run_name(named: File | Run) -> str:
    """A run, a model or a language, as the commands take it."""
    return f"#{named.id}" if isinstance(named, Run) else str(named)


def several(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def as_text(name: File | None) -> str | None:
    return None if name is None else str(name)
