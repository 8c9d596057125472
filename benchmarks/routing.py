"""Held-out accuracy of the routers on answers that were recorded or simulated elsewhere.

python -m benchmarks.routing DATA --db routing.db

DATA holds `simulated/` and `recorded/*/`: each has `questions.jsonl` and one answer file for each model.
They go through the same import and report as a user's files. Keep the store to embed them only once.
"""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean

from lsk_tui.analysis.routing.results import Report, ReportOptions
from lsk_tui.events import finish
from lsk_tui.store import runs
from lsk_tui.store.tables import RunRow
from lsk_tui.workflows.data.importing import import_files
from lsk_tui.workflows.data.recorded.importing import import_answers
from lsk_tui.workflows.results.report import build_report
from lsk_tui.workflows.workspace import Workspace

SHOWN = ("best-language", "majority", "lsk", "auto", "cascade")


def imported_runs(ws: Workspace, folder: Path) -> Iterator[RunRow]:
    dataset = finish(import_files(ws, folder.name, [folder / "questions.jsonl"])).dataset
    for path in sorted(path for path in folder.iterdir() if path.stem != "questions"):
        if all(run.model != path.stem for run in runs.listed(ws.store, dataset.id)):
            finish(import_answers(ws, dataset.name, path.stem, [path]))
        yield next(run for run in runs.listed(ws.store, dataset.id) if run.model == path.stem)


def reports(ws: Workspace, folder: Path, folds: int) -> Iterator[Report]:
    for run in imported_runs(ws, folder):
        yield finish(build_report(ws, run, ReportOptions(folds=folds, experiments=False)))


def gain(report: Report, name: str) -> float:
    return 100 * (report.methods[name].accuracy - report.methods["best-language"].accuracy)


def _cell(report: Report, name: str) -> str:
    return f"{100 * report.methods[name].accuracy:14.1f}" if name in report.methods else f"{'-':>14}"


def summarise(recorded: Sequence[Report]) -> None:
    auto = [gain(report, "auto") for report in recorded]
    *others, best = sorted(recorded, key=lambda report: gain(report, "cascade"))
    print(f"\nOn the {len(recorded)} recorded sets of multiple choice, in points over best-language:")
    print(f"  lsk      mean {mean(gain(report, 'lsk') for report in recorded):+.2f}")
    print(f"  auto     mean {mean(auto):+.2f}, worst {min(auto):+.2f}")
    print(f"  cascade  {gain(best, 'cascade'):+.2f} on {best.model}", end="")
    if others:
        print(f", mean {mean(gain(report, 'cascade') for report in others):+.2f} on the rest", end="")
    print(f", at {mean(report.methods['cascade'].calls for report in recorded):.2f} calls")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--db", type=Path, help="a store to keep; by default a temporary one")
    arguments = parser.parse_args()
    recorded = []
    print(f"{'accuracy, %':36}" + "".join(f"{name:>14}" for name in SHOWN) + "  calls  verdict")
    with tempfile.TemporaryDirectory() as spare, Workspace.open(arguments.db or Path(spare, "lsk.db")) as ws:
        for folder in (arguments.data / "simulated", *sorted((arguments.data / "recorded").iterdir())):
            for report in reports(ws, folder, arguments.folds):
                figures = "".join(_cell(report, name) for name in SHOWN)
                cascade, finding = report.methods.get("cascade"), report.verdict.finding
                calls = cascade.calls if cascade else 1
                print(f"{report.dataset + '/' + report.model:36}{figures}{calls:7.2f}  {finding}", flush=True)
                recorded += [report] * (folder.name != "simulated" and cascade is not None)
    summarise(recorded)


if __name__ == "__main__":
    main()
