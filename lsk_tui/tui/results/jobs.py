"""The Results screen's jobs."""

from dataclasses import replace
from pathlib import Path

from lsk_tui.analysis.gaps.causes import Explanation
from lsk_tui.analysis.records import Findings
from lsk_tui.analysis.routing.results import ReportOptions
from lsk_tui.events import Job, Tick
from lsk_tui.present.html.report_page import write_report_page
from lsk_tui.store.tables import MapRow, RunRow
from lsk_tui.workflows.results.findings import build_findings
from lsk_tui.workflows.results.maps import build_map, current_map
from lsk_tui.workflows.results.report import build_report
from lsk_tui.workflows.traces import finding
from lsk_tui.workflows.workspace import Workspace

FOLDS = 5


def usual_options(ws: Workspace, run: RunRow) -> ReportOptions:
    """The options of `lsk report`."""
    return ReportOptions(experiments=False)


def findings(ws: Workspace, run: RunRow, by: tuple[str, ...]) -> Job[Findings]:
    yield Tick()
    return build_findings(ws, run, by)


def explain(ws: Workspace, run: RunRow, language: str, limit: int) -> Job[Explanation]:
    from lsk_tui.workflows.run import explain as workflow  # loads the engines, which only this job needs

    inquiry = workflow.Inquiry(finding.dataset_of(ws, run).name, language, run_id=run.id, limit=limit)
    return (yield from workflow.explain(ws, inquiry))


def map_as_shown(ws: Workspace, run: RunRow, options: ReportOptions) -> Job[MapRow]:
    """The run's map, up to date. It keeps its clustering unless the user chose another."""
    if not options.chooses_clusters:
        return (yield from current_map(ws, run))
    return (yield from build_map(ws, run, clusters=options.clusters, clustering=options.clustering))


def write_page(ws: Workspace, run: RunRow, options: ReportOptions, path: Path) -> Job[None]:
    write_report_page(ws, (yield from build_report(ws, run, replace(options, experiments=True))), path)
