from dataclasses import replace

import numpy as np
import pytest

from benchmarks.simulation import World, store_run
from lsk_tui.analysis.routing import training
from lsk_tui.analysis.routing.results import ReportOptions
from lsk_tui.analysis.routing.study import usual_folds
from lsk_tui.datasets.splits import side
from lsk_tui.errors import LskError
from lsk_tui.events import finish
from lsk_tui.records import digest
from lsk_tui.store import answers, caches, questions, runs
from lsk_tui.store.answers import Cell, Reply
from lsk_tui.workflows.results import maps
from lsk_tui.workflows.results.report import build_report
from tests.support import study as made_up
from tests.support.matrices import EXPERTS, written
from tests.support.pages import headline

SMALL = replace(EXPERTS, groups=100, group_size=4, languages=4, expert=0.95, others=0.35, english=0.5)


def report_on(ws, run, **options):
    return finish(build_report(ws, run, ReportOptions(**{"experiments": False} | options)))


@pytest.fixture
def customs(workspace):
    """The made-up study, with random vectors in place of the embedder's."""
    study = made_up.fill(workspace.store, 54, ("en", "zh", "ar"))
    vectors = World(groups=54, group_size=1).draw(0)[0].vectors
    rows = questions.by_ids(workspace.store, study.question_ids)
    keys = [digest(workspace.settings.embedder, row.text) for row in rows]
    caches.add_embeddings(workspace.store, dict(zip(keys, map(bytes, vectors), strict=True)))
    return study


def test_rates_by_language(workspace, customs):
    runs.change(workspace.store, customs.run.id, languages=["en", "zh", "ar", "de"])
    report = report_on(workspace, runs.get(workspace.store, customs.run.id))
    chinese = report.languages["zh"]
    turns = [turn for turn in range(1, 55) if turn % 27 != 13]
    assert (chinese.asked, chinese.missing) == (52, {"untranslated": 2})
    assert chinese.unanswered == pytest.approx(sum(turn % 17 == 9 for turn in turns) / 52)
    assert chinese.cut_off == pytest.approx(sum(turn % 11 == 5 for turn in turns) / 52)
    assert chinese.in_language == pytest.approx(sum(turn % 13 != 7 for turn in turns) / 52)
    assert (chinese.letter_mass, chinese.disagrees) == (pytest.approx(0.97), 0)
    assert (report.languages["de"].accuracy, report.languages["de"].missing) == (None, {"not-asked": 54})
    assert report.missing == 58
    assert "3 of the paper's 16 languages." in report.paper_differences


def test_countries_and_the_models_picks(workspace, customs):
    assert "llm-selected" in report_on(workspace, customs.run).left_out
    for index, question in enumerate(customs.question_ids):
        reply = Reply(key=f"pick {index}", finish="stop", text="", prompt="")
        answers.add_pick(workspace.store, customs.run.id, question, "zh" if index else None, reply)
    report = report_on(workspace, customs.run, folds=2)
    assert report.picks == {"zh": 53, "none": 1}
    assert report.methods["llm-selected"].languages == {"zh": 51, "en": 3}
    # Eight questions are about China and eight about Algeria, of which one has no Arabic translation.
    assert report.methods["country"].languages == {"en": 39, "zh": 8, "ar": 7}


def test_a_heat_map_cell_counts_the_questions_that_it_opens(workspace):
    matrix = written(["AAB", "B.B", "BBA", "BBA", "B-A"], ["BAB"], angles=[0, 1, 90, 91, 92, 3])
    report = report_on(workspace, store_run(workspace, matrix), clusters=2)
    north, east = report.clusters
    keys = [row.key for row in questions.by_ids(workspace.store, east.question_ids)]
    assert keys == ["000000", "000001", "000005"]
    assert {code: (cell.right, cell.count) for code, cell in north.cells.items()} == {
        "en": (0, 3),
        "de": (0, 3),
        "fr": (3, 3),
    }
    assert (north.expert, east.cells["de"].count, east.held_out["de"].accuracy) == ("fr", 1, 1)


def test_another_k_fits_no_router_again_but_a_new_answer_does(workspace, monkeypatch):
    run = store_run(workspace, SMALL.draw(1)[0])
    fits, fit = [], training.fit_subject
    monkeypatch.setattr(training, "fit_subject", lambda *arguments: fits.append(1) or fit(*arguments))
    first, second = report_on(workspace, run), report_on(workspace, run, clusters=3)
    assert (len(first.clusters), len(second.clusters), len(fits)) == (12, 3, 1)
    assert first.methods["lsk"] != second.methods["lsk"]
    question = first.clusters[0].training_ids[0]
    answers.add(workspace.store, [(Cell(run_id=run.id, question_id=question, language="en"), None)])
    assert report_on(workspace, run).languages["en"].unanswered == pytest.approx(1 / 400)


def test_reasoning_is_compared_with_the_run_without_it_whichever_is_reported(workspace):
    direct = store_run(workspace, written(["BAB"] * 8, ["BAB"] * 2), reasoning=False)
    reasoned = store_run(workspace, written(["AAB"] * 8, ["AAB", "BAB", "AAA"]))
    for run, other in ((reasoned, direct), (direct, reasoned)):
        effect = report_on(workspace, run, experiments=True).reasoning_effect
        assert (effect.other_run, effect.questions) == (other.id, 10)
        assert {code: gain.value for code, gain in effect.languages.items()} == {"en": 0.9, "de": 0, "fr": 0}
        assert (effect.methods["english"].value, effect.methods["best-language"].value) == (0.5, -0.5)


