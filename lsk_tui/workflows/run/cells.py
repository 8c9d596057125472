"""The cells that a run still lacks, how each is asked, and what a reply makes of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from lsk_tui.conditions import Conditions, Scoring
from lsk_tui.events import Job, Tick
from lsk_tui.inference.layout import layout_for
from lsk_tui.inference.prompting import Prompter, read, stated_in
from lsk_tui.inference.requests import NO_REPLY, Request
from lsk_tui.records import Wording
from lsk_tui.store import answers, questions, translations
from lsk_tui.store.answers import Cell, Reply
from lsk_tui.store.database import chunks
from lsk_tui.store.tables import QuestionRow, RunRow, WordingRow
from lsk_tui.workflows.coverage import Coverage
from lsk_tui.workflows.grading.replies import graded
from lsk_tui.workflows.grading.short_answers import matched, stored_keys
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
    if not answers.any_stored(ws.store, run.id):
        return {it: len(meant.of(it)) for it in question_ids}
    lacking: dict[int, int] = {}
    for block in chunks(question_ids, 8 * BLOCK):
        lacking |= {row[0].question.id: len(row) for row in pending(ws, run, meant, block)}
        yield Tick()
    return lacking
