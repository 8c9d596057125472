"""Whether a study runs on a BF16 copy of its model.

A processor with BF16 instructions multiplies such weights faster than it unpacks quantised ones, given
enough tokens in a call. The copy holds the same numbers, rounded to 16 bits, in two to four times the space.
"""

import shutil
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from lsk_tui.events import Job, Note
from lsk_tui.inference.llamacpp.messages import ModelInfo, Widen
from lsk_tui.inference.llamacpp.placement import Machine, Placement, usable_memory
from lsk_tui.inference.llamacpp.process import Inbox, Worker, expect
from lsk_tui.progress import byte_size
from lsk_tui.records import digest

BF16_INSTRUCTIONS = "AVX512_BF16 = 1"
CLEARLY_FASTER = 1.15
QUANTISED_BYTES = 1.5  # for each parameter, at most


@dataclass(frozen=True)
class Copy:
    """Where the copy belongs, and whether the study is large enough to repay making it."""

    path: Path
    worth_making: bool = True


def widen(
    copy: Copy, machine: Machine, info: ModelInfo, placement: Placement, worker: Worker, inbox: Inbox
) -> Job[Path | None]:
    """The copy, if it is to be used. It is made once, and timed once on each kind of processor."""
    if not _suits(machine, info):
        return None
    verdict = _verdict(copy, machine)
    speed = _recorded(verdict) or 0.0
    if is_untried(copy, machine, info):
        if not copy.worth_making:
            return None
        try:
            speed = yield from _try(copy.path, 2 * info.parameters, placement, worker, inbox)
            verdict.write_text(f"{speed:.2f}\n")
        except OSError as error:
            yield Note(f"No BF16 copy of the model was made, though it might be quicker. {error}")
            return None
        if speed < CLEARLY_FASTER:
            yield Note("BF16 is not clearly faster here, so the model's own file is used.")
    if speed < CLEARLY_FASTER:
        return None
    yield Note(f"Using a BF16 copy, {speed:.1f} times as fast here: {copy.path}. --no-widen turns this off.")
    return copy.path


def is_untried(copy: Copy, machine: Machine, info: ModelInfo) -> bool:
    """Whether a large study would begin by making and timing the copy."""
    speed = _recorded(_verdict(copy, machine))
    return _suits(machine, info) and (speed is None or (speed >= CLEARLY_FASTER and not copy.path.exists()))


def _suits(machine: Machine, info: ModelInfo) -> bool:
    quantised = info.footprint.weights < QUANTISED_BYTES * info.parameters
    return BF16_INSTRUCTIONS in machine.processor and quantised and 4 * info.parameters <= usable_memory()


def _verdict(copy: Copy, machine: Machine) -> Path:
    return copy.path.with_suffix(f".{digest(machine.version, machine.processor)[:8]}.speed")


def _recorded(verdict: Path) -> float | None:
    try:
        return float(verdict.read_text())
    except (OSError, ValueError):
        return None


def _try(target: Path, size: int, placement: Placement, worker: Worker, inbox: Inbox) -> Job[float]:
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.parent / "lock", thread_local=False):
        unfinished = target.parent / "unfinished"
        unfinished.unlink(missing_ok=True)  # what a killed run left
        path = target if target.exists() else unfinished
        if path == unfinished:
            if (free := shutil.disk_usage(target.parent).free) < 2 * size:  # the store needs room too
                raise OSError(f"It takes {byte_size(size)}, and the disk has only {byte_size(free)} free.")
            yield Note(f"Writing a BF16 copy of the model ({byte_size(size)}), to see if it is faster here.")
        try:
            worker.send(Widen(path, placement))
            speed = yield from expect(inbox, float)
            if speed >= CLEARLY_FASTER:
                path.replace(target)
        finally:
            unfinished.unlink(missing_ok=True)
    return speed
