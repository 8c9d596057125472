"""Finding an accepted answer that is a name or a phrase in a stated one."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from lsk_tui.languages.grading import hedges, nations
from lsk_tui.languages.grading.hedges import Span, Statement
from lsk_tui.languages.grading.tokens import AND, MINOR, OR, SHORTEST_STEM, WORD, Reader, Token, reader
from lsk_tui.languages.spelling import plain

MOST_PLACES = 20
SHORTEST_LATIN_BASE = 5
LONGEST_UNKNOWN_ENDING = 4

_ASIDE = re.compile(r"\s*[(（][^()（）]*[)）]")


class Target(NamedTuple):
    """One way to give an accepted answer. With `alone`, its clause may add only the question's words."""

    tokens: Sequence[Token]
    alone: bool = False
    letter: str = ""  # one that was left out before it, which may be an article or the A of "A major"


def named(said: Statement, accepted: Mapping[str, str]) -> str | None:
    """The fullest of the accepted answers, each given with its language, that the statement gives."""
    words = reader(said.language)
    unaccented = words.is_tonal and said.text.isascii()
    initials = {form[:1] for token in said.tokens for form in (token.text, *token.forms)}
    found: dict[str, list[tuple[Span, bool]]] = {it: [] for it in accepted}
    for answer in (it for it in accepted if not initials.isdisjoint(_initials(it, words))):
        found[answer] += _places(said.tokens, plain(answer) if unaccented else answer, said.question, words)
    codes = {it: nations.named_by(it, reader(language)) for it, language in accepted.items()}
    if not any(found.values()) and not any(codes.values()):
        return None
    countries = nations.find(said.tokens, said.language, sorted(set(filter(None, codes.values()))))
    within = {at for it in countries for at in range(it.start, it.end)}
    for answer in filter(codes.get, accepted):  # a country's name may be part of another's
        own = [(Span(it.start, it.end), False) for it in countries if it.code == codes[answer]]
        found[answer] = sorted(own + [it for it in found[answer] if within.isdisjoint(range(*it[0]))])
    taken = frozenset(at for places in found.values() for span, _ in places for at in range(*span))
    said = replace(said, accepted=taken, nations=countries)
    for answer in sorted(filter(found.get, found), key=len, reverse=True):
        places = found[answer][:MOST_PLACES]
        spans = [span for span, alone in places if not alone or all(map(said.is_asked, said.beside(span)))]
        for span in _own(said, spans, answer):
            if not (hedges.is_denied(said, span) or hedges.is_guess(said, span)):
                return answer
    return None


@lru_cache(maxsize=50_000)
def _initials(answer: str, words: Reader) -> frozenset[str]:
    """Its words' first letters, by which the answers in other scripts are quickly passed over."""
    return frozenset(form[:1] for token in words.read(answer) for form in (token.text, *token.forms))


def _own(said: Statement, places: list[Span], answer: str) -> list[Span]:
    """The places that do more than repeat the question."""
    asked = said.question
    in_question = [span for span, alone in _places(asked, answer, (), reader(said.language)) if not alone]
    offered = any(
        token.role == OR for span in in_question for token in asked[max(span.start - 3, 0) : span.end + 3]
    )
    if offered or not in_question:
        return places
    if len(places) > len(in_question):
        return places[len(in_question) :]
    return [span for span in places if not hedges.is_echo(said, span, in_question)]


def _places(
    tokens: Sequence[Token], answer: str, asked: Sequence[Token], words: Reader
) -> Iterator[tuple[Span, bool]]:
    taken: set[int] = set()
    if words.is_tonal and answer.isascii() and " " in answer:  # "Ha Noi", but not "cam" for "cấm"
        tokens = [token._replace(forms=token.forms and frozenset((token.text,))) for token in tokens]
    for target in _targets(answer, asked, words):
        first = target.tokens[0]
        inflected = tokens if words.words else [_without_ending(it, target.tokens[-1]) for it in tokens]
        for start, token in enumerate(tokens):
            if start not in taken and (token.matches(first) or token.text[:1] == first.text[:1]):
                end = _end(inflected, start, target.tokens) or _joined_end(tokens, start, target.tokens)
                letter = tokens[start - 1].text if start and _is_letter(tokens[start - 1]) else ""
                if end and (not target.letter or letter in ("", target.letter)):
                    taken.update(range(start, end))
                    yield Span(start, end), target.alone
    if not taken and (span := _reordered(tokens, words.read(answer))):
        yield span, False


