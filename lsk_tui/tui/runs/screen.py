"""The Runs screen: import questions, start runs, and watch them, whichever process works on them.

It is the first screen, so whatever it needs for doing things is imported only then, and off the UI thread.
"""

import time
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, VerticalGroup
from textual.content import Content
from textual.events import ScreenResume
from textual.widgets import OptionList, Static
from textual.widgets.option_list import Option

from lsk_tui.errors import LskError
from lsk_tui.events import Event, Job, Note, Progress
from lsk_tui.text import plural
from lsk_tui.tui.runs import jobs as run_jobs
from lsk_tui.tui.runs.jobs import Overview
from lsk_tui.tui.runs.view import RunList, RunView
from lsk_tui.tui.shell import RunningJob, as_job, show_error
from lsk_tui.tui.widgets.dialogs import Confirm
from lsk_tui.tui.widgets.drawing import line
from lsk_tui.tui.widgets.main_screen import MainScreen
from lsk_tui.workflows.run import managing
from lsk_tui.workflows.run.managing import RunRecord
from lsk_tui.workflows.traces.finding import TraceFilter

if TYPE_CHECKING:
    from lsk_tui.workflows.spec import RunSpec

DEMO = (
    "It asks a small model built-in questions in four languages, and downloads that model if it is not here."
)
STEPS = (
    ("d", "Run the demo", "A small model in four languages. It takes about two minutes.", "demo"),
    ("i", "Import a file of questions", "CSV, Excel, JSON or Parquet.", "setup('import_questions')"),
    ("g", "Get a public dataset", "BLEnD, Social IQa or Global-MMLU.", "setup('get_dataset')"),
    ("4", "Ask a question", "In several languages at once. It needs no run.", "app.switch_mode('ask')"),
)

POLL_SECONDS = 1.0
AT_WORK = ("running", "stopping")


class Welcome(Container):
    """What a store with no run offers. Each option's id is an action of the Runs screen."""

    def compose(self) -> ComposeResult:
        with VerticalGroup():
            yield Static("In which languages is your model weaker, and why?", classes="heading")
            yield Static(
                "lsk asks it the same questions in many languages, and compares the answers.",
                classes="muted",
            )
            yield OptionList(classes="pane")

    def show(self, datasets: Sequence[str]) -> None:
        run = ("n", "Start a run", f"On {', '.join(datasets)}.", "setup('new_run')")
        options = self.query_one(OptionList)
        options.border_title = "Start here"
        options.set_options(
            Option(
                Content.assemble(
                    (f"{key}  ", "bold $text-accent"), (title, "bold"), "\n   ", line(about, "dim")
                ),
                action,
            )
            for key, title, about, action in ((run, *STEPS) if datasets else STEPS)
        )
        options.highlighted = 0


