"""Finding the files of one import, and the format of each."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from lsk_tui.datasets.columns import Layout, parse_mapping
from lsk_tui.datasets.entries import Findings, some
from lsk_tui.datasets.file_language import language_in_name
from lsk_tui.datasets.files import ImportOptions, SourceFile, Target
from lsk_tui.datasets.other_columns import passage_in, sign_of_choices
from lsk_tui.datasets.published import LABELS_ENDING, PLAIN_FORMATS, SHORT_FORMATS, format_of, topics_file
from lsk_tui.datasets.shapes import accepted_in, choices_in
from lsk_tui.datasets.tables.reading import SUFFIXES, unzipped
from lsk_tui.datasets.tables.rows import BadRowError, Row, is_filled, keyed, parsed
from lsk_tui.errors import LskError
from lsk_tui.languages.codes import require_code
from lsk_tui.text import plural

SAMPLED = 20


def recognised(
    paths: Sequence[Path], options: ImportOptions, target: Target, findings: Findings
) -> list[SourceFile]:
    """Each file with its format. A folder may hold other tables too, but a file that is named must fit."""
    mapping = parse_mapping(options.columns)
    language = require_code(options.language) if options.language else None
    samples = []
    for path in dict.fromkeys(_files(paths)):
        source = SourceFile(path, options, target, mapping, language, short=options.format == "short")
        with closing(source.rows()) as every:
            samples.append((source, list(islice(every, SAMPLED))))
    alone = (_published(source, rows, with_mmmlu=False) for source, rows in samples)
    with_mmmlu = target.format == "mmmlu" or "mmmlu" in alone
    found, misfits, unheaded = [], {}, []
    for source, rows in samples:
        format = _published(source, rows, with_mmmlu=with_mmmlu)
        if format is None or options.format in PLAIN_FORMATS:
            source, rows = _studied(source, rows)
            if error := _misfit(source, rows):
                misfits[source.path] = error
                continue
            format = "short" if _is_short(source.layout(rows[0]), target) else "table"
        if options.format not in (None, format) and (options.format, format) != ("table", "short"):
            if {format, options.format} & {"culture-atlas", *SHORT_FORMATS}:
                raise LskError(f"{source.path} is not in the {options.format} format.", "Leave out --format.")
            format = options.format or format
        if format in PLAIN_FORMATS and not language:
            source.language = _named_language(source, rows)
        found.append(replace(source, format=format))
        unheaded += [source.path.name] if rows[0].place is not None else []
    if named := [f"{it.path.name} ({it.language})" for it in found if it.language != language]:
        findings.note(f"These files' names gave their languages, and their text agrees: {some(named, 20)}.")
    if unheaded:
        findings.note(f"With no header, read as the question, any choices and the answer: {some(unheaded)}.")
    topics = (topics_file(source.path) for source in found if source.format == "blend-short")
    beside = {path.resolve() for path in topics if path}
    misfits = {path: error for path, error in misfits.items() if path.resolve() not in beside}
    if error := next((error for path, error in misfits.items() if path in paths or not found), None):
        raise error
    if misfits:
        names = some(list(map(str, misfits)))
        findings.warn(f"Passed over {plural(len(misfits), 'file')} without questions: {names}.")
    return _of_one_kind(found, paths, target, findings)


def _published(source: SourceFile, rows: Sequence[Row], *, with_mmmlu: bool) -> str | None:
    """The public dataset whose file starts with these rows."""
    formats = (format_of(row, source.path, with_mmmlu=with_mmmlu) for row in rows if not source.is_mapped)
    return next(filter(None, formats), None)


def _is_short(layout: Layout, target: Target) -> bool:
    """Whether a table has short questions. A translation of such questions may have no answers."""
    return layout.short or (target.short and not layout.has_choices)


def _of_one_kind(
    found: list[SourceFile], named: Sequence[Path], target: Target, findings: Findings
) -> list[SourceFile]:
    """The files of the dataset's kind. Of short and multiple-choice ones, a new dataset takes the latter."""
    short = target.short if target.format else all(source.format in SHORT_FORMATS for source in found)
    others = [source.path for source in found if (source.format in SHORT_FORMATS) != short]
    if not others:
        return found
    kind = "multiple-choice" if short else "short"
    remedy = f"One dataset cannot hold both kinds: import the {kind} questions under another --name."
    if len(others) == len(found) or any(path in named for path in others):
        path = next((path for path in others if path in named), others[0])
        raise LskError(f"{path} has {kind} questions, and the dataset's others are not.", remedy)
    count, names = plural(len(others), "file"), some(list(map(str, others)))
    findings.warn(f"Passed over {count} of {kind} questions: {names}. {remedy}")
    return [source for source in found if source.path not in others]


def _files(paths: Sequence[Path]) -> Iterator[Path]:
    if not paths:
        raise LskError("No file was named.", "Name a file or a folder of questions.")
    for path in paths:
        if path.name.endswith(LABELS_ENDING):
            yield path.with_name(path.name.removesuffix(LABELS_ENDING) + ".jsonl")
        elif not path.is_dir():
            yield path
        elif found := sorted(file for file in path.rglob("*") if _is_table(file, path)):
            yield from found
        else:
            raise LskError(f"{path} holds no question file.", f"Their names end in {', '.join(SUFFIXES)}.")


