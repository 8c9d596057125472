"""The Traces screen: find traces, and read two languages or two runs side by side."""

from dataclasses import replace
from functools import partial
from typing import ClassVar, Literal

from textual import getters
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, HorizontalGroup
from textual.timer import Timer
from textual.widgets import Input, Static

from lsk_tui.present.html.rendering import write_traces_page
from lsk_tui.store.tables import RunRow
from lsk_tui.text import plural
from lsk_tui.tui.shell import ShowTraces, as_job, flow, in_order
from lsk_tui.tui.traces.browser import TraceBrowser
from lsk_tui.tui.traces.dialogs import FilterDialog
from lsk_tui.tui.traces.listing import TraceList
from lsk_tui.tui.widgets.dialogs import Pick, Prompt, ask_where_to_save
from lsk_tui.tui.widgets.drawing import line, plain
from lsk_tui.tui.widgets.main_screen import MainScreen
from lsk_tui.workflows import grading
from lsk_tui.workflows.traces import finding
from lsk_tui.workflows.traces.export import export
from lsk_tui.workflows.traces.finding import Found, Trace, TraceFilter

TYPING_PAUSE = 0.15
SUSPECT = "These keys may be wrong. Press K to correct one, or to exclude its question."
Start = Literal["top", "stay", "question"]


