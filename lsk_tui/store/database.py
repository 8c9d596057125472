"""Opening the SQLite file, and short transactions on it."""

import json
import sqlite3
import threading
import weakref
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar, TypeVarTuple, overload

import psutil
from sqlalchemy import Connection, NullPool, QueuePool, UpdateBase, event
from sqlalchemy.exc import DBAPIError, NoResultFound
from sqlmodel import Session, col, create_engine, select
from sqlmodel.sql.expression import Select, SelectOfScalar

from lsk_tui.errors import LskError
from lsk_tui.store import files

T = TypeVar("T")
Ts = TypeVarTuple("Ts")
Among = tuple[Any, Iterable[Any]] | None

CHECKPOINT_SECONDS = 1.0
NETWORK_FILE_SYSTEMS = (
    *("nfs", "cifs", "smb", "afs", "afpfs", "9p", "ceph", "lustre", "gpfs", "beegfs"),
    *("glusterfs", "panfs", "wekafs", "ocfs2", "gfs2", "virtiofs", "vboxsf", "fuse.", "webdav"),
)


class Store:
    """One store. Threads may share it; each transaction takes its own connection.

    A read-only store is read in place, until an upgrade or a derived write needs a temporary copy.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.read_only = files.is_read_only(path)
        self._wal = not on_network_file_system(path)
        self._copy: TemporaryDirectory[str] | None = None
        self._copying = threading.Lock()
        with self.explained():
            self._prepare()
        self._engine = create_engine(
            "sqlite://",
            creator=self._connect,
            json_serializer=partial(json.dumps, ensure_ascii=False),  # so that choices can be searched
            # A connection to a read-only store does not notice what its owner writes later, so none is kept.
            **({"poolclass": NullPool} if self.read_only else {"poolclass": QueuePool, "max_overflow": -1}),
        )
        event.listen(self._engine, "begin", _begin)
        self._writer = self._engine.execution_options(lsk_write=True)
        closed = threading.Event()
        self._stop = weakref.finalize(self, closed.set)
        self._checkpointer = threading.Thread(target=_checkpoint, args=(path.absolute(), closed), daemon=True)
        if not self.read_only:
            self._checkpointer.start()

    @contextmanager
    def read(self) -> Iterator[Session]:
        """A consistent view. Rows stay usable after it ends."""
        with self.explained(), Session(self._engine, expire_on_commit=False) as session:
            yield session

    @contextmanager
    def write(self, *, derived: bool = False) -> Iterator[Session]:
        """A transaction that holds the write lock until it ends: keep it short and never yield in it.

        What is `derived` can be worked out again, so a read-only store takes it, and keeps it until closed.
        """
        if derived and self.read_only:
            self._use_copy()
        else:
            self.require_writable()
        with self.explained(), Session(self._writer, expire_on_commit=False) as session, session.begin():
            yield session

    @overload
    def all(self, query: SelectOfScalar[T], among: Among = None) -> list[T]: ...
    @overload
    def all(self, query: Select[*Ts], among: Among = None) -> list[tuple[*Ts]]: ...
    def all(self, query: Any, among: Among = None) -> list[Any]:
        """A query's rows. `among` is a column and any number of values, of which it must have one."""
        parts = (query.where(col(among[0]).in_(chunk)) for chunk in chunks(among[1])) if among else [query]
        with self.read() as session:
            return [row for part in parts for row in session.exec(part)]

    def first(self, query: SelectOfScalar[T]) -> T | None:
        return next(iter(self.all(query.limit(1))), None)

    def sql(self, query: str, values: Any = ()) -> list[Any]:
        """The rows of a query that is written in plain SQL."""
        with self.read() as session:
            return list(session.connection().exec_driver_sql(query, values))

    def execute(self, statement: UpdateBase) -> None:
        with self.write() as session:
            session.exec(statement)

    def require_writable(self) -> None:
        if self.read_only:
            raise _read_only(self.path)

    def close(self) -> None:
        self._stop()
        if not self.read_only:
            self._checkpointer.join()
        self._engine.dispose()
        if self._copy:
            self._copy.cleanup()

    def _prepare(self) -> None:
        if self.read_only:
            if files.revision_of(self.path) != files.HEAD:
                self._use_copy()
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        files.bring_up_to_date(self.path)
        self._set_journal_mode(self.path)

    def _set_journal_mode(self, path: Path) -> None:
        mode = "delete" if on_network_file_system(path) else "wal"
        with closing(files.connect(path)) as connection:
            if connection.execute("PRAGMA journal_mode").fetchone()[0] != mode:
                with files.lock(path, "open"):  # this pragma does not wait for a busy store
                    connection.execute(f"PRAGMA journal_mode = {mode}")

    def _use_copy(self) -> None:
        """From now on, work on a private and up-to-date copy of the read-only store."""
        with self._copying:
            if self._copy is None:
                folder = TemporaryDirectory(prefix="lsk-")
                with self.explained(copy := Path(folder.name, "lsk.db")):
                    files.copy(self.path, copy)
                    files.migrate(copy)
                    self._set_journal_mode(copy)
                self._copy = folder

    def _connect(self) -> sqlite3.Connection:
        connection = files.connect(Path(self._copy.name, "lsk.db") if self._copy else self.path)
        connection.execute("PRAGMA foreign_keys = ON")
        if self._wal:
            connection.execute("PRAGMA synchronous = NORMAL")
        return connection

    @contextmanager
    def explained(self, path: Path | None = None) -> Iterator[None]:
        """Turn the failures that a user can act on into LskError. They concern the store, or this file."""
        try:
            yield
        except NoResultFound as error:
            raise deleted_meanwhile() from error
        except (DBAPIError, sqlite3.Error) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            code = getattr(cause, "sqlite_errorcode", 0)
            if code == sqlite3.SQLITE_INTERRUPT:  # sqlite3 has swallowed the signal's own exception
                raise KeyboardInterrupt from None
            explained = _explain(path or self.path, code)
            if explained is None:
                raise
            raise explained from error


