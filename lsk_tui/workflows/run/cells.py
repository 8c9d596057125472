"""The cells that a run still lacks, how each is asked, and what a reply makes of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from lsk_tui.conditions import Conditions, Scoring
from lsk_tui.events import Job, Tick
from lsk_tui.inference.prompting import HIDDEN, Prompter, layout_for, read, stated_in
from lsk_tui.inference.requests import NO_REPLY, Request
from lsk_tui.languages.listing import refers_to_choices
from lsk_tui.records import Wording
from lsk_tui.store import answers, questions, runs, translations
from lsk_tui.store.answers import Cell, Reply
from lsk_tui.store.database import chunks
from lsk_tui.store.tables import QuestionRow, RunRow, WordingRow
from lsk_tui.workflows.coverage import Coverage
from lsk_tui.workflows.grading import graded, matched, stored_keys
from lsk_tui.workflows.spec import spec_of
from lsk_tui.workflows.translate.translators import translate_wordings
from lsk_tui.workflows.workspace import Workspace

BLOCK = 64


@dataclass(frozen=True)
class OpenCell:
    question: QuestionRow
    language: str
    translation: WordingRow | None
    source: str
    key: Mapping[str, str]  # of a short question: the accepted answers of all its languages

    @property
    def wording(self) -> Wording | None:
        """What the model is asked; None when there is no usable translation."""
        if self.language == self.source:
            return self.question.wording
        return self.translation.wording if self.translation and self.translation.usable else None

    @property
    def place(self) -> tuple[int, str]:
        return self.question.id, self.language

    @property
    def wording_id(self) -> int | None:
        return self.translation.id if self.translation else None

    def layout(self, scoring: Scoring, seed: int | None) -> str | None:
        return layout_for(self.question.wording, self.source, scoring, seed, asked=self.wording)

    def request(self, asker: Prompter, number: int, layout: str | None) -> Request:
        assert self.wording
        return asker.request(number, self.language, self.wording, layout, short=bool(self.question.accepted))

    def filled(self, run_id: int, how: Conditions, reply: Reply | None, layout: str | None) -> Cell:
        flagged = bool(self.translation and self.translation.flags)
        blank = Cell(run_id, self.question.id, self.language, self.wording_id, flagged)
        if reply is None or self.wording is None:
            return blank._replace(missing="untranslated")
        if reply.finish in NO_REPLY:
            return blank._replace(missing=reply.finish)
        written_in = how.reason_in or self.language
        reading = read(reply.text, reply.probabilities, self.wording, written_in, layout)
        cell = graded(blank._replace(layout=layout), self.question.answer, reading, reply, how.reason_in)
        if not self.question.accepted:
            return cell
        stated = stated_in(
            reply.opener + reply.text, written_in, reasoned=how.reasoning, whole=not cell.truncated
        )
        return matched(cell, stated, self.wording, self.key)


def rows(
    ws: Workspace,
    source: str,
    meant: Coverage,
    translators: Mapping[str, str],
    question_ids: Sequence[int],
) -> list[list[OpenCell]]:
    translated = translations.in_use(ws.store, translators, question_ids)
    asked = questions.by_ids(ws.store, question_ids)
    keys = stored_keys(ws, asked, source, translators)
    return [
        [
            OpenCell(question, code, translated.get((question.id, code)), source, keys.get(question.id, {}))
            for code in meant.of(question.id)
        ]
        for question in asked
    ]


def pending(ws: Workspace, run: RunRow, meant: Coverage, question_ids: Sequence[int]) -> list[list[OpenCell]]:
    """For each question that is not complete: its cells that are absent, or whose wording has changed.

    What a server gave no reply to counts as absent, since the server may be set up otherwise by now.
    """
    stored = answers.wordings_used(ws.store, run.id, question_ids, NO_REPLY if run.source == "server" else ())
    lacking = (
        [cell for cell in row if stored.get(cell.place, 0) != cell.wording_id]
        for row in rows(ws, run.source_language, meant, run.translators, question_ids)
    )
    return [row for row in lacking if row]


def survey(ws: Workspace, run: RunRow, meant: Coverage, question_ids: Sequence[int]) -> Job[dict[int, int]]:
    """How many cells each incomplete question lacks, in the order given."""
    if not runs.size(ws.store, run.id)[0]:
        return {it: len(meant.of(it)) for it in question_ids}
    lacking: dict[int, int] = {}
    for block in chunks(question_ids, 8 * BLOCK):
        lacking |= {row[0].question.id: len(row) for row in pending(ws, run, meant, block)}
        yield Tick()
    return lacking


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
    """The cells as a control words them. Each keeps its translation's id, so a correction reopens it."""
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
    """The cell with its source beside it. Choices that the model is not shown stay as they are."""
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
