"""Which traces are wanted, and that as SQL.

SQLite ignores case in ASCII only, so each word of a search becomes GLOB patterns that list every case of
each letter.
"""

import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from sqlalchemy import ColumnElement, Select, and_, func, or_, select, tuple_
from sqlalchemy.orm import aliased
from sqlmodel import col

from lsk_tui.store.database import id_list
from lsk_tui.store.matrix import suspects_of
from lsk_tui.store.tables import AnswerRow, NoteRow, QuestionRow, ReplyRow, RunRow, WordingRow

Outcome = Literal["right", "wrong", "unanswered", "missing"]
# Hindi and Bengali letters with a dot below. Models write them as one character, which no normal form does.
_DOTTED = "\u0958\u0959\u095a\u095b\u095c\u095d\u095e\u095f\u09dc\u09dd\u09df"
# The code points that may have a case. Old Church Slavonic's variants would only slow every Russian search.
_CASED = (
    range(0x1C80),
    range(0x1C90, 0x2E00),
    range(0xA640, 0xAC00),
    range(0xFF00, 0x11900),
    range(0x1E900, 0x1E944),
)


@dataclass(frozen=True)
class QuestionSet:
    """Some questions by row id, such as a cluster, with the name that users see."""

    label: str
    ids: frozenset[int]


@dataclass(frozen=True)
class TraceFilter:
    """Which traces are wanted. All conditions must hold.

    A missing cell is no trace, and appears only with that outcome. "wrong" includes "unanswered".
    `contrast` is (right in, wrong in): both traces of each question on which that is so.
    `against` is another run, which must have been asked the same cell; a note or tag may be on either
    trace. `run_contrast` is the ids of the run that is right and of the one that is wrong.
    """

    languages: tuple[str, ...] = ()
    within: QuestionSet | None = None
    question: str | None = None
    country: str | None = None
    topic: str | None = None
    split: str | None = None
    outcome: Outcome | None = None
    cut_off: bool = False
    wrong_language: bool = False
    flagged: bool = False
    suspect: bool = False
    contrast: tuple[str, str] | None = None
    noted: bool = False
    tag: str | None = None
    search: str = ""
    against: int | None = None
    run_contrast: tuple[int, int] | None = None

    @property
    def language_pair(self) -> tuple[str, ...]:
        """The two languages that are compared, if any: then a question is one row."""
        pair = self.contrast or self.languages
        return pair if len(pair) == 2 and self.against is None else ()


def conditions_of(run: RunRow, wanted: TraceFilter) -> Iterator[ColumnElement[bool]]:
    """The filter's conditions, except its search."""
    question_id, language = col(AnswerRow.question_id), col(AnswerRow.language)
    missing = col(AnswerRow.missing)
    yield col(AnswerRow.run_id) == run.id
    yield missing.is_not(None) if wanted.outcome == "missing" else missing.is_(None)
    if wanted.outcome in ("right", "wrong"):
        yield col(AnswerRow.correct) == (wanted.outcome == "right")
    if wanted.outcome == "unanswered":
        yield func.coalesce(AnswerRow.letter, AnswerRow.stated).is_(None)
    if wanted.languages:
        yield language.in_(wanted.languages)
    if wanted.cut_off:
        yield col(AnswerRow.truncated).is_(True)
    if wanted.wrong_language:
        yield col(AnswerRow.written_in) != (run.conditions.reason_in or language)
    if wanted.flagged:
        yield col(AnswerRow.flagged).is_(True)
    if wanted.suspect:
        yield question_id.in_(suspects_of(run.id))
    questions = select(col(QuestionRow.id)).filter_by(dataset_id=run.dataset_id)
    equal = {"key": wanted.question, "country": wanted.country, "topic": wanted.topic, "split": wanted.split}
    if given := {name: value for name, value in equal.items() if value is not None}:
        yield question_id.in_(questions.filter_by(**given))
    if wanted.within:
        yield question_id.in_(id_list(wanted.within.ids))
    if wanted.contrast:
        for code, correct in zip(wanted.contrast, (True, False), strict=True):
            cell = select(col(aliased(AnswerRow).id)).filter_by(run_id=run.id, question_id=QuestionRow.id)
            questions = questions.where(cell.filter_by(language=code, correct=correct, missing=None).exists())
        yield question_id.in_(questions) & language.in_(wanted.contrast)
    if wanted.noted or wanted.tag:
        yield tuple_(question_id, language).in_(_noted((run.id, wanted.against or run.id), wanted.tag))
    if wanted.against is not None:
        other = aliased(AnswerRow)
        beside = select(col(other.id)).filter_by(run_id=wanted.against, missing=None)
        beside = beside.filter_by(question_id=question_id, language=language)
        if wanted.run_contrast:
            ahead = wanted.run_contrast[0] == run.id
            yield col(AnswerRow.correct) == ahead
            beside = beside.where(col(other.correct) != ahead)
        yield beside.exists()


