"""Answer keys that look wrong, and a user's changes to them."""

from typing import Any

from sqlalchemy import Select, func, or_
from sqlmodel import col, select

from lsk_tui.records import EXCLUDED
from lsk_tui.store import answers
from lsk_tui.store.database import Store
from lsk_tui.store.tables import AnswerRow, QuestionRow

CONFIDENT = 0.8
# Imported answers may have no probabilities. Two languages then agree too often by chance.
FEWEST_WITHOUT_PROBABILITY = 4
OUTDATED = "outdated"


def suspects_of(run_id: int) -> Select[Any]:
    """A query for the questions to which all of a run's languages confidently gave the same wrong answer."""
    given = func.coalesce(AnswerRow.letter, func.lower(AnswerRow.stated), AnswerRow.id)
    sureness = func.avg(AnswerRow.probability)
    confident = or_(sureness >= CONFIDENT, sureness.is_(None) & (func.count() >= FEWEST_WITHOUT_PROBABILITY))
    return (
        select(AnswerRow.question_id)
        .where(AnswerRow.run_id == run_id, col(AnswerRow.missing).is_(None))
        .group_by(col(AnswerRow.question_id))
        .having(
            func.count() > 1, func.sum(AnswerRow.correct) == 0, func.min(given) == func.max(given), confident
        )
        .correlate(None)
    )


def suspects(store: Store, run_id: int) -> list[int]:
    """The row ids of a run's questions whose keys look wrong."""
    with store.read() as session:
        return list(session.scalars(suspects_of(run_id)))


def change(store: Store, question_id: int, **values: object) -> set[int]:
    """Change a question's key or exclusion with its cells in every run, and return the ids of those runs.

    Short answers are left for the grader, as if another version of it had graded them.
    """
    with store.write() as session:
        question = session.get_one(QuestionRow, question_id).sqlmodel_update(values)
        session.flush()
        rows = session.exec(select(AnswerRow).where(AnswerRow.question_id == question_id)).all()
        cells = []
        for row in rows:
            cell = answers.cell_of(row)._replace(
                missing=None if row.missing == EXCLUDED else row.missing,
                correct=row.letter == question.answer,
                grader=row.grader and OUTDATED,
                judge=None if "accepted" in values else row.judge,
            )
            cells.append((cell, row.reply_id))
        answers.put_stored(session.connection(), cells)
        return {row.run_id for row in rows}
