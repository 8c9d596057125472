"""Whether a study runs on a BF16 copy of its model.

A processor with BF16 instructions multiplies such weights faster than it unpacks quantised ones, given
enough tokens in a call. The copy holds the same numbers, rounded to 16 bits, in two to four times the space.

A finished copy has a seal beside it, which describes the copy's file and the model's as they were then.
A copy is used only while both still match, which can be checked without reading either.
"""

import json
import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from lsk_tui.events import Job, Note
from lsk_tui.inference.llamacpp.placement import Machine, Placement, usable_memory
from lsk_tui.inference.llamacpp.process import ModelInfo, Widen, Worker, expect
from lsk_tui.records import digest
from lsk_tui.text import byte_size

BF16_INSTRUCTIONS = "AVX512_BF16 = 1"
CLEARLY_FASTER = 1.15
QUANTISED_BYTES = 1.5  # for each parameter, at most
UNFINISHED = "unfinished"


@dataclass(frozen=True)
class Copy:
    """Where the copy belongs, and whether the study is large enough to repay making it."""

    path: Path
    worth_making: bool = True


class Trial:
    """Whether a copy is faster than its model. It is timed once on each kind of processor."""

    def __init__(self, copy: Copy, machine: Machine, info: ModelInfo) -> None:
        self.copy, self._size = copy, 2 * info.parameters
        quantised = info.footprint.weights < QUANTISED_BYTES * info.parameters
        fits = 2 * self._size <= usable_memory()
        self._suits = BF16_INSTRUCTIONS in machine.processor and quantised and fits
        self._verdict = copy.path.with_suffix(f".{digest(machine.version, machine.processor)[:8]}.speed")
        self.speed = 0.0  # how many times as fast the copy is, once that is known
        with suppress(OSError, ValueError):
            self.speed = float(self._verdict.read_text())

    @property
    def is_usable(self) -> bool:
        """Whether the copy is to be used."""
        return self._suits and self.speed >= CLEARLY_FASTER and _is_intact(self.copy.path)

    @property
    def is_untried(self) -> bool:
        """Whether a large study would begin by making and timing the copy."""
        return self._suits and not self.is_usable and not 0 < self.speed < CLEARLY_FASTER

    def run(self, model: Path, placement: Placement, worker: Worker) -> Job[None]:
        """Write the copy unless it is there, time it, and keep it if it is clearly faster.

        A failure to make or time it is raised and not recorded, so that a later run tries again.
        """
        target, unfinished = self.copy.path, self.copy.path.with_name(UNFINISHED)
        target.parent.mkdir(parents=True, exist_ok=True)
        with _lock(target.parent):
            unfinished.unlink(missing_ok=True)  # what a killed run left
            path = target if _is_intact(target) else unfinished
            if path == unfinished:
                size, free = byte_size(self._size), shutil.disk_usage(target.parent).free
                if free < 2 * self._size:  # the store needs room too
                    raise OSError(f"It takes {size}, and the disk has only {byte_size(free)} free.")
                yield Note(f"Writing a BF16 copy of the model ({size}), to see if it is faster here.")
            try:
                worker.send(Widen(path, placement))
                self.speed = yield from expect(worker.inbox, float)
                if self.speed < CLEARLY_FASTER:
                    _delete(target)
                elif path == unfinished:
                    _seal(unfinished.replace(target), model.absolute())
            finally:
                unfinished.unlink(missing_ok=True)
        self._verdict.write_text(f"{self.speed:.2f}\n")
        if self.speed < CLEARLY_FASTER:
            yield Note("BF16 is not clearly faster here, so the model's own file is used.")


def tidy(folder: Path) -> None:
    """Delete unfinished and damaged copies, and those whose model has changed or is gone.

    Nothing is deleted while another run holds the lock, since it is writing a copy.
    """
    if not folder.is_dir():
        return
    with suppress(OSError), _lock(folder):
        (folder / UNFINISHED).unlink(missing_ok=True)
        for path in {path.with_suffix(".bf16") for path in (*folder.glob("*.bf16"), *folder.glob("*.seal"))}:
            if not _is_intact(path):
                _delete(path)


def _lock(folder: Path) -> FileLock:
    """The folder's lock. It raises an `OSError` if it is held: no run waits for another's copy."""
    return FileLock(folder / "lock", timeout=0, thread_local=False)


def _seal(copy: Path, model: Path) -> None:
    with copy.open("r+b") as file:
        os.fsync(file)  # or a power cut could leave a seal on weights that were never written
    copy.with_suffix(".seal").write_text(json.dumps({"model": str(model), "stamp": _stamp(copy, model)}))


def _is_intact(copy: Path) -> bool:
    try:
        seal = json.loads(copy.with_suffix(".seal").read_bytes())
        return bool(seal["stamp"] == _stamp(copy, Path(seal["model"])))
    except (OSError, ValueError, KeyError, TypeError):
        return False


def _stamp(copy: Path, model: Path) -> list[int]:
    """Sizes and times of the two files. Any write moves the copy's ctime, which no program can set back."""
    wide, narrow = copy.stat(), model.stat()
    return [wide.st_size, wide.st_mtime_ns, wide.st_ctime_ns, narrow.st_size, narrow.st_mtime_ns]


def _delete(copy: Path) -> None:
    copy.unlink(missing_ok=True)
    copy.with_suffix(".seal").unlink(missing_ok=True)
