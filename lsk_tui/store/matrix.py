"""A run's whole answer matrix, read without its traces, and the answer keys that it makes look wrong."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import func, or_, union
from sqlmodel import col, select
from sqlmodel.sql.expression import SelectOfScalar

from lsk_tui.records import LETTERS
from lsk_tui.store import answers
from lsk_tui.store.database import Plain, Store, id_list
from lsk_tui.store.tables import AnswerRow, DatasetRow, QuestionRow, RunRow
from lsk_tui.store.translations import CORRECTION, DATASET

CONFIDENT = 0.8
# Imported answers may have no probabilities. Two languages then agree too often by chance.
FEWEST_WITHOUT_PROBABILITY = 4


class AskedQuestion(NamedTuple):
    """The columns of a `QuestionRow`, which is slow to build by the thousand."""

    id: int
    key: str
    text: str
    choices: list[str]
    answer: str
    accepted: list[str]
    group: str
    split: str
    topic: str | None
    country: str | None
    extra: dict[str, str]

    @property
    def right_answer(self) -> str:
        return self.accepted[0] if self.accepted else self.choices[LETTERS.index(self.answer)]


class Cells(NamedTuple):
    """The cells that have a reply, as columns.

    `given` counts choices from 0, and is 0 for a short answer and -1 for none. `millionths` is the
    probability of that answer. It and `tokens` are -1 where they were not recorded.
    """

    languages: list[str]
    question_ids: list[int]
    given: list[int]
    correct: list[int]
    cut_off: list[int]
    millionths: list[int]
    tokens: list[int]


class Totals(NamedTuple):
    """Counts over one language's cells with one cause of being missing (None for those with a reply)."""

    language: str
    missing: str | None
    cells: int
    flagged: int
    written: int
    disagreeing: int
    identified: int
    in_language: int
    letter_mass: float | None
    tokens: float | None


class StoredMatrix(NamedTuple):
    """A run as stored. `questions` are ordered by key, and `totals` are of full rows."""

    dataset: DatasetRow
    questions: Sequence[AskedQuestion]
    cells: Cells
    totals: Sequence[Totals]
    chosen: dict[int, tuple[str, ...]]


# One array of whole numbers for each column is several times quicker to fetch than a row for each cell.
_CELLS = """
    SELECT json_group_array(language), json_group_array(question_id),
           json_group_array(coalesce(unicode(letter) - unicode('A'), (correct OR stated IS NOT NULL) - 1)),
           json_group_array(correct), json_group_array(truncated),
           json_group_array(coalesce(CAST(1e6 * probability + 0.5 AS INTEGER), -1)),
           json_group_array(coalesce(tokens, -1))
    FROM answer WHERE run_id = :run AND missing IS NULL
"""
_TOTALS = f"""
    SELECT language, missing, count(*), sum(flagged),
           count(written), sum(written IS NOT NULL AND written IS NOT letter),
           count(written_in), sum(written_in IS coalesce(:reason_in, language)), avg(letter_mass), avg(tokens)
    FROM answer WHERE run_id = :run AND {answers.IN_FULL_ROW} GROUP BY language, missing
"""
# A newer correction replaces any wording, and a dataset's own replaces a translator's. One that only
# accepts the wording that was asked changes no answer.
_STALE = f"""
    SELECT a.language, count(DISTINCT a.id) FROM answer a
    JOIN wording w ON w.question_id = a.question_id AND w.language = a.language
        AND w.id > coalesce(a.wording_id, 0)
    LEFT JOIN wording used ON used.id = a.wording_id
    WHERE a.run_id = ? AND (
        w.translator LIKE '{CORRECTION}%'
        OR (? AND w.translator = '{DATASET}' AND coalesce(used.translator, '') NOT LIKE '{CORRECTION}%')
    ) AND (
        a.missing IS 'untranslated' OR w.question IS NOT used.question
        OR w.choices IS NOT used.choices OR w.accepted IS NOT used.accepted
    )
    GROUP BY a.language
"""


def read(store: Store, run: RunRow, waiting: Sequence[int] = (), *, totals: bool = False) -> StoredMatrix:
    """A run's matrix as of one moment, even while the run goes on, with the `waiting` questions too."""
    values = {"run": run.id, "reason_in": run.conditions.reason_in}
    asked = union(select(AnswerRow.question_id).filter_by(run_id=run.id), id_list(waiting))
    questions = select(Plain(AskedQuestion, QuestionRow)).where(col(QuestionRow.id).in_(asked))
    with store.read() as session:
        session.get_one(RunRow, run.id)  # a deleted run must not pass for an empty one
        query = session.connection().exec_driver_sql
        return StoredMatrix(
            dataset=session.get_one(DatasetRow, run.dataset_id),
            questions=session.exec(questions.order_by(QuestionRow.key)).all(),
            cells=Cells(*map(json.loads, query(_CELLS, values).one())),
            totals=[Totals(*row) for row in query(_TOTALS, values)] if totals else [],
            chosen=answers.read_chosen(session.connection(), run.id),
        )


def stale(store: Store, run: RunRow) -> dict[str, int]:
    """By language, the cells whose wording has been replaced since they were filled."""
    return dict(store.sql(_STALE, (run.id, run.source != "imported")))


def votes(store: Store, run_id: int) -> list[tuple[int, str, str, float, bool]]:
    """The cells whose answer has a probability: (question id, language, answer, probability, correct)."""
    query = """
        SELECT question_id, language, coalesce(letter, stated) AS said, probability, correct FROM answer
        WHERE run_id = :run AND said IS NOT NULL AND probability IS NOT NULL AND missing IS NULL
        ORDER BY question_id, language
    """
    return store.sql(query, {"run": run_id})


def has_replies(store: Store, run_id: int) -> bool:
    return store.first(select(AnswerRow.id).filter_by(run_id=run_id, missing=None)) is not None


def worded_differently(store: Store, run_id: int, other_id: int) -> int:
    """How many cells both runs have a reply for, but to different words."""
    query = """
        SELECT count(*) FROM answer a
        JOIN answer b ON b.run_id = ? AND b.question_id = a.question_id AND b.language = a.language
        JOIN wording own ON own.id = a.wording_id JOIN wording other ON other.id = b.wording_id
        WHERE a.run_id = ? AND a.missing IS NULL AND b.missing IS NULL
            AND (own.question != other.question OR own.choices != other.choices)
    """
    return int(store.sql(query, (other_id, run_id))[0][0])


def suspects_of(run_id: int) -> SelectOfScalar[int]:
    """A query for the questions to which all of a run's languages confidently gave the same wrong answer."""
    given = func.coalesce(AnswerRow.letter, func.lower(AnswerRow.stated), AnswerRow.id)
    sureness = func.avg(AnswerRow.probability)
    confident = or_(sureness >= CONFIDENT, sureness.is_(None) & (func.count() >= FEWEST_WITHOUT_PROBABILITY))
    all_wrong, unanimous = func.sum(AnswerRow.correct) == 0, func.min(given) == func.max(given)
    answered = select(AnswerRow.question_id).filter_by(run_id=run_id, missing=None).correlate(None)
    by_question = answered.group_by(col(AnswerRow.question_id))
    return by_question.having(func.count() > 1, all_wrong, unanimous, confident)


def suspects(store: Store, run_id: int) -> list[int]:
    """The row ids of a run's questions whose keys look wrong."""
    return store.all(suspects_of(run_id))
