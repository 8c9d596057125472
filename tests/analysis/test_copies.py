from dataclasses import replace

import numpy as np
import pytest

from lsk_tui.analysis.copies import with_copies
from lsk_tui.analysis.routing.study import Study
from tests.support.matrices import written

QUESTION = "What is the most popular fruit in Spain?"


def joined(texts, answers=None):
    groups = with_copies(texts, answers or ["orange"] * len(texts), list("abcdef"[: len(texts)]), "en")
    return len(set(groups)) == 1


@pytest.mark.parametrize(
    "texts",
    [
        [QUESTION, "what is the most popular fruit in Spain ??"],
        [QUESTION, "Please tell me what is the most popular fruit in Spain today"],
        [QUESTION, "What is, generally, the most popular fresh fruit in Spain?"],
        [f"Quick question: {QUESTION}", f"{QUESTION} Thank you."],
        ["西班牙最受欢迎的水果是什么？", "请问，西班牙最受欢迎的水果是什么"],
    ],
)
def test_near_copies_share_a_group(texts):
    assert joined(texts)
    assert not joined(texts, ["orange", "apple"])


@pytest.mark.parametrize(
    "texts",
    [
        [QUESTION, QUESTION.replace("Spain", "Mexico")],
        [QUESTION, QUESTION.replace("fruit", "colour")],
        ["What is eaten most in Korea?", "What is eaten most in North Korea?"],
        ["In Spain, what is the most popular fruit?", "In Mexico, what is the most popular fruit?"],
        ["Which one?", "Which one is a fruit?"],
    ],
)
def test_questions_about_another_thing_stay_apart(texts):
    assert not joined(texts)


def test_a_test_question_with_a_copy_in_training_is_not_tested():
    matrix = written(["AAB"] * 6, ["AAB"] * 3)
    some = Study.of(replace(matrix, groups=np.array(list("abcdefaxy"), object)))
    assert (some.folds, some.held_out.ids.tolist()) == (None, [7, 8])
    most = Study.of(replace(matrix, groups=np.array(list("abcdefaby"), object)))
    assert (most.folds, len(most.held_out)) == (5, 9)
    assert "near-copy" in most.unfit_split
