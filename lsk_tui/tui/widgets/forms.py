"""Dialogs with fields, which the arrow keys move between, and the fields that several forms share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, cast

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup, VerticalScroll
from textual.content import Content
from textual.reactive import reactive
from textual.suggester import Suggester
from textual.widget import Widget
from textual.widgets import Button, Checkbox, Input, Label, OptionList, Static

from lsk_tui.errors import LskError
from lsk_tui.events import T
from lsk_tui.languages import registry
from lsk_tui.records import ENGLISH, LOCAL
from lsk_tui.text import byte_size
from lsk_tui.tui.shell import flow
from lsk_tui.tui.widgets.dialogs import Dialog, Options, Pick
from lsk_tui.tui.widgets.drawing import line, plain

if TYPE_CHECKING:
    from lsk_tui.workflows.ask.query import Query
    from lsk_tui.workflows.inventory import Inventory
    from lsk_tui.workflows.spec import RunSpec

# Absolute, since Textual looks for a relative path beside each subclass.
STYLES = Path(__file__).with_name("forms.tcss")

OTHER_MODEL = "Type a GGUF file's path, OWNER/REPO/FILE.gguf on the hub, or the model's name on your server."
OTHER_TRANSLATOR = (
    "Name one for all languages, then any exceptions, as in argos,th=openai:gpt-4o,bn=local:qwen3-8b."
)


class Form(Dialog[T]):
    """A dialog of fields. It gives their values by id, or what `submit` makes of them. Errors stay on it."""

    CSS_PATH = STYLES
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "app.focus_next", show=False),
        Binding("up", "app.focus_previous", show=False),
        Binding("ctrl+s", "submit", "Accept"),
    ]

    def __init__(self, title: str, button: str, fields: Iterable[Widget]) -> None:
        super().__init__(title, f"↑ ↓ move · enter change · ctrl+s {button.lower()} · esc cancel", fields)
        self._button = button

    def body(self) -> ComposeResult:
        yield from super().body()
        yield VerticalScroll(Static(id="message"), id="messages", can_focus=False)
        yield self.status
        with HorizontalGroup(classes="buttons"):
            yield Button(self._button, "primary", compact=True)

    async def submit(self, values: dict[str, Any]) -> T:
        return cast(T, values)

    @on(Button.Pressed)
    @on(Input.Submitted)
    @flow
    async def action_submit(self) -> None:
        messages = self.query_one("#messages")
        messages.display = False
        try:
            typed = {it.id: it.read(it.value.strip()) for it in self.query(Typed)}
            chosen = {it.id: it.value for it in self.query("*") if isinstance(it, Choice | Check)}
            self.dismiss(await self.submit({str(name): value for name, value in (typed | chosen).items()}))
        except LskError as error:
            self.query_one("#message", Static).update(problem(error))
            messages.display = messages.can_focus = True


def whole_number(typed: str, label: str) -> int:
    head, *thousands = typed.split(",")
    digits = head + "".join(thousands) if all(len(part) == 3 for part in thousands) else typed
    if not (digits.isdecimal() and len(digits) < 10 and int(digits)):
        raise LskError(f"{label} must be a whole number from 1 up, and is `{typed[:40]}`.")
    return int(digits)


def problem(error: LskError) -> Content:
    return Content.assemble(plain(f"✗ {error.cause}", "$text-error"), plain(f"\n{error.remedy}".rstrip()))


class Completer(Suggester):
    """Offers, in a text field, whatever a function makes of the text so far."""

    def __init__(self, complete: Callable[[str], str | None]) -> None:
        super().__init__(use_cache=False, case_sensitive=True)
        self._complete = complete

    async def get_suggestion(self, value: str) -> str | None:
        return self._complete(value)


class Typed(Input):
    """A text field whose value is what `read` makes of its text. By default, an empty one gives None."""

    def __init__(
        self, id: str, value: object, hint: str, read: Callable[[str], object] | None = None
    ) -> None:
        super().__init__(str(value or ""), hint, compact=True, id=id)
        self.read = read or (lambda text: text or None)


class Check(Checkbox):
    """A box that is empty until ticked. Textual's own shows an X either way, in another colour."""

    def render(self) -> Content:
        self.BUTTON_INNER = "✓" if self.value else " "
        return super().render()


class Choice(Static, can_focus=True):
    """A field that picks from (label, value) pairs. With `other` as a prompt, it also takes typed text."""

    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter,space", "choose", show=False)]
    value = reactive[Any](None)

    def __init__(self, id: str, options: Options[Any], value: Any, other: str = "") -> None:
        super().__init__(id=id)
        self.options, self.value, self._other = options, value, other

    def render(self) -> Content:
        return Content.assemble(("▾ ", "$text-accent"), line(self.describe()))

    def describe(self) -> str:
        return next((label for label, value in self.options if value == self.value), str(self.value))

    def on_click(self) -> None:
        self.action_choose()

    @flow
    async def action_choose(self) -> None:
        """Offer the values, each in a tuple of its own, since None would mean cancelled."""
        options = [(label, (value,)) for label, value in self.options]
        picked = await Pick(str(self.siblings[0].render()), options, (self.value,), self._other).ask()
        self.value = picked if isinstance(picked, str) else picked[0]


def field(label: str, widget: Widget) -> HorizontalGroup:
    return HorizontalGroup(Label(label), widget, classes="field")


def number_field(label: str, id: str, value: int | None, hint: str) -> HorizontalGroup:
    return field(label, Typed(id, value, hint, lambda text: whole_number(text, label) if text else None))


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
        yield OptionList(*map(self._row, self._codes), compact=True)

    def _row(self, code: str) -> Content:
        name = f" {code:<17}" if code == LOCAL else f" {code}  {registry.name_of(code):<13}"
        box = ("[✓]", "bold $text-success") if code in self._chosen else ("[ ]", "dim")
        return Content.assemble(box, name, (self._remarks.get(code, ""), "dim"))

    def _choose(self, chosen: set[str]) -> None:
        self._chosen = chosen
        for index, code in enumerate(self._codes):
            self.query_one(OptionList).replace_option_prompt_at_index(index, self._row(code))

    @on(OptionList.OptionSelected)
    def action_tick(self) -> None:
        self._choose(self._chosen ^ {self._codes[self.query_one(OptionList).highlighted or 0]})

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
    return Choice("model", options, value, OTHER_MODEL)


def translator_choice(inventory: "Inventory", value: str, auto: str) -> Choice:
    options = [
        (f"automatic: {auto}", "auto"),
        ("Argos, an offline translator", "argos"),
        ("OpenAI (sends the questions there)", "openai"),
    ]
    options += [(f"{it.name}, a local model", f"local:{it.name}") for it in inventory.models if it.path]
    return Choice("translator", options, value, OTHER_TRANSLATOR)


def asking_fields(asked: "RunSpec | Query") -> ComposeResult:
    """The fields that say how a model is asked, in a run and on the Ask screen."""
    yield tick_field("Reasoning", "reasoning", "Ask the model to reason before it answers", asked.reasoning)
    yield tick_field(
        "Thinking", "thinking", "Turn on the thinking mode of a model that has one", asked.thinking
    )
    yield number_field("Max tokens", "max_tokens", asked.max_tokens, "the longest reply; automatic if empty")
    hint = "OpenAI-compatible URLs, if the model runs on a server"
    urls = Typed("servers", " ".join(asked.servers), hint, lambda text: tuple(text.replace(",", " ").split()))
    yield field("Servers", urls)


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
