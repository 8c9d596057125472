"""The reader of one question: the outcomes in all its languages, and two of its traces side by side."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from operator import itemgetter

from textual.app import ComposeResult
from textual.containers import Container, Vertical, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from lsk_tui.languages.registry import is_rtl, name_of
from lsk_tui.present import trace as words
from lsk_tui.present.trace import Passage
from lsk_tui.text import has_uncertain_width
from lsk_tui.tui.widgets.drawing import OUTCOMES, Fitted, line, lines, plain, wrapped
from lsk_tui.workflows.traces.finding import Found, Trace, search_patterns
from lsk_tui.workflows.traces.loops import FOLD

MOST_BLOCKS = 9  # four passages may be right to left, each between others that are not
HEADING, REASONING = "bold $text-secondary", "bold underline $text-secondary"


@dataclass(frozen=True)
class Pair:
    """The two open traces, of which keys act on `active`. `traces` are all of the question's, by run."""

    traces: Sequence[Trace]
    active: Trace
    other: Trace | None

    @property
    def shown(self) -> list[Trace]:
        """Left to right: the source language, or the first run, is always on the left."""
        open_ids = {trace.answer.id for trace in (self.active, self.other) if trace}
        return [trace for trace in self.traces if trace.answer.id in open_ids]

    @property
    def siblings(self) -> list[Trace]:
        return [trace for trace in self.traces if trace.answer.run_id == self.active.answer.run_id]

    def swapped(self) -> "Pair":
        return replace(self, active=self.other, other=self.active) if self.other else self

    def turned(self, step: int) -> "Pair":
        """The pair with its active trace in the next language. Two runs turn together."""
        if self.other is None:
            return self
        run_id = self.other.answer.run_id
        if run_id == self.active.answer.run_id:
            free = {it.language for it in self.traces} - {self.other.language}
            return replace(self, active=self._next(free, step))
        theirs = {it.language: it for it in self.traces if it.answer.run_id == run_id}
        active = self._next(set(theirs), step)
        return replace(self, active=active, other=theirs[active.language])

    def reread(self, traces: Sequence[Trace]) -> "Pair | None":
        """The same two cells as they are stored now."""
        cells = {(it.answer.run_id, it.language): it for it in traces}
        active, other = (
            it and cells.get((it.answer.run_id, it.language)) for it in (self.active, self.other)
        )
        return Pair(traces, active, other) if active else None

    def _next(self, languages: set[str], step: int) -> Trace:
        free = [trace for trace in self.siblings if trace.language in languages]
        at = [trace.language for trace in free].index(self.active.language)
        return free[(at + step) % len(free)]


def partner(traces: Sequence[Trace], chosen: Trace, preferred: str) -> Trace | None:
    """What to show beside a trace: the preferred language, else the source, else one that ended otherwise."""
    return min(
        (trace for trace in traces if trace.language != chosen.language),
        key=lambda trace: (
            trace.language != preferred,
            not trace.is_source,
            trace.outcome == "missing",
            has_uncertain_width(trace.asked.question if trace.asked else trace.reasoning),
            trace.outcome == chosen.outcome,
        ),
        default=None,
    )


def marked(text: Content, search: Sequence[str]) -> Content:
    for pattern in search:
        text = text.highlight_regex(pattern, style="reverse bold")
    return text


class TracePane(VerticalScroll):
    """One trace. It has no side borders, which text of uncertain width would push out of line."""

    trace: Trace | None = None
    _reading = False
    _passages: Sequence[Passage] = ()
    _search: Sequence[str] = ()
    _filled_width = 0

    def compose(self) -> ComposeResult:
        for _ in range(MOST_BLOCKS):
            yield Static()

    def show(
        self, trace: Trace, name: str, passages: Sequence[Passage], search: Sequence[str], *, reading: bool
    ) -> None:
        verdict = line(words.verdict(trace), OUTCOMES[trace.outcome])
        signs = "".join(f"{sign} " for sign in words.signs(trace))
        self.border_title = Content.assemble(" ", line(name), " ", verdict, " ", (signs, "$text-warning"))
        before = self.trace and self.trace.answer.id, self._search, self._reading
        fresh, changed = before != (trace.answer.id, search, reading), passages != self._passages
        self.trace, self._passages, self._search, self._reading = trace, passages, search, reading
        if fresh or changed:
            self._fill(from_start=fresh)

    def on_resize(self) -> None:
        if self.scrollable_content_region.width != self._filled_width:
            self._fill(from_start=True)

    def _fill(self, *, from_start: bool) -> None:
        if self.trace is None:
            return
        width = self._filled_width = self.scrollable_content_region.width
        remarks = words.remarks(self.trace)
        if not (self.trace.thinking or self.trace.reasoning or self.trace.answer.missing or self.trace.short):
            remarks.append("The model answered without reasoning.")
        blocks = _blocks(remarks, self._passages, self._search, width)
        for index, widget in enumerate(self.query(Static)):
            text, rtl = blocks[index] if index < len(blocks) else (Content(), False)
            widget.display = bool(text)
            if text:
                widget.styles.text_align = "right" if rtl else "left"
                widget.update(text)
        if from_start:
            self.scroll_to(y=self._start([text for text, _ in blocks], width), animate=False)

    def _start(self, blocks: Sequence[Content], width: int) -> int:
        """Where to scroll to: what was searched for, or else reasoning that a long question would hide."""
        whole, height = Content("\n").join(blocks), self.size.height
        if not width:
            return 0
        matches = (re.search(pattern, whole.plain) for pattern in self._search)
        if starts := [match.start() for match in matches if match]:
            row = whole[: min(starts) + 1].get_height({}, width)
            return 0 if row < height else row - height // 2
        headings = (span.start for span in whole.spans if span.style == REASONING)
        row = whole[: next(headings, 0) + 1].get_height({}, width) - 1
        # The source's question also stands above the panes. A note does not.
        repeated = self.trace is not None and self.trace.is_source and self.trace.note is None
        return row if (self._reading or repeated) and row > height // 3 else 0


