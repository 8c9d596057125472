"""Argos packages: finding ours and those of the user's own Argos Translate, and installing one whole.

`argostranslate.package` and `.settings` create folders in the home directory when imported, so the
package layout is read here instead.
"""

import hashlib
import json
import os
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, OnErrorOmit, TypeAdapter, ValidationError

from lsk_tui.assets.files import Transfer, download, move_into_place, staging
from lsk_tui.errors import LskError
from lsk_tui.events import Job
from lsk_tui.records import ENGLISH, digest
from lsk_tui.settings import Settings
from lsk_tui.text import byte_size

SUFFIX = ".argosmodel"
TOKENIZERS = ("sentencepiece.model", "bpe.model")
CODE = "[a-z]{2,3}(?:_[A-Za-z]{2,4})?"
NAME = re.compile(f"argos-{CODE}-{CODE}")
DEFAULT_INDEX = "https://raw.githubusercontent.com/argosopentech/argospm-index/main/index.json"
MAX_UNPACKED_BYTES = 4 * 10**9
MAX_MEMBERS = 10_000
BY_HAND = f"Download its {SUFFIX} file elsewhere and install it with `lsk pull FILE{SUFFIX}`."


class Release(BaseModel, frozen=True):
    """What a package's `metadata.json` and an entry of the index both say."""

    source: str = Field(alias="from_code", pattern=f"^{CODE}$")
    target: str = Field(alias="to_code", pattern=f"^{CODE}$")
    version: str = Field(alias="package_version", default="")
    target_prefix: str = ""
    links: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return name_for(self.source, self.target)

    def recency(self) -> list[int]:
        """A key that sorts releases from the oldest to the newest."""
        return [int(number) for number in re.findall("[0-9]+", self.version)]


class Package(Release, frozen=True):
    path: Path
    tokenizer: Path

    def load(self, threads: int = 1) -> tuple[Any, Any]:
        """The model and its tokenizer. The compute type stays as saved, since `auto` garbles some packages.

        Each thread takes a batch of its own: a decoding step is too small to share well.
        """
        from argostranslate.tokenizer import BPETokenizer, SentencePieceTokenizer
        from ctranslate2 import Translator

        if self.tokenizer.name == "bpe.model":
            tokenizer = BPETokenizer(self.tokenizer, self.source, self.target)
        else:
            tokenizer = SentencePieceTokenizer(self.tokenizer)
        tokenizer.encode("")
        return Translator(str(self.path / "model"), inter_threads=threads, intra_threads=1), tokenizer


def name_for(source: str, target: str) -> str:
    return f"argos-{source}-{target}"


def names_for(languages: Iterable[str]) -> list[str]:
    """The packages from English into each language, and back."""
    pairs = (pair for code in languages if code != ENGLISH for pair in ((ENGLISH, code), (code, ENGLISH)))
    return [name_for(*pair) for pair in pairs]


def is_package(name: str) -> bool:
    """Whether this is a package's name, such as `argos-en-de`, or a package's file."""
    return name.endswith(SUFFIX) or NAME.fullmatch(name) is not None


def folder(settings: Settings) -> Path:
    return settings.models / "argos"


def installed(settings: Settings) -> list[Package]:
    """One package for each direction: ours before the user's, and then the newest."""
    chosen: dict[str, Package] = {}
    for place in (folder(settings), _users_folder()):
        packages = [package for path in sorted(place.glob("[!.]*")) if (package := read(path))]
        for package in sorted(packages, key=Release.recency, reverse=True):
            chosen.setdefault(package.name, package)
    return [chosen[name] for name in sorted(chosen)]


def find(settings: Settings, name: str) -> Package | None:
    return next((package for package in installed(settings) if package.name == name), None)


def read(path: Path) -> Package | None:
    """The package in this folder, or None if it holds anything else."""
    try:
        described = json.loads((path / "metadata.json").read_bytes())
        tokenizer = next((path / name for name in TOKENIZERS if (path / name).is_file()), None)
        package = Package.model_validate(described | {"path": path, "tokenizer": tokenizer})
    except (OSError, ValueError, TypeError):
        return None
    return package if (path / "model" / "model.bin").is_file() else None


def fingerprint(package: Package) -> str:
    """A digest of everything in the package that decides its output, wherever it is installed."""
    model = sorted(path for path in (package.path / "model").glob("[!.]*") if path.is_file())
    hashes = {}
    for path in (package.tokenizer, *model):
        status = path.stat()
        hashes[path.name] = _sha256(path, (status.st_size, status.st_ctime_ns, status.st_ino))
    return digest(hashes, package.target_prefix)


