"""Translations: the translators' cache, the wording that is asked in each language, and corrections."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import String, and_, case, false, func, or_, tuple_, type_coerce
from sqlalchemy.dialects.sqlite import insert
from sqlalchemy.orm import aliased
from sqlmodel import col, select

from lsk_tui.records import Wording
from lsk_tui.store.database import Store
from lsk_tui.store.tables import QuestionRow, TranslationRow, WordingRow

DATASET = "dataset"
CORRECTION = "correction"


def cached(store: Store, keys: Iterable[str]) -> dict[str, TranslationRow]:
    return {row.key: row for row in store.all(select(TranslationRow), (TranslationRow.key, keys))}


def made_by(store: Store, version: str, source: str, target: str) -> list[tuple[str, str]]:
    """Every source and text that the cache has from one translator."""
    query = select(TranslationRow.source, TranslationRow.text)
    return store.all(query.filter_by(translator=version, source_language=source, language=target))


def add(store: Store, rows: Sequence[TranslationRow] | Sequence[WordingRow]) -> None:
    """Store translations or wordings, leaving alone any that another process stored first."""
    if rows:
        with store.write(derived=isinstance(rows[0], TranslationRow)):
            values = [row.model_dump(exclude={"id"}) for row in rows]
            store.execute(insert(type(rows[0])).on_conflict_do_nothing(), values)


def by_ids(store: Store, ids: Iterable[int]) -> dict[int, WordingRow]:
    return {row.id: row for row in store.all(select(WordingRow), (WordingRow.id, ids))}


def rank(table: Any = WordingRow) -> Any:
    """A correction outranks the dataset's wording, and that a translator's. Of equals, the newest wins."""
    return case((table.translator.startswith(CORRECTION), 2), (table.translator == DATASET, 1), else_=0)


def open_to(versions: Mapping[str, str], table: Any = WordingRow) -> Any:
    """The wordings that a run with these translators, by language, may ask."""
    own = (and_(table.language == code, table.translator == version) for code, version in versions.items())
    return and_(table.language.in_(versions), or_(false(), rank(table) > 0, *own))


def in_use(
    store: Store, versions: Mapping[str, str], question_ids: Iterable[int]
) -> dict[tuple[int, str], WordingRow]:
    """What a run with these translators asks, by question and language. Check `.usable`."""
    query = select(WordingRow).where(open_to(versions)).order_by(rank(), col(WordingRow.id))
    rows = store.all(query, (WordingRow.question_id, question_ids))
    return {(row.question_id, row.language): row for row in rows}


def of_text(store: Store, asked: Wording) -> dict[str, Wording]:
    """The wordings that outrank any translator's, if a dataset holds this very question."""
    query = select(QuestionRow, WordingRow).join(WordingRow).order_by(rank(), col(WordingRow.id))
    return {
        row.language: Wording(row.question, tuple(row.choices) if asked.choices else ())
        for question, row in store.all(query.where(QuestionRow.text == asked.question, rank() > 0))
        if not asked.choices or tuple(question.choices) == asked.choices
    }


@dataclass(frozen=True)
class TranslationFilter:
    """Which wordings to list. A question has one in a language: a correction, the dataset's, or the newest.

    `translator` (how a version starts) or `versions` (a run's `translators`) says whose newest.
    """

    languages: tuple[str, ...] = ()
    flagged: bool = False
    unusable: bool = False
    flag: str | None = None
    translator: str | None = None
    versions: Mapping[str, str] | None = None


def current(
    store: Store, dataset_id: int, which: TranslationFilter, offset: int = 0, limit: int | None = None
) -> list[tuple[QuestionRow, WordingRow]]:
    """The wordings that pass the filter, with those that a judge doubts most at the front."""
    doubt = func.max(func.coalesce(WordingRow.doubt, 0), 0)
    query = select(QuestionRow, WordingRow).join(QuestionRow).where(*_conditions(dataset_id, which))
    query = query.order_by(doubt.desc(), col(WordingRow.question_id), col(WordingRow.language))
    return store.all(query.offset(offset).limit(limit))


