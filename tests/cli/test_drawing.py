"""What present/ says reaches each front end, with its meaning."""

import pytest

from lsk_tui.analysis.routing.results import Verdict
from lsk_tui.cli.output import print_blocks
from lsk_tui.events import Meter, Progress
from lsk_tui.present.report import to_json, verdict
from lsk_tui.present.turn import conclusion
from lsk_tui.tui.widgets.drawing import sentences
from lsk_tui.workflows.ask import turns
from tests.support.pages import made_up_report
from tests.support.screens import save_turn


@pytest.mark.parametrize(
    ("letters", "said"),
    [
        ((None, None), "No language answered."),
        (("A", "A"), "The languages agree."),
        (("A", None), "The languages disagree."),
    ],
)
def test_only_answers_agree(workspace, capsys, letters, said):
    save_turn(workspace, "first", "What do people eat?", {"en": "A", "de": "A"})
    (turn,) = turns.history(workspace)
    replies = [
        reply if letter else reply.model_copy(update={"letter": None, "answer": ""})
        for reply, letter in zip(turn.replies, letters, strict=True)
    ]
    turn = turn.model_copy(update={"replies": tuple(replies)})
    print_blocks(conclusion(turn))
    assert capsys.readouterr().out.splitlines()[0] == said
    assert sentences(conclusion(turn)).plain.splitlines()[0].endswith(said)


def test_each_front_end_names_its_own_way_to_folds():
    report = made_up_report(verdict=Verdict("too-few", small=True, try_folds=True))
    assert to_json(report)["verdict"].endswith(" with --folds 5.")
    assert sentences(verdict(report, "by pressing f")).plain.endswith(" by pressing f.")


def test_no_time_left_is_given_before_the_first_batch_of_replies_is_done():
    meter = Meter(Progress("Answering", 0, 600, "answers"))
    assert "left" not in meter.describe(Progress("Answering", 1, 600, "answers", at_once=48))
    assert "left" in meter.describe(Progress("Answering", 48, 600, "answers", at_once=48))
