"""Reviewing translations and correcting them, one at a time or in a spreadsheet."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

from lsk_tui.datasets.entries import listed
from lsk_tui.datasets.tables.reading import read_rows
from lsk_tui.datasets.tables.rows import BadRowError, Row, restored
from lsk_tui.datasets.tables.writing import CORRECTION_COLUMNS, stamp, text_columns, write_records
from lsk_tui.errors import LskError
from lsk_tui.events import Job, Note, Progress, Tick
from lsk_tui.languages.codes import find_code
from lsk_tui.languages.registry import name_of
from lsk_tui.records import LETTERS, Wording, split_accepted
from lsk_tui.store import questions, traces, translations
from lsk_tui.store.database import chunks
from lsk_tui.store.tables import DatasetRow, QuestionRow, WordingRow
from lsk_tui.store.translations import TranslationFilter
from lsk_tui.text import plural
from lsk_tui.translation import checks, segments
from lsk_tui.translation.checks import FLAGS, UNUSABLE
from lsk_tui.workflows.workspace import Workspace

__all__ = ["FLAGS", "TranslationFilter"]

REDO = "Run the same `lsk run` or `lsk answer` again: it redoes only the answers that this affects."

TASK = "Checking the dataset's translations"
BLOCK = 200
START = "Start from a file made by `lsk export translations`."


@dataclass(frozen=True)
class ReviewItem:
    question: QuestionRow
    wording: WordingRow
    source: str

    def parts(self) -> list[tuple[str, str, str, tuple[str, ...]]]:
        """Each of the question's `texts` as label, original, translation, and the flags that point at it."""
        short = bool(self.question.accepted)
        originals, translated = texts(self.question.wording, short), texts(self.wording.wording, short)
        merged = checks.merged(self.question.choices, self.wording.choices)
        parts = []
        for at, (original, text) in enumerate(zip(originals, translated, strict=True)):
            found = set(checks.check(original, text, self.source, self.wording.language))
            found |= {"same-choices"} if at - 1 in merged else set()
            flags = () if short and at else tuple(flag for flag in self.wording.flags if flag in found)
            parts.append((("Q=" if short else f"Q{LETTERS}")[at], original, text, flags))
        return parts


def texts(wording: Wording, short: bool) -> tuple[str, ...]:
    """What can be edited: the question, then each choice, or all accepted answers in one text."""
    return (wording.question, " | ".join(wording.accepted)) if short else (wording.question, *wording.choices)


def from_texts(edited: Sequence[str], short: bool) -> Wording:
    question, *rest = edited
    return Wording(question, (), split_accepted(rest[0])) if short else Wording(question, tuple(rest))


@dataclass
class Rates:
    """One language's wordings. `flagged` includes the unusable, and a wording can have several `flags`."""

    language: str
    total: int = 0
    flagged: int = 0
    unusable: int = 0
    flags: Counter[str] = field(default_factory=Counter)


def page(
    ws: Workspace, dataset: DatasetRow, which: TranslationFilter, offset: int = 0, limit: int | None = None
) -> list[ReviewItem]:
    if which.flag is not None and which.flag not in FLAGS:
        raise LskError(f"There is no flag `{which.flag}`.", f"Choose from {', '.join(FLAGS)}.")
    pairs = translations.current(ws.store, dataset.id, which, offset, limit)
    return [ReviewItem(question, wording, dataset.language) for question, wording in pairs]


def count(ws: Workspace, dataset: DatasetRow, which: TranslationFilter) -> int:
    return sum(number for *_, number in translations.tally(ws.store, dataset.id, which))


def rates(ws: Workspace, dataset: DatasetRow, which: TranslationFilter) -> list[Rates]:
    """Each language's flag counts, over all wordings of the filter's languages and translator."""
    found: dict[str, Rates] = {}
    everything = replace(which, flagged=False, unusable=False, flag=None)
    for language, flags, usable, number in translations.tally(ws.store, dataset.id, everything):
        rate = found.setdefault(language, Rates(language))
        rate.total += number
        rate.flagged += number if flags else 0
        rate.unusable += 0 if usable else number
        rate.flags.update(dict.fromkeys(flags, number))
    return list(found.values())


