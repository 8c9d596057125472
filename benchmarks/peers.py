"""`lsk` beside lm-evaluation-harness, a bare vLLM client and llama-server: speed, and how often they agree.

    python -m benchmarks.peers --choices FILE --short FILE --model MODEL-BF16.gguf --llama-server PATH \\
        --vllm http://127.0.0.1:8000 --weights FOLDER --lm-eval PATH

`--choices` and `--short` are anything that `lsk import` reads. Serve the same 16-bit weights, `--weights`,
with vLLM, and set VLLM_SERVER_DEV_MODE=1 there so that its cache can be emptied between contenders.
A peer that is not named is left out.

Each contender is a whole command, timed from start to exit, on the same English questions and prompts. The
servers are already loaded. `lsk` starts from a store that holds only the questions and the model's hash. The
bare clients send one request for each answer, held to the number of tokens that `lsk` wrote, and read and
store nothing. The contenders take turns within each workload, in the opposite order in every second round.
"""

import argparse
import json
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from functools import partial
from itertools import combinations
from pathlib import Path
from statistics import median

import httpx2

from benchmarks import harness
from benchmarks.harness import Asked
from benchmarks.llama_server import serve
from lsk_tui.assets import models
from lsk_tui.events import finish
from lsk_tui.inference.llamacpp.placement import usable_cores
from lsk_tui.workflows.engines import model_hash
from lsk_tui.workflows.workspace import Workspace

# Each workload's dataset and options. `default` is asked only of `lsk`, to see whether its engines agree.
WORKLOADS = {
    "letter": ("choices", "--no-reasoning", "--scoring", "letter"),
    "text": ("choices", "--no-reasoning", "--scoring", "text"),
    "short": ("short", "--no-reasoning"),
    "reasoning": ("choices", "--scoring", "letter"),
    "default": ("choices",),
}
LOCAL = "lsk"
Answers = list[str | None] | None  # by question; None from a contender that reads no answers

_STORED = """
    SELECT r.prompt, r.tokens, q.choices, a.layout, coalesce(a.letter, a.stated)
    FROM answer a JOIN reply r ON r.id = a.reply_id JOIN question q ON q.id = a.question_id ORDER BY q.id
"""


