"""Each language's answers: their gaps to the source language's, their agreement and their calibration."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import compress
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.special import ndtri

from lsk_tui.analysis import records, statistics
from lsk_tui.analysis.matrix import Flags, Floats, Ints, Matrix, widely_asked
from lsk_tui.analysis.records import Breakdown, Calibration, Consistency, Gap, Group, Guessing, Step
from lsk_tui.analysis.statistics import ALPHA, TAIL, holm, judge_groups, rows_by_label
from lsk_tui.records import Difference, Estimate

Pairs: TypeAlias = dict[str, tuple["Answers", "Answers"]]

FEWEST = 20
BINS, BIN_SIZE = 10, 50  # smaller bins would pass luck off as error
NOTABLE = 0.05  # a gap that would matter; an interval inside it shows two languages to be level
LARGE_PART = 1 / 3
POWER = 2.8 / 1.96  # from an interval's half-width to the difference that is found four times in five
MOST_GROUPS = 1000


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
    def score(self) -> float:
        return float(self.correct.mean())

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


def pooled(pairs: Pairs) -> tuple[Answers, Answers]:
    """All languages' answers on each side. A question's languages share its group, so count as one draw."""
    sides = zip(*pairs.values(), strict=True)
    fields = (zip(*side, strict=True) for side in sides)  # each field's arrays, one for each language
    first, second = (Answers(*map(np.concatenate, side)) for side in fields)
    return first, second


def consistency(pairs: Pairs) -> dict[str, Consistency]:
    """How far each pair of languages agrees beyond chance, which takes their accuracies as given."""
    found = {}
    for code, (own, source) in pairs.items():
        both = own.ids[(own.given >= 0) & (source.given >= 0)]
        if len(both) >= FEWEST:
            own, source = own.among(both), source.among(both)
            same_mistake = float(np.mean(1 / np.maximum(own.choices - 1, 1)))
            expected = own.score * source.score + (1 - own.score) * (1 - source.score) * same_mistake
            same = float(own.agrees(source).mean())
            kappa = (same - expected) / (1 - expected) if expected < 1 else None
            found[code] = Consistency(own.size, same, expected, kappa)
    return found


def calibration(languages: Mapping[str, Answers]) -> dict[str, Calibration]:
    """How far each language's probabilities lie from its accuracy, in bins of about as many answers each."""
    found = {}
    for code, answers in languages.items():
        known = answers.among(answers.ids[~np.isnan(answers.confidence)])
        if known.size >= FEWEST:
            bins = min(BINS, max(1, known.size // BIN_SIZE))
            edges = np.quantile(known.confidence, np.arange(1, bins) / bins)
            misses = np.bincount(np.searchsorted(edges, known.confidence), known.confidence - known.correct)
            excess = statistics.difference(known.confidence, known.correct, known.groups)
            error = float(np.abs(misses).sum() / known.size)
            found[code] = Calibration(known.size, float(known.confidence.mean()), excess, error)
    return found


def gaps(pairs: Pairs) -> dict[str, Gap]:
    """Each language's gap, corrected for the number of languages, with the largest loss first."""
    differences = {code: own.less(source) for code, (own, source) in pairs.items()}
    adjusted = holm({code: gap.p_value for code, gap in differences.items()})
    found = {}
    for code, gap in sorted(differences.items(), key=lambda item: item[1].value):
        own, source = pairs[code]
        standing: records.Standing = "level" if gap.low > -NOTABLE and gap.high < NOTABLE else "unclear"
        if adjusted[code] < ALPHA:
            standing = "weaker" if gap.value < 0 else "stronger"
        wrong, unanswered, cut_off = (_losses(source) - _losses(own)).tolist()
        found[code] = Gap(
            **asdict(gap),
            questions=own.size,
            accuracy=own.score,
            source_accuracy=source.score,
            wrong=wrong,
            unanswered=unanswered,
            cut_off=cut_off,
            adjusted_p=adjusted[code],
            standing=standing,
        )
    return found


def guessing(languages: Mapping[str, Answers]) -> Guessing | None:
    """The best of the widely asked languages, unless it is clearly above chance or cannot be guessed."""
    wide = widely_asked(np.array([answers.size for answers in languages.values()]))
    codes = list(compress(languages, wide))
    code = max(codes, key=lambda code: languages[code].score)
    best = languages[code]
    if not best.choices.all():
        return None
    found, chance = best.accuracy, float(np.mean(1 / best.choices))
    # The best of many languages is ahead by luck alone, so its interval is widened by Bonferroni's rule.
    widening = ndtri(TAIL / len(codes)) / ndtri(TAIL)
    if found.value - widening * (found.value - found.low) > chance:
        return None
    return Guessing(code, len(codes), best.size, found.value, chance, below=found.high < chance)


def questions_to_find(difference: float, estimate: Estimate, questions: int) -> int:
    """About how many would show a difference of that size, given the interval that `questions` left."""
    growth = (POWER * (estimate.high - estimate.low) / 2 / difference) ** 2
    needed = max(questions * growth, 2 * questions, 50)
    step = int(10 ** (math.floor(math.log10(needed)) - 1)) * 5
    return step * math.ceil(needed / step)


def caused_by_cut_offs(pair: tuple[Answers, Answers], direct: tuple[Answers, Answers] | None) -> bool:
    """Whether there is evidence that a language is behind because its replies were cut off.

    A reply that was cut off might have been wrong anyway. So the gap must be clearly smaller on the
    questions that both languages finished, and in the run without reasoning if there is one.
    """
    own, source = pair
    finished = own.ids[~own.cut_off & ~source.cut_off]
    others = [(own.among(finished), source.among(finished)), *([direct] if direct else [])]
    gap = own.less(source).value
    smaller = (first.less(second) for first, second in others if first.size >= FEWEST)
    verdicts = [it.low > gap and it.value > (1 - LARGE_PART) * gap for it in smaller]
    return bool(verdicts) and all(verdicts)


def next_steps(
    matrix: Matrix, found: Mapping[str, Gap], cut_short: Collection[str], *, recorded: bool
) -> Iterator[Step]:
    """What to do next: each kind of step for the weakest language in which it concerns much of the gap.

    `cut_short` are the languages whose gap is `caused_by_cut_offs`.
    """
    if len(matrix.languages) == 1:
        yield Step("add-languages")
    elif not found:
        yield Step("add-source", matrix.source)
    weaker = {code: gap for code, gap in found.items() if gap.standing == "weaker"}
    steps: dict[records.Action, str] = {}
    for code, gap in weaker.items():
        why: records.Action = "read" if recorded else "explain"
        parts: dict[records.Action, float] = {
            "raise-budget": gap.cut_off if code in cut_short else 0,
            "read-unanswered": gap.unanswered,
            why: gap.wrong if code in cut_short else gap.wrong + gap.cut_off,
        }
        for action, part in parts.items():
            if part <= LARGE_PART * gap.value:
                steps.setdefault(action, code)
    yield from (Step(action, code) for action, code in steps.items())
    unclear = [(code, gap) for code, gap in found.items() if gap.standing == "unclear"]
    if unclear and not weaker:
        code, gap = unclear[0]
        needed = questions_to_find(max(NOTABLE, abs(gap.value)), gap, gap.questions)
        yield Step("more-questions", code, needed)


def _losses(answers: Answers) -> Floats:
    """The shares wrong, unanswered and cut off. A reply that is not right counts as the last that it is."""
    finished, answered = ~answers.cut_off, answers.given >= 0
    kinds = np.array([finished & answered, finished & ~answered, answers.cut_off])
    return np.asarray(np.mean(kinds & ~answers.correct, axis=1))


def breakdown(matrix: Matrix, labels: Sequence[str], *, asked: bool) -> Breakdown:
    """Break a matrix of full rows down by `labels`, which has a value or an empty text for each row.

    The first language is the source language, or else the one whose accuracy is broken down.
    Groups are ranked so that small ones do not lead by luck.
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
