"""A question's choices and key, or its accepted answers, in whichever shape its row has them.

Choices may carry their own letters or numbers, as in `(A) tea`, or come in another order.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import regex

from lsk_tui.datasets.columns import ALIASES, Layout, series
from lsk_tui.datasets.nesting import DEEPEST, in_languages
from lsk_tui.datasets.other_columns import is_prose
from lsk_tui.datasets.splits import plain
from lsk_tui.datasets.tables.rows import Row, column_key, is_filled, keyed, only, parsed
from lsk_tui.records import LETTERS, split_accepted

_TEXT = ("text", "choices", "choice", "option", "answer", "content", "value")
_MARK = ("label", "labels", "key", "letter", "id")
_FLAG = ("correct", "is_correct", "labels", "score")
_FLAGS = dict.fromkeys(("true", "1", "1.0"), True) | dict.fromkeys(("false", "0", "0.0", "none"), False)

# A number needs a space after its point, and so does a small letter: `1.5`, `a.m.`
_LABEL = re.compile(
    r"[(\[（]([A-Ja-j]|\d{1,2})[)\]）][.:]?|([A-Ja-j]|\d{1,2}) ?[)）、．]|([A-J])[.:：]|([a-j]|\d{1,2})[.:]\s"
)
_IN_A_LINE = re.compile(r"(?<![^\s,;|])(?:[(\[]([A-Ja-j])[)\]]|([A-Ja-j]) ?\)|([A-J])[.:、．])")
# The fields of an object that hold its answer. Beside any of them, `name` is an identifier.
_TEXTS = ("text", "value", "answer", "answers", "label", "mention", *ALIASES)
# How a worked solution marks its result: as GSM8K does, as MATH does, or in a closing sentence.
_RESULTS = (
    regex.compile(r"(?<!#)####[ \t]*(?P<result>[^#\s].*)"),
    regex.compile(r"\\(?:boxed|fbox)\s*(\{(?P<result>(?:[^{}]++|\{(?&result)\})*+)\})"),
    regex.compile(r"[.\n]\s*(?:\w+,? )?(?:the )?(?:final )?answer(?: is:?|:) *(?P<result>.+?)\.?\Z", regex.I),
)


class Choices(NamedTuple):
    """A row's choices, and its key as written or as a letter. If `marked`, the choices gave the key."""

    texts: tuple[str, ...]
    key: str
    marked: bool = False


def choices_in(row: Row, layout: Layout, *, with_key: bool = True) -> Choices:
    column = layout.fields.get("answer") if with_key or layout.wrong else None
    key = row.as_text(only(row.cells.get(column)), column) if column else ""
    if layout.wrong:
        wrong = [text for name in layout.wrong for text in _wrong(row, name, len(layout.wrong) == 1)]
        if not key:
            raise row.bad("the answer is empty")
        return Choices((key, *filter(None, wrong)), "A", marked=True)
    if layout.choices or "choices" not in layout.fields:
        return Choices(_trimmed([row.text(name) for name in layout.choices]), key)
    return _listed(row, layout.fields["choices"], key)


def askable(choices: Sequence[str], key: int) -> list[int]:
    """The places of the right choice and of as many others as fit. TruthfulQA has up to 13, some empty."""
    others = [place for place, text in enumerate(choices) if text and place != key]
    return sorted([key, *others[: len(LETTERS) - 1]])


def _wrong(row: Row, column: str, alone: bool) -> list[str]:
    """The wrong answers in a cell. One text holds several only if its column is alone and a plural."""
    value = row.cells.get(column)
    if alone and isinstance(listed := parsed(value), list):
        return [row.as_text(item, column) for item in listed]
    return list(split_accepted(row.text(column))) if alone and column.endswith("s") else [row.text(column)]


def _listed(row: Row, column: str, key: str) -> Choices:
    """Choices in one cell: texts, or texts with a label or a flag each, by rows or by columns."""
    cell = row.cells.get(column)
    value = parsed(cell)
    if value is None and isinstance(cell, str):
        value = split_at_labels(cell.strip()) or None
    if isinstance(value, dict):
        value = _items(value)
    if not isinstance(value, list):
        raise row.bad(f'`{column}` is not a list of choices, such as ["one", "two"]')
    if not (value and all(isinstance(item, dict) for item in value)):
        return Choices(_trimmed([row.as_text(choice, column) for choice in value]), key)
    items = [keyed(item) for item in value]
    if (found := _part(items, _TEXT)) is None:
        raise row.bad(f"the choices in `{column}` have no `text`")
    texts = _trimmed([row.as_text(text, column) for text in found])
    marks = [str(mark).strip() for mark in _part(items, _MARK) or ()]
    if marks.count(key) == 1 and (place := marks.index(key)) < len(LETTERS):
        return Choices(texts, LETTERS[place])
    flags = [_FLAGS.get(str(flag).lower()) for flag in _part(items, (*_FLAG, "label")) or ()]
    if key or not flags or None in flags:
        return Choices(texts, key)
    if flags.count(True) != 1 or flags.index(True) >= len(texts):
        raise row.bad(f"`{column}` marks {flags.count(True)} choices as right; a question needs one")
    place = flags.index(True)
    if place >= len(LETTERS):
        texts, place = (texts[place], *texts[:place], *texts[place + 1 :]), 0
    return Choices(texts, LETTERS[place], marked=True)


