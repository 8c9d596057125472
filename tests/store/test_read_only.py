"""A store that cannot be written to. The tests may run as root, so the permission check is replaced."""

import json
import os
import shutil
from pathlib import Path

import pytest

from lsk_tui.store import answers, caches, files, runs, translations
from lsk_tui.store.database import Store
from lsk_tui.store.tables import TranslationRow
from tests.store.test_released import RELEASED
from tests.support.engines import add_questions


def forbid_writing(monkeypatch, path):
    real, closed = os.access, Path(path).resolve()
    monkeypatch.setattr(
        files.os,
        "access",
        lambda it, mode: real(it, mode) and (Path(it).resolve(), mode) != (closed, os.W_OK),
    )


@pytest.mark.parametrize(("revision", "closed"), [(files.HEAD, "."), ("0001", "lsk.db")])
def test_it_can_be_read_and_refuses_writes(lsk, monkeypatch, revision, closed):
    before = Path(shutil.copy(RELEASED / f"{revision}.db", "lsk.db")).read_bytes()
    forbid_writing(monkeypatch, closed)
    assert "toy-model" in lsk("runs").out
    assert "q11" in lsk("traces", "customs", "-s", "hauptstadt").out
    assert "German" in lsk("report", "customs").out
    for command in (("runs", "--delete", 1, "--yes"), ("import-map", RELEASED / "2.lskmap", "--name", "new")):
        assert "read-only" in lsk(*command, code=1).err
    assert list(Path().glob("lsk.db*")) == [Path("lsk.db")]
    assert Path("lsk.db").read_bytes() == before


def test_the_caches_work_without_changing_it(monkeypatch):
    before = Path(shutil.copy(RELEASED / f"{files.HEAD}.db", "lsk.db")).read_bytes()
    forbid_writing(monkeypatch, ".")
    store = Store(Path("lsk.db"))
    caches.add_embeddings(store, {"key": b"vector"})
    caches.add_file_hash(store, "model.gguf", "1", "0")
    entry = {"translator": "t", "source_language": "en", "language": "de", "source": "[]", "text": "[]"}
    translations.add(store, [TranslationRow(key="new", **entry)])
    assert list(translations.cached(store, ["new"])) == ["new"]
    assert answers.cells(store, 1)
    store.close()
    assert Path("lsk.db").read_bytes() == before


def test_a_reader_sees_what_the_owner_is_writing(workspace, lsk, monkeypatch):
    add_questions(workspace, 3)
    with runs.claim(workspace.store, 1):
        forbid_writing(monkeypatch, ".")
        assert "quiz" in lsk("datasets").out
        assert runs.is_claimed(Store(Path("lsk.db")), 1)


def test_it_can_be_asked(lsk, tiny, monkeypatch):
    before = Path(shutil.copy(RELEASED / f"{files.HEAD}.db", "lsk.db")).read_bytes()
    forbid_writing(monkeypatch, "lsk.db")
    monkeypatch.setattr("sys.stdin", None)
    asked = lsk("ask", "What is the capital of France ?", "-m", tiny, "--max-tokens", 4, "-l", "en", "--json")
    assert json.loads(asked.out)["language"] == "en"
    assert Path("lsk.db").read_bytes() == before
