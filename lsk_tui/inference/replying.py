"""One request from prompt to answer, and when it is over. Every engine follows this one account of it.

An engine supplies a `Sequence` for each request. A server's waits for the network, and the local engine's
for the next batch, so everything here is a coroutine.
"""

import math
import re
import unicodedata
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Literal, NamedTuple, Protocol

from lsk_tui.inference.requests import Completion, Delta, Finish, Readout, Request
from lsk_tui.inference.scoring import Scores, text_shares

MARGIN = 16  # tokens for the blank line before the cue, and for what is tokenised again around it
LONGEST_STOP = 4  # characters of closing punctuation that are tokenised again with the blank line

End = Literal["end", "length"]
SHORT_ANSWER_LINE = 64  # tokens of an answer in the model's own words
NAMING_LINE = 24  # tokens in which a direct answer may name a choice in words
TRUSTED_MASS = 0.5  # where the letters hold less, the model would rather answer in words
LONGEST_LINE = 160  # characters after the cue, at which an answer line is cut off
LOOK_BACK = LONGEST_LINE + 160  # with room for the cue and one long token
LINE_LEAD = 12  # as in "**Final " before "Answer:"
SENTENCE_ENDS = (".", "。", "।", "!", "?", "！", "？")
PROBE = 24
SHORT_LOOP, LONG_UNIT = 72, 80


class Writing(NamedTuple):
    """How the model is to go on: for at most `room` tokens, which for reasoning is a `long` way.

    Inside a thinking block, `closing` is the text that ends the block. Anywhere else, no block may be opened.
    With `scored`, each piece comes with its log-probability.
    """

    room: int
    long: bool
    closing: str = ""
    may_end: bool = True
    scored: bool = False


class Piece(NamedTuple):
    """Some more of a reply, in whole characters. An empty one may say instead why the model has stopped."""

    text: str = ""
    tokens: int = 0
    end: End | None = None
    logprob: float | None = None


class AnswerLine(NamedTuple):
    """Where the line starts, whether it holds an answer yet, and whether it is over."""

    start: int
    filled: bool
    closed: bool


class Sequence(Protocol):
    """A prompt on an engine, with the text that follows it. A direct answer's prompt stops before the cue.

    A `lead` is text that lies between the sequence's end and the cue, and is tokenised together with the cue.
    """

    prompt_tokens: int

    async def write(self, how: Writing) -> Piece:
        """Let the model write a little more, greedily."""

    async def put(self, lead: str, text: str) -> None:
        """Write for the model."""

    async def rewind(self, length: int) -> int:
        """Keep at most so many characters of what follows the prompt, and say how many were kept."""

    async def letters(self, lead: str, readout: Readout) -> list[float]:
        """Each letter's probability after the cue."""

    async def texts(self, lead: str, readout: Readout) -> Scores:
        """Each text's log-probability after the cue, and its number of tokens."""


def fitted_budget(request: Request, room: int, context: int) -> int | None:
    """The budget, where a prompt and its answer leave `room` in the context. None if that is too little."""
    budget = min(request.max_tokens, room)
    # A conversation had better lose its oldest turn than have no room for the reply.
    least = context // 8 if len(request.messages) > 1 else 1
    return budget if budget >= min(least, request.max_tokens) else None


async def reply(
    sequence: Sequence, request: Request, budget: int, closing: str, emit: Callable[[Delta], None]
) -> Completion:
    """Think if the prompt ends in a thinking block, reason if there is a budget, and read the answer."""
    writer = _Writer(sequence, request, emit)
    readout, direct = request.readout, request.max_tokens == 0
    if closing:
        await writer.think(budget, closing)
    await writer.reason(budget - writer.count)
    if readout is None or (writer.line and readout.in_words):
        return writer.completion()
    lead = "" if direct else await writer.rewind_to_answer()
    if readout.in_words:
        if not direct:
            writer.add("\n\n"[len(writer.text) - len(writer.text.rstrip("\n")) :] + readout.cue)
        await writer.answer(lead, readout, SHORT_ANSWER_LINE)
        return writer.completion()
    if readout.texts:
        scores = await sequence.texts(lead, readout)
        return replace(writer.completion(), scores=scores, probabilities=text_shares(readout.texts, scores))
    totals = await sequence.letters(lead, readout)
    mass = sum(totals)
    if math.isnan(mass):  # broken weights
        return replace(writer.completion(), letter_mass=0.0)
    if direct and mass < TRUSTED_MASS:
        await writer.answer(lead, readout, NAMING_LINE)
    shares = {it: total / mass for it, total in zip(readout.letters, totals, strict=True)} if mass else {}
    return replace(writer.completion(), probabilities=shares, letter_mass=min(mass, 1.0))


