"""Where a question is typed, and the list of earlier ones."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalGroup
from textual.content import Content
from textual.widgets import Input, OptionList, TextArea
from textual.widgets.option_list import Option

from lsk_tui.languages.registry import name_of
from lsk_tui.records import Wording
from lsk_tui.text import has_uncertain_width, plural, printable
from lsk_tui.tui.widgets.drawing import line
from lsk_tui.tui.widgets.forms import field
from lsk_tui.workflows.ask.turns import Turn

SEPARATOR = "|"


class Composer(VerticalGroup):
    """The fields of a question and its choices."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "submit", "Ask", priority=True, tooltip="Ask the question"),
        Binding("ctrl+j", "new_line", "New line", show=False, tooltip="Start a new line in the question"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.question = TextArea(compact=True, highlight_cursor_line=False)
        self._choices = Input(
            placeholder=f"optional: Paris {SEPARATOR} Rome {SEPARATOR} Madrid", compact=True
        )
        self._given = Wording("")

    def compose(self) -> ComposeResult:
        yield field("Question", self.question)
        yield field("Choices", self._choices)

    @property
    def wording(self) -> Wording:
        """What is typed. Choices that were filled in and left alone may hold the separator."""
        typed = self._choices.value
        if typed == _joined(self._given):
            return Wording(self.question.text.strip(), self._given.choices)
        parts = (part.strip() for part in typed.replace("｜", SEPARATOR).split(SEPARATOR))
        return Wording(self.question.text.strip(), tuple(filter(None, parts)))

    def fill(self, wording: Wording) -> None:
        self._given = wording
        self.question.text = printable(wording.question)
        self.question.move_cursor(self.question.document.end)
        self._choices.value = _joined(wording)
        self._choices.cursor_position = 0

    def invite(self, *, follow_up: bool) -> None:
        usual = "in English or another language; enter asks"
        self.question.placeholder = "a follow-up; ctrl+n starts afresh" if follow_up else usual

    def action_submit(self) -> None:
        """Ask, once the field has taken the keys that enter overtook."""
        (self.app.focused or self).call_later(self.screen.call_later, self.screen.run_action, "ask")

    def action_new_line(self) -> None:
        if self.question.has_focus:
            self.question.insert("\n")


def _joined(wording: Wording) -> str:
    return line(f" {SEPARATOR} ".join(wording.choices)).plain


class History(OptionList):
    """Conversations, newest first. Each option's id is a conversation's."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("x,delete", "screen.forget", "Forget", tooltip="Delete the conversation from the history")
    ]

    def __init__(self) -> None:
        super().__init__(classes="pane")
        self.border_title = "History"

    def show(self, newest_first: Sequence[Turn]) -> None:
        conversations: dict[str, list[Turn]] = {}
        for turn in newest_first:
            conversations.setdefault(turn.conversation, []).append(turn)
        self.set_options(Option(_entry(turns), name) for name, turns in conversations.items())
        if conversations:
            self.highlighted = 0
        else:
            self.add_option(Option("Questions that you ask are kept here.", disabled=True))


def _entry(turns: Sequence[Turn]) -> Content:
    """A conversation's line, in a wording of certain width: another would shift the next pane."""
    first = turns[-1]
    wordings = (first.question, *(reply.question for reply in first.replies))
    unshown = f"A question in {name_of(first.asked_in)}"
    title = next((text for text in wordings if not has_uncertain_width(text)), unshown)
    more = f" · {plural(len(turns) - 1, 'follow-up')}" if len(turns) > 1 else ""
    codes = " ".join(reply.language for reply in first.replies)
    return Content.assemble(line(title[:200]), "\n  ", line(f"{first.model} · {codes}{more}", "dim"))
