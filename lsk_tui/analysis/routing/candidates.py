"""The models that predict every language's advantage on a question from its embedding."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from lsk_tui.analysis.matrix import NO_PLACE, Flags, Floats, Ints, Matrix
from lsk_tui.analysis.routing.by_place import own_languages
from lsk_tui.analysis.routing.router import Features, softmax

# For features whose squares sum to about 1, as a cluster's indicator or a scaled embedding does.
PENALTIES = (0.5, 1.4, 4.0, 11.0, 32.0, 90.0, 256.0)
MAX_AXES = 256
# The first guess at how much more often an expert language is right; cross-validation then corrects it.
LIFT = 0.3
# Divided among the languages, since each one's gate then rests on fewer questions.
GATE_PENALTY = 10.0
STEPS = 25
MOMENTUM = 0.75
CURVATURE = 0.1
AXES, MOST_PLACES = 48, 64
# Prior standard deviations of a language's advantage: overall, by embedding, by place, and in its own place.
OVERALL, EMBEDDING, PLACE, HOME = 0.2, 0.12, 0.05, 0.15
# The variances of a cell's own luck and of its question's ease.
LUCK, EASE = 0.18, 0.06
PASSES = 4
# Of the standard deviation, in a draw. The luckiest of 15 rivals is far out, so whole draws explore too much.
BOLDNESS = 0.5


class Problem:
    """The regression that every candidate solves: `advantages` from `vectors`, cross-validated in `folds`.

    An advantage is a cell's grade less its language's accuracy and its row's mean.
    """

    def __init__(self, train: Matrix, overall: Floats, folds: Sequence[Flags]) -> None:
        self.vectors, self.present, self.folds = train.vectors, train.present, folds
        left = (train.correct - overall) * train.present
        ease = left.sum(axis=1, keepdims=True) / train.present.sum(axis=1, keepdims=True).clip(1)
        self.advantages: Floats = ((left - ease) * train.present).astype(np.float32)

    def error(self, held_out: Floats) -> float:
        """The squared error after centring each row, since a question's difficulty is not predicted."""
        return self.spread(held_out - self.advantages)

    def spread(self, values: Floats) -> float:
        """The sum of squares of the cells that are present, about their rows' means."""
        seen = values * self.present
        return float(np.sum(seen**2) - np.sum(seen.sum(axis=1) ** 2 / self.present.sum(axis=1).clip(1)))


@dataclass(frozen=True, eq=False)
class Candidate:
    """A router fitted on all training rows, with its out-of-fold predictions and their error."""

    features: Features
    weights: Floats
    offset: Floats
    held_out: Floats
    error: float


def embedding_features(vectors: Floats, groups: Ints, count: int = MAX_AXES) -> Iterator[Features]:
    """Two sets of principal components: the plain ones, and ones that discount variance within groups.

    The second helps when knowledge follows what a group's questions share (a template's topic) rather
    than what tells them apart (its country).
    """
    mean = vectors.mean(axis=0)
    centred = vectors - mean
    total = centred.T @ centred / len(vectors)
    yield _main_axes(total, np.eye(len(total), dtype=np.float32), mean, count)
    sizes = np.bincount(groups)
    sums = np.add.reduceat(centred[np.argsort(groups, kind="stable")], sizes.cumsum() - sizes)
    within = total - (sums.T / sizes.astype(np.float32)) @ sums / len(vectors)
    if np.trace(within) > np.trace(total) / 10:
        spreads, directions = np.linalg.eigh(within)
        yield _main_axes(total, directions / np.sqrt(1 + spreads.clip(0) / (2 * spreads.mean())), mean, count)


def _main_axes(covariance: Floats, metric: Floats, mean: Floats, count: int) -> Features:
    spreads, directions = np.linalg.eigh(metric.T @ covariance @ metric)
    axes = (metric @ directions[:, -count:]).T / np.sqrt(max(float(spreads.sum()), 1e-9))
    axes = axes.astype(np.float32)
    return Features("ridge", axes, -axes @ mean)


def ridge(features: Features, problem: Problem) -> Candidate:
    """Ridge regression at the best of `PENALTIES`. On cluster indicators, it is shrinkage of their means."""
    design, targets = features.of(problem.vectors), problem.advantages
    mean = design.mean(axis=0)
    design = design - mean
    gram, moment = design.T @ design, design.T @ targets
    identity = np.eye(len(mean), dtype=np.float32)
    held_out = np.zeros((len(PENALTIES), *targets.shape), np.float32)
    for rows in problem.folds:
        part = design[rows]
        other_gram, other_moment = gram - part.T @ part, moment - part.T @ targets[rows]
        for predictions, penalty in zip(held_out, PENALTIES, strict=True):
            predictions[rows] = part @ np.linalg.solve(other_gram + penalty * identity, other_moment)
    errors = [problem.error(predictions) for predictions in held_out]
    best = int(np.argmin(errors))
    weights = np.linalg.solve(gram + PENALTIES[best] * identity, moment)
    return Candidate(features, weights, -mean @ weights, held_out[best], errors[best])


