"""One reply's tokens in the local engine, and the vocabulary that turns them into text and back."""

import codecs
import math
import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from itertools import chain

import numpy as np

from lsk_tui.inference.llamacpp.batcher import Feed, next_row
from lsk_tui.inference.llamacpp.llama import Logits, Model
from lsk_tui.inference.replying import MARGIN, NAMING_LINE, SHORT_ANSWER_LINE, Piece, Writing
from lsk_tui.inference.requests import Readout, Request
from lsk_tui.inference.scoring import Scores, Spellings, Tokens, anchor_for, common_length, spell, to_spell
from lsk_tui.inference.templates import Prompt

_THINKING_MARK = re.compile(r"think|thought|channel|inner_(?:prefix|suffix)", re.IGNORECASE)


class Vocabulary:
    def __init__(self, model: Model) -> None:
        self._model = model
        self.piece = cache(model.piece)
        self.continuation = lru_cache(maxsize=4096)(self._continuation)
        self.spellings = lru_cache(maxsize=4096)(self._spellings)
        marked = model.special_tokens()
        special = {model.piece(token, special=True).decode(errors="replace"): token for token in marked}
        self.special = frozenset(token for text, token in special.items() if text.strip())
        self.thinking = [token for text, token in special.items() if _THINKING_MARK.search(text)]
        # Markup that prints nothing, such as the start of another turn, can be no part of a reply.
        silent = (token for token in special.values() if not model.piece(token))
        self.ends = frozenset(chain(filter(model.ends_reply, [*marked, model.eos]), silent))
        # Runs of white space are special tokens in Gemma, and harmless.
        self._markup = {text for text in special if len(text.strip()) > 1}
        self._markup_lengths = sorted({len(text) for text in self._markup})
        self._markup_start = re.compile("|".join({re.escape(text[0]) for text in self._markup}) or "(?!)")

    def encode(self, prompt: Prompt) -> list[int]:
        """Tokenise in one go, but for a cut inside each special token that a message happens to spell."""
        text = prompt.text
        cuts = [
            match.end()
            for start, end in prompt.contents
            for match in self._markup_start.finditer(text, start, end)
            if any(text[match.start() : match.start() + n] in self._markup for n in self._markup_lengths)
        ]
        first, *rest = prompt.cut(cuts)
        later = [token for part in rest for token in self._continuation("", part)]
        return self._model.tokenize(first) + later

    def _continuation(self, lead: str, text: str) -> Tokens:
        """The tokens of text that goes on from others, after a `lead`. With no lead, it starts a line."""
        anchor, tokenize = anchor_for(lead), self._model.tokenize
        before, both = tokenize(anchor), tokenize(anchor + lead + text)
        return tuple(both[len(before) :] if both[: len(before)] == before else tokenize(lead + text))

    def _spellings(self, lead: str, readout: Readout) -> Spellings:
        return spell(readout, {text: self.continuation(lead, text) for text in to_spell(readout)})

    def first_special(self, text: str) -> int | None:
        return next((token for token in self.continuation("", text) if token in self.special), None)


def answer_room(request: Request, vocabulary: Vocabulary) -> tuple[int, int]:
    """The tokens that the answer may take beyond the budget: in its longest branch, and in all together."""
    readout = request.readout
    if readout is None:
        return 0, 0
    if not readout.in_words:
        spellings = vocabulary.spellings("", readout)
        cue, line = len(spellings.stem), 0 if readout.texts or request.max_tokens else NAMING_LINE
        branches = [len(ending) + 1 for ending in chain(*spellings.endings)]
    else:
        cue, line, branches = len(vocabulary.continuation("", readout.cue)), SHORT_ANSWER_LINE, []
    return MARGIN + cue + max(line, *branches, 0), MARGIN + cue + max(line, sum(branches))


class LocalSequence:
    """One reply being written. `_stops` pairs its numbers of tokens and characters, at whole characters."""

    def __init__(self, request: Request, prompt: list[int], vocabulary: Vocabulary) -> None:
        self._vocabulary, self._tokens = vocabulary, list(prompt)
        self.prompt_tokens = len(prompt) + len(vocabulary.continuation("", request.direct_cue))
        self._fed = 0  # of the tokens, those that the batcher has been given
        self._beyond: Sequence[int] = ()  # and what it was given after them
        self._length, self._stops = 0, [(len(prompt), 0)]
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")

    async def write(self, how: Writing) -> Piece:
        vocabulary = self._vocabulary
        _, logits = await next_row(self._feed(long=how.long))
        if not how.closing:
            logits[vocabulary.thinking] = -np.inf
        if not how.may_end:
            logits[list(vocabulary.ends)] = -np.inf
        token = int(logits.argmax())
        if token in vocabulary.ends or (how.closing and token == vocabulary.first_special(how.closing)):
            return Piece(end="end")
        self._tokens.append(token)
        text = self._decoder.decode(vocabulary.piece(token))
        self._grown(text)
        return Piece(text, 1, logprob=_log_probabilities(logits, [token])[0] if how.scored else None)

    async def put(self, lead: str, text: str) -> None:
        self._tokens += self._vocabulary.continuation(lead, text)
        self._decoder.reset()
        self._grown(lead + text)

    async def rewind(self, length: int) -> int:
        kept, self._length = max(stop for stop in self._stops if stop[1] <= length)
        del self._tokens[kept:]
        self._fed = min(self._fed, kept)
        return self._length

    async def letters(self, lead: str, readout: Readout) -> list[float]:
        return await self._vocabulary.spellings(lead, readout).read_letters(self._chances)

    async def texts(self, lead: str, readout: Readout) -> Scores:
        return await self._vocabulary.spellings(lead, readout).read_texts(self._chances)

    async def _chances(self, stem: Tokens, wanted: Mapping[Tokens, list[int]]) -> dict[Tokens, list[float]]:
        feed, found = self._feed(stem)._replace(paths=tuple(wanted)), dict[Tokens, list[float]]()
        while len(found) < len(wanted):
            path, logits = await next_row(None if found else feed)
            found[path] = _log_probabilities(logits, wanted[path])
        return found

    def _grown(self, text: str) -> None:
        self._length += len(text)
        if not self._decoder.getstate()[0]:
            self._stops.append((len(self._tokens), self._length))

    def _feed(self, beyond: Sequence[int] = (), *, long: bool = False) -> Feed:
        """What the batcher lacks of our tokens, followed by some that are not ours to keep."""
        new = [*self._tokens[self._fed :], *beyond]
        same = common_length(self._beyond, new) if self._beyond else 0
        keep, self._fed, self._beyond = self._fed + same, len(self._tokens), beyond
        return Feed(keep, new[same:], reasoning=long)


def _log_probabilities(logits: Logits, tokens: list[int]) -> list[float]:
    """The log-probabilities of some tokens. The logits are overwritten, which is three times as quick."""
    logits -= logits.max()
    wanted = logits[tokens]
    found: list[float] = (wanted - math.log(np.exp(logits, out=logits).sum())).tolist()
    return found