def _reordered(tokens: Sequence[Token], answer: Sequence[Token]) -> Span | None:
    """Where an answer that is itself a list, such as `red, white and blue`, stands in another order."""
    wanted = [token for token in answer if token.is_content]
    if len(wanted) < 2 or not any(it.role == AND for it in answer) or any(it.is_character for it in wanted):
        return None
    words = [at for at, token in enumerate(tokens) if token.is_content]
    for window in (words[at : at + len(wanted)] for at in range(len(words) - len(wanted) + 1)):
        if all(any(tokens[at].matches(word) for at in window) for word in wanted):
            return Span(window[0], window[-1] + 1)
    return None


def _without_ending(token: Token, word: Token) -> Token:
    """The word if the token is that and a few letters more, for a language whose endings are unknown."""
    shortest = SHORTEST_LATIN_BASE if word.text.isascii() else SHORTEST_STEM
    is_base = len(word.text) >= shortest and word.role == WORD and token.text.startswith(word.text)
    return word if is_base and len(token.text) - len(word.text) <= LONGEST_UNKNOWN_ENDING else token


def _targets(answer: str, asked: Sequence[Token], words: Reader) -> Iterator[Target]:
    for spelling in dict.fromkeys((answer, _ASIDE.sub("", answer))):
        tokens = [token for token in words.read(spelling) if token.forms]
        if not any(token.is_content for token in tokens):  # "IT", "A" and "no" are answers too
            yield from [Target(tokens, alone=True)] if tokens else []
            continue
        lead = next(at for at, token in enumerate(tokens) if token.role != MINOR)
        if lead and _is_letter(tokens[0]):
            yield Target(tokens)
            letter = tokens[0].text
            yield Target(tokens[lead:], alone=spelling[0].isupper() and letter == "a", letter=letter)
            continue
        tokens = tokens[lead:]
        yield Target(tokens)
        if 0 < len(core := _without_question(tokens, asked)) < len(tokens):
            yield Target(core, alone=True)


def _is_letter(token: Token) -> bool:
    return len(token.text) == 1 and token.text.isascii() and token.text.isalpha()


def _without_question(tokens: list[Token], asked: Sequence[Token]) -> list[Token]:
    """An answer without the question's words at its ends, such as the last of `Tsinghua University`."""

    def repeated(part: list[Token]) -> bool:
        is_word = len(part) > 1 or not part[0].is_character
        return is_word and any(_end(asked, at, part) for at, it in enumerate(asked) if it.matches(part[0]))

    cuts = range(1, len(tokens))
    start = max((cut for cut in cuts if repeated(tokens[:cut])), default=0)
    end = min((cut for cut in cuts if repeated(tokens[cut:])), default=len(tokens))
    return tokens[start:end] if any(token.is_content for token in tokens[start:end]) else []


def _end(tokens: Sequence[Token], at: int, target: Sequence[Token]) -> int | None:
    """Where the target ends if it starts here. Punctuation and small words inside it may differ."""
    start, wanted = at, 0
    while wanted < len(target):
        if at < len(tokens) and tokens[at].matches(target[wanted]):
            at, wanted = at + 1, wanted + 1
        elif 0 < wanted < len(target) - 1 and target[wanted].role in (MINOR, AND):
            wanted += 1
        elif start < at < len(tokens) and (tokens[at].role in (MINOR, AND) or not tokens[at].forms):
            at += 1
        else:
            return None
    return at


def _joined_end(tokens: Sequence[Token], start: int, target: Sequence[Token]) -> int | None:
    """Where the target ends if it is spaced otherwise, as `moon cakes` and `mooncake` are."""
    if sum(token.amount is not None for token in target) > 1 or target[0].amount is not None:
        return None
    head, written = "".join(token.text for token in target[:-1]), ""
    wanted = {head + form for form in target[-1].forms}
    for end, token in enumerate(tokens[start : start + len(head) + len(target[-1].text)], start + 1):
        if not token.forms or (token.amount is not None and written[-1:].isdecimal()):
            break
        if end - start != len(target) and any(written + form in wanted for form in token.forms):
            return end
        written += token.text
    return None
