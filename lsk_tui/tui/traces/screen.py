"""The Traces screen: find traces, and read two languages or two runs side by side."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import ClassVar, Literal

from textual import getters
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, HorizontalGroup
from textual.timer import Timer
from textual.widgets import Input, Static

from lsk_tui.events import Event
from lsk_tui.present.html.rendering import write_traces_page
from lsk_tui.present.trace import lettered
from lsk_tui.store.tables import RunRow
from lsk_tui.text import plural
from lsk_tui.tui.jobs import RunningJob, errors_shown
from lsk_tui.tui.safe import line, plain
from lsk_tui.tui.shell import ShowTraces
from lsk_tui.tui.traces.browser import TraceBrowser
from lsk_tui.tui.traces.filters import FilterDialog
from lsk_tui.tui.traces.listing import TraceList
from lsk_tui.tui.widgets.dialogs import Pick, Prompt, ask_where_to_save
from lsk_tui.tui.widgets.job_status import JobStatus
from lsk_tui.tui.widgets.lists import in_order
from lsk_tui.tui.widgets.main_screen import MainScreen
from lsk_tui.workflows.grading import keys
from lsk_tui.workflows.traces import finding, rows
from lsk_tui.workflows.traces.export import export
from lsk_tui.workflows.traces.finding import FirstFound, Found, Trace, TraceFilter

TYPING_PAUSE = 0.15
POLL_SECONDS = 3
Start = Literal["top", "stay", "question"]


class TracesScreen(MainScreen):
    CSS_PATH = "traces.tcss"
    AUTO_FOCUS = "TraceList"
    HELP = """\
A trace is one question asked in one language. The list gives its outcome, language, letter and that \
letter's probability.

✓ right   ✗ wrong   ? unanswered   – missing (never asked, not scored)
c cut off   r loops   l wrong language   t flagged translation   o overruled   * has a note

Keys act on the trace marked ›. Where two languages or two runs are compared, a row holds both.

