"""Every chat template that llama.cpp ships: where the reply begins, and the model's thinking block."""

import re
from functools import cache

import pytest

from lsk_tui.errors import LskError
from lsk_tui.inference.requests import Message
from lsk_tui.inference.templates import ChatTemplate
from tests.support.assets import llama_cpp_models

QUESTION = [Message("user", "QUESTION")]
NO_CHAT = ("-tts", "firefunction", "translategemma")
# Written from the families' own formats, not from the code under test.
OPENS = r"<(\w+[:|])?think(:\w+)?>|\[THINK]|START_THINKING|<\|channel>thought|<\|open\|>think|<\|think\|>"
OPENS += r"|analysis<\|message\|>|to=self|content_thinking|inner_prefix|my reasoning steps"
CLOSES = r"</(\w+[:|])?think(:\w+)?>|\[/THINK]|END_THINKING|<channel\|>|<\|close\|>think|<\|content\|>"
CLOSES += r"|final<\|message\|>|to=user|content_text|inner_suffix|FINAL RESPONSE]"
OPEN_HEADER = r"(<\|(start|begin)\|>assistant|<\|message_model\|>|<\|end_message\|>|>>>|<\|channel\|>\w*)$"


@cache
def shipped():
    files = sorted((llama_cpp_models() / "templates").glob("*.jinja"))
    return {path.stem: ChatTemplate(path.read_text(), "<s>", "</s>", False) for path in files}


def chat_templates():
    chat = {name: it for name, it in shipped().items() if not any(part in name for part in NO_CHAT)}
    assert len(chat) > 70
    return chat.items()


def is_thinking(prompt):
    marks = list(re.finditer(f"(?P<open>{OPENS})|{CLOSES}", prompt.rpartition("QUESTION")[2]))
    return bool(marks and marks[-1]["open"])


@pytest.mark.parametrize("history", [[], [Message("user", "Hello"), Message("assistant", "Hi")]])
def test_a_reply_never_begins_in_a_header_or_a_thinking_block(history):
    for name, template in chat_templates():
        prompt = template.render([*history, *QUESTION])
        assert not is_thinking(prompt.text), name
        assert not re.search(OPEN_HEADER, prompt.text), name
        assert (prompt.text.count("QUESTION"), prompt.closing) == (1, ""), name
        assert not re.search("[\ue000-\ue003]", prompt.text), name


def test_thinking_begins_inside_the_block_and_its_closing_leads_to_the_reply():
    without = []
    for name, template in chat_templates():
        try:
            prompt = template.render(QUESTION, "Also", thinking=True)
        except LskError as error:
            without.append((name, "no thinking block" in str(error)))
            continue
        assert prompt.text.endswith("Also")
        assert is_thinking(prompt.text) or name == "Qwen3-ASR", name  # which thinks aloud what it heard
        assert not is_thinking(prompt.text + prompt.closing), name
        assert not re.search(OPEN_HEADER, prompt.closing), name
    assert all(reason for _, reason in without)
    assert {"ibm-granite-granite-4.0", "google-gemma-2-2b-it"} <= dict(without).keys()
    assert not [
        name for name, _ in without if re.search("Think|Reason|R1|gpt-oss|gemma-4|Qwen3[.-]\\d", name)
    ]


def test_templates_that_are_not_for_chat_are_refused_with_their_reason():
    for name in shipped().keys() - dict(chat_templates()).keys():
        with pytest.raises(LskError, match=r"cannot put a plain question: \S+ \w+"):
            shipped()[name].render(QUESTION)


def test_gpt_oss_replies_in_its_final_channel_and_thinks_in_its_analysis_channel():
    template = shipped()["openai-gpt-oss-120b"]
    assert template.render(QUESTION, "So").text.endswith("<|start|>assistant<|channel|>final<|message|>So")
    prompt = template.render(QUESTION, "So", thinking=True)
    assert prompt.text.endswith("<|start|>assistant<|channel|>analysis<|message|>So")
    assert prompt.closing == "<|end|><|start|>assistant<|channel|>final<|message|>"


@pytest.mark.parametrize(
    ("name", "switch"),
    [
        ("google-gemma-4-31B-it", "<|think|>"),
        ("HuggingFaceTB-SmolLM3-3B", "Mode: /think"),
        ("tencent-Hy3", "high"),
    ],
)
def test_thinking_is_also_switched_on_where_the_system_prompt_does_it(name, switch):
    assert switch in shipped()[name].render(QUESTION, thinking=True).text
    assert switch not in shipped()[name].render(QUESTION).text
