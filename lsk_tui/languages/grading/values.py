"""The numbers, quantities, dates and times in a text. Unicode's data names the months and the units."""

import math
import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

from lsk_tui.languages import numbers, registry
from lsk_tui.languages.grading.hedges import Span
from lsk_tui.languages.grading.tokens import AND, BUT, DIGITS, OR, Lexicon, Token
from lsk_tui.languages.spelling import plain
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


def read(tokens: Sequence[Token], language: str, kind: str) -> list[Value]:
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


def is_clock(digits: str, language: str) -> bool:
    """Whether the digits can only be a time: `15:22`, or `15.22` where times are written so."""
    has_point = "." in _locales(language)[0].time_formats["short"].pattern
    return ":" in digits or (has_point and digits[2:3] == ".")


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
