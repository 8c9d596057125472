"""Grading by value: numbers, quantities, dates and times. Unicode's data names the months and the units."""

import math
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache, lru_cache
from itertools import pairwise, product
from typing import TYPE_CHECKING, Any, NamedTuple

from lsk_tui.languages import numbers, registry
from lsk_tui.languages.grading.hedges import Span, Statement, is_denied
from lsk_tui.languages.grading.tokens import AND, BUT, DIGITS, MINOR, OR, STOP, Lexicon, Reader, Token
from lsk_tui.languages.spelling import pieces, plain
from lsk_tui.records import ENGLISH

if TYPE_CHECKING:
    from babel import Locale
    from pint import UnitRegistry

QUANTITY, DATE, TIME = "quantity", "date", "time"
# Unicode and Pint call these the same, but for the hyphens.
UNITS = """millimeter centimeter meter kilometer inch foot yard mile light-year milligram gram kilogram tonne
    ounce pound milliliter liter gallon second minute hour day week month year century square-meter
    square-kilometer square-mile hectare acre kilometer-per-hour mile-per-hour meter-per-second celsius
    fahrenheit kelvin percent watt kilowatt volt hertz joule kilocalorie byte kilobyte megabyte gigabyte"""
LAST_DAY = 31
YEARS = range(1000, 2101)
LONGEST_NOUN = 2  # words after a number, as in "8 players"
# Beside one of these signs, a number is a bound or part of a formula.
INEXACT = {"inexact": "<>≤≥≠^√×+", "inexact-after": "^π×√+"}

_CLOCK = re.compile(r"(\d\d?)(?:[:.]([0-5]\d)(?::00)?)?")
_DATE = re.compile(r"(\d{1,4})[-/.] ?(\d\d?)[-/.] ?(\d{1,4})|(\d\d?)/(\d\d?)")


class Value(NamedTuple):
    """What some tokens say. A time's amount is in minutes, and a date is a year, a month and a day."""

    start: int
    end: int
    kind: str
    amount: Fraction | None = None
    unit: str = ""
    date: tuple[int | None, ...] = ()

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    def gives(self, wanted: "Value") -> bool:
        """Whether it is the wanted value. A date may say more, and a quantity may leave out its unit."""
        if wanted.kind == DATE:
            return bool(self.date) and all(
                it in (None, own) for it, own in zip(wanted.date, self.date, strict=True)
            )
        if self.kind == DATE:
            return not wanted.unit and wanted.amount == (self.date[0] or self.date[2])
        if self.unit and wanted.unit and self.unit != wanted.unit:
            ours, theirs = (_pint().Quantity(float(it.amount or 0), it.unit) for it in (self, wanted))
            is_alike = ours.is_compatible_with(theirs)
            return is_alike and math.isclose(ours.to(wanted.unit).magnitude, theirs.magnitude, rel_tol=1e-4)
        return (self.kind, self.amount) == (wanted.kind, wanted.amount)


@lru_cache(maxsize=50_000)
def wanted_by(answer: str, words: Reader) -> Value | None:
    """The value that an accepted answer is; None if it is a name. Its noun, if any, lies past its `end`."""
    tokens = words.read(answer)
    for kind in (DATE, TIME, QUANTITY):
        found = _read(tokens, words.language, kind)
        value = next((it for it in found if it.kind == kind), None)
        if value is None or any(it is not value and tokens[it.start].role == DIGITS for it in found):
            continue
        first, rest = tokens[value.start], Statement(tokens).words(value.end, len(tokens))
        has_point = "." in _locales(words.language)[0].time_formats["short"].pattern  # as in 15.22
        is_clock = value.end > value.start + 1 or ":" in first.text or (has_point and first.text[2:3] == ".")
        if (kind == TIME and not is_clock) or (kind == DATE and "/" in first.text and first.amount):
            continue
        is_noun = rest <= LONGEST_NOUN and answer == answer.lower() and first.role == DIGITS
        is_noun = is_noun and not value.unit and not any(it.role == OR for it in tokens)
        is_whole = all(it.role == MINOR for it in tokens[: value.start] if it.forms) and (is_noun or not rest)
        if is_whole and (value.amount is not None or value.date):
            return value
    return None


