"""A fitted `auto`: from a question's vector or place to each language's expected accuracy. NumPy only."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from lsk_tui.analysis.matrix import Flags, Floats, Ints, Matrix, Texts
from lsk_tui.analysis.routing.by_place import PlaceTable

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
