"""The parts that outputs are made of. Whatever is built from them appears in the terminal and on the page."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from lsk_tui.analysis.records import Estimate
from lsk_tui.languages.registry import name_of

Tone: TypeAlias = Literal["", "strong", "soft", "good", "caution"]
Cell: TypeAlias = str | Estimate | None

CODE = re.compile(r"`([\w -]+)`")


@dataclass(frozen=True)
class Sentence:
    """`lead` comes first, in bold, and then takes the tone alone. Names of ours stand between backticks.

    `mark` is a symbol for the tone, for those who cannot tell colours apart.
    """

    text: str
    tone: Tone = ""
    lead: str = ""
    mark: str = ""


@dataclass(frozen=True)
class Column:
    """It holds figures unless `words`. With `plot`, its estimates are drawn too. `short` is for terminals."""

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
    """`mark` is a named value that plots show as a line, such as ("guessing", 0.25)."""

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
    """`figure` names its counterpart in the paper. `legend` explains its terms, where there is room.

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


def shares(rows: Mapping[str, Mapping[str, int]]) -> Chart:
    """Labelled counts by language code, where "none" stands for no language."""
    sentences = []
    for label, counts in rows.items():
        listed = ", ".join(f"{code if code == 'none' else name_of(code)} {n:,}" for code, n in counts.items())
        sentences.append(Sentence(f"{label}: {listed}."))
    return Chart("shares", rows, sentences)
