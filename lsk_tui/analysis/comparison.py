"""Several runs side by side: their paired differences, and verdicts that allow for their number."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import reduce
from itertools import combinations

import numpy as np

from lsk_tui.analysis import statistics
from lsk_tui.analysis.gaps.answers import Answers, shared
from lsk_tui.analysis.records import ModelGap, ModelTable
from lsk_tui.analysis.routing.results import Finding, Report
from lsk_tui.records import Difference, Estimate


@dataclass(frozen=True)
class ComparedRun:
    """A report with its corrected finding. `adjusted_p` is None if nothing was tested."""

    report: Report
    finding: Finding
    adjusted_p: float | None

    @property
    def gain(self) -> Difference | None:
        """The gain of `auto` over `best-language`, with its uncorrected interval and p-value."""
        return None if self.adjusted_p is None else _gain(self.report)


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
    tested = {index: gain.p_value for index, report in enumerate(reports) if (gain := _gain(report))}
    adjusted = dict(zip(tested, statistics.holm(list(tested.values())), strict=True))
    runs = []
    for index, report in enumerate(reports):
        finding = report.verdict.finding
        if finding == "helps" and adjusted[index] >= statistics.ALPHA:
            finding = "too-few"
        runs.append(ComparedRun(report, finding, adjusted.get(index)))
    return Comparison(tuple(runs), tuple(absent))


def _gain(report: Report) -> Difference | None:
    tested = report.methods and report.verdict.finding != "one-language"
    return report.methods["auto"].difference if tested else None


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
    found = [gap for other, run in combinations(runs, 2) for gap in _differences(runs, run, other)]
    corrected = []
    for pooled in (True, False):
        family = [gap for gap in found if (gap.language is None) == pooled]
        adjusted = statistics.holm([gap.p_value for gap in family])
        corrected += [replace(gap, adjusted_p=p) for gap, p in zip(family, adjusted, strict=True)]
    return ModelTable(accuracy, questions, tuple(corrected))


def difference(table: ModelTable, run: int, other: int, language: str | None) -> ModelGap | None:
    """Run `run` less run `other`, whichever way round the table holds it."""
    for it in table.differences:
        if (it.run, it.other, it.language) == (run, other, language):
            return it
        if (it.other, it.run, it.language) == (run, other, language):
            return replace(it, run=run, other=other, value=0 - it.value, low=-it.high, high=-it.low)
    return None


def _differences(runs: Mapping[int, Mapping[str, Answers]], run: int, other: int) -> Iterator[ModelGap]:
    pairs = shared(runs[run], runs[other])
    for code, (first, second) in pairs.items():
        yield ModelGap(
            **asdict(first.less(second)), run=run, other=other, language=code, questions=first.size
        )
    if pairs:  # a question's languages share its group, so they count as one draw
        firsts, seconds = zip(*pairs.values(), strict=True)
        pooled = statistics.paired(
            np.concatenate([it.correct for it in firsts]),
            np.concatenate([it.correct for it in seconds]),
            np.concatenate([it.groups for it in firsts]),
        )
        count = len(np.unique(np.concatenate([it.ids for it in firsts])))
        yield ModelGap(**asdict(pooled), run=run, other=other, language=None, questions=count)
