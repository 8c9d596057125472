"""The cells of a run: their grades and replies, and which of them an adaptive run chose to ask."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, func
from sqlmodel import col, select

from lsk_tui.records import EXCLUDED
from lsk_tui.store.database import Plain, Store, chunks
from lsk_tui.store.tables import AnswerRow, PickRow, QuestionRow, ReplyRow, RulingRow

BATCH = 1200
# A condition on `answer`, for figures that compare languages. It takes the parameter `run`.
IN_FULL_ROW = "question_id NOT IN (SELECT question_id FROM chosen WHERE run_id = :run)"


class Reply(NamedTuple):
    """The values of a `ReplyRow`. Tuples are many times cheaper to build than rows."""

    key: str
    finish: str
    text: str
    prompt: str
    tokens: int = 0
    prompt_tokens: int = 0
    probabilities: Mapping[str, float] = {}
    letter_mass: float | None = None
    opener: str = ""


class Cell(NamedTuple):
    """The values of an `AnswerRow`. It gets a new `id` each time that it is stored."""

    run_id: int
    question_id: int
    language: str
    wording_id: int | None = None
    flagged: bool = False
    missing: str | None = None
    letter: str | None = None
    correct: bool = False
    written: str | None = None
    probability: float | None = None
    letter_mass: float | None = None
    tokens: int | None = None
    truncated: bool = False
    written_in: str | None = None
    layout: str | None = None
    stated: str | None = None
    matched: str | None = None
    grader: str | None = None
    given: bool | None = None
    ruled: bool | None = None
    judge: str | None = None
    reply_id: int | None = None
    id: int = 0

    @property
    def place(self) -> dict[str, Any]:
        """The columns by which a ruling or a note refers to the cell."""
        return {"run_id": self.run_id, "question_id": self.question_id, "language": self.language}


class Tally(NamedTuple):
    """One language's cells in a run so far. The answers `chosen` by an adaptive run are not scored here."""

    cells: int = 0
    missing: int = 0
    correct: int = 0
    tokens: int = 0
    chosen: int = 0

    @property
    def accuracy(self) -> float | None:
        asked = self.cells - self.missing - self.chosen
        return self.correct / asked if asked else None


def add(store: Store, cells: Iterable[tuple[Cell, Reply | None]]) -> None:
    """Store cells with their replies."""
    for chunk in chunks(cells, BATCH):
        with store.write():
            ids = add_replies(store, [reply for _, reply in chunk if reply])
            put(store, [cell._replace(reply_id=ids[reply.key]) if reply else cell for cell, reply in chunk])


def put(store: Store, cells: Sequence[Cell]) -> None:
    """Store cells with the grades that count, each replacing any that is in its place."""
    if not cells:
        return
    asked = {cell.question_id for cell in cells}
    with store.write() as session:
        excluded = set(store.all(select(QuestionRow.id).where(QuestionRow.excluded), (QuestionRow.id, asked)))
        ruled = store.all(select(RulingRow), (RulingRow.question_id, asked))
        rulings = {(it.run_id, it.question_id, it.language, it.stated): it.correct for it in ruled}
        rows = (_settled(cell, cell.question_id in excluded, rulings)[:-1] for cell in cells)
        remove = "DELETE FROM answer WHERE run_id = ? AND question_id = ? AND language = ?"
        session.connection().exec_driver_sql(remove, [cell[:3] for cell in cells])  # `OR REPLACE` is slower
        store.insert(f"INSERT INTO answer ({', '.join(Cell._fields[:-1])})", rows)  # all but `id`


def _settled(cell: Cell, excluded: bool, rulings: Mapping[Any, bool]) -> Cell:
    """The cell with the grade that counts, which an excluded question has none of.

    For a short answer that is the user's grade, or else the imported one, or else the grader's.
    """
    if excluded:
        return cell._replace(missing=cell.missing or EXCLUDED, correct=False)
    if not cell.grader:
        return cell
    ruled = rulings.get((cell.run_id, cell.question_id, cell.language, cell.stated or ""))
    correct = next(it for it in (ruled, cell.given, cell.matched is not None) if it is not None)
    return cell._replace(ruled=ruled, correct=correct)


def where(store: Store, *conditions: Any, limit: int | None = None) -> list[Cell]:
    """The cells that meet conditions on `AnswerRow`."""
    return store.all(select(Plain(Cell, AnswerRow)).where(*conditions).limit(limit))


def replies(store: Store, keys: Iterable[str]) -> dict[str, Reply]:
    return {reply.key: reply for reply in store.all(select(Plain(Reply, ReplyRow)), (ReplyRow.key, keys))}


def add_replies(store: Store, new: Sequence[Reply]) -> dict[str, int]:
    """Keep the replies that the store lacks, and return the row ids of all by key."""
    records = (reply._asdict() | {"probabilities": json.dumps(reply.probabilities)} for reply in new)
    rows = (tuple(record.values()) for record in records)
    store.insert(f"INSERT OR IGNORE INTO reply ({', '.join(Reply._fields)})", rows)
    return dict(store.all(select(ReplyRow.key, ReplyRow.id), (ReplyRow.key, [reply.key for reply in new])))


