import json
import re
import struct
from pathlib import Path

import pytest

from benchmarks.simulation import store_run
from lsk_tui.analysis.statistics import holm
from lsk_tui.events import finish
from lsk_tui.records import Question, Wording, digest
from lsk_tui.store import caches, runs
from lsk_tui.workflows.data.importing import import_questions
from tests.support import scripted, study
from tests.support.bundles import stand_in_assets
from tests.support.matrices import written
from tests.support.pages import Page

LANGUAGES = ("en", "de", "zh")


@pytest.fixture
def stored(workspace):
    """On customs: a (1), b (2), a small trial of a (3), a without reasoning (4). On rites: b (5)."""
    store = workspace.store
    first = study.fill(store, 60, LANGUAGES, model="a")
    for model, size in (("b", 60), ("trial", 10), ("direct", 60)):
        study.add_run(store, first.dataset, first.question_ids[:size], LANGUAGES, model=model)
    runs.change(store, 3, model="a", model_id="a")
    runs.change(store, 4, model="a", model_id="a", reasoning=False)
    for made in (first, study.fill(store, 30, LANGUAGES, dataset="rites", model="b")):
        study.embed_by_topic(workspace, made)


def test_each_models_largest_run_is_compared_as_its_report_has_it(lsk, stored):
    found = json.loads(lsk("compare", "--json", "--folds", 2, "--html", "all.html").out)
    reports = [run["report"] for run in found["runs"]]
    assert [(it["dataset"], it["model"], it["run_id"]) for it in reports] == [
        ("customs", "a", 1),
        ("customs", "b", 2),
        ("rites", "b", 5),
    ]
    alone = json.loads(lsk("report", "rites", "--json", "--folds", 2).out)
    assert reports[2]["methods"] == alone["methods"]
    raw = [it["methods"]["auto"]["difference"]["p_value"] for it in reports]
    assert dict(enumerate(run["adjusted_p"] for run in found["runs"])) == holm(dict(enumerate(raw)))
    page = Page(Path("all.html"))
    assert found["verdict"] in page.text and "corrected for 3 comparisons" in page.text
    assert page.row("rites")[1:3] == ["b", "30"]
    accuracies = [f"{100 * method['accuracy']:.1f}" for method in alone["methods"].values()]
    assert page.rows[page.rows.index(["rites", *[""] * len(accuracies)]) + 1] == ["· b", *accuracies]
    assert page.row("lsk")[2].startswith(f"{100 * reports[0]['methods']['lsk']['accuracy']:.1f} (")


@pytest.mark.parametrize(
    ("arguments", "ids"),
    [(["rites"], [5]), (["-m", "a"], [1]), (["--no-reasoning"], [4]), (["--run", 3], [3])],
)
def test_choosing_runs(lsk, stored, arguments, ids):
    assert [
        run["report"]["run_id"] for run in json.loads(lsk("compare", "--json", *arguments).out)["runs"]
    ] == ids


def test_the_text_has_the_verdict_first_and_the_effect_of_reasoning(lsk, stored):
    out = lsk("compare", "-m", "a", "--experiments").out
    assert out.splitlines()[1] == "It is too early to tell whether choosing a language helps."
    assert "% right with each way" in out and "With reasoning minus without" in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-m", "a", "-m", "c"], "no answers from c to compare"),
        (["rites", "--no-reasoning"], "rites has no answers without reasoning"),
        (["--run", 9], "no run 9"),
        (["rites", "--run", 5], "--run names the runs exactly"),
        (["--html", "absent/page.html"], "a folder that exists"),
    ],
)
def test_mistakes_are_named(lsk, stored, arguments, message):
    assert message in lsk("compare", *arguments, code=1).err


def test_an_empty_store_has_nothing_to_compare(lsk):
    assert "There are no answers to compare" in lsk("compare", code=1).err


@pytest.fixture
def versions(workspace):
    """Beside `base`: one that answers alike, one that lost half of its German, and one that lost a little."""
    for model, lost in (("base", 0), ("same", 0), ("broken", 100), ("close", 5)):
        store_run(
            workspace, written(["AB"] * lost + ["AA"] * (200 - lost), languages=("en", "de")), model=model
        )


def gate(lsk, *arguments, code):
    return lsk("compare", "simulated", "--baseline", "base", *arguments, code=code)


