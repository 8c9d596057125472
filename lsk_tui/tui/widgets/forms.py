"""Dialogs with fields, which the arrow keys move between, and the fields that several forms share."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Button, Input, Label, Static

from lsk_tui.errors import LskError
from lsk_tui.languages import registry
from lsk_tui.progress import byte_size
from lsk_tui.records import ENGLISH, LOCAL
from lsk_tui.tui.safe import line, plain
from lsk_tui.tui.widgets.dialogs import Dialog, Pick, Prompt
from lsk_tui.tui.widgets.job_status import JobStatus
from lsk_tui.tui.widgets.lists import Check, Options, Scroll

if TYPE_CHECKING:
    from lsk_tui.workflows.inventory import Inventory

T = TypeVar("T")
OTHER = "\0"
# Absolute, since Textual looks for a relative path beside each subclass.
STYLES = Path(__file__).with_name("forms.tcss")

OTHER_MODEL = "A GGUF's path, OWNER/REPO/FILE.gguf on the hub, or the model's name on your server."
OTHER_TRANSLATOR = "One for all, then exceptions, as in argos,th=openai:gpt-4o,bn=local:qwen3-8b."


class Form(Dialog[T]):
    """`fields()`, a place for messages, and a button that calls `submit`, whose errors stay on the form."""

    CSS_PATH = STYLES
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "app.focus_next", show=False),
        Binding("up", "app.focus_previous", show=False),
        Binding("ctrl+s", "submit", "Accept"),
    ]

    def __init__(self, title: str, button: str, hint: str = "") -> None:
        super().__init__(title, hint or f"↑ ↓ move · enter change · ctrl+s {button.lower()} · esc cancel")
        self._button = button

    def body(self) -> ComposeResult:
        yield from self.fields()
        yield Scroll(Static(id="message"), id="messages", can_focus=False)
        yield JobStatus()
        with HorizontalGroup(classes="buttons"):
            yield Button(self._button, "primary", compact=True)

    def fields(self) -> ComposeResult:
        yield from ()

    def submit(self) -> None:
        raise NotImplementedError

    def action_submit(self) -> None:
        self.query_one("#messages").display = False
        try:
            self.submit()
        except LskError as error:
            self.complain(error)

    def on_button_pressed(self) -> None:
        self.action_submit()

    def on_input_submitted(self) -> None:
        self.action_submit()

    def complain(self, error: LskError) -> None:
        self.query_one("#message", Static).update(problem(error))
        messages = self.query_one("#messages")
        messages.display = messages.can_focus = True

    def text(self, id: str) -> str:
        widget = self.query_one(f"#{id}")
        assert isinstance(widget, Input | Choice)
        return widget.value.strip()

    def ticked(self, id: str) -> bool:
        return self.query_one(f"#{id}", Check).value

    def number(self, id: str, label: str) -> int | None:
        return whole_number(typed, label) if (typed := self.text(id)) else None


def whole_number(typed: str, label: str) -> int:
    head, *thousands = typed.split(",")
    digits = head + "".join(thousands) if all(len(part) == 3 for part in thousands) else typed
    if not (digits.isdecimal() and len(digits) < 10 and int(digits)):
        raise LskError(f"{label} must be a whole number from 1 up, and is `{typed[:40]}`.")
    return int(digits)


def problem(error: LskError) -> Content:
    return Content.assemble(plain(f"✗ {error.cause}", "$text-error"), plain(f"\n{error.remedy}".rstrip()))


def field(label: str, widget: Widget) -> HorizontalGroup:
    return HorizontalGroup(Label(label), widget, classes="field")


def typed_field(label: str, id: str, value: object, placeholder: str) -> HorizontalGroup:
    return field(label, Input(str(value or ""), placeholder, compact=True, id=id))


class Choice(Static, can_focus=True):
    """A field that picks from (label, value) pairs. With `other` as a prompt, it takes typed text."""

    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter,space", "choose", show=False)]

    def __init__(
        self, id: str, title: str, options: Sequence[tuple[str, str]], value: str, other: str = ""
    ) -> None:
        super().__init__(id=id)
        self.value = value
        self._title, self._options, self._other = title, options, other

    def render(self) -> Content:
        return Content.assemble(("▾ ", "$accent"), line(self.describe()))

    def describe(self) -> str:
        return next((label for label, value in self._options if value == self.value), self.value)

    def on_click(self) -> None:
        self.action_choose()

    def action_choose(self) -> None:
        options = [*self._options, *([("Another…", OTHER)] if self._other else [])]
        Pick(self._title, options, self.value).ask(self.take)

    def take(self, value: str | None) -> None:
        if value == OTHER:
            Prompt(self._title, self._other).ask(self.take)
        elif value is not None:
            self.value = value
            self.refresh()


class LanguagePicker(Dialog[tuple[str, ...]]):
    """Any number of languages, each with a remark on how questions get into it. `LOCAL` needs one."""

    CSS_PATH = STYLES
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "accept", "Accept", priority=True),
        Binding("a", "all", "All or none"),
        Binding("space", "tick", "Tick"),
    ]

    def __init__(self, message: str, chosen: Sequence[str], remarks: Mapping[str, str]) -> None:
        super().__init__("Languages", "space tick · a all or none · enter accept · esc cancel")
        self._message = message
        self._chosen, self._remarks = set(chosen), remarks
        self._codes = registry.codes()
        if LOCAL in remarks:
            self._codes = (self._codes[0], LOCAL, *self._codes[1:])

    def body(self) -> ComposeResult:
        yield Static(plain(self._message), classes="muted")
        yield Options(*map(self._row, self._codes), compact=True)

    def _row(self, code: str) -> Content:
        name = f" {code:<17}" if code == LOCAL else f" {code}  {registry.name_of(code):<13}"
        box = ("[✓]", "bold $text-success") if code in self._chosen else ("[ ]", "dim")
        return Content.assemble(box, name, (self._remarks.get(code, ""), "dim"))

    def _choose(self, chosen: set[str]) -> None:
        self._chosen = chosen
        for index, code in enumerate(self._codes):
            self.query_one(Options).replace_option_prompt_at_index(index, self._row(code))

    def action_tick(self) -> None:
        self._choose(self._chosen ^ {self._codes[self.query_one(Options).highlighted or 0]})

    def on_option_list_option_selected(self) -> None:
        self.action_tick()

    def action_all(self) -> None:
        every = set(registry.codes())
        self._choose(set() if self._chosen >= every else every)

    def action_accept(self) -> None:
        self.dismiss(tuple(code for code in (*registry.codes(), LOCAL) if code in self._chosen))


def tick_field(label: str, id: str, text: str, value: bool = False) -> HorizontalGroup:
    return field(label, Check(text, value, compact=True, id=id))


def language_names(codes: Sequence[str]) -> str:
    names = (code if code == LOCAL else registry.name_of(code) for code in codes)
    return ", ".join(names) if len(codes) <= 4 else f"{len(codes)}: {' '.join(codes)}"


def model_choice(inventory: "Inventory", value: str) -> Choice:
    options = [
        (f"{it.name} ({'on disk' if it.path else f'to fetch, {byte_size(it.size or 0)}'})", it.name)
        for it in inventory.models
    ]
    return Choice("model", "Model", options, value, OTHER_MODEL)


def translator_choice(inventory: "Inventory", value: str) -> Choice:
    options = [
        ("Stored translations, or else Argos", "auto"),
        ("Argos, offline", "argos"),
        ("OpenAI (sends the questions there)", "openai"),
    ]
    options += [(f"{it.name}, a local model", f"local:{it.name}") for it in inventory.models if it.path]
    return Choice("translator", "Translator", options, value, OTHER_TRANSLATOR)


def language_remarks(inventory: "Inventory", translator: str, dataset: str = "") -> dict[str, str]:
    """How questions get into each language, or what is missing for it."""
    shipped = next((it for it in inventory.datasets if it.name == dataset), None)
    source = shipped.language if shipped else ENGLISH
    remarks = {}
    for code in (code for code in registry.codes() if code != source):
        if shipped and shipped.translations.get(code):
            remarks[code] = f"{shipped.translations[code]:,} of {shipped.questions:,} came with the questions"
        elif translator in ("auto", "argos"):
            remarks[code] = (
                f"needs {name}" if (name := inventory.lacking(code, source)) else "Argos is installed"
            )
    return remarks
