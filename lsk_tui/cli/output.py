"""Results on stdout; messages and progress on stderr. No string is ever read as markup.

Progress is a bar on a terminal, and an occasional line in a log.
"""

import json
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import cache
from typing import TypeVar

from rich.console import Console

from lsk_tui.events import Event, Job, Note, Progress, finish
from lsk_tui.progress import Meter
from lsk_tui.text import one_line, printable

T = TypeVar("T")

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)

STYLES = {"": "", "strong": "bold", "soft": "dim", "good": "green", "caution": "yellow"}
LOG_SECONDS = 60
SMALL_FILE = 1_000_000  # bytes; fetching one leaves no line


def say(text: str, style: str | None = None) -> None:
    err.print(printable(text), style=style, soft_wrap=True)


def show(text: str, style: str | None = None, end: str = "\n") -> None:
    out.print(printable(text), style=style, soft_wrap=True, end=end)


def next_page(offset: int, shown: int, total: int) -> str:
    """The sentence that says how to list more, if there is more."""
    return f" --offset {offset + shown} shows the next." if shown and offset + shown < total else ""


def write_json(value: object, indent: int | None = None) -> None:
    """One JSON value on stdout, with the controls that JSON itself allows escaped too."""
    text = json.dumps(value, ensure_ascii=False, indent=indent, allow_nan=False)
    if printable(text) != text:
        text = json.dumps(value, indent=indent).replace("\x7f", "\\u007f")
    sys.stdout.write(text + "\n")


def drive(
    job: Job[T],
    on_event: Callable[[Event], object] = lambda event: None,
    before_note: Callable[[], object] = lambda: None,
) -> T:
    """Run a job, showing its progress and each note once; other events go to `on_event`."""
    told: set[str] = set()
    with ExitStack() as stack:
        bars = cache(lambda: stack.enter_context(closing(Bars())))

        def handle(event: Event) -> None:
            if isinstance(event, Note):
                if event.text in told:
                    return
                told.add(event.text)
                before_note()
                say(event.text, "yellow" if event.warning else None)
            elif isinstance(event, Progress):
                before_note()
                bars().update(event)
            else:
                on_event(event)

        return finish(job, handle)


class Bars:
    """One bar for each unfinished step; a finished step leaves one line, however often it is done."""

    def __init__(self) -> None:
        from rich import progress  # only now, since most commands draw no bar

        self._display = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(bar_width=20),
            progress.TextColumn("{task.fields[status]}", markup=False),
            console=err,
            transient=True,
            refresh_per_second=2,
            redirect_stdout=False,
            disable=not err.is_terminal,
        )
        self._steps: dict[str, tuple[progress.TaskID, Meter]] = {}
        self._ended: set[str] = set()
        self._logged = time.monotonic()

    def update(self, event: Progress) -> None:
        name = one_line(event.task)
        finished = event.total is not None and event.done >= event.total
        if name not in self._steps:
            if finished:
                return
            self._steps[name] = self._display.add_task(name, status=""), Meter(event)
            self._display.start()
        task, meter = self._steps[name]
        status = meter.describe(event)
        self._display.update(task, completed=event.done, total=event.total, status=status)
        if finished:
            self._display.remove_task(task)
            del self._steps[name]
            if not self._steps:
                self.close()
        small_file = event.unit == "bytes" and event.done < SMALL_FILE
        first_end = finished and name not in self._ended and not small_file
        self._ended |= {name} if finished else set()
        if first_end or (
            not finished and not err.is_terminal and time.monotonic() - self._logged > LOG_SECONDS
        ):
            err.print(f"{name}: {status}", style="dim", soft_wrap=True)
            self._logged = time.monotonic()

    def close(self) -> None:
        if self._display.live.is_started:
            self._display.stop()
