"""Whether routing helps, and whether a study could have shown it with the questions that it has."""

import math
from collections.abc import Mapping
from operator import itemgetter

import numpy as np

from lsk_tui.analysis import statistics
from lsk_tui.analysis.matrix import NO_PLACE, Flags, Floats, Matrix
from lsk_tui.analysis.routing.results import Finding, LanguageResult, Verdict
from lsk_tui.analysis.routing.study import BASELINE, Study
from lsk_tui.analysis.routing.training import Training

FEWEST_QUESTIONS = 20
FEWEST_GROUPS = 5
SILENCE_GAP = 0.1
# A gain that would matter. While the interval reaches it, the question is open.
WORTHWHILE_GAIN = 0.03
# `auto` must have been able to find a gain of this size, spread over so many subjects with an expert each.
FINDABLE_GAIN, SUBJECTS = 0.10, 6
# When its best candidate nearly passed, this many times the questions would tell.
NEAR_MISS, NEARLY_A_GAIN = 2.0, WORTHWHILE_GAIN / 2
# What a question with a few chosen languages tells `auto`, as a part of what a full row does.
CHOSEN_ROW = 0.75


def judge(study: Study, languages: Mapping[str, LanguageResult]) -> Verdict:
    """Whether routing helps. Only `auto` is tested against `best-language`, so luck has one chance."""
    if not study.trials:
        return Verdict("too-few")
    finding, factor = _finding(study)
    winners = {study.matrix.languages[trial.training.order[0]] for trial in study.trials}
    return Verdict(
        finding,
        best=winners.pop() if len(winners) == 1 else None,
        declined=not any(trial.foreign or trial.router.routes for trial in study.trials),
        small=_smallness(study) > 1,
        more_questions=_more_questions(study, factor) if finding == "too-few" else None,
        try_folds=finding == "too-few" and _folds_may_tell(study),
        silent=_silent(languages),
        unnamed_places=finding != "helps" and _has_unnamed_places(study),
    )


def _finding(study: Study) -> tuple[Finding, float]:
    """The finding, and for "too-few" how many times the questions would tell."""
    if len(study.matrix.languages) == 1:
        return "one-language", 0.0
    if (factor := _smallness(study)) > 1:
        return "too-few", max(factor, _to_learn(study))
    if study.difference("auto").low > 0:
        return "helps", 0.0
    factor = _shortfall(study)
    return "too-few" if factor > 1 else "no-gain", factor


def _smallness(study: Study) -> float:
    """How many times the held-out questions it takes to have a test at all."""
    return max(FEWEST_QUESTIONS / len(study.held_out), FEWEST_GROUPS / study.held_out.group_count)


def _folds_may_tell(study: Study) -> bool:
    """Whether to advise folds. They test more questions but train on no more."""
    short = len(study.held_out) < FEWEST_QUESTIONS or _to_test(study) > 1
    return short and not study.folds and bool(study.matrix.full.all())


def _has_unnamed_places(study: Study) -> bool:
    """Whether the `country` field would route well, but the questions' text does not give it away."""
    if "country" not in study.names() or np.mean(study.matrix.places == NO_PLACE) < 0.5:
        return False
    return study.difference("country").low > 0


def _silent(languages: Mapping[str, LanguageResult]) -> str | None:
    """The language whose gap to the best is most plainly replies with no readable answer."""
    rates = {
        code: (result.accuracy.value, result.accuracy_when_answered, result.unanswered or 0.0)
        for code, result in languages.items()
        if result.accuracy and result.asked >= FEWEST_QUESTIONS
    }
    if not rates:
        return None
    top, top_answered, top_silent = max(rates.values(), key=lambda rate: rate[0])
    explained = [
        (silent * (answered or 1), code)
        for code, (accuracy, answered, silent) in rates.items()
        if silent - top_silent >= SILENCE_GAP
        and (answered is None or (top_answered or 0) - answered < (top - accuracy) / 2)
    ]
    return max(explained, key=itemgetter(0))[1] if explained else None


