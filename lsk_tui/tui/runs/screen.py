"""The Runs screen: import questions, start runs, and watch them, whichever process works on them.

It is the first screen, so whatever it needs for doing things is imported only then, and off the UI thread.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import OptionList

from lsk_tui.errors import LskError
from lsk_tui.events import TICK_SECONDS, Event, Job, Note, Progress, T, Tick, rewritten
from lsk_tui.text import plural
from lsk_tui.tui.runs.view import RunList, RunView, Welcome
from lsk_tui.tui.shell import Stopped, as_job, flow
from lsk_tui.tui.widgets.dialogs import Confirm
from lsk_tui.tui.widgets.main_screen import MainScreen
from lsk_tui.workflows.run import managing
from lsk_tui.workflows.run.managing import RunDetail, RunRecord
from lsk_tui.workflows.traces.finding import TraceFilter
from lsk_tui.workflows.workspace import Workspace

if TYPE_CHECKING:
    from lsk_tui.workflows.spec import RunSpec

DEMO = (
    "It asks a small model built-in questions in four languages, and downloads that model if it is not here."
)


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


class RunsScreen(MainScreen):
    CSS_PATH = "runs.tcss"
    AUTO_FOCUS = ""
    POLL_SECONDS = 1
    HELP = """\
A run asks one model the same questions in several languages. Results shows where the model is weaker, \
and Traces shows each answer. A run also makes a map of which language suits which question, for Ask to \
use.

