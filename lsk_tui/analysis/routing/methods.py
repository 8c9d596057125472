"""The methods. Each is a function from a trial to what it answered; add one to `ALL`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial

import numpy as np

from lsk_tui.analysis.matrix import ENOUGH_CELLS, Flags, Floats, Ints, Matrix, askable_first, running_vote
from lsk_tui.analysis.routing.cascade import Replay
from lsk_tui.analysis.routing.clusters import Clusters
from lsk_tui.analysis.routing.language_map import LanguageMap
from lsk_tui.analysis.routing.results import Clustering
from lsk_tui.analysis.routing.router import Router
from lsk_tui.analysis.routing.training import Training


@dataclass(frozen=True, eq=False)
class Outcome:
    """By question: right or not, the cells asked, the column asked first, and if that was a fallback."""

    right: Flags
    asked: Flags
    first: Ints
    fell_back: Flags

    @staticmethod
    def joined(parts: "list[Outcome]") -> "Outcome":
        return Outcome(*(np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(Outcome)))


@dataclass(frozen=True, eq=False)
class Trial:
    """Held-out rows with what was learned without them.

    `named` gives, for the methods that are told a language, that language by question id. With a
    `foreign` map, the methods that use a map use that one. A method that ranks languages is given
    `common` or `routed`, never `test`: falling through to whichever cell exists would be routing.
    """

    training: Training
    test: Matrix
    clustering: Clustering = "kmeans"
    cluster_count: int = 12
    named: Mapping[str, Mapping[int, str | None]] = field(default_factory=dict)
    foreign: LanguageMap | None = None

    @property
    def clusters(self) -> Clusters:
        if self.foreign:
            return self.foreign.clusters
        return self.training.clusters(self.clustering, self.cluster_count)

    @property
    def router(self) -> Router:
        return (self.foreign or self.training).router

    @cached_property
    def common(self) -> Matrix:
        """The held-out cells in the languages that were asked nearly everywhere."""
        return self.test.only(self.training.rows.general)

    @cached_property
    def covered(self) -> Flags:
        return self.router.covers(self.test.vectors, self.test.places)

    @cached_property
    def expected(self) -> Floats:
        return self.router.expected(self.test.vectors, self.test.places, self.covered)

    @cached_property
    def routed(self) -> Matrix:
        """The held-out cells that `ask` could choose. With no advice, it takes the source language."""
        test, table, columns = self.test, self.router.table, self.columns
        cells = np.tile(self.training.rows.general, (len(test), 1))
        if table:
            cells[:, columns[columns >= 0]] |= table.look_up(test.places)[1][:, columns >= 0]
        trained = self.foreign.origin.questions if self.foreign else len(self.training.rows)
        is_source = np.array(test.languages) == test.source
        advised = self.covered & (trained >= ENOUGH_CELLS)
        cells[~advised & (test.present & is_source).any(axis=1)] = is_source
        return test.only(cells)

    @cached_property
    def columns(self) -> Ints:
        """This run's column for each language of the map in use; -1 for one that the run lacks."""
        own = self.test.languages
        return np.array([own.index(it) if it in own else -1 for it in (self.foreign or self.test).languages])

    def own_columns(self, orders: Ints) -> Ints:
        """A map's orders in this run's columns. Languages that the map lacks come last."""
        known = self.columns[orders[self.columns[orders] >= 0]].reshape(len(orders), -1)
        rest = self.training.order[~np.isin(self.training.order, self.columns)]
        return np.hstack([known, np.tile(rest, (len(orders), 1))])


def source(trial: Trial) -> Outcome:
    return _in_named(trial, [trial.test.source] * len(trial.test))


def best_language(trial: Trial) -> Outcome:
    return _vote(trial.common, trial.training.order, 1)


def majority(trial: Trial) -> Outcome:
    return _vote(trial.common, trial.training.order, len(trial.test.languages))


def country(trial: Trial) -> Outcome:
    languages = trial.named["country"]
    return _in_named(trial, [languages.get(int(row)) or trial.test.source for row in trial.test.ids])


def llm_selected(trial: Trial) -> Outcome:
    return _in_named(trial, [trial.named["llm-selected"].get(int(row)) for row in trial.test.ids])


def lsk(trial: Trial, voters: int = 1) -> Outcome:
    orders = trial.clusters.orders[trial.clusters.nearest(trial.test.vectors)]
    return _vote(trial.common, trial.own_columns(orders), voters)


def auto(trial: Trial) -> Outcome:
    return _vote(trial.routed, trial.own_columns(trial.router.orders(trial.expected)), 1)


def cascade(trial: Trial) -> Outcome:
    test, policy = trial.routed, (trial.foreign or trial.training).policy
    plan = policy.plan(trial.router, trial.expected, test.choices, among=trial.columns >= 0)
    wanted = trial.own_columns(plan.orders)
    answers, calls = Replay(plan, np.take_along_axis(test.letters, wanted, axis=1)).run(policy)
    return _outcome(test, wanted, askable_first(wanted, test.present), answers, calls[:, None])


def oracle(trial: Trial) -> Outcome:
    everything = _vote(trial.test, trial.training.order, len(trial.test.languages))
    return replace(everything, right=trial.test.correct.sum(axis=1) > 0)


ALL: dict[str, Callable[[Trial], Outcome]] = {
    "english": source,  # its name where the source language is English
    "source": source,
    "best-language": best_language,
    "majority": majority,
    "country": country,
    "llm-selected": llm_selected,
    "lsk": lsk,
    "lsk-top3": partial(lsk, voters=3),
    "auto": auto,
    "cascade": cascade,
    "oracle": oracle,
}


def choice_of(name: str, trial: Trial) -> Flags:
    """The cell that a method of one call asks for each question, if it may have any. It uses no answer."""
    return ALL[name](replace(trial, test=trial.test.unanswered)).asked


def _in_named(trial: Trial, wanted: list[str | None]) -> Outcome:
    """Ask in the wanted language; failing that in the source language, then in the best that has a cell."""
    languages = np.array(trial.test.languages, dtype=object)
    is_wanted = np.array(wanted, dtype=object)[:, None] == languages
    order = trial.training.order
    places = np.argsort(-(2 * is_wanted + (languages == trial.test.source))[:, order], axis=1, kind="stable")
    outcome = _vote(trial.test, order[places], 1)
    return replace(outcome, fell_back=~(outcome.asked & is_wanted).any(axis=1))


def _vote(test: Matrix, wanted: Ints, voters: int) -> Outcome:
    """One vote each for the first languages that have a cell. A tie goes to the better-placed language."""
    orders = askable_first(wanted, test.present)
    letters = np.take_along_axis(test.letters, orders[:, :voters], axis=1)
    winners = running_vote(letters, np.ones(letters.shape))[0][:, -1]
    return _outcome(test, wanted, orders, winners, voters)


def _outcome(test: Matrix, wanted: Ints, orders: Ints, answers: Ints, calls: Ints | int) -> Outcome:
    """The outcome of giving these `answers` after so many `calls`, in `orders` rather than as `wanted`."""
    asked = (np.argsort(orders, axis=1) < calls) & test.present
    return Outcome(test.graded(answers, asked), asked, orders[:, 0], orders[:, 0] != wanted[..., 0])
