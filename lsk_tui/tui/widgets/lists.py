"""Small additions to Textual's lists, fields and key bindings."""

from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.suggester import Suggester
from textual.widgets import Checkbox, OptionList


class Options(OptionList):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j", "cursor_down", show=False),
        Binding("k", "cursor_up", show=False),
    ]


class Scroll(VerticalScroll):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j", "scroll_down", show=False),
        Binding("k", "scroll_up", show=False),
    ]


class Completer(Suggester):
    """Offers, in a text field, whatever a function makes of the text so far."""

    def __init__(self, complete: Callable[[str], str | None]) -> None:
        super().__init__(use_cache=False, case_sensitive=True)
        self._complete = complete

    async def get_suggestion(self, value: str) -> str | None:
        return self._complete(value)


class Check(Checkbox):
    """A box that is empty until ticked. Textual's own shows an X either way, in another colour."""

    def render(self) -> Content:
        self.BUTTON_INNER = "✓" if self.value else " "
        return super().render()


def in_order(*bindings: Binding) -> list[BindingType]:
    """Bindings that are run before the next key is looked at.

    Textual hands an ordinary key to the focused widget and acts on it later, so on a busy screen the keys
    behind it go to a widget or a screen that the first was meant to leave.
    """
    return [replace(binding, priority=True) for binding in bindings]
