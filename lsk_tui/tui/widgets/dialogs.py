"""Dialogs that any screen can push."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup, Vertical
from textual.screen import ModalScreen
from textual.widgets import Button, Input, OptionList, Static

from lsk_tui.tui.safe import line, plain
from lsk_tui.tui.shell import InShell
from lsk_tui.tui.widgets.lists import Options

T = TypeVar("T")


class Dialog(InShell, ModalScreen[T | None]):
    """A titled box around `body()`. Escape dismisses it with None."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss", "Cancel")]

    def __init__(self, title: str, hint: str = "esc cancel") -> None:
        super().__init__()
        self._heading = title
        self._hint = hint

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title = line(self._heading)
            box.border_subtitle = line(self._hint)
            yield from self.body()

    def body(self) -> ComposeResult:
        yield from ()

    def ask(self, then: Callable[[T], Any]) -> None:
        """Show the dialog, and pass on its answer unless the user cancels it."""
        self.app.push_screen(self, lambda answer: None if answer is None else then(answer))


class Confirm(Dialog[bool]):
    """Gives True only for a deliberate yes: enter alone means no."""

    AUTO_FOCUS = "#no"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "dismiss(True)", "Yes"),
        Binding("n", "dismiss(False)", "No"),
        Binding("left,right", "app.focus_next", show=False),
    ]

    def __init__(self, title: str, message: str, yes: str = "Yes") -> None:
        super().__init__(title, f"y {yes.lower()} · n cancel")
        self._message = message
        self._yes = yes

    def body(self) -> ComposeResult:
        yield Static(plain(self._message))
        with HorizontalGroup(classes="buttons"):
            yield Button(line(self._yes), "error", id="yes", compact=True)
            yield Button("Cancel", id="no", compact=True)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.dismiss(event.button.id == "yes")

    def then(self, action: Callable[[], Any]) -> None:
        """Show the dialog, and act only on a yes."""
        self.ask(lambda yes: action() if yes else None)


class Prompt(Dialog[str]):
    """Asks for one line, such as a file name."""

    def __init__(self, title: str, message: str, value: str = "") -> None:
        super().__init__(title, "enter accept · esc cancel")
        self._message = message
        self._value = value

    def body(self) -> ComposeResult:
        yield Static(plain(self._message))
        yield Input(self._value)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if event.value.strip():
            self.dismiss(event.value.strip())


class Pick(Dialog[T]):
    """Gives the value of the chosen (label, value) pair."""

    def __init__(self, title: str, options: Sequence[tuple[str, T]], current: T | None = None) -> None:
        super().__init__(title, "enter choose · esc cancel")
        self._options = options
        self._current = current

    def body(self) -> ComposeResult:
        options = Options(*(line(label) for label, _ in self._options))
        values = [value for _, value in self._options]
        options.highlighted = next((i for i, value in enumerate(values) if value == self._current), 0)
        yield options

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self._options[event.option_index][1])


def user_path(typed: str) -> Path:
    return Path(os.path.expanduser(typed))  # noqa: PTH111 - Path's own raises on "~nobody"


def ask_where_to_save(
    app: App[Any], title: str, message: str, name: str, save: Callable[[Path], None]
) -> None:
    """Ask for a file's name, and again before a file that exists is replaced."""

    def named(typed: str | None) -> None:
        if typed is None:
            return
        if os.path.lexists(path := user_path(typed)):
            Confirm("Replace the file?", f"{path} already exists.", "Replace").then(lambda: save(path))
        else:
            save(path)

    app.push_screen(Prompt(title, message, name), named)
