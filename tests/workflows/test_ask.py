"""`lsk ask` with real llama.cpp, Argos packages and the embedder, on a map with planted experts."""

import json
import random
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from lsk_tui.events import finish
from lsk_tui.languages.parsing.answers import stated_answer
from lsk_tui.records import Question
from lsk_tui.workflows.ask import turns
from lsk_tui.workflows.ask.asking import Asker
from lsk_tui.workflows.ask.query import Query
from lsk_tui.workflows.ask.replies import Words
from lsk_tui.workflows.data.importing import import_questions
from tests.support import argos
from tests.support.engines import workers

SUBJECTS = {
    "de": "Which bread do bakers sell most in the town number {}?",
    "fr": "Which football club won the cup in the season number {}?",
}
BREAD = SUBJECTS["de"].format(500)
CHOICES = ("-c", "red", "-c", "green", "-c", "blue")


@pytest.fixture
def ask(lsk, tiny):
    def run(question, *more):
        return json.loads(lsk("ask", question, "-m", tiny, "--max-tokens", 6, "--json", *more).out)

    return run


@pytest.fixture
def mapped(lsk, workspace, with_assets):
    """German knows about bread and French about football; English knows a little of both."""
    chance = random.Random(0)
    rows = {f"{code}{n}": (code, text.format(n)) for code, text in SUBJECTS.items() for n in range(90)}
    questions = [Question(key, text, ("red", "green", "blue"), "A") for key, (_, text) in rows.items()]
    finish(import_questions(workspace, "quiz", questions, format="table"))
    lines = ["id,language,answer"]
    for key, (expert, _) in rows.items():
        for code in ("en", "de", "fr"):
            skill = 0.95 if code == expert else 0.55 if code == "en" else 0.2
            lines.append(f"{key},{code},{'A' if chance.random() < skill else chance.choice('BC')}")
    Path("answers.csv").write_text("\n".join(lines))
    lsk("import-answers", "answers.csv", "--dataset", "quiz", "--model", "tiny")
    lsk("map", "quiz")


def test_with_no_map_it_says_so_and_answers_in_english(ask, lsk, tiny):
    turn = ask("What is the colour of the sky?", *CHOICES)
    assert (turn["language"], turn["answer"] in "ABC") == ("en", True)
    assert "no map for tiny" in turn["reason"]
    question = "ask", "What is the colour of the sky?", *CHOICES, "--max-tokens", 6
    quiet = lsk(*question)
    assert (quiet.out, quiet.err) == (f"{turn['answer']}. {turn['answer_text']}\n", "")
    shown = lsk(*question, "--verbose").out
    assert shown.startswith("Language: English\n")
    assert turn["reasoning"] in shown
    assert f"Answer: {turn['answer']}. {turn['answer_text']}" in shown
    assert not workers()


def test_a_follow_up_stays_with_its_model(ask, lsk, tiny):
    Path("models").mkdir()
    shutil.copy(tiny, "models/other.gguf")
    ask("Why?")
    follow_up = "ask", "And then?", "--continue", "--max-tokens", 6, "--json"
    assert json.loads(lsk(*follow_up).out)["model"] == "tiny"
    shutil.move(tiny, "moved")
    assert "This conversation is with tiny" in lsk(*follow_up, code=1).err
    shutil.move("moved", "models/tiny.gguf")
    assert json.loads(lsk(*follow_up).out)["model"] == "tiny"


def test_a_map_routes_among_the_languages_in_reach(mapped, ask, workspace):
    turn = ask(BREAD, *CHOICES, "--translator", "argos")
    assert (turn["language"], turn["decision"]["excluded"]) == ("en", ["de"])
    assert "The best language, German" in turn["reason"]

    argos.install(workspace.settings, "en", "de")
    argos.install(workspace.settings, "en", "fr")
    turn = ask(BREAD, *CHOICES)
    assert (turn["language"], turn["replies"][0]["choices"]) == ("de", ["rot", "grün", "blau"])
    assert turn["answer_text"] in CHOICES
    assert turn["decision"]["expected"]["de"] > 0.8
    assert all("bread" in it["question"] for it in turn["decision"]["neighbours"])
    assert ask(SUBJECTS["fr"].format(500))["language"] == "fr"

    cascade = ask(BREAD, *CHOICES, "--method", "cascade")
    assert cascade["replies"][0]["language"] == "de"
    assert cascade["answer"] in [reply["letter"] for reply in cascade["replies"]]

    outside = ask("How does photosynthesis turn light into sugar?")
    assert outside["language"] == "en"
    assert "outside the subject" in outside["reason"]


def test_a_forced_language_is_never_replaced_by_english(lsk, tiny):
    said = lsk("ask", "What is this?", "-m", tiny, "-l", "en,de,ja", "-t", "argos", code=1).err
    assert "`lsk pull argos-en-de argos-en-ja argos-de-en argos-ja-en`" in said


def test_several_languages_need_no_map(ask, lsk, tiny, workspace):
    for code in ("de", "fr"):
        argos.install(workspace.settings, "en", code)
    turn = ask("What is the colour of the sky?", *CHOICES, "-l", "en,de", "-l", "French")
    letters = [reply["letter"] for reply in turn["replies"]]
    assert [reply["language"] for reply in turn["replies"]] == ["en", "de", "fr"]
    assert letters.count(turn["answer"]) == max(map(letters.count, letters))
    shown = lsk(
        "ask", "What is the colour of the sky?", *CHOICES, "-m", tiny, "--max-tokens", 6, "-l", "en,de,fr"
    ).err
    assert ("languages agree" if len(set(letters)) == 1 else "languages disagree") in shown


