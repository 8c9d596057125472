"""How a new question is asked: its conditions, and its language where no map routes it."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from lsk_tui.conditions import AskingOptions, Conditions
from lsk_tui.events import Job
from lsk_tui.languages.registry import name_of
from lsk_tui.records import ENGLISH, SHORT
from lsk_tui.workflows.ask.query import Query
from lsk_tui.workflows.ask.turns import Confidence, Decision, Turn, TurnReply
from lsk_tui.workflows.ask.wordings import Versions

if TYPE_CHECKING:
    from lsk_tui.analysis.routing.language_map import LanguageMap


def usual_conditions(query: Query) -> Conditions:
    """The conditions without a map. An open question is plain, unless several languages are compared."""
    plain = not query.choices and query.reasoning and len(query.languages) < 2
    return Conditions(
        plain=plain, reasoning=query.reasoning, thinking=query.thinking, max_tokens=query.max_tokens
    )


def as_measured(query: Query, guide: "LanguageMap", *, own: bool, as_typed: bool) -> Conditions:
    """The conditions for a question that this map routes. It is the model's `own` if that file answered it.

    A map of choices has measured no open question: one that it leaves in its language stays plain.
    """
    usual, measured = usual_conditions(query), guide.origin.measured
    alike = guide.origin.short != bool(query.choices)
    if not (alike or query.choices) and (as_typed or usual.plain):
        return usual
    reasoning = query.reasoning and (measured.reasoning or query.thinking or not alike)
    same = own and alike and reasoning == measured.reasoning
    return usual.but(
        plain=False,
        reasoning=reasoning,
        scoring=measured.scoring,
        reason_in=measured.reason_in,
        thinking=query.thinking or (measured.thinking and same),
        budgets=measured.budgets if same and not (query.max_tokens or query.thinking) else {},
    )


def confidence_in(
    chosen: TurnReply,
    replies: Sequence[TurnReply],
    how: Conditions,
    guide: "LanguageMap",
    model: Collection[str],
) -> Confidence | None:
    """How often such an answer was right, if the map was calibrated on this `model` under like conditions."""
    from lsk_tui.analysis.routing.confidence import Vote

    if not (guide.calibration and guide.origin.model_id in model):
        return None
    if how.differences(guide.origin.measured).keys() & set(AskingOptions.model_fields) - {"max_tokens"}:
        return None
    votes = [
        Vote(it.language, it.letter, it.probabilities[it.letter])
        for it in replies
        if it.letter and it.letter in it.probabilities
    ]
    if SHORT in chosen.probabilities and guide.origin.short:
        value = guide.calibration.of_short_answer(chosen.language, chosen.probabilities[SHORT])
    elif chosen.letter and chosen.letter in chosen.probabilities and not guide.origin.short:
        value = guide.calibration.confidence(votes, len(chosen.choices), chosen.letter)
    else:
        return None
    return None if value is None else Confidence(value=value, dataset=guide.origin.dataset)


def follow_up(last: Turn, versions: Versions) -> Decision:
    """The decision for a follow-up: a translated conversation stays so, and any other goes as typed."""
    language = last.reply.language
    if language == last.asked_in or not versions.reaches(language):
        return Decision(languages=(versions.source,), reason="A follow-up is asked as it was typed.")
    return Decision(
        languages=(language,),
        reason="A follow-up stays in its conversation's language.",
        notice=_moved(versions, language, ", as before"),
    )


def unrouted(versions: Versions, why: str, usual: str = ENGLISH, map: str | None = None) -> Job[Decision]:
    """Decide without a map: an open question goes as typed, and choices in the `usual` language."""
    if not versions.wording.choices:
        return Decision(
            languages=(versions.source,), reason=f"{why}, so it is asked as it was typed.", map=map
        )
    code = (
        usual
        if versions.reaches(usual, borrowing=False) and (yield from versions.get(usual))
        else versions.source
    )
    reason = f"{why}, so it is answered in {name_of(code)}."
    return Decision(languages=(code,), reason=reason, map=map, notice=_moved(versions, code))


def unreadable(versions: Versions, needed: Sequence[str]) -> Decision:
    """The decision for a question that cannot be put into any of the maps' source languages."""
    source, target = name_of(versions.source), name_of(needed[0])
    remedy = versions.remedy(needed)
    reason = (
        f"The question is in {source} and could not be put into {target}, which routing needs{remedy}, "
        f"so it is answered in {source}."
    )
    notice = f"Not routed, since it could not be put into {target}{remedy}."
    return Decision(languages=(versions.source,), reason=reason, notice=notice)


def _moved(versions: Versions, code: str, why: str = "") -> str:
    return "" if code == versions.source else f"Asked in {name_of(code)}{why}."
