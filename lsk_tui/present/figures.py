"""Figures as people read them. Shares run from 0 to 1 and are shown in percent or points."""

from collections.abc import Sequence

from lsk_tui.analysis.records import Difference, Estimate
from lsk_tui.analysis.routing.results import MethodResult
from lsk_tui.present.document import Cell

ABSENT = "-"


def percent(share: float | None) -> str:
    return ABSENT if share is None else f"{100 * share:.1f}"


def points(difference: float, digits: int = 1) -> str:
    text = f"{100 * difference:+.{digits}f}"
    return text if float(text) else text[1:]


def listed(names: Sequence[str], most: int) -> str:
    shown = [*names[: most - 1], f"{len(names) - most + 1} more"] if len(names) > most else list(names)
    return " and ".join(filter(None, (", ".join(shown[:-1]), shown[-1])))


def accuracy(method: MethodResult) -> Estimate:
    return Estimate(method.accuracy, method.low, method.high)


def cell_text(cell: Cell, digits: int = 1) -> str:
    """An estimate is followed by its interval, whose ends have `digits` decimals."""
    if not isinstance(cell, Estimate):
        return ABSENT if cell is None else cell
    value, low, high = 100 * cell.value, 100 * cell.low, 100 * cell.high
    if not isinstance(cell, Difference):
        return f"{value:.1f} ({low:.{digits}f} to {high:.{digits}f})"
    return "the same" if low == high else f"{value:+.1f} ({low:+z.{digits}f} to {high:+z.{digits}f})"


def p_value(p: float | None) -> str:
    return ABSENT if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def whole(number: float | None) -> str:
    return ABSENT if number is None else f"{number:,.0f}"
