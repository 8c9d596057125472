"""The first page of the Results screen."""

from collections.abc import Callable, Sequence
from functools import partial

from textual.app import ComposeResult

from lsk_tui.analysis.gaps.records import Findings
from lsk_tui.present import breakdown
from lsk_tui.present.document import Section, Sentence
from lsk_tui.present.findings import first_screen, headline
from lsk_tui.tui.widgets.dialogs import Pick
from lsk_tui.tui.widgets.drawing import Fitted, sections
from lsk_tui.tui.widgets.lists import Scroll


class FindingsPane(Scroll):
    def __init__(self) -> None:
        super().__init__(id="findings", classes="pane")
        self.border_title = "Findings"
        self.found: Findings | None = None

    def compose(self) -> ComposeResult:
        yield Fitted()

    def show(self, found: Findings, routing: Sequence[Sentence]) -> None:
        """A breakdown that was asked for comes first, since it would otherwise be out of sight."""
        self.found = found
        first = [*headline(found, routing), *first_screen(found, routing, keys=True).blocks]
        asked = list(breakdown.sections(found))
        shown = [*asked, Section("All questions" if asked else "", first)]
        self.query_one(Fitted).show(partial(sections, shown, titled=True))

    def choose_field(self, chosen: Callable[[tuple[str, ...]], None]) -> None:
        def picked(by: tuple[str, ...] | None) -> None:
            if by is not None:
                self.scroll_home(animate=False)
                chosen(by)

        if not (self.found and self.found.fields):
            self.notify("These questions have no topic, country or other column to group them by.")
            return
        options: list[tuple[str, tuple[str, ...]]] = [(field, (field,)) for field in self.found.fields]
        self.app.push_screen(Pick("Break down by", [*options, ("no breakdown", ())]), picked)
