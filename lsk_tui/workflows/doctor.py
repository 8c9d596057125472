"""What this machine has and lacks: for `lsk doctor`, and for the forms that offer a choice of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from lsk_tui.assets import argos
from lsk_tui.errors import LskError
from lsk_tui.events import Job
from lsk_tui.languages import registry
from lsk_tui.records import ENGLISH
from lsk_tui.store import questions
from lsk_tui.store.database import on_network_file_system
from lsk_tui.store.tables import RunRow
from lsk_tui.text import plural
from lsk_tui.workflows import assets
from lsk_tui.workflows.assets import Asset, hardware
from lsk_tui.workflows.data.managing import DatasetOverview, list_datasets
from lsk_tui.workflows.readiness import Check, Readiness, check_embedder, check_model, check_runs
from lsk_tui.workflows.results.maps import MapRecord, list_maps
from lsk_tui.workflows.spec import RunSpec, spec_of
from lsk_tui.workflows.translate.translators import legs
from lsk_tui.workflows.workspace import Workspace


@dataclass(frozen=True)
class Diagnosis:
    checks: tuple[Check, ...]
    uses_gpu: bool
    network_store: bool

    @property
    def missing(self) -> list[str]:
        return [check.subject for check in self.checks if check.status == "missing"]


def diagnose(ws: Workspace, needs: Sequence[RunSpec], gpu: bool = False) -> Job[Diagnosis]:
    """Check the engine, the store and these runs. With `gpu`, an unusable GPU counts as missing."""
    settings = ws.settings
    network = on_network_file_system(settings.db)
    engine, uses_gpu = yield from _engine(ws, gpu, local=not all(need.servers for need in needs))
    store = _store(ws, network)
    checks = yield from check_runs(ws, needs, use_store=settings.db.exists() and store.status != "missing")
    return Diagnosis((engine, store, *checks), uses_gpu, network)


def _engine(ws: Workspace, gpu: bool, local: bool) -> Job[tuple[Check, bool]]:
    try:
        found = yield from hardware(ws)
    except LskError as error:
        remedy = "Install a build of llama-cpp-python for this machine."
        return Check("llama.cpp", "missing" if local else "note", error.cause, remedy), False
    if found.uses_gpu:
        return Check("GPU", "ok", found.summary), True
    engine = ws.settings.engine
    required = local and (gpu or engine.device == "gpu" or engine.gpu_layers)
    return Check("GPU", "missing" if required else "note", found.summary, found.advice), False


def _store(ws: Workspace, network: bool) -> Check:
    db = ws.settings.db
    try:
        held = plural(len(questions.datasets(ws.store)), "dataset") if db.exists() else "not created yet"
    except LskError as error:
        return Check("store", "missing", error.cause, error.remedy)
    if network:
        detail = f"{db} ({held}) is on a network file system, so it works without WAL and more slowly."
        return Check("store", "note", detail, "For speed, name a file on a local disk with --db or LSK_DB.")
    return Check("store", "ok", f"{db} ({held}) is on a local disk.")


@dataclass(frozen=True)
class Inventory:
    """What a form offers. `assets` has those on disk first, and every Argos package, installed or not."""

    datasets: list[DatasetOverview]
    assets: list[Asset]
    maps: list[MapRecord]

    @property
    def models(self) -> list[Asset]:
        return [asset for asset in self.assets if asset.kind == "model"]

    def lacking(self, language: str, source: str = ENGLISH) -> str | None:
        """The first Argos package on the way into a language that is not installed."""
        here = {asset.name for asset in self.assets if asset.path}
        names = (argos.name_for(*leg) for leg in legs(source, language, "argos"))
        return next((name for name in names if name not in here), None)


def inventory(ws: Workspace) -> Inventory:
    found = assets.list_assets(ws)
    names = {asset.name for asset in found}
    wanted = argos.names_for(registry.codes())
    found += [Asset(name, "translator", None, None, "Argos") for name in wanted if name not in names]
    found.sort(key=lambda asset: asset.path is None)
    return Inventory(list_datasets(ws), found, list_maps(ws))


def missing_for(ws: Workspace, run: RunRow | None) -> Job[tuple[str, ...]]:
    """Names for `lsk pull`: what resuming and mapping a run needs or, without one, what the demo does."""
    if run and run.source != "imported":
        return Readiness.of((yield from check_runs(ws, [spec_of(run)]))).missing
    from lsk_tui.workflows.run.study import MODEL

    model = [] if run else [check_model(ws.settings, MODEL)]
    return Readiness.of([*model, check_embedder(ws.settings)]).missing
