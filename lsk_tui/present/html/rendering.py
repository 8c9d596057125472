"""Self-contained pages. Every value is escaped, and no page runs a script or loads anything."""

from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from lsk_tui.analysis.routing.results import Report
from lsk_tui.datasets.tables import writing
from lsk_tui.languages import registry
from lsk_tui.present import trace
from lsk_tui.present.document import CODE, Chart, Document, Section, Sentence, cell_text
from lsk_tui.present.figures import percent, whole
from lsk_tui.present.html import charts
from lsk_tui.present.paper import shading
from lsk_tui.present.report import document
from lsk_tui.store import runs, traces
from lsk_tui.store.traces import Trace
from lsk_tui.text import printable
from lsk_tui.workflows.traces.finding import Found
from lsk_tui.workflows.traces.loops import FOLD
from lsk_tui.workflows.workspace import Workspace

EXAMPLES = 4
CANDIDATES = 10


def write_page(document: Document, path: Path) -> None:
    _write("document.html", path, title=document.title, subtitle=document.subtitle, document=document)


def write_traces_page(run: str, found: Found, traces: Iterable[Trace], path: Path | None) -> None:
    questions = (list(group) for _, group in groupby(traces, lambda trace: trace.question.id))
    values = {"subtitle": found.summary(), "luck": found.luck(), "questions": questions, "names": found.names}
    _write("traces.html", path, title=f"Traces of {run}", **values)


def _write(template: str, path: Path | None, **values: object) -> None:
    with writing.output(path) as file:
        file.writelines(piece.encode() for piece in _environment().get_template(template).generate(values))


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_printable,
    )
    environment.filters.update(cell_text=cell_text, percent=percent, whole=whole, name=registry.name_of)
    environment.globals.update(
        charts=charts, CODE=CODE, FOLD=FOLD, shading_of=shading, is_rtl=registry.is_rtl, text=trace
    )
    return environment


def _printable(value: object) -> object:
    """Replace control characters in each value, except in a macro's output, which must stay markup."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def report_page(ws: Workspace, report: Report) -> Document:
    """The whole report, with some of its traces."""
    examples = _examples(ws, report)
    about = (
        "One question from each of a few clusters, in the expert's language and another, chosen without "
        "regard to who was right. `lsk traces` shows the rest."
    )
    blocks = (
        Sentence(about if examples else "There is no reply text to show.", "soft"),
        Chart("examples", examples),
    )
    return document(report, [Section("Example traces", blocks)])


def _examples(ws: Workspace, report: Report) -> list[list[Trace]]:
    """Pairs of traces to show, from each expert's largest cluster first."""
    largest = {cluster.expert: cluster.number for cluster in reversed(report.clusters)}
    clusters = sorted(report.clusters, key=lambda cluster: cluster.number != largest[cluster.expert])
    shown: set[str] = set()
    examples = []
    for cluster in clusters[:EXAMPLES]:
        for question_id in (cluster.held_out_ids + cluster.training_ids)[:CANDIDATES]:
            found = traces.of_question(ws.store, report.run_id, question_id)
            worded = {it.language: it for it in found if it.reasoning.strip() or it.prompt or it.short}
            if expert := worded.pop(cluster.expert, None):
                other = sorted(worded.values(), key=lambda it: (it.language in shown, not it.is_source))
                pair = sorted([expert, *other[:1]], key=lambda it: not it.is_source)
                examples.append(pair)
                shown.update(it.language for it in pair)
                break
        runs.get(ws.store, report.run_id)  # raises if the run was deleted meanwhile
    return examples
