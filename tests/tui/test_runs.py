"""The Runs screen, from an empty folder onwards."""

from pathlib import Path

import pytest

from benchmarks.tiny_model import write_tiny_model
from lsk_tui.errors import LskError
from lsk_tui.store import runs as run_store
from lsk_tui.tui.widgets.forms import whole_number
from lsk_tui.workflows.ask import turns
from lsk_tui.workflows.run import managing
from lsk_tui.workflows.run import study as whole_study
from tests.support import argos, engines, study
from tests.support.screens import fill_in, prose
from tests.support.tui import messages, opened, paste, press, settle, shown, until


def state(ws):
    return next(((it.status, it.answers) for it in managing.list_runs(ws)), (None, 0))


async def test_from_an_empty_folder_through_the_demo_to_a_routed_answer(ws, with_assets, monkeypatch):
    monkeypatch.setattr(whole_study, "MODEL", str(write_tiny_model(Path("tiny.gguf").absolute())))
    monkeypatch.setattr(whole_study, "SECONDS", 0.01)
    async with opened(ws) as pilot:
        assert "Run the demo" in shown(pilot.app)
        await pilot.press("enter")
        await until(pilot, lambda: "a Ask" in shown(pilot.app), 300)
        assert pilot.app.current_mode == "results"
        (run,) = managing.list_runs(ws)
        assert (len(run.languages), run.reasoning) == (4, False)
        await press(pilot, "a")
        await until(pilot, lambda: pilot.app.current_mode == "ask" and pilot.app.screen.usual.map)
        await press(pilot, "ctrl+o")
        fill_in(pilot.app, max_tokens=4)
        await press(pilot, "ctrl+s", "enter")
        (turn,) = turns.history(ws)
        assert turn.decision.map == "demo-tiny-direct"
        assert f"Answer: {turn.reply.letter}." in shown(pilot.app)
    assert not engines.workers()


async def test_import_set_up_install_a_translator_and_survive_pause_crash_and_quit(
    ws, with_assets, monkeypatch
):
    monkeypatch.setattr("lsk_tui.workflows.engines.WORTH_WIDENING", 10_000)  # or a crash would fall back
    rows = "".join(f"What is the colour of apple {number}?;red;green;A\n" for number in range(200))
    Path("my quiz.csv").write_text("Satz;A;B;answer\n" + rows)
    async with opened(ws) as pilot:
        app = pilot.app
        await press(pilot, "i")
        fill_in(app, file="'my quiz.csv'")
        await press(pilot, "enter")
        assert "✗" in shown(app)
        fill_in(app, columns="question=Satz")
        await press(pilot, "enter")
        assert "Imported 200 questions into my quiz" in shown(app)

        await press(pilot, "enter")
        fill_in(app, limit="many", max_tokens=8)
        await press(pilot, "ctrl+s")
        assert "Size must be a whole number" in shown(app)
        fill_in(app, limit=150)
        app.screen.query_one("#scoring").value = "letter"
        await pilot.press("ctrl+s")
        await until(pilot, lambda: "Missing: argos-en-de, argos-en-es." in shown(app))
        await press(pilot, "enter")
        assert "LSK_OFFLINE forbids it" in prose(shown(app))
        await pilot.press("left", "enter")
        app.screen.query_one("Input").value = str(argos.package("en", "de"))
        await pilot.press("enter")
        await until(pilot, lambda: "Missing: argos-en-es." in shown(app))
        await press(pilot, "left", "left", "enter")
        assert "300 answers to get, 150 translations to make" in prose(shown(app))
        assert "Time to answer: about" in shown(app)

        await pilot.press("enter")
        await until(pilot, lambda: "tokens/s" in shown(app) and "What is the colour" in shown(app), 300)
        assert "▶ running" in shown(app)
        await press(pilot, "p")
        await until(pilot, lambda: "‖ paused" in shown(app))
        paused = state(ws)[1]
        assert not engines.workers()

        await pilot.press("r")
        await until(pilot, lambda: state(ws)[0] == "running", 300)
        (worker,) = engines.workers()
        worker.kill()
        await until(pilot, lambda: "✗ failed" in shown(app))
        assert "SIGKILL" in shown(app)
        assert "press r" in messages(app)[-1]

        await settle(pilot)
        await pilot.press("r")
        await until(pilot, lambda: state(ws)[0] == "running" and state(ws)[1] > paused, 300)
        before = state(ws)[1]
        await pilot.press("q")
    assert state(ws)[0] == "paused"
    assert before <= state(ws)[1] < 300
    assert not engines.workers()


