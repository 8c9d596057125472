"""A server as its first calls find it: which model it has, and whether it takes tokens or how it chats."""

import math
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing, suppress
from dataclasses import asdict, dataclass, field, replace
from functools import partial

from lsk_tui.errors import LskError
from lsk_tui.events import Note
from lsk_tui.inference.replying import End, Writing
from lsk_tui.inference.requests import BY_CHAT, BY_TOKENS, PARSED, Message
from lsk_tui.inference.server import wire
from lsk_tui.inference.server.apis import APIS, TokenApi
from lsk_tui.inference.server.connection import Connection
from lsk_tui.inference.server.faults import DownError, FailedError, RefusedError, patiently, understood
from lsk_tui.inference.server.listing import Listing, listing

GREETING = (Message("user", "Hello"),)
BUDGET_NAMES = ("max_tokens", "max_completion_tokens")
TOPS = (100, 20, 5)  # likeliest tokens to ask for; vLLM and Ollama give at most 20
# A reply's start, and how any model goes on with it but none begins a reply of its own.
UNFINISHED = (
    ("Count from 1 to 20.", "1, 2, 3, 4, 5, 6", ", 7"),
    ("Count from one to twenty in words.", "one two three four five six", " seven"),
)
# Text that no model finds easy to foresee, so that any two differ on it.
PROBE = "Maple engines rarely whisper beneath seven orange treaties, and quiet spoons inherit the winter."
PROBE_TOKENS = 12
SAME_WEIGHTS = 0.1  # the most by which rounding moves a probe's log-probabilities, on average
_ENDED = ("stop", "eos", "eos_token", "stop_sequence", "end_turn")
_SPENT = ("length", "max_tokens", "model_length")


def same_weights(first: Sequence[float], second: Sequence[float]) -> bool:
    """Whether two probes agree as closely as those of one model do."""
    if len(first) != len(second):
        return False
    return sum(abs(a - b) for a, b in zip(first, second, strict=True)) <= SAME_WEIGHTS * len(first)


@dataclass
class Said:
    """One chat call's reply. `top` holds the probabilities of the likeliest first tokens."""

    text: str = ""
    thought: str = ""
    end: End | None = None
    tokens: int = 0
    prompt_tokens: int = 0
    top: list[tuple[str, float]] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Server:
    """A server, with what it was found to do. Its `fingerprint` is what `probe` gave when it was met.

    One that takes tokens has an `api`, and `frame` is a prompt in its template. It `bans` tokens if asked.

    For one that offers only chat, `continuing` holds the options with which it continues a reply, and is None
    if it cannot. One that `echoes` starts its reply with the text that it was given to continue.
    """

    connection: Connection
    listing: Listing
    options: wire.Options
    fingerprint: Sequence[float] = ()
    budget_name: str = "max_tokens"
    continuing: wire.Options | None = None
    top: int = 0
    echoes: bool = False
    api: TokenApi | None = None
    frame: str = ""
    bans: bool = True

    @property
    def url(self) -> str:
        return self.connection.url

    @property
    def continues(self) -> bool:
        return bool(self.api or self.top)

    @property
    def readout(self) -> str:
        return BY_TOKENS if self.api else BY_CHAT if self.top else PARSED

    async def pieces(
        self, messages: Sequence[Message], budget: int, start: str, said: Said, **more: object
    ) -> AsyncGenerator[str, None]:
        """The pieces of a chat reply that goes on from `start`. They also fill `said`."""
        options = {**self.options, self.budget_name: budget, **more}
        if start:
            messages = [*messages, Message("assistant", start)]
            options |= self.continuing or {}
        connection, is_ollama = self.connection, self.listing.is_ollama
        url = f"{connection.root}/api/chat" if is_ollama else f"{self.url}/chat/completions"
        body = (wire.ollama_body if is_ollama else wire.openai_body)(connection.model, messages, options)
        echo = len(start) if self.echoes else 0
        async with aclosing(connection.events(url, body)) as events:
            async for event in events:
                with understood(self.url):
                    chunk = wire.Chunk.model_validate(event)
                words = chunk.choice.delta or chunk.choice.message or wire.Words()
                reason, content = (chunk.choice.finish_reason or "").lower(), words.content or ""
                if words.refusal or reason == "content_filter":
                    refusal = connection.quoted(words.refusal or "its content filter")
                    raise RefusedError(f"{self.url}: {refusal}")
                piece, echo = content[echo:], max(0, echo - len(content))
                said.text, said.thought = said.text + piece, said.thought + words.thought
                said.tokens = chunk.tokens or said.tokens + bool(piece or words.thought)
                said.prompt_tokens = chunk.prompt_tokens or said.prompt_tokens
                said.top = said.top or chunk.choice.chances
                if reason in _ENDED + _SPENT:
                    said.end = "length" if reason in _SPENT else "end"
                elif reason:
                    raise FailedError(f"{self.url}: the reply ended in `{connection.quoted(reason)}`")
                if piece:
                    yield piece
        if not said.end:
            raise FailedError(f"{self.url}: the reply broke off")

    async def say(self, messages: Sequence[Message], budget: int, start: str = "", **more: object) -> Said:
        said = Said()
        async for _ in self.pieces(messages, budget, start, said, **more):
            pass
        return said

    async def ping(self) -> None:
        """Have the model answer something harmless, which raises any fault that lies with the server."""
        if self.api:
            with understood(self.url):
                tokens = await self.api.tokenize(self.frame)
                await self.api.next_tokens(tokens, tokens[:1])
        else:
            await self.say(GREETING, 1)

    async def probe(self) -> list[float]:
        """A few log-probabilities that tell these weights from others. Ollama and OpenAI name theirs."""
        if self.api:
            with understood(self.url):
                return await self.api.along((await self.api.tokenize(PROBE))[: PROBE_TOKENS + 1], 1)
        if not self.top or self.listing.is_ollama or self.connection.endpoint.is_openai:
            return []
        said = await self.next_tokens(GREETING, PROBE)
        return sorted(math.log(max(chance, 1e-9)) for _, chance in said.top)[-PROBE_TOKENS:]

    async def next_tokens(self, messages: Sequence[Message], start: str) -> Said:
        # llama-server gives no probabilities where the token that it picks is part of a character. They are
        # taken before any bias, so it can be made to pick a whole one.
        whole = {"logit_bias": {"A": 100}} if self.listing.is_llama_server else {}
        return await self.say(messages, 1, start, logprobs=True, top_logprobs=self.top, **whole)