@dataclass
class Bench:
    args: argparse.Namespace
    scratch: Path
    llama_url: str | None = None

    def lsk(self, store: str, *arguments: object) -> None:
        command = [sys.executable, "-m", "lsk_tui", "--db", self.scratch / store, *arguments]
        if (done := subprocess.run(list(map(str, command)), capture_output=True, text=True)).returncode:
            raise SystemExit(done.stderr)

    def answer(self, workload: str, *engine: object) -> Answers:
        store = f"{workload}-{'served' if '--server' in engine else 'local'}.db"
        shutil.copy(self.scratch / "questions.db", self.scratch / store)
        cap = ["--max-tokens", self.args.max_tokens] if workload in ("reasoning", "default") else []
        self.lsk(store, "answer", *WORKLOADS[workload], *cap, "-l", "en", "-n", self.args.questions, *engine)
        return [answer for *_, answer in self.stored(store)]

    def stored(self, store: str) -> list[tuple[str, int, str, str | None, str | None]]:
        with closing(sqlite3.connect(self.scratch / store)) as connection:
            return connection.execute(_STORED).fetchall()

    def asked(self, workload: str) -> list[Asked]:
        """What the local engine asked in this workload."""
        rows = self.stored(f"{workload}-local.db")
        return [
            Asked.of(prompt, tokens, json.loads(choices), layout)
            for prompt, tokens, choices, layout, *_ in rows
        ]

    def bare(self, workload: str, kind: str, url: str) -> Answers:
        work = json.dumps([asdict(it) for it in self.asked(workload)])
        command = [sys.executable, "-m", "benchmarks.bare_client", kind, url, workload]
        subprocess.run(command, input=work, text=True, check=True)
        return None

    def harness(self, workload: str) -> Answers:
        args = self.args
        backend = harness.served(args.vllm, self.served_as(args.vllm), args.weights)
        backend = harness.transformers(args.weights) if args.lm_eval_backend == "hf" else backend
        return harness.run(args.lm_eval, backend, workload, self.asked(workload), args.max_tokens)

    def served_as(self, url: str) -> str:
        return str(httpx2.get(f"{url}/v1/models").json()["data"][0]["id"])

    def contenders(self, workload: str) -> dict[str, Callable[[], Answers]]:
        found = {LOCAL: partial(self.answer, workload, "-m", self.args.model)}
        for kind, url in (("vLLM", self.args.vllm), ("llama-server", self.llama_url)):
            if url:
                found[f"lsk on {kind}"] = partial(
                    self.answer, workload, "-m", self.served_as(url), "--server", url
                )
            if url and workload != "default" and (kind, workload) != ("llama-server", "text"):
                found[f"bare {kind}"] = partial(self.bare, workload, kind, url)
        if self.args.lm_eval and workload != "default":
            found["lm-eval"] = partial(self.harness, workload)
        return {name: it for name, it in found.items() if name == LOCAL or name not in self.args.without}

    def measure(self, workload: str) -> None:
        contenders, answers = self.contenders(workload), {}
        seconds: defaultdict[str, list[float]] = defaultdict(list)
        for number in range(self.args.rounds):
            for name in reversed(contenders) if number % 2 else contenders:
                if self.args.vllm:
                    httpx2.post(f"{self.args.vllm}/reset_prefix_cache").raise_for_status()
                started = time.perf_counter()
                answers[name] = contenders[name]()
                seconds[name].append(time.perf_counter() - started)
                print(f"{workload}: {name} took {seconds[name][-1]:.1f} s", flush=True)
        for ours, other in combinations(contenders, 2):
            if ours.startswith(LOCAL):
                ratio = median(
                    theirs / own for own, theirs in zip(seconds[ours], seconds[other], strict=True)
                )
                print(f"  {ours} against {other}: {ratio:.2f}x{_agreement(answers[ours], answers[other])}")


def _agreement(first: Answers, second: Answers) -> str:
    if first is None or second is None:
        return ""
    same = sum(a == b for a, b in zip(first, second, strict=True))
    return f", the same answer to {same} of {len(first)} ({same / len(first):.1%})"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--choices", type=Path, required=True)
    parser.add_argument("--short", type=Path)
    parser.add_argument("--model", type=Path, required=True)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--questions", type=int, default=300)
    parser.add_argument("--max-tokens", type=int, default=512, help="of a reply with reasoning")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--vllm", metavar="URL")
    parser.add_argument("--weights", type=Path)
    parser.add_argument("--lm-eval", type=Path)
    parser.add_argument("--lm-eval-backend", choices=["vllm", "hf"], default="vllm")
    parser.add_argument("--llama-server", type=Path, help="built from llama-cpp-python's own llama.cpp")
    parser.add_argument("--server-slots", type=int, default=32)
    parser.add_argument("--without", nargs="+", default=[], metavar="CONTENDER")
    args = parser.parse_args()
    with ExitStack() as stack:
        bench = Bench(args, Path(stack.enter_context(tempfile.TemporaryDirectory())))
        for name in {WORKLOADS[workload][0] for workload in args.workloads}:
            bench.lsk("questions.db", "import", getattr(args, name), "--name", name)
        with Workspace.open(bench.scratch / "questions.db") as ws:
            finish(model_hash(ws, models.require(ws.settings, str(args.model))))
        if args.llama_server:
            server = serve(args.llama_server, args.model, args.server_slots, "-t", str(usable_cores()))
            bench.llama_url = f"http://127.0.0.1:{stack.enter_context(server).port}"
        for workload in args.workloads:
            bench.measure(workload)


if __name__ == "__main__":
    main()
