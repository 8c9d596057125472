"""Countries in an answer: by name, or by an adjective in the asked language or in English."""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

from lsk_tui.languages import countries, places, registry
from lsk_tui.languages.grading.tokens import SHORTEST_STEM, WORD, Lexicon, Reader, Token, reader
from lsk_tui.languages.spelling import Phrases, plain
from lsk_tui.records import ENGLISH

LONGEST_ENDING = 8
SHORTEST_PART = 5


class Nation(NamedTuple):
    start: int
    end: int
    code: str
    by_name: bool


def find(tokens: Sequence[Token], language: str, sought: Sequence[str] = ()) -> list[Nation]:
    """The countries in a text. Those that are `sought` are also found by their names in other languages.

    The longest name wins, so that Indonesia (印度尼西亚) holds no India (印度).
    """
    found: list[Nation] = []
    names, texts = _names(language), [token.text for token in tokens]
    foreign = _foreign_names(language, tuple(sought))
    peoples = tuple(map(plain, registry.grading_words(language).get("peoples", ())))
    for start, token in enumerate(tokens):
        is_pronoun = token.text == "us" and start and texts[start - 1] not in ("the", "in", ":")
        if is_pronoun or (found and start < found[-1].end):
            continue
        if named := names.at(tokens, start) or foreign.at(texts, start):
            found.append(Nation(start, named[0], *named[1]))
        elif peoples and token.role == WORD and (code := _derived(token, reader(language), peoples)):
            found.append(Nation(start, start + 1, code, by_name=False))
    return [nation for nation in found if nation.code]


@lru_cache(maxsize=50_000)
def named_by(answer: str, words: Reader) -> str | None:
    """The code of the country that an accepted answer names, if it does nothing else."""
    tokens = words.read(answer)
    for nation in find(tokens, words.language)[:1]:
        rest = (*tokens[: nation.start], *tokens[nation.end :])
        if nation.by_name and not any(token.is_content for token in rest):
            return nation.code
    if len(answer) <= SHORTEST_PART or plain(answer).isascii():
        return None
    known = dict(countries.names(words.language))  # transcriptions of foreign names vary by a letter
    return next((known[it] for it in get_close_matches(answer, known, n=1, cutoff=0.9)), None)


@registry.cached
def _names(language: str) -> Lexicon[tuple[str, bool]]:
    """Each phrase with its country, and whether it is a name rather than an adjective."""
    named = ((name, (code, True)) for name, code in (*countries.names(language), *countries.names(ENGLISH)))
    others = (*_adjectives(language), *((phrase, "") for phrase in places.NOT_PLACES.split(";")))
    return Lexicon(language, (*named, *((phrase.strip(), (code, False)) for phrase, code in others)))


@lru_cache(maxsize=50_000)
def _derived(token: Token, words: Reader, endings: tuple[str, ...]) -> str | None:
    """The country whose name's stem has one of the language's endings for peoples, as in `індійська`."""
    stems = _stems(words)
    for form in sorted(token.forms, key=lambda form: (-len(form), form)):
        for cut in range(len(form) - 1, max(len(form) - LONGEST_ENDING, SHORTEST_STEM) - 1, -1):
            if form[:cut] in stems and form.startswith(endings, cut):
                return stems[form[:cut]]
    return None


@cache
def _stems(words: Reader) -> dict[str, str]:
    """What a people's name may be made from: a name of one word, or else a word that only one name has."""
    named = [(words.read(name), place) for name, place in countries.names(words.language)]
    uses = Counter(token.text for tokens, _ in named for token in tokens)
    stems: dict[str, str] = {}
    for cut in range(3):
        for tokens, place in sorted(named, key=lambda it: len(it[0])):
            own = tokens if len(tokens) == 1 else [it for it in tokens if uses[it.text] == 1]
            shortest = SHORTEST_STEM if len(tokens) == 1 else SHORTEST_PART
            for stem in (form[: len(form) - cut] for token in own for form in token.forms):
                if len(stem) >= shortest:
                    stems.setdefault(stem, place)
    return stems


@registry.cached
def _foreign_names(language: str, sought: tuple[str, ...]) -> Phrases[tuple[str, bool]]:
    """Countries' names in every language with a data file, less those short enough to be another word."""
    names: Phrases[tuple[str, bool]] = Phrases()
    for code, locale in product(sought, filter(None, map(registry.cldr, registry.codes()))):
        tokens = reader(language).read(locale.territories.get(code, ""))
        if sum(len(token.text) for token in tokens) >= SHORTEST_PART or (len(tokens) > 1):
            names.add([token.text for token in tokens], (code, True))
    return names


def _adjectives(language: str) -> Iterator[tuple[str, str]]:
    """The English adjectives of countries, and CLDR's translation of those that also name a language."""
    english = dict(places.adjectives())
    yield from english.items()
    locale = registry.cldr(language)
    for code, name in registry.cldr_english().languages.items():
        if locale and name in english and code in locale.languages:
            yield locale.languages[code], english[name]
