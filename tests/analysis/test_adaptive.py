from dataclasses import replace

import numpy as np
import pytest

from benchmarks.adaptive import gain
from benchmarks.simulation import World, asked_adaptively
from lsk_tui.analysis.routing import adaptive
from lsk_tui.analysis.routing.candidates import Beliefs
from lsk_tui.analysis.routing.study import Study
from lsk_tui.analysis.routing.training import Training
from lsk_tui.analysis.routing.verdict import judge

EXPERTS = World(groups=300, languages=12, english=0.6, expert=0.85, shared=0.1)


@pytest.fixture(scope="module")
def pair():
    whole = EXPERTS.draw(1)[0]
    return whole, asked_adaptively(whole, 1)


def test_most_of_the_gain_comes_from_a_part_of_the_calls(pair):
    whole, asked = pair
    assert asked.present.sum() < 0.36 * whole.present.sum()
    assert gain(asked, whole) > 0.85 * gain(whole, whole) > 0.15
    assert judge(Study.of(asked), {}).finding == "helps"


def test_the_verdict_uses_every_held_out_question_and_other_methods_the_full_rows(pair):
    whole, asked = pair
    study = Study.of(asked)
    sizes = {name: study.result(name).questions for name in study.names()}
    assert sizes["auto"] == sizes["best-language"] == whole.test.sum()
    assert sizes["majority"] == sizes["oracle"] == sizes["cascade"] == adaptive.FULL_HELD_OUT
    assert asked.present[asked.test & ~asked.full].sum(axis=1).max() == 2
    assert not study.leaves_out_chosen


def test_folds_hold_out_only_full_rows(pair):
    study = Study.of(pair[1], 3)
    assert len(study.held_out) == pair[1].full.sum()
    assert study.leaves_out_chosen


def test_no_held_out_answer_decides_what_is_asked(pair):
    whole, asked = pair
    flipped = replace(whole, correct=whole.correct ^ whole.test[:, None])
    assert np.array_equal(asked_adaptively(flipped, 1).chosen, asked.chosen)


def test_a_finished_run_asks_nothing_more(pair):
    assert not adaptive.next_cells(pair[1], np.zeros(len(pair[1]), bool), 1).any()


def test_a_round_fits_its_beliefs_once(pair, monkeypatch):
    fits, fit = [], Beliefs.__init__
    monkeypatch.setattr(Beliefs, "__init__", lambda self, rows: fits.append(rows) or fit(self, rows))
    waiting = ~pair[1].full & (pair[1].group_numbers % 4 == 0)
    begun = replace(pair[1].only(~waiting[:, None]), chosen=pair[1].chosen & ~waiting[:, None])
    assert adaptive.next_cells(begun, waiting, 1).any()
    assert len(fits) == 1


def test_a_language_is_not_flattered_by_being_asked_where_it_is_the_expert(pair):
    train = pair[1].take(~pair[1].test)
    plain = train.correct.sum(axis=0) / train.present.sum(axis=0)
    overall, order = Training(train).standing
    assert plain[1:7].mean() > 0.64
    assert overall[1:7].mean() == pytest.approx(0.5 + 0.35 / 6, abs=0.04)
    assert order[0] == 0


def test_it_stops_early_where_there_is_nothing_to_find():
    whole = World(groups=6000, group_size=1, english=0.65).draw(1)[0]
    asked = asked_adaptively(whole, 1)
    assert (~asked.test).sum() < 0.7 * (~whole.test).sum()
    assert judge(Study.of(asked), {}).finding == "no-gain"


def test_local_cells_are_asked_beside_the_chosen_ones():
    whole = World(groups=200, languages=6, english=0.6, local=(0.9, 0.9), shared=0.1).draw(1)[0]
    columns = np.arange(6)
    whole = whole.only((columns != 1) | (whole.places == "DZ")[:, None])
    asked = asked_adaptively(whole, 1)
    assert np.array_equal(asked.present[:, 1], asked.places == "DZ")
    assert Study.of(asked).result("auto").questions == whole.test.sum()


def test_a_larger_sample_keeps_the_full_rows_of_a_smaller_one():
    test = np.arange(20_000) % 5 == 0
    large = adaptive.full_rows(test, 16)[1]
    assert np.array_equal(adaptive.full_rows(test[:4000], 16)[1], large[:4000])
    assert large.mean() == pytest.approx(1 / 16, abs=0.001)
    assert adaptive.full_rows(test, 2)[1].all()
