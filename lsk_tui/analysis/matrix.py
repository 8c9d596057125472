"""The answer matrix, and how languages are compared on it."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lsk_tui.languages.places import place_in
from lsk_tui.records import ENGLISH, digest

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Flags: TypeAlias = NDArray[np.bool_]
Texts: TypeAlias = NDArray[np.object_]

UNANSWERED = -1
MISSING = -2
NO_PLACE = ""
ENOUGH_CELLS = 30
# The share of questions that a language must have been asked, which leaves room for failed translations.
NEARLY_ALL = 0.75
# A place with this many questions, under half of them asked in a language, shows that it was left out there.
TELLING_PLACE = 10
TIE_BREAK = 1e-9


@dataclass(frozen=True, eq=False)
class Matrix:
    """One row for each question with at least one cell, and one column for each language.

    `correct` is each cell's stored grade, and false where it is missing. `letters` and `key` count from
    0 for A, and serve only to weigh votes. Short answers have 0 `choices`, and `letters` that only say
    whether there is an answer. `tokens` and `confidence` are NaN where they were not recorded. `texts` are
    in the `source` language, and `vectors` have no columns until routing needs the texts embedded. The order
    of `languages` is the last tie-break: the source first, then by code.

    `chosen` marks the cells that an adaptive run picked. A row with none of them is a full one.
    """

    languages: tuple[str, ...]
    ids: Ints
    texts: Texts
    groups: Texts
    test: Flags
    choices: Ints
    key: Ints
    letters: Ints
    correct: Flags
    cut_off: Flags
    confidence: Floats
    tokens: Floats
    vectors: Floats
    chosen: Flags | None = None
    source: str = ENGLISH
    # Shared by all matrices that are made from this one, since finding places again would be slow.
    known_places: dict[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def present(self) -> Flags:
        return np.asarray(self.letters != MISSING)

    @cached_property
    def full(self) -> Flags:
        """The rows that were asked without regard to any answer, and so compare languages without bias."""
        return np.asarray(np.ones(len(self), bool) if self.chosen is None else ~self.chosen.any(axis=1))

    @cached_property
    def group_numbers(self) -> Ints:
        """Each row's group, numbered from 0 in a fixed order that does not depend on the answers."""
        numbers = {group: number for number, group in enumerate(sorted(set(self.groups), key=digest))}
        return np.array([numbers[group] for group in self.groups], dtype=np.intp)

    @cached_property
    def places(self) -> Texts:
        """The place that each text names, or `NO_PLACE`. It is all that `ask` would know of the place."""
        for text in set(self.texts).difference(self.known_places):
            self.known_places[text] = place_in(text, self.source) or NO_PLACE
        return np.array([self.known_places[text] for text in self.texts], dtype=object)

    @cached_property
    def general(self) -> Flags:
        """The languages that were asked nearly everywhere, and so can be chosen for any question."""
        if self.full.any() and not self.full.all():
            return self.take(self.full).general
        counts = self.present.sum(axis=0)
        general = widely_asked(counts)
        if not self.present[:, general].all():
            row_of = np.unique(self.places, return_inverse=True)[1]
            asked = np.stack([np.bincount(row_of, column) for column in self.present.T], axis=1)
            fullest = asked.max(axis=1, keepdims=True)
            general &= ((asked >= fullest / 2) | (fullest < TELLING_PLACE)).all(axis=0)
        return np.asarray(general if general.any() else np.arange(len(counts)) == counts.argmax())

    @property
    def short(self) -> bool:
        return bool((self.choices == 0).any())

    @property
    def chance(self) -> float | None:
        """What guessing gets. Short answers cannot be guessed."""
        return None if self.short else float(np.mean(1 / self.choices))

    @property
    def group_count(self) -> int:
        return int(self.group_numbers.max(initial=-1)) + 1

    def graded(self, answers: Ints, among: Flags | bool = True) -> Flags:
        """Whether each question's answer is right, by the grade of the cells `among` which it was given."""
        return np.asarray((among & self.correct & (self.letters == answers[:, None])).any(axis=1))

    def right_in_first(self, orders: Ints) -> Flags:
        """Whether each question is answered correctly in the first language of its order that has a cell."""
        return self.correct[np.arange(len(self)), askable_first(orders, self.present)[:, 0]]

    def take(self, rows: Ints | Flags) -> Self:
        values = ((item.name, getattr(self, item.name)) for item in fields(self))
        arrays: dict[str, Any] = {name: it[rows] for name, it in values if isinstance(it, np.ndarray)}
        numbers = np.unique(self.group_numbers[rows], return_inverse=True)[1]
        return replace(self, **arrays)._numbered(numbers)

    def only(self, cells: Flags) -> Self:
        """The same questions with all other cells missing. `cells` may be one row, which stands for all."""
        if not (self.present & ~cells).any():
            return self
        fewer = replace(self, letters=np.where(cells, self.letters, MISSING), correct=self.correct & cells)
        return fewer._numbered(self.group_numbers)

    @property
    def unanswered(self) -> Self:
        """The same questions with every cell, and no answer in any."""
        blank = replace(self, letters=np.full_like(self.letters, UNANSWERED), correct=self.correct & False)
        return blank._numbered(self.group_numbers)

    def _numbered(self, group_numbers: Ints) -> Self:
        """Hands the groups' numbers on, since finding them again would take much of a report's time."""
        vars(self)["group_numbers"] = group_numbers
        return self

    def folds(self, count: int) -> list[Flags]:
        """The rows of each fold. Groups stay whole, and each goes to the fold that is smallest so far."""
        sizes = np.bincount(self.group_numbers)
        filled = [0] * count
        fold_of = np.zeros(len(sizes), dtype=np.intp)
        for group in np.argsort(-sizes, kind="stable"):
            fold_of[group] = fold = filled.index(min(filled))
            filled[fold] += int(sizes[group])
        return [fold_of[self.group_numbers] == fold for fold in range(count)]


