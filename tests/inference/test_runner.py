"""The worker's insides, in this process, against references that share none of their code."""

from dataclasses import replace

import gguf
import numpy as np
import pytest

from benchmarks.tiny_model import CHATML, TINY, finish_gguf, start_gguf
from lsk_tui.errors import LskError
from lsk_tui.inference.llamacpp import llama
from lsk_tui.inference.llamacpp.batcher import sequences_for
from lsk_tui.inference.llamacpp.process import Open
from lsk_tui.inference.llamacpp.runner import Runner
from lsk_tui.inference.requests import Message, Readout, Request
from tests.inference.in_process import CPU, run
from tests.support.assets import llama_cpp_models, safetensors

READOUT = Readout("Answer:", " ", "ABC")
QUESTION = (Message("user", "What is the capital of France?\nA. Rome\nB. Paris\nC. Berlin"),)


@pytest.fixture(scope="module")
def original():
    """SmolLM2 as its makers publish it: each prefix's probabilities for the next token."""
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    folder = safetensors("smollm2-135m")
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)

    def chances(tokens):
        with torch.no_grad():
            return model(torch.tensor([tokens])).logits[0].softmax(-1).numpy()

    return AutoTokenizer.from_pretrained(folder), chances


def test_letter_probabilities_are_the_originals_summed_over_spellings(smollm2, original):
    tokenizer, chances = original
    direct = Request(0, QUESTION, 0, "Answer:", readout=READOUT)
    reasoned = Request(1, QUESTION, 12, "Let me think step by step.", readout=READOUT)
    # Each by itself: 8-bit rounding differs with a batch's company, by as much as it does from the original.
    prompts, replies = ([run(smollm2, [it])[part][0] for it in (direct, reasoned)] for part in (0, 1))
    for before, reply in zip(
        [prompts[0], f"{prompts[1]}{replies[1].text.rstrip()}\n\nAnswer:"], replies, strict=True
    ):
        bold = tokenizer.encode(before + " **")
        after_cue, after_bold = chances(bold)[-2:]
        token = {text: tokenizer.encode(text)[0] for letter in "ABC" for text in (letter, f" {letter}")}
        expected = {
            it: after_cue[token[it]]
            + after_cue[token[f" {it}"]]
            + after_cue[bold[-1]] * after_bold[token[it]]
            for it in "ABC"
        }
        mass = sum(expected.values())
        assert reply.letter_mass == pytest.approx(mass, abs=0.06)
        assert reply.probabilities == pytest.approx({it: expected[it] / mass for it in "ABC"}, abs=0.06)


def test_a_letter_that_starts_a_choices_text_is_no_vote(smollm2, original):
    tokenizer, chances = original
    question = (Message("user", "Copy this line exactly.\nAnswer: Bangui"),)
    readouts = READOUT, replace(READOUT, words=("Bangui",))
    prompts, (naive, reply), _ = run(
        smollm2, [Request(n, question, 0, "Answer:", readout=it) for n, it in enumerate(readouts)]
    )
    tokens = tokenizer.encode(prompts[0] + " Bangui")
    at = len(tokenizer.encode(prompts[0]))
    assert tokenizer.decode(tokens[at]) == " B"
    as_word = chances(tokens)[at - 1, tokens[at]] * chances(tokens)[at, tokens[at + 1]]
    assert as_word > 0.3
    assert naive.letter_mass - reply.letter_mass == pytest.approx(as_word, abs=0.08)
    assert reply.probabilities["B"] < naive.probabilities["B"]


def test_texts_score_as_the_original_scores_them(smollm2, original):
    tokenizer, chances = original
    question = (Message("user", "How many ounces are in a pound?"),)
    readout = Readout("Answer:", " ", texts=("16", "1", "about twelve", "about ten or so", "16"))
    direct = Request(0, question, 0, "Answer:", readout=readout)
    prompts, replies, _ = run(smollm2, [direct, Request(1, question, 12, "A pound", readout=readout)])
    for before, reply in zip(
        [prompts[0], f"{prompts[1]}{replies[1].text.rstrip()}\n\nAnswer:"], replies, strict=True
    ):
        start = len(tokenizer.encode(before))
        for text, (score, count) in zip(readout.texts, reply.scores, strict=True):
            tokens = tokenizer.encode(f"{before} {text}")
            rows = chances(tokens)
            expected = sum(np.log(rows[at - 1, tokens[at]]) for at in range(start, len(tokens)))
            if text == "1":
                expected += np.log(1 - rows[-1, tokenizer.encode("6")[0]])
            assert (score, count) == (pytest.approx(expected, rel=0.1, abs=0.3), len(tokens) - start)


def test_the_text_is_that_of_plain_greedy_decoding(tiny):
    from llama_cpp import Llama

    (prompt,), (reply,), _ = run(tiny, [Request(0, QUESTION, 60, "So", stop_loops=False)])
    plain = Llama(str(tiny), n_threads=1, flash_attn=True, verbose=False)
    tokens = plain.tokenize(prompt.encode(), add_bos=False, special=True)
    assert reply.text == plain.create_completion(tokens, max_tokens=60, temperature=0)["choices"][0]["text"]


def no_memory():
    llama._log(4, b"alloc_tensor_range: failed to allocate CUDA0 buffer of size 4096", None)


def test_a_model_that_llama_cpp_rejects_is_not_tried_again_with_fewer_layers(tmp_path):
    writer = start_gguf(gguf.GGUFWriter(tmp_path / "bare.gguf", "llama"), TINY, 2048)
    writer.add_chat_template(CHATML)
    finish_gguf(writer)
    with pytest.raises(LskError, match=r"cannot load .*token_embd\.weight.*damaged"):
        run(tmp_path / "bare.gguf", [Request(0, QUESTION, 3)], replace(CPU, gpu_layers=4, needs_gpu=True))


def test_gemma_4s_cache_is_counted_layer_by_layer():
    llama.start()
    info = Runner(Open(llama_cpp_models() / "ggml-vocab-gemma-4.gguf", 0), print).info
    assert info.footprint.cache_per_token == 2 * (25 * 8 * 512 + 5 * 2 * 1024)


def test_failed_allocations_back_off_to_fewer_slots_then_fewer_layers(tiny, monkeypatch):
    load, allocate = llama.lib.llama_model_load_from_file, llama.lib.llama_init_from_model
    monkeypatch.setattr(
        llama.lib,
        "llama_model_load_from_file",
        lambda path, it: no_memory() if it.n_gpu_layers > 2 else load(path, it),
    )
    monkeypatch.setattr(
        llama.lib,
        "llama_init_from_model",
        lambda model, it: (
            no_memory() if it.n_seq_max > sequences_for(2, rewinds=True) else allocate(model, it)
        ),
    )
    _, (reply,), notes = run(tiny, [Request(0, QUESTION, 3)], replace(CPU, gpu_layers=4))
    assert reply.tokens == 3
    assert [note.partition("trying ")[2] for note in notes] == ["3 layers.", "2 layers.", "4.", "2."]

    monkeypatch.setattr(llama.lib, "llama_init_from_model", lambda model, it: no_memory())
    with pytest.raises(LskError, match="smaller model"):
        run(tiny, [Request(0, QUESTION, 3)], replace(CPU, gpu_layers=2))
    with pytest.raises(LskError, match="no layer fits"):
        run(tiny, [Request(0, QUESTION, 3)], replace(CPU, gpu_layers=2, needs_gpu=True))
