"""The parts that outputs are made of, and figures as people read them.

Whatever is built from these parts appears in the terminal and on the page. Shares run from 0 to 1, and
are shown in percent or points.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from lsk_tui.records import Difference, Estimate

Tone: TypeAlias = Literal["", "strong", "soft", "good", "caution"]
Cell: TypeAlias = str | Estimate | None

CODE = re.compile(r"`([\w -]+)`")
ABSENT = "-"


@dataclass(frozen=True)
class Sentence:
    """A sentence, whose `lead` comes first in bold and takes the tone. Our names stand between backticks.

    `mark` is a symbol for the tone, for those who cannot tell colours apart.
    """

    text: str
    tone: Tone = ""
    lead: str = ""
    mark: str = ""


@dataclass(frozen=True)
class Column:
    """A column of figures, or of `words`. With `plot` it is drawn too. `short` titles it in a terminal."""

    title: str
    words: bool = False
    plot: bool = False
    short: str = ""


@dataclass(frozen=True)
class Row:
    cells: Sequence[Cell]
    tone: Tone = ""


@dataclass(frozen=True)
class Table:
    """A table. Its `mark` is a named value that plots show as a line, such as ("guessing", 0.25)."""

    columns: Sequence[Column]
    rows: Sequence[Row]
    mark: tuple[str, float] | None = None
    caption: str = ""

    @property
    def plotted(self) -> list[Estimate]:
        cells = (
            cell for row in self.rows for it, cell in zip(self.columns, row.cells, strict=True) if it.plot
        )
        return [cell for cell in cells if isinstance(cell, Estimate)]


@dataclass(frozen=True)
class Chart:
    """A page draws `data` with the macro `kind` of charts.html. A terminal shows `instead`."""

    kind: str
    data: object
    instead: Sequence[Sentence | Table] = ()


Block: TypeAlias = Sentence | Table | Chart


@dataclass(frozen=True)
class Section:
    """A part of a document, with its `figure` in the paper, and a `legend` shown where there is room.

    One with no title goes on from the document's opening sentences.
    """

    title: str
    blocks: Sequence[Block]
    figure: str = ""
    legend: Mapping[str, str] = field(default_factory=dict)

    @property
    def without_charts(self) -> list[Sentence | Table]:
        return [
            it for block in self.blocks for it in (block.instead if isinstance(block, Chart) else [block])
        ]


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    verdict: Sequence[Sentence]
    sections: Sequence[Section]


def columns(*titles: str) -> list[Column]:
    """A column of words, then columns of figures."""
    return [Column(title, words=not index) for index, title in enumerate(titles)]


def percent(share: float | None) -> str:
    return ABSENT if share is None else f"{100 * share:.1f}"


def points(difference: float, digits: int = 1) -> str:
    text = f"{100 * difference:+.{digits}f}"
    return text if float(text) else text[1:]


def listed(names: Sequence[str], most: int) -> str:
    shown = [*names[: most - 1], f"{len(names) - most + 1} more"] if len(names) > most else list(names)
    return " and ".join(filter(None, (", ".join(shown[:-1]), shown[-1])))


def cell_text(cell: Cell, digits: int = 1) -> str:
    """A cell as text. An estimate is followed by its interval, whose ends have `digits` decimals."""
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
