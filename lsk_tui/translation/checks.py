"""Signs that a translation is bad. With no reference, they catch broken output but not wrong words."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from itertools import pairwise, permutations

import regex

from lsk_tui.languages.codes import likely_script
from lsk_tui.records import ENGLISH, Wording
from lsk_tui.translation import segments, symbols

# Part of every translator's version: raise it with any change to the checks, `segments` or `pipeline`.
VERSION = 2

UNUSABLE = {
    "empty": "nothing came back",
    "cut-off": "the output stops early, or is far shorter than its source",
    "refused": "the translator declined",
    "malformed": "the reply had another number of choices, or more than a translation",
    "repetition": "words repeat that do not repeat in the source",
    "garbled": "it has marks for characters that the translator could not write",
    "wrong-script": "it is not written in the language's script",
    "untranslated": "a sentence was left as it was",
    "digits": "a number was changed, lost or put in place of words",
    "sign": "a minus sign was lost or added",
    "labels": "a letter or numeral that names a choice or a statement was changed",
    "blank": "a ____ blank was lost",
    "formula": "a formula was changed or lost",
    "same-choices": "choices that differ in the source became identical",
    "stock-phrase": "the translator gave the same text for many unrelated sources",
    "wrong-key": "the judge doubts that the right answer kept its meaning",
}
MARKS = {
    "doubtful": "the judge doubts that some part kept its meaning",
    "left-words": "ordinary words were left in the original language",
    "kept": "a name or a short phrase was left as it was, which may be right",
    "number-form": "a small number is no longer in figures, or a new one appears",
    "shared": "the translator gave the same text for several unrelated sources, which may be synonyms",
}
FLAGS = UNUSABLE | MARKS

# Words that no English sentence does without and that are not words of the other languages we check.
_ENGLISH_WORDS = frozenset(
    "the of and is are were what which who whom whose when where why how that this these those with from for "  # noqa: SIM905
    "to does did have has had would should could their they she his it not you your be been by".split()
)
_SCRIPTS = {"Hans": ["Hani"], "Hant": ["Hani"], "Jpan": ["Hani", "Hira", "Kana"], "Kore": ["Hang", "Hani"]}
_WORDS = regex.compile(r"[\p{L}\p{M}]+")
_DENSE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")
_QUOTED = regex.compile(r"\"[^\"]*\"|“[^“”]*”|„[^„“]*“|«[^«»]*»|「[^「」]*」|(?<!\w)['‘][^'‘’]*['’](?!\w)")
RARE = 2e-7  # the frequency that is assumed for a word which is too rare to be listed
_UNWRITABLE = ("<unk>", "⁇", "??", "\ufffd")
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
_TOKENS = regex.compile(rf"{_UNSPACED}|(?:(?!{_UNSPACED})[\p{{L}}\p{{M}}])+|\d+")
_SYLLABIC = regex.compile(rf"{_UNSPACED}|\p{{Hangul}}")
# These double a word to make an adverb (yavaş yavaş), or with a hyphen a plural or a noun (kupu-kupu).
_REDUPLICATING = "bn fa he hi id ja ko ms ru sw th tl tr uk ur vi zh".split()  # noqa: SIM905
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


def usable(flags: Iterable[str]) -> bool:
    return UNUSABLE.keys().isdisjoint(flags)


def in_order(flags: Iterable[str]) -> tuple[str, ...]:
    present = set(flags)
    return tuple(flag for flag in FLAGS if flag in present)


@lru_cache(maxsize=65536)
def check(original: str, text: str, source: str, target: str) -> tuple[str, ...]:
    """The flags that one string's translation earns."""
    if segments.is_verbatim(original) and text == original:
        return ()
    if not any(character.isalnum() for character in text):
        return ("empty",)
    found = {
        "cut-off": _length(original) >= 40 and _length(text) < 0.35 * _length(original),
        "repetition": _length(text) > 4 * _length(original) + 40 or _repeats(original, text, target),
        "garbled": any(mark in text and mark not in original for mark in _UNWRITABLE),
        "sign": symbols.sign_changed(original, text),
        "labels": symbols.labels_changed(original, text),
        "blank": len(segments.BLANK.findall(original)) > len(segments.BLANK.findall(text)),
        "formula": any(formula not in text for formula in segments.FORMULA.findall(original)),
    }
    flags = [flag for flag, present in found.items() if present]
    flags += [_language(original, text, source, target), symbols.number_flag(original, text, source, target)]
    return in_order(flags)


def paired(original: Wording, translated: Wording) -> list[tuple[str, str]]:
    """The question and then each choice, beside its translation."""
    before, after = (original.question, *original.choices), (translated.question, *translated.choices)
    return list(zip(before, after, strict=True))


def check_wording(original: Wording, translated: Wording, source: str, target: str) -> tuple[str, ...]:
    """The flags that the translation of a question and its choices earns."""
    pairs = paired(original, translated)
    found = [flag for before, after in pairs for flag in check(before, after, source, target)]
    return in_order(found + ["same-choices"] * bool(merged(original.choices, translated.choices)))


