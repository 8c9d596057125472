"""The datasets, models, translators and maps that a form lets the user choose from."""

from dataclasses import dataclass

from lsk_tui.assets import argos
from lsk_tui.events import Job
from lsk_tui.languages import registry
from lsk_tui.records import ENGLISH
from lsk_tui.store.tables import RunRow
from lsk_tui.workflows import assets
from lsk_tui.workflows.assets import Asset
from lsk_tui.workflows.data.managing import DatasetOverview, list_datasets
from lsk_tui.workflows.readiness import Readiness, check_embedder, check_model, check_runs
from lsk_tui.workflows.results.maps import MapRecord, list_maps
from lsk_tui.workflows.spec import spec_of
from lsk_tui.workflows.translate.translators import legs
from lsk_tui.workflows.workspace import Workspace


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
