"""The one writer of the files that users name, and of tables as JSON Lines, CSV and Parquet."""

import csv
import io
import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

from lsk_tui.datasets.tables.protected import belongs_to_store, holds_corrections
from lsk_tui.datasets.tables.rows import defused
from lsk_tui.errors import LskError
from lsk_tui.text import printable

FORMATS = ("jsonl", "csv", "parquet")
PARQUET_ROWS = 5000

Record = Mapping[str, object]


def format_for(format: str | None, path: Path | None) -> str:
    """The format asked for; otherwise the one that the file's name implies, or JSON Lines."""
    implied = path.suffix.lower().lstrip(".") if path else ""
    if format is None and implied in ("xlsx", "xls", "tsv"):
        format = implied
    chosen = format.lower() if format else implied if implied in FORMATS else "jsonl"
    if chosen not in FORMATS:
        raise LskError(f"Cannot write the format `{chosen}`.", f"Choose from {', '.join(FORMATS)}.")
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
    text = json.dumps(value, ensure_ascii=False)
    return text if printable(text) == text else json.dumps(value)


def _write_csv(records: Iterator[Record], file: BinaryIO, *, to_file: bool) -> int:
    first = list(islice(records, 1))
    columns, count = [column for record in first for column in record], 0
    on_screen = file.isatty()
    # Without the byte order mark, Excel reads UTF-8 as a local code page.
    text = io.TextIOWrapper(file, "utf-8-sig" if to_file else "utf-8", errors="replace", newline="")
    try:
        writer = csv.DictWriter(text, columns)
        writer.writerow({column: defused(column) for column in columns})
        for record in chain(first, records):
            cells = {column: _csv_cell(value) for column, value in record.items()}
            writer.writerow({it: printable(cell) for it, cell in cells.items()} if on_screen else cells)
            count += 1
    finally:
        text.detach()
    return count


def _csv_cell(value: object) -> str:
    if value is None:
        return ""
    return defused(value) if isinstance(value, str) else _json(value)


def _write_parquet(records: Iterator[Record], file: BinaryIO) -> int:
    """A column's type is known only at the end, so the parts wait in memory, in Arrow's compact form."""
    import pyarrow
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
