"""A map: all that is needed to route a new question and to say why. Using one needs only NumPy."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from lsk_tui.analysis.matrix import ENOUGH_CELLS, NO_PLACE, Floats, Texts
from lsk_tui.analysis.routing.cascade import Cascade, Policy
from lsk_tui.analysis.routing.clusters import Clusters
from lsk_tui.analysis.routing.confidence import Calibration
from lsk_tui.analysis.routing.results import Clustering, Theme
from lsk_tui.analysis.routing.router import KINDS, Router
from lsk_tui.conditions import Conditions
from lsk_tui.languages.places import place_in
from lsk_tui.records import ENGLISH, Neighbour

NEIGHBOURS = 3


@dataclass(frozen=True)
class Origin:
    """Where a map comes from. `clusters` is the k that was asked for; `questions` counts training ones."""

    dataset: str
    model: str
    model_id: str
    embedder: str
    reasoning: bool
    clustering: Clustering
    clusters: int
    questions: int
    conditions: Conditions | None = None  # None in a file that records none
    source_language: str = ENGLISH
    short: bool = False

    @property
    def measured(self) -> Conditions:
        """The conditions of its answers, as far as its file records them."""
        return (self.conditions or Conditions()).but(reasoning=self.reasoning)


@dataclass(frozen=True)
class Route:
    """What a map says about one question.

    `languages` maps codes to expected accuracy, best first. When `auto` found that routing does not pay
    (`routes` is false) or the question is not `inside` the map's subject, those are the overall
    accuracies. `advises` is false for a map too small to be followed. `place` is the code of the place that
    decided, with `place_questions` training questions behind it.

    The rest is empty when the question was not embedded. `similarity` is the cosine with the nearest
    training question. `cluster` counts from 1, and `expert` is the paper's choice for it, which `auto` need
    not share.
    """

    languages: dict[str, float]
    routes: bool
    router: str
    inside: bool
    advises: bool
    threshold: float
    place: str | None = None
    place_questions: int = 0
    similarity: float | None = None
    neighbours: tuple[Neighbour, ...] = ()
    cluster: int | None = None
    theme: Theme | None = None
    expert: str | None = None

    @property
    def language(self) -> str:
        return next(iter(self.languages))


@dataclass(frozen=True, eq=False)
class LanguageMap:
    """A map, with its distinct training `texts` and their `outcomes` by language (-1 is missing).

    `fingerprints` identify the training questions and their groups, to keep them out of a later test.
    """

    name: str
    origin: Origin
    languages: tuple[str, ...]
    router: Router
    policy: Policy
    clusters: Clusters
    themes: tuple[Theme, ...]
    texts: tuple[str, ...]
    outcomes: Floats
    fingerprints: frozenset[str]
    calibration: Calibration | None = None

    @property
    def embedder(self) -> str:
        return self.origin.embedder

    @property
    def dimensions(self) -> int:
        return int(self.clusters.centres.shape[1])

    @property
    def advises(self) -> bool:
        """Whether it has enough questions for its best language to be more than luck."""
        return self.origin.questions >= ENOUGH_CELLS

    def needs_vector(self, text: str) -> bool:
        """Whether routing needs the embedding. A router by place often does not."""
        table = self.router.table
        if table is None:
            return True
        general = [code for code, it in zip(self.languages, self.router.eligible, strict=True) if it]
        return not table.knows(self._places(text))[0] and general != [self.origin.source_language]

    @property
    def keeps_source(self) -> bool:
        """Whether every question is asked in the source language, so that `ask` need not embed it."""
        return not self.router.routes and self.route(None).language == self.origin.source_language

    def route(self, vector: Floats | None, text: str = "") -> Route:
        """Route a question, given its embedding and its `text` in the source language, without choices."""
        table, places = self.router.table, self._places(text)
        expected, covered = self._expected(vector, places)
        route = Route(
            languages={
                self.languages[column]: float(expected[0, column].clip(0, 1))
                for column in self.router.orders(expected)[0]
                if np.isfinite(expected[0, column])
            },
            routes=self.router.routes,
            router=KINDS[self.router.features.kind],
            inside=covered,
            advises=self.advises,
            threshold=self.router.subject.threshold,
        )
        if table and table.knows(places)[0]:
            questions = int(table.questions[table.rows(places)[0]])
            route = replace(route, place=places[0], place_questions=questions)
        if vector is None:
            return route
        cosines = self.router.subject.vectors @ vector
        nearest = np.argsort(-cosines, kind="stable")[:NEIGHBOURS]
        cluster = int(self.clusters.nearest(vector[None])[0])
        return replace(
            route,
            similarity=float(cosines[nearest[0]]),
            neighbours=tuple(self._neighbour(int(row), float(cosines[row])) for row in nearest),
            cluster=cluster + 1,
            theme=self.themes[cluster],
            expert=self.languages[self.clusters.orders[cluster, 0]],
        )

    def cascade(
        self, vector: Floats | None, choices: int, among: Collection[str] | None = None, text: str = ""
    ) -> Cascade:
        """The cascade for a question with so many choices, `among` the languages that can be asked."""
        expected, _ = self._expected(vector, self._places(text))
        allowed = np.isin(self.languages, list(self.languages if among is None else among))
        allowed &= np.isfinite(expected[0])
        plan = self.policy.plan(self.router, expected, np.array([choices]), allowed)
        return Cascade(tuple(self.languages[column] for column in plan.orders[0]), plan)

    def _places(self, text: str) -> Texts:
        place = self.router.table and place_in(text, self.origin.source_language)
        return np.array([place or NO_PLACE], dtype=object)

    def _expected(self, vector: Floats | None, places: Texts) -> tuple[Floats, bool]:
        """One row of expected accuracies, and whether the map covers the question."""
        table = self.router.table
        vectors = np.zeros((1, self.dimensions)) if vector is None else vector[None]
        if vector is None:
            covered = table.knows(places) if table else np.array([not self.router.routes])
        else:
            covered = self.router.covers(vectors, places)
        return self.router.expected(vectors, places, covered), bool(covered[0])

    def _neighbour(self, row: int, similarity: float) -> Neighbour:
        outcomes = dict(zip(self.languages, self.outcomes[row], strict=True))
        return Neighbour(
            self.texts[row],
            similarity,
            right_in=tuple(code for code, share in outcomes.items() if share >= 0.5),
            wrong_in=tuple(code for code, share in outcomes.items() if 0 <= share < 0.5),
        )