def _noted(run_ids: Collection[int], tag: str | None) -> "Select[int, str]":
    query = select(col(NoteRow.question_id), col(NoteRow.language)).where(col(NoteRow.run_id).in_(run_ids))
    if tag is None:
        return query
    tags = func.json_each(NoteRow.tags).table_valued("value")
    return query.where(select(tags.c.value).where(tags.c.value == tag).exists())


def patterns(search: str) -> list[str]:
    """A regular expression for each thing that must occur."""
    return [f"(?i){'|'.join(map(re.escape, forms))}" for forms in _words(search)]


def narrowed(answers: Select[Any], dataset_id: int, search: str) -> Select[Any]:
    """Those of the answers whose question, translation or reply holds every word, in any case."""
    if not (words := _words(search)):
        return answers
    answers = answers.outerjoin_from(AnswerRow, ReplyRow).outerjoin_from(AnswerRow, WordingRow)
    questions = select(col(QuestionRow.id)).filter_by(dataset_id=dataset_id)
    for forms in words:
        asking = questions.where(_holds(forms, QuestionRow.text, QuestionRow.choices))
        in_trace = _holds(forms, WordingRow.question, WordingRow.choices, ReplyRow.text)
        answers = answers.where(col(AnswerRow.question_id).in_(asking) | in_trace)
    return answers


def _words(search: str) -> list[list[str]]:
    """Each word, or phrase in double quotes, in all the ways that Unicode can spell it."""
    pieces = re.findall(r'"([^"]+)"|([^\s"]+)', re.sub("[\0\ud800-\udfff]", " ", search))
    return [_spellings(phrase or word) for phrase, word in dict.fromkeys(pieces)]


def _spellings(word: str) -> list[str]:
    composed = dotted = unicodedata.normalize("NFC", word)
    for letter in _DOTTED:
        dotted = dotted.replace(unicodedata.normalize("NFC", letter), letter)
    return list(dict.fromkeys((word, composed, dotted, unicodedata.normalize("NFD", word))))


def _holds(forms: list[str], *columns: Any) -> Any:
    """The condition that one of the columns holds one of a word's spellings."""
    globs = [glob for form in forms for glob in _globs(form)]
    found = [or_(*(column.bool_op("GLOB")(glob) for glob in globs)) for column in columns]
    shared = [_cases(letter) for letter in forms[0] if all(letter in form for form in forms)]
    # SQLite reads a text once for each pattern, and slowly unless the pattern starts in ASCII.
    # Where several do not, a look for one letter first rules out the texts in other scripts.
    if shared and sum(not glob[1].isascii() for glob in globs) > 2:
        letters = min(shared, key=len)
        for place, column in enumerate(columns):
            found[place] = and_(or_(*(func.instr(column, letter) > 0 for letter in letters)), found[place])
    return or_(*found)


def _globs(word: str) -> list[str]:
    """One pattern for each case of the first letter, since one that starts with a set is much slower."""
    rest = "".join(_one_of(_cases(letter)) for letter in word[1:])
    return [f"*{_one_of(first)}{rest}*" for first in _cases(word[0])]


def _one_of(letters: str) -> str:
    return f"[{letters}]" if len(letters) > 1 or letters in "*?[" else letters


def _cases(letter: str) -> str:
    """The letter in every case, the small one first."""
    small = _folded(letter)
    return "".join(dict.fromkeys(small + letter + _capitals().get(small, "")))


@cache
def _capitals() -> dict[str, str]:
    """For each small letter, the other characters that fold to it."""
    found: dict[str, str] = {}
    for block in _CASED:
        for character in map(chr, block):
            if (small := _folded(character)) != character:
                found[small] = found.get(small, "") + character
    return found


def _folded(character: str) -> str:
    """Fold case one character to one, so `ß` and `İ` stay as they are."""
    return next((form for form in (character.casefold(), character.lower()) if len(form) == 1), character)