class Handshake:
    """Finds what a server can do. A busy one is waited for, lest a fault be taken for a lack."""

    def __init__(self, connection: Connection, tell: Callable[[Note], None]) -> None:
        self._connection, self._tell = connection, tell
        self._patiently = partial(patiently, tell=tell)

    async def server(self, model: str) -> Server:
        connection = self._connection
        try:
            listed = await self._patiently(lambda: listing(connection, model), absent=DownError)
            connection.model = listed.facts["id"]
            server = await self._by_tokens(listed) or await self._continuing(await self._options(listed))
        except RefusedError as error:
            if error.status in (401, 403):
                remedy = f"Put its key in {connection.endpoint.key_variable}."
                raise LskError(f"{connection.url} refused access (HTTP {error.status}).", remedy) from error
            remedy = "Check its address and its log."
            raise LskError(f"The server refused the request ({error}).", remedy) from error
        return replace(server, fingerprint=await self._patiently(server.probe))

    async def _by_tokens(self, listed: Listing) -> Server | None:
        """The server, if it takes tokens. A known kind may not, behind a proxy that passes only chat."""
        if listed.kind not in APIS:
            return None
        api = APIS[listed.kind](self._connection)

        async def tried() -> Server:
            with understood(self._connection.url):
                await api.prepare()
                if api.template:
                    frame = api.template.render(GREETING).text
                else:
                    frame = await api.render([asdict(GREETING[0])], True, {})
                tokens = await api.tokenize(frame)
                server = Server(self._connection, listed, {}, api=api, frame=frame)
                await server.ping()
                try:
                    async for _ in api.stream(tokens, Writing(1, False), tokens[:1], False):
                        pass
                except RefusedError:  # vLLM takes no bias while it decodes speculatively
                    return replace(server, bans=False)
                return server

        try:
            return await self._patiently(tried)
        except (RefusedError, FailedError, LskError) as error:
            self._tell(Note(f"This server can be asked only through its chat API ({error}).", warning=True))
            return None

    async def _options(self, listed: Listing) -> Server:
        """Find the options that a chat server takes, one by one, since a refusal may not name its cause."""
        wished = {name: values[0] for name, values in wire.WISHES.items()}
        server = Server(self._connection, listed, wished)
        try:
            await self._patiently(lambda: server.say(GREETING, 1))
        except (RefusedError, FailedError):
            bare = (replace(server, options={}, budget_name=name) for name in BUDGET_NAMES)
            taken = [it for it in bare if await self._takes(it)]
            if not taken:
                raise
            server = taken[0]
            for name, values in wire.WISHES.items():
                for value in values:
                    if await self._takes(tried := replace(server, options={**server.options, name: value})):
                        server = tried
                        break
        return server

    async def _takes(self, server: Server) -> bool:
        """Whether the server takes these options. A server error may be a refusal, so there is no wait."""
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
        """Find whether the server continues an unfinished reply. Some silently begin another."""
        for options in (wire.CONTINUING, {}):
            with suppress(RefusedError, FailedError):
                server = await self._goes_on(replace(plain, continuing=options))
                return (server and await self._gives_chances(server)) or plain
        return plain

    async def _goes_on(self, server: Server) -> Server | None:
        for asked, start, onward in UNFINISHED:
            said = await self._patiently(partial(server.say, [Message("user", asked)], 3, start))
            if not said.text.removeprefix(start).startswith(onward):
                return None
        return replace(server, echoes=said.text.startswith(start))

    async def _gives_chances(self, continuing: Server) -> Server | None:
        """The server, if it names its likeliest tokens. It is asked for as many as it does not refuse."""
        asked, start, _ = UNFINISHED[0]
        for server in (replace(continuing, top=top) for top in TOPS):
            with suppress(RefusedError, FailedError):
                said = await self._patiently(partial(server.next_tokens, [Message("user", asked)], start))
                return server if len(said.top) > 1 else None
        return None
