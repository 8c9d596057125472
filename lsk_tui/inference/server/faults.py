"""What a server's failures mean: whose fault each is, and whether it passes."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime

from lsk_tui.events import Note, T

BACK_OFF_SECONDS = (0.5, 1, 2, 4, 8)  # what fails again after each of these waits is given up
LONGEST_WAIT = 600  # seconds of `Retry-After`, beyond which the server is given up

_BUSY = (408, 409, 425, 429, 502, 503, 504, 529)
# llama-server says this to every running request when the cache that they share is full.
_FULL = re.compile(r"context size has been exceeded|kv.?cache", re.IGNORECASE)
_TOO_LONG = re.compile(
    r"context[ _](?:length|size|window)|exceed_context|max(?:imum)?[ _]model[ _]len|too (?:long|many tokens)"
    r"|tokens\W{0,3}is too large",
    re.IGNORECASE,
)


class ServerError(Exception):
    """A server's failure, starting with its address. `wait` is the seconds that it asked for."""

    def __init__(self, message: str, status: int | None = None, wait: float = 0) -> None:
        super().__init__(message)
        self.status, self.wait = status, wait


class BusyError(ServerError):
    """The server's own state, whatever it was asked. The request is tried again, here or elsewhere."""


class DownError(BusyError):
    """No connection."""


class FullError(BusyError):
    """The server has taken more requests than it has memory for."""


class FailedError(ServerError):
    """An error, junk or half a reply. It may pass, and may lie with the server or with the prompt."""


class JunkError(FailedError):
    """A reply that is no JSON object, such as a web page."""


class RefusedError(ServerError):
    """The server will say the same again."""


class TooLongError(RefusedError):
    """The prompt, or the prompt and its budget, exceed the server's context."""


class ChangedError(ServerError):
    """The server now has another model."""


def fault(url: str, said: str, status: int | None, headers: Mapping[str, str] = {}) -> ServerError:
    """The error that a server's complaint means. One inside a streamed reply may have no status."""
    message = f"{url}: {f'HTTP {status}, ' if status else ''}{said or 'no reason given'}"
    wait = _retry_after(headers)
    kind: type[ServerError]
    if status in _BUSY or wait:
        kind = BusyError
    elif "context size has been exceeded" in said.lower():
        kind = FullError
    elif status is None or status >= 500:
        kind = FullError if _FULL.search(said) else FailedError
    else:
        kind = TooLongError if status == 413 or _TOO_LONG.search(said) else RefusedError
    return kind(message, status, wait)


@contextmanager
def understood(url: str) -> Iterator[None]:
    """Take a reply that lacks a field, or has one of the wrong type, for a failure of its server."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise FailedError(f"{url}: its reply is not in the expected form") from error


def rest_after(failures: int, error: ServerError, waits: Sequence[float] = ()) -> float | None:
    """The seconds to wait after so many failures in a row, or None to give up."""
    waits = waits or BACK_OFF_SECONDS
    if failures > len(waits) or error.wait > LONGEST_WAIT:
        return None
    return max(waits[failures - 1], error.wait)


def describe(error: ServerError) -> str:
    return f"{error}; it asks for a wait of {error.wait:,.0f} s" if error.wait >= 1 else str(error)


def _retry_after(headers: Mapping[str, str]) -> float:
    """The seconds that `Retry-After` asks for. It holds either seconds or a date."""
    given = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(given))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(given).timestamp() - time.time())
    return 0.0


async def patiently(
    call: Callable[[], Awaitable[T]],
    tell: Callable[[Note], object],
    absent: type[ServerError] = RefusedError,
    waits: Sequence[float] = (),
) -> T:
    """Call again after each passing fault, unless it is of the kind that means the thing is `absent`."""
    failures = 0
    while True:
        try:
            return await call()
        except (BusyError, FailedError) as error:
            failures += 1
            if isinstance(error, absent) or (seconds := rest_after(failures, error, waits)) is None:
                raise
            if failures == 1:
                tell(Note(f"Waiting for {describe(error)}", warning=True))
            await asyncio.sleep(seconds)
