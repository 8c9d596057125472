"""Making a bundle: all that some runs need, in one file."""

import tarfile
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path

import httpx2

from lsk_tui.analysis.routing import map_file
from lsk_tui.analysis.routing.language_map import LanguageMap
from lsk_tui.assets import argos, embedders, models
from lsk_tui.assets.files import require_space
from lsk_tui.datasets.tables.writing import output
from lsk_tui.errors import LskError
from lsk_tui.events import Job, Note, Progress
from lsk_tui.languages import registry
from lsk_tui.records import ENGLISH, LOCAL, now
from lsk_tui.settings import Settings
from lsk_tui.store import carried, questions
from lsk_tui.store.carried import BLOCK, CarriedDataset
from lsk_tui.store.tables import DatasetRow
from lsk_tui.text import plural
from lsk_tui.translation.translator import choice_for
from lsk_tui.workflows.bundle import archive, wheels
from lsk_tui.workflows.bundle.archive import MODELS, ItemSource, Manifest, files_under, leads_outside
from lsk_tui.workflows.bundle.wheels import WheelSpec
from lsk_tui.workflows.coverage import coverage
from lsk_tui.workflows.data import importing
from lsk_tui.workflows.data.stored import require_dataset
from lsk_tui.workflows.grid import load_grid
from lsk_tui.workflows.readiness import Readiness, check_embedder, check_model, pull_command
from lsk_tui.workflows.results import maps
from lsk_tui.workflows.spec import languages_for
from lsk_tui.workflows.workspace import Workspace

CARRIED = "carried"
_ESCAPES = str.maketrans({"%": "%25", "/": "%2F", "\\": "%5C"})


@dataclass(frozen=True)
class BundleSpec:
    """What to bundle, over what the grid and the settings name. With no `languages`, all translations go."""

    models: tuple[str, ...] = ()
    languages: str | None = None
    datasets: tuple[str, ...] = ()
    maps: tuple[str, ...] = ()
    embedder: str | None = None
    translator: str | None = None
    grid: Path | None = None
    wheels: WheelSpec | None = None
    fetch: bool = True


def create(ws: Workspace, path: Path, spec: BundleSpec) -> Job[Manifest]:
    """Write a bundle, whole or not at all. Names are checked before anything is fetched or built."""
    _check_target(path)
    spec = _completed(ws, spec)
    settings = ws.settings
    named = languages_for(ws, spec.languages)
    chosen = [models.require(settings, name) for name in spec.models]
    rows = []
    for name in dict.fromkeys(spec.datasets):
        if spec.fetch and name in importing.NAMES and questions.find(ws.store, name) is None:
            yield from importing.pull_dataset(ws, name)
        rows.append(require_dataset(ws, name))
    local = (code for dataset in rows for code in coverage(ws, dataset, named).languages)
    languages = tuple(code for code in dict.fromkeys([*named, *local]) if code != LOCAL)
    chosen_maps = _maps(ws, spec, [model.name for model in chosen])
    originals = list(dict.fromkeys(dataset.language for dataset in rows)) or [ENGLISH]
    usual = (spec.embedder or settings.embedder_for(code) for code in originals)
    embedder_names = list(dict.fromkeys([*usual, *(found.embedder for found in chosen_maps)]))
    checks = [check_model(settings, name) for name in spec.models]
    lacking = Readiness.of([*checks, *(check_embedder(settings, name) for name in embedder_names)]).missing
    if lacking and not spec.fetch:
        remedy = f"Run `{pull_command(*lacking)}`, or drop --no-fetch."
        raise LskError(f"Not on disk: {', '.join(lacking)}.", remedy)
    with output(path) as bundle, tempfile.TemporaryDirectory(prefix=".lsk-", dir=path.parent) as temporary:
        scratch = Path(temporary)
        sources, program = _language_sources(registry.own_folder(settings.db)), None
        if spec.wheels:
            source, program = yield from wheels.collect(settings, spec.wheels, scratch)
            sources.append(source)
        for name in spec.models:
            sources.append(_model_source(settings, (yield from models.obtain(settings, name))))
        for name in embedder_names:
            yield from embedders.obtain(settings, name)
            sources.append(embedder_source(settings, name))
        packages = argos.names_for(dict.fromkeys([*languages, *originals]))
        absent = yield from _fetch_argos(settings, packages, spec.fetch)
        for package in filter(None, (argos.find(settings, name) for name in packages)):
            files = files_under(f"{MODELS}/argos/{package.name}", package.path)
            detail = f"version {package.version}" if package.version else ""
            sources.append(ItemSource("argos", package.name, files, detail))
        for number, dataset in enumerate(rows, 1):
            codes = None if spec.languages is None else languages
            sources.append((yield from _dataset_source(ws, dataset, codes, scratch / f"{number}.jsonl")))
        for number, found in enumerate(chosen_maps, 1):
            sources.append(_map_source(found, scratch / f"{number}{maps.SUFFIX}"))

        sources = _distinct(sources)
        size = sum(file.stat().st_size for source in sources for file in source.files.values())
        require_space({path.parent: size}, "Free some space, or write it to another disk.")
        made_by = f"lsk {metadata.version(wheels.DISTRIBUTION)}"
        header = Manifest(
            created=now(), made_by=made_by, languages=languages, items=(), absent=absent, program=program
        )
        return (yield from archive.write(bundle, sources, header, size))


