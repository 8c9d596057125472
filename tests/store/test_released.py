"""What users stored with any release opens whole."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from sqlmodel import SQLModel

from lsk_tui.analysis.routing import map_file
from lsk_tui.assets import argos, embedders, models
from lsk_tui.store import carried, files, questions
from lsk_tui.workflows.ask import turns
from lsk_tui.workflows.bundle import archive
from lsk_tui.workflows.results import maps
from lsk_tui.workflows.workspace import Workspace
from tests.support.bundles import members, tree
from tests.support.engines import sql

RELEASED = Path(__file__).with_name("released")


def released(pattern):
    return pytest.mark.parametrize("path", sorted(RELEASED.glob(pattern)), ids=lambda path: path.name)


def test_the_current_formats_have_their_files():
    assert {f"{files.HEAD}.db", f"{map_file.VERSION}.lskmap", f"{archive.VERSION}.tar"} <= {
        path.name for path in RELEASED.iterdir()
    }


@released("*.db")
def test_a_store_keeps_every_row_and_still_works(path, lsk):
    shutil.copy(path, "lsk.db")
    report = json.loads(lsk("report", "customs", "--json").out)
    assert (report["questions"], list(report["languages"])) == (3, ["en", "de", "zh"])
    (found,) = json.loads(lsk("traces", "customs", "-s", "Hauptstadt", "--tag", "lucky", "--json").out)[
        "traces"
    ]
    assert (found["id"], found["note"]) == ("q11", "Lucky, I think.")
    with Workspace.open() as ws:
        assert [reply.letter for reply in turns.history(ws)[0].replies] == ["A", "B"]
        assert maps.load_map(ws, "customs").origin.questions == 9

    with closing(sqlite3.connect(shutil.copy(path, "old.db"))) as old:
        for (table,) in old.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            if table in SQLModel.metadata.tables:
                rows = old.execute(f'SELECT * FROM "{table}"')
                columns = ", ".join(f'"{column[0]}"' for column in rows.description)
                assert set() < set(rows) <= set(sql(f'SELECT {columns} FROM "{table}"')), table


def test_an_upgrade_drops_the_index_and_names_a_private_backup(lsk, caplog):
    store = Path(shutil.copy(RELEASED / "0003.db", "lsk.db"))
    store.chmod(0o600)
    size = store.stat().st_size
    lsk("runs")
    assert str(Path("lsk.db.0003.bak").resolve()) in caplog.text
    assert [path for path in Path().glob("lsk.db*") if path.stat().st_mode & 0o077] == []
    assert b"trace_search" not in store.read_bytes()
    assert store.stat().st_size < size
    assert sql("PRAGMA freelist_count") == [(0,)]


@released("*.db")
@pytest.mark.parametrize(
    ("command", "gone"),
    [
        (("runs", "--delete", 1), ["daily life", "Lucky, I think", "Which language?"]),
        (("datasets", "--delete", "customs"), ["daily life", "breakfast", "Hauptstadt", "首都", "Reis"]),
    ],
)
def test_what_is_deleted_leaves_the_store_and_its_backup(path, lsk, command, gone):
    shutil.copy(path, "lsk.db")
    lsk("runs")
    for name in ("lsk.db", *Path().glob("*.bak")):
        with closing(sqlite3.connect(name)) as connection, connection:
            connection.execute("DELETE FROM turn")  # its replies have the study's words
    lsk(*command, "--yes")
    data = b"".join(it.read_bytes() for it in Path().glob("lsk.db*") if it.is_file())
    assert [text for text in gone if text.encode() in data] == []
    for backup in Path().glob("*.bak"):
        with closing(sqlite3.connect(backup)) as connection:
            assert connection.execute("SELECT * FROM trace_terms").fetchall() == []
        assert ("customs" in lsk("datasets", "--db", backup).out) == (command[0] == "runs")


@released("*.lskmap")
def test_a_map_file_still_routes(path, lsk, workspace):
    lsk("import-map", path)
    found = maps.load_map(workspace, "customs")
    route = found.route(found.clusters.centres[0])
    assert route.inside
    assert set(route.languages) == {"en", "de", "zh"}
    assert route.neighbours[0].question.startswith("Which ")


@released("*.tar")
def test_a_bundle_installs_whole(path, lsk, workspace):
    assert "already here" not in lsk("bundle", "install", path).out
    inside, settings = members(path), workspace.settings
    assert tree("models") == {name[7:]: data for name, data in inside.items() if name.startswith("models/")}
    assert models.require(settings, "tiny").on_disk
    assert embedders.on_disk(settings, settings.embedder)
    assert [package.name for package in argos.installed(settings)] == ["argos-en-de"]

    header, *lines = map(json.loads, inside["datasets/1.jsonl"].splitlines())
    dataset = questions.dataset(workspace.store, "customs")
    assert dataset.model_dump(include=set(header)) == header
    stored = list(carried.entries(workspace.store, dataset.id, None))
    assert stored == [carried.CarriedQuestion.model_validate(line) for line in lines]
    assert (len(stored), sum(len(question.translations) for question in stored)) == (12, 25)
    assert "Welcher Sport?" in lsk("export", "translations", "customs", "-l", "de").out

    found = maps.load_map(workspace, "customs")
    assert set(found.route(found.clusters.centres[0]).languages) == {"en", "de", "zh"}
    assert lsk("bundle", "install", path).out.count("already here") == 5
