"""Finding and reading a run's traces."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from sqlalchemy import Boolean, ColumnElement, Select, and_, func, literal_column
from sqlmodel import col, select

from lsk_tui.languages import registry
from lsk_tui.languages.parsing.answers import split_answer
from lsk_tui.languages.parsing.markup import split_thinking
from lsk_tui.records import Wording, own_letter
from lsk_tui.store import trace_filter
from lsk_tui.store.answers import Cell, Reply
from lsk_tui.store.database import Plain, Store, chunks, id_list
from lsk_tui.store.tables import AnswerRow, DatasetRow, NoteRow, QuestionRow, ReplyRow, RunRow, WordingRow
from lsk_tui.store.trace_filter import Outcome, TraceFilter, conditions_of

Place = tuple[int, bool, str]


class Translation(NamedTuple):
    """The values of a `WordingRow` that a trace shows."""

    translator: str
    question: str
    choices: list[str]
    accepted: list[str]
    flags: list[str]


@dataclass(frozen=True)
class Trace:
    """A cell with all that belongs to it. The `source` language has no wording."""

    answer: Cell
    question: QuestionRow
    wording: Translation | None
    reply: Reply | None
    note: NoteRow | None
    source: str
    reason_in: str | None = None
    full_row: bool = True

    @property
    def language(self) -> str:
        return self.answer.language

    @property
    def is_source(self) -> bool:
        return self.language == self.source

    @property
    def place(self) -> Place:
        """What lists are sorted by."""
        return self.question.id, not self.is_source, self.language

    @property
    def short(self) -> bool:
        return bool(self.question.accepted)

    @property
    def given(self) -> str | None:
        """The letter, or the short answer."""
        return self.answer.letter or self.answer.stated

    @property
    def outcome(self) -> Outcome:
        if self.answer.missing:
            return "missing"
        return "right" if self.answer.correct else "wrong" if self.given else "unanswered"

    @property
    def reply_language(self) -> str:
        """The language that the model was asked to reason in."""
        return self.reason_in or self.language

    @property
    def wrong_language(self) -> bool:
        return self.answer.written_in not in (None, self.reply_language)

    @property
    def original(self) -> Wording:
        return self.question.wording

    @property
    def asked(self) -> Wording | None:
        """The question in this trace's language, if it is known."""
        if self.is_source:
            return self.original
        own = self.wording
        return own and Wording(own.question, tuple(own.choices), tuple(own.accepted))

    @property
    def forced(self) -> bool:
        """Whether the answer was read although the model was cut off before it gave one."""
        cut_off = self.answer.truncated and (self.thinking or self.reasoning)
        return bool(cut_off) and self.answer.probability is not None and not self.answer.written

    @cached_property
    def _parts(self) -> tuple[str, str]:
        """The thinking, of which any opener is the start, and the rest of the reply."""
        opener, text = (self.reply.opener, self.reply.text) if self.reply else ("", "")
        thinking, rest = split_thinking(opener + text)
        if thinking or not opener:
            return thinking, rest
        # Some marks count only at the very start, so a text that had none is searched again only there.
        start = text[:80]
        is_plain = rest == opener + text and split_thinking(start) == ("", start)
        return ("", text) if is_plain else split_thinking(text)

    @property
    def thinking(self) -> str:
        """What the model wrote in its thinking block, before its reply."""
        return self._parts[0]

    @property
    def reasoning(self) -> str:
        """The reply, without the thinking and without a short answer's line."""
        text = self._parts[1]
        if not (self.reply and self.short):
            return text
        opener = "" if self.thinking else self.reply.opener
        before, _ = split_answer(opener + text, registry.get(self.language).cue)
        return "" if text.strip() == self.answer.stated else before[len(opener) :].rstrip()

    @property
    def opener(self) -> str:
        """The words with which the model was made to begin its reasoning, unless they began its thinking."""
        shown = not self.thinking and (self.reasoning or not self.short)
        return self.reply.opener if self.reply and shown else ""

    @property
    def by_text(self) -> bool:
        return self.answer.layout == ""

    @property
    def probabilities(self) -> dict[str, float]:
        """Each choice's probability, by the question's own letters."""
        shown = self.reply.probabilities if self.reply and not self.short else {}
        return dict(sorted((own_letter(it, self.answer.layout) or it, share) for it, share in shown.items()))

    @property
    def prompt(self) -> str:
        return self.reply.prompt if self.reply else ""


