"""Each language's answers: their pairing, how far they agree, and how well they are calibrated."""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

import numpy as np

from lsk_tui.analysis import statistics
from lsk_tui.analysis.matrix import Flags, Floats, Ints, Matrix
from lsk_tui.analysis.records import Calibration, Consistency
from lsk_tui.records import Difference, Estimate

Pairs: TypeAlias = dict[str, tuple["Answers", "Answers"]]

FEWEST = 20
BINS, BIN_SIZE = 10, 50  # smaller bins would pass luck off as error


class Answers(NamedTuple):
    """One language's replies, in the order of their questions' keys.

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
        """This accuracy minus the other's. The answers must be paired already."""
        return statistics.paired(self.correct, other.correct, self.groups)

    def agrees(self, other: "Answers") -> Flags:
        """Which paired answers are the same choice, or for short answers have the same grade."""
        return np.asarray((self.given == other.given) & (self.correct == other.correct))


def by_language(matrix: Matrix) -> dict[str, Answers]:
    """Each language's replies in the full rows, where it has any."""
    given = matrix.letters.clip(max=0) if matrix.short else matrix.letters
    questions = matrix.ids, matrix.group_numbers, matrix.choices
    cells = given, matrix.correct, matrix.cut_off, matrix.confidence
    found = {}
    for column, code in enumerate(matrix.languages):
        if (rows := matrix.present[:, column] & matrix.full).any():
            found[code] = Answers._make([it[rows] for it in questions] + [it[rows, column] for it in cells])
    return found


def with_source(matrix: Matrix) -> Pairs:
    """Each other language with the source language, where they share a question."""
    others = by_language(matrix)
    if (source := others.pop(matrix.source, None)) is None:
        return {}
    return shared(others, dict.fromkeys(others, source))


def shared(first: Mapping[str, Answers], second: Mapping[str, Answers]) -> Pairs:
    """For each language in which both have answered some question, their answers to those questions."""
    pairs = {code: first[code].paired(second[code]) for code in first if code in second}
    return {code: pair for code, pair in pairs.items() if pair[0].size}


def consistency(pairs: Pairs) -> dict[str, Consistency]:
    found = {}
    for code, (own, source) in pairs.items():
        both = own.ids[(own.given >= 0) & (source.given >= 0)]
        if len(both) >= FEWEST:
            found[code] = _consistency(own.among(both), source.among(both))
    return found


def calibration(languages: Mapping[str, Answers]) -> dict[str, Calibration]:
    known = {code: it.among(it.ids[~np.isnan(it.confidence)]) for code, it in languages.items()}
    return {code: _calibration(answers) for code, answers in known.items() if answers.size >= FEWEST}


def _consistency(own: Answers, source: Answers) -> Consistency:
    """Two accurate languages agree often by being right, so chance here takes their accuracies as given."""
    first, second = float(own.correct.mean()), float(source.correct.mean())
    same_mistake = float(np.mean(1 / np.maximum(own.choices - 1, 1)))
    expected = first * second + (1 - first) * (1 - second) * same_mistake
    same = float(own.agrees(source).mean())
    return Consistency(own.size, same, expected, (same - expected) / (1 - expected) if expected < 1 else None)


def _calibration(answers: Answers) -> Calibration:
    """Bins hold about as many answers each, and equal probabilities share one."""
    bins = min(BINS, max(1, answers.size // BIN_SIZE))
    edges = np.quantile(answers.confidence, np.arange(1, bins) / bins)
    misses = np.bincount(np.searchsorted(edges, answers.confidence), answers.confidence - answers.correct)
    return Calibration(
        questions=answers.size,
        confidence=float(answers.confidence.mean()),
        excess=statistics.difference(answers.confidence, answers.correct, answers.groups),
        error=float(np.abs(misses).sum() / answers.size),
    )
