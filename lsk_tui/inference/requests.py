"""What is asked of an engine and what it gives back, whether it is llama.cpp or a server."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Literal, Protocol

from lsk_tui.errors import LskError
from lsk_tui.events import Event, Job, Tick

# Why a reply ended (at its answer line, at the model's own end, in a loop, at its budget), or why
# there is none.
Finish = Literal["answer", "end", "loop", "length", "too-long", "refused", "only-thinking"]
NO_REPLY = ("too-long", "refused", "only-thinking")

# The ways to read answers. Raise a version with any change to how replies stop or answers are read: stored
# replies are then not reused.
BY_TOKENS = "logits-3"  # from the exact probability of any token, on the local engine and on most servers
BY_CHAT = "logprobs-2"  # from the few likeliest tokens that a chat server names
PARSED = "text-1"  # from the reply's text


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Readout:
    """How the answer that follows `cue` is read; `gap` is what the language puts between the two.

    With `texts`, each is scored as the cue's continuation. Otherwise the logits of `letters` are read.
    With neither, the reply ends in an answer line of the model's own words.
    `words` start with one of the letters and may follow the cue too: the B of "Bangui" is no vote for B.
    """

    cue: str
    gap: str
    letters: str = ""
    words: tuple[str, ...] = ()
    texts: tuple[str, ...] = ()

    @property
    def in_words(self) -> bool:
        return not (self.letters or self.texts)

    @property
    def gaps(self) -> tuple[str, ...]:
        """What a model may put between the cue and its answer."""
        return (self.gap,) if self.texts else tuple(dict.fromkeys([self.gap, "", " ", self.gap + "**"]))


@dataclass(frozen=True)
class Request:
    """What is asked of an engine. With `max_tokens` 0 and a readout, only the answer is read.

    `shared` is the start of the first message that many requests have in common; it is evaluated once.
    `opener` starts the reply, or with `thinking` the model's thinking block, which becomes part of its text.
    """

    id: int
    messages: tuple[Message, ...]
    max_tokens: int
    opener: str = ""
    shared: str = ""
    readout: Readout | None = None
    stop_loops: bool = True
    stream: bool = False
    thinking: bool = False

    @property
    def direct_cue(self) -> str:
        """The cue with which the prompt ends, if only the answer is asked for. Otherwise it is empty."""
        return self.readout.cue if self.readout and self.max_tokens == 0 else ""


@dataclass(frozen=True)
class Delta(Event):
    """More text of a streamed request."""

    id: int
    text: str


@dataclass(frozen=True)
class Completion(Event):
    """A finished request. `text` is what followed the prompt, so it leaves out the opener.

    That of a `refused` one is the server's reason.
    `scores` holds the summed log-probability and the number of tokens of each of the readout's texts.
    `probabilities` is keyed by letter; texts take the letters of their positions.
    `answer_probability` is that of the tokens of an answer in the model's own words.
    """

    id: int
    text: str
    finish: Finish
    tokens: int = 0
    prompt_tokens: int = 0
    probabilities: Mapping[str, float] = field(default_factory=dict)
    letter_mass: float | None = None
    scores: tuple[tuple[float, int], ...] = ()
    answer_probability: float | None = None


class Engine(Protocol):
    """A model that answers requests. One thread uses it at a time.

    `identity` is the model file's hash, or a digest of all that a server reports of its model. `versions` is
    what a run records about the software and the device.

    `readout` is its best way to read answers. Unless that is `PARSED`, it continues a reply that was begun
    for it. `BY_TOKENS`, it can also score any text, and write inside the model's thinking block.
    """

    name: str
    identity: str
    readout: str
    versions: dict[str, str]

    def prompt(self, request: Request) -> str:
        """The exact text that the model continues."""

    def decoding(self, request: Request) -> object:
        """Everything besides the prompt that decides the reply."""

    def count_tokens(self, texts: Sequence[str]) -> Job[list[int]]: ...

    def generate(self, requests: Iterable[Request | Event]) -> Generator[Event, None, None]:
        """Yield a `Completion` for each request, in any order, among deltas, notes and ticks.

        Requests are taken as there is room for them, and events among them are passed on.
        Closing the generator drops the requests under way.
        """

    def close(self) -> None: ...


ONLY_THINKING = (
    "The server's replies hold only thinking, which uses up their budget.",
    "Turn thinking off on the server, or give a much larger --max-tokens.",
)


class OutOfTimeError(LskError):
    """The time that an engine was given is up, and it has stopped waiting for the requests under way."""


def drive(
    engine: Engine, requests: Iterable[Request | Event], keep: Callable[[Request, Completion], Event | None]
) -> Job[None]:
    """Hand each completion to `keep` with its request, and pass on the event that it returns."""
    asked: dict[int, Request] = {}

    def remembered() -> Iterator[Request | Event]:
        for item in requests:
            if isinstance(item, Request):
                asked[item.id] = item
            yield item

    with closing(engine.generate(remembered())) as events:
        for event in events:
            yield (keep(asked.pop(event.id), event) or Tick()) if isinstance(event, Completion) else event


def complete(engine: Engine, requests: Sequence[Request]) -> Job[list[Completion]]:
    """The completions, in the order of their requests. One that a server did not give is an error."""
    done: dict[int, Completion] = {}
    yield from drive(engine, requests, lambda request, completion: done.update({request.id: completion}))
    for completion in done.values():
        if completion.finish == "refused":
            raise LskError(f"The server refused the request ({completion.text}).")
        if completion.finish == "only-thinking":
            raise LskError(*ONLY_THINKING)
    return [done[request.id] for request in requests]
