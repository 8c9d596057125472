"""The Ask screen, with the real model where it answers."""

from dataclasses import replace

from lsk_tui.records import Wording
from lsk_tui.workflows.ask import turns
from tests.support import argos, engines
from tests.support.screens import fill_in, prose, save_turn
from tests.support.tui import messages, opened, paste, press, settle, shown, until


async def test_several_languages_a_follow_up_stopping_and_a_crash(ws, with_assets):
    argos.install(ws.settings, "en", "de")
    async with opened(ws, "ask", (100, 50)) as pilot:
        app, screen = pilot.app, pilot.app.screen
        await press(pilot, "ctrl+o")
        assert "automatic: Argos if installed" in shown(app)
        fill_in(app, max_tokens=6, system="Be brief.")
        await press(pilot, "ctrl+s", "ctrl+l", "space", "j", "j", "j", "space", "enter")
        await paste(pilot, "What is the colour of the sky?")
        await press(pilot, "tab")
        await paste(pilot, "blue | green |")
        await press(pilot, "enter")
        (first,) = turns.history(ws)
        assert all("Be brief." in reply.prompt for reply in first.replies)
        assert "system prompt on" in shown(app)
        assert first.choices == ("blue", "green")
        assert [reply.language for reply in first.replies] == ["en", "de"]
        assert "Was ist die Farbe von die Himmel?" in shown(app)
        assert ("The languages agree" if len(first.by_answer) == 1 else "The languages disagree") in shown(
            app
        )
        (worker,) = engines.workers()

        screen.usual = replace(screen.usual, languages=(), max_tokens=500)
        await paste(pilot, "Why is that? Tell a long story.")
        worker.suspend()  # or a fast machine ends the reply before the key arrives
        await pilot.press("enter")
        await until(pilot, lambda: app.jobs)
        await press(pilot, "escape")
        worker.resume()
        assert "‖ Stopped" in shown(app)
        assert screen.composer.wording == Wording("Why is that? Tell a long story.")

        screen.usual = replace(screen.usual, max_tokens=6)
        await press(pilot, "enter")
        assert [turn.conversation for turn in turns.history(ws)] == [first.conversation] * 2
        assert engines.workers() == [worker]

        worker.kill()
        await paste(pilot, "And the grass?")
        await press(pilot, "enter")
        assert "enter tries again" in prose(shown(app))
        await press(pilot, "enter")
        assert turns.history(ws)[0].question == "And the grass?"
    assert not engines.workers()


async def test_the_history_is_reopened_copied_and_forgotten(ws):
    save_turn(
        ws, "older", "What do [b]people eat?", {"en": "A", "hi": "B", "ar": "B"}, thinking="Let me see."
    )
    save_turn(ws, "newer", "What else?", {"en": "C"})
    async with opened(ws, "ask", (80, 48)) as pilot:
        app = pilot.app
        await press(pilot, "ctrl+f")
        assert "What do [b]people eat?" in shown(app)
        await press(pilot, "j", "enter")
        assert "≠ The languages disagree. Hindi, Arabic: B. bread English: A. rice" in prose(shown(app))
        assert "[/INST] [bold red]loud[/] ␛[2J" in prose(shown(app))
        assert "Thinking Let me see. Reply " in prose(shown(app))
        assert app.screen.last.conversation == "older"
        await press(pilot, "escape", "y")
        assert app.clipboard.endswith("B. bread")
        await press(pilot, "ctrl+f", "x", "y")
        assert [turn.conversation for turn in turns.history(ws)] == ["older"]


async def test_with_no_model_it_offers_one_and_keeps_the_question(ws):
    async with opened(ws, "ask") as pilot:
        await paste(pilot, "Two lines,\nboth kept?")
        await press(pilot, "enter")
        assert "There is no model on disk" in messages(pilot.app)[0]
        assert "(to fetch, " in shown(pilot.app)
        await press(pilot, "escape")
        await settle(pilot)
        assert pilot.app.screen.composer.wording == Wording("Two lines,\nboth kept?")
