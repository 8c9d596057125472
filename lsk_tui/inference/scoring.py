"""Reading an answer from the tokens that may follow the cue: each letter's share, or each text's score."""

import math
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from string import ascii_uppercase

from lsk_tui.inference.requests import Readout

Tokens = tuple[int, ...]
Scores = tuple[tuple[float, int], ...]
# An engine's call. It is given a stem, and the tokens that count after each of some paths from there. It
# gives their log-probabilities in the same order.
Chances = Callable[[Tokens, Mapping[Tokens, list[int]]], Awaitable[Mapping[Tokens, Sequence[float]]]]

NOTICEABLE = 0.05  # a rare spelling is evaluated if it could add this share of the letters' probability
LEAST_CHANCE = 1e-9  # that a text ends where another runs on; less is lost in the logits' rounding


@dataclass(frozen=True)
class Spellings:
    """Each way to write the cue and an answer: the `stem` that all share, then one of the `endings`.

    `endings` lists the spellings of each letter or text, in order.
    `mid_cue` says that the stem stops inside the cue, because its end and an answer make one token.
    `runs_on` holds, for an ending, the next tokens that would make it the start of a word or of another text.
    """

    stem: Tokens
    endings: tuple[frozenset[Tokens], ...]
    mid_cue: bool
    runs_on: dict[Tokens, list[int]]

    @cached_property
    def following(self) -> dict[Tokens, list[int]]:
        """For each path from the stem after which logits are needed, the tokens whose chances count."""
        tokens: dict[Tokens, set[int]] = {path: set(more) for path, more in self.runs_on.items()}
        for ending in chain(*self.endings):
            for length, token in enumerate(ending):
                tokens.setdefault(ending[:length], set()).add(token)
        return {path: sorted(more) for path, more in tokens.items()}

    async def read_letters(self, chances: Chances) -> list[float]:
        """Each letter's probability, summed over its spellings.

        Most answers take one call. Another is made only if it could change the answer or add noticeably.
        """
        known: dict[Tokens, float] = {(): 0.0}
        read: set[Tokens] = set()
        paths: list[Tokens] = [()]
        endings = set(chain(*self.endings))
        while True:
            await self._extend(known, paths, chances)
            read.update(paths)
            totals = [
                sum(math.exp(self._ending(known, it)) for it in letter if it in known)
                for letter in self.endings
            ]
            first, second = sorted(totals, reverse=True)[:2]
            leading = self.endings[totals.index(first)] if first > 0 else frozenset()
            least = min(first - second, NOTICEABLE * sum(totals))
            unread = (known.keys() & self.following.keys()) - read
            # Reading on from a whole letter can only lower it, which matters only to the one that leads.
            paths = sorted(it for it in unread - (endings - leading) if math.exp(known[it]) > least)
            if not paths:
                return totals

    async def read_texts(self, chances: Chances) -> Scores:
        """Each text's log-probability and its number of tokens; none if broken weights give NaN."""
        known: dict[Tokens, float] = {(): 0.0}
        await self._extend(known, sorted(self.following), chances)
        scores = tuple((self._ending(known, ending), len(ending)) for (ending,) in self.endings)
        return scores if all(math.isfinite(score) for score, _ in scores) else ()

    async def _extend(self, known: dict[Tokens, float], paths: Sequence[Tokens], chances: Chances) -> None:
        """Add the log-probability of each way to go on from these paths, which are sorted."""
        found = await chances(self.stem, {path: self.following[path] for path in paths})
        for path in paths:
            # Inside the cue we know what comes next, so only its continuations compete.
            row = _normalised(found[path]) if self.mid_cue and not path else found[path]
            for token, chance in zip(self.following[path], row, strict=True):
                known[*path, token] = known[path] + chance

    def _ending(self, known: dict[Tokens, float], ending: Tokens) -> float:
        """The log-probability of an ending, less that of its running on into something else, if known."""
        onward = (known.get((*ending, token), -math.inf) for token in self.runs_on.get(ending, ()))
        share = sum(math.exp(it - known[ending]) for it in onward)
        return known[ending] + math.log(max(LEAST_CHANCE, 1 - share))


def common_length(first: Sequence[int], second: Sequence[int]) -> int:
    differing = (index for index, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))


def anchor_for(lead: str) -> str:
    """Text to tokenise a continuation behind, since SentencePiece puts a space before one on its own."""
    return "x" if lead else "x\n"


def to_spell(readout: Readout) -> list[str]:
    """The texts whose tokens `spell` needs."""
    answers = readout.texts or (*readout.letters, *readout.words)
    return [readout.cue, *(readout.cue + gap + answer for answer in answers for gap in readout.gaps)]


def spell(readout: Readout, tokens: Mapping[str, Tokens]) -> Spellings:
    """Find the spellings of a readout's answers, given the tokens of each text in `to_spell`."""
    cue = tokens[readout.cue]

    def spelled(answer: str) -> set[Tokens]:
        """An unusual gap that changes the cue's own tokens, as in ":A", would cost a call for nothing."""
        found = {gap: tokens[readout.cue + gap + answer] for gap in readout.gaps}
        return {it for gap, it in found.items() if gap == readout.gap or _starts_with(it, cue)}

    answers = [spelled(answer) for answer in readout.texts or readout.letters]
    every = set(chain(*answers))
    longer = every if readout.texts else set(chain(*map(spelled, readout.words)))
    shared = min(common_length(cue, spelling[:-1]) for spelling in every)
    runs_on = {
        spelling[shared:]: sorted(following)
        for spelling in every
        if (following := {word[len(spelling)] for word in longer if _starts_with(word, spelling)})
    }
    endings = tuple(frozenset(spelling[shared:] for spelling in answer) for answer in answers)
    return Spellings(cue[:shared], endings, shared < len(cue), runs_on)


def text_shares(texts: Sequence[str], scores: Sequence[tuple[float, int]]) -> dict[str, float]:
    """Each text's share, under the letter of its position.

    A log-probability is divided by the root of its text's length in characters, or long choices would
    always lose. Lengths are taken relative to their mean, so texts of one length get their true shares.
    """
    if not scores:
        return {}
    lengths = [max(1, len(text)) for text in texts]
    mean = sum(lengths) / len(lengths)
    weights = [score * math.sqrt(mean / length) for (score, _), length in zip(scores, lengths, strict=True)]
    return dict(zip(ascii_uppercase, map(math.exp, _normalised(weights)), strict=False))


def _normalised(logits: Sequence[float]) -> list[float]:
    top = max(logits)
    total = top + math.log(sum(math.exp(it - top) for it in logits))
    return [it - total for it in logits]


def _starts_with(tokens: Tokens, start: Tokens) -> bool:
    """Whether the tokens begin with `start` and go on after it."""
    return len(tokens) > len(start) and tokens[: len(start)] == start
