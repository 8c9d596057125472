"""Time and peak memory of each command that needs no model, on a small and a large made-up store.

python -m benchmarks.commands --questions 100 10000

Each store has two runs in 16 languages. A figure is of one whole process, start-up included.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

COMMANDS = (
    "--help",
    "datasets",
    "runs",
    "models",
    "report customs --run 1 --findings",
    "report customs --run 1 --findings --by topic",
    "report customs --run 1",
    "report customs --run 1 --html report.html",
    "map customs --run 1 --name customs",
    "export map customs -o customs.lskmap",
    "import-map customs.lskmap --name copy",
    "compare customs",
    "compare customs --baseline 1 --run 2",
    "traces customs --run 1",
    "traces customs --run 1 --search capital",
    "traces customs --run 1 --right-in zh --wrong-in en",
    "traces customs --run 1 --run 2",
    "traces customs --run 1 --suspect",
    "tags customs --run 1",
    "translations customs",
    "export questions customs -o questions.csv",
    "import questions.csv --name copy",
    "export translations customs -l de -o german.csv",
    "export traces customs --run 1 -o traces.jsonl",
    "export traces customs --run 1 -o traces.csv",
    "export traces customs --run 1 -o traces.parquet",
    "import-answers traces.jsonl --dataset copy -m copy",
    "runs --delete 3 --yes",
    "datasets --delete copy --yes",
)


def measure(arguments: list[str], folder: Path) -> tuple[float, float, str]:
    """Seconds, peak megabytes and the output of the real command."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "lsk_tui", *arguments]
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"lsk {shlex.join(arguments)}\n{output}")
    return time.perf_counter() - started, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), output


def fill(path: Path, questions: int) -> None:
    from benchmarks import study  # here, since a child's peak memory starts at its parent's size
    from lsk_tui.workflows.workspace import Workspace

    with Workspace.open(path) as ws:
        made = study.fill(ws.store, questions, study.ALL_LANGUAGES, filler=80)
        study.add_run(ws.store, made.dataset, made.question_ids, study.ALL_LANGUAGES, model="other", seed=2)
        study.embed_by_topic(ws, made)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, nargs="+", default=[100, 10_000])
    parser.add_argument("--only", default="", help="a regular expression for the commands to run")
    options = parser.parse_args()
    sizes = options.questions
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(size)) for size in sizes]
        with ProcessPoolExecutor(1, get_context("spawn")) as child:
            for folder, size in zip(folders, sizes, strict=True):
                folder.mkdir()
                child.submit(fill, folder / "lsk.db", size).result()
        print(f"{'questions':56}" + "".join(f"{size:>17,}" for size in sizes))
        for command in filter(re.compile(options.only).search, COMMANDS):
            figures = (measure(shlex.split(command), folder) for folder in folders)
            print(f"{command:56}" + "".join(f"{it[0]:7.1f} s{it[1]:5.0f} MB" for it in figures), flush=True)


if __name__ == "__main__":
    main()
