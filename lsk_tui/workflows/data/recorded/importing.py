"""Importing answers that were recorded elsewhere. Everything is checked before anything is stored."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from tempfile import SpooledTemporaryFile

from lsk_tui.datasets.answers import RawAnswer
from lsk_tui.datasets.entries import SHOWN, Findings, quoted, some
from lsk_tui.datasets.file_language import source_of
from lsk_tui.datasets.tables.rows import BadRowError
from lsk_tui.errors import LskError
from lsk_tui.events import Event, Job, Note, Progress, relay
from lsk_tui.languages.codes import Tag, find_code, read_tag, require_code, settle_codes
from lsk_tui.records import digest
from lsk_tui.store import questions, recorded, runs
from lsk_tui.store.recorded import RecordedCell
from lsk_tui.store.tables import RunRow
from lsk_tui.text import plural
from lsk_tui.workflows.coverage import recognised
from lsk_tui.workflows.data.importing import ImportOptions, check_name, import_questions
from lsk_tui.workflows.data.recorded.cells import holds_keys, make_cell
from lsk_tui.workflows.data.recorded.reading import REPORT_EVERY, Matching, Spool, read_answers
from lsk_tui.workflows.data.stored import find_dataset, require_dataset
from lsk_tui.workflows.workspace import Workspace

IN_MEMORY_BYTES = 8_000_000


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


DEFAULTS = AnswerOptions()


@dataclass
class AnswerSummary:
    """What an import stored, by language, and how many cells the run then has."""

    run: RunRow
    dataset: str
    added: Counter[str] = field(default_factory=Counter)
    unanswered: int = 0
    known: int = 0
    replaced: int = 0
    cells: int = 0

    def lines(self) -> list[str]:
        run, total = self.run, sum(self.added.values())
        counts = ", ".join(f"{code} {count:,}" for code, count in sorted(self.added.items()))
        lines = [f"Imported {plural(total, 'answer')} of {run.model}{f': {counts}' if counts else ''}."]
        lines += [f"Unanswered, and so wrong: {self.unanswered:,}."] if self.unanswered else []
        lines += [f"Replaced: {self.replaced:,}."] if self.replaced else []
        lines += [f"Already there: {self.known:,}."] if self.known else []
        languages = plural(len(run.languages), "language")
        size = f"{plural(run.planned, 'question')} of {self.dataset} in {languages}"
        absent = sum(run.cells.values()) - self.cells
        gaps = f", {plural(absent, 'cell')} missing" if absent else ""
        return [*lines, f"Run {run.id} has {size}, {'with' if run.reasoning else 'without'} reasoning{gaps}."]


class NewCells:
    """The cells to store, graded from the records and compared with the run's own. `summary` counts them."""

    def __init__(
        self, records: Spool[RawAnswer], matching: Matching, summary: AnswerSummary, options: AnswerOptions
    ) -> None:
        self.cells, self.matching, self.summary = Spool[RecordedCell](records.file), matching, summary
        self._records, self._options = records, options
        self._given = self._unreadable = 0
        self._first_unreadable = ""
        self._numbers = {key: number for number, key in enumerate(matching.questions)}
        # By language and question number; 0 is none. The stored cells' hashes, those of the new ones,
        # and the place of the record that gave each.
        self._stored, self._stored_bare, self._said, self._places = (self._table() for _ in range(4))

    def compare_with(self, ws: Workspace) -> None:
        codes = set(self.matching.codes.values())
        for key, code, answer, given, reply_key in recorded.stored_cells(ws.store, self.summary.run.id):
            self.summary.cells += 1
            if code in codes and (number := self._numbers.get(key)) is not None:
                self._stored[code][number] = _hash(answer, given, reply_key)
                self._stored_bare[code][number] = _hash(answer, given, None)

    def add(self, path: Path, places: range, doubtful: bool, findings: Findings) -> Job[None]:
        """Check and grade one file's records, by their replies if their `answer` turns out to be the key."""
        records = partial(self._records.part, places)
        by_reply = doubtful and (yield from holds_keys(path, records, self.matching, findings))
        for place, record in zip(places, records(), strict=True):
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
                f"Most answers name no choice, such as {self._first_unreadable}.",
                "`answer` must hold a letter or a choice's text; put a reply to be parsed in `reasoning`.",
            )
        if self._unreadable:
            count = plural(self._unreadable, "answer names", "answers name")
            findings.warn(f"{count} no choice, such as {self._first_unreadable}. Those count as unanswered.")

    def _add(self, record: RawAnswer, place: int, findings: Findings) -> None:
        self._given += bool(record.answer)
        summary, label = self.summary, self.summary.run.model
        made = make_cell(record, self.matching, label)
        cell, code, number = made.cell, made.cell.language, self._numbers[record.id]
        answer = cell.letter or cell.stated
        said = _hash(answer, cell.given, made.reply.key if made.reply else None)
        if earlier := self._said[code][number]:
            if said != earlier:
                first = self._places[code][number]
                since = self._records.part(range(first, place))
                # Finding it reads from the disk, and only the first few bad rows are shown.
                where = next(since).where if findings.bad <= SHOWN else ""
                raise record.bad(f"it repeats {quoted(record.id)} in {code} of {where} with another answer")
            return
        self._said[code][number], self._places[code][number] = said, place
        if record.answer and not answer:
            self._unreadable += 1
            self._first_unreadable = self._first_unreadable or f"{quoted(record.answer)} in {record.where}"
        stored = self._stored[code][number] if code in self._stored else 0
        if stored and said in (stored, self._stored_bare[code][number]):
            summary.known += 1
        elif stored and not self._options.replace:
            problem = f"{label} already has another answer to {quoted(record.id)} in {code}"
            raise record.bad(f"{problem}; use another --model, or --replace")
        else:
            summary.replaced += bool(stored)
            summary.added[code] += 1
            summary.unanswered += not (answer or cell.missing)
            self.cells.append(made)

    def _table(self) -> "defaultdict[str, array[int]]":
        return defaultdict(lambda: array("q", [0]) * len(self._numbers))


