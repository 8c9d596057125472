"""How each cell of a run came out, read with plain SQL: no rows are built and no long text is touched."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from lsk_tui.store.answers import IN_FULL_ROW
from lsk_tui.store.database import Store
from lsk_tui.store.tables import DatasetRow, RunRow
from lsk_tui.store.translations import CORRECTION, DATASET


class Cells(NamedTuple):
    """The cells that have a reply, as columns.

    `given` counts choices from 0, and is 0 for a short answer and -1 for none. `millionths` is the
    probability of that answer, or -1.
    """

    languages: list[str]
    question_ids: list[int]
    given: list[int]
    correct: list[int]
    cut_off: list[int]
    millionths: list[int]


class StoredOutcomes(NamedTuple):
    """`questions` are (id, text, right answer, group, choices, topic, country, other columns), by id."""

    dataset: DatasetRow
    questions: Sequence[tuple[int, str, str, str, int, str | None, str | None, str]]
    cells: Cells


_QUESTIONS = f"""
    SELECT id, text, json_extract(iif(answer = '', accepted, choices),
                                  printf('$[%d]', coalesce(unicode(answer) - unicode('A'), 0))),
           "group", json_array_length(choices), topic, country, extra FROM question
    WHERE id IN (SELECT question_id FROM answer WHERE run_id = :run AND missing IS NULL AND {IN_FULL_ROW})
    ORDER BY id
"""
# One array of whole numbers for each column is several times quicker to fetch than a row for each cell.
_CELLS = f"""
    SELECT json_group_array(language), json_group_array(question_id),
           json_group_array(coalesce(unicode(letter) - unicode('A'), (correct OR stated IS NOT NULL) - 1)),
           json_group_array(correct), json_group_array(truncated),
           json_group_array(coalesce(CAST(1e6 * probability + 0.5 AS INTEGER), -1))
    FROM answer WHERE run_id = :run AND missing IS NULL AND {IN_FULL_ROW}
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


def read(store: Store, run: RunRow) -> StoredOutcomes:
    """The full rows as of one moment, even while the run goes on."""
    with store.read() as session:
        session.get_one(RunRow, run.id)  # a deleted run must not pass for an empty one
        query = session.connection().exec_driver_sql
        cells = Cells(*map(json.loads, query(_CELLS, {"run": run.id}).one()))
        questions = [tuple(row) for row in query(_QUESTIONS, {"run": run.id})]
        return StoredOutcomes(session.get_one(DatasetRow, run.dataset_id), questions, cells)


def stale(store: Store, run: RunRow) -> dict[str, int]:
    """By language, the cells whose wording has been replaced since they were filled."""
    with store.read() as session:
        rows = session.connection().exec_driver_sql(_STALE, (run.id, run.source != "imported"))
        return {row[0]: row[1] for row in rows}
