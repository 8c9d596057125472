"""Opening the SQLite file, and short transactions on it."""

import json
import sqlite3
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar, TypeVarTuple, cast, overload

import psutil
from pydantic_core import from_json
from sqlalchemy import NullPool, QueuePool, UpdateBase, func
from sqlalchemy.exc import DBAPIError, NoResultFound
from sqlalchemy.orm import Bundle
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
        self._writing = threading.local()
        with self.explained():
            if not self.read_only:
                path.parent.mkdir(parents=True, exist_ok=True)
                files.bring_up_to_date(path)
                _set_journal_mode(path)
            elif files.revision_of(path) != files.HEAD:
                self._use_copy()
        self._engine = create_engine(
            "sqlite://",
            creator=self._connect,
            json_serializer=partial(json.dumps, ensure_ascii=False),  # so that choices can be searched
            json_deserializer=from_json,  # several times quicker than `json.loads`
            # A connection to a read-only store does not notice what its owner writes later, so none is kept.
            **({"poolclass": NullPool} if self.read_only else {"poolclass": QueuePool, "max_overflow": -1}),
        )
        closed = threading.Event()
        self._stop = weakref.finalize(self, closed.set)
        self._checkpointer = threading.Thread(target=_checkpoint, args=(path.absolute(), closed), daemon=True)
        if not self.read_only:
            self._checkpointer.start()

    def read(self) -> AbstractContextManager[Session]:
        """A consistent view. Rows stay usable after it ends."""
        joined = getattr(self._writing, "session", None)
        return nullcontext(joined) if joined else self._transaction("BEGIN")

    @contextmanager
    def write(self, *, derived: bool = False) -> Iterator[Session]:
        """A transaction that holds the write lock until it ends: keep it short and never yield in it.

        Whatever this thread reads or writes meanwhile is part of it.
        What is `derived` can be worked out again, so a read-only store takes it, and keeps it until closed.
        """
        if joined := getattr(self._writing, "session", None):
            yield joined
            return
        if derived and self.read_only:
            self._use_copy()
        else:
            self.require_writable()
        # A deferred transaction that later writes fails at once when another process has written meanwhile.
        with self._transaction("BEGIN IMMEDIATE") as session:
            self._writing.session = session
            try:
                yield session
            finally:
                self._writing.session = None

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

    def execute(self, statement: UpdateBase, rows: Sequence[dict[str, Any]] | None = None) -> None:
        """Run a statement once, or once for each of the rows."""
        if rows is None or rows:
            with self.write() as session:
                session.connection().execute(statement, rows)

    def insert(self, start: str, rows: Iterable[tuple[Any, ...]]) -> None:
        """Finish an `INSERT` with plain values, which is much quicker than through a table's class."""
        with self.write() as session:
            for chunk in chunks(rows, 20_000):
                places = ", ".join("?" * len(chunk[0]))
                session.connection().exec_driver_sql(f"{start} VALUES ({places})", chunk)

    def get_or_add(self, new: T, **key: str) -> T:
        """The stored row that has this key, or else `new`, stored."""
        with self.write() as session:
            session.add(row := self.first(select(type(new)).filter_by(**key)) or new)
            session.flush()
        return row

    def require_writable(self) -> None:
        if self.read_only:
            _raise_if_known(self.path, sqlite3.SQLITE_READONLY)

    def close(self) -> None:
        self._stop()
        if not self.read_only:
            self._checkpointer.join()
        self._engine.dispose()
        if self._copy:
            self._copy.cleanup()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Session]:
        with self.explained(), Session(self._engine, expire_on_commit=False) as session, session.begin():
            session.connection().exec_driver_sql(begin)
            yield session

    def _use_copy(self) -> None:
        """From now on, work on a private and up-to-date copy of the read-only store."""
        with self._copying:
            if self._copy is None:
                folder = TemporaryDirectory(prefix="lsk-")
                with self.explained(copy := Path(folder.name, "lsk.db")):
                    files.copy(self.path, copy)
                    files.migrate(copy)
                    _set_journal_mode(copy)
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
            _raise_if_known(path or self.path, getattr(cause, "sqlite_errorcode", 0))
            raise


class Plain(Bundle[T]):
    """Selects a table's row as a named tuple of some of its columns, which is many times cheaper to build."""

    def __init__(self, record: type[T], table: type) -> None:
        self._record = cast(Any, record)
        super().__init__(record.__name__, *(getattr(table, name) for name in self._record._fields))

    def create_row_processor(self, query: Any, procs: Any, labels: Any) -> Callable[[Any], Any]:
        """As with a table's class, an outer join that finds no row gives None."""
        return lambda row: None if procs[0](row) is None else self._record._make([get(row) for get in procs])


def deleted_meanwhile() -> LskError:
    return LskError("The run or dataset was deleted while this command worked on it.")


def _set_journal_mode(path: Path) -> None:
    mode = "delete" if on_network_file_system(path) else "wal"
    with closing(files.connect(path)) as connection:
        if connection.execute("PRAGMA journal_mode").fetchone()[0] != mode:
            with files.lock(path, "open"):  # this pragma does not wait for a busy store
                connection.execute(f"PRAGMA journal_mode = {mode}")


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


def _raise_if_known(path: Path, code: int) -> None:
    """Raise what one of SQLite's error codes means to a user, if it means anything."""
    if code == sqlite3.SQLITE_CONSTRAINT_FOREIGNKEY:
        raise deleted_meanwhile()
    match code & 0xFF:
        case sqlite3.SQLITE_INTERRUPT:  # sqlite3 has swallowed the signal's own exception
            raise KeyboardInterrupt from None
        case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
            remedy = "Everything stored so far is safe. Free some space and run the same command to resume."
            raise LskError(f"Cannot write to {path}: the disk is full or failing.", remedy)
        case sqlite3.SQLITE_NOTADB:
            raise files.not_a_store(path)
        case sqlite3.SQLITE_CORRUPT:
            raise LskError(f"{path} is damaged.", "Restore it from a backup, or try `sqlite3`'s `.recover`.")
        case sqlite3.SQLITE_BUSY:
            raise LskError(f"Another program keeps {path} locked.", "Close it and try again.")
        case sqlite3.SQLITE_READONLY:
            remedy = "Change the permissions, or copy it and name the copy with --db."
            raise LskError(f"Cannot write to {path}: it or its folder is read-only.", remedy)
        case sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
            raise LskError(f"Cannot open {path}.", "Check its permissions, or name another with --db.")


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


def id_list(ids: Iterable[int]) -> SelectOfScalar[Any]:
    """Any number of ids as one parameter."""
    return select(func.json_each(json.dumps(sorted(ids))).table_valued("value").c.value)
