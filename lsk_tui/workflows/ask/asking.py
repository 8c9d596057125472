"""Answering a new question in the language that serves it best.

Somebody waits for the first token. So a question that has no map to consult loads neither the store nor
NumPy before it, and what only routing needs is imported where routing begins.
"""

import uuid
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from lsk_tui.assets import models
from lsk_tui.conditions import Conditions
from lsk_tui.errors import LskError
from lsk_tui.events import Event, Job
from lsk_tui.inference.requests import BY_TOKENS, PARSED, Engine
from lsk_tui.languages.questions import question_language
from lsk_tui.languages.registry import name_of
from lsk_tui.records import ENGLISH, now
from lsk_tui.store.turns import may_hold_maps
from lsk_tui.workflows.ask import turns
from lsk_tui.workflows.ask.query import Query, model_for
from lsk_tui.workflows.ask.replies import Speaker
from lsk_tui.workflows.ask.turns import Decision, Turn, TurnReply
from lsk_tui.workflows.ask.wordings import Versions
from lsk_tui.workflows.engines import model_hash, open_engine
from lsk_tui.workflows.workspace import Workspace

if TYPE_CHECKING:
    from lsk_tui.analysis.routing.language_map import LanguageMap
    from lsk_tui.translation.translator import Translator
    from lsk_tui.workflows.ask.routing import Placed


@dataclass(frozen=True)
class Loading(Event):
    """The model has begun to load."""

    model: str


@dataclass(frozen=True)
class Decided(Event):
    decision: Decision


class _Plan(NamedTuple):
    """Where and how to ask. `place` is set if a map routes the question, and `guide` knows its kind."""

    decision: Decision
    conditions: Conditions
    place: "Placed | None"
    guide: "LanguageMap | None"


