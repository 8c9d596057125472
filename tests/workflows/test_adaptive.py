"""`--adaptive`, on a scripted model whose expert language follows the question's subject."""

import json
import random
import re
from itertools import count
from pathlib import Path

import numpy as np
import pytest

import lsk_tui
from lsk_tui.analysis.routing import adaptive
from lsk_tui.events import Progress, finish
from lsk_tui.records import Question, Wording, digest
from lsk_tui.store import caches, runs
from lsk_tui.workflows.data.importing import import_questions
from lsk_tui.workflows.run.answering import answer
from lsk_tui.workflows.run.managing import delete as delete_run
from lsk_tui.workflows.spec import RunSpec, spec_of
from tests.support import argos, scripted
from tests.support.bundles import stand_in_assets
from tests.support.engines import sql

CODES = ("en", "de", "es", "fr", "it")
SIZE = 500
OPTIONS = ("-l", ",".join(CODES), "--no-reasoning", "--scoring", "letter", "--adaptive")


def text(number, code="en"):
    return f"Item {number} {code} {digest(number)[:12]}?"


def add(ws, name="quiz", size=SIZE, held_out=5, shipped=CODES[1:]):
    choices = ("1", "2", "3", "4")
    made = [
        Question(
            f"q{n}",
            text(n),
            choices,
            "ABCD"[n % 4],
            split="test" if n % held_out == held_out - 1 else "train",
            translations={code: Wording(text(n, code), choices) for code in shipped},
        )
        for n in range(size)
    ]
    finish(import_questions(ws, name, made, format="table"))
    vectors = np.eye(8)[np.arange(size) % 3] + np.random.default_rng(0).normal(0, 0.1, (size, 8))
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype("<f4")
    caches.add_embeddings(
        ws.store, {digest(ws.settings.embedder, text(n)): vectors[n].tobytes() for n in range(size)}
    )


def expert(request):
    found = re.search(r"Item (\d+) (\w\w)", request.messages[-1].content)
    if not request.readout:
        return "German", None
    number, code = int(found[1]), found[2]
    chance = 0.95 if code == CODES[1 + number % 3] else 0.65 if code == "en" else 0.3
    return "", "ABCD"[(number + (random.Random(found[0]).random() > chance)) % 4]


@pytest.fixture
def engine(monkeypatch, workspace, tiny):
    monkeypatch.setattr(adaptive, "FULL_TRAINING", 50)
    monkeypatch.setattr(adaptive, "FULL_HELD_OUT", 20)
    stand_in_assets()
    add(workspace)
    return scripted.install(monkeypatch, expert)


def spec(tiny, **changes):
    values = {"dataset": "quiz", "model": str(tiny), "languages": CODES, "reasoning": False}
    return RunSpec(**values | {"scoring": "letter", "adaptive": True} | changes)


def cells(run_id=1):
    return set(sql("SELECT question_id, language FROM answer WHERE run_id = ?", run_id))


def test_it_saves_calls_says_so_and_compares_languages_on_full_rows(engine, lsk, tiny):
    planned = json.loads(lsk("run", "quiz", "-m", tiny, *OPTIONS, "--dry-run", "--json").out)
    engine.asked.clear()
    ran = lsk("run", "quiz", "-m", tiny, *OPTIONS, "--json")
    report, calls = json.loads(ran.out), len(engine.asked)
    assert calls <= planned["to_answer"] == 70 * 5 + 430 * 2
    assert f"asked {calls:,} of the whole matrix's 2,500 cells, and saved {2500 - calls:,} calls" in ran.err
    assert report["findings"]["adaptive"] == {"calls": calls, "whole": 2500, "skipped": 0}
    assert (report["finding"], report["methods"]["auto"]["questions"]) == ("helps", 100)
    assert report["methods"]["majority"]["questions"] == 20
    assert {gap["questions"] for gap in report["gaps"].values()} == {70}
    assert {(it["asked"], sum(it["missing"].values())) for it in report["languages"].values()} == {(70, 0)}
    assert f"{calls:,}/{calls:,}" in lsk("runs").out
    assert "adaptive" in lsk("runs").out
    assert sql("SELECT status FROM run") == [("done",)]
    shown = " ".join(lsk("report", "quiz").out.split())
    assert "Languages are compared on its 70 questions asked in all of them." in shown
    assert "only the questions that it asked in every language" in lsk("report", "quiz", "--folds", 3).err
    english = report["languages"]["en"]["accuracy"]["value"]
    assert f"{english:.1%}" in lsk("answer", "quiz", "-m", tiny, *OPTIONS).out
    assert len(engine.asked) == calls