def correct(ws: Workspace, question: QuestionRow, language: str, wording: Wording) -> WordingRow:
    """Store a wording that outranks all others. An unchanged one accepts a flagged translation as right."""
    wording = Wording(wording.question.strip(), tuple(map(str.strip, wording.choices)), wording.accepted)
    if problem := fault(question, traces.dataset_of(ws.store, question).language, language, wording):
        raise LskError(f"Cannot use this correction: {problem}.")
    return translations.add_corrections(ws.store, [(question.id, language, wording)])[0]


def fault(question: QuestionRow, source: str, language: str, wording: Wording) -> str | None:
    """Why the corrected question cannot be asked, if so. Mere doubts do not block a correction."""
    if language == source:
        return f"{name_of(source)} is the original, not a translation"
    if len(wording.choices) != len(question.choices):
        return f"it has {len(wording.choices)} choices and the question has {len(question.choices)}"
    if not wording.question:
        return "its question is empty"
    if "" in wording.choices:
        return f"choice {LETTERS[wording.choices.index('')]} is empty"
    if merged := checks.merged(question.choices, wording.choices):
        return f"choices {' and '.join(LETTERS[at] for at in sorted(merged))} are the same"
    return None


def check_ready_made(
    ws: Workspace, dataset: DatasetRow, languages: Sequence[str] = (), among: Sequence[int] | None = None
) -> Job[None]:
    """Check the translations that came with the dataset, each once: of these languages and questions, or all.

    Their flags are warnings and they stay usable, since people depart from the source on purpose.
    """
    ids = translations.unchecked(ws.store, dataset.id, languages, among)
    slow = len(ids) > 10 * BLOCK
    for number, block in enumerate(chunks(ids, BLOCK)):
        yield Progress(TASK, number * BLOCK, len(ids), "translations") if slow else Tick()
        flags = [
            (row.id, checks.check_wording(it.wording, row.wording, dataset.language, row.language), None)
            for it, row in translations.with_questions(ws.store, block)
        ]
        translations.set_checked(ws.store, flags)
    if slow:
        yield Progress(TASK, len(ids), len(ids), "translations")


def record(entry: ReviewItem) -> dict[str, object]:
    """One row of a corrections file. Its `stamp` later tells whether the row was edited."""
    question, wording = entry.question, entry.wording
    short = bool(question.accepted)
    originals, translated = texts(question.wording, short), texts(wording.wording, short)
    cells: dict[str, object] = {
        "id": question.key,
        "language": wording.language,
        "translator": wording.translator,
        "flags": " ".join(wording.flags),
        "usable": wording.usable,
        "stamp": stamp(translated),
    }
    for columns, *pair in zip(text_columns(entry.source, short=short), originals, translated, strict=False):
        cells.update(zip(columns, pair, strict=True))
    return cells


def export_translations(
    ws: Workspace,
    dataset: DatasetRow,
    which: TranslationFilter,
    format: str | None,
    path: Path | None,
    *,
    overwrite: bool = False,
) -> int:
    records = [record(entry) for entry in page(ws, dataset, which)]
    # Questions differ in their number of choices.
    blank = dict.fromkeys(column for it in records for column in it)
    return write_records((blank | it for it in records), format, path, overwrite=overwrite)


