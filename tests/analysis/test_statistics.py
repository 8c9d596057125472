from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from benchmarks.calibration import Design, calibrate
from benchmarks.simulation import World
from lsk_tui.analysis import statistics
from lsk_tui.analysis.routing.study import Study


def test_independent_questions_get_the_exact_binomial_interval():
    estimate = statistics.accuracy(np.arange(1000) < 700, np.arange(1000))
    exact = stats.binomtest(700, 1000).proportion_ci()
    assert (estimate.low, estimate.high) == pytest.approx(exact, abs=2e-4)


def test_repeating_each_question_in_its_group_adds_no_certainty():
    right = np.arange(40) < 25
    once = statistics.accuracy(right, np.arange(40))
    repeated = statistics.accuracy(right.repeat(10), np.arange(40).repeat(10))
    assert (repeated.low, repeated.high) == pytest.approx((once.low, once.high))


def test_a_difference_is_a_paired_t_test_on_groups():
    rng = np.random.default_rng(0)
    first, second = (rng.random((2, 12, 200)) < rng.uniform(0.2, 0.8, (2, 12, 1))).reshape(2, -1)
    gain = statistics.difference(first, second, np.arange(12).repeat(200))
    paired = stats.ttest_rel(first.reshape(12, -1).mean(axis=1), second.reshape(12, -1).mean(axis=1))
    assert (gain.low, gain.high) == pytest.approx(paired.confidence_interval(), abs=1e-3)
    assert gain.p_value == pytest.approx(paired.pvalue, abs=5e-3)


def test_a_perfect_score_on_few_questions_or_one_group_is_not_certain():
    assert statistics.accuracy(np.ones(5, bool), np.arange(5)).low < 0.5
    one_group = statistics.difference(np.ones(50, bool), np.zeros(50, bool), np.zeros(50, int))
    assert (one_group.low, one_group.high, one_group.p_value) == (-1, 1, 1)


def test_folds_widen_the_interval_only_of_a_choice_that_could_have_gone_otherwise():
    def widening(world, name="best-language"):
        study = Study.of(world.draw(1)[0], 5)
        plain = statistics.accuracy(study.outcome(name).right, study.held_out.group_numbers)
        corrected = study.accuracy(name)
        return (corrected.high - corrected.low) / (plain.high - plain.low)

    assert widening(World()) == pytest.approx(1.5, abs=0.03)
    assert widening(World(english=0.8)) == 1
    assert widening(World(expert=0.95), "auto") == 1


@pytest.mark.parametrize("folds", [None, 5])
def test_the_chosen_languages_interval_covers_the_truth_with_errors_shared_in_groups(folds):
    world = World(groups=60, group_size=10, shared=0.5, dimensions=2)
    estimates = [Study.of(world.draw(seed)[0], folds).accuracy("best-language") for seed in range(200)]
    assert np.mean([estimate.low <= 0.5 <= estimate.high for estimate in estimates]) >= 0.93


def test_no_gain_is_claimed_where_there_is_none():
    shares = calibrate(replace(World(), groups=60), Design(), datasets=30)
    assert shares["claims"] <= 0.05
    assert shares["auto gain"] >= 0.93
