"""How a new question is asked: its conditions, and its language where no map routes it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lsk_tui.conditions import AskingOptions, Conditions
from lsk_tui.events import Job
from lsk_tui.inference.requests import Engine
from lsk_tui.languages.registry import name_of
from lsk_tui.records import ENGLISH, SHORT
from lsk_tui.workflows.ask.query import Query
from lsk_tui.workflows.ask.turns import Confidence, Decision, Turn, TurnReply
from lsk_tui.workflows.ask.wordings import Versions

if TYPE_CHECKING:
    from lsk_tui.analysis.routing.language_map import LanguageMap


def as_measured(query: Query, guide: "LanguageMap", engine: Engine, *, as_typed: bool) -> Conditions:
    """The conditions for a question that this map routes. Only the model that made it takes its budgets.

    A map of choices has measured no open question: one that it leaves in its language stays plain.
    """
    usual, measured = query.conditions, guide.origin.measured
    alike = guide.origin.short != bool(query.choices)
    if not (alike or query.choices) and (as_typed or usual.plain):
        return usual
    reasoning = query.reasoning and (measured.reasoning or query.thinking or not alike)
    same = guide.origin.model_id == engine.identity and alike and reasoning == measured.reasoning
    return usual.but(
        plain=False,
        reasoning=reasoning,
        scoring=measured.scoring,
        reason_in=measured.reason_in,
        thinking=query.thinking or (measured.thinking and same),
        budgets=measured.budgets if same and not (query.max_tokens or query.thinking) else {},
    )


def confidence_in(
    chosen: TurnReply, replies: Sequence[TurnReply], how: Conditions, guide: "LanguageMap", engine: Engine
) -> Confidence | None:
    """How often such an answer was right, if the map was calibrated on this model under like conditions."""
    from lsk_tui.analysis.routing.confidence import Vote

    if not (guide.calibration and guide.origin.model_id in (engine.name, engine.identity)):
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


def given_decision(query: Query, versions: Versions, earlier: Sequence[Turn]) -> Decision | None:
    """The decision for a question that is not to be routed. A translated conversation stays translated."""
    if query.languages:
        return Decision(languages=query.languages, reason="You chose it.")
    if not earlier:
        piped = Decision(languages=(versions.source,), reason="Piped text is asked as it is.")
        return piped if query.notes and not query.map else None
    language = earlier[-1].reply.language
    if language == earlier[-1].asked_in or not versions.reaches(language):
        return Decision(languages=(versions.source,), reason="A follow-up is asked as it was typed.")
    reason = "A follow-up stays in its conversation's language."
    return Decision(languages=(language,), reason=reason, notice=_moved(versions, language, ", as before"))


def unrouted(versions: Versions, why: str, usual: str = ENGLISH, map: str | None = None) -> Job[Decision]:
    """Decide without a map: an open question goes as typed, and choices in the `usual` language."""
    if not versions.wording.choices:
        reason = f"{why}, so it is asked as it was typed."
        return Decision(languages=(versions.source,), reason=reason, map=map)
    translated = versions.reaches(usual, borrowing=False) and (yield from versions.get(usual))
    code = usual if translated else versions.source
    reason = f"{why}, so it is answered in {name_of(code)}."
    return Decision(languages=(code,), reason=reason, map=map, notice=_moved(versions, code))


def _moved(versions: Versions, code: str, why: str = "") -> str:
    return "" if code == versions.source else f"Asked in {name_of(code)}{why}."
