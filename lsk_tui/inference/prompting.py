"""How a question is put to a model and its reply is read: the same for runs, re-asks and `ask`.

A layout is the question's own letters in the order shown, as "CADB". It is `HIDDEN` when the choices are
scored by their text and not shown at all, and None when they are shown as given.
"""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

from lsk_tui.conditions import Conditions, Scoring
from lsk_tui.errors import LskError
from lsk_tui.events import Job
from lsk_tui.inference.requests import BY_TOKENS, PARSED, Engine, Message, Readout, Request
from lsk_tui.languages import prompts, registry
from lsk_tui.languages.listing import needs_list, refers_to_choices
from lsk_tui.languages.parsing import answers
from lsk_tui.languages.registry import Language
from lsk_tui.records import ENGLISH, LETTERS, Wording, digest, own_letter

ENGLISH_BUDGET = 512
THINKING_BUDGET = 2048
DIRECT_TEXT_BUDGET = 48  # room for an answer line or a small JSON object, in English
HIDDEN = ""
FALSE_ALARMS = 0.005  # how often evenly drawn keys may be taken for uneven
HARMLESS_EXCESS = 0.05  # the share of the questions by which a letter may be the key too often


@dataclass(frozen=True)
class Reading:
    """A reply's answer and the one `written` in its text, both as the question letters them."""

    letter: str | None
    written: str | None
    probability: float | None


@dataclass(frozen=True)
class Prompter:
    """Builds the requests for one engine under one set of conditions, whose budgets are settled.

    With `reason_in`, that language gives the instruction, opener and cue, whatever the question's.
    `restated` puts the instruction after any question whose choices are not reordered.
    """

    engine: Engine
    conditions: Conditions
    restated: bool = False

    @property
    def readout(self) -> str:
        return PARSED if self.conditions.protocol == "paper" else self.engine.readout

    @property
    def steers(self) -> bool:
        """Whether replies can be begun for the model, and the letters' probabilities read."""
        return self.readout != PARSED

    @property
    def style(self) -> prompts.Style:
        if self.conditions.protocol == "paper":
            return "paper" if self.conditions.reasoning else "paper-direct"
        return "reasoning" if self.conditions.reasoning else "direct"

    def direct(self) -> "Prompter":
        return replace(self, conditions=self.conditions.but(reasoning=False, thinking=False))

    def request(
        self,
        number: int,
        code: str,
        wording: Wording,
        layout: str | None = None,
        history: Sequence[Message] = (),
        *,
        stream: bool = False,
        short: bool = False,
    ) -> Request:
        """A question with accepted answers, or a `short` one, is asked for an answer line in words."""
        how = self.conditions
        language = registry.get(how.reason_in or code)
        shown = Wording(wording.question) if layout == HIDDEN else arranged(wording, layout)
        graded = short or wording.choices or wording.accepted
        readout = _readout(language, shown, wording) if self.steers and graded else None
        answer_only = readout is not None and not how.reasoning
        instruction = prompts.instruction(language, shown, self.style, closing=not self.steers)
        if language.code != code and how.reason_in and how.reasoning and not self.steers:
            instruction += f" Reason in {language.name}."  # no opener leads the way, so the request must
        last, asked = self.restated and not layout, prompts.message(instruction, shown)
        if last:
            request, _, shots = instruction.partition("\n\n")
            asked = f"{prompts.message(shots, shown).lstrip()}\n\n{request}"
        if how.reasoning and not wording.choices and not history:
            history = _example_turns(language)
        return Request(
            id=number,
            messages=(*history, Message("user", asked)),
            max_tokens=0 if answer_only else how.budgets[code],
            opener=language.cue if answer_only else language.opener if self.steers and how.reasoning else "",
            shared="" if history or last else instruction,
            readout=readout,
            stop_loops=how.protocol != "paper",
            stream=stream,
            thinking=how.thinking,
        )


def prompter(
    engine: Engine, languages: Iterable[str], how: Conditions, *, restated: bool = False
) -> Job[Prompter]:
    """Settle each language's budget: English's, scaled by the tokens that the model needs for one passage."""
    if engine.readout != BY_TOKENS and (how.thinking or how.scoring == "text"):
        option = "--thinking" if how.thinking else "--scoring text"
        raise LskError(
            f"{option} does not work on a server that offers only chat.",
            "Serve the model with vLLM, SGLang or llama-server, or run it locally.",
        )
    codes = list(languages)
    budgets = dict.fromkeys(codes, how.max_tokens or ENGLISH_BUDGET)
    if not how.max_tokens and how.protocol != "paper":
        english, *counts = yield from engine.count_tokens(
            [registry.get(code).sample for code in (ENGLISH, *(how.reason_in or code for code in codes))]
        )
        base = THINKING_BUDGET if how.thinking else ENGLISH_BUDGET if how.reasoning else DIRECT_TEXT_BUDGET
        budgets = {code: math.ceil(base * count / english) for code, count in zip(codes, counts, strict=True)}
    return Prompter(engine, how.but(budgets=budgets | how.budgets), restated)


