"""Recognising a store and migrating it to this version's schema."""

import logging
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from lsk_tui.errors import LskError
from lsk_tui.store import files
from lsk_tui.text import printable

if TYPE_CHECKING:
    from alembic.config import Config

# The newest revision. Stated here, and checked by a test, so that a current store opens without Alembic.
HEAD = "0004"
SMALLEST_PAGE = 512
APPLICATION_ID = int.from_bytes(b"lsk1")

_PACKAGE = Path(__file__).resolve().parent.parent
MIGRATIONS = _PACKAGE / "migrations" if (_PACKAGE / "migrations").is_dir() else _PACKAGE.parent / "migrations"


def not_a_store(path: Path) -> LskError:
    return LskError(f"{path} is not an lsk store.", "It was left untouched. Name another file with --db.")


def alembic_config() -> "Config":
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


def bring_up_to_date(path: Path) -> None:
    """Create the store, or back it up and upgrade it."""
    if revision_of(path) == HEAD:
        return
    with files.lock(path, "open"):
        revision = revision_of(path)  # another process may have migrated while we waited
        if revision is None:
            migrate(path)
        elif revision != HEAD:
            _upgrade(path, revision)


def revision_of(path: Path) -> str | None:
    """The store's revision, or None for a new file. Any file that this version cannot use is refused."""
    if path.is_file() and 0 < path.stat().st_size < SMALLEST_PAGE:  # SQLite takes one byte for an empty file
        raise not_a_store(path)
    with closing(files.connect(path)) as connection:
        connection.execute("BEGIN")
        if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            if connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
                raise not_a_store(path)
            return None
        revision = str(connection.execute("SELECT version_num FROM alembic_version").fetchone()[0])
    if revision > HEAD:
        raise LskError(
            f"{path} was written by a newer version of lsk.", "It was left untouched. Upgrade lsk to open it."
        )
    return revision


def migrate(path: Path) -> None:
    """Run the revisions that the file lacks, in one transaction."""
    from alembic import command
    from sqlalchemy import NullPool, create_engine

    config = alembic_config()
    # Foreign keys stay off here: rebuilding a table with them on would delete its children.
    engine = create_engine("sqlite://", creator=lambda: files.connect(path), poolclass=NullPool)
    with engine.begin() as connection:
        connection.exec_driver_sql("BEGIN IMMEDIATE")  # without it, DDL would survive a rollback
        connection.exec_driver_sql(f"PRAGMA application_id = {APPLICATION_ID}")
        config.attributes["connection"] = connection
        command.upgrade(config, "head")


def _upgrade(path: Path, revision: str) -> None:
    backup, mode = files.beside(path, f".{revision}.bak"), files.permissions(path)
    for earlier in files.backups(path):
        with suppress(PermissionError):  # it is another user's
            earlier.chmod(files.permissions(earlier) & mode)
    files.copy(path, backup, mode)
    migrate(path)
    message = f"Upgraded {path}. Its backup is {backup}, which you can delete when all works."
    logging.getLogger("lsk_tui").warning("%s", printable(message))
    files.compact(path)
