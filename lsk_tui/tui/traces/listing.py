"""The list of traces. It reads only the rows in view, so its length costs nothing."""

import sys
from dataclasses import replace
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.cache import LRUCache
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.reactive import reactive
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual

from lsk_tui.languages.registry import name_of
from lsk_tui.present.trace import MARKS, confidence, said, signs
from lsk_tui.text import has_uncertain_width
from lsk_tui.tui.shell import InShell, in_order
from lsk_tui.tui.widgets.drawing import OUTCOMES, line
from lsk_tui.workflows.traces import finding
from lsk_tui.workflows.traces.finding import Found, Row, Trace

BLOCK = 48


class TraceList(InShell, ScrollView, can_focus=True):
    """The rows that a filter found, with a cursor."""

    COMPONENT_CLASSES: ClassVar[set[str]] = {"trace-list--cursor"}
    BINDINGS: ClassVar[list[BindingType]] = in_order(
        Binding("down", "move(1)", show=False),
        Binding("up", "move(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
        Binding("pageup", "page(-1)", show=False),
        Binding("home,g", "go_to(0)", show=False),
        Binding("end,G", f"go_to({sys.maxsize})", show=False),
    )
    side = reactive(1)

    class Moved(Message):
        """The cursor is on another trace."""

        def can_replace(self, message: Message) -> bool:
            """While a key is held down, only the last trace is worth drawing."""
            return isinstance(message, TraceList.Moved)

    def __init__(self) -> None:
        super().__init__(classes="pane")
        self.found: Found | None = None
        self.cursor = 0
        self._ids: list[int] = []
        self._loaded: dict[int, Row | None] = {}
        self._drawn: LRUCache[object, Strip] = LRUCache(4 * BLOCK)

    @property
    def current(self) -> Row | None:
        return self._traces(self.cursor)

    @property
    def paired(self) -> bool:
        """Whether a row is two traces, of which `side` is the highlighted one."""
        return bool(self.found and (self.found.names or self.found.wanted.language_pair))

    @property
    def place(self) -> str:
        return f"{self.cursor + 1:,} of {len(self._ids):,}" if self._ids else ""

    def show(self, found: Found | None, row: int | None) -> None:
        """List what was found. With no `row`, the cursor stays on its trace, or else on its row."""
        ids = found.rows if found else []
        if row is None:
            on = self._ids[self.cursor] if self._ids else None
            row = ids.index(on) if ids is not self._ids and on in ids else self.cursor
        if found and not (self.found and bool(self.found.names) == bool(found.names)):
            self.side = 0 if found.names else 1  # this run, or the language that is not the source
        self.found, self._ids, self._loaded = found, ids, {}
        self._drawn.clear()
        self.border_title = line(" │ ".join(found.names.values()) if found else "")
        self.virtual_size = Size(0, len(ids))
        self.action_go_to(row)

    def replace(self, old: int, new: int) -> None:
        """Keep the row of an answer that was stored again under a new id."""
        if self.found:
            ids, listed = ([new if it == old else it for it in each] for each in (self.found.ids, self._ids))
            self.found, self._ids = replace(self.found, ids=ids, rows=listed), listed

    def action_go_to(self, row: int) -> None:
        """Move the cursor to a row, or as near to it as the list allows."""
        self.cursor = max(0, min(row, len(self._ids) - 1))
        self.scroll_to_region(Region(0, self.cursor, 1, 1), animate=False, force=True, immediate=True)
        self.border_subtitle = self.place
        self.refresh()
        self.post_message(self.Moved())

    def on_resize(self) -> None:
        self.scroll_to_region(Region(0, self.cursor, 1, 1), animate=False, force=True)

    def action_move(self, step: int) -> None:
        self.action_go_to(self.cursor + step)

    def action_page(self, step: int) -> None:
        self.action_go_to(self.cursor + step * self.size.height)

    async def on_click(self, event: events.Click) -> None:
        if offset := event.get_content_offset(self):
            self.action_go_to(self.scroll_offset.y + offset.y)
            if event.chain == 2:
                await self.run_action("screen.read")

    def render_line(self, y: int) -> Strip:
        row, width = self.scroll_offset.y + y, self.scrollable_content_region.width
        style = self.visual_style
        if row == self.cursor and self._ids:
            style = self.get_visual_style("trace-list--cursor")
        key = row, y == 0, row == self.cursor, self.side, width, style
        if key not in self._drawn:
            text = self._row(row).truncate(width, ellipsis=True, pad=True)
            strips = Visual.to_strips(self, text, width, 1, style, pad=True, apply_selection=False)
            self._drawn[key] = strips[0] if strips else Strip.blank(width, style.rich_style)
        return self._drawn[key]

    def _row(self, row: int) -> Content:
        """One line of the list. It leaves out answers in scripts whose width terminals disagree about."""
        traces = self._traces(row)
        if not traces:
            return Content.styled("  redone since this list was made" if row < len(self._ids) else "", "dim")
        first, side = traces[0], min(self.side, len(traces) - 1)
        above = self._traces(row - 1) if row > self.scroll_offset.y else None
        if above and above[0].question.id == first.question.id:
            meanings = dict.fromkeys(it for trace in traces for it in signs(trace).values())
            stated = [said(first)] * first.short
            even = (meaning for meaning in (*stated, *meanings) if not has_uncertain_width(meaning))
            about = Content("  ") + line(" · ".join([name_of(first.language), *even]), "dim")
        else:
            about = line(first.question.text)
        cells = (_cell(it, row == self.cursor and at == side, self.paired) for at, it in enumerate(traces))
        return Content.assemble(*cells, about)

    def _traces(self, row: int) -> Row | None:
        if self.found is None or not 0 <= row < len(self._ids):
            return None
        if self._ids[row] not in self._loaded:
            if len(self._loaded) > 16 * BLOCK:
                self._loaded = {}
            start = row - row % BLOCK
            block = self._ids[start : start + BLOCK]
            self._loaded |= dict.fromkeys(block) | dict(finding.read_rows(self.workspace, self.found, block))
        return self._loaded[self._ids[row]]


def _cell(trace: Trace, highlighted: bool, paired: bool) -> Content:
    """A trace's outcome, language and answer. In a pair, the probability gives way to the question."""
    style = OUTCOMES[trace.outcome] + " reverse" * (highlighted and paired)
    return Content.assemble(
        "›" if highlighted else " ",
        line(f"{MARKS[trace.outcome]} {trace.language}", style).truncate(5 if paired else 6, pad=True),
        "" if trace.short else f"{said(trace)} " + ("" if paired else f"{confidence(trace):>4} "),
        (f"{''.join(signs(trace)):<3}" + " " * (not paired), "$text-warning"),
    )
