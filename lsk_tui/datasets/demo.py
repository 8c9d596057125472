"""The built-in questions: facts about countries from Unicode's CLDR, parallel in 16 languages."""

import random
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from babel import Locale
from babel.core import get_global
from babel.languages import get_official_languages, get_territory_language_info
from babel.lists import format_list
from babel.numbers import get_territory_currencies

from lsk_tui.languages.countries import COUNTRIES
from lsk_tui.records import ENGLISH, LETTERS, Question, Wording

CHOICES = 4
SEED = 0
CURRENCIES_AS_OF = date(2025, 1, 1)  # fixed, so that the questions do not change with the calendar
FIRST_WEEKEND_DAYS = ("3", "4", "5", "6")  # Thursday to Sunday

Namer = Callable[[Locale, str], str | None]
Templates = Mapping[str, Mapping[str, str]]  # by topic and language


@dataclass(frozen=True)
class Fact:
    """The right answer for a country and the wrong ones to draw from, as CLDR's identifiers."""

    country: str
    right: str
    wrong: Sequence[str]


def demo_questions() -> list[Question]:
    """One question for each country and topic that has a clear answer which the name does not give away."""
    data = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    places = {name: text.split() for name, text in data["places"].items()}
    templates, languages = data["questions"], _languages(places["unclear_languages"])
    return [
        *_questions("city", _cities(places["cities"]), _city_name, templates),
        *_questions("currency", _currencies(), lambda locale, code: locale.currencies.get(code), templates),
        *_questions("language", languages, lambda locale, code: locale.languages.get(code), templates),
        *_questions("weekend", _weekends(places["weekends"]), _weekend_name, templates),
    ]


def _questions(topic: str, found: Iterable[Fact], namer: Namer, by_topic: Templates) -> Iterator[Question]:
    facts, templates = list(found), by_topic[topic]
    locales = {code: Locale(code) for code in templates}
    names = _names({value for fact in facts for value in (fact.right, *fact.wrong)}, namer, locales)
    countries = _names({fact.country for fact in facts}, lambda it, code: it.territories.get(code), locales)
    facts = [it for it in facts if it.right in names and not _echoes(names[it.right], countries[it.country])]
    generator = random.Random(f"{SEED} {topic}")
    positions = [index % CHOICES for index in range(len(facts))]
    generator.shuffle(positions)
    for fact, position in zip(facts, positions, strict=True):
        country = countries[fact.country]
        wrong = [value for value in fact.wrong if value in names]
        generator.shuffle(wrong)
        values = list(dict.fromkeys(wrong))[: CHOICES - 1]
        values.insert(position, fact.right)
        wordings = {
            code: Wording(template.format(country[code]), tuple(names[value][code] for value in values))
            for code, template in templates.items()
        }
        english = wordings.pop(ENGLISH)
        question = Question(f"{topic}-{fact.country}", english.question, english.choices, LETTERS[position])
        yield replace(question, country=country[ENGLISH], topic=topic, translations=wordings)


def _names(values: set[str], namer: Namer, locales: Mapping[str, Locale]) -> dict[str, dict[str, str]]:
    """Each value's name by language, for the values that have a name in every language."""
    named = {
        value: {code: name for code, locale in locales.items() if (name := namer(locale, value))}
        for value in values
    }
    return {value: names for value, names in named.items() if len(names) == len(locales)}


def _echoes(answer: Mapping[str, str], country: Mapping[str, str]) -> bool:
    """Whether the answer holds the country's name in any language (デンマーク語), or its stem in English."""
    stems = {word[:4] for word in country[ENGLISH].split() if len(word) >= 4}
    return any(word[:4] in stems for word in answer[ENGLISH].split()) or any(
        country[code].casefold() in name.casefold() for code, name in answer.items()
    )


def _cities(zones: Sequence[str]) -> Iterator[Fact]:
    """Wrong answers are cities on the same continent."""
    country_of = {zone: code for code, own in get_global("territory_zones").items() for zone in own}
    for zone in zones:
        continent = zone.partition("/")[0]
        near = [it for it in zones if it.startswith(continent) and country_of[it] != country_of[zone]]
        yield Fact(country_of[zone], zone, near)


def _city_name(locale: Locale, zone: str) -> str:
    # CLDR files some zones under an older name (Asia/Calcutta), and omits names that equal the zone's.
    older = [alias for alias, current in get_global("zone_aliases").items() if current == zone]
    for key in (zone, *older):
        if "city" in locale.time_zones.get(key, {}):
            return str(locale.time_zones[key]["city"])
    return zone.partition("/")[2].replace("_", " ")


def _currencies() -> Iterator[Fact]:
    """The facts about currencies that countries share. The others are named after their country."""
    tender = {code: get_territory_currencies(code, CURRENCIES_AS_OF) for code in COUNTRIES}
    single = {code: own[0] for code, own in tender.items() if len(own) == 1}
    used = list(single.values())
    shared = [currency for currency in used if used.count(currency) > 1]
    for code, currency in single.items():
        if currency in shared:
            yield Fact(code, currency, [other for other in shared if other != currency])


def _languages(unclear: Sequence[str]) -> Iterator[Fact]:
    """Wrong answers are other countries' right ones that CLDR does not list as spoken here at all."""
    official = {code: get_official_languages(code) for code in COUNTRIES if code not in unclear}
    first = {code: own[0].partition("_")[0] for code, own in official.items() if own}
    for code, language in first.items():
        spoken = {tag.partition("_")[0] for tag in get_territory_language_info(code)}
        yield Fact(code, language, [other for other in first.values() if other not in spoken])


def _weekends(countries: Sequence[str]) -> Iterator[Fact]:
    for code in countries:
        first = str(Locale.parse(f"und_{code}").weekend_start)
        yield Fact(code, first, [day for day in FIRST_WEEKEND_DAYS if day != first])


def _weekend_name(locale: Locale, first: str) -> str:
    days = locale.days["stand-alone"]["wide"]
    return format_list([days[int(first)], days[(int(first) + 1) % 7]], locale=locale)
