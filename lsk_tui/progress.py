"""Rate and time left of a job's step, worded the same in both front ends."""

import time

from lsk_tui.events import Progress


class Meter:
    """Measures from a step's first event, so that work done before a resume does not count as speed."""

    def __init__(self, first: Progress) -> None:
        self._started = time.monotonic()
        self._first = first.done

    def rate(self, event: Progress) -> float | None:
        elapsed = time.monotonic() - self._started
        return (event.done - self._first) / elapsed if event.done > self._first and elapsed > 0 else None

    def describe(self, event: Progress) -> str:
        """For example "120/400 answers, 5.4/s, 52s left"."""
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


def byte_size(count: float) -> str:
    if count >= 1e9:
        return f"{count / 1e9:.1f} GB"
    return f"{count / 1e6:.0f} MB" if count >= 1e6 else f"{count / 1e3:.0f} kB"


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours}h {minutes:02}m"
    return f"{minutes}m {rest:02}s" if minutes else f"{rest}s"
