"""The cells that a run still lacks, how each is asked, and what a reply makes of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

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
from lsk_tui.translation.pipeline import Translated
from lsk_tui.workflows.coverage import Coverage
from lsk_tui.workflows.grading import graded, matched, stored_keys
from lsk_tui.workflows.spec import spec_of
from lsk_tui.workflows.translate.translators import translate_wordings
from lsk_tui.workflows.workspace import Workspace

BLOCK = 64


@dataclass(frozen=True)
class OpenCell:
    """A cell to be asked. It has no `wording` when there is no usable translation."""

    question: QuestionRow
    language: str
    wording: Wording | None
    translation: WordingRow | None
    key: Mapping[str, str]  # of a short question: the accepted answers of all its languages
    layout: str | None = None

    @property
    def place(self) -> tuple[int, str]:
        return self.question.id, self.language

    @property
    def wording_id(self) -> int | None:
        return self.translation.id if self.translation else None

    def laid_out(self, source: str, scoring: Scoring, seed: int | None) -> Self:
        return replace(self, layout=layout_for(self.question.wording, source, scoring, seed, self.wording))

    def request(self, asker: Prompter, number: int) -> Request:
        assert self.wording
        short = bool(self.question.accepted)
        return asker.request(number, self.language, self.wording, self.layout, short=short)

    def filled(self, run_id: int, how: Conditions, reply: Reply | None) -> Cell:
        flagged = bool(self.translation and self.translation.flags)
        blank = Cell(run_id, self.question.id, self.language, self.wording_id, flagged)
        if reply is None or self.wording is None:
            return blank._replace(missing="untranslated")
        if reply.finish in NO_REPLY:
            return blank._replace(missing=reply.finish)
        code = how.reason_in or self.language
        reading = read(reply.text, reply.probabilities, self.wording, code, self.layout)
        cell = graded(blank._replace(layout=self.layout), self.question.answer, reading, reply, how.reason_in)
        if not self.question.accepted:
            return cell
        stated = stated_in(reply.opener + reply.text, code, reasoned=how.reasoning, whole=not cell.truncated)
        return matched(cell, stated, self.wording, self.key)


def rows(
    ws: Workspace, source: str, meant: Coverage, translators: Mapping[str, str], question_ids: Sequence[int]
) -> list[list[OpenCell]]:
    translated = translations.in_use(ws.store, translators, question_ids)
    asked = questions.by_ids(ws.store, question_ids)
    keys = stored_keys(ws, asked, source, translators)

    def cell(question: QuestionRow, code: str) -> OpenCell:
        row = translated.get((question.id, code))
        usable = row.wording if row and row.usable else None
        wording = question.wording if code == source else usable
        return OpenCell(question, code, wording, row, keys.get(question.id, {}))

    return [[cell(question, code) for code in meant.of(question.id)] for question in asked]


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


def as_asked(ws: Workspace, run: RunRow, rows: list[list[OpenCell]]) -> Job[list[list[OpenCell]]]:
    """The cells as a run lays them out and words them. A correction reopens even a reworded one."""
    how, source, control = run.conditions, run.source_language, run.sample.control
    back: dict[Wording, Translated] = {}
    if control and control.kind == "translation":
        wordings = [cell.wording for row in rows for cell in row if cell.wording]
        job = translate_wordings(ws, wordings, run.languages[0], source, spec_of(run).translator)
        back = dict(zip(wordings, (yield from job), strict=True))

    def arranged(cell: OpenCell) -> OpenCell:
        cell = cell.laid_out(source, how.scoring, how.order_seed)
        if not control:
            return cell
        if control.kind == "noise":
            return _rotated(cell, source)
        reworded = replace(cell, wording=_reworded(cell, control.kind, back))
        return reworded.laid_out(source, how.scoring, how.order_seed)

    return [[arranged(cell) for cell in row] for row in rows]


def _rotated(cell: OpenCell, source: str) -> OpenCell:
    """The cell for the noise control, which moves every listed choice up by one place."""
    original = cell.question.wording
    if cell.layout == HIDDEN or not original.choices or refers_to_choices(original, source):
        return cell
    order = cell.layout or original.letters
    return replace(cell, layout=order[1:] + order[0])


def _reworded(cell: OpenCell, control: str, back: Mapping[Wording, Translated]) -> Wording | None:
    """A cell's wording in a control: translated `back`, or with some of the original beside or in it."""
    own, original = cell.wording, cell.question.wording
    if own and control == "translation":
        return replace(back[own].wording, accepted=own.accepted) if back[own].usable else None
    if own and control == "names" and cell.layout == HIDDEN:
        return replace(own, choices=original.choices)
    if own and control == "understanding":
        choices = own.choices
        if cell.layout != HIDDEN:  # choices that the model is not shown stay as they are
            pairs = zip(own.choices, original.choices, strict=True)
            choices = tuple(first if first == second else f"{first} ({second})" for first, second in pairs)
        return Wording(f"{own.question}\n({original.question})", choices, own.accepted)
    return own
