"""A whole study: answering and mapping, and the demo. It loads SciPy, which `lsk answer` need not."""

from dataclasses import dataclass

from lsk_tui.analysis.routing.results import DEFAULTS, Report, ReportOptions
from lsk_tui.events import Job, Note
from lsk_tui.records import ENGLISH
from lsk_tui.store.tables import RunRow
from lsk_tui.workflows.data.stored import DEMO
from lsk_tui.workflows.results.maps import update_maps
from lsk_tui.workflows.results.report import build_report
from lsk_tui.workflows.results.selection import embedder_for
from lsk_tui.workflows.run.answering import answer
from lsk_tui.workflows.spec import RunSpec
from lsk_tui.workflows.traces import finding
from lsk_tui.workflows.traces.finding import Trace, TraceFilter
from lsk_tui.workflows.workspace import Workspace

MODEL = "granite-4.0-350m"
LANGUAGES = ("en", "de", "es", "ja")
SECONDS = 135.0


def answer_and_map(ws: Workspace, spec: RunSpec, options: ReportOptions = DEFAULTS) -> Job[RunRow]:
    run = yield from answer(ws, spec, embedder_for(ws, spec, options.embedder))
    yield Note(f"Run {run.id}: {run.describe()}")
    yield from update_maps(ws, run, options)
    return run


@dataclass(frozen=True)
class Demo:
    """The demo's run and report. `example` is a question that is right in English and wrong elsewhere."""

    run: RunRow
    report: Report
    example: list[Trace]


def demo(
    ws: Workspace, model: str | None = None, languages: tuple[str, ...] = LANGUAGES, seconds: float = SECONDS
) -> Job[Demo]:
    """Run the demo. It asks without reasoning, so that every question fits the time on a small machine."""
    spec = RunSpec(dataset=DEMO, model=model or MODEL, languages=languages, reasoning=False, seconds=seconds)
    options = ReportOptions(experiments=False, heat_map=False)
    run = yield from answer_and_map(ws, spec, options)
    report = yield from build_report(ws, run, options)
    weakest = next(iter(report.findings.gaps), ENGLISH)
    found = finding.find(ws, run, TraceFilter(contrast=(ENGLISH, weakest)))
    return Demo(run, report, list(finding.read(ws, found.ids[:2])))
