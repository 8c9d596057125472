"""Drawing bars, sentences, tables and sections as text of a given width."""

from collections.abc import Callable, Iterable
from typing import Self

from rich.cells import cell_len
from textual.content import Content
from textual.geometry import Size
from textual.widget import Widget

from lsk_tui.analysis.records import Difference, Estimate
from lsk_tui.present.document import Cell, Section, Sentence, Table
from lsk_tui.present.figures import cell_text, points
from lsk_tui.text import one_line
from lsk_tui.tui.safe import line, plain, wrapped

STYLES = {"": "", "strong": "bold", "soft": "dim", "good": "$text-success", "caution": "$text-warning"}
BARS = {"strong": "$accent", "soft": "$foreground"}
OUTCOMES = {"right": "$text-success", "wrong": "$text-error", "unanswered": "$text-warning", "missing": "dim"}
HEADER = "$text-secondary"
NARROWEST_BAR = 7


class Fitted(Widget):
    """Text that is drawn again for each width."""

    DEFAULT_CSS = "Fitted { height: auto; }"

    def __init__(self, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self._draw: Callable[[int], Content] = lambda width: Content()

    def show(self, draw: Callable[[int], Content]) -> Self:
        self._draw = draw
        return self.refresh(layout=True)

    def say(self, text: str, style: str = "") -> None:
        """Show someone else's text, in any script."""
        self.show(lambda width: plain(wrapped(text, width), style))

    def render(self) -> Content:
        return self._draw(self.size.width)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return self._draw(width).get_height(self.styles.get_rules(), width) if width else 0


def lines(parts: Iterable[Content]) -> Content:
    return Content("\n").join(parts)


def bar(share: float, width: int) -> Content:
    filled = int(width * min(1, share))
    return Content.assemble(("━" * filled, "$primary"), ("─" * (width - filled), "$foreground 25%"))


def interval_bar(estimate: Estimate, width: int, style: str = "$primary") -> Content:
    """A bar from 0 to 100%, with a dot at the estimate and a whisker at each end of its interval."""
    low, value, high = (
        round((width - 1) * min(1, max(0, share))) for share in (estimate.low, estimate.value, estimate.high)
    )
    marks = ["━" if at < value else "─" if at < high else " " for at in range(width)]
    marks[low], marks[high], marks[value] = "┝", "┤", "●"
    return Content.assemble(("".join(marks[:low]), f"{style} 55%"), ("".join(marks[low:]), style))


def gap_bar(gap: Estimate, scale: tuple[float, float], width: int) -> Content:
    """A bar from the line at zero to a dot at the gap, with a whisker at each end of its interval."""
    lowest, highest = scale
    zero, low, value, high = (
        round((width - 1) * (it - lowest) / (highest - lowest or 1))
        for it in (0, gap.low, gap.value, gap.high)
    )
    filled = range(min(zero, value), max(zero, value))
    marks = ["━" if at in filled else "─" if low < at < high else " " for at in range(width)]
    marks[low], marks[high], marks[zero], marks[value] = "┝", "┤", "│", "●"
    style = "$text-error" if gap.high < 0 else "$text-success" if gap.low > 0 else "$primary"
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


def sections(found: Iterable[Section], width: int, *, titled: bool = False) -> Content:
    """The sections, one below the other. Unless they are `titled`, the pane gives the title."""
    parts: list[Content] = []
    for section in found:
        if titled and section.title:
            parts += [Content()] * bool(parts) + [line(section.title, "bold")]
        blocks = section.without_charts
        for block, following in zip(blocks, [*blocks[1:], None], strict=True):
            if isinstance(block, Table):
                captioned = isinstance(following, Sentence) and following.tone == "soft"
                parts.append(_table(block, width) + "\n" * (not captioned))
            else:
                parts.append(sentences([block], width))
        parts += [plain(f"{term:<16}") + plain(meaning, "dim") for term, meaning in section.legend.items()]
    return lines(parts)


def _table(table: Table, width: int) -> Content:
    """A table in which the bars of its estimates share the room that the figures leave, if that is enough."""
    titles = [(it.short or it.title).split("\n") for it in table.columns]
    height = max(map(len, titles))
    heads = list(zip(*([""] * (height - len(title)) + title for title in titles), strict=True))
    signed = any(isinstance(it, Difference) for it in table.plotted)
    scale = min([0, *(it.low for it in table.plotted)]), max([0, *(it.high for it in table.plotted)])
    body = [[one_line(cell_text(cell, 0)) for cell in row.cells] for row in table.rows]
    widths = [max(map(cell_len, texts)) for texts in zip(*heads, *body, strict=True)]
    plots = sum(it.plot for it in table.columns)
    size = (width + 1 - sum(widths) - len(widths)) // max(1, plots) - 1
    barred = size >= NARROWEST_BAR

    def joined(texts: Iterable[str], bars: Iterable[Content]) -> Content:
        parts = []
        for column, room, text, plot in zip(table.columns, widths, texts, bars, strict=True):
            gap = " " * (room - cell_len(text))
            parts += [plot] * (column.plot and barred) + [Content(text + gap if column.words else gap + text)]
        return Content(" ").join(parts)

    def cell_bar(cell: Cell, style: str) -> Content:
        if not (barred and isinstance(cell, Estimate)):
            return Content(" " * size)
        return gap_bar(cell, scale, size) if signed else interval_bar(cell, size, style)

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
