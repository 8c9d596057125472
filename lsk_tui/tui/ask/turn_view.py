"""One asked question: the language and why, the reasoning as it streams, and the answer."""

from collections.abc import Callable
from functools import partial

from rich.cells import cell_len
from textual.app import ComposeResult
from textual.containers import VerticalGroup
from textual.content import Content
from textual.widgets import Static

from lsk_tui.errors import LskError
from lsk_tui.events import Event, Note
from lsk_tui.languages.registry import is_rtl, name_of
from lsk_tui.present.turn import conclusion, evidence
from lsk_tui.records import Wording
from lsk_tui.text import one_line
from lsk_tui.tui.widgets.drawing import HEADER, Fitted, line, lines, plain, sentences, wrapped
from lsk_tui.tui.widgets.forms import problem
from lsk_tui.workflows.ask.asking import Decided
from lsk_tui.workflows.ask.replies import Replied, Speaking, Words
from lsk_tui.workflows.ask.turns import Turn, TurnReply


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

    def fail(self, error: LskError) -> None:
        again = plain("\nYour question is back in its field: enter tries again.", "dim")
        self._end(lambda width: problem(error) + again)

    def stopped(self) -> None:
        self._end(lambda width: line("‖ Stopped. Your question is back in its field.", "$text-warning"))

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
