"""The list of traces with the reader beside it, and what can be done to the trace in view."""

from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar, Literal

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container

from lsk_tui.present import trace as words
from lsk_tui.present.trace import Passage
from lsk_tui.text import printable
from lsk_tui.tui.shell import InShell, errors_shown, flow, in_order
from lsk_tui.tui.traces.dialogs import NoteDialog, TagActions, TagsDialog
from lsk_tui.tui.traces.listing import TraceList
from lsk_tui.tui.traces.reader import Pair, TraceView, partner
from lsk_tui.tui.widgets.main_screen import JobStatus
from lsk_tui.workflows.traces import annotating, finding, probes
from lsk_tui.workflows.traces.finding import Found, Row, Trace

if TYPE_CHECKING:
    from lsk_tui.translation.pipeline import Translated

Mode = Literal["list", "reading", "zoomed"]


class TraceBrowser(InShell, Container):
    """The list and the reader. Keys act on `trace`, which follows from the cursor, not from what is drawn."""

    BINDINGS: ClassVar[list[BindingType]] = in_order(
        Binding(
            "right,l", "language(1)", "Language", key_display="←→", tooltip="Show another language or side"
        ),
        Binding("left,h", "language(-1)", show=False),
        Binding("tab,shift+tab", "other_side", "Other side", show=False, tooltip="Read the other trace"),
        Binding("z", "zoom", "Zoom", tooltip="Give this trace's reasoning the whole screen, and back"),
        Binding("n", "note", "Note", tooltip="Write a note and tags on this trace"),
        Binding("m", "tags", "Tags", show=False, tooltip="Tag this trace, or list and rename tags"),
        Binding("full_stop", "tag_again", "Tag again", show=False, tooltip="Put the last tag on or off"),
        Binding("e", "english", "English", show=False, tooltip="Translate both traces back into English"),
        Binding("s", "shuffle", "Shuffle", show=False, tooltip="Ask again with the choices shuffled"),
        Binding("o", "overrule", "Overrule", show=False, tooltip="Reverse a short answer's grade"),
        Binding("y", "copy", "Copy", show=False, tooltip="Copy this trace to the clipboard"),
        Binding("right_square_bracket", "step(1)", "Next row", show=False, tooltip="Go to the next row"),
        Binding("left_square_bracket", "step(-1)", "Previous row", show=False, tooltip="Go back a row"),
    )

    def __init__(self, status: JobStatus, noted: Callable[[], None], list_tag: Callable[[str], None]) -> None:
        """`noted` is called when a note has changed, and `list_tag` when a tag's traces are wanted."""
        super().__init__()
        self._after_note, self._list_tag = noted, list_tag
        self.list = TraceList()
        self.view = TraceView()
        self._status = status
        self._attempts: Counter[int] = Counter()
        self._english: dict[int, dict[str, Translated]] = {}
        self._shuffled: dict[int, list[Passage]] = {}
        self.mode: Mode = "list"
        self._pair: Pair | None = None
        self._row: Row | None = None
        self._partner = ""
        self._tags: list[str] = []
        self._last_tag = ""

    def compose(self) -> ComposeResult:
        yield self.list
        yield self.view

    @property
    def pair(self) -> Pair | None:
        row = self.list.current
        if row is not self._row:
            self._pair, self._row = self._opened(row) if row else None, row
        return self._pair

    @property
    def trace(self) -> Trace | None:
        return self.pair.active if self.pair else None

    def _opened(self, row: Row) -> Pair | None:
        """The two traces to show for a row. One that was only read again keeps its languages."""
        of_runs = {trace.answer.run_id: trace for trace in row}.values()
        traces = [it for trace in of_runs for it in finding.siblings(self.workspace, trace)]
        if self._pair and [it.answer.id for it in row] == [it.answer.id for it in self._row or ()]:
            return self._pair.reread(traces)
        side = min(self.list.side, len(row) - 1)
        other = row[1 - side] if len(row) == 2 else partner(traces, row[0], self._partner)
        return Pair(traces, row[side], other).reread(traces)

    def show(self, found: Found | None, row: int | None) -> None:
        """Go to `row`, or with None stay on the same one."""
        if row is not None:
            self._pair = None
        self.list.show(found, row)

    def set_mode(self, mode: Mode) -> None:
        if mode == "list" and self.mode != "list":
            self._row = None  # back to the highlighted trace, whatever was read meanwhile
        before, self.mode = self.mode, mode
        self.screen.set_class(mode != "list", "-reading")
        self.screen.set_class(mode == "zoomed", "-zoomed")
        if mode == "list":
            self.screen.set_focus(self.list)
        if mode != before:
            self._draw()
            self.screen.refresh_bindings()

    def on_click(self, event: events.Click) -> None:
        """Start reading the pane that was clicked."""
        panes = event.widget.ancestors_with_self if event.widget else []
        if self.pair and any(pane in panes for pane in self.view.panes):
            if self.view.pane_of(self.pair) not in panes:
                self.action_other_side()
            self.set_mode("reading" if self.mode == "list" else self.mode)

    @on(TraceList.Moved)
    def _draw(self) -> None:
        if (pair := self.pair) and (found := self.list.found):
            passages = [self._passages(trace) for trace in pair.shown]
            self.view.show(pair, found, passages, self.list.place, reading=self.mode != "list")
            if self.mode != "list" and not self.screen.query("Input:focus"):
                self.screen.set_focus(self.view.pane_of(pair), scroll_visible=False)

    def _passages(self, trace: Trace) -> list[Passage]:
        own = words.passages(trace, prompt=True, english=self._english.get(trace.answer.id))
        return [*self._shuffled.get(trace.answer.id, ()), *own]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """In the list, tab has another side to go to only if a row is a pair."""
        return action != "other_side" or self.mode != "list" or self.list.paired

    def action_step(self, step: int) -> None:
        self.list.action_move(step)

    def action_zoom(self) -> None:
        if self.pair:
            self.set_mode("reading" if self.mode == "zoomed" else "zoomed")

    def action_other_side(self) -> None:
        if self.pair:
            pair = self._pair = self.pair.swapped()
            if self.list.paired:
                self.list.side = int(pair.active is pair.shown[-1])
            self._draw()

    def action_language(self, step: int) -> None:
        if (pair := self.pair) is None or pair.other is None:
            return
        if self.mode != "list":
            pair = pair.turned(step)
        elif self.list.paired:
            if self.list.side != (step > 0):
                self.action_other_side()
            return
        else:
            pair = pair.swapped().turned(step).swapped()
        listed = {trace.language for trace in self._row or ()}
        self._partner = next((it.language for it in pair.shown if it.language not in listed), self._partner)
        self._pair = pair
        self._draw()

    @flow
    async def action_english(self) -> None:
        """Translate the open traces into English, or go back to the originals if they are translated."""
        foreign = [trace for trace in (self.pair.shown if self.pair else ()) if probes.foreign_parts(trace)]
        if not foreign:
            self.notify("There is nothing here to translate into English.")
            return
        self._reveal()
        if lacking := [trace for trace in foreign if trace.answer.id not in self._english]:
            job = probes.in_english(self.workspace, lacking)
            self._english.update(await self._status.follow(job, "Translating… (esc stops)"))
        else:
            for trace in foreign:
                del self._english[trace.answer.id]
        self._draw()

    @flow
    async def action_shuffle(self) -> None:
        if (trace := self.trace) is None:
            return
        attempt = self._attempts[trace.answer.id]
        self._reveal()
        job = probes.shuffled(self.workspace, trace, attempt)
        again = await self._status.follow(job, "Asking again… (esc stops)")
        self._shuffled[trace.answer.id] = words.second_try(trace, again, attempt)
        self._attempts[trace.answer.id] += 1
        self._draw()
        if self.pair and self.pair.active.answer.id == trace.answer.id:
            self.view.pane_of(self.pair).scroll_home(animate=False)

    def action_overrule(self) -> None:
        if self.trace is None:
            return
        with errors_shown(self):
            ruled = annotating.flip_grade(self.workspace, self.trace)
            self.list.replace(self.trace.answer.id, ruled.answer.id)
            self._noted("")
            self.notify(f"{self._called(ruled)} is now {ruled.outcome}.", timeout=2)

    def action_copy(self) -> None:
        if self.trace:
            self.app.copy_to_clipboard(printable(words.as_text(self.trace)))
            self.notify(f"Copied {self._called(self.trace)}.")

    async def action_note(self) -> None:
        if trace := self.trace:
            dialog = NoteDialog(trace, self._called(trace), self._known_tags(), self._noted)
            await self.app.push_screen(dialog)

    async def action_tags(self) -> None:
        if trace := self.trace:
            on = TagActions(lambda tag: self._toggle(trace, tag), self._renamed, self._list_tag)
            await self.app.push_screen(TagsDialog(trace, self._called(trace), self._known_tags, on))

    async def action_tag_again(self) -> None:
        if not self._last_tag:
            await self.action_tags()
        elif self.trace:
            self._toggle(self.trace, self._last_tag)

    def _known_tags(self) -> list[str]:
        """The tags in use. New ones go last, so that a tag keeps its digit while the screen lives."""
        self._tags = list(dict.fromkeys([*self._tags, *annotating.tag_counts(self.workspace)]))
        return self._tags

    def _toggle(self, trace: Trace, tag: str) -> None:
        with errors_shown(self):
            added = annotating.toggle_tag(self.workspace, trace, tag)
            self._noted(tag)
            said = f"Put #{tag} on" if added else f"Took #{tag} off"
            self.notify(f"{said} {self._called(trace)}.", timeout=2)

    def _renamed(self, old: str, new: str) -> None:
        self._tags = list(dict.fromkeys(new if tag == old else tag for tag in self._tags))
        self._noted(new if self._last_tag == old else "")
        if self.list.found and self.list.found.wanted.tag == old:
            self._list_tag(new)

    def _noted(self, tag: str) -> None:
        """Read the notes again at once: the next key may write to the same one."""
        self._last_tag = tag or self._last_tag
        self.list.show(self.list.found, None)
        self._after_note()

    def _called(self, trace: Trace) -> str:
        return f"{trace.question.key} · {words.side(trace, self.list.found.names if self.list.found else {})}"

    def _reveal(self) -> None:
        """Start reading if the screen is narrow, since the panes are hidden until then."""
        if self.mode == "list" and not self.screen.has_class("-wide"):
            self.set_mode("reading")
