"""`lsk answer`, with storage, beside llama-server or a `Llama.create_completion` loop.

    python -m benchmarks.answering FILE... [--llama-server PATH]

FILE is anything that `lsk import` reads. The contenders take short turns, each paused while another runs.
`lsk answer` is the whole command on a fresh store, from process start to exit. The others are timed
with their model already loaded, on its exact prompts, each held to the number of tokens that it generated.
"""

import argparse
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from unittest.mock import patch

import llama_cpp

from benchmarks.llama_server import serve
from benchmarks.turns import Running, take_turns
from lsk_tui.assets import models
from lsk_tui.events import finish
from lsk_tui.inference.llamacpp.llama import may_repack
from lsk_tui.inference.llamacpp.placement import usable_cores
from lsk_tui.settings import load_settings

CONTEXT = 1024


@dataclass(frozen=True)
class Trace:
    prompt: str
    tokens: int
    letter: str
    text: str


def lsk(store: Path, *arguments: object) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "lsk_tui", "--db", str(store), *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def traces(store: Path, process: subprocess.Popen[bytes]) -> list[Trace]:
    """What the store holds once the command has ended."""
    if process.wait():
        raise subprocess.CalledProcessError(process.returncode, process.args)
    query = "SELECT prompt, r.tokens, letter, text FROM answer JOIN reply r ON r.id = reply_id ORDER BY r.key"
    with closing(sqlite3.connect(store)) as connection:
        return [Trace(*row) for row in connection.execute(query)]


@cache
def loaded(model: Path) -> llama_cpp.Llama:
    cores, params = usable_cores(), llama_cpp.llama_model_default_params()
    params.use_extra_bufts = may_repack()  # `Llama` has no option for it
    with patch("llama_cpp.llama_cpp.llama_model_default_params", return_value=params):
        return llama_cpp.Llama(
            str(model), n_ctx=CONTEXT, n_threads=cores, n_threads_batch=cores, flash_attn=True, verbose=False
        )


@patch("llama_cpp.llama_cpp.llama_vocab_is_eog", lambda *_: False)  # it has no `ignore_eos`
def complete_each(model: Path, work: list[Trace]) -> int:
    """As a user would write it. The high-level API keeps the previous prompt's common prefix."""
    llm, generated = loaded(model), 0
    for trace in work:
        prompt = llm.tokenize(trace.prompt.encode(), add_bos=False, special=True)
        reply = llm.create_completion(prompt, max_tokens=max(1, trace.tokens), temperature=0)
        assert isinstance(reply, dict)
        generated += reply["usage"]["completion_tokens"]
    return generated


@contextmanager
def completion_loop(model: Path, work: list[Trace]) -> Iterator[Callable[[], Running]]:
    with ProcessPoolExecutor(1, get_context("spawn"), partial(loaded, model)) as child:
        pid = child.submit(os.getpid).result()
        yield lambda: Running(pid, child.submit(complete_each, model, work))


@contextmanager
def llama_server(binary: Path, model: Path, slots: int, work: list[Trace]) -> Iterator[Callable[[], Running]]:
    options = "-t", str(usable_cores()), "--repack" if may_repack() else "--no-repack"
    with serve(binary, model, slots, *options) as server, ThreadPoolExecutor(1) as waiter:
        pairs = [(trace.prompt, trace.tokens) for trace in work]
        yield lambda: Running(server.pid, waiter.submit(server.complete, pairs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--model", default="granite-4.0-350m")
    parser.add_argument("--questions", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--max-tokens", type=int)
    parser.add_argument("--llama-server", type=Path, help="built from llama-cpp-python's own llama.cpp")
    parser.add_argument("--server-slots", type=int, nargs="+", default=[16, 48])
    parser.add_argument("--loop", action="store_true", help="time the loop even beside llama-server")
    parser.add_argument("--no-reasoning", action="store_true")
    parser.add_argument("--no-widen", action="store_true", help="keep lsk on the same file as the others")
    parser.add_argument("--agreement", action="store_true", help="only compare one slot's answers with many")
    args = parser.parse_args()
    model = finish(models.obtain(load_settings(), args.model)).path

    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        waiter, empty = stack.enter_context(ThreadPoolExecutor(1)), scratch / "questions.db"
        traces(empty, lsk(empty, "import", *args.files, "--name", "bench"))

        def answer(*options: object) -> tuple[Path, subprocess.Popen[bytes]]:
            store = Path(shutil.copy(empty, scratch / f"{time.monotonic_ns()}.db"))
            options += ("--max-tokens", args.max_tokens) if args.max_tokens else ()
            options += ("-m", model, "-l", "en", "--limit", args.questions, "--scoring", "letter")
            options += ("--no-reasoning",) * args.no_reasoning + ("--no-widen",) * args.no_widen
            return store, lsk(store, "answer", "bench", *options)

        def ours() -> Running:
            store, process = answer()
            return Running(process.pid, waiter.submit(lambda: sum(t.tokens for t in traces(store, process))))

        work = traces(*answer())
        if args.agreement:
            pairs = list(zip(traces(*answer("--slots", 1)), work, strict=True))
            letters, texts = (
                sum(a.letter == b.letter for a, b in pairs),
                sum(a.text == b.text for a, b in pairs),
            )
            print(
                f"One slot gives the same answer in {letters} of {len(pairs)}, and the same text in {texts}"
            )
            return
        contenders: dict[str, Callable[[], Running]] = {"lsk answer": ours}
        if args.loop or not args.llama_server:
            contenders["loop"] = stack.enter_context(completion_loop(model, work))
        for slots in args.server_slots if args.llama_server else ():
            peer = llama_server(args.llama_server, model, slots, work)
            contenders[f"llama-server {slots}"] = stack.enter_context(peer)
        rounds = []
        for number in range(1, args.rounds + 1):
            rounds.append(take_turns(contenders, shares={"loop": 2}))
            for name, (seconds, tokens) in rounds[-1].items():
                rate = len(work) / seconds
                print(f"round {number}: {name:<16} {rate:.2f} questions/s, {tokens:,} tokens", flush=True)
        for name in list(contenders)[1:]:
            ratios = [spent[name][0] / spent["lsk answer"][0] for spent in rounds if name in spent]
            if ratios:
                print(f"lsk answer / {name}: {median(ratios):.2f}x, of", *(f"{it:.2f}" for it in ratios))


if __name__ == "__main__":
    main()
