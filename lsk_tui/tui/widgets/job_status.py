"""One line that says what a job is doing."""

from collections.abc import Callable
from typing import Any, TypeVar

from textual.content import Content
from textual.widgets import Static

from lsk_tui.errors import LskError
from lsk_tui.events import Event, Job, Note, Progress
from lsk_tui.progress import Meter
from lsk_tui.tui.jobs import RunningJob
from lsk_tui.tui.shell import InShell
from lsk_tui.tui.widgets.drawing import bar, line

T = TypeVar("T")
BAR_WIDTH = 16


class JobStatus(InShell, Static):
    """A job's notes and progress, on one line that takes no room while there is no job."""

    def __init__(self) -> None:
        super().__init__()
        self._meters: dict[str, Meter] = {}
        self.job: RunningJob[Any] | None = None
        self.display = False

    @property
    def working(self) -> bool:
        return self.job is not None and self.job.running

    def follow(
        self,
        job: Job[T],
        doing: str,
        on_done: Callable[[T], object],
        on_error: Callable[[LskError], object] | None = None,
        *,
        on_event: Callable[[Event], object] | None = None,
        on_end: Callable[[], object] | None = None,
        replaces: str | None = "status",
    ) -> None:
        """Start a job, and say `doing` and then its progress until it ends. See `Jobs.start`."""

        def ended() -> None:
            if self.job is started:
                self._meters.clear()
                self.display = False
            if on_end:
                on_end()
            self.screen.refresh_bindings()

        self.say(doing)
        started = self.job = self.lsk.jobs.start(
            self, job, on_done, on_error, on_event or self.show, ended, replaces
        )
        self.screen.refresh_bindings()

    def stop(self) -> bool:
        """Stop the job, and say whether there was one to stop."""
        if self.job is None or self.job.stopped or not self.working:
            return False
        self.job.stop()
        self.say("Stopping…")
        return True

    def say(self, text: str, style: str = "") -> None:
        self.update(line(text, style))
        self.display = True

    def show(self, event: Event) -> None:
        if isinstance(event, Note):
            self.say(event.text, "$text-warning" if event.warning else "")
        elif isinstance(event, Progress):
            meter = self._meters.setdefault(event.task, Meter(event))
            drawn = bar(event.done / event.total if event.total else 0, BAR_WIDTH)
            self.update(Content.assemble(drawn, " ", line(f"{event.task}: {meter.describe(event)}")))
            self.display = True
