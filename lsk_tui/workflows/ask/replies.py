"""Getting streamed replies to an asked question, in one language or several at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from lsk_tui.conditions import Conditions
from lsk_tui.errors import LskError
from lsk_tui.events import Event, Job, Note, rewritten
from lsk_tui.inference.requests import Completion, Delta, Engine, Message, Request, complete
from lsk_tui.languages import prompts, registry
from lsk_tui.records import SHORT, Wording
from lsk_tui.workflows.ask.turns import Turn, TurnReply
from lsk_tui.workflows.ask.wordings import Versions

PLAIN_BUDGET = 2048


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
        completions = yield from self._complete(requests, codes)
        replies = []
        for code, request in zip(codes, requests, strict=True):
            replies.append((yield from self._reply(code, wordings[code], request, completions[request.id])))
            yield Replied(replies[-1])
        return replies

    def _requests(self, wordings: Mapping[str, Wording]) -> Job[list[Request]]:
        histories = {code: self._history(code) for code in wordings}
        if not self.conditions.plain:
            from lsk_tui.workflows.ask.instructed import requests_for

            return (yield from requests_for(self.engine, self.versions, self.conditions, wordings, histories))
        thinking = self.conditions.thinking
        budget = self.conditions.max_tokens or (2 * PLAIN_BUDGET if thinking else PLAIN_BUDGET)
        return [
            Request(
                number,
                (*histories[code], Message("user", wording.question)),
                budget,
                stream=True,
                thinking=thinking,
            )
            for number, (code, wording) in enumerate(wordings.items())
        ]

    def _history(self, code: str) -> list[Message]:
        """The earlier messages. A plain follow-up sees no instruction, which it would go on obeying."""
        messages = [Message("system", self.system)] if self.system else []
        for turn in self.earlier:
            reply = next((reply for reply in turn.replies if reply.language == code), turn.reply)
            asked, said = reply.question, (reply.opener + reply.reasoning).strip()
            if not reply.plain:
                language = registry.get(self.conditions.reason_in or reply.language)
                wording = Wording(reply.question, reply.choices)
                instruction = (
                    "" if self.conditions.plain else prompts.instruction(language, wording, "reasoning")
                )
                asked = prompts.message(instruction, wording).lstrip()
                if reply.letter and not said.rstrip(" .").endswith(reply.letter):
                    said = f"{said}\n\n{language.cue}{language.gap}{reply.letter}".lstrip()
            messages += [Message("user", asked), Message("assistant", said)]
        return messages

    def _complete(self, requests: list[Request], codes: Sequence[str]) -> Job[dict[int, Completion]]:
        """Get the replies. A conversation that outgrows the context loses its oldest turns."""

        def spoken(event: Event) -> Event:
            if not isinstance(event, Delta):
                return event
            return Words(codes[event.id], self._without_mark(event.text))

        done: dict[int, Completion] = {}
        shortened, first = False, 1 if self.system else 0
        while waiting := [request for request in requests if request.id not in done]:
            for completion in (yield from rewritten(complete(self.engine, waiting), spoken)):
                request = requests[completion.id]
                if completion.finish != "too-long":
                    done[request.id] = completion
                elif len(request.messages) > first + 1:
                    requests[request.id] = replace(
                        request, messages=request.messages[:first] + request.messages[first + 2 :]
                    )
                    if not shortened:
                        yield Note("The oldest turns of this conversation no longer fit and are left out.")
                    shortened = True
                else:
                    raise LskError(
                        "The question does not fit the model's context.",
                        "Shorten it, or raise `context` under [engine] in lsk.toml, or on the server.",
                    )
        return done

    def _without_mark(self, text: str) -> str:
        if not self.conditions.thinking:
            return text
        from lsk_tui.languages.parsing.markup import unmarked

        return unmarked(text)

    def _reply(self, code: str, wording: Wording, request: Request, completion: Completion) -> Job[TurnReply]:
        truncated = completion.finish in ("length", "loop")
        letter = written = None
        thinking, text, shares = "", completion.text, dict(completion.probabilities)
        if self.conditions.thinking:
            from lsk_tui.languages.parsing.markup import split_thinking

            thinking, text = split_thinking(request.opener + text)
        if completion.answer_probability is not None:
            shares = {SHORT: completion.answer_probability}
        if self.conditions.plain:
            stated = "" if truncated else text.strip()
        else:
            from lsk_tui.workflows.ask.instructed import read_reply

            letter, written, stated = read_reply(
                self.versions, self.conditions, code, wording, request, completion
            )
        if wording.choices:
            answer, answer_language = stated, self.versions.source
        else:
            answer, answer_language = yield from self.versions.back(stated, self.conditions.reason_in or code)
        return TurnReply(
            language=code,
            question=wording.question,
            choices=wording.choices,
            prompt=self.engine.prompt(request),
            opener=request.opener if self.conditions.reasoning and not thinking else "",
            thinking=thinking,
            reasoning=text,
            letter=letter,
            probabilities=shares,
            answer=answer,
            answer_language=answer_language,
            tokens=completion.tokens,
            truncated=truncated,
            written=written,
            plain=self.conditions.plain,
        )
