"""Importing answers that were recorded elsewhere. Everything is checked before anything is stored."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from lsk_tui.datasets.answers import RawAnswer
from lsk_tui.datasets.entries import SHOWN, Findings, quoted, some
from lsk_tui.datasets.file_language import source_of
from lsk_tui.datasets.tables.rows import BadRowError
from lsk_tui.errors import LskError
from lsk_tui.events import Event, Job, Note, Progress, relay
from lsk_tui.languages.codes import Tag, find_code, read_tag, require_code, settle_codes
from lsk_tui.records import digest
from lsk_tui.store import questions, recorded, runs
from lsk_tui.store.recorded import RecordedCell, Said
from lsk_tui.store.tables import RunRow
from lsk_tui.text import plural
from lsk_tui.workflows.coverage import recognised
from lsk_tui.workflows.data.importing import ImportOptions, check_name, import_questions
from lsk_tui.workflows.data.recorded.cells import holds_keys, make_cell
from lsk_tui.workflows.data.recorded.reading import REPORT_EVERY, Matching, Spool, read_answers
from lsk_tui.workflows.data.stored import find_dataset, require_dataset
from lsk_tui.workflows.workspace import Workspace


@dataclass(frozen=True)
class AnswerOptions:
    """The options of an import of answers. If `reasoning` is None, reply text decides it.

    With `regrade`, short answers get our grade even if they come with a `correct` field.
    """

    language: str | None = None
    reasoning: bool | None = None
    encoding: str | None = None
    skip_bad: bool = False
    replace: bool = False
    regrade: bool = False


@dataclass(frozen=True)
class AnswerSummary:
    """What an import stored, by language, and how many cells the run then has."""

    run: RunRow
    dataset: str
    added: Mapping[str, int]
    unanswered: int
    known: int
    replaced: int
    cells: int

    def lines(self) -> list[str]:
        run, total = self.run, sum(self.added.values())
        counts = ", ".join(f"{code} {count:,}" for code, count in self.added.items())
        lines = [f"Imported {plural(total, 'answer')} of {run.model}{f': {counts}' if counts else ''}."]
        for count, what in (
            (self.unanswered, "Unanswered, and so wrong"),
            (self.replaced, "Replaced"),
            (self.known, "Already there"),
        ):
            lines += [f"{what}: {count:,}."] if count else []
        size = (
            f"{plural(run.planned, 'question')} of {self.dataset} in {plural(len(run.languages), 'language')}"
        )
        absent = sum(run.cells.values()) - self.cells
        gaps = f", {plural(absent, 'cell')} missing" if absent else ""
        return [*lines, f"Run {run.id} has {size}, {'with' if run.reasoning else 'without'} reasoning{gaps}."]


class NewCells:
    """The cells to store, of which `replaced` take another's place; `known` more were stored before."""

    def __init__(
        self,
        records: Spool[RawAnswer],
        cells: Spool[RecordedCell],
        matching: Matching,
        label: str,
        options: AnswerOptions,
    ) -> None:
        self.cells, self.matching, self.label = cells, matching, label
        self.added: Counter[str] = Counter()
        self.existing = self.known = self.replaced = self.unanswered = 0
        self._records, self._options = records, options
        self._given = self._unreadable = 0
        self._first_unreadable = ""
        self._numbers = {key: number for number, key in enumerate(matching.questions)}
        # By language and question number; 0 is none. The stored cells' hashes, those of the new ones,
        # and the place of the record that gave each.
        self._stored, self._stored_bare, self._said, self._places = (self._table() for _ in range(4))

    @property
    def total(self) -> int:
        return self.existing + len(self.cells) - self.replaced

    def compare_with(self, stored: Iterable[tuple[str, str, Said]]) -> None:
        codes = set(self.matching.codes.values())
        for key, code, said in stored:
            self.existing += 1
            if code in codes and (number := self._numbers.get(key)) is not None:
                self._stored[code][number] = _hash(said)
                self._stored_bare[code][number] = _hash(said._replace(reply_key=None))

    def add(self, places: range, findings: Findings, *, by_reply: bool) -> Job[None]:
        """Check and grade one file's records. `by_reply` says that their `answer` is the key."""
        for place, record in zip(places, self._records.part(places), strict=True):
            if place % REPORT_EVERY == 0 or place == places.start:
                yield Progress("Checking", place, len(self._records), "answers")
            try:
                if self._options.regrade:
                    record = replace(record, correct="")
                if by_reply and record.doubtful:
                    record = replace(record, answer=None, key=record.answer or "")
                if (key := self.matching.id_of(record)) is not None:
                    self._add(record if key == record.id else replace(record, id=key), place, findings)
            except BadRowError as error:
                findings.reject(error)
        yield Progress("Checking", places.stop, len(self._records), "answers")

    def report_unreadable(self, findings: Findings) -> None:
        if self._unreadable * 2 > self._given:
            raise LskError(
                f"Most answers name no choice, {self._first_unreadable}.",
                "`answer` must hold a letter or a choice's text; put a reply to be parsed in `reasoning`.",
            )
        if self._unreadable:
            count = plural(self._unreadable, "answer names", "answers name")
            findings.warn(f"{count} no choice, {self._first_unreadable}. Those count as unanswered.")

    def _add(self, record: RawAnswer, place: int, findings: Findings) -> None:
        self._given += bool(record.answer)
        made = make_cell(record, self.matching, self.label)
        cell, code, number = made.cell, made.cell.language, self._numbers[record.id]
        answer = cell.letter or cell.stated
        said = _hash(Said(answer, cell.given, made.reply.key if made.reply else None))
        if earlier := self._said[code][number]:
            if said != earlier:
                first = self._places[code][number]
                # Finding it reads from the disk, and only the first few bad rows are shown.
                where = (
                    next(self._records.part(range(first, first + 1))).where if findings.bad <= SHOWN else ""
                )
                problem = f"it repeats {quoted(record.id)} in {code} of {where} with another answer"
                raise BadRowError(record.where, problem)
            return
        self._said[code][number], self._places[code][number] = said, place
        if record.answer and not answer:
            self._unreadable += 1
            self._first_unreadable = (
                self._first_unreadable or f"such as {quoted(record.answer)} in {record.where}"
            )
        stored = self._stored[code][number] if code in self._stored else 0
        if stored and said in (stored, self._stored_bare[code][number]):
            self.known += 1
        elif stored and not self._options.replace:
            problem = f"{self.label} already has another answer to {quoted(record.id)} in {code}"
            raise BadRowError(record.where, f"{problem}; use another --model, or --replace")
        else:
            self.replaced += bool(stored)
            self.added[code] += 1
            self.unanswered += not (answer or cell.missing)
            self.cells.append(made)

    def _table(self) -> "defaultdict[str, array[int]]":
        return defaultdict(lambda: array("q", [0]) * len(self._numbers))


