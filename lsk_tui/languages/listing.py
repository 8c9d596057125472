"""Questions that lean on their list of choices, such as "all of the above", "A + B" or "which is NOT".

A false alarm only shows a question as it was written, and a miss can make its key wrong. So the patterns
here would rather find too much.
"""

import re
from collections.abc import Iterable
from itertools import pairwise

from lsk_tui.languages import registry
from lsk_tui.languages.parsing.vocabulary import SPACED, any_of, plain
from lsk_tui.records import ENGLISH, Wording

# Series that label statements or options, besides the letters in the languages' data files.
OTHER_SERIES = ("ㄱㄴㄷㄹㅁ", "अबसद")
# The first two labels of a list. A language's own letters count as A and B.
OPENINGS = {("A", "B"), ("a", "b"), ("I", "II"), ("i", "ii"), ("1", "2"), ("一", "二")}

_ROMAN = "(?:I{1,3}|IV|VI{0,3}|IX)"
_CIRCLED = re.compile("[①-⑳Ⓐ-ⓩ㉠-㉻㋐-㋾]")
_LATIN_EDGE = "[A-Za-z\u00c0-\u024f\u1e00-\u1eff\\d']"
_NATIVE_EDGE = f"[{SPACED}\\d\u30a1-\u30fa\u30fc\u0e00-\u0e7f\uac00-\ud7af]"  # with katakana, Thai and Hangul


class _Patterns:
    """What to look for in the questions of one language, whose choices have these letters."""

    def __init__(self, code: str, letters: str) -> None:
        codes = dict.fromkeys((ENGLISH, code, code.partition("-")[0]))
        known = [registry.get(it) for it in codes if it in registry.codes()]
        option = any_of(form for it in known for word in it.words["option"] for form in (word, f"{word}s"))
        answer = any_of(word for it in known for word in it.words["answer"])
        conjunction = any_of(word for it in known for word in it.words["conjunction"])
        choice, question = (
            "|".join(filter(None, (it.listing.get(kind) for it in known))) for kind in ("choice", "question")
        )
        self.glyphs = {
            plain(glyph): its for it in OTHER_SERIES for glyph, its in zip(it, "ABCDE", strict=False)
        }
        self.glyphs |= {plain(glyph): its for it in known for glyph, its in it.letters.items()}
        native = f"(?i:{'|'.join(map(re.escape, self.glyphs))})"

        joiner = rf"[)\]]? ?(?:[,、،&+/・]|,? ?{conjunction}|but not) ?[(\[]?"
        letter = rf"(?<![A-Za-z\d'.-])\(?[{letters}{letters.lower()}]\)?(?![A-Za-z\d'-])"
        capital = rf"\(?[{letters}](?![A-Za-z\d'-])"
        digit = r"(?<!\d[.,/])(?<![A-Za-z\d^/-])(?!0)\d(?![A-Za-z\d%]|[.,/]\d)"
        lone, roman = _alone(f"[{letters}]"), _alone(f"(?i:{_ROMAN})")
        combinations = (
            rf"{letter}{joiner}{letter}",
            rf"(?=(?P<first>[{letters}])){lone}(?!\.[A-Z]).{{1,12}}?(?!(?P=first)){lone}",
            rf"{roman}{joiner}{roman}",
            rf"{_alone('I')}.{{1,12}}?{_alone('II')}",
            rf"(?<!{_NATIVE_EDGE}){native}{joiner}{native}(?!{_NATIVE_EDGE})",
            rf"{digit}{joiner}{digit}|^\d(?:,\d){{2,}}$|\(\d\) ?\(\d\)",
            r"(?<![\d.,])1 [^\W\d]{2,6}(?: [^\W\d]{2,6})? 2\W*$",  # "weder 1 noch 2", in any language
        )
        label = rf"(?:{letter}|{_ROMAN}|\d)"
        alone = rf"^(?i:only |same as |not ){label}\W*$|^{label} (?i:only|is (?:in)?correct)"
        named = rf"(?:{option}|{answer}) ?(?:{capital}|\d\b|\(?{native}(?!{_NATIVE_EDGE}))"
        self.choice_names_others = re.compile("|".join((*combinations, alone, named, f"(?i:{choice})")))
        self.question_names_choice = re.compile(rf"{option} ?(?:{capital}|\d\b)")
        self.question_compares = re.compile(f"(?is:{question})")
        self.bare_label = re.compile(
            rf"[(\[【「]?(?:[{letters}]+|[{letters.lower()}]|(?i:{_ROMAN})|{native}|\d(?=[)\]】]))[.)\]】」]?"
        )
        self.list_item = re.compile(
            rf" ?(?<![{SPACED}\d(\[.,^])[(\[【]?(?P<label>(?i:ii?|[ab])|\d|[一二]|{native})"
            r"(?:[)\]】]|(?:(?<!\d)[.:、]|[.:、](?!\d))(?=\s*\S)| [-–] (?!\d))"
            r"|(?m:^)(?P<unmarked>II?|[AB]|\d)[ \t]"
        )

    def is_list(self, items: Iterable[re.Match[str]]) -> bool:
        """Whether the first label of a series is followed by its second."""
        labels = [item["label"] or item["unmarked"] for item in items]
        labels = [str(int(it)) if it.isdecimal() else self.glyphs.get(it, it) for it in labels]
        return any(not OPENINGS.isdisjoint(pairwise(it for it in labels if it in pair)) for pair in OPENINGS)


_patterns = registry.cached(_Patterns)


def refers_to_choices(wording: Wording, language: str) -> bool:
    """Whether the question or its choices use labels or places, so that the choices' order must stay."""
    patterns = _patterns(language, wording.letters)
    question, choices = _plain(wording.question), [_plain(choice) for choice in wording.choices]
    labelled_choices = (patterns.list_item.match(f" {choice}") for choice in choices)
    return (
        bool(patterns.question_names_choice.search(question))
        or any(map(patterns.choice_names_others.search, choices))
        or sum(bool(patterns.bare_label.fullmatch(choice)) for choice in choices) > 1
        or patterns.is_list(patterns.list_item.finditer(question))
        or patterns.is_list(filter(None, labelled_choices))
    )


def needs_list(wording: Wording, language: str) -> bool:
    """Whether the question cannot be answered without seeing its choices."""
    compares = _patterns(language, wording.letters).question_compares
    return refers_to_choices(wording, language) or bool(compares.search(plain(wording.question)))


def _plain(text: str) -> str:
    """The text without formatting. A circled label gets brackets, so that ① does not become a number."""
    return plain(_CIRCLED.sub(r"(\g<0>)", text)).strip()


def _alone(label: str) -> str:
    """A pattern for a label that is no part of a word in Latin letters."""
    return f"(?<!{_LATIN_EDGE}){label}(?!{_LATIN_EDGE})"
