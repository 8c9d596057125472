"""Listing a bundle, and installing it: every check comes before the first change."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

from pydantic import ValidationError

from lsk_tui.analysis.routing import map_file
from lsk_tui.analysis.routing.language_map import LanguageMap
from lsk_tui.assets import embedders, models
from lsk_tui.assets.files import Transfer, file_sha256, move_into_place, require_space, staging
from lsk_tui.datasets.tables.writing import output
from lsk_tui.errors import LskError
from lsk_tui.events import Event, Job, Note, Progress, relay
from lsk_tui.languages import registry
from lsk_tui.records import digest
from lsk_tui.settings import MULTILINGUAL_EMBEDDER, Settings
from lsk_tui.store import carried, questions
from lsk_tui.store import maps as stored_maps
from lsk_tui.store.carried import BLOCK, CarriedDataset, CarriedQuestion
from lsk_tui.text import plural
from lsk_tui.workflows.bundle import archive
from lsk_tui.workflows.bundle.archive import MODELS, File, Item, Manifest, Reader, files_under
from lsk_tui.workflows.results import maps
from lsk_tui.workflows.workspace import Workspace

STORE_GROWTH = 4  # room for a dataset's rows, their indexes and the journal, per byte of its file
PRESENT = "already here"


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


def describe(path: Path, verify: bool) -> Job[Manifest]:
    with archive.opened(path) as reader:
        if verify:
            yield from reader.verify()
        return reader.manifest


def install(ws: Workspace, path: Path, replace: bool = False) -> Job[dict[Item, str]]:
    """Add a bundle's items, and say what became of each. `replace` covers files and maps, never datasets."""
    settings, own_folder = ws.settings, registry.own_folder(ws.settings.db)
    with archive.opened(path) as reader:
        yield from reader.verify()
        of_kind = reader.manifest.of_kind
        assets, languages = of_kind("model", "embedder", "argos"), of_kind("language")
        datasets = [_Dataset(ws, reader, item) for item in of_kind("dataset")]
        for dataset in datasets:
            if conflict := (yield from relay(dataset.conflict)):
                raise LskError(
                    f"In {settings.db}, {conflict}.",
                    "Nothing was installed. Install into another store with --db, "
                    "or give the dataset another name before you bundle it.",
                )
        states = {item: _map_state(ws, reader, item) for item in of_kind("map")}
        for member in (item.files[0].path for item in languages):
            data = reader.open(member).read(registry.MAX_BYTES + 1)
            registry.parse(data, Path(member).stem, f"the bundle's {member}")
        new_assets = yield from _placements_needed(settings.models, assets)
        new_languages = yield from _placements_needed(own_folder, languages)
        placements = [*new_assets, *new_languages]
        different = [str(placement.target) for placement in placements if placement.taken]
        different += map(str, (yield from _name_clashes(settings, new_assets)))
        different += [f"the map {item.name}" for item, state in states.items() if state == "replaced"]
        if different and not replace:
            raise LskError(
                f"The bundle differs from what is here: {', '.join(different)}.",
                "Nothing was installed. Give --replace to take the bundle's in their place.",
            )
        for_store = of_kind("dataset") + of_kind("map")
        needs = {
            settings.models: sum(placement.size for placement in new_assets),
            settings.db: STORE_GROWTH * sum(item.size for item in for_store),
        }
        remedy = "Nothing was installed. Free some space, or move LSK_MODELS or --db to another disk."
        require_space(needs, remedy)
        if for_store:
            maps.list_maps(ws)  # a store that will not open stops us here

        states |= {placement.item: "installed" for placement in placements}
        states |= {placement.item: "replaced" for placement in placements if placement.taken}
        if new_assets:
            yield from _place(reader, settings.models, new_assets)
        for placement in new_languages:
            own_folder.mkdir(parents=True, exist_ok=True)
            with output(placement.target) as file:
                file.write(reader.open(placement.root).read())
        registry.use_folder(own_folder)
        for dataset in datasets:
            states[dataset.item] = yield from dataset.store()
        for item in of_kind("map"):
            if states[item] != PRESENT:
                stored_maps.remove(ws.store, item.name)
                maps.import_map(ws, _read_map(reader, item), item.name)
        yield from _advice(ws, assets)
    return {item: states.get(item, PRESENT) for item in (*assets, *languages, *for_store)}


def _read_map(reader: Reader, item: Item) -> LanguageMap:
    if item.size > map_file.MAX_BYTES:
        raise map_file.too_large(f"The map {item.name}")
    return map_file.decode(reader.open(item.files[0].path).read(), f"The bundle's map {item.name}")


def _map_state(ws: Workspace, reader: Reader, item: Item) -> str:
    found = _read_map(reader, item)
    stored = stored_maps.named(ws.store, item.name) if ws.settings.db.exists() else None
    if stored is None:
        return "installed"
    return PRESENT if map_file.encode(maps.open_map(stored)) == map_file.encode(found) else "replaced"


