"""Time of a whole report on a simulated run whose questions are already embedded.

python -m benchmarks.report --questions 10000 100000

With several sizes it ends with the ratio of their times.
"""

import argparse
import tempfile
import time
from pathlib import Path

from benchmarks.simulation import World, store_run
from lsk_tui.analysis.routing.results import ReportOptions
from lsk_tui.analysis.routing.study import usual_folds
from lsk_tui.events import finish
from lsk_tui.workflows.results.maps import build_map
from lsk_tui.workflows.results.report import build_report
from lsk_tui.workflows.workspace import Workspace


def measure(questions: int) -> dict[str, float]:
    times: dict[str, float] = {}
    # With an expert to find and cells missing, every candidate and the slower comparisons are used.
    world = World(questions // 5, languages=16, english=0.6, expert=0.85, missing=0.02, dimensions=384)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "lsk.db")
        with Workspace.open(path) as ws:
            run = store_run(ws, world.draw(0)[0])
        print(f"{questions:,} simulated questions x 16 languages")
        for title, folds in (("report --folds 1", 1), ("report", usual_folds(questions))):
            with Workspace.open(path) as ws:
                for step, clusters in ((title, None), ("  then another k", 20)):
                    started = time.perf_counter()
                    finish(build_report(ws, run, ReportOptions(folds=folds, clusters=clusters)))
                    seconds = time.perf_counter() - started
                    times.setdefault(title, seconds)
                    print(f"{step:20}{seconds:6.1f} s", flush=True)
        with Workspace.open(path) as ws:
            started = time.perf_counter()
            finish(build_map(ws, run))
            print(f"{'map':20}{time.perf_counter() - started:6.1f} s")
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, nargs="+", default=[10_000])
    sizes = parser.parse_args().questions
    first, *others = map(measure, sizes)
    for size, times in zip(sizes[1:], others, strict=True):
        ratios = ", ".join(f"{title} {seconds / first[title]:.1f}x" for title, seconds in times.items())
        print(f"{size / sizes[0]:.1f}x the questions: {ratios}")


if __name__ == "__main__":
    main()
