"""Turning what a user types into a condition on the text of traces.

SQLite ignores case in ASCII only, so each word becomes GLOB patterns that list every case of each letter.
"""

import re
import unicodedata
from functools import cache
from typing import Any

from sqlalchemy import Select, and_, func, or_, select
from sqlmodel import col

from lsk_tui.store.tables import AnswerRow, QuestionRow, ReplyRow, WordingRow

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
