"""Drawing text, bars, sentences, tables and sections at a given width.

Textual reads a plain `str` as markup and passes escape sequences on to the terminal, so every string
that we did not write goes through `plain` or `line`.
"""

import textwrap
import unicodedata
from collections.abc import Callable, Iterable
from typing import Self

from rich.cells import cell_len
from textual.content import Content
from textual.geometry import Size
from textual.widget import Widget

from lsk_tui.present.document import Cell, Row, Section, Sentence, Table, cell_text
from lsk_tui.present.figures import points
from lsk_tui.records import Difference, Estimate
from lsk_tui.text import one_line, printable

STYLES = {"": "", "strong": "bold", "soft": "dim", "good": "$text-success", "caution": "$text-warning"}
BARS = {"strong": "$text-accent", "soft": "$foreground"}
OUTCOMES = {"right": "$text-success", "wrong": "$text-error", "unanswered": "$text-warning", "missing": "dim"}
HEADER = "$text-secondary"
NARROWEST_BAR = 7


def plain(text: str, style: str = "") -> Content:
    """Anyone's text, ready for a widget or a title. The style may name theme colours."""
    return Content.styled(printable(text).expandtabs(4), style)


def line(text: str, style: str = "") -> Content:
    """Like `plain`, on one line."""
    return Content.styled(one_line(text), style)


def wrapped(text: str, width: int) -> str:
    """The text with its Hindi or Bengali lines broken early enough for any terminal.

    Textual gives their vowel signs no width and many terminals give them one column, which would push the
    end of each line off the screen.
    """
    return "\n".join(
        textwrap.fill(part, width) if width > 0 and "Mc" in map(unicodedata.category, set(part)) else part
        for part in text.split("\n")
    )


class Fitted(Widget):
    """Text that is drawn again for each width."""

    DEFAULT_CSS = "Fitted { height: auto; }"
    _draw: Callable[[int], Content] = staticmethod(lambda width: Content())

    def show(self, draw: Callable[[int], Content]) -> Self:
        self._draw = draw
        return self.refresh(layout=True)

    def render(self) -> Content:
        return self._draw(self.size.width)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return self._draw(width).get_height(self.styles.get_rules(), width) if width else 0


def lines(parts: Iterable[Content]) -> Content:
    return Content("\n").join(parts)


def bar(share: float, width: int) -> Content:
    filled = int(width * min(1, share))
    return Content.assemble(("━" * filled, "$primary"), ("─" * (width - filled), "$foreground 25%"))


def interval_bar(estimate: Estimate, scale: tuple[float, float], width: int, style: str) -> Content:
    """A bar from the line at zero to a dot at the estimate, with a whisker at each end of its interval."""
    lowest, highest = scale
    zero, low, value, high = (
        round((width - 1) * min(1, max(0, (it - lowest) / (highest - lowest or 1))))
        for it in (0, estimate.low, estimate.value, estimate.high)
    )
    filled = range(min(zero, value), max(zero, value))
    marks = ["─" if low < at < high else "━" if at in filled else " " for at in range(width)]
    marks[low], marks[high], marks[zero], marks[value] = "┝", "┤", "│", "●"
    return Content.styled("".join(marks), style)


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.0%}"


def sentences(found: Iterable[Sentence], width: int = 0) -> Content:
    drawn = []
    for it in found:
        mark, style = it.mark or ("!" if it.tone == "caution" else ""), STYLES[it.tone]
        lead = f"{mark} {it.lead}".lstrip()
        text = plain(wrapped(lead + it.text, width), "" if it.lead else style)
        drawn.append(text.stylize(f"bold {style}".strip(), 0, len(lead)) if it.lead else text)
    return lines(drawn)


def sections(found: Iterable[Section], width: int) -> Content:
    """The sections, one below the other."""
    parts: list[Content] = []
    for section in found:
        if section.title:
            parts += [Content()] * bool(parts) + [line(section.title, "bold")]
        blocks = section.without_charts
        for block, following in zip(blocks, [*blocks[1:], None], strict=True):
            if isinstance(block, Table):
                captioned = isinstance(following, Sentence) and following.tone == "soft"
                parts += [Content()] * (block is not blocks[0])
                parts.append(_table(block, width) + "\n" * bool(following and not captioned))
            else:
                parts.append(sentences([block], width))
        parts += [Content()] * bool(section.legend)
        parts += [plain(f"{term:<16}") + plain(meaning, "dim") for term, meaning in section.legend.items()]
    return lines(parts)


def _table(table: Table, width: int) -> Content:
    """A table in which the bars of its estimates share the room that the figures leave, if that is enough."""
    titles = [(it.short or it.title).split("\n") for it in table.columns]
    height = max(map(len, titles))
    heads = list(zip(*([""] * (height - len(title)) + title for title in titles), strict=True))
    signed = any(isinstance(it, Difference) for it in table.plotted)
    ends = [0, *(end for it in table.plotted for end in (it.low, it.high))] if signed else [0, 1]
    scale = min(ends), max(ends)
    body = [[one_line(cell_text(cell, 0)) for cell in row.cells] for row in table.rows]
    widths = [max(map(cell_len, texts)) for texts in zip(*heads, *body, strict=True)]
    plots = sum(it.plot for it in table.columns)
    size = (width + 1 - sum(widths) - len(widths)) // max(1, plots) - 1
    barred = size >= NARROWEST_BAR
    if signed and not barred and (halves := _split(table)):
        return Content("\n\n").join(_table(half, width) for half in halves)

    def joined(texts: Iterable[str], bars: Iterable[Content]) -> Content:
        parts = []
        for column, room, text, plot in zip(table.columns, widths, texts, bars, strict=True):
            gap = " " * (room - cell_len(text))
            parts += [plot] * (column.plot and barred) + [Content(text + gap if column.words else gap + text)]
        return Content(" ").join(parts)

    def cell_bar(cell: Cell, style: str) -> Content:
        if not (barred and isinstance(cell, Estimate)):
            return Content(" " * size)
        if signed:
            style = "$text-error" if cell.high < 0 else "$text-success" if cell.low > 0 else "$primary"
        return interval_bar(cell, scale, size, style)

    left, right = (points(it, 0) for it in scale) if signed else ("0", "100")
    axes = [" " * size] * (height - 1) + [left + right.rjust(size - len(left))]
    drawn = [
        joined(head, [Content(axis)] * len(head)).stylize(HEADER)
        for head, axis in zip(heads, axes, strict=True)
    ]
    for row, texts in zip(table.rows, body, strict=True):
        bars = (cell_bar(cell, BARS.get(row.tone, "$primary")) for cell in row.cells)
        drawn.append(joined(texts, bars).stylize_before("bold" if row.tone == "strong" else ""))
    return lines(it.truncate(width, ellipsis=True) for it in drawn)


def _split(table: Table) -> list[Table]:
    """Make room for bars by moving the figures that follow them, if any, to a second table."""
    last = max(at for at, it in enumerate(table.columns) if it.plot)
    moved = [at for at, it in enumerate(table.columns) if at > last and not it.words]
    kept = [at for at in range(len(table.columns)) if at not in moved]

    def part(places: list[int]) -> Table:
        rows = [Row([row.cells[at] for at in places], row.tone) for row in table.rows]
        return Table([table.columns[at] for at in places], rows)

    return [part(kept), part([0, *moved])] if moved else []