def _check_target(path: Path) -> None:
    """Refuse to write over anything but an earlier bundle or an empty file."""
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    if path.is_file():
        with suppress(tarfile.TarError), tarfile.open(path, "r:") as old:
            if archive.MANIFEST_CHECKSUM in old.getnames():
                return
    raise LskError(f"{path} exists, and is not a whole bundle.", "Name a new file, such as study.tar.")


def _completed(ws: Workspace, spec: BundleSpec) -> BundleSpec:
    """The spec with what its grid and the settings name added, and the models that translate."""
    translators = [spec.translator or ws.settings.translator]
    if spec.grid:
        grid = load_grid(spec.grid)
        translators = [spec.translator or run.translator for run in grid.specs(ws)]
        spec = replace(
            spec,
            models=(*spec.models, *grid.local_models),
            datasets=(*spec.datasets, *grid.dataset_names),
            languages=spec.languages or ",".join(grid.language_codes(ws)),
            embedder=spec.embedder or grid.embedder,
        )
    elif not spec.models and ws.settings.model:
        spec = replace(spec, models=(ws.settings.model,))
    codes = [code for code in languages_for(ws, spec.languages) if code != ENGLISH]
    choices = [choice_for(translator, code) for translator in translators for code in codes]
    translating = [choice.model for choice in choices if choice.kind == "local"]
    return replace(spec, models=tuple(dict.fromkeys([*spec.models, *translating])))


def _maps(ws: Workspace, spec: BundleSpec, model_names: Sequence[str]) -> list[LanguageMap]:
    """The maps named, and a bundled model's on a bundled dataset. No others, since a map holds questions."""
    rows = maps.list_maps(ws) if spec.datasets else []
    implied = [row.name for row in rows if row.dataset in spec.datasets and row.model in model_names]
    found = [maps.load_map(ws, name) for name in (*implied, *spec.maps)]
    return list({language_map.name: language_map for language_map in found}.values())


def _language_sources(folder: Path) -> list[ItemSource]:
    """All of the user's language files, since each takes part in reading replies. A faulty one is refused."""
    return [
        ItemSource("language", path.stem, {f"languages/{path.name}": path}, registry.load(path).name)
        for path in registry.files_in(folder)
    ]


def _map_source(source: LanguageMap, path: Path) -> ItemSource:
    origin = source.origin
    if Path(embedders.full_name(origin.embedder)).is_absolute():
        source = replace(source, origin=replace(origin, embedder=_embedder_name(origin.embedder)))
    path.write_bytes(map_file.encode(source))
    return ItemSource("map", source.name, {f"maps/{path.name}": path}, f"{origin.model} on {origin.dataset}")


