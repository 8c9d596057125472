"""`lsk explain` and --reason-in, on scripted models that each have one planted cause."""

import json
import re

import pytest

import lsk_tui
from lsk_tui.events import finish
from lsk_tui.records import LETTERS, Question, Wording, digest
from lsk_tui.store import maps
from lsk_tui.translation.translator import Draft, Drafted
from lsk_tui.workflows.data.importing import import_questions
from lsk_tui.workflows.run.explain import Inquiry, explain
from tests.support import scripted
from tests.support.engines import add_questions
from tests.support.scripted import choices_of
from tests.support.tui import opened, press, shown

SIZE = 48
ENGLISH = " this thing. It has been studied for a long time, and much is known about it."
GERMAN = " dieses Ding. Es wurde schon lange untersucht, und man weiß sehr viel darüber."


class BackTranslator:
    source, target, version, together, attempts, earlier = "de", "en", "back@1", False, 1, ()

    def require(self):
        pass

    def draft(self, units, attempt):
        def back(text):
            return text.replace("Wo ist das Ding", "Where lies thing").replace(
                "Wo ist das Zeug", "Where lies stuff"
            )

        yield Drafted({unit: Draft(tuple(map(back, unit))) for unit in units})

    def close(self):
        pass


def add_quiz(workspace, noun="Ding", german=lambda number: True):
    questions = []
    for number in range(SIZE):
        choices = ["north", "south", "east"]
        choices.insert(number % 4, "true")
        worded = {"de": Wording(f"Wo ist das {noun} {number}?", tuple(choices))} if german(number) else {}
        text = f"Where is thing {number}?"
        questions.append(
            Question(f"q{number}", text, tuple(choices), LETTERS[number % 4], translations=worded)
        )
    finish(import_questions(workspace, "quiz", questions, format="table"))


def model(fails):
    """`fails(prompt, in_german)` says where the model gets half of the questions wrong."""

    def script(request):
        prompt, in_german = request.messages[-1].content, request.readout.cue == "Antwort:"
        wrong = int(re.search(r"(\d+)\?", prompt)[1]) % 8 < 4 and fails(prompt, in_german)
        choices = [choice.lower() for choice in choices_of(request)]
        text = (GERMAN if in_german else ENGLISH) * bool(request.max_tokens)
        return text, LETTERS[choices.index("north" if wrong else "true")]

    return script


def reasons_badly(prompt, in_german):
    return in_german


def misreads(prompt, in_german):
    return "Where" not in prompt


def knows_by_heart(prompt, in_german):
    number = int(re.search(r"(\d+)\?", prompt)[1])
    return "Wo ist" in prompt or f"{LETTERS[number % 4]}. true" not in prompt


@pytest.fixture
def translator(monkeypatch):
    def opening(*_):
        yield from ()
        return BackTranslator()

    monkeypatch.setattr("lsk_tui.workflows.translate.translators.open_translator", opening)


@pytest.fixture
def run(lsk, tiny):
    def answer(*more, scoring="letter"):
        return lsk("answer", "quiz", "-m", tiny, "-l", "en,de", "--scoring", scoring, *more)

    return answer


@pytest.mark.parametrize(
    ("noun", "fails", "cause", "advice"),
    [
        ("Ding", reasons_badly, "reasoning", "Reason in English: it recovers all 50 points."),
        ("Ding", misreads, "understanding", "Translate German questions into English first"),
        ("Zeug", lambda prompt, _: "thing" not in prompt, "translation", "they still lose 50 points"),
        ("Ding", lambda prompt, _: digest(prompt) < "8", "noise", "look like noise"),
        (
            "Ding",
            lambda prompt, _: (
                not re.search(r"is thing \d+\?\nA. (north|true)\nB. (true|south|north)", prompt)
            ),
            "fragile",
            "Do not trust the English score",
        ),
    ],
)
def test_the_planted_cause_is_found(workspace, lsk, run, monkeypatch, translator, noun, fails, cause, advice):
    add_quiz(workspace, noun)
    scripted.install(monkeypatch, model(fails))
    run()
    found = json.loads(lsk("explain", "quiz", "-l", "German", "--json").out)
    assert found["cause"] == cause
    assert advice in found["advice"]
    assert list(found["controls"]) == ["noise", "reasoning", "understanding", "translation"]


