import json
from pathlib import Path

import numpy as np
import pytest
from sqlalchemy import insert, update

from lsk_tui.assets import embedders
from lsk_tui.events import finish
from lsk_tui.records import digest
from lsk_tui.store import answers, caches, maps, questions, runs, traces, translations
from lsk_tui.store import matrix as stored_matrix
from lsk_tui.store.tables import QuestionRow, TranslationRow, TurnRow
from lsk_tui.workflows.ask import turns
from lsk_tui.workflows.data.managing import confirmation, delete_dataset, forget_conversation
from lsk_tui.workflows.embed import embed
from lsk_tui.workflows.run.managing import delete as delete_run
from tests.support.engines import add_questions, sql
from tests.support.openai_server import serve

VECTOR = np.linspace(0, 1, 8, dtype="<f4")


@pytest.fixture
def answered(lsk, workspace):
    """Runs 1 and 2, on `quiz` and `other`, with made-up embeddings."""
    rows = [f"q{n},{code},{'AB'[n % 2]},Because." for n in range(30) for code in ("en", "de")]
    Path("answers.csv").write_text("\n".join(["id,language,answer,reasoning", *rows]))
    for name in ("quiz", "other"):
        add_questions(workspace, 30, name)
        lsk("import-answers", "answers.csv", "--dataset", name, "--model", "m")
    vectors = np.random.default_rng(0).random((30, 8), dtype=np.float32)
    keys = [digest(workspace.settings.embedder, text) for _, _, text in questions.texts(workspace.store, 1)]
    caches.add_embeddings(workspace.store, dict(zip(keys, map(bytes, vectors), strict=True)))


def test_a_dataset_goes_with_its_runs_and_nothing_else(lsk, workspace, answered, monkeypatch):
    lsk("map", "quiz")
    assert "30 questions" in (asked := confirmation(workspace, "quiz"))
    assert "1 run with 60 answers" in asked
    monkeypatch.setattr("lsk_tui.cli.data.confirm", lambda *_, **__: exit(3))
    lsk("datasets", "--delete", "quiz", code=3)
    with runs.claim(workspace.store, 1):
        assert "at work" in lsk("datasets", "--delete", "quiz", "--yes", code=1).err
    assert sql("SELECT count(*) FROM answer") == [(120,)]
    lsk("datasets", "--delete", "quiz", "--yes")
    tables = ("dataset", "question", "wording", "run", "answer", "map", "reply")
    assert [sql(f"SELECT count(*) FROM {table}")[0][0] for table in tables] == [1, 30, 30, 1, 60, 0, 1]
    assert "no dataset named" in lsk("datasets", "--delete", "quiz", code=1).err


@pytest.mark.parametrize(
    ("command", "module", "step"),
    [
        (("export", "traces", "quiz", "-o", "out"), traces, "find"),
        (("export", "traces", "quiz", "-o", "out"), traces, "read"),
        (("export", "traces", "quiz", "--format", "html", "-o", "out"), traces, "read"),
        (("export", "map", "quiz", "-o", "out"), maps, "save"),
        (("map", "quiz"), stored_matrix, "read"),
        (("report", "quiz", "--html", "out"), stored_matrix, "read"),
    ],
)
def test_a_run_deleted_meanwhile_is_an_error_and_no_file(
    lsk, workspace, answered, monkeypatch, command, module, step
):
    real = getattr(module, step)
    monkeypatch.setattr(
        module, step, lambda *args, **options: delete_run(workspace, 1) or real(*args, **options)
    )
    error = lsk(*command, code=1).err
    assert "was deleted" in error or "no run 1" in error
    assert not list(Path().glob("*out*"))


def test_a_dataset_deleted_during_its_export_is_an_error(lsk, workspace, monkeypatch):
    add_questions(workspace, 2)
    real = questions.everything
    monkeypatch.setattr(
        questions, "everything", lambda *args: delete_dataset(workspace, "quiz") or real(*args)
    )
    assert "was deleted" in lsk("export", "questions", "quiz", "-o", "out", code=1).err
    assert not list(Path().glob("*out*"))


def test_a_forgotten_conversation_is_in_no_file(lsk, workspace, tiny, monkeypatch):
    monkeypatch.setattr(embedders, "obtain", lambda *_: iter(()))
    monkeypatch.setattr(embedders, "encode", lambda _, texts: np.array([VECTOR * len(t) for t in texts]))
    secret = "Is my zanzibar diagnosis serious ?"
    add_questions(workspace, 2, german=False)
    with serve() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        lsk("translate", "quiz", "-l", "de", "-t", "openai")
        finish(embed(workspace, [text for _, _, text in questions.texts(workspace.store, 1)]))
        kept = sql("SELECT * FROM translation"), sql("SELECT * FROM embedding")
        for question in (secret, "What is the capital of France ?"):
            lsk("ask", question, "-m", tiny, "--max-tokens", 4, "-l", "de", "-t", "openai")
    finish(embed(workspace, [secret]))
    sql("VACUUM INTO 'lsk.db.0001.bak'")

    def traces_left():
        data = b"".join(path.read_bytes() for path in Path().glob("lsk.db*") if path.is_file())
        return [mark in data for mark in (b"zanzibar", b"rabiznaz", (VECTOR * len(secret)).tobytes())]

    assert traces_left() == [True] * 3
    forget_conversation(workspace, turns.history(workspace)[1].conversation)
    assert traces_left() == [False] * 3
    assert [turn.question for turn in turns.history(workspace)] == ["What is the capital of France ?"]
    assert (sql("SELECT * FROM translation"), sql("SELECT * FROM embedding")) == kept


def test_a_deleted_dataset_leaves_the_caches_maps_and_history(lsk, workspace, answered):
    secret = "Is my zanzibar diagnosis serious ?"
    workspace.store.execute(update(QuestionRow).filter_by(id=1).values(text=secret))
    shared = questions.by_ids(workspace.store, [2])[0].text  # `other` asks it too
    entry = {"translator": "t", "source_language": "en", "language": "de", "text": "[]"}
    rows = [TranslationRow(key=it, source=json.dumps([it]), **entry) for it in (secret, shared)]
    translations.add(workspace.store, rows)
    caches.add_embeddings(workspace.store, {digest(workspace.settings.embedder, secret): VECTOR.tobytes()})
    answers.add_replies(workspace.store, [answers.Reply("pilot", "end", "", secret)])
    routed = {"decision": {"neighbours": [{"question": secret}]}}
    turn = TurnRow(conversation="c", model="m", question="Why?", result=routed)
    workspace.store.execute(insert(TurnRow).values(turn.model_dump()))
    lsk("export", "map", "quiz", "-o", "quiz.lskmap")
    lsk("import-map", "quiz.lskmap", "--name", "imported")
    assert "go too: imported" in confirmation(workspace, "quiz")
    sql("VACUUM INTO 'lsk.db.0004.bak'")
    assert b"zanzibar" in Path("lsk.db.0004.bak").read_bytes()

    delete_dataset(workspace, "quiz")
    data = b"".join(path.read_bytes() for path in Path().glob("lsk.db*") if path.is_file())
    assert (b"zanzibar" in data, VECTOR.tobytes() in data) == (False, False)
    assert sql("SELECT key FROM translation") == [(shared,)]
    counts = [sql(f"SELECT count(*) FROM {table}")[0][0] for table in ("map", "turn", "embedding")]
    assert counts == [0, 1, 30]
