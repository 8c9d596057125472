"""Countries' names and languages: their own, and those of the two tables in the paper's Appendix F."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from typing import Any

from lsk_tui.languages import registry
from lsk_tui.languages.codes import PAPER_LANGUAGES, find_code
from lsk_tui.records import ENGLISH


def _table(**countries: str) -> dict[str, str]:
    return {country: language for language, codes in countries.items() for country in codes.split()}


# By ISO 3166 code. BLEnD's three regions have their subdivision's code, or one in that style.
BLEND = _table(ar="DZ ET", zh="CN", en="IN-AS AZ GR ID IR NG-NORTH GB US ID-JB", ko="KP KR", es="MX ES")
CULTURE_ATLAS = _table(
    ar="DZ BH KM EG IQ JO KW LB LY MR MA OM QA SA SD TN AE YE",
    bn="BD",
    zh="CN",
    en="""AF AL AD AG AM AU AZ BS BB BY BE BZ BT BA BW BG BI KH CA HR CY CZ DK DM ER EE SZ ET FM FJ FI GM GE
        GH GR GD GY HT HU IS ID IE IR IL JM KZ KE KI KG LA LV LS LR LT LU MG MW MY MV MT MH MU MN ME MM NA NR
        NP NL NZ NG MK NO PK PW PG PH PL MD RO RW KN LC VC WS RS SC SL SG SK SI SB SO ZA SS LK SR SE TJ TL TO
        TT TM TV UG UA GB TZ US UZ VU ZM ZW""",
    fr="BJ BF CM CF TD CG CI CD DJ FR GA GN MC NE SN TG",
    de="AT DE LI CH",
    hi="IN",
    it="IT SM",
    ja="JP",
    ko="KP KR",
    pt="AO BR GW MZ PT ST",
    ru="RU",
    es="AR VE CL CO CR CU DO EC SV GQ GT HN MX NI PA PY PE BO ES UY",
    th="TH",
    tr="TR",
    vi="VN",
)
COUNTRIES = tuple(sorted(CULTURE_ATLAS))
REGIONS = {"ES-PV": "eu", "ID-JB": "su", "IN-AS": "as", "NG-NORTH": "ha"}

# Names that CLDR lacks. Word order, accents, "the" and "of" do not matter; see `_key`.
OTHER_NAMES = {
    "AE": "UAE",
    "BN": "Brunei Darussalam",
    "BO": "Plurinational State of Bolivia",
    "CD": "Democratic Republic of the Congo; DR Congo; DRC",
    "CG": "Congo",
    "CI": "Ivory Coast",
    "CN": "People's Republic of China; Mainland China; PRC",
    "CV": "Cabo Verde",
    "CZ": "Czech Republic",
    "ES-PV": "Basque Country",
    "FM": "Federated States of Micronesia",
    "GB": "UK; Britain; Great Britain; England; Scotland; Wales; Northern Ireland; "
    "United Kingdom of Great Britain and Northern Ireland",
    "HK": "Hong Kong",
    "ID-JB": "West Java",
    "IN-AS": "Assam",
    "KP": "Democratic People's Republic of Korea; DPRK",
    "KR": "Korea; Republic of Korea",
    "LA": "Lao People's Democratic Republic; Lao PDR",
    "MK": "Macedonia",
    "MM": "Myanmar; Burma",
    "MO": "Macao; Macau",
    "NG-NORTH": "Northern Nigeria",
    "NL": "Holland",
    "PS": "Palestine",
    "RU": "Russian Federation",
    "SY": "Syrian Arab Republic",
    "SZ": "Swaziland",
    "TL": "East Timor",
    "TR": "Turkey",
    "TW": "Republic of China; Taiwan, Province of China",
    "US": "United States of America; America; USA; US",
    "VA": "Holy See; Vatican",
    "VN": "Viet Nam",
}
# Words of a state's formal name, which a match may ignore.
TITLES = frozenset(
    ("republic", "kingdom", "state", "federal", "islamic", "united", "bolivarian", "socialist", "arab")
)


def language_for(country: str, dataset_format: str, offered: Collection[str] = ()) -> str | None:
    """The language that the `country` method asks in; None if the name is no known place.

    BLEnD's table serves the format "blend", and CultureAtlas's all else. A place in neither gets the
    paper's rule: its most spoken language if that is one of the paper's, and otherwise English. A place's own
    language that the paper lacks comes first, if it is `offered`.
    """
    place = find_place(country)
    if place is None:
        return None
    own = local_language(place)
    if own in offered and own not in PAPER_LANGUAGES:
        return own
    if dataset_format == "blend" and place in BLEND:
        return BLEND[place]
    return CULTURE_ATLAS.get(place.partition("-")[0]) or _most_spoken(place)


@cache
def local_language(place: str) -> str:
    """The most spoken of a place's official languages, by CLDR."""
    if place in REGIONS:
        return REGIONS[place]
    spoken = _spoken(place)

    def standing(tag: str) -> tuple[bool, float]:
        official = spoken[tag]["official_status"] in ("official", "de_facto_official")
        return official, spoken[tag]["population_percent"] or 0

    tag = max(spoken, key=standing)
    return find_code(tag) or tag


