"""Explaining a gap: choosing the language and the sample, following the controls, and reading the result."""

from functools import partial
from typing import TYPE_CHECKING, Any

from textual.app import ComposeResult

from lsk_tui.analysis.gaps.records import Findings
from lsk_tui.languages.registry import name_of
from lsk_tui.present.document import Section
from lsk_tui.present.figures import cell_text
from lsk_tui.store.tables import RunRow
from lsk_tui.text import plural
from lsk_tui.tui.jobs import RunningJob
from lsk_tui.tui.results import jobs
from lsk_tui.tui.widgets.dialogs import Confirm, Dialog, Pick
from lsk_tui.tui.widgets.drawing import Fitted, sections
from lsk_tui.tui.widgets.job_status import JobStatus
from lsk_tui.tui.widgets.lists import Scroll

if TYPE_CHECKING:
    from lsk_tui.analysis.gaps.causes import Explanation

SIZES = (50, 200, 800)
CONTROLS = 4


class ExplanationDialog(Dialog[None]):
    def __init__(self, found: "Explanation") -> None:
        super().__init__(f"The {name_of(found.language)} gap of {found.model}", "↑ ↓ scroll · esc close")
        self._found = found

    def body(self) -> ComposeResult:
        from lsk_tui.present.explanation import document  # loads SciPy

        said = document(self._found)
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

    def _explained(self, found: "Explanation") -> None:
        self.app.push_screen(ExplanationDialog(found))
