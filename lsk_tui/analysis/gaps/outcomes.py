"""A run's answers as arrays, and the pairing of two sets of answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lsk_tui.analysis import statistics
from lsk_tui.analysis.estimates import Difference, Estimate
from lsk_tui.analysis.matrix import MISSING, Flags, Floats, Ints


class Answers(NamedTuple):
    """One language's replies, by ascending question id.

    `given` counts choices from 0, is 0 for any short answer, and is negative where there was no answer.
    """

    ids: Ints
    groups: Ints
    choices: Ints
    given: Ints
    correct: Flags
    cut_off: Flags
    confidence: Floats

    @property
    def size(self) -> int:
        return len(self.ids)

    @property
    def accuracy(self) -> Estimate:
        return statistics.accuracy(self.correct, self.groups)

    def among(self, ids: Ints) -> "Answers":
        rows = np.isin(self.ids, ids)
        return Answers._make(column[rows] for column in self)

    def paired(self, other: "Answers") -> tuple["Answers", "Answers"]:
        """Both, on the questions that they share."""
        return self.among(other.ids), other.among(self.ids)

    def less(self, other: "Answers") -> Difference:
        """Of answers that are paired already."""
        return statistics.paired(self.correct, other.correct, self.groups)

    def agrees(self, other: "Answers") -> Flags:
        """Of paired answers: the same choice, or for short answers the same grade."""
        return np.asarray((self.given == other.given) & (self.correct == other.correct))


@dataclass(frozen=True, eq=False)
class Outcomes:
    """A row for each question, by ascending id, and a column for each language that has a reply.

    `confidence` is NaN where it was not recorded. `labels` has each field's value for each row, or "".
    """

    source: str
    languages: tuple[str, ...]
    ids: Ints
    groups: Ints
    choices: Ints
    given: Ints
    correct: Flags
    cut_off: Flags
    confidence: Floats
    labels: Mapping[str, Sequence[str]]

    @cached_property
    def present(self) -> Flags:
        return np.asarray(self.given != MISSING)

    @cached_property
    def answers(self) -> dict[str, Answers]:
        cells = self.given, self.correct, self.cut_off, self.confidence
        return {
            code: Answers._make(
                [it[rows] for it in (self.ids, self.groups, self.choices)]
                + [it[rows, column] for it in cells]
            )
            for column, (code, rows) in enumerate(zip(self.languages, self.present.T, strict=True))
        }

    @cached_property
    def pairs(self) -> dict[str, tuple[Answers, Answers]]:
        """Each other language with the source language, where they share a question."""
        if self.source not in self.languages:
            return {}
        source = self.answers[self.source]
        pairs = {code: own.paired(source) for code, own in self.answers.items() if code != self.source}
        return {code: pair for code, pair in pairs.items() if pair[0].size}
