"""Timing processes in turns of under a second, so that a machine whose speed drifts treats them alike."""

import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass

import psutil

TURN_SECONDS = 0.5


@dataclass(frozen=True)
class Running:
    """The process that does the work, and the number of tokens once it is done."""

    pid: int
    tokens: Future[int]


def take_turns(
    contenders: Mapping[str, Callable[[], Running]], shares: Mapping[str, float]
) -> dict[str, tuple[float, int]]:
    """Each one's seconds and tokens. A slower one needs a larger share for all to end together."""
    running: dict[str, Running] = {}
    seconds = dict.fromkeys(contenders, 0.0)
    left = list(contenders)
    try:
        while left:
            for name in list(left):
                started = time.perf_counter()
                if name not in running:
                    running[name] = contenders[name]()
                _signal(running[name].pid, psutil.Process.resume)
                if wait([running[name].tokens], TURN_SECONDS * shares.get(name, 1)).done:
                    left.remove(name)
                else:
                    _signal(running[name].pid, psutil.Process.suspend)
                seconds[name] += time.perf_counter() - started
    finally:
        for contender in running.values():
            _signal(contender.pid, psutil.Process.resume)
    for name, contender in running.items():
        if error := contender.tokens.exception():
            print(f"{name} failed after {seconds.pop(name):.0f} s, and is left out: {error!r}", flush=True)
    return {name: (spent, running[name].tokens.result()) for name, spent in seconds.items()}


def _signal(pid: int, send: Callable[[psutil.Process], None]) -> None:
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        for process in (parent, *parent.children(recursive=True)):
            send(process)
