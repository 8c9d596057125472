"""A text as tokens: each word with its forms, and the part that it plays in a list or a negation."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar

import Stemmer

from lsk_tui.languages import numbers, registry
from lsk_tui.languages.spelling import UNSPACED_LETTER, Phrases, pieces, plain
from lsk_tui.records import ENGLISH

T = TypeVar("T")

WORD, MINOR, DIGITS, SPELLED = "word", "minor", "digits", "spelled"
OR, AND, BUT, NOT, NOT_AFTER = "or", "and", "but", "not", "not-after"
COMMA, ASIDE, STOP = "comma", "aside", "stop"
MARKS = {
    **dict.fromkeys(",،、;؛\n", COMMA),
    **dict.fromkeys("():—=", ASIDE),
    **dict.fromkeys(".!?。।؟", STOP),
    **dict.fromkeys("/~-–", OR),
    "&": AND,
}
SHORTEST_STEM = 3
# Their accents tell words apart, so they are ignored only for a word that is typed without any.
TONAL = ("vi", "yo")
_TWO_LETTERS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "œ": "oe", "æ": "ae", "ø": "oe"})


class Token(NamedTuple):
    """A word, a number or a mark. A mark has no forms."""

    text: str
    forms: frozenset[str]
    role: str
    amount: Fraction | None = None

    @property
    def is_content(self) -> bool:
        return self.role in (WORD, DIGITS, SPELLED)

    @property
    def is_character(self) -> bool:
        """Whether it is of a script without spaces, and so may be only part of a word."""
        return bool(UNSPACED_LETTER.match(self.text))

    def matches(self, other: "Token") -> bool:
        return not self.forms.isdisjoint(other.forms)


class Reader:
    """Reads one language's text. English words count too, unless the language has the same ones."""

    def __init__(self, language: str) -> None:
        self.language = language
        self.is_tonal = language in TONAL
        self.words = registry.grading_words(language)
        self._stemmers = [it for code in {ENGLISH, language.partition("-")[0]} if (it := _stemmer(code))]
        self._prefixes = [plain(prefix) for prefix in self.words.get("prefixes", ())]
        self._endings = [plain(ending) for ending in self.words.get("endings", ())]
        self._roles: Phrases[str] = Phrases()
        for code in (ENGLISH, language):
            for role in (MINOR, AND, OR, BUT, NOT, NOT_AFTER):
                for phrase in (it for it in registry.grading_words(code).get(role, ()) if "*" not in it):
                    self._roles.add(pieces(phrase, code), role)
        marked = [(role, plain(it)) for role in (OR, AND) for it in self.words.get(role, ()) if "*" in it]
        self._before = [(it.strip("*"), role) for role, it in marked if it.endswith("*")]
        self._after = [(it.strip("*"), role) for role, it in marked if it.startswith("*")]
        self._token = lru_cache(50_000)(self._new_token)
        self.read = lru_cache(2048)(self._read)

    def _read(self, text: str) -> Sequence[Token]:
        written = pieces(text, self.language)
        tokens = list(map(self._token, written))
        end = 0
        for start in range(len(written)):
            if start >= end and (found := self._roles.at(written, start)):
                end = found[0]
                tokens[start:end] = (token._replace(role=found[1]) for token in tokens[start:end])
        for number in reversed(list(numbers.find(written, self.language))):
            parts = tokens[number.start : number.end]
            role = SPELLED if number.spelled else DIGITS
            if len(parts) == 1 and parts[0].role != WORD:  # "ein" is also an article, and "không" a negation
                role = parts[0].role
            spelling = parts[0].forms if len(parts) == 1 else {"".join(part.text for part in parts)}
            forms = frozenset((str(number.amount), *(spelling if number.spelled else ())))
            tokens[number.start : number.end] = [Token(plain(parts[0].text), forms, role, number.amount)]
        return list(self._with_joined_conjunctions(tokens)) if self._before or self._after else tokens

    def _new_token(self, piece: str) -> Token:
        if piece in MARKS:
            return Token(piece, frozenset(), MARKS[piece])
        if piece[-1].isdecimal():
            return Token(piece, frozenset((piece,)), WORD if piece[0].isalpha() else DIGITS)
        return Token(plain(piece), frozenset((piece,)) if self.is_tonal else self._forms(piece), WORD)

    def _forms(self, word: str) -> frozenset[str]:
        """The word with and without the affixes of the language's data file, and its stems by Snowball."""
        bare = plain(word)
        found = {bare, word.translate(_TWO_LETTERS)}
        found |= {bare[len(it) :] for it in self._prefixes if bare.startswith(it) and len(bare) > len(it) + 1}
        shortest = 1 if "가" <= bare[:1] <= "힣" else SHORTEST_STEM  # one Hangul block is a syllable
        found |= {
            form[: -len(ending)]
            for form in found
            for ending in self._endings
            if form.endswith(ending) and len(form) - len(ending) >= shortest
        }
        if word.endswith("ses"):  # Snowball leaves `buses` as `buse`
            found.add(bare[:-2])
        for stemmer in self._stemmers:
            stems = map(plain, stemmer.stemWords([word, bare]))
            found.update(stem for stem in stems if len(stem) >= SHORTEST_STEM)
        return frozenset(found - {""})

    def _with_joined_conjunctions(self, tokens: list[Token]) -> Iterator[Token]:
        """The tokens, and one for each `and` or `or` that Arabic, Hebrew or Korean joins to a word."""
        for token in tokens:
            text = token.text if token.role == WORD else ""
            yield from (Token("", frozenset(), role) for it, role in self._before if text[:-2].startswith(it))
            yield token
            yield from (Token("", frozenset(), role) for it, role in self._after if text[1:].endswith(it))


class Lexicon(Generic[T]):
    """Finds known phrases in any form of their words. The longest wins, and then the closest."""

    def __init__(self, language: str, meanings: Iterable[tuple[str, T]]) -> None:
        self._phrases: dict[str, list[tuple[list[Token], T]]] = {}
        for phrase, meaning in meanings:
            tokens = [token for token in reader(language).read(phrase) if token.forms or token.text == "/"]
            for form in tokens[0].forms if tokens else ():
                self._phrases.setdefault(form, []).append((tokens, meaning))

    def at(self, tokens: Sequence[Token], start: int) -> tuple[int, T] | None:
        """The end and the meaning of the phrase that starts here."""
        if not 0 <= start < len(tokens) or self._phrases.keys().isdisjoint(tokens[start].forms):
            return None
        first, found = tokens[start], []
        for form in sorted(first.forms & self._phrases.keys()):
            for phrase, meaning in self._phrases[form]:
                end, exact = start + len(phrase), phrase[0].text == first.text
                is_close = exact or len(form) > SHORTEST_STEM or first.is_content
                pairs = zip(phrase, tokens[start:end], strict=True)
                if is_close and end <= len(tokens) and all(a == b or a.matches(b) for a, b in pairs):
                    found.append(((end, exact, len(form)), (end, meaning)))
        return max(found, key=lambda it: it[0])[1] if found else None


reader = registry.cached(Reader)


def _stemmer(code: str) -> "Stemmer.Stemmer | None":
    try:
        return Stemmer.Stemmer(code, 0)
    except KeyError:
        return None