class TracesScreen(MainScreen):
    CSS_PATH = "traces.tcss"
    AUTO_FOCUS = "TraceList"
    POLL_SECONDS = 3
    HELP = """\
A trace is one question asked in one language. Each row shows whether the answer was right, its language, \
the letter that the model chose and how sure it was. "forced" means that the model was cut off, and then \
made to answer.

✓ right   ✗ wrong   ? unanswered   – missing (never asked, not scored)
c cut off   r loops   l wrong language   t flagged translation   o overruled   * has a note

The key is the answer that counts as right. Commands act on the trace marked ›. Where two languages or \
two runs are compared, a row holds both.

A search finds traces whose question, translation or reasoning holds every word, in any script. Put a \
phrase in "double quotes"."""
    BINDINGS: ClassVar[list[BindingType]] = in_order(
        Binding("slash", "search", "Search", tooltip="Search questions and reasoning"),
        Binding("f", "filter", "Filter", tooltip="Filter by language, cluster, outcome, tag and more"),
        Binding("enter", "read", "Read", tooltip="Read the two traces side by side"),
        Binding("b", "beside", "Beside", show=False, tooltip="Show another run's traces beside these"),
        Binding("escape", "back", "Back", tooltip="Stop what is working, or go back a step"),
        Binding("c", "clear", "Clear filters", show=False, tooltip="Clear the search and all filters"),
        Binding("v", "reverse", "Differences", show=False, tooltip="List where only one side is right"),
        Binding("K", "key", "Key", show=False, tooltip="Correct the right answer, or exclude the question"),
        Binding("x", "export", "Export", show=False, tooltip="Export the listed traces with their notes"),
        Binding("t", "flagged", "Flagged translations", show=False, tooltip="Review flagged translations"),
    )
    browser = getters.query_one(TraceBrowser)

    run: RunRow | None = None
    found: Found | None = None
    _wanted = TraceFilter()
    _revision = (0, 0)
    _origin: str | None = None
    _place: Trace | None = None
    _typing: Timer | None = None

    def body(self) -> ComposeResult:
        with HorizontalGroup(id="search-bar"):
            yield Static("/", id="slash")
            yield Input(placeholder="search", compact=True, max_length=finding.MAX_SEARCH, id="search")
            yield Static(id="summary")
        yield Static(id="advice")
        with Container(id="content"):
            yield TraceBrowser(self.status, self._noted, self._list_tag)
            yield Static(id="nothing", classes="empty")
        yield self.status

    def on_mount(self) -> None:
        self.keep_up()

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

    def keep_up(self) -> None:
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

    @flow
    async def _find(self, start: Start) -> None:
        """List the matches from the top, or stay on the row, or go to the row nearest to its question."""
        if self.run is None:
            self._list(None, 0)
            return
        row = self.browser.list.current
        self._place = row[0] if row else self._place  # it outlasts a list with no rows
        ws, run, wanted, near = self.workspace, self.run, self._wanted, self._place

        def find() -> tuple[Found, int | None]:
            found = finding.find(ws, run, wanted)
            if start == "question" and near:
                return found, finding.nearest(ws, found, near)
            return found, None if start == "stay" else 0

        if start != "stay":
            self.query_one("#summary", Static).update("Searching…", layout=False)
        self._list(*await self.run_job(as_job(find), "keep up"))

    def _list(self, found: Found | None, row: int | None) -> None:
        self.found = found
        self.query_one("#summary", Static).update(line(found.summary() if found else ""), layout=False)
        advice = SUSPECT if found and found.wanted.suspect else ""
        if found and found.both_ways:
            advice = f"{found.luck()} (v swaps)"
        self.query_one("#advice", Static).set_class(bool(advice), "-given").update(line(advice))
        self.set_class(not (found and found.ids), "-nothing")
        self.browser.show(found, row)
        if not (found and found.ids):
            self.query_one("#nothing", Static).update(plain(_why_nothing(found)))
            if self.browser.mode != "list":
                self.browser.set_mode("list")

    def _noted(self) -> None:
        if self._wanted.noted or self._wanted.tag:
            self._find("stay")

    def _list_tag(self, tag: str) -> None:
        self.show(TraceFilter(tag=tag, against=self._wanted.against))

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
        return action != "read" or not (self.has_class("-reading") or isinstance(self.focused, Input))

    def action_search(self) -> None:
        self.browser.set_mode("list")
        self.set_focus(self.query_one(Input))

    def action_read(self) -> None:
        if self.found and self.found.ids:
            self.browser.set_mode("reading")

    def action_back(self) -> None:
        if self.status.stop():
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
            FilterDialog(self.run, self._wanted).then(self.show)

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

    @flow
    async def action_beside(self) -> None:
        named = finding.named_runs(self.workspace)
        others = [(name, it.id) for it, name in named if self.run and finding.comparable(self.run, it)]
        if others:
            run_id = await Pick("Show beside this run", [*others, ("None", 0)], self._wanted.against).ask()
            self._wanted = replace(self._wanted, against=run_id or None, run_contrast=None)
            self._find("question")
        else:
            self.notify("This dataset has no other run in any of these languages.")

    @flow
    async def action_key(self) -> None:
        if self.browser.trace is None:
            return
        question = self.browser.trace.question
        choices = zip(question.wording.letters, question.wording.choices, strict=True)
        options = [(f"{a}. {text}" + " (the key now)" * (a == question.answer), a) for a, text in choices]
        options += [("Change the accepted answers…", "edit")] * bool(question.accepted)
        options.append(("Score it again" if question.excluded else "Exclude it from all scores", "exclude"))
        about = f"{question.text}\n\nChoose the right answer, and every run is graded again."
        chosen = await Pick(f"Correct the key of {question.key}", options, question.answer, about=about).ask()
        if chosen == question.answer:
            return
        key: str | None = chosen
        excluded = None
        if chosen == "exclude":
            key, excluded = None, not question.excluded
        elif chosen == "edit":
            message = "Type every answer that counts as right, with | between them."
            key = await Prompt("Accepted answers", message, " | ".join(question.accepted)).ask()
        job = as_job(grading.correct, self.workspace, question, key, excluded)
        said = await self.status.follow(job, "Grading again…", name="")  # unnamed, so the next cannot stop it
        self.notify(said, timeout=8)
        self._find("stay")

    def action_flagged(self) -> None:
        from lsk_tui.tui.traces.flagged import FlaggedScreen

        if self.run:
            self.app.push_screen(FlaggedScreen(self.run))

    @flow
    async def action_export(self) -> None:
        if (found := self.found) and found.ids:
            message = f"{found.summary()}\nEnd the file's name in .html, .jsonl, .csv or .parquet."
            path = await ask_where_to_save("Export traces", message, f"traces-{found.run.id}.html")
            job = export(self.workspace, found, None, path, write_traces_page)
            count = await self.status.follow(job, "Exporting…")
            self.notify(f"Wrote {plural(count, 'trace')} to {path}.")


def _why_nothing(found: Found | None) -> str:
    if found is None:
        return "There are no traces yet.\n\nPress 1 to start a run or the demo."
    if found.conditions():
        return "No trace matches.\n\nPress f to change the filters, or c to clear them."
    return "This run has no answers yet.\n\nThey appear here as they arrive."
