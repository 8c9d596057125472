"""Translating with a GGUF model on our own engine."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass

from lsk_tui.assets.models import Prompts
from lsk_tui.events import Event, Job
from lsk_tui.inference.requests import Completion, Engine, Message, Request, drive
from lsk_tui.languages.registry import name_of
from lsk_tui.records import digest
from lsk_tui.translation import checks, segments, translator
from lsk_tui.translation.translator import Draft, Drafted, Translator, Unit

OPENER = '{"question": "'
WHOLE = translator.INSTRUCTION + "\n\n{text}"
ALONE = (
    "Translate this text from {source} into {target}. Copy numbers, formulas and ____ blanks exactly. "
    "Do not answer it. Reply with the translation and nothing else.\n\n{text}"
)
# A reply's budget: this many tokens, and more for each of the source's, as small vocabularies spell out Thai.
BUDGET = (48, 8)
FAULTS = {"loop": "repetition", "length": "cut-off", "too-long": "cut-off"}


@dataclass(frozen=True, order=True)
class _Ask:
    """One request: a prompt with `{text}` in it, and perhaps the `{question}` that it is a choice of."""

    prompt: str
    question: str
    text: str


_Plan = list[list[tuple[_Ask, str]]]


@dataclass
class LocalTranslator(Translator):
    """Translates with a local model: string by string if it has `prompts` of its own, or else as JSON.

    As decoding is greedy, a retry asks in other words, sentence by sentence.
    """

    name: str
    model_id: str
    source: str
    target: str
    open_engine: Callable[[], Job[Engine]] | None = None
    prompts: Prompts | None = None
    engine: Engine | None = None  # one that is loaded already, in place of `open_engine`
    attempts = 2

    def __post_init__(self) -> None:
        first = self.prompts.model_dump() if self.prompts else (WHOLE, OPENER)
        identity = digest(self.model_id, first, ALONE, BUDGET, checks.VERSION)
        self.version = f"local:{self.name}@{identity[:12]}"

    def draft(self, units: Sequence[Unit], attempt: int) -> Generator[Event, None, None]:
        if self.engine is None and self.open_engine:
            self.engine = yield from self.open_engine()
        assert self.engine
        engine = self.engine
        plans = {unit: self._plan(unit, attempt) for unit in units}
        waiting = {
            unit: {ask for parts in plan for ask, _ in parts if not segments.is_verbatim(ask.text)}
            for unit, plan in plans.items()
        }
        asks = list(dict.fromkeys(ask for needed in waiting.values() for ask in sorted(needed)))
        sizes = yield from engine.count_tokens([ask.text for ask in asks])
        done: dict[_Ask, Completion] = {}

        def keep(request: Request, completion: Completion) -> Drafted:
            done[asks[request.id]] = completion
            ready = [unit for unit, needed in waiting.items() if needed <= done.keys()]
            for unit in ready:
                del waiting[unit]
            if attempt or self.prompts:
                return Drafted({unit: _joined(plans[unit], done) for unit in ready})
            return Drafted({unit: _parsed(unit, completion) for unit in ready})

        yield from drive(engine, map(self._request, range(len(asks)), asks, sizes), keep)

    def close(self) -> None:
        if self.engine is not None:
            self.engine.close()
            self.engine = None

    def _plan(self, unit: Unit, attempt: int) -> _Plan:
        """For each string, its parts with the white space after each. Every choice gets the same context."""
        if attempt:
            return [[(_Ask(ALONE, "", part), gap) for part, gap in segments.sentences(it)] for it in unit]
        if self.prompts is None:
            return [[(_Ask(WHOLE, "", translator.as_json(unit)), "")]]
        question, *choices = (segments.unwrapped(text.strip()) for text in unit)
        prompt, context = self.prompts.text, ""
        if self.prompts.choice and all(map(segments.is_short, choices)):
            prompt, context = self.prompts.choice, "".join(map("".join, segments.sentences(question)[-2:]))
        asks = [_Ask(self.prompts.text, "", question), *(_Ask(prompt, context, it) for it in choices)]
        return [[(ask, "")] for ask in asks]

    def _request(self, number: int, ask: _Ask, size: int) -> Request:
        names = {"source": name_of(self.source), "target": name_of(self.target), "question": ask.question}
        return Request(
            number,
            (Message("user", ask.prompt.format(text=ask.text, **names)),),
            BUDGET[0] + BUDGET[1] * size,
            opener=OPENER if ask.prompt == WHOLE else "",
            shared=ask.prompt.partition("{text}")[0].partition("{question}")[0].format(**names).rstrip(),
        )


def _parsed(unit: Unit, completion: Completion) -> Draft:
    draft, fault = translator.read_reply(unit, OPENER + completion.text), FAULTS.get(completion.finish)
    return translator.failed(unit, fault) if fault and draft.flags else draft


def _joined(plan: _Plan, done: dict[_Ask, Completion]) -> Draft:
    """Join the replies. A string stays empty if its reply did not end, or says more than it should."""
    texts, flags = [], set()
    for parts in plan:
        faults = {_overrun(ask, done[ask]) for ask, _ in parts if ask in done} - {""}
        said = ((done[ask].text.strip() if ask in done else ask.text) + gap for ask, gap in parts)
        texts.append("" if faults else "".join(said))
        flags |= faults
    return Draft(tuple(texts), checks.in_order(flags))


def _overrun(ask: _Ask, completion: Completion) -> str:
    """A remark or the context, translated along with a choice, would mark that choice out."""
    text = completion.text.strip()
    more_lines = len(text.splitlines()) > len(ask.text.splitlines())
    brief = segments.is_short(ask.text) and ask.text.isascii()
    wordy = brief and text.count(" ") > 2 * ask.text.count(" ") + 5
    asks = bool(ask.question) and any(mark in text and "?" not in ask.text for mark in "?？؟")
    return FAULTS.get(completion.finish) or ("malformed" if more_lines or wordy or asks else "")
