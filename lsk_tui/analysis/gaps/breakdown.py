"""The gaps by topic, country or any other field, ranked so that small groups do not lead by luck."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import stdtr

from lsk_tui.analysis import statistics
from lsk_tui.analysis.gaps.answers import with_source
from lsk_tui.analysis.matrix import Floats, Ints, Matrix
from lsk_tui.analysis.records import Breakdown, Group
from lsk_tui.records import Difference

FEWEST = 10  # questions in a group that is ranked
MOST_GROUPS = 1000


def breakdown(matrix: Matrix, labels: Sequence[str], *, asked: bool) -> Breakdown:
    """Break a matrix of full rows down by `labels`, which has a value or an empty text for each row.

    The first language is the source language, or else the one whose accuracy is broken down.
    """
    others = [matrix.languages.index(code) for code in with_source(matrix)]
    right, counts = matrix.correct[:, 0], matrix.present[:, others].sum(axis=1)
    usable = matrix.present[:, 0] & ((counts > 0) | (not others))
    abroad = matrix.correct[:, others].sum(axis=1) / np.maximum(counts, 1)
    values = abroad - right if others else right.astype(float)

    members: defaultdict[str, list[int]] = defaultdict(list)
    for row in np.flatnonzero(usable).tolist():
        members[labels[row]].append(row)
    unlabelled = len(members.pop("", ()))
    rows_of = {name: np.array(rows) for name, rows in sorted(members.items())}
    groups = {}
    for name, rows in rows_of.items():
        related = matrix.group_numbers[rows]
        estimate = (
            statistics.paired(abroad[rows], right[rows], related)
            if others
            else statistics.accuracy(right[rows], related)
        )
        by_language = _gaps(matrix.take(rows)) if asked and len(rows) >= FEWEST else {}
        groups[name] = Group(name, len(rows), float(right[rows].mean()), estimate, gaps=by_language)
    large = {name: rows for name, rows in rows_of.items() if len(rows) >= FEWEST}
    judged = judge_groups(values, matrix.group_numbers, np.flatnonzero(usable), large)
    ranked = [replace(groups.pop(name), shrunk=it, stands_out=out) for name, (it, out) in judged.items()]
    ranked.sort(key=lambda group: (group.shrunk, group.estimate.value))
    overall = float(values[usable].mean())
    return Breakdown("gap" if others else "accuracy", overall, (*ranked, *groups.values()), unlabelled, asked)


def _gaps(matrix: Matrix) -> dict[str, Difference]:
    return {code: own.less(source) for code, (own, source) in with_source(matrix).items()}


def judge_groups(
    values: Floats, related: Ints, every: Ints, large: dict[str, Ints]
) -> dict[str, tuple[float, bool]]:
    """Each group's shrunk mean, and whether it differs from the other questions.

    No group counts as steadier than the whole, since ten questions may all go one way by luck.
    """
    overall, spread = float(values[every].mean()), float(values[every].var())
    if not spread:
        return dict.fromkeys(large, (overall, False))
    whole = statistics.jackknife(values[every], related[every])[0]
    means, variances, p_values = [], [], []
    for rows in large.values():
        own, freedom = statistics.jackknife(values[rows], related[rows])
        mean, variance, share = (
            float(values[rows].mean()),
            max(own, spread / len(rows)),
            len(rows) / len(every),
        )
        # The variance of a part's mean less the whole's.
        apart = (1 - 2 * share) * variance + whole if share < 0.5 else (1 - share) * variance
        distance = abs(mean - overall) / math.sqrt(apart) if 0 < apart < math.inf else 0.0
        means.append(mean)
        variances.append(variance)
        p_values.append(2 * float(stdtr(freedom, -distance)))
    between = _between(np.array(means), np.array(variances))
    return {
        name: (overall + (mean - overall) * between / (between + variance), p < statistics.ALPHA)
        for name, mean, variance, p in zip(large, means, variances, statistics.holm(p_values), strict=True)
    }


def _between(means: Floats, variances: Floats) -> float:
    """The variance of the groups' true means, by DerSimonian and Laird's method of moments."""
    weights = 1 / variances
    if np.count_nonzero(weights) < 2:
        return 0.0
    scatter = weights @ (means - np.average(means, weights=weights)) ** 2
    excess = scatter - (np.count_nonzero(weights) - 1)
    return max(0.0, float(excess / (weights.sum() - weights @ weights / weights.sum())))
