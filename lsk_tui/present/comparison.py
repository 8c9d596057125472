"""What is said about several runs side by side."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from lsk_tui.analysis.comparison import ComparedRun, Comparison
from lsk_tui.analysis.routing.results import Finding, Report
from lsk_tui.present import findings, models
from lsk_tui.present import report as reports
from lsk_tui.present.document import Chart, Column, Document, Row, Section, Sentence, Table, Tone, columns
from lsk_tui.present.figures import p_value, percent, whole
from lsk_tui.present.paper import DIFFERENCES, EXPERTS, method_row, shares
from lsk_tui.present.report import METHODS, guessing, verdict
from lsk_tui.records import Estimate
from lsk_tui.text import plural

# So that ten methods and a model's name fit in 80 columns.
SHORT = {
    "english": "en",
    "best-language": "best\nlang.",
    "majority": "vote",
    "country": "coun-\ntry",
    "llm-selected": "llm\npick",
    "lsk-top3": "lsk\ntop3",
    "cascade": "cas-\ncade",
}
# Each finding in a table, and in a sentence.
VERDICTS: dict[Finding, tuple[str, str]] = {
    "helps": ("helps", "Choosing a language for each question helps"),
    "no-gain": ("no gain", "Choosing a language for each question does not help"),
    "too-few": ("too early", "It is too early to tell whether choosing a language helps"),
    "one-language": ("one language", "There is no language to choose"),
}
ROUTING = "Does choosing a language for each question help?"
RUN = Column("dataset", words=True), Column("model", words=True)


def document(comparison: Comparison, *, details: bool = False) -> Document:
    """The comparison. With `details`, the charts of the paper and the differences from it follow."""
    runs, first = comparison.runs, comparison.runs[0].report
    tables = [
        (dataset, table, {it.report.run_id: label(comparison, it) for it in comparison.datasets[dataset]})
        for dataset, table in comparison.tables.items()
    ]
    conditions = {it.report.run_id: it.report.findings.conditions for it in runs}
    helps = any(run.finding == "helps" for run in runs)
    opening = [
        *(sentence for table in tables for sentence in models.headline(*table, conditions)),
        Sentence(headline(comparison), "good" if helps else ""),
    ]
    by_language = [section for table in tables for section in models.sections(*table)]
    if it := first.transfer:
        opening.append(Sentence(f"Every run is routed by the map {it.name}, of {it.model} on {it.dataset}."))
    opening += [Sentence(caution, "caution") for caution in cautions(comparison)]
    more = [*_details(comparison)] if details else []
    mixed = len({run.report.reasoning for run in runs}) > 1
    style = "runs marked “direct” are without" if mixed else "with" if first.reasoning else "without"
    return Document(
        f"{plural(len(runs), 'run')} by language",
        f"{plural(len({run.report.model for run in runs}), 'model')} on "
        f"{plural(len(comparison.datasets), 'dataset')} · "
        f"{style} reasoning",
        opening,
        [*by_language, _routing(comparison), *_methods(comparison), *_reasoning(comparison), *more],
    )


def to_json(comparison: Comparison) -> dict[str, Any]:
    return {
        "verdict": headline(comparison),
        "cautions": list(cautions(comparison)),
        "differences": {
            it.report.run_id: it.report.findings.conditions.differences(runs[0].report.findings.conditions)
            for runs in comparison.datasets.values()
            for it in runs
        },
        "correction": "holm",
        "comparisons": comparison.tests,
        "models": {dataset: asdict(table) for dataset, table in comparison.tables.items()},
        "runs": [
            {
                "dataset": run.report.dataset,
                "model": run.report.model,
                "finding": run.finding,
                "adjusted_p": run.adjusted_p,
                "report": reports.to_json(run.report),
            }
            for run in comparison.runs
        ],
    }


def label(comparison: Comparison, run: ComparedRun) -> str:
    """The model's name, with what tells the run from the others of its dataset."""
    own, others = run.report, [it.report for it in comparison.runs if it is not run]
    details = []
    if not own.reasoning and any(it.reasoning for it in others):
        details.append("direct")
    if (own.dataset, own.model, own.reasoning) in [(it.dataset, it.model, it.reasoning) for it in others]:
        details.append(f"run {own.run_id}")
    return f"{own.model} ({', '.join(details)})" if details else own.model


def headline(comparison: Comparison) -> str:
    counts, total = Counter(run.finding for run in comparison.runs), plural(len(comparison.runs), "run")
    return " ".join(
        f"{words} in {counts[finding]} of {total}." if len(comparison.runs) > 1 else f"{words}."
        for finding, (_, words) in VERDICTS.items()
        if counts[finding]
    )


def cautions(comparison: Comparison) -> Iterator[str]:
    yield from comparison.absent
    for dataset, runs in comparison.datasets.items():
        if len({(it.report.total, it.report.questions, frozenset(it.report.languages)) for it in runs}) > 1:
            yield (
                f"The runs on {dataset} differ in their questions or languages, "
                "so models are compared only on the questions that they share."
            )
        for run in runs:
            yield from (f"{label(comparison, run)} on {dataset}: {remark}" for remark in _remarks(run))


