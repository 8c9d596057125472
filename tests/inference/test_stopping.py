import pytest

from lsk_tui.inference.replying import answer_line, loop_period
from lsk_tui.inference.requests import Readout
from lsk_tui.languages import registry

ENGLISH = Readout("Answer:", " ", "ABCD")


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("It is red.\nAnswer: B\n", "It is red.\n"),
        ("It is red.\n\n**Final answer:** B.", "It is red.\n\n"),
        ("It is red.\nAnswer: **B**", "It is red.\n"),
        ("It is clearly the red one, so Answer: (C)", "It is clearly the red one, so "),
        ("It is red.\nAnswer: A lot of red\n", "It is red.\n"),
        ("It is red.\n**Answer:**\nBerlin\n", "It is red.\n"),
        ("It is clearly the red one. Answer: Berlin\n", "It is clearly the red one. "),
        ("It is red.\nAnswer: " + "red and " * 25, "It is red.\n"),
    ],
)
def test_the_answer_line_is_found(text, kept):
    assert text[: answer_line(text, ENGLISH).start] == kept
    assert answer_line(text, ENGLISH).closed


@pytest.mark.parametrize("text", ["Answer: B", "Answer: A lot.", "Answer: E.", "answer: a.", "Answer:\n\n"])
def test_what_may_not_be_a_letter_is_written_to_the_end_of_its_line(text):
    assert not answer_line(text, ENGLISH).closed


def test_the_cue_in_prose_is_no_answer_line():
    assert answer_line("So.\nThere are two ways to find the answer: first, count.\n", ENGLISH) is None


def test_a_letter_does_not_close_the_line_when_the_choices_were_not_listed():
    assert not answer_line("So.\nAnswer: B.", Readout("Answer:", " ", texts=("B. B. King", "Prince"))).closed


def test_a_last_letter_counts_once_the_reply_has_ended():
    assert answer_line("It is clearly red, so answer: B", ENGLISH, ended=True).start == 22


@pytest.mark.parametrize("code", registry.codes())
def test_each_language_has_its_answer_line_and_its_prose_is_no_loop(code):
    language = registry.get(code)
    text = f"{language.sample}\n{language.cue}{language.gap}D\n"
    assert answer_line(text, Readout(language.cue, language.gap, "ABCD")).start == len(language.sample) + 1
    assert not any(loop_period(text[:end]) for end in range(len(text)))


@pytest.mark.parametrize("unit", ["HA", "It is in this country.\n", "首都は東京です。"])
def test_a_loop_is_seen(unit):
    assert loop_period("First of all, " + unit * 40)


def test_a_long_passage_is_a_loop_the_second_time():
    passage = registry.get("en").sample
    assert not loop_period(passage + passage[:-5])
    assert loop_period(passage * 2)


def test_lists_and_rules_are_no_loop():
    listed = "".join(f"Option {letter} is not a city in this country, so it is wrong.\n" for letter in "ABCD")
    text = listed + "-" * 100
    assert not any(loop_period(text[:end]) for end in range(len(text)))
