"""Asking new questions."""

import select
import sys
from contextlib import suppress
from dataclasses import dataclass, replace
from io import UnsupportedOperation
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from lsk_tui.cli.commands import Commands
from lsk_tui.cli.options import EngineWs, Json, Model, NoReasoning, Servers, Thinking, Translator, Ws
from lsk_tui.cli.output import drive, say, write_json
from lsk_tui.errors import LskError

if TYPE_CHECKING:
    from lsk_tui.workflows.ask.query import Query

app = Commands()

PIPE_SECONDS = 0.5


@dataclass(frozen=True)
class AskOptions:
    """What `lsk ask` and `lsk chat` share."""

    model: Model = None
    map_name: Annotated[
        str | None, Option("--map", metavar="NAME|FILE", help="Default: this model's nearest map.")
    ] = None
    languages: Annotated[
        list[str] | None,
        Option(
            "--language", "--languages", "-l", help="Force a language, or compare several: de or en,de,ja."
        ),
    ] = None
    asked_in: Annotated[
        str | None,
        Option("--from", metavar="LANGUAGE", help="The question's language, if it is misread."),
    ] = None
    follow_up: Annotated[bool, Option("--continue", help="Follow up on the last question.")] = False
    verbose: Annotated[
        bool, Option("--verbose", "-v", help="Also print the language, why, and the reasoning.")
    ] = False
    translator: Translator = None
    max_tokens: Annotated[
        int | None,
        Option(min=1, help="A cap on each reply. Default: 2,048, or as in a run for an instructed one."),
    ] = None
    no_reasoning: NoReasoning = False
    thinking: Thinking = False
    system: Annotated[str | None, Option("--system", "-s", metavar="TEXT", help="A system prompt.")] = None
    servers: Servers = None

    def query(self, ws: Ws) -> "Query":
        """The query that these options make, with no question yet."""
        from lsk_tui.languages.codes import parse_list, require_code
        from lsk_tui.workflows.ask.query import Query
        from lsk_tui.workflows.ask.turns import history

        last = history(ws, 1) if self.follow_up else []
        if self.follow_up and not last:
            raise LskError("There is no earlier question to follow up on.", "Leave out --continue.")
        return Query(
            question="",
            model=self.model,
            map=self.map_name,
            languages=parse_list(",".join(self.languages)) if self.languages else (),
            asked_in=require_code(self.asked_in) if self.asked_in else None,
            conversation=last[0].conversation if last else None,
            translator=self.translator,
            reasoning=not self.no_reasoning,
            max_tokens=self.max_tokens,
            thinking=self.thinking,
            system=self.system,
            servers=tuple(self.servers or ()),
        )


@app.command()
def ask(
    ws: EngineWs,
    options: AskOptions,
    *,
    question: Annotated[
        str,
        Argument(metavar="QUESTION", help="In any language. Piped text goes with it; - is stdin alone."),
    ],
    choices: Annotated[
        list[str] | None, Option("--choice", "-c", help="One choice; give none, or 2 to 10.")
    ] = None,
    method: Annotated[
        Literal["auto", "cascade"], "`cascade` asks more languages until one answer leads safely."
    ] = "auto",
    wait: Annotated[bool, "Wait for piped text, however slow it is."] = False,
    as_json: Json = False,
) -> None:
    """Answer a question, in the language that serves it best if a map knows one."""
    from lsk_tui.cli.ask_text import narrate
    from lsk_tui.workflows.ask.asking import ask_once
    from lsk_tui.workflows.ask.query import MAX_CHARACTERS

    piped = sys.stdin.read(MAX_CHARACTERS + 2) if wait or question == "-" or _has_input() else ""
    text, notes = (piped, "") if question == "-" else (question, piped)
    query = replace(
        options.query(ws), question=text, notes=notes, choices=tuple(choices or ()), method=method
    )
    if as_json:
        write_json(drive(ask_once(ws, query)).to_json())
    else:
        narrate(ask_once(ws, query), query, verbose=options.verbose)


def _has_input() -> bool:
    """Whether something was piped in. A script may leave stdin open and idle, which must not block."""
    if sys.stdin is None or sys.stdin.isatty():
        return False
    with suppress(UnsupportedOperation):  # it is no file of the system, and is read as it is
        if not select.select([sys.stdin], [], [], PIPE_SECONDS)[0]:
            say("Nothing has been piped in yet, so the question is asked alone. --wait waits for it.", "dim")
            return False
    return True


@app.command()
def chat(ws: EngineWs, options: AskOptions) -> None:
    """Hold a conversation, with the model kept loaded. /help lists its commands."""
    from lsk_tui.cli.ask_text import Conversation

    Conversation(ws, options.query(ws), verbose=options.verbose).hold()
