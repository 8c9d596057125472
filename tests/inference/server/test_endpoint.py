"""What leaves the machine, and where to. OpenAI itself is never called."""

import asyncio
import os

import pytest

from lsk_tui.errors import LskError
from lsk_tui.inference.server.connection import Connection
from lsk_tui.inference.server.endpoint import OPENAI_URL, Endpoint
from lsk_tui.inference.server.faults import DownError
from lsk_tui.settings import Settings
from tests.support.engines import add_questions
from tests.support.openai_server import Handler, serve


@pytest.fixture(autouse=True)
def account(isolated, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", f"secret-{name}")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: secret-team\nUser-Agent: secret-agent")


@pytest.mark.parametrize("key", [None, "mine"])
def test_another_server_gets_only_its_own_key_and_no_proxy(lsk, workspace, monkeypatch, key):
    headers, post = [], Handler.do_POST
    monkeypatch.setattr(Handler, "do_POST", lambda self: (headers.append(dict(self.headers)), post(self)))
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer secret-too\nX-Team: secret-team")
    add_questions(workspace, 1, german=False)
    with serve() as server, serve() as proxy:
        for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.url.removesuffix("/v1"))
        for name, value in {"no_proxy": "", "NO_PROXY": "", "LSK_TRANSLATOR_KEY": key or ""}.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("LSK_OFFLINE", "1")
        lsk("translate", "quiz", "-l", "de", "-t", "openai")
    assert (bool(server.seen), proxy.seen) == (True, [])
    assert "secret" not in str(headers)
    assert headers[0].get("Authorization") == (key and f"Bearer {key}")


async def ask(url):
    connection = Connection(Endpoint(url, "LSK_SERVER_KEY"))
    body = {"messages": [{"content": '{"question": "Why", "choices": []}'}]}
    try:
        await connection.post(url, body)
    finally:
        await connection.close()


@pytest.fixture
def as_openai(monkeypatch):
    """Loopback servers that stand for OpenAI and for a proxy."""
    monkeypatch.setattr(Endpoint, "is_openai", True)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with serve() as server, serve() as proxy:
        yield server, proxy


@pytest.mark.parametrize(
    ("variables", "proxied"),
    [
        ({"ALL_PROXY": "http://{}"}, True),
        ({"HTTP_PROXY": "{}"}, True),
        ({"ALL_PROXY": "http://{}", "NO_PROXY": "127.0.0.1"}, False),
    ],
)
def test_openai_is_reached_through_the_users_proxy_whatever_netrc_holds(
    as_openai, monkeypatch, tmp_path, variables, proxied
):
    server, proxy = as_openai
    (tmp_path / "netrc").write_text("default login anonymous password me")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    for name, value in variables.items():
        monkeypatch.setenv(name, value.format(f"127.0.0.1:{proxy.server_port}"))
    asyncio.run(ask(server.url))
    assert (len(proxy.seen), len(server.seen)) == (proxied, not proxied)


def test_a_proxy_gets_its_password_and_no_message_shows_it(as_openai, monkeypatch):
    server, proxy = as_openai
    logins = []

    def refuse(handler):
        logins.append(handler.headers["Proxy-Authorization"])
        handler.send_error(407)

    monkeypatch.setattr(Handler, "do_CONNECT", refuse, raising=False)
    monkeypatch.setenv("HTTPS_PROXY", f"http://me:secret@127.0.0.1:{proxy.server_port}")
    with pytest.raises(DownError, match=r"the proxy answered HTTP 407$"):
        asyncio.run(ask(server.url.replace("http:", "https:")))
    assert logins == ["Basic bWU6c2VjcmV0"]


def test_openai_gets_its_account_and_no_other_key(monkeypatch):
    monkeypatch.setenv("LSK_TRANSLATOR_KEY", "mine")

    async def headers():
        async with Connection(Endpoint(OPENAI_URL, "LSK_TRANSLATOR_KEY"))._session as session:
            return session.headers

    sent = asyncio.run(headers())
    assert sent["Authorization"] == "Bearer secret-API_KEY"
    assert sent["OpenAI-Organization"] == "secret-ORG_ID"


@pytest.mark.parametrize("host", ["api.openai.com.example", "notapi.openai.com", "x.example/api.openai.com"])
def test_a_similar_name_is_not_openai(host):
    assert Endpoint(f"https://{host}/v1", "LSK_SERVER_KEY").key == ""


@pytest.mark.parametrize(
    ("url", "offline", "message"),
    [("http://api.openai.com/v1", False, "https://"), ("https://eu.api.openai.com/v1", True, "LSK_OFFLINE")],
)
def test_naming_openai_allows_neither_plain_http_nor_a_connection_when_offline(url, offline, message):
    with pytest.raises(LskError, match=message):
        Endpoint(url, "LSK_SERVER_KEY").require(Settings(offline=offline))
