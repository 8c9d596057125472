"""The Results screen's dialogs: comparing two runs, and explaining a gap."""

from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll

from lsk_tui.analysis.comparison import Changes
from lsk_tui.analysis.records import Findings
from lsk_tui.errors import LskError
from lsk_tui.events import Job, T
from lsk_tui.languages.registry import name_of
from lsk_tui.present import changes, explanation
from lsk_tui.present.document import Document, Section, cell_text
from lsk_tui.store.tables import RunRow
from lsk_tui.text import plural
from lsk_tui.tui.shell import RunningJob, as_job
from lsk_tui.tui.widgets.dialogs import Confirm, Dialog, Pick, Prompt
from lsk_tui.tui.widgets.drawing import Fitted, sections
from lsk_tui.tui.widgets.main_screen import JobStatus
from lsk_tui.workflows.results.changes import check_runs
from lsk_tui.workflows.traces.finding import TraceFilter

SIZES = (50, 200, 800)
CONTROLS = 4


class DocumentDialog(Dialog[T]):
    """Shows a document of `present`, such as the explanation of a gap."""

    def __init__(self, document: Document, hint: str = "↑ ↓ scroll · esc close") -> None:
        super().__init__(document.title, hint)
        self._document = document

    def body(self) -> ComposeResult:
        yield VerticalScroll(self.draw(Fitted(), self._document))

    def draw(self, target: Fitted, document: Document) -> Fitted:
        return target.show(partial(sections, [Section("", document.verdict), *document.sections]))


class ChangesDialog(DocumentDialog[TraceFilter]):
    """What changed from a baseline to the current run. Gives the filter for the answers that became wrong."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("w", "read"), Binding("l", "limit")]

    def __init__(self, baseline: RunRow, run: RunRow, found: Changes) -> None:
        hint = "w read what became wrong · l set a limit · ↑ ↓ scroll · esc close"
        super().__init__(changes.document(found, keys=True), hint)
        self._baseline, self._run = baseline, run

    def action_read(self) -> None:
        self.dismiss(TraceFilter(against=self._baseline.id, run_contrast=(self._baseline.id, self._run.id)))

    def action_limit(self) -> None:
        def check(text: str) -> Changes:
            try:
                points = float(text.replace(",", "."))
            except ValueError:
                raise LskError("The limit must be a number of points, such as 3.") from None
            return check_runs(self.workspace, self._baseline, [self._run], points)

        def show(found: Changes) -> None:
            self.draw(self.query_one(Fitted), changes.document(found, keys=True))
            self.query_one(VerticalScroll).scroll_home(animate=False)

        prompt = Prompt("Set a limit", "How many points of accuracy may a language lose and still pass?", "3")
        prompt.ask(lambda text: RunningJob(self, as_job(check, text), show, replaces="limit"))


class Explaining(JobStatus):
    """Asks which gap to explain, runs the controls, and shows what they found."""

    def begin(self, run: RunRow, found: Findings) -> None:
        if self.working:
            Confirm("Stop explaining?", "The answers so far are kept, and e resumes.", "Stop").then(self.stop)
        elif found.recorded:
            self.notify("These answers were imported, so there is no model to ask.")
        elif not found.gaps:
            self.notify(f"A gap needs answers in {name_of(found.source)} and in another language.")
        else:
            options = [(f"{name_of(code)}  {cell_text(gap)}", code) for code, gap in found.gaps.items()]
            Pick("Explain which gap?", options).ask(partial(self._choose_size, run, found))

    def _choose_size(self, run: RunRow, found: Findings, code: str) -> None:
        def explain(limit: int) -> Job[Document]:
            from lsk_tui.workflows.run import explain as workflow  # loads the engines, which only this needs

            inquiry = workflow.Inquiry(found.dataset, code, run_id=run.id, limit=limit)
            return explanation.document((yield from workflow.explain(self.workspace, inquiry)))

        def start(limit: int) -> None:
            self.follow(explain(limit), "Explaining…", lambda it: self.app.push_screen(DocumentDialog(it)))

        sizes = sorted({min(size, found.gaps[code].questions) for size in SIZES})
        options = [(f"{plural(it, 'question')}: up to {CONTROLS * it:,} new answers", it) for it in sizes]
        Pick("On how many questions?", options, SIZES[1]).ask(start)
