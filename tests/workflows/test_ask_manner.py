"""What the model is sent, and what is shown as its answer."""

import json
import os
import random
from dataclasses import replace

import numpy as np
import pytest

from lsk_tui.analysis.routing.confidence import Vote, calibrate
from lsk_tui.events import finish
from lsk_tui.inference.requests import Message
from lsk_tui.records import Question
from lsk_tui.workflows.data.importing import import_questions
from tests.support import scripted

CHOICES = ("-c", "red", "-c", "green", "-c", "blue")


def test_an_open_question_goes_as_typed_and_stdout_holds_the_reply_alone(lsk, tiny):
    question = "ask", "Wer schrieb Faust?", "-m", tiny, "--max-tokens", 5, "--threads", 1, "--cpu"
    said, turn = lsk(*question), json.loads(lsk(*question, "--json").out)
    assert (turn["language"], turn["replies"][0]["plain"]) == ("de", True)
    assert "Antwort" not in turn["replies"][0]["prompt"]
    assert len(said.out.strip()) == len(turn["reasoning"].strip())
    assert (turn["answer"], said.err) == ("", "The reply was cut off after 5 tokens, unfinished.\n")


def test_a_whole_reply_is_the_answer(lsk, monkeypatch):
    engine = scripted.install(monkeypatch, lambda request: ("Paris.\n\nIt lies on the Seine.", None))
    turn = json.loads(lsk("ask", "What is the capital of France?", "-m", "tiny", "--json").out)
    (request,) = engine.asked
    assert (request.messages, request.opener) == ((Message("user", "What is the capital of France?"),), "")
    assert turn["answer"] == turn["answer_text"] == "Paris.\n\nIt lies on the Seine."


@pytest.mark.parametrize(
    ("line", "out"), [(" <your answer>", ""), (" ...", ""), (" it is" * 30, ""), (" <div>", "<div>\n")]
)
def test_a_placeholder_or_a_fragment_is_no_answer(lsk, monkeypatch, line, out):
    scripted.install(monkeypatch, lambda request: (line, None))
    said = lsk("ask", "Which tag?", "-m", "tiny", "--no-reasoning")
    assert (said.out, "no answer" in said.err) == (out, not out)


def test_a_server_is_never_asked_unless_it_is_named(lsk, monkeypatch):
    scripted.install(monkeypatch, lambda request: ("Yes.", None))
    lsk("ask", "Why?", "-m", "tiny", "--server", "http://127.0.0.1:9")
    assert "Give --server again" in lsk("ask", "And?", "--continue", code=1).err
    assert "No model was named" in lsk("ask", "And?", code=1).err


def test_a_percentage_is_shown_only_where_a_map_has_measured_it(lsk, workspace, monkeypatch, tiny):
    def vectors(_ws, texts, _embedder):
        yield from ()
        rows = np.random.default_rng(0).normal(size=(len(texts), 8)).astype("float32")
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    def script(request):
        return "", "ABC"[scripted.choices_of(request).index("red")]

    monkeypatch.setattr("lsk_tui.workflows.results.matrix.embed", vectors)
    monkeypatch.setattr("lsk_tui.assets.embedders.obtain", lambda *_: iter(()))
    monkeypatch.setattr("lsk_tui.workflows.ask.routing.embed_one", None)  # this map does not route
    engine = scripted.install(monkeypatch, script)
    question = "ask", "Which colour has the door?", *CHOICES, "-m", tiny
    assert "%" not in lsk(*question, "--verbose").out

    chance = random.Random(0)
    words = ("".join(chance.choices("bcdfghklmn", k=12)) for _ in range(240))
    questions = [
        Question(it, f"Colour of {it}?", ("red", "green", "blue"), chance.choice("ABC")) for it in words
    ]
    finish(import_questions(workspace, "quiz", questions, format="table"))
    lsk("answer", "quiz", "-m", tiny, "-l", "en", "--no-reasoning", "--scoring", "letter")
    lsk("map", "quiz")
    said, turn = lsk(*question), json.loads(lsk(*question, "--json").out)
    assert engine.asked[-1].max_tokens == 0  # without reasoning, as it was measured
    assert (said.out, turn["probabilities"]["A"]) == ("A. red\n", 0.7)
    assert turn["confidence"]["value"] == pytest.approx(1 / 3, abs=0.08)
    assert (
        said.err
        == f"The model is unsure. On quiz, the model was right {turn['confidence']['value']:.0%} of the time "
        "when it was this sure.\n"
    )
    assert "%" not in lsk(*question, "--continue").err
    engine.identity, engine.name = "another", "another"
    assert "%" not in lsk(*question, "--map", "quiz").err


