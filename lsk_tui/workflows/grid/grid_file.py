"""A grid file: the models, datasets and settings of many runs."""

from pathlib import Path
from typing import Annotated, Self, TypeVar

from pydantic import BeforeValidator, Field, model_validator

from lsk_tui.conditions import AskingOptions
from lsk_tui.errors import LskError
from lsk_tui.settings import Strict, read_toml, validated
from lsk_tui.workflows.readiness import Need
from lsk_tui.workflows.spec import RunSpec, languages_for
from lsk_tui.workflows.workspace import Workspace

T = TypeVar("T")


def _listed(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def _named(value: object) -> object:
    return {"name": value} if isinstance(value, str) else value


Several = Annotated[tuple[T, ...], BeforeValidator(_listed)]
Count = Annotated[int, Field(ge=1, strict=True)]


class GridModel(Strict):
    """`servers` replaces the grid's own for this model."""

    name: str = Field(min_length=1)
    servers: Several[str] | None = None


class GridDataset(Strict):
    """Its size is `train` and `test` questions, or else `limit` of both, or else the grid's `limit`."""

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

    def needs(self, ws: Workspace) -> list[Need]:
        return [Need.of(spec, self.embedder) for spec in self.specs(ws)]

    def specs(self, ws: Workspace) -> list[RunSpec]:
        """Every run, model by model."""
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
                **self.conditions.but(
                    reasoning=reasoning, thinking=self.conditions.thinking and reasoning
                ).options(),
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
