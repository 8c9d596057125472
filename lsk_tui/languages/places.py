"""The place that a question is about, found from the names and adjectives of countries in its text."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from lsk_tui.languages import countries
from lsk_tui.languages.spelling import Phrases
from lsk_tui.records import ENGLISH

# Adjectives that countryinfo lacks, spells otherwise, or gives to the wrong one of two countries.
OTHER_ADJECTIVES = {
    "AR": "Argentine; Argentinian",
    "AZ": "Azeri",
    "EC": "Ecuadorian",
    "ES": "Spaniard",
    "ES-PV": "Basque",
    "GB": "Briton; Scottish; Welsh",
    "ID-JB": "Sundanese; West Javanese",
    "IN-AS": "Assamese",
    "IR": "Persian",
    "IS": "Icelandic",
    "KG": "Kyrgyz",
    "KR": "Korean",
    "KZ": "Kazakh",
    "MV": "Maldivian",
    "NG-NORTH": "Northern Nigerian; Hausa",
    "NP": "Nepali",
    "PH": "Philippine",
    "SA": "Saudi",
    "SI": "Slovenian",
    "TJ": "Tajik",
    "UZ": "Uzbek",
}
# Phrases that hold a place's name and are not about it.
NOT_PLACES = """Latin America; North America; South America; Central America; Latin American; North American;
    South American; Central American; Native American; American football; New Mexico; New Jersey;
    New England; New South Wales; Indian Ocean; Indian summer; American Indian; Persian Gulf; guinea pig;
    guinea pigs; French fries; French toast; French horn; German shepherd; Swiss cheese; Brazil nut;
    Brazil nuts; Dutch oven; Russian roulette; Chinese checkers; Chinese remainder"""
# English words too, so they need their capital.
WORDS = frozenset(("china", "turkey", "chile", "guinea", "jersey", "reunion", "polish", "us"))
# People's names too, so they need an "in", or "the ... of", before them.
GIVEN_NAMES = frozenset(("jordan", "chad", "georgia", "dominica"))
# "Spanish" is the language unless it describes the next word, and that word is none of these.
NOT_DESCRIBED = """a an the and or but is are was were be been has have had do does did can will would for of
    in on at to by as from with into than that this these it if when how what which so mean means word words
    term terms phrase phrases verb verbs noun nouns adjective sentence grammar language languages dialect
    alphabet letter letters character characters script spelling pronunciation vocabulary translation speaker
    speakers speaking spoken class classes lesson lessons teacher homework test exam please fluently well"""
ABOUT_LANGUAGE = re.compile(
    r"(?:speak|learn|teach|translat)\w*|spoken?|stud(?:y|ies|ied|ying)|taught|fluent|say|says"
)
SHORTEST_STEM = 5
# In these scripts a name is joined to its neighbours, so each character is a token.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_TOKEN = re.compile(rf"[{_UNSPACED}.,;:!?]|(?:[^\W{_UNSPACED}]|[\u0900-\u0dff])+")
_GAP = re.compile(rf"(?<=[{_UNSPACED}])[^\w{_UNSPACED}]+(?=[{_UNSPACED}])")  # a name does not run across it
_NOT_DESCRIBED = frozenset(NOT_DESCRIBED.split())


class Entry(NamedTuple):
    """What a phrase names: no `place` if it is in `NOT_PLACES`. A plural adjective names a people."""

    place: str
    adjective: bool = False
    singular: bool = False


def place_of(country: str | None, text: str, language: str = ENGLISH) -> str | None:
    """A question's place: its `country` where that is a known place, or else the one in its text."""
    return (country and countries.find_place(country)) or place_in(text, language)


def place_in(text: str, language: str = ENGLISH) -> str | None:
    """The code of the one place that the text is about; None if it names none, or several alike.

    A name after "in" outranks other names, and those outrank adjectives, so that Chinese food in Mexico
    is about Mexico. A region outranks its country. Adjectives are known in English only.
    """
    found = list(_mentions(text, language))
    best = max((rank for rank, _ in found), default=0)
    places = {place for rank, place in found if rank == best}
    places |= {place for _, place in found if place.partition("-")[0] in places and "-" in place}
    places -= {place.partition("-")[0] for place in places if "-" in place}
    return places.pop() if len(places) == 1 else None


