"""The one reader of users' tables: CSV, TSV, xlsx, JSON, JSON Lines and Parquet. Text may be gzipped."""

import csv
import gzip
import json
import zlib
from collections.abc import Collection, Generator, Iterator
from contextlib import closing, suppress
from decimal import Decimal
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import filetype
import ijson

from lsk_tui.datasets.tables.grids import HEADER_WITHIN, Line, grid_rows, header_score
from lsk_tui.datasets.tables.rows import FENCE, MAX_CELL_CHARACTERS, MAX_FILE_BYTES, SURROGATES, Row, keyed
from lsk_tui.datasets.tables.workbook import workbook_rows
from lsk_tui.errors import LskError
from lsk_tui.text import one_line

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", *JSON_SUFFIXES)
SEPARATORS = ",;\t|"
MAX_LINE_CHARACTERS = 2_000_000
STREAMED_BYTES = 20_000_000
# Not all that `filetype` knows: text that starts with "BM" would be a picture.
UNREADABLE = ("zip", "bz2", "xz", "zst", "7z", "rar", "xls", "ods", "doc", "docx", "pdf", "sqlite")

_FETCH_AGAIN = "Fetch or save it again."
_SAVE_AS = "Save it as CSV, TSV, xlsx, JSON, JSON Lines or Parquet."
_NAME_ENCODING = 'Save it as UTF-8 (in Excel, "CSV UTF-8"), or name its encoding, as in --encoding cp1252.'
# Decimal keeps `1.50` as it was written.
_JSON = json.JSONDecoder(parse_float=Decimal)


def read_rows(
    path: Path, known: Collection[str] = (), *, encoding: str | None = None, keep_bad: bool = False
) -> Generator[Row, None, None]:
    """The rows of a table, with keys spelled by `column_key`.

    `known` holds the keys that the caller expects, which tell the header from a title above it.
    A malformed row raises BadRowError or, with `keep_bad`, comes with its `problem` set.
    """
    for row in _rows(path, known, encoding):
        if row.problem and not keep_bad:
            raise row.bad(row.problem)
        yield row


def _rows(path: Path, known: Collection[str], encoding: str | None) -> Iterator[Row]:
    if not path.is_file():
        raise LskError(f"There is no file {path}.", "Check the path.")
    if (size := _size(path)) > MAX_FILE_BYTES:
        raise LskError(f"{path} is larger than the limit of 1 GB.", "Split it into smaller files.")
    with path.open("rb") as file:
        start = file.read(8192)
    kind = filetype.guess_extension(start)
    if start.startswith(b"PAR1") or path.suffix.lower() == ".parquet":
        yield from _parquet_rows(path)
    elif kind == "xlsx" or path.suffix.lower() in (".xlsx", ".xlsm"):
        yield from workbook_rows(path, known)
    elif kind in UNREADABLE:
        raise LskError(f"{path} is in the {kind} format, which cannot be read.", _SAVE_AS)
    else:
        with open_text(path, encoding) as text:
            try:
                yield from _text_rows(path, text, known, size)
            except UnicodeError as error:
                raise LskError(f"{path} is not {text.encoding} text.", _NAME_ENCODING) from error


