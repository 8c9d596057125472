"""A worker process as its parent sees it, and what the two say besides `Delta`, `Completion` and `Note`."""

import os
import pickle
import queue
import re
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple, TypeAlias

from lsk_tui.errors import LskError
from lsk_tui.events import TICK_SECONDS, Job, T, Tick
from lsk_tui.inference.llamacpp.placement import Footprint, Machine, Placement
from lsk_tui.inference.requests import Request
from lsk_tui.inference.templates import Prompt

Inbox: TypeAlias = "queue.SimpleQueue[tuple[Worker, object]]"

ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",  # NumPy's idle threads would spin beside llama.cpp's
    # By default threads spin for milliseconds at each barrier, which stalls a run on a busy machine.
    "GOMP_SPINCOUNT": "2000",
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",  # huge pages, since each step reads all weights and caches
}


class Open(NamedTuple):
    """Read the vocabulary and answer with a `ModelInfo`. Weights are loaded by the first `Task`.

    When `conversing` they are loaded at once, and each reply's tokens stay cached for the next prompt.
    """

    path: Path
    weights: int
    conversing: bool = False


class ModelInfo(NamedTuple):
    template: str | None
    bos: str
    eos: str
    adds_bos: bool
    trained_context: int
    footprint: Footprint
    parameters: int


class Place(NamedTuple):
    """Run the model here, or load a `copy` in its stead. The worker sends the message back when it has."""

    placement: Placement
    context: int
    copy: Path | None = None


class Widen(NamedTuple):
    """Write a BF16 copy unless it is there, and answer with how many times as fast it is: a float."""

    copy: Path
    placement: Placement


class Count(NamedTuple):
    """Count the tokens of these texts, and answer with a list."""

    texts: tuple[str, ...]


class Task(NamedTuple):
    request: Request
    prompt: Prompt


class Last:
    """No more tasks follow for now, so the worker need not wait to fill its slots."""


class Drop:
    """Forget every task. The worker sends it back, and nothing of those tasks follows."""


class EngineStoppedError(LskError):
    """The worker process died."""


class Worker:
    """A worker process. Its messages arrive in `inbox`, ending with an `LskError` when it has `failed`."""

    def __init__(self, inbox: Inbox, environment: Mapping[str, str] | None = None) -> None:
        self.inbox, self.failed = inbox, False
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - closed by the listener
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "lsk_tui.inference.llamacpp.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=ENVIRONMENT | os.environ | dict(environment or {}),
            start_new_session=True,  # Ctrl-C is for the parent
        )
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, message: object) -> None:
        assert self.process.stdin
        with suppress(BrokenPipeError, ValueError):  # the listener reports why it is gone
            self.process.stdin.write(pickle.dumps(message))
            self.process.stdin.flush()

    def close(self) -> None:
        assert self.process.stdin
        self.process.kill()
        self.process.wait()
        with suppress(BrokenPipeError):
            self.process.stdin.close()

    def _listen(self) -> None:
        assert self.process.stdout
        with self.process.stdout as pipe, self._log:
            with suppress(EOFError, pickle.UnpicklingError):
                while True:
                    self.inbox.put((self, pickle.load(pipe)))
            self.inbox.put((self, self._last_words()))

    def _last_words(self) -> LskError:
        code = self.process.wait()
        self._log.seek(0)
        lines = self._log.read().decode(errors="replace").strip().splitlines()
        if missing := re.search(r"(libcu\w+\.so[.\d]*): cannot open", "\n".join(lines)):
            return EngineStoppedError(
                f"This CUDA build of llama-cpp-python needs {missing[1]}, even to run on the CPU.",
                "Run it on a machine with NVIDIA's driver and CUDA's libraries, or install a CPU build.",
            )
        cause = f"exit code {code}" if code >= 0 else signal.Signals(-code).name
        if code == -signal.SIGKILL:
            cause += ", which the system also sends when memory runs out"
        elif code == -signal.SIGILL:
            cause += ": llama-cpp-python was built for another processor"
        elif lines:
            cause += ": " + next((line for line in lines if "GGML_ASSERT" in line), lines[-1])[:300]
        return EngineStoppedError(
            f"The inference process stopped ({cause}).",
            "Finished answers are stored: run the same command again, or resume the run.",
        )


def receive(inbox: Inbox) -> Job[tuple[Worker, object]]:
    while True:
        try:
            worker, message = inbox.get(timeout=TICK_SECONDS)
        except queue.Empty:
            yield Tick()
            continue
        if isinstance(message, LskError):
            worker.failed = True
            raise message
        return worker, message


def expect(inbox: Inbox, kind: type[T]) -> Job[T]:
    """The next message of this kind."""
    while True:
        _, message = yield from receive(inbox)
        if isinstance(message, kind):
            return message


def inspect_machine() -> Job[Machine]:
    """What llama.cpp can use here, asked in a process of its own."""
    with closing(Worker(queue.SimpleQueue())) as worker:
        return (yield from expect(worker.inbox, Machine))


def ollama_remedy(path: Path) -> str:
    """The remedy for an unusable file of Ollama's, which may need Ollama's own llama.cpp or template."""
    file = path.resolve()
    is_blob = file.parent.name == "blobs" and file.name.startswith("sha256-")
    return "Let Ollama run its own file: add `--server http://localhost:11434`." if is_blob else ""
