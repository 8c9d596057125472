"""Getting streamed replies to an asked question, in one language or several at once."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from lsk_tui.conditions import Conditions
from lsk_tui.errors import LskError
from lsk_tui.events import Event, Job, Note, rewritten
from lsk_tui.inference.requests import Completion, Delta, Engine, Message, Request, complete
from lsk_tui.languages import prompts, registry
from lsk_tui.records import LETTERS, SHORT, Wording
from lsk_tui.workflows.ask.turns import Turn, TurnReply
from lsk_tui.workflows.ask.wordings import Versions

PLAIN_BUDGET = 2048
_PLACEHOLDER = r"(?i)[<\[{]([^\W\d_]+( [^\W\d_]+)+|answer|letter)[>\]}]\.?|[.…_?\s]*"


@dataclass(frozen=True)
class Speaking(Event):
    """The model is about to be shown this wording. If `final`, its words will be the answer itself."""

    language: str
    wording: Wording
    final: bool = False


@dataclass(frozen=True)
class Words(Event):
    language: str
    text: str


@dataclass(frozen=True)
class Replied(Event):
    reply: TurnReply


@dataclass(frozen=True)
class Speaker:
    """Asks plainly, or as a run does. What a plain question does not need is imported where it is used."""

    engine: Engine
    versions: Versions
    earlier: Sequence[Turn]
    conditions: Conditions
    system: str | None = None

    def ask(self, languages: Sequence[str]) -> Job[list[TurnReply]]:
        wordings = {}
        for code in languages:
            if wording := (yield from self.versions.get(code)):
                wordings[code] = wording
        if not wordings:
            raise LskError("The question has no usable translation.", "Reword it, or try another language.")
        codes, requests = list(wordings), (yield from self._requests(wordings))
        for code, request in zip(codes, requests, strict=True):
            final = self.conditions.plain and not (self.conditions.thinking or self.versions.leads_back(code))
            yield Speaking(code, wordings[code], final)
            if self.conditions.reasoning and request.opener:
                yield Words(code, request.opener)
        done = yield from self._complete(requests, codes)
        replies = []
        for code, request in zip(codes, requests, strict=True):
            replies.append((yield from self._reply(code, wordings[code], request, done[request.id])))
            yield Replied(replies[-1])
        return replies

    def _requests(self, wordings: Mapping[str, Wording]) -> Job[list[Request]]:
        how, requests = self.conditions, []
        if how.plain:
            budget = how.max_tokens or (2 * PLAIN_BUDGET if how.thinking else PLAIN_BUDGET)
            for number, (code, wording) in enumerate(wordings.items()):
                messages = (*self._history(code), Message("user", wording.question))
                requests.append(Request(number, messages, budget, stream=True, thinking=how.thinking))
            return requests
        from lsk_tui.inference.prompting import prompter

        asker = yield from prompter(self.engine, wordings, how)
        for number, (code, wording) in enumerate(wordings.items()):
            layout, history, short = self._layout(wording), self._history(code), not wording.choices
            request = asker.request(number, code, wording, layout, history, stream=how.reasoning, short=short)
            requests.append(request)
        return requests

    def _layout(self, asked: Wording) -> str | None:
        from lsk_tui.inference.prompting import layout_for

        return layout_for(self.versions.wording, self.versions.source, self.conditions.scoring, asked=asked)

    def _history(self, code: str) -> list[Message]:
        """The earlier messages. A plain follow-up sees no instruction, which it would go on obeying."""
        how = self.conditions
        messages = [Message("system", self.system)] if self.system else []
        for turn in self.earlier:
            reply = next((reply for reply in turn.replies if reply.language == code), turn.reply)
            asked, said = reply.question, (reply.opener + reply.reasoning).strip()
            if not reply.plain:
                language = registry.get(how.reason_in or reply.language)
                wording = Wording(reply.question, reply.choices)
                instruction = "" if how.plain else prompts.instruction(language, wording, "reasoning")
                asked = prompts.message(instruction, wording).lstrip()
                if reply.letter and not said.rstrip(" .").endswith(reply.letter):
                    said = f"{said}\n\n{language.cue}{language.gap}{reply.letter}".lstrip()
            messages += [Message("user", asked), Message("assistant", said)]
        return messages

    def _complete(self, requests: list[Request], codes: Sequence[str]) -> Job[dict[int, Completion]]:
        """Get the replies. A conversation too long for the context loses old turns, in `requests` too."""

        def spoken(event: Event) -> Event:
            if not isinstance(event, Delta):
                return event
            if not self.conditions.thinking:
                return Words(codes[event.id], event.text)
            from lsk_tui.languages.parsing.markup import unmarked

            return Words(codes[event.id], unmarked(event.text))

        done: dict[int, Completion] = {}
        shortened, first = False, 1 if self.system else 0
        while waiting := [request for request in requests if request.id not in done]:
            for completion in (yield from rewritten(complete(self.engine, waiting), spoken)):
                request = requests[completion.id]
                if completion.finish != "too-long":
                    done[request.id] = completion
                elif len(request.messages) > first + 1:
                    kept = request.messages[:first] + request.messages[first + 2 :]
                    requests[request.id] = replace(request, messages=kept)
                    if not shortened:
                        yield Note("The oldest turns of this conversation no longer fit and are left out.")
                    shortened = True
                else:
                    raise LskError(
                        "The question does not fit the model's context.",
                        "Shorten it, or raise `context` under [engine] in lsk.toml, or on the server.",
                    )
        return done

    def _reply(self, code: str, wording: Wording, request: Request, done: Completion) -> Job[TurnReply]:
        how, truncated = self.conditions, done.finish in ("length", "loop")
        written_in = how.reason_in or code
        letter = written = None
        thinking, text, shares = "", done.text, dict(done.probabilities)
        if how.thinking:
            from lsk_tui.languages.parsing.markup import split_thinking

            thinking, text = split_thinking(request.opener + text)
        if done.answer_probability is not None:
            shares = {SHORT: done.answer_probability}
        if wording.choices:
            from lsk_tui.inference.prompting import read

            reading = read(done.text, done.probabilities, wording, written_in, self._layout(wording))
            letter, written = reading.letter, reading.written
            answer_language = self.versions.source
            answer = self.versions.wording.choices[LETTERS.index(letter)] if letter else ""
        else:
            finished = "" if truncated else text.strip()
            stated = finished if how.plain else self._short_answer(request, done, written_in, truncated)
            answer, answer_language = yield from self.versions.back(stated, written_in)
        return TurnReply(
            language=code,
            question=wording.question,
            choices=wording.choices,
            prompt=self.engine.prompt(request),
            opener=request.opener if how.reasoning and not thinking else "",
            thinking=thinking,
            reasoning=text,
            letter=letter,
            probabilities=shares,
            answer=answer,
            answer_language=answer_language,
            tokens=done.tokens,
            truncated=truncated,
            written=written,
            plain=how.plain,
        )

    def _short_answer(self, request: Request, done: Completion, code: str, truncated: bool) -> str:
        """The words of a reply's answer line, unless they are only a fragment or a placeholder."""
        from lsk_tui.inference.prompting import stated_in
        from lsk_tui.inference.replying import LONGEST_LINE, SENTENCE_ENDS

        text = request.opener + done.text
        stated = stated_in(text, code, reasoned=self.conditions.reasoning, whole=not truncated)
        # An answer line that the engine had to stop ends in the middle of a sentence.
        stopped = len(stated) >= LONGEST_LINE - 2 if request.readout else truncated
        is_fragment = stopped and done.text.endswith(stated) and not stated.endswith(SENTENCE_ENDS)
        return "" if is_fragment or re.fullmatch(_PLACEHOLDER, stated) else stated
