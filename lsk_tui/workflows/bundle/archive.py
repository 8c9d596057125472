"""A bundle's format: an uncompressed tar of plain files, ending in their manifest and its checksum.

Weights and wheels do not compress, and without compression nothing unpacks to more than it takes.

This format is released: version 1 must open for ever, here and in `install_script.py`. Readers ignore
fields that they do not know, so add optional ones freely, and raise `VERSION` for any other change.
"""

import hashlib
import io
import json
import re
import tarfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from glob import glob
from pathlib import Path
from typing import IO, Literal

from pydantic import BaseModel, Field, ValidationError

from lsk_tui.assets.files import Transfer
from lsk_tui.errors import LskError
from lsk_tui.events import Job

FORMAT = "lsk-bundle"
VERSION = 2
MODELS = "models"

Kind = Literal["model", "embedder", "argos", "dataset", "map", "language", "program"]

# Where each kind's files lie. The first group, if any, is a folder that is installed as a whole.
PLACES: dict[Kind, str] = {
    "model": r"models/.+\.(?:gguf|jinja)",
    "embedder": r"(models/embedders/[^/]+)/.+",
    "argos": r"(models/argos/[^/]+)/.+",
    "dataset": r"datasets/[^/]+",
    "map": r"maps/[^/]+",
    "language": r"languages/[^/]+\.toml",
    "program": r"install\.py|wheels/[^/]+\.whl",
}
MANIFEST = "manifest.json"
MANIFEST_CHECKSUM = "manifest.sha256"
MAX_MEMBERS = 100_000
MAX_MANIFEST_BYTES = 50_000_000
COPY_AGAIN = "Nothing was installed. Copy it again, or make it again with `lsk bundle create`."


class File(BaseModel, frozen=True):
    path: str
    size: int = Field(ge=0)
    sha256: str


class Item(BaseModel, frozen=True):
    """A model, embedder, Argos package, dataset, map or language file, or lsk itself, with its files."""

    kind: Kind
    name: str
    detail: str = ""
    files: tuple[File, ...] = Field(min_length=1)

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    def by_root(self) -> dict[str, list[File]]:
        """Its files, grouped by the path that is installed in one step: a whole folder, or a single file."""
        found: dict[str, list[File]] = {}
        for file in self.files:
            place = re.fullmatch(PLACES[self.kind], file.path)
            if place is None:
                raise ValueError(f"`{file.path}` is no place for a file of {self.name}")
            found.setdefault(place[place.lastindex or 0], []).append(file)
        return found

    def model_post_init(self, _context: object) -> None:
        self.by_root()  # refuses a file that is out of place


class Program(BaseModel, frozen=True):
    """What the wheels run on. `cpu_flags` is None for a llama-cpp-python wheel that the user gave."""

    python: str
    system: str
    machine: str
    glibc: str | None
    cpu_flags: tuple[str, ...] | None
    gpu: str
    installed_bytes: int

    def lines(self) -> list[str]:
        glibc = f", glibc {self.glibc} or newer" if self.glibc else ""
        flags = " ".join(self.cpu_flags or ["any"])
        return [
            f"Python: {self.python}",
            f"Platform: {self.system} {self.machine}{glibc}",
            f"Processor: {'as the given wheel was built' if self.cpu_flags is None else flags}",
            f"GPU support: {self.gpu}",
        ]


class Manifest(BaseModel, frozen=True):
    """The table of contents. `absent` names the Argos packages that were wanted and could not be had."""

    format: str = FORMAT
    version: int = VERSION
    created: str
    made_by: str
    languages: tuple[str, ...]
    items: tuple[Item, ...]
    absent: tuple[str, ...] = ()
    program: Program | None = None

    @property
    def files(self) -> list[File]:
        return [file for item in self.items for file in item.files]

    def of_kind(self, *kinds: Kind) -> list[Item]:
        return [item for item in self.items if item.kind in kinds]


def leads_outside(path: str) -> bool:
    """Whether a member's name is anything but a plain path downwards, on any system."""
    return bool(re.search(r"[\\\x00]|(^|/)[A-Za-z]:(/|$)", path) or {"", ".", ".."} & set(path.split("/")))


@dataclass(frozen=True)
class ItemSource:
    """An item to be written: the files on this machine, by their names in the bundle."""

    kind: Kind
    name: str
    files: Mapping[str, Path]
    detail: str = ""


def write(output: IO[bytes], sources: Sequence[ItemSource], header: Manifest, size: int) -> Job[Manifest]:
    """Write the items, which take `size` bytes, and then their manifest: `header` with them listed."""
    transfer, items = Transfer("Writing the bundle", size), []
    for source in sources:
        files = []
        for name, path in source.files.items():
            files.append((yield from _add(output, name, path, transfer)))
        items.append(Item(kind=source.kind, name=source.name, detail=source.detail, files=tuple(files)))
    manifest = header.model_copy(update={"items": tuple(items)})
    text = manifest.model_dump_json(indent=1).encode()
    checksum = f"{hashlib.sha256(text).hexdigest()}  {MANIFEST}\n".encode()
    with tarfile.TarFile(fileobj=output, mode="w") as archive:
        for name, data in ((MANIFEST, text), (MANIFEST_CHECKSUM, checksum)):
            archive.addfile(_member(name, len(data)), io.BytesIO(data))
    return manifest


