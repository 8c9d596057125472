"""The history of asked questions, and what else a plain `lsk ask` needs of the store.

What comes before or with an answer uses sqlite3 alone, since SQLAlchemy is slow to load.
"""

import json
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lsk_tui.store import files

if TYPE_CHECKING:
    from lsk_tui.store.database import Store

COLUMNS = ("conversation", "model", "question", "choices", "created_at")
_INSERT = f"INSERT INTO turn ({', '.join(COLUMNS)}, result) VALUES (?, ?, ?, ?, ?, ?)"
_LAST_MODEL = """
    SELECT nullif(coalesce(json_extract(result, '$.model_source'), model), '') FROM turn
    WHERE created_at >= (SELECT coalesce(max(created_at), '') FROM run) ORDER BY id DESC LIMIT 1
"""


def may_hold_maps(path: Path) -> bool:
    """Whether the store has a map. An unreadable one may, so that opening it says what is wrong."""
    return _rows(path, "SELECT 1 FROM map LIMIT 1") != []


def last_model(path: Path) -> str | None:
    """The model that was asked last, unless a run has been started since."""
    rows = _rows(path, _LAST_MODEL)
    return rows[0][0] if rows else None


def add(path: Path, opened: Callable[[], "Store"], turn: dict[str, Any]) -> None:
    """Store a turn. The store is `opened` only if it is new, old or in trouble.

    A read-only store can still be asked, and keeps the turn only until it is closed.
    """
    result = {name: value for name, value in turn.items() if name not in COLUMNS}
    cells = (*(turn[name] for name in COLUMNS), result)
    row = tuple(it if isinstance(it, str) else json.dumps(it, ensure_ascii=False) for it in cells)
    is_current = _rows(path, "SELECT version_num FROM alembic_version") == [(files.HEAD,)]
    if not is_current or _rows(path, _INSERT, row) is None:
        with opened().write(derived=True) as session:
            session.connection().exec_driver_sql(_INSERT, row)


def recent(store: "Store", limit: int = -1, conversation: str | None = None) -> list[dict[str, Any]]:
    """The latest turns, of one conversation or of all, newest first."""
    where = "" if conversation is None else "WHERE conversation = :conversation"
    query = f"SELECT {', '.join(COLUMNS)}, result FROM turn {where} ORDER BY id DESC LIMIT :limit"
    return [
        row._asdict() | {"choices": json.loads(row.choices)} | json.loads(row.result)
        for row in store.sql(query, {"conversation": conversation, "limit": limit})
    ]


def _rows(path: Path, query: str, values: tuple[str, ...] = ()) -> list[Any] | None:
    """A query's rows, or None if it fails. A store that does not exist is not created."""
    if not path.exists():
        return []
    with suppress(sqlite3.Error), closing(files.connect(path)) as connection:
        return connection.execute(query, values).fetchall()
    return None
