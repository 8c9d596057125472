"""One reply on a server: on one that takes tokens, or on one that offers only chat."""

import asyncio
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import aclosing
from dataclasses import replace
from functools import partial

from lsk_tui.events import Event, Note
from lsk_tui.inference.replying import MARGIN, SHORT_ANSWER_LINE, Piece, Writing, fitted_budget, reply
from lsk_tui.inference.requests import Completion, Delta, Readout, Request
from lsk_tui.inference.scoring import Scores, Tokens, to_spell
from lsk_tui.inference.server.apis import Pieces, TokenApi
from lsk_tui.inference.server.faults import FailedError, TooLongError, understood
from lsk_tui.inference.server.handshake import Said, Server
from lsk_tui.inference.server.tokenizer import Tokenizer
from lsk_tui.inference.templates import Prompt
from lsk_tui.languages.parsing.markup import visible

UNLIKELY = -100.0  # the log-probability of a letter that is not among a server's likeliest tokens
NEGLIGIBLE = 0.01  # a token with less than this share of the letters' probability is not followed further
ALL_THINKING = "The server marks whole replies as thinking, so their answers are read from that."


class StreamedSequence(ABC):
    """Hands out a server's streamed reply piece by piece. `text` is all that follows the prompt."""

    def __init__(self, server: Server, request: Request) -> None:
        self._server, self._request = server, request
        self.text, self.prompt_tokens = "", 0
        self._stream: Pieces | None = None
        self._ready: deque[Piece] = deque()
        self._counted = 0

    async def write(self, how: Writing) -> Piece:
        piece = await self._next(how._replace(may_end=True))
        if piece.end == "end" and not how.may_end:  # the end is forbidden only for the very next piece
            piece = await self._next(how)
            await self.aclose()
        self.text += piece.text
        return piece

    async def rewind(self, length: int) -> int:
        await self.aclose()
        self.text = self.text[:length]
        return length

    async def aclose(self) -> None:
        """Stop the server's writing, which it notices when the connection closes."""
        stream, self._stream = self._stream, None
        self._ready.clear()
        if stream:
            await stream.aclose()

    @abstractmethod
    def _open(self, how: Writing) -> Pieces:
        """Write on from the text. A budget that does not fit the server's context is made smaller."""

    async def _next(self, how: Writing) -> Piece:
        """The next piece. A chunk's lines come singly, since a reply may be over after any of them."""
        while not self._ready:
            if self._stream is None:
                self._stream, self._counted = self._open(how), 0
            with understood(self._server.url):
                chunk = await anext(self._stream, None)
            if chunk is None:
                raise FailedError(f"{self._server.url}: the reply broke off")
            if chunk.end:
                await self.aclose()
            if lines := chunk.text.splitlines(keepends=True):
                self._ready += [Piece(lines[0], logprob=chunk.logprob), *map(Piece, lines[1:])]
            if chunk.end:
                self._ready.append(Piece(end=chunk.end))
            if self._ready:  # the tokens count with the last text, lest the budget seem spent before it
                at, new = max(0, len(lines) - 1), max(0, chunk.tokens - self._counted)
                self._ready[at], self._counted = self._ready[at]._replace(tokens=new), chunk.tokens
        return self._ready.popleft()