def earns(said: Statement, answer: str, words: Reader, accepted: Mapping[str, Value]) -> bool:
    """Whether the result that a reply states is this accepted answer, which `words` reads."""
    wanted, key = accepted[answer], words.read(answer)
    is_count = wanted.kind == QUANTITY and not wanted.unit and (wanted.amount or 0) % 1 == 0
    kind = DATE if is_count and (wanted.amount or 0) > LAST_DAY else wanted.kind
    if wanted.kind == QUANTITY and "/" in key[wanted.start].text and (wanted.amount or 0) < 12:
        day = _read(key, words.language, DATE)[0]  # "12/25" is a fraction or a day
        if day.date and any(it.gives(day) for it in _read(said.tokens, said.language, DATE)[-1:]):
            return True
    found = [it for it in _read(said.tokens, said.language, kind) if not is_denied(said, it.span)]
    found = [it for it in found if not _is_stray(said, it)]
    result = _result(said, found, wanted)
    if result is None or not result.gives(wanted):
        return is_count and not found and _is_spelled(said, int(wanted.amount or 0))
    noun = [it.forms for it in key[wanted.end :] if it.is_content and wanted.kind == QUANTITY]
    own = [it for it in said.tokens[result.start + 1 : said.clause(result.span).end] if it.is_content]
    if noun and own and not any(said.is_asked(it) or it.forms & noun[-1] for it in own):
        return False  # "8 coaches" for "8 players"
    rivals = (it for it in _listed_with(said, found, result) if not any(map(it.gives, accepted.values())))
    return not (any(rivals) or _is_inexact(said, result))


def _result(said: Statement, found: list[Value], wanted: Value) -> Value | None:
    """The value that a reply gives as its result. Each test narrows the choice, if any value passes it."""
    tokens, asked = said.tokens, [it.amount for it in said.question if it.amount is not None]
    ends = [at for at, it in enumerate(tokens) if it.role == STOP or it.text == "\n"] + [len(tokens)]
    equals = max((at for at, it in enumerate(tokens) if it.text == "="), default=-1)
    is_year = wanted.amount in YEARS and not wanted.unit and len(asked) < 2  # and not the result of a sum

    def sentence(value: Value) -> int:
        return ends[bisect_left(ends, value.end)]

    def is_remark(value: Value) -> bool:
        depth = sum((it.text == "(") - (it.text == ")") for it in tokens[: value.start])
        return depth > 0 or any(it.role == BUT for it in tokens[found[0].end : value.start])

    tests: tuple[Callable[[Value], object], ...] = (
        lambda it: wanted.kind in (QUANTITY, it.kind) and wanted.unit in ("", it.unit),
        lambda it: is_year and not it.unit and (it.date[0] if it.date else it.amount) in YEARS,
        lambda it: not said.words(0, it.start) and not said.words(it.end, sentence(it)),  # it opens, alone
        lambda it: any(token.role == DIGITS for token in tokens[it.start : it.end]),
        lambda it: sentence(it) == sentence(found[-1]),
        lambda it: it.start > equals,
        lambda it: not is_remark(it),
        lambda it: it.amount not in asked,
        lambda it: not _is_inexact(said, it),
    )
    for test in tests:
        found = list(filter(test, found)) or found
    return found[-1] if found else None


def _is_stray(said: Statement, value: Value) -> bool:
    """Whether it is a number word that counts nothing: an article, `one of them`, or the 四 of 四川."""
    token = said.tokens[value.start]
    if value.date:
        return not (value.date[0] or value.date[2] or said.words(0, len(said.tokens)) <= LONGEST_NOUN)
    if token.role == DIGITS or value.end > value.start + 1:
        return False
    following = said.tokens[value.end : said.clause(value.span).end]
    is_common = token.amount == 1 or token.is_character or not token.is_content
    return is_common and len(following) > (token.is_content) and not any(map(said.is_asked, following[:1]))


def _listed_with(said: Statement, found: list[Value], result: Value) -> list[Value]:
    """The values in the same list, range or sum, such as `5 or 6`, `from 5 to 7` and `3 + 4`."""
    runs = [found[:1]]
    for one, other in pairwise(found):
        if not _are_listed(said, one, other):
            runs.append([])
        runs[-1].append(other)
    return next(run for run in runs if result in run)


