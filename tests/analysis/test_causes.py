import numpy as np
import pytest

from benchmarks.gate import answers
from lsk_tui.analysis.gaps.answers import caused_by_cut_offs
from lsk_tui.analysis.gaps.causes import cause_of, flips, measure

ROWS = np.arange(200)


def wrong_on(wrong, cut_off=None):
    """Answers of which the first so many are wrong."""
    found = answers(np.arange(len(ROWS)) >= wrong, ROWS)
    return found if cut_off is None else found._replace(cut_off=cut_off)


SOURCE = wrong_on(0)


@pytest.mark.parametrize(
    ("cut_off", "wrong_without_reasoning", "blamed"),
    [
        (ROWS < 60, None, True),
        (ROWS < 60, 5, True),
        (ROWS < 60, 60, False),  # the gap is no smaller where nothing can be cut off
        (ROWS % 2 == 0, None, False),  # finished replies are wrong just as often
        (ROWS < 195, None, False),  # too few finished to tell
    ],
)
def test_cut_offs_are_blamed_only_on_evidence(cut_off, wrong_without_reasoning, blamed):
    direct = wrong_without_reasoning and (wrong_on(wrong_without_reasoning), SOURCE)
    assert caused_by_cut_offs((wrong_on(60, cut_off), SOURCE), direct) == blamed


@pytest.mark.parametrize(
    ("still_wrong", "cause"),
    [
        ({"names": 10, "understanding": 0}, "names"),
        ({"names": 10, "reasoning": 10}, "names"),
        ({"names": 65, "understanding": 0}, "question"),
        ({"names": 65, "reasoning": 10}, "reasoning"),
        ({"names": 80, "understanding": 80}, "none"),
    ],
)
def test_names_are_the_cause_when_the_source_languages_choices_recover_most_of_the_gap(still_wrong, cause):
    own = wrong_on(80)
    controls = measure(own, SOURCE, {kind: (1, wrong_on(wrong)) for kind, wrong in still_wrong.items()})
    assert cause_of(own.less(SOURCE), flips(own, SOURCE), own.size, controls) == cause
