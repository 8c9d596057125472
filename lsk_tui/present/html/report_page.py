"""A report, or a comparison of several, as one self-contained page."""

from pathlib import Path

from lsk_tui.analysis.comparison import Comparison
from lsk_tui.analysis.routing.results import Report
from lsk_tui.present import comparison
from lsk_tui.present.document import Chart, Section, Sentence
from lsk_tui.present.html.rendering import write_page
from lsk_tui.present.report import document
from lsk_tui.store import runs, traces
from lsk_tui.store.traces import Trace
from lsk_tui.workflows.workspace import Workspace

EXAMPLES = 4
CANDIDATES = 10


def write_report_page(ws: Workspace, report: Report | Comparison, path: Path) -> None:
    if isinstance(report, Comparison):
        write_page(comparison.document(report, details=True), path)
        return
    examples = _examples(ws, report)
    about = (
        "One question from each of a few clusters, in the expert's language and another, chosen without "
        "regard to who was right. `lsk traces` shows the rest."
    )
    blocks = (
        Sentence(about if examples else "There is no reply text to show.", "soft"),
        Chart("examples", examples),
    )
    write_page(document(report, [Section("Example traces", blocks)]), path)


def _examples(ws: Workspace, report: Report) -> list[list[Trace]]:
    """Pairs of traces to show, from each expert's largest cluster first."""
    largest = {cluster.expert: cluster.number for cluster in reversed(report.clusters)}
    clusters = sorted(report.clusters, key=lambda cluster: cluster.number != largest[cluster.expert])
    shown: set[str] = set()
    examples = []
    for cluster in clusters[:EXAMPLES]:
        for question_id in (cluster.held_out_ids + cluster.training_ids)[:CANDIDATES]:
            found = traces.of_question(ws.store, report.run_id, question_id)
            worded = {
                trace.language: trace
                for trace in found
                if trace.reasoning.strip() or trace.prompt or trace.short
            }
            if expert := worded.pop(cluster.expert, None):
                other = sorted(
                    worded.values(), key=lambda trace: (trace.language in shown, not trace.is_source)
                )
                pair = sorted([expert, *other[:1]], key=lambda trace: not trace.is_source)
                examples.append(pair)
                shown.update(trace.language for trace in pair)
                break
        runs.get(ws.store, report.run_id)  # raises if the run was deleted meanwhile
    return examples
