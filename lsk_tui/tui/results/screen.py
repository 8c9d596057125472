"""The Results screen: the findings, the methods, the heat map and the languages of the current run."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, HorizontalGroup
from textual.content import Content
from textual.events import DescendantFocus, Resize
from textual.widgets import Static

from lsk_tui.analysis.changes import Changes
from lsk_tui.analysis.records import Findings
from lsk_tui.analysis.routing.results import Report, ReportOptions
from lsk_tui.errors import LskError
from lsk_tui.events import Job
from lsk_tui.present.document import Sentence
from lsk_tui.present.findings import agreement, near_chance
from lsk_tui.present.report import languages, methods, routing, tested_on
from lsk_tui.present.verdict import verdict
from lsk_tui.store.tables import MapRow, RunRow
from lsk_tui.tui.jobs import as_job, show_error
from lsk_tui.tui.results import jobs
from lsk_tui.tui.results.dialogs import USE_FOLDS, ChangesDialog, Explaining, choose_clustering, stepped
from lsk_tui.tui.results.panes import FindingsPane, HeatMap, HeatTable
from lsk_tui.tui.safe import line, plain
from lsk_tui.tui.shell import UseMap
from lsk_tui.tui.widgets.dialogs import Pick, ask_where_to_save
from lsk_tui.tui.widgets.drawing import Fitted, sections, sentences
from lsk_tui.tui.widgets.job_status import JobStatus
from lsk_tui.tui.widgets.lists import Scroll
from lsk_tui.tui.widgets.main_screen import MainScreen, Tab
from lsk_tui.workflows.results.changes import check_runs
from lsk_tui.workflows.results.report import build_report
from lsk_tui.workflows.traces import finding

T = TypeVar("T")
PAGES = {"findings": "Findings", "summary": "Routing", "map": "Heat map", "languages": "Languages"}
RETRY = "Press r to try again, or 5 to see what is missing."
ROOMY = 160, 44  # columns and lines from which all pages fit at once


class ResultsScreen(MainScreen):
    CSS_PATH = "results.tcss"
    AUTO_FOCUS = ""
    HELP = """\
A gap is a language less the questions' own, on the same questions. b breaks the gaps down by topic or \
another field, and e runs controls that show what makes one up.

The verdict on routing rests on one comparison on held-out questions: auto, which Ask uses, against the \
best single language. In a bar, ● is the accuracy and ┝─┤ its 95% interval.

The heat map has a row for each cluster of similar questions, with its theme and count. * marks the expert: \
the language that did best on the cluster's training questions. With few questions that is often luck, which \
the held-out figures show. Enter on a cell opens its traces.

