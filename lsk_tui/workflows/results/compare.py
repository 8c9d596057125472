"""Reporting on several runs together."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from lsk_tui.analysis.comparison import Comparison, model_table, side_by_side
from lsk_tui.analysis.gaps import answers
from lsk_tui.analysis.gaps.records import ModelTable
from lsk_tui.analysis.routing.results import Report, ReportOptions
from lsk_tui.events import Job, Progress, rewritten
from lsk_tui.store import runs
from lsk_tui.store.tables import RunRow
from lsk_tui.workflows.results import report
from lsk_tui.workflows.workspace import Workspace

TASK = "Comparing runs"


def runs_by_id(ws: Workspace, run_ids: Sequence[int]) -> list[RunRow]:
    return [runs.get(ws.store, run_id) for run_id in dict.fromkeys(run_ids)]


def compare(
    ws: Workspace, chosen: Sequence[RunRow], options: ReportOptions, absent: Sequence[str] = ()
) -> Job[Comparison]:
    reports = []
    datasets: dict[str, dict[int, dict[str, answers.Answers]]] = defaultdict(dict)
    for done, run in enumerate(sorted(chosen, key=lambda run: run.dataset_id)):
        found = yield from _report(ws, run, options, Progress(TASK, done, len(chosen), "runs"))
        reports.append(found)
        datasets[found.dataset][run.id] = answers.by_language(report.kept_matrix(ws, run))
    yield Progress(TASK, len(chosen), len(chosen), "runs")
    tables = {name: model_table(runs) for name, runs in datasets.items()}
    return replace(side_by_side(reports, absent), tables=tables)


def by_language(ws: Workspace, chosen: Sequence[RunRow]) -> ModelTable:
    return model_table({run.id: answers.by_language(report.kept_matrix(ws, run)) for run in chosen})


def _report(ws: Workspace, run: RunRow, options: ReportOptions, progress: Progress) -> Job[Report]:
    """`build_report`, with the progress of the whole in place of its own."""
    return rewritten(
        report.build_report(ws, run, options),
        lambda event: progress if isinstance(event, Progress) and event.task == report.TASK else event,
    )
