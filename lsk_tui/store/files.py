"""The store's file and those beside it: connecting, locking, backing up and migrating.

This uses sqlite3 alone where it can, since SQLAlchemy is slow to load.
"""

import glob
import logging
import os
import sqlite3
import stat
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from lsk_tui.errors import LskError
from lsk_tui.text import printable

if TYPE_CHECKING:
    from filelock import BaseFileLock

BUSY_SECONDS = 120
STEPS_BETWEEN_SIGNALS = 500_000
# The newest revision. Stated here, and checked by a test, so that a current store opens without Alembic.
HEAD = "0004"
SMALLEST_PAGE = 512
APPLICATION_ID = int.from_bytes(b"lsk1")
_PACKAGE = Path(__file__).resolve().parent.parent
MIGRATIONS = _PACKAGE / "migrations" if (_PACKAGE / "migrations").is_dir() else _PACKAGE.parent / "migrations"


def connect(path: Path) -> sqlite3.Connection:
    """A connection that begins no transaction by itself, and whose queries Ctrl-C can interrupt."""
    uri = path.absolute().as_uri()
    if is_read_only(path):
        # To read, SQLite would create files beside the store. It has no need to if nobody is writing.
        uri += "?mode=ro" if is_in_use(path) else "?mode=ro&immutable=1"
    connection = sqlite3.connect(uri, BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True)
    connection.set_progress_handler(lambda: 0, STEPS_BETWEEN_SIGNALS)  # only Python code notices a signal
    return connection


def is_read_only(path: Path) -> bool:
    """Whether the store exists, and either it or its folder cannot be written to."""
    return path.is_file() and not all(os.access(it, os.W_OK) for it in (path, path.resolve().parent))


def is_in_use(path: Path) -> bool:
    """Whether a program has the store open for writing, or crashed while it had."""
    return any(beside(path, ending).exists() for ending in ("-wal", "-journal"))


def beside(path: Path, ending: str) -> Path:
    return Path(f"{path.resolve()}{ending}")


def permissions(path: Path) -> int:
    return stat.S_IMODE(path.stat().st_mode)


def lock(path: Path, name: str) -> "BaseFileLock":
    """A lock in the store's folder of locks, which is open to those who may use the store."""
    from filelock import FileLock

    mode = permissions(path)
    with suppress(FileExistsError):
        beside(path, "-locks").mkdir()
        beside(path, "-locks").chmod(mode | (mode & 0o444) >> 2)  # whoever may read it may enter it
    return FileLock(beside(path, "-locks") / name, mode=mode, thread_local=False)


def backups(path: Path) -> list[Path]:
    """The copies that upgrades made, beside the store or beside the link to it."""
    ending = ".[0-9][0-9][0-9][0-9].bak"
    found = (it.parent.glob(glob.escape(it.name) + ending) for it in (path, path.resolve()))
    return sorted({backup.resolve() for some in found for backup in some})


def copy(path: Path, target: Path, mode: int = 0o600) -> None:
    """Copy the store into a file that is at no moment open to more users than `mode` allows."""
    target.unlink(missing_ok=True)
    target.touch(0o600)
    try:
        with closing(connect(path)) as connection:
            connection.execute("VACUUM INTO ?", (str(target),))
    except BaseException:
        target.unlink()
        raise
    target.chmod(mode)


def compact(path: Path) -> None:
    """Rewrite the file and empty its WAL, so that nothing deleted is left in either."""
    with closing(connect(path)) as connection:
        try:
            connection.execute("VACUUM")
        except sqlite3.OperationalError as error:
            raise LskError(
                f"What was deleted may still be in the unused parts of {path}: {error}.",
                "To clear them, run `VACUUM` on it with `sqlite3`. That needs twice its size in free space.",
            ) from error
        deadline = time.monotonic() + BUSY_SECONDS
        while connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:  # it was busy
            if time.monotonic() > deadline:
                raise LskError(f"What was deleted stays in {path} until the program that reads it ends.")
            time.sleep(0.05)


def not_a_store(path: Path) -> LskError:
    return LskError(f"{path} is not an lsk store.", "It was left untouched. Name another file with --db.")


def bring_up_to_date(path: Path) -> None:
    """Create the store, or back it up and upgrade it."""
    if revision_of(path) == HEAD:
        return
    with lock(path, "open"):
        revision = revision_of(path)  # another process may have migrated while we waited
        if revision is None:
            migrate(path)
        elif revision != HEAD:
            backup, mode = beside(path, f".{revision}.bak"), permissions(path)
            for earlier in backups(path):
                with suppress(PermissionError):  # it is another user's
                    earlier.chmod(permissions(earlier) & mode)
            copy(path, backup, mode)
            migrate(path)
            message = f"Upgraded {path}. Its backup is {backup}, which you can delete when all works."
            logging.getLogger("lsk_tui").warning("%s", printable(message))
            compact(path)


def revision_of(path: Path) -> str | None:
    """The store's revision, or None for a new file. Any file that this version cannot use is refused."""
    if path.is_file() and 0 < path.stat().st_size < SMALLEST_PAGE:  # SQLite takes one byte for an empty file
        raise not_a_store(path)
    with closing(connect(path)) as connection:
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
    from alembic.config import Config
    from sqlalchemy import NullPool, create_engine

    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    # Foreign keys stay off here: rebuilding a table with them on would delete its children.
    engine = create_engine("sqlite://", creator=lambda: connect(path), poolclass=NullPool)
    with engine.begin() as connection:
        connection.exec_driver_sql("BEGIN IMMEDIATE")  # without it, DDL would survive a rollback
        connection.exec_driver_sql(f"PRAGMA application_id = {APPLICATION_ID}")
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
