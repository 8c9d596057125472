"""Listing a bundle, and installing it: every check comes before the first change."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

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
    settings = ws.settings
    with archive.opened(path) as reader:
        yield from reader.verify()
        assets = _of_kinds(reader, "model", "embedder", "argos")
        carried_data, carried_maps = _of_kinds(reader, "dataset"), _of_kinds(reader, "map")
        for item in carried_data:
            if conflict := (yield from _conflict(ws, reader, item)):
                raise LskError(
                    f"In {settings.db}, {conflict}.",
                    "Nothing was installed. Install into another store with --db, "
                    "or give the dataset another name before you bundle it.",
                )
        states = {item: _map_state(ws, reader, item) for item in carried_maps}
        folder, languages = registry.own_folder(settings.db), _of_kinds(reader, "language")
        changed = _changed_languages(folder, reader, languages)
        placements = yield from _placements_needed(settings.models, assets)
        different = [str(placement.target) for placement in placements if placement.taken]
        different += map(str, (yield from _name_clashes(settings, placements)))
        different += [f"the map {item.name}" for item, state in states.items() if state == "replaced"]
        different += [str(target) for target, _ in changed.values() if target.exists()]
        if different and not replace:
            raise LskError(
                f"The bundle differs from what is here: {', '.join(different)}.",
                "Nothing was installed. Give --replace to take the bundle's in their place.",
            )
        needs = {
            settings.models: sum(placement.size for placement in placements),
            settings.db: STORE_GROWTH * sum(item.size for item in (*carried_data, *carried_maps)),
        }
        require_space(
            needs, "Nothing was installed. Free some space, or move LSK_MODELS or --db to another disk."
        )
        if carried_data or carried_maps:
            maps.list_maps(ws)  # a store that will not open stops us here

        if placements:
            states |= {placement.item: "installed" for placement in placements}
            states |= {placement.item: "replaced" for placement in placements if placement.taken}
            yield from _place(reader, settings.models, placements)
        states |= {item: "replaced" if it.exists() else "installed" for item, (it, _) in changed.items()}
        _write_languages(folder, changed.values())
        for item in carried_data:
            states[item] = yield from _store_dataset(ws, reader, item)
        for item in carried_maps:
            if states[item] != PRESENT:
                stored_maps.remove(ws.store, item.name)
                maps.import_map(ws, _read_map(reader, item), item.name)
        yield from _advice(ws, assets)
    return {item: states.get(item, PRESENT) for item in (*assets, *languages, *carried_data, *carried_maps)}


def _of_kinds(reader: Reader, *kinds: str) -> list[Item]:
    return [item for item in reader.manifest.items if item.kind in kinds]


def _changed_languages(folder: Path, reader: Reader, items: Iterable[Item]) -> dict[Item, tuple[Path, bytes]]:
    """The checked contents of each language file that is new or differs here, with its path here."""
    found = {}
    for item in items:
        member = PurePosixPath(item.files[0].path)
        data, target = reader.open(str(member)).read(registry.MAX_BYTES + 1), folder / member.name
        registry.parse(data, member.stem, f"the bundle's {member}")
        if not target.is_file() or target.read_bytes() != data:
            found[item] = target, data
    return found


def _write_languages(folder: Path, contents: Iterable[tuple[Path, bytes]]) -> None:
    for target, data in contents:
        folder.mkdir(parents=True, exist_ok=True)
        with output(target) as file:
            file.write(data)
    registry.use_folder(folder)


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


def _store_dataset(ws: Workspace, reader: Reader, item: Item) -> Job[str]:
    store, header = ws.store, _header(reader, item)

    def counted(report: Callable[[Event], None]) -> Iterator[CarriedQuestion]:
        for number, question in enumerate(_questions(reader, item)):
            if number and number % BLOCK == 0:
                report(Progress(f"Storing {item.name}", number, None, "questions"))
            yield question

    counts = yield from relay(lambda report: carried.merge(store, header, counted(report)))
    if counts["kept"]:
        yield Note(
            f"{item.name}: kept this store's own wording of {plural(counts['kept'], 'translation')} "
            "that the bundle words differently.",
            warning=True,
        )
    added = [plural(counts[f"{noun}s"], noun) for noun in ("question", "translation") if counts[f"{noun}s"]]
    return f"added {' and '.join(added)}" if added else PRESENT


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
    """What the models folder lacks, or holds with other contents."""
    placements = []
    for item in items:
        for root, members in item.by_root().items():
            placement = Placement(item, root, members, folder / root.removeprefix(f"{MODELS}/"))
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


def _conflict(ws: Workspace, reader: Reader, item: Item) -> Job[str | None]:
    """How the store's dataset of this name differs, if it does, other than by more or fewer questions."""
    header = _header(reader, item)
    incoming = yield from _digests(reader, item, _questions(reader, item))
    stored = questions.find(ws.store, header.name) if ws.settings.db.exists() else None
    if stored is None:
        return None
    if CarriedDataset.model_validate(stored) != header:
        return f"the dataset {header.name} has another format, language, seed or test share"
    present = yield from _digests(reader, item, carried.entries(ws.store, stored.id, ()))
    if present.items() <= incoming.items() or incoming.items() <= present.items():
        return None
    key = next(key for key, value in present.items() if incoming.get(key) != value)
    return f"the dataset {header.name} has other questions, such as `{key}`"


def _digests(reader: Reader, item: Item, found: Iterable[CarriedQuestion]) -> Job[dict[str, str]]:
    digests: dict[str, str] = {}
    for question in found:
        if question.key in digests:
            raise reader.damaged(f"{item.name} has the question `{question.key}` twice")
        digests[question.key] = digest(question.original | {"extra": None, "excluded": None})
        if len(digests) % BLOCK == 0:
            yield Progress(f"Checking {item.name}", len(digests), None, "questions")
    return digests


def _header(reader: Reader, item: Item) -> CarriedDataset:
    try:
        return CarriedDataset.model_validate_json(reader.open(item.files[0].path).readline())
    except ValidationError as error:
        raise reader.damaged(f"{item.name} is not a dataset") from error


def _questions(reader: Reader, item: Item) -> Iterator[CarriedQuestion]:
    lines = reader.open(item.files[0].path)
    lines.readline()
    for number, line in enumerate(lines, 1):
        try:
            yield CarriedQuestion.model_validate_json(line)
        except ValidationError as error:
            raise reader.damaged(f"question {number:,} of {item.name} is not valid") from error