@pytest.mark.parametrize("stop", [200, 1150])
def test_a_stopped_run_resumes_to_the_same_cells(engine, workspace, tiny, stop):
    job = answer(workspace, spec(tiny))
    next(
        event
        for event in job
        if isinstance(event, Progress) and event.unit == "answers" and event.done > stop
    )
    job.close()
    stopped = runs.get(workspace.store, 1)
    assert stopped.status == "paused"
    assert finish(answer(workspace, spec_of(stopped))).status == "done"
    resumed, calls = cells(), len(engine.asked)
    assert calls == len(resumed)
    delete_run(workspace, 1)
    assert cells(finish(answer(workspace, spec(tiny))).id) == resumed


def test_a_larger_limit_extends_it_and_a_whole_run_reuses_its_replies(engine, workspace, tiny):
    finish(answer(workspace, spec(tiny, limit=250)))
    before = cells()
    finish(answer(workspace, spec(tiny)))
    after = cells()
    assert finish(answer(workspace, spec(tiny, limit=100))).status == "done"
    assert before < after == cells()
    with lsk_tui.open() as ws:
        run = ws.find_run("quiz")
        assert run.report(experiments=False).methods["auto"].questions == 100
        assert (run.matrix().full.sum(), run.record.total) == (70, len(after))
    assert finish(answer(workspace, spec(tiny, adaptive=False))).id == 2
    assert len(engine.asked) == 5 * SIZE


def test_a_time_limit_shrinks_the_sample_and_still_tests_it(engine, workspace, tiny, monkeypatch):
    monkeypatch.setattr("time.monotonic", lambda ticks=count(): len(engine.asked) + next(ticks) / 1e6)  # noqa: B008
    heard = []
    run = finish(answer(workspace, spec(tiny, seconds=800)), heard.append)
    assert run.status == "paused"
    assert 600 < len(engine.asked) <= 800
    assert any("The time allowed for" in getattr(event, "text", "") for event in heard)
    with lsk_tui.open() as ws:
        report = ws.find_run("quiz").report(experiments=False)
    assert 40 < report.methods["auto"].questions < 100
    assert report.findings.adaptive.skipped is None


def test_only_the_chosen_cells_are_translated(engine, workspace, tiny, lsk):
    add(workspace, "fewer", 200, shipped=("es", "it"))
    lsk("pull", argos.package("en", "de"))
    finish(answer(workspace, spec(tiny, dataset="fewer", languages=("en", "de", "es", "it"))))
    made = set(sql("SELECT question_id, language FROM wording WHERE translator != 'dataset'"))
    assert made == {cell for cell in cells() if cell[1] == "de"}
    assert 70 <= len(made) < 200


def test_grids_and_the_api_take_it(engine, lsk, tiny):
    lines = [f'models = "{tiny}"', 'datasets = "quiz"', f"languages = {list(CODES)}", "reasoning = false"]
    Path("grid.toml").write_text("\n".join([*lines, 'scoring = "letter"', "adaptive = true"]))
    assert "some methods were tested on few questions" in " ".join(lsk("grid", "grid.toml").out.split())
    calls = len(engine.asked)
    with lsk_tui.open() as ws:
        options = {"reasoning": False, "scoring": "letter", "adaptive": True, "llm_selected": True}
        run = ws.run("quiz", model=tiny, languages=CODES, **options)
        assert (run.id, run.findings().adaptive.calls) == (1, calls)
        assert run.report(experiments=False).methods["llm-selected"].questions == 20


def test_it_says_when_it_cannot_help(engine, workspace, lsk, tiny):
    few = lsk("answer", "quiz", "-m", tiny, *OPTIONS[2:], "-l", "en,de", "--limit", 100)
    assert "With so few languages, --adaptive has nothing to leave out." in few.err
    assert len(cells()) == 200
    add(workspace, "unsplit", 100, held_out=1000)
    assert "needs a test split" in lsk("answer", "unsplit", "-m", tiny, *OPTIONS, code=1).err


@pytest.mark.parametrize("name", ["traces.csv", "traces.parquet"])
def test_its_exported_traces_give_the_same_report(engine, lsk, tiny, name, monkeypatch):
    monkeypatch.setattr("lsk_tui.datasets.tables.writing.PARQUET_ROWS", 7)
    ours = json.loads(lsk("run", "quiz", "-m", tiny, *OPTIONS, "--limit", 150, "--json").out)
    lsk("export", "traces", "quiz", "-o", name)
    assert "missing" not in lsk("import-answers", name, "--dataset", "quiz", "-m", "copy").out
    copied = json.loads(lsk("report", "quiz", "-m", "copy", "--json").out)
    assert (copied["gaps"], copied["verdict"]) == (ours["gaps"], ours["verdict"])
    assert {gap["questions"] for gap in copied["gaps"].values()} == {70}
