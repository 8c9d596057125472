"""Several reports side by side, with verdicts that allow for their number."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from lsk_tui.analysis.gaps.records import ModelTable
from lsk_tui.analysis.routing.results import METHODS, Difference, Finding, Report
from lsk_tui.analysis.statistics import ALPHA, holm
from lsk_tui.text import plural

FINDINGS: dict[Finding, str] = {
    "helps": "routing helps",
    "no-gain": "routing does not help",
    "too-few": "too few questions to tell",
    "one-language": "nothing to route",
}


@dataclass(frozen=True)
class ComparedRun:
    """`label` tells the run from the others of its dataset. `adjusted_p` is None if nothing was tested."""

    label: str
    report: Report
    finding: Finding
    adjusted_p: float | None

    @property
    def gain(self) -> Difference | None:
        """Of `auto` over `best-language`. Its interval and p-value are the run's own, uncorrected."""
        return None if self.adjusted_p is None else _gain(self.report)


@dataclass(frozen=True)
class Comparison:
    """`absent` has a sentence for each run that was meant to be here and is not. `tables` are by dataset."""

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

    @property
    def methods(self) -> list[str]:
        return [name for name in METHODS if any(name in run.report.methods for run in self.runs)]

    @property
    def headline(self) -> str:
        counts = Counter(run.finding for run in self.runs)
        total = plural(len(self.runs), "run")
        parts = [
            f"{words} in {counts[finding]} of {total}."
            for finding, words in FINDINGS.items()
            if counts[finding]
        ]
        return " ".join(part.capitalize() for part in parts)

    @property
    def correction(self) -> str:
        return (
            f"Each verdict tests `auto` against `best-language`. The p-values and verdicts are corrected "
            f"for {plural(self.tests, 'comparison')} by Holm's method; the 95% intervals are not."
        )

    @property
    def cautions(self) -> list[str]:
        found = list(self.absent)
        for dataset, runs in self.datasets.items():
            reports = [run.report for run in runs]
            if len({(it.total, it.questions, frozenset(it.languages)) for it in reports}) > 1:
                found.append(
                    f"The runs on {dataset} differ in their questions or languages: "
                    "compare methods within a run, and models by their paired differences."
                )
            for run in runs:
                remarks = list(run.report.verdict.cautions)
                if run.report.findings.stale:
                    remarks.append("Stale: some answers are to translations that have since changed.")
                if run.report.uneven:
                    remarks.append("It is adaptive, so some methods rest on few questions: see its report.")
                if run.finding != run.report.verdict.finding:
                    remarks.insert(
                        0, "Alone, its report says that routing helps; among so many, that may be luck."
                    )
                found += [f"{run.label} on {dataset}: {remark}" for remark in remarks]
        return found

    def to_json(self) -> dict[str, Any]:
        return {
            "verdict": self.headline,
            "cautions": self.cautions,
            "correction": "holm",
            "comparisons": self.tests,
            "models": {dataset: asdict(table) for dataset, table in self.tables.items()},
            "runs": [
                {
                    "dataset": run.report.dataset,
                    "model": run.report.model,
                    "finding": run.finding,
                    "adjusted_p": run.adjusted_p,
                    "report": run.report.to_json(),
                }
                for run in self.runs
            ],
        }


def side_by_side(reports: Sequence[Report], absent: Sequence[str] = ()) -> Comparison:
    """The correction only ever takes a claim back. Runs in which `auto` declined to route count too."""
    tested = {index: gain.p_value for index, report in enumerate(reports) if (gain := _gain(report))}
    adjusted = dict(zip(tested, holm(list(tested.values())), strict=True))
    namesakes = Counter((report.dataset, report.model, report.reasoning) for report in reports)
    mixed = len({report.reasoning for report in reports}) > 1
    runs = []
    for index, report in enumerate(reports):
        finding = report.verdict.finding
        if finding == "helps" and adjusted[index] >= ALPHA:
            finding = "too-few"
        details = ["direct"] * (mixed and not report.reasoning)
        details += [f"run {report.run_id}"] * (namesakes[report.dataset, report.model, report.reasoning] > 1)
        label = f"{report.model} ({', '.join(details)})" if details else report.model
        runs.append(ComparedRun(label, report, finding, adjusted.get(index)))
    return Comparison(tuple(runs), tuple(absent))


def _gain(report: Report) -> Difference | None:
    return report.methods["auto"].difference if report.methods and len(report.languages) > 1 else None
