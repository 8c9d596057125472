"""What the controls of `lsk explain` recover or lose, and the cause that this points to."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, TypeAlias

from lsk_tui.analysis import statistics
from lsk_tui.analysis.gaps.answers import NOTABLE, Answers, questions_to_find
from lsk_tui.records import Difference, Estimate

Cause: TypeAlias = Literal[
    "stronger",  # the language is ahead
    "no-gap",
    "noise",  # no gap is shown, and as many answers flip within the source language
    "fragile",  # the source language's lead does not survive the noise control
    "names",  # the model knows the answers, but not what they are called in the language
    "reasoning",
    "understanding",
    "translation",
    "question",  # understanding or translation
    "none",  # no control recovers much
    "unclear",
]
MOST = 0.5  # of a gap
AS_MANY = 0.8
FEWEST_FLIPS = 10


@dataclass(frozen=True)
class ControlResult:
    """One control, on the `questions` of the sample that it could ask.

    `change` is from the language under study, and for `noise` from the source language; `flips` is the share
    of answers that differ from that same one. `remaining` is from the source language. `clear` says that
    the change is more than luck, allowing for the number of controls.
    """

    run_id: int
    questions: int
    accuracy: float
    change: Difference
    remaining: Difference
    flips: Estimate
    clear: bool = False


@dataclass(frozen=True)
class Explanation:
    """What `lsk explain` finds. `gap` is `language` less `source`, and `flips` the share that differs.

    `run_id` is the baseline's. `needed` is about how many questions would tell, where these cannot.
    """

    dataset: str
    model: str
    language: str
    source: str
    reasoning: bool
    run_id: int
    questions: int
    accuracy: float
    source_accuracy: float
    gap: Difference
    flips: Estimate
    controls: dict[str, ControlResult]
    cause: Cause
    needed: int | None
    cautions: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def flips(first: Answers, second: Answers) -> Estimate:
    return statistics.accuracy(~first.agrees(second), first.groups)


def measure(
    own: Answers, source: Answers, controls: Mapping[str, tuple[int, Answers]]
) -> dict[str, ControlResult]:
    """What each control changed. `own` and `source` are paired, and a control needs some of them."""
    found = {}
    for kind, (run_id, answers) in controls.items():
        tried, before = answers.paired(source if kind == "noise" else own)
        if tried.size:
            changes = tried.less(before), tried.less(source.among(tried.ids)), flips(tried, before)
            found[kind] = ControlResult(run_id, tried.size, tried.score, *changes)
    adjusted = statistics.holm({kind: it.change.p_value for kind, it in found.items()})
    return {kind: replace(it, clear=adjusted[kind] < statistics.ALPHA) for kind, it in found.items()}


def clear_gains(controls: Mapping[str, ControlResult]) -> dict[str, float]:
    """How much each control that clearly helps recovers. The noise control is no remedy."""
    clear = {kind: it.change.value for kind, it in controls.items() if it.clear}
    return {kind: gain for kind, gain in clear.items() if kind != "noise" and gain > 0}


def cause_of(
    gap: Difference, flipped: Estimate, questions: int, controls: Mapping[str, ControlResult]
) -> Cause:
    noise, back = controls.get("noise"), controls.get("translation")
    if gap.low > 0:
        return "stronger"
    if gap.high >= 0:
        if gap.low > -NOTABLE:
            return "no-gap"
        many = flipped.value * questions >= FEWEST_FLIPS
        return "noise" if noise and many and noise.flips.value >= AS_MANY * flipped.value else "unclear"
    most = MOST * -gap.value
    if noise and noise.clear and noise.change.value <= -most:
        return "fragile"
    if not (gains := clear_gains(controls)):
        remedies = (it for kind, it in controls.items() if kind != "noise")
        return "none" if all(it.change.high < most for it in remedies) else "unclear"
    if gains.get("names", 0) >= min(most, max(gains.values())):
        return "names"
    if gains.get("reasoning", 0) >= MOST * max(gains.values()):
        return "reasoning"
    if back and back.remaining.high < 0 and back.remaining.value <= -most:
        return "translation"
    if "translation" in gains:
        return "understanding"
    return "question" if "understanding" in gains else "names"


def questions_needed(cause: Cause, gap: Difference, questions: int) -> int | None:
    """How many questions would find a control that recovers half of the gap."""
    if cause not in ("unclear", "noise"):
        return None
    return questions_to_find(max(NOTABLE, MOST * abs(gap.value)), gap, questions)
