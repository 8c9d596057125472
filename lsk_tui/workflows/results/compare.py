"""Reporting on several runs together."""

from collections.abc import Sequence
from dataclasses import replace

from lsk_tui.analysis.comparison.models import model_table
from lsk_tui.analysis.comparison.reports import Comparison, side_by_side
from lsk_tui.analysis.gaps.records import ModelTable
from lsk_tui.analysis.routing.results import Report, ReportOptions
from lsk_tui.events import Job, Progress, rewritten
from lsk_tui.store import runs
from lsk_tui.store.tables import RunRow
from lsk_tui.workflows.results import report
from lsk_tui.workflows.results.findings import load_outcomes
from lsk_tui.workflows.workspace import Workspace

TASK = "Comparing runs"


def runs_by_id(ws: Workspace, run_ids: Sequence[int]) -> list[RunRow]:
    return [runs.get(ws.store, run_id) for run_id in dict.fromkeys(run_ids)]


def compare(
    ws: Workspace, chosen: Sequence[RunRow], options: ReportOptions, absent: Sequence[str] = ()
) -> Job[Comparison]:
    reports = []
    for done, run in enumerate(sorted(chosen, key=lambda run: run.dataset_id)):
        reports.append((yield from _report(ws, run, options, Progress(TASK, done, len(chosen), "runs"))))
    yield Progress(TASK, len(chosen), len(chosen), "runs")
    names = {found.run_id: found.dataset for found in reports}
    tables = {
        name: by_language(ws, [run for run in chosen if names[run.id] == name])
        for name in dict.fromkeys(names.values())
    }
    return replace(side_by_side(reports, absent), tables=tables)


def by_language(ws: Workspace, chosen: Sequence[RunRow]) -> ModelTable:
    return model_table({run.id: load_outcomes(ws, run) for run in chosen})


def _report(ws: Workspace, run: RunRow, options: ReportOptions, progress: Progress) -> Job[Report]:
    """`build_report`, with the progress of the whole in place of its own."""
    return rewritten(
        report.build_report(ws, run, options),
        lambda event: progress if isinstance(event, Progress) and event.task == report.TASK else event,
    )
