"""How Runs, Results, Ask and Models look. `pytest --snapshot-update` accepts a change."""

import pytest

from lsk_tui.store import runs
from lsk_tui.tui.shell import as_job
from lsk_tui.workflows import assets
from tests.support import study
from tests.support.screens import save_turn, small_workspace, studied
from tests.support.tui import new_app, press, settle

SMALL, LARGE = (80, 24), (160, 44)
VIEWS = {
    "runs-empty": (SMALL, "dark", []),
    "runs-import": (SMALL, "light", ["i"]),
    "runs-list": (SMALL, "light", []),
    "runs-wide": (LARGE, "dark", []),
    "runs-new": (SMALL, "dark", ["n"]),
    "runs-estimate": (SMALL, "light", ["n", "ctrl+s"]),
    "results-findings": (SMALL, "light", []),
    "results-verdict": (SMALL, "dark", ["tab"]),
    "results-map": (SMALL, "light", ["tab", "tab", "l"]),
    "results-wide": (LARGE, "dark", ["tab"]),
    "results-compare": (SMALL, "light", ["v", "enter"]),
    "ask-start": (SMALL, "light", []),
    "ask-answer": (SMALL, "dark", ["ctrl+f", "enter"]),
    "ask-wide": (LARGE, "light", ["ctrl+f", "enter"]),
    "models-list": (SMALL, "dark", []),
    "models-wide": (LARGE, "light", []),
}


def prepare(ws, view):
    if view.startswith("ask"):
        save_turn(ws, "first", "What do people in Iran eat?", {"en": "A", "hi": "B", "ar": "B"})
    elif view not in ("runs-empty", "runs-import", "models-list"):
        made = studied(ws, 84 if view.startswith("results") else 14)
        other = study.add_run(ws.store, made.dataset, made.question_ids, model="qwen3-8b").run
        runs.change(ws.store, other.id, status="paused", planned=200, seconds=600, generated=54_000)


@pytest.mark.parametrize("view", VIEWS)
def test_view(snap_compare, monkeypatch, view):
    size, theme, keys = VIEWS[view]
    gpu = assets.Hardware(True, "llama.cpp runs on a made-up GPU.")
    monkeypatch.setattr("lsk_tui.tui.models.screen.hardware", lambda ws: as_job(lambda: gpu))
    monkeypatch.setenv("OLLAMA_MODELS", "none")

    async def arrive(pilot):
        await settle(pilot)
        for key in keys:
            await press(pilot, key)
        for field in pilot.app.screen.query("Input, TextArea"):
            field.cursor_blink = False
        await settle(pilot)

    with small_workspace() as ws:
        prepare(ws, view)
        assert snap_compare(new_app(ws, view.partition("-")[0], theme), terminal_size=size, run_before=arrive)
