"""A list that is too long for memory."""

import pickle
import tempfile
from collections.abc import Iterator
from typing import Generic, TypeVar

T = TypeVar("T")

CHUNK = 2_000
IN_MEMORY_BYTES = 8_000_000


class Spool(Generic[T]):
    """Items that are appended, and read back in order, through a temporary file that has no name."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115
        self._starts: list[int] = []
        self._last: list[T] = []

    def __len__(self) -> int:
        return len(self._starts) * CHUNK + len(self._last)

    def __iter__(self) -> Iterator[T]:
        return self.part(range(len(self)))

    def append(self, item: T) -> None:
        self._last.append(item)
        if len(self._last) == CHUNK:
            self._starts.append(self._file.seek(0, 2))
            pickle.dump(self._last, self._file)
            self._last = []

    def part(self, places: range) -> Iterator[T]:
        for number in range(places.start // CHUNK, (places.stop - 1) // CHUNK + 1):
            chunk = self._last
            if number < len(self._starts):
                self._file.seek(self._starts[number])
                chunk = pickle.load(self._file)
            yield from chunk[max(places.start - number * CHUNK, 0) : places.stop - number * CHUNK]

    def close(self) -> None:
        self._file.close()
