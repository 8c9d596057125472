"""A judge's checks of translations and short answers, on scripted models."""

import json

import pytest

from lsk_tui.events import finish
from lsk_tui.languages import registry
from lsk_tui.records import Question, Wording
from lsk_tui.workflows.data.importing import import_questions
from lsk_tui.workflows.judge import known_pairs
from tests.support import scripted

FIRST_TRY = {"Pear": "Pfirsich", "Cow": "Ziege", "Rain": "Regen", "Snow": "Schnee"}
SECOND_TRY = FIRST_TRY | {"Pear": "Birne"}
SAME = {("Pear", "Birne"), ("Rain", "Regen"), ("Snow", "Schnee"), ("cows", "cattle")}
SAME |= {(it.first, it.second) for code in ("de", "es") for it in known_pairs("en", code)[0]}


def model(request):
    """It translates two words wrongly, and one of them again when it is asked twice. It judges rightly."""
    asked = request.messages[0].content
    if asked.startswith("Do these"):
        first, second = (line.partition(": ")[2] for line in asked.splitlines()[-2:])
        # Its plain yes is too strict: no right pair gets even odds.
        return "", (-1.0 if (first, second) in SAME or first.endswith("?") else -9.0 + len(first) / 10)
    if request.opener.startswith("{"):
        choices = [FIRST_TRY[it] for it in json.loads(asked.rpartition("\n\n")[2])["choices"]]
        return f'Welches Wort passt hier?", "choices": {json.dumps(choices)}}}', None
    if asked.startswith("Translate"):
        return SECOND_TRY[asked.rpartition("\n")[2]], None
    return (" cattle" if "farm" in asked else " goats", None) if request.readout.in_words else ("", "A")


@pytest.fixture
def engine(monkeypatch):
    installed = scripted.install(monkeypatch, model)
    monkeypatch.setattr("lsk_tui.workflows.translate.translators.open_engine", scripted.opener(installed))
    return installed


def add_quiz(workspace, translations=None):
    choices = {"mended": ("Pear", "Rain"), "key": ("Cow", "Rain"), "other": ("Snow", "Cow")}
    questions = [
        Question(name, f"Which word fits the {name} one?", it, "A", translations=translations or {})
        for name, it in choices.items()
    ]
    finish(import_questions(workspace, "quiz", questions, format="table"))


def listed(lsk):
    return {it["id"]: it for it in json.loads(lsk("translations", "quiz", "--json").out)["translations"]}


def test_every_language_has_the_same_number_of_known_pairs():
    assert {len(known_pairs("en", code)[0]) for code in registry.codes()} == {32}


def test_a_doubtful_translation_is_retried_and_a_doubtful_key_is_not_asked(lsk, workspace, tiny, engine):
    add_quiz(workspace)
    command = "translate", "quiz", "-l", "de", "-t", f"local:{tiny}", "--judge", tiny
    assert "A judge checked their meaning." in lsk(*command).out
    found = listed(lsk)
    assert list(found)[-1] == "mended"  # the doubtful ones come first
    assert (found["mended"]["choice_a"], found["mended"]["flags"]) == ("Birne", "")
    assert [(found[it]["flags"], found[it]["usable"]) for it in ("key", "other")] == [
        ("wrong-key", False),
        ("doubtful", True),
    ]
    asked = len(engine.asked)
    lsk(*command)
    assert len(engine.asked) == asked

    lsk("answer", "quiz", "-m", tiny, "-l", "en,de", "--no-reasoning", "--scoring", "letter")
    (missing,) = json.loads(lsk("traces", "quiz", "--outcome", "missing", "--json").out)["traces"]
    assert (missing["id"], missing["correct"]) == ("key", None)
    assert "into German, and a judge checked the meaning" in lsk("report", "quiz", "--findings").out


def test_a_judge_that_cannot_tell_known_pairs_apart_is_not_used(lsk, workspace, tiny, engine):
    add_quiz(workspace)
    engine.script = lambda it: ("", 2.0) if it.messages[0].content.startswith("Do these") else model(it)
    said = lsk("translate", "quiz", "-l", "de", "-t", f"local:{tiny}", "--judge", tiny)
    assert "cannot tell right words from wrong ones in German" in said.err
    assert "3 of 3 usable" in said.out and "Their meaning was not checked." in said.out


def test_doubts_about_a_datasets_own_translations_are_only_warnings(lsk, workspace, tiny, engine):
    add_quiz(workspace, {"de": Wording("Welches Wort passt hier?", ("Ziege", "Regen"))})
    lsk("translate", "quiz", "-l", "de", "--judge", tiny)
    assert {("doubtful" in it["flags"], it["usable"]) for it in listed(lsk).values()} == {(True, True)}


def test_a_judge_credits_a_synonym_only_when_it_is_named(lsk, workspace, tiny, engine):
    questions = [Question(it, f"What lives on the {it}?", accepted=("cows",)) for it in ("farm", "hill")]
    finish(import_questions(workspace, "quiz", questions, format="short"))

    def grades():
        traces = json.loads(lsk("traces", "quiz", "--json").out)["traces"]
        return [(it["correct"], it["judge"]) for it in traces]

    lsk("answer", "quiz", "-m", tiny, "-l", "en", "--no-reasoning")
    assert grades() == [(False, None)] * 2
    assert "credited 1" in lsk("grade", "quiz", "--judge", tiny).out
    assert grades() == [(True, "tiny"), (False, "tiny")]
    assert "“cows”, in the judgement of tiny" in lsk("traces", "quiz", "-q", "farm").out
