"""Which cells an adaptive run asks: some full rows, then those that can change the map or the verdict."""

import numpy as np

from lsk_tui.analysis.matrix import Flags, Ints, Matrix
from lsk_tui.analysis.routing import methods, verdict
from lsk_tui.analysis.routing.methods import Trial
from lsk_tui.analysis.routing.study import VERDICT, testable
from lsk_tui.analysis.routing.training import Training

ROUND, GROWTH = 100, 0.3
FULL_TRAINING, FULL_HELD_OUT, FULL_EVERY = 150, 60, 16
FEWEST_LANGUAGES = 3  # with two, the baseline and its one rival are the whole row


def full_rows(test: Flags, languages: int) -> tuple[Flags, Flags]:
    """Of questions in their seeded order, the full rows that a run starts with, and all of its full rows.

    It starts with the first of each side of the split, and then takes enough for one in 16.
    """
    place = np.where(test, np.cumsum(test), np.cumsum(~test)) - 1
    opening = np.where(test, FULL_HELD_OUT, FULL_TRAINING)
    first = (place < opening) | (languages < FEWEST_LANGUAGES)
    later = (place >= opening * FULL_EVERY) & (place % FULL_EVERY == 0)
    return first, first | later


def calls_elsewhere(languages: int, *, held_out: bool = False) -> int:
    """The most that a question gets outside the full rows."""
    return min(languages, 2 if held_out or languages <= 8 else 3)


def next_cells(matrix: Matrix, waiting: Flags, seed: int) -> Flags:
    """The cells to ask next; none once the run is over. `matrix` has the `waiting` questions too, unasked.

    Held-out questions come last, and get the baseline's and the routed language. No answer of theirs is used.
    """
    cells = np.zeros(matrix.letters.shape, dtype=bool)
    training = Training(matrix.take(~matrix.test & matrix.present.any(axis=1)))
    if not len(training.rows):
        return cells
    if (rows := waiting & ~matrix.test).any() and not verdict.nothing_to_find(training):
        cells[rows] = _next_round(training, matrix.take(rows), seed)
    elif (rows := testable(matrix) & (waiting | ~matrix.full)).any():
        trial = Trial(training, matrix.take(rows))
        cells[rows] = np.any([methods.choice_of(name, trial) for name in VERDICT], axis=0)
    return cells if matrix.chosen is None else cells & ~matrix.chosen


def _next_round(training: Training, waiting: Matrix, seed: int) -> Flags:
    """Choose for each question the best language so far and its likeliest rivals, by Thompson sampling.

    A group is asked in one round, so that its languages are not chosen by its own luck.
    """
    rows, groups = training.rows, waiting.group_numbers
    now = np.flatnonzero(np.isin(groups, groups[: _enough(groups, max(ROUND, GROWTH * len(rows)))]))
    guesses = training.beliefs.drawn(waiting.take(now), np.random.default_rng([abs(seed), len(waiting)]))
    guesses[:, training.order[0]] = np.inf
    guesses[:, ~rows.general] = -np.inf
    cells = np.zeros(waiting.letters.shape, dtype=bool)
    cells[now[:, None], np.argsort(-guesses, axis=1)[:, : calls_elsewhere(int(rows.general.sum()))]] = True
    return cells


def _enough(groups: Ints, questions: float) -> int:
    """How many of the first rows bring so many questions with their groups."""
    brought = np.zeros(len(groups), dtype=int)
    _, firsts, sizes = np.unique(groups, return_index=True, return_counts=True)
    brought[firsts] = sizes
    return int(np.searchsorted(brought.cumsum(), questions)) + 1
