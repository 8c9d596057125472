"""Watching, pausing and deleting runs, whichever process works on them."""

from dataclasses import dataclass
from typing import Any, cast

from lsk_tui.store import answers, runs, traces
from lsk_tui.store.answers import Tally
from lsk_tui.store.tables import RunRow
from lsk_tui.store.traces import Trace
from lsk_tui.workflows.records import RunRecord, Status
from lsk_tui.workflows.workspace import Workspace


@dataclass(frozen=True)
class RunDetail:
    tallies: dict[str, Tally]
    latest: Trace | None


def list_runs(ws: Workspace) -> list[RunRecord]:
    """Newest first."""
    return [record(ws, run, dataset) for run, dataset in traces.runs_with_datasets(ws.store)]


def record(ws: Workspace, run: RunRow, dataset: str) -> RunRecord:
    values: dict[str, Any] = run.model_dump() | {"status": _state(ws, run)}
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
    runs.remove(ws.store, runs.get(ws.store, run_id).id)


def _state(ws: Workspace, run: RunRow) -> Status:
    if run.status in ("running", "stopping") and not runs.is_claimed(ws.store, run.id):
        return "interrupted"
    return cast(Status, run.status)
