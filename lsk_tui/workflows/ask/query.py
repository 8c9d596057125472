"""A question with the way in which it is to be asked, and the model that is meant when none is named."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from lsk_tui.assets import models
from lsk_tui.conditions import AskingOptions, Conditions
from lsk_tui.errors import NOT_UTF8, LskError
from lsk_tui.records import LETTERS, Wording
from lsk_tui.store import turns
from lsk_tui.workflows.ask.turns import Turn
from lsk_tui.workflows.engines import model_name
from lsk_tui.workflows.workspace import Workspace

MAX_CHARACTERS = 100_000


@dataclass(frozen=True)
class Query:
    """A question and how to ask it.

    `languages` forces one or several. With `conversation`, it follows that one's earlier questions.
    `notes` is a text that the question is about, and goes in front of it.
    """

    question: str
    choices: tuple[str, ...] = ()
    model: str | None = None
    map: str | None = None
    languages: tuple[str, ...] = ()
    method: Literal["auto", "cascade"] = "auto"
    asked_in: str | None = None
    conversation: str | None = None
    translator: str | None = None
    reasoning: bool = True
    max_tokens: int | None = None
    servers: tuple[str, ...] = ()
    notes: str = ""
    system: str | None = None
    thinking: bool = False

    @property
    def conditions(self) -> Conditions:
        """The conditions without a map. An open question is plain, unless several languages are compared."""
        plain = not self.choices and self.reasoning and len(self.languages) < 2
        return Conditions(
            plain=plain, reasoning=self.reasoning, thinking=self.thinking, max_tokens=self.max_tokens
        )

    def checked(self) -> Wording:
        text = f"{self.notes.strip()}\n\n{self.question.strip()}".strip()
        wording = Wording(text, tuple(choice.strip() for choice in self.choices))
        typed = "".join([self.notes, self.question.removesuffix("\n"), *self.choices, self.system or ""])
        if len(typed) > MAX_CHARACTERS:
            raise LskError(f"The question is longer than {MAX_CHARACTERS:,} characters.")
        if re.search("[\ud800-\udfff]", typed):  # Python's stand-ins for bytes that it could not decode
            raise LskError(*NOT_UTF8)
        if not wording.question or not all(wording.choices):
            raise LskError("The question, or one of its choices, is empty.")
        if len(wording.choices) == 1 or len(wording.choices) > len(LETTERS):
            raise LskError(
                f"A question has no choices, or 2 to {len(LETTERS)}; this one has {len(wording.choices)}."
            )
        AskingOptions(reasoning=self.reasoning, thinking=self.thinking).check_thinking()
        if self.method == "cascade" and not wording.choices:
            raise LskError(
                "The cascade counts votes for letters, so it needs choices.", "Add some, or use auto."
            )
        return wording


def model_for(ws: Workspace, query: Query, earlier: Sequence[Turn] = ()) -> str:
    """The model to ask. A follow-up goes to its conversation's model."""
    if query.model or not earlier:
        return model_name(ws, query.model or usual_model(ws, query.map))
    last = earlier[-1]
    if query.servers:
        return last.model
    if last.model_source == "":
        raise LskError(f"This conversation is with {last.model} on a server.", "Give --server again.")
    for name in (last.model_source, last.model, ws.settings.model):
        if name and (found := models.find(ws.settings, name)) and found.name == last.model:
            return name
    raise LskError(f"This conversation is with {last.model}, which is no longer found.", "Give --model.")


def usual_model(ws: Workspace, map_name: str | None = None, *, any_on_disk: bool = False) -> str | None:
    """The settings' model, else the named map's, else the one last asked, else the best run's."""
    if ws.settings.model:
        return ws.settings.model
    last = turns.last_model(ws.settings.db)
    found = models.find(ws.settings, last) if last else None
    last = last if found and found.on_disk else None
    if last and not map_name:
        return last

    from lsk_tui.workflows.results.selection import default_model

    return default_model(ws, map_name) or last or default_model(ws, map_name, any_on_disk=any_on_disk)
