"""Recognising a store and migrating it to this version's schema."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import BaseFileLock, FileLock

from lsk_tui.errors import LskError

if TYPE_CHECKING:
    from alembic.config import Config

# The newest revision. Stated here, and checked by a test, so that a current store opens without Alembic.
HEAD = "0003"
SMALLEST_PAGE = 512
APPLICATION_ID = int.from_bytes(b"lsk1")

_PACKAGE = Path(__file__).resolve().parent.parent
MIGRATIONS = _PACKAGE / "migrations" if (_PACKAGE / "migrations").is_dir() else _PACKAGE.parent / "migrations"


def not_a_store(path: Path) -> LskError:
    return LskError(f"{path} is not an lsk store.", "It was left untouched. Name another file with --db.")


def lock_file(store: Path, name: str) -> Path:
    real = store.resolve()
    return real.with_name(f"{real.name}-locks") / name


def opening_lock(store: Path) -> BaseFileLock:
    return FileLock(lock_file(store, "open"))


def alembic_config() -> "Config":
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


def bring_up_to_date(path: Path, timeout: float) -> None:
    if _revision(path, timeout) == HEAD:
        return
    with opening_lock(path):
        revision = _revision(path, timeout)  # another process may have migrated while we waited
        if revision != HEAD:
            _migrate(path, revision, timeout)


def _revision(path: Path, timeout: float) -> str | None:
    """The store's revision, or None for a new file."""
    if path.is_file() and 0 < path.stat().st_size < SMALLEST_PAGE:  # SQLite takes one byte for an empty file
        raise not_a_store(path)
    with closing(sqlite3.connect(path, timeout=timeout)) as connection:
        connection.execute("BEGIN")
        if connection.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID:
            return str(connection.execute("SELECT version_num FROM alembic_version").fetchone()[0])
        if connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
            raise not_a_store(path)
    return None


def _migrate(path: Path, revision: str | None, timeout: float) -> None:
    from alembic import command
    from alembic.script import ScriptDirectory
    from sqlalchemy import URL, NullPool, create_engine

    config = alembic_config()
    if revision is not None:
        if revision not in {step.revision for step in ScriptDirectory.from_config(config).walk_revisions()}:
            raise LskError(
                f"{path} was written by a newer version of lsk.",
                "It was left untouched. Upgrade lsk to open it.",
            )
        _back_up(path, path.with_name(f"{path.name}.{revision}.bak"))

    # Foreign keys stay off here: rebuilding a table with them on would delete its children.
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": timeout, "isolation_level": None},
        poolclass=NullPool,
    )
    with engine.begin() as connection:
        connection.exec_driver_sql("BEGIN IMMEDIATE")  # without it, DDL would survive a rollback
        connection.exec_driver_sql(f"PRAGMA application_id = {APPLICATION_ID}")
        config.attributes["connection"] = connection
        command.upgrade(config, "head")


def _back_up(path: Path, backup: Path) -> None:
    with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(backup)) as target:
        source.backup(target)
