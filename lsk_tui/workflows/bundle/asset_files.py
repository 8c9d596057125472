"""Which files of an asset go into a bundle, and putting them into another models folder."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lsk_tui.assets import argos, embedders
from lsk_tui.assets.files import Transfer, file_sha256, move_into_place, staging
from lsk_tui.assets.models import SPLIT, Model, find
from lsk_tui.errors import LskError
from lsk_tui.events import Job
from lsk_tui.settings import Settings
from lsk_tui.workflows.bundle.archive import MODELS, File, Item, ItemSource, Reader

CARRIED = "carried"
_ESCAPES = str.maketrans({"%": "%25", "/": "%2F", "\\": "%5C"})


@dataclass(frozen=True)
class Placement:
    """A file or a whole folder to install: `root` is its path in the bundle, and `target` its path here."""

    item: Item
    root: str
    files: Sequence[File]
    target: Path

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    @property
    def taken(self) -> bool:
        return os.path.lexists(self.target)


def model_source(settings: Settings, model: Model) -> ItemSource:
    """A model from the models folder keeps its place. Any other gets a file that is named after it."""
    files = {}
    for part in model.parts:
        if part.is_relative_to(settings.models) and model.origin in ("catalogue", "hub", "models folder"):
            place = part.relative_to(settings.models).as_posix()
        else:
            split = SPLIT.search(part.name)
            place = f"{CARRIED}/{model.name.translate(_ESCAPES)}{split[0] if split else '.gguf'}"
        files[f"{MODELS}/{place}"] = part
    if (template := model.path.with_suffix(".jinja")).is_file():
        files[next(iter(files)).removesuffix(".gguf") + ".jinja"] = template
    return ItemSource("model", model.name, files, model.entry.licence if model.entry else "")


def embedder_name(name: str) -> str:
    """An embedder's name in a bundle. A local folder becomes `carried/NAME`, since its path is not there."""
    name = embedders.full_name(name)
    return f"{CARRIED}/{Path(name).resolve().name}" if Path(name).is_absolute() else name


def embedder_source(settings: Settings, name: str) -> ItemSource:
    place = embedders.folder(settings, embedder_name(name)).relative_to(settings.models).as_posix()
    files = _files_under(f"{MODELS}/{place}", embedders.folder(settings, name))
    return ItemSource("embedder", embedder_name(name), files)


def argos_source(package: argos.Package) -> ItemSource:
    files = _files_under(f"{MODELS}/argos/{package.name}", package.path)
    return ItemSource("argos", package.name, files, f"version {package.version}" if package.version else "")


def target_of(models: Path, member: str) -> Path:
    return models / member.removeprefix(f"{MODELS}/")


def name_clashes(settings: Settings, placements: Iterable[Placement]) -> Job[list[Path]]:
    """Different models, in other places, that go by the name of one to be installed."""
    found = []
    for placement in placements:
        # One from the hub is asked for by its repository, which no other shares.
        item, root = placement.item, placement.root
        named = item.kind == "model" and root == item.files[0].path and not root.startswith(f"{MODELS}/hub/")
        other = find(settings, item.name) if named else None
        if other is None or not other.on_disk or other.path == placement.target:
            continue
        if not (yield from _in_place(replace(placement, target=other.path))):
            found.append(other.path)
    return found


def placements_needed(models: Path, items: Iterable[Item]) -> Job[list[Placement]]:
    """What the models folder lacks, or holds with other contents."""
    placements = []
    for item in items:
        for root, files in item.by_root().items():
            placement = Placement(item, root, files, target_of(models, root))
            if (yield from _in_place(placement)):
                continue
            if not placement.target.parent.resolve().is_relative_to(models.resolve()):
                raise LskError(
                    f"{placement.target.parent} is a link that leads outside {models}.",
                    "Nothing was installed. Make it a plain folder, or set LSK_MODELS to another one.",
                )
            placements.append(placement)
    return placements


def place(reader: Reader, models: Path, placements: Sequence[Placement]) -> Job[None]:
    """Unpack every asset beside the models folder's own, and only then move each into its place."""
    transfer = Transfer("Unpacking", sum(placement.size for placement in placements))
    with staging(models / ".bundle") as scratch:
        for number, placement in enumerate(placements):
            for file in placement.files:
                path = scratch / f"{number}{file.path.removeprefix(placement.root)}"
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("wb") as target:
                    yield from reader.copy(file, transfer, target)
            placement.target.parent.mkdir(parents=True, exist_ok=True)
        for number, placement in enumerate(placements):
            move_into_place(scratch / str(number), placement.target)


def _in_place(placement: Placement) -> Job[bool]:
    here = _files_under(placement.root, placement.target)
    sizes = {name: path.stat().st_size for name, path in here.items()}
    if sizes != {file.path: file.size for file in placement.files}:
        return False
    for file in placement.files:
        if file.sha256 != (yield from file_sha256(here[file.path], f"Comparing {placement.item.name}")):
            return False
    return True


def _files_under(root: str, folder: Path) -> dict[str, Path]:
    """A file, or a folder's files less hidden ones such as `.env`, by their names under `root`."""
    found = {root: folder} if folder.is_file() else {}
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for path in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            if path.is_file():
                found[f"{root}/{path.relative_to(folder).as_posix()}"] = path
    return found
