"""Finding the traces of one run, or of two runs that are compared."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from lsk_tui.errors import LskError
from lsk_tui.languages import registry
from lsk_tui.languages.codes import find_code
from lsk_tui.store import notes, questions, runs, traces
from lsk_tui.store.database import chunks
from lsk_tui.store.tables import DatasetRow, RunRow
from lsk_tui.store.trace_filter import Outcome, QuestionSet, TraceFilter
from lsk_tui.store.trace_filter import patterns as search_patterns
from lsk_tui.store.traces import Trace
from lsk_tui.text import plural
from lsk_tui.workflows.workspace import Workspace

__all__ = ["Outcome", "QuestionSet", "Trace", "TraceFilter", "search_patterns"]

MAX_SEARCH = 200
Row = tuple[Trace, ...]  # one trace, or the two that are compared


@dataclass(frozen=True)
class Found:
    """The matches' ids in order, and an id for each row of a list.

    For a contrast, `both_ways` counts it and its reverse. `names` are those of two runs that are compared.
    """

    run: RunRow
    wanted: TraceFilter
    ids: list[int]
    rows: list[int]
    names: dict[int, str] = field(default_factory=dict)
    both_ways: tuple[int, int] | None = None

    def summary(self) -> str:
        noun = "missing cell" if self.wanted.outcome == "missing" else "trace"
        noun = "question" if self.wanted.language_pair else "pair" if self.names else noun
        return " · ".join([plural(len(self.rows), noun), *self.conditions()])

    def conditions(self) -> list[str]:
        """Each condition in a few words."""
        wanted, beside = self.wanted, " beside ".join(self.names.values())
        parts = (
            "right in {}, wrong in {}".format(*self._sides()) if wanted.run_contrast else beside,
            wanted.contrast and "right in {}, wrong in {}".format(*wanted.contrast),
            ", ".join(map(registry.name_of, wanted.languages)),
            wanted.within and wanted.within.label,
            wanted.question and f"question {wanted.question}",
            wanted.country,
            wanted.topic,
            wanted.split,
            wanted.outcome != "missing" and wanted.outcome,
            wanted.cut_off and "cut off",
            wanted.wrong_language and "wrong language",
            wanted.flagged and "flagged translation",
            wanted.suspect and "suspect key",
            wanted.noted and "with a note",
            wanted.tag and f"#{wanted.tag}",
            wanted.search.strip() and f"“{wanted.search.strip()}”",
        )
        return [part for part in parts if part]

    def luck(self) -> str:
        """How large a contrast is, and how large its reverse: by chance alone, about the same."""
        if not self.both_ways:
            return ""
        (right, wrong), (count, reverse) = self._sides(), self.both_ways
        counted = plural(count, "question" if self.wanted.contrast else "pair")
        return f"Right in {right}, wrong in {wrong}: {counted}. The reverse: {reverse:,}."

    def _sides(self) -> list[str]:
        of_runs = [self.names[run_id] for run_id in self.wanted.run_contrast or ()]
        return of_runs or [registry.name_of(code) for code in self.wanted.contrast or ()]


def named_runs(ws: Workspace) -> list[tuple[RunRow, str]]:
    """Every run with a short name for it, newest first."""
    return [
        (run, " · ".join([f"#{run.id} {dataset}", run.model, *_manner(run)]))
        for run, dataset in traces.runs_with_datasets(ws.store)
    ]


def _manner(run: RunRow) -> list[str]:
    if control := run.control_label:
        return [control]
    if language := run.conditions.reason_in:
        return [f"reasons in {language}"]
    return [] if run.reasoning else ["no reasoning"]


def run_name(ws: Workspace, run: RunRow) -> str:
    return next((name for other, name in named_runs(ws) if other.id == run.id), run.model)


def dataset_of(ws: Workspace, run: RunRow) -> DatasetRow:
    return traces.dataset_of(ws.store, run)


def revision(ws: Workspace, run: RunRow) -> tuple[int, int]:
    """A value that changes whenever the run's traces do."""
    return runs.size(ws.store, run.id)


def facets(ws: Workspace, run: RunRow, against: int | None = None) -> dict[str, list[str]]:
    """The countries, topics and tags that a run's traces have, by the filter's field."""
    tags = {tag for run_id in {run.id, against or run.id} for tag in notes.counts(ws.store, run_id)}
    labels = {column: traces.labels(ws.store, run.dataset_id, column) for column in ("country", "topic")}
    return labels | {"tag": sorted(tags)}


