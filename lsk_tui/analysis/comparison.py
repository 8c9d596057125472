"""Several runs side by side: their paired differences, and verdicts that allow for their number."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import reduce
from itertools import combinations

import numpy as np

from lsk_tui.analysis import statistics
from lsk_tui.analysis.gaps.answers import Answers, pooled, shared
from lsk_tui.analysis.records import ModelGap, ModelTable
from lsk_tui.analysis.routing.results import Finding, Report
from lsk_tui.analysis.statistics import ALPHA
from lsk_tui.records import Difference, Estimate


@dataclass(frozen=True)
class ComparedRun:
    """A report with its corrected finding. `gain` and `adjusted_p` are None if nothing was tested.

    The `gain` of `auto` over `best-language` has its uncorrected interval and p-value.
    """

    report: Report
    finding: Finding
    gain: Difference | None
    adjusted_p: float | None


@dataclass(frozen=True)
class Comparison:
    """Several runs side by side, with `tables` by dataset and a sentence on each run that is `absent`."""

    runs: tuple[ComparedRun, ...]
    absent: tuple[str, ...] = ()
    tables: Mapping[str, ModelTable] = field(default_factory=dict)

    @property
    def tests(self) -> int:
        return sum(run.adjusted_p is not None for run in self.runs)

    @property
    def datasets(self) -> dict[str, list[ComparedRun]]:
        found: dict[str, list[ComparedRun]] = {}
        for run in self.runs:
            found.setdefault(run.report.dataset, []).append(run)
        return found


def side_by_side(reports: Sequence[Report], absent: Sequence[str] = ()) -> Comparison:
    """Correct the reports' verdicts for their number, which only ever takes a claim back."""
    gains = {
        index: report.methods["auto"].difference
        for index, report in enumerate(reports)
        if report.methods and report.verdict.finding != "one-language"
    }
    adjusted = statistics.holm({index: gain.p_value for index, gain in gains.items() if gain})
    runs = []
    for index, report in enumerate(reports):
        finding = report.verdict.finding
        if finding == "helps" and adjusted[index] >= ALPHA:
            finding = "too-few"
        runs.append(ComparedRun(report, finding, gains.get(index), adjusted.get(index)))
    return Comparison(tuple(runs), tuple(absent))


def model_table(runs: Mapping[int, Mapping[str, Answers]]) -> ModelTable:
    """Compare every pair of runs and correct for all, so that any run may be picked as the one to beat."""
    accuracy: dict[int, dict[str, Estimate]] = {run: {} for run in runs}
    questions = {}
    for code in dict.fromkeys(code for it in runs.values() for code in it):
        having = {run: it[code] for run, it in runs.items() if code in it}
        common = reduce(np.intersect1d, (answers.ids for answers in having.values()))
        questions[code] = len(common)
        for run, answers in having.items() if len(common) else ():
            accuracy[run][code] = answers.among(common).accuracy
    in_all, by_language = [], []
    for other, run in combinations(runs, 2):
        if pairs := shared(runs[run], runs[other]):
            in_all.append(_model_gap(run, other, None, *pooled(pairs)))
            by_language += [_model_gap(run, other, code, *pair) for code, pair in pairs.items()]
    corrected = []
    for family in (in_all, by_language):
        adjusted = statistics.holm({gap: gap.p_value for gap in family})
        corrected += [replace(gap, adjusted_p=adjusted[gap]) for gap in family]
    return ModelTable(accuracy, questions, tuple(corrected))


def difference(table: ModelTable, run: int, other: int, language: str | None) -> ModelGap | None:
    """Run `run` less run `other`, whichever way round the table holds it."""
    for it in table.differences:
        if (it.run, it.other, it.language) == (run, other, language):
            return it
        if (it.other, it.run, it.language) == (run, other, language):
            return replace(it, run=run, other=other, value=0 - it.value, low=-it.high, high=-it.low)
    return None


def _model_gap(run: int, other: int, code: str | None, first: Answers, second: Answers) -> ModelGap:
    questions = len(np.unique(first.ids))
    return ModelGap(**asdict(first.less(second)), run=run, other=other, language=code, questions=questions)
