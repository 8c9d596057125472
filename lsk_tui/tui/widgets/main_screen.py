"""What the five main screens have in common: the top line of tabs with the current run, and the footer."""

from collections.abc import Iterable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup
from textual.content import Content
from textual.screen import Screen
from textual.style import Style
from textual.widgets import Footer, Input, Static, TextArea

from lsk_tui.text import one_line
from lsk_tui.tui.shell import InShell
from lsk_tui.tui.widgets.drawing import line
from lsk_tui.tui.widgets.job_status import JobStatus

SCREENS = ("runs", "results", "traces", "ask", "models")


def tab(label: str, action: str, *, active: bool = False) -> Content:
    """A label that runs an action when it is clicked."""
    style = "bold $background on $primary" if active else ""
    return Content.styled(f" {label} ", style).stylize(Style.from_meta({"@click": action}))


class TabBar(HorizontalGroup):
    """A line of tabs, with a remark at its right end."""

    ALLOW_SELECT = False

    def compose(self) -> ComposeResult:
        for name in ("tabs", "remark"):
            part = Static(classes=name)
            part.auto_links = False  # or every tab would be drawn as an underlined link
            yield part

    def show(self, tabs: Iterable[Content], remark: Content) -> None:
        self.query_one(".tabs", Static).update(Content().join(tabs))
        self.query_one(".remark", Static).update(remark)


class MainScreen(InShell, Screen[None]):
    """A tab bar, `body()` and a footer. `HELP` is the plain text that opens the screen's help."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "leave_field", show=False)]

    def __init__(self) -> None:
        super().__init__()
        self.status = JobStatus()

    def compose(self) -> ComposeResult:
        yield TabBar(id="screens")
        yield from self.body()
        yield Footer(compact=True, show_command_palette=False)

    def body(self) -> ComposeResult:
        yield from ()

    def on_mount(self) -> None:
        self.watch(self.app, "run_label", self._show_tabs)

    def _show_tabs(self, run: str) -> None:
        here = type(self).__name__.removesuffix("Screen").lower()
        tabs = (
            tab(f"{digit} {name.title()}", f"app.switch_mode('{name}')", active=name == here)
            for digit, name in enumerate(SCREENS, 1)
        )
        self.query_one(TabBar).show(
            [line("lsk", "bold $accent") + " ", *tabs], tab(one_line(run), "app.choose_run")
        )

    def action_leave_field(self) -> None:
        """A text field takes digits and letters for itself; this hands them back to the screen."""
        if isinstance(self.focused, Input | TextArea):
            others = [widget for widget in self.focus_chain if not isinstance(widget, Input | TextArea)]
            self.set_focus(others[0] if others else None)