def _hash(said: Said) -> int:
    return hash(said) or 1


DEFAULTS = AnswerOptions()


def import_answers(
    ws: Workspace, dataset: str, label: str, paths: Sequence[Path], options: AnswerOptions = DEFAULTS
) -> Job[AnswerSummary]:
    """Read answer records and other harnesses' logs into the run with this label."""
    check_name(label, "a model's label", "gpt-4o")
    findings = Findings(options.skip_bad)
    language = None
    if options.language is not None:
        language = read_tag(options.language) or Tag(require_code(options.language))
    with closing(Spool[RawAnswer]()) as records, closing(Spool[RecordedCell]()) as cells:
        read = yield from read_answers(paths, language, options.encoding, records, findings)
        if not records:
            findings.refuse_bad(skippable=False)
            raise findings.nothing_to_import(f"There are no answers in {', '.join(map(str, paths))}.")
        target = find_dataset(ws, dataset) if read.logged else require_dataset(ws, dataset)
        stored = {it.id: it for it in questions.everything(ws.store, target.id)} if target else {}
        run = _run(
            runs.listed(ws.store, target.id) if target else [], label, options.reasoning, read.has_text
        )
        codes = settle_codes(read.languages, run.languages)
        if unknown := sorted({code for code in codes.values() if not find_code(code)}):
            findings.warn(f"These codes name no known language, and are kept as they are: {some(unknown)}.")
        source = target.language if target else source_of(map(codes.__getitem__, read.languages), None)
        matching = Matching(stored, codes, source)
        matching.add_logged(read.logged, findings)
        made = NewCells(records, cells, matching, label, options)
        if run.id:
            made.compare_with(recorded.stored_cells(ws.store, run.id))
        for path, places, doubtful in read.files:
            own = partial(records.part, places)
            by_reply = doubtful and (yield from holds_keys(path, own, matching, findings))
            yield from made.add(places, findings, by_reply=by_reply)
        made.report_unreadable(findings)
        findings.refuse_bad(skippable=bool(cells or made.known))
        if not cells and not made.known:
            raise findings.nothing_to_import("There is no answer to import.")
        findings.warn_of_skipped()
        yield from findings.notes
        run = yield from _keep(ws, dataset, run, made)
    added = dict(sorted(made.added.items()))
    return AnswerSummary(run, dataset, added, made.unanswered, made.known, made.replaced, made.total)


def _keep(ws: Workspace, dataset: str, run: RunRow, made: NewCells) -> Job[RunRow]:
    source, logged = made.matching.source, made.matching.grown
    if logged:
        in_source = ImportOptions(language=source)
        summary = yield from import_questions(
            ws, dataset, logged.values(), format="lm-eval", options=in_source
        )
        yield Note(summary.outcome()[-1])
    if not made.cells:
        return run
    run.dataset_id = require_dataset(ws, dataset).id
    run.key = run.key or digest("imported", run.dataset_id, made.label, run.settings)
    short = questions.is_short(ws.store, run.dataset_id)
    run.settings = run.settings | {"source_language": source} | ({"scoring": "short"} if short else {})
    run = yield from _store(ws, run, made.cells, made.existing)
    if made.total < run.planned * len(run.languages) or run.progress.cells:
        run.settings = run.settings_with(*recognised(ws, run, require_dataset(ws, dataset)))
        runs.change(ws.store, run.id, settings=run.settings)
    return run


def _run(others: Sequence[RunRow], label: str, stated: bool | None, has_text: bool) -> RunRow:
    """The label's run, or a new one. A label has two only when the user says which has reasoning."""
    own = [run for run in others if run.source == "imported" and run.model == label]
    reasoning = has_text if stated is None else stated
    if stated is None and len(own) == 1:
        own[0].reasoning |= has_text and own[0].conditions.reasoning_stated is None
        return own[0]
    return next((run for run in own if run.reasoning == reasoning), None) or RunRow(
        key="",
        model=label,
        model_id=label,
        source="imported",
        readout="recorded",
        reasoning=reasoning,
        settings={"max_tokens": None, "reasoning_stated": stated},
        status="done",
    )


def _store(ws: Workspace, run: RunRow, cells: Spool[RecordedCell], seen: int) -> Job[RunRow]:
    """Store the cells. A thread lets the one long transaction report its progress and be rolled back."""

    def work(report: Callable[[Event], None]) -> RunRow:
        return recorded.add(
            ws.store, run, cells, seen, lambda done: report(Progress("Storing", done, len(cells), "answers"))
        )

    return relay(work)
