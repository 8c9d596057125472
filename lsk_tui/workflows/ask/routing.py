"""Following a map: the language for a new question and why, its conditions, and its answer's confidence."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from lsk_tui.analysis.matrix import ENOUGH_CELLS, Floats
from lsk_tui.analysis.routing.cascade import Cascade
from lsk_tui.analysis.routing.confidence import Vote
from lsk_tui.analysis.routing.language_map import LanguageMap, Route
from lsk_tui.conditions import AskingOptions, Conditions
from lsk_tui.errors import LskError
from lsk_tui.events import Job, Note
from lsk_tui.inference.requests import Engine
from lsk_tui.languages.countries import place_name
from lsk_tui.languages.questions import question_language
from lsk_tui.languages.registry import name_of
from lsk_tui.records import SHORT
from lsk_tui.settings import MULTILINGUAL_EMBEDDER
from lsk_tui.store import maps as stored_maps
from lsk_tui.text import plural
from lsk_tui.workflows.ask.query import Query, usual_model
from lsk_tui.workflows.ask.turns import Confidence, Decision, TurnReply
from lsk_tui.workflows.ask.wordings import Versions
from lsk_tui.workflows.embed import embed_one
from lsk_tui.workflows.results.maps import load_map, open_map
from lsk_tui.workflows.results.selection import identities, maps_of, ranked
from lsk_tui.workflows.workspace import Workspace


@dataclass(frozen=True)
class Placed:
    """A question's route on one map, with its embedding if that was needed."""

    map: LanguageMap
    text: str
    vector: Floats | None
    route: Route

    def cascade(self, versions: Versions) -> Cascade:
        among = [code for code in self.map.languages if versions.reaches(code)]
        return self.map.cascade(self.vector, len(versions.wording.choices), among, self.text)


def decide(
    ws: Workspace, maps: Sequence[LanguageMap], versions: Versions, model: Collection[str], query: Query
) -> Job[tuple[Decision, Placed | None]]:
    """Choose the language, with the question's place on the map, which is None if no map routes it.

    `model` holds the names by which a map may know the model that is asked. A map that keeps the source
    language does not check a question's subject, so it shapes an open one only if it was named.
    """
    first, applies = maps[0], query.choices or query.map
    if not (maps := [it for it in maps if applies or not it.keeps_source]):
        why = f"On the map {first.name}, no language did better than {name_of(first.origin.source_language)}"
        return (yield from versions.unrouted(why, map=first.name)), None
    readable = yield from in_their_languages(maps, versions)
    if not readable:
        needed = [it.origin.source_language for it in maps]
        source, target, remedy = name_of(versions.source), name_of(needed[0]), versions.remedy(needed)
        reason = (
            f"The question is in {source} and could not be put into {target}, which routing needs{remedy}, "
            f"so it is answered in {source}."
        )
        notice = f"Not routed, since it could not be put into {target}{remedy}."
        return Decision(languages=(versions.source,), reason=reason, notice=notice), None
    place = yield from nearest(ws, readable, quick=True)
    route, name, usual = place.route, place.map.name, place.map.origin.source_language
    if not (route.inside and route.advises):
        return (yield from versions.unrouted(_why_not(place), usual, name)), None

    excluded: list[str] = []
    for language in dict.fromkeys((*route.languages, usual, versions.source)):
        if versions.reaches(language) and (yield from versions.get(language)):
            break
        excluded += [language] * (language in route.languages)
    reason, notice = _explained(place, language, excluded, versions)
    if place.map.origin.model_id not in model:
        reason += f" This map was made with another model, {place.map.origin.model}."
    if query.method == "cascade":
        if not (steps := place.cascade(versions).languages):
            return Decision(languages=(language,), reason=reason, map=name, notice=notice), None
        language = steps[0]
        reason = notice = f"The cascade of {name} asks languages best first, until one answer leads."
    decision = Decision(
        languages=(language,),
        reason=reason,
        map=name,
        expected=route.languages,
        excluded=tuple(excluded),
        neighbours=route.neighbours,
        notice=notice,
    )
    return decision, place


def route_of(ws: Workspace, question: str, model: str | None, map_name: str | None) -> Job[Route]:
    """What the maps that `ask` would consult say about a question. No model is loaded."""
    wording = Query(question).checked()
    best = next(iter(ranked(ws, stored_maps.listed(ws.store))), None)
    model = model or usual_model(ws, map_name) or (best.model if best else None)
    candidates = maps_for(ws, map_name, model, (yield from identities(ws, model)) if model else ())
    if not candidates:
        raise LskError(f"There is no map{f' of {model}' if model else ''} yet.", "A run makes one.")
    versions = Versions(ws, wording, question_language(question), None)
    readable = yield from in_their_languages(candidates, versions)
    if not readable:
        readable, language = [(it, wording.question) for it in candidates], name_of(versions.source)
        yield Note(f"The question is in {language}, and is routed untranslated.", warning=True)
    route = (yield from nearest(ws, readable)).route
    if not route.advises:
        yield Note("The map has too few questions to give advice, so `ask` does not follow it.", warning=True)
    return route