class RunsScreen(MainScreen):
    CSS_PATH = "runs.tcss"
    AUTO_FOCUS = ""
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

    def __init__(self) -> None:
        super().__init__()
        self.last_spec: RunSpec | None = None
        self._overview: Overview | None = None
        self._polling: RunningJob[Overview] | None = None
        self._working_on: int | None = None
        self._deadline: float | None = None

    def body(self) -> ComposeResult:
        yield Welcome()
        yield RunList()
        yield RunView()
        yield self.status

    @property
    def chosen(self) -> RunRecord | None:
        return self.query_one(RunList).chosen

    def on_mount(self) -> None:
        self.watch(self.app, "run_id", self.poll)
        self.set_interval(POLL_SECONDS, self._tick)

    def _tick(self) -> None:
        if self.is_current and not (self._polling and self._polling.running):
            self.poll()

    @on(ScreenResume)
    def poll(self) -> None:
        job = as_job(run_jobs.overview, self.workspace, self.lsk.run_id, self._overview)
        self._polling = RunningJob(self, job, on_done=self._show, replaces="poll")

    def _show(self, overview: Overview) -> None:
        before, self._overview = self._overview, overview
        if overview.chosen is None or overview.chosen.id != self.lsk.run_id:
            self.lsk.current_run()
        self.set_class(not overview.runs, "-empty")
        self.set_class(bool(overview.runs), "-filled")
        if overview == before and self._deadline is None:
            return
        self.query_one(Welcome).show(overview.datasets)
        self.query_one(RunList).show(overview.runs, self.lsk.run_id)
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
            "resume": state not in (None, "done", *AT_WORK),
            "cancel": state not in (None, "done", "cancelled"),
            "delete": chosen is not None,
            "traces": chosen is not None,
        }.get(action, True)

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        if isinstance(event.option_list, RunList) and self.chosen:
            self.lsk.run_id = self.chosen.id

    async def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        await self.run_action(event.option_id or "app.switch_mode('results')")

    def action_setup(self, step: str) -> None:
        """Take a step of `setup`, which is slow to import."""

        def ready(setup: ModuleType) -> None:
            self.status.display = self.status.working
            if self.is_active:
                getattr(setup, step)(self)

        if not self.status.working:
            self.status.say("One moment…")
        RunningJob(self, as_job(import_module, "lsk_tui.tui.runs.setup"), ready, replaces="setup")

    def action_demo(self) -> None:
        start = partial(self.start, run_jobs.demo(self.workspace), self._demo_done)
        if self.chosen:
            Confirm("Run the demo?", DEMO, "Run").then(start)
        else:
            start()

    def _demo_done(self, run_id: int) -> None:
        self.lsk.run_id = run_id
        self.notify("The demo is done. Its results are under 2, and its answers under 3.", timeout=10)
        if self.is_active:
            self.app.switch_mode("results")

    def start_run(self, spec: "RunSpec | RunRecord") -> None:
        def done(ending: tuple[int, bool]) -> None:
            run_id, finished = ending
            self.notify(f"Run {run_id} {'is done' if finished else 'has stopped'}. See 2 Results, or 4 Ask.")

        self.start(run_jobs.answer(self.workspace, spec), done)

    def start(self, job: Job[Any], on_done: Callable[[Any], object]) -> None:
        """Start a long job, unless one is at work: two would share the machine's cores and memory."""
        if self.status.working:
            self.notify("Another job is still working. Press p to pause it first.", severity="warning")
            return
        self.query_one(Welcome).disabled = True
        self.status.follow(
            job, "Getting ready… (p stops)", on_done, self._failed, on_event=self._hear, on_end=self._ended
        )

    def _hear(self, event: Event) -> None:
        if isinstance(event, run_jobs.Began):
            self._working_on = self.lsk.run_id = event.run_id
            self._deadline = event.seconds and time.monotonic() + event.seconds
            self.poll()
        elif isinstance(event, Progress) and event.unit == "answers":
            self.status.display = False  # the run's own pane says it better
        elif isinstance(event, Note) and event.warning:
            self.notify(event.text, severity="warning", timeout=15)
        else:
            self.status.show(event)

    def _failed(self, error: LskError) -> None:
        if self._working_on is None:
            show_error(self, error)
        else:
            way_on = "Finished answers are kept. To resume, press r in 1 Runs."
            show_error(self, LskError(f"Run {self._working_on} stopped. {error.cause}", way_on))

    def _ended(self) -> None:
        self._working_on = self._deadline = None
        self.query_one(Welcome).disabled = False
        self._focus_list()
        self.poll()

    def action_pause(self) -> None:
        chosen = self.chosen
        if chosen and chosen.status == "running" and chosen.id != self._working_on:
            RunningJob(self, as_job(managing.pause, self.workspace, chosen.id), on_end=self.poll)
        else:
            self.status.stop()

    def action_resume(self) -> None:
        if self.chosen:
            self.start_run(self.chosen)

    def action_cancel(self) -> None:
        if self.chosen:
            self._halt(self.chosen.id, managing.cancel)

    def action_delete(self) -> None:
        if (chosen := self.chosen) is None:
            return
        answers = plural(chosen.answers, "answer")
        message = (
            f"Run {chosen.id}, {chosen.model} on {chosen.dataset}, has {answers}. "
            "They are deleted for good, with its notes and its map. The questions stay."
        )
        Confirm("Delete the run?", message, "Delete").then(partial(self._halt, chosen.id, managing.delete))

    def _halt(self, run_id: int, then: run_jobs.RunAction) -> None:
        if run_id == self._working_on:
            self.status.stop()
        RunningJob(self, run_jobs.halt(self.workspace, run_id, then), on_end=self.poll)

    def action_traces(self) -> None:
        self.lsk.open_traces(TraceFilter())


def _states(overview: Overview) -> tuple[object, ...]:
    return overview.chosen and overview.chosen.id, *(run.status for run in overview.runs)
