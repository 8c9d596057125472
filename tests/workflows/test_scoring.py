"""Scoring by letter and by text, the pilot between them, uneven keys and unsound runs, on scripted models."""

import json
from dataclasses import replace
from itertools import count as counter

import pytest

from lsk_tui.events import finish
from lsk_tui.records import LETTERS, Question, Wording
from lsk_tui.workflows.data.importing import import_questions
from tests.support import scripted
from tests.support.engines import sql
from tests.support.scripted import choices_of

REASONING = " this thing. It has been studied for a long time, and much is known about it."


def add_quiz(workspace, count=120, name="quiz", key=None, extra=()):
    """The right choice is "true", in both languages."""
    questions = []
    for number in range(count):
        place = number % 4 if key is None else LETTERS.index(key)
        choices = ["north", "south", "east"]
        choices.insert(place, "true")
        german = {"de": Wording(f"Wo ist Ding {number}?", tuple(choices))}
        text = f"Where is thing {number}?"
        questions.append(Question(f"q{number}", text, tuple(choices), LETTERS[place], translations=german))
    finish(import_questions(workspace, name, [*questions, *extra], format="table"))


def right(request):
    return LETTERS[[choice.lower() for choice in choices_of(request)].index("true")]


def bad_with_letters(request):
    return REASONING * bool(request.max_tokens), right(request) if request.readout.texts else "A"


def knows(request):
    return REASONING * bool(request.max_tokens), right(request)


@pytest.fixture
def answer(lsk, tiny):
    return lambda *options, name="quiz", code=0: lsk(
        "answer", name, "-m", tiny, "-l", "en,de", *options, code=code
    )


def traces(lsk, *options, name="quiz"):
    return [json.loads(line) for line in lsk("export", "traces", name, *options).out.splitlines()]


def test_a_pilot_on_training_questions_finds_text_better_and_the_run_keeps_it(
    answer, lsk, workspace, monkeypatch
):
    add_quiz(workspace)
    engine = scripted.install(monkeypatch, bad_with_letters)
    assert "a pilot got 100% by text" in answer("-n", 4).err
    tried = [
        it.messages[0].content.split("\n\n")[-1 if it.readout.texts else 1].splitlines()[0]
        for it in engine.asked
        if it.max_tokens == 0
    ]
    assert len(tried) == 128
    assert {text.split()[0] for text in tried} == {"Where", "Wo"}
    held_out = {f"{key[1:]}?" for (key,) in sql("SELECT key FROM question WHERE split = 'test'")}
    assert held_out
    assert not held_out & {text.split()[-1] for text in tried}

    engine.script, engine.asked = knows, []  # a second pilot would now find letters as good
    assert "scored by text" in answer("-n", 8).out
    assert len(engine.asked) == 8
    assert all("north" not in it.messages[0].content for it in engine.asked)
    found = traces(lsk)
    assert {(it["scoring"], it["correct"]) for it in found} == {("text", True)}
    shown = lsk("traces", "quiz", "-n", 1, "--shuffle").out
    assert "Let me recall what I know about this thing" in shown
    assert "it saw no list" in shown
    assert "Not shuffled" in shown


def test_letters_stay_when_text_is_no_better_and_the_pilots_replies_are_reused(
    answer, workspace, monkeypatch
):
    add_quiz(workspace)
    engine = scripted.install(monkeypatch, knows)
    assert "Scored by letter: a pilot" in answer("--no-reasoning").err
    assert len(engine.asked) == 240 + 64


def test_a_prompt_that_got_no_reply_in_the_pilot_is_asked_again_by_the_run(answer, workspace, monkeypatch):
    add_quiz(workspace, 20)
    engine = scripted.install(monkeypatch, knows)
    generate, calls = engine.generate, counter()

    def refusing_at_first(requests):
        refuses = next(calls) == 0
        return (replace(it, finish="refused") if refuses else it for it in generate(requests))

    engine.generate = refusing_at_first
    answer("--no-reasoning")
    assert sql("SELECT count(*), count(missing) FROM answer") == [(40, 0)]


def test_a_scoring_given_by_hand_does_not_stand_in_for_the_pilot(answer, workspace, monkeypatch):
    add_quiz(workspace, 40)
    scripted.install(monkeypatch, bad_with_letters)
    assert "pilot" not in answer("--scoring", "letter").err
    assert "Run 2" in answer().out
    assert "Run 2" in answer("--scoring", "text").out
    assert "pilot" not in answer().err


