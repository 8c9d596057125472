"""Each language's paired gap to the source language, what to do about it, and whether any beats chance."""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import asdict, replace
from itertools import compress

import numpy as np
from scipy.special import ndtri

from lsk_tui.analysis.gaps.answers import FEWEST, Answers, Pairs
from lsk_tui.analysis.matrix import Floats, Matrix, widely_asked
from lsk_tui.analysis.records import Action, Gap, Guessing, Standing, Step
from lsk_tui.analysis.statistics import ALPHA, TAIL, holm
from lsk_tui.records import Estimate

NOTABLE = 0.05  # a gap that would matter; an interval inside it shows two languages to be level
LARGE_PART = 1 / 3
POWER = 2.8 / 1.96  # from an interval's half-width to the difference that is found four times in five


def gaps(pairs: Pairs) -> dict[str, Gap]:
    """Each language's gap, corrected for the number of languages, with the largest loss first."""
    found = {code: _gap(*pair) for code, pair in pairs.items()}
    adjusted = holm([gap.p_value for gap in found.values()])
    judged = {
        code: replace(gap, adjusted_p=p, standing=_standing(gap, p))
        for (code, gap), p in zip(found.items(), adjusted, strict=True)
    }
    return dict(sorted(judged.items(), key=lambda item: item[1].value))


def guessing(languages: Mapping[str, Answers]) -> Guessing | None:
    """The best of the widely asked languages, unless it is clearly above chance or cannot be guessed."""
    wide = widely_asked(np.array([answers.size for answers in languages.values()]))
    codes = list(compress(languages, wide))
    code = max(codes, key=lambda code: languages[code].correct.mean())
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
    needed = max(
        questions * (POWER * (estimate.high - estimate.low) / 2 / difference) ** 2, 2 * questions, 50
    )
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
    """Each kind of step is for the weakest language in which it concerns a large part of the gap.

    `cut_short` are the languages whose gap is `caused_by_cut_offs`.
    """
    if len(matrix.languages) == 1:
        yield Step("add-languages")
    elif not found:
        yield Step("add-source", matrix.source)
    weaker = {code: gap for code, gap in found.items() if gap.standing == "weaker"}
    steps: dict[Action, str] = {}
    for code, gap in weaker.items():
        why: Action = "read" if recorded else "explain"
        parts: dict[Action, float] = {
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
        yield Step(
            "more-questions", code, questions_to_find(max(NOTABLE, abs(gap.value)), gap, gap.questions)
        )


def _gap(own: Answers, source: Answers) -> Gap:
    wrong, unanswered, cut_off = (_losses(source) - _losses(own)).tolist()
    return Gap(
        **asdict(own.less(source)),
        questions=own.size,
        accuracy=float(own.correct.mean()),
        source_accuracy=float(source.correct.mean()),
        wrong=wrong,
        unanswered=unanswered,
        cut_off=cut_off,
    )


def _losses(answers: Answers) -> Floats:
    """The shares wrong, unanswered and cut off. A reply that is not right counts as the last that it is."""
    finished = ~answers.correct & ~answers.cut_off
    kinds = (
        finished & (answers.given >= 0),
        finished & (answers.given < 0),
        ~answers.correct & answers.cut_off,
    )
    return np.asarray(np.mean(kinds, axis=1))


def _standing(gap: Gap, adjusted_p: float) -> Standing:
    if adjusted_p < ALPHA:
        return "weaker" if gap.value < 0 else "stronger"
    return "level" if gap.low > -NOTABLE and gap.high < NOTABLE else "unclear"
