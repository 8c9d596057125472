"""Setting up a run."""

from collections.abc import Callable, Mapping
from typing import cast

from textual.app import ComposeResult
from textual.widgets import Static

from lsk_tui.conditions import Scoring
from lsk_tui.errors import LskError
from lsk_tui.languages import registry
from lsk_tui.progress import duration
from lsk_tui.records import ENGLISH, LOCAL
from lsk_tui.text import plural
from lsk_tui.tui.runs.estimate import EstimateDialog
from lsk_tui.tui.widgets.forms import (
    Choice,
    Form,
    LanguagePicker,
    field,
    language_names,
    language_remarks,
    model_choice,
    tick_field,
    translator_choice,
    typed_field,
)
from lsk_tui.workflows.inventory import Inventory
from lsk_tui.workflows.spec import RunSpec, languages_for, parse_duration
from lsk_tui.workflows.workspace import Workspace

FIRST_SIZE = 200
SCORINGS = [("as a short pilot finds better", "auto"), ("by letter", "letter"), ("by text", "text")]
FIRST_LANGUAGES = (ENGLISH, "de", "es")


def first_spec(ws: Workspace, inventory: Inventory, dataset: str) -> RunSpec:
    """A modest run that, where it can, needs no download."""
    shipped = {code for it in inventory.datasets if it.name == dataset for code in it.translations}
    at_hand = (
        ENGLISH,
        *(code for code in registry.codes()[1:] if code in shipped or not inventory.lacking(code)),
    )
    usual = at_hand if len(at_hand) > 1 else FIRST_LANGUAGES
    foreign = any(it.name == dataset and it.language != ENGLISH for it in inventory.datasets)
    return RunSpec(
        dataset=dataset,
        model=ws.settings.model or inventory.models[0].name,
        languages=languages_for(ws, None, dataset) if ws.settings.languages or foreign else usual,
        limit=FIRST_SIZE,
        translator=ws.settings.translator,
    )


class _Languages(Choice):
    def __init__(self, codes: tuple[str, ...], remarks: Callable[[], Mapping[str, str]]) -> None:
        super().__init__("languages", "Languages", (), ",".join(codes))
        self._remarks = remarks

    def describe(self) -> str:
        return language_names(self.value.split(",")) if self.value else "none"

    def action_choose(self) -> None:
        message = "Each question is asked in every language that you tick."
        picker = LanguagePicker(message, self.value.split(","), self._remarks())
        self.app.push_screen(picker, lambda codes: self.take(None if codes is None else ",".join(codes)))


class RunForm(Form[RunSpec]):
    """Gives the run to start, once its estimate has been seen."""

    def __init__(self, inventory: Inventory, spec: RunSpec) -> None:
        super().__init__("New run", "Estimate")
        self._inventory, self._spec = inventory, spec

    def fields(self) -> ComposeResult:
        spec, inventory = self._spec, self._inventory
        datasets = [(f"{it.name} ({plural(it.questions, 'question')})", it.name) for it in inventory.datasets]
        yield field("Questions", Choice("dataset", "Questions", datasets, spec.dataset))
        yield field("Model", model_choice(inventory, spec.model))
        yield field("Languages", _Languages(spec.languages, self._remarks))
        yield field("Translator", translator_choice(inventory, spec.translator))
        yield typed_field("Size", "limit", spec.limit, "all questions; a larger size later extends the run")
        yield tick_field("Reasoning", "think", "Reason before answering", spec.reasoning)
        yield Static("Optional", classes="heading")
        yield typed_field("Time limit", "time", spec.seconds and duration(spec.seconds), "such as 30m")
        yield tick_field("Adaptive", "adaptive", "Ask only what can change the map", spec.adaptive)
        yield typed_field("Max tokens", "tokens", spec.max_tokens, "512 for English, scaled by language")
        yield field("Scoring", Choice("scoring", "Scoring", SCORINGS, spec.scoring))
        yield tick_field("Thinking", "thinking", "Use the model's own thinking block", spec.thinking)
        yield typed_field("Reason in", "reason-in", spec.reason_in, "the question's language, or such as en")
        yield typed_field("Judge", "judge", spec.judge, "a model that checks translations and short answers")
        yield typed_field("Servers", "servers", " ".join(spec.servers), "OpenAI-compatible URLs")
        yield tick_field("llm-selected", "picks", "Also let the model pick a language", spec.llm_selected)

    def _remarks(self) -> dict[str, str]:
        remarks = language_remarks(self._inventory, self.text("translator"), self.text("dataset"))
        return remarks | {LOCAL: "the language of each question's place"}

    def submit(self) -> None:
        if not self.text("languages"):
            raise LskError("No language is chosen.", "Tick two or more under Languages.")
        spec = RunSpec(
            dataset=self.text("dataset"),
            model=self.text("model"),
            languages=tuple(self.text("languages").split(",")),
            translator=self.text("translator"),
            judge=self.text("judge") or None,
            limit=self.number("limit", "Size"),
            reasoning=self.ticked("think"),
            scoring=cast(Scoring, self.text("scoring")),
            thinking=self.ticked("thinking"),
            reason_in=self.text("reason-in"),
            seconds=parse_duration(self.text("time")) if self.text("time") else None,
            max_tokens=self.number("tokens", "Max tokens"),
            servers=tuple(self.text("servers").replace(",", " ").split()),
            llm_selected=self.ticked("picks"),
            adaptive=self.ticked("adaptive"),
        )
        self.app.push_screen(EstimateDialog(self._inventory, spec), self._estimated)

    def _estimated(self, spec: RunSpec | None) -> None:
        if spec:
            self.dismiss(spec)
