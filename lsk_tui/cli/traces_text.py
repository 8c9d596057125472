"""Traces as text on the command line."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.columns import Columns
from rich.table import Column, Table
from rich.text import Text

from lsk_tui.cli.output import drive, next_page, out, say, show
from lsk_tui.present import trace as words
from lsk_tui.text import has_uncertain_width, one_line, printable
from lsk_tui.workflows.traces import finding, probes
from lsk_tui.workflows.traces.finding import Found, Row, Trace
from lsk_tui.workflows.workspace import Workspace

COLOURS = {"right": "green", "wrong": "red", "unanswered": "yellow", "missing": "dim"}


def show_list(found: Found, page: Sequence[Row]) -> None:
    """Each question on a line with its rows under it, or, for two languages, on its one row."""
    keys = max((len(row[0].question.key) for row in page), default=0)
    for _, group in groupby(page, lambda row: row[0].question.id):
        listed = list(group)
        question = listed[0][0].question
        key = Text(one_line(question.key), "bold")
        about = f"  key {words.key(listed[0][0], words.BRIEF)}  {one_line(question.text)}"
        if found.wanted.language_pair:
            _line(key, " " * (keys - len(key)), *_sides(listed[0], found), about[1:])
            continue
        _line(key, about)
        for row in listed:
            unusual = (
                (f"{found.names[it.answer.run_id]}: " if found.names else "") + ", ".join(signs.values())
                for it in row
                if (signs := words.signs(it))
            )
            _line(*_sides(row, found), one_line("; ".join(unusual)))


def _sides(row: Row, found: Found) -> Iterator[Text]:
    for trace in row:
        text = words.summary(trace)
        if found.wanted.language_pair:
            text += f" {''.join(words.signs(trace))}"
        if found.names:
            yield Text(f"  {one_line(found.names[trace.answer.run_id])}", "dim")
        width = words.BRIEF + 7 if trace.short else 13
        yield Text(f"  {one_line(text):<{width}}", COLOURS[trace.outcome])


def _line(*parts: Text | str) -> None:
    text = Text.assemble(*parts)
    text.rstrip()
    out.print(text, no_wrap=True, overflow="ellipsis")


def show_whole(
    ws: Workspace, found: Found, page: Sequence[Row], *, prompt: bool, english: bool, shuffle: bool
) -> None:
    """Print whole traces. Two that are compared stand side by side, if their scripts can be aligned."""

    def whole(trace: Trace) -> list[Text]:
        back = drive(probes.in_english(ws, [trace]))[trace.answer.id] if english else {}
        again = _shuffled(ws, trace) if shuffle else []
        head = f"{words.side(trace, found.names)}  {words.verdict(trace)}"
        lines = [(head, f"bold {COLOURS[trace.outcome]}")]
        lines += [(f"  {remark}", "yellow") for remark in words.remarks(trace)]
        for passage in (*words.passages(trace, prompt=prompt, english=back), *again):
            if not (passage.kind == "Question" and trace.is_source):
                lines.append((f"  {passage.title}", "cyan"))
                lines.append((textwrap.indent(printable(passage.text), "    "), ""))
        return [Text(printable(text), style) for text, style in lines]

    for _, group in groupby(page, lambda row: row[0].question.id):
        listed = list(group)
        _show_question([finding.siblings(ws, it) for it in listed[0][: len(found.names) or 1]], found)
        for row in listed:
            _show_row([Text("\n").join(whole(trace)) for trace in row])
        show("")


def _show_row(sides: Sequence[Text]) -> None:
    if len(sides) == 2 and out.is_terminal and not has_uncertain_width(sides[0].plain):
        grid = Table.grid(Column(ratio=1, overflow="fold"), Column(ratio=1, overflow="fold"), expand=True)
        grid.padding = (0, 3, 0, 0)
        grid.add_row(*(Text("\n").join(_dedented(side)) for side in sides))
        out.print("", grid)
        return
    for side in sides:
        out.print("", side, sep="\n", soft_wrap=True)


def _dedented(side: Text) -> Iterator[Text]:
    """The lines without their indentation, which would look ragged where a column wraps them."""
    return (it[min(4, len(it) - len(it.plain.lstrip(" "))) :] for it in side.split(allow_blank=True))


def _shuffled(ws: Workspace, trace: Trace) -> list[words.Passage]:
    try:
        return words.second_try(trace, drive(probes.shuffled(ws, trace)))
    except probes.NotShuffledError as reason:
        return [words.Passage("Not shuffled", str(reason))]


def show_summary(found: Found, offset: int, shown: int) -> None:
    if found.luck():
        show(found.luck(), "bold")
    if shown == len(found.rows):
        say(f"{found.summary()}.", "dim")
    else:
        say(f"Showed {shown:,} of {found.summary()}.{next_page(offset, shown, len(found.rows))}", "dim")


def _show_question(of_runs: Sequence[Sequence[Trace]], found: Found) -> None:
    first = of_runs[0][0]
    out.rule(Text(one_line(words.facts(first))), align="left", style="dim")
    show(words.lettered(first.original))
    show(f"{'Accepted' if first.short else 'Key'}: {words.key(first, 2000)}", "bold")
    for siblings in of_runs:
        name = [Text(one_line(found.names[siblings[0].answer.run_id]), "dim")] if found.names else []
        chips = (Text(one_line(words.summary(trace)), COLOURS[trace.outcome]) for trace in siblings)
        out.print(Columns([*name, *chips], padding=(0, 3)))
