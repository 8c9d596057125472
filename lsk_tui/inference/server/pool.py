"""One queue, from which each server takes work as it has room. A passing fault never ends a request."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from lsk_tui.errors import LskError
from lsk_tui.events import Event, Note
from lsk_tui.inference.requests import Completion, Request
from lsk_tui.inference.server.faults import (
    ChangedError,
    FailedError,
    FullError,
    RefusedError,
    ServerError,
    TooLongError,
    describe,
    rest_after,
)
from lsk_tui.inference.server.handshake import GREETING, Server
from lsk_tui.inference.server.listing import listing
from lsk_tui.inference.server.replying import Replying

REGROWTH = 8  # rounds of replies after which a server that was full gets one more at once
CHECKING_SHARE = 0.2  # of the time, in which a server is being asked for its model


@dataclass(eq=False)
class _Seat:
    """A server at work. `checked` is when the last check of its model began, and `due` when the next may."""

    server: Server
    room: float
    busy: int = 0
    failures: int = 0
    resting_until: float = 0.0
    checked: float = 0.0
    due: float = 0.0
    checking: asyncio.Lock = field(default_factory=asyncio.Lock)


class Pool:
    def __init__(self, servers: Sequence[Server], concurrency: int) -> None:
        self._seats = [_Seat(server, concurrency) for server in servers]
        self._concurrency = concurrency
        self._changed = asyncio.Condition()
        self._last_failure = ""

    async def complete(self, request: Request, emit: Callable[[Event], None]) -> Completion:
        """A prompt that fails again and again, on a server that answers others, ends as `refused`."""
        strikes, last = 0, None
        while True:
            seat = await self._take(avoid=last)
            if last and request.stream:
                emit(Note("The server failed; asking again.", warning=True))
            last = seat
            try:
                outcome = await self._attempt(seat, request, emit)
                await self._check_model(seat)
            except ServerError as error:
                if note := self._rest(seat, error):
                    emit(note)
                continue
            finally:
                async with self._changed:
                    self._changed.notify_all()
            seat.failures = 0
            if isinstance(outcome, Completion):
                seat.room = min(self._concurrency, seat.room + 1 / (REGROWTH * seat.room))
                return outcome
            strikes += 1
            if isinstance(outcome, RefusedError) or (seconds := rest_after(strikes, outcome)) is None:
                return Completion(request.id, str(outcome), "refused")
            await asyncio.sleep(seconds)

    async def _attempt(
        self, seat: _Seat, request: Request, emit: Callable[[Event], None]
    ) -> Completion | ServerError:
        """An error that lies with the prompt is returned, and one that lies with the server is raised."""
        try:
            return await Replying(seat.server, request, emit).completion()
        except TooLongError:
            return Completion(request.id, "", "too-long")
        except (RefusedError, FailedError) as error:
            await seat.server.say(GREETING, 1)
            return error
        finally:
            seat.busy -= 1

    async def _check_model(self, seat: _Seat) -> None:
        """A reply counts once its server has listed the same model afterwards. Replies share such checks."""
        ended, server = time.monotonic(), seat.server
        async with self._changed:
            self._changed.notify_all()
        async with seat.checking:
            if seat.checked > ended:
                return
            await asyncio.sleep(seat.due - time.monotonic())
            began, found = time.monotonic(), server.listing
            try:
                found = await listing(server.connection, server.connection.model, server.listing)
            except ServerError:
                if seat.failures:  # it may have come back as another; one that has just gone down has not
                    raise
            except LskError as error:
                raise ChangedError(
                    f"{server.connection.url}: its model has changed. {error.cause}"
                ) from error
            if found != server.listing:
                differences = server.listing.differences(found)
                raise ChangedError(f"{server.connection.url}: its model has changed: {differences}")
            seat.checked, seat.due = began, began + min(2, (time.monotonic() - began) / CHECKING_SHARE)

    async def _take(self, avoid: _Seat | None) -> _Seat:
        async with self._changed:
            while self._seats:
                now = time.monotonic()
                free = [it for it in self._seats if it.resting_until <= now and it.busy < int(it.room)]
                if seat := min(free, key=lambda it: (it is avoid, it.busy), default=None):
                    seat.busy += 1
                    return seat
                rests = [it.resting_until - now for it in self._seats if it.resting_until > now]
                with suppress(TimeoutError):
                    async with asyncio.timeout(min(rests, default=None)):
                        await self._changed.wait()
        raise LskError(
            f"Every server has failed ({self._last_failure}).",
            "Finished answers are stored; the same command resumes once the same model is served.",
        )

    def _rest(self, seat: _Seat, error: ServerError) -> Note | None:
        """Requests that fail together count as one failure of their server."""
        now, changed = time.monotonic(), isinstance(error, ChangedError)
        if seat not in self._seats:
            return None
        if seat.resting_until > now and not changed and error.wait <= seat.resting_until - now + 1:
            return None
        self._last_failure = describe(error)
        crowded = isinstance(error, FullError) and seat.busy > 0 and seat.room >= 2
        if isinstance(error, FullError):
            seat.room = max(1, min(seat.room, seat.busy + 1) // 2)
        seat.failures = max(1, seat.failures + (not crowded))
        if changed or (seconds := rest_after(seat.failures, error)) is None:
            self._seats.remove(seat)
            return Note(f"Giving up on {self._last_failure}", warning=True) if self._seats else None
        seat.resting_until = now + seconds
        if seat.failures > 1:
            return None
        return Note(f"{self._last_failure}. Its work goes back in the queue.", warning=True)
