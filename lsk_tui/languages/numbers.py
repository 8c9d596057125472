"""Reading numbers as each language writes them. The grader and the translation checks both use it."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import product
from typing import NamedTuple

from unicode_rbnf import FormatPurpose, RbnfEngine
from unicode_rbnf.engine import RbnfError

from lsk_tui.languages import registry
from lsk_tui.languages.spelling import Phrases, pieces, plain
from lsk_tui.records import ENGLISH

# Larger numbers are put together from these.
SPELLED = (*range(101), *range(200, 1001, 100))
ORDINALS = range(1, 32)
SCALES = frozenset(10**power for power in range(2, 13))
UNIT_FIRST = ("sw",)  # Swahili writes "milioni 2" and "kilomita 42"
MINUS, MINUS_AFTER, AND = "minus", "minus-after", "and"

_DIGITS = re.compile(r"(-?)(?:(?:(\d{1,9}) )?(\d{1,9})/(0*[1-9]\d{0,8})|([\d.,' ]{1,60})(?:e(-?\d\d?))?)")
_GROUPED = re.compile(r"([1-9]\d{0,2}([ .,'])(?:\d\d,)*\d{3}(?:\2\d{3})*)(?!\2)(?:[.,](\d+))?")


class Number(NamedTuple):
    """A number among a text's pieces. It is `spelled` if it starts with a word."""

    start: int
    end: int
    amount: Fraction
    spelled: bool


def from_digits(piece: str, language: str) -> Fraction | None:
    """The value of `-1,500.5`, `2 1/2` or `3e8`. The language decides what `1.500` and `1,500` are."""
    from babel.numbers import get_decimal_symbol, get_group_symbol

    if not (found := _DIGITS.fullmatch(piece)):
        return None
    sign, whole, above, below, digits, power = found.groups()
    if below:
        return int(f"{sign}1") * (int(whole or 0) + Fraction(int(above), int(below)))
    locale = registry.cldr(language) or ENGLISH
    # Mexicans, and models in any language, write 10,000 where Spain has a decimal comma.
    point = "," if get_decimal_symbol(locale) == "," and not digits.endswith(",000") else ""
    point += "." if get_group_symbol(locale) != "." else ""
    grouped = _GROUPED.fullmatch(digits)
    if grouped and (grouped[3] or grouped[2] not in point or digits.count(grouped[2]) > 1):
        digits = f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}"
    try:
        return Fraction(f"{sign}{digits.replace(',', '.')}e{power or 0}")
    except ValueError:  # a version or a list, such as 1.2.3
        return None


def find(written: Sequence[str], language: str) -> Iterator[Number]:
    """Every number in the pieces of a text. `twenty-six`, `minus 40` and `4万6500` are one each."""
    words, known = [plain(piece) for piece in written], _words(language)
    start, last_end = 0, -1
    while start < len(words):
        first, sign, cue = start, 1, known.at(words, start)
        if start != last_end and cue and cue[1] == MINUS:
            first, sign = cue[0], -1
        end, parts = _parts(words, first, language) if cue or words[start][-1:].isdecimal() else (start, [])
        if not parts:
            start += 1
            continue
        if (cue := known.at(words, end)) and cue[1] == MINUS_AFTER:
            end, sign = cue[0], -1
        amount = sum(map(abs, parts), Fraction()) * (-1 if parts[0] < 0 else sign)
        yield Number(start, end, amount, not words[first][-1:].isdecimal())
        start = last_end = end


def _parts(words: Sequence[str], at: int, language: str) -> tuple[int, list[Fraction]]:
    """Where the number that starts here ends, and the parts that add up to it."""
    known, end, last, after_digits = _words(language), at, Fraction(), False
    parts: list[Fraction] = []
    while at < len(words):
        digits = from_digits(words[at], language) if words[at][-1:].isdecimal() else None
        at, amount = (at + 1, digits) if digits is not None else known.at(words, at) or (at, "")
        if amount in (AND, 0) and last >= 100 and not after_digits and digits is None:
            continue  # "a hundred and six", 一百零六
        if isinstance(amount, str):
            break
        if not parts:
            parts = [amount]
        elif digits is None and amount in SCALES and parts[-1] < amount:
            larger = [part for part in parts if part > amount]
            parts = [*larger, sum(parts[len(larger) :]) * amount]
        elif after_digits or (digits is not None and last not in SCALES):
            break
        elif parts[-1] == last and last in SCALES and amount < 1000 and language in UNIT_FIRST:
            parts[-1] *= amount
        elif parts[-1] >= 20 and 0 < amount < _place(int(parts[-1])):
            parts.append(amount)
        else:
            break
        end, last, after_digits = at, amount, digits is not None
    return end, parts


def _place(number: int) -> int:
    """The power of ten that the number's zeros make."""
    return int(10 ** (len(str(number)) - len(str(number).rstrip("0"))))


@registry.cached
def _words(language: str) -> Phrases[Fraction | str]:
    """The words that numbers are made of. English ones count too, unless the language has the same."""
    known: Phrases[Fraction | str] = Phrases()
    for code in dict.fromkeys((ENGLISH, language)):
        listed = registry.grading_words(code)
        for kind in (AND, MINUS, MINUS_AFTER):
            for word in listed.get(kind, ()):
                known.add(list(map(plain, pieces(word, code))), kind)
        own = ((word, number) for number, word in enumerate(listed.get("numbers", ())))
        for word, number in (*_number_words(code), *own):
            known.add(list(map(plain, pieces(word, code))), Fraction(number))
    return known


def _number_words(language: str) -> Iterator[tuple[str, int]]:
    """Unicode's spellings of the small numbers in each gender and case, and its words for the large ones."""
    for purpose, numbers in ((FormatPurpose.ORDINAL, ORDINALS), (FormatPurpose.CARDINAL, SPELLED)):
        yield from ((word, number) for number in numbers for word in spellings(number, language, purpose))
    yield from (("lakh", 10**5), ("crore", 10**7))
    # "one hundred" less "one" is the word that multiplies.
    for one, scale in product(spellings(1, language), (10**power for power in range(2, 7))):
        yield from ((it.removeprefix(one), scale) for it in spellings(scale, language) if it.startswith(one))
    locale = registry.cldr(language) or registry.cldr_english()
    for width, plurals in locale.compact_decimal_formats.items():
        for scale, form in (it for forms in plurals.values() for it in forms.items()):
            pattern = form.pattern.partition(";")[0].replace("'", "")
            word = pattern.replace("0", "").strip()
            if pattern.count("0") == 1 and (width == "long" or len(word) > 2):  # "5 m" is no million
                yield word, int(scale)


def spellings(number: int, language: str, purpose: FormatPurpose = FormatPurpose.CARDINAL) -> set[str]:
    """The ways to write a number in words, as far as Unicode has rules for the language."""
    engine = _engine(language)
    try:
        found = engine.format_number(number, purpose).text_by_ruleset.values() if engine else ()
    except (RbnfError, ValueError):  # the language has no rule for it
        return set()
    return {word for word in found if not re.search(r"\d", word)}


@cache
def _engine(language: str) -> RbnfEngine | None:
    known = RbnfEngine.get_supported_languages()
    name = next((it for it in (language.replace("-", "_"), language.partition("-")[0]) if it in known), None)
    return RbnfEngine.for_language(name) if name else None
