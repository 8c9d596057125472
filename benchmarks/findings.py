"""Time of the findings alone, beside a report with and without the paper's experiments.

python -m benchmarks.findings --questions 10000
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.simulation import World, store_run
from lsk_tui.workflows.results.findings import build_findings
from lsk_tui.workflows.workspace import Workspace

COMMANDS: tuple[list[str], ...] = (["--findings"], [], ["--paper"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=10_000)
    parser.add_argument("--findings-only", action="store_true", help="leave out the two reports")
    arguments = parser.parse_args()
    world = World(
        arguments.questions // 5, languages=16, english=0.6, expert=0.85, missing=0.02, dimensions=384
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "lsk.db")
        with Workspace.open(path) as ws:
            run = store_run(ws, world.draw(0)[0])
            with ws.store.write() as session:
                session.connection().exec_driver_sql("UPDATE question SET topic = id % 57, country = id % 16")
                session.connection().exec_driver_sql("UPDATE answer SET probability = 0.25 + id % 75 / 100.0")
        print(f"{arguments.questions:,} simulated questions x 16 languages, 57 topics and 16 countries")
        with Workspace.open(path) as ws:
            started, spent = time.perf_counter(), time.process_time()
            build_findings(ws, run)
            spent = time.process_time() - spent
            print(f"{'run.findings()':24}{time.perf_counter() - started:6.2f} s ({spent:.2f} s of CPU)")
        for options in COMMANDS[: 1 if arguments.findings_only else None]:
            started = time.perf_counter()
            command = [sys.executable, "-m", "lsk_tui", "report", "simulated", "--db", str(path), *options]
            subprocess.run(command, check=True, capture_output=True)
            print(f"{' '.join(['lsk report', *options]):24}{time.perf_counter() - started:6.2f} s")


if __name__ == "__main__":
    main()
