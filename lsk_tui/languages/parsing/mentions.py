"""Which choice a reply names at a given place, by its letter or by its text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from lsk_tui.languages.parsing.vocabulary import CLOSING, OPENING, SPACED, STOPS, Vocabulary, plain
from lsk_tui.records import LETTERS

NEVER_WORDS = "BCDFGHJ"

_OPEN = re.compile(rf"{OPENING}{{0,12}}")
_MARKER = re.compile(rf"[{CLOSING}.:、]{{0,3}}[ —–-]{{0,3}}[(\"「]?")
_WORD_FOLLOWS = re.compile(rf" {{1,3}}[{SPACED}]")
_IN_WORD = re.compile(rf"[{SPACED}\d]")
_OPERATOR = re.compile(r"\^|\([a-z\d]\)| [+×·] ")
_SMALL_OPERATOR = re.compile(r" ?[=/<>−]| - \w\b")
# A species, by its Latin ending, or a second initial.
_NAME_FOLLOWS = re.compile(
    r"\. ?(coli|[a-z]{3,}(?:ae|[^aeiou][iu]s|eus|um|ii|[ae]ns|ile|osa|genes|lori|aster)\b|[A-Z](?=\.))"
)
_CLAUSE_ENDS = re.compile(rf"[{CLOSING}]{{0,3}} ?(?:[{STOPS},،](?!\d)|\(|$)")


@dataclass(frozen=True)
class Mention:
    """A place that names a choice. `letter` is None for several choices, none, or an ambiguous letter."""

    letter: str | None
    start: int
    end: int
    by_text: bool = False


class ReplyText:
    """A reply's plain text, with the choices and the words to read it by."""

    def __init__(self, text: str, choices: Sequence[str], words: Vocabulary) -> None:
        self.text = text
        self.words = words
        texts = (_folded(" ".join(plain(choice).split())).rstrip(".。।") for choice in choices)
        self.choices = dict(zip(LETTERS, texts, strict=False))
        self.folded = _folded(text)

    def mention(self, position: int, *, after_verb: bool = False) -> Mention | None:
        """The choice named from this place on, unless the next words take it back ("A? No", "A is wrong")."""
        bare = _end(_OPEN, self.text, position)
        led = _end(self.words.lead_in, self.text, position)
        found = self._at(bare, after_verb) or (self._at(led, after_verb=True) if led > bare else None)
        if found:
            return None if self.words.denial_after.match(self.text, found.end) else found
        return Mention(None, led, led, by_text=True) if self.words.none_after.match(self.text, led) else None

    def reading(self, glyph: str, end: int) -> str | None:
        """The letter that a glyph stands for. The choice's text settles whether Cyrillic В is B or C."""
        readings = [it for it in self.words.glyphs.get(glyph, glyph.upper()) if it in self.choices]
        if len(readings) > 1:
            readings = [letter for letter in readings if self.own_text_end(letter, end)]
        return readings[0] if len(readings) == 1 else None

    def own_text_end(self, letter: str | None, end: int) -> int | None:
        """Where the choice's own text ends, if it follows the letter that ends at `end`."""
        choice = self.choices.get(letter or "")
        start = _end(_MARKER, self.text, end)
        if not choice or start == end or not self.folded.startswith(choice, start):
            return None
        return None if _IN_WORD.match(self.text, start + len(choice)) else start + len(choice)

    def _at(self, start: int, after_verb: bool) -> Mention | None:
        written = self._by_text(start)
        match = self.words.letter.match(self.text, start)
        if match is None or (written and written.end > match.end()):
            return written
        glyph, end = match["glyph"], match.end()
        letter = self.reading(glyph, end)
        if letter is None and glyph.isascii():
            return written
        is_other = self._is_symbol(glyph, end) or self._is_word(glyph, end, after_verb)
        if is_other and not self.own_text_end(letter, end):
            return None
        return Mention(None if self._second_follows(glyph, letter, end) else letter, start, end)

    def _is_word(self, glyph: str, end: int, after_verb: bool) -> bool:
        """Whether a letter is a word, as in "Answer: A lot depends on it", "I think" and "В этом"."""
        if glyph == "a" and self.text.startswith(" (", end):  # the Portuguese article, as in "é a (B)"
            return True
        if glyph in NEVER_WORDS or not _WORD_FOLLOWS.match(self.text, end):
            return False
        if glyph.islower():
            return not self.words.because_after.match(self.text, end) or glyph in "aei"
        capital_in_mid_sentence = after_verb and glyph in ("A", "E")
        return not capital_in_mid_sentence and not self.words.particle_after.match(self.text, end)

    def _is_symbol(self, glyph: str, end: int) -> bool:
        """Whether a letter is in a formula, as in "b^2", or shortens another choice, as in "E. coli"."""
        if _OPERATOR.match(self.text, end) or (glyph.islower() and _SMALL_OPERATOR.match(self.text, end)):
            return True
        name = _NAME_FOLLOWS.match(self.text, end)
        pattern = rf"\b{glyph.lower()}(?:\w*|\.) ?{name[1].lower()}\b" if name else "(?!)"
        named = {letter for letter, choice in self.choices.items() if name and re.search(pattern, choice)}
        return bool(named) and glyph not in named

    def is_initial(self, found: Mention) -> bool:
        """Whether a dot and a word follow that has nothing to do with its choice, as in "C. elegans"."""
        name = None if found.by_text else _NAME_FOLLOWS.match(self.text, found.end)
        if name is None or self.own_text_end(found.letter, found.end):
            return False
        following = re.findall(r"\w{3,}", self.folded[found.end : found.end + 40])[:3]
        related = any(word[:5] in self.choices.get(found.letter or "", "") for word in following)
        return not related and not self.words.because_after.match(self.text, found.end + 1)

    def _second_follows(self, glyph: str, letter: str | None, end: int) -> bool:
        """Whether a second choice is offered too, as in "A or B", but not in "B, and A is wrong"."""
        second = self.words.second_after.match(self.text, self.own_text_end(letter, end) or end)
        if second is None or second["glyph"] == glyph:
            return False
        if second["glyph"].isascii() and second["glyph"] not in self.choices:
            return False
        if second["comma"] and _WORD_FOLLOWS.match(self.text, second.end()):
            return self.words.second_after.match(self.text, second.end()) is not None
        denial = self.words.denial_after.match(self.text, second.end())
        return denial is None or denial[0].endswith("?")

    def _by_text(self, start: int) -> Mention | None:
        """The longest choice that is written out here and ends its clause."""
        found = self._written_at(start)
        if not found:
            return None
        longest = max(found, key=lambda letter: len(self.choices[letter]))
        end = start + len(self.choices[longest])
        joined = self.words.joined_after.match(self.text, end)
        if joined and self._written_at(joined.end()):
            return Mention(None, start, end, by_text=True)
        endings = (_CLAUSE_ENDS, self.words.end_after, self.words.because_after)
        if not any(ending.match(self.text, end) for ending in endings):
            return None
        twins = sum(self.choices[letter] == self.choices[longest] for letter in found) > 1
        return Mention(None if twins else longest, start, end, by_text=True)

    def _written_at(self, start: int) -> list[str]:
        return [
            letter for letter, text in self.choices.items() if text and self.folded.startswith(text, start)
        ]


def _folded(text: str) -> str:
    """Lower case with every character in its place; Turkish İ would become two."""
    return text.replace("İ", "i").lower()


def _end(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position
