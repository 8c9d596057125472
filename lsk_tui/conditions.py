"""How a run is asked, which questions it takes and how far it is, as typed values."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from lsk_tui.errors import LskError
from lsk_tui.languages.registry import name_of
from lsk_tui.records import ENGLISH
from lsk_tui.settings import Strict
from lsk_tui.text import plural

Protocol = Literal["lsk", "paper"]
# Only a run that has not begun is `auto`. Questions without choices are always `short`.
Scoring = Literal["auto", "letter", "text", "short"]


class AskingOptions(Strict):
    """What a user chooses about how a model is asked. Each of these can change a score."""

    reasoning: bool = True
    thinking: bool = False
    scoring: Scoring = "auto"
    reason_in: str | None = None
    protocol: Protocol = "lsk"
    max_tokens: int | None = Field(default=None, ge=1, strict=True)

    def check_thinking(self) -> None:
        if self.thinking and not self.reasoning:
            raise LskError(
                "A model cannot think without reasoning.", "Leave out --thinking or --no-reasoning."
            )

    def options(self) -> dict[str, Any]:
        """The chosen options by name, to ask something else in the same way."""
        return self.model_dump(include=set(AskingOptions.model_fields))

    def describe(self) -> str:
        """The options in words, such as "with reasoning in English, scored by text"."""
        style = "thinking" if self.thinking else "with reasoning" if self.reasoning else "without reasoning"
        if self.reason_in:
            style += f"{' in' if self.reasoning else ', instructed in'} {name_of(self.reason_in)}"
        if self.scoring == "text":
            style += ", scored by text"
        if self.protocol == "paper":
            style += ", the paper's protocol"
        return style


class PilotResult(Strict):
    """The share of a pilot's training cells that was right under each scoring."""

    cells: int
    letter: float
    text: float


class Conditions(AskingOptions):
    """How answers were really obtained: the user's options, and all that was settled from them.

    `source` is the kind of engine, or "imported". `budgets` (tokens for a reply) and `translators` are by
    language. `order_seed` is set if the choices were reordered. The languages in `english_instruction` had
    no language file. A `plain` question is put to the model as it was typed, with no instruction.
    `reasoning_stated` is what the user said of imported answers.

    Map files and turns store these, so a new field needs a default that is true of the older ones.
    """

    model_config = ConfigDict(extra="ignore")

    scoring: Scoring = "letter"
    source: str = ""
    readout: str = ""
    prompt_version: str = ""
    budgets: dict[str, int] = Field(default_factory=dict)
    translators: dict[str, str] = Field(default_factory=dict)
    order_seed: int | None = None
    pilot: PilotResult | None = None
    english_instruction: tuple[str, ...] = ()
    plain: bool = False
    reasoning_stated: bool | None = None

    @property
    def chat_only(self) -> bool:
        """Whether a server was asked in a way that cannot score choices by their text."""
        return self.source == "server" and not self.readout.startswith("logits")

    def differences(self, other: "Conditions") -> dict[str, tuple[object, object]]:
        """Everything but the model that could make two runs' scores differ, with this value and the other.

        Budgets are left out, because they follow from the options and the model's tokenizer.
        """
        names = [*AskingOptions.model_fields, "readout", "order_seed"]
        if not (self.reasoning and other.reasoning):
            names = [name for name in names if name not in ("thinking", "max_tokens")]
        if self.budgets.keys() == other.budgets.keys():  # the version is a digest over a run's languages
            names.append("prompt_version")
        pairs = {name: (getattr(self, name), getattr(other, name)) for name in names}
        shared = sorted(self.translators.keys() & other.translators.keys())
        pairs["translators"] = (
            [self.translators[it] for it in shared],
            [other.translators[it] for it in shared],
        )
        return {name: (own, others) for name, (own, others) in pairs.items() if own != others}

    def describe_scoring(self) -> str:
        """A sentence on how choices were read, and why."""
        how = "Scored by letter"
        if self.scoring == "text":
            how = "Scored by the choices' text, except where a question needs its list"
        if self.pilot and self.pilot.cells:
            how += (
                f": a pilot got {self.pilot.text:.0%} by text and {self.pilot.letter:.0%} by letter "
                f"on {plural(self.pilot.cells, 'training cell')}"
            )
        return f"{how}."