def words_left(originals: Sequence[str], choices: Sequence[str], source: str, target: str) -> bool:
    """Whether a choice was left as it was, although its words are far commoner in the source language.

    Names and loanwords, such as `Paris` and `pizza`, are about as common in both languages.
    """
    left = [it for it, choice in zip(originals, choices, strict=True) if _plain(it) == _plain(choice)]
    for words in filter(None, (_WORDS.findall(it.casefold()) for it in left)):
        own, other = _frequencies(source), _frequencies(target)
        if other and all(own.get(it, 0) > 10 * other.get(it, RARE) for it in words):
            return True
    return False


@cache
def _frequencies(language: str) -> Mapping[str, float]:
    """How often a language's common words occur. It is empty for one that wordfreq does not know."""
    import wordfreq

    known = language in wordfreq.available_languages("small")
    return wordfreq.get_frequency_dict(language, "small") if known else {}


def merged(originals: Sequence[str], choices: Sequence[str]) -> set[int]:
    """The positions of choices that can no longer be told from another."""
    return {
        position
        for form in (str, _plain)  # "Co" and "CO" differ, if they did in the source
        for (position, choice), (other, rival) in permutations(enumerate(map(form, choices)), 2)
        if choice and choice == rival and form(originals[position]) != form(originals[other])
    }


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".。।")


def _length(text: str) -> int:
    """Roughly the length that the text would have in an alphabet."""
    return len(text) + 2 * len(_DENSE.findall(text))


def _language(original: str, text: str, source: str, target: str) -> str:
    """The flag, if any, for text that is not in the target language."""
    original, text = segments.KEPT.sub(" ", original), segments.KEPT.sub(" ", text)
    if _left_sentence(original, text, source):
        return "untranslated"
    letters = "".join(_WORDS.findall(text))
    own = _script(target).findall(letters)
    foreign = [letter for letter in _script(target).sub("", letters) if letter.isalpha()]
    invented = [letter for letter in foreign if letter not in original and not _script(ENGLISH).match(letter)]
    if len(invented) > len(own):
        return "wrong-script"
    if foreign and not own:
        return "wrong-script" if _is_sentence(original) else "kept"
    # In the source's own script, an unchanged word is mostly a name or a dish. A phrase with grammar is not.
    phrase = not _is_name(original) and not _ENGLISH_WORDS.isdisjoint(_WORDS.findall(original))
    return "kept" if phrase and _plain(text) == _plain(original) else ""


def _left_sentence(original: str, text: str, source: str) -> bool:
    """Whether most word pairs of some sentence are still there. Quotations may rightly stay."""
    kept = _WORDS.findall(text.casefold())
    pairs = set(pairwise(kept))
    for sentence, _ in segments.sentences(_QUOTED.sub(" ", original)):
        words = _WORDS.findall(sentence.casefold())
        if _is_sentence(sentence) and (source != ENGLISH or not _ENGLISH_WORDS.isdisjoint(words)):
            left = [pair for pair in pairwise(words) if pair in pairs]
            grammar = source != ENGLISH or any(not _ENGLISH_WORDS.isdisjoint(pair) for pair in left)
            if grammar and len(left) >= 0.75 * (len(words) - 1):
                return True
    return False


def _is_sentence(text: str) -> bool:
    """Four words or more with some grammar, or a question; not a name or a list of dishes."""
    words = _WORDS.findall(text)
    if text.rstrip().endswith("?") and len(words) >= 2:
        return True
    lower = sum(word.islower() and word not in _ENGLISH_WORDS for word in words)
    grammar = sum(word.casefold() in _ENGLISH_WORDS - {"and", "of", "with"} for word in words)
    return len(words) >= 4 and not _is_name(text) and (grammar > 0 or lower >= 6)


def _is_name(text: str) -> bool:
    words = _WORDS.findall(text)
    small = ("of", "the", "and", "for", "in", "on", "a", "to", "de", "la", "s")
    return all(word[0].isupper() or word in small for word in words)


@cache
def _script(language: str) -> regex.Pattern[str]:
    script = likely_script(regex.split("[-_]", language)[0])
    names = _SCRIPTS.get(script, [script]) if script else []
    return regex.compile("|".join(rf"\p{{Script_Extensions={name}}}" for name in names) or r"\p{L}")


def _repeats(original: str, text: str, target: str) -> bool:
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
    words = _WORDS_AND_NUMBERS.findall(regex.sub(r"(?<=\p{Ll})(?=\p{Lu})", " ", text))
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
        """The flag for a text that many sources became. A word that was left as it is gets none."""
        count = len(self._sources.get(_bare_words(text), ()))
        if count < SHARED or _bare_words(original) == _bare_words(text):
            return ()
        return ("stock-phrase",) if count >= max(STOCK, STOCK_SHARE * len(self._short)) else ("shared",)


def _bare_words(text: str) -> str:
    return " ".join(_WORDS_AND_NUMBERS.findall(text.casefold()))
