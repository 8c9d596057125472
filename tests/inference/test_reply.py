"""One reply's course, with Qwen's vocabulary and a model that follows a script."""

import math
from functools import cache

import numpy as np
import pytest

from lsk_tui.inference.llamacpp import llama
from lsk_tui.inference.llamacpp.sequence import LocalSequence, Vocabulary
from lsk_tui.inference.replying import reply
from lsk_tui.inference.requests import Readout, Request
from lsk_tui.inference.scoring import text_shares
from tests.support.assets import llama_cpp_models

LETTERS, WORDS = Readout("Answer:", " ", "AB"), Readout("Answer:", " ")
TEXTS = Readout("Answer:", " ", texts=("Bangui", "Lagos"))
END = "<|im_end|>"


@cache
def family(name):
    llama.start()
    model = llama.Model(llama_cpp_models() / f"ggml-vocab-{name}.gguf")
    return model, Vocabulary(model)


def play(scripts, readout, budget=50, closing="", name="qwen2"):
    """The model follows the first script that fits the text so far, and the next is its second choice.

    Returns the completion, and the last text that the model was shown.
    """
    model, vocabulary = family(name)
    opener = "So" if budget else ""
    request = Request(0, (), budget, opener, readout=readout, stream=True)
    deltas, tokens = [], []
    sequence = LocalSequence(request, model.tokenize(f"Q\n{opener}"), vocabulary)
    steps = reply(sequence, request, budget, closing, deltas.append)

    def spelled(tokens):
        return b"".join(model.piece(token, special=True) for token in tokens).decode()[2:]

    def logits(text):
        row = np.zeros(model.size, np.float32)
        row[model.tokenize(END)[0]] = 10
        for rank, script in reversed(list(enumerate(scripts))):
            if script.startswith(text) and script != text:
                row[vocabulary.continuation("", script[len(text) :])[0]] = 30 - 2 * rank
        return row

    feed = steps.send(None)
    try:
        while True:
            assert feed.keep <= len(tokens)
            tokens[feed.keep :] = feed.tokens
            for path in feed.paths:
                feed = steps.send((path, logits(spelled([*tokens, *path]))))
    except StopIteration as end:
        assert "".join(delta.text for delta in deltas) == end.value.text
        return end.value, spelled(tokens)


@pytest.mark.parametrize("readout", [LETTERS, TEXTS])
def test_an_answer_line_in_words_is_finished_and_the_answer_is_read_in_its_place(readout):
    done, shown = play(["So it is.\n**Answer:** Lagos, surely\nMore", "So it is.\n\nAnswer: B"], readout)
    assert (done.text, done.finish) == (" it is.\n**Answer:** Lagos, surely\n", "answer")
    assert shown == "So it is.\n\nAnswer:"
    assert list(done.probabilities) == ["A", "B"]


def test_a_text_does_not_win_by_beginning_another():
    readout = Readout("Answer:", " ", texts=("1", "16"))
    done, _ = play(["Answer: 16", "Answer: 1."], readout, budget=0)
    ends = 1 / (1 + math.e**2)
    assert done.scores == (
        (pytest.approx(math.log(ends), abs=1e-3), 2),
        (pytest.approx(math.log(1 - ends), abs=1e-3), 3),
    )


def test_texts_of_one_length_get_their_true_shares_and_a_longer_one_is_helped():
    scores = [(math.log(0.03), 1), (math.log(0.01), 1)]
    assert text_shares(["red", "tan"], scores) == pytest.approx({"A": 0.75, "B": 0.25})
    assert text_shares(["red", "light brown"], scores)["B"] > 0.5


def test_a_direct_answer_is_written_out_only_when_the_letters_hold_little():
    assert play(["Answer: B. Lagos\n"], LETTERS, budget=0)[0].text == ""
    done, _ = play(["Answer: Lagos\nMore", "Answer: A"], LETTERS, budget=0)
    assert (done.text, done.finish) == (" Lagos\n", "answer")
    assert done.letter_mass < 0.5 < done.probabilities["A"]


@pytest.mark.parametrize(
    ("scripts", "budget", "text"),
    [
        (["So it is.\nAnswer: Lagos\nMore"], 50, " it is.\nAnswer: Lagos\n"),
        (["So it is.\nAnswer: the city of Lagos\n"], 6, " it is.\nAnswer: the city of Lagos\n"),
        ([f"So it is.\nAnswer:{END}", "So it is.\nAnswer: Lagos"], 50, " it is.\nAnswer: Lagos"),
        ([f"So it is{END}", "So it is\n\nAnswer: Lagos"], 50, " it is\n\nAnswer: Lagos"),
        (["So it is a city", "So it is\n\nAnswer: Lagos"], 2, " it is\n\nAnswer: Lagos"),
        (["Answer: Lagos\nMore"], 0, " Lagos\n"),
    ],
)
def test_a_short_answer_always_ends_in_a_line_that_holds_one(scripts, budget, text):
    assert play(scripts, WORDS, budget)[0].text == text


CLOSING = "\n<channel|>"


def test_a_thought_is_kept_and_an_answer_line_inside_it_ends_nothing():
    script = f"So hm\nAnswer: A.\nNo{CLOSING}It is B\nAnswer: B.\n"
    done, shown = play([script], LETTERS, closing=CLOSING, name="gemma-4")
    assert (f"So{done.text}\n", done.finish) == (script, "answer")
    assert shown == f"So hm\nAnswer: A.\nNo{CLOSING}It is B\n\nAnswer:"


def test_a_thought_that_outlasts_the_budget_is_closed_before_the_cue():
    done, shown = play(["So one two three four"], LETTERS, 2, CLOSING, "gemma-4")
    assert (done.text, done.finish, done.tokens) == (f" one two{CLOSING}", "length", 2)
    assert shown == f"So one two{CLOSING}Answer:"


def test_a_closing_in_ordinary_tokens_is_seen_too():
    script = "So hm\n[BEGIN FINAL RESPONSE]\nYes"
    assert "So" + play([script], None, closing="\n[BEGIN FINAL RESPONSE]\n")[0].text == script


@pytest.mark.parametrize(("name", "mark"), [("gemma-4", "<|channel>"), ("gemma-4", "<|think|>")])
def test_without_thinking_no_block_can_be_opened(name, mark):
    assert len(family(name)[0].tokenize(mark)) == 1
    assert play([f"So{mark}hm", "So yes"], None, 1, name=name)[0].text == " yes"
