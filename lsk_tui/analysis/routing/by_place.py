"""Routing by the place that a question names: a table of each language's advantage in each place."""

from dataclasses import dataclass

import numpy as np

from lsk_tui.analysis.matrix import NEARLY_ALL, NO_PLACE, Flags, Floats, Ints, Matrix, Texts
from lsk_tui.languages import countries
from lsk_tui.records import ENGLISH

# Places' true advantages are taken to be spread by one of these standard deviations, all equally likely.
SPREADS = np.linspace(0.0025, 0.3, 120)
# The standard deviation of the guess, before any evidence, that a local language has no advantage.
LOCAL_PRIOR = 0.1
PASSES = 5


@dataclass(frozen=True, eq=False)
class PlaceTable:
    """A row for each of `places`, and a column for each language.

    `local` marks a place's own languages, which may be chosen there though they were not asked
    everywhere. `ease` is what all languages gain there, and `questions` counts its training questions.
    """

    places: tuple[str, ...]
    advantages: Floats
    local: Flags
    ease: Floats
    questions: Ints

    def rows(self, places: Texts) -> Ints:
        """Each place's row; -1 for one that the table lacks."""
        row_of = {place: row for row, place in enumerate(self.places)}
        return np.array([row_of.get(place, -1) for place in places], dtype=np.intp)

    def knows(self, places: Texts) -> Flags:
        return np.asarray((self.rows(places) >= 0) & (places != NO_PLACE))

    def look_up(self, places: Texts) -> tuple[Floats, Flags]:
        """By question and language: the change in expected accuracy, and whether the language is local."""
        rows = self.rows(places)
        found = (rows >= 0)[:, None]
        return (self.advantages + self.ease[:, None])[rows] * found, self.local[rows] & found


def fit_table(train: Matrix, overall: Floats, general: Flags) -> PlaceTable:
    """Fit the table by comparing each language with the `general` ones that are not local.

    A local language's advantage is shrunk toward that of all local languages, and any other's toward 0.
    """
    places, row_of = np.unique(train.places, return_inverse=True)

    def by_place(values: Floats | Flags) -> Floats:
        return np.stack([np.bincount(row_of, column, len(places)) for column in values.T], axis=1)

    questions = np.bincount(row_of)
    asked_there = (by_place(train.present) >= NEARLY_ALL * questions[:, None]) & (places != NO_PLACE)[:, None]
    local = np.where(general, own_languages(train, places) & (general.sum() > 1), asked_there)
    left = (train.correct - overall) * train.present
    others = train.present & general & ~local[row_of]
    compared = others.sum(axis=1, keepdims=True)

    def shrunk(values: Floats, cells: Flags, prior: float) -> tuple[Floats, float]:
        noise = (float(np.sum(values**2 * cells)) + 1) / (int(cells.sum()) + 2)
        return _shrink(by_place(values * cells), by_place(cells), noise, prior)

    abroad: Floats = np.zeros(local.shape)
    # Where a few strong languages were chosen, their mean overstates a question's ease: take their lead out.
    for _pass in range(1 if train.full.all() else PASSES):
        ease = ((left - abroad[row_of]) * others).sum(axis=1, keepdims=True) / np.maximum(compared, 1)
        abroad, _ = shrunk(left - ease, others & (compared > 1), 0.0)
    at_home, usual = shrunk(left - ease, train.present & local[row_of] & (compared > 0), LOCAL_PRIOR)
    easier, _ = shrunk(ease, compared > 0, 0.0)
    table = PlaceTable(
        tuple(places), np.where(local, at_home, abroad * general), local, easier[:, 0], questions
    )
    return _with_unseen(table, train, usual)


def own_languages(train: Matrix, places: Texts) -> Flags:
    """By place and language: whether it is the place's own. The source language is local nowhere."""
    own = np.array([place and countries.local_language(place) for place in places], dtype=object)
    languages = np.array(train.languages, dtype=object)
    return np.asarray((own[:, None] == languages) & (languages != train.source))


def _shrink(sums: Floats, counts: Floats, noise: float, prior: float) -> tuple[Floats, float]:
    """The posterior means of normal effects, and of their common mean, whose `prior` deviation is given.

    The effects' spread is not estimated but averaged over, since a handful of places says little about it.
    """
    seen = counts > 0
    means, errors, spreads = sums[seen] / counts[seen], noise / counts[seen], SPREADS[:, None] ** 2
    precisions = 1 / (spreads + errors)
    damping = 1 + prior**2 * precisions.sum(axis=1)
    common = prior**2 * (precisions @ means) / damping
    misfit = precisions @ means**2 - common * (precisions @ means)
    likelihood = (np.log(precisions).sum(axis=1) - np.log(damping) - misfit) / 2
    weights = np.exp(likelihood - likelihood.max())
    weights /= weights.sum()
    usual = float(weights @ common)
    effects = np.full(sums.shape, usual)
    effects[seen] = weights @ (common[:, None] + spreads * precisions * (means - common[:, None]))
    return effects, usual


def _with_unseen(table: PlaceTable, train: Matrix, usual: float) -> PlaceTable:
    """Adds the places that have no training question, and whose language was local to some that have.

    Their advantage lies halfway between that language's and the `usual` one of all local languages.
    """
    unseen = np.array(sorted({it for _, it in countries.names(ENGLISH)} - set(table.places)), dtype=object)
    homes = table.local.sum(axis=0)
    local = own_languages(train, unseen) & (homes > 0)
    kept = local.any(axis=1)
    guess = ((table.advantages * table.local).sum(axis=0) / np.maximum(homes, 1) + usual) / 2
    added = (0, int(kept.sum()))
    return PlaceTable(
        (*table.places, *unseen[kept]),
        np.vstack([table.advantages, guess * local[kept]]),
        np.vstack([table.local, local[kept]]),
        np.pad(table.ease, added),
        np.pad(table.questions, added),
    )