def test_controls_reuse_replies_resume_and_never_hide_the_real_run(workspace, lsk, run, monkeypatch):
    add_quiz(workspace)
    engine = scripted.install(monkeypatch, model(misreads))
    run("-n", 8)
    small = lsk("explain", "quiz", "-l", "de", "-n", 8).out
    assert "This sample cannot tell" in small
    assert "name a translator into English" in small
    assert len(engine.asked) == 8 * (2 + 3)
    whole = lsk("explain", "quiz", "-l", "de").out
    assert "Show the English question too: it recovers all 50 points" in whole
    next_step = re.search(r"Next: .* understanding control put right, run `lsk (.*)`", whole)[1]
    assert f"{SIZE // 2} pairs" in lsk(*next_step.split()).out
    assert len(engine.asked) == SIZE * (2 + 3)
    with lsk_tui.open() as project:
        assert project.explain("quiz", language="de").controls["noise"].flips.value == 0
        assert (project.find_run("quiz").id, project.find_run("quiz").record.answers) == (1, 16)
        assert len(project.runs()) == 5
    assert len(engine.asked) == SIZE * (2 + 3)
    assert "gets no map" in lsk("map", "quiz", "--run", 2, code=1).err
    assert not maps.listed(workspace.store)
    assert "noise" in lsk("runs").out.split()  # the rest of its description may be wrapped


def test_with_no_run_it_samples_the_questions_that_have_the_language(workspace, tiny, monkeypatch):
    add_quiz(workspace, german=lambda number: number % 3 == 0)
    engine = scripted.install(monkeypatch, model(reasons_badly))
    found = finish(explain(workspace, Inquiry("quiz", "de", str(tiny), limit=10)))
    assert (found.questions, found.controls["reasoning"].accuracy) == (10, 1)
    assert sum(bool(request.max_tokens) for request in engine.asked) == 10 * (2 + 3)


def test_scored_by_text_the_noise_control_moves_the_instruction(workspace, lsk, run, monkeypatch):
    add_quiz(workspace)
    engine = scripted.install(monkeypatch, model(misreads))
    run("-n", 1, scoring="text")
    lsk("explain", "quiz", "-l", "de", "-n", 1)
    english, _, noise, _, both = (request.messages[0].content.split("\n\n") for request in engine.asked)
    assert noise == [*english[1:], english[0]]
    assert re.fullmatch(r"Wo ist das Ding \d+\?\n\(Where is thing \d+\?\)", both[-1])


def test_reasoning_in_english_is_neither_unsound_nor_the_wrong_language(workspace, lsk, run, monkeypatch):
    add_quiz(workspace)
    engine = scripted.install(monkeypatch, model(reasons_badly))
    run("-n", 6)
    assert "with reasoning in English" in run("-n", 6, "--reason-in", "English").out
    assert len(engine.asked) == 6 * 3  # the English replies serve both runs
    english, german = engine.asked[0], engine.asked[-1]
    assert (german.opener, german.shared, german.readout.cue) == (english.opener, english.shared, "Answer:")
    assert "Wo ist das Ding" in german.messages[0].content
    found = json.loads(lsk("report", "quiz", "--run", 2, "--findings", "--json").out)
    assert (found["gaps"]["de"]["value"], found["findings"]["unsound"]) == (0, {})
    assert not lsk("export", "traces", "quiz", "--run", 2, "--wrong-language").out
    assert "not German" not in lsk("traces", "quiz", "--run", 2, "--full", "-l", "de").out


def test_mistakes_get_one_message(workspace, lsk, tiny):
    add_quiz(workspace)
    assert "Name one other language" in lsk("explain", "quiz", "-m", tiny, "-l", "en", code=1).err
    assert "Name one other language" in lsk("explain", "quiz", "-m", tiny, "-l", "de,ja", code=1).err
    assert "No model was named" in lsk("explain", "quiz", "-l", "de", code=1).err
    assert "not a language" in lsk("answer", "quiz", "-m", tiny, "--reason-in", "Elvish!", code=1).err


async def test_the_results_screen_explains_a_gap(workspace, run, monkeypatch):
    add_quiz(workspace)
    scripted.install(monkeypatch, model(reasons_badly))
    run()
    workspace.settings = workspace.settings.model_copy(update={"embedder": "/absent"})
    async with opened(workspace, "results") as pilot:
        assert "Find out why German is weaker: press e." in shown(pilot.app)
        await press(pilot, "e", "enter", "enter")
        assert "Reason in English: it recovers all 50 points." in shown(pilot.app)
        assert pilot.app.run_id == 1


def test_a_model_that_lacks_only_the_german_names_is_told_apart(workspace, lsk, tiny, monkeypatch):
    add_questions(workspace, 40)

    def script(request):
        number = int(re.findall(r"\d+", request.messages[0].content)[-1])
        knows_the_names = request.readout.texts[0] == "Red"
        return "", "ABCD"[number % 4] if knows_the_names else "A"

    scripted.install(monkeypatch, script)
    lsk("answer", "quiz", "-m", tiny, "-l", "en,de", "--no-reasoning", "--scoring", "text")
    assert json.loads(lsk("explain", "quiz", "-l", "de", "--json").out)["cause"] == "names"
    assert "but not their German names" in lsk("explain", "quiz", "-l", "de").out
