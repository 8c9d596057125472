"""What is said about several models, language by language."""

import math
from collections.abc import Iterator, Mapping

from lsk_tui.analysis.comparison import difference
from lsk_tui.analysis.records import ModelGap, ModelTable
from lsk_tui.analysis.statistics import ALPHA
from lsk_tui.conditions import Conditions, describe_differences
from lsk_tui.languages.registry import name_of
from lsk_tui.present.document import Cell, Column, Row, Section, Sentence, Table, columns
from lsk_tui.present.figures import cell_text, percent, points, whole
from lsk_tui.text import plural

ACROSS = 10  # languages in one table, so that it fits 80 columns
STAR = "* is more than luck, allowing for every pair of runs and every language."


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
        by = f"{cell_text(closest)} points over all shared languages."
        if closest.adjusted_p < ALPHA and closest.value > 0:
            lead = f"{labels[first]} leads on {dataset},"
            yield Sentence(f" ahead of {labels[closest.other]} by {by}", "strong", lead)
        else:
            lead = f"No run clearly leads on {dataset}:"
            yield Sentence(f" {labels[first]} less {labels[closest.other]} is {by}", "strong", lead)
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
    yield Section(f"{dataset}: % right, on the questions that all runs have in each language", accuracies)

    others = [run for run in order if leads[run]]
    if len(others) == 1:
        yield Section(f"{dataset}: {labels[others[0]]} less {labels[first]}", pair(table, others[0], first))
    elif others:
        rows = [Row([labels[run], leads[run], _star(leads[run])]) for run in others]
        tables = [Table([*columns("model"), Column("all languages (95%)", plot=True), Column("")], rows)]
        for part in parts:
            gaps = {run: [difference(table, run, first, code) for code in part] for run in others}
            rows = [Row([labels[run], *map(_brief, found)]) for run, found in gaps.items()]
            tables.append(Table(columns("model", *part), rows))
        more = f"{STAR} `--json` has all {plural(len(table.differences), 'difference')}, with intervals."
        yield Section(f"{dataset}: points less {labels[first]}, paired", [*tables, Sentence(more, "soft")])


def pair(table: ModelTable, run: int, other: int) -> list[Table | Sentence]:
    rows = [
        Row([name_of(code) if code else "all", whole(it.questions), it, _star(it)], "" if code else "strong")
        for code in (*table.questions, None)
        if (it := difference(table, run, other, code))
    ]
    if not rows:
        return [Sentence("These runs share no question in any language.", "caution")]
    titles = [*columns("language", "questions"), Column("points, paired (95%)", plot=True), Column("")]
    return [Table(titles, rows), Sentence(STAR, "soft")]


def _star(gap: ModelGap | None) -> str:
    return "*" if gap and gap.adjusted_p < ALPHA else ""


def _brief(gap: ModelGap | None) -> Cell:
    return f"{_star(gap)}{points(gap.value, 0)}" if gap else None
