"""Which language a reply is in: by its script first, and then by lingua."""

from collections import Counter
from functools import cache
from typing import TYPE_CHECKING

import regex

from lsk_tui.languages import registry
from lsk_tui.languages.codes import PAPER_LANGUAGES
from lsk_tui.records import ENGLISH

if TYPE_CHECKING:
    from lingua import LanguageDetector

LATIN = "Latin"
OTHER = "Other"
KANA = ("Hiragana", "Katakana")
# About how many Latin letters one character stands for.
WEIGHTS = {"Han": 3.0, "Hangul": 2.5, "Hiragana": 1.5, "Katakana": 1.5}
MIN_LETTERS = 12
MIN_LATIN_LETTERS = 20
MAJORITY = 0.7
TERM_WORDS = 4
# How far lingua's confidence in the best language must be ahead of the next.
MIN_MARGIN = 0.2
MIN_MARGIN_IF_SHORT = 0.7
MIN_MARGIN_IF_RARER = 0.98
WINDOWS = 4
WINDOW_CHARACTERS = 160

NOT_PROSE = regex.compile(r"""https?://\S++|\\[A-Za-z]++|</?\w{1,20}>|"\w{1,30}" ?:|\$[^$\n]{1,200}\$""")
_OTHER_LETTERS = regex.compile(r"[\p{L}--\p{Latin}]+", regex.V1)
_LATIN_WORD = regex.compile(r"\p{Latin}{2,}")


def identify(text: str, expected: str | None = None) -> str | None:
    """The text's language; None when it is too short or too mixed to tell.

    The candidates are the languages with a data file, and `expected`, which may be any code.
    """
    windows = _windows(NOT_PROSE.sub(" ", text))
    letters, kana = letters_by_script(" ".join(windows))
    script = max(letters, key=letters.__getitem__)
    enough = MIN_LATIN_LETTERS if script == LATIN else MIN_LETTERS
    if letters[script] < max(enough, MAJORITY * sum(letters.values())):
        return None
    if script == "Han":
        return chinese_or_japanese(kana, letters[script], expected)
    candidates = written_in(script)
    if expected and not _is_known_to_lingua(expected):
        if candidates == [expected]:
            return expected
        return ENGLISH if script == LATIN and _among(windows, candidates, script, None) == ENGLISH else None
    if expected and expected not in registry.codes():
        candidates.append(expected)
    return _among(windows, candidates, script, expected) if candidates else None


def likeliest(text: str, candidates: list[str]) -> str | None:
    """The candidate that lingua prefers, however slightly."""
    codes = frozenset(filter(_is_known_to_lingua, candidates))
    if len(codes) < 2:
        return None
    language = _detector(codes, 0.0).detect_language_of(text)
    return language and language.iso_code_639_1.name.lower()


def written_in(script: str) -> list[str]:
    return [code for code in registry.codes() if script in registry.get(code).scripts]


def _among(windows: list[str], candidates: list[str], script: str, expected: str | None) -> str | None:
    """The candidate that lingua finds. Each one makes it less sure, so rarer ones need a clear lead."""
    likely = [code for code in candidates if code in PAPER_LANGUAGES or code == expected] or candidates
    is_alone = len(likely) == 1 and script != OTHER
    margin = MIN_MARGIN if len(windows) > 1 else MIN_MARGIN_IF_SHORT
    found = likely[0] if is_alone else _vote(windows, likely, script, margin)
    if likely == candidates or (found and found == expected and not is_alone):
        return found
    rarer = _vote(windows, candidates, script, MIN_MARGIN_IF_RARER)
    return rarer if rarer and rarer not in likely else found


def _windows(text: str) -> list[str]:
    """Up to four samples from across the text, so that the cost does not grow with its length."""
    count = WINDOWS if len(text) >= WINDOWS * WINDOW_CHARACTERS // 2 else 1 + (len(text) >= WINDOW_CHARACTERS)
    step = -(-len(text) // count)
    return [text[index * step :][: min(step, WINDOW_CHARACTERS)] for index in range(count)]


def letters_by_script(text: str) -> tuple[dict[str, float], float]:
    """Each script's weighted letters, and the weight of the kana, which count as Han."""
    letters: dict[str, float] = {"Han": 0.0}
    for run in _script_runs().finditer(text):
        script = run.lastgroup or OTHER
        letters[script] = letters.get(script, 0) + len(run[0]) * WEIGHTS.get(script, 1)
    kana = sum(letters.pop(script, 0) for script in KANA)
    letters["Han"] += kana
    stretches = [_LATIN_WORD.findall(stretch) for stretch in _OTHER_LETTERS.split(text)]
    if sum(letters.values()) >= MIN_LETTERS:  # amid another script, a few Latin words are a term or a name
        stretches = [words for words in stretches if len(words) > TERM_WORDS]
    letters[LATIN] = sum(len(word) for words in stretches for word in words)
    return letters, kana


@registry.cached
def _script_runs() -> regex.Pattern[str]:
    scripts = sorted({script for code in registry.codes() for script in registry.get(code).scripts} - {LATIN})
    named = "|".join(rf"(?P<{script}>\p{{Script={script}}}+)" for script in scripts)
    return regex.compile(rf"{named}|[\p{{L}}--\p{{Latin}}--\p{{Common}}]", regex.V1)


def chinese_or_japanese(kana: float, total: float, expected: str | None) -> str | None:
    """Decide by the share of kana: a third or more in Japanese prose, and at most a quotation in Chinese."""
    if kana >= 0.15 * total and kana > WEIGHTS["Hiragana"]:
        return "ja"
    may_be_a_heading = expected == "ja" and total < 5 * MIN_LETTERS
    return "zh" if kana <= max(0.05 * total, WEIGHTS["Hiragana"]) and not may_be_a_heading else None


def _vote(windows: list[str], candidates: list[str], script: str, margin: float) -> str | None:
    codes = frozenset({ENGLISH, *filter(_is_known_to_lingua, candidates)})
    detector = _detector(codes, margin)
    prose = [_OTHER_LETTERS.sub("", window) for window in windows] if script == LATIN else windows
    found = Counter(filter(None, map(detector.detect_language_of, prose)))
    if not found:
        return None
    language, votes = found.most_common(1)[0]
    code = language.iso_code_639_1.name.lower()
    return code if votes >= MAJORITY * found.total() and code in candidates else None


@cache
def _is_known_to_lingua(code: str) -> bool:
    from lingua import Language

    return any(language.iso_code_639_1.name.lower() == code for language in Language.all())


@cache
def _detector(codes: frozenset[str], margin: float) -> "LanguageDetector":
    """A detector with trigrams only. lingua's full models take ten times the memory for little gain."""
    from lingua import IsoCode639_1, LanguageDetectorBuilder

    builder = LanguageDetectorBuilder.from_iso_codes_639_1(*map(IsoCode639_1.from_str, codes))
    return builder.with_low_accuracy_mode().with_minimum_relative_distance(margin).build()
