"""Reading a short question's accepted answers, in whichever shape its row has them."""

import re
from collections.abc import Iterator

import regex

from lsk_tui.datasets.columns import ALIASES, Layout
from lsk_tui.datasets.nesting import DEEPEST, in_languages
from lsk_tui.datasets.other_columns import is_prose
from lsk_tui.datasets.tables.rows import Row, is_filled, keyed, parsed
from lsk_tui.records import split_accepted

# The fields of an object that hold its answer. Beside any of them, `name` is an identifier.
_TEXTS = ("text", "value", "answer", "answers", "label", "mention", *ALIASES)
# How a worked solution marks its result: as GSM8K does, as MATH does, or in a closing sentence.
_RESULTS = (
    regex.compile(r"(?<!#)####[ \t]*(?P<result>[^#\s].*)"),
    regex.compile(r"\\(?:boxed|fbox)\s*(\{(?P<result>(?:[^{}]++|\{(?&result)\})*+)\})"),
    regex.compile(r"[.\n]\s*(?:\w+,? )?(?:the )?(?:final )?answer(?: is:?|:) *(?P<result>.+?)\.?\Z", regex.I),
)


def accepted_in(row: Row, layout: Layout, language: str) -> tuple[str, ...]:
    """The answers in the row's answer, accepted answers and aliases, in that order and once each."""
    answers: list[str] = []
    for column in layout.answers:
        cell = row.cells.get(column)
        if isinstance(value := parsed(cell), list | dict):
            answers += _held(row, column, value, language, 2 * DEEPEST)
        else:
            answers += _typed(row, column)
    return tuple(dict.fromkeys(filter(None, answers)))


def _typed(row: Row, column: str) -> tuple[str, ...]:
    """The answers in one text: the result of a worked solution, or else its parts."""
    text = row.text(column)
    for pattern in _RESULTS:
        if results := [match["result"].strip() for match in pattern.finditer(text)]:
            return (results[-1],)
    if sum(is_prose(line) and bool(re.search(r"=|[.。]\s*$", line)) for line in text.split("\n")) > 1:
        raise row.bad(
            f"`{column}` seems to hold a worked solution; end it with a line such as `#### 42`, "
            'or list the answers as in ["one", "two"]'
        )
    return split_accepted(text)


def _held(row: Row, column: str, value: object, language: str, depth: int) -> Iterator[str]:
    """The texts in a list or an object. Of an object that is keyed by language, only one part counts."""
    if parts := in_languages(value):
        value = [parts.get(language)]
    elif isinstance(value, dict):
        cells = keyed(value)
        names = [name for name in _TEXTS if name in cells] or ["name"]
        if "type" not in cells and names[0] not in cells and any(map(is_filled, cells.values())):
            raise row.bad(f"`{column}` has no `text` or `value`; its fields are {', '.join(cells)[:120]}")
        value = [cells.get(name) for name in names]
    if isinstance(value, list) and depth:
        for item in value:
            yield from _held(row, column, item, language, depth - 1)
    else:
        yield row.as_text(value, column)
