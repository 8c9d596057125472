"""Runs: finding, updating and deleting them, and knowing whether one is at work."""

from contextlib import AbstractContextManager
from typing import Any

from filelock import Timeout
from sqlalchemy import func, update
from sqlmodel import col, select

from lsk_tui.errors import LskError
from lsk_tui.records import now
from lsk_tui.store import files
from lsk_tui.store.database import Store
from lsk_tui.store.tables import AnswerRow, RunRow


def get_or_create(store: Store, run: RunRow) -> RunRow:
    """The stored run with this one's key, storing it if it is new."""
    return store.get_or_add(run, key=run.key)


def by_key(store: Store, key: str) -> RunRow | None:
    return store.first(select(RunRow).where(RunRow.key == key))


def get(store: Store, run_id: int) -> RunRow:
    run = store.first(select(RunRow).where(RunRow.id == run_id))
    if run is None:
        raise LskError(f"There is no run {run_id}.", "`lsk runs` lists them.")
    return run


def listed(store: Store, dataset_id: int | None = None) -> list[RunRow]:
    """All runs, or a dataset's, newest first."""
    query = select(RunRow).order_by(col(RunRow.id).desc())
    return store.all(query if dataset_id is None else query.filter_by(dataset_id=dataset_id))


def change(store: Store, run_id: int, **values: Any) -> None:
    store.execute(update(RunRow).where(col(RunRow.id) == run_id).values(updated_at=now(), **values))


def change_status(store: Store, run_id: int, old: str, new: str) -> None:
    store.execute(update(RunRow).filter_by(id=run_id, status=old).values(status=new))


def add_effort(store: Store, run_id: int, seconds: float, tokens: int) -> str:
    """Add to the time spent and the tokens generated; returns the run's status."""
    with store.write() as session:
        run = session.get_one(RunRow, run_id)
        run.seconds, run.generated, run.updated_at = run.seconds + seconds, run.generated + tokens, now()
        return run.status


def size(store: Store, run_id: int) -> tuple[int, int]:
    """The number of cells and the newest cell's id: together they change whenever the matrix does."""
    query = select(func.count(), func.max(AnswerRow.id)).where(AnswerRow.run_id == run_id)
    cells, newest = store.all(query)[0]
    return cells, newest or 0


def claim(store: Store, run_id: int) -> AbstractContextManager[object]:
    """Lock a run for a `with` block, so that no other process works on it. The lock ends with the process."""
    store.require_writable()
    try:
        return files.lock(store.path, f"run-{run_id}").acquire(timeout=1)  # outwaits an `is_claimed`
    except Timeout:
        remedy = "Wait for it to end, or stop it first."
        raise LskError(f"Run {run_id} is at work in another process.", remedy) from None


def is_claimed(store: Store, run_id: int) -> bool:
    if store.read_only:  # its locks cannot be tried
        return files.is_in_use(store.path)
    try:
        with files.lock(store.path, f"run-{run_id}").acquire(timeout=0):
            return False
    except Timeout:
        return True
