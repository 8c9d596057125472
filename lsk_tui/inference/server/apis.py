"""The token-level calls of vLLM, SGLang and llama-server, behind one face."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Iterator, Mapping, Sequence
from contextlib import aclosing, contextmanager
from typing import Any

from lsk_tui.inference.replying import End, Piece, Writing
from lsk_tui.inference.server.connection import Connection
from lsk_tui.inference.server.faults import FailedError, RefusedError
from lsk_tui.inference.templates import MARK, ChatTemplate, Turn

Pieces = AsyncGenerator[Piece, None]

TOP = 20  # likeliest tokens to ask for, which is vLLM's limit
TOKENS_PER_CHUNK = 4  # of a long reply that nobody watches; each chunk costs the server some time
TOKENS_PER_STEP = 32  # what a call that finds its prompt in the cache costs, in tokens of a scored prompt
BIAS = 100
# Temperature 0 is greedy only without penalties, which servers take from their own defaults or the model's.
GREEDY = {"temperature": 0, "presence_penalty": 0, "frequency_penalty": 0}
_ENDS: Mapping[str | None, End | None] = {None: None, "stop": "end", "length": "length"}


class TokenApi(ABC):
    """The calls of a server that takes tokens. `slots` is how many it works on at once, if it says.

    A server that has no `template` to give renders chats itself.
    """

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.slots: int | None = None
        self.template: ChatTemplate | None = None

    async def prepare(self) -> None:  # noqa: B027 - vLLM has nothing to tell
        """Read what the server says of its own set-up."""

    async def tokenize(self, text: str) -> list[int]:
        """The text's tokens. Special tokens in it are parsed, and none is added."""
        return list((await self._post("tokenize", prompt=text, add_special_tokens=False))["tokens"])

    async def render(self, turns: list[Turn], ask: bool, switches: Mapping[str, object]) -> str:
        """The text that the server's chat template makes of a conversation."""
        options = {"add_generation_prompt": ask, "chat_template_kwargs": switches}
        tokens = (await self._post("tokenize", messages=turns, **options))["tokens"]
        found = await self._post("detokenize", tokens=tokens, skip_special_tokens=False)
        text = str(found.get("prompt") or found["text"])
        # SentencePiece adds a space after each special token, and gives it back as if it were the template's.
        for candidate in (text, re.sub(rf"({MARK.pattern}) ", r"\1", text)):
            if await self.tokenize(candidate) == tokens:
                return candidate
        raise RefusedError(f"{self._connection.url}: its tokenizer does not read its own prompts back")

    def is_cheaper_along(self, prompt: int, steps: int) -> bool:
        """Whether one call `along` so many steps after a prompt costs less than a call for each step."""
        return True

    @abstractmethod
    async def next_tokens(self, tokens: Sequence[int], wanted: list[int]) -> dict[int, float]:
        """The log-probabilities of tokens that may come next. Unlikely ones among the wanted may lack."""

    @abstractmethod
    async def along(self, tokens: Sequence[int], start: int) -> list[float]:
        """The log-probability of each of these tokens from `start` on, given those before it."""

    @abstractmethod
    def stream(self, tokens: list[int], how: Writing, banned: list[int], watched: bool) -> Pieces:
        """Write on. Each piece's `tokens` is the number so far, without a token that ends the reply."""

    async def _post(self, path: str, **body: object) -> Any:
        connection = self._connection
        return await connection.post(f"{connection.root}/{path}", {"model": connection.model, **body})

    def _events(self, path: str, **body: object) -> "aclosing[AsyncGenerator[Any, None]]":
        url, model = f"{self._connection.root}/{path}", self._connection.model
        return aclosing(self._connection.events(url, {"model": model, "stream": True, **body}))

    def _piece(self, text: str, total: int, reason: str | None, logprobs: list[float]) -> Piece:
        """A chunk as a piece. The token at which a reply stops is no part of it."""
        if reason not in _ENDS:
            raise FailedError(f"{self._connection.url}: the reply ended in `{reason}`")
        at_end = reason == "stop"
        own = logprobs[: len(logprobs) - at_end]
        return Piece(text, total - at_end, _ENDS[reason], sum(own) if own else None)