def deleted_meanwhile() -> LskError:
    return LskError("The run or dataset was deleted while this command worked on it.")


def _checkpoint(path: Path, closed: threading.Event) -> None:
    """Keep copying the WAL into the main file. SQLite itself does so only every 4 MB, and on closing."""
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True)) as connection,
    ):
        while True:
            last = closed.wait(CHECKPOINT_SECONDS)
            with suppress(sqlite3.OperationalError):  # a full disk is for the next write to report
                connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
            if last:
                return


def _begin(connection: Connection) -> None:
    # A deferred transaction that later writes fails at once when another process has written meanwhile.
    writes = connection.get_execution_options().get("lsk_write")
    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")


def _explain(path: Path, code: int) -> LskError | None:
    if code == sqlite3.SQLITE_CONSTRAINT_FOREIGNKEY:
        return deleted_meanwhile()
    code &= 0xFF
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        return LskError(
            f"Cannot write to {path}: the disk is full or failing.",
            "Everything stored so far is safe. Free some space and run the same command to resume.",
        )
    if code == sqlite3.SQLITE_NOTADB:
        return files.not_a_store(path)
    if code == sqlite3.SQLITE_CORRUPT:
        return LskError(f"{path} is damaged.", "Restore it from a backup, or try `sqlite3`'s `.recover`.")
    if code == sqlite3.SQLITE_BUSY:
        return LskError(f"Another program keeps {path} locked.", "Close it and try again.")
    if code == sqlite3.SQLITE_READONLY:
        return _read_only(path)
    if code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
        return LskError(f"Cannot open {path}.", "Check its permissions, or name another with --db.")
    return None


def _read_only(path: Path) -> LskError:
    return LskError(
        f"Cannot write to {path}: it or its folder is read-only.",
        "Change the permissions, or copy it and name the copy with --db.",
    )


def get_or_add(session: Session, new: T, **key: str) -> T:
    """The stored row that has this key, or else `new`, stored."""
    session.add(row := session.exec(select(type(new)).filter_by(**key)).first() or new)
    session.flush()
    return row


def on_network_file_system(path: Path) -> bool:
    """Whether WAL is ruled out here: it needs memory that all users of the file share."""
    real = path.resolve()
    mounts = [mount for mount in psutil.disk_partitions(all=True) if real.is_relative_to(mount.mountpoint)]
    nearest = max(reversed(mounts), key=lambda mount: len(mount.mountpoint), default=None)
    return nearest is not None and nearest.fstype.startswith(NETWORK_FILE_SYSTEMS)


def chunks(items: Iterable[T], size: int = 900) -> Iterator[list[T]]:
    """Lists short enough for one `IN (...)` or one short transaction."""
    iterator = iter(items)
    while chunk := list(islice(iterator, size)):
        yield chunk