def _are_listed(said: Statement, one: Value, other: Value) -> bool:
    """Whether only an "or", a mark or one word such as "to" stands between two values."""
    first, second, gap = said.tokens[one.start], said.tokens[other.start], said.tokens[one.end : other.start]
    between, words = {it.text for it in gap}, said.words(one.end, other.start)
    verbs = (plain(it) for code in (ENGLISH, said.language) for it in registry.get(code).words["link"])
    if words <= LONGEST_NOUN and "=" not in between and any(it.role == OR for it in gap):
        return True
    if words > 1 or not between.isdisjoint((*"=(.。:", *verbs)):
        return False
    if words and (said.is_asked(first) or said.is_asked(second)):  # "12 in 3 boxes"
        return False
    return (first.role, one.kind) == (second.role, other.kind) and (one.unit in ("", other.unit) or not gap)


def _is_inexact(said: Statement, value: Value) -> bool:
    """Whether the number is only a bound or a part of what is meant, as in `over 88` and `half past 8`."""
    leading, trailing = (_cues(said.language, kind) for kind in INEXACT)
    before = (leading.at(said.tokens, at) for at in range(value.start - 4, value.start))
    after = (trailing.at(said.tokens, at) for at in range(value.start + 1, value.end + 2))
    return (value.start, True) in before or any(after)


def _is_spelled(said: Statement, number: int) -> bool:
    """Whether the reply starts with a large number in words, which German writes as one."""
    if not 100 < number < 10**9 or any(it.role in (DIGITS, OR) for it in said.tokens):
        return False
    written = pieces(said.text, said.language)
    spellings = {"".join(pieces(it, said.language)) for it in numbers.spellings(number, said.language)}
    return not spellings.isdisjoint(("".join(written).rstrip("."), *written[:1]))


@registry.cached
def _cues(language: str, kind: str) -> Lexicon[bool]:
    listed = [INEXACT, registry.grading_words(language), registry.grading_words(ENGLISH)]
    return Lexicon(language, ((cue, True) for words in listed for cue in words.get(kind, ())))


def _read(tokens: Sequence[Token], language: str, kind: str) -> list[Value]:
    """The values of that kind, and as quantities the numbers that are part of none."""
    found = [] if kind == QUANTITY else list((_dates if kind == DATE else _times)(tokens, language))
    taken = {at for value in found for at in range(value.start, value.end)}
    for at, token in enumerate(tokens):
        if at not in taken and (token.amount is not None or token.role == DIGITS):
            end, unit = _units(language).at(tokens, at + 1) or (at + 1, "")
            led = _units(language).at(tokens, at - 1) if language in numbers.UNIT_FIRST else None
            start, unit = (at - 1, led[1]) if led else (at, unit)
            found.append(Value(start, end, QUANTITY, token.amount, unit))
            taken.update(range(at, end))
    return sorted(found, key=lambda value: value.start)


def _dates(tokens: Sequence[Token], language: str) -> Iterator[Value]:
    """Dates in digits, and each month's name with the day and the year that stand near it."""
    end = 0
    for at, token in enumerate(tokens):
        if at < end:
            continue
        if digits := _DATE.fullmatch(token.text):
            yield Value(at, at + 1, DATE, date=_in_order([int(it) for it in digits.groups() if it], language))
        elif month := _months(language).at(tokens, at):
            parts: dict[str, int] = {}
            start = _take_number(tokens, range(at - 1, end - 1, -1), parts, at)
            end = _take_number(tokens, range(month[0], len(tokens)), parts, month[0] - 1) + 1
            if "year" not in parts:
                end = _take_number(tokens, range(end, len(tokens)), parts, end - 1) + 1
            yield Value(start, end, DATE, date=(parts.get("year"), month[1], parts.get("day")))


