"""Reading the files of one import of answers, and finding the question that each record answers."""

import pickle
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import IO, Generic, TypeVar

from lsk_tui.datasets import answers, logs
from lsk_tui.datasets.answers import FailedRequestError, RawAnswer
from lsk_tui.datasets.entries import Findings, RawQuestion
from lsk_tui.datasets.merging import merge
from lsk_tui.datasets.shapes import comparable, order_of
from lsk_tui.datasets.splits import plain
from lsk_tui.datasets.tables.reading import read_rows
from lsk_tui.datasets.tables.rows import BadRowError
from lsk_tui.errors import LskError
from lsk_tui.events import Job, Progress, T
from lsk_tui.languages.codes import Tag
from lsk_tui.records import Question, Wording
from lsk_tui.text import plural

REPORT_EVERY = 200
CHUNK = 2_000

Asked = TypeVar("Asked", Question, RawQuestion)


@dataclass
class Spool(Generic[T]):
    """Items that are appended, and read back in order, through a temporary file that spools may share."""

    file: IO[bytes]
    _starts: list[int] = field(default_factory=list)
    _last: list[T] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self._starts) * CHUNK + len(self._last)

    def __iter__(self) -> Iterator[T]:
        return self.part(range(len(self)))

    def append(self, item: T) -> None:
        self._last.append(item)
        if len(self._last) == CHUNK:
            self._starts.append(self.file.seek(0, 2))
            pickle.dump(self._last, self.file)
            self._last = []

    def part(self, places: range) -> Iterator[T]:
        for number in range(places.start // CHUNK, (places.stop - 1) // CHUNK + 1):
            chunk = self._last
            if number < len(self._starts):
                self.file.seek(self._starts[number])
                chunk = pickle.load(self.file)
            yield from chunk[max(places.start - number * CHUNK, 0) : places.stop - number * CHUNK]


@dataclass
class AnswerFiles:
    """What was read. A file has its places among the records, and whether any of those is doubtful."""

    records: Spool[RawAnswer]
    files: list[tuple[Path, range, bool]] = field(default_factory=list)
    languages: dict[Tag, None] = field(default_factory=dict)
    logged: list[tuple[RawQuestion, Tag]] = field(default_factory=list)
    has_text: bool = False


def read_answers(
    paths: Sequence[Path], language: Tag | None, encoding: str | None, scratch: IO[bytes], findings: Findings
) -> Job[AnswerFiles]:
    records = Spool[RawAnswer](scratch)
    read, failed, first_failed, repeats = AnswerFiles(records), 0, "", 0
    for path in _files(paths):
        log, start, checked, doubtful = logs.HarnessLog(path, language), len(records), False, False
        table = read_rows(path, answers.KNOWN, encoding=encoding, keep_bad=True)
        for count, row in enumerate(logs.archived_rows(path) if path.suffix == logs.ARCHIVE else table):
            if count % REPORT_EVERY == 0:
                yield Progress("Reading", len(records), None, "answers")
            try:
                if row.problem:
                    raise row.bad(row.problem)
                if row.cells.keys() >= logs.HARNESS_FIELDS:
                    record = log.sample(row)
                elif not row.cells.keys() >= logs.INSPECT_FIELDS:
                    if not checked:
                        answers.check_columns(row, language)
                    checked = True
                    record = answers.recorded_answer(row, language)
                elif row.text("epoch") in ("1", "1.0"):
                    record = logs.inspect_sample(row, language)
                else:
                    repeats += 1
                    continue
            except BadRowError as error:
                findings.reject(error)
            except FailedRequestError:
                failed, first_failed = failed + 1, first_failed or row.where
            else:
                read.languages[record.language] = None
                read.logged += [(record.asked, record.language)] if record.asked else []
                read.has_text |= bool(record.reasoning)
                doubtful |= bool(record.doubtful)
                records.append(record)
        read.files.append((path, range(start, len(records)), doubtful))
    if failed:
        findings.warn(f"Left out {plural(failed, 'request')} that failed, such as {first_failed}.")
    if repeats:
        findings.warn(f"Left out {plural(repeats, 'sample')} of epochs after the first.")
    yield Progress("Reading", len(records), len(records), "answers")
    return read


def _files(paths: Sequence[Path]) -> Iterator[Path]:
    """The named files, with each folder replaced by the logs in it."""
    patterns = ("samples_*.jsonl", f"*{logs.ARCHIVE}", "????-??-??T*.json")
    for path in paths:
        found = sorted(log for name in patterns for log in path.rglob(name)) if path.is_dir() else [path]
        if not found:
            raise LskError(
                f"The folder {path} holds no logs of lm-evaluation-harness or inspect_ai.",
                "Name the files to import.",
            )
        yield from found


@dataclass
class Matching:
    """Which question each record answers. `grown` are those that logs add, or give a new translation."""

    questions: dict[str, Question]
    codes: Mapping[Tag, str]
    source: str
    grown: dict[str, Question] = field(default_factory=dict)
    _ids: dict[str, str] = field(default_factory=dict)
    _translated: Mapping[tuple[str, str], Wording] = field(default_factory=dict)

    def add_logged(self, logged: Sequence[tuple[RawQuestion, Tag]], findings: Findings) -> None:
        """Add the questions that logs hold. As with any translation, a key must be the original's."""
        if not logged:
            return
        stored = self.questions
        originals = {entry.id: entry for entry, tag in logged if self.codes[tag] == self.source}
        self._ids = ids = _stored_ids(originals.values(), stored)
        entries = (replace(it, id=ids.get(it.id, it.id), language=self.codes[tag]) for it, tag in logged)
        new = [self._as_stored(it) for it in entries if it.language != self.source or it.id not in stored]
        bare = {key: replace(question, translations={}) for key, question in stored.items()}
        additions = merge(new, bare, self.source, findings)
        self.grown, self._translated = dict(additions.questions), additions.translations
        for (key, code), wording in additions.translations.items():
            question = self.grown.get(key) or stored[key]
            if code not in question.translations:
                self.grown[key] = replace(question, translations={**question.translations, code: wording})
        self.questions = stored | self.grown

    def id_of(self, record: RawAnswer) -> str | None:
        """The id of the question that the record answers; None if its logged translation was left out."""
        code = self.codes[record.language]
        if record.asked:
            key = self._ids.get(record.id, record.id)
            return key if code == self.source or (key, code) in self._translated else None
        if record.id or not record.shown:
            return record.id
        found = self._by_text.get(plain(record.shown.question), ())
        shown = record.shown.choices
        ids = {key for key, choices in found if not shown or order_of(shown, choices)}
        if len(ids) != 1:
            raise record.bad(f"it has no id, and {len(ids)} of the dataset's questions match it")
        return ids.pop()

    def _as_stored(self, entry: RawQuestion) -> RawQuestion:
        """The logged translation, with its choices in the order in which the dataset has them."""
        question = self.questions.get(entry.id)
        known = question.translations.get(entry.language) if question else None
        if question and known and (order := order_of(entry.choices, known.choices)):
            answer = order[question.wording.letters.index(entry.answer)]
            return replace(entry, choices=known.choices, answer=answer, glosses=())
        return entry

    @cached_property
    def _by_text(self) -> Mapping[str, list[tuple[str, tuple[str, ...]]]]:
        found = defaultdict(list)
        for key, question in self.questions.items():
            for wording in (question.wording, *question.translations.values()):
                found[plain(wording.question)].append((key, wording.choices))
        return found


def _stored_ids(logged: Iterable[RawQuestion], stored: Mapping[str, Question]) -> dict[str, str]:
    """The dataset's id for each logged question that it has under another.

    A harness may shuffle the choices, or put a template around the text.
    """
    found, by_choices = {}, _by_choices(stored.values())
    exactly = {(it.question, it.choices): key for key, it in stored.items()}
    for choices, entries in _by_choices(logged).items():
        candidates = by_choices.get(choices, [])
        by_text = {plain(it.question): it.id for it in candidates}
        for entry in entries:
            own = stored.get(entry.id)
            if own and plain(own.question) == plain(entry.question) and order_of(entry.choices, own.choices):
                continue
            if key := exactly.get((entry.question, entry.choices)) or by_text.get(plain(entry.question)):
                found[entry.id] = key
            elif not own and len(candidates) == len(entries) == 1 and _quotes(entry, candidates[0]):
                found[entry.id] = candidates[0].id
    return found


def _by_choices(questions: Iterable[Asked]) -> Mapping[tuple[str, ...], list[Asked]]:
    found = defaultdict(list)
    for question in questions:
        found[tuple(sorted(comparable(question.choices)))].append(question)
    return found


def _quotes(entry: RawQuestion, question: Question) -> bool:
    start = plain(question.question.partition("\n")[0]).rstrip(".。")
    return len(start) > 10 and bool(re.search(rf"{re.escape(start)}(?!\d)", plain(entry.question)))
