"""The engine's face for servers. Their calls run in a thread of its own."""

import asyncio
import json
import queue
import threading
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine, Generator, Iterable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import astuple
from functools import partial
from typing import Any, Self, cast

from lsk_tui.errors import LskError
from lsk_tui.events import TICK_SECONDS, Event, Job, Note, T, Tick, in_thread
from lsk_tui.inference.requests import ONLY_THINKING, Completion, Message, OutOfTimeError, Request, complete
from lsk_tui.inference.server.apis import TokenApi
from lsk_tui.inference.server.connection import Connection
from lsk_tui.inference.server.endpoint import endpoint
from lsk_tui.inference.server.faults import RefusedError, ServerError, describe
from lsk_tui.inference.server.handshake import Handshake, Server, same_weights
from lsk_tui.inference.server.pool import Pool
from lsk_tui.inference.server.sequences import ChatSequence, TokenSequence, prepare
from lsk_tui.inference.server.tokenizer import ServedTemplate, Tokenizer
from lsk_tui.inference.templates import ChatTemplate, Prompt, Turn
from lsk_tui.records import digest

AHEAD = 64  # requests that are taken at a time beyond the servers' room, so that they are tokenised together
GRACE_SECONDS = 5  # of silence from every server, once the time is up
THINKING_ALARM = 4  # replies that hold only thinking; if they are the greater part, the rest will too


