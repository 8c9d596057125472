"""Making plain rows of nested records: one for each question and language, with each field in a column."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache

from lsk_tui.datasets.columns import NAMES, ColumnMapping, Layout, is_known, mapped_columns
from lsk_tui.datasets.tables.rows import Row, is_filled, keyed, parsed
from lsk_tui.languages import registry
from lsk_tui.languages.codes import find_code
from lsk_tui.records import digest

DEEPEST = 4
_SHORT_NAMES = dict.fromkeys(("q", "queries", "questions", "translations"), "question")
_TAG = r"[a-z]{3}_[a-z]{4}|[a-z]{2}_[a-z]{2,4}|[a-z]{2,}"


def records(row: Row, mapping: ColumnMapping) -> list[Row]:
    """The questions that a record holds in lists, as in SQuAD's `paragraphs` and `qas`; or else itself."""
    asked = mapping.get("question") or NAMES["question"]
    if not row.cells.keys().isdisjoint(asked):
        return [row]
    return list(_inner(row, asked, mapped_columns(mapping), DEEPEST)) or [row]


def _inner(row: Row, asked: Collection[str], paths: Collection[str], depth: int) -> Iterator[Row]:
    """The questions inside a record. Each has the outer record's fields too, apart from its id."""
    for name, items in row.cells.items():
        if not (depth and isinstance(items, list)):
            continue
        outer = {key: cell for key, cell in row.cells.items() if key not in (name, *NAMES["id"])}
        for number, item in enumerate(items, 1):
            cells = {}
            for key, cell in keyed(item).items() if isinstance(item, dict) else ():
                path = f"{name}_{key}"
                cells[path if any(_leads(path, it) for it in paths) else key] = cell
            inner = Row(f"{row.where}, {name} {number}", cells)
            is_question = not cells.keys().isdisjoint(asked)
            for found in [inner] if is_question else _inner(inner, asked, paths, depth - 1):
                yield replace(found, cells={**outer, **found.cells})


def flattened(row: Row) -> Row:
    """The row with the parts of a nested `question` as columns, and then those of its `info` too."""
    question = row.cells.get("question")
    if isinstance(question, str) and question.startswith(("{'stem'", '{"stem"')):
        question = parsed(question)
    if not isinstance(question, dict) or not {"stem", "text"} & {*question}:
        return row
    cells = {key: value for key, value in row.cells.items() if key != "question"}
    cells |= {"question" if key in ("stem", "text") else key: it for key, it in keyed(question).items()}
    if isinstance(info := parsed(cells.get("info")), dict):
        del cells["info"]
        cells = keyed(info) | cells
    return replace(row, cells=cells)


def with_mapped(row: Row, mapping: ColumnMapping) -> Row:
    """The row with a column for each path that the user named, and for each field of several columns."""
    cells = dict(row.cells)
    for name, paths in mapping.items():
        found = {path: cell for path in paths if (cell := _at(dict(row.cells), path)) is not None}
        cells |= found
        if name in ("answer", "accepted"):  # a path picks a part of these, so the whole is not read as well
            for whole in {"answer", "answers"} - mapped_columns(mapping):
                if any(_leads(whole, path) and path not in row.cells for path in found):
                    cells.pop(whole, None)
        if len(paths) > 1 and found and name not in ("choices", "wrong"):
            cells.setdefault("_".join(paths), list(found.values()))
    return replace(row, cells=cells)


def _at(value: object, path: str) -> object:
    """What a path leads to. In a list, a number picks one item, and a name is looked up in every item."""
    if not path:
        return value
    value = parsed(value)
    if isinstance(value, dict):
        cells = keyed(value)
        for name in sorted((name for name in cells if _leads(name, path)), key=len, reverse=True):
            if (cell := _at(cells[name], path[len(name) + 1 :])) is not None:
                return cell
    elif isinstance(value, list):
        first, _, rest = path.partition("_")
        if first.isdecimal():
            return _at(value[int(first)], rest) if int(first) < len(value) else None
        found = (_at(item, path) for item in value if isinstance(item, dict))
        return [cell for cell in found if cell is not None] or None
    return None


def _leads(name: str, path: str) -> bool:
    """Whether the path starts at this name. As in any column's name, its dots have become underscores."""
    return f"{path}_".startswith(f"{name}_")


