"""How often an answer like this one was right: two logistic curves, fitted on a run's training answers."""

import math
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from lsk_tui.analysis.matrix import ENOUGH_CELLS

ENOUGH_ANSWERS = 100
MOST_QUESTIONS = 5000  # more change nothing
PANELS = 4  # random sets of languages that are drawn from each question
SUREST = 1e-4


class Vote(NamedTuple):
    """A language's choice, and the probability that the model gave it."""

    language: str
    letter: str
    probability: float


# A question's votes, its number of choices and its right letter.
Example: TypeAlias = tuple[Sequence[Vote], int, str]


@dataclass(frozen=True)
class Calibration:
    """The curves that give an answer's chance of being right. `own` weighs one vote's probability.

    Its language's shift is added. `joint` weighs several votes, and is None if too few questions had them.
    """

    own: tuple[float, float, float, float]
    shifts: dict[str, float]
    joint: tuple[float, float, float, float, float] | None = None

    def confidence(self, votes: Sequence[Vote], choices: int, letter: str) -> float | None:
        """The chance that this letter is right. None where nothing like these votes was measured."""
        if not votes or any(vote.language not in self.shifts for vote in votes):
            return None
        if len(votes) == 1:
            return _chance(self.odds(votes[0], choices))
        return self.joint and _chance(_weighed(self.joint, self.panel(votes, choices, letter)))

    def of_short_answer(self, language: str, probability: float) -> float | None:
        """The chance that a short answer is right, from its own probability alone."""
        return self.confidence([Vote(language, "", probability)], 1, "")

    def odds(self, vote: Vote, choices: int) -> float:
        """The log-odds that a single vote is right."""
        return _weighed(self.own, _described(vote, choices)) + self.shifts[vote.language]

    def panel(self, votes: Sequence[Vote], choices: int, letter: str) -> list[float]:
        """The surest vote for the letter, the others' support and dissent, and how many were asked."""
        best, *others = sorted((self.odds(it, choices) for it in votes if it.letter == letter), reverse=True)
        against = [self.odds(it, choices) for it in votes if it.letter != letter]
        support, dissent = (math.log1p(sum(map(_chance, side))) for side in (others, against))
        return [best, support, dissent, math.log(len(votes))]


def calibrate(examples: Sequence[Example]) -> Calibration | None:
    """Fit the curves. The result is None if too few answers have a probability."""
    chance = random.Random(0)
    examples = [example for example in examples if example[0]]
    examples = chance.sample(examples, min(len(examples), MOST_QUESTIONS))
    counts = Counter(vote.language for votes, _, _ in examples for vote in votes)
    languages = sorted(code for code, count in counts.items() if count >= ENOUGH_CELLS)
    examples = [([it for it in votes if it.language in languages], n, key) for votes, n, key in examples]
    cells = [(vote, choices, key) for votes, choices, key in examples for vote in votes]
    if len(cells) < ENOUGH_ANSWERS:
        return None
    rows = [[*_described(it, n), *(float(it.language == code) for code in languages)] for it, n, _ in cells]
    start, odds, share, size, *shifts = _fit(rows, [vote.letter == key for vote, _, key in cells])
    single = Calibration((start, odds, share, size), dict(zip(languages, shifts, strict=True)))
    several = [example for example in examples if len(example[0]) > 1]
    if len(several) < ENOUGH_ANSWERS:
        return single
    rows, right = [], []
    for votes, choices, key in several * PANELS:
        asked = chance.sample(votes, chance.randint(2, len(votes)))
        letter = commonest(asked)
        rows.append(single.panel(asked, choices, letter))
        right.append(letter == key)
    start, best, support, dissent, size = _fit(rows, right)
    return Calibration(single.own, single.shifts, (start, best, support, dissent, size))


def commonest(votes: Sequence[Vote]) -> str:
    """The letter with the most votes. The first vote wins a tie."""
    return Counter(vote.letter for vote in votes).most_common(1)[0][0]


def _described(vote: Vote, choices: int) -> list[float]:
    share = min(max(vote.probability, SUREST), 1 - SUREST)
    return [math.log(share / (1 - share)), share, math.log(choices)]


def _fit(rows: list[list[float]], right: list[bool]) -> list[float]:
    """The intercept, then the weights. One more answer of each kind keeps a faultless run short of 100%."""
    from sklearn.linear_model import LogisticRegression

    usual = [sum(column) / len(rows) for column in zip(*rows, strict=True)]
    curve = LogisticRegression(max_iter=1000).fit([*rows, usual, usual], [*right, True, False])
    return [float(curve.intercept_[0]), *map(float, curve.coef_[0])]


def _weighed(weights: Sequence[float], values: Sequence[float]) -> float:
    return sum(weight * value for weight, value in zip(weights, (1, *values), strict=True))


def _chance(odds: float) -> float:
    return (1 + math.tanh(odds / 2)) / 2