def _shortfall(study: Study) -> float:
    """How many times its questions the study needs to rule a gain out; 1 or less if it has done so."""
    rows, baseline = study.held_out, study.outcome(BASELINE).right
    # An adaptive run holds out few full rows. Its training rows can bound `oracle` too, which learns nothing.
    if study.basis("oracle") is not study:
        rows = study.matrix.take(study.matrix.full)
        baseline = rows.correct[:, study.whole.order[0]]
    return 0.0 if _has_no_room(rows, baseline) else max(_to_test(study), _to_learn(study))


def nothing_to_find(training: Training) -> bool:
    """Whether these training questions are enough to say that routing does not help."""
    full = training.rows.take(training.rows.full)
    if _has_no_room(full, full.correct[:, training.order[0]]):
        return True
    return _noise(training) <= 1 and not training.router.routes and training.router.gain < NEARLY_A_GAIN


def _has_no_room(rows: Matrix, baseline: Flags) -> bool:
    """Whether even `oracle` cannot gain enough."""
    room = statistics.difference(rows.correct.sum(axis=1) > 0, baseline, rows.group_numbers)
    return room.high < WORTHWHILE_GAIN


def _to_test(study: Study) -> float:
    """How many times its questions the interval needs to leave out either no gain or a worthwhile one."""
    gain = study.difference("auto")
    if gain.high < WORTHWHILE_GAIN:
        return 0.0
    room = max(gain.value, WORTHWHILE_GAIN - gain.value)
    return max(((gain.high - gain.value) / room) ** 2, 1.1)


def _to_learn(study: Study) -> float:
    """How many times its questions `auto` needs to find a real gain. A foreign map has nothing to learn."""
    if study.trials[0].foreign:
        return 0.0
    routers = [trial.training.router for trial in study.trials]
    unused = np.mean([0.0 if router.routes else router.gain for router in routers])
    margin = float(np.mean([trial.training.margin for trial in study.trials]))
    return max(_noise(study.trials[0].training, margin), NEAR_MISS * bool(unused >= NEARLY_A_GAIN))


def _more_questions(study: Study, factor: float) -> int:
    """The questions to add, rounded up to two digits since it is a rough guide."""
    count = max(len(study.matrix) * (factor - 1), 10)
    step = 10 ** max(int(math.log10(count)) - 1, 1)
    return int(math.ceil(count / step) * step)


def _noise(training: Training, margin: float = 0.0) -> float:
    """The variance of a language's gap to the best one, over the most that leaves `FINDABLE_GAIN` findable.

    In each subject the expert must stand out from the luckiest of its rivals, which is about
    sqrt(2 ln rivals) standard errors ahead. Languages that are asked only locally count as one rival.
    An expert would first have to make up the best language's `margin`, so it would stand out that much more.
    """
    rows, best = training.rows.take(training.rows.full), training.order[0]
    both = rows.present & rows.present[:, [best]]
    gaps = (rows.correct.astype(float) - rows.correct[:, [best]]) * both
    rivals = [gaps[:, column] for column in np.flatnonzero(rows.general) if column != best]
    if not rows.general.all():
        rivals.append(gaps[:, ~rows.general].sum(axis=1) / both[:, ~rows.general].sum(axis=1).clip(1))
    variance = np.mean([_variance(gap, rows, training.rows) for gap in rivals])
    most = (FINDABLE_GAIN + margin) ** 2 / SUBJECTS / (1 + 2 * math.log(1 + len(rivals)))
    return float(min(variance + 2 / len(training.rows) ** 2, 1.0) / most)


def _variance(gaps: Floats, full: Matrix, rows: Matrix) -> float:
    """The variance that a mean gap on the `full` rows would have, had it been measured on all rows.

    What the full rows' variance has beyond that of independent questions comes from groups.
    """
    variance = statistics.jackknife(gaps, full.group_numbers)[0]
    if len(full) == len(rows):
        return variance
    alone, (company, all_company) = float(gaps.var()), map(_company, (full, rows))
    shared = min(max(variance * len(full) - alone, 0) / company, alone) if company else 0.0
    return (alone + shared * all_company) / (len(full) + CHOSEN_ROW * (len(rows) - len(full)))


def _company(rows: Matrix) -> float:
    """How many others a question's group has, on average."""
    return float(np.sum(np.bincount(rows.group_numbers) ** 2) / len(rows) - 1)