def tally(store: Store, dataset_id: int, which: TranslationFilter) -> list[tuple[str, list[str], bool, int]]:
    """How many current wordings each language has with each set of flags, and whether they are usable."""
    kinds = col(WordingRow.language), col(WordingRow.flags), col(WordingRow.usable)
    query = select(*kinds, func.count()).join(QuestionRow).where(*_conditions(dataset_id, which))
    return store.all(query.group_by(*kinds))


def unchecked(
    store: Store, dataset_id: int, languages: Sequence[str], among: Sequence[int] | None
) -> list[int]:
    """The ids of the dataset's own wordings that have not been checked."""
    query = select(WordingRow.id).join(QuestionRow).where(QuestionRow.dataset_id == dataset_id)
    query = query.where(WordingRow.translator == DATASET, ~col(WordingRow.checked))
    if languages:
        query = query.where(col(WordingRow.language).in_(languages))
    return store.all(query) if among is None else store.all(query, (QuestionRow.id, among))


def with_questions(store: Store, ids: Sequence[int]) -> list[tuple[QuestionRow, WordingRow]]:
    return store.all(select(QuestionRow, WordingRow).join(QuestionRow), (WordingRow.id, ids))


def set_checked(store: Store, found: Sequence[tuple[int, Sequence[str], float | None]]) -> None:
    """Store the flags of the dataset's own wordings and any judge's doubt, each given with its id."""
    if found:
        with store.write(derived=True) as session:
            session.connection().exec_driver_sql(
                "UPDATE wording SET flags = ?, doubt = ?, checked = 1 WHERE id = ?",
                [(json.dumps(flags), doubt, wording_id) for wording_id, flags, doubt in found],
            )


def machine_made(store: Store, dataset_id: int, versions: Mapping[str, str]) -> dict[str, bool]:
    """The languages into which these translators put a dataset, and whether a judge checked the meaning."""
    query = select(WordingRow.language, func.count(col(WordingRow.doubt)) > 0).join(QuestionRow)
    query = query.where(QuestionRow.dataset_id == dataset_id, open_to(versions), rank() == 0)
    return dict(store.all(query.group_by(WordingRow.language)))


def fullest_version(store: Store, dataset_id: int, language: str) -> str | None:
    """The translator version that has worded most of a dataset in a language; of equals, the newest."""
    query = select(WordingRow.translator).join(QuestionRow).group_by(WordingRow.translator)
    query = query.where(QuestionRow.dataset_id == dataset_id, WordingRow.language == language, rank() == 0)
    return store.first(query.order_by(func.count().desc(), func.max(WordingRow.id).desc()))


def add_corrections(store: Store, corrections: Sequence[tuple[int, str, Wording]]) -> list[WordingRow]:
    """Store corrections, all or none. Each is a new row, so that answers to the old wording show as stale."""
    with store.write() as session:
        newest = session.exec(select(func.max(WordingRow.id))).one() or 0
        rows = [
            WordingRow(question_id=row_id, language=code, translator=f"{CORRECTION}@{number}", **asdict(new))
            for number, (row_id, code, new) in enumerate(corrections, newest + 1)
        ]
        session.add_all(rows)
    return rows


def _conditions(dataset_id: int, which: TranslationFilter) -> Iterator[Any]:
    yield QuestionRow.dataset_id == dataset_id
    yield from _eligible(WordingRow, which)
    flags = type_coerce(WordingRow.flags, String)
    if which.languages:
        yield col(WordingRow.language).in_(which.languages)
    if which.flagged:
        yield flags != "[]"
    if which.unusable:
        yield ~col(WordingRow.usable)
    if which.flag:
        yield func.instr(flags, f'"{which.flag}"') > 0
    other = aliased(WordingRow)
    rivals = select(other.id).filter_by(question_id=WordingRow.question_id, language=WordingRow.language)
    outranks = tuple_(rank(other), col(other.id)) > tuple_(rank(), col(WordingRow.id))
    yield ~rivals.where(other.id != WordingRow.id, outranks, *_eligible(other, which)).exists()


def _eligible(table: Any, which: TranslationFilter) -> Iterator[Any]:
    if which.translator:
        yield or_(rank(table) > 0, table.translator.startswith(which.translator, autoescape=True))
    if which.versions is not None:
        yield open_to(which.versions, table)
