"""Watching, pausing and deleting runs, whichever process works on them."""

from dataclasses import dataclass
from typing import Any, Literal

from lsk_tui.conditions import RunFields
from lsk_tui.store import answers, erasing, runs, traces
from lsk_tui.store.answers import Tally
from lsk_tui.store.tables import RunRow
from lsk_tui.store.traces import Trace
from lsk_tui.workflows.workspace import Workspace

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
class RunDetail:
    tallies: dict[str, Tally]
    latest: Trace | None


def list_runs(ws: Workspace) -> list[RunRecord]:
    """Newest first."""
    return [record(ws, run, dataset) for run, dataset in traces.runs_with_datasets(ws.store)]


def record(ws: Workspace, run: RunRow, dataset: str) -> RunRecord:
    values = run.model_dump()
    if run.status in ("running", "stopping") and not runs.is_claimed(ws.store, run.id):
        values["status"] = "interrupted"
    return RunRecord(**values, dataset=dataset, answers=runs.size(ws.store, run.id)[0])


def detail(ws: Workspace, run: RunRow | RunRecord) -> RunDetail:
    found = answers.tallies(ws.store, run.id)
    tallies = {code: found.get(code, Tally()) for code in run.languages}
    newest = answers.latest(ws.store, run.id)
    return RunDetail(tallies, next(traces.read(ws.store, [newest] if newest else []), None))


def pause(ws: Workspace, run_id: int) -> None:
    """Ask the process at work on a run to stop. It does within a second or two of answering."""
    runs.change_status(ws.store, run_id, "running", "stopping")


def cancel(ws: Workspace, run_id: int) -> None:
    """Mark a run that is not at work as given up. Its answers stay, and can be reported on."""
    with runs.claim(ws.store, run_id):
        if runs.get(ws.store, run_id).status != "done":
            runs.change(ws.store, run_id, status="cancelled", message="")


def delete(ws: Workspace, run_id: int) -> None:
    """Erase a run, unless it is at work."""
    run = runs.get(ws.store, run_id)
    with runs.claim(ws.store, run.id):
        erasing.erase_run(ws.store, run)
