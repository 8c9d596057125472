"""How questions are asked: the model, the map, the method and the translator."""

from dataclasses import replace

from textual.app import ComposeResult
from textual.content import Content

from lsk_tui.languages import registry
from lsk_tui.text import plural
from lsk_tui.tui.safe import line
from lsk_tui.tui.widgets.forms import (
    Choice,
    Form,
    field,
    language_names,
    model_choice,
    tick_field,
    translator_choice,
    typed_field,
)
from lsk_tui.workflows.ask.query import Query
from lsk_tui.workflows.inventory import Inventory

METHODS = [
    ("auto: one language, the map's choice", "auto"),
    ("cascade: more until one answer leads", "cascade"),
]


class AskForm(Form[Query]):
    def __init__(self, inventory: Inventory, query: Query) -> None:
        super().__init__("How to ask", "Apply")
        self._inventory, self._usual = inventory, query

    def fields(self) -> ComposeResult:
        query, inventory = self._usual, self._inventory
        maps = [("the model's nearest, if it has one", "")]
        maps += [(f"{it.name} ({plural(it.questions, 'question')})", it.name) for it in inventory.maps]
        sources = [("recognise it", ""), *((registry.name_of(code), code) for code in registry.codes())]
        yield field("Model", model_choice(inventory, query.model or ""))
        yield field("Map", Choice("map", "Map", maps, query.map or "", "The path of a map file."))
        yield field("Method", Choice("method", "Method", METHODS, query.method))
        yield field("I write in", Choice("source", "Your language", sources, query.asked_in or ""))
        yield field("Translator", translator_choice(inventory, query.translator or ""))
        yield tick_field("Reasoning", "think", "Reason before answering", query.reasoning)
        yield tick_field("Thinking", "thinking", "Use the model's own thinking block", query.thinking)
        yield typed_field("System", "system", query.system, "a system prompt")
        yield typed_field("Max tokens", "tokens", query.max_tokens, "enough for a whole reply")
        yield typed_field("Servers", "servers", " ".join(query.servers), "OpenAI-compatible URLs")

    def submit(self) -> None:
        query = replace(
            self._usual,
            model=self.text("model"),
            map=self.text("map") or None,
            method="cascade" if self.text("method") == "cascade" else "auto",
            asked_in=self.text("source") or None,
            translator=self.text("translator"),
            reasoning=self.ticked("think"),
            thinking=self.ticked("thinking"),
            system=self.text("system") or None,
            max_tokens=self.number("tokens", "Max tokens"),
            servers=tuple(self.text("servers").replace(",", " ").split()),
        )
        self.dismiss(query)


def settings_line(query: Query) -> Content:
    parts = [("model", query.model or "none on disk")]
    if query.languages:
        parts.append(("in", language_names(query.languages)))
    else:
        parts += [("map", query.map or "nearest"), ("method", query.method)]
    if not query.reasoning:
        parts.append(("reasoning", "off"))
    parts += [(name, "on") for name in ("thinking", "system") if getattr(query, name)]
    if query.translator not in ("auto", "argos"):
        parts.append(("translator", query.translator or ""))
    return Content("   ").join(Content.assemble((f"{name} ", "dim"), line(value)) for name, value in parts)