def reply_key(engine: Engine, request: Request) -> str:
    return digest(engine.identity, engine.prompt(request), engine.decoding(request), engine.readout)


def read(
    text: str, probabilities: Mapping[str, float], wording: Wording, code: str, layout: str | None = None
) -> Reading:
    """An answer line that names one choice is the answer. Otherwise any probabilities decide."""
    choices = arranged(wording, layout).choices
    if not (text and choices):
        written = given = None
    elif layout == HIDDEN:  # the model saw no letters, so any that it writes mean nothing
        written = given = answers.named_choice(answers.stated_answer(text, registry.get(code).cue), choices)
    else:
        written = given = answers.parse_answer(text, choices, code)
        if probabilities and written:
            in_last_line = answers.parse_answer(answers.closing_line(text), choices, code)
            given = written if in_last_line == written else None
    letter = given or max(probabilities if choices else {}, key=probabilities.__getitem__, default=None)
    return Reading(own_letter(letter, layout), own_letter(written, layout), probabilities.get(letter or ""))


def stated_in(text: str, code: str, *, reasoned: bool, whole: bool = True) -> str:
    """A reply's short answer. Reasoning that was cut off before an answer line states none."""
    cue = registry.get(code).cue
    if reasoned and not whole:
        return answers.stated_answer(text, cue)
    return answers.short_answer(text, cue, reasoned=reasoned)[1]


def _example_turns(language: Language) -> list[Message]:
    """The examples as earlier turns. They keep the answer line short, and do not distract the reasoning."""
    turns = []
    for question, answer in language.examples.items():
        turns += [Message("user", question), Message("assistant", f"{language.cue}{language.gap}{answer}")]
    return turns


def _readout(language: Language, shown: Wording, wording: Wording) -> Readout:
    """How to read the answer. After the cue, models start a choice's text with a capital."""
    texts = tuple(choice[:1].upper() + choice[1:] for choice in wording.choices)
    if not shown.choices:
        return Readout(language.cue, language.gap, texts=texts)
    starts = (re.match(r"\w\w+", text) for text in texts)
    words = sorted({start[0] for start in starts if start and start[0][0] in wording.letters})
    return Readout(language.cue, language.gap, wording.letters, tuple(words))


def layout_for(
    source: Wording, language: str, scoring: Scoring, seed: int | None = None, asked: Wording | None = None
) -> str | None:
    """The layout for every language, from the question as it was written. A `seed` reorders the choices.

    `asked` is the translation that the model is given. Its choices are listed if their texts coincide.
    """
    if not source.choices:
        return None
    distinct = _texts_differ(source) and _texts_differ(asked or source)
    if scoring == "text" and distinct and not needs_list(source, language):
        return HIDDEN
    if seed is None or refers_to_choices(source, language):
        return None
    # By the texts alone, so that the place which the file gave the key leaves no trace.
    question = digest(seed, source.question, sorted(source.choices))
    return "".join(sorted(source.letters, key=lambda it: digest(question, source.choices[LETTERS.index(it)])))


def _texts_differ(wording: Wording) -> bool:
    """Whether the choices differ in more than case and spacing. Texts are scored with a capital first."""
    texts = (unicodedata.normalize("NFC", choice.upper().casefold()) for choice in wording.choices)
    return len({" ".join(text.split()) for text in texts}) == len(wording.choices)


def arranged(wording: Wording, layout: str | None) -> Wording:
    """The wording with its choices in the order shown."""
    if not layout:
        return wording
    return replace(wording, choices=tuple(wording.choices[LETTERS.index(letter)] for letter in layout))


def keys_are_uneven(counts: Iterable[tuple[str | None, str | None, int, str, int]]) -> bool:
    """Whether a habit for one letter would pass for knowledge, of all questions or of a topic or country.

    `counts` are (topic, country, number of choices, key, number of such questions).
    """
    parts: defaultdict[tuple[str, str | None], Counter[tuple[int, str]]] = defaultdict(Counter)
    for topic, country, choices, key, questions in counts:
        for part in (("all", None), ("topic", topic), ("country", country)):
            parts[part][choices, key] += questions
    kinds = Counter(kind for kind, _ in parts)
    return any(_is_uneven(keys, kinds[kind]) for (kind, _), keys in parts.items())


def _is_uneven(keys: Mapping[tuple[int, str], int], siblings: int) -> bool:
    """Whether some letter is the key too often or too seldom, given counts by (choices, key)."""
    letters = LETTERS[: max(choices for choices, _ in keys)]
    limit = NormalDist().inv_cdf(1 - FALSE_ALARMS / (siblings * len(letters)))
    for place, letter in enumerate(letters):
        offered = [(count, 1 / choices, key) for (choices, key), count in keys.items() if choices > place]
        excess = abs(sum(count * ((key == letter) - chance) for count, chance, key in offered))
        spread = math.sqrt(sum(count * chance * (1 - chance) for count, chance, _ in offered))
        if excess > max(limit * spread, HARMLESS_EXCESS * sum(keys.values())):
            return True
    return False