class TokenSequence(StreamedSequence):
    """A reply on a server that takes tokens. Its text is tokenised again, since not all give theirs."""

    def __init__(self, server: Server, request: Request, tokenizer: Tokenizer, prompt: Prompt) -> None:
        super().__init__(server, request)
        assert server.api
        self._api: TokenApi = server.api
        self._tokenizer, self._prompt = tokenizer, prompt
        self._own: list[tuple[int, int]] = []  # the spans of the text that we put, where markup is meant
        self._encoded: tuple[str, list[int]] | None = None

    async def completion(self, emit: Callable[[Event], None]) -> Completion:
        request, closing, limit = self._request, self._prompt.closing, self._server.listing.limit
        tokens, room = await prepare(self._tokenizer, request, self._prompt)
        self.prompt_tokens = tokens
        budget = fitted_budget(request, limit - tokens - room, limit) if limit else request.max_tokens
        if budget is None:
            return Completion(request.id, "", "too-long", prompt_tokens=tokens)
        async with aclosing(self):
            return await reply(self, request, budget, closing, emit)

    async def put(self, lead: str, text: str) -> None:
        await self.aclose()
        tokens = [*await self._tokens(), *(await self._tokenizer.continuations(lead, [text]))[0]]
        self.text += lead + text
        self._own.append((len(self.text) - len(text), len(self.text)))
        self._encoded = self.text, tokens

    async def letters(self, lead: str, readout: Readout) -> list[float]:
        tokens, spellings = await asyncio.gather(self._tokens(), self._tokenizer.spellings(lead, readout))
        return await spellings.read_letters(partial(self._chances, tokens, spellings.mid_cue))

    async def texts(self, lead: str, readout: Readout) -> Scores:
        tokens, spellings = await asyncio.gather(self._tokens(), self._tokenizer.spellings(lead, readout))
        return await spellings.read_texts(partial(self._chances, tokens, True))

    async def _tokens(self) -> list[int]:
        if self._encoded is None or self._encoded[0] != self.text:
            start = len(self._prompt.text)
            edges = [start + at for span in [(0,), *self._own, (len(self.text),)] for at in span]
            written = zip(edges[::2], edges[1::2], strict=True)
            whole = Prompt(self._prompt.text + self.text, (*self._prompt.contents, *written))
            self._encoded = self.text, await self._tokenizer.encode(whole)
        return self._encoded[1]

    async def _open(self, how: Writing) -> Pieces:
        banned = self._tokenizer.thinking if self._server.bans and not how.closing else []
        stream = self._api.stream(await self._tokens(), how, banned, self._request.stream)
        async with aclosing(stream):
            async for piece in stream:
                yield piece

    async def _chances(
        self, before: list[int], exact: bool, stem: Tokens, wanted: Mapping[Tokens, list[int]]
    ) -> dict[Tokens, list[float]]:
        """The wanted log-probabilities, asked in turn so that each call finds the prompt in the cache."""
        stem = (*before, *stem)
        unread = {(*path, token) for path, tokens in wanted.items() for token in tokens}
        found: dict[Tokens, float] = {}
        asked: set[Tokens] = set()
        while unread:
            end = max(unread, key=lambda it: (len(it), it))
            path = end[:-1]
            chain = [length for length in range(len(end)) if end[: length + 1] in unread]
            at_once = len(chain) > 1 and self._api.is_cheaper_along(len(stem), len(chain))
            with understood(self._server.url):
                if at_once or (exact and path in asked):
                    first = chain[0] if at_once else len(path)
                    chances = await self._api.along([*stem, *end], len(stem) + first)
                    found |= {end[: first + 1 + step]: chance for step, chance in enumerate(chances)}
                else:
                    asked.add(path)
                    top = await self._api.next_tokens([*stem, *path], wanted[path])
                    tokens = [token for token in wanted[path] if token in top or not exact]
                    found |= {(*path, token): top.get(token, UNLIKELY) for token in tokens}
            unread -= found.keys()
        return {path: [found[*path, token] for token in tokens] for path, tokens in wanted.items()}


async def prepare(tokenizer: Tokenizer, request: Request, prompt: Prompt) -> tuple[int, int]:
    """Tokenise what a request begins with. Returns its prompt's length and the room that its answer needs."""
    readout = request.readout
    texts = [request.direct_cue, prompt.closing, *(to_spell(readout) if readout else [])]
    tokens, (cue, closing, *answers) = await asyncio.gather(
        tokenizer.encode(prompt), tokenizer.continuations("", texts)
    )
    room = MARGIN + max(map(len, answers)) + SHORT_ANSWER_LINE if readout else 0
    return len(tokens) + len(cue), len(closing) + room


