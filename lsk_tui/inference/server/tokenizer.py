"""A server's tokenizer and chat template, used from here."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from datetime import date, timedelta
from itertools import islice

from jinja2 import TemplateError

from lsk_tui.inference.requests import Readout
from lsk_tui.inference.scoring import Spellings, Tokens, anchor_for, spell, to_spell
from lsk_tui.inference.server.faults import ServerError
from lsk_tui.inference.templates import FIXED_DATE, MARK, THINKING_MARKS, ChatTemplate, Prompt, Turn

GATHERING_SECONDS = 0.01
CALL_CHARACTERS = 200_000
KEPT_TEXTS = 30_000
DATE_FORMATS = ("%d %B %Y", "%d %b %Y", "%Y-%m-%d", "%B %d, %Y")


class Tokenizer:
    """A server's tokenizer. Texts that are wanted together share a call, with a separator between."""

    def __init__(self, tokenize: Callable[[str], Awaitable[list[int]]]) -> None:
        self._tokenize = tokenize
        self._separator: tuple[str, int] | None = None
        self._known: dict[str, asyncio.Future[Tokens]] = {}
        self._waiting: list[tuple[str, asyncio.Future[Tokens]]] = []
        self._working: asyncio.Task[None] | None = None
        self.thinking: list[int] = []

    async def prepare(self, frame: str) -> None:
        """Find a separator among the marks of a prompt's frame, and the tokens that mark thinking."""
        alone = await self._tokenize(frame)
        for mark in dict.fromkeys(MARK.findall(frame)):
            token, *more = await self._tokenize(mark)
            if not more and await self._tokenize(mark + frame + mark) == [token, *alone, token]:
                self._separator = mark, token
                break
        self.thinking = list((await self._special(THINKING_MARKS)).values())

    async def tokens(self, texts: Iterable[str]) -> list[Tokens]:
        futures = [self._known.get(text) or self._ask(text) for text in texts]
        # Other requests wait for the same futures, so one that is dropped must not cancel them.
        return [it.result() if it.done() else await asyncio.shield(it) for it in futures]

    async def encode(self, prompt: Prompt) -> list[int]:
        """Tokenise in one go, but for a cut inside each special token that a message happens to spell."""
        marks = [found for span in prompt.contents for found in MARK.finditer(prompt.text, *span)]
        special = await self._special(found[0] for found in marks)
        first, *rest = prompt.cut(found.start() + 1 for found in marks if found[0] in special)
        parts = [*await self.tokens([first]), *await self.continuations("", rest)]
        return [token for part in parts for token in part]

    async def continuations(self, lead: str, texts: Sequence[str]) -> list[Tokens]:
        """The tokens of the lead and each text, where they continue something."""
        anchor = anchor_for(lead)
        before, *found = await self.tokens([anchor, *(anchor + lead + text for text in texts)])
        return [
            both[len(before) :] if both[: len(before)] == before else (await self.tokens([lead + text]))[0]
            for text, both in zip(texts, found, strict=True)
        ]

    async def spellings(self, lead: str, readout: Readout) -> Spellings:
        texts = to_spell(readout)
        return spell(readout, dict(zip(texts, await self.continuations(lead, texts), strict=True)))

    async def _special(self, marks: Iterable[str]) -> dict[str, int]:
        """Those of the marks that are one token, with that token."""
        distinct = list(dict.fromkeys(marks))
        found = zip(distinct, await self.tokens(distinct), strict=True)
        return {mark: tokens[0] for mark, tokens in found if len(tokens) == 1}

    def _ask(self, text: str) -> asyncio.Future[Tokens]:
        if len(self._known) > KEPT_TEXTS:
            self._known = dict(islice(self._known.items(), KEPT_TEXTS // 2, None))
        future = self._known[text] = asyncio.get_running_loop().create_future()
        self._waiting.append((text, future))
        if self._working is None or self._working.done():
            self._working = asyncio.create_task(self._work())
        return future

    async def _work(self) -> None:
        await asyncio.sleep(GATHERING_SECONDS)
        while self._waiting:
            batch, size = [self._waiting.pop(0)], 0
            while self._separator and self._waiting and size < CALL_CHARACTERS:
                batch.append(self._waiting.pop(0))
                size += len(batch[-1][0])
            try:
                found = await self._together([text.encode(errors="replace").decode() for text, _ in batch])
                for (_, future), tokens in zip(batch, found, strict=True):
                    future.set_result(tokens)
            except Exception as error:  # noqa: BLE001 - raised again in each request that waits
                for text, future in batch:
                    self._known.pop(text, None)
                    future.set_exception(error)
                    future.exception()  # or asyncio complains of those that nobody waits for any more

    async def _together(self, texts: list[str]) -> list[Tokens]:
        """Tokenise several texts in one call. A text may hold the separator itself, so those are counted."""
        if self._separator:
            mark, separator = self._separator
            tokens = await self._tokenize(mark + mark.join(texts) + mark)
            places = [at for at, token in enumerate(tokens) if token == separator]
            if len(places) == 1 + sum(1 + text.count(mark) for text in texts):
                found, passed = [], 0
                for text in texts:
                    start, passed = places[passed], passed + 1 + text.count(mark)
                    found.append(tuple(tokens[start + 1 : places[passed]]))
                return found
        return [tuple(await self._tokenize(text)) for text in texts]


class ServedTemplate(ChatTemplate):
    """A template that only its server can render. It sees placeholders, so a few calls serve every prompt."""

    def __init__(self, render: Callable[[list[Turn], bool, Mapping[str, object]], str]) -> None:
        self._render, self._rendered = render, dict[str, str]()
        # The marks that it prints stand in for its source, in which thinking blocks are looked for.
        turns = [{"role": "user", "content": "?"}]
        shown = (self._text(turns, True, {"enable_thinking": it}) for it in (False, True))
        super().__init__("".join(shown), "", "", adds_bos=False)

    def _text(self, turns: list[Turn], ask: bool, switches: Mapping[str, object]) -> str:
        key = json.dumps([turns, ask, switches])
        if key not in self._rendered:
            try:
                self._rendered[key] = _undated(self._render(turns, ask, switches))
            except ServerError as error:
                raise TemplateError(str(error)) from error
        return self._rendered[key]


def _undated(text: str) -> str:
    """The text with the local engine's fixed date in place of the server's, which may be a day off ours."""
    for day in (date.today() + timedelta(days) for days in (-1, 0, 1)):
        for form in DATE_FORMATS:
            text = text.replace(day.strftime(form), FIXED_DATE.strftime(form))
    return text
