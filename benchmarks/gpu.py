"""Is this machine ready for a study? Offload, agreement with the CPU, and speed beside llama-server.

    python -m benchmarks.gpu [--model FILE.gguf] [--llama-server PATH]

With no model, a random-weight one of an 8B's shape is written to a temporary folder (9 GB).
Each contender is timed with its model loaded and warm, on the same prompts, held to the same lengths.
With --cpu, the same speeds are measured on the processor, where lsk may widen the model to BF16.
"""

import argparse
import random
import string
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import mean

from benchmarks.llama_server import serve
from benchmarks.tiny_model import SHAPES, write_shaped_model
from lsk_tui.errors import LskError
from lsk_tui.events import Event, Note, finish
from lsk_tui.inference.llamacpp.engine import LocalEngine
from lsk_tui.inference.llamacpp.placement import no_gpu, usable_cores
from lsk_tui.inference.llamacpp.process import inspect_machine
from lsk_tui.inference.llamacpp.widening import Copy
from lsk_tui.inference.requests import Completion, Message, Readout, Request, complete
from lsk_tui.settings import EngineSettings
from lsk_tui.text import byte_size

LETTERS = Readout("Answer:", " ", "ABCD")
LANGUAGES, INSTRUCTION, QUESTION, REASONING = 4, 40, (30, 110), (64, 320)  # lengths in tokens
CACHES = {"unified": "-kvu", "split": "-no-kvu"}

Work = dict[str, list[tuple[str, int]]]


def requests(count: int, *, reasoning: bool, seed: int = 0) -> list[Request]:
    """Random letters, one token each in the random-weight models, after one of a few instructions."""
    chance = random.Random(seed)

    def text(length: int) -> str:
        return "".join(chance.choices(string.ascii_lowercase, k=length))

    instructions = [text(INSTRUCTION) for _ in range(LANGUAGES)]
    made = []
    for number in range(count):
        shared = instructions[number % LANGUAGES]
        messages = (Message("user", shared + text(chance.randint(*QUESTION))),)
        budget, opener = (chance.randint(*REASONING), "So") if reasoning else (0, LETTERS.cue)
        made.append(Request(number, messages, budget, opener, shared, LETTERS, stop_loops=False))
    return made


def show(event: Event) -> None:
    if isinstance(event, Note):
        print(f"  {event.text}", flush=True)


@contextmanager
def started(model: Path, settings: EngineSettings, copy: Copy | None = None) -> Iterator[LocalEngine]:
    with closing(LocalEngine(model.stem, "")) as engine:
        finish(engine.start([model], settings, copy), show)
        yield engine


def answers(engine: LocalEngine, asked: Sequence[Request]) -> list[Completion]:
    return finish(complete(engine, asked), show)


def warm_up(count: int) -> list[Request]:
    """Other prompts than the timed ones, so that no cache knows those."""
    return [replace(it, max_tokens=4) for it in requests(count, reasoning=True, seed=1)]


def time_engine(engine: LocalEngine, asked: dict[str, list[Request]]) -> tuple[dict[str, float], Work]:
    """Its seconds for each kind of work, and the same work for a peer."""
    answers(engine, warm_up(16))
    seconds, work = {}, {}
    for kind, each in asked.items():
        start = time.perf_counter()
        done = answers(engine, each)
        seconds[kind] = time.perf_counter() - start
        work[kind] = [(engine.prompt(it), reply.tokens) for it, reply in zip(each, done, strict=True)]
    return seconds, work


def time_server(binary: Path, model: Path, slots: int, work: Work, *options: str) -> dict[str, float]:
    seconds = {}
    with serve(binary, model, slots, *options) as server:
        server.complete([(it.messages[0].content, it.max_tokens) for it in warm_up(16)])
        for kind, each in work.items():
            start = time.perf_counter()
            server.complete(each)
            seconds[kind] = time.perf_counter() - start
    return seconds


