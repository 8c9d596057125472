"""Bars drawn in characters, and a widget that fits them to its width."""

from collections.abc import Callable, Iterable
from typing import Self

from textual.content import Content
from textual.geometry import Size
from textual.widget import Widget

from lsk_tui.analysis.routing.results import Estimate
from lsk_tui.tui.safe import plain, wrapped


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
        """Someone else's text, in any script."""
        self.show(lambda width: plain(wrapped(text, width), style))

    def render(self) -> Content:
        return self._draw(self.size.width)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return self._draw(width).get_height(self.styles.get_rules(), width) if width else 0


def lines(parts: Iterable[Content]) -> Content:
    return Content("\n").join(parts)


def bar(share: float, width: int, style: str = "$primary") -> Content:
    filled = int(width * min(1, share))
    return Content.assemble(("━" * filled, style), ("─" * (width - filled), "$foreground 25%"))


def interval_bar(estimate: Estimate, width: int, style: str = "$primary") -> Content:
    """From 0 to 100%: a bar up to the dot, and a whisker at each end of the interval."""
    low, value, high = (
        round((width - 1) * min(1, max(0, share))) for share in (estimate.low, estimate.value, estimate.high)
    )
    marks = ["━" if at < value else "─" if at < high else " " for at in range(width)]
    marks[low], marks[high], marks[value] = "┝", "┤", "●"
    return Content.assemble(("".join(marks[:low]), f"{style} 55%"), ("".join(marks[low:]), style))


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.0%}"
