"""Which traces are wanted, and that as SQL."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import ColumnElement, Select, func, select, tuple_
from sqlalchemy.orm import aliased
from sqlmodel import col

from lsk_tui.store.keys import suspects_of
from lsk_tui.store.tables import AnswerRow, NoteRow, QuestionRow, RunRow

Outcome = Literal["right", "wrong", "unanswered", "missing"]


@dataclass(frozen=True)
class QuestionSet:
    """Some questions by row id, such as a cluster, with the name that users see."""

    label: str
    ids: frozenset[int]


@dataclass(frozen=True)
class TraceFilter:
    """Which traces are wanted. All conditions must hold.

    A missing cell is no trace, and appears only with that outcome. "wrong" includes "unanswered".
    `contrast` is (right in, wrong in): both traces of each question on which that is so.
    `against` is another run, which must have been asked the same cell; a note or tag may be on either
    trace. `run_contrast` is the ids of the run that is right and of the one that is wrong.
    """

    languages: tuple[str, ...] = ()
    within: QuestionSet | None = None
    question: str | None = None
    country: str | None = None
    topic: str | None = None
    split: str | None = None
    outcome: Outcome | None = None
    cut_off: bool = False
    wrong_language: bool = False
    flagged: bool = False
    suspect: bool = False
    contrast: tuple[str, str] | None = None
    noted: bool = False
    tag: str | None = None
    search: str = ""
    against: int | None = None
    run_contrast: tuple[int, int] | None = None

    @property
    def language_pair(self) -> tuple[str, ...]:
        """The two languages that are compared, if any: then a question is one row."""
        pair = self.contrast or self.languages
        return pair if len(pair) == 2 and self.against is None else ()


def conditions_of(run: RunRow, wanted: TraceFilter) -> Iterator[ColumnElement[bool]]:
    """The filter's conditions, except its search."""
    question_id, language = col(AnswerRow.question_id), col(AnswerRow.language)
    missing = col(AnswerRow.missing)
    yield col(AnswerRow.run_id) == run.id
    yield missing.is_not(None) if wanted.outcome == "missing" else missing.is_(None)
    if wanted.outcome in ("right", "wrong"):
        yield col(AnswerRow.correct) == (wanted.outcome == "right")
    if wanted.outcome == "unanswered":
        yield func.coalesce(AnswerRow.letter, AnswerRow.stated).is_(None)
    if wanted.languages:
        yield language.in_(wanted.languages)
    if wanted.cut_off:
        yield col(AnswerRow.truncated).is_(True)
    if wanted.wrong_language:
        yield col(AnswerRow.written_in) != (run.conditions.reason_in or language)
    if wanted.flagged:
        yield col(AnswerRow.flagged).is_(True)
    if wanted.suspect:
        yield question_id.in_(suspects_of(run.id))
    if (questions := _questions(run, wanted)) is not None:
        yield question_id.in_(questions)
    if wanted.contrast:
        yield language.in_(wanted.contrast)
    if wanted.noted or wanted.tag:
        yield tuple_(question_id, language).in_(_noted((run.id, wanted.against or run.id), wanted.tag))
    if wanted.against is not None:
        other = aliased(AnswerRow)
        beside = select(col(other.id)).filter_by(run_id=wanted.against, missing=None)
        beside = beside.filter_by(question_id=question_id, language=language)
        if wanted.run_contrast:
            ahead = wanted.run_contrast[0] == run.id
            yield col(AnswerRow.correct) == ahead
            beside = beside.where(col(other.correct) != ahead)
        yield beside.exists()


def _questions(run: RunRow, wanted: TraceFilter) -> Select[Any] | None:
    """The ids of the questions that pass the filter's conditions on questions, if it has any."""
    equal = {"key": wanted.question, "country": wanted.country, "topic": wanted.topic, "split": wanted.split}
    conditions = [getattr(QuestionRow, name) == value for name, value in equal.items() if value is not None]
    if wanted.within:
        conditions.append(col(QuestionRow.id).in_(among(wanted.within.ids)))
    for language, correct in zip(wanted.contrast or (), (True, False), strict=False):
        cell = select(col(aliased(AnswerRow).id)).filter_by(run_id=run.id, question_id=QuestionRow.id)
        conditions.append(cell.filter_by(language=language, correct=correct, missing=None).exists())
    if not conditions:
        return None
    return select(col(QuestionRow.id)).where(col(QuestionRow.dataset_id) == run.dataset_id, *conditions)


def among(ids: Collection[int]) -> Select[Any]:
    """Any number of ids as one parameter."""
    return select(func.json_each(json.dumps(sorted(ids))).table_valued("value").c.value)


def _noted(run_ids: Collection[int], tag: str | None) -> "Select[int, str]":
    query = select(col(NoteRow.question_id), col(NoteRow.language)).where(col(NoteRow.run_id).in_(run_ids))
    if tag is None:
        return query
    tags = func.json_each(NoteRow.tags).table_valued("value")
    return query.where(select(tags.c.value).where(tags.c.value == tag).exists())
