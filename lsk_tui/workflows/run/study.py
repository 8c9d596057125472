"""The whole job on one dataset: translate, answer, map, report."""

from lsk_tui.analysis.routing.results import Report
from lsk_tui.events import Job, Note
from lsk_tui.store.tables import RunRow
from lsk_tui.workflows.results.maps import update_maps
from lsk_tui.workflows.results.report import DEFAULTS, ReportOptions, build_report
from lsk_tui.workflows.results.selection import describe
from lsk_tui.workflows.run.answering import answer
from lsk_tui.workflows.spec import RunSpec
from lsk_tui.workflows.workspace import Workspace


def study(ws: Workspace, spec: RunSpec, options: ReportOptions) -> Job[tuple[RunRow, Report]]:
    run = yield from answer_and_map(ws, spec, options)
    return run, (yield from build_report(ws, run, options))


def answer_and_map(ws: Workspace, spec: RunSpec, options: ReportOptions = DEFAULTS) -> Job[RunRow]:
    usual = ws.settings.embedder_for(ws.dataset(spec.dataset).language)
    run = yield from answer(ws, spec, options.embedder or spec.embedder or usual)
    yield Note(f"Run {run.id}: {describe(run)}")
    yield from update_maps(ws, run, options)
    return run