def _is_table(file: Path, folder: Path) -> bool:
    hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in file.relative_to(folder).parts)
    return unzipped(file).suffix.lower() in SUFFIXES and not hidden and file.is_file()


def _studied(source: SourceFile, first: Sequence[Row]) -> tuple[SourceFile, list[Row]]:
    """A plain table as its first rows show it, and those rows in each of their languages.

    The one that shows the file's columns best leads, since the very first may be bad.
    """

    def faults(row: Row) -> tuple[bool, bool, bool, int]:
        layout = source.layout(row)
        return not row.cells, bool(layout.missing), layout.short, len(layout.missing)

    rows = [version for row in first for version in source.versions(row)]
    filled = {key for row in rows for key, cell in row.cells.items() if is_filled(cell) and cell == cell}
    source = replace(source, blank=frozenset(key for row in rows for key in row.cells) - filled)
    if "context" not in source.mapping and not any("dataset_format" in row.cells for row in rows):
        source = replace(source, passage=passage_in(rows, source.layout))
    for row in rows:
        layout = source.layout(row)
        with suppress(BadRowError):
            if layout.missing == ["answer"] and layout.fields.get("choices") == "answers" and _accepts(row):
                source = replace(source, short=True)
            elif layout.missing == ["answer"]:
                source = replace(source, marking=choices_in(row, layout).marked)
    return source, sorted(rows, key=faults)


def _accepts(row: Row) -> bool:
    """Whether `answers` holds accepted answers: there is just one, or they have fields that choices lack."""
    paths = _paths("", row.cells["answers"])
    if any(path.endswith((".answer_start", ".aliases", ".type")) for path in paths):
        return True
    return len(accepted_in(row, Layout({"accepted": "answers"}), row.text("language"))) == 1


def _named_language(source: SourceFile, rows: Sequence[Row]) -> str | None:
    """For rows that state no language, the one in their file's name, as in `val.it.jsonl`."""
    texts = []
    for row in rows:
        layout = source.layout(row)
        if not layout.cell(row, "language"):
            texts.append(f"{layout.cell(row, 'question') or ''} {layout.cell(row, 'context') or ''}")
    return language_in_name(source.path, texts, source.target.language) if texts else None


def _misfit(source: SourceFile, rows: Sequence[Row]) -> LskError | None:
    """Why a plain table that starts with these rows cannot be imported, if it cannot."""
    if not rows:
        return LskError(f"{source.path} holds no questions.", "It needs a header and at least one row.")
    row, layout, target = rows[0], source.layout(rows[0]), source.target
    if not row.cells:
        return row.bad(row.problem or "it has no fields")
    names = [path for key, cell in row.cells.items() if key for path in _paths(key, cell)]
    has = f"Its columns are: {some(names, 30)}."
    present = {key for it in rows for key in it.cells}
    for name, keys in source.mapping.items():
        needed = keys[:2] if name in ("choices", "wrong") else keys  # a record may lack its later choices
        absent = [key for key in needed if key not in present]
        if absent and not isinstance(row.cells.get("_".join(keys)), str):  # one name may hold a comma
            return LskError(f"{source.path} has no column `{absent[0]}`.", has)
    missing = layout.missing
    if source.language not in (None, target.language) or "language" in layout.fields:  # a translation
        optional = ("answer", "choices") if _is_short(layout, target) else ("answer",)
        missing = missing if set(missing) - set(optional) else []
    if missing:
        lacking = " or the ".join(missing)
        return LskError(f"{source.path} has no column for the {lacking}. {has}", _remedy(source, layout))
    if layout.short and not source.short and "accepted" not in layout.fields:
        sign = "--key was given" if source.options.key else sign_of_choices(rows, source.layout)
        if sign:
            return LskError(
                f"{source.path} has no column for the choices, but looks like multiple choice: {sign}. {has}",
                "Name them with --column choices=ONE,TWO,THREE, or only the wrong ones with "
                "--column wrong=ONE,TWO."
                + ("" if target.format and not target.short else " For short answers, add --format short."),
            )
    return None


def _remedy(source: SourceFile, layout: Layout) -> str:
    """How to name the columns that a table lacks."""
    options = [f"--column {name}=NAME" for name in layout.missing if name != "choices"]
    remedy = f"Say which to use with {' '.join(options)}."
    if "choices" in layout.missing:
        remedy += " Multiple-choice questions also need --column choices=ONE,TWO,THREE."
    if layout.fields.get("choices") == "answers" and "answer" in layout.missing:
        remedy += " If `answers` holds the accepted short answers, add --column accepted=answers instead."
    if len(layout.missing) == 3 and source.is_sheet:
        remedy += (
            " With no header, a row must hold just the question, any choices and the answer, in that order."
        )
    return remedy


def _paths(name: str, cell: object, depth: int = 3) -> list[str]:
    """The names by which --column reaches a cell or, if it is nested, its parts."""
    value = parsed(cell)
    value = value[0] if isinstance(value, list) and value else value
    if not (depth and value and isinstance(value, dict)):
        return [name]
    return [path for key, part in keyed(value).items() for path in _paths(f"{name}.{key}", part, depth - 1)]
