"""The cells that an adaptive run chose to ask. Its other questions are full rows."""

from collections import defaultdict
from collections.abc import Iterable

from sqlalchemy import Connection

from lsk_tui.store.database import Store

# A condition on `answer`, for figures that compare languages. It takes the parameter `run`.
IN_FULL_ROW = "question_id NOT IN (SELECT question_id FROM chosen WHERE run_id = :run)"


def add(store: Store, run_id: int, cells: Iterable[tuple[int, str]]) -> None:
    """All of these (question id, language) pairs or none."""
    with store.write() as session:
        put(session.connection(), run_id, cells)


def put(connection: Connection, run_id: int, cells: Iterable[tuple[int, str]]) -> None:
    """`add`, inside the caller's transaction."""
    if rows := [(run_id, *cell) for cell in cells]:
        connection.exec_driver_sql(
            "INSERT OR IGNORE INTO chosen (run_id, question_id, language) VALUES (?, ?, ?)", rows
        )


def of_run(store: Store, run_id: int) -> dict[int, tuple[str, ...]]:
    with store.read() as session:
        return read(session.connection(), run_id)


def read(connection: Connection, run_id: int) -> dict[int, tuple[str, ...]]:
    """The languages by question id."""
    found: dict[int, tuple[str, ...]] = defaultdict(tuple)
    query = "SELECT question_id, language FROM chosen WHERE run_id = ?"
    for question_id, language in connection.exec_driver_sql(query, (run_id,)):
        found[question_id] += (language,)
    return dict(found)
