from dataclasses import replace

import pytest

from lsk_tui.analysis.comparison import side_by_side
from lsk_tui.analysis.statistics import holm
from lsk_tui.present.comparison import cautions, headline, label
from tests.support.pages import made_up_report as report


def test_holm_agrees_with_a_worked_example():
    # In order: 4 x 0.005, 3 x 0.01, 2 x 0.03, and 1 x 0.04 raised to the one before it.
    adjusted = holm({"a": 0.01, "b": 0.04, "c": 0.03, "d": 0.005})
    assert adjusted == pytest.approx({"a": 0.03, "b": 0.06, "c": 0.06, "d": 0.02})
    assert holm({"a": 0.6, "b": 0.7}) == {"a": 1.0, "b": 1.0}
    assert holm({}) == {}


def test_a_single_run_keeps_its_verdict():
    (run,) = side_by_side([report(p=0.04)]).runs
    assert (run.finding, run.adjusted_p) == ("helps", 0.04)


def test_a_gain_that_passes_only_alone_is_taken_back():
    comparison = side_by_side([report("a", p=0.001), report("b", p=0.04), report("c", "no-gain", p=1.0)])
    assert [run.finding for run in comparison.runs] == ["helps", "too-few", "no-gain"]
    assert [run.adjusted_p for run in comparison.runs] == pytest.approx([0.003, 0.08, 1.0])
    assert headline(comparison) == (
        "Choosing a language for each question helps in 1 of 3 runs. "
        "Choosing a language for each question does not help in 1 of 3 runs. "
        "It is too early to tell whether choosing a language helps in 1 of 3 runs."
    )
    assert [caution.partition(" says")[0] for caution in cautions(comparison)] == [
        "b on customs: Its own report"
    ]


def test_a_small_p_value_makes_no_claim_that_the_report_did_not():
    assert side_by_side([report(finding="no-gain", p=1e-9)]).runs[0].finding == "no-gain"


def test_runs_with_nothing_to_test_do_not_count():
    untested = [report("b", "one-language", languages=["en"]), report("c", "too-few", methods={})]
    comparison = side_by_side([report("a", p=0.04), *untested])
    assert [run.adjusted_p for run in comparison.runs] == [0.04, None, None]
    assert comparison.tests == 1
    assert "differ in their questions or languages" in next(cautions(comparison))


def test_a_language_without_answers_makes_no_test():
    comparison = side_by_side([report("a", p=0.04), report("b", "one-language", p=1.0)])
    assert [(run.finding, run.adjusted_p) for run in comparison.runs] == [
        ("helps", 0.04),
        ("one-language", None),
    ]


def test_a_comparison_repeats_the_warnings_of_each_report():
    findings = replace(report().findings, stale={"de": 3}, unsound={"de": {"empty": 0.5}})
    stale, unsound = cautions(side_by_side([report(findings=findings)]))
    assert "has since changed for 3 answers in German" in stale
    assert unsound.startswith("toy on customs: The German score cannot be trusted")


def test_runs_of_one_model_are_told_apart():
    reports = [report(run_id=1), report(run_id=2), report(run_id=3, reasoning=False)]
    comparison = side_by_side(reports)
    assert [label(comparison, run) for run in comparison.runs] == [
        "toy (run 1)",
        "toy (run 2)",
        "toy (direct)",
    ]
