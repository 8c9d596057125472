"""Finding the header in a grid of cells, and the rows below it.

A table of questions may have no header, like MMLU's and MGSM's: the question, any choices, the answer.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice

from lsk_tui.datasets.tables.rows import FENCE, Row, column_key, is_filled
from lsk_tui.errors import LskError

HEADER_WITHIN = 30

Line = tuple[int, Sequence[object]]

FEWEST_CELLS = 4
_QUESTION_MARKS = ("?", "？", "؟")
_KEY = re.compile(r"\(?[A-Ja-j][.)]?|\d")


def header_score(cells: Sequence[object], known: Collection[str]) -> tuple[int, int]:
    """How much a row looks like a header: by its known names or, failing that, by its number of cells."""
    keys = set(_keys(cells)) - {""}
    named = sum(key in known for key in keys)
    return (named, 0) if named > 1 else (0, len(keys))


def grid_rows(lines: Iterable[Line], place: str, known: Collection[str]) -> Iterator[Row]:
    """The rows below the header. `place` and a line's number say where each one is."""
    filled = (line for line in lines if _has_content(line[1]))
    top = list(islice(filled, HEADER_WITHIN))
    if not top:
        return
    if "choices" in known and (first := first_question(top, known)) is not None:
        yield from unheaded_rows(chain(top[first:], filled), place)
        return
    start = _header_index(top, known)
    number, header = top[start]
    keys = _keys(header)
    while keys and not keys[-1]:
        keys.pop()
    if keys and not keys[0] and "unnamed_0" not in keys:
        keys[0] = "unnamed_0"  # what pandas calls the index column that it writes without a name
    for key, count in Counter(keys).items():
        if count > 1 and key in known:
            raise LskError(f"{place} {number}: {count} columns are named `{key}`.", "Rename all but one.")
    for number, cells in chain(top[start + 1 :], filled):
        if cells == header:  # files joined end to end
            continue
        problem = ""
        if any(map(is_filled, cells[len(keys) :])):
            problem = f"it has more cells than the header's {len(keys)}"
            problem += "; give each column a name, and quote text that holds a separator"
        padded = chain(cells, [""] * (len(keys) - len(cells)))
        yield Row(f"{place} {number}", dict(zip(keys, padded, strict=False)), problem)


def _header_index(top: Sequence[Line], known: Collection[str]) -> int:
    scores = [header_score(cells, known) for _, cells in top]
    named, width = max(scores)
    # A row of data may be a little wider than the header; a title is far narrower.
    least = width + bool(width)
    return next(i for i, score in enumerate(scores) if score[0] == named and score[1] * 2 >= least)


def _keys(cells: Sequence[object]) -> list[str]:
    return ["" if cell is None else column_key(str(cell)[:100]) for cell in cells]


def _has_content(cells: Sequence[object]) -> bool:
    if cells and isinstance(cells[0], str) and FENCE.fullmatch(cells[0].strip()):
        cells = cells[1:]
    return any(map(is_filled, cells))


def first_question(top: Sequence[Line], known: Collection[str]) -> int | None:
    """Where the questions start, if these first lines have no header: after any title or column numbers."""
    rows = [[str(cell).strip() if is_filled(cell) else "" for cell in _trimmed(cells)] for _, cells in top]
    start = next((i for i, cells in enumerate(rows) if not _is_title(cells)), 0)
    rows = rows[start:]
    names = sum(len(key) > 1 and key in known for key in _keys(rows[0]))
    if not names and _are_short_questions(rows):
        return start
    fitting = [cells for cells in rows if len(cells) >= FEWEST_CELLS and _KEY.fullmatch(cells[-1])]
    if names > 1 or fitting[:1] != rows[:1] or 4 * len(fitting) < 3 * len(rows):
        return None
    # An id or a subject would pass for the question or for a choice.
    asks = sum(" " in cells[0] or "?" in cells[0] or not cells[0].isascii() for cells in fitting)
    firsts, seconds = (sum(len(cells[i]) for cells in fitting) for i in (0, 1))
    fixed = [len({cells[i] for cells in fitting}) == 1 for i in (0, 1, -2)]
    has_subject = len(fitting) > 2 and not fixed[1] and (fixed[0] or (fixed[2] and " " not in fitting[0][-2]))
    if 2 * asks <= len(fitting) or 4 * firsts < seconds or has_subject:
        return None
    return start


def _are_short_questions(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the rows, from the first on, are mostly a question and its answer."""
    asks = [len(it) <= 2 and (it[0].endswith(_QUESTION_MARKS) or len(it[0].encode()) > 30) for it in rows]
    is_row = asks[0] or (len(rows[0]) == 2 and rows[0][1].isdecimal())
    return is_row and 2 * sum(asks) > len(rows) and any(len(it) == 2 for it in rows)


def unheaded_rows(lines: Iterable[Line], place: str) -> Iterator[Row]:
    for count, (number, cells) in enumerate(lines):
        question, *rest = _trimmed(cells)
        choices = {"choices": rest[:-1]} if rest[:-1] else {}
        named = {"question": question, **choices, "answer": rest[-1] if rest else ""}
        yield Row(f"{place} {number}", named, place=count)


def _trimmed(cells: Sequence[object]) -> Sequence[object]:
    return cells[: max(place for place, cell in enumerate(cells) if is_filled(cell)) + 1]


def _is_title(cells: Sequence[str]) -> bool:
    """Whether the row is one text that asks nothing, or 0, 1, 2, ..., as pandas heads unnamed columns."""
    if sum(map(bool, cells)) == 1:
        return not cells[0].endswith(_QUESTION_MARKS)
    return list(cells) == [str(number) for number in range(len(cells))]
