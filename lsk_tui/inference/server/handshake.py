"""Handshake a server: which model it has, which options it takes, and whether it can continue a reply."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from lsk_tui.errors import LskError
from lsk_tui.events import Note
from lsk_tui.inference.requests import Message
from lsk_tui.inference.server import wire
from lsk_tui.inference.server.connection import Connection, Listener, Said
from lsk_tui.inference.server.faults import (
    BusyError,
    DownError,
    FailedError,
    RefusedError,
    ServerError,
    describe,
    rest_after,
)
from lsk_tui.inference.server.listing import Listing, listing

T = TypeVar("T")

GREETING = (Message("user", "Hello"),)
TOPS = (100, 20, 5)  # likeliest tokens to ask for; vLLM and Ollama give at most 20
# A reply's start, and how any model goes on with it but none begins a reply of its own.
UNFINISHED = (
    ("Count from 1 to 20.", "1, 2, 3, 4, 5, 6", ", 7"),
    ("Count from one to twenty in words.", "one two three four five six", " seven"),
)


@dataclass(frozen=True, eq=False)
class Server:
    """`continuing` holds the options with which it continues a reply, and is None if it cannot.

    One that `echoes` starts its reply with the text that it was given to continue.
    """

    connection: Connection
    listing: Listing
    options: wire.Options
    budget_name: str = "max_tokens"
    continuing: wire.Options | None = None
    top: int = 0
    echoes: bool = False

    async def say(
        self,
        messages: Sequence[Message],
        budget: int,
        start: str = "",
        listen: Listener | None = None,
        more: wire.Options | None = None,
    ) -> Said:
        options = {**self.options, self.budget_name: budget, **(more or {})}
        if start:
            messages, options = (
                [*messages, Message("assistant", start)],
                {**options, **(self.continuing or {})},
            )
        return await self.connection.chat(messages, options, listen, start if self.echoes else "")

    async def next_tokens(self, messages: Sequence[Message], start: str) -> Said:
        # llama-server gives no probabilities where the token that it picks is part of a character. They are
        # taken before any bias, so it can be made to pick a whole one.
        whole = {"logit_bias": {"A": 100}} if self.listing.is_llama_server else {}
        return await self.say(messages, 1, start, more={"logprobs": True, "top_logprobs": self.top, **whole})


class Handshake:
    """Busy servers are waited for, so that a passing fault is never taken for something they cannot do."""

    def __init__(self, connection: Connection, tell: Callable[[Note], None]) -> None:
        self._connection, self._tell = connection, tell

    async def server(self, model: str) -> Server:
        connection = self._connection
        try:
            listed = await self._patiently(lambda: listing(connection, model), absent=DownError)
            connection.model, connection.ollama = listed.facts["id"], listed.is_ollama
            return await self._continuing(await self._options(listed))
        except RefusedError as error:
            if error.status in (401, 403):
                remedy = f"Put its key in {connection.endpoint.key_variable}."
                raise LskError(f"{connection.url} refused access (HTTP {error.status}).", remedy) from error
            raise LskError(
                f"The server refused the request ({error}).", "Check its address and its log."
            ) from error

    async def _options(self, listed: Listing) -> Server:
        """Found by trying them one by one, since a refusal may not name its cause."""
        wished = {name: values[0] for name, values in wire.WISHES.items()}
        server = Server(self._connection, listed, wished)
        try:
            await self._patiently(lambda: server.say(GREETING, 1))
        except (RefusedError, FailedError) as error:
            bare = (
                Server(self._connection, listed, {}, name) for name in ("max_tokens", "max_completion_tokens")
            )
            taken = [it for it in bare if await self._takes(it)]
            if not taken:
                raise error from None
            server = taken[0]
            for name, values in wire.WISHES.items():
                for value in values:
                    if await self._takes(tried := replace(server, options={**server.options, name: value})):
                        server = tried
                        break
        return server

    async def _takes(self, server: Server) -> bool:
        """Some refuse an option with a server error, which is no reason to wait long."""
        for _ in range(3):
            try:
                await self._patiently(lambda: server.say(GREETING, 1), absent=FailedError)
            except FailedError:
                continue
            except RefusedError:
                break
            return True
        return False

    async def _continuing(self, plain: Server) -> Server:
        """Some servers take an unfinished reply without complaint, but close it and begin another."""
        server = await self._first(
            [replace(plain, continuing=it) for it in (wire.CONTINUING, {})], self._goes_on
        )
        tops = [replace(server, top=top) for top in TOPS] if server else []
        return await self._first(tops, self._gives_chances) or plain

    async def _first(
        self, servers: Sequence[Server], test: Callable[[Server], Awaitable[Server | None]]
    ) -> Server | None:
        """The outcome of the first test that is not refused."""
        for server in servers:
            try:
                return await test(server)
            except (RefusedError, FailedError):
                continue
        return None

    async def _goes_on(self, server: Server) -> Server | None:
        echoes = False
        for asked, start, onward in UNFINISHED:
            said = await self._patiently(partial(server.say, [Message("user", asked)], 3, start))
            echoes = said.text.startswith(start)
            if not said.text.removeprefix(start).startswith(onward):
                return None
        return replace(server, echoes=echoes)

    async def _gives_chances(self, server: Server) -> Server | None:
        asked, start, _ = UNFINISHED[0]
        said = await self._patiently(lambda: server.next_tokens([Message("user", asked)], start))
        return server if len(said.top) > 1 else None

    async def _patiently(
        self, call: Callable[[], Awaitable[T]], absent: type[ServerError] = RefusedError
    ) -> T:
        """Call again after each passing fault, unless it is of the kind that means the thing is `absent`."""
        failures = 0
        while True:
            try:
                return await call()
            except (BusyError, FailedError) as error:
                failures += 1
                if isinstance(error, absent) or (seconds := rest_after(failures, error)) is None:
                    raise
                if failures == 1:
                    self._tell(Note(f"Waiting for {describe(error)}", warning=True))
                await asyncio.sleep(seconds)