def experts(features: Features, problem: Problem) -> Candidate:
    """A router that gives each question one hidden expert language, by a softmax of `features`.

    Ridge regression fits every language alone. Here they compete, so evidence for one expert counts
    against the rest, and a language that is never an expert stops adding noise.
    """
    design = np.hstack([features.of(problem.vectors), np.ones((len(problem.vectors), 1), np.float32)])
    used = np.array([*(~rows for rows in problem.folds), np.ones(len(design), bool)])
    gates = _fit_gates(design, problem, used[:, None, :].astype(np.float32))
    chances = softmax(gates @ design.T, axis=1)
    shifted = np.zeros_like(problem.advantages)
    for rows, fitted in zip(problem.folds, chances[:-1], strict=True):
        shifted[rows] = (fitted[:, rows] - fitted[:, ~rows].mean(axis=1, keepdims=True)).T
    spread = max(problem.spread(shifted), 1e-9)
    lift = min(max(float(np.sum(shifted * problem.advantages)) / spread, 0.0), 1.0)
    slopes, intercepts = gates[-1, :, :-1], gates[-1, :, -1]
    gate = Features("experts", slopes @ features.axes, slopes @ features.shifts + intercepts)
    weights, offset = lift * np.eye(len(slopes), dtype=np.float32), -lift * chances[-1].mean(axis=1)
    return Candidate(gate, weights, offset, lift * shifted, problem.error(lift * shifted))


def _fit_gates(design: Floats, problem: Problem, used: Floats) -> Floats:
    """The gates' weights, indexed by fit, language and feature. All sets of `used` rows are fitted at once.

    It maximises the penalised likelihood of the advantages by Nesterov's method. The features are
    uncorrelated, so scaling each one's step by its spread is nearly Newton's method.
    """
    advantages, present = problem.advantages.T, problem.present.T
    # Taking out a row's mean leaves this much of a cell's own lift and luck, beside a full row's.
    asked = present.sum(axis=0).clip(1)
    kept = (1 - 1 / asked) / (1 - 1 / max(asked.max(), 2))
    noise = max(float(np.sum(advantages**2) / max(np.sum(present * kept), 1)), 0.05)
    evidence = np.exp(present * LIFT * (advantages - LIFT / 2 * (1 - 1 / asked)) / noise).astype(np.float32)
    among = (present / asked).astype(np.float32)
    penalty = GATE_PENALTY / len(advantages)
    step = 1 / (CURVATURE * np.sum(design**2, axis=0) + penalty)
    gates = velocity = np.zeros((len(used), len(advantages), design.shape[1]), np.float32)
    counts = used.sum(axis=2, keepdims=True)
    for _ in range(STEPS):
        ahead = gates + MOMENTUM * velocity
        scores = (ahead.reshape(-1, design.shape[1]) @ design.T).reshape(*ahead.shape[:2], -1)
        prior = softmax(scores, axis=1)
        # A language's overall accuracy already includes the questions on which it is the expert.
        usual = LIFT**2 / noise * (prior @ used.transpose(0, 2, 1)) / counts
        posterior = prior * evidence * np.where(present, np.exp(usual - usual.transpose(0, 2, 1) @ among), 1)
        posterior /= posterior.sum(axis=1, keepdims=True)
        pull = (((posterior - prior) * used).reshape(-1, len(design)) @ design).reshape(ahead.shape)
        velocity = MOMENTUM * velocity + step * (pull - penalty * ahead)
        gates = gates + velocity
    return gates


class Beliefs:
    """How likely each language is to be right on a question, and how sure that is: a Bayesian ridge fit.

    It conditions on the question, so it is not misled when languages were asked where they looked good.
    """

    def __init__(self, train: Matrix) -> None:
        self._views = tuple(embedding_features(train.vectors, train.group_numbers, AXES))
        names, counts = np.unique(train.places[train.places != NO_PLACE], return_counts=True)
        self._places = places = names[np.argsort(-counts, kind="stable")[:MOST_PLACES]]
        design = self._design(train)
        priors = np.full((len(train.languages), design.shape[1]), EMBEDDING / np.sqrt(len(self._views)))
        priors[:, 0] = OVERALL
        priors[:, 1 : 1 + len(places)] = np.where(own_languages(train, places).T, HOME, PLACE)
        grams = np.array([design[rows].T @ design[rows] for rows in train.present.T]) / LUCK
        self._covariances = np.linalg.inv(grams + np.eye(design.shape[1]) / priors[:, None] ** 2)
        usual = train.correct.sum() / train.present.sum()
        ease: Floats = np.zeros((len(train), 1))
        for _ in range(PASSES):  # the languages' weights and the questions' ease, each given the other
            moments = ((train.correct - usual - ease) * train.present).T @ design / LUCK
            weights = (self._covariances @ moments[..., None])[..., 0]
            left = (train.correct - usual - design @ weights.T) * train.present
            ease = left.sum(axis=1, keepdims=True) / (train.present.sum(axis=1, keepdims=True) + LUCK / EASE)
        weights[:, 0] += usual
        self._weights: Floats = weights

    def expected(self, rows: Matrix) -> Floats:
        return self._design(rows) @ self._weights.T

    def drawn(self, rows: Matrix, rng: np.random.Generator) -> Floats:
        """A guess at each cell's accuracy, further from what is expected where there is less evidence."""
        design = self._design(rows)
        variances = np.array([np.sum(design @ it * design, axis=1) for it in self._covariances]).T
        return np.asarray(rng.normal(design @ self._weights.T, BOLDNESS * np.sqrt(variances)))

    def _design(self, rows: Matrix) -> Floats:
        embedded = (view.of(rows.vectors) for view in self._views)
        return np.hstack([np.ones((len(rows), 1)), rows.places[:, None] == self._places, *embedded])
