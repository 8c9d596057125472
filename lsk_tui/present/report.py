"""What a report says: its findings, then its languages, its methods and the paper's experiments."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from lsk_tui.analysis.routing.results import Finding, Report
from lsk_tui.languages.registry import name_of
from lsk_tui.present import breakdown, findings, paper, trace
from lsk_tui.present.document import Column, Document, Row, Section, Sentence, Table, Tone, columns
from lsk_tui.present.figures import percent, whole
from lsk_tui.text import plural

METHODS = {
    "english": "always English",
    "source": "always the questions' own language",
    "best-language": "the one language that did best in training",
    "majority": "a vote of all languages",
    "country": "the language of the question's country",
    "llm-selected": "the language that the model picks",
    "lsk": "the paper's method: the expert of the nearest cluster",
    "lsk-top3": "a vote of the nearest cluster's three best languages",
    "auto": "routes only where cross-validation shows a gain",
    "cascade": "asks languages best first until the lead is safe",
    "oracle": "a ceiling, not a method: right if any language is",
}
PAPER = (
    "What follows repeats the experiments of “Language Specific Knowledge”. "
    "The table of methods above is its Figure 3."
)
# By the field of `LanguageResult`: its title, and what it counts.
RATES = {
    "unanswered": ("no answer", "replies with no readable answer, counted as wrong"),
    "cut_off": ("cut off", "replies that reached the token budget"),
    "in_language": ("own lang.", "identified reasoning that is in the language asked for"),
    "letter_mass": ("letter mass", "the probability that the model gave to any of the letters"),
    "disagrees": ("text differs", "written answers that differ from the one that is scored"),
    "flagged": ("flags", "translations that a check flagged"),
}
QUESTIONS = Column("questions", short="n")
ACCURACY = Column("accuracy % (95%)", plot=True, short="% right (95%)")
USE_FOLDS = "with --folds 5"
# By the finding: its claim, its tone and its mark.
CLAIMS: dict[Finding, tuple[str, Tone, str]] = {
    "helps": ("{routing} helps:", "good", "✓"),
    "no-gain": ("{routing} does not help:", "strong", "="),
    "too-few": ("It is too early to tell whether {routing} helps.", "caution", "?"),
    "one-language": ("There is no language to choose:", "caution", "–"),
}


def document(
    report: Report, more: Sequence[Section] = (), *, details: bool = True, whole_story: bool = True
) -> Document:
    """The report as a page.

    Without `details` it is the findings alone, with the table of methods only where routing helps.
    Without `whole_story`, it ends before the paper's experiments and the fields that nobody asked for.
    """
    found = report.findings
    if not (details or whole_story):
        shown = methods(report, brief=True) if report.verdict.finding == "helps" or report.transfer else ()
        return findings.document(found, routing(report), list(shown))
    sections = [*languages(report), *trace.tag_sections(report.tags), *methods(report), *more]
    if whole_story:
        opening = Section("The paper's experiments", [Sentence(PAPER, "soft")])
        sections = [*breakdown.sections(found, others=True), *sections, opening, *paper.sections(report)]
    return findings.document(found, routing(report), sections, details=True)


def routing(report: Report, use_folds: str = USE_FOLDS) -> list[Sentence]:
    """What the findings say about routing, which for one language is nothing."""
    return verdict(report, use_folds) if len(report.languages) > 1 else []


def to_json(report: Report) -> dict[str, Any]:
    """The report record. Row ids mean nothing outside the store, so clusters carry counts instead."""
    record = asdict(report) | report.findings.to_json()
    for cluster in record["clusters"]:
        cluster["training_questions"] = len(cluster.pop("training_ids"))
        cluster["held_out_questions"] = len(cluster.pop("held_out_ids"))
    (headline, *cautions), guessed = verdict(report), report.findings.guessing
    said = headline, *findings.near_chance(report.findings), *cautions
    return record | {
        "verdict": " ".join(it.lead + it.text for it in said),
        "finding": report.verdict.finding,
        "more_questions": report.verdict.more_questions,
        "at_chance": guessed is not None and not guessed.below,
        "missing": report.missing,
    }


def guessing(report: Report) -> tuple[str, float] | None:
    """The mark for guessing in a plot. Short answers have none."""
    return ("guessing", report.chance) if report.chance else None


def tested_on(report: Report) -> str:
    split = f"{report.folds} folds" if report.folds else f"of {report.total:,}"
    grouped = f" in {plural(report.groups, 'group')}" if report.groups < report.questions else ""
    return f"{plural(report.questions, 'held-out question')}{grouped} ({split})"


def methods(report: Report, *, brief: bool = False) -> Iterator[Section]:
    if not report.methods:
        return
    tokens = any(method.tokens is not None for method in report.methods.values())
    titles = columns("method", ACCURACY, Column("vs best-language (95%)", short="vs best-language"), "calls")
    ragged = report.uneven
    titles += [Column("tokens")] * tokens + [QUESTIONS] * ragged
    rows = []
    for name, it in report.methods.items():
        counts = [whole(it.tokens)] * tokens + [whole(it.questions)] * ragged
        rows.append(paper.method_row(name, it.estimate, it.difference, f"{it.calls:.1f}", *counts))
    table = Table(titles, rows, guessing(report))
    legend = {name: METHODS[name] for name in report.methods}
    legend["calls"] = "requests to the model per question"
    if tokens:
        legend["calls"] += "; tokens are per question too"
    pointer = Sentence("`lsk ask` uses `auto`. `--details` says more.", "soft")
    remarks = [pointer] if brief else _on_methods(report)
    yield Section(f"Ways to choose the language, on {tested_on(report)}", [table, *remarks], "", legend)


def _on_methods(report: Report) -> Iterator[Sentence]:
    chance = f"Guessing gets {report.chance:.1%}. " if report.chance else ""
    yield Sentence(
        f"{chance}`auto`, which answers new questions, chose {report.router}. "
        "The verdict rests on it alone: among the other differences, one may stand out by luck."
    )
    if report.uneven:
        yield Sentence(
            "A method whose languages the run did not choose is measured on the held-out questions that were "
            "asked in every language. Compare methods by their differences, which are paired."
        )
    if transfer := report.transfer:
        yield Sentence(
            f"`lsk`, `lsk-top3`, `auto` and `cascade` use the map {transfer.name}, of {transfer.model} on "
            f"{transfer.dataset} (the paper's Figure 6). Kept out of the test as shared with its training: "
            f"{transfer.shared:,}. Outside its subject, so not routed by `auto`: {transfer.outside:,}."
        )
    fallbacks = ", ".join(
        f"{name} {method.fallbacks:,}"
        for name, method in report.methods.items()
        if method.fallbacks and name not in ("majority", "oracle")
    )
    if fallbacks:
        yield Sentence(f"Questions asked in the next language, the first being missing: {fallbacks}.")
    for name, reason in report.left_out.items() if report.chance else ():  # short answers have no votes
        yield Sentence(f"Left out: {name} ({METHODS[name]}). {reason}", "soft")


def languages(report: Report) -> Iterator[Section]:
    results = report.languages.values()
    rates = [rate for rate in RATES if any(getattr(it, rate) is not None for it in results)]
    if not any(it.flagged for it in results):
        rates = [rate for rate in rates if rate != "flagged"]
    if not report.findings.conditions.reasoning:  # a word or two is in no language in particular
        rates = [rate for rate in rates if rate != "in_language"]
    legend = dict(RATES[rate] for rate in rates)
    legend["missing cells"] = "questions that are not scored, for example for want of a usable translation"
    total = report.findings.questions if report.findings.adaptive else report.total
    ragged = any(it.asked != total for it in results)
    titles = columns("language", *[QUESTIONS] * ragged, ACCURACY)
    titles += [Column(title, short=title.replace(" ", "\n")) for title in legend]
    rows = []
    for code, it in report.languages.items():
        figures = [*(percent(getattr(it, rate)) for rate in rates), whole(sum(it.missing.values()))]
        rows.append(Row([name_of(code), *[whole(it.asked)] * ragged, it.accuracy, *figures]))
    notes = []
    if causes := sum((Counter(it.missing) for it in results), Counter[str]()):
        listed = ", ".join(f"{cells:,} {cause.replace('-', ' ')}" for cause, cells in causes.items())
        notes = [Sentence(f"{plural(report.missing, 'missing cell')} ({listed}). None is counted as wrong.")]
    if ragged:
        notes.append(Sentence("These rows are of different questions: compare languages by their gaps."))
    table = Table(titles, rows, guessing(report))
    basis = "each one's own questions" if ragged else f"all {plural(total, 'question')}"
    if report.findings.adaptive and not ragged:
        basis = f"the {plural(total, 'question')} asked in all"
    yield Section(f"Languages, in % of {basis}", [table, *notes], "", legend)


def verdict(report: Report, use_folds: str = USE_FOLDS) -> list[Sentence]:
    """Whether routing helps, then any cautions. `use_folds` says how to hold out every question."""
    found, (claim, tone, mark) = report.verdict, CLAIMS[report.verdict.finding]
    routing = "following that map" if report.transfer else "choosing a language for each question"
    claim = claim.format(routing=routing)
    text = _grounds(report) if report.methods else ""
    if found.finding == "too-few":
        amount = f"About {found.more_questions:,} more" if found.more_questions else "More"
        folds = f", or testing on every one {use_folds}" if found.try_folds else ""
        text += f" {amount} questions would tell{folds}."
    return [Sentence(text, tone, claim[0].upper() + claim[1:], mark), *_cautions(report)]


def _grounds(report: Report) -> str:
    found, best, auto = report.verdict, report.methods["best-language"], report.methods["auto"]
    single = name_of(found.best) if found.best else "the best single language"
    if found.finding == "one-language":
        return f" only {single} was asked."
    if found.small or (found.finding == "too-few" and (found.declined or auto.accuracy == best.accuracy)):
        return ""
    if found.declined and found.finding == "no-gain":
        return f" lsk found no kind of question on which another language beats {single}."
    return (
        f" lsk learned its choices from some questions, and tried them on others. They got "
        f"{auto.accuracy:.1%} right, and always asking in {single} got {best.accuracy:.1%} "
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