def _hash(answer: str | None, given: bool | None, reply_key: str | None) -> int:
    """What tells two recorded cells apart: the letter or the stated answer, a given grade, and the reply."""
    return hash((answer, given, reply_key)) or 1


def import_answers(
    ws: Workspace, dataset: str, label: str, paths: Sequence[Path], options: AnswerOptions = DEFAULTS
) -> Job[AnswerSummary]:
    """Read answer records and other harnesses' logs into the run with this label."""
    check_name(label, "a model's label", "gpt-4o")
    findings = Findings(options.skip_bad)
    language = None
    if options.language is not None:
        language = read_tag(options.language) or Tag(require_code(options.language))
    with SpooledTemporaryFile(IN_MEMORY_BYTES) as scratch:
        read = yield from read_answers(paths, language, options.encoding, scratch, findings)
        if not read.records:
            findings.refuse_bad(skippable=False)
            raise findings.nothing_to_import(f"There are no answers in {', '.join(map(str, paths))}.")
        target = find_dataset(ws, dataset) if read.logged else require_dataset(ws, dataset)
        stored = {it.id: it for it in questions.everything(ws.store, target.id)} if target else {}
        others = runs.listed(ws.store, target.id) if target else []
        summary = AnswerSummary(_run(others, label, options.reasoning, read.has_text), dataset)
        codes = settle_codes(read.languages, summary.run.languages)
        if unknown := sorted({code for code in codes.values() if not find_code(code)}):
            findings.warn(f"These codes name no known language, and are kept as they are: {some(unknown)}.")
        source = target.language if target else source_of(map(codes.__getitem__, read.languages), None)
        matching = Matching(stored, codes, source)
        matching.add_logged(read.logged, findings)
        made = NewCells(read.records, matching, summary, options)
        made.compare_with(ws)
        for path, places, doubtful in read.files:
            yield from made.add(path, places, doubtful, findings)
        made.report_unreadable(findings)
        findings.refuse_bad(skippable=bool(made.cells or summary.known))
        if not made.cells and not summary.known:
            raise findings.nothing_to_import("There is no answer to import.")
        findings.warn_of_skipped()
        yield from findings.notes
        if logged := matching.grown.values():
            in_source = ImportOptions(language=source)
            grown = yield from import_questions(ws, dataset, logged, format="lm-eval", options=in_source)
            yield Note(grown.outcome()[-1])
        if made.cells:
            yield from _store(ws, made.cells, summary)
    return summary


def _store(ws: Workspace, cells: Spool[RecordedCell], summary: AnswerSummary) -> Job[None]:
    """Store the cells. A thread lets the one long transaction report its progress and be rolled back."""
    run, dataset = summary.run, require_dataset(ws, summary.dataset)
    run.dataset_id = dataset.id
    run.key = run.key or digest("imported", dataset.id, run.model, run.settings)
    scoring = {"scoring": "short"} if questions.is_short(ws.store, dataset.id) else {}
    run.settings = run.settings | {"source_language": dataset.language} | scoring
    add = partial(recorded.add, ws.store, run, cells, summary.cells)

    def work(report: Callable[[Event], None]) -> RunRow:
        return add(lambda done: report(Progress("Storing", done, len(cells), "answers")))

    summary.run = run = yield from relay(work)
    summary.cells += len(cells) - summary.replaced
    if summary.cells < run.planned * len(run.languages) or run.progress.cells:
        run.settings = run.settings_with(*recognised(ws, run, dataset))
        runs.change(ws.store, run.id, settings=run.settings)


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
