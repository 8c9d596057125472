"""How long the Traces screen takes to open, filter, search and page, on a made-up study.

    python -m benchmarks.traces --questions 10000

Figures are medians, from the action to the drawn screen, without the pause that follows typing.
"""

import argparse
import asyncio
import gc
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks import study
from lsk_tui.tui.app import LskApp
from lsk_tui.tui.traces.screen import TracesScreen
from lsk_tui.workflows.traces import finding
from lsk_tui.workflows.traces.finding import QuestionSet, TraceFilter
from lsk_tui.workflows.workspace import Workspace

FILLER_WORDS = 80


def filters(questions: int, run: int, other: int) -> dict[str, TraceFilter]:
    cluster = QuestionSet("a cluster", frozenset(range(1, questions + 1, 12)))
    return {
        "open: all traces": TraceFilter(),
        "filter: language": TraceFilter(languages=("de",)),
        "filter: wrong": TraceFilter(outcome="wrong"),
        "filter: cluster": TraceFilter(within=cluster),
        "filter: country, split": TraceFilter(country="Mexico", split="test"),
        "filter: cut off": TraceFilter(cut_off=True),
        "filter: wrong language": TraceFilter(wrong_language=True),
        "filter: flagged": TraceFilter(flagged=True),
        "filter: right in, wrong in": TraceFilter(contrast=("zh", "en")),
        "two languages": TraceFilter(languages=("en", "de")),
        "two runs": TraceFilter(against=other),
        "two runs: right in, wrong in": TraceFilter(against=other, run_contrast=(run, other)),
        "search: rare word": TraceFilter(search="alert"),
        "search: absent word": TraceFilter(search="zeppelin"),
        "search: common word": TraceFilter(search="capital"),
        "search: word in every trace": TraceFilter(search="which"),
        "search: phrase": TraceFilter(search='"watch at the stadium"'),
        "search: 首都": TraceFilter(search="首都"),
        "search: two common letters": TraceFilter(search="in"),
        "search and filter": TraceFilter(search="capital", outcome="wrong", split="train"),
        "search: Cyrillic, two spellings": TraceFilter(search="ПОВСЕДНЕВНОЙ"),
        "search: Greek, absent": TraceFilter(search="θάλασσα"),
        "search: five words": TraceFilter(search="which sport stadium football capital"),
        "search, right in, wrong in": TraceFilter(search="capital", contrast=("zh", "en")),
        "search, two runs": TraceFilter(search="столице", against=other),
        "search, two runs, right in": TraceFilter(search="capital", against=other, run_contrast=(run, other)),
    }


async def drawn(screen: TracesScreen) -> None:
    """Wait until the list's move has reached the panes and they are painted."""
    for widget in (screen.browser.list, screen.browser):
        done = asyncio.Event()
        widget.call_after_refresh(done.set)
        await done.wait()


async def timed(screen: TracesScreen, act: Callable[[], object]) -> float:
    """Milliseconds until every match is found and the first rows are drawn."""
    start = time.perf_counter()
    act()
    await asyncio.sleep(0.002)  # a watcher or a flow may have yet to start the job
    while screen.lsk.jobs:
        await asyncio.sleep(0.002)
    await drawn(screen)
    taken = time.perf_counter() - start
    await asyncio.sleep(0.1)
    return taken * 1000


async def measure(ws: Workspace, questions: int, repeats: int) -> None:
    app = LskApp(ws, "traces")
    gc.freeze()  # as `lsk` does
    async with app.run_test(size=(200, 50)) as pilot:
        await pilot.pause()
        other, run = (it for it, _ in finding.named_runs(ws))
        screen, app.run_id = app.screen, run.id
        assert isinstance(screen, TracesScreen)
        await timed(screen, lambda: None)
        rows = screen.browser.list
        steps: dict[str, Callable[[], object]] = {
            name: partial(screen.show, wanted)
            for name, wanted in filters(questions, run.id, other.id).items()
        }
        steps["clear the filters"] = screen.action_clear
        steps["page down"] = partial(rows.action_page, 1)
        steps["jump far"] = lambda: rows.action_move(questions * 14 // repeats)
        steps["change runs"] = lambda: setattr(app, "run_id", other.id if app.run_id == run.id else run.id)
        steps["read, zoom and back"] = screen.browser.action_zoom
        print(f"{finding.revision(ws, run)[0]:,} cells. The times are in milliseconds.")
        print(f"{'':<32}{'median':>7}{'at worst':>10}{'matches':>9}")
        for name, act in steps.items():
            times = [await timed(screen, act) for _ in range(repeats)]
            matches = len(screen.found.ids) if screen.found else 0
            print(f"{name:<32}{median(times):7.0f}{max(times):10.0f}{matches:9,}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=10_000, help="each is asked in 16 languages")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--db", type=Path, help="keep the made-up store here, and use it again")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = options.db or Path(folder, "lsk.db")
        new = not path.exists()
        with Workspace.open(path) as ws:
            if new:
                made = study.fill(ws.store, options.questions, study.ALL_LANGUAGES, filler=FILLER_WORDS)
                study.add_run(
                    ws.store, made.dataset, made.question_ids, study.ALL_LANGUAGES, model="other", seed=2
                )
            asyncio.run(measure(ws, options.questions, options.repeats))


if __name__ == "__main__":
    main()