Every answer is stored as it arrives, so pausing, quitting or a crash loses none. Runs that `lsk run` \
works on in another terminal appear here too."""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("n", "setup('new_run')", "New run", tooltip="Set up a run, see its estimate and start it"),
        Binding("i", "setup('import_questions')", "Import", tooltip="Import a file of questions"),
        Binding("p", "pause", "Pause", tooltip="Pause the run, or stop what is being prepared"),
        Binding("r", "resume", "Resume", tooltip="Resume the run where it stopped"),
        Binding("c", "cancel", "Cancel", tooltip="Give up the run, keeping its answers"),
        Binding("x,delete", "delete", "Delete", tooltip="Delete the run with its answers, notes and map"),
        Binding("t", "traces", "Traces", tooltip="Read the run's traces"),
        Binding("d", "demo", "Demo", tooltip="Run the demo on built-in questions"),
        Binding("a", "setup('import_recorded')", "Import answers", False, tooltip="Import recorded answers"),
        Binding("g", "setup('get_dataset')", "Get a dataset", False, tooltip="Fetch a public dataset"),
        Binding("X", "setup('delete_dataset')", "Delete a dataset", False, tooltip="Delete it with its runs"),
    ]

    last_spec: "RunSpec | None" = None
    _overview: Overview | None = None
    _working_on: int | None = None
    _deadline: float | None = None

    def body(self) -> ComposeResult:
        yield Welcome()
        yield RunList(classes="pane")
        yield RunView()
        yield self.status

    @property
    def chosen(self) -> RunRecord | None:
        return self.query_one(RunList).chosen

    @flow
    async def keep_up(self) -> None:
        job = as_job(read_overview, self.workspace, self.lsk.run_id, self._overview)
        overview = await self.run_job(job, "keep up")
        before, self._overview = self._overview, overview
        if overview.chosen is None or overview.chosen.id != self.lsk.run_id:
            self.lsk.current_run()
        self.set_class(not overview.runs, "-empty")
        self.set_class(bool(overview.runs), "-filled")
        if overview == before and self._deadline is None:
            return
        self.query_one(Welcome).show(overview.datasets)
        self.query_one(RunList).show_runs(overview.runs, self.lsk.run_id)
        if overview.chosen and overview.detail:
            ours = self._deadline if overview.chosen.id == self._working_on else None
            self.query_one(RunView).show(overview.chosen, overview.detail, ours and ours - time.monotonic())
        if before is None or bool(before.runs) != bool(overview.runs):
            self._focus_list()
        if before is None or _states(before) != _states(overview):
            self.refresh_bindings()

    def _focus_list(self) -> None:
        self.set_focus(self.query_one(RunList) if self.chosen else self.query_one("Welcome OptionList"))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        chosen = self.chosen if self._overview else None
        state = chosen.status if chosen else None
        return {
            "pause": state == "running" or self.status.working,
            "resume": state not in (None, "done", "running", "stopping"),
            "cancel": state not in (None, "done", "cancelled"),
            "delete": chosen is not None,
            "traces": chosen is not None,
        }.get(action, True)

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        if isinstance(event.option_list, RunList) and self.chosen:
            self.lsk.run_id = self.chosen.id

    async def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        await self.run_action(event.option_id or "app.switch_mode('results')")

    @flow
    async def action_setup(self, step: str) -> None:
        """Take a step of `setup`, which is slow to import."""
        if not self.status.working:
            self.status.say("One moment…")
        setup = await self.run_job(as_job(import_module, "lsk_tui.tui.runs.setup"), "setup")
        self.status.display = self.status.working
        if self.is_active:
            await getattr(setup, step)(self)

    @flow
    async def action_demo(self) -> None:
        if self.chosen:
            await Confirm("Run the demo?", DEMO, "Run").ask()
        self.lsk.run_id = await self.work(demo(self.workspace))
        self.notify("The demo is done. Its results are under 2, and its answers under 3.", timeout=10)
        if self.is_active:
            self.app.switch_mode("results")

    @flow
    async def start_run(self, spec: "RunSpec | RunRecord") -> None:
        run_id, finished = await self.work(answer(self.workspace, spec))
        self.notify(f"Run {run_id} {'is done' if finished else 'has stopped'}. See 2 Results, or 4 Ask.")

    async def work(self, job: Job[T]) -> T:
        """Do a long job, unless one is at work: two would share the machine's cores and memory."""
        if self.status.working:
            self.notify("Another job is still working. Press p to pause it first.", severity="warning")
            raise Stopped
        self.query_one(Welcome).disabled = True
        try:
            return await self.status.follow(job, "Getting ready… (p stops)", self._hear)
        except LskError as error:
            if self._working_on is None:
                raise
            way_on = "Finished answers are kept. To resume, press r in 1 Runs."
            raise LskError(f"Run {self._working_on} stopped. {error.cause}", way_on) from error
        finally:
            self._working_on = self._deadline = None
            if self.is_running:
                self.query_one(Welcome).disabled = False
                self._focus_list()
                self.keep_up()

    def _hear(self, event: Event) -> None:
        if isinstance(event, Began):
            self._working_on = self.lsk.run_id = event.run_id
            self._deadline = event.seconds and time.monotonic() + event.seconds
            self.keep_up()
        elif isinstance(event, Progress) and event.unit == "answers":
            self.status.display = False  # the run's own pane says it better
        elif isinstance(event, Note) and event.warning:
            self.notify(event.text, severity="warning", timeout=15)
        else:
            self.status.show(event)

    @flow
    async def action_pause(self) -> None:
        chosen = self.chosen
        if chosen and chosen.status == "running" and chosen.id != self._working_on:
            await self.run_job(as_job(managing.pause, self.workspace, chosen.id))
            self.keep_up()
        else:
            self.status.stop()

    def action_resume(self) -> None:
        if self.chosen:
            self.start_run(self.chosen)

    def action_cancel(self) -> None:
        if self.chosen:
            self._halt(self.chosen.id, managing.cancel)

    @flow
    async def action_delete(self) -> None:
        if (chosen := self.chosen) is None:
            return
        answers = plural(chosen.answers, "answer")
        message = (
            f"Run {chosen.id}, {chosen.model} on {chosen.dataset}, has {answers}. "
            "They are deleted for good, with its notes and its map. The questions stay."
        )
        await Confirm("Delete the run?", message, "Delete").ask()
        self._halt(chosen.id, managing.delete)

    @flow
    async def _halt(self, run_id: int, then: Callable[[Workspace, int], None]) -> None:
        if run_id == self._working_on:
            self.status.stop()
        await self.run_job(halt(self.workspace, run_id, then))
        self.keep_up()

    def action_traces(self) -> None:
        self.lsk.open_traces(TraceFilter())


def _states(overview: Overview) -> tuple[object, ...]:
    return overview.chosen and overview.chosen.id, *(run.status for run in overview.runs)


def read_overview(ws: Workspace, run_id: int | None, earlier: Overview | None) -> Overview:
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


def halt(ws: Workspace, run_id: int, then: Callable[[Workspace, int], None]) -> Job[None]:
    """Pause a run in whichever process works on it, wait until it stops, and call `then`."""
    managing.pause(ws, run_id)
    while any(it.id == run_id and it.status in ("running", "stopping") for it in managing.list_runs(ws)):
        time.sleep(TICK_SECONDS)
        yield Tick()
    then(ws, run_id)


def _announced(job: Job[T], seconds: float | None) -> Job[T]:
    from lsk_tui.workflows.run.answering import Started

    return rewritten(job, lambda event: Began(event.run.id, seconds) if isinstance(event, Started) else event)
