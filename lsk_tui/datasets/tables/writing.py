"""The one writer of the files that users name, and of tables as JSON Lines, CSV and Parquet.

It never replaces a store, or corrections that someone has typed.
"""

import codecs
import csv
import json
import os
import re
import sqlite3
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

from lsk_tui.datasets.tables.reading import read_rows
from lsk_tui.datasets.tables.rows import Row, defused, restored
from lsk_tui.errors import LskError
from lsk_tui.records import ENGLISH, LETTERS, digest
from lsk_tui.text import one_line, printable

FORMATS = ("jsonl", "csv", "parquet")
PARQUET_ROWS = 5000

Record = Mapping[str, object]

_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False)
_PARTS = (("", "question"), ("_accepted", "accepted"), *((f"_{x}", f"choice_{x}") for x in LETTERS.lower()))
_TEXT_COLUMNS = [(f"english{ending}", f"source{ending}", column) for ending, column in _PARTS]
CORRECTION_COLUMNS = ("id", "language", "stamp", *(column for part in _TEXT_COLUMNS for column in part))


def format_for(format: str | None, path: Path | None, offered: Sequence[str] = FORMATS) -> str:
    """The format asked for; otherwise the one that the file's name implies, or JSON Lines."""
    implied = path.suffix.lower().lstrip(".") if path else ""
    implied = "html" if implied == "htm" else implied
    if format is None and implied in ("xlsx", "xls", "tsv"):
        format = implied
    chosen = format.lower() if format else implied if implied in offered else "jsonl"
    if chosen not in offered:
        raise LskError(f"Cannot write the format `{chosen}`.", f"Choose from {', '.join(offered)}.")
    return chosen


def write_records(
    records: Iterable[Record], format: str | None, path: Path | None, *, overwrite: bool = False
) -> int:
    """Write to a file, or to stdout. Returns the number of records, which all have the first one's fields."""
    format = format_for(format, path)
    if path is None and format == "parquet" and sys.stdout.isatty():
        raise LskError("Parquet is not text.", "Name a file with --output.")
    with output(path, overwrite=overwrite) as file:
        if format == "jsonl":
            return sum(bool(file.write(_json(record).encode() + b"\n")) for record in records)
        if format == "csv":
            return _write_csv(iter(records), file, to_file=path is not None)
        return _write_parquet(iter(records), file)


def check_target(path: Path, *, overwrite: bool = False) -> None:
    """Refuse what `output` would refuse, for callers that have long work to do first."""
    real = Path(os.path.realpath(path))
    if real.is_dir() or not real.parent.is_dir():
        raise LskError(f"Cannot write {path}.", "Name a file in a folder that exists.")
    if belongs_to_store(real):
        raise LskError(f"{path} is a store or a part of one, and is never replaced.", "Name another file.")
    if not overwrite and real.is_file() and holds_corrections(real):
        raise LskError(
            f"{path} holds corrections that would be lost.",
            "Name another file, delete this one, or give `lsk export translations` --overwrite.",
        )


@contextmanager
def output(path: Path | None, *, overwrite: bool = False) -> Iterator[BinaryIO]:
    """A file that appears whole or not at all, or stdout. Only `overwrite` replaces edited corrections."""
    if path is None:
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    check_target(path, overwrite=overwrite)
    if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
        with path.open("wb") as file:
            yield file
        return
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _json(value: object) -> str:
    text = _ENCODER.encode(value)
    return text if printable(text) == text else json.dumps(value)


def _write_csv(records: Iterator[Record], file: BinaryIO, *, to_file: bool) -> int:
    first = list(islice(records, 1))
    columns, count = [column for record in first for column in record], 0
    on_screen = file.isatty()
    # Without the byte order mark, Excel reads UTF-8 as a local code page.
    text = codecs.getwriter("utf-8-sig" if to_file else "utf-8")(file, "replace")
    writer = csv.DictWriter(text, columns)
    writer.writerow({column: defused(column) for column in columns})
    for record in chain(first, records):
        cells = {column: _csv_cell(value) for column, value in record.items()}
        writer.writerow({it: printable(cell) for it, cell in cells.items()} if on_screen else cells)
        count += 1
    return count


def _csv_cell(value: object) -> str:
    if value is None:
        return ""
    return defused(value) if isinstance(value, str) else _json(value)


def _write_parquet(records: Iterator[Record], file: BinaryIO) -> int:
    """Write Parquet. A column's type is known only at the end, so the parts wait in memory."""
    import pyarrow.parquet

    parts = []
    while rows := list(islice(records, PARQUET_ROWS)):
        columns = dict.fromkeys(column for row in rows for column in row)
        # An empty mapping has no Parquet type, so it is written as null.
        cells = {name: [None if row.get(name) == {} else row.get(name) for row in rows] for name in columns}
        parts.append(pyarrow.table(cells))
    table = pyarrow.concat_tables(parts or [pyarrow.table({})], promote_options="permissive")
    pyarrow.parquet.write_table(table, file, row_group_size=PARQUET_ROWS)
    return len(table)


def text_columns(source: str, *, short: bool) -> list[tuple[str, str]]:
    """In a corrections file, the columns of the original and of the translation, for each part."""
    parts = _TEXT_COLUMNS[:2] if short else [_TEXT_COLUMNS[0], *_TEXT_COLUMNS[2:]]
    return [(part[source != ENGLISH], part[2]) for part in parts]


def belongs_to_store(path: Path) -> bool:
    """Whether it is a store, a backup of one, or a name that SQLite or our locks use beside one."""
    owners = (re.sub(r"-(wal|shm|journal|locks)$", "", str(it)) for it in (path, path.parent))
    return any(_is_database(Path(owner)) for owner in owners) or _is_database(path)


def _is_database(path: Path) -> bool:
    """Whether SQLite can read it. Closing the file by other means would drop this process's locks on it."""
    if not path.is_file():
        return False
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as connection:
            return bool(connection.execute("PRAGMA page_count").fetchone()[0])
    except sqlite3.Error as error:
        return error.sqlite_errorcode != sqlite3.SQLITE_NOTADB


def stamp(texts: Sequence[str]) -> str:
    """A checksum of an exported row. It ignores spacing, and its first letter keeps it text in a sheet."""
    return "s" + digest([unicodedata.normalize("NFC", one_line(text)) for text in texts])[:10]


def holds_corrections(path: Path) -> bool:
    """Whether it is a corrections file that is no longer as it was exported."""
    try:
        for row in read_rows(path, CORRECTION_COLUMNS):
            columns = row.cells.keys()
            if "answer" in columns or "language" not in columns or not columns & {"stamp", "choice_a"}:
                return False
            if _is_edited(row):
                return True
    except LskError:  # every export can be read, so this one was saved by something else
        with path.open("rb") as file:
            return re.search(rb"\bchoice_a\b", file.read(4096).replace(b"\0", b"")) is not None
    return False


def _is_edited(row: Row) -> bool:
    texts = [restored(row.text(part[2])) for part in _TEXT_COLUMNS if any(map(row.text, part))]
    added = row.cells.keys() - {*CORRECTION_COLUMNS, "translator", "flags", "usable"}
    return row.text("stamp").lower() != stamp(texts) or any(map(row.text, added))
