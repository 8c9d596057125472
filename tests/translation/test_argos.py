import json
from dataclasses import replace

import pytest

from lsk_tui.assets import argos as packages
from lsk_tui.events import finish
from lsk_tui.records import Wording
from lsk_tui.translation import argos, checks
from lsk_tui.translation.argos import ArgosTranslator
from lsk_tui.translation.pipeline import Route
from lsk_tui.translation.translator import Draft
from tests.support.argos import install


@pytest.fixture
def translator(workspace):
    return ArgosTranslator(install(workspace.settings), threads=1)


def draft(translator, text, attempt=0):
    (found,) = (draft for event in translator.draft([(text,)], attempt) for draft in event.drafts.values())
    return found


@pytest.mark.parametrize("attempt", range(ArgosTranslator.attempts))
def test_blanks_and_formulas_survive_every_decoding(translator, attempt):
    text = r"The sky is ____ because $\frac{a_1}{2}$ is red"
    assert draft(translator, text, attempt) == Draft((r"Die Himmel ist ____ weil $\frac{a_1}{2}$ ist rot",))


def test_a_stand_in_never_collides_with_the_text(translator):
    assert draft(translator, "X1 is ____").texts == ("X1 ist ____",)


def test_a_long_passage_comes_back_whole(translator):
    text = "The sky is blue. " * 150 + "\n\nWhy?"
    assert draft(translator, text) == Draft(("Die Himmel ist blau. " * 150 + "\n\nWarum?",))


def test_output_at_the_limit_is_cut_off(translator, monkeypatch):
    monkeypatch.setattr(argos, "MAX_OUTPUT_TOKENS", 3)
    assert draft(translator, "The sky is blue.") == Draft(("Die Himmel ist",), ("cut-off",))
    assert draft(translator, "The sky") == Draft(("Die Himmel",))


def test_a_target_prefix_is_given_and_taken_off(translator):
    prefixed = ArgosTranslator(translator.package.model_copy(update={"target_prefix": "▁gelb"}))
    assert draft(prefixed, "red blue").texts == ("blau",)  # the prefix takes the first word's step


def test_a_package_with_a_bpe_tokenizer(translator):
    path = translator.package.path
    (path / "sentencepiece.model").unlink()
    (path / "bpe.model").write_text("#version: 0.2\nr e\nre d</w>\n")
    for vocabulary in path.glob("model/*_vocabulary.json"):
        vocabulary.write_text(json.dumps([word.lstrip("▁") for word in json.loads(vocabulary.read_text())]))
    assert draft(ArgosTranslator(packages.read(path)), "red").texts == ("rot",)


def test_the_version_follows_decoding_and_checks(translator, monkeypatch):
    versions = {translator.version}
    monkeypatch.setattr(checks, "VERSION", 0)
    versions.add(replace(translator).version)
    monkeypatch.setattr(argos, "DECODINGS", argos.DECODINGS[:1])
    assert len(versions | {replace(translator).version}) == 3


@pytest.mark.parametrize(
    ("choices", "expected", "flags", "usable"),
    [
        (("Lionel Messi", "1/2", "007"), ("Lionel Messi", "1/2", "007"), (), True),
        (("her, his", "rice"), ("her, his", "Reis"), ("left-words", "kept"), True),
        (("sofa", "couch"), ("Sofa", "Sofa"), ("same-choices",), False),
        (("echo", "tea"), ("Echo Echo Echo", "Tee"), ("repetition",), False),
    ],
)
def test_what_is_usable(workspace, translator, choices, expected, flags, usable):
    (result,) = finish(Route((translator,)).translate(workspace.store, [Wording("Which is it?", choices)]))
    assert (result.wording, result.flags, result.usable) == (
        Wording("Welche ist es?", expected),
        flags,
        usable,
    )


def test_other_decoding_rescues_a_repeating_string(workspace, translator):
    path = translator.package.path / "model/target_vocabulary.json"
    stuck = {"▁blau": "▁blau▁blau▁blau"}  # only the bare word fails, as short strings do in real packages
    path.write_text(json.dumps([stuck.get(word, word) for word in json.loads(path.read_text())]))
    assert draft(translator, "blue").texts == ("blau blau blau",)
    (result,) = finish(Route((translator,)).translate(workspace.store, [Wording("Which?", ("blue", "red"))]))
    assert (result.wording.choices, result.flags) == (("Blau", "rot"), ())


@pytest.mark.parametrize("attempt", range(ArgosTranslator.attempts))
def test_labels_are_hidden_from_the_decoder(translator, attempt):
    assert draft(translator, "A and B", attempt).texts == ("A und B",)
    assert draft(translator, "A dog.", attempt).texts == ("Eine Hund.",)


def rewired(translator, words):
    path = translator.package.path / "model/target_vocabulary.json"
    path.write_text(json.dumps([words.get(word, word) for word in json.loads(path.read_text())]))


def test_a_stock_phrase_is_retried(workspace, translator):
    # The tokens differ, as a vocabulary's must, and read alike.
    stuck = ("rot", "blau", "grün", "gelb", "weiß")
    rewired(translator, {f"▁{word}": "▁Kontakt" + "▁" * at for at, word in enumerate(stuck)})
    colours = ("red", "blue", "green", "yellow", "white")
    wordings = [Wording("Which?", (colour, "7")) for colour in colours]
    results = finish(Route((translator,)).translate(workspace.store, wordings))
    assert [(it.wording.choices[0], it.flags) for it in results] == [(it.title(), ()) for it in stuck]


def test_translating_again_starts_from_the_second_decoding(workspace, translator):
    rewired(translator, {"▁blau": "▁grau"})  # the second decoding makes a sentence of the word
    route, blue = Route((translator,)), [Wording("blue")]
    results = [finish(route.translate(workspace.store, blue, again=again)) for again in (False, True, False)]
    assert [it.wording.question for (it,) in results] == ["grau", "Blau", "grau"]
