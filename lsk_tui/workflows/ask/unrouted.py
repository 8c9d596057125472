"""The language for a question that no map routes."""

from collections.abc import Sequence

from lsk_tui.events import Job
from lsk_tui.languages.registry import name_of
from lsk_tui.records import ENGLISH
from lsk_tui.workflows.ask.turns import Decision, Turn
from lsk_tui.workflows.ask.wordings import Versions


def follow_up(last: Turn, versions: Versions) -> Decision:
    """A conversation that was translated stays so, and any other goes on as it is typed."""
    language = last.reply.language
    if language == last.asked_in or not versions.reaches(language):
        return Decision(languages=(versions.source,), reason="A follow-up is asked as it was typed.")
    return Decision(
        languages=(language,),
        reason="A follow-up stays in its conversation's language.",
        notice=_moved(versions, language, ", as before"),
    )


def unrouted(versions: Versions, why: str, usual: str = ENGLISH, map: str | None = None) -> Job[Decision]:
    """An open question goes as it was typed. Choices go in the `usual` language, if that can be had."""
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
    """For a question that cannot be put into any of the maps' source languages."""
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
