"""What every screen can reach: the workspace, the current run, the other screens, and jobs in threads."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any, Concatenate, TypeVar, cast

from textual.app import App
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.reactive import var
from textual.widget import Widget
from textual.worker import get_current_worker

from lsk_tui.errors import LskError
from lsk_tui.events import Event, Job, P, T, Tick, finish
from lsk_tui.store.tables import RunRow
from lsk_tui.workflows.results.selection import last_studied
from lsk_tui.workflows.traces.finding import TraceFilter, named_runs
from lsk_tui.workflows.workspace import Workspace

W = TypeVar("W", bound=Widget)
# Long jobs each hold a thread, and a pool's usual size is only a few on a small machine.
THREADS = 32


class Stopped(Exception):
    """The user cancelled a dialog or stopped a job, which ends the flow that waited for it."""


def flow(steps: Callable[Concatenate[W, P], Awaitable[None]]) -> Callable[Concatenate[W, P], None]:
    """Make a method start in a worker, where it can await dialogs and jobs. Its errors are shown."""

    @wraps(steps)
    def start(widget: W, /, *args: P.args, **kwargs: P.kwargs) -> None:
        async def work() -> None:
            with errors_shown(widget):
                await steps(widget, *args, **kwargs)

        widget.run_worker(cast(Any, work))

    return start


@dataclass(eq=False)
class RunningJob:
    """A job that a flow waits for. Once `stopped`, it is closed at its next event."""

    owner: object
    name: str
    stopped: bool = False


def as_job(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> Job[T]:
    """A job of one short blocking call, such as a query."""
    yield Tick()
    return work(*args, **kwargs)


def show_error(widget: Widget, error: LskError) -> None:
    widget.app.notify(f"{error.cause}\n{error.remedy}".strip(), severity="error", timeout=12)


@contextmanager
def errors_shown(widget: Widget) -> Iterator[None]:
    """An error that the user can act on ends the block, and is shown. `Stopped` ends it in silence."""
    try:
        with suppress(Stopped):
            yield
    except LskError as error:
        show_error(widget, error)


@dataclass
class ShowTraces(Message):
    """Asks the Traces screen for a list. Escape there leads back to the screen `origin`."""

    wanted: TraceFilter
    origin: str


@dataclass
class UseMap(Message):
    """Tells the Ask screen which map to use."""

    name: str


class Shell(App[None]):
    """The app, as far as its screens know it."""

    run_id: var[int | None] = var(None)
    """The run that Results and Traces show. Set it, and the screen in view keeps up."""
    run_label = var("")

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.jobs: list[RunningJob] = []
        self.threads = ThreadPoolExecutor(THREADS)
        self.in_use = ExitStack()
        """What screens keep open between jobs, such as a loaded model."""

    def on_unmount(self) -> None:
        """Stop every job, wait until it has let go of its processes and files, and close what is `in_use`."""
        for job in self.jobs:
            job.stopped = True
        self.threads.shutdown()
        self.in_use.close()

    def current_run(self) -> RunRow | None:
        """The run that `run_id` names. If there is none, or it was deleted, another takes its place."""
        named = (run for run, _ in named_runs(self.workspace) if run.id == self.run_id)
        run = next(named, None) or last_studied(self.workspace)
        self.run_id = run.id if run else None
        return run

    def watch_run_id(self) -> None:
        labels = {run.id: label for run, label in named_runs(self.workspace)}
        self.run_label = "" if self.run_id is None else labels.get(self.run_id, "")

    def hand_over(self, screen: str, message: Message) -> None:
        """Go to a screen with a request, so that no screen imports another."""
        self.switch_mode(screen)
        self.get_screen_stack(screen)[0].post_message(message)

    def open_traces(self, wanted: TraceFilter) -> None:
        """Go to the current run's traces that pass a filter."""
        self.hand_over("traces", ShowTraces(wanted, self.current_mode))


class InShell:
    """Gives a widget or a screen its app, the workspace, and jobs of its own."""

    @property
    def lsk(self) -> Shell:
        return cast(Shell, cast(Widget, self).app)

    @property
    def workspace(self) -> Workspace:
        return self.lsk.workspace

    @property
    def jobs(self) -> list[RunningJob]:
        return [job for job in self.lsk.jobs if job.owner is self]

    async def run_job(
        self, job: Job[T], name: str = "", on_event: Callable[[Event], object] = lambda event: None
    ) -> T:
        """Run a job in a thread, within a flow. It stops this widget's earlier job of the same `name`.

        A job that was stopped raises `Stopped`, once it has closed. What it had finished is already stored.
        """
        loop, widget = asyncio.get_running_loop(), get_current_worker().node
        events = asyncio.Queue[Event | None]()  # None says that the job has ended
        running = RunningJob(self, name)

        def report(event: Event) -> None:
            if running.stopped:
                raise Stopped
            if not isinstance(event, Tick):
                loop.call_soon_threadsafe(events.put_nowait, event)

        for earlier in self.jobs:
            if name and earlier.name == name:
                earlier.stopped = True
        self.lsk.jobs.append(running)
        outcome = loop.run_in_executor(self.lsk.threads, finish, job, report)
        outcome.add_done_callback(lambda _: events.put_nowait(None))
        try:
            while (event := await events.get()) and widget.is_running:
                if not running.stopped:
                    on_event(event)
            if not widget.is_running:  # it is losing its children, and Textual has yet to cancel its flows
                raise asyncio.CancelledError
            if running.stopped:
                raise Stopped
            return outcome.result()
        except OSError as error:
            raise LskError(f"{error}.") from error
        finally:
            running.stopped = True
            outcome.cancel()  # or asyncio would log a stopped job's error
            self.lsk.jobs.remove(running)


def in_order(*bindings: Binding) -> list[BindingType]:
    """Bindings that are run before the next key is looked at.

    Textual hands an ordinary key to the focused widget and acts on it later, so on a busy screen the keys
    behind it go to a widget or a screen that the first was meant to leave.
    """
    return [replace(binding, priority=True) for binding in bindings]
