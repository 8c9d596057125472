from dataclasses import replace

import numpy as np
import pytest

from benchmarks.simulation import World
from lsk_tui.analysis.matrix import MISSING
from lsk_tui.analysis.routing import map_file
from lsk_tui.analysis.routing.study import Study
from lsk_tui.analysis.routing.verdict import judge
from tests.support.matrices import map_of, written
from tests.support.pages import verdict_on

# Arabic hurts in Algeria; Bengali, German and Spanish help at home.
LOCAL = World(groups=240, languages=5, others=0.35, local=(0.3, 0.7, 0.7, 0.7), sparse=True, shared=0.1)


@pytest.mark.parametrize("sparse", [True, False])
def test_auto_learns_where_the_local_language_helps(sparse):
    matrix = replace(LOCAL, sparse=sparse).draw(1)[0]
    study = Study.of(matrix, 5)
    assert judge(study, {}).finding == "helps"
    assert study.result("best-language").languages == {"en": len(matrix)}
    found = map_file.decode(map_file.encode(map_of(matrix)), "file")
    routes = {it: found.route(None, f"What is eaten in {it}?") for it in ("Spain", "Algeria", "Mexico")}
    assert {it: route.language for it, route in routes.items()} == {
        "Spain": "es",
        "Algeria": "en",
        "Mexico": "es",
    }
    assert (routes["Spain"].place, routes["Mexico"].place_questions) == ("ES", 0)
    assert routes["Spain"].languages["es"] == pytest.approx(0.7, abs=0.07)
    assert found.needs_vector("What is eaten in Japan?") != sparse


def test_the_report_credits_what_the_map_would_choose():
    matrix = LOCAL.draw(2)[0]
    study, found = Study.of(matrix), map_of(matrix)
    chosen = [found.route(None, text).language for text in study.held_out.texts]
    assert [matrix.languages[column] for column in study.outcome("auto").first] == chosen
    assert set(chosen) == {"en", "bn", "de", "es"}


def test_no_method_learns_the_place_from_which_cells_exist():
    matrix = replace(LOCAL, local=(0.9,) * 4).draw(3)[0]
    study = Study.of(replace(matrix, texts=np.array([f"Question {it}?" for it in matrix.ids], object)), 5)
    assert {"majority", "lsk-top3", "country"} <= set(study.left_out())
    for name in set(study.names()) - {"oracle"}:
        assert study.result(name).languages == {"en": len(matrix)}, name
        assert study.result(name).calls == 1


def test_a_country_that_only_a_field_gives_is_not_credited_to_auto():
    matrix = replace(LOCAL, local=(0.9,) * 4).draw(3)[0]
    own = {int(row): matrix.languages[1 + matrix.present[row, 1:].argmax()] for row in matrix.ids}
    unnamed = replace(matrix, texts=np.array([f"Question {it}?" for it in matrix.ids], object))
    study = Study.of(unnamed, named={"country": own})
    verdict = judge(study, {})
    assert verdict.finding != "helps"
    assert "name no place" in verdict_on(study)


def test_a_language_left_out_of_one_place_is_not_general():
    matrix = replace(LOCAL, sparse=False, local=(0.5,) * 7, languages=8, others=0.8).draw(4)[0]
    matrix.letters[matrix.places == "DZ", 1:7] = MISSING
    assert np.flatnonzero(replace(matrix).general).tolist() == [0, 7]


def test_a_language_that_answered_a_part_of_the_questions_is_not_the_best():
    study = Study.of(written(["BA"] * 40 + ["A."] * 40 + ["B."] * 40, ["AB", "BA"], languages=("en", "th")))
    assert study.result("best-language").languages == {"en": 2}


def test_a_map_from_a_few_questions_gives_no_advice_and_gets_no_credit():
    matrix = written(["BAB"] * 4, ["BAB"], angles=[0, 1, 2, 3, 1])
    assert not map_of(matrix).route(matrix.vectors[0]).advises
    assert Study.of(matrix).result("auto").languages == {"en": 1}


def test_short_answers_are_not_voted_on_and_the_source_need_not_be_english():
    matrix = written(["AAB"] * 40, ["ABB"], languages=("de", "en", "fr"))
    matrix = replace(matrix, choices=0 * matrix.choices, source="de")
    assert Study.of(matrix).names() == ["source", "best-language", "lsk", "auto", "oracle"]
    assert map_of(matrix).route(matrix.vectors[0]).language == "de"
