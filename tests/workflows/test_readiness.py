"""A dry run, the doctor, a grid and the run itself agree on what is lacking."""

import json
import subprocess
import sys
from pathlib import Path

from lsk_tui.events import finish
from lsk_tui.store import questions, translations
from lsk_tui.store.tables import WordingRow
from lsk_tui.workflows.data.stored import sample_ids
from lsk_tui.workflows.readiness import Readiness, check_runs
from lsk_tui.workflows.spec import RunSpec
from tests.support import argos
from tests.support.engines import FARBEN, add_questions

GRID = 'models = "qwen3-8b"\nlanguages = "en,de"\n'


def test_a_dry_run_names_the_embedder_that_was_asked_for(lsk, workspace):
    add_questions(workspace, 3)
    found = lsk("run", "quiz", "-m", "qwen3-8b", "-l", "en,de", "--embedder", "a/b", "--dry-run", "--json")
    assert json.loads(found.out)["missing"] == ["qwen3-8b", "embedder:a/b"]


def test_a_translator_that_the_run_refuses_is_named_by_every_check(lsk, workspace):
    add_questions(workspace, 3, german=False)
    Path("grid.toml").write_text(f'{GRID}datasets = "quiz"\ntranslator = "openai"')
    run = "quiz", "-m", "qwen3-8b", "-l", "en,de", "-t", "openai"
    for said in (
        lsk("answer", *run, code=1).err,
        lsk("run", *run, "--dry-run").out,
        lsk("doctor", *run, code=1).out,
        lsk("grid", "grid.toml", "--dry-run").out,
        lsk("grid", "grid.toml", code=1).err,
    ):
        assert "needs an API key" in said


def test_the_doctor_checks_the_questions_that_a_grid_asks(lsk, workspace):
    add_questions(workspace, 60, german=False)
    argos.install(workspace.settings, "en", "de")
    asked = sample_ids(workspace, dataset := questions.dataset(workspace.store, "quiz"), 8, 6)
    assert set(asked) != set(sample_ids(workspace, dataset, 8))
    german = {"language": "de", "translator": translations.DATASET, "question": "Was?", "choices": [*FARBEN]}
    translations.add(workspace.store, [WordingRow(question_id=row, **german) for row in asked])
    Path("grid.toml").write_text(f'{GRID}datasets = [{{ name = "quiz", train = 2, test = 6 }}]')
    assert "quiz in de: Nothing to translate." in lsk("doctor", "--grid", "grid.toml", code=1).out


def test_only_a_run_fetches_a_missing_judge(lsk, workspace, monkeypatch):
    monkeypatch.setenv("LSK_OFFLINE", "1")
    add_questions(workspace, 3)
    run = "quiz", "-m", "qwen3-8b", "-l", "en,de", "--judge"
    assert "smollm3-3b" in json.loads(lsk("run", *run, "smollm3-3b", "--dry-run", "--json").out)["missing"]
    assert "lsk pull smollm3-3b" in lsk("doctor", *run, "smollm3-3b", code=1).out
    assert "smollm3-3b is not in" in lsk("answer", *run, "smollm3-3b", code=1).err
    assert "no model called nobody" in lsk("run", *run, "nobody", "--dry-run", code=1).err
    assert "judge: It runs on a server" in lsk("doctor", *run, "big@http://127.0.0.1:1", code=1).out


def test_a_run_that_takes_anothers_translations_needs_no_translator(workspace):
    add_questions(workspace, 3, german=False)
    spec = RunSpec(dataset="quiz", model="qwen3-8b", languages=("en", "de"))
    like = spec.but(wordings={"de": "openai:gpt@1"})
    assert "argos-en-de" in Readiness.of(finish(check_runs(workspace, [spec]))).missing
    assert "argos-en-de" not in Readiness.of(finish(check_runs(workspace, [like]))).missing


def test_the_doctor_and_an_estimate_load_neither_scipy_nor_the_report():
    code = "import sys, lsk_tui.workflows.doctor, lsk_tui.workflows.run.estimate; print(*sys.modules)"
    loaded = set(subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split())
    assert "sqlalchemy" in loaded
    assert not loaded & {"scipy", "lsk_tui.workflows.results.maps"}