def as_stored(ws: Workspace, run: RunRow, typed: TraceFilter) -> TraceFilter:
    """The filter with names as the run spells them. An unknown name is an error, not an empty list."""
    known = facets(ws, run, typed.against)
    if typed.question is not None and typed.question not in questions.ids_by_key(ws.store, run.dataset_id):
        raise LskError(f"There is no question {typed.question!r}.", "Each id starts a line of `lsk traces`.")
    if typed.against is not None:
        typed = _beside(run, runs.get(ws.store, typed.against), typed)
    contrast = typed.contrast and (_language_in(run, typed.contrast[0]), _language_in(run, typed.contrast[1]))
    if contrast and contrast[0] == contrast[1]:
        raise LskError("No answer is both right and wrong in one language.", "Name two different ones.")
    return replace(
        typed,
        contrast=contrast,
        country=typed.country and _one_of("country", typed.country, known["country"]),
        topic=typed.topic and _one_of("topic", typed.topic, known["topic"]),
        tag=typed.tag and _one_of("tag", typed.tag.lstrip("#"), known["tag"]),
    )


def languages_in(run: RunRow, typed: str) -> tuple[str, ...]:
    """The run's codes for a list such as `en,German`. Recorded answers may be in any language."""
    parts = [part.strip() for part in re.split("[,;]", typed) if part.strip().casefold() not in ("", "all")]
    return tuple(dict.fromkeys(_language_in(run, part) for part in parts))


def _language_in(run: RunRow, spelling: str) -> str:
    code = spelling if spelling in run.languages else find_code(spelling)
    if code is None or code not in run.languages:
        raise LskError(
            f"Run {run.id} has no answers in {spelling.strip()!r}.", f"It has {', '.join(run.languages)}."
        )
    return code


def find(ws: Workspace, run: RunRow, wanted: TraceFilter) -> Found:
    """The run's traces that pass a filter."""
    if len(wanted.search) > MAX_SEARCH:
        raise LskError(f"A search can have at most {MAX_SEARCH} characters.", "Search for a few words.")
    ids = traces.find(ws.store, run, wanted)
    rows = traces.one_for_each_question(ws.store, ids) if wanted.language_pair else ids
    found = Found(run, wanted, ids, rows, run_names(ws, run, wanted.against))
    if not (wanted.contrast or wanted.run_contrast):
        return found
    both = [ids, traces.find(ws.store, run, reverse(wanted))]
    if wanted.contrast:
        both = [traces.one_for_each_question(ws.store, each) for each in both]
    return replace(found, both_ways=(len(both[0]), len(both[1])))


def read(ws: Workspace, ids: Sequence[int]) -> Iterator[Trace]:
    return traces.read(ws.store, ids)


def read_rows(ws: Workspace, found: Found, ids: Sequence[int]) -> Iterator[tuple[int, Row]]:
    """Each id with its row. The source language, or the first of two runs, is on the left."""
    pair, against = found.wanted.language_pair, found.wanted.against
    for chunk in chunks(ids):
        listed = list(traces.read(ws.store, chunk))
        beside = defaultdict(list)
        if pair or against:
            languages = pair or {trace.language for trace in listed}
            questions = {trace.question.id for trace in listed}
            for other in traces.of_questions(ws.store, against or found.run.id, questions, languages):
                beside[other.question.id].append(other)
        for trace in listed:
            others = beside[trace.question.id]
            if pair:
                yield trace.answer.id, tuple(sorted(others, key=lambda other: other.place)) or (trace,)
            else:
                yield trace.answer.id, (trace, *(it for it in others if it.language == trace.language))


def matches(ws: Workspace, found: Found, ids: Sequence[int]) -> Iterator[Trace]:
    """The traces themselves, each followed by the other run's where two are compared."""
    if found.wanted.against is None:
        return traces.read(ws.store, ids)
    return (trace for _, row in read_rows(ws, found, ids) for trace in row)


def nearest(ws: Workspace, found: Found, trace: Trace) -> int:
    """The row that has this trace's question and language, from any run, or else the next one."""

    def place(answer_id: int) -> traces.Place:
        return next((it.place for it in traces.read(ws.store, [answer_id])), trace.place)

    if trace.question.dataset_id != found.run.dataset_id or not found.rows:
        return 0
    row = bisect_left(found.rows, trace.place, key=place)
    around = [it for it in (row, row - 1) if 0 <= it < len(found.rows)]
    return next((it for it in around if place(found.rows[it])[0] == trace.question.id), around[0])