def is_spoken(language: str, place: str) -> bool:
    return language.partition("-")[0] in {tag.partition("_")[0] for tag in _spoken(place)}


def place_name(place: str) -> str:
    return str(registry.cldr_english().territories.get(place) or OTHER_NAMES[place])


@cache
def names(language: str) -> tuple[tuple[str, str], ...]:
    """Each name of an inhabited place in that language, with the place's code."""
    inhabited, locale = registry.cldr_table("territory_languages").keys() - {"ZZ"}, registry.cldr(language)
    known = locale.territories if locale else {}
    found = [(str(name), code) for code, name in known.items() if code in inhabited]
    if language == ENGLISH:
        found += [(name.strip(), code) for code, given in OTHER_NAMES.items() for name in given.split(";")]
    return tuple(found)


@cache
def find_place(spelling: str) -> str | None:
    """The code of a place, written as in `North_Korea`, `Korea, Republic of`, `DEU` or `Deutschland`."""
    places = _english_places()
    key = _key(spelling)
    found = places.get(key) or places.get(key - TITLES)
    if found or not key:
        return found
    language, *rest = re.split(r"[-_]", spelling.strip(), maxsplit=1)  # es-MX, Irish_Ireland
    if rest and find_code(language) and _key(rest[0]) in places:
        return places[_key(rest[0])]
    return _named_places(registry.codes()).get(key)


def _key(name: str) -> frozenset[str]:
    """A name's words, in no order, so that `Korea, Republic of` is `Republic of Korea`."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    words = re.split(r"[\s_,()&-]+", re.sub("[\u0300-\u036f.'’]", "", letters))
    key = frozenset("st" if word == "saint" else word for word in words if word)
    return key - {"the", "of", "and"} or key  # AND is Andorra


@cache
def _english_places() -> Mapping[frozenset[str], str]:
    known = {code for _, code in names(ENGLISH)}
    places = {_key(code): code for code in known}
    for alias, codes in registry.cldr_table("territory_aliases").items():
        if len(alias) == 3 and len(codes) == 1 and codes[0] in known:  # a three-letter or numeric code
            places[_key(alias)] = codes[0]
    return places | dict(_named_places((ENGLISH,)))


@cache
def _named_places(languages: Iterable[str]) -> Mapping[frozenset[str], str]:
    return {_key(name): code for language in languages for name, code in names(language)}


def _spoken(place: str) -> Any:
    """CLDR's languages of a place's country, each with its official status and its share of speakers."""
    return registry.cldr_table("territory_languages")[place.partition("-")[0]]


def _most_spoken(place: str) -> str:
    spoken = _spoken(place)
    language = max(spoken, key=lambda tag: spoken[tag]["population_percent"] or 0).partition("_")[0]
    if language == "apc":  # Levantine Arabic, which CLDR counts apart
        return "ar"
    return language if language in PAPER_LANGUAGES else ENGLISH
