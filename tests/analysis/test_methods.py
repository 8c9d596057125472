from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from benchmarks.simulation import World
from lsk_tui.analysis.matrix import language_accuracy, language_order
from lsk_tui.analysis.routing import methods
from lsk_tui.analysis.routing.study import Study
from tests.support.matrices import written


def right(study, name):
    return study.outcome(name).right.tolist()


def test_the_papers_method_on_an_example_worked_by_hand():
    # Near 0 degrees en gets 2 of 4, de 3 and fr 1. Near 90 degrees en gets 3, de 0 and fr 4.
    # So the experts are de and fr, while overall en and fr tie at 5 and English wins the tie.
    east, north = ["AAB", "AAB", "BAA", "BBB"], ["ABA", "ABA", "ABA", "BBA"]
    test = ["BAB", "ABA", "BBA", "ABC", "CAA"]
    angles = [0, 2, 4, 6, 84, 86, 88, 90, 10, 44, 46, 80, 170]
    study = Study.of(written(east + north, test, angles=angles)).clustered("kmeans", 2)

    assert right(study, "lsk") == [True, False, True, False, True]
    assert study.result("lsk").languages == {"fr": 3, "de": 2}
    assert right(study, "english") == right(study, "best-language") == [False, True, False, True, False]
    assert right(study, "majority") == [False, True, False, True, True]
    assert right(study, "lsk-top3") == [False, True, False, False, True]  # A, B, C goes to the expert
    assert right(study, "oracle") == [True] * 5
    lsk = study.result("lsk")
    assert (lsk.accuracy, lsk.calls, lsk.tokens) == (0.6, 1, pytest.approx((2 * 20 + 3 * 30) / 5))
    assert lsk.difference.value == pytest.approx(0.2)
    assert (study.result("majority").calls, study.result("majority").tokens) == (3, 60)


def test_a_tie_in_a_cluster_goes_to_the_better_language_overall():
    matrix = written(["AAA", "AAA", "BBA", "BAA"], ["BBA"], angles=[0, 1, 90, 91, 2])
    assert Study.of(matrix).clustered("kmeans", 2).result("lsk").languages == {"fr": 1}


def test_best_language_is_chosen_on_training_rows():
    study = Study.of(written(["BAB"] * 3, ["ABB"] * 9))
    assert (study.result("best-language").accuracy, study.result("english").accuracy) == (0, 1)


@pytest.mark.parametrize("relabelling", list(permutations(range(4)))[5::9])
def test_no_method_favours_a_letter(relabelling):
    matrix = World(groups=40, languages=4, english=0.4, others=0.4).draw(1)[0]
    new = np.array(relabelling)
    other = replace(matrix, key=new[matrix.key], letters=new[matrix.letters])
    first, second = Study.of(matrix), Study.of(other)
    for name in set(methods.ALL) - set(first.left_out()):
        assert right(first, name) == right(second, name), name


def test_a_missing_cell_falls_back_and_an_unanswered_one_is_wrong():
    study = Study.of(written(["AAB", "ABB", "AAB"], [".AB", "-AA", "..A"]))
    assert right(study, "best-language") == right(study, "english") == [True, False, True]
    assert study.result("english").fallbacks == 2
    assert right(study, "majority") == [True, True, True]
    assert study.result("majority").calls == 2


def test_languages_are_compared_on_shared_questions():
    # German had only the easy questions, on which it is worse than English.
    matrix = written(["AA"] * 32 + ["AB"] * 8 + ["B."] * 40, languages=("en", "de"))
    assert language_accuracy(matrix.correct, matrix.present) == pytest.approx([0.5, 0.3], abs=1e-3)


def test_languages_with_no_shared_question_keep_their_own_accuracy():
    matrix = written(["A.", "B.", ".A", ".A"], languages=("en", "de"))
    assert language_accuracy(matrix.correct, matrix.present) == pytest.approx([0.5, 1], abs=1e-3)


def test_a_language_with_a_few_lucky_cells_is_not_the_best():
    matrix = written(["BAB"] * 2 + ["A.B"] * 40)
    assert language_order(matrix.correct, matrix.present).tolist() == [0, 2, 1]


def test_told_languages_fall_back_to_english_and_a_pick_costs_a_call():
    named = {"country": {2: "fr", 3: "ko"}, "llm-selected": {2: "de", 3: None, 4: "fr"}}
    study = Study.of(written(["BAB"] * 2, ["BBA", "ABB", "ABB"]), named=named)
    assert right(study, "country") == [True, True, True]
    assert right(study, "llm-selected") == [False, True, False]
    assert (study.result("country").calls, study.result("llm-selected").calls) == (1, 2)
    assert study.left_out() == {}


def test_methods_that_the_data_cannot_support_are_left_out_with_a_reason():
    matrix = written(["AB"] * 2, ["AB"] * 2, languages=("de", "fr"))
    reasons = Study.of(matrix, named={"llm-selected": {2: "de"}}).left_out()
    assert list(reasons) == ["english", "majority", "country", "llm-selected", "lsk-top3"]
    assert "only 1 of the 2" in reasons["llm-selected"]


def test_folds_hold_out_every_group_once_and_whole():
    matrix = World(groups=30, uneven=True).draw(2)[0]
    study = Study.of(matrix, 4)
    assert sorted(study.held_out.ids) == sorted(matrix.ids)
    for trial in study.trials:
        assert not set(trial.test.groups) & set(trial.training.rows.groups)
        assert len(trial.test) + len(trial.training.rows) == len(matrix)
