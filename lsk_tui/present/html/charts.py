"""Where things go in a chart, as percentages of its size, so that it fits any screen or sheet."""

import math
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from lsk_tui.languages import registry
from lsk_tui.present.document import Table
from lsk_tui.records import Estimate

STEPS = (1, 2, 5, 10, 20, 25, 50)
MARGIN = 5
GOLDEN_ANGLE = 137.5


@dataclass(frozen=True)
class Scale:
    """An axis whose ticks are whole percentage points."""

    ticks: tuple[int, ...]

    def at(self, share: float) -> float:
        along = (100 * share - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(MARGIN + (100 - 2 * MARGIN) * along, 2)


@dataclass(frozen=True)
class Segment:
    """One language's part of a stacked bar."""

    code: str
    count: int
    start: float
    width: float
    colour: str


def scale(values: Iterable[Estimate | float | None], most_steps: int = 6) -> Scale:
    """The tightest round axis that holds the values, with their intervals."""
    ends = [
        round(100 * end, 6)
        for value in values
        if value is not None
        for end in ((value.low, value.high) if isinstance(value, Estimate) else (value,))
    ] or [0, 100]
    for step in STEPS:
        first, last = math.floor(min(ends) / step), math.ceil(max(ends) / step)
        if last - first <= most_steps:
            break
    if first == last:
        first, last = first - 1, last + 1 if last * step < 100 else last
    return Scale(tuple(step * number for number in range(first, last + 1)))


def scale_of(tables: Sequence[Table], most_steps: int = 6) -> Scale:
    """One axis for the tables' plots, with each one's mark, or else zero."""
    values: list[Estimate | float] = [table.mark[1] if table.mark else 0 for table in tables]
    return scale([*values, *(it for table in tables for it in table.plotted)], most_steps)


def logarithmic(sizes: Sequence[int]) -> list[float]:
    """Places for rising sizes on a logarithmic axis."""
    span = math.log(sizes[-1] / sizes[0]) or 1
    return [round(MARGIN + (100 - 2 * MARGIN) * math.log(size / sizes[0]) / span, 2) for size in sizes]


def stack(counts: Mapping[str, int]) -> list[Segment]:
    total, before, segments = sum(counts.values()), 0, []
    for code, count in counts.items():
        if count:
            place = round(100 * before / total, 2), round(100 * count / total, 2)
            segments.append(Segment(code, count, *place, _colour(code)))
            before += count
    return segments


def _colour(code: str) -> str:
    """A language's colour: the same in every chart, and light enough for a dark label."""
    if code == "none":
        return "#ccc"
    codes = registry.codes()
    number = codes.index(code) if code in codes else zlib.crc32(code.encode())
    return f"hsl({(215 + GOLDEN_ANGLE * number) % 360:.0f} 60% {85 - 6 * (number % 3)}%)"
