"""The store's file and the files beside it. This uses sqlite3 alone, since SQLAlchemy is slow to load."""

import glob
import os
import sqlite3
import stat
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from lsk_tui.errors import LskError

if TYPE_CHECKING:
    from filelock import BaseFileLock

BUSY_SECONDS = 120
STEPS_BETWEEN_SIGNALS = 500_000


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