def import_corrections(
    ws: Workspace, dataset: DatasetRow, paths: Sequence[Path], encoding: str | None = None
) -> Job[tuple[int, int]]:
    """Store the edited rows, or none if any row is bad. Returns how many rows were stored, and were not."""
    ids = questions.ids_by_key(ws.store, dataset.id)
    edits: dict[tuple[int, str], Wording] = {}
    problems: list[str] = []
    doubts: list[str] = []
    total = 0
    for rows in chunks(_rows(paths, encoding)):
        wanted = [ids[key] for row in rows if (key := _text(row, "id")) in ids]
        found = {question.key: question for question in questions.by_ids(ws.store, wanted)}
        for row in rows:
            try:
                question, language = _cell(row, found, dataset)
                if (wording := _edited(row, question, dataset.language, language)) is not None:
                    if edits.setdefault((question.id, language), wording) != wording:
                        raise row.bad("an earlier row corrects the same translation differently")
                    flags = checks.check_wording(question.wording, wording, dataset.language, language)
                    doubts += (f"{row.where}: {UNUSABLE[flag]}." for flag in flags if flag in UNUSABLE)
            except BadRowError as error:
                problems.append(str(error))
        total += len(rows)
        yield Tick()
    if problems:
        bad_rows = plural(len(problems), "bad row")
        raise LskError(f"Nothing was imported, because of {bad_rows}:{listed(problems)}")
    if doubts:
        yield Note(f"These corrections are used as they are, but look again:{listed(doubts)}", warning=True)
    new = _not_in_use(ws, edits)
    translations.add_corrections(ws.store, new)
    return len(new), total - len(new)


def _rows(paths: Sequence[Path], encoding: str | None) -> Iterator[Row]:
    for path in paths:
        row = None
        for row in read_rows(path, CORRECTION_COLUMNS, encoding=encoding):
            if lacking := [column for column in ("id", "language", "question") if column not in row.cells]:
                raise LskError(f"{row.where} has no `{lacking[0]}`.", START)
            yield row
        if row is None:
            raise LskError(f"{path} has no rows.", START)


def _text(row: Row, column: str) -> str:
    return restored(row.text(column)).strip()


def _cell(row: Row, found: dict[str, QuestionRow], dataset: DatasetRow) -> tuple[QuestionRow, str]:
    question = found.get(_text(row, "id"))
    if question is None:
        raise row.bad(f"{dataset.name} has no question `{_text(row, 'id')[:60]}`")
    original, _ = text_columns(dataset.language, short=False)[0]
    if _text(row, original) and stamp([_text(row, original)]) != stamp([question.text]):
        raise row.bad(f"`{original}` is not the text of question `{question.key}` in {dataset.name}")
    language = find_code(row.text("language"))
    if language is None:
        raise row.bad(f"`{row.text('language')[:60]}` is not a language")
    return question, language


def _edited(row: Row, question: QuestionRow, source: str, language: str) -> Wording | None:
    """The row's wording, or None if it is still what was exported."""
    short = bool(question.accepted)
    originals, columns = texts(question.wording, short), text_columns(source, short=short)
    found = [_translation(row, *pair, original) for pair, original in zip(columns, originals, strict=False)]
    found += filter(None, (_text(row, column) for _, column in columns[len(originals) :]))
    if row.text("stamp").lower() == stamp(found):
        return None
    if any(_lost_letters(text, original) for text, original in zip(found, originals, strict=False)):
        raise row.bad('its letters have turned into question marks; save the file as "CSV UTF-8" or xlsx')
    wording = from_texts(found, short)
    if problem := fault(question, source, language, wording):
        raise row.bad(problem)
    return wording


def _translation(row: Row, beside: str, column: str, original: str) -> str:
    """A cell's text. One that equals the original's is the original, even if both went from 007 to 7."""
    cell = row.cells.get(column)
    if cell not in (None, "") and cell == row.cells.get(beside):
        return original
    return _text(row, column)


def _lost_letters(text: str, original: str) -> bool:
    """Whether letters have become question marks, as happens on saving in a code page that lacks them."""
    damaged = segments.KEPT.sub("", text)
    inside = any(after.isalpha() and after.islower() for mark, after in pairwise(damaged) if mark == "?")
    return (inside or "??" in damaged) and text.count("?") > original.count("?")


def _not_in_use(ws: Workspace, edits: dict[tuple[int, str], Wording]) -> list[tuple[int, str, Wording]]:
    """The edits that differ from the wordings in use, so that a second import redoes no answers."""
    versions = {language: translations.DATASET for _, language in edits}
    in_use = translations.in_use(ws.store, versions, {question_id for question_id, _ in edits})
    same = {key: row.wording for key, row in in_use.items()}
    return [(*key, wording) for key, wording in edits.items() if same.get(key) != wording]
