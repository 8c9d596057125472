"""Intervals and tests that treat a group of questions, not a question, as the unit of chance.

Groups are resampled by the jackknife, which needs no seed and, with Student's t, stays wide enough for
a dozen large groups, where the bootstrap does not.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np
from scipy.special import betaincinv, ndtri, stdtr, stdtrit

from lsk_tui.analysis.matrix import Flags, Floats, Ints
from lsk_tui.events import T
from lsk_tui.records import Difference, Estimate

ALPHA = 0.05
TAIL = ALPHA / 2
ENOUGH_DIFFERING = 25  # the usual bound above which McNemar's test needs no exact form
FEWEST_RANKED = 10  # questions in a group that is ranked
EDGE = 1 - 1e-9  # the largest change that can be tested


def fold_inflation(folds: int | None) -> float:
    """How much cross-validation widens a learned method's variance, since its folds share training rows.

    This is Nadeau and Bengio's correction: 1/k + 1/(k-1) in place of 1/k.
    """
    return 1.0 if folds is None else 1 + folds / (folds - 1)


def jackknife(values: Floats | Flags, groups: Ints) -> tuple[float, float]:
    """The variance of the mean when each group is left out in turn, and its degrees of freedom."""
    sizes = np.bincount(groups)
    sums = np.bincount(groups, weights=values)[sizes > 0]
    sizes = sizes[sizes > 0]
    if len(sizes) < 2:
        return math.inf, 1.0
    without = (sums.sum() - sums) / (len(values) - sizes)
    variance = (len(sizes) - 1) * np.mean((without - values.mean()) ** 2)
    effective_groups = len(values) ** 2 / np.sum(sizes.astype(float) ** 2)
    return float(variance), max(float(effective_groups) - 1, 1.0)


def accuracy(correct: Flags, groups: Ints, inflation: float = 1.0) -> Estimate:
    """Korn and Graubard's interval: Clopper and Pearson's, at the groups' effective sample size."""
    share = float(correct.mean())
    variance, freedom = jackknife(correct, groups)
    if math.isinf(variance):
        return Estimate(share, 0.0, 1.0)
    if share in (0, 1):
        effective = freedom + 1
    else:
        effective = share * (1 - share) / max(variance, share * (1 - share) / len(correct))
    effective *= (ndtri(1 - TAIL) / _quantile(freedom)) ** 2 / inflation
    right, wrong = share * effective, (1 - share) * effective
    low = float(betaincinv(right, wrong + 1, TAIL)) if right else 0.0
    high = float(betaincinv(right + 1, wrong, 1 - TAIL)) if wrong else 1.0
    return Estimate(share, low, high)


def difference(first: Flags | Floats, second: Flags, groups: Ints, inflation: float = 1.0) -> Difference:
    """The first's accuracy minus the second's on the same questions."""
    gains = first.astype(float) - second
    gain = float(gains.mean())
    variance, freedom = jackknife(gains, groups)
    independent = float(gains.var()) / len(gains)
    # As if one more question had gone each way, so that a few lucky questions are not taken for certainty.
    error = math.sqrt((max(variance, independent) + 2 / len(gains) ** 2) * inflation)
    return _interval(gain, error, freedom, continuity=0.5 / len(gains))


def paired(first: Flags | Floats, second: Flags, groups: Ints) -> Difference:
    """As `difference`, but where enough groups differ to do without its guards, the plain paired interval."""
    gains = first.astype(float) - second
    variance, freedom = jackknife(gains, groups)
    if np.count_nonzero(np.bincount(groups, weights=gains)) < ENOUGH_DIFFERING or not gains.var():
        return difference(first, second, groups)
    return _interval(float(gains.mean()), math.sqrt(max(variance, float(gains.var()) / len(gains))), freedom)


def standard_errors_ahead(first: Flags, second: Flags, groups: Ints) -> float:
    """The first's lead over the second, in standard errors."""
    gains = first.astype(float) - second
    return float(gains.mean()) / math.sqrt(jackknife(gains, groups)[0] + 2 / len(gains) ** 2)


def holm(p_values: Mapping[T, float]) -> dict[T, float]:
    """Adjusted p-values that bound the chance of any false claim."""
    adjusted, highest = {}, 0.0
    for rank, key in enumerate(sorted(p_values, key=p_values.__getitem__)):
        adjusted[key] = highest = min(1.0, max(highest, (len(p_values) - rank) * p_values[key]))
    return adjusted


