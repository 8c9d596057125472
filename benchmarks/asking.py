"""The wait for `lsk ask` and `lsk chat`, beside plain llama-cpp-python with its start-up and loading.

python -m benchmarks.asking models/granite-4.0-350m-Q8_0.gguf

It needs the embedder in the models folder. The two take turns, and each figure is a median.
"""

import argparse
import contextlib
import os
import random
import select
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from lsk_tui.assets import models
from lsk_tui.events import finish
from lsk_tui.inference.llamacpp.placement import usable_cores
from lsk_tui.records import Question, Wording
from lsk_tui.settings import load_settings
from lsk_tui.workflows.data.importing import import_questions
from lsk_tui.workflows.workspace import Workspace

LSK = (sys.executable, "-m", "lsk_tui")
PLAIN = (sys.executable, str(Path(__file__).with_name("plain_chat.py").absolute()))
SUBJECTS = {
    "de": "Which bread do bakers sell most in the town number {}?",
    "en": "Which football club won the cup in the season number {}?",
}
GERMAN = "Welches Brot wird in Stadt {} verkauft?"
QUESTION = SUBJECTS["de"].format(7)
CHAT = ("Tell a long story about a fox.", "Tell a long story about its sister.", "Now tell one about a crow.")
CHAT_TOKENS = 40
LIMITS = {
    "first token, empty folder": 2,
    "first token, no map": 2,
    "first token, routed by embedding": 4,
    "first token, later in a chat": 1.2,
    "the rest of a reply": 1,
    "a one-token reply, from start to exit": 2,
}


def make_map(db: Path, model: str) -> None:
    """From made-up answers, in which each subject has its expert language."""
    chance, lines, questions = random.Random(0), ["id,language,answer"], []
    for expert, text in SUBJECTS.items():
        for n in range(90):
            german = {"de": Wording(GERMAN.format(n), ("rot", "grün"))}
            questions.append(
                Question(f"{expert}{n}", text.format(n), ("red", "green"), "A", translations=german)
            )
            lines += [
                f"{expert}{n},{code},{'AB'[chance.random() > (0.95 if code == expert else 0.4)]}"
                for code in SUBJECTS
            ]
    with Workspace.open(db) as ws:
        finish(import_questions(ws, "quiz", questions, format="table"))
    Path("answers.csv").write_text("\n".join(lines))
    for command in (
        ("import-answers", "answers.csv", "--dataset", "quiz", "--model", model),
        ("map", "quiz"),
    ):
        subprocess.run([*LSK, "--db", db, *command], check=True, capture_output=True)


def started(*command: str) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0
    )


def first_token(*command: str, typed: str = "", says: str = "") -> float:
    start = time.perf_counter()
    with started(*command) as process:
        assert process.stdin and process.stdout and process.stderr
        process.stdin.write(typed.encode())
        process.stdin.close()
        first = process.stdout.read(1)
        seconds, said = time.perf_counter() - start, process.stderr.read().decode()
    if process.returncode or not first or says not in said:
        raise SystemExit(f"{' '.join(command)} did not answer as expected: {said}")
    return seconds


def to_exit(*command: str, typed: str = "") -> float:
    start = time.perf_counter()
    subprocess.run(command, input=typed, text=True, capture_output=True, check=True)
    return time.perf_counter() - start


def later_turns(*command: str) -> list[tuple[float, float]]:
    """For each question after the first, the seconds to its first token and from there to its last."""
    turns = []
    with started(*command) as process:
        assert process.stdin and process.stdout and process.stderr
        for question in CHAT:
            start, arrivals, said = time.perf_counter(), [], b""
            process.stdin.write(f"{question}\n/model\n".encode())  # whose answer marks the turn's end
            while b"The model is" not in said:
                pipe = select.select([process.stdout, process.stderr], [], [])[0][0]
                if not (data := os.read(pipe.fileno(), 65536)):
                    raise SystemExit(said.decode())
                if pipe is process.stdout:
                    arrivals.append(time.perf_counter())
                else:
                    said += data
            turns.append((arrivals[0] - start, arrivals[-1] - arrivals[0]))
    return turns[1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--repeats", type=int, default=4)
    parser.add_argument("--threads", default=str(usable_cores()))
    args = parser.parse_args()
    settings = load_settings()
    model = models.require(settings, args.model)
    os.environ["LSK_MODELS"], path = str(settings.models), str(model.path)
    options = "-m", path, "--threads", args.threads, "--max-tokens"
    times: dict[str, list[tuple[float, float]]] = defaultdict(list)
    empty, unmapped, routed, later, rest, whole = LIMITS
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        make_map(Path("mapped.db"), model.name)
        ask = *LSK, "ask", QUESTION, *options, "1", "--db"
        first_token(*ask, "mapped.db")  # the model is hashed once, and its file is read into the page cache
        for n in range(args.repeats):
            plain = first_token(*PLAIN, path, "1", args.threads, typed=QUESTION)
            times[empty].append((first_token(*ask, f"{n}.db"), plain))
            times[unmapped].append((first_token(*ask, f"{n}.db"), plain))
            times[whole].append(
                (to_exit(*ask, f"{n}.db"), to_exit(*PLAIN, path, "1", args.threads, typed=QUESTION))
            )
            times[routed].append((first_token(*ask, "mapped.db", says="Asked in German"), plain))
            ours = later_turns(*LSK, "chat", *options, str(CHAT_TOKENS), "--db", f"{n}.db")
            for mine, theirs in zip(
                ours, later_turns(*PLAIN, path, str(CHAT_TOKENS), args.threads), strict=True
            ):
                times[later].append((mine[0], theirs[0]))
                times[rest].append((mine[1], theirs[1]))
    for name, limit in LIMITS.items():
        lsk, plain = map(median, zip(*times[name], strict=True))
        print(f"{name:38}{lsk:6.2f} s, plain {plain:5.2f} s: {lsk / plain:4.2f} times (limit {limit})")


if __name__ == "__main__":
    main()
