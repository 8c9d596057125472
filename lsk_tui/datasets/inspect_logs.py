"""Reading the samples of inspect_ai's logs, in JSON or in its `.eval` archives."""

import struct
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from lsk_tui.datasets.answers import FailedRequestError, RawAnswer, language_of, long_text, unwrapped
from lsk_tui.datasets.entries import RawQuestion
from lsk_tui.datasets.shapes import unlabelled
from lsk_tui.datasets.tables.reading import json_row
from lsk_tui.datasets.tables.rows import MAX_FILE_BYTES, Row, column_key, only
from lsk_tui.errors import LskError
from lsk_tui.languages.codes import Tag
from lsk_tui.records import LETTERS

SUFFIX = ".eval"
_ZSTANDARD = 93  # a zip's compression method, which `zipfile` reads only from Python 3.14


def is_sample(row: Row) -> bool:
    return "epoch" in row.cells and "input" in row.cells and "target" in row.cells


def archived_rows(path: Path) -> Iterator[Row]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = [it for it in archive.infolist() if it.filename.startswith("samples/") and it.file_size]
            if sum(member.file_size for member in members) > MAX_FILE_BYTES:
                raise LskError(f"{path} unpacks to more than the limit of 1 GB.")
            # A sample that was run again is appended under the same name.
            for name, member in {member.filename: member for member in members}.items():
                yield json_row(f"{path}, {name}", _unpacked(path, archive, member).decode())
    except (zipfile.BadZipFile, zlib.error, struct.error, OSError, ValueError, RuntimeError) as error:
        raise LskError(
            f"{path} is not a readable log of inspect_ai: {error}.", "Try `inspect log convert --to json`."
        ) from error


def sample(row: Row, language: Tag | None) -> RawAnswer:
    """The reply, to be parsed. The log's own scores are ignored."""
    if row.cells.get("error") or not row.cells.get("output"):
        raise FailedRequestError
    output, metadata = row.cells["output"], row.cells.get("metadata")
    reply = unwrapped(row, "output")
    if isinstance(output, dict) and isinstance(completion := output.get("completion"), str) and completion:
        reply.said = [completion]  # where a solver has undone its shuffling of the choices
    cells = {column_key(key): it for key, it in metadata.items()} if isinstance(metadata, dict) else {}
    about = Row(row.where, {key: it for key, it in cells.items() if isinstance(it, str)})
    found = RawAnswer(row.where, row.text("id"), language or language_of(about, None), None)
    found.reasoning, found.prompt = long_text(row, reply.text), long_text(row, _asked(row, "messages"))
    found.tokens, found.truncated = reply.tokens, reply.truncated
    if isinstance(choices := row.cells.get("choices"), list) and choices:
        texts = unlabelled(tuple(row.as_text(choice, "choices") for choice in choices))
        key = row.as_text(only(row.cells["target"]), "target")
        if key not in tuple(LETTERS[: len(texts)]):
            raise row.bad("its target is not the letter of a choice")
        topic = about.text("subject") or about.text("category") or None
        found.asked = RawQuestion(row.where, found.id, _asked(row, "input").strip(), texts, key, topic=topic)
        found.asked.check()
    return found


def _asked(row: Row, column: str) -> str:
    """A text, or the user's last one among messages."""
    value = row.cells.get(column)
    if isinstance(value, list):
        value = next((it for it in reversed(value) if isinstance(it, dict) and it.get("role") == "user"), "")
    return unwrapped(Row(row.where, {column: value}), column).text


def _unpacked(path: Path, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.compress_type != _ZSTANDARD:
        return archive.read(member)
    import pyarrow

    with path.open("rb") as file:
        file.seek(member.header_offset + 26)  # the lengths of the name and the extra field end the header
        file.seek(sum(struct.unpack("<HH", file.read(4))), 1)
        packed = file.read(min(member.compress_size, MAX_FILE_BYTES))
    return bytes(pyarrow.decompress(packed, member.file_size, "zstd", asbytes=True))
