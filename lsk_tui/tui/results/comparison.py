"""Two runs side by side."""

from functools import partial

from textual.app import ComposeResult
from textual.widgets import Static

from lsk_tui.analysis.gaps.records import ModelTable
from lsk_tui.analysis.routing.results import Report
from lsk_tui.present import comparison
from lsk_tui.present.report import tested_on
from lsk_tui.present.verdict import verdict
from lsk_tui.tui.safe import line, plain
from lsk_tui.tui.widgets.dialogs import Dialog
from lsk_tui.tui.widgets.drawing import Fitted, sections, sentences
from lsk_tui.tui.widgets.lists import Scroll

USE_FOLDS = "by pressing f"


class ComparisonDialog(Dialog[None]):
    def __init__(self, first: Report, second: Report, table: ModelTable) -> None:
        super().__init__("Compare two runs", "↑ ↓ scroll · esc close")
        self._reports, self._table = (first, second), table

    def body(self) -> ComposeResult:
        with Scroll():
            for letter, report in zip("AB", self._reports, strict=True):
                style = "" if report.reasoning else " · direct"
                name = line(f"{letter}: #{report.run_id} {report.dataset} · {report.model}{style}", "bold")
                yield Static(name + plain(f"  {tested_on(report)}", "dim"))
                yield Static(sentences(verdict(report, USE_FOLDS)[:1]), classes="finding")
            yield Fitted().show(
                partial(sections, list(comparison.pair(*self._reports, self._table)), titled=True)
            )
