"""A run and a map as front ends and programs see them. `asdict` gives their JSON."""

from dataclasses import dataclass
from typing import Any, Literal

from lsk_tui.conditions import RunFields
from lsk_tui.store.tables import MapRow

Status = Literal["running", "stopping", "paused", "interrupted", "cancelled", "failed", "done"]
FIRST_BATCH = 48  # answers


@dataclass(frozen=True)
class RunRecord(RunFields):
    """How a run was made and how far it is. `planned` counts questions, and `generated` tokens."""

    id: int
    key: str
    dataset_id: int
    dataset: str
    model: str
    model_id: str
    source: str
    readout: str
    reasoning: bool
    protocol: str
    languages: list[str]
    translators: dict[str, str]
    prompt_version: str
    settings: dict[str, Any]
    versions: dict[str, str]
    planned: int
    answers: int
    status: Status
    message: str
    seconds: float
    generated: int
    created_at: str
    updated_at: str

    @property
    def total(self) -> int:
        return max(self.answers, sum(self.cells.values()))

    @property
    def tokens_per_second(self) -> float | None:
        return self.generated / self.seconds if self.generated and self.seconds else None

    @property
    def seconds_left(self) -> float | None:
        """The time left. It is unknown until the first batch of replies is done, since they all end late."""
        if not self.seconds or self.answers < min(FIRST_BATCH, self.total / 2) or self.status == "done":
            return None
        return (self.total - self.answers) * self.seconds / self.answers


@dataclass(frozen=True)
class MapRecord:
    """A stored map. `run_id` is None for an imported one, and `questions` counts training questions."""

    name: str
    run_id: int | None
    dataset: str
    model: str
    model_id: str
    embedder: str
    questions: int
    created_at: str


def map_record(row: MapRow) -> MapRecord:
    return MapRecord(**row.model_dump(exclude={"id", "stamp", "data"}))
