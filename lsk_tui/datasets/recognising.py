"""Finding the files of one import, and the format of each."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from lsk_tui.datasets import blend_short, columns
from lsk_tui.datasets.entries import Findings, some
from lsk_tui.datasets.keys import STYLES
from lsk_tui.datasets.other_columns import passage_in, sign_of_choices
from lsk_tui.datasets.readers import FORMATS, SHORT_FORMATS, recognise
from lsk_tui.datasets.shapes import choices_in
from lsk_tui.datasets.source_file import LABELS_ENDING, SourceFile, language_in_name
from lsk_tui.datasets.tables.reading import SUFFIXES, read_rows
from lsk_tui.datasets.tables.rows import BadRowError, Row, is_filled
from lsk_tui.errors import LskError
from lsk_tui.languages import registry
from lsk_tui.languages.codes import require_code
from lsk_tui.records import ENGLISH
from lsk_tui.text import plural

SAMPLED = 20


@dataclass(frozen=True)
class ImportOptions:
    """The options of an import. One that is None is worked out from the files, or taken from the dataset."""

    format: str | None = None
    columns: Sequence[str] = ()
    key: str | None = None
    language: str | None = None
    encoding: str | None = None
    skip_bad: bool = False
    seed: int | None = None
    test_share: float | None = None

    def __post_init__(self) -> None:
        for option, value, allowed in (("format", self.format, FORMATS), ("key", self.key, STYLES)):
            if value is not None and value not in allowed:
                raise LskError(f"--{option} cannot be `{value}`.", f"Choose from {', '.join(allowed)}.")
        if self.test_share is not None and not 0 < self.test_share < 1:
            raise LskError("--test-share must be between 0 and 1.", "0.2 holds out a fifth of the groups.")
        if self.seed is not None and not 0 <= self.seed < 2**63:
            raise LskError("--seed must be a whole number from 0 to 2^63 - 1.")


@dataclass(frozen=True)
class StoredDataset:
    """What the dataset that is added to settles for its new files."""

    format: str
    language: str
    short: bool
    ids: Callable[[], Sequence[str]]  # of its questions, in the order of their import


def rows_of(source: SourceFile, options: ImportOptions) -> Generator[Row, None, None]:
    mapped = {key for keys in source.mapping.values() for key in keys}
    known = columns.KNOWN | mapped
    with closing(read_rows(source.path, known, encoding=options.encoding, keep_bad=True)) as rows:
        yield from map(source.plain, rows)


def recognised(
    paths: Sequence[Path], options: ImportOptions, stored: StoredDataset | None, findings: Findings
) -> list[tuple[SourceFile, str]]:
    """Each file with its format. A folder may hold other tables too, but a file that is named must fit."""
    mapping = columns.parse_mapping(options.columns)
    language = require_code(options.language) if options.language else None
    assumed = stored.language if stored else ENGLISH
    short = options.format == "short"
    sources = [SourceFile(path, mapping, language, assumed, short) for path in dict.fromkeys(_files(paths))]
    samples = [_sample(source, options) for source in sources]
    with_mmmlu = bool(stored and stored.format == "mmmlu") or any(
        rows and recognise(rows[0], source, with_mmmlu=False) == "mmmlu" for source, rows in samples
    )
    found, misfits = [], {}
    for source, rows in samples:
        format = _format(source, rows, options, with_mmmlu=with_mmmlu)
        if isinstance(format, str):
            found.append((source, format))
            if format in ("table", "short"):
                _name_language(source, rows, findings)
            else:
                found[-1] = source.learned(passage=None), format
        else:
            misfits[source.path] = format
    topics = (blend_short.topics_file(source.path) for source, format in found if format == "blend-short")
    beside = {path.resolve() for path in topics if path}
    misfits = {path: error for path, error in misfits.items() if path.resolve() not in beside}
    if error := next((error for path, error in misfits.items() if path in paths or not found), None):
        raise error
    if misfits:
        names = some(list(map(str, misfits)))
        findings.warn(f"Passed over {plural(len(misfits), 'file')} without questions: {names}.")
    return _of_one_kind(found, paths, stored, findings)


def _format(
    source: SourceFile, rows: Sequence[Row], options: ImportOptions, *, with_mmmlu: bool
) -> str | LskError:
    """The format of the file that starts with these rows, or why it has none."""
    format = recognise(rows[0], source, with_mmmlu=with_mmmlu) if rows else None
    if not format or _absent(source, rows[0]):
        return _misfit(source, rows[0] if rows else None)
    if format == "short" and options.format != "short" and "accepted" not in source.layout(rows[0]).fields:
        sign = "--key was given" if options.key else sign_of_choices([(it, source.layout(it)) for it in rows])
        if sign:
            return LskError(
                f"{source.path} has no column for the choices, but looks like multiple choice: {sign}. "
                f"{_columns(rows[0])}",
                "Name them with --column choices=ONE,TWO,THREE, or only the wrong ones with "
                "--column wrong=ONE,TWO. For short answers, add --format short.",
            )
    if options.format in (None, format) or (options.format, format) == ("table", "short"):
        return format
    if {format, options.format} & {"culture-atlas", *SHORT_FORMATS}:
        raise LskError(f"{source.path} is not in the {options.format} format.", "Leave out --format.")
    return options.format or format


def _of_one_kind(
    found: list[tuple[SourceFile, str]],
    named: Sequence[Path],
    stored: StoredDataset | None,
    findings: Findings,
) -> list[tuple[SourceFile, str]]:
    """A dataset has short or multiple-choice questions. Of a folder with both, it takes the latter."""
    short = stored.short if stored else all(format in SHORT_FORMATS for _, format in found)
    others = [source.path for source, format in found if (format in SHORT_FORMATS) != short]
    if not others:
        return found
    kind = "multiple-choice" if short else "short"
    remedy = f"One dataset cannot hold both kinds: import the {kind} questions under another --name."
    if len(others) == len(found) or any(path in named for path in others):
        path = next((path for path in others if path in named), others[0])
        raise LskError(f"{path} has {kind} questions, and the dataset's others are not.", remedy)
    count, names = plural(len(others), "file"), some(list(map(str, others)))
    findings.warn(f"Passed over {count} of {kind} questions: {names}. {remedy}")
    return [(source, format) for source, format in found if source.path not in others]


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
    return file.suffix.lower() in SUFFIXES and not hidden and file.is_file()


def _sample(source: SourceFile, options: ImportOptions) -> tuple[SourceFile, list[Row]]:
    """The file as its first rows show it, and those rows.

    The one that shows the file's columns best leads, since the very first may be bad.
    """

    def faults(row: Row) -> tuple[bool, bool, int]:
        return not row.cells, source.layout(row).short, len(source.layout(row).missing)

    with closing(rows_of(source, options)) as rows:
        sample = list(islice(rows, SAMPLED))
    filled = {key for row in sample for key, cell in row.cells.items() if is_filled(cell) and cell == cell}
    source = source.learned(blank=frozenset(key for row in sample for key in row.cells) - filled)
    if "context" not in source.mapping and not any("dataset_format" in row.cells for row in sample):
        source = source.learned(passage=passage_in([(row, source.layout(row)) for row in sample]))
    for row in sample:
        if source.layout(row).missing == ["answer"]:
            with suppress(BadRowError):
                source = source.learned(marking=choices_in(row, source.layout(row)).marked)
    sample.sort(key=faults)
    return source, sorted(sample, key=lambda row: not row.cells or bool(source.layout(row).missing))


def _name_language(source: SourceFile, rows: Sequence[Row], findings: Findings) -> None:
    """A file that states no language may have it in its name, as `val.it.jsonl` does."""
    layouts = [source.layout(row) for row in rows]
    stated = (row.cells.get(it.fields.get("language", "")) for row, it in zip(rows, layouts, strict=True))
    if source.language or any(stated):
        return
    texts = [
        " ".join(str(row.cells.get(layout.fields.get(name, "")) or "") for name in ("question", "context"))
        for row, layout in zip(rows, layouts, strict=True)
    ]
    if code := language_in_name(source.path, texts, source.assumed):
        source.language = code
        findings.note(f"Took {source.path} to be in {registry.name_of(code)}, by its name and its text.")


def _absent(source: SourceFile, row: Row) -> list[str]:
    """The mapped columns that the file lacks. A JSON record may lack its later choices."""
    return [key for keys in source.mapping.values() for key in keys[:2] if key not in row.cells]


def _misfit(source: SourceFile, row: Row | None) -> LskError:
    if row is None:
        return LskError(f"{source.path} holds no questions.", "It needs a header and at least one row.")
    if not row.cells:
        return row.bad(row.problem or "it has no fields")
    has = _columns(row)
    if absent := _absent(source, row):
        return LskError(f"{source.path} has no column `{absent[0]}`.", has)
    missing = source.layout(row).missing
    example = " ".join(
        f"--column {name}={'ONE,TWO,THREE' if name == 'choices' else 'NAME'}" for name in missing
    )
    short = " Short questions need no choices." * ("choices" in missing)
    if source.layout(row).fields.get("choices") == "answers" and "answer" in missing:
        short = " If `answers` holds the accepted short answers, add --column accepted=answers."
    if len(missing) == 3 and source.is_sheet:
        short += " With no header, a row must hold just the question, its choices and the key, in that order."
    return LskError(
        f"{source.path} has no column for the {' or the '.join(missing)}. {has}",
        f"Say which to use with {example}.{short}",
    )


def _columns(row: Row) -> str:
    return f"Its columns are: {some([key for key in row.cells if key], 20)}."
