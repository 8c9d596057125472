"""The shell: tabs, help, the palette, themes, the current run, jobs and dialogs."""

import subprocess
import sys
import threading

from textual.events import Key

from lsk_tui.errors import LskError
from lsk_tui.events import Note, Tick
from lsk_tui.tui.shell import as_job, flow
from lsk_tui.tui.widgets.dialogs import Confirm
from lsk_tui.workflows.run.managing import delete as delete_run
from tests.support import study
from tests.support.tui import messages, opened, press, settle, shown, until


def test_starting_imports_no_other_screen_and_no_heavy_library():
    code = "import sys, lsk_tui.tui.app, lsk_tui.tui.runs.screen; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "lsk_tui.tui.app" in loaded
    assert not loaded & {
        "numpy",
        "torch",
        "llama_cpp",
        "alembic",
        "openai",
        "babel",
        "pyarrow",
        "huggingface_hub",
    }
    assert not loaded & {"lsk_tui.tui.results.screen", "lsk_tui.workflows.run.answering"}


async def test_digits_help_and_the_palette(workspace):
    async with opened(workspace, "traces") as pilot:
        await press(pilot, "question_mark")
        assert "Help" in shown(pilot.app)
        await press(pilot, "end")
        await pilot.wait_for_scheduled_animations()
        assert "Switch between dark and light" in shown(pilot.app)
        await press(pilot, "escape", "ctrl+p", *"theme")
        await until(pilot, lambda: "Switch between" in shown(pilot.app) and "Quit" not in shown(pilot.app))
        await press(pilot, "enter")
        await until(pilot, lambda: pilot.app.theme == "lsk-light")
        await press(pilot, "1")
        assert pilot.app.current_mode == "runs"
        await pilot.click(offset=(shown(pilot.app).index("Traces"), 0))
        await until(pilot, lambda: pilot.app.current_mode == "traces")


async def test_the_current_run_is_the_newest_until_another_is_chosen(workspace):
    made = study.fill(workspace.store, 3)
    other = study.add_run(workspace.store, made.dataset, made.question_ids, model="[/other]")
    async with opened(workspace, "traces") as pilot:
        assert "#2 customs · [/other]" in shown(pilot.app)
        await press(pilot, "ctrl+r", "j", "enter")
        assert "#1 customs · toy-model" in shown(pilot.app)
        delete_run(workspace, made.run.id)
        assert pilot.app.current_run().id == other.run.id


async def test_jobs_report_fail_stop_and_are_closed_on_quit(workspace):
    heard, closed = [], []

    def working():
        yield Note("halfway")
        return 7

    def failing():
        yield Tick()
        raise LskError("The [/engine] died.", "Resume it.")

    def endless(name):
        try:
            yield Note(name)
            while not threading.Event().wait(0.01):
                yield Tick()
        finally:
            closed.append(name)

    @flow
    async def start(screen, job, name=""):
        heard.append(await screen.run_job(job, name, heard.append))

    async with opened(workspace, "traces") as pilot:
        screen = pilot.app.screen
        start(screen, working())
        start(screen, failing())
        await settle(pilot)
        assert heard == [Note("halfway"), 7]
        assert messages(pilot.app) == ["The [/engine] died.\nResume it."]

        start(screen, endless("replaced"), "query")
        await until(pilot, lambda: Note("replaced") in heard)
        start(screen, as_job(lambda: 8), "query")
        await settle(pilot)
        assert (heard[-1], closed) == (8, ["replaced"])

        start(screen, endless("quit"))
        await until(pilot, lambda: Note("quit") in heard)
        await pilot.press("q")
    assert closed == ["replaced", "quit"]


async def test_only_a_deliberate_yes_confirms(workspace):
    answers = []
    async with opened(workspace, "traces") as pilot:
        for key in ("enter", "escape", "y"):
            await pilot.app.push_screen(Confirm("Delete", "Delete [b]it?", "Delete"), answers.append)
            await pilot.pause()
            assert "Delete [b]it?" in shown(pilot.app)
            await press(pilot, key)
    assert answers == [None, None, True]


async def test_keys_that_arrive_together_close_a_dialog_once(workspace):
    answers = []
    async with opened(workspace, "traces") as pilot:
        await pilot.app.push_screen(below := Confirm("Below", "It stays.", "Go on"))
        await pilot.app.push_screen(Confirm("Above", "It closes.", "Go on", harmless=True), answers.append)
        await pilot.pause()
        for _ in range(2):
            pilot.app.post_message(Key("enter", None))
        await until(pilot, lambda: answers)
        assert (answers, pilot.app.screen) == ([True], below)


async def test_closing_a_dialog_closes_its_job(workspace):
    closed = threading.Event()

    def endless():
        try:
            while not threading.Event().wait(0.001):
                yield Note("working")
        finally:
            closed.set()

    @flow
    async def start(dialog):
        await dialog.run_job(endless(), on_event=lambda event: dialog.query_one("OptionList"))

    async with opened(workspace, "traces") as pilot:
        await pilot.app.push_screen(dialog := Confirm("Wait", "It works.", "Go on"))
        start(dialog)
        await until(pilot, lambda: pilot.app.jobs)
        await press(pilot, "escape")
        await until(pilot, closed.is_set)