def _fetch_argos(settings: Settings, names: Iterable[str], fetch: bool) -> Job[tuple[str, ...]]:
    """Fetch the packages that are not on disk, and return the names of those that cannot be had."""
    reasons: dict[str, list[str]] = defaultdict(list)
    permitted = fetch and (settings.argos_index or not settings.offline)
    unreachable = None if permitted else "not on disk, and fetching is off"
    for name in (name for name in names if not argos.find(settings, name)):
        if unreachable:
            reasons[unreachable].append(name)
            continue
        try:
            yield from argos.pull(settings, name)
        except LskError as error:
            reason = error.cause.rstrip(".")
            reasons[reason].append(name)
            unreachable = reason if isinstance(error.__cause__, httpx2.RequestError) else None
    for reason, absent in reasons.items():
        yield Note(f"Left out {', '.join(absent)}: {reason}.", warning=True)
    return tuple(name for absent in reasons.values() for name in absent)


def _distinct(sources: Iterable[ItemSource]) -> list[ItemSource]:
    """The items without repeats. Refuses two with one name, an empty one, and an unsafe file name."""
    kept: dict[tuple[str, str], ItemSource] = {}
    for source in sources:
        first = kept.setdefault((source.kind, source.name), source)
        if first.files != source.files:
            raise LskError(f"Two different {source.kind}s are named {source.name}.", "Rename one of them.")
        if not source.files:
            raise LskError(f"The folder of {source.name} is empty.", "Delete it, and fetch it again.")
        if odd := next(filter(leads_outside, source.files), None):
            raise LskError(f"A bundle cannot hold a file named {odd}.", "Rename it.")
    return list(kept.values())


def _model_source(settings: Settings, model: models.Model) -> ItemSource:
    """A model's files. One from the models folder keeps its place, and any other is named after itself."""
    files = {}
    for part in model.parts:
        if part.is_relative_to(settings.models) and model.origin in ("catalogue", "hub", "models folder"):
            place = part.relative_to(settings.models).as_posix()
        else:
            split = models.SPLIT.search(part.name)
            place = f"{CARRIED}/{model.name.translate(_ESCAPES)}{split[0] if split else '.gguf'}"
        files[f"{MODELS}/{place}"] = part
    if (template := model.path.with_suffix(".jinja")).is_file():
        files[next(iter(files)).removesuffix(".gguf") + ".jinja"] = template
    return ItemSource("model", model.name, files, model.entry.licence if model.entry else "")


def _embedder_name(name: str) -> str:
    """An embedder's name in a bundle. A local folder becomes `carried/NAME`, since its path is not there."""
    name = embedders.full_name(name)
    return f"{CARRIED}/{Path(name).resolve().name}" if Path(name).is_absolute() else name


def embedder_source(settings: Settings, name: str) -> ItemSource:
    place = embedders.folder(settings, _embedder_name(name)).relative_to(settings.models).as_posix()
    files = files_under(f"{MODELS}/{place}", embedders.folder(settings, name))
    return ItemSource("embedder", _embedder_name(name), files)


def _dataset_source(
    ws: Workspace, dataset: DatasetRow, languages: Sequence[str] | None, path: Path
) -> Job[ItemSource]:
    made_by: defaultdict[str, Counter[str]] = defaultdict(Counter)
    total = 0
    with path.open("w", encoding="utf-8", newline="\n") as file:
        print(CarriedDataset.model_validate(dataset).model_dump_json(), file=file)
        for total, question in enumerate(carried.entries(ws.store, dataset.id, languages), 1):
            print(question.model_dump_json(), file=file)
            for maker, code in {(t.translator.partition("@")[0], t.language) for t in question.translations}:
                made_by["argos" if maker.startswith("argos-") else maker][code] += 1
            if total % BLOCK == 0:
                yield Progress(f"Packing {dataset.name}", total, None, "questions")
    details = [
        f"{maker}: {', '.join(f'{code} {number:,}' for code, number in sorted(counts.items()))}"
        for maker, counts in sorted(made_by.items())
    ]
    detail = "; ".join([plural(total, "question"), *details])
    return ItemSource("dataset", dataset.name, {f"datasets/{path.name}": path}, detail)
