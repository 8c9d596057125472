"""What the five main screens have in common: the top line of tabs with the current run, and the footer."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Footer, Input, Static, TextArea

from lsk_tui.tui.safe import line
from lsk_tui.tui.shell import InShell

SCREENS = ("runs", "results", "traces", "ask", "models")


class Tab(Static):
    """A label that runs an action when it is clicked."""

    ALLOW_SELECT = False

    def __init__(self, label: Content, action: str, classes: str) -> None:
        super().__init__(label, classes=classes)
        self._action = action

    async def on_click(self) -> None:
        await self.run_action(self._action)


class TabBar(HorizontalGroup):
    def __init__(self, active: str) -> None:
        super().__init__()
        self._active = active

    def compose(self) -> ComposeResult:
        yield Static("lsk", classes="brand")
        for digit, name in enumerate(SCREENS, 1):
            label = Content.assemble((f"{digit} ", "dim"), name.title())
            yield Tab(label, f"app.go('{name}')", "tab -active" if name == self._active else "tab")
        yield Tab(Content(), "app.choose_run", "run")

    def show_run(self, label: str) -> None:
        self.query_one(".run", Tab).update(line(label))


class MainScreen(InShell, Screen[None]):
    """A tab bar, `body()` and a footer. `HELP` is the plain text that opens the screen's help."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "leave_field", show=False)]

    def compose(self) -> ComposeResult:
        yield TabBar(type(self).__name__.removesuffix("Screen").lower())
        yield from self.body()
        yield Footer(compact=True, show_command_palette=False)

    def body(self) -> ComposeResult:
        yield from ()

    def on_mount(self) -> None:
        self.watch(self.app, "run_label", self.query_one(TabBar).show_run)

    def action_leave_field(self) -> None:
        """A text field takes digits and letters for itself; this hands them back to the screen."""
        if isinstance(self.focused, Input | TextArea):
            others = [widget for widget in self.focus_chain if not isinstance(widget, Input | TextArea)]
            self.set_focus(others[0] if others else None)