def by_language(
    row: Row, layout_of: Callable[[Row], Layout], mapping: ColumnMapping, given: str | None
) -> list[Row]:
    """One row for each language that the row has its question in. `given` is that of unmarked columns."""
    marked = _marked(row, mapped_columns(mapping)) if mapping.get("language") != () else []
    if not marked:
        return [row]

    def question(cells: Mapping[str, object]) -> object:
        return cells.get(layout_of(Row("", cells)).fields.get("question", ""))

    versions: dict[str, dict[str, object]] = defaultdict(dict)
    for _, code, name, cell in marked:
        versions[code].setdefault(name, cell)
    for cells in versions.values():
        if "a" in cells and "b" not in cells:
            cells["answer"] = cells.pop("a")
    own = layout_of(row)
    asked = own.cell(row, "question")
    has_own = isinstance(asked, str) and is_filled(asked) and not in_languages(asked)
    needs_choices = has_own and own.has_choices and "answer" in own.fields
    whole = {
        code: cells
        for code, cells in versions.items()
        if question(cells) is not None and (not needs_choices or layout_of(Row("", cells)).has_choices)
    }
    used = {key for key, code, *_ in marked if code in whole}
    if not (whole := {code: cells for code, cells in whole.items() if is_filled(question(cells))}):
        return [row]
    shared = {key: cell for key, cell in row.cells.items() if key not in used}
    own, home, labels = layout_of(Row("", shared)), None, shared
    language = own.fields.get("language", "language")
    if has_own:
        repeated = next((code for code, cells in whole.items() if question(cells) == asked), None)
        home = repeated or str(shared.get(language) or given or "")
        home = find_code(home) or home
        if repeated:
            del shared[own.fields["question"]]
        whole = {home: {}} | whole
        # An answer in an object may name itself in each language, so translations keep it.
        labels = {key: it for key, it in shared.items() if key not in own.wording or isinstance(it, dict)}
    for code, cells in whole.items():
        whole[code] = cells | (shared if code == home else labels) | cells | {language: code}
    first = next(iter(whole.values()))
    own = layout_of(Row("", first))
    key = own.fields.get("id", "id")
    made_id = {key: f"q-{digest([str(first.get(column)) for column in own.wording])[:12]}"}
    return [replace(row, cells=it if is_filled(it.get(key)) else it | made_id) for it in whole.values()]


def in_languages(value: object) -> dict[str, object]:
    """The parts of an object that is keyed by language, such as {"en": ..., "de": ...}, by their codes."""
    value = parsed(value) if isinstance(value, str) and value.startswith("{") else value
    if not isinstance(value, dict) or not all(_language(str(key)) for key in value):
        return {}
    parts: dict[str, object] = {}
    for key, part in value.items():
        parts.setdefault(_language(key) or "", part)
    return parts


def _marked(row: Row, mapped: Collection[str]) -> list[tuple[str, str, str, object]]:
    """The cells that are marked with a language, each as its column, the language, a name and its value."""
    found = []
    for key, cell in row.cells.items():
        if parts := in_languages(cell):
            for code, part in parts.items():
                fields = keyed(part) if isinstance(part, dict) and key == "translations" else {key: part}
                found += [(key, code, name, value) for name, value in fields.items()]
        elif key not in mapped and not _is_number(key, row):
            for code, name in _readings(key):
                if is_known(name) or name in _SHORT_NAMES or name in row.cells or name in mapped:
                    found.append((key, code, name, cell))
    return [
        (key, code, it if it in mapped else _SHORT_NAMES.get(it, it), cell) for key, code, it, cell in found
    ]


def _is_number(key: str, row: Row) -> bool:
    """Whether a column such as `question_id` or `answer_no` holds numbers, not Indonesian or Norwegian."""
    return key.endswith(("_id", "_no")) and len(str(row.cells.get(f"question{key[-3:]}")).split()) < 3


@lru_cache(maxsize=4096)
def _readings(key: str) -> list[tuple[str, str]]:
    """The ways to read a column's name as a language and a field, as in `de_q` and `question_de`."""
    splits = [(key[: it.start()], key[it.end() :]) for it in re.finditer("_", key)]
    pairs = [(_language(tag), name) for split in splits for tag, name in (split, split[::-1])]
    return [(code, name) for code, name in pairs if code]


@lru_cache(maxsize=4096)
def _language(name: str) -> str | None:
    """The language that a code or a name stands for. Most words of three letters are also rare codes."""
    code = find_code(name) if re.fullmatch(_TAG, name.lower().replace("-", "_")) else None
    return code if len(name) != 3 or code in registry.codes() else None
