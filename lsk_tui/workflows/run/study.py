"""Answering and then mapping. This stands apart because mapping loads SciPy, and `lsk answer` need not."""

from lsk_tui.analysis.routing.results import ReportOptions
from lsk_tui.events import Job, Note
from lsk_tui.store.tables import RunRow
from lsk_tui.workflows.results.maps import update_maps
from lsk_tui.workflows.results.report import DEFAULTS
from lsk_tui.workflows.results.selection import embedder_for
from lsk_tui.workflows.run.answering import answer
from lsk_tui.workflows.spec import RunSpec
from lsk_tui.workflows.workspace import Workspace


def answer_and_map(ws: Workspace, spec: RunSpec, options: ReportOptions = DEFAULTS) -> Job[RunRow]:
    run = yield from answer(ws, spec, embedder_for(ws, spec, options.embedder))
    yield Note(f"Run {run.id}: {run.describe()}")
    yield from update_maps(ws, run, options)
    return run
