"""Checking, estimating and running a grid. Its runs resume by themselves, so it keeps no state."""

from collections.abc import Sequence
from dataclasses import dataclass
from time import monotonic

from lsk_tui.analysis.comparison import Comparison
from lsk_tui.analysis.routing.results import ReportOptions
from lsk_tui.errors import LskError
from lsk_tui.events import Job, Note, Progress
from lsk_tui.store import runs
from lsk_tui.store.matrix import has_replies
from lsk_tui.store.tables import RunRow
from lsk_tui.workflows.engines import open_engine
from lsk_tui.workflows.grid.grid_file import Grid, describe
from lsk_tui.workflows.readiness import Readiness, check_runs, pull_command
from lsk_tui.workflows.results.maps import update_maps
from lsk_tui.workflows.results.report import compare
from lsk_tui.workflows.results.selection import asked_alike, embedder_for, ranked_runs
from lsk_tui.workflows.run.answering import answer
from lsk_tui.workflows.run.estimate import Estimate, estimate
from lsk_tui.workflows.spec import RunSpec
from lsk_tui.workflows.workspace import Workspace


@dataclass
class GridRun:
    """One run of a grid. Until it is `taken` up, `run` is what an earlier `lsk grid` stored, if anything."""

    spec: RunSpec
    run: RunRow | None = None
    taken: bool = False
    error: str | None = None

    @property
    def unfinished(self) -> bool:
        return self.error is None and not (self.taken and self.run and self.run.status == "done")


@dataclass(frozen=True)
class GridResult:
    """`comparison` is None when no run has answers."""

    turns: tuple[GridRun, ...]
    comparison: Comparison | None

    @property
    def failures(self) -> list[str]:
        return [f"{describe(turn.spec)}: {turn.error}" for turn in self.turns if turn.error]

    @property
    def unfinished(self) -> int:
        return sum(turn.unfinished for turn in self.turns)


def run_grid(ws: Workspace, grid: Grid, seconds: float | None = None) -> Job[GridResult]:
    """Answer, map and compare. `seconds` limits the answering; a run that fails stops no other."""
    lacks = yield from check_grid(ws, grid)
    fetch = [f"Fetch what is missing with `{pull_command(*lacks.missing)}`."] if lacks.missing else []
    if fetch or lacks.problems:
        raise LskError("\n- ".join(["The grid cannot start, and nothing was run.", *lacks.problems, *fetch]))
    turns = [GridRun(spec, asked_alike(ws, spec)) for spec in grid.specs(ws)]
    # Fewest answers first, so that repeating a grid with a time limit reaches every run.
    smallest_first = sorted(turns, key=lambda turn: runs.size(ws.store, turn.run.id)[0] if turn.run else 0)
    deadline = None if seconds is None else monotonic() + seconds
    yield from _take_turns(ws, turns if deadline is None else smallest_first, deadline)
    if seconds and deadline and deadline - monotonic() > seconds / 10:  # left over by finished runs
        yield from _take_turns(ws, [turn for turn in turns if turn.unfinished], deadline)

    options = ReportOptions(grid.folds, grid.clusters, embedder=grid.embedder)
    answered: dict[tuple[str, str], list[RunRow]] = {}
    absent = []
    for turn in turns:
        if turn.error:
            absent.append(f"{describe(turn.spec)} failed and is left out.")
        elif turn.run is None or not has_replies(ws.store, turn.run.id):
            absent.append(f"{describe(turn.spec)} has no answers yet.")
        else:
            yield from update_maps(ws, turn.run, options)
            answered.setdefault((turn.spec.model, turn.spec.dataset), []).append(turn.run)
    # Of a model's two runs on a dataset, the other one shows as the effect of reasoning.
    shown = {run.id: run for run, *_ in (ranked_runs(ws, found) for found in answered.values())}
    comparison = (yield from compare(ws, [*shown.values()], options, absent)) if shown else None
    return GridResult(tuple(turns), comparison)


def _take_turns(ws: Workspace, turns: Sequence[GridRun], deadline: float | None) -> Job[None]:
    """Each run gets an equal share of the time that is left."""
    for number, turn in enumerate(turns):
        share = None if deadline is None else (deadline - monotonic()) / (len(turns) - number)
        if share is not None and share <= 0:
            return
        yield Note(f"[{number + 1}/{len(turns)}] {describe(turn.spec)}")
        turn.taken = True
        try:
            turn.run = yield from answer(ws, turn.spec.but(seconds=share))
        except LskError as error:
            turn.error = str(error)
            yield Note(f"It failed: {error}", warning=True)


@dataclass(frozen=True)
class GridEstimate:
    """A run's estimate is None where a problem kept it from being made."""

    readiness: Readiness
    runs: tuple[tuple[RunSpec, Estimate | None], ...]


def check_grid(ws: Workspace, grid: Grid) -> Job[Readiness]:
    """What a grid lacks. A server that is down only warns, since it may be up by its model's turn."""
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
                result = yield from estimate(ws, spec, embedder_for(ws, spec, grid.embedder))
        except LskError as error:
            if not any(error.cause in problem for problem in readiness.problems):
                yield Note(f"{describe(spec)}: {error}", warning=True)
        found.append((spec, result))
    yield Progress("Estimating", len(specs), len(specs), "runs")
    return GridEstimate(readiness, tuple(found))
