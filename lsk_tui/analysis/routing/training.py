"""Everything that is learned from training rows, each part fitted when first needed and only once."""

from functools import cached_property

import numpy as np

from lsk_tui.analysis.matrix import Floats, Ints, Matrix
from lsk_tui.analysis.routing.auto import fit_router
from lsk_tui.analysis.routing.beliefs import standing
from lsk_tui.analysis.routing.cascade import Policy, fit_policy
from lsk_tui.analysis.routing.clusters import Clusters, fit_clusters
from lsk_tui.analysis.routing.language_map import LanguageMap, Origin
from lsk_tui.analysis.routing.results import Clustering
from lsk_tui.analysis.routing.router import Router
from lsk_tui.analysis.routing.themes import themes


class Training:
    """It is given training rows only, so no held-out answer can reach anything that it chooses."""

    def __init__(self, rows: Matrix) -> None:
        self.rows = rows
        self._clusters: dict[tuple[Clustering, int], Clusters] = {}

    @cached_property
    def order(self) -> Ints:
        """The languages, best first."""
        return standing(self.rows)[1]

    @property
    def router(self) -> Router:
        return self._routing[0]

    @cached_property
    def policy(self) -> Policy:
        """From full rows, since a cascade may ask any language."""
        router, expected = self._routing
        return fit_policy(self.rows.take(self.rows.full), router, expected[self.rows.full])

    def clusters(self, clustering: Clustering, count: int) -> Clusters:
        key = clustering, count if clustering == "kmeans" else 0
        if key not in self._clusters:
            self._clusters[key] = fit_clusters(self.rows, clustering, count)
        return self._clusters[key]

    def language_map(
        self, name: str, origin: Origin, clusters: Clusters, fingerprints: frozenset[str]
    ) -> LanguageMap:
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
        return fit_router(self.rows, lambda count: self.clusters("kmeans", count))
