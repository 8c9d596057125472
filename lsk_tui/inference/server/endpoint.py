"""A server's address and its key, and whether it may be sent anything."""

import os
from dataclasses import dataclass
from urllib.parse import urlsplit

from lsk_tui.errors import LskError
from lsk_tui.settings import Settings

OPENAI_URL = "https://api.openai.com/v1"
KEY_VARIABLE = "LSK_SERVER_KEY"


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

    @property
    def proxy(self) -> str | None:
        """The user's proxy, through which only OpenAI itself is reached.

        aiohttp's `trust_env` would pass over ALL_PROXY and https proxies, and fail on a login in ~/.netrc.
        """
        from urllib.request import getproxies, proxy_bypass

        if not self.is_openai or proxy_bypass(self.host):
            return None
        proxies = getproxies()
        address = proxies.get(urlsplit(self.url).scheme) or proxies.get("all")
        return f"http://{address}" if address and "://" not in address else address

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


def endpoint(url: str) -> Endpoint:
    """A server as users type it: `http://` and `/v1` may be left out."""
    parts = urlsplit(url if "://" in url else f"http://{url}")
    return Endpoint(parts._replace(path=parts.path.rstrip("/") or "/v1", fragment="").geturl(), KEY_VARIABLE)
