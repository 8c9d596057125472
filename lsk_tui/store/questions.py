"""Datasets, their questions and the translations that came with them."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import func
from sqlmodel import col, select

from lsk_tui.errors import LskError
from lsk_tui.records import EXCLUDED, Question, Wording, now
from lsk_tui.store import answers
from lsk_tui.store.database import Store, deleted_meanwhile
from lsk_tui.store.tables import AnswerRow, DatasetRow, QuestionRow, WordingRow
from lsk_tui.store.translations import DATASET

_to_json = json.JSONEncoder(ensure_ascii=False).encode


def find(store: Store, name: str) -> DatasetRow | None:
    return store.first(select(DatasetRow).where(DatasetRow.name == name))


def dataset(store: Store, name: str) -> DatasetRow:
    if found := find(store, name):
        return found
    names = ", ".join(row.name for row, _ in datasets(store))
    remedy = f"The store has: {names}." if names else "Add one with `lsk import FILE --name NAME`."
    raise LskError(f"There is no dataset named `{name}`.", remedy)


def datasets(store: Store) -> list[tuple[DatasetRow, int]]:
    """Each dataset with its number of questions, by name."""
    size = select(func.count()).where(QuestionRow.dataset_id == DatasetRow.id).scalar_subquery()
    return store.all(select(DatasetRow, size).order_by(DatasetRow.name))


def by_ids(store: Store, ids: Iterable[int]) -> list[QuestionRow]:
    """The questions with these row ids, in that order."""
    wanted = list(ids)
    rows = {row.id: row for row in store.all(select(QuestionRow), (QuestionRow.id, wanted))}
    if not rows.keys() >= set(wanted):
        raise deleted_meanwhile()
    return [rows[row_id] for row_id in wanted]


def ids_by_key(store: Store, dataset_id: int) -> dict[str, int]:
    return dict(store.all(select(QuestionRow.key, QuestionRow.id).filter_by(dataset_id=dataset_id)))


def texts(store: Store, dataset_id: int) -> list[tuple[int, str, str]]:
    """Each question's row id, key and text."""
    return store.sql('SELECT id, "key", text FROM question WHERE dataset_id = ?', (dataset_id,))


def count(store: Store, dataset_id: int, **equal: str) -> int:
    """The number of a dataset's questions, or of those with some value, such as `split="test"`."""
    return store.all(select(func.count(col(QuestionRow.id))).filter_by(dataset_id=dataset_id, **equal))[0]


def _ready_made(dataset_id: int, *columns: Any) -> Any:
    """A query for these columns of the translations that came with a dataset."""
    query = select(*columns).join_from(WordingRow, QuestionRow)
    return query.where(QuestionRow.dataset_id == dataset_id, WordingRow.translator == DATASET)


def ready_made_counts(store: Store, dataset_id: int) -> dict[str, int]:
    """How many questions came with a translation, by language."""
    query = _ready_made(dataset_id, WordingRow.language, func.count()).group_by(WordingRow.language)
    return dict(sorted(store.all(query)))


def everything(store: Store, dataset_id: int) -> Iterator[Question]:
    """A dataset's questions with their ready-made translations, in the order of import."""
    words = (WordingRow.question, WordingRow.choices, WordingRow.accepted)
    shipped = _ready_made(dataset_id, WordingRow.question_id, WordingRow.language, *words)
    ours = select(QuestionRow).filter_by(dataset_id=dataset_id).order_by(col(QuestionRow.id))
    translations: dict[int, dict[str, Wording]] = defaultdict(dict)
    with store.read() as session:
        rows = session.connection().execute  # plain rows: 300,000 model objects take many times as long
        for row_id, language, text, choices, accepted in rows(shipped.order_by(WordingRow.language)):
            translations[row_id][language] = Wording(text, tuple(choices), tuple(accepted))
        for q in rows(ours):
            labels = (q.country, q.topic, q.group, q.split)
            others = (translations.pop(q.id, {}), tuple(q.accepted), q.extra)
            yield Question(q.key, q.text, tuple(q.choices), q.answer, *labels, *others)


