"""Which run, map and wording is meant, and what a matrix and a map carry."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from benchmarks.simulation import store_run
from lsk_tui.analysis.routing import map_file
from lsk_tui.analysis.routing.results import ReportOptions
from lsk_tui.assets import embedders
from lsk_tui.conditions import Conditions
from lsk_tui.events import finish
from lsk_tui.records import Wording
from lsk_tui.store import answers, questions, runs, translations
from lsk_tui.store.tables import RunRow
from lsk_tui.workflows.ask import routing
from lsk_tui.workflows.ask.wordings import Versions
from lsk_tui.workflows.results import maps, selection
from lsk_tui.workflows.results.report import build_report
from tests.support.engines import COLOURS, add_questions
from tests.support.matrices import written

RELEASED_MAP = Path(__file__).parents[1] / "store/released/1.lskmap"


@pytest.fixture
def large(workspace):
    """A direct run of 40 questions."""
    return store_run(workspace, written(["AAB"] * 36, ["AAB"] * 4), "quiz", "m", reasoning=False)


def another(ws, run, size, **changes):
    values = run.model_dump(exclude={"id", "created_at"}) | {"key": str(len(runs.listed(ws.store)))}
    new = runs.get_or_create(ws.store, RunRow(**values | changes))
    cells = [
        answers.Cell(run_id=new.id, question_id=number + 1, language=code, letter="A", correct=True)
        for number in range(size)
        for code in new.languages
    ]
    answers.add(ws.store, [(cell, None) for cell in cells])
    return new


@pytest.mark.parametrize(
    ("size", "reasoning", "wins"),
    [(1, True, False), (19, False, False), (20, False, True), (20, True, True)],
)
def test_a_new_run_and_its_map_win_only_at_a_comparable_size(workspace, large, size, reasoning, wins):
    new = another(workspace, large, size, reasoning=reasoning)
    for run in (new, large):  # the older run's map is the newer one
        finish(maps.build_map(workspace, run, given=ReportOptions(clusters=1)))
    wanted = new.id if wins else large.id
    assert finish(selection.choose_run(workspace, "quiz", "m")).id == wanted
    assert [run.id for run in finish(selection.choose_runs(workspace))] == [wanted]
    assert selection.last_studied(workspace).id == wanted
    if size != 19:  # a map's size is its training questions
        assert selection.find_map(workspace, "quiz").run_id == wanted
        assert [row.run_id for row in selection.maps_of(workspace, ["m"])] == [wanted]


def test_at_a_comparable_size_reasoning_comes_first_and_is_compared_with_the_newer(workspace, large):
    reasoned = another(workspace, large, 30, reasoning=True)
    newer = another(workspace, large, 35)
    another(workspace, large, 2)
    assert finish(selection.choose_run(workspace, "quiz", "m")).id == reasoned.id
    assert selection.counterpart(workspace, reasoned).id == newer.id


def test_a_trial_of_another_model_does_not_become_the_default(workspace, large):
    Path("models").mkdir()
    for run in (large, another(workspace, large, 9, model="trial", model_id="trial")):
        Path(f"models/{run.model}.gguf").write_bytes(b"GGUF")
        finish(maps.build_map(workspace, run, given=ReportOptions(clusters=1)))
    assert selection.default_model(workspace) == "m"


def test_a_trials_map_yields_to_a_real_one_that_holds_the_question(workspace, large):
    real = maps.open_map(finish(maps.build_map(workspace, large, given=ReportOptions(clusters=1))))
    trial = replace(real, name="trial", origin=replace(real.origin, questions=9))
    assert finish(routing.nearest(workspace, [(trial, "q003"), (real, "q003")])).map is real


def test_a_run_keeps_several_named_maps_and_updates_each_in_its_own_way(lsk, workspace, large):
    lsk("map", "quiz", "--name", "coarse", "-k", 2)
    lsk("map", "quiz", "--name", "fine", "-k", 5)
    assert [it["name"] for it in json.loads(lsk("maps", "--json").out)] == ["fine", "coarse"]
    embedders.folder(workspace.settings, workspace.settings.embedder).mkdir(parents=True)
    first = questions.ids_by_key(workspace.store, large.dataset_id)["000000"]
    answers.add(workspace.store, [(answers.Cell(large.id, first, "en"), None)])
    finish(maps.update_maps(workspace, large, ReportOptions(clusters=3)))
    found = [maps.load_map(workspace, name) for name in ("coarse", "quiz-m-direct", "fine")]
    assert [(len(it.themes), it.outcomes[0, 0]) for it in found] == [(2, 0), (3, 0), (5, 0)]


def test_a_map_records_its_conditions_and_one_without_them_stays_so(workspace, large):
    changes = {"source": "server", "protocol": "paper", "readout": "text-1", "prompt_version": "v7"}
    run = another(workspace, large, 9, translators={"de": "x@1"}, settings={"budgets": {"de": 64}}, **changes)
    maps.export_map(finish(maps.build_map(workspace, run)), Path("a.lskmap"))
    expected = Conditions(**changes, reasoning=False, budgets={"de": 64}, translators={"de": "x@1"})
    assert maps.read_map(Path("a.lskmap")).origin.conditions == expected
    old = maps.read_map(RELEASED_MAP)
    assert old.origin.conditions is None
    again = map_file.decode(map_file.encode(old), "The map")
    assert (again.origin, again.fingerprints, again.languages) == (
        old.origin,
        old.fingerprints,
        old.languages,
    )


def test_the_stored_grade_counts_whatever_the_letter(workspace):
    matrix = written(["-BA"] * 6, ["-BA"] * 2)
    run = store_run(workspace, replace(matrix, correct=np.tile([True, False, False], (8, 1))))
    report = finish(build_report(workspace, run, ReportOptions(experiments=False)))
    assert [it.accuracy.value for it in report.languages.values()] == [1, 0, 0]
    assert {report.methods[name].accuracy for name in ("english", "best-language", "auto", "lsk")} == {1}


def test_ask_takes_the_correction_that_a_run_takes(workspace):
    add_questions(workspace, 1)
    english = Wording("What is the colour of the apple number 0?", COLOURS)
    for text in ("Erste Korrektur?", "Zweite Korrektur?"):
        translations.add_corrections(workspace.store, [(1, "de", Wording(text, ("r", "g", "b", "y")))])
        asked = finish(Versions(workspace, english, "en", None).get("de"))
        assert asked == Wording(text, ("r", "g", "b", "y"))
        assert translations.in_use(workspace.store, {"de": "dataset"}, [1])[1, "de"].question == text
