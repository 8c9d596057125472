"""The loop of `lsk chat`: typed lines are questions, or commands if they start with a slash."""

import re
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace

from lsk_tui.cli.ask_text import explain, narrate
from lsk_tui.cli.output import drive, say, show
from lsk_tui.errors import LskError
from lsk_tui.languages.codes import parse_list
from lsk_tui.languages.registry import name_of
from lsk_tui.text import printable
from lsk_tui.workflows.ask import turns
from lsk_tui.workflows.ask.asking import Asker
from lsk_tui.workflows.ask.query import MAX_CHARACTERS, Query, model_for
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


class Conversation:
    def __init__(self, ws: Workspace, query: Query, *, verbose: bool) -> None:
        self._ws, self._query, self._verbose = ws, query, verbose
        self._asker = Asker(ws)

    def hold(self) -> None:
        """Until the input ends. At a terminal, a mistake or Ctrl-C only ends the question at hand."""
        interactive = sys.stdin.isatty()
        signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
        with closing(self._asker):
            name = self._load(self._query)
            if interactive:
                say(f"Chatting with {name}. /help lists the commands, and Ctrl-D leaves.", "dim")
            for line in filter(None, map(str.strip, self._typed() if interactive else _piped())):
                if line in ("/exit", "/quit", "/bye"):
                    return
                try:
                    self._take(line)
                except (KeyboardInterrupt, LskError) as error:
                    if not interactive:
                        raise
                    say(f"Error: {error}", "red") if isinstance(error, LskError) else say("Stopped.", "dim")
                if interactive:
                    say("")

    def _take(self, line: str) -> None:
        if not (command := _COMMAND.fullmatch(line)):
            query = replace(self._query, question=line)
            turn = narrate(self._asker.ask(query), query, verbose=self._verbose)
            self._query = replace(self._query, conversation=turn.conversation)
            return
        actions: dict[str, Callable[[str], None]] = {
            "/languages": self._languages,
            "/language": self._languages,
            "/why": self._why,
            "/new": self._new,
            "/model": self._model,
            "/help": _help,
            "/?": _help,
        }
        if command[1] not in actions:
            raise LskError(f"There is no command {command[1]}.", "/help lists them.")
        actions[command[1]](command[2] or "")

    def _earlier(self) -> list[turns.Turn]:
        return turns.conversation(self._ws, self._query.conversation) if self._query.conversation else []

    def _load(self, query: Query) -> str:
        """The weights load while the user types."""
        query = replace(query, model=model_for(self._ws, query, self._earlier()))
        name = drive(self._asker.load(query)).name
        self._query = query
        return name

    def _languages(self, names: str) -> None:
        codes = parse_list(names) if names else ()
        self._query = replace(self._query, languages=codes)
        say(f"Asking in {', '.join(map(name_of, codes))}." if codes else "No language is forced.", "dim")

    def _why(self, _: str) -> None:
        if not (earlier := self._earlier()):
            raise LskError("Nothing has been asked in this conversation.")
        explain(earlier[-1].decision)
        for reply in earlier[-1].replies:
            if not reply.plain or reply.language != earlier[-1].asked_in:
                show(f"\nIn {name_of(reply.language)}", "bold")
                show(reply.question, "dim")
                show((reply.opener + reply.reasoning).strip())

    def _new(self, _: str) -> None:
        self._query = replace(self._query, conversation=None)
        say("A new conversation.", "dim")

    def _model(self, name: str) -> None:
        say(f"The model is {self._load(replace(self._query, model=name or self._query.model))}.", "dim")

    def _typed(self) -> Iterator[str]:
        """The line history is the store's, so a conversation that is forgotten there leaves no copy."""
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


def _help(_: str) -> None:
    for command, meaning in COMMANDS.items():
        say(f"{command:12}{meaning}")
    say(KEYS, "dim")
