"""How the cells of a run are laid out and worded, which differs for a control of `lsk explain`."""

from dataclasses import replace
from typing import Any

from lsk_tui.events import Job
from lsk_tui.inference.layout import HIDDEN
from lsk_tui.languages.listing import refers_to_choices
from lsk_tui.records import Wording
from lsk_tui.store.tables import RunRow, WordingRow
from lsk_tui.workflows.run.cells import OpenCell
from lsk_tui.workflows.spec import spec_of
from lsk_tui.workflows.translate.translators import translate_wordings
from lsk_tui.workflows.workspace import Workspace


def layout_in(run: RunRow, cell: OpenCell) -> str | None:
    """A cell's layout in a run. The noise control moves every listed choice up by one place."""
    how, control, question = run.conditions, run.sample.control, cell.question
    layout = cell.layout(how.scoring, how.order_seed)
    if not control or control.kind != "noise" or layout == HIDDEN or not question.choices:
        return layout
    if refers_to_choices(question.wording, control.source):
        return layout
    order = layout or question.wording.letters
    return order[1:] + order[0]


def as_asked(ws: Workspace, run: RunRow, rows: list[list[OpenCell]]) -> Job[list[list[OpenCell]]]:
    """A control's cell keeps the id of its translation, so that a correction reopens it as in any run."""
    control = run.sample.control
    if control and control.kind == "understanding":
        return [[_with_source(run, cell) for cell in row] for row in rows]
    if control and control.kind == "names":
        return [[_with_source_names(run, cell) for cell in row] for row in rows]
    if control and control.kind == "translation":
        wordings = [cell.wording for row in rows for cell in row if cell.wording]
        job = translate_wordings(ws, wordings, run.languages[0], control.source, spec_of(run).translator)
        back = dict(zip(wordings, (yield from job), strict=True))
        return [
            [_reworded(it, back[w].wording, back[w].usable) if (w := it.wording) else it for it in row]
            for row in rows
        ]
    return rows


def _with_source(run: RunRow, cell: OpenCell) -> OpenCell:
    """Choices that are scored by their text stay as they are, since the model is not shown them."""
    if (own := cell.wording) is None:
        return cell
    source, choices = cell.question.wording, own.choices
    if layout_in(run, cell) != HIDDEN:
        pairs = zip(own.choices, source.choices, strict=True)
        choices = tuple(first if first == second else f"{first} ({second})" for first, second in pairs)
    return _reworded(cell, Wording(f"{own.question}\n({source.question})", choices, own.accepted), True)


def _with_source_names(run: RunRow, cell: OpenCell) -> OpenCell:
    """The translated question, with the source language's choices wherever they are scored by their text."""
    if cell.wording is None or layout_in(run, cell) != HIDDEN:
        return cell
    return _reworded(cell, replace(cell.wording, choices=cell.question.wording.choices), True)


def _reworded(cell: OpenCell, wording: Wording, usable: bool) -> OpenCell:
    assert cell.translation
    changes: dict[str, Any] = {
        "question": wording.question,
        "choices": list(wording.choices),
        "usable": usable,
    }
    return replace(cell, translation=WordingRow(**cell.translation.model_dump() | changes))
