"""The calls to one server."""

import json
import os
import ssl
import time
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import cached_property
from typing import Any

import aiohttp

from lsk_tui.errors import LskError
from lsk_tui.inference.server import faults
from lsk_tui.inference.server.endpoint import Endpoint

SILENCE_SECONDS = 600  # replies are streamed, so this is the longest wait for the next token
LONGEST_EVENT = 1 << 24  # bytes of one line of a streamed reply
QUOTED = 300  # characters of a server's complaint
_ACCOUNT = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
CONNECT_SECONDS = 10
NO_QUOTA = "insufficient_quota"


class Connection:
    """One server. `answers_as` is the model that its replies name, and `heard` when it last sent any.

    With `one_model`, a reply that names another model is a fault. `silence` is the longest wait, in seconds.
    """

    def __init__(
        self, address: Endpoint, *, silence: float = SILENCE_SECONDS, one_model: bool = True
    ) -> None:
        self.endpoint, self._silence, self._one_model = address, silence, one_model
        self.url = self.endpoint.url.rstrip("/")
        self.root = self.url.removesuffix("/v1")
        self.model = self.answers_as = ""
        self.heard = time.monotonic()

    async def page(self, url: str) -> str:
        async with self._response(url) as response:
            return (await response.read()).decode(errors="replace")

    async def get(self, url: str) -> Any:
        """What the server has there, or None if that is no JSON."""
        try:
            return json.loads(await self.page(url))
        except ValueError:
            return None

    async def post(self, url: str, body: Mapping[str, object]) -> Any:
        async with self._response(url, body) as response:
            return self._parsed(await response.read())

    async def events(self, url: str, body: Mapping[str, object]) -> AsyncGenerator[Any, None]:
        """The objects of a streamed reply: server-sent events, Ollama's JSON lines, or one JSON object.

        Lines are split as bytes, since a model's text may hold what Python takes for a line break.
        """
        async with self._response(url, body) as response:
            async for line in response.content:
                if line.strip() == b"{":  # the one object is spread over many lines
                    line += await response.content.read()
                if document := _payload(line):
                    yield self._parsed(document)

    async def close(self) -> None:
        await self._session.close()

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        """The HTTP session. Only OpenAI itself is told of an OpenAI account."""
        endpoint, headers = self.endpoint, {"User-Agent": "lsk"}
        if endpoint.key:
            headers["Authorization"] = f"Bearer {endpoint.key}"
        if endpoint.is_openai:
            headers |= {header: os.environ[name] for header, name in _ACCOUNT.items() if os.environ.get(name)}
        trust = _certificates() if self.url.startswith("https:") else True
        # llama-server may close a connection just as it is used again, so only OpenAI's are kept alive.
        connector = aiohttp.TCPConnector(limit=0, force_close=not endpoint.is_openai, ssl=trust)
        return aiohttp.ClientSession(
            connector=connector, headers=headers, proxy=endpoint.proxy, read_bufsize=LONGEST_EVENT
        )

    @asynccontextmanager
    async def _response(self, url: str, body: object = None) -> AsyncIterator[aiohttp.ClientResponse]:
        """A successful response. Every other outcome is raised as the fault that it means."""
        method, silence = ("GET", CONNECT_SECONDS) if body is None else ("POST", self._silence)
        timeout = aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS, sock_read=silence)
        answered = False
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
        except aiohttp.ClientHttpProxyError as error:  # its own words would show the proxy's password
            raise faults.DownError(f"{self.url}: the proxy answered HTTP {error.status}") from None
        except (OSError, aiohttp.ClientError, aiohttp.http.HttpProcessingError) as error:
            if answered:
                kind = type(error).__name__
                raise faults.FailedError(f"{self.url}: the reply broke off ({kind})") from error
            raise faults.DownError(f"{self.url}: {self.quoted(str(error)) or 'no connection'}") from error

    def _parsed(self, document: bytes) -> dict[str, Any]:
        text = document.decode(errors="replace")
        try:
            found = dict(json.loads(text))
        except (ValueError, TypeError):
            raise faults.JunkError(f"{self.url}: this is no chat reply: {self.quoted(text)}") from None
        if error := found.get("error"):
            code = error.get("code") if isinstance(error, dict) else None
            raise faults.fault(self.url, self._complaint(error), code if isinstance(code, int) else None)
        if name := str(found.get("model") or ""):
            self.answers_as = self.answers_as or name
            if self._one_model and name != self.answers_as:
                now, before = self.quoted(name), self.quoted(self.answers_as)
                raise faults.ChangedError(f"{self.url}: its model has changed from {before} to {now}")
        self.heard = time.monotonic()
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
            return self.quoted(text)
        return self._complaint(found.get("error", found) if isinstance(found, dict) else found)

    def _complaint(self, error: object) -> str:
        """An error's message. Its code and the parameter at fault follow, however long the message is."""
        if isinstance(error, dict) and error.get("message"):
            kinds = [it for it in (error.get("code"), error.get("type")) if it and isinstance(it, str)][:1]
            kinds += [str(error["param"])] if error.get("param") else []
            message = self.quoted(str(error["message"]))
            return f"{message} ({self.quoted(', '.join(kinds))})" if kinds else message
        return self.quoted(error if isinstance(error, str) else json.dumps(error) if error else "")

    def quoted(self, text: str) -> str:
        """The server's words, fit for a message: short, on one line and without the key."""
        safe = text.replace(self.endpoint.key, "[key]") if self.endpoint.key else text
        return " ".join(safe.split())[:QUOTED]


def _certificates() -> ssl.SSLContext:
    """The system's certificates, as downloads use them. Python alone finds none on some systems."""
    import httpx2

    return httpx2.create_ssl_context()


def _payload(line: bytes) -> bytes:
    line = line.strip()
    if line.startswith(b"error:"):  # earlier llama-servers
        return b'{"error":' + line.removeprefix(b"error:") + b"}"
    document = line.removeprefix(b"data:").strip()
    return b"" if document == b"[DONE]" or line.startswith((b":", b"event:", b"id:", b"retry:")) else document
