"""`auto`: the router that cross-validates best on training rows, or none unless it clearly wins."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from operator import attrgetter

import numpy as np

from lsk_tui.analysis.matrix import NO_PLACE, Floats, Matrix, right_in_first
from lsk_tui.analysis.routing import candidates
from lsk_tui.analysis.routing.beliefs import Beliefs, standing
from lsk_tui.analysis.routing.by_place import fit_table
from lsk_tui.analysis.routing.candidates import Candidate, Problem
from lsk_tui.analysis.routing.clusters import Clusters
from lsk_tui.analysis.routing.router import Features, Router, fit_subject
from lsk_tui.analysis.statistics import standard_errors_ahead

FOLDS = 5
MIN_GROUPS = 10
CLUSTER_COUNTS = (12, 48)
# With fewer rows to a cluster on average, its scores would be shrunk to nothing.
CLUSTER_ROWS = 15
# How far ahead of no routing, in standard errors, a router must be in cross-validation.
CLEAR_LEAD = 1.645


def fit_router(train: Matrix, kmeans: Callable[[int], Clusters]) -> tuple[Router, Floats]:
    """The router, and its out-of-fold expected accuracy for each training question and language."""
    plain = _plain(train)
    unrouted = plain.scored(np.zeros((len(train), 1)))
    tried = list(_tried(train, plain, kmeans)) if train.group_count >= MIN_GROUPS else []
    if not tried:
        return plain, unrouted
    router, expected = _better(train, plain, tried)
    right, baseline = right_in_first(train, plain.orders(expected)), right_in_first(train, plain.order)
    gain = float(right.mean() - baseline.mean())
    if standard_errors_ahead(right, baseline, train.group_numbers) < CLEAR_LEAD:
        return replace(plain, gain=gain), unrouted
    return replace(router, gain=gain), expected


def _plain(train: Matrix) -> Router:
    """No routing. A language that was not asked everywhere starts level with the best one that was."""
    width, dimensions = len(train.languages), train.vectors.shape[1]
    overall, order = standing(train)
    return Router(
        overall=np.where(train.general, overall, overall[order[0]]),
        order=order,
        eligible=train.general,
        features=Features("none", np.zeros((0, dimensions)), np.zeros(0)),
        weights=np.zeros((0, width)),
        offset=np.zeros(width),
        gain=0.0,
        subject=fit_subject(train, np.unique(train.texts, return_index=True)[1]),
    )


def _tried(
    train: Matrix, plain: Router, kmeans: Callable[[int], Clusters]
) -> Iterator[tuple[Router, Floats]]:
    """The router by place and the best one on embeddings, each with its out-of-fold expected accuracies."""
    if len(train.languages) > 1 and (train.places != NO_PLACE).any():
        expected, fold_of = np.zeros(train.correct.shape), train.folds(FOLDS)
        for rows in (fold_of == fold for fold in range(FOLDS)):
            table = fit_table(train.take(~rows), plain.overall, plain.eligible)
            expected[rows] = plain.scored(*table.look_up(train.places[rows]))
        table = fit_table(train, plain.overall, plain.eligible)
        yield replace(plain, features=replace(plain.features, kind="places"), table=table), expected
    if plain.eligible.sum() > 1:
        best = _best_candidate(train, Problem.of(train.only(plain.eligible), plain.overall, FOLDS), kmeans)
        router = replace(plain, features=best.features, weights=best.weights, offset=best.offset)
        yield router, plain.scored(best.held_out)


def _better(train: Matrix, plain: Router, tried: list[tuple[Router, Floats]]) -> tuple[Router, Floats]:
    """By squared error; or, where cells were chosen, by what all the evidence says of each one's choices.

    An error on chosen cells alone would not count a poor choice against a router, since it was never asked.
    """
    if train.full.all() or len(tried) == 1:
        problem = Problem.of(train, plain.overall, FOLDS)
        return min(tried, key=lambda it: problem.error(_advantages(it[1], plain.overall)))
    believed = Beliefs.of(train).expected(train)
    return max(tried, key=lambda it: np.take_along_axis(believed, plain.orders(it[1])[:, :1], axis=1).sum())


def _advantages(expected: Floats, overall: Floats) -> Floats:
    """Less each question's mean, so that a language which is not to be chosen counts as an average one."""
    chosen = np.isfinite(expected)
    advantages = np.where(chosen, expected - overall, 0)
    return np.asarray(
        chosen * (advantages - advantages.sum(axis=1, keepdims=True) / chosen.sum(axis=1)[:, None])
    )


def _best_candidate(train: Matrix, problem: Problem, kmeans: Callable[[int], Clusters]) -> Candidate:
    """The candidate with the least cross-validated squared error. Accuracy is kept for testing the winner."""
    error = attrgetter("error")
    views = candidates.embedding_features(train.vectors, train.group_numbers)
    linear = min((candidates.ridge(view, problem) for view in views), key=error)
    found = [linear]
    for count in CLUSTER_COUNTS:
        if len(train) >= count * CLUSTER_ROWS:
            found.append(candidates.ridge(candidates.cluster_features(kmeans(count).centres), problem))
    if linear.error < problem.error(np.zeros_like(linear.held_out)):
        found.append(candidates.experts(linear.features, problem))
    return min(found, key=error)