def _remarks(run: ComparedRun) -> Iterator[str]:
    if run.finding != run.report.verdict.finding:
        yield "Its own report says that choosing a language helps, but among so many runs that may be luck."
    for caution in (*findings.cautions(run.report.findings), *verdict(run.report)[1:]):
        yield caution.lead + caution.text
    if run.report.uneven:
        yield "The run is adaptive, so some methods were tested on few questions. Its report has the numbers."


def _routing(comparison: Comparison) -> Section:
    gain = Column("gain in points\n(95% interval)", plot=True)
    titles = columns(*RUN, "questions", gain, "p", Column("verdict", words=True))
    rows = []
    for it in comparison.runs:
        tested = whole(it.report.questions), it.gain, p_value(it.adjusted_p), VERDICTS[it.finding][0]
        tone: Tone = "strong" if it.finding == "helps" else ""
        rows.append(Row([it.report.dataset, label(comparison, it), *tested], tone))
    meaning = "The gain is over always asking in the best language, on questions that were not learned from."
    if comparison.tests > 1:
        meaning += f" The p-values and verdicts are corrected for {comparison.tests} comparisons."
    legend = {"the same": "`auto` found nothing to route by, and asked in the best language"}
    return Section(ROUTING, [Table(titles, rows), Sentence(meaning, "soft")], "", legend)


def _methods(comparison: Comparison) -> Iterator[Section]:
    names = [name for name in METHODS if any(name in it.report.methods for it in comparison.runs)]
    rows = []
    for dataset, runs in comparison.datasets.items():
        rows.append(Row([dataset, *[""] * len(names)], "strong"))
        for run in runs:
            scores = (percent(it.accuracy) if it else None for it in map(run.report.methods.get, names))
            rows.append(Row([f"· {label(comparison, run)}", *scores]))
    if names:
        titles = columns("dataset\nand model", *(Column(name, short=SHORT.get(name, "")) for name in names))
        about = Sentence("`lsk ask` uses `auto`. `lsk report --details` explains the others.", "soft")
        legend = {name: METHODS[name] for name in names}
        table = Table(titles, rows)
        yield Section("% right with each way to choose the language", [table, about], "", legend)


def _reasoning(comparison: Comparison) -> Iterator[Section]:
    rows = []
    for run in comparison.runs:
        if effect := run.report.reasoning_effect:
            gains = effect.methods.get("source") or effect.methods.get("english"), effect.methods.get("lsk")
            rows.append(Row([run.report.dataset, label(comparison, run), *gains]))
    if rows:
        table = Table([*RUN, Column("source language", plot=True), Column("lsk", plot=True)], rows)
        yield Section("With reasoning minus without, in points (95% interval)", [table], "Figure 10")


def _details(comparison: Comparison) -> Iterator[Section]:
    for dataset, runs in comparison.datasets.items():
        accuracies, sweeps, experts, picks = [], [], {}, {}
        for run in runs:
            name, report = label(comparison, run), run.report
            if methods := {method: it.estimate for method, it in report.methods.items()}:
                accuracies.append(_panel(name, report, methods, guessing(report)))
            if sweep := {it.name: it.lsk for it in report.sweep}:
                sweeps.append(_panel(name, report, sweep, ("best-language", methods["best-language"].value)))
            if report.experts and run.gain:
                experts[name] = report.experts
            if report.picks:
                picks[name] = report.picks
        if accuracies:
            yield Section(f"{dataset}: methods", [Chart("panels", accuracies)], "Figure 3")
        if experts:
            title = f"{dataset}: languages across clusters"
            yield Section(title, [EXPERTS, shares(experts)], "Figures 5 and 7 to 9")
        if picks:
            title = f"{dataset}: questions by the language that the model picked"
            yield Section(title, [shares(picks)], "Figure 12")
        if sweeps:
            yield Section(f"{dataset}: lsk under other clusterings", [Chart("panels", sweeps)], "Figure 4")

    differences = []
    for sentence in dict.fromkeys(it for run in comparison.runs for it in run.report.paper_differences):
        datasets = [run.report.dataset for run in comparison.runs if sentence in run.report.paper_differences]
        where = f" ({plural(len(datasets), 'run')} on {', '.join(dict.fromkeys(datasets))})"
        differences.append(Sentence(f"- {sentence}{where if len(datasets) < len(comparison.runs) else ''}"))
    yield Section(DIFFERENCES, differences)


def _panel(name: str, run: Report, scores: Mapping[str, Estimate], mark: tuple[str, float] | None) -> Table:
    rows = [method_row(method, score) for method, score in scores.items()]
    folds = f", {run.folds} folds" if run.folds else ""
    return Table(columns("", Column("% (95%)", plot=True)), rows, mark, f"{name}, run {run.run_id}{folds}")