A search finds traces whose question, translation or reasoning holds every word, in any script. Put a \
phrase in "double quotes"."""
    BINDINGS: ClassVar[list[BindingType]] = in_order(
        Binding("slash", "search", "Search", tooltip="Search questions and reasoning"),
        Binding("f", "filter", "Filter", tooltip="Filter by language, cluster, outcome, tag and more"),
        Binding("enter", "read", "Read", tooltip="Read the two traces side by side"),
        Binding("b", "beside", "Beside", tooltip="Show another run's or model's traces beside these"),
        Binding("escape", "list", "List", tooltip="Return from reading to the list"),
        Binding("escape", "back", "Back", show=False, tooltip="Stop what is working, or go back a step"),
        Binding("c", "clear", "Clear filters", show=False, tooltip="Clear the search and all filters"),
        Binding(
            "v",
            "reverse",
            "Reverse",
            show=False,
            tooltip="List what is right on one side and wrong on the other; again for the reverse",
        ),
        Binding(
            "K", "key", "Key", show=False, tooltip="Correct this question's key, or exclude the question"
        ),
        Binding("x", "export", "Export", show=False, tooltip="Export the listed traces with their notes"),
        Binding("t", "flagged", "Flagged translations", show=False, tooltip="Review flagged translations"),
    )
    browser = getters.query_one(TraceBrowser)

    def __init__(self) -> None:
        super().__init__()
        self.run: RunRow | None = None
        self.found: Found | None = None
        self._wanted = TraceFilter()
        self._revision = (0, 0)
        self._origin: str | None = None
        self._place: Trace | None = None
        self._typing: Timer | None = None
        self._finding: RunningJob[Found] | None = None

    def body(self) -> ComposeResult:
        with HorizontalGroup(id="search-bar"):
            yield Static("/", id="slash")
            yield Input(placeholder="search", compact=True, max_length=finding.MAX_SEARCH, id="search")
            yield Static(id="summary")
        yield Static(id="luck")
        with Container(id="content"):
            yield TraceBrowser()
            yield Static(id="nothing", classes="empty")
        yield JobStatus()

    def on_mount(self) -> None:
        self.watch(self.app, "run_id", self._follow_run, init=False)
        self.set_interval(POLL_SECONDS, self._poll)
        self._follow_run()

    def on_screen_resume(self) -> None:
        self._follow_run()

    def show(self, wanted: TraceFilter) -> None:
        """List the current run's traces that pass a filter."""
        if self.run is None or self.run.id != self.lsk.run_id:
            self.run = self.lsk.current_run()
        self._wanted = wanted
        with self.prevent(Input.Changed):
            self.query_one(Input).value = wanted.search
        self.browser.set_mode("list")
        self._find("top")

    def on_show_traces(self, event: ShowTraces) -> None:
        self._origin = event.origin
        self.show(event.wanted)

    def _poll(self) -> None:
        if self._finding is None or not self._finding.running:
            self._follow_run()

    def _follow_run(self) -> None:
        """Keep up with another run being chosen, and with new answers in this one."""
        if self.run is not None and not self.is_active:
            return
        run = self.lsk.current_run()
        revision = finding.revision(self.workspace, run) if run else (0, 0)
        before, stale, self.run, self._revision = self.run, revision != self._revision, run, revision
        if run and before:
            wanted = finding.carried(self.workspace, self._wanted, before, run)
            stale |= wanted != self._wanted
            self._wanted = wanted
        if not (run and before):
            self._wanted = TraceFilter(search=self._wanted.search)
            self._find("top")
        elif run.id != before.id:
            self._find("question")
        elif stale:
            self._find("stay")

    def _find(self, start: Start) -> None:
        """List the matches from the top, or stay on the row, or go to the row nearest to its question."""
        if self.run is None:
            self._list(None, 0)
            return
        row = self.browser.list.current
        self._place = row[0] if row else self._place  # it outlasts a list with no rows
        near, placed = self._place if start == "question" else None, start == "stay"

        def take(found: Found) -> None:
            nonlocal placed
            if placed:
                self._list(found, None, more=start != "stay")
            else:
                self._list(found, rows.nearest(self.workspace, found, near) if near else 0)
            placed = True

        def begun(event: Event) -> None:
            if isinstance(event, FirstFound) and not placed:
                take(event.found)

        job = finding.browse(self.workspace, self.run, self._wanted, near)
        self._finding = self.lsk.jobs.start(self, job, on_event=begun, on_done=take, replaces="find")

    def _list(self, found: Found | None, row: int | None, *, more: bool = False) -> None:
        self.found = found
        self.query_one("#summary", Static).update(line(found.summary() if found else ""), layout=False)
        luck = self.query_one("#luck", Static)
        luck.set_class(bool(found and (found.wanted.contrast or found.wanted.run_contrast)), "-contrast")
        if found and luck.has_class("-contrast"):
            luck.update(line(f"{found.luck()} (v swaps)" if found.complete else "…"))
        self.set_class(not (found and found.ids), "-nothing")
        if found and more:
            self.browser.list.extend(found)
        else:
            self.browser.show(found, row)
        if not (found and found.ids):
            self.query_one("#nothing", Static).update(plain(_why_nothing(found)))
            if self.browser.mode != "list":
                self.browser.set_mode("list")

    def on_trace_browser_noted(self) -> None:
        if self._wanted.noted or self._wanted.tag:
            self._find("stay")

    def on_trace_browser_tag_chosen(self, event: TraceBrowser.TagChosen) -> None:
        self.show(TraceFilter(tag=event.tag, against=self._wanted.against))

    def on_input_changed(self, event: Input.Changed) -> None:
        self._wanted = replace(self._wanted, search=event.value)
        if self._typing:
            self._typing.stop()
        self._typing = self.set_timer(TYPING_PAUSE, partial(self._find, "top"))

    def on_input_submitted(self) -> None:
        if self._typing:
            self._typing.stop()
        self.browser.set_mode("list")
        self._find("top")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """The footer offers Read in the list, and the way back to the list while reading."""
        reading, typing = self.has_class("-reading"), isinstance(self.focused, Input)
        return {"read": not (reading or typing), "list": reading, "beside": not reading}.get(action, True)

    def action_search(self) -> None:
        self.browser.set_mode("list")
        self.set_focus(self.query_one(Input))

    def action_read(self) -> None:
        if self.found and self.found.ids:
            self.browser.set_mode("reading")

    def action_list(self) -> None:
        self.action_back()

    def action_back(self) -> None:
        if self.browser.probing.stop():
            return
        if not isinstance(self.focused, TraceList):
            self.browser.set_mode("list")
        elif self._origin:
            origin, self._origin = self._origin, None
            self.app.switch_mode(origin)
        elif self._wanted.search:
            self.show(replace(self._wanted, search=""))

    def action_filter(self) -> None:
        if self.run:
            FilterDialog(self.run, self._wanted).ask(self.show)

    def action_clear(self) -> None:
        self.show(TraceFilter(against=self._wanted.against))

    def action_reverse(self) -> None:
        wanted = self._wanted
        if wanted.contrast or wanted.run_contrast:
            self.show(finding.reverse(wanted))
        elif self.run and wanted.against:
            self.show(replace(wanted, run_contrast=(self.run.id, wanted.against)))
        elif (pair := self.browser.pair) and pair.other:
            left, right = (trace.language for trace in pair.shown)
            self.show(replace(wanted, contrast=(left, right), languages=()))

    def action_beside(self) -> None:
        def choose(run_id: int) -> None:
            self._wanted = replace(self._wanted, against=run_id or None, run_contrast=None)
            self._find("question")

        named = finding.named_runs(self.workspace)
        others = [(name, it.id) for it, name in named if self.run and finding.comparable(self.run, it)]
        if others:
            Pick("Show beside this run", [*others, ("None", 0)], self._wanted.against).ask(choose)
        else:
            self.notify("This dataset has no other run in any of these languages.")

    def action_key(self) -> None:
        def correct(typed: str) -> None:
            toggles = typed == "-"
            with errors_shown(self):
                changes = (None, not question.excluded) if toggles else (typed, None)
                self.notify(keys.correct(self.workspace, question, *changes))
                self._follow_run()

        if trace := self.browser.trace:
            question = trace.question
            message = (
                f"{lettered(trace.original)}\n\nType the right answer, and every run is graded again. "
                f"Type - to {'include' if question.excluded else 'exclude'} the question."
            )
            Prompt(
                f"The key of {question.key}", message, question.answer or " | ".join(question.accepted)
            ).ask(correct)

    def action_flagged(self) -> None:
        from lsk_tui.tui.traces.flagged import FlaggedScreen

        if self.run:
            self.app.push_screen(FlaggedScreen(self.run))

    def action_export(self) -> None:
        found = self.found
        if not (found and found.ids and found.complete):
            return

        def write(path: Path) -> None:
            job = export(self.workspace, found, None, path, write_traces_page)
            self.query_one(JobStatus).follow(
                job, "Exporting…", lambda count: self.notify(f"Wrote {plural(count, 'trace')} to {path}.")
            )

        message = f"{found.summary()}\nEnd the file's name in .html, .jsonl, .csv or .parquet."
        ask_where_to_save(self.app, "Export traces", message, f"traces-{found.run.id}.html", write)


def _why_nothing(found: Found | None) -> str:
    if found is None:
        return "There are no traces yet.\n\nPress 1 to start a run or the demo."
    if found.conditions():
        return "No trace matches.\n\nPress f to change the filters, or c to clear them."
    return "This run has no answers yet.\n\nThey appear here as they arrive."
