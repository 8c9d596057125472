"""The messages that a model is given. The fixed instruction comes first, so engines evaluate it once."""

from collections.abc import Iterable
from typing import Literal

from lsk_tui.languages import registry
from lsk_tui.languages.registry import Language
from lsk_tui.records import Wording, digest

Style = Literal["reasoning", "direct", "paper", "paper-direct"]

SELECTION = (
    "Do not answer the question below. Decide in which of these languages you would be most likely "
    "to answer it correctly: {names}. Reply with the name of that one language, in English, and nothing else."
)


def instruction(language: Language, wording: Wording, style: Style, *, closing: bool = False) -> str:
    """What precedes a question.

    A direct answer with no list of choices is shown examples, without which models write sentences. A model
    that is to reason sees none here, since small ones then reason about the examples instead of the question.

    With `closing` it asks for an answer line. Small models then recite that, so it is only for replies that
    cannot be steered to one.
    """
    if not wording.choices:
        text = language.instructions["open-direct" if style.endswith("direct") else "open"]
    else:
        text = language.instructions[style]
    if closing and style == "reasoning" and language.instructions.get("closing"):
        text += language.gap + language.instructions["closing"]
    examples = language.examples if style.endswith("direct") and not wording.choices else {}
    shown = (f"{question}\n{language.cue}{language.gap}{answer}" for question, answer in examples.items())
    return "\n\n".join([text, *shown])


def selection_message(wording: Wording, codes: Iterable[str]) -> str:
    """The message that asks a model to pick a language. The names are sorted, so English is not first."""
    names = sorted(registry.name_of(code) for code in codes)
    return message(SELECTION.format(names=", ".join(names)), wording)


def version(codes: Iterable[str]) -> str:
    """A digest that changes whenever the wording or the layout of these languages' prompts does."""
    layout = message("", Wording("?", ("a", "b\nc")))
    languages = [registry.get(code) for code in sorted(set(codes))]
    parts = [
        (it.code, it.opener, it.cue, it.gap, it.sample, dict(it.instructions), dict(it.examples))
        for it in languages
    ]
    return digest(layout, parts)[:12]


def message(instruction: str, wording: Wording) -> str:
    """The instruction, the question and any choices under their letters."""
    # A choice's later lines are indented, so that none of them can pass for another choice.
    choices = ("\n   ".join(choice.splitlines()) for choice in wording.choices)
    lines = (f"{letter}. {choice}" for letter, choice in zip(wording.letters, choices, strict=True))
    return "\n".join([instruction, "", wording.question, *lines])