def widely_asked(counts: Ints) -> Flags:
    """Of the languages' numbers of cells, those that come near the largest."""
    return np.asarray((counts > 0) & (counts >= NEARLY_ALL * counts.max()))


def language_accuracy(correct: Flags, present: Flags) -> Floats:
    """Each language's accuracy, had it been asked every question; NaN for one with no cell.

    With no cell missing this is the plain mean. Otherwise it is the least-squares fit of question
    effect plus language effect, so a language gains nothing from having had the easier questions.
    """
    seen = present.any(axis=0)
    if not seen.any():
        return np.full(present.shape[1], np.nan)
    if present[:, seen].all():
        return np.where(seen, correct.mean(axis=0), np.nan)
    cells = present.astype(float)
    shares = cells / np.maximum(cells.sum(axis=1, keepdims=True), 1)
    ease = (correct * shares).sum(axis=1)
    # Languages that share no question cannot be compared that way: this pulls them to their own means.
    pull = 1e-4
    counts = cells.sum(axis=0)
    plain = correct.sum(axis=0) / np.maximum(counts, 1)
    overlap = np.diag(counts + pull) - cells.T @ shares
    effects = np.linalg.solve(overlap, correct.sum(axis=0) - ease @ cells + pull * plain)
    return np.where(seen, np.round(effects + (ease - shares @ effects).mean(), 6), np.nan)


def language_order(correct: Flags, present: Flags, ties: Ints | None = None) -> Ints:
    """Columns, best first. Equal ones follow the order `ties`, and barely measured ones come last.

    Enough cells are 30, or half as many as the fullest language has.
    """
    counts = present.sum(axis=0)
    enough = (counts > 0) & (counts >= min(ENOUGH_CELLS, counts.max() / 2))
    accuracy = np.nan_to_num(language_accuracy(correct, present), nan=-1.0)
    places = np.arange(len(accuracy)) if ties is None else np.argsort(ties)
    return np.lexsort((places, -accuracy, ~enough))


def askable_first(orders: Ints, present: Flags) -> Ints:
    """Each row's order with its missing cells moved to the end, so a method falls back to its next."""
    orders = np.broadcast_to(orders, present.shape)
    places = np.argsort(~np.take_along_axis(present, orders, axis=1), axis=1, kind="stable")
    return np.take_along_axis(orders, places, axis=1)


def running_vote(letters: Ints, weights: Floats) -> tuple[Ints, Floats]:
    """The leading letter and its lead after each column. A tie goes to the letter that was given first."""
    rows = np.arange(len(letters))
    totals = np.zeros((len(letters), max(int(letters.max()) + 1, 2)))
    leaders, leads = np.empty_like(letters), np.empty(letters.shape)
    for step, column in enumerate(letters.T):
        seniority = TIE_BREAK * (letters.shape[1] - step) * (totals[rows, column] == 0)
        totals[rows, column] += (weights[:, step] + seniority) * (column >= 0)
        second, first = np.sort(totals, axis=1)[:, -2:].T
        leaders[:, step] = np.where(first > 0, totals.argmax(axis=1), UNANSWERED)
        leads[:, step] = first - second
    return leaders, leads
