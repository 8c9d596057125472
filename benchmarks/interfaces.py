"""The same features through the command line, the Python API and the terminal UI, on made-up stores.

    python -m benchmarks.interfaces --questions 100 10000 --model granite-4.0-350m

Each store has two runs in 16 languages, and each interface gets a new process and its own copy. A command
includes its start-up. A step in the terminal UI runs from its keys to the drawn screen. Asking is timed
only with a model, for a reply of one token.
"""

import argparse
import asyncio
import gc
import shlex
import shutil
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from benchmarks import commands

Seconds = dict[str, float]
QUESTION = "Which river flows through Porto?"
FEATURES = (
    "findings",
    "report",
    "compare with a baseline",
    "search",
    "suspect keys",
    "correct a key",
    "export traces",
    "first question",
    "next question",
)


def through_commands(db: Path, model: str | None) -> Seconds:
    lines = {
        "findings": "report customs --run 1 --findings",
        "report": "report customs --run 1",
        "compare with a baseline": "compare customs --baseline 1 --run 2",
        "search": "traces customs --run 1 --search capital",
        "suspect keys": "traces customs --run 1 --suspect",
        "correct a key": "grade customs --question q0 --key B",
        "export traces": "export traces customs --run 1 -o traces.jsonl",
    }
    if model:
        lines["first question"] = shlex.join(["ask", QUESTION, "--model", model, "--max-tokens", "1"])
    return {name: commands.measure(shlex.split(line), db.parent)[0] for name, line in lines.items()}


def through_api(db: Path, model: str | None) -> Seconds:
    import lsk_tui

    with lsk_tui.open(db) as ws:
        run, other = (ws.find_run("customs", id=number) for number in (1, 2))
        calls: dict[str, Callable[[], object]] = {
            "findings": run.findings,
            "report": lambda: run.report(experiments=False),
            "compare with a baseline": lambda: ws.compare("customs", baseline=run, models=other),
            "search": lambda: run.traces(search="capital", limit=20),
            "suspect keys": lambda: run.traces(suspect=True, limit=20),
            "correct a key": lambda: ws.correct("customs", "q0", key="B"),
            "export traces": run.traces,
        }
        for name in ("first question", "next question") if model else ():
            calls[name] = lambda: ws.ask(QUESTION, model=model, max_tokens=1)
        seconds = {}
        for name, call in calls.items():
            started = time.perf_counter()
            call()
            seconds[name] = time.perf_counter() - started
    return seconds


def through_tui(db: Path, model: str | None) -> Seconds:
    return asyncio.run(_drive_tui(db, model))


async def _drive_tui(db: Path, model: str | None) -> Seconds:
    from textual.events import Key
    from textual.widgets import Input

    from lsk_tui.tui.app import LskApp
    from lsk_tui.workflows.ask.query import Query
    from lsk_tui.workflows.traces.finding import TraceFilter
    from lsk_tui.workflows.workspace import Workspace

    def screen() -> Any:
        return app.screen

    def press(key: str) -> Callable[[], object]:
        return lambda: app.post_message(Key(key, None))  # the pilot's own `press` waits for an idle processor

    async def timed(act: Callable[[], object], done: Callable[[], object] = lambda: not app.jobs) -> float:
        started = time.perf_counter()
        act()
        await asyncio.sleep(0.02)  # the job has yet to start
        while not done():
            await asyncio.sleep(0.005)
        drawn = asyncio.Event()
        app.screen.call_after_refresh(drawn.set)
        await drawn.wait()
        return time.perf_counter() - started

    seconds = {}
    with Workspace.open(db) as ws:
        app = LskApp(ws, "runs")
        gc.set_threshold(50_000)  # as `lsk` does
        gc.freeze()
        async with app.run_test(size=(120, 40)) as pilot:
            await pilot.pause(0.5)
            seconds["findings"] = await timed(press("2"), lambda: getattr(screen(), "found", None))
            seconds["report"] = seconds["findings"] + await timed(lambda: None, lambda: screen().report)
            await pilot.press("v")
            compared = await timed(press("enter"), lambda: hasattr(screen(), "action_limit"))
            seconds["compare with a baseline"] = compared

            await pilot.press("escape", "3")
            await timed(lambda: None)
            seconds["search"] = await timed(lambda: screen().show(TraceFilter(search="capital")))
            seconds["suspect keys"] = await timed(lambda: screen().show(TraceFilter(suspect=True)))
            await timed(screen().action_clear)
            await pilot.press("K", "down")
            seconds["correct a key"] = await timed(press("enter"))
            await pilot.press("x")
            target = db.with_name("traces.jsonl")
            screen().query_one(Input).value = str(target)
            seconds["export traces"] = await timed(press("enter"), target.exists)

            await pilot.press("4")
            for name in ("first question", "next question") if model else ():
                await screen().action_new()
                screen().usual = Query("", model=model, max_tokens=1)
                screen().composer.question.text = QUESTION
                seconds[name] = await timed(press("enter"), lambda: screen().last)
    return seconds


def in_new_process(function: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as child:
        return child.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, nargs="+", default=[100, 10_000])
    parser.add_argument("--model", help="a model in the folder that LSK_MODELS names")
    options = parser.parse_args()
    interfaces = {"command": through_commands, "API": through_api, "TUI": through_tui}
    for size in options.questions:
        with tempfile.TemporaryDirectory() as scratch:
            original = Path(scratch, "lsk.db")
            in_new_process(commands.fill, original, size)
            found = []
            for name, measure in interfaces.items():
                Path(scratch, name).mkdir()
                db = shutil.copy(original, Path(scratch, name, "lsk.db"))
                found.append(in_new_process(measure, db, options.model))
        print(f"{f'{size:,} questions':28}" + "".join(f"{name:>10}" for name in interfaces))
        for feature in FEATURES:
            figures = (f"{it[feature]:.2f} s" if feature in it else "" for it in found)
            print(f"{feature:28}" + "".join(f"{it:>10}" for it in figures), flush=True)


if __name__ == "__main__":
    main()