def test_a_question_that_needs_its_list_is_asked_by_letter_and_in_order(answer, lsk, workspace, monkeypatch):
    choices = ("true", "south", "both A and B")
    german = {"de": Wording("Was gilt?", ("true", "Süd", "die zwei da oben"))}
    add_quiz(
        workspace, 20, key="A", extra=[Question("both", "What holds?", choices, "A", translations=german)]
    )
    scripted.install(monkeypatch, knows)
    answer("--scoring", "text")
    for trace in traces(lsk, "-q", "both"):
        assert (trace["scoring"], trace["shown_order"]) == ("letter", None)
        assert "\nA. true\nB. S" in trace["prompt"].replace("south", "South")
    assert "keep their order" in lsk("traces", "quiz", "-q", "both", "--shuffle").out


def test_uneven_keys_do_not_turn_a_habit_into_knowledge(answer, lsk, workspace, monkeypatch):
    scripted.install(monkeypatch, lambda request: ("", "A" if request.opener == "Antwort:" else "D"))
    results = []
    for key in "AD":
        add_quiz(workspace, name=key, key=key)
        assert "seeded order" in answer("--no-reasoning", "--scoring", "letter", name=key).err
        found = traces(lsk, name=key)
        assert [it["shown_order"] for it in found[::2]] == [it["shown_order"] for it in found[1::2]]
        assert all(it["probabilities"][it["answer"]] == 0.7 for it in found)
        results.append([it["correct"] for it in found])
    assert results[0] == results[1]
    assert 15 < sum(results[0][::2]) < 45
    assert 15 < sum(results[0][1::2]) < 45


def test_a_model_that_knows_is_right_in_any_order(answer, lsk, workspace, monkeypatch):
    add_quiz(workspace, 12, key="A")
    scripted.install(monkeypatch, lambda request: (f"{REASONING}\nAnswer: {right(request)}", "A"))
    assert "unsound" not in answer("--scoring", "letter").err
    assert {(it["answer"], it["written_answer"]) for it in traces(lsk)} == {("A", "A")}
    shown = lsk("traces", "quiz", "--shuffle", "-n", 6).out
    assert "another order: its A is" in shown
    assert shown.count("Right again: it followed the same choice") == 6


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "100% are empty"),
        (" it.\nAntwort: B", "100% do not reason"),
        (f"{REASONING}\nAntwort: <Buchstabe>", "100% repeat the instruction"),
        (
            f"{REASONING} Erkläre zuerst Schritt für Schritt deine Überlegungen.",
            "100% repeat the instruction",
        ),
        (f"{REASONING}\nAntwort: C", "100% give the same letter"),
    ],
)
def test_an_unsound_language_is_named_early(answer, workspace, monkeypatch, text, complaint):
    monkeypatch.setattr("lsk_tui.workflows.run.filling.SAVE_SECONDS", 0)
    monkeypatch.setattr("lsk_tui.workflows.run.filling.REVIEW_SECONDS", [0] * 99)
    add_quiz(workspace, 16)
    scripted.install(
        monkeypatch, lambda it: (text, right(it)) if "Ding" in it.messages[0].content else knows(it)
    )
    said = answer("--scoring", "letter").err
    assert said.count(complaint) == 1
    assert "The German score cannot be trusted" in said
    assert "The English replies" not in said
    assert said.index(complaint) < said.rindex("Answering")


def test_the_report_and_ask_follow_the_run(lsk, tiny, workspace, monkeypatch, with_assets):
    add_quiz(workspace, 40)
    engine = scripted.install(monkeypatch, lambda request: (" it.", bad_with_letters(request)[1]))
    report = json.loads(lsk("run", "quiz", "-m", tiny, "-l", "en,de", "--json").out)
    assert report["scoring"]["scoring"] == "text"
    assert report["languages"]["de"]["unsound"] == {"no-reasoning": 1}
    text = lsk("report", "quiz", "--details").out
    assert "The German score cannot be trusted. Of its replies, 100% do not reason" in text
    assert "Scored by the choices' text" in text
    for more in ((), ("-l", "en")):
        asked = lsk("ask", "Where is thing 77?", "-c", "north", "-c", "true", "-m", tiny, "--json", *more)
        assert json.loads(asked.out)["answer"] == "B"
        assert engine.asked[-1].readout.texts == ("North", "True")


@pytest.mark.parametrize(
    "options",
    [
        ("--scoring", "text", "--protocol", "paper"),
        ("--thinking", "--no-reasoning"),
    ],
)
def test_options_that_exclude_each_other_are_refused(answer, options):
    assert options[0] in answer(*options, code=1).err
