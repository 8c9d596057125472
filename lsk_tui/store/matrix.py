"""A run's whole answer matrix, read without its traces."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import text
from sqlmodel import col, select

from lsk_tui.store import answers
from lsk_tui.store.database import Store
from lsk_tui.store.tables import AnswerRow, DatasetRow, QuestionRow, RunRow


class Totals(NamedTuple):
    """Counts over one language's cells with one cause of being missing (None for those with a reply)."""

    language: str
    missing: str | None
    cells: int
    truncated: int
    flagged: int
    written: int
    disagreeing: int
    identified: int
    in_language: int
    letter_mass: float | None
    tokens: float | None


@dataclass(frozen=True)
class StoredMatrix:
    """A run as stored. `cells` have a reply, and are (question id, language, letter, correct, tokens).

    In place of a letter, a short answer has an empty text if it states anything. `totals` are of full rows.
    """

    dataset: DatasetRow
    questions: Sequence[QuestionRow]
    cells: Sequence[tuple[int, str, str | None, bool, int | None]]
    totals: Sequence[Totals]
    chosen: dict[int, tuple[str, ...]]


_CELLS = text(
    "SELECT question_id, language, coalesce(letter, iif(stated IS NULL, NULL, '')), correct, tokens "
    "FROM answer WHERE run_id = :run AND missing IS NULL"
)
_TOTALS = text(
    f"""
    SELECT language, missing, count(*), sum(truncated), sum(flagged),
           count(written), sum(written IS NOT NULL AND written IS NOT letter),
           count(written_in), sum(written_in IS coalesce(:reason_in, language)), avg(letter_mass), avg(tokens)
    FROM answer WHERE run_id = :run AND {answers.IN_FULL_ROW} GROUP BY language, missing
    """
)


def read(store: Store, run: RunRow) -> StoredMatrix:
    """A run's matrix as of one moment, even while the run goes on."""
    asked = select(AnswerRow.question_id).where(AnswerRow.run_id == run.id)
    questions = select(QuestionRow).where(col(QuestionRow.id).in_(asked)).order_by(col(QuestionRow.key))
    with store.read() as session:
        session.get_one(RunRow, run.id)  # a deleted run must not pass for an empty one
        connection = session.connection()
        return StoredMatrix(
            dataset=session.get_one(DatasetRow, run.dataset_id),
            questions=session.exec(questions).all(),
            cells=connection.execute(_CELLS, {"run": run.id}).all(),
            totals=[
                Totals(*row)
                for row in connection.execute(
                    _TOTALS, {"run": run.id, "reason_in": run.settings.get("reason_in")}
                )
            ],
            chosen=answers.read_chosen(connection, run.id),
        )


def votes(store: Store, run_id: int) -> list[tuple[int, str, str, float]]:
    """The cells whose choice has a probability: (question id, language, letter, probability)."""
    query = text(
        "SELECT question_id, language, letter, probability FROM answer "
        "WHERE run_id = :run AND letter IS NOT NULL AND probability IS NOT NULL "
        "ORDER BY question_id, language"
    )
    with store.read() as session:
        return list(session.connection().execute(query, {"run": run_id}))


def has_replies(store: Store, run_id: int) -> bool:
    query = select(AnswerRow.id).where(AnswerRow.run_id == run_id, col(AnswerRow.missing).is_(None)).limit(1)
    return store.first(query) is not None
