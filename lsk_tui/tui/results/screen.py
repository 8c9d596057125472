"""The Results screen: the findings, the methods, the heat map and the languages of the current run."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, VerticalScroll
from textual.events import DescendantFocus, Resize
from textual.widgets import DataTable, Static

from lsk_tui.analysis.records import Findings
from lsk_tui.analysis.routing.results import Report, ReportOptions
from lsk_tui.errors import LskError
from lsk_tui.events import Job, T
from lsk_tui.present import breakdown
from lsk_tui.present.document import Section, Sentence
from lsk_tui.present.findings import agreement, first_screen, headline, near_chance
from lsk_tui.present.html.rendering import report_page, write_page
from lsk_tui.present.report import languages, methods, routing, tested_on, verdict
from lsk_tui.store.tables import RunRow
from lsk_tui.tui.results.widgets import ChangesDialog, Explaining, HeatMap
from lsk_tui.tui.shell import UseMap, as_job, flow, show_error
from lsk_tui.tui.widgets.dialogs import Pick, ask_where_to_save
from lsk_tui.tui.widgets.drawing import Fitted, line, plain, sections
from lsk_tui.tui.widgets.forms import whole_number
from lsk_tui.tui.widgets.main_screen import MainScreen, TabBar, tab
from lsk_tui.workflows.results.changes import check_runs
from lsk_tui.workflows.results.findings import build_findings
from lsk_tui.workflows.results.maps import build_map, current_map
from lsk_tui.workflows.results.report import build_report
from lsk_tui.workflows.traces import finding

PAGES = {"findings": "Findings", "summary": "Routing", "map": "Heat map", "languages": "Languages"}
RETRY = "Press r to try again, or 5 to see what is missing."
STEPS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128)  # numbers of clusters
FOLDS = 5
USE_FOLDS = "by pressing f"
ROOMY = 160, 44  # columns and lines from which all pages fit at once


class ResultsScreen(MainScreen):
    CSS_PATH = "results.tcss"
    AUTO_FOCUS = ""
    HELP = """\
A gap is a language's accuracy minus that in the questions' own language. In a bar, ● is the measured \
value, ┝─┤ is its 95% interval, and │ is zero. A gap is clear if its interval does not reach zero.

Routing means asking each question in the language that suits it best. It is tested on held-out \
questions, which played no part in choosing the languages.

The heat map has a row for each cluster of similar questions. * marks the language that did best on the \
cluster's training questions. With few questions that is often luck, so press o to check it on the \
held-out ones.

