"""What is said about several runs side by side."""

from collections.abc import Iterator, Mapping, Sequence

from lsk_tui.analysis.comparison.reports import ComparedRun, Comparison
from lsk_tui.analysis.gaps.records import ModelTable
from lsk_tui.analysis.routing.results import METHODS, Estimate, Report
from lsk_tui.present import models
from lsk_tui.present.document import Chart, Column, Document, Row, Section, Sentence, Table, columns, shares
from lsk_tui.present.figures import accuracy, p_value, percent, whole
from lsk_tui.present.paper import EXPERTS, method_row
from lsk_tui.present.report import guessing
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
    "oracle": "ceil-\ning",
}
VERDICTS = {"helps": "helps", "no-gain": "no gain", "too-few": "too few", "one-language": "one language"}
ROUTING = "Does routing help?"
RUN = Column("dataset", words=True), Column("model", words=True)


def document(comparison: Comparison, *, details: bool = False) -> Document:
    """With `details`, each dataset's charts and the differences from the paper follow the tables."""
    runs, first = comparison.runs, comparison.runs[0].report
    tables = [
        (dataset, table, {it.report.run_id: it.label for it in comparison.datasets[dataset]})
        for dataset, table in comparison.tables.items()
    ]
    helps = any(run.finding == "helps" for run in runs)
    verdict = [
        *(sentence for table in tables for sentence in models.headline(*table)),
        Sentence(f" {comparison.headline}", "good" if helps else "strong", ROUTING),
    ]
    by_language = [section for table in tables for section in models.sections(*table)]
    if it := first.transfer:
        verdict.append(Sentence(f"Every run is routed by the map {it.name}, of {it.model} on {it.dataset}."))
    verdict += [Sentence(caution, "caution") for caution in comparison.cautions]
    mixed = len({run.report.reasoning for run in runs}) > 1
    style = "“direct” runs are without" if mixed else "with" if first.reasoning else "without"
    return Document(
        f"{plural(len(runs), 'run')} by language",
        f"{plural(len({run.report.model for run in runs}), 'model')} on "
        f"{plural(len(comparison.datasets), 'dataset')} · {first.clustering} · {first.embedder} · "
        f"{style} reasoning",
        verdict,
        [*by_language, *_tables(comparison), *(_details(comparison) if details else ())],
    )


def _tables(comparison: Comparison) -> Iterator[Section]:
    titles = [*RUN, Column("held out", short="held\nout")]
    titles += [
        Column("auto vs best-language\n(points, 95%)", plot=True),
        Column("p"),
        Column("routing", words=True),
    ]
    rows = [
        Row(
            [
                it.report.dataset,
                it.label,
                whole(it.report.questions),
                it.gain,
                p_value(it.adjusted_p),
                VERDICTS[it.finding],
            ],
            "strong" if it.finding == "helps" else "",
        )
        for it in comparison.runs
    ]
    legend = {"the same": "`auto` found nothing to route by, and asked in the best language"}
    yield Section(ROUTING, [Table(titles, rows), Sentence(comparison.correction, "soft")], "", legend)

    if methods := comparison.methods:
        rows = []
        for dataset, runs in comparison.datasets.items():
            rows.append(Row([dataset, *[""] * len(methods)], "strong"))
            for run in runs:
                results = map(run.report.methods.get, methods)
                rows.append(
                    Row([f"· {run.label}", *(percent(it.accuracy) if it else None for it in results)])
                )
        titles = columns("dataset\nand model") + [Column(name, short=SHORT.get(name, "")) for name in methods]
        legend = {name: METHODS[name] for name in methods}
        yield Section("Held-out accuracy in %", [Table(titles, rows)], "", legend)

    def own(run: ComparedRun) -> str:
        return "source" if "source" in run.report.methods else "english"

    rows = [
        Row([run.report.dataset, run.label, effect.methods.get(own(run)), effect.methods.get("lsk")])
        for run in comparison.runs
        if (effect := run.report.reasoning_effect)
    ]
    if rows:
        table = Table(
            [*RUN, Column(max(map(own, comparison.runs)), plot=True), Column("lsk", plot=True)], rows
        )
        yield Section("With reasoning minus without, in points (95%)", [table], "Figure 10")


def _details(comparison: Comparison) -> Iterator[Section]:
    for dataset, runs in comparison.datasets.items():
        accuracies, sweeps = [], []
        for run in runs:
            if methods := {name: accuracy(it) for name, it in run.report.methods.items()}:
                accuracies.append(_panel(run, methods, guessing(run.report)))
            if sweep := {it.name: it.lsk for it in run.report.sweep}:
                sweeps.append(_panel(run, sweep, ("best-language", methods["best-language"].value)))
        if accuracies:
            yield Section(f"{dataset}: methods", [Chart("panels", accuracies)], "Figure 3")
        if experts := {it.label: it.report.experts for it in runs if it.report.experts and it.gain}:
            yield Section(
                f"{dataset}: languages across clusters", [EXPERTS, shares(experts)], "Figures 5 and 7 to 9"
            )
        if picks := {it.label: it.report.picks for it in runs if it.report.picks}:
            yield Section(
                f"{dataset}: questions by the language that the model picked", [shares(picks)], "Figure 12"
            )
        if sweeps:
            yield Section(f"{dataset}: lsk under other clusterings", [Chart("panels", sweeps)], "Figure 4")

    differences = []
    for sentence in dict.fromkeys(it for run in comparison.runs for it in run.report.paper_differences):
        datasets = [run.report.dataset for run in comparison.runs if sentence in run.report.paper_differences]
        where = f" ({plural(len(datasets), 'run')} on {', '.join(dict.fromkeys(datasets))})"
        differences.append(Sentence(f"- {sentence}{where if len(datasets) < len(comparison.runs) else ''}"))
    yield Section("How this differs from the paper's set-up", differences)


def _panel(run: ComparedRun, estimates: Mapping[str, Estimate], mark: tuple[str, float] | None) -> Table:
    rows = [method_row(name, estimate) for name, estimate in estimates.items()]
    folds = f", {run.report.folds} folds" if run.report.folds else ""
    caption = f"{run.label}, run {run.report.run_id}{folds}"
    return Table([*columns(""), Column("% (95%)", plot=True)], rows, mark, caption)


def pair(first: Report, second: Report, table: ModelTable) -> Iterator[Section]:
    """Two runs, as A and B."""
    methods = [{name: accuracy(it) for name, it in report.methods.items()} for report in (first, second)]
    caution = "Each interval is of one run alone: where two overlap much, the difference may be luck."
    yield Section("B less A, by language", models.pair(table, second.run_id, first.run_id))
    yield Section("Methods", [_pair_table("method", methods), Sentence(caution, "soft")])


def _pair_table(title: str, sides: Sequence[Mapping[str, Estimate | None]]) -> Table:
    rows = []
    for name in dict.fromkeys(name for side in sides for name in side):
        a, b = (side.get(name) for side in sides)
        rows.append(method_row(name, a, b, f"{100 * (b.value - a.value):+.1f}" if a and b else None))
    return Table([*columns(title), Column("A", plot=True), Column("B", plot=True), Column("B − A")], rows)
