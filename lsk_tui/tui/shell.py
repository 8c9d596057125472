"""What every screen can reach: the workspace, the current run, the other screens, and jobs in threads."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, cast

from textual.app import App
from textual.binding import Binding, BindingType
from textual.dom import DOMNode
from textual.message import Message
from textual.reactive import var
from textual.widget import Widget
from textual.worker import get_current_worker

from lsk_tui.errors import LskError
from lsk_tui.events import Event, Job, P, T, Tick
from lsk_tui.store.tables import RunRow
from lsk_tui.workflows.results.selection import last_studied
from lsk_tui.workflows.traces.finding import TraceFilter, named_runs
from lsk_tui.workflows.workspace import Workspace


@dataclass(eq=False)
class RunningJob(Generic[T]):
    """A job that starts at once in a thread. Its callbacks come as messages, so they may touch widgets.

    An error is shown as a notification unless `on_error` takes it. `on_end` comes last, however the job ends,
    and after `stop` nothing else is called. The owner's earlier job with the same `replaces` is stopped.
    """

    owner: DOMNode
    job: Job[T]
    on_done: Callable[[T], object] | None = None
    on_error: Callable[[LskError], object] | None = None
    on_event: Callable[[Event], object] | None = None
    on_end: Callable[[], object] | None = None
    replaces: str | None = None

    def __post_init__(self) -> None:
        self.running, self.stopped = True, False
        self.on_error = self.on_error or partial(show_error, self.owner)
        self._busy = threading.Lock()
        cast(Shell, self.owner.app).jobs.add(self)
        self._worker = self.owner.run_worker(self._drive, thread=True, group="jobs")

    def stop(self) -> None:
        """Close the job at its next event; what it has finished is already stored."""
        self.stopped = True

    @property
    def busy(self) -> bool:
        """Whether it still works, or its owner has yet to hear that it ended."""
        return self._busy.locked() or (self.running and not self._worker.is_cancelled)

    def wait(self) -> None:
        """Block until a stopped job has let go of its processes and files."""
        with self._busy:
            pass

    def _drive(self) -> None:
        worker = get_current_worker()  # cancelled when the owner is removed
        with self._busy:
            try:
                while not (self.stopped or worker.is_cancelled):
                    event = next(self.job)
                    if not isinstance(event, Tick):
                        self._post(self.on_event, event)
            except StopIteration as end:
                self._post(self.on_done, end.value)
            except LskError as error:
                self._post(self.on_error, error)
            except OSError as error:
                self._post(self.on_error, LskError(f"{error}."))
            finally:
                self.job.close()
        self.owner.call_later(self._end)

    def _post(self, callback: Callable[[Any], object] | None, value: object) -> None:
        if callback is not None:
            self.owner.call_later(lambda: None if self.stopped else callback(value))

    def _end(self) -> object:
        self.running = False
        return self.on_end() if self.on_end else None


class Jobs:
    """All of an app's jobs, so that quitting can close them."""

    def __init__(self) -> None:
        self._jobs: list[RunningJob[Any]] = []

    @property
    def busy(self) -> bool:
        return any(job.busy for job in self._jobs)

    def add(self, job: RunningJob[Any]) -> None:
        """Keep a new job, and stop the one that it replaces."""
        for earlier in self._jobs:
            if job.replaces and (earlier.owner, earlier.replaces) == (job.owner, job.replaces):
                earlier.stop()
        self._jobs = [*(earlier for earlier in self._jobs if earlier.busy), job]

    def close(self) -> None:
        for job in self._jobs:
            job.stop()
        for job in self._jobs:
            job.wait()


def as_job(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> Job[T]:
    """A job of one short blocking call, such as a query."""
    yield Tick()
    return work(*args, **kwargs)


def show_error(node: DOMNode, error: LskError) -> None:
    node.app.notify(f"{error.cause}\n{error.remedy}".strip(), severity="error", timeout=12)


@contextmanager
def errors_shown(node: DOMNode) -> Iterator[None]:
    """An error that the user can act on ends the block, and is shown as a notification."""
    try:
        yield
    except LskError as error:
        show_error(node, error)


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
    """The run that Results and Traces show. Set it, or watch it with `self.watch(app, "run_id", ...)`."""
    run_label = var("")

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.jobs = Jobs()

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
    """Gives a widget or a screen its app and the workspace."""

    @property
    def lsk(self) -> Shell:
        return cast(Shell, cast(Widget, self).app)

    @property
    def workspace(self) -> Workspace:
        return self.lsk.workspace


def in_order(*bindings: Binding) -> list[BindingType]:
    """Bindings that are run before the next key is looked at.

    Textual hands an ordinary key to the focused widget and acts on it later, so on a busy screen the keys
    behind it go to a widget or a screen that the first was meant to leave.
    """
    return [replace(binding, priority=True) for binding in bindings]
