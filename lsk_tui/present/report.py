"""What a report says: its findings, then its languages, its methods and the paper's experiments."""

from collections import Counter
from collections.abc import Iterator, Sequence

from lsk_tui.analysis.routing.results import METHODS, Finding, Report
from lsk_tui.languages.registry import name_of
from lsk_tui.present import breakdown, findings, paper, tags
from lsk_tui.present.document import Column, Document, Row, Section, Sentence, Table, Tone, columns
from lsk_tui.present.figures import accuracy, percent, whole
from lsk_tui.text import plural

FINDINGS: dict[Finding, tuple[Tone, str]] = {
    "helps": ("good", "✓"),
    "no-gain": ("strong", "="),
    "too-few": ("caution", "?"),
    "one-language": ("caution", "–"),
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


def document(report: Report, more: Sequence[Section] = (), *, whole_story: bool = True) -> Document:
    """Without `whole_story`, it ends before the paper's experiments and the fields that nobody asked for."""
    found = report.findings
    details = [
        *findings.agreement(found),
        *languages(report),
        *tags.sections(report.tags),
        *methods(report),
        *more,
    ]
    if whole_story:
        opening = Section("The paper's experiments", [Sentence(PAPER, "soft")])
        details = [*breakdown.sections(found, others=True), *details, opening, *paper.sections(report)]
    return findings.document(found, verdict(report) if len(report.languages) > 1 else (), details)


def verdict(report: Report, use_folds: str | None = None) -> list[Sentence]:
    """Whether routing helps. `use_folds` says how to hold out every question, if not by the option."""
    found, (tone, mark) = report.verdict, FINDINGS[report.verdict.finding]
    headline = Sentence(f" {found.reasons(use_folds)}", tone, f"{found.claim}:", mark)
    return [headline, *(Sentence(caution, "caution") for caution in found.cautions)]


def guessing(report: Report) -> tuple[str, float] | None:
    """Short answers cannot be guessed."""
    return ("guessing", report.chance) if report.chance else None


def held_out(report: Report) -> str:
    grouped = f" in {plural(report.groups, 'group')}" if report.groups < report.questions else ""
    split = f"{report.folds} folds" if report.folds else f"of {report.total:,}"
    return f"{plural(report.questions, 'held-out question')}{grouped} ({split})"


def methods(report: Report) -> Iterator[Section]:
    if not report.methods:
        return
    tokens = any(method.tokens is not None for method in report.methods.values())
    titles = [Column("method", words=True), Column("accuracy % (95%)", plot=True, short="% right (95%)")]
    titles += [Column("vs best-language (95%)", short="vs best-language"), Column("calls")]
    ragged = report.uneven
    titles += [Column("tokens")] * tokens + [Column("questions", short="n")] * ragged
    rows = []
    for name, it in report.methods.items():
        counts = [whole(it.tokens)] * tokens + [whole(it.questions)] * ragged
        rows.append(paper.method_row(name, accuracy(it), it.difference, f"{it.calls:.1f}", *counts))
    table = Table(titles, rows, guessing(report))
    legend = {name: METHODS[name] for name in report.methods}
    legend["calls"] = "requests to the model per question" + (
        "; tokens are per question too" if tokens else ""
    )
    yield Section(f"Methods, on {held_out(report)}", [table, *_on_methods(report)], "", legend)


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
    for name, reason in report.left_out.items():
        yield Sentence(f"Left out: {name} ({METHODS[name]}). {reason}", "soft")


def languages(report: Report) -> Iterator[Section]:
    results = report.languages.values()
    rates = [rate for rate in RATES if any(getattr(it, rate) is not None for it in results)]
    if not any(it.flagged for it in results):
        rates = [rate for rate in rates if rate != "flagged"]
    legend = dict(RATES[rate] for rate in rates)
    legend["missing cells"] = "not asked, with no usable translation, or too long"
    total = report.findings.questions if report.findings.adaptive else report.total
    ragged = any(it.asked != total for it in results)
    titles = [
        *columns("language"),
        *[Column("questions", short="n")] * ragged,
        Column("accuracy % (95%)", plot=True, short="% right (95%)"),
    ]
    titles += [Column(title, short=title.replace(" ", "\n")) for title in legend]
    rows = []
    for code, it in report.languages.items():
        figures = [percent(getattr(it, rate)) for rate in rates]
        rows.append(
            Row(
                [
                    name_of(code),
                    *[whole(it.asked)] * ragged,
                    it.accuracy,
                    *figures,
                    whole(sum(it.missing.values())),
                ]
            )
        )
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
