"""The Results screen's dialogs: choosing a clustering, comparing two runs, and explaining a gap."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widget import Widget

from lsk_tui.analysis.changes import Changes
from lsk_tui.analysis.gaps.causes import Explanation
from lsk_tui.analysis.records import Findings
from lsk_tui.errors import LskError
from lsk_tui.languages.registry import name_of
from lsk_tui.present import changes, explanation
from lsk_tui.present.document import Section
from lsk_tui.present.figures import cell_text
from lsk_tui.store.tables import RunRow
from lsk_tui.text import plural
from lsk_tui.tui.jobs import RunningJob, as_job, show_error
from lsk_tui.tui.results import jobs
from lsk_tui.tui.widgets.dialogs import Confirm, Dialog, Pick, Prompt
from lsk_tui.tui.widgets.drawing import Fitted, sections
from lsk_tui.tui.widgets.forms import whole_number
from lsk_tui.tui.widgets.job_status import JobStatus
from lsk_tui.tui.widgets.lists import Scroll
from lsk_tui.workflows.results.changes import check_runs
from lsk_tui.workflows.traces.finding import TraceFilter

STEPS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128)
USE_FOLDS = "by pressing f"
SIZES = (50, 200, 800)
CONTROLS = 4


def stepped(k: int, step: int) -> int:
    return next((other for other in STEPS[::step] if (other - k) * step > 0), k)


def choose_clustering(owner: Widget, current: int | str, change: Callable[..., None]) -> None:
    """`change` is given the fields of `ReportOptions` that the choice sets."""

    def typed(text: str | None) -> None:
        try:
            if text:
                change(clustering="kmeans", clusters=whole_number(text, "k"))
        except LskError as error:
            show_error(owner, error)

    def chosen(value: int | str | None) -> None:
        if value == "other":
            owner.app.push_screen(Prompt("k-means", "How many clusters?"), typed)
        elif value == "hdbscan":
            change(clustering="hdbscan")
        elif value:
            change(clustering="kmeans", clusters=value)

    options: list[tuple[str, int | str]] = [(f"k-means, {k} clusters", k) for k in (4, 12, 48, 96)]
    options += [("k-means, another k…", "other"), ("HDBSCAN, which finds its own number", "hdbscan")]
    owner.app.push_screen(Pick("Clustering", options, current), chosen)


class ChangesDialog(Dialog[TraceFilter]):
    """What changed from a baseline to the current run. Gives the filter for the answers that became wrong."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("w", "read", "Became wrong"),
        Binding("l", "limit", "Limit"),
    ]

    def __init__(self, baseline: RunRow, run: RunRow, found: Changes) -> None:
        hint = "w read what became wrong · l set a limit · esc close"
        super().__init__(f"Run {run.id} against run {baseline.id}, of {baseline.model}", hint)
        self._baseline, self._run, self._found = baseline, run, found

    def body(self) -> ComposeResult:
        with Scroll():
            yield Fitted()

    def on_mount(self) -> None:
        self._show(self._found)

    def _show(self, found: Changes) -> None:
        said = changes.document(found, keys=True)
        self.query_one(Fitted).show(partial(sections, [Section("", said.verdict), *said.sections]))

    def action_read(self) -> None:
        self.dismiss(TraceFilter(against=self._baseline.id, run_contrast=(self._baseline.id, self._run.id)))

    def action_limit(self) -> None:
        def check(text: str) -> None:
            try:
                points = float(text.replace(",", "."))
            except ValueError:
                self.notify("The limit is a number of points, such as 3.", severity="error")
            else:
                job = as_job(check_runs, self.workspace, self._baseline, [self._run], points)
                self.lsk.jobs.start(self, job, on_done=self._show, replaces="limit")

        Prompt("Limit", "How many points of accuracy may a language lose?").ask(check)


class ExplanationDialog(Dialog[None]):
    def __init__(self, found: Explanation) -> None:
        super().__init__(f"The {name_of(found.language)} gap of {found.model}", "↑ ↓ scroll · esc close")
        self._found = found

    def body(self) -> ComposeResult:
        said = explanation.document(self._found)
        with Scroll():
            yield Fitted().show(partial(sections, [Section("", said.verdict), *said.sections]))


class Explaining(JobStatus):
    _job: RunningJob[Any] | None = None

    def begin(self, run: RunRow, found: Findings) -> None:
        if self._job and self._job.running:
            Confirm("Stop the controls?", "Their answers are kept, and e resumes.", "Stop").then(
                self._job.stop
            )
        elif found.recorded:
            self.notify("These answers were imported, so there is no model to ask.")
        elif not found.gaps:
            self.notify(f"A gap needs answers in {name_of(found.source)} and in another language.")
        else:
            options = [(f"{name_of(code)}  {cell_text(gap)}", code) for code, gap in found.gaps.items()]
            self.app.push_screen(Pick("Explain which gap?", options), partial(self._choose_size, run, found))

    def _choose_size(self, run: RunRow, found: Findings, code: str | None) -> None:
        def start(limit: int | None) -> None:
            if code and limit:
                job = jobs.explain(self.lsk.workspace, run, code, limit)
                self._job = self.follow(job, "Running the controls…", self._explained)

        if code:
            sizes = sorted({min(size, found.gaps[code].questions) for size in SIZES})
            options = [(f"{plural(it, 'question')}: up to {CONTROLS * it:,} new answers", it) for it in sizes]
            self.app.push_screen(Pick("On how many questions?", options, SIZES[1]), start)

    def _explained(self, found: Explanation) -> None:
        self.app.push_screen(ExplanationDialog(found))
