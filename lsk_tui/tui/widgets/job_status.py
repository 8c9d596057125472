"""One line that says what a job is doing."""

from collections.abc import Callable
from typing import Any, TypeVar

from textual.content import Content
from textual.widgets import Static

from lsk_tui.errors import LskError
from lsk_tui.events import Event, Job, Note, Progress
from lsk_tui.progress import Meter
from lsk_tui.tui.jobs import RunningJob
from lsk_tui.tui.safe import line
from lsk_tui.tui.shell import InShell
from lsk_tui.tui.widgets.drawing import bar

T = TypeVar("T")
BAR_WIDTH = 16


class JobStatus(InShell, Static):
    """A job's notes and progress, which `follow` or `show` feed it. It takes no room while it is empty."""

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self._meters: dict[str, Meter] = {}
        self._followed: RunningJob[Any] | None = None
        self.display = False

    def follow(
        self,
        job: Job[T],
        doing: str,
        on_done: Callable[[T], object],
        on_error: Callable[[LskError], object] | None = None,
        replaces: str | None = None,
    ) -> RunningJob[T]:
        """Start a job, and say `doing` and then its progress until it ends."""
        self.say(doing)
        started = self._followed = self.lsk.jobs.start(
            self,
            job,
            on_event=self.show,
            on_done=on_done,
            on_error=on_error,
            replaces=replaces,
            on_end=lambda: self.clear() if self._followed is started else None,
        )
        return started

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

    def clear(self) -> None:
        self._meters.clear()
        self.display = False