def test_a_question_in_german_is_asked_as_typed_or_answered_back_in_german(lsk, with_assets, tiny, workspace):
    question = (
        "ask",
        "Was ist die Hauptstadt von Frankreich?",
        "-m",
        "smollm2-135m",
        "--max-tokens",
        12,
        "--json",
    )
    argos.install(workspace.settings, "de", "en")
    argos.install(workspace.settings, "en", "de")
    untranslated = json.loads(lsk(*question).out)
    assert (untranslated["asked_in"], untranslated["language"]) == ("de", "de")
    (reply,) = json.loads(lsk(*question, "-l", "en", "--no-reasoning").out)["replies"]
    assert (reply["language"], reply["question"]) == ("en", "What is the capital of France?")
    assert (reply["answer_language"], "Paris" in reply["answer"]) == ("de", True)


def test_follow_ups_keep_the_conversation_and_the_loaded_model(tiny, workspace):
    with closing(Asker(workspace)) as asker:
        streamed = []
        first = finish(
            asker.ask(Query("Who is there? " * 80, model=str(tiny), max_tokens=8)), streamed.append
        )
        assert (
            "".join(it.text for it in streamed if isinstance(it, Words))
            == first.reply.opener + first.reply.reasoning
        )
        (process,) = workers()
        follow = {"model": str(tiny), "max_tokens": 8, "conversation": first.conversation}
        second = finish(asker.ask(Query("And why?", **follow)))
        assert "Who is there?" in second.reply.prompt
        third = finish(asker.ask(Query("Say more. " * 85, **follow)))
        assert ("Who is there?" in third.reply.prompt, "And why?" in third.reply.prompt) == (False, True)
        assert workers() == [process]
    assert turns.history(workspace) == [third, second, first]


def test_a_follow_up_gets_the_reply_that_a_fresh_model_would_give_also_after_a_stop(tiny, workspace):
    def follow_up(asker, first):
        query = Query("And why?", model=str(tiny), max_tokens=8, conversation=first.conversation)
        return finish(asker.ask(query)).reply

    opening = Query("Who is there?", model=str(tiny), max_tokens=8)
    with closing(Asker(workspace)) as asker:
        first, twin = (finish(asker.ask(opening)) for _ in range(2))
        with closing(asker.ask(Query("Who is here?", model=str(tiny)))) as stopped:
            next(event for event in stopped if isinstance(event, Words))
        assert finish(asker.ask(Query("Which?", ("a", "b"), str(tiny), reasoning=False))).reply.letter
        finish(asker.ask(opening))
        remembering = follow_up(asker, first)
    with closing(Asker(workspace)) as asker:
        assert follow_up(asker, twin) == remembering


def test_the_first_token_waits_for_no_heavy_library(ask, tiny):
    ask("Why?")
    program = """
import sys
from lsk_tui.cli import app, ask_text
ask_text._write = lambda text: sys.exit(" ".join(sys.modules))
app.main()
"""
    done = subprocess.run(
        [sys.executable, "-c", program, "ask", "What is this?"], capture_output=True, text=True
    )
    loaded = set(done.stderr.split())
    assert "lsk_tui.workflows.ask.asking" in loaded
    assert not loaded & {"sqlalchemy", "numpy", "lingua", "torch", "babel"}


def test_hostile_text_is_shown_harmlessly(lsk, tiny):
    choices = ("-c", "[/INST] \x1b[2J", "-c", "[/INST] \x1b]0;title\x07")
    out = lsk("ask", "Which?", *choices, "-m", tiny, "--max-tokens", 2).out
    assert "[/INST]" in out
    assert "\x1b" not in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((" ",), "is empty"),
        (("Which?", "-c", "one"), "2 to 10"),
        (("x" * 100_001,), "longer than 100,000"),
        (("Which?", "--method", "cascade"), "needs choices"),
        (("Which?", "--continue"), "no earlier question"),
        (("Which?",), "No model was named"),
    ],
)
def test_mistakes(lsk, arguments, message):
    assert message in lsk("ask", *arguments, code=1).err


def test_reasoning_that_names_another_choice_is_pointed_out(ask, lsk, tiny, monkeypatch):
    letter = ask("Which?", *CHOICES)["answer"]
    other, text = ("B", "green") if letter == "A" else ("A", "red")
    for written, is_doubted in ((letter, False), (other, True)):
        found = iter([written, None])  # in the reasoning, and not in its last line
        monkeypatch.setattr("lsk_tui.languages.parsing.answers.parse_answer", lambda *_, it=found: next(it))
        out = lsk("ask", "Which?", *CHOICES, "-m", tiny, "--max-tokens", 6, "-v").out
        assert f"Answer: {letter}." in out
        assert (f"its reasoning says {other}. {text}" in out) == is_doubted


def test_a_quoted_cue_is_no_answer():
    assert stated_answer("Ich schließe mit „Antwort: <deine Antwort>“.", "Antwort:") == ""
    assert stated_answer("Ich schließe mit „Antwort: …“.\n\n**Antwort:** Paris", "Antwort:") == "Paris"
