"""One request put to one server: as the local engine would answer it, or else as plain chat."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from lsk_tui.events import Event, Note
from lsk_tui.inference import stopping
from lsk_tui.inference.requests import Completion, Delta, Finish, Readout, Request
from lsk_tui.inference.server.connection import Listener, Said
from lsk_tui.inference.server.faults import FailedError, TooLongError
from lsk_tui.inference.server.handshake import Server
from lsk_tui.inference.stopping import NAMING_LINE, SHORT_ANSWER_LINE, TRUSTED_MASS
from lsk_tui.languages.parsing.markup import visible

NEGLIGIBLE = 0.01  # a token with less than this share of the letters' probability is not followed further
ALL_THINKING = "The server marks whole replies as thinking, so their answers are read from that."


class Replying:
    def __init__(self, server: Server, request: Request, emit: Callable[[Event], None]) -> None:
        self._server, self._request, self._emit = server, request, emit
        self._text, self._thought, self._tokens, self._prompt_tokens = "", "", 0, 0

    async def completion(self) -> Completion:
        request, readout = self._request, self._request.readout
        if readout is None:
            return self._done(await self._chat())
        finish: Finish = "answer"
        lead = ""
        if request.max_tokens:
            finish = await self._write("", request.opener, request.max_tokens, readout)
            passage = request.opener + self._text
            line = stopping.answer_line(passage, readout, ended=finish == "end")
            if line and readout.in_words and (line.filled or finish != "length"):
                if finish == "length":  # a short answer that has begun may outrun the budget
                    with suppress(TooLongError):
                        await self._write("", passage, SHORT_ANSWER_LINE, readout)
                return self._done("answer" if line.filled else finish)
            finish = "answer" if line and line.filled else finish
            lead = passage[: max(line.start, len(request.opener)) if line else None].rstrip()
            if readout.in_words and not line:
                self._add("\n\n"[len(self._text) - len(self._text.rstrip("\n")) :] + readout.cue)
        while True:
            try:
                return await self._answer(f"{lead}\n\n" if lead else "", readout, finish)
            except TooLongError:  # reasoning that has filled the context gives up its end
                if len(lead) <= len(request.opener):
                    raise
                lead = lead[: max(len(request.opener), len(lead) * 9 // 10 - len(readout.cue))]

    async def _answer(self, lead: str, readout: Readout, finish: Finish) -> Completion:
        if readout.in_words:
            await self._write(lead, readout.cue, SHORT_ANSWER_LINE, readout)
            return self._done(finish)
        totals = await self._letters(lead + readout.cue, readout)
        mass = sum(totals.values())
        if mass < TRUSTED_MASS and not self._request.max_tokens:
            await self._write(lead, readout.cue, NAMING_LINE, readout)
        shares = {letter: total / mass for letter, total in totals.items()} if mass else {}
        return replace(self._done(finish), probabilities=shares, letter_mass=min(mass, 1.0))

    async def _letters(self, start: str, readout: Readout) -> dict[str, float]:
        """Each letter's probability, summed over its spellings, less that of the words that it begins."""
        gaps = {"", " ", readout.gap + "**"}
        spellings = {gap + letter: letter for gap in gaps for letter in readout.letters}
        totals = dict.fromkeys(readout.letters, 0.0)
        unread = {"": 1.0}
        while unread:
            path = max(unread, key=unread.__getitem__)
            reached = unread.pop(path)
            if reached < NEGLIGIBLE * sum(totals.values()):
                break
            said = await self._server.next_tokens(self._request.messages, start + path)
            self._prompt_tokens = self._prompt_tokens or said.prompt_tokens
            for token, chance in said.top:
                onward = path + token
                if path in spellings:
                    if token and any(word.startswith(path[-1] + token) for word in readout.words):
                        totals[path[-1]] = max(0.0, totals[path[-1]] - reached * chance)
                elif onward in spellings:
                    totals[onward[-1]] += reached * chance
                    if any(word.startswith(onward[-1]) for word in readout.words):
                        unread[onward] = reached * chance
                elif token and any(gap.startswith(onward) for gap in gaps):
                    unread[onward] = reached * chance
        return totals

    async def _write(self, lead: str, start: str, budget: int, readout: Readout | None) -> Finish:
        """Continue `start` until its answer line is over, the model ends or loops, or the budget is spent."""
        stopped: list[Finish] = []

        def listen(piece: str, written: str) -> bool:
            if not stopped:
                self._add(piece)
                if readout and (line := stopping.answer_line(start + written, readout)) and line.closed:
                    stopped.append("answer")
                elif self._request.stop_loops and stopping.is_looping(written):
                    stopped.append("loop")
            return bool(stopped)

        said = await self._fitted(lead + start, budget, listen)
        self._thought += said.thought
        self._tokens += said.tokens
        self._prompt_tokens = self._prompt_tokens or said.prompt_tokens
        return stopped[0] if stopped else "length" if said.spent else "end"

    async def _chat(self) -> Finish:
        """A reply with no answer to read. Thinking is kept in its text, marked as such."""
        request = self._request
        finish = await self._write("", request.opener, request.max_tokens, None)
        text, thought = self._text, self._thought
        if request.max_tokens == 1:  # asked only for its count of tokens
            return finish
        if thought and not text.strip() and finish == "end":  # the server's parser took it all for thinking
            self._emit(Note(ALL_THINKING, warning=True))
            self._add(thought)
        elif not (request.opener + visible(text)).strip() and (text.strip() or finish != "end"):
            return "only-thinking"
        elif not (request.opener + text).strip():
            raise FailedError(f"{self._server.connection.url}: the reply is empty")
        elif thought:
            self._text = f"<think>{thought}</think>{text}"
        return finish

    async def _fitted(self, start: str, budget: int, listen: Listener) -> Said:
        """vLLM refuses a prompt that does not fit together with its budget, so the budget gives way."""
        server, messages, room = self._server, self._request.messages, None
        before = self._text
        while True:
            try:
                return await server.say(messages, budget, start, listen)
            except TooLongError:
                if budget == 1 or self._text != before:
                    raise
                if room is None:
                    used = (await server.say(messages, 1, start)).prompt_tokens
                    room = server.listing.limit - used if server.listing.limit and used else budget
                budget = max(1, room if room < budget else budget * 3 // 4)

    def _add(self, piece: str) -> None:
        self._text += piece
        if self._request.stream:
            self._emit(Delta(self._request.id, piece))

    def _done(self, finish: Finish) -> Completion:
        return Completion(self._request.id, self._text, finish, self._tokens, self._prompt_tokens)
