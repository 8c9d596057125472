"""The calls to one server."""

import json
import math
import os
import time
from collections.abc import AsyncGenerator, AsyncIterator, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import aiohttp

from lsk_tui.errors import LskError
from lsk_tui.inference.requests import Message
from lsk_tui.inference.server import faults, wire
from lsk_tui.inference.server.endpoint import Endpoint

SILENCE_SECONDS = 600  # replies are streamed, so this is the longest wait for the next token
LONGEST_EVENT = 1 << 24  # bytes of one line of a streamed reply
QUOTED = 300  # characters of a server's complaint
_ENDED = ("stop", "eos", "eos_token", "stop_sequence", "end_turn")
_SPENT = ("length", "max_tokens", "model_length")
_ACCOUNT = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
CONNECT_SECONDS = 10
NO_QUOTA = "insufficient_quota"


@dataclass
class Said:
    """One chat call's reply. `top` holds the probabilities of the likeliest first tokens."""

    text: str = ""
    thought: str = ""
    reason: str = ""
    tokens: int = 0
    prompt_tokens: int = 0
    top: list[tuple[str, float]] = field(default_factory=list)

    @property
    def spent(self) -> bool:
        return self.reason in _SPENT


class Connection:
    """One server. `answers_as` is the model that its replies name, and `heard` when it last sent any."""

    def __init__(self, address: Endpoint) -> None:
        self.endpoint = address
        self.url = self.endpoint.url.rstrip("/")
        self.root = self.url.removesuffix("/v1")
        self.model, self.answers_as, self.ollama = "", "", False
        self.heard = time.monotonic()

    async def page(self, url: str) -> str:
        async with self._response(url, None, CONNECT_SECONDS) as response:
            return (await response.read()).decode(errors="replace")

    async def get(self, url: str) -> Any:
        """What the server has there, or None if that is no JSON."""
        try:
            return json.loads(await self.page(url))
        except ValueError:
            return None

    async def post(self, url: str, body: Mapping[str, object]) -> Any:
        async with self._response(url, body, SILENCE_SECONDS) as response:
            found = self._parsed(await response.read())
        self.heard = time.monotonic()
        return found

    async def events(self, url: str, body: Mapping[str, object]) -> AsyncGenerator[Any, None]:
        """The objects of a streamed reply: server-sent events, Ollama's JSON lines, or one JSON object.

        Lines are split as bytes, since a model's text may hold what Python takes for a line break.
        """
        async with self._response(url, body, SILENCE_SECONDS) as response:
            async for line in response.content:
                if line.strip() == b"{":  # the one object is spread over many lines
                    line += await response.content.read()
                if document := _payload(line):
                    found, self.heard = self._parsed(document), time.monotonic()
                    yield found

    async def chat(
        self, messages: Sequence[Message], options: wire.Options, said: Said, echo: str = ""
    ) -> AsyncGenerator[str, None]:
        """The pieces of a chat reply, which also fill `said`. It starts with `echo`, which is left out."""
        url = f"{self.root}/api/chat" if self.ollama else f"{self.url}/chat/completions"
        body = (wire.ollama_body if self.ollama else wire.openai_body)(self.model, messages, options)
        echoed = 0
        async with aclosing(self.events(url, body)) as events:
            async for event in events:
                with faults.understood(self.url):
                    chunk = wire.Chunk.model_validate(event)
                choice = chunk.choice
                words = choice.delta or choice.message or wire.Words()
                if words.refusal or choice.finish_reason == "content_filter":
                    reason = self._quoted(words.refusal or "its content filter")
                    raise faults.RefusedError(f"{self.url}: {reason}")
                piece = (words.content or "")[max(0, len(echo) - echoed) :]
                echoed += len(words.content or "")
                said.text, said.thought = said.text + piece, said.thought + words.thought
                said.reason = (choice.finish_reason or said.reason).lower()
                said.tokens = chunk.tokens or said.tokens + bool(piece or words.thought)
                said.prompt_tokens = chunk.prompt_tokens or said.prompt_tokens
                said.top = said.top or _first_tokens(choice)
                if said.reason and said.reason not in _ENDED + _SPENT:
                    raise faults.FailedError(f"{self.url}: the reply ended in `{self._quoted(said.reason)}`")
                if piece:
                    yield piece
        if not said.reason:
            raise faults.FailedError(f"{self.url}: the reply broke off")

    async def close(self) -> None:
        await self._session.close()

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        """The HTTP session. Only OpenAI itself is reached through a proxy, or told of an OpenAI account."""
        endpoint, headers = self.endpoint, {"User-Agent": "lsk"}
        if endpoint.key:
            headers["Authorization"] = f"Bearer {endpoint.key}"
        if endpoint.is_openai:
            headers |= {header: os.environ[name] for header, name in _ACCOUNT.items() if os.environ.get(name)}
        # llama-server may close a connection just as it is used again, so none is kept alive.
        connector = aiohttp.TCPConnector(limit=0, force_close=True)
        return aiohttp.ClientSession(
            connector=connector, headers=headers, trust_env=endpoint.is_openai, read_bufsize=LONGEST_EVENT
        )

    @asynccontextmanager
    async def _response(
        self, url: str, body: Mapping[str, object] | None, silence: float
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """A successful response. Every other outcome is raised as the fault that it means."""
        timeout = aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS, sock_read=silence)
        method, answered = "GET" if body is None else "POST", False
        request = self._session.request(method, url, json=body, timeout=timeout, allow_redirects=False)
        try:
            async with request as response:
                answered = True
                if response.status >= 300:
                    reason = self._refusal(await response.read())
                    raise faults.fault(self.url, reason, response.status, response.headers)
                yield response
        except TimeoutError as error:
            raise faults.BusyError(f"{self.url}: no reply in time") from error
        except (OSError, aiohttp.ClientError, aiohttp.http.HttpProcessingError) as error:
            if answered:
                kind = type(error).__name__
                raise faults.FailedError(f"{self.url}: the reply broke off ({kind})") from error
            raise faults.DownError(f"{self.url}: {self._quoted(str(error)) or 'no connection'}") from error

    def _parsed(self, document: bytes) -> dict[str, Any]:
        text = document.decode(errors="replace")
        try:
            found = dict(json.loads(text))
        except (ValueError, TypeError):
            raise faults.FailedError(f"{self.url}: this is no chat reply: {self._quoted(text)}") from None
        if error := found.get("error"):
            code = error.get("code") if isinstance(error, dict) else None
            raise faults.fault(self.url, self._complaint(error), code if isinstance(code, int) else None)
        if name := str(found.get("model") or ""):
            self.answers_as = self.answers_as or name
            if name != self.answers_as:
                now, before = self._quoted(name), self._quoted(self.answers_as)
                raise faults.ChangedError(f"{self.url}: its model has changed from {before} to {now}")
        return found

    def _refusal(self, body: bytes) -> str:
        """The reason in the body of a failed request."""
        text = body.decode(errors="replace")
        if NO_QUOTA in text:
            remedy = "Add credit; the same command resumes."
            raise LskError(f"{self.url} has no quota left for this key.", remedy)
        try:
            found = json.loads(text)
        except ValueError:
            return self._quoted(text)
        return self._complaint(found.get("error", found) if isinstance(found, dict) else found)

    def _complaint(self, error: object) -> str:
        if isinstance(error, dict) and error.get("message"):
            kinds = [it for it in (error.get("code"), error.get("type")) if it and isinstance(it, str)][:1]
            kinds += [str(error["param"])] if error.get("param") else []
            error = f"{error['message']} ({', '.join(kinds)})" if kinds else error["message"]
        return self._quoted(error if isinstance(error, str) else json.dumps(error) if error else "")

    def _quoted(self, text: str) -> str:
        return " ".join(self.endpoint.without_key(text).split())[:QUOTED]


def _payload(line: bytes) -> bytes:
    line = line.strip()
    if line.startswith(b"error:"):  # earlier llama-servers
        return b'{"error":' + line.removeprefix(b"error:") + b"}"
    document = line.removeprefix(b"data:").strip()
    return b"" if document == b"[DONE]" or line.startswith((b":", b"event:", b"id:", b"retry:")) else document


def _first_tokens(choice: wire.Choice) -> list[tuple[str, float]]:
    return [
        (it.token, math.exp(min(it.logprob, 0)))
        for it in choice.top or []
        if it.logprob is not None and not math.isnan(it.logprob)
    ]
