"""What `ask` must know before its first token. It uses sqlite3 alone, since SQLAlchemy is slow to load."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from lsk_tui.store import files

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


def _value(path: Path, query: str) -> Any:
    if not path.exists():
        return None
    with closing(files.connect(path)) as connection:
        row = connection.execute(query).fetchone()
    return row and row[0]
