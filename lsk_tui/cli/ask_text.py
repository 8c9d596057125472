"""Questions in a terminal: the answer on stdout and remarks on stderr, and the loop of `lsk chat`."""

import re
import signal
import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from rich.control import Control
from rich.segment import ControlType

from lsk_tui.cli.output import STYLES, drive, err, print_blocks, say, show
from lsk_tui.errors import LskError
from lsk_tui.events import Event, Job
from lsk_tui.languages.codes import parse_list
from lsk_tui.languages.registry import name_of
from lsk_tui.present.document import Sentence
from lsk_tui.present.turn import answer_of, comparison, conclusion, evidence, remarks
from lsk_tui.records import Wording
from lsk_tui.text import one_line, printable
from lsk_tui.workflows.ask import turns
from lsk_tui.workflows.ask.asking import Asker, Decided, Loading
from lsk_tui.workflows.ask.query import MAX_CHARACTERS, Query, model_for
from lsk_tui.workflows.ask.replies import Replied, Speaking, Words
from lsk_tui.workflows.ask.turns import Decision, Turn
from lsk_tui.workflows.workspace import Workspace

COMMANDS = {
    "/languages": "force one or compare several, as in /languages en,de,ja; alone, it stops that",
    "/why": "the last answer's language and why, with any reasoning",
    "/new": "start a new conversation, whose first question a map may route",
    "/model": "show the model, or change it: /model NAME",
    "/help": "this list",
    "/exit": "leave, as Ctrl-D does",
}
KEYS = "Ctrl-C stops a reply. Alt-Enter starts a new line. The arrows and Ctrl-R find earlier questions."
_COMMAND = re.compile(r"(/[a-z?]+)(?: +(.*))?")


def narrate(job: Job[Turn], query: Query, *, verbose: bool) -> Turn:
    """Run a question's job, and print it as it goes."""
    narrator = _Narrator(query, verbose)
    try:
        turn = drive(job, narrator.tell, narrator.clear)
    finally:
        narrator.end_line()
    narrator.conclude(turn)
    return turn


def explain(decision: Decision) -> None:
    show(f"Language: {', '.join(map(name_of, decision.languages))}", "bold")
    print_blocks([Sentence(decision.reason), *evidence(decision)])


class _Narrator:
    """Prints only the answer on stdout. One language's reasoning is shown dim, on a terminal.

    A `verbose` one prints everything on stdout. One language streams, and each of several comes whole.
    """

    def __init__(self, query: Query, verbose: bool) -> None:
        self._query, self._verbose = query, verbose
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
                if self._verbose:
                    explain(decision)
                elif decision.notice:
                    say(decision.notice, "dim")
                self._wait(self._status or "…")
            case Speaking(language, wording, final):
                self._final = final
                if self._verbose and self._streams:
                    self._introduce(language, wording)
            case Words(_, text) if self._streams:
                self.clear()
                self._stream(text if self._last else text.lstrip(" \n"))
            case Words() if not self._status.startswith("Asking"):
                self._wait("Asking in each language…")
            case Replied(reply):
                self.end_line()
                if self._verbose and not self._streams:
                    self._introduce(reply.language, Wording(reply.question, reply.choices))
                    show((reply.opener + reply.reasoning).strip())
                if self._verbose and reply.truncated and not reply.plain:
                    show("[cut off]", "dim")

    def conclude(self, turn: Turn) -> None:
        if self._verbose:
            if sentences := list(conclusion(turn)):
                show("")
                print_blocks(sentences)
            return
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
        self.clear()
        if self._last and not self._last.endswith("\n"):
            self._stream("\n")
        self._last = ""

    def _wait(self, status: str) -> None:
        self.clear()
        self._status = status
        if err.is_terminal and not err.is_dumb_terminal:
            err.print(status[: err.width - 1], style="dim", end="")
            self._status_shown = True

    def _stream(self, text: str) -> None:
        self._last = text or self._last
        if self._final or self._verbose:
            _write(text)
        elif err.is_terminal:
            err.print(printable(text), style="dim", soft_wrap=True, end="")

    def _introduce(self, language: str, wording: Wording) -> None:
        from lsk_tui.present.trace import lettered

        self.clear()
        show(f"\nIn {name_of(language)}", "bold")
        if wording != self._query.checked():
            show(lettered(wording) + "\n", "dim")


def _write(text: str) -> None:
    """Write past Rich, which would turn a reply's tabs into spaces."""
    sys.stdout.write(printable(text))
    sys.stdout.flush()


