"""The Runs screen's jobs. Each imports its workflow when it starts, which is in its own thread."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from lsk_tui.events import TICK_SECONDS, Event, Job, T, Tick, rewritten
from lsk_tui.workflows.run import managing
from lsk_tui.workflows.run.managing import RunDetail, RunRecord
from lsk_tui.workflows.workspace import Workspace

if TYPE_CHECKING:
    from lsk_tui.workflows.spec import RunSpec

RunAction: TypeAlias = Callable[[Workspace, int], None]


@dataclass(frozen=True)
class Overview:
    """What the Runs screen shows. `datasets` is filled only while there is no run."""

    runs: list[RunRecord]
    chosen: RunRecord | None
    detail: RunDetail | None
    datasets: list[str]


@dataclass(frozen=True)
class Began(Event):
    """A run has started, and will answer for `seconds` at most."""

    run_id: int
    seconds: float | None


def overview(ws: Workspace, run_id: int | None, earlier: Overview | None) -> Overview:
    runs = managing.list_runs(ws)
    if not runs:
        return Overview([], None, None, ws.dataset_names())
    chosen = next((run for run in runs if run.id == run_id), runs[0])
    unchanged = earlier.detail if earlier and earlier.chosen == chosen else None
    return Overview(runs, chosen, unchanged or managing.detail(ws, chosen), [])


def answer(ws: Workspace, wanted: "RunSpec | RunRecord") -> Job[tuple[int, bool]]:
    """Start or resume a run. Gives its id, and whether it is done."""
    from lsk_tui.workflows.run.study import answer_and_map
    from lsk_tui.workflows.spec import spec_of

    spec = spec_of(wanted) if isinstance(wanted, RunRecord) else wanted
    run = yield from _announced(answer_and_map(ws, spec), spec.seconds)
    return run.id, run.status == "done"


def demo(ws: Workspace) -> Job[int]:
    from lsk_tui.workflows.run import study as workflow

    return (yield from _announced(workflow.demo(ws, seconds=workflow.SECONDS), workflow.SECONDS)).run.id


def halt(ws: Workspace, run_id: int, then: RunAction) -> Job[None]:
    """Pause a run in whichever process works on it, wait until it stops, and call `then`."""
    managing.pause(ws, run_id)
    while any(it.id == run_id and it.status in ("running", "stopping") for it in managing.list_runs(ws)):
        time.sleep(TICK_SECONDS)
        yield Tick()
    then(ws, run_id)


def _announced(job: Job[T], seconds: float | None) -> Job[T]:
    from lsk_tui.workflows.run.answering import Started

    return rewritten(job, lambda event: Began(event.run.id, seconds) if isinstance(event, Started) else event)
