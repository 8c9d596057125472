"""Where a question is typed, the settings that it is asked with, and the list of earlier ones."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalGroup
from textual.content import Content
from textual.widgets import Input, OptionList, TextArea
from textual.widgets.option_list import Option

from lsk_tui.languages import registry
from lsk_tui.languages.registry import name_of
from lsk_tui.records import Wording
from lsk_tui.text import has_uncertain_width, plural, printable
from lsk_tui.tui.widgets import forms
from lsk_tui.tui.widgets.drawing import line
from lsk_tui.tui.widgets.forms import Choice, Form, Typed, field
from lsk_tui.workflows.ask.query import Query
from lsk_tui.workflows.ask.turns import Turn
from lsk_tui.workflows.doctor import Inventory

SEPARATOR = "|"
METHODS = [
    ("auto: ask in the one language that the map chooses", "auto"),
    ("cascade: add languages until one answer leads", "cascade"),
]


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


class AskForm(Form[Query]):
    """Gives the settings of the questions that follow."""

    def __init__(self, inventory: Inventory, query: Query) -> None:
        super().__init__("How to ask", "Apply")
        self._inventory, self._usual = inventory, query

    def fields(self) -> ComposeResult:
        query, inventory = self._usual, self._inventory
        maps: list[tuple[str, str | None]] = [("automatic: this model's closest map, if it has one", None)]
        maps += [(f"{it.name} ({plural(it.questions, 'question')})", it.name) for it in inventory.maps]
        sources = [
            ("whichever language is detected", None),
            *((registry.name_of(it), it) for it in registry.codes()),
        ]
        auto = "Argos if installed, or else the model itself"
        yield field("Model", forms.model_choice(inventory, query.model or ""))
        yield field("System", Typed("system", query.system, "a system prompt: instructions for every answer"))
        yield field("Map", Choice("map", maps, query.map, "Type the path of a map file."))
        yield field("Method", Choice("method", METHODS, query.method))
        yield field("I write in", Choice("asked_in", sources, query.asked_in))
        yield field("Translator", forms.translator_choice(inventory, query.translator or "auto", auto))
        yield from forms.asking_fields(query)

    def submit(self, values: dict[str, Any]) -> None:
        self.dismiss(replace(self._usual, **values))


def settings_line(query: Query) -> Content:
    parts = [("model", query.model or "none on disk")]
    if query.languages:
        parts.append(("in", forms.language_names(query.languages)))
    else:
        parts += [("map", query.map or "automatic")] + [("method", query.method)] * (query.method != "auto")
    if not query.reasoning:
        parts.append(("reasoning", "off"))
    parts += [("thinking", "on")] * query.thinking + [("system prompt", "on")] * bool(query.system)
    if query.translator not in ("auto", "argos"):
        parts.append(("translator", query.translator or ""))
    return Content("   ").join(Content.assemble((f"{name} ", "dim"), line(value)) for name, value in parts)