def is_short(store: Store, dataset_id: int) -> bool:
    """Whether its questions have accepted answers. A dataset never mixes them with multiple choice."""
    return bool(store.first(select(QuestionRow.accepted).filter_by(dataset_id=dataset_id)))


def add(
    store: Store,
    target: DatasetRow,
    questions: Sequence[Question],
    translations: Mapping[tuple[str, str], Wording],
    *,
    expected: tuple[int, int],
) -> DatasetRow:
    """Store new questions, and translations by (key, language), all or none; create the dataset if it is new.

    `expected` is how many questions and translations the caller saw in the dataset when it compared them.
    """
    with store.write():
        stored = store.get_or_add(target, name=target.name)
        if (count(store, stored.id), sum(ready_made_counts(store, stored.id).values())) != expected:
            raise LskError(f"Another import changed `{target.name}` meanwhile.", "Import these files again.")
        columns = 'dataset_id, "key", text, choices, answer, country, topic, "group", split, accepted, extra'
        store.insert(f"INSERT INTO question ({columns})", ((stored.id, *_values(it)) for it in questions))
        ids, created = ids_by_key(store, stored.id) if translations else {}, now()
        rows = (
            (ids[key], code, DATASET, w.question, _to_json(w.choices), _to_json(w.accepted), "[]", 1, created)
            for (key, code), w in translations.items()
        )
        columns = "question_id, language, translator, question, choices, accepted, flags, usable, created_at"
        store.insert(f"INSERT INTO wording ({columns})", rows)
    return stored


def _values(q: Question) -> tuple[str | None, ...]:
    kept = _to_json(q.accepted) if q.accepted else "[]", _to_json(dict(q.extra)) if q.extra else "{}"
    return q.id, q.question, _to_json(q.choices), q.answer, q.country, q.topic, q.group, q.split, *kept


def key_counts(store: Store, dataset_id: int) -> list[tuple[str | None, str | None, int, str, int]]:
    """The number of questions for each topic, country, number of choices and key."""
    kinds = "topic, country, json_array_length(choices), answer"
    query = f"SELECT {kinds}, count(*) FROM question WHERE dataset_id = ? GROUP BY {kinds}"
    return store.sql(query, (dataset_id,))


def held_out_ids(store: Store, dataset_id: int) -> set[int]:
    return set(store.all(select(QuestionRow.id).filter_by(dataset_id=dataset_id, split="test")))


def places_and_languages(store: Store, dataset_id: int) -> list[tuple[int, str | None, str, set[str]]]:
    """Each question's row id, country and text, and the languages that it came translated into."""
    shipped = defaultdict(set)
    for question_id, code in store.all(_ready_made(dataset_id, WordingRow.question_id, WordingRow.language)):
        shipped[question_id].add(code)
    rows = store.sql("SELECT id, country, text FROM question WHERE dataset_id = ?", (dataset_id,))
    return [(question_id, country, text, shipped[question_id]) for question_id, country, text in rows]


def change(store: Store, question_id: int, **values: object) -> set[int]:
    """Change a question's key or exclusion with its cells in every run, and return the ids of those runs.

    Short answers are left for the grader, as if another version of it had graded them.
    """
    with store.write() as session:
        question = session.get_one(QuestionRow, question_id).sqlmodel_update(values)
        cells = [
            cell._replace(
                missing=None if cell.missing == EXCLUDED else cell.missing,
                correct=cell.letter == question.answer,
                grader=cell.grader and "outdated",
                judge=None if "accepted" in values else cell.judge,
            )
            for cell in answers.where(store, AnswerRow.question_id == question_id)
        ]
        answers.put(store, cells)
    return {cell.run_id for cell in cells}
