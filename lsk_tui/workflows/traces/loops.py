"""Finding where a reply repeats itself, and folding the repeats away for readers."""

import re
from functools import lru_cache
from typing import NamedTuple

from lsk_tui.inference.replying import loop_period

STRIDE = 64  # characters between the places at which the rule for loops is tried
WINDOW = 8000  # a repeated passage is seen if it fits in here twice
FOLD = re.compile(r"(?m)^(\[loop: .* folded\])$")  # the line that `folded` leaves


class Loop(NamedTuple):
    """A stretch of text that is one passage of `period` characters, over and over."""

    start: int
    end: int
    period: int

    @property
    def times(self) -> int:
        return (self.end - self.start) // self.period


@lru_cache(maxsize=256)
def find_loops(text: str) -> tuple[Loop, ...]:
    """The loops in order. Saying a thing twice and going on is none."""
    found: list[Loop] = []
    floor = at = 0
    while at < len(text):
        at = min(at + STRIDE, len(text))
        if period := loop_period(text[max(floor, at - WINDOW) : at]):
            loop = _whole(text, at, period, floor)
            if loop.times > 2 or loop.end == len(text):
                found.append(loop)
                floor = at = loop.end
    return tuple(found)


def folded(text: str) -> str:
    """The text with each loop's passage once, and a line that says what is left out."""
    pieces, at = [], 0
    for loop in find_loops(text):
        hidden = loop.end - loop.start - loop.period
        pieces.append(text[at : loop.start + loop.period].rstrip())
        pieces.append(f"\n[loop: {loop.times:,} times in a row; {hidden:,} characters folded]\n")
        at = loop.end
    return "".join([*pieces, text[at:]]).rstrip("\n") if pieces else text


def _whole(text: str, inside: int, period: int, floor: int) -> Loop:
    """The loop that is known to reach `inside`, from as early as `floor` to its end."""
    start, end, passage = inside - period, inside, text[inside - period : inside]
    while start > floor and text[start - 1] == text[start - 1 + period]:
        start -= 1
    while text.startswith(passage, end):
        end += period
    while end < len(text) and text[end] == text[end - period]:
        end += 1
    # Text that goes on keeps the words that it shares with the start of the passage.
    return Loop(start, end if end == len(text) else end - (end - start) % period, period)