@lru_cache(maxsize=256)
def _sha256(path: Path, _stamp: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _users_folder() -> Path:
    """The folder of the user's own Argos Translate: from its variable, its settings or its default."""
    home = Path.home()
    config = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config") / "argos-translate" / "settings.json"
    try:
        configured = str(json.loads(config.read_bytes()).get("ARGOS_PACKAGES_DIR") or "")
    except (OSError, ValueError, AttributeError):
        configured = ""
    data = Path(os.environ.get("XDG_DATA_HOME") or home / ".local" / "share")
    return Path(os.environ.get("ARGOS_PACKAGES_DIR") or configured or data / "argos-translate" / "packages")


def pull(settings: Settings, name: str | Path) -> Job[Package]:
    """Install a local `.argosmodel`, or fetch `argos-SOURCE-TARGET` from the index unless it is here."""
    if str(name).endswith(SUFFIX):
        return (yield from _from_file(settings, Path(name).expanduser()))
    if match := NAME.fullmatch(str(name)):
        return find(settings, match[0]) or (yield from _from_index(settings, match[0]))
    raise LskError(f"`{name}` is not an Argos package.", f"Name one like argos-en-de, or a {SUFFIX} file.")


def _from_file(settings: Settings, archive: Path, expected: str | None = None) -> Job[Package]:
    """Install an archive in place of any package of ours for the same direction."""
    if not archive.is_file():
        raise LskError(f"There is no file {archive}.")
    with staging(folder(settings) / ".staging") as scratch:
        yield from _unpack(archive, scratch / "new")
        package = _only_package(archive, scratch / "new")
        if expected not in (None, package.name):
            raise LskError(f"The index's file for {expected} holds {package.name} instead.", BY_HAND)
        move_into_place(package.path, target := folder(settings) / package.name)
    return package.model_copy(update={"path": target, "tokenizer": target / package.tokenizer.name})


def _from_index(settings: Settings, name: str) -> Job[Package]:
    failure = LskError(
        f"The Argos index offers no download of {name}.",
        f"{BY_HAND} Or choose another translator for this language with --translator.",
    )
    for link in (yield from _links(settings, name)):
        archive = folder(settings) / ".downloads" / f"{name}-{digest(link)[:8]}{SUFFIX}"
        try:
            _require_allowed(settings, link, name)
            yield from download(link, archive, task=f"Downloading {name}")
            return (yield from _from_file(settings, archive, name))
        except LskError as error:
            failure = error
        finally:
            archive.unlink(missing_ok=True)
    raise failure


def _require_allowed(settings: Settings, url: str, name: str) -> None:
    """Refuse a download when offline, unless it is from the server that the user named as the index."""
    if settings.argos_index is None or urlsplit(url).netloc != urlsplit(settings.argos_index).netloc:
        settings.require_online(f"Fetching {name}", BY_HAND)


def _links(settings: Settings, name: str) -> Job[list[str]]:
    """The newest release's web addresses. The index also lists other kinds of package and of link."""
    index = settings.argos_index or DEFAULT_INDEX
    if not urlsplit(index).path.endswith(".json"):
        index = index.rstrip("/") + "/index.json"  # Argos's own setting names the folder
    _require_allowed(settings, index, name)
    with tempfile.TemporaryDirectory() as scratch:
        listing = yield from download(index, Path(scratch) / "index.json", task="Reading the Argos index")
        try:
            releases = TypeAdapter(list[OnErrorOmit[Release]]).validate_json(listing.read_bytes())
        except ValidationError as error:
            raise LskError(f"{index} is not an Argos index.", "Check `argos_index` in lsk.toml.") from error
    newest = max((it for it in releases if it.name == name), key=Release.recency, default=None)
    return [link for link in newest.links if link.startswith(("https://", "http://"))] if newest else []


def _unpack(archive: Path, into: Path) -> Job[None]:
    into.mkdir(parents=True)
    try:
        with zipfile.ZipFile(archive) as bundle:
            members = bundle.infolist()
            transfer = Transfer(f"Unpacking {archive.name}", sum(member.file_size for member in members))
            if transfer.total > MAX_UNPACKED_BYTES or len(members) > MAX_MEMBERS:
                limit = f"{byte_size(MAX_UNPACKED_BYTES)} or {MAX_MEMBERS:,} files"
                raise _refused(archive, f"it unpacks to more than {limit}")
            for path in (PurePosixPath(member.filename.replace("\\", "/")) for member in members):
                if path.is_absolute() or ".." in path.parts:
                    raise _refused(archive, f"`{path}` leads outside its folder")
            for member in members:
                bundle.extract(member, into)
                yield transfer.advance(member.file_size)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise _refused(archive, f"it is damaged or not a zip archive ({error})") from error


def _only_package(archive: Path, unpacked: Path) -> Package:
    """The archive's one package, loaded on trial so that a broken one never replaces one that works."""
    packages = [package for path in (unpacked, *unpacked.iterdir()) if (package := read(path))]
    if len(packages) != 1:
        raise _refused(archive, "it must hold one folder with metadata.json, model/ and a tokenizer")
    (package,) = packages
    try:
        package.load()
    except (RuntimeError, ValueError, OSError) as error:
        raise _refused(archive, f"its model does not load ({error})") from error
    return package


def _refused(archive: Path, reason: str) -> LskError:
    return LskError(f"{archive.name} is not a usable Argos package: {reason}.", "Nothing was installed.")