Only e asks the model again."""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "turn(1)", "Next page", tooltip="Go through the four pages"),
        Binding("shift+tab", "turn(-1)", show=False),
        Binding("b", "by", "By", tooltip="Break the gaps down by topic, country or another column"),
        Binding(
            "e", "explain", "Explain", tooltip="Run controls that show what makes up a gap; or stop them"
        ),
        Binding("c", "clustering", "Clustering", show=False, tooltip="Choose k-means with any k, or HDBSCAN"),
        Binding("plus,equals_sign", "step(1)", "More clusters", show=False, tooltip="Raise k"),
        Binding("minus", "step(-1)", "Fewer clusters", show=False, tooltip="Lower k"),
        Binding("o", "flip", "Held out", show=False, tooltip="Heat map of held-out or of training questions"),
        Binding(
            "f", "folds", "Folds", tooltip="Hold out every question once, in 5 folds; or the usual split"
        ),
        Binding("v", "compare", "Compare", tooltip="See what changed from another run to this one"),
        Binding("a", "ask", "Ask", tooltip="Ask a question with this run's map"),
        Binding("x", "export", "Export", tooltip="Write the whole report as a web page"),
        Binding("r", "reload", "Reload", show=False, tooltip="Take in the answers that have arrived since"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.run: RunRow | None = None
        self.report: Report | None = None
        self._options: dict[int, ReportOptions] = {}
        self._revision = (0, 0)
        self._page = "findings"

    def body(self) -> ComposeResult:
        with HorizontalGroup(id="pages"):
            for name, title in PAGES.items():
                yield Tab(Content(title), f"screen.page('{name}')", f"page {name}")
            yield Static(id="basis")
        with Container(id="report"):
            yield FindingsPane()
            with Scroll(id="summary", classes="pane"):
                yield Static(id="verdict")
                yield Fitted("methods")
            with Scroll(id="languages", classes="pane"):
                yield Fitted("rates")
            yield HeatMap()
        yield Static(id="nothing", classes="empty")
        yield JobStatus("work")
        yield Explaining()

    @property
    def options(self) -> ReportOptions:
        assert self.run
        return self._options[self.run.id]

    def on_mount(self) -> None:
        self.query_one("#summary").border_title = "Routing and its methods"
        self.query_one("#languages").border_title = "Languages"
        self.watch(self.app, "run_id", self._follow_run, init=False)

    def on_resize(self, event: Resize) -> None:
        self.set_class(event.size.width >= ROOMY[0] and event.size.height >= ROOMY[1], "-roomy")

    def on_screen_resume(self) -> None:
        self._follow_run()

    def _follow_run(self) -> None:
        if not self.is_current:
            return
        run = self.lsk.current_run()
        revision = finding.revision(self.workspace, run) if run else (0, 0)
        same = run is not None and self.run is not None and run.id == self.run.id
        stale, self.run, self._revision = revision != self._revision, run, revision
        if run is None:
            self._say("There are no results yet.\n\nPress 1 to start a run or the demo.")
        elif not revision[0]:
            self._say("This run has no answers yet.\n\nPress 1 to see it, or r to look again.")
        elif stale or not same:
            if not (same and self.report):
                self._say("Working out the results…")
            self._options.setdefault(run.id, jobs.usual_options(self.workspace, run))
            self._find()
        elif shown := self.query_one(FindingsPane).found:  # a correction changes no answer, but dates some
            job = jobs.findings(self.workspace, run, ())
            self.lsk.jobs.start(
                self,
                job,
                on_done=lambda now: None if now.stale == shown.stale else self._find(),
                replaces="stale",
            )

    def _say(self, text: str) -> None:
        self.report = self.query_one(FindingsPane).found = None
        self.query_one("#nothing", Static).update(plain(text))
        self.remove_class("-reported")
        self.set_focus(None)
        self.refresh_bindings()

    def _find(self) -> None:
        """The findings take a moment, and are shown while the routing is worked out."""

        def found(result: Findings) -> None:
            if self.run and result.run_id == self.run.id:
                if self.report is None:
                    self._show_findings(result, Sentence("Working out whether routing helps…", "soft"))
                self._change()

        assert self.run
        self._work(jobs.findings(self.workspace, self.run, self.options.by), found, "report")

    def _show_findings(self, found: Findings, *on_routing: Sentence) -> None:
        self.add_class("-reported")
        self.set_class(self.report is not None, "-routed")
        self.query_one(FindingsPane).show(found, on_routing)
        self.action_page(self._page if self.report else "findings")
        self.refresh_bindings()

    def _change(self, **changes: Any) -> None:
        assert self.run
        self._options[self.run.id] = replace(self.options, **changes)
        self._work(build_report(self.workspace, self.run, self.options), self._show, "report")

    def _work(self, job: Job[T], on_done: Callable[[T], object], name: str) -> None:
        self.query_one("#work", JobStatus).follow(job, "Working…", on_done, self._failed, name)

    def _failed(self, error: LskError) -> None:
        if self.report:
            show_error(self, error)
        elif found := self.query_one(FindingsPane).found:
            self._show_findings(found, Sentence(f" {error} {RETRY}", "caution", "Routing was not tested:"))
        else:
            self._say(f"{error}\n\n{RETRY}")

    def _show(self, report: Report) -> None:
        if self.run is None or report.run_id != self.run.id:
            return
        self.report = report
        self.query_one("#basis", Static).update(line(f"{tested_on(report)} · {report.clustering}"))
        self.query_one("#verdict", Static).update(
            sentences([*verdict(report, USE_FOLDS), *near_chance(report.findings)])
        )
        self.query_one("#methods", Fitted).show(partial(sections, list(methods(report))))
        self.query_one("#rates", Fitted).show(
            partial(sections, [*languages(report), *agreement(report.findings)], titled=True)
        )
        self.query_one(HeatMap).show(report)
        self._show_findings(report.findings, *routing(report, USE_FOLDS))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("by", "explain", "compare"):
            return self.query_one(FindingsPane).found is not None
        return action == "reload" or self.report is not None

    def action_page(self, page: str) -> None:
        self._page = page
        for name in PAGES:
            self.query_one(f"#{name}").set_class(name == page, "-open")
            self.query_one(f".page.{name}").set_class(name == page, "-active")
        self.set_focus(self.query_one(HeatTable if page == "map" else f"#{page}"))

    def on_descendant_focus(self, event: DescendantFocus) -> None:
        page = event.widget.id if event.widget.id in PAGES else "map"
        if event.widget.has_focus and page != self._page:
            self.action_page(page)

    def action_turn(self, step: int) -> None:
        names = list(PAGES)
        self.action_page(names[(names.index(self._page) + step) % len(names)])

    def action_reload(self) -> None:
        self._revision = (0, 0)
        self._follow_run()

    def action_by(self) -> None:
        def chosen(by: tuple[str, ...]) -> None:
            assert self.run
            self._options[self.run.id], self._page = replace(self.options, by=by), "findings"
            self._find()

        self.query_one(FindingsPane).choose_field(chosen)

    def action_explain(self) -> None:
        if self.run and (found := self.query_one(FindingsPane).found):
            self.query_one(Explaining).begin(self.run, found)

    def action_flip(self) -> None:
        self.query_one(HeatMap).flip()
        self.action_page("map")

    def action_folds(self) -> None:
        self._change(folds=None if self.options.folds else jobs.FOLDS)

    def action_step(self, step: int) -> None:
        k = self.options.clusters or self.workspace.settings.clusters
        self._change(clustering="kmeans", clusters=stepped(k, step))

    def action_clustering(self) -> None:
        k = self.options.clusters or self.workspace.settings.clusters
        choose_clustering(self, "hdbscan" if self.options.clustering == "hdbscan" else k, self._change)

    def on_heat_map_opened(self, event: HeatMap.Opened) -> None:
        if self.run:
            self.lsk.open_traces(self.run.id, event.wanted)

    def action_compare(self) -> None:
        run = self.run
        assert run
        named = finding.named_runs(self.workspace)
        others = [(label, it) for it, label in named if it.id != run.id and it.dataset_id == run.dataset_id]
        if not others:
            self.notify("There is no other run on these questions. Start one under 1 Runs.")
            return

        def show(baseline: RunRow, found: Changes) -> None:
            if self.is_active:
                ChangesDialog(baseline, run, found).ask(partial(self.lsk.open_traces, run.id))

        def check(baseline: RunRow) -> None:
            job = as_job(check_runs, self.workspace, baseline, [run], None)
            self._work(job, partial(show, baseline), "compare")

        Pick("Compare with which baseline?", others).ask(check)

    def action_ask(self) -> None:
        def ask(row: MapRow) -> None:
            if self.is_active:
                self.lsk.hand_over("ask", UseMap(row.name))

        assert self.run
        self._work(jobs.map_as_shown(self.workspace, self.run, self.options), ask, "map")

    def action_export(self) -> None:
        run, options = self.run, self.options
        assert run

        def write(path: Path) -> None:
            job = jobs.write_page(self.workspace, run, options, path)
            self._work(job, lambda _: self.notify(f"Wrote {path}."), "export")

        message = "One web page with every experiment and chart."
        ask_where_to_save(self.app, "Export the report", message, f"report-{run.id}.html", write)