def wordings_used(
    store: Store, run_id: int, question_ids: Iterable[int], unless_missing: Sequence[str] = ()
) -> dict[tuple[int, str], int | None]:
    """The wording behind each stored cell of these questions; None for the source and untranslated cells."""
    query = select(AnswerRow.question_id, AnswerRow.language, AnswerRow.wording_id).filter_by(run_id=run_id)
    query = query.where(func.coalesce(AnswerRow.missing, "").not_in(unless_missing))
    rows = store.all(query, (AnswerRow.question_id, question_ids))
    return {(question_id, language): wording_id for question_id, language, wording_id in rows}


def tallies(store: Store, run_id: int) -> dict[str, Tally]:
    query = f"""
        SELECT language, count(*), count(missing), sum(correct AND full), coalesce(sum(tokens), 0),
            sum(missing IS NULL AND NOT full)
        FROM (SELECT *, {IN_FULL_ROW} AS full FROM answer WHERE run_id = :run) GROUP BY language
    """
    return {language: Tally(*counts) for language, *counts in store.sql(query, {"run": run_id})}


def latest(store: Store, run_id: int) -> int | None:
    """The id of the newest cell that has a reply."""
    query = select(AnswerRow.id).where(AnswerRow.run_id == run_id, col(AnswerRow.reply_id).is_not(None))
    return store.first(query.order_by(col(AnswerRow.id).desc()))


def picks(store: Store, run_id: int) -> dict[int, str | None]:
    """The language that the model chose for each question that it was asked about."""
    return dict(store.all(select(PickRow.question_id, PickRow.language).where(PickRow.run_id == run_id)))


def add_pick(store: Store, run_id: int, question_id: int, language: str | None, reply: Reply) -> None:
    with store.write() as session:
        reply_id = add_replies(store, [reply])[reply.key]
        session.merge(PickRow(run_id=run_id, question_id=question_id, language=language, reply_id=reply_id))


def rule(store: Store, answer: Cell, correct: bool | None) -> None:
    """Keep a user's grade for what is stated in this cell's place, or with None take it back."""
    with store.write() as session:
        cell = session.exec(select(Plain(Cell, AnswerRow)).filter_by(**answer.place)).one()
        ruling: dict[str, Any] = cell.place | {"stated": cell.stated or ""}
        store.execute(delete(RulingRow).filter_by(**ruling))
        if correct is not None:
            session.add(RulingRow(**ruling, correct=correct))
        put(store, [cell])


def outdated_grades(store: Store, run_id: int, grader: str, limit: int | None = None) -> list[Cell]:
    """The short answers that another version of the grader graded."""
    return where(store, AnswerRow.run_id == run_id, AnswerRow.grader != grader, limit=limit)


def unmatched(store: Store, run_id: int) -> list[Cell]:
    """The short answers for which the grader's rules found no match."""
    no_rule = col(AnswerRow.matched).is_(None) | col(AnswerRow.judge).is_not(None)
    stated = col(AnswerRow.stated).is_not(None) & col(AnswerRow.missing).is_(None)
    return where(store, AnswerRow.run_id == run_id, stated, no_rule)


def judge_of(store: Store, run_id: int) -> str | None:
    """The model that gave a second opinion on a run's short answers, if any did."""
    return store.first(select(func.max(AnswerRow.judge)).where(AnswerRow.run_id == run_id))


def replace_grades(store: Store, cells: Sequence[Cell]) -> None:
    """Store cells that were read and graded again, except any that were replaced meanwhile."""
    with store.write(derived=True):
        still = set(store.all(select(AnswerRow.id), (AnswerRow.id, [cell.id for cell in cells])))
        put(store, [cell for cell in cells if cell.id in still])


def add_chosen(store: Store, run_id: int, cells: Iterable[tuple[int, str]]) -> None:
    """Store the (question id, language) pairs that an adaptive run chose to ask, all or none."""
    rows = ((run_id, *cell) for cell in cells)
    store.insert("INSERT OR IGNORE INTO chosen (run_id, question_id, language)", rows)


def chosen(store: Store, run_id: int) -> dict[int, tuple[str, ...]]:
    with store.read() as session:
        return read_chosen(session.connection(), run_id)


def read_chosen(connection: Connection, run_id: int) -> dict[int, tuple[str, ...]]:
    """The chosen languages by question id. A run's other questions are full rows."""
    found: dict[int, tuple[str, ...]] = defaultdict(tuple)
    query = "SELECT question_id, language FROM chosen WHERE run_id = ?"
    for question_id, language in connection.exec_driver_sql(query, (run_id,)):
        found[question_id] += (language,)
    return dict(found)


def cells(store: Store, run_id: int) -> list[tuple[int, str]]:
    """The question id and language of each of a run's cells."""
    return store.all(select(AnswerRow.question_id, AnswerRow.language).where(AnswerRow.run_id == run_id))
