"""Text to tokens and back, for prompts and for the spellings of answers."""

import re
from functools import cache, lru_cache
from itertools import chain
from typing import TYPE_CHECKING

from lsk_tui.inference.requests import Readout
from lsk_tui.inference.scoring import Spellings, Tokens, anchor_for, spell, to_spell
from lsk_tui.inference.templates import Prompt

if TYPE_CHECKING:
    from lsk_tui.inference.llamacpp.llama import Model


_THINKING_MARK = re.compile(r"think|thought|channel|inner_(?:prefix|suffix)", re.IGNORECASE)


class Vocabulary:
    def __init__(self, model: "Model") -> None:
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
        return self._model.tokenize(first) + [
            token for part in rest for token in self._continuation("", part)
        ]

    def _continuation(self, lead: str, text: str) -> Tokens:
        """The tokens of text that goes on from others, after a `lead`. With no lead, it starts a line."""
        anchor, tokenize = anchor_for(lead), self._model.tokenize
        before, both = tokenize(anchor), tokenize(anchor + lead + text)
        return tuple(both[len(before) :] if both[: len(before)] == before else tokenize(lead + text))

    def _spellings(self, lead: str, readout: Readout) -> Spellings:
        return spell(readout, {text: self.continuation(lead, text) for text in to_spell(readout)})

    def first_special(self, text: str) -> int | None:
        return next((token for token in self.continuation("", text) if token in self.special), None)
