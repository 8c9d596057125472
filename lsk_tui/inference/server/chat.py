"""One reply on a server that offers only chat. At best it continues a reply and names likely tokens."""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import replace

from lsk_tui.events import Event, Note
from lsk_tui.inference.replying import Piece, Writing, reply
from lsk_tui.inference.requests import Completion, Delta, Readout, Request
from lsk_tui.inference.scoring import Scores
from lsk_tui.inference.server.connection import Said
from lsk_tui.inference.server.faults import FailedError, TooLongError
from lsk_tui.inference.server.handshake import Server
from lsk_tui.inference.server.sequences import StreamedSequence
from lsk_tui.languages.parsing.markup import visible

NEGLIGIBLE = 0.01  # a token with less than this share of the letters' probability is not followed further
ALL_THINKING = "The server marks whole replies as thinking, so their answers are read from that."


class ChatSequence(StreamedSequence):
    """The opener and the text are sent as an unfinished reply. `_cue` is what we put after the reasoning."""

    def __init__(self, server: Server, request: Request) -> None:
        super().__init__(server.connection.url)
        self._server, self._request = server, request
        self._opener = "" if request.direct_cue else request.opener
        self._thought = self._cue = ""
        self.prompt_tokens = 0

    async def completion(self, emit: Callable[[Event], None]) -> Completion:
        """A reply with no answer to read keeps the server's thinking in its text, marked as such."""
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
            raise FailedError(f"{self._url}: the reply is empty")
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
            try:
                said = await self._server.next_tokens(
                    self._request.messages, self._opener + self.text + after
                )
            except TooLongError:
                if not self._shorten():
                    raise
            else:
                self.prompt_tokens = self.prompt_tokens or said.prompt_tokens
                return said.top

    async def _open(self, how: Writing) -> AsyncGenerator[Piece, None]:
        """A budget that does not fit the server's context together with the prompt gives way."""
        if not how.may_end:  # nothing forbids a chat reply to end
            yield Piece(end="end")
        server, budget, said = self._server, how.room, Said()
        while not said.reason:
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
                    said.reason = "stop"
                elif not self._shorten():
                    raise
        self._thought += said.thought
        self.prompt_tokens = self.prompt_tokens or said.prompt_tokens
        yield Piece("", said.tokens, "length" if said.spent else "end")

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