def _items(value: Mapping[Any, object]) -> list[object] | None:
    """A mapping as a list: from letters to texts, from texts to flags, or from parts to lists."""
    if names := _in_order(tuple(value)):
        return [value.get(name) for name in names]
    lists = {name: item for name, item in value.items() if isinstance(item, list)}
    if lists and len(set(map(len, lists.values()))) == 1:
        return [dict(zip(lists, parts, strict=True)) for parts in zip(*lists.values(), strict=True)]
    if value and all(str(flag).lower() in _FLAGS for flag in value.values()):
        return [{"text": text, "correct": flag} for text, flag in value.items()]
    return None


@lru_cache(maxsize=64)
def _in_order(names: tuple[Any, ...]) -> tuple[str | None, ...]:
    """The keys of a mapping such as {"B": ..., "A": ...} as a series; none unless they all belong to it."""
    found = series({column_key(str(name)).replace("_", ""): name for name in names})
    return found if len(found) == len(names) else ()


def _part(items: Sequence[Mapping[str, object]], names: Sequence[str]) -> list[object] | None:
    name = next((name for name in names if any(name in item for item in items)), None)
    return [item.get(name) for item in items] if name else None


def _trimmed(texts: list[str]) -> tuple[str, ...]:
    while texts and not texts[-1]:
        texts.pop()
    return tuple(texts)


def unlabelled(choices: tuple[str, ...]) -> tuple[str, ...]:
    """The choices without their labels, if each has the one of its place and some text after it."""
    texts = []
    for place, choice in enumerate(choices[: len(LETTERS)]):
        label = _LABEL.match(choice)
        if not label or label[label.lastindex or 0].upper() not in (LETTERS[place], str(place + 1)):
            return choices
        texts.append(choice[label.end() :].strip())
    return tuple(texts) if all(texts) and len(texts) == len(choices) else choices


def without_labels(every: Sequence[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """A file's choices without labels. Where few rows have any, `A. Lincoln` is a name and stays whole."""
    bare = [unlabelled(choices) for choices in every]
    pairs = list(zip(bare, every, strict=True))
    if 2 * sum(new != old for new, old in pairs) > len(every):
        return bare
    return [new if len(old) > 2 and re.match(r"[(（]?[Aa][)）]", old[0]) else old for new, old in pairs]


def split_at_labels(text: str) -> list[str]:
    """The choices of one text such as `A) tea B) milk`; none unless it starts with the first label."""
    marks: list[re.Match[str]] = []
    for mark in _IN_A_LINE.finditer(text):
        if mark[mark.lastindex or 0].upper() == LETTERS[len(marks) : len(marks) + 1]:
            marks.append(mark)
    if len(marks) < 2 or marks[0].start():
        return []
    ends = [mark.start() for mark in marks[1:]] + [len(text)]
    return [text[mark.end() : end].strip().rstrip(",;| ") for mark, end in zip(marks, ends, strict=True)]


def comparable(choices: tuple[str, ...]) -> list[str]:
    return [plain(choice) for choice in unlabelled(choices)]


def order_of(shown: tuple[str, ...], own: tuple[str, ...]) -> str | None:
    """For each choice that was shown, its letter among `own`. None unless they are the same choices."""
    if shown == own:
        return LETTERS[: len(own)]
    if len(shown) != len(own):
        return None
    # Case counts first, since `Aa` and `aa` may both be choices.
    for first, second in ((unlabelled(shown), unlabelled(own)), (comparable(shown), comparable(own))):
        if sorted(first) == sorted(second):
            letters = iter(sorted(zip(second, LETTERS, strict=False)))
            found = {place: next(letters)[1] for place in sorted(range(len(first)), key=first.__getitem__)}
            return "".join(found[place] for place in range(len(first)))
    return None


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
