"""The terminal UI: its screens, themes, help and global keys.

Help and the command palette are both built from the bindings, so that neither can go stale.
"""

import asyncio
import gc
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any, ClassVar

from textual.app import ComposeResult, SystemCommand
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup, VerticalScroll
from textual.dom import DOMNode
from textual.events import Event, Key
from textual.screen import Screen
from textual.theme import BUILTIN_THEMES
from textual.widgets import Input, Static, TextArea

from lsk_tui.text import printable
from lsk_tui.tui.shell import Shell
from lsk_tui.tui.widgets.dialogs import Dialog, Pick
from lsk_tui.tui.widgets.drawing import plain
from lsk_tui.tui.widgets.main_screen import SCREENS
from lsk_tui.workflows.traces.finding import named_runs
from lsk_tui.workflows.workspace import Workspace

# These shades are translucent, so that they suit both themes.
SHADES = {
    "border-blurred": "#7f8ab8 40%",
    "block-cursor-background": "#6690f5 32%",
    "block-cursor-blurred-background": "#7f8ab8 20%",
    "block-cursor-foreground": "auto",
    "scrollbar": "#7f8ab8 40%",
}
DARK = replace(BUILTIN_THEMES["tokyo-night"], name="lsk-dark", panel="#2c3249", variables=SHADES)
LIGHT = replace(BUILTIN_THEMES["atom-one-light"], name="lsk-light", surface="#eff1f6", variables=SHADES)

ARROWS = {"j": "down", "k": "up"}
MOVING = (
    ("tab", "Go to the next pane or field"),
    ("↑ ↓ j k", "Move in a list, or scroll"),
    ("esc", "Close a dialog, or leave a text field so that single keys work again"),
)


def documented(screen: Screen[Any]) -> list[tuple[DOMNode, Binding]]:
    """The screen's and the app's own bindings that are described, one for each action.

    A focused text field hides the letter keys from `active_bindings`, so those are read from the classes.
    """
    found: dict[str, tuple[DOMNode, Binding]] = {}
    focused = screen.focused.ancestors_with_self if screen.focused else [screen, screen.app]
    for node in focused:
        for kind in type(node).__mro__:
            for binding in vars(kind).get("BINDINGS", ()):
                ours = kind.__module__.startswith("lsk_tui.")
                if ours and isinstance(binding, Binding) and (binding.tooltip or binding.description):
                    found.setdefault(binding.action, (node, binding))
    return list(found.values())


class Help(Dialog[None]):
    """Explains a screen, and lists its keys."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("question_mark,f1,q", "dismiss", show=False)]

    def __init__(self, about: Screen[Any]) -> None:
        super().__init__("Help", "↑ ↓ scroll · esc close")
        self._about = about

    def body(self) -> ComposeResult:
        bindings = documented(self._about)
        here = [self._row(binding) for node, binding in bindings if node is not self.app]
        everywhere = [self._row(binding) for node, binding in bindings if node is self.app]
        with VerticalScroll():
            yield Static(plain(self._about.HELP or ""))
            for title, rows in (("On this screen", here), ("Everywhere", [*MOVING, *everywhere])):
                if rows:
                    yield Static(title, classes="heading")
                for keys, meaning in rows:
                    yield HorizontalGroup(
                        Static(plain(keys), classes="keys"), Static(plain(meaning), classes="meaning")
                    )

    def _row(self, binding: Binding) -> tuple[str, str]:
        keys = (self.app.get_key_display(Binding(key, "")) for key in binding.key.split(","))
        return binding.key_display or " ".join(keys), binding.tooltip or binding.description


def _load_screen(name: str) -> Screen[None]:
    """Make a main screen. Its module is imported only now, so that starting pays for one screen only."""
    module = import_module(f"lsk_tui.tui.{name}.screen")
    screen: Screen[None] = getattr(module, f"{name.title()}Screen")()
    return screen


class LskApp(Shell):
    TITLE = "lsk"
    CSS_PATH = "app.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (120, "-wide")]  # noqa: RUF012 - Textual's own declaration
    VERTICAL_BREAKPOINTS = [(0, "-short"), (34, "-tall")]  # noqa: RUF012
    MODES: ClassVar[dict[str, str | Callable[[], Screen[Any]]]] = {
        name: partial(_load_screen, name) for name in SCREENS
    }
    BINDINGS: ClassVar[list[BindingType]] = [
        *(
            Binding(str(digit), f"switch_mode('{name}')", f"Go to {name.title()}", show=False)
            for digit, name in enumerate(SCREENS, 1)
        ),
        Binding("ctrl+r", "choose_run", "Choose run", show=False, tooltip="Choose the run that is shown"),
        Binding("ctrl+t", "flip_theme", "Theme", show=False, tooltip="Switch between dark and light"),
        Binding("ctrl+p", "command_palette", "Commands", show=False, priority=True, tooltip="Find a command"),
        Binding("question_mark,f1", "help", "Help", tooltip="Explain this screen and its keys"),
        Binding("q", "quit", "Quit", show=False, tooltip="Quit (ctrl+q while typing). Answers are kept"),
    ]

    def __init__(self, workspace: Workspace, first: str = SCREENS[0]) -> None:
        super().__init__(workspace)
        self._first = first
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        self.theme = f"lsk-{workspace.settings.theme}"

    async def on_mount(self) -> None:
        self.current_run()
        await self.switch_mode(self._first)

    async def on_event(self, event: Event) -> None:
        """Outside text fields, j and k are the arrow keys."""
        if isinstance(event, Key) and event.key in ARROWS and not isinstance(self.focused, Input | TextArea):
            event = Key(ARROWS[event.key], None)
        await super().on_event(event)
        if isinstance(event, Key):
            await asyncio.sleep(0)  # so that a flow can open its dialog before the next key is handed out

    def notify(self, message: str, **options: Any) -> None:
        """Show a message as plain text, never as markup, since messages quote files and models."""
        options["markup"] = False
        super().notify(printable(message), **options)

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for node, binding in documented(screen):
            action = binding.action
            if binding.description and action != "command_palette":
                key = self.get_key_display(Binding(binding.key.split(",")[0], ""))
                meaning = f"{binding.tooltip or binding.description} ({key})".replace("[", r"\[")
                yield SystemCommand(binding.description, meaning, partial(self.run_action, action, node))

    def action_help(self) -> None:
        self.push_screen(Help(self.screen))

    def action_flip_theme(self) -> None:
        self.theme = LIGHT.name if self.current_theme.dark else DARK.name

    def action_choose_run(self) -> None:
        if options := [(label, run.id) for run, label in named_runs(self.workspace)]:
            Pick("Choose a run", options, self.run_id).then(partial(setattr, self, "run_id"))
        else:
            self.notify("There is no run yet. Start one under 1 Runs.")


def run(workspace: Workspace) -> None:
    """Open the TUI, and return once it has quit and its jobs have closed."""
    named_runs(workspace)  # a store that cannot be opened is an ordinary error, before the screen is taken
    app = LskApp(workspace)
    gc.freeze()  # or every few redraws would stall while all the imported code is searched for garbage
    try:
        app.run()
    finally:
        app.on_unmount()  # also when a signal ends the app before it can unmount
    if app.return_code:
        raise SystemExit(app.return_code)