Only Explain asks the model again. Everything else is worked out from the stored answers."""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "turn(1)", "Next page", tooltip="Go through the four pages"),
        Binding("shift+tab", "turn(-1)", show=False),
        Binding("b", "by", "By topic", tooltip="Break the gaps down by topic, country or another column"),
        Binding("e", "explain", "Explain", tooltip="Find out why a language is weaker, or stop doing so"),
        Binding("c", "clustering", "Clustering", show=False, tooltip="Choose how questions are clustered"),
        Binding("plus,equals_sign", "step(1)", "More clusters", show=False),
        Binding("minus", "step(-1)", "Fewer clusters", show=False),
        Binding("o", "flip", "Held out", show=False, tooltip="Show held-out or training questions"),
        Binding("f", "folds", "Folds", show=False, tooltip="Test routing on all questions, or on one split"),
        Binding("v", "compare", "Compare", tooltip="Check whether this run is worse than another"),
        Binding("a", "ask", "Ask", tooltip="Ask a question with this run's map"),
        Binding("x", "export", "Export", tooltip="Write the whole report as a web page"),
        Binding("r", "reload", "Reload", show=False, tooltip="Take in the answers that have arrived since"),
    ]

    run: RunRow | None = None
    report: Report | None = None
    found: Findings | None = None
    options = ReportOptions(experiments=False)
    _page = "findings"

    def body(self) -> ComposeResult:
        yield TabBar(id="pages")
        with Container(id="report"):
            for name in ("findings", "summary", "languages"):
                with VerticalScroll(Fitted(), id=name, classes="pane") as pane:
                    pane.border_title = PAGES[name]
            yield HeatMap()
        yield Static(id="nothing", classes="empty")
        yield self.status
        yield Explaining()

    def on_resize(self, event: Resize) -> None:
        self.set_class(event.size.width >= ROOMY[0] and event.size.height >= ROOMY[1], "-roomy")

    @flow
    async def keep_up(self) -> None:
        """Keep up with the current run. The findings are quick, and tell if the report is out of date."""
        before, run = self.run, self.lsk.current_run()
        self.run = run
        if run is None:
            self._say("There are no results yet.\n\nPress 1 to start a run or the demo.")
        elif not finding.revision(self.workspace, run)[0]:
            self._say("This run has no answers yet.\n\nPress 1 to see it, or r to look again.")
        else:
            if before is None or before.id != run.id:
                self._say("Working out the results…")
                self.options = replace(self.options, by=())  # its questions may have other columns
            job = as_job(build_findings, self.workspace, run, self.options.by)
            try:
                self._take_findings(await self.run_job(job, "findings"))
            except LskError as error:
                self._failed(error)

    def _say(self, text: str) -> None:
        self.report = self.found = None
        self.query_one("#nothing", Static).update(plain(text))
        self.remove_class("-reported")
        self.set_focus(None)
        self.refresh_bindings()

    def _take_findings(self, found: Findings) -> None:
        """Show new findings while the routing is worked out."""
        if self.run and found.run_id == self.run.id and found != self.found:
            self.found = found
            if self.report is None:
                self._show_findings(found, Sentence("Working out whether routing helps…", "soft"))
            self._change()

    def _show_findings(self, found: Findings, *on_routing: Sentence) -> None:
        """Draw the first page. A breakdown that was asked for comes first, where it is in view."""
        first = [*headline(found, on_routing), *first_screen(found, on_routing, keys=True).blocks]
        asked = list(breakdown.sections(found))
        self._draw("findings", *asked, Section("All questions" if asked else "", first))
        self.add_class("-reported")
        self.set_class(self.report is not None, "-routed")
        self.action_page(self._page if self.report else "findings")
        self.refresh_bindings()

    def _draw(self, page: str, *shown: Section) -> None:
        self.query_one(f"#{page} Fitted", Fitted).show(partial(sections, shown))

    @flow
    async def _change(self, /, **changes: Any) -> None:
        """Work out the report with some options changed, and draw its pages."""
        assert self.run
        self.options = replace(self.options, **changes)
        try:
            self._show(await self._work(build_report(self.workspace, self.run, self.options), "report"))
        except LskError as error:
            self._failed(error)

    async def _work(self, job: Job[T], name: str) -> T:
        return await self.status.follow(job, "Working…", name=name)

    def _failed(self, error: LskError) -> None:
        if self.report:
            show_error(self, error)
        elif self.found:
            untested = Sentence(f" {error} {RETRY}", "caution", "Routing was not tested:")
            self._show_findings(self.found, untested)
        else:
            self._say(f"{error}\n\n{RETRY}")

    def _show(self, report: Report) -> None:
        if self.run is None or report.run_id != self.run.id:
            return
        self.report = report
        opening = Section("", [*verdict(report, USE_FOLDS), *near_chance(report.findings)])
        self._draw("summary", opening, *methods(report))
        self._draw("languages", *languages(report), *agreement(report.findings))
        self.query_one(HeatMap).show(report)
        self._show_findings(report.findings, *routing(report, USE_FOLDS))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("by", "explain", "compare"):
            return self.found is not None
        return action == "reload" or self.report is not None

    def action_page(self, page: str) -> None:
        self._page = page
        for name in PAGES:
            self.query_one(f"#{name}").set_class(name == page, "-open")
        tabs = (tab(title, f"screen.page('{name}')", active=name == page) for name, title in PAGES.items())
        basis = f"{tested_on(self.report)} " if self.report and page != "findings" else ""
        self.query_one("#pages", TabBar).show(tabs, line(basis))
        self.set_focus(self.query_one(DataTable if page == "map" else f"#{page}"))

    def on_descendant_focus(self, event: DescendantFocus) -> None:
        page = event.widget.id if event.widget.id in PAGES else "map"
        if event.widget.has_focus and page != self._page:
            self.action_page(page)

    def action_turn(self, step: int) -> None:
        names = list(PAGES)
        self.action_page(names[(names.index(self._page) + step) % len(names)])

    def action_reload(self) -> None:
        self.found = None
        self.keep_up()

    @flow
    async def action_by(self) -> None:
        if not (self.found and self.found.fields):
            self.notify("These questions have no topic, country or other column to group them by.")
            return
        options: list[tuple[str, tuple[str, ...]]] = [(name, (name,)) for name in self.found.fields]
        by = await Pick("Break the gaps down by", [*options, ("no breakdown", ())]).ask()
        self.options, self._page = replace(self.options, by=by), "findings"
        self.query_one("#findings").scroll_home(animate=False)
        self.keep_up()

    def action_explain(self) -> None:
        assert self.run and self.found
        self.query_one(Explaining).begin(self.run, self.found)

    def action_flip(self) -> None:
        self.query_one(HeatMap).flip()
        self.action_page("map")

    def action_folds(self) -> None:
        self._change(folds=1 if self.report and self.report.folds else FOLDS)

    def action_step(self, step: int) -> None:
        k = self.options.clusters or self.workspace.settings.clusters
        further = (it for it in STEPS[::step] if (it - k) * step > 0)
        self._change(clustering="kmeans", clusters=next(further, k))

    @flow
    async def action_clustering(self) -> None:
        options = [(f"k-means, {k} clusters", str(k)) for k in (4, 12, 48, 96)]
        options.append(("HDBSCAN, which finds its own number", "hdbscan"))
        k = self.options.clusters or self.workspace.settings.clusters
        now = "hdbscan" if self.options.clustering == "hdbscan" else str(k)
        chosen = await Pick("Clustering", options, now, "How many clusters should k-means make?").ask()
        if chosen == "hdbscan":
            self._change(clustering=chosen)
        else:
            self._change(clustering="kmeans", clusters=whole_number(chosen, "The number of clusters"))

    @flow
    async def action_compare(self) -> None:
        ws, run = self.workspace, self.run
        assert run
        others = [(name, it) for it, name in finding.named_runs(ws) if finding.comparable(run, it)]
        if not others:
            self.notify("No other run has these questions and languages. Press 1 to start one.")
            return
        baseline = await Pick(f"Is run {run.id} worse than which baseline?", others).ask()
        found = await self._work(as_job(check_runs, ws, baseline, [run], None), "compare")
        if self.is_active:
            self.lsk.open_traces(await ChangesDialog(baseline, run, found).ask())

    @flow
    async def action_ask(self) -> None:
        """Bring the run's map up to date, and go to Ask. Its clustering changes only on request."""
        ws, run, options = self.workspace, self.run, self.options
        assert run
        job = build_map(ws, run, given=options) if options.chooses_clusters else current_map(ws, run)
        row = await self._work(job, "map")
        if self.is_active:
            self.lsk.hand_over("ask", UseMap(row.name))

    @flow
    async def action_export(self) -> None:
        ws, run, options = self.workspace, self.run, replace(self.options, experiments=True)
        assert run

        def write(path: Path) -> Job[None]:
            write_page(report_page(ws, (yield from build_report(ws, run, options))), path)

        message = "The whole report, with its charts, is written as one web page."
        path = await ask_where_to_save("Export the report", message, f"report-{run.id}.html")
        await self._work(write(path), "export")
        self.notify(f"Wrote {path}.")
