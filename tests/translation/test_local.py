import pytest

from lsk_tui.assets import models
from lsk_tui.events import finish
from lsk_tui.inference.requests import Completion
from lsk_tui.records import Wording
from lsk_tui.settings import EngineSettings
from lsk_tui.translation.local import LocalTranslator
from lsk_tui.translation.pipeline import Route
from lsk_tui.workflows.translate.translators import open_translator
from tests.support import scripted

SKY = Wording("Look up. What colour is the sky?", ("blue", "12"))
GERMAN = Wording("Schau hoch. Welche Farbe hat der Himmel?", ("blau", "12"))
SENTENCES = {
    "Look up.": "Schau hoch.",
    "What colour is the sky?": "Welche Farbe hat der Himmel?",
    "blue": " blau\n",
}


class ScriptedEngine:
    """Stands in for a model that can translate, which the test model cannot."""

    def __init__(self, reply, finish):
        self.reply, self.finish, self.asked = reply, finish, []

    def opened(self):
        yield from ()
        return self

    def count_tokens(self, texts):
        yield from ()
        return [len(text.split()) for text in texts]

    def generate(self, requests):
        for request in requests:
            self.asked.append(text := request.messages[0].content.rpartition("\n")[2])
            if request.opener:
                yield Completion(request.id, self.reply, self.finish)
            else:
                yield Completion(request.id, SENTENCES[text], "end")


def translated(workspace, engine):
    translator = LocalTranslator("scripted", "hash", "en", "de", engine.opened)
    (result,) = finish(Route((translator,)).translate(workspace.store, [SKY]))
    return result.wording, result.flags


def test_a_question_and_its_choices_go_in_one_request(workspace):
    engine = ScriptedEngine(f'{GERMAN.question}", "choices": ["blau", 12]}}\n```', "end")
    assert translated(workspace, engine) == (GERMAN, ())
    assert len(engine.asked) == 1


def test_a_broken_reply_is_retried_sentence_by_sentence(workspace):
    engine = ScriptedEngine("Schau Schau Schau", "loop")
    assert translated(workspace, engine) == (GERMAN, ())
    assert engine.asked[1:] == sorted(SENTENCES)


def through_own_prompts(workspace, wording, in_context=None):
    """The result, and the prompt of each request. `in_context` is the reply to any that has a background."""
    known = SENTENCES | {SKY.question: GERMAN.question, "red": "rot"}

    def script(request):
        prompt = request.messages[0].content
        text = prompt.rpartition("\n")[2]
        return in_context if in_context and "Background" in prompt and text == "blue" else known[text], None

    def opened():
        yield from ()
        return engine

    engine, prompts = scripted.ScriptedEngine(script), models.prompts_for("Hy-MT2-7B-Q4_K_M")
    route = Route((LocalTranslator("mt", "hash", "en", "de", opened, prompts),))
    (result,) = finish(route.translate(workspace.store, [wording]))
    return result, [request.messages[0].content for request in engine.asked]


def test_a_translation_model_gets_its_own_prompts_and_every_choice_the_same_context(workspace):
    result, prompts = through_own_prompts(workspace, Wording(SKY.question, ("blue", "red", "12")))
    assert result.wording == Wording(GERMAN.question, ("blau", "rot", "12"))
    question, blue, red = sorted(prompts, key=lambda it: ("Background" in it, it))
    assert question.endswith(f"explanation:\n\n{SKY.question}") and "into German" in question
    assert blue.startswith(f"[Background Information]\n{SKY.question}\n") and blue.endswith("]\nblue")
    assert red == blue.replace("blue", "red")


def test_an_accepted_answer_is_never_beside_its_question(workspace):
    result, prompts = through_own_prompts(workspace, Wording(SKY.question, accepted=("blue",)))
    assert result.wording.accepted == ("blau",)
    assert sorted(("sky" in it, "blue" in it) for it in prompts) == [(False, True), (True, False)]


@pytest.mark.parametrize(
    "reply",
    [
        "Welche Farbe? blau",
        "Hintergrund\nblau",
        "blau blau",
        "Das ist die richtige Antwort, denn er ist blau",
    ],
)
def test_a_choice_that_comes_back_with_more_is_asked_again_alone(workspace, reply):
    result, _ = through_own_prompts(workspace, SKY, reply)
    assert (result.wording, result.flags) == (GERMAN, ())


def test_the_real_engine_drafts_once(workspace, with_assets):
    workspace.settings = workspace.settings.model_copy(update={"engine": EngineSettings(threads=1, slots=2)})
    translator = finish(open_translator(workspace, "en", "th", "local:smollm2-135m"))
    wording = Wording("Is it red?", ("1", "2"))
    try:
        (result,) = finish(Route((translator,)).translate(workspace.store, [wording]))
    finally:
        translator.close()
    assert translator.version.startswith("local:smollm2-135m@")
    assert (result.wording.choices, result.usable) == (("1", "2"), False)  # it knows no Thai
    translator.open_engine = None
    assert finish(Route((translator,)).translate(workspace.store, [wording])) == [result]
