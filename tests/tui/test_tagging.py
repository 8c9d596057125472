"""Notes and tags on the Traces screen, also when keys come faster than it draws."""

import pytest
from textual import events

from lsk_tui.workflows.traces import annotating, finding
from lsk_tui.workflows.traces.finding import TraceFilter
from tests.support import study
from tests.support.tui import opened, paste, press, settle, shown, until

NAMED = {
    "down": None,
    "right": None,
    "enter": "\r",
    "tab": "\t",
    "full_stop": ".",
    "right_square_bracket": "]",
}


@pytest.fixture
def made(workspace):
    return study.fill(workspace.store, 6)


async def burst(pilot, *keys):
    """All at once, as a terminal delivers what was typed while the screen was busy."""
    for key in keys:
        pilot.app.post_message(events.Key(key, NAMED.get(key, key)))
    await settle(pilot)
    await settle(pilot)


def noted(workspace, made):
    found = finding.read(workspace, finding.find(workspace, made.run, TraceFilter(noted=True)).ids)
    return {(it.question.key, it.language): (it.note.text, it.note.tags) for it in found}


async def test_a_note_lands_on_the_highlighted_trace(workspace, made):
    async with opened(workspace, "traces") as pilot:
        await press(pilot, "G")
        await burst(pilot, "g", "down", "n", "j", "k", "enter")
        assert noted(workspace, made) == {("q0", "ar"): ("jk", [])}
        await burst(pilot, "enter", "right_square_bracket", "right", "n", "x", "enter")
        assert noted(workspace, made)["q0", "de"] == ("x", [])

        pilot.app.screen.show(TraceFilter(("zh", "en")))
        await settle(pilot)
        await burst(pilot, "down", "tab", "n", "y", "enter")
        assert noted(workspace, made)["q1", "en"] == ("y", []) and len(noted(workspace, made)) == 3


async def test_tags_are_completed_put_on_by_keys_counted_and_renamed(workspace, made):
    (first,) = finding.read(workspace, finding.find(workspace, made.run, TraceFilter()).ids[:1])
    annotating.save_note(workspace, first, "", "lucky mistranslated")
    async with opened(workspace, "traces") as pilot:
        await burst(pilot, "j", "n", "tab", "m", "tab", "enter")
        await burst(pilot, "down", "full_stop", "m", "1", "down", "full_stop", "full_stop")
        assert noted(workspace, made) == {
            ("q0", "en"): ("", ["lucky", "mistranslated"]),
            ("q0", "ar"): ("", ["mistranslated"]),
            ("q0", "bn"): ("", ["mistranslated", "lucky"]),
        }
        await press(pilot, "m", "j", "r")
        await until(pilot, lambda: getattr(pilot.app.focused, "selected_text", None) == "mistranslated")
        await paste(pilot, "Garbled")
        await until(pilot, lambda: pilot.app.focused.value == "Garbled")
        await press(pilot, "enter")
        await until(pilot, lambda: "garbled" in shown(pilot.app))
        assert "2 [ ] garbled     3  ar 1, bn 1, en 1" in shown(pilot.app)
        await press(pilot, "f")
        assert "3 traces · #garbled" in shown(pilot.app)


async def test_keys_typed_behind_a_dialogs_key_do_not_reach_the_list(workspace, made):
    async with opened(workspace, "traces") as pilot:
        browser = pilot.app.screen.browser
        await burst(pilot, "x", "down", "z")
        assert "Export traces" in shown(pilot.app)
        assert (browser.list.cursor, browser.mode) == (0, "list")
