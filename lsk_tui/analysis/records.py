"""What the findings hold.

Shares run from 0 to 1, intervals are 95% intervals, and languages are codes.
"""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal, TypeAlias

from lsk_tui.conditions import Conditions
from lsk_tui.records import Difference, Estimate

Standing: TypeAlias = Literal["weaker", "stronger", "level", "unclear"]
Action: TypeAlias = Literal[
    "add-languages",
    "add-source",
    "raise-budget",
    "read-unanswered",
    "explain",
    "read",
    "more-questions",
    "ask",
]


@dataclass(frozen=True)
class Gap(Difference):
    """A language less the source language, on the `questions` that both have.

    `wrong`, `unanswered` and `cut_off` add up to it. The interval is this language's own; `adjusted_p`
    and `standing` allow for the number of languages.
    """

    questions: int
    accuracy: float
    source_accuracy: float
    wrong: float
    unanswered: float
    cut_off: float
    adjusted_p: float = 1.0
    standing: Standing = "unclear"


@dataclass(frozen=True)
class Consistency:
    """How often a language answers as the source language does, on `questions` that both answered.

    `expected` is what two independent languages of their accuracies would reach, and `kappa` the share
    of the way from there to full agreement. Short answers agree when both are right or both are wrong.
    """

    questions: int
    same: float
    expected: float
    kappa: float | None


@dataclass(frozen=True)
class Calibration:
    """The mean probability of the given answers, its `excess` over their accuracy, and the binned `error`."""

    questions: int
    confidence: float
    excess: Difference
    error: float


@dataclass(frozen=True)
class Group:
    """The questions with one value of a field. `estimate` is of the breakdown's measure.

    `shrunk` is that estimate pulled toward the whole by how unsure it is, and None in a group too small to
    rank. `stands_out` allows for the number of groups. `gaps` are by language, where asked for.
    """

    name: str
    questions: int
    accuracy: float
    estimate: Estimate
    shrunk: float | None
    stands_out: bool
    gaps: dict[str, Difference]


@dataclass(frozen=True)
class Breakdown:
    """Groups, worst first. The measure is the mean gap of the other languages, or else the accuracy."""

    measure: Literal["gap", "accuracy"]
    overall: float
    groups: tuple[Group, ...]
    unlabelled: int
    asked: bool

    @property
    def ranked(self) -> list[Group]:
        return [group for group in self.groups if group.shrunk is not None]


@dataclass(frozen=True)
class Step:
    """Something to do next. `questions` is the size of run that would settle what is open."""

    action: Action
    language: str | None = None
    questions: int | None = None


@dataclass(frozen=True)
class Savings:
    """The `calls` of an adaptive run, beside the cells of the `whole` matrix.

    `skipped` counts the training questions that an early stop left unasked; None until the run is over.
    """

    calls: int
    whole: int
    skipped: int | None


@dataclass(frozen=True)
class Guessing:
    """The best of so many `languages`, when it cannot be told from `chance` or is clearly `below` it."""

    language: str
    languages: int
    questions: int
    accuracy: float
    chance: float
    below: bool


@dataclass(frozen=True)
class Findings:
    """What a run shows before any routing.

    `accuracy` and `asked` are of each language's own questions, so only `gaps` compare languages. `chance`
    is None for short answers. `fields` are those that `by` could hold. `stale` counts, by language, the
    answers to a translation that has since been replaced. `unsound` is as in `LanguageResult`.
    `suspect_keys` counts the questions to which every language confidently gave the same other answer.
    The demo's keys are Unicode's, and are not doubted.
    `machine_translated` says for each such language whether a judge checked the meaning.
    Of an `adaptive` run, only the full rows count.
    """

    run_id: int
    dataset: str
    model: str
    conditions: Conditions
    source: str
    questions: int
    chance: float | None
    accuracy: dict[str, Estimate]
    asked: dict[str, int]
    gaps: dict[str, Gap]
    consistency: dict[str, Consistency]
    calibration: dict[str, Calibration]
    by: dict[str, Breakdown]
    fields: tuple[str, ...]
    steps: tuple[Step, ...]
    stale: dict[str, int]
    unsound: dict[str, dict[str, float]]
    adaptive: Savings | None = None
    guessing: Guessing | None = None
    suspect_keys: int = 0
    machine_translated: dict[str, bool] = field(default_factory=dict)

    @property
    def recorded(self) -> bool:
        return self.conditions.source == "imported"

    @property
    def scoring(self) -> dict[str, Any]:
        """How choices were read and ordered, as far as the run says."""
        return self.conditions.model_dump(include={"scoring", "pilot", "order_seed"}, exclude_unset=True)

    def to_json(self) -> dict[str, Any]:
        """The two fields that the findings give to the report record."""
        names = ("value", "low", "high", "questions")
        gaps = {code: {name: getattr(gap, name) for name in names} for code, gap in self.gaps.items()}
        findings = {name: value for name, value in asdict(self).items() if name != "guessing"}
        conditions = findings["conditions"] = self.conditions.model_dump(mode="json")
        findings |= {name: conditions[name] for name in ("reasoning", "reason_in", "english_instruction")}
        findings |= {"recorded": self.recorded, "scoring": self.scoring}
        return {"gaps": gaps, "findings": findings}


@dataclass(frozen=True)
class ModelGap(Difference):
    """Run `run` less run `other` in a language, or over all that they share where `language` is None."""

    run: int
    other: int
    language: str | None
    questions: int
    adjusted_p: float = 1.0


@dataclass(frozen=True)
class ModelTable:
    """Runs on one dataset. `accuracy` is by run and language, on the `questions` that all runs have in it."""

    accuracy: dict[int, dict[str, Estimate]]
    questions: dict[str, int]
    differences: tuple[ModelGap, ...]
