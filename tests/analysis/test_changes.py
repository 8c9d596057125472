import numpy as np
import pytest

from benchmarks.gate import LIMIT, answers, verdict
from lsk_tui.analysis.changes import change_of, language_change

COUNT = 400
ROWS = np.arange(COUNT)


def losing(lost, groups=ROWS):
    return answers(np.arange(COUNT) >= lost, groups)


def judged(candidate, topics=None):
    baseline = dict.fromkeys(("en", "de", "fr"), losing(0))
    return change_of("new", 2, candidate, baseline, LIMIT, topics or dict.fromkeys(range(COUNT), ""), {})


@pytest.mark.parametrize(
    ("losses", "wrong", "most"),
    [
        ([LIMIT, 0, 0, 0], {"pass"}, 0.05),
        ([LIMIT] * 4, {"fail"}, 0.05),
        ([0] * 4, {"fail", "undecided"}, 0.1),
    ],
)
def test_the_gate_keeps_its_error_rates(losses, wrong, most):
    random = np.random.default_rng(1)
    assert np.mean([verdict(random, losses, 3000, 0.15, 1) in wrong for _ in range(150)]) <= most


def test_a_few_unchanged_answers_do_not_pass():
    few = answers(np.ones(30, bool), np.arange(30))
    found = language_change(few, few, LIMIT, 1)
    assert (found.value, found.verdict) == (0, "undecided")
    enough = answers(np.ones(30 + found.more_questions, bool), np.arange(30 + found.more_questions))
    assert language_change(enough, enough, LIMIT, 1).verdict == "pass"


def test_related_questions_that_change_together_count_as_one():
    assert language_change(losing(40), losing(0), LIMIT, 1).verdict == "fail"
    assert language_change(losing(40, ROWS // 40), losing(0, ROWS // 40), LIMIT, 1).verdict == "undecided"
    alone = language_change(losing(40, ROWS * 0), losing(0, ROWS * 0), LIMIT, 1)
    assert (alone.low, alone.high, alone.verdict) == (-1, 1, "undecided")


def test_a_total_loss_fails():
    found = language_change(losing(COUNT), losing(0), LIMIT, 16)
    assert (found.value, found.low, found.verdict, found.became_wrong) == (-1, -1, "fail", COUNT)


def test_the_language_and_the_topic_that_lost_most_are_named():
    topics = {row: "food" if row < 100 else "sport" for row in range(COUNT)}
    found = judged({"en": losing(0), "de": losing(90), "fr": losing(0)}, topics)
    assert (found.verdict, found.hurt_most, found.topics) == ("fail", "de", {"food": pytest.approx(-0.3)})
    assert judged(dict.fromkeys(("en", "de", "fr"), losing(90))).hurt_most is None


def test_a_language_that_the_candidate_lacks_does_not_pass():
    found = judged({"en": losing(0), "de": losing(0)})
    assert (found.verdict, found.lacking) == ("undecided", {"fr": COUNT})
