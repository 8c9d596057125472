"""Intervals that treat a group of questions, not a question, as the unit of chance.

Groups are resampled by the jackknife, which needs no seed and, with Student's t, stays wide enough for
a dozen large groups, where the bootstrap does not.
"""

import math
from collections.abc import Mapping

import numpy as np
from scipy.special import betaincinv, ndtri, stdtr, stdtrit

from lsk_tui.analysis.matrix import Flags, Floats, Ints
from lsk_tui.events import T
from lsk_tui.records import Difference, Estimate

ALPHA = 0.05
TAIL = ALPHA / 2
ENOUGH_DIFFERING = 25  # the usual bound above which McNemar's test needs no exact form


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
