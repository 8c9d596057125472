"""One row of a user's table, the values in its cells, and the limits on what is read."""

import ast
import json
import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, time, timedelta
from functools import lru_cache
from typing import Any

from lsk_tui.errors import LskError

MAX_FILE_BYTES = 1_000_000_000
MAX_CELL_CHARACTERS = 1_000_000

SURROGATES = re.compile("[\ud800-\udfff]")
# Apostrophes already in front count too, so that `restored` can undo `defused` exactly.
_FORMULA = re.compile(r"'*\s*[=+\-@]")
# What a spreadsheet shows for a formula that failed, in any of its languages: `#DIV/0!`, `#WERT!`, `#N/A`.
ERROR_VALUE = re.compile(r"#[¡¿]?[A-ZÀ-ÞА-Я/0]{3,12}[!?]|#N/[AD]|#NV|#Н/Д|Err:5\d\d")
FENCE = re.compile(r"```\w*")  # Markdown's, around a table that was pasted from a chat
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")

_parse_json = json.JSONDecoder(parse_float=str).decode
_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_LIST = re.compile(rf"\[(?:(?:{_STRING}),?\s*)+\]")
_NUMPY = re.compile(rf"({_STRING})|\barray(?=\()|,\s*dtype=\w+")


class BadRowError(LskError):
    """A fault in one row, which leaves the others readable."""

    def __init__(self, where: str, problem: str) -> None:
        super().__init__(f"{where}: {problem}.")


@dataclass(frozen=True, slots=True)
class Row:
    """Cells by `column_key`. A `problem` says why they may be missing or out of place.

    `place` counts the rows of a table that has no header, and whose columns are known by their order.
    """

    where: str
    cells: Mapping[str, object]
    problem: str = ""
    place: int | None = None

    def text(self, column: str | None) -> str:
        """The cell without its surrounding white space; empty if there is none."""
        return self.as_text(self.cells.get(column), column) if column is not None else ""

    def as_text(self, value: object, column: str) -> str:
        """The text of a value found in `column`."""
        if isinstance(value, str):
            if not value.isascii() and SURROGATES.search(value):
                raise self.bad(f"`{column}` holds half of a Unicode character")
            return value.replace("\r\n", "\n").replace("\r", "\n").strip()
        if isinstance(value, date | time | timedelta):
            raise self.bad(
                f"`{column}` was saved as a date or time ({value}); format it as text and retype it"
            )
        if isinstance(value, list | dict | bytes):
            raise self.bad(f"`{column}` holds a {type(value).__name__} where text belongs")
        if value is None or value != value:  # pandas writes an empty cell as NaN
            return ""
        return str(value)

    def bad(self, problem: str) -> BadRowError:
        return BadRowError(self.where, problem)


def is_filled(cell: object) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """One spelling for "Option A", "option-a" and "optionA": "option_a"."""
    words = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name)
    return "_".join(re.findall(r"[^\W_]+", words.casefold()))


def keyed(record: Mapping[Any, object]) -> dict[str, object]:
    """The fields of a record, with their names spelled by `column_key`."""
    return {column_key(str(name)): value for name, value in record.items()}


def defused(text: str) -> str:
    """The text with an apostrophe in front if a spreadsheet would run it as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text


def restored(text: str) -> str:
    """A cell of one of our CSV exports as it was before `defused`."""
    return text[1:] if text.startswith("'") and defused(text[1:]) == text else text


def parsed(value: object) -> object:
    """A cell's value. Text is read as JSON or as pandas writes it, and is None if it is neither."""
    if not isinstance(value, str):
        return value
    text = value.strip()
    if not text.startswith(("[", "{")):
        return None
    try:
        return _parse_json(text)
    except (ValueError, RecursionError):
        return _python(text) if len(text) <= MAX_CELL_CHARACTERS else None


def only(value: object) -> object:
    """The item of a list that has just one; anything else as it is."""
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def _python(text: str) -> object:
    """Read a value as Python prints it. NumPy leaves out a list's commas, or wraps it in `array(...)`."""
    try:
        with warnings.catch_warnings(action="ignore"):  # of unknown escapes, as in LaTeX
            if _LIST.fullmatch(text):
                return [ast.literal_eval(item) for item in re.findall(_STRING, text)]
            if re.match(r"\[?\{'|\[\d", text):
                return ast.literal_eval(_NUMPY.sub(lambda match: match[1] or "", text))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        pass
    return None