def agreement(ours: Sequence[Completion], others: Sequence[Completion]) -> str:
    pairs = [(one.probabilities, other.probabilities) for one, other in zip(ours, others, strict=True)]
    same = sum(max(a, key=a.__getitem__) == max(b, key=b.__getitem__) for a, b in pairs)
    gaps = [max(abs(a[letter] - b[letter]) for letter in a) for a, b in pairs]
    return (
        f"{same} of {len(pairs)} letters; probabilities differ by {mean(gaps):.3f}, at most {max(gaps):.3f}"
    )


def free_on_gpus() -> int:
    return sum(gpu.free for gpu in finish(inspect_machine()).gpus)


def check_gpu(model: Path, sample: Sequence[Request], settings: EngineSettings) -> None:
    before = free_on_gpus()
    with started(model, settings) as engine:
        on_gpu = answers(engine, sample)
        taken, weights = before - free_on_gpus(), model.stat().st_size
        print(f"{engine.versions['device']}: {byte_size(taken)} taken for {byte_size(weights)} of weights")
    if taken < 0.8 * weights:  # the embeddings stay on the host
        raise LskError("The model is not wholly on the GPU.")
    with started(model, EngineSettings(device="cpu", threads=settings.threads)) as engine:
        print("The CPU agrees on", agreement(on_gpu, answers(engine, sample)), flush=True)


def measure(model: Path, copy: Path, args: argparse.Namespace) -> None:
    settings = EngineSettings(device="cpu" if args.cpu else "gpu", slots=args.slots, threads=args.threads)
    if not args.cpu:
        check_gpu(model, requests(args.agreement, reasoning=False), settings)
    asked = {
        "direct": requests(args.direct, reasoning=False),
        "reasoning": requests(args.reasoning, reasoning=True, seed=2),
    }
    best: dict[str, dict[str, float]] = {}

    def record(contender: str, detail: str, seconds: dict[str, float]) -> None:
        rates = (f"{kind} {len(asked[kind]) / spent:.2f}" for kind, spent in seconds.items())
        print(f"{contender + detail:<48} questions/s:", *rates, flush=True)
        best[contender] = {kind: min(it, best.get(contender, seconds)[kind]) for kind, it in seconds.items()}

    for _ in range(args.rounds):
        with started(model, settings, Copy(copy)) as engine:
            seconds, work = time_engine(engine, asked)
        record("lsk", "", seconds)
        files = {"llama-server": model} | ({"llama-server on the BF16 copy": copy} if copy.exists() else {})
        for name, slots, cache in product(files if args.llama_server else (), args.server_slots, args.caches):
            options = [CACHES[cache], "-t", str(args.threads or usable_cores()), *["-dev", "none"] * args.cpu]
            seconds = time_server(args.llama_server, files[name], slots, work, *options)
            record(name, f", {slots} slots, {cache}", seconds)
    ours = best.pop("lsk")
    for name, seconds in best.items():
        print(f"lsk / {name} at its best:", *(f"{kind} {seconds[kind] / ours[kind]:.2f}x" for kind in ours))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--shape", choices=SHAPES, default="8b", help="of the random-weight model")
    parser.add_argument("--cpu", action="store_true")
    parser.add_argument("--slots", type=int)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--direct", type=int, default=1000, help="questions answered directly")
    parser.add_argument("--reasoning", type=int, default=400, help="questions answered with reasoning")
    parser.add_argument("--agreement", type=int, default=16, help="questions answered on the CPU too")
    parser.add_argument("--llama-server", type=Path, help="built from llama-cpp-python's own llama.cpp")
    parser.add_argument("--server-slots", type=int, nargs="+", default=[32, 64, 128])
    parser.add_argument("--caches", nargs="+", choices=CACHES, default=list(CACHES), help="llama-server's")
    parser.add_argument("--rounds", type=int, default=1, help="each contender's best is compared")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        try:
            if not (args.cpu or (machine := finish(inspect_machine())).gpus):
                raise no_gpu(machine)
            model = args.model or write_shaped_model(Path(scratch, "random.gguf"), SHAPES[args.shape])
            measure(model, Path(scratch, "copy.bf16"), args)
        except LskError as error:
            raise SystemExit(str(error)) from error


if __name__ == "__main__":
    main()
