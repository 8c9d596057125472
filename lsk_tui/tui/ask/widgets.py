"""The Ask screen's widgets: the question's fields, its settings, the history, and each asked question."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import ClassVar

from rich.cells import cell_len
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalGroup
from textual.content import Content
from textual.widgets import Input, Static, TextArea
from textual.widgets.option_list import Option

from lsk_tui.errors import LskError
from lsk_tui.events import Event, Note
from lsk_tui.languages import registry
from lsk_tui.languages.registry import is_rtl, name_of
from lsk_tui.present.turn import conclusion, evidence
from lsk_tui.records import Wording
from lsk_tui.text import has_uncertain_width, one_line, plural, printable
from lsk_tui.tui.shell import Stopped
from lsk_tui.tui.widgets import forms
from lsk_tui.tui.widgets.drawing import HEADER, Fitted, line, lines, plain, sentences, wrapped
from lsk_tui.tui.widgets.forms import Choice, Typed, field, problem
from lsk_tui.tui.widgets.main_screen import Menu
from lsk_tui.workflows.ask.asking import Decided
from lsk_tui.workflows.ask.query import Query
from lsk_tui.workflows.ask.replies import Replied, Speaking, Words
from lsk_tui.workflows.ask.turns import Turn, TurnReply
from lsk_tui.workflows.inventory import Inventory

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


class History(Menu[list[Turn]]):
    """Conversations, each as its turns. The newest come first."""

    BORDER_TITLE = "History"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("x,delete", "screen.forget", "Forget", tooltip="Delete the conversation from the history")
    ]

    def show_turns(self, newest_first: Sequence[Turn]) -> None:
        conversations: dict[str, list[Turn]] = {}
        for turn in newest_first:
            conversations.setdefault(turn.conversation, []).append(turn)
        self.show(list(conversations.values()), _entry)
        if not conversations:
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


def settings_fields(inventory: Inventory, query: Query) -> ComposeResult:
    """The fields of the settings for the questions that follow."""
    maps: list[tuple[str, str | None]] = [("automatic: this model's closest map, if it has one", None)]
    maps += [(f"{it.name} ({plural(it.questions, 'question')})", it.name) for it in inventory.maps]
    languages = [(name_of(code), code) for code in registry.codes()]
    sources = [("whichever language is detected", None), *languages]
    auto = "Argos if installed, or else the model itself"
    yield field("Model", forms.model_choice(inventory, query.model or ""))
    yield field("System", Typed("system", query.system, "a system prompt: instructions for every answer"))
    yield field("Map", Choice("map", maps, query.map, "Type the path of a map file."))
    yield field("Method", Choice("method", METHODS, query.method))
    yield field("I write in", Choice("asked_in", sources, query.asked_in))
    yield field("Translator", forms.translator_choice(inventory, query.translator or "auto", auto))
    yield from forms.asking_fields(query)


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


class ReplyView(Fitted):
    """One language's reply. It has no side borders, which text of uncertain width would push out of line."""

    def __init__(self, language: str, asked: Wording | None) -> None:
        super().__init__(classes="-rtl" if is_rtl(language) else "")
        self.border_title = plain(f" In {name_of(language)} ")
        self._asked, self._thinking, self._text = asked, "", ""

    def add(self, text: str) -> None:
        self._text += text
        self.show(self._draw_reply)

    def end(self, reply: TurnReply) -> None:
        self._thinking, self._text = reply.thinking.strip(), ""
        self.add(reply.opener + reply.reasoning)
        parts = f"In {name_of(reply.language)}", reply.letter, "cut off" if reply.truncated else None
        self.border_title = plain(f" {' · '.join(filter(None, parts))} ")

    def _draw_reply(self, width: int) -> Content:
        parts = [_wording(self._asked, "dim", "dim", width)] if self._asked else []
        if self._thinking:
            parts += [line("Thinking", HEADER), plain(wrapped(self._thinking, width), "dim")]
            parts += [line("Reply", HEADER)] * bool(self._text.strip())
        return lines([*parts, plain(wrapped(self._text.strip(), width))])


class TurnView(VerticalGroup):
    """One question and its replies: live, through `hear` and `finish`, or past, through `replay`."""

    def __init__(self, asked: Wording) -> None:
        super().__init__()
        self._asked = asked
        self._replies: dict[str, ReplyView] = {}
        self._why, self._answer = Static(classes="why"), Fitted(classes="answer")
        self._evidence = Static(classes="evidence")
        self._reasons: list[Content] = []

    def compose(self) -> ComposeResult:
        yield Fitted(classes="asked").show(partial(_wording, self._asked, "bold", ""))
        yield self._why
        yield self._evidence
        yield self._answer

    def hear(self, event: Event) -> None:
        match event:
            case Decided(decision):
                names = ", ".join(map(name_of, decision.languages))
                if decision.map or decision.notice:
                    self._explain(line(f"→ {names}.", "bold $text-accent") + plain(f" {decision.reason}"))
                self._evidence.update(sentences(evidence(decision)))
                self._evidence.display = bool(decision.expected or decision.neighbours)
            case Note(text, True):
                self._explain(plain(f"! {text}", "$text-warning"))
            case Speaking(language, wording):
                self._replies[language] = ReplyView(language, None if wording == self._asked else wording)
                self.mount(self._replies[language], before=self._answer)
            case Words(language, text):
                self._replies[language].add(text)
            case Replied(reply):
                self._replies[reply.language].end(reply)

    def replay(self, turn: Turn) -> None:
        self.hear(Decided(turn.decision))
        for reply in turn.replies:
            self.hear(Speaking(reply.language, Wording(reply.question, reply.choices)))
            self.hear(Replied(reply))
        self.finish(turn)

    def finish(self, turn: Turn) -> None:
        self._end(partial(sentences, list(conclusion(turn))))

    def fail(self, error: LskError | Stopped) -> None:
        if isinstance(error, Stopped):
            said = line("‖ Stopped. Your question is back in its field.", "$text-warning")
        else:
            said = problem(error) + plain("\nYour question is back in its field: enter tries again.", "dim")
        self._end(lambda width: said)

    def _explain(self, reason: Content) -> None:
        self._reasons.append(reason)
        self._why.update(lines(self._reasons))

    def _end(self, draw: Callable[[int], Content]) -> None:
        self._answer.show(draw)
        self.add_class("-ended")


def _wording(wording: Wording, question_style: str, style: str, width: int) -> Content:
    choices = [one_line(f"{a}. {text}") for a, text in zip(wording.letters, wording.choices, strict=True)]
    joined = ("   " if cell_len("   ".join(choices)) <= width else "\n").join(choices)
    parts = (wording.question, question_style), (joined, style)
    return lines(plain(wrapped(text, width), look) for text, look in parts if text)
