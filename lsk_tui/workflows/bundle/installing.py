"""Listing a bundle, and installing it: every check comes before the first change."""

from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from lsk_tui.analysis.routing import map_file
from lsk_tui.analysis.routing.language_map import LanguageMap
from lsk_tui.assets import embedders, models
from lsk_tui.assets.files import require_space
from lsk_tui.datasets.tables.writing import output
from lsk_tui.errors import LskError
from lsk_tui.events import Job, Note
from lsk_tui.languages import files, registry
from lsk_tui.settings import MULTILINGUAL_EMBEDDER
from lsk_tui.store import maps as stored_maps
from lsk_tui.text import plural
from lsk_tui.workflows.bundle import archive, asset_files, datasets
from lsk_tui.workflows.bundle.archive import Item, Manifest, Reader
from lsk_tui.workflows.results import maps
from lsk_tui.workflows.workspace import Workspace

STORE_GROWTH = 4  # room for a dataset's rows, their indexes and the journal, per byte of its file
PRESENT = "already here"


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
            if conflict := (yield from datasets.conflict(ws, reader, item)):
                raise LskError(
                    f"In {settings.db}, {conflict}.",
                    "Nothing was installed. Install into another store with --db, "
                    "or give the dataset another name before you bundle it.",
                )
        states = {item: _map_state(ws, reader, item) for item in carried_maps}
        folder, languages = registry.own_folder(settings.db), _of_kinds(reader, "language")
        changed = _changed_languages(folder, reader, languages)
        placements = yield from asset_files.placements_needed(settings.models, assets)
        different = [str(placement.target) for placement in placements if placement.taken]
        different += map(str, (yield from asset_files.name_clashes(settings, placements)))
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
            yield from asset_files.place(reader, settings.models, placements)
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
        data, target = reader.open(str(member)).read(files.MAX_BYTES + 1), folder / member.name
        files.parse(data, member.stem, f"the bundle's {member}")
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
    counts = yield from datasets.unpack(ws, reader, item)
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
        path = asset_files.target_of(ws.settings.models, item.files[0].path)
        found = models.find(ws.settings, item.name)
        if found is None or found.path != path:
            yield Note(f"Here, {item.name} does not name the bundle's file: use --model {path}", warning=True)
    carried = [item.name for item in assets if item.kind == "embedder"]
    carried = [name for name in carried if name != MULTILINGUAL_EMBEDDER]  # which needs no setting
    if carried and not embedders.on_disk(ws.settings, ws.settings.embedder):
        yield Note(
            f'To use the bundle\'s embedder, put `embedder = "{carried[0]}"` in lsk.toml.', warning=True
        )
