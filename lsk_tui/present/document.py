"""The parts that outputs are made of. Whatever is built from them appears in the terminal and on the page."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from lsk_tui.present.figures import ABSENT
from lsk_tui.records import Difference, Estimate

Tone: TypeAlias = Literal["", "strong", "soft", "good", "caution"]
Cell: TypeAlias = str | Estimate | None

CODE = re.compile(r"`([\w -]+)`")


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


def columns(*titles: str | Column) -> list[Column]:
    """A table's columns. A bare title heads words in the first column, and figures in any other."""
    return [it if isinstance(it, Column) else Column(it, words=not index) for index, it in enumerate(titles)]


def cell_text(cell: Cell, digits: int = 1) -> str:
    """A cell as text. An estimate is followed by its interval, whose ends have `digits` decimals."""
    if not isinstance(cell, Estimate):
        return ABSENT if cell is None else cell
    value, low, high = 100 * cell.value, 100 * cell.low, 100 * cell.high
    if not isinstance(cell, Difference):
        return f"{value:.1f} ({low:.{digits}f} to {high:.{digits}f})"
    return "the same" if low == high else f"{value:+.1f} ({low:+z.{digits}f} to {high:+z.{digits}f})"
