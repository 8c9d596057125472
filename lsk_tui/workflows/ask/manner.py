"""How a question is put to the model: plainly, or as a map's answers were measured."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

from lsk_tui.workflows.ask.query import Query
from lsk_tui.workflows.ask.turns import Confidence, Reply

if TYPE_CHECKING:
    from lsk_tui.analysis.routing.language_map import LanguageMap


@dataclass(frozen=True)
class Manner:
    """A `plain` question has no instruction, and the reply is its answer. Other open ones get an answer line.

    `budgets` are the tokens for a reply, in the languages where a map has fixed them.
    """

    plain: bool
    reasoning: bool
    max_tokens: int | None
    scoring: Literal["letter", "text"] = "letter"
    thinking: bool = False
    reason_in: str | None = None
    budgets: Mapping[str, int] = field(default_factory=dict)


def usual_manner(query: Query) -> Manner:
    """Several languages are asked for short answers, which can be compared."""
    plain = not query.choices and query.reasoning and len(query.languages) < 2
    return Manner(plain, query.reasoning, query.max_tokens)


def scored_as(manner: Manner, guide: "LanguageMap") -> Manner:
    """For choices that no map routes: a map still knows how this model's choices are best read."""
    conditions = guide.origin.conditions
    return replace(manner, scoring=conditions.scoring) if conditions else manner


def as_measured(query: Query, guide: "LanguageMap", *, own: bool, as_typed: bool) -> Manner:
    """For a question that this map routes. It is the model's `own` if that very file gave its answers.

    A map of choices has measured no open question: one that it leaves in its language stays plain.
    """
    manner, origin = usual_manner(query), guide.origin
    alike = origin.short != bool(query.choices)
    if not (alike or query.choices) and as_typed:
        return manner
    reasoning = query.reasoning and (origin.reasoning or not alike)
    manner = replace(manner, plain=manner.plain and not alike, reasoning=reasoning)
    if not (conditions := origin.conditions) or manner.plain:
        return manner
    same = own and alike and reasoning == origin.reasoning
    return replace(
        manner,
        scoring=conditions.scoring,
        reason_in=conditions.reason_in,
        thinking=conditions.thinking and same,
        budgets=conditions.budgets if same and not query.max_tokens else {},
    )


def confidence_in(
    letter: str | None, replies: Sequence[Reply], manner: Manner, guide: "LanguageMap", model: Collection[str]
) -> Confidence | None:
    """None unless this map was calibrated on this `model`, by any of its names, asked in this manner."""
    from lsk_tui.analysis.routing.confidence import Vote
    from lsk_tui.analysis.routing.language_map import Conditions

    origin, conditions = guide.origin, guide.origin.conditions or Conditions()
    measured = origin.reasoning, conditions.scoring, conditions.thinking, conditions.reason_in
    if not (letter and guide.calibration and origin.model_id in model):
        return None
    if measured != (manner.reasoning, manner.scoring, manner.thinking, manner.reason_in):
        return None
    votes = [
        Vote(it.language, it.letter, it.probabilities[it.letter])
        for it in replies
        if it.letter and it.letter in it.probabilities
    ]
    if letter not in (vote.letter for vote in votes):
        return None
    value = guide.calibration.confidence(votes, len(replies[0].choices), letter)
    return None if value is None else Confidence(value=value, dataset=origin.dataset)