def test_the_exit_status_and_the_first_sentence_give_the_decision(lsk, versions):
    for model, code, words in (
        ("same", 0, "same passes: no language lost more than 3 points."),
        ("broken", 3, "broken fails: it lost 50.0 points in German."),
        ("close", 4, "close is undecided: these questions cannot tell whether it lost more than 3 points."),
    ):
        assert gate(lsk, "-m", model, "--max-drop", 3, code=code).out.splitlines()[1].startswith(words)
    assert gate(lsk, code=0).out.splitlines()[1].startswith("broken is worse")


def test_an_undecided_candidate_passes_at_the_loss_that_its_next_step_names(lsk, versions):
    said = gate(lsk, "-m", "close", "--max-drop", 3, code=4).out
    loss = int(re.search(r"accept a loss of up to (\d+) points", said)[1])
    gate(lsk, "-m", "close", "--max-drop", loss, code=0)
    gate(lsk, "-m", "close", "--max-drop", loss - 1, code=4)


def test_the_gate_as_json_and_as_a_page(lsk, versions):
    found = json.loads(gate(lsk, "--max-drop", 3, "--json", "--html", "changes.html", code=3).out)
    assert (found["baseline"], found["verdict"]) == ("base", "fail")
    same, broken, close = found["candidates"]
    assert [it["verdict"] for it in (same, broken, close)] == ["pass", "fail", "undecided"]
    german = broken["languages"]["de"]
    assert (german["value"], german["changed"], german["questions"]) == (-0.5, 0.5, 200)
    assert german["low"] < -0.5 < german["high"] and broken["hurt_most"] == "de"
    page = Page(Path("changes.html"))
    assert "broken fails" in page.text and "routing" not in page.text


def test_unlike_runs_are_refused_by_the_gate_and_named_otherwise(lsk, workspace, versions):
    store_run(workspace, written(["AA"] * 200, languages=("en", "de")), model="direct", reasoning=False)
    refusal = " ".join(gate(lsk, "-m", "direct", "--max-drop", 3, code=1).err.split())
    assert "lsk run simulated --model direct --like 1" in refusal
    assert "direct was not asked as the baseline was" in gate(lsk, "-m", "direct", code=0).out.splitlines()[1]
    assert (
        "were not asked alike"
        in lsk("compare", "-m", "base", "-m", "direct", "--folds", 2).out.splitlines()[1]
    )


def test_mistakes_with_a_baseline_are_named(lsk, versions):
    assert "cannot be checked" in gate(lsk, "--max-drop", 0, code=1).err
    assert "cannot be checked against run 1" in gate(lsk, "-m", "base", code=1).err
    assert "does not test routing" in gate(lsk, "--folds", 2, code=1).err
    assert "on one dataset" in lsk("compare", "--baseline", "base", code=1).err
    assert "Name one with --baseline" in lsk("compare", "--max-drop", 3, code=1).err


def test_a_run_like_the_baseline_gets_its_prompts_and_can_be_checked(lsk, workspace, tiny, monkeypatch):
    stand_in_assets()
    choices = ("1", "2")
    made = [
        Question(f"q{n}", f"Item {n}?", choices, "A", translations={"de": Wording(f"Ding {n}?", choices)})
        for n in range(12)
    ]
    finish(import_questions(workspace, "quiz", made, format="table"))
    vectors = {digest(workspace.settings.embedder, it.question): struct.pack("<2f", 1, 0) for it in made}
    caches.add_embeddings(workspace.store, vectors)
    engine = scripted.install(monkeypatch, lambda request: ("", "A"))
    Path("new.gguf").write_bytes(tiny.read_bytes())
    lsk("answer", "quiz", "-m", tiny, "-l", "en,de", "--no-reasoning", "--scoring", "letter", "--limit", 8)
    before = sorted(map(engine.prompt, engine.asked))
    engine.name, engine.identity, engine.asked = "new", "another", []
    lsk("run", "quiz", "-m", "new.gguf", "--like", 1)
    assert len(before) == 16 and sorted(map(engine.prompt, engine.asked)) == before
    found = json.loads(lsk("compare", "quiz", "--baseline", 1, "--max-drop", 50, "--json").out)
    assert (found["verdict"], found["candidates"][0]["differences"]) == ("pass", {})
    assert "exactly as" in lsk("run", "quiz", "-m", "new.gguf", "--like", 1, "--scoring", "text", code=1).err
