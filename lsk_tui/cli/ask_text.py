"""An asked question in a terminal: the answer on stdout, and what is said about it on stderr."""

import sys

from rich.control import Control
from rich.segment import ControlType

from lsk_tui.cli.output import STYLES, drive, err, print_blocks, say, show
from lsk_tui.events import Event, Job
from lsk_tui.languages.registry import name_of
from lsk_tui.records import Wording
from lsk_tui.text import one_line, printable
from lsk_tui.workflows.ask.asking import Decided, Loading
from lsk_tui.workflows.ask.query import Query
from lsk_tui.workflows.ask.replies import Replied, Speaking, Words
from lsk_tui.workflows.ask.turns import Decision, Turn


def narrate(job: Job[Turn], query: Query, *, verbose: bool) -> Turn:
    """Run a question's job, and print it as it goes."""
    narrator = _Verbose(query) if verbose else _Quiet()
    try:
        turn = drive(job, narrator.tell, narrator.clear)
    finally:
        narrator.clear()
        narrator.end_line()
    narrator.conclude(turn)
    return turn


def explain(decision: Decision) -> None:
    from lsk_tui.present.document import Sentence
    from lsk_tui.present.turn import evidence

    show(f"Language: {', '.join(map(name_of, decision.languages))}", "bold")
    print_blocks([Sentence(decision.reason), *evidence(decision)])


class _Quiet:
    """Reasoning is shown dim, and only on a terminal. That of several languages is left out."""

    def __init__(self) -> None:
        self._streams, self._final = True, False
        self._status = self._last = ""
        self._status_shown = False

    def tell(self, event: Event) -> None:
        match event:
            case Loading(model):
                self._wait(f"Loading {one_line(model)}…")
            case Decided(decision):
                self._streams = len(decision.languages) == 1
                self.clear()
                self._announce(decision)
                self._wait(self._status or "…")
            case Speaking(_, _, final):
                self._final = final
            case Words(_, text) if self._streams:
                self.clear()
                self._stream(text if self._last else text.lstrip(" \n"))
            case Words() if not self._status.startswith("Asking"):
                self._wait("Asking in each language…")
            case Replied():
                self.clear()
                self.end_line()

    def conclude(self, turn: Turn) -> None:
        from lsk_tui.present.turn import answer_of, comparison, remarks

        for it in comparison(turn):
            say(it.lead + it.text, STYLES[it.tone])
        reply = turn.reply
        if not self._final and (reply.answer or reply.plain):
            _write((answer_of(reply) if reply.answer else reply.reasoning.strip()) + "\n")
        for it in remarks(turn):
            say(it.text, STYLES[it.tone])

    def clear(self) -> None:
        if self._status_shown:
            err.control(Control(ControlType.CARRIAGE_RETURN, (ControlType.ERASE_IN_LINE, 2)))
        self._status_shown = False

    def end_line(self) -> None:
        if self._last and not self._last.endswith("\n"):
            self._stream("\n")
        self._last = ""

    def _announce(self, decision: Decision) -> None:
        if decision.notice:
            say(decision.notice, "dim")

    def _wait(self, status: str) -> None:
        self.clear()
        self._status = status
        if status and err.is_terminal and not err.is_dumb_terminal:
            err.print(status[: err.width - 1], style="dim", end="")
            self._status_shown = True

    def _stream(self, text: str) -> None:
        self._last = text or self._last
        self._put(text)

    def _put(self, text: str) -> None:
        if self._final:
            _write(text)
        elif err.is_terminal:
            err.print(printable(text), style="dim", soft_wrap=True, end="")


class _Verbose(_Quiet):
    """All goes to stdout. One language streams; of several, each comes whole."""

    def __init__(self, query: Query) -> None:
        super().__init__()
        self._asked = query.checked()

    def tell(self, event: Event) -> None:
        super().tell(event)
        match event:
            case Speaking(language, wording) if self._streams:
                self._introduce(language, wording)
            case Replied(reply) if not self._streams:
                self._introduce(reply.language, Wording(reply.question, reply.choices))
                show((reply.opener + reply.reasoning).strip())
        if isinstance(event, Replied) and event.reply.truncated and not event.reply.plain:
            show("[cut off]", "dim")

    def conclude(self, turn: Turn) -> None:
        from lsk_tui.present.turn import conclusion

        if sentences := list(conclusion(turn)):
            show("")
            print_blocks(sentences)

    def _announce(self, decision: Decision) -> None:
        explain(decision)

    def _put(self, text: str) -> None:
        _write(text)

    def _introduce(self, language: str, wording: Wording) -> None:
        from lsk_tui.present.trace import lettered

        self.clear()
        show(f"\nIn {name_of(language)}", "bold")
        if wording != self._asked:
            show(lettered(wording) + "\n", "dim")


def _write(text: str) -> None:
    """Past Rich, which would turn a reply's tabs into spaces."""
    sys.stdout.write(printable(text))
    sys.stdout.flush()
