"""The engine's face for servers. Their calls run in a thread of its own."""

import asyncio
import json
import queue
import threading
import time
from collections import Counter
from collections.abc import Coroutine, Generator, Iterable, Sequence
from concurrent.futures import Future
from dataclasses import astuple
from typing import Any, Self, TypeVar

from lsk_tui.errors import LskError
from lsk_tui.events import TICK_SECONDS, Event, Job, Note, Tick
from lsk_tui.inference.requests import (
    ONLY_THINKING,
    PARSED,
    Completion,
    Message,
    OutOfTimeError,
    Request,
    complete,
)
from lsk_tui.inference.server.connection import Connection
from lsk_tui.inference.server.faults import ServerError, describe
from lsk_tui.inference.server.handshake import Handshake, Server
from lsk_tui.inference.server.pool import Pool
from lsk_tui.records import digest

T = TypeVar("T")

READOUT = "logprobs-1"
GRACE_SECONDS = 5  # of silence from every server, once the time is up
THINKING_ALARM = 4  # replies that hold only thinking; if they are the greater part, the rest will too


class ServerEngine:
    """The servers render the chat template, so a prompt here is the messages and the opener."""

    def __init__(self, model: str, urls: Sequence[str], concurrency: int, seconds: float | None) -> None:
        self.name, self.identity, self.readout = model, "", PARSED
        self.versions: dict[str, str] = {}
        self._connections = list({it.url: it for it in map(Connection, urls)}.values())
        self._concurrency = concurrency
        self._deadline = time.monotonic() + seconds if seconds else None
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    @classmethod
    def connect(
        cls, model: str, urls: Sequence[str], concurrency: int, seconds: float | None = None
    ) -> Job[Self]:
        """After `seconds`, servers that are silent or resting are no longer waited for."""
        engine = cls(model, urls, concurrency, seconds)
        try:
            yield from engine._settle((yield from engine._meet()))
        except BaseException:
            engine.close()
            raise
        return engine

    def prompt(self, request: Request) -> str:
        return "\n\n".join(filter(None, [*(it.content for it in request.messages), request.opener]))

    def decoding(self, request: Request) -> object:
        return (
            self._sampling,
            request.max_tokens,
            request.stop_loops,
            request.readout and astuple(request.readout),
        )

    def count_tokens(self, texts: Sequence[str]) -> Job[list[int]]:
        """From the usage that a server reports, since servers share no call for tokenising."""
        probes = [Request(number, (Message("user", text),), 1) for number, text in enumerate([*texts, "x"])]
        *counts, frame = (it.prompt_tokens for it in (yield from complete(self, probes)))
        if not (frame and all(counts)):
            raise LskError(
                "The server does not count tokens, so budgets cannot be scaled.", "Give --max-tokens."
            )
        return [max(1, count - frame + 1) for count in counts]

    def generate(self, requests: Iterable[Request | Event]) -> Generator[Event, None, None]:
        outbox: queue.SimpleQueue[Event | Future[Completion]] = queue.SimpleQueue()
        under_way: set[Future[Completion]] = set()
        waiting = iter(requests)
        finishes: Counter[str] = Counter()
        told: set[Note] = set()
        began = time.monotonic()
        try:
            while True:
                has_room = len(under_way) < 2 * self._concurrency * len(self._connections)
                if has_room and outbox.empty() and (item := next(waiting, None)):
                    if isinstance(item, Event):
                        yield item
                    else:
                        under_way.add(future := self._start(self._pool.complete(item, outbox.put)))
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
            self._start(self._shut_down()).result()
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def _start(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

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
        began, left, failure = time.monotonic(), len(handshakes), ""
        while left:
            message = self._next(outbox, began)
            if isinstance(message, Event):
                yield message
                continue
            left -= 1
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
        """What the servers have in common, which must include the model."""
        first = servers[0]
        for other in servers[1:]:
            names = first.connection.answers_as, other.connection.answers_as
            if first.listing != other.listing or names[0] != names[1]:
                raise LskError(
                    f"{first.connection.url} and {other.connection.url} report different models "
                    f"({first.listing.differences(other.listing) or ' and '.join(names)}).",
                    "Give each a run of its own. If the weights are the same, serve them from the same path.",
                )
        reported = json.dumps(first.listing.facts, sort_keys=True, ensure_ascii=False)
        self.identity = digest(reported, first.connection.answers_as or first.connection.model)
        self.versions = {"device": ", ".join(it.url for it in self._connections), "served": reported}
        self._pool = Pool(servers, self._concurrency)
        self._sampling = "greedy" if all("temperature" in it.options for it in servers) else "sampled"
        if self._sampling != "greedy":
            yield Note("The server refuses temperature 0, so its replies are sampled.", warning=True)
        if plain := next((it for it in servers if not it.top), None):
            yield Note(
                f"{plain.connection.url} cannot continue a reply with log-probabilities, "
                "so answers are parsed from the text."
            )
        else:
            self.readout = READOUT

    async def _shut_down(self) -> None:
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await asyncio.gather(*(connection.close() for connection in self._connections))
        await self._loop.shutdown_asyncgens()


def _watch_thinking(finishes: Counter[str], least: int) -> None:
    if (count := finishes["only-thinking"]) >= least and 2 * count > finishes.total():
        raise LskError(*ONLY_THINKING)
