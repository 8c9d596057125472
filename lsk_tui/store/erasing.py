"""Deleting a run, a dataset or a conversation so that none of its text stays in the store or its backups."""

import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing

from lsk_tui.store import files
from lsk_tui.store.database import Store
from lsk_tui.store.tables import DatasetRow, RunRow

EmbeddingKeys = Callable[[str], Iterable[str]]

# Ids and names are used again, so only the time of creation shows that a backup's row is the same one.
_RUN = "DELETE FROM run WHERE id = :id AND created_at = :created_at"
_DATASET_ID = "(SELECT id FROM dataset WHERE name = :name AND created_at = :created_at)"
_UNUSED_REPLIES = """
    DELETE FROM reply WHERE NOT EXISTS (SELECT 1 FROM answer WHERE reply_id = reply.id)
    AND NOT EXISTS (SELECT 1 FROM pick WHERE reply_id = reply.id)
"""
# A question that a map routed is stored with the dataset's questions that were nearest to it.
_NEIGHBOURS = f"""
    UPDATE turn SET result = json_set(result, '$.decision.neighbours', json_array())
    WHERE json_extract(result, '$.decision.map') IN (SELECT name FROM map WHERE dataset = :name) OR EXISTS (
        SELECT 1 FROM json_each(result, '$.decision.neighbours')
        WHERE json_extract(value, '$.question') IN (
            SELECT text FROM question WHERE dataset_id = {_DATASET_ID}))
"""
_UNUSED_TRANSLATIONS = """
    DELETE FROM translation WHERE EXISTS (
        SELECT 1 FROM json_each(iif(json_valid(source), source, json_array(source)))
        WHERE value NOT IN (
            SELECT text FROM question UNION SELECT value FROM question, json_each(question.choices)
            UNION SELECT value FROM question, json_each(question.{accepted}))
        AND value NOT IN (
            SELECT question FROM wording UNION SELECT value FROM wording, json_each(wording.choices)))
"""


def erase_run(store: Store, run: RunRow) -> None:
    """Erase a run with its maps and notes, and the replies that no other run uses."""
    _erase(store, [_RUN, _UNUSED_REPLIES], run.model_dump(include={"id", "created_at"}))


def erase_dataset(store: Store, dataset: DatasetRow, embedding_keys: EmbeddingKeys) -> None:
    """Erase a dataset with its wordings and runs, and its maps, also the imported ones."""
    statements = [
        _NEIGHBOURS,
        "DELETE FROM map WHERE dataset = :name",
        f"DELETE FROM run WHERE dataset_id = {_DATASET_ID}",
        _UNUSED_REPLIES,
        f"DELETE FROM dataset WHERE id = {_DATASET_ID}",
    ]
    _erase(store, statements, dataset.model_dump(), embedding_keys)


def erase_conversation(store: Store, name: str, embedding_keys: EmbeddingKeys) -> None:
    _erase(store, ["DELETE FROM turn WHERE conversation = :name"], {"name": name}, embedding_keys)


def _erase(
    store: Store, statements: Sequence[str], values: dict[str, object], keys: EmbeddingKeys | None = None
) -> None:
    """Run the statements on each file. The store is last, so that a deletion that fails can be repeated."""
    store.require_writable()
    for path in (*files.backups(store.path), store.path):
        with store.explained(path):
            with closing(files.connect(path)) as connection, connection:
                connection.execute("PRAGMA foreign_keys = ON")
                connection.execute("PRAGMA secure_delete = ON")  # in case the disk has no room to compact
                connection.execute("BEGIN IMMEDIATE")
                _empty_search_index(connection)
                for statement in statements:
                    connection.execute(statement, values)
                if keys:
                    _sweep_caches(connection, keys)
                changed = connection.total_changes
            if changed:
                files.compact(path)  # `secure_delete` misses the copies that moving rows has left in pages


def _empty_search_index(connection: sqlite3.Connection) -> None:
    """Empty the search index of a backup from before revision 0004, since it keeps deleted text."""
    if connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'trace_added'").fetchone():
        connection.execute("DROP TRIGGER trace_added")
        connection.execute("DROP TRIGGER trace_removed")
        connection.execute("INSERT INTO trace_search(trace_search) VALUES ('delete-all')")


def _sweep_caches(connection: sqlite3.Connection, keys: EmbeddingKeys) -> None:
    """Delete each translation and embedding that no dataset uses: the caches do not say who filled them."""
    run = connection.execute
    columns = {row[1] for row in run("PRAGMA table_info(question)")}  # a backup's are older
    run(_UNUSED_TRANSLATIONS.format(accepted="accepted" if "accepted" in columns else "choices"))
    kept = {key for (text,) in run("SELECT text FROM question") for key in keys(text)}
    unused = [row for row in run("SELECT key FROM embedding") if row[0] not in kept]
    connection.executemany("DELETE FROM embedding WHERE key = ?", unused)
