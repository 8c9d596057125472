"""What a grid lacks and what it would take, found out before any of it runs."""

from dataclasses import dataclass

from lsk_tui.errors import LskError
from lsk_tui.events import Job, Note, Progress
from lsk_tui.workflows.engines import open_engine
from lsk_tui.workflows.grid.grid_file import Grid, describe
from lsk_tui.workflows.readiness import Readiness, check_runs
from lsk_tui.workflows.run.estimate import Estimate, estimate
from lsk_tui.workflows.spec import RunSpec
from lsk_tui.workflows.workspace import Workspace


@dataclass(frozen=True)
class GridEstimate:
    """A run's estimate is None where a problem kept it from being made."""

    readiness: Readiness
    runs: tuple[tuple[RunSpec, Estimate | None], ...]


def check_grid(ws: Workspace, grid: Grid) -> Job[Readiness]:
    """A server that is down now only warns: it may be up by its model's turn."""
    needs = grid.needs(ws)
    readiness = Readiness.of((yield from check_runs(ws, needs)))
    for model, servers in dict.fromkeys((it.model, it.servers) for it in needs if it.model and it.servers):
        try:
            (yield from open_engine(ws, model, servers)).close()
        except LskError as error:
            yield Note(f"{model} is not served yet: {error}", warning=True)
    return readiness


def estimate_grid(ws: Workspace, grid: Grid) -> Job[GridEstimate]:
    """Times each model that is on disk on a few questions, and stores no answer."""
    readiness = yield from check_grid(ws, grid)
    specs, stored = grid.specs(ws), ws.dataset_names()
    found: list[tuple[RunSpec, Estimate | None]] = []
    for spec in specs:
        yield Progress("Estimating", len(found), len(specs), "runs")
        result = None
        try:
            if spec.dataset in stored:
                result = yield from estimate(ws, spec, grid.embedder)
        except LskError as error:
            if not any(error.cause in problem for problem in readiness.problems):
                yield Note(f"{describe(spec)}: {error}", warning=True)
        found.append((spec, result))
    yield Progress("Estimating", len(specs), len(specs), "runs")
    return GridEstimate(readiness, tuple(found))
