"""Dialogs that any screen can push."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static

from lsk_tui.tui.shell import InShell
from lsk_tui.tui.widgets.drawing import line, plain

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

    def answer(self, value: Any) -> None:
        """Close the dialog from a callback, which must not wait for that as it would for `dismiss`."""
        self.dismiss(value)

    def ask(self, then: Callable[[T], Any]) -> None:
        """Show the dialog, and pass on its answer unless the user cancels it."""
        self.app.push_screen(self, lambda answer: None if answer is None else then(answer))


class Prompt(Dialog[str]):
    """Asks for one line, such as a file name."""

    def __init__(self, title: str, message: str, value: str = "") -> None:
        super().__init__(title, "enter accept · esc cancel")
        self._message = message
        self._value = value

    def body(self) -> ComposeResult:
        yield VerticalScroll(Static(plain(self._message)), id="said", can_focus=False)
        yield Input(self._value)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if event.value.strip():
            self.dismiss(event.value.strip())


class Pick(Dialog[T]):
    """Gives the value of the chosen (label, value) pair, or text typed at the prompt `other`."""

    AUTO_FOCUS = "OptionList"

    def __init__(
        self,
        title: str,
        options: Sequence[tuple[str, T]],
        current: object = None,
        other: str = "",
        about: str = "",
    ) -> None:
        super().__init__(title, "enter choose · esc cancel")
        self._options, self._current, self._other, self._about = options, current, other, about

    def body(self) -> ComposeResult:
        if self._about:
            yield VerticalScroll(Static(plain(self._about + "\n")), id="said")
        options = OptionList(*(line(label) for label, _ in self._options), *["Another…"] * bool(self._other))
        options.highlighted = next((i for i, it in enumerate(self._options) if it[1] == self._current), 0)
        yield options

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if event.option_index < len(self._options):
            self.dismiss(self._options[event.option_index][1])
        else:
            Prompt(self._heading, self._other).ask(lambda typed: self.call_later(self.answer, typed))


class Confirm(Pick[bool]):
    """Gives True for a yes. Enter alone means no, unless the step is `harmless`."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("y", "dismiss(True)"), Binding("n", "dismiss")]

    def __init__(self, title: str, message: str, yes: str, *, harmless: bool = False) -> None:
        options = [(f"y  {yes}", True), ("n  Close" if harmless else "n  Cancel", False)]
        super().__init__(title, options, harmless, about=message)

    def then(self, action: Callable[[], Any]) -> None:
        """Show the dialog, and act only on a yes."""
        self.ask(lambda yes: action() if yes else None)


def user_path(typed: str) -> Path:
    return Path(os.path.expanduser(typed))  # noqa: PTH111 - Path's own raises on "~nobody"


def ask_where_to_save(title: str, message: str, name: str, save: Callable[[Path], None]) -> None:
    """Ask for a file's name, and again before a file that exists is replaced."""

    def named(typed: str) -> None:
        if os.path.lexists(path := user_path(typed)):
            Confirm("Replace the file?", f"{path} already exists.", "Replace").then(lambda: save(path))
        else:
            save(path)

    Prompt(title, message, name).ask(named)
