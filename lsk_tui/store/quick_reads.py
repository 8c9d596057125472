"""What a plain `lsk ask` needs of the store. It uses sqlite3 alone, since SQLAlchemy is slow to load."""

import json
import sqlite3
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from lsk_tui.store import files, schema

_LAST_MODEL = """
    SELECT coalesce(json_extract(result, '$.model_source'), model) FROM turn
    WHERE created_at >= (SELECT coalesce(max(created_at), '') FROM run) ORDER BY id DESC LIMIT 1
"""


def may_hold_maps(path: Path) -> bool:
    """Whether the store has a map. An unreadable one may, so that opening it says what is wrong."""
    try:
        return bool(_value(path, "SELECT 1 FROM map"))
    except sqlite3.Error:
        return True


def last_model(path: Path) -> str | None:
    """The model that was asked last, unless a run has been started since."""
    try:
        return _value(path, _LAST_MODEL) or None
    except sqlite3.Error:
        return None


def add_turn(path: Path, row: Mapping[str, object]) -> bool:
    """Store a turn if the store is current and has no trouble, and say whether that was so."""
    values = [it if isinstance(it, str) else json.dumps(it, ensure_ascii=False) for it in row.values()]
    try:
        if _value(path, "SELECT version_num FROM alembic_version") != schema.HEAD:
            return False
        with closing(files.connect(path)) as connection, connection:
            connection.execute(
                f"INSERT INTO turn ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", values
            )
    except sqlite3.Error:
        return False
    return True


def _value(path: Path, query: str) -> Any:
    if not path.exists():
        return None
    with closing(files.connect(path)) as connection:
        row = connection.execute(query).fetchone()
    return row and row[0]