def test_confidence_follows_accuracy_and_agreement():
    chance = random.Random(0)

    def example():
        votes = []
        for code, skill in (("en", 0.9), ("de", 0.6), ("ja", 0.6)):
            claimed = chance.uniform(0.3, 1)
            votes.append(
                Vote(code, "A" if chance.random() < skill * claimed else chance.choice("BCD"), claimed)
            )
        return votes, 4, "A"

    fitted = calibrate([example() for _ in range(1500)])
    assert fitted.confidence([Vote("en", "A", 0.8)], 4, "A") == pytest.approx(0.72, abs=0.05)
    assert fitted.confidence([Vote("de", "A", 0.8)], 4, "A") == pytest.approx(0.48, abs=0.05)
    agreeing, split = ([Vote("en", "A", 0.8), Vote("de", it, 0.8)] for it in "AB")
    assert fitted.confidence(agreeing, 4, "A") > 0.8 > 0.7 > fitted.confidence(split, 4, "A")
    assert replace(fitted, joint=None).confidence(agreeing, 4, "A") is None
    assert fitted.confidence([Vote("fr", "A", 0.8)], 4, "A") is None
    assert calibrate([example() for _ in range(20)]) is None


def test_piped_text_goes_with_the_question(lsk, tiny, monkeypatch):
    engine = scripted.install(monkeypatch, lambda _: ("On Friday.", None))
    lsk("ask", "When?", "-m", tiny, piped="The launch is on Friday.\n")
    assert engine.asked[0].messages == (Message("user", "The launch is on Friday.\n\nWhen?"),)


def test_an_idle_stdin_does_not_block(lsk, tiny, monkeypatch):
    engine = scripted.install(monkeypatch, lambda _: ("Soon.", None))
    reading, writing = os.pipe()
    with os.fdopen(reading) as idle, os.fdopen(writing, "w"):
        monkeypatch.setattr("sys.stdin", idle)
        assert "Nothing has been piped in yet" in lsk("ask", "When?", "-m", tiny).err
    assert engine.asked[0].messages == (Message("user", "When?"),)


def test_a_system_prompt_stays_for_follow_ups_and_thinking_is_no_part_of_the_answer(lsk, tiny, monkeypatch):
    engine = scripted.install(monkeypatch, lambda _: ("Let me see.\n</think>\n\nParis.", None))
    assert lsk("ask", "Where?", "-m", tiny, "--system", "Be brief.", "--thinking").out == "Paris.\n"
    lsk("ask", "Sure?", "--continue")
    assert [it.thinking for it in engine.asked] == [True, False]
    assert [(it.role, it.content) for it in engine.asked[1].messages] == [
        ("system", "Be brief."),
        ("user", "Where?"),
        ("assistant", "Paris."),
        ("user", "Sure?"),
    ]


def test_with_no_translator_the_model_translates_for_itself(lsk, tiny, monkeypatch):
    def script(request):
        asked = request.messages[-1].content
        if request.opener.startswith("{"):
            text = "Welche Farbe hat das Gras?" if "grass" in asked else "green"
            return f'{text}", "choices": []}}', None
        return " grün" if "Gras?" in asked else " what?", None

    scripted.install(monkeypatch, script)
    said = lsk("ask", "What colour is the grass?", "-m", tiny, "-l", "de", "--no-reasoning")
    assert said.out == "green\n"
    assert "tiny translated for itself" in said.err


def test_a_short_answer_gets_its_confidence_from_its_own_probability(lsk, workspace, monkeypatch, tiny):
    def vectors(_ws, texts, _embedder):
        yield from ()
        return np.full((len(texts), 4), 0.5, "float32")

    def script(request):
        return (" red", 0.9) if " sure?" in request.messages[-1].content else (" blue", 0.2)

    monkeypatch.setattr("lsk_tui.workflows.results.matrix.embed", vectors)
    scripted.install(monkeypatch, script)
    chance = random.Random(0)
    words = ["".join(chance.choices("bcdfghklmn", k=12)) + " sure" * (n % 2) for n in range(200)]
    finish(
        import_questions(
            workspace, "quiz", [Question(it, f"{it}?", accepted=("red",)) for it in words], format="short"
        )
    )
    lsk("answer", "quiz", "-m", tiny, "-l", "en", "--no-reasoning")
    lsk("map", "quiz")
    sure, unsure = (
        json.loads(lsk("ask", it, "-m", tiny, "-l", "en", "--no-reasoning", "--json").out)["confidence"][
            "value"
        ]
        for it in ("Are you sure?", "Which?")
    )
    assert sure > 0.9 > 0.1 > unsure
