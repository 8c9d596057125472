"""The cells of a run: their grades and replies, and which of them an adaptive run chose to ask."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, func
from sqlmodel import col, select

from lsk_tui.records import EXCLUDED
from lsk_tui.store.database import Store, chunks, deleted_meanwhile
from lsk_tui.store.tables import AnswerRow, PickRow, ReplyRow, RulingRow

BATCH = 1200
# A condition on `answer`, for figures that compare languages. It takes the parameter `run`.
IN_FULL_ROW = "question_id NOT IN (SELECT question_id FROM chosen WHERE run_id = :run)"


class Reply(NamedTuple):
    """A `ReplyRow` to be stored. Tuples are many times cheaper to build than rows."""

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
    """An `AnswerRow` to be stored."""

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


class SampledReply(NamedTuple):
    """What tells whether a reply is sound. `question` is as it was asked, and `key` its right letter.

    `letter` is a short answer's stated text, and `accepted` the JSON list of its accepted answers.
    """

    letter: str | None
    layout: str | None
    key: str
    question: str
    text: str | None
    prompt: str
    correct: bool
    cut_off: bool
    accepted: str


@dataclass(frozen=True)
class Tally:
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


def add(store: Store, cells: Sequence[tuple[Cell, Reply | None]]) -> None:
    """Store cells in one transaction, each replacing any that is in its place."""
    if cells:
        with store.write() as session:
            put(session.connection(), cells)


def put(connection: Connection, cells: Iterable[tuple[Cell, Reply | None]]) -> None:
    """Store cells with their replies, inside the caller's transaction."""
    for chunk in chunks(cells, BATCH):
        ids = _add_replies(connection, [reply for _, reply in chunk if reply])
        put_stored(connection, [(cell, ids[reply.key] if reply else None) for cell, reply in chunk])


def put_stored(connection: Connection, cells: Sequence[tuple[Cell, int | None]]) -> None:
    """Store cells, each with the id of its stored reply."""
    if not cells:
        return
    connection.exec_driver_sql(
        "DELETE FROM answer WHERE run_id = ? AND question_id = ? AND language = ?",
        [cell[:3] for cell, _ in cells],
    )
    query = "SELECT id FROM question WHERE excluded AND id IN (SELECT value FROM json_each(?))"
    question_ids = json.dumps([cell.question_id for cell, _ in cells])
    excluded = set(connection.exec_driver_sql(query, (question_ids,)).scalars())
    rows = [(*_settled(connection, cell, cell.question_id in excluded), reply_id) for cell, reply_id in cells]
    _insert(connection, "INSERT INTO answer", (*Cell._fields, "reply_id"), rows)


def _settled(connection: Connection, cell: Cell, excluded: bool) -> Cell:
    """The cell with the grade that counts, which an excluded question has none of.

    For a short answer that is the user's grade, or else the imported one, or else the grader's.
    """
    if excluded:
        return cell._replace(missing=cell.missing or EXCLUDED, correct=False)
    if not cell.grader:
        return cell
    found = connection.exec_driver_sql(
        "SELECT correct FROM ruling WHERE run_id = ? AND question_id = ? AND language = ? AND stated = ?",
        (*cell[:3], cell.stated or ""),
    ).scalar()
    ruled = None if found is None else bool(found)
    correct = next(it for it in (ruled, cell.given, cell.matched is not None) if it is not None)
    return cell._replace(ruled=ruled, correct=correct)


def replies(store: Store, keys: Iterable[str]) -> dict[str, Reply]:
    query = select(*(getattr(ReplyRow, name) for name in Reply._fields))
    return {row[0]: Reply(*row) for row in store.all(query, (ReplyRow.key, keys))}


def add_replies(store: Store, new: Sequence[Reply]) -> None:
    """Keep replies that no cell uses yet."""
    with store.write() as session:
        for chunk in chunks(new, BATCH):
            _add_replies(session.connection(), chunk)


def sample_replies(store: Store, run_id: int, language: str, limit: int) -> list[SampledReply]:
    query = """
        SELECT coalesce(a.letter, a.stated), a.layout, q.answer,
            coalesce(w.question, q.text), r.text, coalesce(r.prompt, ''), a.correct, a.truncated, q.accepted
        FROM answer a JOIN question q ON q.id = a.question_id
        LEFT JOIN wording w ON w.id = a.wording_id LEFT JOIN reply r ON r.id = a.reply_id
        WHERE a.run_id = ? AND a.language = ? AND a.missing IS NULL ORDER BY a.question_id LIMIT ?
    """
    return [SampledReply(*row) for row in store.sql(query, (run_id, language, limit))]