def _advice(ws: Workspace, assets: Sequence[Item]) -> Job[None]:
    for item in (item for item in assets if item.kind == "model"):
        path = ws.settings.models / item.files[0].path.removeprefix(f"{MODELS}/")
        found = models.find(ws.settings, item.name)
        if found is None or found.path != path:
            yield Note(f"Here, {item.name} does not name the bundle's file: use --model {path}", warning=True)
    # The multilingual embedder needs no setting.
    names = [item.name for item in assets if item.kind == "embedder" and item.name != MULTILINGUAL_EMBEDDER]
    if names and not embedders.on_disk(ws.settings, ws.settings.embedder):
        yield Note(f'To use the bundle\'s embedder, put `embedder = "{names[0]}"` in lsk.toml.', warning=True)


def _name_clashes(settings: Settings, placements: Iterable[Placement]) -> Job[list[Path]]:
    """Different models, in other places, that go by the name of one to be installed."""
    found = []
    for placement in placements:
        # One from the hub is asked for by its repository, which no other shares.
        item, root = placement.item, placement.root
        named = item.kind == "model" and root == item.files[0].path and not root.startswith(f"{MODELS}/hub/")
        other = models.find(settings, item.name) if named else None
        if other is None or not other.on_disk or other.path == placement.target:
            continue
        if not (yield from _in_place(replace(placement, target=other.path))):
            found.append(other.path)
    return found


def _placements_needed(folder: Path, items: Iterable[Item]) -> Job[list[Placement]]:
    """What a folder lacks, or holds with other contents."""
    placements = []
    for item in items:
        for root, members in item.by_root().items():
            placement = Placement(item, root, members, folder / root.partition("/")[2])
            if (yield from _in_place(placement)):
                continue
            if not placement.target.parent.resolve().is_relative_to(folder.resolve()):
                raise LskError(
                    f"{placement.target.parent} is a link that leads outside {folder}.",
                    "Nothing was installed. Make it a plain folder, or set LSK_MODELS to another one.",
                )
            placements.append(placement)
    return placements


def _place(reader: Reader, folder: Path, placements: Sequence[Placement]) -> Job[None]:
    """Unpack every asset beside the models folder's own, and only then move each into its place."""
    transfer = Transfer("Unpacking", sum(placement.size for placement in placements))
    with staging(folder / ".bundle") as scratch:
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
    here = files_under(placement.root, placement.target)
    sizes = {name: path.stat().st_size for name, path in here.items()}
    if sizes != {file.path: file.size for file in placement.files}:
        return False
    for file in placement.files:
        if file.sha256 != (yield from file_sha256(here[file.path], f"Comparing {placement.item.name}")):
            return False
    return True


class _Dataset:
    """A dataset on its way from a bundle into the store. Its file has a header, then a question a line."""

    def __init__(self, ws: Workspace, reader: Reader, item: Item) -> None:
        self._ws, self._reader, self.item = ws, reader, item
        try:
            self._header = CarriedDataset.model_validate_json(reader.open(item.files[0].path).readline())
        except ValidationError as error:
            raise reader.damaged(f"{item.name} is not a dataset") from error
        self._stored = questions.find(ws.store, self._header.name) if ws.settings.db.exists() else None

    def conflict(self, report: Callable[[Event], None]) -> str | None:
        """How the store's dataset of this name differs, if it does, other than by more or fewer questions."""
        stored, name = self._stored, self._header.name
        incoming = self._digests(self._questions("Checking", report))
        if stored is None:
            return None
        if CarriedDataset.model_validate(stored) != self._header:
            return f"the dataset {name} has another format, language, seed or test share"
        present = self._digests(carried.entries(self._ws.store, stored.id, ()))
        if present.items() <= incoming.items() or incoming.items() <= present.items():
            return None
        key = next(key for key, value in present.items() if incoming.get(key) != value)
        return f"the dataset {name} has other questions, such as `{key}`"

    def store(self) -> Job[str]:
        """Add what the store lacks, and say what that was."""
        merge = partial(carried.merge, self._ws.store, self._header)
        counts = yield from relay(lambda report: merge(self._questions("Storing", report)))
        if counts["kept"]:
            yield Note(
                f"{self.item.name}: kept this store's own wording of {plural(counts['kept'], 'translation')} "
                "that the bundle words differently.",
                warning=True,
            )
        added = [plural(count, noun) for noun in ("question", "translation") if (count := counts[f"{noun}s"])]
        return f"added {' and '.join(added)}" if added else PRESENT

    def _questions(self, task: str, report: Callable[[Event], None]) -> Iterator[CarriedQuestion]:
        lines = islice(self._reader.open(self.item.files[0].path), 1, None)
        for number, line in enumerate(lines, 1):
            try:
                yield CarriedQuestion.model_validate_json(line)
            except ValidationError as error:
                raise self._reader.damaged(f"question {number:,} of {self.item.name} is not valid") from error
            if number % BLOCK == 0:
                report(Progress(f"{task} {self.item.name}", number, None, "questions"))

    def _digests(self, found: Iterable[CarriedQuestion]) -> dict[str, str]:
        digests: dict[str, str] = {}
        for question in found:
            if question.key in digests:
                raise self._reader.damaged(f"{self.item.name} has the question `{question.key}` twice")
            digests[question.key] = digest(question.original | {"extra": None, "excluded": None})
        return digests
