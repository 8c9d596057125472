"""The Results screen's findings, and its heat map of clusters by language."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.color import Color
from textual.containers import Vertical
from textual.content import Content
from textual.coordinate import Coordinate
from textual.message import Message
from textual.widgets import DataTable, Static

from lsk_tui.analysis.records import Findings
from lsk_tui.analysis.routing.results import Cell, ClusterResult, Report
from lsk_tui.languages.registry import name_of
from lsk_tui.present import breakdown
from lsk_tui.present.document import Section, Sentence
from lsk_tui.present.findings import first_screen, headline
from lsk_tui.present.paper import Shading, shading, unclustered
from lsk_tui.text import has_uncertain_width, one_line
from lsk_tui.tui.safe import line
from lsk_tui.tui.widgets.dialogs import Pick
from lsk_tui.tui.widgets.drawing import Fitted, lines, percent, sections, sentences
from lsk_tui.tui.widgets.lists import Scroll
from lsk_tui.workflows.traces.finding import QuestionSet, TraceFilter

THEME_WIDTHS = 16, 48
CELL_WIDTHS = 4, 8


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


class HeatTable(DataTable[Text]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j", "cursor_down", show=False),
        Binding("k", "cursor_up", show=False),
        Binding("h", "cursor_left", show=False),
        Binding("l", "cursor_right", show=False),
    ]


class HeatMap(Vertical):
    """Shows the training questions, which chose the experts, or the held-out ones, which test them."""

    @dataclass
    class Opened(Message):
        wanted: TraceFilter

    def __init__(self) -> None:
        super().__init__(id="map", classes="pane")
        self._report: Report | None = None
        self._held_out = False
        self._table = HeatTable(fixed_columns=1, cell_padding=0, cursor_background_priority="css")

    def compose(self) -> ComposeResult:
        yield self._table
        yield Static(id="cell")

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self._fill())

    def on_resize(self) -> None:
        self._fill()

    def show(self, report: Report) -> None:
        before = self._report
        if before and (before.run_id, before.clustering) != (report.run_id, report.clustering):
            self._table.clear()
        self._report = report
        self._fill()

    def flip(self) -> None:
        self._held_out = not self._held_out
        self._fill()

    def _cells(self, cluster: ClusterResult) -> dict[str, Cell]:
        return cluster.held_out if self._held_out else cluster.cells

    def _ids(self, cluster: ClusterResult) -> tuple[int, ...]:
        return cluster.held_out_ids if self._held_out else cluster.training_ids

    @property
    def _side(self) -> str:
        return "held-out" if self._held_out else "training"

    def _fill(self) -> None:
        report, table = self._report, self._table
        if report is None:
            return
        self.border_title = f"% right on {self._side} questions · {report.clustering} · * expert"
        other = "training" if self._held_out else "held-out"
        self.border_subtitle = f"enter traces · o {other} · +/- change k"
        place = table.cursor_coordinate if table.row_count else Coordinate(0, 1)
        room, codes = self.size.width - 12, list(report.languages)
        each = _within(CELL_WIDTHS, (room - THEME_WIDTHS[1]) // len(codes))
        each = max(each, *(len(code) + 1 for code in codes))
        theme = _within(THEME_WIDTHS, room - each * len(codes))
        table.clear(columns=True)
        table.add_column(Text(" # theme" + "n".rjust(theme + 1)), width=theme + 11)
        for code in codes:
            table.add_column(Text(f"{code:>{each - (each > 4)}}"), width=each)
        span = shading(report.clusters, held_out=self._held_out)
        for cluster in report.clusters:
            label = Text(f"{cluster.number:>2} {_alignable(cluster)}")
            label.truncate(theme + 3, overflow="ellipsis", pad=True)
            label.append(f"{len(self._ids(cluster)):>6,}")
            table.add_row(label, *(self._square(cluster, code, each, span) for code in codes))
        table.move_cursor(row=place.row, column=place.column)
        self._describe()

    def _square(self, cluster: ClusterResult, code: str, width: int, span: Shading) -> Text:
        share = self._cells(cluster).get(code, Cell(0, 0)).accuracy
        figure = ("*" if code == cluster.expert else "") + ("–" if share is None else f"{100 * share:.0f}")
        text = figure.rjust(width - (width > 4)).ljust(width)
        if share is None:
            return Text(text)
        theme = self.app.current_theme
        blank = Color.parse(theme.background or "black")
        shade = blank.blend(Color.parse(theme.primary), 0.05 + 0.85 * span.of(share))
        ink = Color(0, 0, 0) if shade.brightness > 0.55 else Color(255, 255, 255)
        return Text(text, Style(color=ink.rich_color, bgcolor=shade.rich_color, bold=code == cluster.expert))

    def _under_cursor(self) -> tuple[ClusterResult, str | None] | None:
        if not (self._report and self._report.clusters):
            return None
        row, column = self._table.cursor_coordinate
        return self._report.clusters[row], [None, *self._report.languages][column]

    def _describe(self) -> None:
        target, found = self.query_one("#cell", Static), self._under_cursor()
        if found is None or self._report is None:
            target.update("No training question is answered yet, so there are no clusters.")
            return
        cluster, code = found
        code = code or cluster.expert
        scores = Content.assemble(
            (name_of(code) + (", the expert" if code == cluster.expert else ""), "bold"),
            f": {_score(cluster.cells.get(code))} in training, {_score(cluster.held_out.get(code))} held out",
        )
        example = next((text for text in cluster.theme.examples if not has_uncertain_width(text)), "")
        rows = [scores, line(f"{_alignable(cluster)} · {example}", "dim")]
        target.update(lines([*rows, *(sentences([it]) for it in unclustered(self._report))]))

    def on_data_table_cell_highlighted(self) -> None:
        self._describe()

    def on_data_table_cell_selected(self, event: DataTable.CellSelected) -> None:
        if found := self._under_cursor():
            cluster, code = found
            label = f"cluster {cluster.number}, {self._side}: {_alignable(cluster)}"
            within = QuestionSet(label, frozenset(self._ids(cluster)))
            self.post_message(self.Opened(TraceFilter(languages=(code,) if code else (), within=within)))


def _within(limits: tuple[int, int], value: int) -> int:
    return max(limits[0], min(limits[1], value))


def _alignable(cluster: ClusterResult) -> str:
    """The theme, without terms that terminals give different widths."""
    terms = cluster.theme.terms or cluster.theme.examples[:1]
    return one_line(", ".join(term for term in terms if not has_uncertain_width(term)))


def _score(score: Cell | None) -> str:
    return (
        f"{score.right:,} of {score.count:,} ({percent(score.accuracy)})" if score and score.count else "none"
    )