class Conversation:
    """The loop of `lsk chat`: typed lines are questions, or commands if they start with a slash."""

    def __init__(self, ws: Workspace, query: Query, *, verbose: bool) -> None:
        self._ws, self._query, self._verbose = ws, query, verbose
        self._asker = Asker(ws)

    def hold(self) -> None:
        """Talk until the input ends. At a terminal, a mistake or Ctrl-C only ends the question at hand."""
        interactive = sys.stdin.isatty()
        signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
        with closing(self._asker):
            name = self._load()
            if interactive:
                say(f"Chatting with {name}. /help lists the commands, and Ctrl-D leaves.", "dim")
            for line in filter(None, map(str.strip, self._typed() if interactive else _piped())):
                if line in ("/exit", "/quit", "/bye"):
                    return
                try:
                    if command := _COMMAND.fullmatch(line):
                        self._obey(command[1], command[2])
                    else:
                        self._ask(line)
                except (KeyboardInterrupt, LskError) as error:
                    if not interactive:
                        raise
                    say(f"Error: {error}", "red") if isinstance(error, LskError) else say("Stopped.", "dim")
                if interactive:
                    say("")

    def _ask(self, question: str) -> None:
        query = replace(self._query, question=question)
        turn = narrate(self._asker.ask(query), query, verbose=self._verbose)
        self._query = replace(self._query, conversation=turn.conversation)

    def _obey(self, command: str, argument: str | None) -> None:
        match command:
            case "/languages" | "/language":
                codes = parse_list(argument) if argument else ()
                self._query = replace(self._query, languages=codes)
                names = ", ".join(map(name_of, codes))
                say(f"Asking in {names}." if codes else "No language is forced.", "dim")
            case "/why":
                self._why()
            case "/new":
                self._query = replace(self._query, conversation=None)
                say("A new conversation.", "dim")
            case "/model":
                say(f"The model is {self._load(argument)}.", "dim")
            case "/help" | "/?":
                for name, meaning in COMMANDS.items():
                    say(f"{name:12}{meaning}")
                say(KEYS, "dim")
            case _:
                raise LskError(f"There is no command {command}.", "/help lists them.")

    def _earlier(self) -> list[Turn]:
        return turns.conversation(self._ws, self._query.conversation) if self._query.conversation else []

    def _load(self, model: str | None = None) -> str:
        """Begin to load the model, which goes on while the user types, and return its name."""
        query = replace(self._query, model=model or self._query.model)
        query = replace(query, model=model_for(self._ws, query, self._earlier()))
        name = drive(self._asker.load(query)).name
        self._query = query
        return name

    def _why(self) -> None:
        if not (earlier := self._earlier()):
            raise LskError("Nothing has been asked in this conversation.")
        explain(earlier[-1].decision)
        for reply in earlier[-1].replies:
            if not reply.plain or reply.language != earlier[-1].asked_in:
                show(f"\nIn {name_of(reply.language)}", "bold")
                show(reply.question, "dim")
                show((reply.opener + reply.reasoning).strip())

    def _typed(self) -> Iterator[str]:
        """The typed lines. Their history is the store's, so a forgotten conversation leaves no copy."""
        from prompt_toolkit import PromptSession
        from prompt_toolkit.completion import WordCompleter
        from prompt_toolkit.history import InMemoryHistory
        from prompt_toolkit.key_binding import KeyBindings
        from prompt_toolkit.output import create_output

        keys = KeyBindings()
        keys.add("escape", "enter")(lambda event: event.current_buffer.newline(copy_margin=False))
        session = PromptSession[str](
            ">>> ",
            history=InMemoryHistory([printable(turn.question) for turn in reversed(turns.history(self._ws))]),
            completer=WordCompleter(list(COMMANDS), sentence=True),
            complete_while_typing=False,
            reserve_space_for_menu=0,
            key_bindings=keys,
            output=create_output(always_prefer_tty=True),
        )
        while True:
            try:
                yield session.prompt()
            except KeyboardInterrupt:
                continue
            except EOFError:
                return


def _piped() -> Iterator[str]:
    """The lines of standard input. No more of a line is read than a question may hold."""
    while line := sys.stdin.readline(MAX_CHARACTERS + 1):
        if len(line.removesuffix("\n")) > MAX_CHARACTERS:
            raise LskError(f"A line of the input is longer than {MAX_CHARACTERS:,} characters.")
        yield line
