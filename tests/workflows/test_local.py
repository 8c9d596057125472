"""`--languages en,local`, on a scripted model."""

import json
from pathlib import Path

import numpy as np
import pytest

from lsk_tui.events import finish
from lsk_tui.records import Question, Wording
from lsk_tui.workflows import embed
from lsk_tui.workflows.data.importing import import_questions
from lsk_tui.workflows.spec import languages_for
from tests.support import scripted
from tests.support.engines import sql

PLACES = {"Spain": "es", "Ethiopia": "am", "Algeria": "ar"}
CHOICES = ("red", "green")


@pytest.fixture
def quiz(workspace):
    """Each place's questions come in its language. The last three have no local language to be asked in."""
    questions = [
        Question(
            f"{code}{n}",
            f"What colour is thing {n} in {place}?",
            CHOICES,
            "AB"[n % 2],
            translations={code: Wording(f"{code} thing {n}?", CHOICES)},
        )
        for place, code in PLACES.items()
        for n in range(40)
    ]
    questions += [
        Question("sky", "What colour is the sky?", CHOICES, "A"),
        Question("flag", "What colour is the flag of Spain?", CHOICES, "A", country="UK"),
        Question("ice", "What colour is ice in Iceland?", CHOICES, "A"),
    ]
    finish(import_questions(workspace, "quiz", questions, format="table"))


def knows_two_places(request):
    """Spanish and Amharic know the answers, Arabic gets them all wrong, and English always says A."""
    lines = request.messages[-1].content.splitlines()
    asked = next((line for line in lines if line.endswith("?")), "Count")
    code, *words = asked.rstrip("?").split()
    return "So.", "AB"[(int(words[-1]) + (code == "ar")) % 2] if code in PLACES.values() else "A"


@pytest.fixture
def answer(lsk, tiny, quiz, monkeypatch):
    scripted.install(monkeypatch, knows_two_places)
    options = "-m", tiny, "--no-reasoning", "--scoring", "letter"
    return lambda *more: lsk("answer", "quiz", *options, *more)


def test_local_is_read_among_other_languages(workspace):
    assert languages_for(workspace, "Local, German en") == languages_for(workspace, "de,en,local")


def test_each_question_is_asked_in_its_own_language_and_the_run_ends(answer, lsk, workspace):
    assert "243 answers to get" in answer("-l", "en,local", "--dry-run").out
    answer("-l", "en,local", "-n", 30)
    said = answer("-l", "en,local").err
    assert "is known for 1 of 123 questions" in said
    assert "no language file for Icelandic" in said
    counts = sql("SELECT language, count(*), count(missing) FROM answer GROUP BY 1")
    assert list(map(tuple, counts)) == [("am", 40, 0), ("ar", 40, 0), ("en", 123, 0), ("es", 40, 0)]
    (run,) = json.loads(lsk("runs", "--json").out)
    assert (run["status"], run["answers"]) == ("done", 243)
    assert "243/243" in lsk("runs").out


def test_ask_follows_the_place_and_says_why_with_no_embedder(answer, lsk, tiny, workspace, monkeypatch):
    answer("-l", "en,local")
    with monkeypatch.context() as patch:
        patch.setattr(embed.embedders, "obtain", lambda *_: (yield from ()))
        patch.setattr(embed.embedders, "encode", lambda _, texts: scripted_vectors(len(texts)))
        report = json.loads(lsk("report", "quiz", "--folds", 5, "--json").out)
        lsk("map", "quiz")
    assert (report["finding"], report["missing"]) == ("helps", 0)
    assert report["methods"]["country"]["languages"] == {"am": 40, "ar": 40, "es": 40, "en": 3}

    def ask(question):
        return json.loads(lsk("ask", question, "-c", "x", "-c", "y", "-m", tiny, "-t", "argos", "--json").out)

    assert "about Algeria, where the map" in (algeria := ask("What do Algerians eat?"))["reason"]
    assert algeria["language"] == "en"
    assert "The best language, Spanish" in ask("What is eaten in Spain?")["reason"]
    assert "names no single place" in ask("How do you say cat in Spanish?")["reason"]


def scripted_vectors(count):
    vectors = np.random.default_rng(0).normal(size=(count, 8))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def test_imported_answers_in_local_languages_have_no_missing_cells(quiz, lsk):
    rows = [f"{code}{n},{it},A" for code in PLACES.values() for n in range(10) for it in ("en", code)]
    Path("answers.csv").write_text("\n".join(["id,language,answer", *rows]))
    assert "missing" not in lsk("import-answers", "answers.csv", "--dataset", "quiz", "--model", "m").out
    Path("more.csv").write_text("id,language,answer\nes1,ar,A")
    assert "59 cells missing" in lsk("import-answers", "more.csv", "--dataset", "quiz", "--model", "m").out
