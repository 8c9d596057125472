"""Packed batches over one cache: company changes no answer, and calls are full."""

import math
from dataclasses import replace

import gguf
import numpy as np
import pytest

from benchmarks.gpu import requests
from benchmarks.tiny_model import (
    CHATML,
    TINY,
    TOKENS,
    UNPRINTED,
    Shape,
    finish_gguf,
    start_gguf,
    write_shaped_model,
)
from lsk_tui.inference.llamacpp import llama
from lsk_tui.inference.requests import Message, Readout, Request
from tests.inference.in_process import CPU, run

LETTERS = Readout("Answer:", " ", "ABC")
TEXTS = Readout("Answer:", " ", texts=("1", "16", "red wine", "red", "green tea", *"uvwxyz"))


@pytest.fixture
def hybrid(tmp_path):
    """LFM2's architecture: a convolution's state, which cannot be rewound, beside attention."""
    writer = start_gguf(gguf.GGUFWriter(tmp_path / "hybrid.gguf", "lfm2"), TINY, 2048, cache_heads=[0, 1])
    writer.add_chat_template(CHATML)
    writer.add_shortconv_l_cache(3)
    width = TINY.width
    feed_forward = {name: size for name, size in TINY.matrices().items() if "ffn" in name}
    convolution = {"shortconv.conv": (width, 3), "shortconv.in_proj": (3 * width, width)}
    layers = (
        feed_forward | convolution | {"shortconv.out_proj": (width, width)},
        TINY.matrices() | {"attn_q_norm": width, "attn_k_norm": width},
    )
    return filled(writer, layers)


def filled(writer, layers):
    random, vocabulary = np.random.default_rng(0), (len(TOKENS), TINY.width)
    sizes = {f"blk.{n}.{name}": size for n, layer in enumerate(layers) for name, size in layer.items()}
    for name, size in (sizes | {"token_embd": vocabulary}).items():
        writer.add_tensor(f"{name}.weight", random.normal(0, 0.2, size).astype("f4"))
    output = random.normal(0, 0.3, vocabulary).astype("f4")
    output[: len(UNPRINTED)] = 0
    writer.add_tensor("output.weight", output)
    finish_gguf(writer)
    return writer.path


@pytest.fixture
def windowed(tmp_path):
    """Gemma 3's architecture, whose layers see only the last 16 tokens."""
    writer = start_gguf(gguf.GGUFWriter(tmp_path / "windowed.gguf", "gemma3"), TINY, 2048)
    writer.add_chat_template(CHATML)
    writer.add_sliding_window(16)
    norms = dict.fromkeys(("attn_q_norm", "attn_k_norm", "post_attention_norm", "post_ffw_norm"), TINY.width)
    return filled(writer, [TINY.matrices() | norms] * 2)


@pytest.fixture
def calls(monkeypatch):
    made, decode = [], llama.Context.decode
    monkeypatch.setattr(llama.Context, "decode", lambda self, it: made.append(it) or decode(self, it))
    return made


def mixed(count):
    """Direct and reasoned, by letter and by text, with more prefixes than are kept."""
    for number in range(count):
        shared, budget = f"Language {number * 7 % 11}. ", number % 3 * 4
        message = Message("user", f"{shared}{number} " + "word " * (number * 37 % 60))
        opener = "So." if budget else "Answer:"
        yield Request(number, (message,), budget, opener, shared, TEXTS if number % 2 else LETTERS)


def evaluated_plainly(path, text):
    """Each token's log-probabilities for the next, from one sequence in a fresh context."""
    model = llama.Model(path, CPU)
    tokens, context = model.tokenize(text), llama.Context(model, 512, 32, 1)
    rows = context.decode([(0, at, token, at >= len(tokens) - 32) for at, token in enumerate(tokens)]).copy()
    context.close()
    model.close()
    return tokens, rows - np.log(np.exp(rows).sum(axis=1, keepdims=True))


@pytest.mark.parametrize("model", ["tiny", "hybrid", "windowed"])
@pytest.mark.parametrize("placement", [CPU, replace(CPU, max_slots=1), replace(CPU, cache_bytes=150_000)])
def test_scores_in_company_are_those_of_one_plain_sequence(model, placement, request):
    path, asked = request.getfixturevalue(model), list(mixed(30))
    prompts, replies, _ = run(path, asked, placement)
    for prompt, done in zip(prompts[1::2], replies[1::2], strict=True):
        before = f"{prompt}{done.text.rstrip()}\n\nAnswer:" if done.tokens else prompt
        for index in (1, 2, 4):
            tokens, rows = evaluated_plainly(path, f"{before} {TEXTS.texts[index]}")
            score, count = done.scores[index]
            expected = sum(rows[at - 1, tokens[at]] for at in range(-count, 0))
            assert (score, count) == (pytest.approx(expected, abs=0.15), len(TEXTS.texts[index]) + 1)


def test_a_sequence_is_read_again_if_its_window_has_lost_what_it_goes_back_to(windowed):
    llama.start()
    model = llama.Model(windowed, CPU)
    context = llama.Context(model, 256, 2, 1)
    for sequence, count in ((1, 10), (0, 64)):
        context.decode([(sequence, position, 300, False) for position in range(count)])
    assert context.rewind(0, 60) == 60
    context.forget(1)
    context.decode([(1, position, 300, False) for position in range(40)])  # over the other's first cells
    assert context.rewind(0, 55) == 55
    assert context.rewind(0, 40) == 0
    context.close()
    model.close()


def test_a_hybrid_model_writes_the_same_in_company(hybrid):
    asked = list(mixed(12))
    for one, together in zip(asked, run(hybrid, asked)[1], strict=True):
        (alone,) = run(hybrid, [replace(one, shared="")])[1]
        assert together.text == alone.text
        assert together.probabilities == pytest.approx(alone.probabilities, abs=0.02)


@pytest.mark.parametrize("readout", [None, replace(TEXTS, texts=("red", "green", "blue", "yellow"))])
def test_direct_answers_fill_their_calls(tmp_path, calls, readout):
    model = write_shaped_model(tmp_path / "small.gguf", Shape(64, 1, 32, 1, 1, 400))
    asked = [replace(it, readout=readout or it.readout) for it in requests(300, reasoning=False)]
    replies = run(model, asked, replace(CPU, max_slots=16))[1]
    tokens = sum(map(len, calls))
    assert tokens < sum(it.prompt_tokens - 40 + sum(count for _, count in it.scores) for it in replies)
    # The choices' few tokens go in calls of their own, which are cheap, between those that the prompts fill.
    assert len(calls) <= (2.1 if readout else 1.1) * math.ceil(tokens / llama.BATCH)
    if readout is None:
        assert sum(wanted for call in calls for *_, wanted in call) < 2 * len(asked)


def test_short_requests_are_not_given_the_room_of_a_long_one(tiny, calls):
    long, *short = (
        Request(n, (Message("user", str(n)),), 20 if n else 400, stop_loops=False) for n in range(8)
    )
    run(tiny, [long, *short], replace(CPU, cache_bytes=256 * 1024))  # two of the long one's 512 tokens
    assert max(len({entry[0] for entry in call}) for call in calls) == 8