def _blocks(
    remarks: Sequence[str], passages: Sequence[Passage], search: Sequence[str], width: int
) -> list[tuple[Content, bool]]:
    """The pane's text, in one piece for each stretch with one direction: few widgets are quick to draw."""
    pieces = [(plain("\n".join(remarks), "$text-warning"), False)] if remarks else []
    for passage in passages:
        rtl = passage.language is not None and is_rtl(passage.language)
        text = plain(wrapped(passage.text, width)).highlight_regex(FOLD, style="italic $text-warning")
        style = REASONING if passage.kind in ("Thinking", "Reasoning") else HEADING
        pieces.append((line(passage.title, style), False))
        pieces.append((marked(text, search) + "\n", rtl))
    return [
        (Content("\n").join(text for text, _ in stretch), rtl)
        for rtl, stretch in groupby(pieces, itemgetter(1))
    ]


class TraceView(Vertical):
    """The question above two panes. Where reading leaves no room for its box, it gets one line."""

    def __init__(self) -> None:
        super().__init__()
        self.panes = TracePane(), TracePane()

    def compose(self) -> ComposeResult:
        yield Static(id="headline")
        with Vertical(id="question", classes="pane"):
            yield VerticalScroll(Static(id="asked"), can_focus=False)
            yield Fitted(id="languages")
        yield Container(*self.panes, id="pair")

    def pane_of(self, pair: Pair) -> TracePane:
        """The pane of the active trace."""
        return self.panes[pair.active is not pair.shown[0]]

    def show(
        self, pair: Pair, found: Found, passages: list[list[Passage]], place: str, *, reading: bool
    ) -> None:
        search = search_patterns(found.wanted.search)
        self._show_question(pair, place, search)
        for pane, trace, its_passages in zip(self.panes, pair.shown, passages, strict=False):
            run = found.names.get(trace.answer.run_id)
            name = f"{run} {trace.language}" if run else name_of(trace.language)
            pane.set_class(trace is pair.active, "-active")
            pane.show(
                trace, f"› {name}" if trace is pair.active else name, its_passages, search, reading=reading
            )
        self.panes[1].set_class(pair.other is None, "-unused")
        # Text of uncertain width on the left would shift what stands to its right.
        self.set_class(any(has_uncertain_width(it.text) for it in passages[0]), "-stacked")

    def _show_question(self, pair: Pair, place: str, search: Sequence[str]) -> None:
        traces = pair.siblings
        trace = pair.active
        key = f"key {words.key(trace, words.BRIEF)}"
        head = line(f"{place} · {trace.question.key} · {key}", "$text-muted")
        note = line(words.note_line(trace), "$text-warning")
        about = Content(" · ").join(it for it in (head, note, line(trace.question.text, "bold")) if it)
        self.query_one("#headline", Static).update(about, layout=False)
        answered = [other for other in traces if other.outcome != "missing"]
        box = self.query_one("#question")
        box.border_title = line(words.facts(trace))
        right = sum(other.answer.correct for other in answered)
        box.border_subtitle = line(f"{key} · " * (not trace.short) + f"right in {right} of {len(answered)}")
        choices = [
            line(f"{letter}. {choice}")
            if letter != trace.question.answer
            else line(f"{letter}. {choice} (key)", "bold $text-success")
            for letter, choice in zip(trace.original.letters, trace.original.choices, strict=True)
        ] or [line(f"Accepted: {words.key(trace, 400)}", "$text-success")]
        long = sum(choice.cell_length + 3 for choice in choices) > self.size.width
        between = Content("\n" if long and self.screen.has_class("-tall") else "   ")
        asked = Content.assemble(line(trace.question.text, "bold"), "\n", between.join(choices))
        self.query_one("#asked", Static).update(marked(asked, search))
        self.query_one(Fitted).show(partial(_all_languages, traces, {it.language for it in pair.shown}))


def _all_languages(traces: Sequence[Trace], open_languages: set[str], width: int) -> Content:
    """Every language's letter, probability and outcome, in as many columns as fit."""
    chips = []
    for trace in traces:
        emphasis = " bold underline" if trace.language in open_languages else ""
        chips.append(line(words.summary(trace, even=True), OUTCOMES[trace.outcome] + emphasis))
    room = max((chip.cell_length for chip in chips), default=0) + 2
    columns = max(1, (width + 2) // room)
    rows = (chips[start : start + columns] for start in range(0, len(chips), columns))
    return lines(
        Content().join(chip + " " * (room - chip.cell_length) for chip in row).rstrip() for row in rows
    )
