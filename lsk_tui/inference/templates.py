"""Rendering a model's own chat template, keeping track of which text is the user's."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cache, cached_property, partial
from itertools import pairwise
from typing import NamedTuple, NoReturn

from jinja2 import Template, TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from lsk_tui.errors import LskError
from lsk_tui.inference.requests import Message, Request

# Templates that print today's date get Llama 3's own default, so that a prompt is the same every day.
FIXED_DATE = date(2024, 7, 26)
_PLACEHOLDER = re.compile("\ue000(\\d+)\ue001")
_THOUGHT, _REPLY = "\ue002", "\ue003"
_FAILURES = TemplateError, TypeError, ValueError

Turn = dict[str, str]


class Block(NamedTuple):
    """A way to mark thinking: the `sign` by which a template is known to use it, and its two ends."""

    sign: str
    opening: str
    closing: str


# Apriel's models always think, whether or not their template starts them off.
_APRIEL = Block("[BEGIN FINAL RESPONSE]", "Here are my reasoning steps:\n", "\n[BEGIN FINAL RESPONSE]\n")
# For templates that leave a finished turn's thinking out. Any other shows its own marks.
BLOCKS = (
    Block("<think>", "<think>\n", "\n</think>\n\n"),
    Block("[THINK]", "[THINK]", "[/THINK]"),
    Block("<|channel>thought", "<|channel>thought\n", "\n<channel|>"),
    Block("<|inner_prefix|>", "<|inner_prefix|>", "<|inner_suffix|>"),
    Block("<|START_THINKING|>", "<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
    _APRIEL,
)
# What a special token looks like, for where only a server can say which they are.
MARK = re.compile(r"<[^<>\s]{1,40}>|\[/?[A-Z_]{2,30}\]")
_BLOCK_MARKS = MARK.findall("".join(it.opening + it.closing for it in BLOCKS))
THINKING_MARKS = ("<|channel|>", "<|think|>", *_BLOCK_MARKS)


@dataclass(frozen=True)
class Prompt:
    """A rendered prompt. `contents` are the spans from messages and the opener, which hold no markup.

    If the text ends inside a thinking block, `closing` leads from there to the reply.
    """

    text: str
    contents: tuple[tuple[int, int], ...] = ()
    closing: str = ""

    def without(self, ending: str) -> "Prompt":
        return replace(self, text=self.text.removesuffix(ending))

    def cut(self, places: Iterable[int]) -> list[str]:
        """The text in parts that are to be tokenised apart."""
        return [self.text[start:end] for start, end in pairwise([0, *sorted(places), len(self.text)])]


class ChatTemplate:
    def __init__(self, source: str, bos: str, eos: str, adds_bos: bool) -> None:
        self._source, self._bos, self._eos, self._adds_bos = source, bos, eos, adds_bos
        self._cached_frame = cache(self._frame)

    def prompt(self, request: Request) -> Prompt:
        thinking = request.thinking and request.max_tokens > 0
        return self.render(request.messages, request.opener, thinking=thinking)

    def render(self, messages: Sequence[Message], opener: str = "", *, thinking: bool = False) -> Prompt:
        frame, closing = self._cached_frame(tuple(message.role for message in messages), thinking)
        text, contents = frame[0], []
        for index, following in zip(frame[1::2], frame[2::2], strict=True):
            content = messages[int(index)].content.strip()
            contents.append((len(text), len(text) + len(content)))
            text += content + following
        return Prompt(text + opener, (*contents, (len(text), len(text) + len(opener))), closing)

    def _frame(self, roles: tuple[str, ...], thinking: bool) -> tuple[list[str], str]:
        """The template around placeholders, so that it never sees, and cannot act on, users' text."""
        # K2's template refuses an earlier reply that lacks the field `think`.
        turns = [{"role": role, "content": f"\ue000{n}\ue001", "think": ""} for n, role in enumerate(roles)]
        try:
            if not thinking:
                text, closing = self._at_reply(turns), ""
            elif block := self._block(turns, self._fill(turns, thinking=True)):
                text, closing = block
            else:
                remedy = "Leave out --thinking."
                raise LskError("This model has no thinking block: its chat template marks none.", remedy)
        except _FAILURES as error:
            raise LskError(
                f"The model's chat template cannot put a plain question: {str(error).rstrip('.')}.",
                "Use a chat model, or save a template beside its GGUF, under the same name with .jinja.",
            ) from error
        shown = _PLACEHOLDER.findall(text)
        if str(len(roles) - 1) not in shown:
            raise LskError("The model's chat template leaves out the user's message.")
        if roles[0] == "system" and "0" not in shown:
            raise LskError("The model's chat template has no system prompt.", "Leave out --system.")
        start = self._bos if self._adds_bos and not text.startswith(self._bos) else ""
        return _PLACEHOLDER.split(start + text), closing

    def _at_reply(self, turns: list[Turn]) -> str:
        """Up to where a reply's text begins: past any header, and with any thinking block closed.

        A finished turn shows the place, where it goes on from the template's own prompt.
        """
        asked, answered = self._fill(turns, thinking=False), self._finished(turns, thinking=False)
        for start in (asked, self._fill(turns, thinking=True)):
            if answered.startswith(start) and answered != start:
                return answered
        if block := self._block(turns, asked):
            inside, closing = block
            if inside.rstrip() == asked.rstrip() or closing == _APRIEL.closing:
                return inside + closing
        return asked

    def _block(self, turns: list[Turn], asked: str) -> tuple[str, str] | None:
        """The prompt `asked`, taken into the model's thinking block, and the text that closes the block."""
        inside, found, closing = self._finished(turns, thinking=True).partition(_THOUGHT)
        # What precedes the last message may differ, such as a system prompt that switches thinking on.
        before, after = asked.rpartition("\ue001")[::2]
        opened = inside.rpartition("\ue001")[2]
        if found and opened.startswith(after.rstrip()):
            return f"{before}\ue001{opened}", closing
        for block in BLOCKS:
            if block.sign in self._source:
                outside, mark, rest = asked.rpartition(block.opening.rstrip())
                return (outside if mark and not rest.strip() else asked) + block.opening, block.closing
        return None

    def _finished(self, turns: list[Turn], *, thinking: bool) -> str:
        """A conversation that the model has answered, up to the text of its reply."""
        thoughts = dict.fromkeys(("reasoning_content", "reasoning", "thinking"), _THOUGHT) if thinking else {}
        answer = {"role": "assistant", "content": _REPLY, **thoughts}
        try:
            text = self._fill([*turns, answer], thinking=thinking, ask=False)
        except _FAILURES:
            return ""
        return text.partition(_REPLY)[0] if _REPLY in text else ""

    def _fill(self, turns: list[Turn], *, thinking: bool, ask: bool = True) -> str:
        switches: dict[str, object] = {"enable_thinking": thinking}
        if thinking:  # the other names that templates give the switch
            switches |= {"thinking": True, "thinking_mode": "enabled"}
            if "reasoning_effort = 'no_think'" in self._source:
                switches["reasoning_effort"] = "high"
        return self._text(turns, ask, switches)

    def _text(self, turns: list[Turn], ask: bool, switches: Mapping[str, object]) -> str:
        return self._compiled.render(
            messages=turns,
            add_generation_prompt=ask,
            bos_token=self._bos,
            eos_token=self._eos,
            raise_exception=_refuse,
            strftime_now=FIXED_DATE.strftime,
            **switches,
        )

    @cached_property
    def _compiled(self) -> Template:
        """The template, compiled with the options and helpers that transformers gives it."""
        environment = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        environment.filters["tojson"] = partial(json.dumps, ensure_ascii=False)
        return environment.from_string(
            re.sub(r"(\{%-?\s*(?:end)?)generation(\s*-?%\})", r"\1with\2", self._source)
        )


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)
