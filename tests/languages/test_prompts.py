import json
import re
from dataclasses import replace

import pytest

from lsk_tui.languages import prompts, registry
from lsk_tui.languages.identify import identify
from lsk_tui.records import Wording


def test_the_instruction_comes_first_and_the_choices_last():
    message = prompts.message("Los.", Wording("Wo {x}?", ("hier", "dort\nC. nirgends")))
    assert message == "Los.\n\nWo {x}?\nA. hier\nB. dort\n   C. nirgends"


@pytest.mark.parametrize(("style", "instruction"), [("reasoning", "open"), ("direct", "open-direct")])
def test_a_question_with_no_choices_is_open(style, instruction):
    french = registry.get("fr")
    request, *examples = prompts.instruction(french, Wording("Où ?"), style).split("\n\n")
    assert request == french.instructions[instruction]
    circle = "Combien de degrés compte un cercle complet ?\nRéponse : 360"
    assert examples[1:2] == ([circle] if style == "direct" else [])


@pytest.mark.parametrize("code", registry.codes())
def test_wording_is_consistent_and_in_its_language(code):
    language = registry.get(code)
    assert language.gap in ("", " ")
    assert (language.opener.strip(), language.cue.strip()) == (language.opener, language.cue)
    for style in ("reasoning", "direct", "open"):
        assert "<" not in language.instructions[style]  # small models copy a placeholder
        assert identify(language.instructions[style]) == code
    assert not language.opener.endswith((".", "。", "।"))  # or they take the reasoning to be over
    assert prompts.instruction(language, Wording("?"), "reasoning", closing=True).count(language.cue) == 1
    assert prompts.instruction(language, Wording("?"), "direct").count(language.cue) == 3
    assert list(language.examples.values())[1] == "360"
    assert identify(" ".join(language.examples)) == code
    for style, keys in (("paper", ["reasoning", "answer"]), ("paper-direct", ["answer"])):
        text = language.instructions[style]
        assert list(json.loads(text[text.index("{") :])) == keys
    assert not re.search(r"(?a)\b[A-J]\b(?![^\x00-\x7f])", " ".join(language.instructions.values()))
    assert identify(language.sample) == code


def test_selection_names_the_languages_alphabetically():
    message = prompts.selection_message(Wording("Where?", ("here", "there")), ["en", "zh", "ar"])
    assert ": Arabic, Chinese, English." in message
    assert message.endswith("\n\nWhere?\nA. here\nB. there")


def test_the_version_follows_the_wording_of_the_given_languages(monkeypatch):
    both, english = prompts.version(["en", "de"]), prompts.version(["en"])
    assert prompts.version(["de", "en"]) == both
    languages = {"en": registry.get("en"), "de": replace(registry.get("de"), opener="Also.")}
    monkeypatch.setattr(registry, "get", languages.get)
    assert prompts.version(["en", "de"]) != both
    assert prompts.version(["en"]) == english
