"""What is said about several models, language by language."""

import math
from collections.abc import Iterator, Mapping

from lsk_tui.analysis.comparison import difference
from lsk_tui.analysis.records import ModelGap, ModelTable
from lsk_tui.analysis.statistics import ALPHA
from lsk_tui.conditions import Conditions, describe_differences
from lsk_tui.languages.registry import name_of
from lsk_tui.present.document import Cell, Column, Row, Section, Sentence, Table, columns
from lsk_tui.present.figures import percent, points, whole
from lsk_tui.text import plural

ACROSS = 10  # languages in one table, so that it fits 80 columns
STAR = "A * marks a difference that is more than luck, allowing for the number of runs and languages."


def leader(table: ModelTable) -> int:
    """The run that is furthest ahead of the others, by paired differences."""

    def lead(run: int) -> float:
        return sum(it.value for other in table.accuracy if (it := difference(table, run, other, None)))

    return max(table.accuracy, key=lead)


def headline(
    dataset: str, table: ModelTable, labels: Mapping[int, str], conditions: Mapping[int, Conditions]
) -> Iterator[Sentence]:
    """Which run leads and which clearly trail it, after any way in which they were asked differently."""
    first = leader(table)
    for run, label in labels.items():
        if unlike := conditions[run].differences(conditions[first]):
            text = f" {describe_differences(unlike)}. Their scores may differ for that reason alone."
            yield Sentence(text, "caution", f"{label} and {labels[first]} were not asked alike:")
    if leads := [it for run in labels if (it := difference(table, first, run, None))]:
        closest = min(leads, key=lambda it: it.value)
        interval = f"95% interval {points(closest.low)} to {points(closest.high)}"
        by = f"{100 * abs(closest.value):.1f} points over the languages that they share ({interval})"
        if closest.adjusted_p < ALPHA and closest.value > 0:
            text = f" it is ahead of {labels[closest.other]} by {by}."
            yield Sentence(text, "strong", f"{labels[first]} leads on {dataset}:")
        else:
            text = f" {labels[first]} and {labels[closest.other]} differ by {by}, which may be luck."
            yield Sentence(text, "strong", f"No run clearly leads on {dataset}:")
            for it in sorted(leads, key=lambda it: -it.value):
                if it.adjusted_p < ALPHA and it.value > 0:
                    by = f" it trails {labels[first]} by {100 * it.value:.1f} points."
                    yield Sentence(by, "strong", f"{labels[it.other]} is clearly behind:")


def sections(dataset: str, table: ModelTable, labels: Mapping[int, str]) -> Iterator[Section]:
    codes, first = list(table.questions), leader(table)
    size = math.ceil(len(codes) / math.ceil(len(codes) / ACROSS))
    parts = [codes[at : at + size] for at in range(0, len(codes), size)]
    leads = {run: difference(table, run, first, None) for run in labels}
    order = sorted(labels, key=lambda run: (run != first, -it.value if (it := leads[run]) else 1))

    def accuracy(run: int, code: str) -> Cell:
        return percent(it.value) if (it := table.accuracy[run].get(code)) else None

    accuracies = []
    for part in parts:
        rows = [Row([labels[run], *(accuracy(run, code) for code in part)]) for run in order]
        rows.append(Row(["questions", *(str(table.questions[code]) for code in part)], "soft"))
        accuracies.append(Table(columns("model", *part), rows))
    yield Section(f"{dataset}: % right, on the questions that every model answered", accuracies)

    others = [run for run in order if leads[run]]
    if len(others) == 1:
        yield Section(f"{dataset}: {labels[others[0]]} minus {labels[first]}", _pair(table, others[0], first))
    elif others:
        rows = [Row([labels[run], leads[run], _star(leads[run])]) for run in others]
        tables = [Table(columns("model", Column("all languages (95% interval)", plot=True), ""), rows)]
        for part in parts:
            gaps = {run: [difference(table, run, first, code) for code in part] for run in others}
            rows = [Row([labels[run], *map(_brief, found)]) for run, found in gaps.items()]
            tables.append(Table(columns("model", *part), rows))
        more = f"{STAR} `--json` has all {plural(len(table.differences), 'difference')}, with intervals."
        title = f"{dataset}: each model minus {labels[first]}, in points"
        yield Section(title, [*tables, Sentence(more, "soft")])


def _pair(table: ModelTable, run: int, other: int) -> list[Table | Sentence]:
    rows = [
        Row([name_of(code) if code else "all", whole(it.questions), it, _star(it)], "" if code else "strong")
        for code in (*table.questions, None)
        if (it := difference(table, run, other, code))
    ]
    titles = columns("language", "questions", Column("points (95% interval)", plot=True), "")
    return [Table(titles, rows), Sentence(STAR, "soft")]


def _star(gap: ModelGap | None) -> str:
    return "*" if gap and gap.adjusted_p < ALPHA else ""


def _brief(gap: ModelGap | None) -> Cell:
    return f"{_star(gap)}{points(gap.value, 0)}" if gap else None
