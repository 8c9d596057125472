"""llama-server as a speed peer: greedy, on exact prompts, each held to a number of tokens."""

import json
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

SLOT_CONTEXT = 1024
GREEDY = {"temperature": 0, "samplers": ["top_k"], "top_k": 1, "ignore_eos": True}


@dataclass(frozen=True)
class Server:
    pid: int
    port: int
    slots: int

    def complete(self, work: Sequence[tuple[str, int]]) -> int:
        """Keep every slot busy with (prompt, tokens) pairs, and return the tokens that it generated."""
        bodies = [GREEDY | {"prompt": prompt, "n_predict": max(1, tokens)} for prompt, tokens in work]
        with ThreadPoolExecutor(2 * self.slots) as pool:
            return sum(pool.map(lambda body: self.call("/completion", body)["tokens_predicted"], bodies))

    def call(self, path: str, body: object = None) -> Any:
        with closing(HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request("POST" if body else "GET", path, json.dumps(body) if body else None)
            return json.load(connection.getresponse())


@contextmanager
def serve(binary: Path, model: Path, slots: int, *options: str) -> Iterator[Server]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    usual = f"--port {port} -np {slots} -c {slots * SLOT_CONTEXT} -fa on --cache-ram 0 -lv 1"
    command = [str(binary), "-m", str(model), *usual.split(), *options]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        server = Server(process.pid, port, slots)
        try:
            while process.poll() is None:
                with suppress(OSError):
                    if server.call("/health").get("status") == "ok":
                        break
                time.sleep(0.1)
            else:
                raise subprocess.CalledProcessError(process.returncode, command)
            yield server
        finally:
            process.kill()
