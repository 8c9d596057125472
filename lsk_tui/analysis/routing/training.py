"""Everything that is learned from training rows, each part fitted when first needed and only once."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from operator import attrgetter

import numpy as np

from lsk_tui.analysis.matrix import NO_PLACE, Floats, Ints, Matrix, language_accuracy, language_order
from lsk_tui.analysis.routing import candidates
from lsk_tui.analysis.routing.by_place import fit_table
from lsk_tui.analysis.routing.candidates import Beliefs, Candidate, Problem
from lsk_tui.analysis.routing.cascade import Policy, fit_policy
from lsk_tui.analysis.routing.clusters import Clusters, fit_clusters, themes
from lsk_tui.analysis.routing.language_map import LanguageMap, Origin
from lsk_tui.analysis.routing.results import Clustering
from lsk_tui.analysis.routing.router import Features, Router, fit_subject
from lsk_tui.analysis.statistics import standard_errors_ahead

FOLDS = 5
MIN_GROUPS = 10
CLUSTER_COUNTS = (12, 48)
# With fewer rows to a cluster on average, its scores would be shrunk to nothing.
CLUSTER_ROWS = 15
# How far ahead of no routing, in standard errors, a router must be in cross-validation.
CLEAR_LEAD = 1.645
# The share of questions on which a rival may come closer to the best language than its `margin`.
CLOSEST_SHARE = 0.05


class Training:
    """What is learned from some training rows. It never sees a held-out answer."""

    def __init__(self, rows: Matrix) -> None:
        self.rows = rows
        self._clusters: dict[tuple[Clustering, int], Clusters] = {}

    @cached_property
    def beliefs(self) -> Beliefs:
        return Beliefs(self.rows)

    @cached_property
    def standing(self) -> tuple[Floats, Ints]:
        """Each language's accuracy over all questions, and the columns best first.

        Those that were not asked nearly everywhere come last, and have no say in the others' accuracy.
        """
        common = self.rows.only(self.rows.general)
        if self.rows.full.all():
            cells = common.correct, common.present
            return language_accuracy(*cells), language_order(*cells)
        beliefs = self.beliefs if common is self.rows else Beliefs(common)
        overall = beliefs.expected(common).mean(axis=0)
        return overall, np.lexsort((-overall, ~self.rows.general))

    @property
    def order(self) -> Ints:
        return self.standing[1]

    @property
    def router(self) -> Router:
        return self._routing[0]

    @property
    def margin(self) -> float:
        """How far the best router, used or not, puts the best language ahead on nearly every question.

        It is 0 where no router was tried, or one could have overlooked a language that was asked locally.
        """
        if self.rows.group_count < MIN_GROUPS or not self.rows.general.all():
            return 0.0
        expected, best = self._routing[1], self.order[0]
        leads = expected[:, best] - np.delete(expected, best, axis=1).max(axis=1)
        return max(float(np.quantile(leads, CLOSEST_SHARE)), 0.0)

    @cached_property
    def policy(self) -> Policy:
        """The cascade's rule. It is fitted on full rows, since a cascade may ask any language."""
        router, expected = self._routing
        if not router.routes:
            expected = router.scored(np.zeros((len(self.rows), 1)))
        return fit_policy(self.rows.take(self.rows.full), router, expected[self.rows.full])

    def clusters(self, clustering: Clustering, count: int) -> Clusters:
        key = clustering, count if clustering == "kmeans" else 0
        if key not in self._clusters:
            self._clusters[key] = fit_clusters(self.rows, clustering, count)
        return self._clusters[key]

    def language_map(self, name: str, origin: Origin, fingerprints: frozenset[str]) -> LanguageMap:
        clusters = self.clusters(origin.clustering, origin.clusters)
        texts, copies = np.unique(self.rows.texts, return_inverse=True)
        right, asked = np.zeros((2, len(texts), len(self.rows.languages)))
        np.add.at(right, copies, self.rows.correct)
        np.add.at(asked, copies, self.rows.present)
        return LanguageMap(
            name=name,
            origin=origin,
            languages=self.rows.languages,
            router=self.router,
            policy=self.policy,
            clusters=clusters,
            themes=themes(self.rows, clusters),
            texts=tuple(texts),
            outcomes=np.where(asked > 0, right / np.maximum(asked, 1), -1).astype(np.float32),
            fingerprints=fingerprints,
        )

    @cached_property
    def _routing(self) -> tuple[Router, Floats]:
        """`auto`: the router that cross-validates best on training rows, or none unless it clearly wins.

        It comes with the best candidate's out-of-fold expected accuracy by training question and language.
        """
        train, plain = self.rows, self._plain
        if train.group_count < MIN_GROUPS or not (tried := list(self._tried())):
            return plain, plain.scored(np.zeros((len(train), 1)))
        router, expected = min(tried, key=lambda it: self._loss(it[1])) if len(tried) > 1 else tried[0]
        right, baseline = train.right_in_first(plain.orders(expected)), train.right_in_first(plain.order)
        gain = float(right.mean() - baseline.mean())
        wins = standard_errors_ahead(right, baseline, train.group_numbers) >= CLEAR_LEAD
        return replace(router if wins else plain, gain=gain), expected

    @cached_property
    def _plain(self) -> Router:
        """The router that does not route. A language not asked everywhere starts level with the best."""
        train, (overall, order) = self.rows, self.standing
        return Router(
            overall=np.where(train.general, overall, overall[order[0]]),
            order=order,
            eligible=train.general,
            features=Features("none", np.zeros((0, train.vectors.shape[1])), np.zeros(0)),
            weights=np.zeros((0, len(order))),
            offset=np.zeros(len(order)),
            gain=0.0,
            subject=fit_subject(train, np.unique(train.texts, return_index=True)[1]),
        )

    def _tried(self) -> Iterator[tuple[Router, Floats]]:
        """The router by place and the best one on embeddings, each with its out-of-fold expected accuracy."""
        train, plain, folds = self.rows, self._plain, self.rows.folds(FOLDS)
        if len(train.languages) > 1 and (train.places != NO_PLACE).any():
            expected = np.zeros(train.correct.shape)
            for rows in folds:
                table = fit_table(train.take(~rows), plain.overall, plain.eligible)
                expected[rows] = plain.scored(*table.look_up(train.places[rows]))
            table = fit_table(train, plain.overall, plain.eligible)
            yield replace(plain, features=replace(plain.features, kind="places"), table=table), expected
        if plain.eligible.sum() > 1:
            best = self._best_candidate(Problem(train.only(plain.eligible), plain.overall, folds))
            router = replace(plain, features=best.features, weights=best.weights, offset=best.offset)
            yield router, plain.scored(best.held_out)

    def _loss(self, expected: Floats) -> float:
        """How poor a router is: by squared error or, where cells were chosen, by beliefs about its choices.

        An error on chosen cells alone would not count a poor choice against it, since that was never asked.
        """
        train, plain = self.rows, self._plain
        if not train.full.all():
            firsts = plain.orders(expected)[:, :1]
            return -float(np.take_along_axis(self.beliefs.expected(train), firsts, axis=1).sum())
        # Advantages less each question's mean, so that a language that is not chosen counts as average.
        chosen = np.isfinite(expected)
        advantages = np.where(chosen, expected - plain.overall, 0)
        centred = advantages - advantages.sum(axis=1, keepdims=True) / chosen.sum(axis=1, keepdims=True)
        return Problem(train, plain.overall, folds=()).error(chosen * centred)

    def _best_candidate(self, problem: Problem) -> Candidate:
        """The candidate with the least cross-validated squared error. Accuracy is left to test the winner."""
        train, error = self.rows, attrgetter("error")
        views = candidates.embedding_features(train.vectors, train.group_numbers)
        linear = min((candidates.ridge(view, problem) for view in views), key=error)
        found = [linear]
        for count in CLUSTER_COUNTS:
            if len(train) >= count * CLUSTER_ROWS:
                centres = self.clusters("kmeans", count).centres
                features = Features("clusters", centres, np.zeros(len(centres), np.float32))
                found.append(candidates.ridge(features, problem))
        if linear.error < problem.error(np.zeros_like(linear.held_out)):
            found.append(candidates.experts(linear.features, problem))
        return min(found, key=error)
