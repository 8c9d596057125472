"""A fitted `auto`: from a question's vector or place to each language's expected accuracy. NumPy only."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from lsk_tui.analysis.matrix import NEARLY_ALL, NO_PLACE, Flags, Floats, Ints, Matrix, Texts
from lsk_tui.languages import countries
from lsk_tui.records import ENGLISH

Kind: TypeAlias = Literal["none", "clusters", "ridge", "experts", "places"]

KINDS: dict[Kind, str] = {
    "none": "no routing",
    "clusters": "cluster scores shrunk toward each language's overall score",
    "ridge": "ridge regression on the embedding",
    "experts": "a mixture of expert languages, gated by the embedding",
    "places": "the place that the question names",
}
# The most training questions that a subject's threshold is measured on, and that are searched at a time.
SUBJECT_SAMPLE = 4000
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


@dataclass(frozen=True, eq=False)
class Features:
    """How a vector is described, from its products with `axes` plus `shifts`.

    "clusters" marks the largest of those, "experts" turns them into probabilities, and "ridge" keeps them.
    """

    kind: Kind
    axes: Floats
    shifts: Floats

    def of(self, vectors: Floats) -> Floats:
        scores = vectors @ self.axes.T + self.shifts
        if self.kind == "clusters":
            return np.asarray(np.eye(len(self.axes), dtype=np.float32)[scores.argmax(axis=1)])
        return softmax(scores, axis=1) if self.kind == "experts" else scores


def softmax(scores: Floats, axis: int) -> Floats:
    """Scores as probabilities. SciPy has this too, but using a map should not wait for it to load."""
    odds = np.exp(scores - scores.max(axis=axis, keepdims=True))
    return np.asarray(odds / odds.sum(axis=axis, keepdims=True))


@dataclass(frozen=True, eq=False)
class Subject:
    """The distinct training questions, and the cosine below which a question is far from them all."""

    vectors: Floats
    threshold: float

    def holds(self, vectors: Floats) -> Flags:
        """Which questions are on the subject. Most are near the first sample, and need no other."""
        near, stride = np.zeros(len(vectors), dtype=bool), _stride(self.vectors)
        for offset in range(stride):
            far, sample = np.flatnonzero(~near), self.vectors[offset::stride]
            for rows in np.array_split(far, len(far) // 1000 + 1):
                near[rows] = (vectors[rows] @ sample.T).max(axis=1) >= self.threshold
        return near


def _stride(vectors: Floats) -> int:
    return -(-len(vectors) // SUBJECT_SAMPLE)


@dataclass(frozen=True, eq=False)
class Router:
    """Expected accuracy is `overall` plus an advantage, from the question's features or from `table`.

    `order` ranks the languages when nothing is routed, and breaks ties. `eligible` languages were asked
    nearly everywhere; another is chosen only where it is local. `gain` is the best candidate's
    cross-validated gain, used or not.
    """

    overall: Floats
    order: Ints
    eligible: Flags
    features: Features
    weights: Floats
    offset: Floats
    gain: float
    subject: Subject
    table: PlaceTable | None = None

    @property
    def routes(self) -> bool:
        return self.features.kind != "none"

    def covers(self, vectors: Floats, places: Texts) -> Flags:
        """Which questions name a place that the table has, or else are on the subject."""
        covered = self.table.knows(places) if self.table else np.zeros(len(places), dtype=bool)
        covered[~covered] = self.subject.holds(vectors[~covered])
        return covered

    def expected(self, vectors: Floats, places: Texts, covered: Flags) -> Floats:
        """By question and language, and -inf where the language is not to be chosen.

        A question that is not `covered` gets the overall accuracies.
        """
        if self.table:
            advantages, local = self.table.look_up(places)
            return self.scored(advantages * covered[:, None], local)
        if not self.routes:
            return self.scored(np.zeros((len(places), 1)))
        return self.scored((self.features.of(vectors) @ self.weights + self.offset) * covered[:, None])

    def scored(self, advantages: Floats, local: Flags | bool = False) -> Floats:
        return np.where(self.eligible | local, self.overall + advantages, -np.inf)

    def orders(self, expected: Floats) -> Ints:
        """For each question the columns, highest first; equal ones follow `order`."""
        return self.order[np.argsort(-expected[:, self.order], axis=1, kind="stable")]


def fit_subject(train: Matrix, firsts: Ints) -> Subject:
    """The training questions, with the similarity that a new question needs to count as on their subject.

    The threshold is the 1st percentile of the questions' nearest-neighbour cosines, lowered by a quarter
    of its distance from the mean cosine. A question's own group is left out, since a new question has none.
    """
    vectors, groups = train.vectors[firsts], train.group_numbers[firsts]
    sample = np.random.default_rng(0).permutation(len(vectors))[:500]
    stride = _stride(vectors)
    cosines = vectors[sample] @ vectors[::stride].T
    others = groups[sample, None] != groups[::stride]
    if not others.any():
        return Subject(vectors, float(cosines.min()) / 2)
    sparsest = np.quantile(np.where(others, cosines, -1).max(axis=1), 0.01)
    return Subject(vectors, float(sparsest - abs(sparsest - cosines[others].mean()) / 4))
