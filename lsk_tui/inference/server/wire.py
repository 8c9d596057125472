"""The two chat formats: OpenAI's, and Ollama's own, which alone takes its penalty and cuts no prompt."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from pydantic import AliasChoices, AliasPath, BaseModel, Field

from lsk_tui.inference.requests import Message

Options = Mapping[str, Any]

# Each is sent with the first of its values that a server takes, or else left out. Temperature 0 is
# greedy only without penalties, which servers take from their own defaults or the model's.
WISHES: Mapping[str, Sequence[object]] = {
    "stream": [True],
    "stream_options": [{"include_usage": True}],
    "temperature": [0],
    "presence_penalty": [0],
    "frequency_penalty": [0],
    "repetition_penalty": [1],  # vLLM
    "repeat_penalty": [1],  # llama-server, Ollama
    "chat_template_kwargs": [{"enable_thinking": False}],
    "reasoning_effort": ["none", "low"],
}
CONTINUING: Options = {"continue_final_message": True, "add_generation_prompt": False}

_OLLAMA_OPTIONS = ("temperature", "presence_penalty", "frequency_penalty", "repeat_penalty")


def openai_body(model: str, messages: Sequence[Message], options: Options) -> dict[str, Any]:
    return {"model": model, "messages": list(map(asdict, messages)), **options}


def ollama_body(model: str, messages: Sequence[Message], options: Options) -> dict[str, Any]:
    own = {name: options[name] for name in ("logprobs", "top_logprobs") if name in options}
    if effort := options.get("reasoning_effort"):
        own["think"] = effort != "none" and effort
    sampling = {name: options[name] for name in _OLLAMA_OPTIONS if name in options}
    budget = options.get("max_tokens") or options["max_completion_tokens"]
    own |= {"truncate": False, "shift": False, "options": sampling | {"num_predict": budget}}
    return openai_body(model, messages, own)


def _found_at(*paths: str) -> Any:
    """A field that is read from the first of these dotted paths that a reply has, and is else None."""
    steps = ([int(step) if step.isdigit() else step for step in path.split(".")] for path in paths)
    return Field(None, validation_alias=AliasChoices(*(AliasPath(str(it[0]), *it[1:]) for it in steps)))


class Chance(BaseModel):
    token: str
    logprob: float | None = None


class Words(BaseModel):
    content: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    thinking: str | None = None
    refusal: str | None = None

    @property
    def thought(self) -> str:
        return self.reasoning_content or self.reasoning or self.thinking or ""


class Choice(BaseModel):
    """What the model wrote. `top` holds the likeliest of the tokens that it could have begun with."""

    delta: Words | None = None
    message: Words | None = None
    top: list[Chance] | None = _found_at("logprobs.content.0.top_logprobs", "logprobs.0.top_logprobs")
    finish_reason: str | None = _found_at("finish_reason", "done_reason")

    @property
    def chances(self) -> list[tuple[str, float]]:
        known = ((it.token, it.logprob) for it in self.top or [] if it.logprob is not None)
        return [(token, math.exp(min(logprob, 0))) for token, logprob in known if not math.isnan(logprob)]


class Chunk(Choice):
    """A whole reply or a piece of one. OpenAI's holds `choices`, and Ollama's is itself the choice."""

    choices: list[Choice] | None = None
    prompt_tokens: int | None = _found_at("usage.prompt_tokens", "prompt_eval_count")
    tokens: int | None = _found_at("usage.completion_tokens", "eval_count")
    reasoning_tokens: object = _found_at("usage.completion_tokens_details.reasoning_tokens")

    @property
    def choice(self) -> Choice:
        return self.choices[0] if self.choices else self