async def test_a_run_of_another_process_shows_up_and_is_paused_cancelled_and_deleted(ws):
    async with opened(ws) as pilot:
        app = pilot.app
        run = study.fill(ws.store, 1, ("en", "hi"), model="[/INST]").run
        with run_store.claim(ws.store, run.id):
            run_store.change(ws.store, run.id, status="running", planned=2, seconds=10, generated=250)
            await until(pilot, lambda: "▶ running" in shown(app))
            assert "2 of 4 answers · 25 tokens/s · 10s left" in shown(app)
            assert "customs · [/INST]" in shown(app)
            assert "Answer: [B] [/INST] [bold red]loud[/] ␛[2J" in shown(app)
            await press(pilot, "p")
            assert state(ws) == ("stopping", 2)
        await until(pilot, lambda: "! interrupted" in shown(app))
        await press(pilot, "c")
        assert state(ws) == ("cancelled", 2)
        await press(pilot, "x", "enter")
        assert state(ws) == ("cancelled", 2)
        await press(pilot, "x", "y")
        await until(pilot, lambda: "Start a run" in shown(app))
        assert managing.list_runs(ws) == []


async def test_recorded_answers_are_imported_and_the_cursor_chooses_the_run(ws):
    study.fill(ws.store, 2, ("en",))
    Path("elsewhere.csv").write_text("id,language,answer\nq0,en,B\nq1,en,A\n")
    async with opened(ws) as pilot:
        await press(pilot, "a")
        fill_in(pilot.app, file="else*.csv")
        await press(pilot, "enter")
        assert "Imported 2 answers of elsewhere" in shown(pilot.app)
        await press(pilot, "escape")
        assert "2/2  50%" in shown(pilot.app)
        await press(pilot, "j", "t")
        assert (pilot.app.current_mode, pilot.app.run_id) == ("traces", 1)


def test_numbers_are_read_as_people_type_them():
    assert [whole_number(typed, "Size") for typed in ("7", "8,000", "１２")] == [7, 8000, 12]
    for typed in ("0", "-3", "1,5", "2.5", "²", "9" * 5000):
        with pytest.raises(LskError, match="Size must be a whole number"):
            whole_number(typed, "Size")


async def test_an_adaptive_run_is_estimated_at_a_part_of_the_matrix(ws):
    study.fill(ws.store, 400, ("en", "de", "zh"))
    async with opened(ws) as pilot:
        await press(pilot, "n")
        fill_in(pilot.app, limit=400)
        pilot.app.screen.query_one("#languages").value = ("en", "de", "zh")
        pilot.app.screen.query_one("#adaptive").value = True
        await pilot.press("ctrl+s")
        await until(pilot, lambda: "the whole matrix has 1,200 cells" in prose(shown(pilot.app)))
        assert "1,010 answers to get" in prose(shown(pilot.app))


async def test_a_judge_is_typed_into_the_form_and_reaches_the_run(ws):
    study.fill(ws.store, 2, ("en",))
    async with opened(ws) as pilot:
        await press(pilot, "n")
        assert "automatic: stored translations first" in shown(pilot.app)
        pilot.app.screen.query_one("#judge").focus()
        await press(pilot, "enter", "end", "enter")
        await paste(pilot, "qwen3-8b")
        await press(pilot, "enter")
        await press(pilot, "ctrl+s")
        assert "Missing: " in shown(pilot.app)
        assert (pilot.app.screen._spec.judge, pilot.app.screen._spec.translator) == ("qwen3-8b", "auto")
