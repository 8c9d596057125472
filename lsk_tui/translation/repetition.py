"""Whether a translator repeats itself: within one text, or by giving one text for unrelated sources."""

from collections import defaultdict

import regex

from lsk_tui.translation import segments

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
_TOKENS = regex.compile(rf"{_UNSPACED}|(?:(?!{_UNSPACED})[\p{{L}}\p{{M}}])+|\d+")
_SYLLABIC = regex.compile(rf"{_UNSPACED}|\p{{Hangul}}")
# These double a word to make an adverb (yavaş yavaş), or with a hyphen a plural or a noun (kupu-kupu).
_REDUPLICATING = (
    "bn",
    "fa",
    "he",
    "hi",
    "id",
    "ja",
    "ko",
    "ms",
    "ru",
    "sw",
    "th",
    "tl",
    "tr",
    "uk",
    "ur",
    "vi",
    "zh",
)
_ADVERB = regex.compile(
    r"(?!(?:fami|jel|bel|ral|li|Ita|Ju|assemb|monopo|supp|rep|app|\w*f)ly\b)\p{L}+ly"
    r"|often|sometimes|various|(?:very|each|every) \p{L}+|(\p{L}+) by \1",
    regex.IGNORECASE,
)

# So many unrelated sources earn a flag. A few may be synonyms (mother, mom and mum), and more in a large
# dataset, so a stock phrase must also stand for this share of all short sources.
SHARED, STOCK, STOCK_SHARE = 3, 5, 0.01
STEM = 4
_WORDS_AND_NUMBERS = regex.compile(r"[\p{L}\p{M}\d]+")
_MINOR_WORDS = frozenset(("a", "an", "the", "to", "of", "and", "in", "on", "is", "are"))


def repeats(original: str, text: str, target: str) -> bool:
    before, after = _longest_run(original), _longest_run(text)
    if after >= 3 > before or after > before + 2:
        return True
    return _doubled(text) and not _twice(original) and not _by_grammar(original, text, target)


def _letters(text: str) -> str:
    # Python lowers the Turkish capitals İ and I to other letters than i and ı.
    return "".join(_TOKENS.findall(text.casefold())).replace("i̇", "i").replace("ı", "i")


def _twice(text: str) -> bool:
    letters = _letters(text)
    return bool(letters) and letters == 2 * letters[: len(letters) // 2]


def _doubled(text: str) -> bool:
    """Whether the whole text is said twice. Words such as Bonbon, 妈妈 and 11 only look so."""
    letters = _letters(text)
    if not _twice(text) or letters.isdigit():
        return False
    words = regex.findall(r"[\p{L}\p{M}\d]+", regex.sub(r"(?<=\p{Ll})(?=\p{Lu})", " ", text))
    if _letters("".join(words[: len(words) // 2])) * 2 == letters:
        return True
    return bool(_SYLLABIC.search(text)) and len(letters) >= 4


def _by_grammar(original: str, text: str, target: str) -> bool:
    if target not in _REDUPLICATING or sum(map(str.isupper, text)) > 1 + ("-" in text):
        return False
    return "-" in text or bool(_ADVERB.fullmatch(original.strip(" .")))


def _longest_run(text: str) -> int:
    """How often a phrase comes straight after itself; scripts without spaces are read by character."""
    tokens = _TOKENS.findall(text.casefold())
    longest = 1
    for size in range(1, min(12, len(tokens) // 2) + 1):
        streak = 0
        for token, later in zip(tokens, tokens[size:], strict=False):
            streak = streak + 1 if token == later else 0
            longest = max(longest, streak // size + 1)
    return longest


class Outputs:
    """What one translator has written so far, each text with the sources that share no word's beginning."""

    def __init__(self) -> None:
        self._sources: defaultdict[str, list[frozenset[str]]] = defaultdict(list)
        self._short: set[str] = set()

    def add(self, original: str, text: str) -> None:
        if not (output := _bare_words(text)):
            return
        if segments.is_short(original):
            self._short.add(original)
        words = _WORDS_AND_NUMBERS.findall(original.casefold())
        stems = frozenset(word.rstrip("s")[:STEM] for word in set(words) - _MINOR_WORDS or words)
        known = self._sources[output]
        if stems and all(map(stems.isdisjoint, known)):
            known.append(stems)

    def flags(self, original: str, text: str) -> tuple[str, ...]:
        """A word that was left as it is does not take the blame for others that became it."""
        count = len(self._sources.get(_bare_words(text), ()))
        if count < SHARED or _bare_words(original) == _bare_words(text):
            return ()
        return ("stock-phrase",) if count >= max(STOCK, STOCK_SHARE * len(self._short)) else ("shared",)


def _bare_words(text: str) -> str:
    return " ".join(_WORDS_AND_NUMBERS.findall(text.casefold()))
