"""One queue, from which each server takes work as it has room. A passing fault never ends a request."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from lsk_tui.errors import LskError
from lsk_tui.events import Event, Note, T
from lsk_tui.inference.requests import Completion, Request
from lsk_tui.inference.server import faults
from lsk_tui.inference.server.handshake import Server, same_weights
from lsk_tui.inference.server.listing import listing

Attempt = Callable[[Server], Awaitable[Completion]]
Outcome = Completion | faults.ServerError

CHAT_ROOM, FIRST_ROOM, MOST_ROOM = 16, 128, 1024  # requests at once
REGROWTH = 8  # rounds of replies after which a server that was full gets one more at once
CHECK_SECONDS = 1.0  # between two checks of a busy server's model
RETURN_SECONDS = 30.0  # between two tries of a server that was given up
_QUEUED = re.compile(
    r"^(?:vllm:num_requests_waiting|sglang:num_queue_reqs)(?:\{.*\})? ([\d.]+)$", re.MULTILINE
)


@dataclass(eq=False)
class _Seat:
    """A server at work. It gets `room` requests at once, which a fault lowers and which grows back to `most`.

    One that `may_take_more` has not said how many it takes. A `lost` one was given up, and is tried now and
    then. One that `was_away` may have come back with other weights. `checked` is when that was last asked.
    """

    server: Server
    room: float
    most: int
    may_take_more: bool
    busy: int = 0
    failures: int = 0
    lost: bool = False
    was_away: bool = False
    resting_until: float = 0.0
    checked: float = 0.0
    checking: asyncio.Lock = field(default_factory=asyncio.Lock)

    @classmethod
    def of(cls, server: Server, concurrency: int | None) -> "_Seat":
        stated = concurrency or (server.api.slots if server.api else CHAT_ROOM)
        return cls(server, stated or FIRST_ROOM, stated or FIRST_ROOM, may_take_more=not stated)

    def is_free(self, now: float) -> bool:
        return self.resting_until <= now and self.busy < (1 if self.lost else int(self.room))


class Pool:
    """The servers of a run. `concurrency` fixes each one's load."""

    def __init__(self, servers: Sequence[Server], concurrency: int | None) -> None:
        self._seats = [_Seat.of(server, concurrency) for server in servers]
        self._changed = asyncio.Condition()
        self._last_failure = ""

    @property
    def room(self) -> int:
        """How many requests the servers take at once."""
        return sum(seat.most for seat in self._seats)

    async def call(self, work: Callable[[Server], Awaitable[T]], emit: Callable[[Event], None]) -> T:
        """Make a small call that takes no room, on any server that is up. A refusal is raised."""
        while True:
            seat = min(self._working(), key=lambda it: it.resting_until)
            await asyncio.sleep(seat.resting_until - time.monotonic())
            try:
                with faults.understood(seat.server.url):
                    return await work(seat.server)
            except faults.RefusedError:
                raise
            except faults.ServerError as error:
                self._rest(seat, error, emit)

    async def complete(self, request: Request, attempt: Attempt, emit: Callable[[Event], None]) -> Completion:
        """Answer a request. One that keeps failing, on a server that answers others, ends as `refused`."""
        strikes, last = 0, None
        while True:
            seat = await self._take(avoid=last)
            if last and request.stream:
                emit(Note("The server failed; asking again.", warning=True))
            last = seat
            try:
                outcome = await self._attempt(seat, request, attempt)
                await self._check_model(seat)
            except faults.ServerError as error:
                self._rest(seat, error, emit)
                async with self._changed:
                    self._changed.notify_all()
                continue
            if seat.lost:
                emit(Note(f"{seat.server.url} is back."))
            seat.failures, seat.lost = 0, False
            if isinstance(outcome, Completion):
                seat.room = min(seat.most, seat.room + 1 / (REGROWTH * seat.room))
                return outcome
            strikes += 1
            seconds = faults.rest_after(strikes, outcome)
            if isinstance(outcome, faults.RefusedError) or seconds is None:
                return Completion(request.id, str(outcome), "refused")
            await asyncio.sleep(seconds)

    async def _attempt(self, seat: _Seat, request: Request, attempt: Attempt) -> Outcome:
        """Try a request once. An error of the prompt's is returned, and one of the server's is raised."""
        try:
            return await attempt(seat.server)
        except faults.TooLongError:
            return Completion(request.id, "", "too-long")
        except (faults.RefusedError, faults.FailedError) as error:
            await seat.server.ping()
            return error
        finally:
            seat.busy -= 1

    async def _check_model(self, seat: _Seat) -> None:
        """Check that the server still has the same model after a reply. Replies share such checks."""
        ended = time.monotonic()
        async with self._changed:
            self._changed.notify()
        async with seat.checking:
            if seat.checked > ended:
                return
            while seat.busy and time.monotonic() < seat.checked + CHECK_SECONDS:
                await asyncio.sleep(0.02)
            began = time.monotonic()
            try:
                await self._require_same_model(seat)
                await self._widen(seat)
            except faults.ServerError as error:
                # One that has come back may be another. One that has only just gone down was not.
                if seat.failures or isinstance(error, faults.ChangedError):
                    raise
            seat.checked = began

    async def _require_same_model(self, seat: _Seat) -> None:
        server, changed = seat.server, f"{seat.server.url}: its model has changed"
        try:
            found = await listing(server.connection, server.connection.model, server.listing)
        except LskError as error:
            raise faults.ChangedError(f"{changed}. {error.cause}") from error
        if found != server.listing:
            raise faults.ChangedError(f"{changed}: {server.listing.differences(found)}")
        if seat.was_away and not same_weights(await server.probe(), server.fingerprint):
            raise faults.ChangedError(f"{changed}: it has other weights under the same name")
        seat.was_away = False

    async def _widen(self, seat: _Seat) -> None:
        """Give a server twice as many requests, if it has nearly all that it gets and none of them waits."""
        if not seat.may_take_more or seat.busy < 0.9 * seat.most or seat.most >= MOST_ROOM:
            return
        connection = seat.server.connection
        seat.may_take_more = False  # unless it has metrics
        if queued := _QUEUED.findall(await connection.page(f"{connection.root}/metrics")):
            seat.may_take_more = True
            if not any(map(float, queued)):
                seat.room = seat.most = 2 * seat.most
                async with self._changed:
                    self._changed.notify_all()

    def _working(self) -> list[_Seat]:
        if working := [seat for seat in self._seats if not seat.lost]:
            return working
        raise LskError(
            f"Every server has failed ({self._last_failure}).",
            "Finished answers are stored; the same command resumes once the same model is served.",
        )

    async def _take(self, avoid: _Seat | None) -> _Seat:
        async with self._changed:
            while True:
                self._working()
                now = time.monotonic()
                free = [seat for seat in self._seats if seat.is_free(now)]
                if seat := min(free, key=lambda it: (it is avoid, it.busy / it.room), default=None):
                    seat.busy += 1
                    if seat.is_free(now) or len(free) > 1:
                        self._changed.notify()
                    return seat
                rests = [it.resting_until - now for it in self._seats if it.resting_until > now]
                with suppress(TimeoutError):
                    async with asyncio.timeout(min(rests, default=None)):
                        await self._changed.wait()

    def _rest(self, seat: _Seat, error: faults.ServerError, emit: Callable[[Event], None]) -> None:
        """Let a server that failed rest, or give it up. Requests that fail together count as one failure."""
        now, changed = time.monotonic(), isinstance(error, faults.ChangedError)
        seat.was_away |= isinstance(error, faults.DownError | faults.FailedError)
        if seat.resting_until > now and not changed and error.wait <= seat.resting_until - now + 1:
            return
        self._last_failure = faults.describe(error)
        full = isinstance(error, faults.FullError) or error.status in (429, 503)
        crowded = full and seat.busy > 0 and seat.room >= 2
        if full:
            seat.room, seat.may_take_more = max(1, min(seat.room, seat.busy + 1) // 2), False
        seat.failures = max(1, seat.failures + (not crowded))
        seconds = None if changed else faults.rest_after(seat.failures, error)
        seat.resting_until = now + (max(RETURN_SECONDS, error.wait) if seconds is None else seconds)
        if seconds is None and not seat.lost:
            seat.lost = True
            if not all(it.lost for it in self._seats):
                notice = f"Going on without {self._last_failure}. It is used again if it returns."
                emit(Note(notice, warning=True))
        elif seconds is not None and seat.failures == 1:
            emit(Note(f"{self._last_failure}. Its work goes back in the queue.", warning=True))
