"""How likely each language is to be right on a question, and how sure that is: a Bayesian ridge fit.

It conditions on the question, so it is not misled when languages were asked where they looked good.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lsk_tui.analysis.matrix import NO_PLACE, Floats, Matrix, Texts
from lsk_tui.analysis.routing.by_place import own_languages
from lsk_tui.analysis.routing.candidates import embedding_features
from lsk_tui.analysis.routing.router import Features

AXES, MOST_PLACES = 48, 64
# Prior standard deviations of a language's advantage: overall, by embedding, by place, and in its own place.
OVERALL, EMBEDDING, PLACE, HOME = 0.2, 0.12, 0.05, 0.15
# The variances of a cell's own luck and of its question's ease.
LUCK, EASE = 0.18, 0.06
PASSES = 4
# Of the standard deviation, in a draw. The luckiest of 15 rivals is far out, so whole draws explore too much.
BOLDNESS = 0.5


@dataclass(frozen=True, eq=False)
class Beliefs:
    """Each language has `weights` on the features, and their `covariances`."""

    views: tuple[Features, ...]
    places: Texts
    weights: Floats
    covariances: Floats

    @classmethod
    def of(cls, train: Matrix) -> Self:
        views = tuple(embedding_features(train.vectors, train.group_numbers, AXES))
        names, counts = np.unique(train.places[train.places != NO_PLACE], return_counts=True)
        places = names[np.argsort(-counts, kind="stable")[:MOST_PLACES]]
        design = _design(views, places, train)
        priors = np.full((len(train.languages), design.shape[1]), EMBEDDING / np.sqrt(len(views)))
        priors[:, 0] = OVERALL
        priors[:, 1 : 1 + len(places)] = np.where(own_languages(train, places).T, HOME, PLACE)
        grams = np.array([design[rows].T @ design[rows] for rows in train.present.T]) / LUCK
        covariances = np.linalg.inv(grams + np.eye(design.shape[1]) / priors[:, None] ** 2)
        usual = train.correct.sum() / train.present.sum()
        ease: Floats = np.zeros((len(train), 1))
        for _ in range(PASSES):  # the languages' weights and the questions' ease, each given the other
            moments = ((train.correct - usual - ease) * train.present).T @ design / LUCK
            weights = (covariances @ moments[..., None])[..., 0]
            left = (train.correct - usual - design @ weights.T) * train.present
            ease = left.sum(axis=1, keepdims=True) / (train.present.sum(axis=1, keepdims=True) + LUCK / EASE)
        weights[:, 0] += usual
        return cls(views, places, weights, covariances)

    def expected(self, rows: Matrix) -> Floats:
        return _design(self.views, self.places, rows) @ self.weights.T

    def drawn(self, rows: Matrix, rng: np.random.Generator) -> Floats:
        """A guess at each cell's accuracy, further from what is expected where there is less evidence."""
        design = _design(self.views, self.places, rows)
        variances = np.array([np.sum(design @ it * design, axis=1) for it in self.covariances]).T
        return np.asarray(rng.normal(design @ self.weights.T, BOLDNESS * np.sqrt(variances)))


def _design(views: tuple[Features, ...], places: Texts, rows: Matrix) -> Floats:
    columns = np.ones((len(rows), 1)), rows.places[:, None] == places, *(it.of(rows.vectors) for it in views)
    return np.hstack(columns)
