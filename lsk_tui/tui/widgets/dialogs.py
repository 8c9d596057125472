"""Dialogs that any screen can push."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import ClassVar, TypeAlias, cast

from textual.app import ComposeResult
from textual.await_complete import AwaitComplete
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input, OptionList, Static

from lsk_tui.events import T
from lsk_tui.tui.shell import InShell, Stopped, flow
from lsk_tui.tui.widgets.drawing import line, plain
from lsk_tui.tui.widgets.main_screen import JobStatus

Options: TypeAlias = Sequence[tuple[str, T]]


class Dialog(InShell, ModalScreen[T | None]):
    """A titled box around some widgets, or around its own `body()`. Escape dismisses it with None."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss", "Cancel")]

    def __init__(self, title: str, hint: str, widgets: Iterable[Widget] = ()) -> None:
        super().__init__()
        self._heading = title
        self._hint = hint
        self._widgets = widgets
        self.status = JobStatus()  # for a body to show, if the dialog has jobs

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title = line(self._heading)
            box.border_subtitle = line(self._hint)
            yield from self.body()

    def body(self) -> ComposeResult:
        yield from self._widgets

    def dismiss(self, result: T | None = None) -> AwaitComplete:
        """Close the dialog only once. Keys that arrive together may each try to, and close what is below."""
        return super().dismiss(result) if self.is_active else AwaitComplete()

    async def ask(self) -> T:
        """Show the dialog within a flow, and give its answer. If the user cancels it, the flow ends."""
        answer: T | None = await self.app.push_screen_wait(self)
        if answer is None:
            raise Stopped
        return answer

    def then(self, act: Callable[[T], None]) -> None:
        """Show the dialog outside a flow, and pass on its answer unless the user cancels it."""
        self.app.push_screen(self, lambda answer: None if answer is None else act(answer))


class Prompt(Dialog[str]):
    """Asks for one line, such as a file name."""

    def __init__(self, title: str, message: str, value: str = "") -> None:
        said = VerticalScroll(Static(plain(message)), id="said", can_focus=False)
        super().__init__(title, "enter accept · esc cancel", [said, Input(value)])

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if event.value.strip():
            self.dismiss(event.value.strip())


class Pick(Dialog[T]):
    """Gives the value of the chosen (label, value) pair, or text typed at the prompt `other`."""

    AUTO_FOCUS = "OptionList"

    def __init__(
        self, title: str, options: Options[T], current: object = None, other: str = "", about: str = ""
    ) -> None:
        super().__init__(title, "enter choose · esc cancel")
        self._options, self._current, self._other, self._about = options, current, other, about

    def body(self) -> ComposeResult:
        if self._about:
            yield VerticalScroll(Static(plain(self._about + "\n")), id="said")
        options = OptionList(*(line(label) for label, _ in self._options), *["Another…"] * bool(self._other))
        options.highlighted = next((i for i, it in enumerate(self._options) if it[1] == self._current), 0)
        yield options

    @flow
    async def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if event.option_index < len(self._options):
            self.dismiss(self._options[event.option_index][1])
        else:
            self.dismiss(cast(T, await Prompt(self._heading, self._other).ask()))


class Confirm(Pick[bool | None]):
    """Gives True for a yes, and a no cancels it. Enter alone means no, unless the step is `harmless`."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("y", "dismiss(True)"), Binding("n", "dismiss")]

    def __init__(self, title: str, message: str, yes: str, *, harmless: bool = False) -> None:
        options = [(f"y  {yes}", True), ("n  Close" if harmless else "n  Cancel", None)]
        highlighted = True if harmless else None
        super().__init__(title, options, highlighted, about=message)


def user_path(typed: str) -> Path:
    return Path(os.path.expanduser(typed))  # noqa: PTH111 - Path's own raises on "~nobody"


async def ask_where_to_save(title: str, message: str, name: str) -> Path:
    """Ask for a file's name, and again before a file that exists is replaced."""
    path = user_path(await Prompt(title, message, name).ask())
    if os.path.lexists(path):
        await Confirm("Replace the file?", f"{path} already exists.", "Replace").ask()
    return path