def test_a_map_transfers_to_a_model_with_other_languages(workspace):
    matrix = SMALL.draw(1)[0]
    source = finish(maps.build_map(workspace, store_run(workspace, matrix)))
    target = store_run(workspace, replace(matrix, languages=("en", "ar", "zh", "de")), model="other")
    report = report_on(workspace, target, map=source.name)
    assert (report.transfer.shared, report.questions, report.verdict.finding) == (0, 80, "helps")
    assert set(report.methods["auto"].languages) == {"en", "ar", "de"}
    assert report.methods["auto"].fallbacks == 0
    assert report.methods["cascade"].accuracy >= report.methods["auto"].accuracy - 0.05
    with_folds = report_on(workspace, target, map=source.name, folds=5)
    assert (with_folds.transfer.shared, with_folds.questions) == (320, 80)


def test_questions_shared_with_another_dataset_stay_out_of_the_test_with_their_groups(workspace):
    matrix = written(["AAB"] * 4, ["AAB"] * 4)
    finish(maps.build_map(workspace, store_run(workspace, matrix), name="first"))
    texts = np.array(["a", "b", "c", "d", "  Q001", "e", "f", "q007"], object)
    groups = np.array(list("abcdeefg"), object)
    run = store_run(
        workspace,
        replace(matrix, texts=np.array([t.strip() for t in texts], object), groups=groups),
        "second",
    )
    report = report_on(workspace, run, map="first")
    assert (report.transfer.shared, report.questions) == (2, 2)
    flipped = store_run(workspace, replace(matrix, test=~matrix.test), "third")
    with pytest.raises(LskError, match="trained on every question"):
        report_on(workspace, flipped, map="first")


@pytest.mark.parametrize(
    ("matrix", "questions_tested", "folds"),
    [
        (written(["AAB"]), 0, None),
        (written([], ["AAB"]), 0, None),
        (written(["AAB", "B-A", "..A"]), 3, 3),
        (written([], ["A..", ".B."]), 0, 2),
        (written(["-"], ["-"], languages=("sw",)), 1, None),
        (written(["A.."] * 25, [".BA"] * 3), 0, None),
    ],
)
def test_tiny_and_ragged_runs_get_a_report(workspace, lsk, matrix, questions_tested, folds):
    report = report_on(workspace, store_run(workspace, matrix), experiments=True)
    assert (report.questions, report.folds) == (questions_tested, folds)
    assert report.verdict.finding in ("too-few", "one-language")
    assert (headline(report) in lsk("report", "simulated").out) == (len(matrix.languages) > 1)
    assert "NaN" not in lsk("report", "simulated", "--json", "--clustering", "hdbscan").out


def test_every_question_is_tested_unless_someone_chose_the_split(workspace):
    matrix = written(["AAB", "BAB"] * 15)
    drawn = replace(matrix, test=np.array([side(group, 0, 0.2) == "test" for group in matrix.groups]))
    run, tested = store_run(workspace, drawn), int(drawn.test.sum())

    def held_out(run, **options):
        report = report_on(workspace, run, heat_map=False, **options)
        return report.folds, report.questions

    assert held_out(run) == (5, 30)
    assert held_out(run, folds=1) == (None, tested)
    assert held_out(run, map=finish(maps.build_map(workspace, run)).name) == (None, tested)
    assert held_out(store_run(workspace, replace(matrix, test=matrix.ids < 9), "own")) == (None, 9)
    runs.change(workspace.store, run.id, settings={"limit": 30, "test": tested})
    assert held_out(runs.get(workspace.store, run.id)) == (None, tested)


def test_a_large_run_gets_fewer_folds():
    assert [usual_folds(size) for size in (10, 3000, 5000, 10_000, 100_000)] == [5, 5, 3, 2, 2]


def test_a_run_with_no_answers_says_so(workspace):
    with pytest.raises(LskError, match="has no answers yet"):
        report_on(workspace, store_run(workspace, written(["..."])))


def test_a_map_is_reused_until_its_answers_or_settings_change(workspace):
    run = store_run(workspace, written(["AAB"] * 6, ["AAB"]))
    first = finish(maps.build_map(workspace, run, given=ReportOptions(clusters=2)))
    assert finish(maps.current_map(workspace, run)).created_at == first.created_at
    question = questions.ids_by_key(workspace.store, run.dataset_id)["000000"]
    answers.add(workspace.store, [(Cell(run_id=run.id, question_id=question, language="en"), None)])
    redone = maps.open_map(finish(maps.current_map(workspace, run)))
    assert (redone.route(np.array([1.0, 0.0])).language, len(redone.themes)) == ("de", 2)
    assert (
        len(maps.open_map(finish(maps.build_map(workspace, run, given=ReportOptions(clusters=3)))).themes)
        == 3
    )
    assert [row.name for row in maps.list_maps(workspace)] == ["simulated-simulated"]


def test_no_map_is_made_from_test_questions(workspace):
    with pytest.raises(maps.NoTrainingQuestionsError):
        finish(maps.build_map(workspace, store_run(workspace, written([], ["AAB"]))))
