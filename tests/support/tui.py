"""Driving the TUI in tests."""

import asyncio
from contextlib import asynccontextmanager

from textual.events import Paste

from lsk_tui.tui.app import LskApp


def new_app(workspace, first, theme="dark"):
    """The app without animations, which would only cost redraws."""
    app = LskApp(workspace, first)
    app.animation_level, app.theme = "none", f"lsk-{theme}"
    return app


@asynccontextmanager
async def opened(workspace, first="runs", size=(80, 24)):
    """A pilot on the app, once its first screen has loaded."""
    async with new_app(workspace, first).run_test(size=size, notifications=True) as pilot:
        await settle(pilot)
        yield pilot


async def settle(pilot):
    """Wait until every job has ended and its result is on the screen."""
    await pilot.pause()
    await until(pilot, lambda: not pilot.app.jobs)
    if pilot.app.jobs:  # the last job's flow started another
        await settle(pilot)


async def until(pilot, condition, seconds=60):
    async with asyncio.timeout(seconds):
        wait = 0.02
        while not condition():
            await asyncio.sleep(wait)
            wait = min(0.2, 1.5 * wait)  # a condition may draw the whole screen
    await pilot.pause()


async def press(pilot, *keys):
    await pilot.press(*keys)
    await settle(pilot)


async def paste(pilot, text):
    """Much quicker than pressing a key for each character."""
    pilot.app.post_message(Paste(text))
    await settle(pilot)


def shown(app):
    """The text on the screen, as a user sees it."""
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


def messages(app):
    return [notification.message for notification in app._notifications]
