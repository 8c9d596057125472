"""The questions that an adaptive run asks in every language, and what the others cost."""

import numpy as np

from lsk_tui.analysis.matrix import Flags, Ints

FULL_TRAINING, FULL_HELD_OUT, FULL_EVERY = 150, 60, 16
FEWEST_LANGUAGES = 3  # with two, the baseline and its one rival are the whole row


def first(test: Flags, languages: int) -> Flags:
    """Of questions in their seeded order, the full rows that a run starts with: the first of each side."""
    place, opening = _places(test)
    return np.asarray((place < opening) | (languages < FEWEST_LANGUAGES))


def seeded(test: Flags, languages: int) -> Flags:
    """The first rows, and then enough for one in 16."""
    place, opening = _places(test)
    return np.asarray(first(test, languages) | (place >= opening * FULL_EVERY) & (place % FULL_EVERY == 0))


def calls_elsewhere(languages: int, *, held_out: bool = False) -> int:
    """The most that a question gets outside the full rows."""
    return min(languages, 2 if held_out or languages <= 8 else 3)


def _places(test: Flags) -> tuple[Ints, Ints]:
    """Each question's place on its side of the split, and how many full rows that side starts with."""
    place = np.where(test, np.cumsum(test), np.cumsum(~test)) - 1
    return place, np.where(test, FULL_HELD_OUT, FULL_TRAINING)
