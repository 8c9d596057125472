"""Running a grid. Each of its runs resumes by itself, so the grid keeps no state of its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from time import monotonic

from lsk_tui.analysis.comparison import Comparison
from lsk_tui.analysis.routing.results import ReportOptions
from lsk_tui.errors import LskError
from lsk_tui.events import Job, Note
from lsk_tui.store import runs
from lsk_tui.store.matrix import has_replies
from lsk_tui.store.tables import RunRow
from lsk_tui.workflows.grid.checking import check_grid
from lsk_tui.workflows.grid.grid_file import Grid, describe
from lsk_tui.workflows.readiness import pull_command
from lsk_tui.workflows.results.maps import update_maps
from lsk_tui.workflows.results.report import compare
from lsk_tui.workflows.results.selection import asked_alike, ranked_runs
from lsk_tui.workflows.run.answering import answer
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
            turn.run = yield from answer(ws, turn.spec.model_copy(update={"seconds": share}))
        except LskError as error:
            turn.error = str(error)
            yield Note(f"It failed: {error}", warning=True)
