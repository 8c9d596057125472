import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlmodel import SQLModel

from lsk_tui.errors import LskError
from lsk_tui.store import caches, database, files
from lsk_tui.store.database import Store
from tests.support.engines import add_questions, sql

NEXT = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "next", {head!r}

def upgrade():
    with op.batch_alter_table("dataset", recreate="always") as table:
        table.add_column(sa.Column("added", sa.String()))
    {more}
"""


def with_another_migration(monkeypatch, more=""):
    folder = Path(shutil.copytree(files.MIGRATIONS, "migrations")).absolute()
    (folder / "versions" / "next.py").write_text(NEXT.format(head=files.HEAD, more=more))
    monkeypatch.setattr(files, "MIGRATIONS", folder)
    monkeypatch.setattr(files, "HEAD", "next")


def test_the_migrations_make_the_tables_that_the_code_expects(workspace):
    assert ScriptDirectory(files.MIGRATIONS).get_current_head() == files.HEAD
    with workspace.store.read() as session:
        assert compare_metadata(MigrationContext.configure(session.connection()), SQLModel.metadata) == []


def test_a_migration_backs_up_first_and_keeps_child_rows(workspace, monkeypatch):
    add_questions(workspace, 5)
    old = files.HEAD
    with_another_migration(monkeypatch)
    Store(Path("lsk.db")).close()
    assert sql("SELECT count(*), (SELECT count(*) FROM wording), added FROM question, dataset") == [
        (5, 5, None)
    ]
    with closing(sqlite3.connect(f"lsk.db.{old}.bak")) as backup:
        assert backup.execute("SELECT count(*), version_num FROM question, alembic_version").fetchall() == [
            (5, old)
        ]


def test_a_failed_migration_changes_nothing(workspace, monkeypatch):
    add_questions(workspace, 5)
    before = sql("SELECT sql FROM sqlite_master"), sql("SELECT * FROM alembic_version")
    with_another_migration(monkeypatch, "raise RuntimeError")
    with pytest.raises(RuntimeError):
        Store(Path("lsk.db"))
    assert (sql("SELECT sql FROM sqlite_master"), sql("SELECT * FROM alembic_version")) == before


def someone_elses_database():
    with closing(sqlite3.connect("lsk.db")) as connection:
        connection.execute("CREATE TABLE alembic_version (version_num)")


def a_newer_store():
    Store(Path("lsk.db")).close()
    with closing(sqlite3.connect("lsk.db")) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Path("lsk.db").write_text("id,question\n" * 50), "is not an lsk store"),
        (lambda: Path("lsk.db").write_text("x"), "is not an lsk store"),
        (someone_elses_database, "is not an lsk store"),
        (a_newer_store, "newer version of lsk"),
    ],
)
def test_a_file_that_is_not_ours_to_open_is_left_untouched(lsk, make, message):
    make()
    before = Path("lsk.db").read_bytes()
    assert message in lsk("runs", code=1).err
    assert Path("lsk.db").read_bytes() == before


def test_a_full_database_is_a_clear_error(workspace):
    with pytest.raises(LskError, match="disk is full"), workspace.store.write() as session:
        session.connection().exec_driver_sql("PRAGMA max_page_count = 1")
        session.connection().exec_driver_sql("INSERT INTO embedding VALUES ('k', zeroblob(1000000))")


def test_a_write_takes_in_what_its_own_thread_does_meanwhile_and_no_other(workspace):
    store = workspace.store
    with pytest.raises(RuntimeError), store.write(), ThreadPoolExecutor() as other:
        caches.add_embeddings(store, {"k": b"v"})
        assert caches.embeddings(store, ["k"]) == {"k": b"v"}
        assert other.submit(caches.embeddings, store, ["k"]).result() == {}
        raise RuntimeError
    assert caches.embeddings(store, ["k"]) == {}


def test_a_network_file_system_gets_no_wal(workspace, tmp_path, monkeypatch, lsk, tiny):
    add_questions(workspace, 2)
    assert sql("PRAGMA journal_mode") == [("wal",)]
    workspace.store.close()
    mounts = [
        SimpleNamespace(mountpoint="/", fstype="ext4"),
        SimpleNamespace(mountpoint=str(tmp_path), fstype="nfs4"),
    ]
    monkeypatch.setattr(database.psutil, "disk_partitions", lambda all: mounts)
    lsk("answer", "quiz", "-m", tiny, "-l", "en,de", "--no-reasoning")
    assert sql("PRAGMA journal_mode") == [("delete",)]
    assert sql("SELECT count(*) FROM answer") == [(4,)]
    assert not database.on_network_file_system(tmp_path.with_name(tmp_path.name + "-beside"))
