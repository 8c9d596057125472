"""Results on stdout; messages and progress on stderr. No string is ever read as markup.

Progress is a bar on a terminal, and an occasional line in a log.
"""

import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cache

from rich import box
from rich.console import Console, JustifyMethod
from rich.table import Table as RichTable
from rich.text import Text

from lsk_tui.events import Event, Job, Meter, Note, Progress, T, finish
from lsk_tui.present.document import Column, Document, Row, Section, Sentence, Table, cell_text
from lsk_tui.text import one_line, printable

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)

STYLES = {"": "", "strong": "bold", "soft": "dim", "good": "green", "caution": "yellow"}
LOG_SECONDS = 60
SMALL_FILE = 1_000_000  # bytes; fetching one leaves no line


def say(text: str, style: str | None = None) -> None:
    err.print(printable(text), style=style, soft_wrap=True)


def show(text: str, style: str | None = None, end: str = "\n") -> None:
    out.print(printable(text), style=style, soft_wrap=True, end=end)


def next_page(offset: int, shown: int, total: int) -> str:
    """The sentence that says how to list more, if there is more."""
    return f" --offset {offset + shown} shows the next." if shown and offset + shown < total else ""


def write_json(value: object) -> None:
    """One JSON value on stdout, with the controls that JSON itself allows escaped too."""
    text = json.dumps(value, ensure_ascii=False, indent=2, allow_nan=False)
    if printable(text) != text:
        text = json.dumps(value, indent=2).replace("\x7f", "\\u007f")
    sys.stdout.write(text + "\n")


def drive(
    job: Job[T],
    on_event: Callable[[Event], object] = lambda event: None,
    before_note: Callable[[], object] = lambda: None,
) -> T:
    """Run a job, showing its progress and each note once; other events go to `on_event`."""
    told: set[str] = set()
    with ExitStack() as stack:
        bars = cache(lambda: stack.enter_context(closing(Bars())))

        def handle(event: Event) -> None:
            if isinstance(event, Note):
                if event.text in told:
                    return
                told.add(event.text)
                before_note()
                say(event.text, "yellow" if event.warning else None)
            elif isinstance(event, Progress):
                before_note()
                bars().update(event)
            else:
                on_event(event)

        return finish(job, handle)


class Bars:
    """One bar for each unfinished step; a finished step leaves one line, however often it is done."""

    def __init__(self) -> None:
        from rich import progress  # only now, since most commands draw no bar

        self._display = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(bar_width=20),
            progress.TextColumn("{task.fields[status]}", markup=False),
            console=err,
            transient=True,
            refresh_per_second=2,
            redirect_stdout=False,
            disable=not err.is_terminal,
        )
        self._steps: dict[str, tuple[progress.TaskID, Meter]] = {}
        self._ended: set[str] = set()
        self._logged = time.monotonic()

    def update(self, event: Progress) -> None:
        name = one_line(event.task)
        finished = event.total is not None and event.done >= event.total
        if name not in self._steps:
            if finished:
                return
            self._steps[name] = self._display.add_task(name, status=""), Meter(event)
            self._display.start()
        task, meter = self._steps[name]
        status = meter.describe(event)
        self._display.update(task, completed=event.done, total=event.total, status=status)
        if finished:
            self._display.remove_task(task)
            del self._steps[name]
            if not self._steps:
                self.close()
        small_file = event.unit == "bytes" and event.done < SMALL_FILE
        first_end = finished and name not in self._ended and not small_file
        self._ended |= {name} if finished else set()
        overdue = not finished and not err.is_terminal and time.monotonic() - self._logged > LOG_SECONDS
        if first_end or overdue:
            err.print(f"{name}: {status}", style="dim", soft_wrap=True)
            self._logged = time.monotonic()

    def close(self) -> None:
        if self._display.live.is_started:
            self._display.stop()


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
    """Print sentences and tables. Sentences are wrapped on a terminal, and not in a pipe."""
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
    """Print one of the commands' own lists. A column whose title starts with ">" holds figures."""
    columns = [Column(title.lstrip(">"), words=title[:1] != ">") for title in titles]
    out.print(_table(Table(columns, [Row(row) for row in rows])))


def _table(table: Table) -> RichTable:
    drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for it in table.columns:
        justify: JustifyMethod = "left" if it.words else "right"
        drawn.add_column(it.short or it.title, justify=justify, no_wrap=not it.words, overflow="fold")
    for row in table.rows:
        drawn.add_row(*(Text(one_line(cell_text(cell))) for cell in row.cells), style=STYLES[row.tone])
    return drawn


@contextmanager
def resumable() -> Iterator[None]:
    """If Ctrl-C stops the block, say that its work can be resumed."""
    try:
        yield
    except KeyboardInterrupt:
        say("Stopped. Finished answers are stored; the same command resumes.", "yellow")
        raise
