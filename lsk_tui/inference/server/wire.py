"""The two chat formats: OpenAI's, and Ollama's own, which alone takes its penalty and cuts no prompt."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel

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
    return {
        "model": model,
        "messages": [{"role": it.role, "content": it.content} for it in messages],
        **options,
    }


def ollama_body(model: str, messages: Sequence[Message], options: Options) -> dict[str, Any]:
    own = {name: options[name] for name in ("logprobs", "top_logprobs") if name in options}
    if effort := options.get("reasoning_effort"):
        own["think"] = effort != "none" and effort
    sampling = {name: options[name] for name in _OLLAMA_OPTIONS if name in options}
    budget = options.get("max_tokens") or options["max_completion_tokens"]
    own |= {"truncate": False, "shift": False, "options": sampling | {"num_predict": budget}}
    return openai_body(model, messages, own)


class Chance(BaseModel):
    token: str
    logprob: float | None = None


class Position(BaseModel):
    top_logprobs: list[Chance] | None = None


class Logprobs(BaseModel):
    content: list[Position] | None = None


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
    delta: Words | None = None
    message: Words | None = None
    logprobs: Logprobs | None = None
    finish_reason: str | None = None


class Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    completion_tokens_details: dict[str, Any] | None = None


class Chunk(BaseModel):
    """A whole reply or a piece of one, in either format."""

    choices: list[Choice] | None = None
    usage: Usage | None = None
    message: Words | None = None
    logprobs: list[Position] | None = None
    done_reason: str | None = None
    prompt_eval_count: int | None = None
    eval_count: int | None = None

    @property
    def choice(self) -> Choice:
        if self.choices:
            return self.choices[0]
        return Choice(
            message=self.message, logprobs=Logprobs(content=self.logprobs), finish_reason=self.done_reason
        )

    @property
    def counts(self) -> Usage:
        return self.usage or Usage(prompt_tokens=self.prompt_eval_count, completion_tokens=self.eval_count)