def _add(output: IO[bytes], name: str, path: Path, transfer: Transfer) -> Job[File]:
    """Copy a file in, or a link's target. `TarFile.add` would give neither its progress nor its checksum."""
    size = path.stat().st_size
    output.write(_member(name, size).tobuf())
    with path.open("rb") as file:
        sha256 = yield from transfer.copy(file, output)
        if file.tell() != size:
            raise LskError(f"{path} changed while it was read.", "Make the bundle again.")
    output.write(bytes(-size % tarfile.BLOCKSIZE))  # each member fills whole blocks
    return File(path=name, size=size, sha256=sha256)


def _member(name: str, size: int) -> tarfile.TarInfo:
    member = tarfile.TarInfo(name)
    member.size, member.mtime = size, int(time.time())
    return member


class Reader:
    """A bundle whose members are exactly those of its manifest. `verify` checks their contents."""

    def __init__(self, path: Path, archive: tarfile.TarFile) -> None:
        self.path, self._archive = path, archive
        self._members = self._plain_members()
        self.manifest = self._read_manifest()
        listed = {file.path: file.size for file in self.manifest.files}
        present = {name: member.size for name, member in self._members.items()}
        del present[MANIFEST], present[MANIFEST_CHECKSUM]
        if odd := sorted(listed.items() ^ present.items()):
            raise self.damaged(f"it and its manifest disagree about `{odd[0][0]}`")
        folders = {name[:at] for name in listed for at, letter in enumerate(name) if letter == "/"}
        if len(listed) != len(self.manifest.files) or folders & listed.keys():
            raise self.damaged("its manifest gives one name to two things")

    def open(self, name: str) -> IO[bytes]:
        stream = self._archive.extractfile(self._members[name])
        assert stream is not None
        return stream

    def verify(self) -> Job[None]:
        transfer = Transfer(f"Checking {self.path.name}", sum(file.size for file in self.manifest.files))
        for file in self.manifest.files:
            yield from self.copy(file, transfer)

    def copy(self, file: File, transfer: Transfer, target: IO[bytes] | None = None) -> Job[None]:
        if (yield from transfer.copy(self.open(file.path), target)) != file.sha256:
            raise self.damaged(f"`{file.path}` does not match its checksum")

    def damaged(self, reason: str) -> LskError:
        return LskError(f"{self.path} is damaged: {reason}.", COPY_AGAIN)

    def _plain_members(self) -> dict[str, tarfile.TarInfo]:
        members: dict[str, tarfile.TarInfo] = {}
        for member in self._archive:
            if leads_outside(member.name):
                raise self._refused(f"`{member.name}` leads outside its folder")
            if member.type != tarfile.REGTYPE or member.sparse is not None:
                raise self._refused(f"`{member.name}` is a link or not a plain file")
            if members.setdefault(member.name, member) is not member:
                raise self._refused(f"it holds `{member.name}` twice")
            if len(members) > MAX_MEMBERS:
                raise self._refused(f"it holds more than {MAX_MEMBERS:,} files")
        return members

    def _read_manifest(self) -> Manifest:
        if not {MANIFEST, MANIFEST_CHECKSUM} <= self._members.keys():
            raise LskError(f"{self.path} has no manifest: it is cut off, damaged or no bundle.", COPY_AGAIN)
        text = self.open(MANIFEST).read(MAX_MANIFEST_BYTES)
        if self.open(MANIFEST_CHECKSUM).read(64) != hashlib.sha256(text).hexdigest().encode():
            raise self.damaged("its manifest does not match its checksum")
        try:
            values = json.loads(text)
            if values["format"] != FORMAT:
                raise self._refused("it is not a bundle of lsk's")
            if values["version"] > VERSION:
                raise LskError(
                    f"{self.path} is from a newer lsk (bundle format {values['version']}).",
                    "Upgrade lsk. A bundle made with --wheels does that through its own install.py.",
                )
            return Manifest.model_validate(values)
        except ValidationError as error:
            raise self.damaged(f"its manifest is not valid ({error.errors()[0]['msg']})") from error
        except (ValueError, KeyError, TypeError) as error:
            raise self.damaged("its manifest cannot be read") from error

    def _refused(self, reason: str) -> LskError:
        return LskError(f"{self.path} is refused: {reason}.", "Nothing was installed.")


@contextmanager
def opened(path: Path) -> Iterator[Reader]:
    if not path.is_file():
        raise LskError(f"There is no file {path}.", "`lsk bundle create` makes a bundle.")
    try:
        with tarfile.open(path, "r:", encoding="utf-8") as archive:
            yield Reader(path, archive)
    except tarfile.TarError as error:
        cause = f"{path} is cut off, damaged, compressed or no bundle ({error})."
        raise LskError(cause, COPY_AGAIN) from error


def files_under(root: str, folder: Path) -> dict[str, Path]:
    """A file, or a folder's files less hidden ones such as `.env`, by their names under `root`."""
    if folder.is_file():
        return {root: folder}
    names = map(Path, glob("**", root_dir=folder, recursive=True))  # noqa: PTH207 - Path.glob skips links
    ordered = sorted(names, key=lambda name: (name.parent, name))
    return {f"{root}/{name.as_posix()}": folder / name for name in ordered if (folder / name).is_file()}