class ServerEngine:
    """A model on one or more servers. Where they offer only chat, a prompt is the messages and the opener.

    After `seconds`, servers that are silent or resting are not waited for.
    """

    def __init__(
        self, model: str, urls: Sequence[str], concurrency: int | None, seconds: float | None
    ) -> None:
        self.name, self.identity, self.readout = model, "", ""
        self._template: ChatTemplate | None = None
        self._emit: Callable[[Event], None] = lambda event: None
        self.versions: dict[str, str] = {}
        self._connections = list({it.url: it for it in map(Connection, map(endpoint, urls))}.values())
        self._concurrency = concurrency
        self._deadline = time.monotonic() + seconds if seconds else None
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def connect(self) -> Job[Self]:
        """Meet the servers. If that fails, the engine is closed."""
        try:
            yield from self._settle((yield from self._meet()))
        except BaseException:
            self.close()
            raise
        return self

    def recognise(self, earlier: Iterable[tuple[str, Mapping[str, str]]]) -> None:
        """Take the identity of an earlier run on the same weights, given each run's identity and versions.

        Rounding moves a probe a little from day to day, so it cannot simply be part of a digest.
        """
        for identity, versions in earlier:
            if versions.get("described") == self.versions["described"] and same_weights(
                json.loads(versions["probe"]), json.loads(self.versions["probe"])
            ):
                self.identity, self.versions["probe"] = identity, versions["probe"]
                return

    def prompt(self, request: Request) -> str:
        if self._template:
            return self._template.prompt(request).text
        return "\n\n".join(filter(None, [*(it.content for it in request.messages), request.opener]))

    def decoding(self, request: Request) -> object:
        readout = request.readout and astuple(request.readout)
        return self._sampling, request.max_tokens, request.stop_loops, readout

    def count_tokens(self, texts: Sequence[str]) -> Job[list[int]]:
        """Each text's number of tokens. A server that offers only chat tells it through its usage."""
        if self._template:
            tokens = yield from in_thread(self._run, self._tokenizer.tokens(texts))
            return list(map(len, tokens))
        probes = [Request(number, (Message("user", text),), 1) for number, text in enumerate([*texts, "x"])]
        *counts, frame = (it.prompt_tokens for it in (yield from complete(self, probes)))
        if not (frame and all(counts)):
            remedy = "Give --max-tokens."
            raise LskError("The server does not count tokens, so budgets cannot be scaled.", remedy)
        return [max(1, count - frame + 1) for count in counts]

    def generate(self, requests: Iterable[Request | Event]) -> Generator[Event, None, None]:
        outbox: queue.SimpleQueue[Event | Future[Completion]] = queue.SimpleQueue()
        under_way: set[Future[Completion]] = set()
        waiting = iter(requests)
        finishes: Counter[str] = Counter()
        told: set[Note] = set()
        began, filling, self._emit = time.monotonic(), True, outbox.put
        try:
            while True:
                enough = 2 * self._pool.room + AHEAD
                filling = len(under_way) < enough + AHEAD * filling
                if filling and outbox.empty() and (item := next(waiting, None)):
                    if isinstance(item, Event):
                        yield item
                    else:
                        prompt = self._template.prompt(item) if self._template else None
                        under_way.add(future := self._start(self._complete(item, prompt, outbox.put)))
                        future.add_done_callback(outbox.put)
                        began = time.monotonic()
                    continue
                if not under_way:
                    return _watch_thinking(finishes, 1)
                message = self._next(outbox, began)
                if isinstance(message, Future):
                    under_way.remove(message)
                    message = message.result()
                    finishes[message.finish] += 1
                    _watch_thinking(finishes, THINKING_ALARM)
                elif isinstance(message, Note):
                    if message in told:
                        continue
                    told.add(message)
                yield message
        finally:
            for future in under_way:
                future.cancel()

    def close(self) -> None:
        if self._thread.is_alive():
            self._run(self._shut_down())
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def _start(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def _run(self, work: Coroutine[Any, Any, T]) -> T:
        return self._start(work).result()

    async def _complete(
        self, request: Request, prompt: Prompt | None, emit: Callable[[Event], None]
    ) -> Completion:
        begin: Callable[[Server, Request], ChatSequence | TokenSequence] = ChatSequence
        if prompt:
            prompt = prompt.without(request.direct_cue)
            await prepare(self._tokenizer, request, prompt)  # while it waits for its turn
            begin = partial(TokenSequence, tokenizer=self._tokenizer, prompt=prompt)
        return await self._pool.complete(request, lambda it: begin(it, request).completion(emit), emit)

    async def _call(self, work: Callable[[TokenApi], Awaitable[T]]) -> T:
        """A small call to any of the servers, which all take tokens."""
        return await self._pool.call(lambda server: work(cast(TokenApi, server.api)), self._emit)

    async def _tokenize(self, text: str) -> list[int]:
        try:
            return await self._call(lambda api: api.tokenize(text))
        except RefusedError as error:
            raise LskError(f"The server refused to tokenise a prompt ({error}).", "Check its log.") from error

    def _render(self, turns: list[Turn], ask: bool, switches: Mapping[str, object]) -> str:
        return self._run(self._call(lambda api: api.render(turns, ask, switches)))

    def _next(self, outbox: "queue.SimpleQueue[Event | Future[T]]", since: float) -> Event | Future[T]:
        try:
            return outbox.get(timeout=TICK_SECONDS)
        except queue.Empty:
            now, heard = time.monotonic(), max(since, *(it.heard for it in self._connections))
            if self._deadline is not None and now > max(self._deadline, heard + GRACE_SECONDS):
                raise OutOfTimeError("Time is up, and no server has answered.", "Try again later.") from None
            return Tick()

    def _meet(self) -> Job[list[Server]]:
        outbox: queue.SimpleQueue[Event | Future[Server]] = queue.SimpleQueue()
        handshakes = [self._start(Handshake(it, outbox.put).server(self.name)) for it in self._connections]
        for handshake in handshakes:
            handshake.add_done_callback(outbox.put)
        began, failure = time.monotonic(), ""
        for _ in handshakes:
            while isinstance(message := self._next(outbox, began), Event):
                yield message
            try:
                message.result()
            except ServerError as error:
                failure = describe(error)
                if len(handshakes) > 1:
                    yield Note(f"Leaving out {failure}", warning=True)
        if servers := [it.result() for it in handshakes if not it.exception()]:
            return servers
        raise LskError(f"No server answers ({failure}).", "Check that it runs, and its address.")

    def _settle(self, servers: Sequence[Server]) -> Job[None]:
        """Take what the servers have in common, which must include the model and the way to ask it."""
        first, *others = servers
        for other in others:
            if difference := _difference(first, other):
                raise LskError(
                    f"{first.url} and {other.url} report different models ({difference}).",
                    "Give each a run of its own. If the weights are the same, serve them from the same path.",
                )
        reported = json.dumps(first.listing.facts, sort_keys=True, ensure_ascii=False)
        described = digest(reported, first.connection.answers_as or first.connection.model)
        probe = json.dumps([round(it, 3) for it in first.fingerprint])
        self.identity = digest(described, probe) if first.fingerprint else described
        device = ", ".join(it.url for it in self._connections)
        self.versions = {"device": device, "served": reported, "described": described, "probe": probe}
        self._pool = Pool(servers, self._concurrency)
        weakest = min(servers, key=lambda it: it.continues)
        self.readout, self._sampling = weakest.readout, "greedy"
        if not all(it.api or "temperature" in it.options for it in servers):
            self._sampling = "sampled"
            yield Note("The server refuses temperature 0, so its replies are sampled.", warning=True)
        if not weakest.continues:
            yield Note("The server cannot continue a reply, so answers are parsed from the text.")
        if first.api:
            self._tokenizer = Tokenizer(self._tokenize)
            yield from in_thread(self._run, self._tokenizer.prepare(first.frame))
            self._template = first.api.template or ServedTemplate(self._render)

    async def _shut_down(self) -> None:
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await asyncio.gather(*(connection.close() for connection in self._connections))
        await self._loop.shutdown_asyncgens()


def _difference(first: Server, other: Server) -> str:
    """Why two servers cannot share a run; empty if they can."""
    if first.listing != other.listing:
        return first.listing.differences(other.listing)
    if bool(first.api) != bool(other.api):
        return "only one of them takes tokens"
    if first.connection.answers_as != other.connection.answers_as:
        return f"{first.connection.answers_as} and {other.connection.answers_as}"
    if first.readout == other.readout and not same_weights(first.fingerprint, other.fingerprint):
        return "the same name, but other weights"
    return ""


def _watch_thinking(finishes: Counter[str], least: int) -> None:
    if (count := finishes["only-thinking"]) >= least and 2 * count > finishes.total():
        raise LskError(*ONLY_THINKING)