def _mentions(text: str, language: str) -> Iterator[tuple[int, str]]:
    written = _tokens(text)
    words = [word.casefold() for word in written]
    entries, end = _entries(language), 0
    for start, word in enumerate(words):
        if start < end:
            continue
        if found := entries.at(words, start):
            end, entry = found
            if entry.place and (rank := _rank(entry, written, words, start, end)):
                yield rank, entry.place
        elif language != ENGLISH and (place := _inflected(word, language)):
            yield 2, place


def _rank(entry: Entry, written: list[str], words: list[str], start: int, end: int) -> int:
    """How strongly a mention says what the text is about; 0 if it is no mention of a place."""
    before = ["", "", "", *words[max(start - 3, 0) : start]][-3:]
    after_in = before[-1] == "in" or before[-2:] == ["in", "the"]
    word = words[start] if end == start + 1 else ""
    if word == "us":
        if written[start] != "US" and before[-1] != "the":
            return 0
    elif word in WORDS and not after_in and (written[start].islower() or (start == 0 and word == "polish")):
        return 0
    if word in GIVEN_NAMES and not (after_in or before[::2] == ["the", "of"]):
        return 0
    if not entry.adjective:
        return 3 if after_in else 2
    following = words[end] if end < len(words) else ""
    describes = following.isalpha() and following not in _NOT_DESCRIBED
    return int(not entry.singular or (describes and not ABOUT_LANGUAGE.fullmatch(before[-1])))


def _inflected(word: str, language: str) -> str | None:
    """The place whose name this is with a case ending, as in `Spaniens` or `Испании`."""
    stems = _stems(language)
    return next(filter(None, (stems.get(word[: len(word) - cut]) for cut in range(4))), None)


def _tokens(text: str) -> list[str]:
    """A text's words and marks, without accents, and with `U.S.` as one word."""
    text = re.sub(r"\b([Uu])\.([SsKk])\b\.?(?:[Aa]\.)?", r"\1\2", text)
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    text = unicodedata.normalize("NFC", text).replace("_", " ").replace("&", " and ")
    return _TOKEN.findall(_GAP.sub(",", text))


def _phrase(name: str) -> tuple[str, ...]:
    return tuple(word.casefold() for word in _tokens(name))


@cache
def _entries(language: str) -> Phrases[Entry]:
    """Every phrase that is looked for. One character alone is too likely to be part of another word."""
    entries: Phrases[Entry] = Phrases()
    for adjective, place in adjectives():
        entries.add(_phrase(adjective), Entry(place, adjective=True, singular=True))
        entries.add(_phrase(f"{adjective}s"), Entry(place, adjective=True))
    for name, place in (*countries.names(ENGLISH), *countries.names(language)):
        if len(name) > 1:
            entries.add(_phrase(name), Entry(place))
    for phrase in NOT_PLACES.split(";"):
        entries.add(_phrase(phrase), Entry(""))
    return entries


def adjectives() -> Iterator[tuple[str, str]]:
    """Each place's English adjectives. The most populous comes last, so it wins one that several share."""
    from countryinfo import all_countries

    known = {place for _, place in countries.names(ENGLISH)}
    for country in sorted((it.info() for it in all_countries()), key=lambda it: it.get("population") or 0):
        if (place := country.get("ISO", {}).get("alpha2")) in known:
            yield from ((it, place) for it in (country.get("demonym") or "").split(",") if it)
    yield from ((it, place) for place, given in OTHER_ADJECTIVES.items() for it in given.split(";"))


@cache
def _stems(language: str) -> Mapping[str, str]:
    single = ((_phrase(name), place) for name, place in countries.names(language))
    stems = {words[0].rstrip("aeаяα"): place for words, place in single if len(words) == 1}
    return {stem: place for stem, place in stems.items() if len(stem) >= SHORTEST_STEM}
