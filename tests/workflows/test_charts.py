import pytest

from lsk_tui.present.html import charts
from lsk_tui.records import Estimate


@pytest.mark.parametrize(
    ("values", "ticks"),
    [
        ([Estimate(0.6, 0.52, 0.68), 0.25, None], (20, 30, 40, 50, 60, 70)),
        ([Estimate(0, -0.03, 0.02)], (-3, -2, -1, 0, 1, 2)),
        ([Estimate(0, -1, 1)], (-100, -50, 0, 50, 100)),
        ([0], (-1, 0, 1)),
        ([1], (99, 100)),
        ([], (0, 20, 40, 60, 80, 100)),
    ],
)
def test_an_axis_holds_its_values_between_round_ticks(values, ticks):
    assert charts.scale(values).ticks == ticks


def test_places():
    assert [charts.Scale((20, 40, 60)).at(share) for share in (0.2, 0.3, 0.6)] == [5, 27.5, 95]
    assert charts.logarithmic([100, 200, 400]) == [5, 50, 95]
    assert charts.logarithmic([100]) == [5]


def test_a_stack_fills_its_bar_and_a_language_keeps_its_colour():
    segments = charts.stack({"en": 3, "fr": 0, "he": 1})
    assert [(it.code, it.start, it.width) for it in segments] == [("en", 0, 75), ("he", 75, 25)]
    assert charts.stack({"he": 9})[0].colour == segments[1].colour != segments[0].colour