def _interval(gain: float, error: float, freedom: float, continuity: float = 0.0) -> Difference:
    half = _quantile(freedom) * error + continuity
    p_value = 2 * float(stdtr(freedom, -max(abs(gain) - continuity, 0) / error))
    return Difference(gain, max(gain - half, -1.0), min(gain + half, 1.0), p_value)


def _quantile(freedom: float) -> float:
    return float(stdtrit(freedom, 1 - TAIL))


def rows_by_label(labels: Iterable[str]) -> dict[str, Ints]:
    members = defaultdict(list)
    for row, label in enumerate(labels):
        members[label].append(row)
    return {label: np.array(rows) for label, rows in members.items()}


def judge_groups(values: Floats, related: Ints, members: dict[str, Ints]) -> dict[str, tuple[float, bool]]:
    """For each named group that is large enough, its shrunk mean and whether it differs from the rest.

    No group counts as steadier than the whole, since ten questions may all go one way by luck.
    """
    large = {name: rows for name, rows in members.items() if name and len(rows) >= FEWEST_RANKED}
    overall, spread = float(values.mean()), float(values.var())
    if not spread:
        return dict.fromkeys(large, (overall, False))
    whole = jackknife(values, related)[0]
    means, variances, p_values = [], [], {}
    for name, rows in large.items():
        own, freedom = jackknife(values[rows], related[rows])
        mean, variance = float(values[rows].mean()), max(own, spread / len(rows))
        share = len(rows) / len(values)
        # The variance of a part's mean less the whole's.
        apart = (1 - 2 * share) * variance + whole if share < 0.5 else (1 - share) * variance
        distance = abs(mean - overall) / math.sqrt(apart) if 0 < apart < math.inf else 0.0
        means.append(mean)
        variances.append(variance)
        p_values[name] = 2 * float(stdtr(freedom, -distance))
    between, adjusted = _between(np.array(means), np.array(variances)), holm(p_values)
    return {
        name: (overall + (mean - overall) * between / (between + variance), adjusted[name] < ALPHA)
        for name, mean, variance in zip(large, means, variances, strict=True)
    }


def _between(means: Floats, variances: Floats) -> float:
    """The variance of the groups' true means, by DerSimonian and Laird's method of moments."""
    weights = 1 / variances
    if np.count_nonzero(weights) < 2:
        return 0.0
    scatter = weights @ (means - np.average(means, weights=weights)) ** 2
    excess = scatter - (np.count_nonzero(weights) - 1)
    return max(0.0, float(excess / (weights.sum() - weights @ weights / weights.sum())))


class ScoreTest:
    """Tango's score test for paired proportions, widened where related questions change together.

    It takes the variance that the tested change would cause. The observed variance would pass a harmed model
    too often, because a sample in which few answers happened to flip also looks precise.
    """

    def __init__(self, gains: Floats, groups: Ints) -> None:
        self._count, self._up, self._down = len(gains), int(np.sum(gains > 0)), int(np.sum(gains < 0))
        variance, self._freedom = jackknife(gains, groups)
        independent = float(gains.var()) / len(gains)
        self._inflation = max(1, variance / independent if independent else 1)
        if math.isinf(variance):  # a single group
            self._inflation = math.inf

    def below(self, change: float, continuity: float = 0.5) -> float:
        """The p-value for the true change being below this one."""
        return float(stdtr(self._freedom, self._score(change, continuity)))

    def above(self, change: float) -> float:
        return float(stdtr(self._freedom, -self._score(change, -0.5)))

    def interval(self) -> tuple[float, float]:
        from scipy.optimize import brentq  # slow to load

        bound, seen = _quantile(self._freedom), (self._up - self._down) / self._count

        def end(side: int) -> float:
            def excess(change: float) -> float:
                return -side * self._score(change, side / 2) - bound

            if excess(side * EDGE) <= 0:
                return side
            return float(brentq(excess, np.clip(seen, -EDGE, EDGE), side * EDGE))

        return end(-1), end(1)

    def _score(self, change: float, continuity: float) -> float:
        count, up, down = self._count, self._up, self._down
        linear = (2 * count - up + down) * change - up - down
        root = math.sqrt(max(0, linear**2 + 8 * count * down * change * (1 - change)))
        # Twice the likeliest share of answers that become wrong, if `change` is true.
        flips = (root - linear) / (2 * count)
        variance = count * max(flips + change * (1 - change), 1e-12) * self._inflation
        return (up - down + continuity - count * change) / math.sqrt(variance)