class ChatSequence(StreamedSequence):
    """A reply on a chat server, sent as an unfinished one. `_cue` is what we put after the reasoning."""

    def __init__(self, server: Server, request: Request) -> None:
        super().__init__(server, request)
        self._opener = "" if request.direct_cue else request.opener
        self._thought = self._cue = ""

    async def completion(self, emit: Callable[[Event], None]) -> Completion:
        """Write the reply. One with no answer to read keeps the server's thinking, marked as such."""
        request = self._request
        async with aclosing(self):
            done = await reply(self, request, request.max_tokens, "", emit)
        text, thought = done.text, self._thought
        if request.readout or request.max_tokens == 1:  # the latter is asked only for its count of tokens
            return done
        if thought and not text.strip() and done.finish == "end":  # its parser took it all for thinking
            emit(Note(ALL_THINKING, warning=True))
            if request.stream:
                emit(Delta(request.id, thought))
            return replace(done, text=text + thought)
        if not (request.opener + visible(text)).strip() and (text.strip() or done.finish != "end"):
            return replace(done, finish="only-thinking")
        if not (request.opener + text).strip():
            raise FailedError(f"{self._server.url}: the reply is empty")
        return replace(done, text=f"<think>{thought}</think>{text}") if thought else done

    async def put(self, lead: str, text: str) -> None:
        await self.aclose()
        self._cue = lead + text
        self.text += self._cue

    async def texts(self, lead: str, readout: Readout) -> Scores:
        raise NotImplementedError("An engine on chat servers declares that it scores no texts.")

    async def letters(self, lead: str, readout: Readout) -> list[float]:
        """Each letter's probability, summed over its spellings, less that of the words that it begins."""
        spellings = {gap + letter: letter for gap in readout.gaps for letter in readout.letters}
        totals = dict.fromkeys(readout.letters, 0.0)
        unread = {"": 1.0}
        while unread:
            path = max(unread, key=unread.__getitem__)
            reached = unread.pop(path)
            if reached < NEGLIGIBLE * sum(totals.values()):
                break
            for token, chance in await self._likeliest(lead + readout.cue + path):
                onward = path + token
                if path in spellings:
                    if token and any(word.startswith(path[-1] + token) for word in readout.words):
                        totals[path[-1]] = max(0.0, totals[path[-1]] - reached * chance)
                elif onward in spellings:
                    totals[onward[-1]] += reached * chance
                    if any(word.startswith(onward[-1]) for word in readout.words):
                        unread[onward] = reached * chance
                elif token and any(gap.startswith(onward) for gap in readout.gaps):
                    unread[onward] = reached * chance
        return list(totals.values())

    async def _likeliest(self, after: str) -> list[tuple[str, float]]:
        while True:
            start = self._opener + self.text + after
            try:
                said = await self._server.next_tokens(self._request.messages, start)
            except TooLongError:
                if not self._shorten():
                    raise
            else:
                self.prompt_tokens = self.prompt_tokens or said.prompt_tokens
                return said.top

    async def _open(self, how: Writing) -> Pieces:
        """Write on from the text. A budget that does not fit the server's context is made smaller."""
        if not how.may_end:  # nothing forbids a chat reply to end
            yield Piece(end="end")
        server, budget, said = self._server, how.room, Said()
        while not said.end:
            start = self._opener + self.text
            try:
                async with aclosing(server.pieces(self._request.messages, budget, start, said)) as pieces:
                    async for text in pieces:
                        self.prompt_tokens = self.prompt_tokens or said.prompt_tokens
                        yield Piece(text, min(said.tokens, budget - 1))  # the usage is still to come
            except TooLongError:
                if said.text:
                    raise
                if budget > 1:
                    budget = await self._smaller(budget, start)
                elif self.text and not self._cue:  # an answer line cannot outrun a full context
                    said.end = "end"
                elif not self._shorten():
                    raise
        self._thought += said.thought
        self.prompt_tokens = self.prompt_tokens or said.prompt_tokens
        yield Piece("", said.tokens, said.end)

    async def _smaller(self, budget: int, start: str) -> int:
        """The budget to try next: what the context leaves if that is known, and else three quarters."""
        limit, used = self._server.listing.limit, 0
        if limit and not self.text:
            used = (await self._server.say(self._request.messages, 1, start)).prompt_tokens
        return max(1, limit - used if limit and used and limit - used < budget else budget * 3 // 4)

    def _shorten(self) -> bool:
        """Let reasoning that has filled the context give up its end. False if there is none left."""
        reasoning = self.text.removesuffix(self._cue)
        self.text = reasoning[: len(reasoning) * 9 // 10] + self._cue
        return bool(reasoning)
