"""Why an accepted answer that a reply contains may still earn nothing: a negation, a list, or an echo."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from lsk_tui.languages.grading.nations import Nation
from lsk_tui.languages.grading.tokens import AND, ASIDE, BUT, COMMA, MINOR, NOT, NOT_AFTER, OR, STOP, Token

# In words. Two characters of a script without spaces count as one.
NEGATION_REACH = 3
LONGEST_GUESS = 3
MOST_NEIGHBOURS = 8

SEPARATORS = frozenset((COMMA, AND, OR))
BREAKS = SEPARATORS | {ASIDE, STOP, BUT}


class Span(NamedTuple):
    start: int
    end: int

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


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
        return sum(0.5 if it.is_character else 1 for it in self.tokens[start:end] if it.is_content)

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
        return [token for token in others if token.is_content]

    def is_asked(self, token: Token) -> bool:
        return any(token.matches(it) for it in self.question)

    def quotes(self, span: Span) -> bool:
        """Whether its first token and the next word are both the question's."""
        first, *rest = self.tokens[span.start : span.end]
        word = next((token for token in rest if token.is_content), None)
        return word is not None and self.is_asked(first) and self.is_asked(word)


def is_denied(said: Statement, span: Span) -> bool:
    """Whether a negation governs it, as in `not Paris`, `Paris is wrong` and `パリではない`."""
    start, end = said.clause(span, BREAKS - {OR})
    # One that leads into the question's words belongs to them: "the one that is not a planet is Pluto".
    nots = (at for at in range(start, span.start) if said.tokens[at].role == NOT)
    before = (at for at in nots if not said.quotes(Span(at, span.start)))
    after = (at for at in range(span.end, end) if said.tokens[at].role == NOT_AFTER)
    is_led = any(said.words(at, span.start) <= NEGATION_REACH for at in before)
    return is_led or any(said.words(span.end, at) <= 1 for at in after)


def is_guess(said: Statement, span: Span) -> bool:
    """Whether it is offered beside a wrong alternative, or in a list with wrong items.

    A pair with only a comma, such as `Paris, France`, is one answer, and so is an address.
    """
    neighbours = [it for step in (-1, 1) for it in islice(_neighbours(said, span, step), MOST_NEIGHBOURS)]
    rivals = [item for item, _ in neighbours if said.accepted.isdisjoint(range(*item))]
    separators = {separator for _, between in neighbours for separator in between}
    nations = {Span(it.start, it.end): it for it in said.nations}
    if nation := nations.get(span):
        others = [place for place, it in nations.items() if it.code != nation.code]
        if any(it.overlaps(other) and _adjoins(said, it, other, span) for it in rivals for other in others):
            return True
        in_names = sum(said.words(*it) for it in (span, *others))
        if len(others) > 1 and said.words(*said.clause(span)) == in_names:
            return True  # nothing but names, with no commas
        # "An Indian poet, writer and critic" and "Agra, Uttar Pradesh, India" offer one country.
        if not nation.by_name or separators <= {COMMA, STOP} or said.beside(span):
            return False
    elif separators == {COMMA} and rivals and rivals[-1] > span:
        countries = [it for it in rivals if any(map(it.overlaps, nations))]
        if countries == rivals[-1:]:  # an address, such as "Austin, Texas, USA"
            return False
    are_short = all(said.words(*it) < LONGEST_GUESS for it in rivals)
    is_pair = AND in separators and are_short and not said.beside(span)
    return len(rivals) >= (1 if OR in separators or is_pair else 2)


def _neighbours(said: Statement, span: Span, step: int) -> Iterator[tuple[Span, set[str]]]:
    """The list's items on one side, each with its separators. One that runs on into a sentence is last."""
    own = item = said.clause(span)
    if (said.words(own.start, span.start) if step < 0 else said.words(span.end, own.end)) >= LONGEST_GUESS:
        return
    while True:
        beyond = range(item.start - 1, -1, -1) if step < 0 else range(item.end, len(said.tokens))
        at = next((at for at in beyond if said.tokens[at].role not in BREAKS | {MINOR}), None)
        if at is None:
            return
        item = said.clause(Span(at, at + 1))
        separators = {said.tokens[it].role for it in range(beyond.start, at, step)} - {MINOR}
        if not _is_alternative(said, own, item, separators, step):
            return
        yield item, separators
        if said.words(*item) > LONGEST_GUESS or (step > 0 and separators >= {AND, COMMA}):
            return


def _is_alternative(said: Statement, own: Span, item: Span, separators: set[str], step: int) -> bool:
    """Whether the next item is another answer, rather than a remark on this one or the question again."""
    within, length = said.tokens[item.start : item.end], said.words(*item)
    if any(token.role in (NOT, NOT_AFTER) for token in within):
        return False
    offers = any(token.role == OR for token in said.question)
    if not offers and all(said.is_asked(token) for token in within if token.is_content):
        return False
    if OR in separators:
        return separators <= SEPARATORS or (step > 0 and BUT not in separators)  # "Paris (or Lyon)"
    if STOP in separators:  # "Paris? Lyon? Nice?"
        return length == said.words(*own) == len(within) == 1
    if separators == {COMMA} and step > 0:
        # "Paris, on the Seine" is a remark, and "in Paris, in Lyon" a list.
        own_words = {token.text for token in said.tokens[own.start : own.end]}
        is_remark = within[0].role == MINOR and own_words.isdisjoint(it.text for it in within)
        return length <= (1 if is_remark else LONGEST_GUESS)
    return separators <= SEPARATORS


def _adjoins(said: Statement, item: Span, name: Span, answer: Span) -> bool:
    """Whether the name is at that end of its item which is nearer to the answer."""
    return not (said.words(name.end, item.end) if name < answer else said.words(item.start, name.start))


def is_echo(said: Statement, span: Span, in_question: Sequence[Span]) -> bool:
    """Whether it only repeats the question: it keeps its neighbours there, or another answer is given."""
    start, end = said.clause(span, frozenset((STOP,)))
    if not all(said.is_asked(token) for token in said.tokens[start:end] if token.is_content):
        return True
    return any(
        ours and theirs and ours.matches(theirs)
        for place in in_question
        for ours, theirs in zip(_flanks(said.tokens, span), _flanks(said.question, place), strict=True)
    )


def _flanks(tokens: Sequence[Token], span: Span) -> list[Token | None]:
    sides = (reversed(tokens[: span.start]), tokens[span.end :])
    return [next((token for token in side if token.is_content), None) for side in sides]
