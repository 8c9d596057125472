"""The Results screen's widgets: the heat map, the comparison of two runs, and the explanation of a gap."""

from functools import partial
from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.color import Color
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.coordinate import Coordinate
from textual.events import Resize
from textual.geometry import clamp
from textual.widgets import DataTable, Static

from lsk_tui.analysis.changes import Changes
from lsk_tui.analysis.records import Findings
from lsk_tui.analysis.routing.results import Cell, ClusterResult, Report
from lsk_tui.errors import LskError
from lsk_tui.events import Job, T
from lsk_tui.languages.registry import name_of
from lsk_tui.present import changes, explanation
from lsk_tui.present.document import Document, Section, cell_text
from lsk_tui.present.paper import Shading, shading, unclustered
from lsk_tui.store.tables import RunRow
from lsk_tui.text import has_uncertain_width, one_line, plural
from lsk_tui.tui.shell import InShell, as_job, flow
from lsk_tui.tui.widgets.dialogs import Confirm, Dialog, Pick, Prompt
from lsk_tui.tui.widgets.drawing import Fitted, line, lines, percent, sections, sentences
from lsk_tui.tui.widgets.main_screen import JobStatus
from lsk_tui.workflows.results.changes import check_runs
from lsk_tui.workflows.traces.finding import QuestionSet, TraceFilter

THEME_WIDTHS = 16, 48
CELL_WIDTHS = 4, 8
SIZES = (50, 200, 800)
CONTROLS = 4


class HeatMap(InShell, Vertical):
    """Accuracy by cluster and language, on the training questions or on the held-out ones."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("h", "app.simulate_key('left')", show=False),
        Binding("l", "app.simulate_key('right')", show=False),
    ]

    def __init__(self) -> None:
        super().__init__(id="map", classes="pane")
        self._report: Report | None = None
        self._held_out = False
        self._table = DataTable[Text](fixed_columns=1, cell_padding=0, cursor_background_priority="css")

    def compose(self) -> ComposeResult:
        yield self._table
        yield Static(id="cell")

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self._fill())

    def show(self, report: Report) -> None:
        before = self._report
        if before and (before.run_id, before.clustering) != (report.run_id, report.clustering):
            self._table.clear()
        self._report = report
        self._fill()

    def flip(self) -> None:
        self._held_out = not self._held_out
        self._fill()

    def _ids(self, cluster: ClusterResult) -> tuple[int, ...]:
        return cluster.held_out_ids if self._held_out else cluster.training_ids

    @property
    def _side(self) -> str:
        return "held-out" if self._held_out else "training"

    @on(Resize)
    def _fill(self) -> None:
        report, table = self._report, self._table
        if report is None:
            return
        self.border_title = f"% right on {self._side} questions · {report.clustering} · * best language"
        other = "training" if self._held_out else "held-out"
        self.border_subtitle = f"enter read traces · o {other} questions · +/- clusters"
        place = table.cursor_coordinate if table.row_count else Coordinate(0, 1)
        room, codes = self.size.width - 12, list(report.languages)
        each = clamp((room - THEME_WIDTHS[1]) // len(codes), *CELL_WIDTHS)
        each = max(each, *(len(code) + 1 for code in codes))
        theme = clamp(room - each * len(codes), *THEME_WIDTHS)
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
        cells = cluster.held_out if self._held_out else cluster.cells
        share = cells.get(code, Cell(0, 0)).accuracy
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

    @on(DataTable.CellHighlighted)
    def _describe(self) -> None:
        target, found = self.query_one("#cell", Static), self._under_cursor()
        if found is None or self._report is None:
            target.update("No training question is answered yet, so there are no clusters.")
            return
        cluster, code = found
        code = code or cluster.expert
        scores = Content.assemble(
            (name_of(code), "bold"),
            f": {_score(cluster.cells.get(code))} in training, {_score(cluster.held_out.get(code))} held out",
        )
        example = next((text for text in cluster.theme.examples if not has_uncertain_width(text)), "")
        rows = [scores, line(f"{_alignable(cluster)} · {example}", "dim")]
        target.update(lines([*rows, *(sentences([it]) for it in unclustered(self._report))]))

    def on_data_table_cell_selected(self) -> None:
        if found := self._under_cursor():
            cluster, code = found
            label = f"cluster {cluster.number}, {self._side}: {_alignable(cluster)}"
            within = QuestionSet(label, frozenset(self._ids(cluster)))
            self.lsk.open_traces(TraceFilter(languages=(code,) if code else (), within=within))


def _alignable(cluster: ClusterResult) -> str:
    """The theme, without terms that terminals give different widths."""
    terms = cluster.theme.terms or cluster.theme.examples[:1]
    return one_line(", ".join(term for term in terms if not has_uncertain_width(term)))


def _score(cell: Cell | None) -> str:
    return f"{cell.right:,} of {cell.count:,} ({percent(cell.accuracy)})" if cell and cell.count else "none"


class DocumentDialog(Dialog[T]):
    """Shows a document of `present`, such as the explanation of a gap."""

    def __init__(self, document: Document, hint: str = "↑ ↓ scroll · esc close") -> None:
        self._page = Fitted()
        super().__init__(document.title, hint, [VerticalScroll(self._page)])
        self.show(document)

    def show(self, document: Document) -> None:
        self._page.show(partial(sections, [Section("", document.verdict), *document.sections]))


class ChangesDialog(DocumentDialog[TraceFilter]):
    """What changed from a baseline to the current run. Gives the filter for the answers that became wrong."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("w", "read"), Binding("l", "limit")]

    def __init__(self, baseline: RunRow, run: RunRow, found: Changes) -> None:
        hint = "w read what became wrong · l set a limit · ↑ ↓ scroll · esc close"
        super().__init__(changes.document(found, keys=True), hint)
        self._baseline, self._run = baseline, run

    def action_read(self) -> None:
        self.dismiss(TraceFilter(against=self._baseline.id, run_contrast=(self._baseline.id, self._run.id)))

    @flow
    async def action_limit(self) -> None:
        prompt = Prompt("Set a limit", "How many points of accuracy may a language lose and still pass?", "3")
        try:
            points = float((await prompt.ask()).replace(",", "."))
        except ValueError:
            raise LskError("The limit must be a number of points, such as 3.") from None
        job = as_job(check_runs, self.workspace, self._baseline, [self._run], points)
        self.show(changes.document(await self.run_job(job, "limit"), keys=True))
        self.query_one(VerticalScroll).scroll_home(animate=False)