class Asker:
    """Keeps the model loaded between questions, until `close`."""

    def __init__(self, ws: Workspace) -> None:
        self._ws = ws
        self._engine: Engine | None = None
        self._loaded: object = None
        self._model = self._source = ""

    def load(self, query: Query, earlier: Sequence[Turn] = ()) -> Job[Engine]:
        """Begin to load the query's model, fetching it first if need be."""
        self._model = model_for(self._ws, query, earlier)
        path = Path(self._model).expanduser()
        self._source = str(path.absolute()) if path.is_file() else self._model  # finds it from any folder
        wanted = self._source, query.servers
        if self._engine is None or self._loaded != wanted:
            self.close()
            self._engine = yield from open_engine(self._ws, self._model, query.servers, conversing=True)
            self._loaded = wanted
            yield Loading(self._engine.name)
        return self._engine

    def ask(self, query: Query) -> Job[Turn]:
        """Yields `Decided`, then a `Speaker`'s events. A finished turn goes into the history."""
        wording = query.checked()
        earlier = turns.conversation(self._ws, query.conversation) if query.conversation else []
        usual = earlier[-1].asked_in if earlier else ENGLISH
        source = query.asked_in or question_language(query.question.strip() or wording.question, usual)
        versions = Versions(self._ws, wording, source, query.translator)
        engine = yield from self.load(query, earlier)
        if (query.translator or self._ws.settings.translator) == "auto" and engine.readout != PARSED:
            versions.lent = partial(self._as_translator, engine)
        versions.require(query.languages)
        system = earlier[-1].system if earlier and query.system is None else query.system
        try:
            decision, conditions, place, guide = yield from self._plan(query, engine, versions, earlier)
            yield Decided(decision)
            speaker = Speaker(engine, versions, earlier, conditions, system)
            if query.method == "cascade" and place:
                replies, chosen = yield from _cascade(speaker, place)
            else:
                replies = yield from speaker.ask(decision.languages)
                chosen = turns.most_backed(replies)
        except LskError:
            self.close()  # its process may be gone
            raise
        confidence = None
        if guide and (place or (query.languages and not earlier)) and not (system or query.notes):
            from lsk_tui.workflows.ask.routing import confidence_in

            confidence = confidence_in(replies[chosen], replies, conditions, guide, engine)
        turn = Turn(
            conversation=query.conversation or uuid.uuid4().hex[:12],
            model=engine.name,
            model_source="" if query.servers else self._source,  # a server must be named each time
            question=wording.question,
            choices=wording.choices,
            asked_in=source,
            decision=decision,
            replies=tuple(replies),
            chosen=chosen,
            created_at=now(),
            conditions=conditions,
            confidence=confidence,
            system=system,
            self_translated=versions.self_translated,
        )
        turns.save(self._ws, turn)
        return turn

    def close(self) -> None:
        if self._engine:
            self._engine.close()
        self._engine = self._loaded = None

    def _plan(self, query: Query, engine: Engine, versions: Versions, earlier: Sequence[Turn]) -> Job[_Plan]:
        decision, conditions = _given_decision(query, versions, earlier), query.conditions
        place = guide = None
        needs_map = decision is None or not conditions.plain
        if needs_map and (query.map or may_hold_maps(self._ws.settings.db)):
            from lsk_tui.workflows.ask.routing import as_measured, decide, maps_for

            names = engine.name, (yield from self._identify(engine))
            maps = maps_for(self._ws, query.map, engine.name, names)
            if maps and not decision:
                decision, place = yield from decide(self._ws, maps, versions, names, query)
            if decision and place:
                guide, as_typed = place.map, decision.languages == (versions.source,)
                conditions = as_measured(query, guide, engine, as_typed=as_typed)
            elif guide := next((it for it in maps if it.origin.short != bool(query.choices)), None):
                # A map that does not route still knows how this model's choices are best read.
                conditions = conditions.but(scoring=guide.origin.measured.scoring)
        if not decision:
            why = f"There is no map for {engine.name} yet (`lsk run` makes one)"
            decision = yield from versions.unrouted(why)
        if engine.readout != BY_TOKENS:
            if query.thinking:
                raise LskError("--thinking does not work on a server that offers only chat.", "Leave it out.")
            conditions = conditions.but(scoring="letter", thinking=False)
        return _Plan(decision, conditions, place, guide)

    def _identify(self, engine: Engine) -> Job[str]:
        if not engine.identity:
            engine.identity = yield from model_hash(self._ws, models.require(self._ws.settings, self._model))
        return engine.identity

    def _as_translator(self, engine: Engine, source: str, target: str) -> "Job[Translator]":
        from lsk_tui.translation.local import LocalTranslator

        identity = yield from self._identify(engine)
        return LocalTranslator(engine.name, identity, source, target, engine=engine)


def ask_once(ws: Workspace, query: Query) -> Job[Turn]:
    with closing(Asker(ws)) as asker:
        return (yield from asker.ask(query))


def _given_decision(query: Query, versions: Versions, earlier: Sequence[Turn]) -> Decision | None:
    """The decision for a question that is not to be routed. A translated conversation stays translated."""
    if query.languages:
        return Decision(languages=query.languages, reason="You chose it.")
    if not earlier:
        piped = Decision(languages=(versions.source,), reason="Piped text is asked as it is.")
        return piped if query.notes and not query.map else None
    language = earlier[-1].reply.language
    if language == earlier[-1].asked_in or not versions.reaches(language):
        return Decision(languages=(versions.source,), reason="A follow-up is asked as it was typed.")
    notice = "" if language == versions.source else f"Asked in {name_of(language)}, as before."
    reason = "A follow-up stays in its conversation's language."
    return Decision(languages=(language,), reason=reason, notice=notice)


def _cascade(speaker: Speaker, place: "Placed") -> Job[tuple[list[TurnReply], int]]:
    cascade = place.cascade(speaker.versions)
    votes: dict[str, str | None] = {}
    replies: list[TurnReply] = []
    code, winner = cascade.step(votes)
    while code:
        votes[code] = None
        if (yield from speaker.versions.get(code)):
            replies += yield from speaker.ask([code])
            votes[code] = replies[-1].letter
        code, winner = cascade.step(votes)
    return replies, next(index for index, reply in enumerate(replies) if reply.letter == winner)
