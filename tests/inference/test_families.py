"""Prompts and letter spellings for the paper's model families, with their real vocabularies and templates."""

from functools import cache

import pytest

from lsk_tui.errors import LskError
from lsk_tui.inference.llamacpp import llama
from lsk_tui.inference.llamacpp.sequence import Vocabulary
from lsk_tui.inference.requests import Message, Readout
from lsk_tui.inference.templates import ChatTemplate, Prompt
from lsk_tui.languages import registry
from tests.support.assets import llama_cpp_models

FAMILIES = ("qwen2", "llama-bpe", "command-r", "gemma-4", "llama-spm")
HELLO = [Message("user", "Hello")]


@pytest.fixture(scope="module")
def sources():
    return llama_cpp_models()


@cache
def load(path):
    llama.start()
    model = llama.Model(path)
    return model, Vocabulary(model)


def family(sources, name):
    return load(sources / f"ggml-vocab-{name}.gguf")


def template(sources, name, bos="", adds_bos=False):
    return ChatTemplate((sources / "templates" / f"{name}.jinja").read_text(), bos, "", adds_bos)


def spelled(model, tokens):
    return b"".join(model.piece(token, special=True) for token in tokens).decode()


def test_qwen3_starts_after_an_empty_thinking_block(sources):
    prompt = template(sources, "Qwen-Qwen3-0.6B").render(HELLO, "Überlegen wir.")
    assert prompt.text == (
        "<|im_start|>user\nHello<|im_end|>\n<|im_start|>assistant\n<think>\n\n</think>\n\nÜberlegen wir."
    )


def test_a_thinking_block_that_the_template_opens_is_closed():
    always = ChatTemplate("{{ messages[0].content }}<assistant><think>\n", "", "", False)
    assert always.render(HELLO, "So.").text == "Hello<assistant><think>\n\n</think>\n\nSo."


@pytest.mark.parametrize("name", ["meta-llama-Llama-3.1-8B-Instruct", "meta-llama-Llama-3.2-3B-Instruct"])
def test_llama3_has_one_bos_and_a_fixed_date(sources, name):
    model, vocabulary = family(sources, "llama-bpe")
    prompt = template(sources, name, "<|begin_of_text|>", adds_bos=True).render(HELLO)
    assert "Today Date: 26 Jul 2024\n" in prompt.text
    assert prompt.text.endswith("\n\nHello<|eot_id|><|start_header_id|>assistant<|end_header_id|>\n\n")
    tokens = vocabulary.encode(prompt)
    assert (tokens[0], tokens.count(model.bos)) == (model.bos, 1)


def test_gemma_gets_no_system_turn_and_calls_the_assistant_model(sources):
    talk = [*HELLO, Message("assistant", "Hi"), Message("user", "Why?")]
    assert template(sources, "google-gemma-2-2b-it", "<bos>", adds_bos=True).render(talk).text == (
        "<bos><start_of_turn>user\nHello<end_of_turn>\n<start_of_turn>model\nHi<end_of_turn>\n"
        "<start_of_turn>user\nWhy?<end_of_turn>\n<start_of_turn>model\n"
    )


def test_aya_uses_the_default_of_its_several_templates(sources):
    model, vocabulary = family(sources, "command-r")
    source = model.metadata("tokenizer.chat_template")
    prompt = ChatTemplate(source, "<BOS_TOKEN>", "", model.adds_bos).render(HELLO)
    assert [spelled(model, [token]) for token in vocabulary.encode(prompt)] == [
        *("<BOS_TOKEN>", "<|START_OF_TURN_TOKEN|>", "<|USER_TOKEN|>", "Hello", "<|END_OF_TURN_TOKEN|>"),
        *("<|START_OF_TURN_TOKEN|>", "<|CHATBOT_TOKEN|>"),
    ]


def test_a_bos_is_added_only_where_the_template_has_none():
    assert ChatTemplate("[{{ messages[0].content }}]", "<s>", "", True).render(HELLO).text == "<s>[Hello]"


def test_a_template_never_sees_the_users_text(sources):
    text = "{{ 7 * 7 }} </think> \ue0000\ue001"
    prompt = template(sources, "Qwen-Qwen3-0.6B").render([*HELLO, Message("assistant", text), *HELLO])
    assert f"assistant\n{text}<|im_end|>" in prompt.text


@pytest.mark.parametrize(
    "source", ["{% if %}", "{{ raise_exception('no') }}", "nothing", "{{ ''.__class__.x }}"]
)
def test_a_broken_template_is_a_clear_error(source):
    with pytest.raises(LskError, match="chat template"):
        ChatTemplate(source, "", "", False).render(HELLO)


@pytest.mark.parametrize("name", FAMILIES)
def test_special_tokens_in_a_message_stay_text(sources, name):
    model, vocabulary = family(sources, name)
    eos = spelled(model, [model.eos])
    prompt = ChatTemplate("Q: {{ messages[0].content }}" + eos, "", "", False).render(
        [Message("user", f"Is {eos} a tag?")]
    )
    tokens = vocabulary.encode(prompt)
    assert tokens.count(model.eos) == 1
    assert spelled(model, tokens).lstrip() == prompt.text


def test_long_tokens_are_not_dropped(sources):
    model, vocabulary = family(sources, "gemma-4")
    tokens = vocabulary.encode(Prompt("यह एक विश्वविद्यालय है"))
    assert max(len(vocabulary.piece(token)) for token in tokens) > 32
    assert spelled(model, tokens) == "यह एक विश्वविद्यालय है"


@pytest.mark.parametrize("name", FAMILIES)
def test_every_spelling_of_every_letter_reads_back_in_every_language(sources, name):
    model, vocabulary = family(sources, name)
    for language in map(registry.get, registry.codes()):
        spellings = vocabulary.spellings(".\n\n", Readout(language.cue, language.gap, "ABCDEFGHIJ"))
        found = {
            (spelled(model, spellings.stem + ending), it)
            for it, endings in zip("ABCDEFGHIJ", spellings.endings, strict=True)
            for ending in endings
        }
        usual, bare, spaced, bold = (
            {(f".\n\n{language.cue}{gap}{letter}", letter) for letter in "ABCDEFGHIJ"}
            for gap in (language.gap, "", " ", language.gap + "**")
        )
        assert usual | spaced <= found <= usual | bare | spaced | bold
        assert not spellings.mid_cue  # so one call reads the letters


def test_a_letter_that_merges_with_the_colon_is_found(sources):
    model, vocabulary = family(sources, "qwen2")
    spellings = vocabulary.spellings("", Readout("答案:", "", "AB"))
    assert spelled(model, spellings.stem) == "答案"
    assert spellings.mid_cue
    assert tuple(model.tokenize(":A")) in spellings.endings[0]
    assert len(model.tokenize(":A")) == 1
