"""What is said about whether routing helps."""

from collections.abc import Iterator

from lsk_tui.analysis.routing.results import Finding, Report
from lsk_tui.languages.registry import name_of
from lsk_tui.present.document import Sentence, Tone
from lsk_tui.text import plural

USE_FOLDS = "with --folds 5"
TONES: dict[Finding, tuple[Tone, str]] = {
    "helps": ("good", "✓"),
    "no-gain": ("strong", "="),
    "too-few": ("caution", "?"),
    "one-language": ("caution", "–"),
}
CLAIMS: dict[Finding, str] = {
    "helps": "{routing} helps this model on these questions",
    "no-gain": "{routing} does not help this model on these questions",
    "too-few": "Too few questions to tell whether routing helps",
    "one-language": "There is nothing to route",
}


def verdict(report: Report, use_folds: str = USE_FOLDS) -> list[Sentence]:
    """The verdict, then its cautions. `use_folds` says how to hold out every question."""
    found, (tone, mark) = report.verdict, TONES[report.verdict.finding]
    if report.methods:
        claim = CLAIMS[found.finding].format(routing="Routing by that map" if report.transfer else "Routing")
        text = _grounds(report)
    else:
        claim, text = "Too few questions to tell", "none could be held out."
    if found.finding == "too-few":
        amount = f"about {found.more_questions:,} " if found.more_questions else ""
        folds = f", or hold out every one {use_folds}" if found.try_folds else ""
        text += f" Answer {amount}more questions{folds}."
    return [Sentence(f" {text}", tone, f"{claim}:", mark), *_cautions(report)]


def held_out(report: Report) -> str:
    grouped = f" in {plural(report.groups, 'group')}" if report.groups < report.questions else ""
    return plural(report.questions, "held-out question") + grouped


def _grounds(report: Report) -> str:
    found, best, auto = report.verdict, report.methods["best-language"], report.methods["auto"]
    tested = plural(report.questions, "held-out question")
    right = f"{best.accuracy:.1%} of {tested} right."
    single = "the best single language in training"
    if found.best:
        if found.finding == "one-language":
            return f"only {name_of(found.best)} was asked. It gets {right}"
        single += f", {name_of(found.best)}"
    if found.small:
        return f"{held_out(report)}."
    if found.declined and found.finding == "too-few":
        training = plural(found.trained, "training question")
        return f"`auto` found nothing to route by in {training}, too few to rule out a gain."
    if found.declined and found.finding == "no-gain":
        comma = "," if found.best else ""
        return f"`auto` found nothing better than always asking in {single}{comma} which gets {right}"
    return (
        f"`auto` gets {auto.accuracy:.1%} of {tested} right against {best.accuracy:.1%} for {single} "
        f"({_gain(report, 'auto')})."
    )


def _cautions(report: Report) -> Iterator[Sentence]:
    if code := report.verdict.silent:
        rates = report.languages[code]
        answered = rates.accuracy_when_answered
        rest = "" if answered is None else f" and gets {answered:.0%} of the rest right"
        yield Sentence(
            "Unanswered replies, rather than knowledge, separate some languages: "
            f"{name_of(code)} leaves {rates.unanswered:.0%} unanswered{rest}.",
            "caution",
        )
    if report.verdict.unnamed_places:
        yield Sentence(
            f"The language of a question's country does help ({_gain(report, 'country')}), but most of these "
            "questions name no place, so `auto` cannot tell the country from their text.",
            "caution",
        )


def _gain(report: Report, method: str) -> str:
    gain = report.methods[method].difference
    assert gain
    return f"{100 * gain.value:+.1f} points, 95% interval {100 * gain.low:+.1f} to {100 * gain.high:+.1f}"
