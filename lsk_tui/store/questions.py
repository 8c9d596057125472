"""Datasets, their questions and the translations that came with them."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from sqlalchemy import func
from sqlmodel import Session, col, select

from lsk_tui.errors import LskError
from lsk_tui.records import Question, Wording, now
from lsk_tui.store.database import Store, chunks, deleted_meanwhile, get_or_add
from lsk_tui.store.tables import DatasetRow, QuestionRow, WordingRow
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
    with store.read() as session:
        return ids_in(session, dataset_id)


def texts(store: Store, dataset_id: int) -> list[tuple[int, str, str]]:
    """Each question's row id, key and text."""
    return store.sql('SELECT id, "key", text FROM question WHERE dataset_id = ?', (dataset_id,))


def count(store: Store, dataset_id: int, **equal: str) -> int:
    """The number of a dataset's questions, or of those with some value, such as `split="test"`."""
    return store.all(select(func.count(col(QuestionRow.id))).filter_by(dataset_id=dataset_id, **equal))[0]


def ready_made_counts(store: Store, dataset_id: int) -> dict[str, int]:
    """How many questions came with a translation, by language."""
    query = (
        select(WordingRow.language, func.count())
        .join(QuestionRow)
        .where(QuestionRow.dataset_id == dataset_id, WordingRow.translator == DATASET)
        .group_by(WordingRow.language)
    )
    return dict(sorted(store.all(query)))


def everything(store: Store, dataset_id: int) -> Iterator[Question]:
    """A dataset's questions with their ready-made translations, in the order of import."""
    translations: dict[int, dict[str, Wording]] = {}
    none: dict[str, Wording] = {}
    with store.read() as session:
        # Plain SQL: building 300,000 model objects takes many times as long.
        run = session.connection().exec_driver_sql
        for row_id, language, text, choices, accepted in run(
            "SELECT q.id, w.language, w.question, w.choices, w.accepted FROM wording w JOIN question q"
            " ON q.id = w.question_id WHERE q.dataset_id = ? AND w.translator = ? ORDER BY w.language",
            (dataset_id, DATASET),
        ):
            translations.setdefault(row_id, {})[language] = Wording(text, _texts(choices), _texts(accepted))
        for row_id, key, text, choices, answer, country, topic, group, split, accepted, extra in run(
            'SELECT id, "key", text, choices, answer, country, topic, "group", split, accepted, extra'
            " FROM question WHERE dataset_id = ? ORDER BY id",
            (dataset_id,),
        ):
            labels = (country, topic, group, split)
            wordings, kept = translations.get(row_id, none), {} if extra == "{}" else json.loads(extra)
            yield Question(key, text, _texts(choices), answer, *labels, wordings, _texts(accepted), kept)


def _texts(stored: str) -> tuple[str, ...]:
    return () if stored == "[]" else tuple(json.loads(stored))


def is_short(store: Store, dataset_id: int) -> bool:
    """Whether its questions have accepted answers. A dataset never mixes them with multiple choice."""
    first = store.first(select(QuestionRow).where(QuestionRow.dataset_id == dataset_id).limit(1))
    return bool(first and first.accepted)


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
    rows = [_values(question) for question in questions]
    with store.write() as session:
        stored = get_or_add(session, target, name=target.name)
        if _size(session, stored.id) != expected:
            raise LskError(f"Another import changed `{target.name}` meanwhile.", "Import these files again.")
        run = session.connection().exec_driver_sql
        for chunk in chunks(rows, 20_000):
            run(
                'INSERT INTO question (dataset_id, "key", text, choices, answer, country, topic, "group",'
                " split, accepted, extra) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                [(stored.id, *row) for row in chunk],
            )
        ids, created = ids_in(session, stored.id) if translations else {}, now()
        for pairs in chunks(translations.items(), 20_000):
            run(
                "INSERT INTO wording (question_id, language, translator, question, choices, flags, usable,"
                " created_at, accepted) VALUES (?, ?, ?, ?, ?, '[]', 1, ?, ?)",
                [
                    (ids[key], code, DATASET, w.question, _to_json(w.choices), created, _to_json(w.accepted))
                    for (key, code), w in pairs
                ],
            )
    return stored


def _values(q: Question) -> tuple[str | None, ...]:
    kept = _to_json(q.accepted) if q.accepted else "[]", _to_json(dict(q.extra)) if q.extra else "{}"
    return q.id, q.question, _to_json(q.choices), q.answer, q.country, q.topic, q.group, q.split, *kept


def _size(session: Session, dataset_id: int) -> tuple[int, int]:
    questions = select(func.count()).select_from(QuestionRow).where(QuestionRow.dataset_id == dataset_id)
    wordings = questions.join(WordingRow).where(WordingRow.translator == DATASET)
    return session.exec(questions).one(), session.exec(wordings).one()


def ids_in(session: Session, dataset_id: int) -> dict[str, int]:
    """Each question's row id by its key, inside a transaction."""
    query = select(QuestionRow.key, QuestionRow.id).where(QuestionRow.dataset_id == dataset_id)
    return dict(session.exec(query).all())


def key_counts(store: Store, dataset_id: int) -> list[tuple[str | None, str | None, int, str, int]]:
    """The number of questions for each topic, country, number of choices and key."""
    query = (
        "SELECT topic, country, json_array_length(choices), answer, count(*) FROM question"
        " WHERE dataset_id = ? GROUP BY 1, 2, 3, 4"
    )
    return store.sql(query, (dataset_id,))


def held_out_ids(store: Store, dataset_id: int) -> set[int]:
    query = select(QuestionRow.id).where(QuestionRow.dataset_id == dataset_id, QuestionRow.split == "test")
    return set(store.all(query))


def places_and_languages(store: Store, dataset_id: int) -> list[tuple[int, str | None, str, set[str]]]:
    """Each question's row id, country and text, and the languages that it came translated into."""
    in_dataset = QuestionRow.dataset_id == dataset_id
    wordings = select(WordingRow.question_id, WordingRow.language).join(QuestionRow)
    shipped = defaultdict(set)
    for question_id, language in store.all(wordings.where(in_dataset, WordingRow.translator == DATASET)):
        shipped[question_id].add(language)
    rows = store.all(select(QuestionRow.id, QuestionRow.country, QuestionRow.text).where(in_dataset))
    return [(question_id, country, text, shipped[question_id]) for question_id, country, text in rows]