def siblings(ws: Workspace, trace: Trace) -> list[Trace]:
    """The trace's question in all its run's languages, the source first."""
    found = traces.of_question(ws.store, trace.answer.run_id, trace.question.id)
    return sorted(found, key=lambda other: other.place)


def reverse(wanted: TraceFilter) -> TraceFilter:
    """The filter with a contrast's two sides swapped, in its list of languages too."""
    if wanted.run_contrast:
        return replace(wanted, run_contrast=wanted.run_contrast[::-1])
    assert wanted.contrast
    right, wrong = wanted.contrast
    swapped = tuple({right: wrong, wrong: right}.get(code, code) for code in wanted.languages)
    return replace(wanted, contrast=(wrong, right), languages=swapped)


def _one_of(kind: str, spelling: str, known: list[str]) -> str:
    def folded(name: str) -> list[str]:
        return name.casefold().replace("_", " ").split()

    found = [spelling] if spelling in known else [name for name in known if folded(name) == folded(spelling)]
    if not found:
        listed = ", ".join(known[:30]) + (", ..." if len(known) > 30 else "")
        raise LskError(
            f"Nothing in this run has the {kind} {spelling!r}.",
            f"Choose from {listed}." if known else f"It has no {kind} at all.",
        )
    return found[0]


def run_names(ws: Workspace, run: RunRow, against: int | None) -> dict[int, str]:
    """By id, names that tell the two runs apart, with `run` first. Empty when there is no other."""
    if against is None:
        return {}
    pair = run, runs.get(ws.store, against)
    alike = pair[0].model == pair[1].model
    return {it.id: f"#{it.id} {it.model}" if alike else it.model for it in pair}


def comparable(run: RunRow, other: RunRow) -> bool:
    shared = set(run.languages) & set(other.languages)
    return other.id != run.id and other.dataset_id == run.dataset_id and bool(shared)


def _beside(run: RunRow, other: RunRow, typed: TraceFilter) -> TraceFilter:
    """The filter of two runs that can be compared. Its contrast may name the runs instead of languages."""
    if other.id == run.id:
        raise LskError(f"Run {run.id} is named twice.", "Name two different ones; `lsk runs` lists them.")
    if not comparable(run, other):
        remedy = "Name two runs of one dataset that share a language."
        raise LskError(f"Runs {run.id} and {other.id} have no question in the same language.", remedy)
    meant = [_run_meant(side, run, other) for side in typed.contrast or ()]
    if not any(meant) and all(map(find_code, typed.contrast or ())):
        return typed
    right, wrong = meant
    if not (right and wrong) or right == wrong:
        pair = " and ".join(f"{it.model} ({it.id})" for it in (run, other))
        raise LskError("Right in and wrong in take two runs or two languages.", f"The runs are {pair}.")
    return replace(typed, contrast=None, run_contrast=(right, wrong))


def _run_meant(spelling: str, *pair: RunRow) -> int | None:
    """The one of two runs that has this id, or this model as it is listed or was typed."""
    word = spelling.strip().lstrip("#").casefold()
    meant = [it.id for it in pair if word == str(it.id)] or [
        it.id for it in pair if word in (it.model.casefold(), it.model_as_named.casefold())
    ]
    if len(meant) > 1:
        raise LskError(f"Both runs are of {spelling}.", f"Give their ids, {meant[0]} and {meant[1]}.")
    return next(iter(meant), None)


def carried(ws: Workspace, wanted: TraceFilter, before: RunRow, after: RunRow) -> TraceFilter:
    """The filter of one run for another, less the conditions that can mean nothing there.

    Going over to the run that stands beside it makes the two change sides.
    """
    against, run_contrast = wanted.against, wanted.run_contrast
    if against == after.id:
        against = before.id
    elif run_contrast:
        right, wrong = (after.id if it == before.id else it for it in run_contrast)
        run_contrast = right, wrong
    if not any(it.id == against and comparable(after, it) for it in runs.listed(ws.store)):
        against = run_contrast = None
    if after.dataset_id != before.dataset_id:
        wanted = replace(wanted, within=None, question=None, country=None, topic=None)
    return replace(
        wanted,
        against=against,
        run_contrast=run_contrast,
        languages=tuple(code for code in wanted.languages if code in after.languages),
        contrast=wanted.contrast if set(wanted.contrast or ()) <= set(after.languages) else None,
    )
