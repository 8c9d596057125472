"""Why an accepted answer that a reply contains may still earn nothing: a negation, a list, or an echo."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from lsk_tui.languages.grading.nations import Nation
from lsk_tui.languages.grading.tokens import (
    AND,
    ASIDE,
    BUT,
    COMMA,
    CONTENT,
    MINOR,
    NOT,
    NOT_AFTER,
    OR,
    STOP,
    Token,
    is_character,
    same,
)

# In words. Two characters of a script without spaces count as one.
NEGATION_REACH = 3
LONGEST_GUESS = 3
MOST_NEIGHBOURS = 8

SEPARATORS = frozenset((COMMA, AND, OR))
BREAKS = SEPARATORS | {ASIDE, STOP, BUT}


class Span(NamedTuple):
    start: int
    end: int


class Neighbour(NamedTuple):
    """Another item of the same list, with the separators between it and the item before it."""

    span: Span
    separators: frozenset[str]


@dataclass(frozen=True)
class Statement:
    """A stated answer with its question, and the places in it that hold accepted answers or countries."""

    tokens: Sequence[Token]
    question: Sequence[Token] = ()
    text: str = ""
    language: str = ""
    accepted: frozenset[int] = frozenset()
    nations: Sequence[Nation] = ()

    def words(self, start: int, end: int) -> float:
        return sum(0.5 if is_character(it) else 1 for it in self.tokens[start:end] if it.role in CONTENT)

    def clause(self, span: Span, breaks: frozenset[str] = BREAKS) -> Span:
        start, end = span
        while start > 0 and self.tokens[start - 1].role not in breaks:
            start -= 1
        while end < len(self.tokens) and self.tokens[end].role not in breaks:
            end += 1
        return Span(start, end)

    def beside(self, span: Span) -> list[Token]:
        """The other words of its clause."""
        start, end = self.clause(span)
        others = (*self.tokens[start : span.start], *self.tokens[span.end : end])
        return [token for token in others if token.role in CONTENT]

    def is_asked(self, token: Token) -> bool:
        return any(same(token, it) for it in self.question)

    def quotes(self, span: Span) -> bool:
        """Whether its first token and the next word are both the question's."""
        first, *rest = self.tokens[span.start : span.end]
        word = next((token for token in rest if token.role in CONTENT), None)
        return word is not None and self.is_asked(first) and self.is_asked(word)


def is_denied(said: Statement, span: Span) -> bool:
    """`not Paris`, `neither Rome nor Paris`, `Paris is wrong`, `パリではない`."""
    start, end = said.clause(span, BREAKS - {OR})
    # One that leads into the question's words belongs to them: "the one that is not a planet is Pluto".
    before = (
        at
        for at in range(start, span.start)
        if said.tokens[at].role == NOT and not said.quotes(Span(at, span.start))
    )
    after = (at for at in range(span.end, end) if said.tokens[at].role == NOT_AFTER)
    return any(said.words(at, span.start) <= NEGATION_REACH for at in before) or any(
        said.words(span.end, at) <= 1 for at in after
    )


def is_guess(said: Statement, span: Span) -> bool:
    """Whether it is offered beside a wrong alternative, or in a list with wrong items.

    A pair with only a comma, such as `Paris, France`, is one answer, and so is an address.
    """
    neighbours = [it for step in (-1, 1) for it in islice(_neighbours(said, span, step), MOST_NEIGHBOURS)]
    rivals = [it.span for it in neighbours if said.accepted.isdisjoint(range(*it.span))]
    separators = {separator for it in neighbours for separator in it.separators}
    nation = next((it for it in said.nations if (it.start, it.end) == span), None)
    if nation:
        others = [Span(it.start, it.end) for it in said.nations if it.code != nation.code]
        if any(_overlap(it, other) and _adjoins(said, it, other, span) for it in rivals for other in others):
            return True
        if len(others) > 1 and said.words(*said.clause(span)) == sum(
            said.words(*it) for it in (span, *others)
        ):
            return True  # nothing but names, with no commas
        # "An Indian poet, writer and critic" and "Agra, Uttar Pradesh, India" offer one country.
        if not nation.by_name or separators <= {COMMA, STOP} or said.beside(span):
            return False
    elif separators == {COMMA} and rivals and rivals[-1] > span and _is_address(said, rivals):
        return False
    is_pair = (
        AND in separators and all(said.words(*it) < LONGEST_GUESS for it in rivals) and not said.beside(span)
    )
    return len(rivals) >= (1 if OR in separators or is_pair else 2)


