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
    "helps": "{routing} helps:",
    "no-gain": "{routing} does not help:",
    "too-few": "It is too early to tell whether {routing} helps.",
    "one-language": "There is no language to choose:",
}


def verdict(report: Report, use_folds: str = USE_FOLDS) -> list[Sentence]:
    """Whether routing helps, then any cautions. `use_folds` says how to hold out every question."""
    found, (tone, mark) = report.verdict, TONES[report.verdict.finding]
    routing = "following that map" if report.transfer else "choosing a language for each question"
    claim = CLAIMS[found.finding].format(routing=routing)
    text = _grounds(report) if report.methods else ""
    if found.finding == "too-few":
        amount = f"About {found.more_questions:,} more" if found.more_questions else "More"
        folds = f", or testing on every one {use_folds}" if found.try_folds else ""
        text += f" {amount} questions would tell{folds}."
    return [Sentence(text, tone, claim[0].upper() + claim[1:], mark), *_cautions(report)]


def held_out(report: Report) -> str:
    grouped = f" in {plural(report.groups, 'group')}" if report.groups < report.questions else ""
    return plural(report.questions, "held-out question") + grouped


def _grounds(report: Report) -> str:
    found, best, auto = report.verdict, report.methods["best-language"], report.methods["auto"]
    single = name_of(found.best) if found.best else "the best single language"
    if found.finding == "one-language":
        return f" only {single} was asked."
    if found.small or (found.finding == "too-few" and (found.declined or auto.accuracy == best.accuracy)):
        return ""
    if found.declined and found.finding == "no-gain":
        return f" nothing did better than always asking in {single}."
    return (
        f" {'It' if found.finding == 'too-few' else 'it'} gets {auto.accuracy:.1%} right on questions "
        f"that it did not learn from, and always asking in {single} gets {best.accuracy:.1%} "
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
            "questions name no place, so the country cannot be told from their text.",
            "caution",
        )


def _gain(report: Report, method: str) -> str:
    gain = report.methods[method].difference
    assert gain
    return f"{100 * gain.value:+.1f} points, 95% interval {100 * gain.low:+.1f} to {100 * gain.high:+.1f}"
