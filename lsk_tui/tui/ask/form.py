"""How questions are asked: the model, the map, the method and the translator."""

from dataclasses import replace
from typing import Any

from textual.app import ComposeResult
from textual.content import Content

from lsk_tui.languages import registry
from lsk_tui.text import plural
from lsk_tui.tui.widgets import forms
from lsk_tui.tui.widgets.drawing import line
from lsk_tui.tui.widgets.forms import Choice, Form, Typed, field
from lsk_tui.workflows.ask.query import Query
from lsk_tui.workflows.inventory import Inventory

METHODS = [
    ("auto: ask in the one language that the map chooses", "auto"),
    ("cascade: add languages until one answer leads", "cascade"),
]


class AskForm(Form[Query]):
    """Gives the settings of the questions that follow."""

    def __init__(self, inventory: Inventory, query: Query) -> None:
        super().__init__("How to ask", "Apply")
        self._inventory, self._usual = inventory, query

    def fields(self) -> ComposeResult:
        query, inventory = self._usual, self._inventory
        maps: list[tuple[str, str | None]] = [("automatic: this model's closest map, if it has one", None)]
        maps += [(f"{it.name} ({plural(it.questions, 'question')})", it.name) for it in inventory.maps]
        sources = [
            ("whichever language is detected", None),
            *((registry.name_of(it), it) for it in registry.codes()),
        ]
        auto = "Argos if installed, or else the model itself"
        yield field("Model", forms.model_choice(inventory, query.model or ""))
        yield field("System", Typed("system", query.system, "a system prompt: instructions for every answer"))
        yield field("Map", Choice("map", maps, query.map, "Type the path of a map file."))
        yield field("Method", Choice("method", METHODS, query.method))
        yield field("I write in", Choice("asked_in", sources, query.asked_in))
        yield field("Translator", forms.translator_choice(inventory, query.translator or "auto", auto))
        yield from forms.asking_fields(query)

    def submit(self, values: dict[str, Any]) -> None:
        self.dismiss(replace(self._usual, **values))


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
