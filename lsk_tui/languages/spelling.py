"""Cutting a text into words, numbers and marks, with one spelling for each."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Generic, TypeVar

import regex

T = TypeVar("T")

_CHARACTER_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_UNSPACED = rf"{_CHARACTER_SCRIPTS}\p{{Katakana}}ー"
_PIECE = regex.compile(
    rf"""
    \d{{4}}(?:[-/]|\.\ ?)\d\d?(?:[-/]|\.\ ?)\d\d?(?!\d) | \d\d?[-/.]\d\d?[-/.]\d{{4}}(?!\d)  # a date
    | \d{{3}}0'?s\b  # a decade
    | (?:(?<![[\w)%]--[{_UNSPACED}\p{{Hangul}}]]|\d\ )-)?  # a number with its sign
      (?:(?:\d+\ (?=\d/))?\d+/\d+(?![.,]\d) | \d+(?:[.,:]\d+|(?<!\d{{4}})[\ ']\d{{3}}(?!\d))*(?:e-?\d+)?)
    | (?<![a-z\d])(?!(?:usd|eur|gbp|inr|rs|rp)\d)[a-z]+\d[a-z\d]*  # a name such as CO2
    | [\p{{Katakana}}ー]+ | [เ-ไ]?[{_CHARACTER_SCRIPTS}][\p{{M}}ะา]*  # a syllable of a script without spaces
    | (?:[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]|(?<=n)'(?=t\b))+(?:\+\+|\#|[+-](?!\S))?  # a word
    | [.!?。।؟;؛:,،、/()\n~&=<>≤≥≠^√×+%°—] | (?<=\d[a-z]{{0,2}}\ ?)[-–](?=\ ?\d) | (?<=\ )[-–]
    """,
    regex.V1 | regex.VERBOSE,
)
UNSPACED_LETTER = regex.compile(f"[{_UNSPACED}]")
# Formulas and marks that Unicode's normal form would run into the digits beside them.
_FORMULAS = [
    (re.compile(pattern), plainly)
    for pattern, plainly in (
        (r"(?<=\d)(?=[¼-¾⅐-⅞])", " "),
        (r"(?<=\d)(?=[⁻⁰¹²³⁴-⁹])", "^"),
        (r"(?<=\d)[ºª]|(?<![\w+])(?<!\d )\+(?=\d)", ""),
        (r"\{([,.])\}|\\!", r"\1"),
        (r"\\[,;: ]|\\[()\[\]]", " "),
        (r"(\d?) ?\\[dt]?frac(?:\{([^{}]*)\}|(\d))(?:\{([^{}]*)\}|(\d))", r"\1 \2\3/\4\5"),
        (r"\\times|\\cdot|(?<=\d) ?\* ?(?=\d)", "×"),
        (r"\^\{?\\circ", "°"),
        (r"\\sqrt", "√"),
        (r"\\pi\b", "π"),
        (r"\\[lg](?:t|eq?)\b", "<"),
        (r"\\[a-zA-Z]+|</?[a-z]+>|[-=]>", " "),
        (r"(?<![^\s$=-])\.(?=\d)", "0."),
        (r"(?<=\d)([^\W\d]{1,2})-(?=[\d.]+\1)", r"\1~"),  # 5岁-7岁 is a range
        (r"(?<=\d)k\b", "e3"),
        (r"(?<=\d)M\b", "e6"),
        (r"(?:(?<![\w ])|(?<== ))[-−–] ?(?=\d)|[-−]\\?[$€£¥₹](?=\d)", "-"),
    )
]
_POWER_OF_TEN = re.compile(r"(?<=\d) ?[×x·] ?10\^\{?(-?\d+)")
_SUFFIX = re.compile(r"(?<=\d)(?:st|nd|rd|th|er)\b")
_DIGIT = re.compile(r"(?![0-9])\d|[〇零一二三四五六七八九]{4}(?=年)")
_BULLET = re.compile(r"(?m)^[ \t]*(?:[-•>]|\d{1,2}[.)])[ \t]+(?=\S)")
_INITIAL = re.compile(r"\b([^\W\d_])\.(?=[^\W\d_]\.| [^\W\d_]{2})|(?<=\.[^\W\d_])\.")
_INVISIBLE = re.compile("[*_`٬\u00ad\u0640\u200b-\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
# European accents, Hebrew and Arabic vowel signs, and the Indic nukta.
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670\u093c\u09bc]")
_PLAIN_LETTERS = str.maketrans("ıłøđðىیکةۀँ", "iloddييكههं") | {
    code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)
}
_SIGNS = str.maketrans("’ʼ−٫〜⁄٪İ", "''-.~/%i")


class Phrases(Generic[T]):
    """Finds the longest known phrase that starts at a place, and gives its end and its meaning."""

    def __init__(self) -> None:
        self._meanings: dict[tuple[str, ...], T] = {}
        self._longest: dict[str, int] = {}

    def add(self, words: Sequence[str], meaning: T) -> None:
        if words:
            self._meanings[tuple(words)] = meaning
            self._longest[words[0]] = max(len(words), self._longest.get(words[0], 0))

    def at(self, words: Sequence[str], start: int) -> tuple[int, T] | None:
        if start < len(words) and words[start] in self._longest:
            for end in range(min(start + self._longest[words[start]], len(words)), start, -1):
                if (phrase := tuple(words[start:end])) in self._meanings:
                    return end, self._meanings[phrase]
        return None


def pieces(text: str, language: str) -> list[str]:
    """The text's words, numbers and marks, in lower case, with ASCII digits and without formatting."""
    for pattern, plainly in _FORMULAS if re.search(r"[\d\\<]", text) else ():
        text = pattern.sub(plainly, text)
    text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text)).translate(_SIGNS).lower()
    text = _DIGIT.sub(lambda found: "".join(str(int(unicodedata.numeric(it))) for it in found[0]), text)
    text = _SUFFIX.sub("", _POWER_OF_TEN.sub(r"e\1", text))
    if "\n" in text:
        text = _BULLET.sub("", text)
    if language.startswith("zh") and not text.isascii():
        text = _simplifier()(text)
    return _PIECE.findall(_INITIAL.sub(r"\1", text))


@lru_cache(maxsize=50_000)
def plain(word: str) -> str:
    """The word without accents, and with one letter for those that writers interchange."""
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", word.casefold()))
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)


@cache
def _simplifier() -> Callable[[str], str]:
    from opencc import OpenCC

    convert: Callable[[str], str] = OpenCC("t2s").convert
    return convert