def runs_with_datasets(store: Store) -> list[tuple[RunRow, str]]:
    """Every run with its dataset's name, newest first."""
    query = select(RunRow, col(DatasetRow.name)).join(DatasetRow).order_by(col(RunRow.id).desc())
    return store.all(query)


def dataset_of(store: Store, row: RunRow | QuestionRow) -> DatasetRow:
    with store.read() as session:
        return session.get_one(DatasetRow, row.dataset_id)


def find(store: Store, run: RunRow, wanted: TraceFilter) -> list[int]:
    """The answer ids of all matches, by question and then language, the source first."""
    language, passing = col(AnswerRow.language), select(col(AnswerRow.id)).where(*conditions_of(run, wanted))
    query = trace_filter.narrowed(passing, run.dataset_id, wanted.search)
    return _ids(store, query.order_by(col(AnswerRow.question_id), language != run.source_language, language))


def _ids(store: Store, query: Select[Any]) -> list[int]:
    """A query's `id` column. It comes as one JSON array, which costs a fraction of as many rows."""
    return list(json.loads(store.all(select(func.json_group_array(query.subquery().c.id)))[0]))


def one_for_each_question(store: Store, ids: Sequence[int]) -> list[int]:
    """One of these answers for each of their questions, by question."""
    question_id = col(AnswerRow.question_id)
    query = select(func.min(AnswerRow.id).label("id")).where(col(AnswerRow.id).in_(id_list(ids)))
    return _ids(store, query.group_by(question_id).order_by(question_id))


def read(store: Store, ids: Sequence[int]) -> Iterator[Trace]:
    """These traces in this order, less any that were redone since they were found."""
    for chunk in chunks(ids):
        found = {trace.answer.id: trace for trace in _traces(store, col(AnswerRow.id).in_(chunk))}
        yield from (found[answer_id] for answer_id in chunk if answer_id in found)


def of_question(store: Store, run_id: int, question_id: int) -> list[Trace]:
    return _traces(store, col(AnswerRow.run_id) == run_id, col(AnswerRow.question_id) == question_id)


def of_questions(
    store: Store, run_id: int, question_ids: Collection[int], languages: Collection[str]
) -> list[Trace]:
    wanted = col(AnswerRow.question_id).in_(id_list(question_ids)), col(AnswerRow.language).in_(languages)
    return _traces(store, col(AnswerRow.run_id) == run_id, *wanted)


def first(store: Store, run: RunRow, limit: int) -> list[Trace]:
    """The traces of the first questions that a run has answered in each of its languages."""
    query = select(AnswerRow.id).filter_by(run_id=run.id, missing=None).order_by(col(AnswerRow.question_id))
    ids = [it for code in run.languages for it in store.all(query.filter_by(language=code).limit(limit))]
    return list(read(store, sorted(ids)))  # neighbours share their question, which is then built once


def labels(store: Store, dataset_id: int, field: str) -> list[str]:
    """The countries or topics of a dataset's questions, sorted."""
    column = getattr(QuestionRow, field)
    query = select(column).where(col(QuestionRow.dataset_id) == dataset_id, column.is_not(None))
    return sorted(store.all(query.distinct()))


def _traces(store: Store, *conditions: ColumnElement[bool]) -> list[Trace]:
    place = ("run_id", "question_id", "language")
    noted = and_(*(getattr(NoteRow, column) == getattr(AnswerRow, column) for column in place))
    reason_in = func.json_extract(RunRow.settings, "$.reason_in")
    chosen = "SELECT 1 FROM chosen WHERE run_id = answer.run_id AND question_id = answer.question_id"
    full_row = literal_column(f"NOT EXISTS ({chosen})", Boolean)
    query = (
        select(Plain(Cell, AnswerRow), QuestionRow, Plain(Translation, WordingRow), Plain(Reply, ReplyRow))
        .add_columns(NoteRow, col(DatasetRow.language), reason_in, full_row)
        .join(RunRow, col(RunRow.id) == AnswerRow.run_id)
        .join(QuestionRow, col(QuestionRow.id) == AnswerRow.question_id)
        .join(DatasetRow, col(DatasetRow.id) == QuestionRow.dataset_id)
        .outerjoin(WordingRow, col(WordingRow.id) == AnswerRow.wording_id)
        .outerjoin(ReplyRow, col(ReplyRow.id) == AnswerRow.reply_id)
        .outerjoin(NoteRow, noted)
        .where(*conditions)
    )
    with store.read() as session:
        return [Trace(*row) for row in session.execute(query)]