class Vllm(TokenApi):
    def is_cheaper_along(self, prompt: int, steps: int) -> bool:
        """Scoring a prompt skips the prefix cache, whereas a step reads only past its last cached block."""
        return prompt < TOKENS_PER_STEP * steps

    async def next_tokens(self, tokens: Sequence[int], wanted: list[int]) -> dict[int, float]:
        # A release that lacks `logprob_token_ids` ignores it, and gives the likeliest tokens.
        asked = {"logprobs": TOP, "logprob_token_ids": wanted, "return_tokens_as_token_ids": True}
        (top,) = (await self._one_token(tokens, **asked))["logprobs"]["top_logprobs"]
        return {int(name.removeprefix("token_id:")): float(chance) for name, chance in top.items()}

    async def along(self, tokens: Sequence[int], start: int) -> list[float]:
        found = (await self._one_token(tokens, prompt_logprobs=0))["prompt_logprobs"]
        return [float(found[at][str(tokens[at])]["logprob"]) for at in range(start, len(tokens))]

    async def stream(self, tokens: list[int], how: Writing, banned: list[int], watched: bool) -> Pieces:
        events = self._events(
            "v1/completions",
            **GREEDY,
            **_writing_options(how, banned),
            prompt=tokens,
            max_tokens=how.room,
            min_tokens=int(not how.may_end),
            logprobs=0 if how.scored else None,
            stream_options={"include_usage": True, "continuous_usage_stats": True},
            stream_interval=TOKENS_PER_CHUNK if how.long and not (watched or how.scored) else 1,
        )
        async with events as chunks:
            async for chunk in chunks:
                for choice in chunk["choices"]:
                    reason, total = choice.get("finish_reason"), chunk["usage"]["completion_tokens"]
                    logprobs = choice["logprobs"]["token_logprobs"] if choice.get("logprobs") else []
                    yield self._piece(choice["text"], total, reason, logprobs)

    async def _one_token(self, tokens: Sequence[int], **asked: object) -> Any:
        found = await self._post("v1/completions", prompt=tokens, max_tokens=1, **GREEDY, **asked)
        return found["choices"][0]


class Sglang(TokenApi):
    """SGLang's calls, written from its 1.0 source. A log-probability comes as [value, token]."""

    async def prepare(self) -> None:
        info = await self._connection.get(f"{self._connection.root}/server_info")
        self.slots = info.get("max_running_requests")
        self._incremental = bool(info.get("incremental_streaming_output"))

    async def next_tokens(self, tokens: Sequence[int], wanted: list[int]) -> dict[int, float]:
        (found,) = (await self._one_token(tokens, token_ids_logprob=wanted))["output_token_ids_logprobs"]
        return {token: float(chance) for chance, token, *_ in found}

    async def along(self, tokens: Sequence[int], start: int) -> list[float]:
        # The first token of the range that is asked for has no value.
        found = (await self._one_token(tokens, logprob_start_len=start - 1))["input_token_logprobs"]
        return [float(chance) for chance, *_ in found[start - len(tokens) :]]

    async def stream(self, tokens: list[int], how: Writing, banned: list[int], watched: bool) -> Pieces:
        lengths = {"max_new_tokens": how.room, "min_new_tokens": int(not how.may_end)}
        asked = {"sampling_params": GREEDY | lengths | _writing_options(how, banned)}
        events = self._events("generate", input_ids=tokens, **asked, return_logprob=how.scored)
        characters = scored = 0
        async with events as chunks:
            async for chunk in chunks:
                text, meta = chunk["text"], chunk["meta_info"]
                reason = meta["finish_reason"] and meta["finish_reason"]["type"]
                logprobs = [chance for chance, *_ in meta.get("output_token_logprobs") or []]
                total = meta["completion_tokens"]
                yield self._piece(text[characters:], total, reason, logprobs[scored:])
                if not self._incremental:  # by default, each chunk repeats all before it
                    characters, scored = len(text), len(logprobs)

    async def _one_token(self, tokens: Sequence[int], **asked: object) -> Any:
        asked |= {"sampling_params": GREEDY | {"max_new_tokens": 1}, "return_logprob": True}
        return (await self._post("generate", input_ids=tokens, **asked))["meta_info"]


