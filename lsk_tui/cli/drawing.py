"""Drawing sentences, tables and sections on the command line."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.table import Table as RichTable
from rich.text import Text

from lsk_tui.cli.output import STYLES, out, show
from lsk_tui.present.document import Column, Document, Row, Section, Sentence, Table
from lsk_tui.present.figures import cell_text
from lsk_tui.text import one_line, printable


def print_document(document: Document) -> None:
    print_blocks([Sentence(f"{document.title} · {document.subtitle}", "soft"), *document.verdict])
    if any(isinstance(it, Table) for section in document.sections[:1] for it in section.blocks):
        show("")
    print_sections(document.sections)


def print_sections(sections: Iterable[Section]) -> None:
    for index, section in enumerate(sections):
        figure = f" (the paper's {section.figure})" if section.figure else ""
        title = [Sentence("\n" * bool(index) + section.title + figure, "strong")] if section.title else []
        print_blocks([*title, *section.without_charts])


def print_blocks(blocks: Iterable[Sentence | Table]) -> None:
    """Sentences are wrapped at words on a terminal, and left on one line in a pipe."""
    after_table = False
    for block in blocks:
        if isinstance(block, Table):
            if after_table:
                show("")
            out.print(_table(block))
        else:
            style = STYLES[block.tone]
            lead, text = (printable(block.lead), f"bold {style}"), printable(block.text)
            line = Text.assemble(lead, text) if block.lead else Text(text, style)
            out.print(line, soft_wrap=not out.is_terminal)
        after_table = isinstance(block, Table)


def print_table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """For the commands' own lists. A column whose title starts with ">" holds figures."""
    columns = [Column(title.lstrip(">"), words=title[:1] != ">") for title in titles]
    out.print(_table(Table(columns, [Row(row) for row in rows])))


def _table(table: Table) -> RichTable:
    drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for it in table.columns:
        drawn.add_column(
            it.short or it.title,
            justify="left" if it.words else "right",
            no_wrap=not it.words,
            overflow="fold",
        )
    for row in table.rows:
        drawn.add_row(*(Text(one_line(cell_text(cell))) for cell in row.cells), style=STYLES[row.tone])
    return drawn
