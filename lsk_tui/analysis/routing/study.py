"""A matrix split into training and held-out rows, and each method's result on it."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from lsk_tui.analysis import statistics
from lsk_tui.analysis.matrix import NEARLY_ALL, Flags, Ints, Matrix
from lsk_tui.analysis.routing import methods
from lsk_tui.analysis.routing.language_map import LanguageMap
from lsk_tui.analysis.routing.methods import Outcome, Trial
from lsk_tui.analysis.routing.results import Clustering, MethodResult
from lsk_tui.analysis.routing.training import Training
from lsk_tui.languages.registry import name_of
from lsk_tui.records import ENGLISH, Difference, Estimate

BASELINE = "best-language"
VERDICT = (BASELINE, "auto")
MOST_FOLDS = 5
# The training rows of all folds together. Larger runs get fewer folds, so that their reports stay quick.
TRAINING_BUDGET = 12_000
# A language this many standard errors ahead of every other would have been chosen from any training rows.
CERTAIN_LEAD = 3.0
VOTING = ("majority", "lsk-top3", "cascade")
UNLEARNED = ("english", "source", "majority", "country", "llm-selected", "oracle")


def usual_folds(questions: int) -> int:
    """The number of folds for a run of this size: five, or as few as two for a large one."""
    return min(max(1 + TRAINING_BUDGET // questions, 2), MOST_FOLDS)


def testable(matrix: Matrix) -> Flags:
    """The test questions whose group has no training question; none if the split is unfit for a test."""
    unseen = matrix.test & ~np.isin(matrix.group_numbers, matrix.group_numbers[~matrix.test])
    return np.asarray(unseen & (2 * unseen.sum() >= matrix.test.sum()) & ~matrix.test.all())


@dataclass(frozen=True, eq=False)
class Study:
    """One trial for the dataset's own split, or one for each fold. `whole` is what a map is made from.

    `rows` are the held-out ones, and `barred` counts those that were kept out of the test.
    """

    matrix: Matrix
    whole: Training
    folds: int | None
    trials: tuple[Trial, ...]
    rows: Ints
    barred: int
    _outcomes: dict[str, Outcome] = field(default_factory=dict, init=False)
    _served: dict[str, bool] = field(default_factory=dict, init=False)

    @classmethod
    def of(
        cls,
        matrix: Matrix,
        folds: int | None = None,
        named: Mapping[str, Mapping[int, str | None]] | None = None,
        foreign: LanguageMap | None = None,
        barred: Flags | None = None,
    ) -> Self:
        """Hold rows out in so many `folds`, or with None by the dataset's split.

        `barred` rows are never tested, nor are those whose group has a training question.
        If that leaves under half of the split's test questions, or a side is empty, folds are used instead.
        Of an adaptive run, folds take only the full rows: the other cells were chosen by their answers.
        """
        whole = Training(matrix.take(~matrix.test))
        full = matrix.take(matrix.full)
        if folds is None and (unseen := testable(matrix)).any():
            sides = [(whole, np.flatnonzero(unseen))]
        elif (folds := min(folds or usual_folds(len(matrix)), full.group_count)) > 1:
            positions = np.flatnonzero(matrix.full)
            sides = [(Training(full.take(~rows)), positions[rows]) for rows in full.folds(folds)]
        else:
            folds, sides = None, []
        free = np.ones(len(matrix), dtype=bool) if barred is None else ~barred
        trials, held_out = [], np.arange(0)
        for side, offered in sides:
            # A question with no cell in any general language cannot test the baseline.
            usable = free & matrix.present[:, side.rows.general].any(axis=1)
            rows = offered[usable[offered]]
            if len(rows):
                trials.append(Trial(side, matrix.take(rows), named=named or {}, foreign=foreign))
                held_out = np.append(held_out, rows)
        kept_out = int(np.sum(~free & (matrix.test | bool(folds))))
        study = cls(matrix, whole, folds, tuple(trials), held_out, kept_out)
        return study if all(study.basis(name) is study for name in VERDICT) else study._on_full_rows

    def basis(self, name: str) -> "Study":
        """The study that measures a method: this one, or its full rows if others lack the method's cells."""
        if self.matrix.full[self.rows].all():
            return self
        if name not in self._served:
            (trial,) = self.trials
            assert trial.test.chosen is not None
            skipped = ~trial.test.chosen & ~trial.test.full[:, None] & self.whole.rows.general
            single = name not in (*VOTING, "oracle")  # whether the others go on depends on the answers
            self._served[name] = single and not (methods.choice_of(name, trial) & skipped).any()
        return self if self._served[name] else self._on_full_rows

    @cached_property
    def _on_full_rows(self) -> Self:
        trials = (replace(it, test=it.test.take(it.test.full)) for it in self.trials if it.test.full.any())
        return replace(self, trials=tuple(trials), rows=self.rows[self.matrix.full[self.rows]])

    @property
    def leaves_out_chosen(self) -> bool:
        """Whether the verdict has to do without the held-out cells that an adaptive run chose."""
        full = self.matrix.full
        return bool(full[self.rows].all() and not full[self.matrix.test | bool(self.folds)].all())

    @property
    def unfit_split(self) -> str:
        """Why the dataset's own split gave way to folds."""
        if self.matrix.test.any() and len(self.whole.rows):
            return "Most test questions have a near-copy among the training questions"
        return "One side of the split is empty"

    def clustered(self, clustering: Clustering, count: int) -> Self:
        """The same study under another clustering. All that was learned is shared with this one."""
        trials = tuple(replace(trial, clustering=clustering, cluster_count=count) for trial in self.trials)
        return replace(self, trials=trials)

    @cached_property
    def held_out(self) -> Matrix:
        return self.matrix.take(self.rows)

    def outcome(self, name: str, tick: Callable[[], object] = lambda: None) -> Outcome:
        """What a method answered on the held-out rows of its `basis`."""
        if (basis := self.basis(name)) is not self:
            return basis.outcome(name, tick)
        if name not in self._outcomes:
            parts = []
            for trial in self.trials:
                parts.append(methods.ALL[name](trial))
                tick()
            self._outcomes[name] = Outcome.joined(parts)
        return self._outcomes[name]

    def accuracy(self, name: str) -> Estimate:
        groups = self.basis(name).held_out.group_numbers
        return statistics.accuracy(self.outcome(name).right, groups, self._inflation(name))

    def difference(self, name: str) -> Difference:
        """A method's gain over `best-language`, which is exactly 0 if it always asked just as that did."""
        basis = self.basis(name)
        outcome, baseline = basis.outcome(name), basis.outcome(BASELINE)
        if np.array_equal(outcome.asked, baseline.asked) and np.array_equal(outcome.right, baseline.right):
            return Difference(0.0, 0.0, 0.0, 1.0)
        inflations = self._inflation(name), self._inflation(BASELINE)
        # `auto` leaves the baseline only on evidence, so each side brings just its own half of the variance.
        inflation = sum(inflations) / 2 if name == "auto" else max(inflations)
        return statistics.difference(outcome.right, baseline.right, basis.held_out.group_numbers, inflation)

    def result(self, name: str) -> MethodResult:
        outcome, accuracy = self.outcome(name), self.accuracy(name)
        calls = float(outcome.asked.sum(axis=1).mean())
        tokens = self.basis(name).held_out.tokens[outcome.asked]
        tokens = tokens[~np.isnan(tokens)]
        return MethodResult(
            accuracy=accuracy.value,
            low=accuracy.low,
            high=accuracy.high,
            difference=None if name == BASELINE else self.difference(name),
            calls=calls + (name == "llm-selected"),
            tokens=float(tokens.mean()) * calls if len(tokens) else None,
            fallbacks=int(outcome.fell_back.sum()),
            languages=self.counted(outcome.first),
            questions=len(outcome.right),
        )

    def counted(self, columns: Ints) -> dict[str, int]:
        """How often each language occurs, most often first."""
        return dict(Counter(self.matrix.languages[column] for column in np.sort(columns)).most_common())

    def left_out(self) -> dict[str, str]:
        """The methods that this matrix cannot support, with the reason."""
        if not self.trials:
            return dict.fromkeys(self._offered, "No question could be held out.")
        languages, named = self.matrix.languages, self.trials[0].named
        ids = self.held_out.ids.tolist()
        reasons = {}
        source = self.matrix.source
        if source not in languages or not self.held_out.present[:, languages.index(source)].any():
            reasons[self._offered[0]] = f"No held-out question was answered in {name_of(source)}."
        if self.matrix.general.sum() < 3:
            where = " that were asked nearly everywhere" * (len(languages) >= 3)
            reasons |= dict.fromkeys(("majority", "lsk-top3"), f"A vote needs three languages{where}.")
        if self.matrix.short:
            reason = "Short answers in different languages cannot be counted as votes."
            reasons |= dict.fromkeys(VOTING, reason)
        if not any(row in named.get("country", {}) for row in ids):
            reasons["country"] = "The questions name no country."
        picked = sum(row in named.get("llm-selected", {}) for row in ids)
        if picked < len(ids):
            extent = f"for only {picked:,} of the {len(ids):,} held-out questions"
            asked = f"was asked to pick a language {extent}" if picked else "was not asked to pick languages"
            reasons["llm-selected"] = f"The model {asked} (`lsk run --llm-selected`)."
        elif self._picks_without_cells():
            reasons["llm-selected"] = "The model often picks a language that its question was not asked in."
        for name in self._offered:
            if name not in reasons and not self.basis(name).trials:
                reasons[name] = "No held-out question was asked in every language."
        return {name: reasons[name] for name in self._offered if name in reasons}

    def names(self) -> list[str]:
        """The methods that this matrix supports."""
        left_out = self.left_out()
        return [name for name in self._offered if name not in left_out]

    @property
    def _offered(self) -> list[str]:
        """Asking in the source language comes first, and is called `english` where that is English."""
        other = "source" if self.matrix.source == ENGLISH else "english"
        return [name for name in methods.ALL if name != other]

    def _picks_without_cells(self) -> bool:
        picks, rows = self.trials[0].named["llm-selected"], self.held_out
        picked = np.array([picks[row] for row in rows.ids.tolist()], dtype=object)[:, None] == rows.languages
        return bool((picked & ~rows.present & ~self.matrix.general).any(axis=1).mean() > 1 - NEARLY_ALL)

    def _inflation(self, name: str) -> float:
        """What a method's variance is multiplied by, because the folds share training rows.

        That matters only where other training rows could well have led to another choice.
        """
        if self.folds is None or name in UNLEARNED:
            return 1.0
        settled = {BASELINE: self._baseline_is_certain, "auto": all(it.router.routes for it in self.trials)}
        asked = self.outcome(name).asked
        if any(sure and np.array_equal(asked, self.outcome(other).asked) for other, sure in settled.items()):
            return 1.0
        return statistics.fold_inflation(self.folds)

    @cached_property
    def _baseline_is_certain(self) -> bool:
        """Whether one language leads so clearly that any training rows would have chosen it."""
        rows, best = self.matrix.take(self.matrix.full), self.trials[0].training.order[0]
        for other in np.flatnonzero(rows.general):
            both = rows.present[:, best] & rows.present[:, other]
            if other != best and both.any():
                pair = rows.correct[both, best], rows.correct[both, other]
                if statistics.standard_errors_ahead(*pair, rows.group_numbers[both]) < CERTAIN_LEAD:
                    return False
        return True