def wordings_used(
    store: Store, run_id: int, question_ids: Iterable[int], unless_missing: Sequence[str] = ()
) -> dict[tuple[int, str], int | None]:
    """The wording behind each stored cell of these questions; None for the source and untranslated cells."""
    query = select(AnswerRow.question_id, AnswerRow.language, AnswerRow.wording_id).where(
        AnswerRow.run_id == run_id, func.coalesce(AnswerRow.missing, "").not_in(unless_missing)
    )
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
        reply_id = _add_replies(session.connection(), [reply])[reply.key]
        session.merge(PickRow(run_id=run_id, question_id=question_id, language=language, reply_id=reply_id))


def _add_replies(connection: Connection, new: Sequence[Reply]) -> dict[str, int]:
    rows = [(it._asdict() | {"probabilities": json.dumps(it.probabilities)}).values() for it in new]
    _insert(connection, "INSERT OR IGNORE INTO reply", Reply._fields, rows)
    query = select(ReplyRow.key, ReplyRow.id).where(col(ReplyRow.key).in_([reply.key for reply in new]))
    return {row.key: row.id for row in connection.execute(query)}


def _insert(connection: Connection, start: str, columns: Sequence[str], rows: Iterable[Any]) -> None:
    """Insert plain rows, which is much quicker than through the table's class."""
    names, values = ", ".join(f'"{column}"' for column in columns), ", ".join("?" * len(columns))
    if listed := list(map(tuple, rows)):
        connection.exec_driver_sql(f"{start} ({names}) VALUES ({values})", listed)


def rule(store: Store, run_id: int, question_id: int, language: str, correct: bool | None) -> None:
    """Keep a user's grade for what a cell states, or with None take it back."""
    place: dict[str, Any] = {"run_id": run_id, "question_id": question_id, "language": language}
    with store.write() as session:
        row = session.exec(select(AnswerRow).filter_by(**place)).first()
        if row is None:
            raise deleted_meanwhile()
        session.connection().execute(delete(RulingRow).filter_by(**place, stated=row.stated or ""))
        if correct is not None:
            session.add(RulingRow(**place, stated=row.stated or "", correct=correct))
            session.flush()
        put_stored(session.connection(), [(cell_of(row), row.reply_id)])


def outdated_grades(store: Store, run_id: int, grader: str, limit: int | None = None) -> list[AnswerRow]:
    """The short answers that another version of the grader graded."""
    graded_by = col(AnswerRow.grader)
    return store.all(select(AnswerRow).where(AnswerRow.run_id == run_id, graded_by != grader).limit(limit))


def unmatched(store: Store, run_id: int) -> list[AnswerRow]:
    """The short answers for which the grader's rules found no match."""
    no_rule = col(AnswerRow.matched).is_(None) | col(AnswerRow.judge).is_not(None)
    stated = col(AnswerRow.stated).is_not(None) & col(AnswerRow.missing).is_(None)
    return store.all(select(AnswerRow).where(AnswerRow.run_id == run_id, stated, no_rule))


def judge_of(store: Store, run_id: int) -> str | None:
    """The model that gave a second opinion on a run's short answers, if any did."""
    return store.first(select(func.max(AnswerRow.judge)).where(AnswerRow.run_id == run_id))


def replace_grades(store: Store, cells: Sequence[tuple[AnswerRow, Cell]]) -> None:
    """Put each cell in its row's place, with the same reply, unless the row was replaced meanwhile."""
    with store.write(derived=True) as session:
        ids = select(AnswerRow.id).where(col(AnswerRow.id).in_([row.id for row, _ in cells]))
        still = set(session.exec(ids))
        put_stored(session.connection(), [(cell, row.reply_id) for row, cell in cells if row.id in still])


def cell_of(row: AnswerRow) -> Cell:
    return Cell(*(getattr(row, name) for name in Cell._fields))


def add_chosen(store: Store, run_id: int, cells: Iterable[tuple[int, str]]) -> None:
    """Store the (question id, language) pairs that an adaptive run chose to ask, all or none."""
    with store.write() as session:
        put_chosen(session.connection(), run_id, cells)


def put_chosen(connection: Connection, run_id: int, cells: Iterable[tuple[int, str]]) -> None:
    """Store an adaptive run's chosen cells, inside the caller's transaction."""
    rows = ((run_id, *cell) for cell in cells)
    _insert(connection, "INSERT OR IGNORE INTO chosen", ("run_id", "question_id", "language"), rows)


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