def _take_number(tokens: Sequence[Token], places: range, parts: dict[str, int], otherwise: int) -> int:
    """Add the nearest number to a date's parts as its day or its year, and say where it is."""
    near = (at for at in places[:3] if tokens[at].amount is not None and tokens[at].is_content)
    at = min(near, key=lambda at: tokens[at].role != DIGITS, default=None)
    if at is None or any(tokens[it].role in (OR, AND, BUT) for it in places[: places.index(at)]):
        return otherwise
    amount = tokens[at].amount or 0
    part = "year" if amount > LAST_DAY else "day"
    if amount <= 0 or amount != int(amount) or part in parts:
        return otherwise
    parts[part] = int(amount)
    return at


def _in_order(parts: list[int], language: str) -> tuple[int | None, ...]:
    """The year, month and day of a date in digits. Where both orders fit, the language's own applies."""
    if parts[0] > LAST_DAY and len(parts) == 3:
        return tuple(parts)
    first, second, *year = parts
    pattern = _locales(language)[0].date_formats["short"].pattern
    if second > 12 or (first <= 12 and pattern.find("M") < pattern.find("d")):
        first, second = second, first
    return year[0] if year else None, second, first


def _times(tokens: Sequence[Token], language: str) -> Iterator[Value]:
    """Hours with any minutes and part of the day, as in `20:30`, `8.30 pm`, `20h30` and `晚上8点30分`."""
    periods, end = _periods(language), 0
    clock_words = {"h", *map(plain, registry.grading_words(language).get("clock", ()))}
    for at, token in enumerate(tokens):
        clock = _CLOCK.fullmatch(token.text if token.role == DIGITS else str(token.amount))
        if at < end or not clock or int(clock[1]) > 24:
            continue
        hour, minutes, start, last_end, end = int(clock[1]), int(clock[2] or 0), at, end, at + 1
        word, more = [*tokens[end : end + 2], None, None][:2]
        if word and word.text in clock_words:
            end += 1
            if more and not clock[2] and more.is_content and 0 <= (more.amount or 0) < 60:
                minutes, end = int(more.amount or 0), end + (more.amount is not None)
        before = ((it, periods.at(tokens, it)) for it in range(max(at - 3, last_end), at))
        period = ""
        if after := next(filter(None, (periods.at(tokens, it) for it in range(end, end + 3))), None):
            if all(it.role != DIGITS for it in tokens[end : after[0]]):
                end, period = after
        elif led := next(((it, found[1]) for it, found in before if found), None):
            start, period = led
        if period and hour <= 12:
            is_late = {"am": False, "pm": True, "night": 6 <= hour < 12, "noon": hour != 11}[period]
            hour = hour % 12 + 12 * is_late
        yield Value(start, end, TIME, Fraction(hour % 24 * 60 + minutes))


def _locales(language: str) -> "list[Locale]":
    """The locales whose words count: the language's own, then American and British English."""
    return list(filter(None, map(registry.cldr, dict.fromkeys((language, ENGLISH, "en-GB")))))


@registry.cached
def _months(language: str) -> Lexicon[int]:
    return Lexicon(language, _calendar_names(language, "months"))


@registry.cached
def _periods(language: str) -> Lexicon[str]:
    halves = {"am": "am", "morning": "am", "pm": "pm", "afternoon": "noon", "evening": "pm", "night": "night"}
    named = ((name, halves.get(it.rstrip("12"))) for name, it in _calendar_names(language, "day_periods"))
    return Lexicon(language, ((name, half) for name, half in named if half))


def _calendar_names(language: str, table: str) -> Iterator[tuple[str, Any]]:
    """Each name in one of Unicode's calendar tables, in full and abbreviated, with what it names."""
    for locale in _locales(language):
        for names, width in product(getattr(locale, table).values(), ("wide", "abbreviated")):
            yield from ((name, key) for key, name in names[width].items())


@registry.cached
def _units(language: str) -> Lexicon[str]:
    """The names of units in a language and in English."""
    from babel.units import format_unit

    names = (
        (format_unit(count, unit, width, locale=locale).replace(str(count), "", 1), unit.replace("-", "_"))
        for locale in _locales(language)
        for width in ("long", "short")
        for unit in UNITS.split()
        for count in (1, 2, 5)
    )
    return Lexicon(language, dict.fromkeys(it for it in names if it[0].strip() != "in"))


@cache
def _pint() -> "UnitRegistry[float]":
    from pint import UnitRegistry

    return UnitRegistry()
