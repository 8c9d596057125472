"""The whole job on the built-in questions."""

from dataclasses import dataclass

from lsk_tui.analysis.routing.results import Report
from lsk_tui.events import Job
from lsk_tui.store import maps
from lsk_tui.store.tables import RunRow
from lsk_tui.workflows.ask.query import Query
from lsk_tui.workflows.data.demo import DEMO, require_dataset
from lsk_tui.workflows.data.sampling import example
from lsk_tui.workflows.results.report import ReportOptions, build_report
from lsk_tui.workflows.run.study import answer_and_map
from lsk_tui.workflows.spec import RunSpec
from lsk_tui.workflows.workspace import Workspace

MODEL = "granite-4.0-350m"
LANGUAGES = ("en", "de")  # with more, too few questions fit the time for a map that advises
SECONDS = 135.0
MAX_TOKENS = 160  # short reasoning, so that more questions fit the time
FOLDS = 5


@dataclass(frozen=True)
class Demo:
    """`query` is a held-out question to route, and `key` its right letter."""

    run: RunRow
    report: Report
    query: Query
    key: str


def demo(
    ws: Workspace, model: str | None = None, languages: tuple[str, ...] = LANGUAGES, seconds: float = SECONDS
) -> Job[Demo]:
    dataset = require_dataset(ws, DEMO)
    model = model or MODEL
    spec = RunSpec(dataset=DEMO, model=model, languages=languages, max_tokens=MAX_TOKENS, seconds=seconds)
    # So few questions fit that every one of them is held out in turn.
    options = ReportOptions(folds=FOLDS, experiments=False, heat_map=False)
    run = yield from answer_and_map(ws, spec, options)
    report = yield from build_report(ws, run, options)
    question = example(ws, dataset)
    fitted = next((row.name for row in maps.of_run(ws.store, run.id)), None)
    query = Query(question.text, tuple(question.choices), model, fitted, max_tokens=MAX_TOKENS)
    return Demo(run, report, query, question.answer)
