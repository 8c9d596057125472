"""What long jobs tell a front end while they run.

A job is a generator that yields events and returns its result, so jobs compose with `yield from`.
Closing the generator stops the job; whatever it had finished is already stored.
"""

import queue
import threading
import time
from collections.abc import Callable, Generator
from concurrent.futures import CancelledError, Future
from contextlib import closing
from dataclasses import dataclass
from typing import ParamSpec, TypeAlias, TypeVar

from lsk_tui.text import byte_size, duration

T = TypeVar("T")
P = ParamSpec("P")

TICK_SECONDS = 0.2


@dataclass(frozen=True)
class Event:
    """Base of all events. A front end ignores the kinds that it does not show."""


@dataclass(frozen=True)
class Tick(Event):
    """Nothing new: a chance for the front end to stop the job."""


@dataclass(frozen=True)
class Note(Event):
    text: str
    warning: bool = False


@dataclass(frozen=True)
class Progress(Event):
    """How far the step named `task` is. The unit is a plural noun, or "bytes".

    `at_once` is about how many units are being worked on together.
    """

    task: str
    done: int
    total: int | None
    unit: str
    at_once: int = 0


Job: TypeAlias = Generator[Event, None, T]


def finish(job: Job[T], on_event: Callable[[Event], object] = lambda event: None) -> T:
    """Run a job to its end and return its result."""
    try:
        while True:
            on_event(next(job))
    except StopIteration as end:
        result: T = end.value
        return result
    finally:
        job.close()


def rewritten(job: Job[T], change: Callable[[Event], Event]) -> Job[T]:
    """The same job, with each of its events changed."""
    with closing(job):
        try:
            while True:
                yield change(next(job))
        except StopIteration as end:
            result: T = end.value
            return result


def relay(work: Callable[[Callable[[Event], None]], T]) -> Job[T]:
    """Make a job of a blocking call that reports through a callback."""
    events: queue.SimpleQueue[Event] = queue.SimpleQueue()
    closed = threading.Event()
    outcome: Future[T] = Future()

    def report(event: Event) -> None:
        if closed.is_set():
            raise CancelledError  # unwinds work that nobody waits for any more
        events.put(event)

    def call() -> None:
        try:
            outcome.set_result(work(report))
        except BaseException as error:  # noqa: BLE001 - raised again in the consumer's thread
            outcome.set_exception(error)
        events.put(Tick())

    threading.Thread(target=call, daemon=True).start()
    try:
        while not (outcome.done() and events.empty()):
            try:
                yield events.get(timeout=TICK_SECONDS)
            except queue.Empty:
                yield Tick()
        return outcome.result()
    finally:
        closed.set()


def in_thread(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> Job[T]:
    """Make a job of a blocking call that reports nothing."""
    return relay(lambda _report: work(*args, **kwargs))


class Meter:
    """Measures from a step's first event, so that work done before a resume does not count as speed."""

    def __init__(self, first: Progress) -> None:
        self._started = time.monotonic()
        self._first = first.done

    def rate(self, event: Progress) -> float | None:
        elapsed = time.monotonic() - self._started
        return (event.done - self._first) / elapsed if event.done > self._first and elapsed > 0 else None

    def describe(self, event: Progress) -> str:
        """The progress in words, such as "120/400 answers, 5.4/s, 52s left"."""
        amount = byte_size if event.unit == "bytes" else "{:,.0f}".format
        count = amount(event.done) + ("" if event.total is None else f"/{amount(event.total)}")
        parts = [count if event.unit == "bytes" else f"{count} {event.unit}"]
        if rate := self.rate(event):
            parts.append(f"{byte_size(rate)}/s" if event.unit == "bytes" else f"{rate:,.1f}/s")
            if event.total is not None and self._can_foresee(event, event.total):
                parts.append(f"{duration((event.total - event.done) / rate)} left")
        return ", ".join(parts)

    def _can_foresee(self, event: Progress, total: int) -> bool:
        """Work that is done together ends late, so the rate means little until one such batch is done."""
        enough = min(event.at_once, (total - self._first) / 2)
        return event.done < total and event.done - self._first >= enough
