"""Running pip, with the user's own indexes and certificates."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from lsk_tui.errors import LskError
from lsk_tui.events import TICK_SECONDS, Job, Tick

SHOWN_LINES, SHOWN_ERRORS = 12, 4
BUILD_ERROR = re.compile(r"\S: (?:fatal )?error\b|undefined reference|nvcc fatal")


def make_wheels(
    arguments: Sequence[str], into: Path, failure: LskError, environment: Mapping[str, str] | None = None
) -> Job[list[Path]]:
    """`pip wheel` for exactly what is named. Each wheel appears in `into` whole or not at all."""
    into.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=into) as scratch, tempfile.TemporaryFile() as log:
        options = ["--no-deps", "--no-input", "--disable-pip-version-check", "--wheel-dir", scratch]
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "pip", "wheel", *options, *arguments],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=environment or os.environ,
        )
        try:
            while process.poll() is None:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(TICK_SECONDS)
                yield Tick()
        finally:
            _stop(process)
        if process.returncode:
            log.seek(0)
            said = "".join(f"  {line[:300]}\n" for line in _telling(log.read().decode(errors="replace")))
            raise LskError(f"{failure.cause} pip said:\n{said}", failure.remedy)
        return [wheel.replace(into / wheel.name) for wheel in sorted(Path(scratch).glob("*.whl"))]


def _telling(log: str) -> list[str]:
    """The compiler's first errors, which other jobs' output buries; without any, the last lines."""
    lines = log.strip().splitlines()
    found = [line.strip() for line in lines if BUILD_ERROR.search(line)]
    # A path into pip's scratch folder would fill the line.
    return [re.sub(r"^/\S*/", "", line) for line in found[:SHOWN_ERRORS]] or lines[-SHOWN_LINES:]


def _stop(process: "subprocess.Popen[bytes]") -> None:
    """Kill pip with its compilers, which would otherwise run on."""
    if process.poll() is None:
        pip = psutil.Process(process.pid)
        for member in (pip, *pip.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                member.kill()
        process.wait()