class _Writer:
    """One reply's text. `count` is the number of tokens that the model itself wrote."""

    def __init__(self, sequence: Sequence, request: Request, emit: Callable[[Delta], None]) -> None:
        self._sequence, self._request, self._emit = sequence, request, emit
        self.text, self.count = "", 0
        self.line: AnswerLine | None = None
        self._finish: Finish = "length" if request.max_tokens else "answer"
        self._answer_logprobs: list[float] = []
        self._begin(request.opener)

    def completion(self) -> Completion:
        done = Completion(self._request.id, self.text, self._finish, self.count, self._sequence.prompt_tokens)
        probability = math.exp(sum(self._answer_logprobs)) if self._answer_logprobs else math.nan
        return done if math.isnan(probability) else replace(done, answer_probability=probability)

    def add(self, text: str) -> None:
        self.text += text
        if text and self._request.stream:
            self._emit(Delta(self._request.id, text))

    async def think(self, budget: int, closing: str) -> None:
        """Write inside the thinking block, and close it whether the model comes to its end or not."""
        mark = closing.strip()
        while self.count < budget and not self.text.rstrip().endswith(mark):
            if (await self._take(Writing(budget - self.count, True, closing))).end:
                break
            if self._loops():
                self._finish = "loop"
                break
        lead = closing.index(mark)
        if self.text.rstrip().endswith(mark):  # it spelled the mark in ordinary tokens
            closing = closing[lead + len(mark) + len(self.text) - len(self.text.rstrip()) :]
        elif self.text.endswith(closing[:lead]):
            closing = closing[lead:]
        await self._sequence.put("", closing)
        self.add(closing)
        self._begin("")

    async def reason(self, budget: int) -> None:
        """Write until the answer line is over, the model ends or loops, or the budget is spent."""
        if budget > 0:
            self._finish = await self._write(self._request.readout, budget, long=True)

    async def answer(self, lead: str, readout: Readout, budget: int) -> None:
        """Put the cue, and write the rest of its line."""
        await self._sequence.put(lead, readout.cue)
        self._begin(readout.cue)
        await self._write(readout, budget, long=False)

    async def rewind_to_answer(self) -> str:
        """Drop any answer line from the sequence, and return the text that leads from there to the cue."""
        end = self._start + max(0, self.line.start - len(self._opener)) if self.line else None
        reasoning = self.text[self._start : end].rstrip()
        # Closing punctuation is tokenised again, since many tokenizers join it with the blank line.
        words = len(reasoning)
        while words > max(0, len(reasoning) - LONGEST_STOP) and _is_punctuation(reasoning[words - 1]):
            words -= 1
        kept = await self._sequence.rewind(self._start + words)
        return reasoning[kept - self._start :] + "\n\n" if reasoning or self._opener else ""

    def _begin(self, opener: str) -> None:
        """Start a passage, in which answer lines and loops are looked for."""
        self._opener, self._start = opener, len(self.text)

    async def _take(self, how: Writing) -> Piece:
        piece = await self._sequence.write(how)
        self.count += piece.tokens
        self.add(piece.text)
        return piece

    def _loops(self) -> bool:
        return self._request.stop_loops and loop_period(self.text[self._start :]) > 0

    def _find_line(self, readout: Readout | None, *, ended: bool = False) -> AnswerLine | None:
        passage = self._opener + self.text[self._start :]
        return answer_line(passage, readout, ended=ended) if readout else None

    async def _write(self, readout: Readout | None, budget: int, *, long: bool) -> Finish:
        in_words = bool(readout and readout.in_words)
        finish: Finish = "length"
        end, self.line = self.count + budget, self._find_line(readout)
        while True:
            begun = self.line if in_words else None
            # A short answer that has begun may outrun the budget, since nothing else can give it.
            outruns = bool(long and begun)
            if (room := end + SHORT_ANSWER_LINE * outruns - self.count) <= 0:
                break
            piece = await self._take(Writing(room, long, may_end=not begun or begun.filled, scored=in_words))
            if piece.end == "end":
                finish, self.line = "end", self._find_line(readout, ended=True)
                break
            if piece.end and not (outruns and end <= self.count < end + SHORT_ANSWER_LINE):
                break
            self.line = self._find_line(readout)
            if self.line and self.line.closed:
                return "answer"
            if begun and piece.logprob is not None:
                self._answer_logprobs.append(piece.logprob)
            if self._loops():
                finish = "loop"
                break
        return "answer" if self.line and self.line.filled else finish


def _is_punctuation(character: str) -> bool:
    return unicodedata.category(character)[0] in "PS"


def answer_line(text: str, readout: Readout, *, ended: bool = False) -> AnswerLine | None:
    """The answer line at the end of a reply, which has `ended` or is being written.

    The cue and a letter are one wherever they stand. Before other words, the cue must start a line or a
    sentence, since prose has "to find the answer: first..." too.
    """
    tail = max(0, len(text) - LOOK_BACK)
    if text.find(":", tail) < 0 and text.find("：", tail) < 0:
        return None
    for match in _cue_pattern(readout.cue).finditer(text, tail):
        start, rest = match.start(), text[match.end() :]
        line = text.rfind("\n", 0, start) + 1
        leads = start - line <= LINE_LEAD and (line > 0 or start == 0)
        letters = "" if readout.texts else readout.letters
        if letters and re.match(rf"[*\s(\[]*[{letters}] *[\n.)\]*。．]", rest + "\n" * ended):
            return AnswerLine(line if leads else start, True, True)
        if leads or text[line:start].rstrip().endswith(SENTENCE_ENDS):
            words = rest.lstrip("* \u00a0\t\r\n")
            closed = "\n" in words or len(rest) > LONGEST_LINE
            return AnswerLine(line if leads else start, bool(words), closed)
    return None


@cache
def _cue_pattern(cue: str) -> re.Pattern[str]:
    word = re.escape(cue.rstrip(" \u00a0\u202f:："))
    return re.compile(rf"\**(?i:{word})[*\s]*[:：]")


def loop_period(text: str) -> int:
    """The length of the passage that ends the text three times over, or twice if it is long; else 0."""
    probe, end = text[-PROBE:], len(text) - 1
    for _ in range(4):  # the probe may also recur inside the passage
        earlier = text.rfind(probe, 0, end)
        if earlier < 0:
            return 0
        period = len(text) - PROBE - earlier
        span = 2 * period if period >= LONG_UNIT else max(3 * period, SHORT_LOOP)
        if span <= len(text) and text[-span:-period] == text[period - span :]:
            worded = any(map(str.isalnum, text[-period:]))  # rules and padding repeat too
            return period if worded or text.endswith(probe * 8) else 0
        end = earlier + PROBE - 1
    return 0
