"""A grid: the file that names many runs, and checking, estimating and running them.

Its runs resume by themselves, so it keeps no state.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from lsk_tui.analysis.comparison import Comparison
from lsk_tui.analysis.routing.results import ReportOptions
from lsk_tui.conditions import AskingOptions
from lsk_tui.errors import LskError
from lsk_tui.events import Job, Note, Progress, T
from lsk_tui.settings import Strict, read_toml, validated
from lsk_tui.store import runs
from lsk_tui.store.matrix import has_replies
from lsk_tui.store.tables import RunRow
from lsk_tui.workflows.engines import open_engine
from lsk_tui.workflows.readiness import Readiness, check_runs, pull_command
from lsk_tui.workflows.results.maps import update_maps
from lsk_tui.workflows.results.report import compare
from lsk_tui.workflows.results.selection import asked_alike, embedder_for, ranked
from lsk_tui.workflows.run.answering import answer
from lsk_tui.workflows.run.estimate import Estimate, estimate
from lsk_tui.workflows.spec import RunSpec, languages_for
from lsk_tui.workflows.workspace import Workspace


def _listed(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def _named(value: object) -> object:
    return {"name": value} if isinstance(value, str) else value


Several = Annotated[tuple[T, ...], BeforeValidator(_listed)]
Count = Annotated[int, Field(ge=1, strict=True)]


class GridModel(Strict):
    """A model of a grid. Its `servers` replace the grid's own."""

    name: str = Field(min_length=1)
    servers: Several[str] | None = None


class GridDataset(Strict):
    """A dataset of a grid, limited to `train` and `test` questions, its `limit` or the grid's."""

    name: str = Field(min_length=1)
    limit: Count | None = None
    train: Count | None = None
    test: Count | None = None
    translator: str | None = None

    @model_validator(mode="after")
    def _one_size(self) -> Self:
        if (self.train is None) != (self.test is None) or (self.limit and self.train):
            raise ValueError("give either `limit`, or both `train` and `test`")
        return self


class Grid(Strict):
    """Many runs. What is unset comes from the settings. The file gives `conditions` as keys of its own."""

    models: Several[Annotated[GridModel, BeforeValidator(_named)]]
    datasets: Several[Annotated[GridDataset, BeforeValidator(_named)]]
    languages: Several[str] | None = None
    reasoning: Several[bool] = (True,)
    conditions: AskingOptions = AskingOptions()
    llm_selected: bool = False
    adaptive: bool = False
    limit: Count | None = None
    translator: str | None = None
    servers: Several[str] = ()
    embedder: str | None = None
    clusters: Count | None = None
    folds: int | None = Field(default=None, ge=1, le=100)

    @property
    def dataset_names(self) -> list[str]:
        return [dataset.name for dataset in self.datasets]

    @property
    def local_models(self) -> list[str]:
        """The models that need a GGUF, since no server runs them."""
        return [model.name for model in self.models if not self._servers(model)]

    def language_codes(self, ws: Workspace, dataset: str = "") -> tuple[str, ...]:
        return languages_for(ws, None if self.languages is None else ",".join(self.languages), dataset)

    def needs(self, ws: Workspace) -> list[RunSpec]:
        return [spec.but(embedder=self.embedder) for spec in self.specs(ws)]

    def specs(self, ws: Workspace) -> list[RunSpec]:
        """Every run, model by model."""
        how = self.conditions
        return [
            RunSpec(
                dataset=dataset.name,
                model=model.name,
                languages=self.language_codes(ws, dataset.name),
                limit=(dataset.train or 0) + (dataset.test or 0) or dataset.limit or self.limit,
                test=dataset.test,
                translator=dataset.translator or self.translator or ws.settings.translator,
                llm_selected=self.llm_selected,
                adaptive=self.adaptive,
                embedder=self.embedder if self.adaptive else None,
                servers=self._servers(model),
                **how.but(reasoning=reasoning, thinking=how.thinking and reasoning).options(),
            )
            for model in self.models
            for dataset in self.datasets
            for reasoning in self.reasoning
        ]

    def _servers(self, model: GridModel) -> tuple[str, ...]:
        return self.servers if model.servers is None else model.servers


def load_grid(path: Path) -> Grid:
    values = read_toml(path)
    shared = values.keys() & AskingOptions.model_fields.keys() - {"reasoning"}
    conditions = validated(AskingOptions, {name: values.pop(name) for name in shared}, str(path))
    grid = validated(Grid, {"conditions": conditions} | values, str(path))
    lists = {
        "models": [model.name for model in grid.models],
        "datasets": grid.dataset_names,
        "reasoning": [str(value).lower() for value in grid.reasoning],
    }
    for key, names in lists.items():
        if not names:
            raise LskError(f"`{key}` in {path} is empty.", "Name at least one.")
        if repeated := next((name for name in names if names.count(name) > 1), None):
            raise LskError(f"`{key}` in {path} names {repeated} twice.", "Name each once.")
    return grid


def describe(spec: RunSpec) -> str:
    return f"{spec.model} on {spec.dataset}{'' if spec.reasoning else ', without reasoning'}"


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
    """A grid's runs and their comparison, which is None when no run has answers."""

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
    shown = {run.id: run for run, *_ in (ranked(ws, found) for found in answered.values())}
    comparison = (yield from compare(ws, [*shown.values()], options, absent)) if shown else None
    return GridResult(tuple(turns), comparison)


def _take_turns(ws: Workspace, turns: Sequence[GridRun], deadline: float | None) -> Job[None]:
    """Take up the runs in turn, each for an equal share of the time that is left."""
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
    """What a grid lacks, and each run's estimate unless a problem kept it from being made."""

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
    """Estimate each run. This times each model that is on disk, and stores no answer."""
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
