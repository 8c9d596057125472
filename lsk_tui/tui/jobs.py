"""Running a workflow's job in a thread, so that keys respond while it works."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, ParamSpec, TypeVar

from textual.dom import DOMNode
from textual.worker import get_current_worker

from lsk_tui.errors import LskError
from lsk_tui.events import Event, Job, Tick

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(eq=False)
class RunningJob(Generic[T]):
    """A job in a thread worker. Its callbacks reach the owner as messages, so they may touch widgets.

    After `stop`, only `on_end` is still called: a stale result never replaces a newer one.
    """

    owner: DOMNode
    job: Job[T]
    on_event: Callable[[Event], object] | None
    on_done: Callable[[T], object] | None
    on_error: Callable[[LskError], object]
    on_end: Callable[[], object] | None
    replaces: str | None

    def __post_init__(self) -> None:
        self.running, self.stopped = True, False
        self._busy = threading.Lock()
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

    def start(
        self,
        owner: DOMNode,
        job: Job[T],
        on_done: Callable[[T], object] | None = None,
        on_error: Callable[[LskError], object] | None = None,
        on_event: Callable[[Event], object] | None = None,
        on_end: Callable[[], object] | None = None,
        replaces: str | None = None,
    ) -> RunningJob[T]:
        """Start a job, and stop the owner's earlier one with the same `replaces`.

        An error is shown as a notification unless `on_error` takes it. `on_end` comes last, however the
        job ends.
        """
        self._jobs = [earlier for earlier in self._jobs if earlier.busy]
        for earlier in self._jobs:
            if replaces is not None and earlier.replaces == replaces and earlier.owner is owner:
                earlier.stop()
        on_error = on_error or partial(show_error, owner)
        self._jobs.append(running := RunningJob(owner, job, on_event, on_done, on_error, on_end, replaces))
        return running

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