def maps_for(ws: Workspace, name: str | None, model: str | None, ids: Collection[str]) -> list[LanguageMap]:
    """The named map, or else the model's own, which know it by one of these `ids`."""
    return [load_map(ws, name, model)] if name else [*map(open_map, maps_of(ws, ids))]


def in_their_languages(maps: Sequence[LanguageMap], versions: Versions) -> Job[list[tuple[LanguageMap, str]]]:
    """Each map with the question in its source language. The multilingual embedder can do without that."""
    found = []
    for it in maps:
        code = it.origin.source_language
        wording = (yield from versions.get(code)) if versions.reaches(code) else None
        if wording or it.embedder == MULTILINGUAL_EMBEDDER:
            found.append((it, (wording or versions.wording).question))
    return found


def nearest(
    ws: Workspace, candidates: Sequence[tuple[LanguageMap, str]], *, quick: bool = False
) -> Job[Placed]:
    """The map that knows the question's place best, or else the nearest whose subject holds it.

    A trial's map yields to any real one. To be `quick`, no question is embedded only to find its neighbours.
    """

    def needs_vector(it: LanguageMap, text: str) -> bool:
        return it.needs_vector(text) and not (quick and (it.keeps_source or not it.advises))

    by_text = (it for it in candidates if not needs_vector(*it))
    places = [Placed(it, text, None, it.route(None, text)) for it, text in by_text]
    if not any(it.route.advises and it.route.place_questions for it in places):
        for candidate, text in (it for it in candidates if needs_vector(*it)):
            vector = yield from embed_one(ws, text, candidate.embedder)
            places.append(Placed(candidate, text, vector, candidate.route(vector, text)))
    return max(places, key=lambda it: _standing(it.route))


def _standing(route: Route) -> tuple[bool, bool, int, float]:
    return route.advises, route.inside, route.place_questions, route.similarity or 0


def as_measured(query: Query, guide: LanguageMap, engine: Engine, *, as_typed: bool) -> Conditions:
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
    chosen: TurnReply, replies: Sequence[TurnReply], how: Conditions, guide: LanguageMap, engine: Engine
) -> Confidence | None:
    """How often such an answer was right, if the map was calibrated on this model under like conditions."""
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


def _why_not(place: Placed) -> str:
    name, route = place.map.name, place.route
    if not place.map.advises:
        trained = plural(place.map.origin.questions, "training question")
        return f"The map {name} has {trained}, and needs {ENOUGH_CELLS} to advise on a question"
    if route.similarity is None:
        return f"The question names no single place that the map {name} knows"
    return (
        f"The question is outside the subject of the map {name} (similarity "
        f"{route.similarity:.2f} to its nearest question, under {route.threshold:.2f})"
    )


def _why(place: Placed, language: str, among: str) -> str:
    route, name, map_name = place.route, name_of(language), place.map.name
    if language not in route.languages:
        return f"It cannot be translated into any language of the map {map_name}."
    right = f"{route.languages[language]:.0%} right"
    if route.place:
        rival = next((it for it in route.languages if it != language), None)
        against = f", against {route.languages[rival]:.0%} in {name_of(rival)}" if rival else ""
        grounds = f"{plural(route.place_questions, 'training question')} about it"
        return (
            f"The question is about {place_name(route.place)}, where the map {map_name} expects "
            f"{name} to do best{among}: {right}{against}, going by "
            f"{grounds if route.place_questions else 'other places, since no training question is about it'}."
        )
    if route.routes:
        return f"The map {map_name} expects {name} to do best{among} on questions like this one ({right})."
    return (
        f"On the map {map_name}, choosing a language for each question did not pay; "
        f"{name} did best overall{among} ({right})."
    )


def _explained(place: Placed, language: str, excluded: list[str], versions: Versions) -> tuple[str, str]:
    """The reason and the notice of a decision. The `excluded` languages would have done better."""
    reason, notice = _why(place, language, " of those it can be translated into" if excluded else ""), ""
    if language != versions.source:
        notice = f"Asked in {name_of(language)}, by the map {place.map.name}."
    elif place.map.origin.short and not versions.wording.choices:
        notice = f"Asked for a short answer, by the map {place.map.name}."
    if excluded:
        best, remedy = name_of(excluded[0]), versions.remedy(excluded)
        reason += (
            f" The best language, {best} ({place.route.languages[excluded[0]]:.0%}), was excluded: "
            f"there is no usable translation into it{remedy}."
        )
        notice += f" {best} would do better, but has no translation{remedy}."
    return reason, notice.lstrip()
