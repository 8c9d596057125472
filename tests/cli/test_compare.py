import json
from pathlib import Path

import pytest

from lsk_tui.analysis.statistics import holm
from lsk_tui.store import runs
from tests.support import study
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
    assert [run["adjusted_p"] for run in found["runs"]] == holm(raw)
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
    assert out.splitlines()[1] == "Does routing help? Too few questions to tell in 1 of 1 run."
    assert "Held-out accuracy in %" in out and "With reasoning minus without" in out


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
