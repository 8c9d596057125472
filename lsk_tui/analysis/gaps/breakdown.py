"""The gaps by topic, country or any other field, ranked so that small groups do not lead by luck."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np
from scipy.special import stdtr

from lsk_tui.analysis import statistics
from lsk_tui.analysis.gaps.answers import with_source
from lsk_tui.analysis.matrix import Floats, Ints, Matrix
from lsk_tui.analysis.records import Breakdown, Group
from lsk_tui.records import Estimate

FEWEST = 10  # questions in a group that is ranked
MOST_GROUPS = 1000


def breakdown(matrix: Matrix, labels: Sequence[str], *, asked: bool) -> Breakdown:
    """Break a matrix of full rows down by `labels`, which has a value or an empty text for each row.

    The first language is the source language, or else the one whose accuracy is broken down.
    """
    others = [matrix.languages.index(code) for code in with_source(matrix)]
    usable = matrix.present[:, 0] & (matrix.present[:, others].any(axis=1) | (not others))
    matrix, members = matrix.take(usable), rows_by_label(compress(labels, usable))
    right, counts = matrix.correct[:, 0], matrix.present[:, others].sum(axis=1)
    abroad = matrix.correct[:, others].sum(axis=1) / np.maximum(counts, 1)
    values = abroad - right if others else right.astype(float)

    unlabelled = len(members.pop("", ()))
    members = dict(sorted(members.items()))
    judged = judge_groups(values, matrix.group_numbers, members)
    groups = []
    for name, rows in members.items():
        related = matrix.group_numbers[rows]
        if others:
            estimate: Estimate = statistics.paired(abroad[rows], right[rows], related)
        else:
            estimate = statistics.accuracy(right[rows], related)
        pairs = with_source(matrix.take(rows)) if asked and name in judged else {}
        gaps = {code: own.less(source) for code, (own, source) in pairs.items()}
        shrunk, stands_out = judged.get(name, (None, False))
        groups.append(Group(name, len(rows), float(right[rows].mean()), estimate, shrunk, stands_out, gaps))
    groups.sort(key=lambda it: (math.inf, 0) if it.shrunk is None else (it.shrunk, it.estimate.value))
    return Breakdown("gap" if others else "accuracy", float(values.mean()), tuple(groups), unlabelled, asked)


def rows_by_label(labels: Iterable[str]) -> dict[str, Ints]:
    members = defaultdict(list)
    for row, label in enumerate(labels):
        members[label].append(row)
    return {label: np.array(rows) for label, rows in members.items()}


def judge_groups(values: Floats, related: Ints, members: dict[str, Ints]) -> dict[str, tuple[float, bool]]:
    """For each named group that is large enough, its shrunk mean and whether it differs from the rest.

    No group counts as steadier than the whole, since ten questions may all go one way by luck.
    """
    large = {name: rows for name, rows in members.items() if name and len(rows) >= FEWEST}
    overall, spread = float(values.mean()), float(values.var())
    if not spread:
        return dict.fromkeys(large, (overall, False))
    whole = statistics.jackknife(values, related)[0]
    means, variances, p_values = [], [], {}
    for name, rows in large.items():
        own, freedom = statistics.jackknife(values[rows], related[rows])
        mean, variance = float(values[rows].mean()), max(own, spread / len(rows))
        share = len(rows) / len(values)
        # The variance of a part's mean less the whole's.
        apart = (1 - 2 * share) * variance + whole if share < 0.5 else (1 - share) * variance
        distance = abs(mean - overall) / math.sqrt(apart) if 0 < apart < math.inf else 0.0
        means.append(mean)
        variances.append(variance)
        p_values[name] = 2 * float(stdtr(freedom, -distance))
    between, adjusted = _between(np.array(means), np.array(variances)), statistics.holm(p_values)
    return {
        name: (overall + (mean - overall) * between / (between + variance), adjusted[name] < statistics.ALPHA)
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
