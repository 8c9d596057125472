"""Answering a new question in the language that serves it best.

Somebody waits for the first token. So a question that has no map to consult loads neither the store nor
NumPy before it, and what only routing needs is imported where routing begins.
"""

import uuid
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from lsk_tui.assets import models
from lsk_tui.conditions import Conditions
from lsk_tui.errors import LskError
from lsk_tui.events import Event, Job
from lsk_tui.inference.requests import BY_TOKENS, PARSED, Engine
from lsk_tui.languages.identify import question_language
from lsk_tui.records import ENGLISH, now
from lsk_tui.store.turns import may_hold_maps
from lsk_tui.workflows.ask import turns
from lsk_tui.workflows.ask.conditions import as_measured, confidence_in, follow_up, unrouted, usual_conditions
from lsk_tui.workflows.ask.query import Query, model_for, source_of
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


@dataclass(frozen=True)
class _Plan:
    """How to ask a question, with its `place` if a map routes it, and a `guide` to its confidence."""

    decision: Decision
    conditions: Conditions
    place: "Placed | None" = None
    guide: "LanguageMap | None" = None


class Asker:
    """Keeps the model loaded between questions, until `close`."""

    def __init__(self, ws: Workspace) -> None:
        self._ws = ws
        self._engine: Engine | None = None
        self._loaded: object = None
        self._identity = ""

    def load(self, query: Query, earlier: Sequence[Turn] = ()) -> Job[Engine]:
        """Begin to load the query's model, fetching it first if need be."""
        model = model_for(self._ws, query, earlier)
        wanted = source_of(model, query) or model, query.servers
        if self._engine is None or self._loaded != wanted:
            self.close()
            self._engine = yield from open_engine(self._ws, model, query.servers, conversing=True)
            self._loaded, self._identity = wanted, self._engine.identity
            yield Loading(self._engine.name)
        return self._engine

    def ask(self, query: Query) -> Job[Turn]:
        """Yields `Decided`, then a `Speaker`'s events. A finished turn goes into the history."""
        wording = query.checked()
        earlier = turns.conversation(self._ws, query.conversation) if query.conversation else []
        usual = earlier[-1].asked_in if earlier else ENGLISH
        source = query.asked_in or question_language(query.question.strip() or wording.question, usual)
        versions = Versions(self._ws, wording, source, query.translator)
        model = model_for(self._ws, query, earlier)
        engine = yield from self.load(query, earlier)
        if (query.translator or self._ws.settings.translator) == "auto" and engine.readout != PARSED:
            versions.lent = partial(self._as_translator, engine, model)
        versions.require(query.languages)
        system = earlier[-1].system if earlier and query.system is None else query.system
        try:
            plan = yield from self._plan(query, engine, model, versions, earlier)
            yield Decided(plan.decision)
            speaker = Speaker(engine, versions, earlier, plan.conditions, system)
            if query.method == "cascade" and plan.place:
                replies, chosen = yield from _cascade(speaker, versions, plan.place)
            else:
                replies = yield from speaker.ask(plan.decision.languages)
                chosen = turns.most_backed(replies)
        except LskError:
            self.close()  # its process may be gone
            raise
        names = engine.name, self._identity
        turn = Turn(
            conversation=query.conversation or uuid.uuid4().hex[:12],
            model=engine.name,
            model_source=source_of(model, query),
            question=wording.question,
            choices=wording.choices,
            asked_in=source,
            decision=plan.decision,
            replies=tuple(replies),
            chosen=chosen,
            created_at=now(),
            conditions=plan.conditions,
            confidence=confidence_in(replies[chosen], replies, plan.conditions, plan.guide, names)
            if plan.guide and not (system or query.notes)
            else None,
            system=system,
            self_translated=versions.self_translated,
        )
        turns.save(self._ws, turn)
        return turn

    def close(self) -> None:
        if self._engine:
            self._engine.close()
        self._engine = self._loaded = None

    def _plan(
        self, query: Query, engine: Engine, model: str, versions: Versions, earlier: Sequence[Turn]
    ) -> Job[_Plan]:
        conditions, place = usual_conditions(query), None
        routes = not (query.languages or earlier or (query.notes and not query.map))
        maps = (yield from self._maps(query, engine, model)) if routes or not conditions.plain else []
        if query.languages:
            decision = Decision(languages=query.languages, reason="You chose it.")
        elif earlier:
            decision = follow_up(earlier[-1], versions)
        elif not routes:
            decision = Decision(languages=(versions.source,), reason="Piped text is asked as it is.")
        elif not maps:
            decision = yield from unrouted(
                versions, f"There is no map for {engine.name} yet (`lsk run` makes one)"
            )
        else:
            from lsk_tui.workflows.ask.routing import decide

            names = engine.name, self._identity
            decision, place = yield from decide(self._ws, maps, versions, names, query)
        alike = (it for it in maps if it.origin.short != bool(query.choices))
        guide = place.map if place else next(alike, None)
        if place:
            own, as_typed = (
                place.map.origin.model_id == self._identity,
                decision.languages == (versions.source,),
            )
            conditions = as_measured(query, place.map, own=own, as_typed=as_typed)
        elif guide:  # it still knows how this model's choices are best read
            conditions = conditions.but(scoring=guide.origin.measured.scoring)
        if query.thinking and engine.readout != BY_TOKENS:
            raise LskError("--thinking does not work on a server that offers only chat.", "Leave it out.")
        if engine.readout != BY_TOKENS:
            conditions = conditions.but(scoring="letter", thinking=False)
        return _Plan(
            decision, conditions, place, guide if place or (query.languages and not earlier) else None
        )

    def _maps(self, query: Query, engine: Engine, model: str) -> Job[list["LanguageMap"]]:
        if not (query.map or may_hold_maps(self._ws.settings.db)):
            return []

        from lsk_tui.workflows.ask.routing import maps_for

        return maps_for(self._ws, query.map, engine.name, (engine.name, (yield from self._identify(model))))

    def _identify(self, model: str) -> Job[str]:
        if not self._identity:
            self._identity = yield from model_hash(self._ws, models.require(self._ws.settings, model))
        return self._identity

    def _as_translator(self, engine: Engine, model: str, source: str, target: str) -> "Job[Translator]":
        from lsk_tui.translation.local import LocalTranslator

        return LocalTranslator(engine.name, (yield from self._identify(model)), source, target, engine=engine)


def ask_once(ws: Workspace, query: Query) -> Job[Turn]:
    with closing(Asker(ws)) as asker:
        return (yield from asker.ask(query))


def _cascade(speaker: Speaker, versions: Versions, place: "Placed") -> Job[tuple[list[TurnReply], int]]:
    cascade = place.cascade(versions)
    votes: dict[str, str | None] = {}
    replies: list[TurnReply] = []
    while code := cascade.step(votes)[0]:
        votes[code] = None
        if (yield from versions.get(code)):
            replies += yield from speaker.ask([code])
            votes[code] = replies[-1].letter
    winner = cascade.step(votes)[1]
    return replies, next(index for index, reply in enumerate(replies) if reply.letter == winner)
