"""Figures and lists as people read them. Shares run from 0 to 1, and are shown in percent or points."""

from collections.abc import Sequence

ABSENT = "-"


def percent(share: float | None) -> str:
    return ABSENT if share is None else f"{100 * share:.1f}"


def points(difference: float, digits: int = 1) -> str:
    text = f"{100 * difference:+.{digits}f}"
    return text if float(text) else text[1:]


def p_value(p: float | None) -> str:
    return ABSENT if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def whole(number: float | None) -> str:
    return ABSENT if number is None else f"{number:,.0f}"


def listed(names: Sequence[str], most: int) -> str:
    shown = [*names[: most - 1], f"{len(names) - most + 1} more"] if len(names) > most else list(names)
    return " and ".join(filter(None, (", ".join(shown[:-1]), shown[-1])))
