"""The one client for OpenAI's API and servers that speak it, and what each kind of server may be sent."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from lsk_tui.errors import LskError
from lsk_tui.settings import Settings

if TYPE_CHECKING:
    from httpx2 import Request, Response
    from openai import AsyncOpenAI

OPENAI_URL = "https://api.openai.com/v1"
CONNECT_SECONDS = 10
NO_QUOTA = "insufficient_quota"


@dataclass(frozen=True)
class Endpoint:
    """An address. Unless it is OpenAI's own, its key is in the environment variable `own_variable`."""

    url: str
    own_variable: str

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc.rpartition("@")[2]

    @property
    def is_openai(self) -> bool:
        """Whether this is OpenAI itself, also at a regional address such as eu.api.openai.com."""
        return f".{urlsplit(self.url).hostname}".endswith(".api.openai.com")

    @property
    def key_variable(self) -> str:
        return "OPENAI_API_KEY" if self.is_openai else self.own_variable

    @property
    def key(self) -> str:
        return os.environ.get(self.key_variable, "").strip()

    def require(self, settings: Settings) -> None:
        """Raise if no request may be sent. Opens no connection."""
        parts = urlsplit(self.url)
        if parts.scheme not in (("https",) if self.is_openai else ("http", "https")) or not parts.hostname:
            raise LskError(f"A server's address must look like http://localhost:8080/v1 or {OPENAI_URL}.")
        if parts.username or parts.password or parts.query:
            raise LskError("A server's address must hold no secret.", f"Set {self.key_variable}.")
        if self.is_openai:
            settings.require_online("Using OpenAI", "Choose something local, or name your own server.")
            if not self.key:
                raise LskError("Using OpenAI needs an API key.", f"Set {self.key_variable}.")
        if not (self.key.isascii() and self.key.isprintable()):
            raise LskError(f"{self.key_variable} holds characters that no key has.", "Copy it again.")

    def without_key(self, message: str) -> str:
        return message.replace(self.key, "[key]") if self.key else message

    def client(self, retries: int, timeout: float) -> "AsyncOpenAI":
        """A client for translating. Only OpenAI itself is reached through a proxy, or sent `OPENAI_*`."""
        import httpx2
        import openai

        # A client with a transport of its own uses no proxy. llama-server may close a connection after a
        # streamed reply, just as it is used again, so none is kept alive.
        direct = httpx2.AsyncHTTPTransport(limits=httpx2.Limits(max_keepalive_connections=0))
        return openai.AsyncOpenAI(
            base_url=self.url,
            api_key=self.key or "none",  # the library insists on one
            max_retries=retries,
            timeout=openai.Timeout(timeout, connect=CONNECT_SECONDS),
            http_client=httpx2.AsyncClient(
                transport=None if self.is_openai else direct,
                event_hooks={"request": [] if self.is_openai else [self._own_headers], "response": [_final]},
            ),
        )

    async def _own_headers(self, request: "Request") -> None:
        """Replace every header, since OPENAI_CUSTOM_HEADERS can put a secret under any name."""
        request.headers.clear()
        request.headers["Host"] = request.url.netloc.decode()
        request.headers["User-Agent"] = "lsk"
        if request.content:
            request.headers["Content-Type"] = "application/json"
            request.headers["Content-Length"] = str(len(request.content))
        if self.key:
            request.headers["Authorization"] = f"Bearer {self.key}"


async def _final(response: "Response") -> None:
    """An exhausted quota has a rate limit's status, so the library would retry it unless told not to."""
    if response.status_code == 429 and NO_QUOTA.encode() in await response.aread():
        response.headers["x-should-retry"] = "false"