_DIFFERENCES = {
    "reasoning": "only one of them reasoned",
    "thinking": "only one of them used its thinking block",
    "scoring": "one was scored by {} and the other by {}",
    "reason_in": "they reasoned in different languages",
    "protocol": "only one of them followed the paper's protocol",
    "max_tokens": "their replies had different token limits",
    "readout": "their answers were read in different ways ({} and {})",
    "order_seed": "their choices were listed in different orders",
    "prompt_version": "their instructions were worded differently",
    "translators": "their questions came from different translators",
    "judge": "their short answers were not checked by the same judge",
    "wordings": "{:,} of their questions were translated differently",
}


def describe_differences(differences: Mapping[str, tuple[object, object]]) -> str:
    """A clause that says how two runs were asked differently."""
    clauses = (
        _DIFFERENCES.get(name, f"they differ in {name}").format(*pair) for name, pair in differences.items()
    )
    return ", and ".join(clauses)


class Control(Strict):
    """What makes a run one of `lsk explain`'s, on questions that exist in `language` and in `source`.

    `translators` are the versions that translate back.
    """

    kind: Literal["baseline", "noise", "reasoning", "understanding", "translation", "names"]
    language: str
    source: str
    translators: tuple[str, ...] = ()


def control_name(kind: str, reasoning: bool) -> str:
    """What a control is called. Without reasoning, the reasoning control alters only an instruction."""
    return "instruction" if kind == "reasoning" and not reasoning else kind


class Sample(Strict):
    """Which questions a run takes, and in which languages. `languages` may end in `LOCAL`."""

    languages: tuple[str, ...] = ()
    limit: int | None = Field(default=None, ge=1)
    test: int | None = Field(default=None, ge=1)  # how many of `limit` are test questions
    adaptive: bool = False
    embedder: str | None = None  # the one that an adaptive run chooses its cells by
    control: Control | None = None


class RunProgress(Strict):
    """The cells that a run is to have in each language, where that is not one for every question.

    An adaptive run also records the size of the `whole` matrix and, once it is over, how many training
    questions it `skipped` by stopping early.
    """

    cells: dict[str, int] = Field(default_factory=dict)
    whole: int | None = None
    skipped: int | None = None


class RunFields:
    """A run's typed fields. They are stored as one flat JSON object, `settings`, which only this reads."""

    if TYPE_CHECKING:  # the table and the record each declare these as their own fields
        id: int
        model: str
        languages: list[str]
        planned: int
        settings: dict[str, Any]

    @property
    def conditions(self) -> Conditions:
        columns = ("reasoning", "protocol", "source", "readout", "prompt_version", "translators")
        return Conditions.model_validate(self.settings | {name: getattr(self, name) for name in columns})

    @property
    def sample(self) -> Sample:
        return Sample.model_validate(self.settings, extra="ignore")

    @property
    def progress(self) -> RunProgress:
        return RunProgress.model_validate(self.settings, extra="ignore")

    @property
    def source_language(self) -> str:
        return str(self.settings.get("source_language", ENGLISH))

    @property
    def model_as_named(self) -> str:
        """The name or path by which the user gave the model."""
        return str(self.settings.get("model", self.model))

    @property
    def short(self) -> bool:
        """Whether its questions have short answers."""
        return self.conditions.scoring == "short"

    @property
    def cells(self) -> dict[str, int]:
        """How many questions it is to ask in each language."""
        recorded = self.progress.cells
        return {code: recorded.get(code, self.planned) for code in self.languages}

    @property
    def control_label(self) -> str | None:
        """Which control of `lsk explain` the run is, such as "noise control", if it is one."""
        control = self.sample.control
        return f"{control_name(control.kind, self.conditions.reasoning)} control" if control else None

    def describe(self) -> str:
        """The run in words, such as "granite in 2 languages, with reasoning"."""
        parts = [f"{self.model} in {plural(len(self.languages), 'language')}", self.conditions.describe()]
        if control := self.control_label:
            parts.append(f"as the {control}")
        if self.sample.adaptive:
            parts.append("adaptive")
        return ", ".join(parts)

    def settings_with(self, *parts: BaseModel) -> dict[str, Any]:
        """The settings to store, with the fields that were given to each of these parts."""
        settings = dict(self.settings)
        for part in parts:
            settings |= part.model_dump(mode="json", exclude_unset=True)
        return settings