def unzipped(path: Path) -> Path:
    """The name that a file has without gzip's ending."""
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def _size(path: Path) -> int:
    """The file's size. A gzipped one is unpacked to find it, though no further than the limit."""
    if filetype.guess_extension(path) != "gz":
        return path.stat().st_size
    try:
        with gzip.open(path) as file:
            return file.seek(MAX_FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise LskError(f"{path} is not a readable gzip file: {error}.", _FETCH_AGAIN) from error


def open_text(path: Path, encoding: str | None = None) -> TextIO:
    """Open UTF-8, or UTF-16 as Excel writes it. Older encodings cannot be told apart, and must be named."""
    opener: Any = gzip.open if filetype.guess_extension(path) == "gz" else open
    with opener(path, "rb") as file:
        marked = json.detect_encoding(file.read(4))
    try:
        named = encoding if encoding and marked == "utf-8" else marked
        text: TextIO = opener(path, "rt", encoding=named, errors="surrogateescape")
        return text
    except LookupError:
        raise LskError(f"There is no encoding `{encoding}`.", "Try cp1252, cp1251 or shift_jis.") from None


def _text_rows(path: Path, text: TextIO, known: Collection[str], size: int) -> Iterator[Row]:
    start = text.read(4096).lstrip()
    text.seek(0)
    suffix = unzipped(path).suffix.lower()
    if suffix not in JSON_SUFFIXES and not start.startswith(("{", "[{", "[\n")):
        separator = max(SEPARATORS, key=partial(_separator_score, path, text, known))
        return grid_rows(_csv_lines(path, text, separator), f"{path}, line", known)
    if start.startswith("["):
        return _json_rows(path, text, streamed=size > STREAMED_BYTES)
    first = text.readline(MAX_LINE_CHARACTERS).strip() or start.partition("\n")[0].strip()
    alone = not text.read(4096).strip()
    if first == "{" or (first and suffix == ".json" and (alone or not first.endswith("}"))):
        return _json_rows(path, text, streamed=False)
    return _json_lines_rows(path, text)


def _lines(path: Path, text: TextIO, limit: int = MAX_LINE_CHARACTERS) -> Iterator[str]:
    text.seek(0)
    for number, line in enumerate(iter(partial(text.readline, limit + 1), ""), 1):
        if len(line) > limit:
            raise LskError(f"{path}, line {number} is over the limit of {limit:,} characters.")
        if not line.isascii() and SURROGATES.search(line):
            raise LskError(f"{path}, line {number} is not {text.encoding} text.", _NAME_ENCODING)
        yield line


def _separator_score(path: Path, text: TextIO, known: Collection[str], separator: str) -> tuple[int, ...]:
    """How well a separator fits: by the header's known names or, with none, by the rows that it divides."""
    best, widths = (0, 0), []
    with suppress(csv.Error):  # with the wrong separator, quotes are out of place
        for cells in islice(filter(any, csv.reader(_lines(path, text), delimiter=separator)), HEADER_WITHIN):
            best = max(best, header_score(cells, known))
            widths.append(len(cells))
    if best[0]:
        return (best[0],)
    divided = sum(width > 1 for width in widths)
    return (0, divided, divided > 0 and separator == "\t", -len(set(widths)), best[1])


def _csv_lines(path: Path, text: TextIO, separator: str) -> Iterator[Line]:
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    reader = csv.reader(_lines(path, text), delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise LskError(
            f"{path}, line {number}: a quote is unclosed or misplaced, or a cell is too long ({error}).",
            'A cell that starts with " must end with one, and double each one inside it.',
        ) from error


def _json_lines_rows(path: Path, text: TextIO) -> Iterator[Row]:
    for number, line in enumerate(_lines(path, text), 1):
        if (record := line.strip().lstrip("\ufeff")) and not FENCE.fullmatch(record):
            yield json_row(f"{path}, line {number}", record)


def _json_rows(path: Path, text: TextIO, *, streamed: bool) -> Iterator[Row]:
    """The records of a JSON file. A large array is `streamed`, since BLEnD's takes a gigabyte parsed."""
    number = 0
    try:
        if streamed:
            text.seek(0)
            blocks = map(str.encode, iter(partial(text.read, 65536), ""))
            records = ijson.items(ijson.from_iter(blocks), "item")
        else:
            records = _unwrapped(_JSON.decode("".join(_lines(path, text, limit=MAX_FILE_BYTES))))
        for number, record in enumerate(records, 1):
            yield _record(f"{path}, record {number}", record)
    except UnicodeError:
        raise
    except (ValueError, RecursionError) as error:
        raise LskError(f"{path}, line {getattr(error, 'lineno', 1)}: {_not_json(error)}.") from error
    except ijson.JSONError as error:
        problem = f"it is not valid JSON ({one_line(str(error))})"
        raise LskError(f"{path}, record {number + 1}: {problem}.") from error


def json_row(where: str, text: str) -> Row:
    try:
        return _record(where, _JSON.decode(text))
    except (ValueError, RecursionError) as error:
        return Row(where, {}, _not_json(error))


def _not_json(error: Exception) -> str:
    return f"it is not valid JSON ({getattr(error, 'msg', 'too large or too deep a value')})"


def _unwrapped(value: object) -> list[object]:
    """The records in an array, in a wrapper such as {"questions": [...]}, or each under its id."""
    if isinstance(value, dict) and all(isinstance(it, dict) and "question" in it for it in value.values()):
        return [record if "id" in keyed(record) else {"id": key} | record for key, record in value.items()]
    if isinstance(value, dict) and not {"question", "doc", "choices"} & keyed(value).keys():
        arrays = [item for item in value.values() if isinstance(item, list) and item]
        if "eval" in value and isinstance(samples := value.get("samples"), list):  # a log of inspect_ai
            return samples
        if len(tables := [array for array in arrays if isinstance(array[0], dict)]) == 1:
            return tables[0]
    return value if isinstance(value, list) else [value]


def _parquet_rows(path: Path) -> Iterator[Row]:
    import pyarrow.parquet

    try:
        with closing(pyarrow.parquet.ParquetFile(path)) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            if sum(group.total_byte_size for group in groups) > MAX_FILE_BYTES:
                raise LskError(f"{path} unpacks to more than the limit of 1 GB.", "Split it.")
            records = (record for batch in file.iter_batches(2048) for record in batch.to_pylist())
            for number, record in enumerate(records, 1):
                yield _record(f"{path}, row {number}", record)
    except pyarrow.ArrowException as error:
        raise LskError(f"{path} is not a readable Parquet file: {error}", _FETCH_AGAIN) from error


def _record(where: str, value: object) -> Row:
    if not isinstance(value, dict):
        return Row(where, {}, "it is not an object with named fields")
    cells = keyed(value)
    return Row(where, cells, "" if len(cells) == len(value) else "two of its fields have the same name")