class Explaining(JobStatus):
    """Asks which gap to explain, runs the controls, and shows what they found."""

    @flow
    async def begin(self, run: RunRow, found: Findings) -> None:
        if self.working:
            await Confirm("Stop explaining?", "The answers so far are kept, and e resumes.", "Stop").ask()
            self.stop()
        elif found.recorded:
            self.notify("These answers were imported, so there is no model to ask.")
        elif not found.gaps:
            self.notify(f"A gap needs answers in {name_of(found.source)} and in another language.")
        else:
            gaps = [(f"{name_of(code)}  {cell_text(gap)}", code) for code, gap in found.gaps.items()]
            code = await Pick("Explain which gap?", gaps).ask()
            sizes = sorted({min(size, found.gaps[code].questions) for size in SIZES})
            options = [(f"{plural(it, 'question')}: up to {CONTROLS * it:,} new answers", it) for it in sizes]
            limit = await Pick("On how many questions?", options, SIZES[1]).ask()
            document = await self.follow(self._explain(found.dataset, code, run, limit), "Explaining…")
            self.app.push_screen(DocumentDialog(document))

    def _explain(self, dataset: str, code: str, run: RunRow, limit: int) -> Job[Document]:
        from lsk_tui.workflows.run import explain as workflow  # loads the engines, which only this needs

        inquiry = workflow.Inquiry(dataset, code, run_id=run.id, limit=limit)
        return explanation.document((yield from workflow.explain(self.workspace, inquiry)), keys=True)