def _is_address(said: Statement, items: Sequence[Span]) -> bool:
    """Whether the last item alone is a country, as in `Austin, Texas, USA`."""
    return [item for item in items if any(_overlap(item, Span(*it[:2])) for it in said.nations)] == [
        items[-1]
    ]


def _neighbours(said: Statement, span: Span, step: int) -> Iterator[Neighbour]:
    """The items on one side, up to and with the first that runs on into a sentence."""
    own = item = said.clause(span)
    if (said.words(own.start, span.start) if step < 0 else said.words(span.end, own.end)) >= LONGEST_GUESS:
        return
    while (found := _next_item(said, item, step)) and _is_alternative(said, own, found, step):
        yield found
        item = found.span
        if said.words(*item) > LONGEST_GUESS or (step > 0 and found.separators >= {AND, COMMA}):
            return


def _next_item(said: Statement, item: Span, step: int) -> Neighbour | None:
    at = item.start - 1 if step < 0 else item.end
    separators: set[str] = set()
    while 0 <= at < len(said.tokens):
        role = said.tokens[at].role
        if role not in BREAKS and role != MINOR:
            return Neighbour(said.clause(Span(at, at + 1)), frozenset(separators - {MINOR}))
        separators.add(role)
        at += step
    return None


def _is_alternative(said: Statement, own: Span, neighbour: Neighbour, step: int) -> bool:
    """Whether the next item is another answer, rather than a remark on this one or the question again."""
    (start, end), separators = neighbour
    within = said.tokens[start:end]
    if any(token.role in (NOT, NOT_AFTER) for token in within):
        return False
    offers = any(token.role == OR for token in said.question)
    if not offers and all(said.is_asked(token) for token in within if token.role in CONTENT):
        return False
    if OR in separators:
        return separators <= SEPARATORS or (step > 0 and BUT not in separators)  # "Paris (or Lyon)"
    if STOP in separators:  # "Paris? Lyon? Nice?"
        return said.words(start, end) == said.words(*own) == end - start == 1
    if separators == {COMMA} and step > 0:
        # "Paris, on the Seine" is a remark, and "in Paris, in Lyon" a list.
        own_words = {token.text for token in said.tokens[own.start : own.end]}
        is_remark = within[0].role == MINOR and own_words.isdisjoint(it.text for it in within)
        is_remark = is_remark and said.words(start, end) > 1
        return not is_remark and said.words(start, end) <= LONGEST_GUESS
    return separators <= SEPARATORS


def _adjoins(said: Statement, item: Span, name: Span, answer: Span) -> bool:
    """Whether the name is at that end of its item which is nearer to the answer."""
    return not (said.words(name.end, item.end) if name < answer else said.words(item.start, name.start))


def _overlap(first: Span, second: Span) -> bool:
    return first.start < second.end and second.start < first.end


def is_echo(said: Statement, span: Span, in_question: Sequence[Span]) -> bool:
    """For an answer that the question holds too: whether it keeps its neighbours, or another is given."""
    start, end = said.clause(span, frozenset((STOP,)))
    if not all(said.is_asked(token) for token in said.tokens[start:end] if token.role in CONTENT):
        return True
    return any(
        ours and theirs and same(ours, theirs)
        for place in in_question
        for ours, theirs in zip(_flanks(said.tokens, span), _flanks(said.question, place), strict=True)
    )


def _flanks(tokens: Sequence[Token], span: Span) -> list[Token | None]:
    sides = (reversed(tokens[: span.start]), tokens[span.end :])
    return [next((token for token in side if token.role in CONTENT), None) for side in sides]
