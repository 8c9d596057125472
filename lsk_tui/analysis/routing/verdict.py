"""The plain answer at the top of a report."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from lsk_tui.analysis import statistics
from lsk_tui.analysis.matrix import NO_PLACE
from lsk_tui.analysis.routing import power
from lsk_tui.analysis.routing.results import Difference, LanguageResult, Verdict
from lsk_tui.analysis.routing.study import BASELINE, Study
from lsk_tui.languages.registry import name_of
from lsk_tui.text import plural

FEWEST_QUESTIONS = 20
FEWEST_GROUPS = 5
SILENCE_GAP = 0.1
TOO_FEW = "Too few questions to tell whether routing helps"


def chance(study: Study) -> float:
    """What guessing gets, which for short answers is nothing."""
    rows = study.held_out if study.trials else study.matrix
    return 0.0 if rows.short else float(np.mean(1 / rows.choices))


def judge(study: Study, languages: Mapping[str, LanguageResult]) -> Verdict:
    """It rests on one comparison, `auto` against `best-language`, so there is one chance to be lucky."""
    if not study.trials:
        return Verdict("too-few", "Too few questions to tell", "none could be held out.")
    verdict = _finding(study)
    at_chance, guessing = (False, None) if verdict.finding == "helps" else _guessing(study)
    cautions = guessing, _silence(languages), None if verdict.finding == "helps" else _unnamed_places(study)
    return replace(verdict, cautions=tuple(filter(None, cautions)), at_chance=at_chance)


def _unnamed_places(study: Study) -> str | None:
    """Says so when the `country` field would route well, but the questions' text does not give it away."""
    if "country" not in study.names() or np.mean(study.matrix.places == NO_PLACE) < 0.5:
        return None
    if (gain := study.difference("country")).low <= 0:
        return None
    return (
        f"The language of a question's country does help ({_points(gain)}), but most of these questions "
        "name no place, so `auto` cannot tell the country from their text."
    )


def _guessing(study: Study) -> tuple[bool, str | None]:
    """Whether no language is clearly above chance, over all questions, and the caution to give."""
    rows = study.matrix.take(study.matrix.full)
    if rows.short:
        return False, None
    columns = np.flatnonzero(rows.general)
    best = max(columns, key=lambda column: rows.correct[rows.present[:, column], column].mean())
    asked = rows.present[:, best]
    found = statistics.accuracy(rows.correct[asked, best], rows.group_numbers[asked])
    guessing = float(np.mean(1 / rows.choices[asked]))
    if found.high < guessing:
        return False, f"Accuracy is below chance ({guessing:.1%}): check the replies and the answer key."
    # The best of many languages is ahead by luck alone, so its interval is widened by Bonferroni's rule.
    widening = ndtri(statistics.TAIL / len(columns)) / ndtri(statistics.TAIL)
    if found.value - widening * (found.value - found.low) > guessing:
        return False, None
    name = name_of(rows.languages[best])
    which = f"the best language, {name}," if len(columns) > 1 else name
    return True, (
        f"Accuracy cannot be told from chance: {which} gets {found.value:.1%} of all "
        f"{plural(int(asked.sum()), 'question')}, and guessing gets {guessing:.1%}."
    )


def _finding(study: Study) -> Verdict:
    held_out, best, auto = study.held_out, study.result(BASELINE), study.result("auto")
    tested = plural(len(held_out), "held-out question")
    right = f"{best.accuracy:.1%} of {tested} right."
    if len(study.matrix.languages) == 1:
        only = f"only {name_of(study.matrix.languages[0])} was asked"
        return Verdict("one-language", "There is nothing to route", f"{only}. It gets {right}")
    gain = study.difference("auto")
    winners = {int(trial.training.order[0]) for trial in study.trials}
    single = "the best single language in training"
    if len(winners) == 1:
        single += f", {name_of(study.matrix.languages[min(winners)])}"
    comparison = (
        f"`auto` gets {auto.accuracy:.1%} of {tested} right against {best.accuracy:.1%} for {single} "
        f"({_points(gain)})."
    )
    if len(held_out) < FEWEST_QUESTIONS or held_out.group_count < FEWEST_GROUPS:
        grouped = f" in {plural(held_out.group_count, 'group')}" * (held_out.group_count < len(held_out))
        factor = max(FEWEST_QUESTIONS / len(held_out), FEWEST_GROUPS / held_out.group_count)
        return _open(study, f"{tested}{grouped}.", max(factor, power.to_learn(study)))
    subject = "Routing" if study.trials[0].foreign is None else "Routing by that map"
    if gain.low > 0:
        return Verdict("helps", f"{subject} helps this model on these questions", comparison)
    declined = not any(trial.foreign or trial.router.routes for trial in study.trials)
    if (factor := power.shortfall(study)) > 1:
        training = plural(min(len(trial.training.rows) for trial in study.trials), "training question")
        nothing = f"`auto` found nothing to route by in {training}, too few to rule out a gain."
        return _open(study, nothing if declined else comparison, factor)
    always = f"always asking in {single}{',' * (len(winners) == 1)} which gets {right}"
    grounds = f"`auto` found nothing better than {always}" if declined else comparison
    return Verdict("no-gain", f"{subject} does not help this model on these questions", grounds)


def _open(study: Study, grounds: str, factor: float) -> Verdict:
    """Folds test more questions and train on no more, so they are advised only where testing is short."""
    short = len(study.held_out) < FEWEST_QUESTIONS or power.to_test(study) > 1
    try_folds = short and not study.folds and bool(study.matrix.full.all())
    more = power.more_questions(study, factor)
    return Verdict("too-few", TOO_FEW, grounds, try_folds=try_folds, more_questions=more)


def _points(gain: Difference) -> str:
    return f"{100 * gain.value:+.1f} points, 95% interval {100 * gain.low:+.1f} to {100 * gain.high:+.1f}"


def _silence(languages: Mapping[str, LanguageResult]) -> str | None:
    """Says so when a language's gap to the best is mostly replies with no readable answer."""
    rates = {
        code: (result.accuracy.value, result.accuracy_when_answered, result.unanswered or 0.0)
        for code, result in languages.items()
        if result.accuracy and result.asked >= FEWEST_QUESTIONS
    }
    if not rates:
        return None
    top, top_answered, top_silent = max(rates.values(), key=lambda rate: rate[0])
    explained = [
        (silent, code, answered)
        for code, (accuracy, answered, silent) in rates.items()
        if silent - top_silent >= SILENCE_GAP
        and (answered is None or (top_answered or 0) - answered < (top - accuracy) / 2)
    ]
    if not explained:
        return None
    silent, code, answered = max(explained, key=lambda item: item[0] * (item[2] or 1))
    rest = "" if answered is None else f" and gets {answered:.0%} of the rest right"
    return (
        "Unanswered replies, rather than knowledge, separate some languages: "
        f"{name_of(code)} leaves {silent:.0%} unanswered{rest}."
    )
