"""A dataset with all its wordings, as a bundle carries it from one store to another.

These records are the released format of a bundle's dataset file: a `CarriedDataset`, then a question a line.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import count
from typing import Any, Self

from pydantic import BaseModel, Field, model_validator
from sqlalchemy import func, insert
from sqlmodel import Session, col, select

from lsk_tui.records import ENGLISH, LETTERS, Split
from lsk_tui.store.database import Store, chunks
from lsk_tui.store.tables import DatasetRow, QuestionRow, WordingRow
from lsk_tui.store.translations import CORRECTION

BLOCK = 500


class CarriedDataset(BaseModel, frozen=True, from_attributes=True):
    name: str = Field(min_length=1)
    format: str
    seed: int
    test_share: float
    language: str = ENGLISH


class CarriedTranslation(BaseModel, frozen=True):
    """A question in one language. `translator` is "dataset", "correction", or a translator's version."""

    language: str
    translator: str
    question: str
    choices: list[str]
    flags: list[str]
    usable: bool
    created_at: str
    accepted: list[str] = []
    doubt: float | None = None
    checked: bool = False  # if it were checked again, it would lose the judge's flag


class CarriedQuestion(BaseModel, frozen=True):
    """A question, with its translations from the oldest to the newest."""

    key: str
    text: str
    choices: list[str] = Field(max_length=len(LETTERS))
    answer: str
    country: str | None
    topic: str | None
    group: str
    split: Split
    accepted: list[str] = []
    extra: dict[str, str] = {}
    excluded: bool = False
    translations: list[CarriedTranslation] = []

    @model_validator(mode="after")
    def _has_answer(self) -> Self:
        if self.accepted and not self.choices:
            return self
        if len(self.choices) < 2 or self.answer not in list(LETTERS[: len(self.choices)]):
            raise ValueError("the answer is not one of the choices")
        return self

    @property
    def original(self) -> dict[str, Any]:
        return self.model_dump(exclude={"translations"})


def entries(store: Store, dataset_id: int, languages: Collection[str] | None) -> Iterator[CarriedQuestion]:
    """A dataset's questions in the order of import, with their translations into these languages or all."""
    ours = select(QuestionRow).filter_by(dataset_id=dataset_id).order_by(col(QuestionRow.id))
    with store.read() as session:
        # The connection gives plain rows, which are several times cheaper than the session's objects.
        for rows in chunks(session.connection().execute(ours).mappings(), BLOCK):
            found = _translations(session, [row["id"] for row in rows], languages)
            for row in rows:
                yield CarriedQuestion.model_validate({**row, "translations": found[row["id"]]})


def merge(store: Store, header: CarriedDataset, incoming: Iterable[CarriedQuestion]) -> Counter[str]:
    """Add what the store lacks, all or none, and change nothing that it has.

    Counts new "questions" and "translations", and the differing translations that the store "kept".
    """
    counts: Counter[str] = Counter()
    with store.write() as session:
        dataset = store.get_or_add(DatasetRow(**header.model_dump()), name=header.name)
        numbers = count((session.exec(select(func.max(WordingRow.id))).one() or 0) + 1)
        for block in chunks(incoming, BLOCK):
            listed = col(QuestionRow.key).in_([question.key for question in block])
            ours = select(QuestionRow.key, QuestionRow.id).where(QuestionRow.dataset_id == dataset.id, listed)
            known = dict(session.exec(ours).all())
            new = [it.original | {"dataset_id": dataset.id} for it in block if it.key not in known]
            store.execute(insert(QuestionRow), new)
            ids = dict(session.exec(ours).all())
            present = _translations(session, list(ids.values()), None)
            rows = [
                _row(translation, ids[question.key], next(numbers))
                for question in block
                for translation in _additions(question.translations, present[ids[question.key]], counts)
            ]
            store.execute(insert(WordingRow), rows)
            counts.update(questions=len(new), translations=len(rows))
    return counts


def _additions(
    incoming: list[CarriedTranslation], present: list[CarriedTranslation], counts: Counter[str]
) -> Iterator[CarriedTranslation]:
    """The translations to add. A correction replaces the store's only if the bundle holds that one too."""
    newest = {(old.language, old.translator): old for old in present}
    for new in incoming:
        old = newest.get((new.language, new.translator))
        if new in present:
            continue
        if old is None or (new.translator == CORRECTION and old in incoming):
            yield new
        elif (old.question, old.choices, old.accepted) != (new.question, new.choices, new.accepted):
            counts["kept"] += 1


def _row(translation: CarriedTranslation, question_id: int, row_id: int) -> dict[str, Any]:
    """The values of a `WordingRow`. A correction's `translator` ends in its row's id."""
    name = f"{CORRECTION}@{row_id}" if translation.translator == CORRECTION else translation.translator
    return translation.model_dump() | {"id": row_id, "question_id": question_id, "translator": name}


def _translations(
    session: Session, ids: list[int], languages: Collection[str] | None
) -> dict[int, list[CarriedTranslation]]:
    query = select(WordingRow).where(col(WordingRow.question_id).in_(ids))
    if languages is not None:
        query = query.where(col(WordingRow.language).in_(languages))
    found: dict[int, list[CarriedTranslation]] = {question_id: [] for question_id in ids}
    for row in session.connection().execute(query.order_by(col(WordingRow.id))).mappings():
        name = CORRECTION if row["translator"].startswith(CORRECTION) else row["translator"]
        found[row["question_id"]].append(CarriedTranslation.model_validate({**row, "translator": name}))
    return found