class LlamaServer(TokenApi):
    """llama-server's calls. It scores no prompt, so it is made to pick a token and give its chance."""

    async def prepare(self) -> None:
        props = await self._connection.get(f"{self._connection.root}/props")
        self.slots = props.get("total_slots")
        adds_bos = bool((await self._post("tokenize", content="", add_special=True))["tokens"])
        self.template = ChatTemplate(props["chat_template"], props["bos_token"], props["eos_token"], adds_bos)
        (self._whole, *_) = await self.tokenize("A")

    async def tokenize(self, text: str) -> list[int]:
        return list((await self._post("tokenize", content=text))["tokens"])

    async def next_tokens(self, tokens: Sequence[int], wanted: list[int]) -> dict[int, float]:
        return await self._picking(tokens, wanted[0], TOP) or await self._picking(tokens, self._whole, TOP)

    async def along(self, tokens: Sequence[int], start: int) -> list[float]:
        return [await self._chance(tokens[:at], tokens[at]) for at in range(start, len(tokens))]

    async def stream(self, tokens: list[int], how: Writing, banned: list[int], watched: bool) -> Pieces:
        stops = _stops(how)
        events = self._events(
            "completion",
            **self._greedy(tokens, how.room),
            n_probs=int(how.scored),
            logit_bias=[[token, False] for token in banned],
            ignore_eos=not how.may_end,
            stop=stops,
            preserved_tokens=stops,  # or a control token prints nothing, and so stops nothing
        )
        with _unless_half_a_character():
            async with events as chunks:
                async for chunk in chunks:
                    cause = "length" if chunk.get("stop_type") == "limit" else "stop"
                    reason = cause if chunk["stop"] else None
                    # The token that ends a reply comes in a chunk of its own, which has no text.
                    scored = chunk.get("completion_probabilities", []) if chunk["content"] else []
                    logprobs, total = [it["logprob"] for it in scored], chunk["tokens_predicted"]
                    if chunk["content"] or reason:
                        yield self._piece(chunk["content"], total, reason, logprobs)
            return
        yield Piece(tokens=how.room, end="length")

    async def _chance(self, tokens: Sequence[int], token: int) -> float:
        """One token's log-probability. One that begins a character is looked for among the likeliest."""
        found = await self._picking(tokens, token, 1)
        for top in (200, 5_000, 1_000_000):
            if token not in found:
                found = await self._picking(tokens, self._whole, top)
        return found[token]

    async def _picking(self, tokens: Sequence[int], token: int, top: int) -> dict[int, float]:
        asked = self._greedy(tokens, 1) | {"n_probs": top, "logit_bias": [[token, 10 * BIAS]]}
        found: list[dict[str, Any]] = []
        with _unless_half_a_character():
            found = (await self._post("completion", **asked)).get("completion_probabilities") or []
        chances = (it for position in found for it in (position, *position["top_logprobs"]))
        return {it["id"]: math.nan if it["logprob"] is None else max(it["logprob"], -BIAS) for it in chances}

    def _greedy(self, tokens: Sequence[int], room: int) -> dict[str, object]:
        sampling = {"repeat_penalty": 1, "samplers": ["top_k"], "top_k": 1}
        return {"prompt": tokens, "n_predict": room, "cache_prompt": True, **GREEDY, **sampling}


APIS: Mapping[str, type[TokenApi]] = {"vllm": Vllm, "sglang": Sglang, "llamacpp": LlamaServer}


@contextmanager
def _unless_half_a_character() -> Iterator[None]:
    """Pass over the error with which some llama-servers end a reply that stops inside a character."""
    try:
        yield
    except FailedError as error:
        if "Failed to parse input" not in str(error):
            raise


def _stops(how: Writing) -> list[str]:
    """The stop strings: thinking ends at the first mark of the text that closes it."""
    return MARK.findall(how.closing)[:1]


def _writing_options(how: Writing, banned: Sequence[int]) -> dict[str, object]:
    """The options of a streamed reply that vLLM and SGLang name alike."""
    return {
        "repetition_penalty": 1,
        "stop": _stops(how),
        "skip_special_tokens": not how.closing,
        "logit_bias": {str(token): -BIAS for token in banned} or None,
    }
