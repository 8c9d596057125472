"""Short questions and other source languages from run to `ask`, on scripted models."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

import lsk_tui
from lsk_tui.assets import embedders
from lsk_tui.events import finish
from lsk_tui.languages import grading
from lsk_tui.records import Question, Wording
from lsk_tui.settings import MULTILINGUAL_EMBEDDER
from lsk_tui.store import carried, questions
from lsk_tui.store.database import Store
from lsk_tui.workflows.data.importing import ImportOptions, import_questions
from tests.support import argos, scripted

REASONING = " dieses Ding. Es wird seit langer Zeit untersucht, und es ist viel darüber bekannt."


@pytest.fixture
def embedder(workspace, monkeypatch):
    """Only the multilingual embedder is here, and it finds all questions alike."""
    embedders.folder(workspace.settings, MULTILINGUAL_EMBEDDER).mkdir(parents=True)
    monkeypatch.setattr(embedders, "encode", lambda _, texts: np.full((len(texts), 4), 0.5, "float32"))


def add_quiz(workspace, count=4):
    made = [Question(f"q{n}", f"Welche Farbe hat Apfel {n}?", accepted=("rot", "grün")) for n in range(count)]
    finish(import_questions(workspace, "quiz", made, format="short", options=ImportOptions(language="de")))


def replying(monkeypatch, words):
    """A model that reasons where it may, and answers by the number in the question."""

    def script(request):
        said = next(
            it for number, it in words.items() if number in request.messages[-1].content.splitlines()[-1]
        )
        return (
            f"{REASONING} Nicht rot.\n\n{request.readout.cue} {said}" if request.max_tokens else f" {said}",
            None,
        )

    return scripted.install(monkeypatch, script)


def traces(lsk, *options):
    return json.loads(lsk("traces", "quiz", "--json", *options).out)["traces"]


@pytest.mark.parametrize("manner", [(), ("--no-reasoning",)])
def test_the_stated_answer_alone_is_graded(lsk, workspace, tiny, monkeypatch, manner):
    add_quiz(workspace, 3)
    engine = replying(monkeypatch, {"0": "Er ist grün.", "1": "Blau", "2": ""})
    lsk("answer", "quiz", "-m", tiny, *manner)
    assert len(engine.asked[0].messages) == (1 if manner else 7)  # the examples are turns before reasoning
    assert len(engine.asked) == 3 and all(it.readout.in_words for it in engine.asked)
    found = traces(lsk)
    assert [(it["language"], it["answer"], it["matched"], it["correct"]) for it in found] == [
        ("de", "Er ist grün.", "grün", True),
        ("de", "Blau", None, False),
        ("de", None, None, False),
    ]
    assert [it["reasoning"] for it in found] == [f"{REASONING} Nicht rot." * (not manner)] * 3
    assert [it["id"] for it in traces(lsk, "--outcome", "unanswered")] == ["q2"]
    assert "Answer (matches “grün”)" in lsk("traces", "quiz", "-q", "q0").out
    lsk("export", "traces", "quiz", "-o", "page.html")
    assert "rot | grün" in Path("page.html").read_text()


def test_a_ruling_outlasts_grading_again_and_a_given_grade_stays(lsk, workspace, monkeypatch):
    add_quiz(workspace)
    Path("a.csv").write_text(
        "id,language,answer,correct\nq0,de,rot,\nq1,de,rot,false\nq2,de,lila,\nq3,de,x,1\n"
    )
    lsk("import-answers", "a.csv", "--dataset", "quiz", "--model", "m")
    assert [it["correct"] for it in traces(lsk)] == [True, False, False, True]
    assert "right: by your ruling" in lsk("grade", "quiz", "-q", "q2", "--as", "right").out

    monkeypatch.setattr(grading, "VERSION", "next")
    monkeypatch.setattr(grading, "matching_answer", lambda *_: None)
    assert "lsk grade quiz" in lsk("traces", "quiz").err
    assert "Graded 4 answers again with grader next: 1 changed." in lsk("grade", "quiz").out
    assert [it["correct"] for it in traces(lsk)] == [False, False, True, True]
    with lsk_tui.open() as project:
        assert project.find_run("quiz").overrule("q2", correct=None)["correct"] is False
    assert [it["id"] for it in traces(lsk, "-s", "lila")] == ["q2"]


def test_answers_are_translated_apart_through_english_and_can_be_corrected(lsk, workspace, tiny, monkeypatch):
    add_quiz(workspace, 3)
    assert "lsk pull argos-de-en argos-en-fr" in lsk("answer", "quiz", "-m", tiny, "-l", "de,fr", code=1).err
    argos.install(workspace.settings, "de", "en")
    argos.install(workspace.settings, "en", "fr")
    engine = replying(monkeypatch, {"0": "rouge", "1": "rot", "2": "pourpre"})
    command = "answer", "quiz", "-m", tiny, "-l", "de,fr", "--no-reasoning"
    lsk(*command)
    french = traces(lsk, "-l", "fr")
    assert [(it["translated_accepted"], it["matched"]) for it in french] == [
        (["rouge", "vert"], matched) for matched in ("rouge", "rot", None)
    ]

    lsk("export", "translations", "quiz", "-o", "t.csv")
    rows = list(csv.DictReader(Path("t.csv").read_text("utf-8-sig").splitlines()))
    assert rows[2]["source_accepted"] == "rot | grün"
    Path("t.jsonl").write_text(json.dumps(rows[2] | {"accepted": "rouge; pourpre"}))
    lsk("import-corrections", "t.jsonl", "--dataset", "quiz")
    asked = len(engine.asked)
    lsk(*command)
    assert (traces(lsk, "-l", "fr")[2]["matched"], len(engine.asked)) == ("pourpre", asked)


def test_a_german_quiz_is_reported_and_asked_as_it_was_measured(lsk, workspace, tiny, monkeypatch, embedder):
    add_quiz(workspace, 60)
    engine = replying(monkeypatch, {"": "rot"})
    shown = lsk("run", "quiz", "-m", tiny, "--no-reasoning").out
    assert "right in German" in shown and not {"english", "chance", "guessing"} & set(shown.lower().split())
    assert "english" not in json.loads(lsk("report", "quiz", "--json").out)["methods"]
    measured = engine.asked[0]
    question = measured.messages[0].content.splitlines()[-1]
    turn = json.loads(lsk("ask", question, "-m", tiny, "--from", "de", "--map", "quiz", "--json").out)
    assert (turn["language"], turn["answer"]) == ("de", "rot")
    asked = engine.asked[-1]
    assert (asked.messages, asked.opener, asked.readout) == (
        measured.messages,
        measured.opener,
        measured.readout,
    )


def test_what_one_language_accepts_is_right_in_all(lsk, workspace, tiny, monkeypatch):
    others = {
        "es": Wording("¿Qué 0?", accepted=("queso fresco",)),
        "de": Wording("Was 0?", accepted=("Quark",)),
    }
    made = Question("q", "What 0?", accepted=("cheese",), translations=others)
    finish(import_questions(workspace, "quiz", [made], format="short"))
    replying(monkeypatch, {"What": "Queso fresco", "Qué": "Quark"})
    lsk("answer", "quiz", "-m", tiny, "-l", "en,es", "--no-reasoning")
    assert [it["matched"] for it in traces(lsk)] == ["queso fresco", "Quark"]
    monkeypatch.setattr(grading, "VERSION", "next")
    assert "0 changed" in lsk("grade", "quiz").out
    Path("a.csv").write_text("id,language,prediction\nq,en,Quark\n")
    lsk("import-answers", "a.csv", "--dataset", "quiz", "--model", "m")
    assert [it["matched"] for it in traces(lsk, "--model", "m")] == ["Quark"]


def test_a_dataset_is_carried_whole(workspace):
    english = {"en": Wording("Who?", accepted=("Ada",))}
    made = Question("q", "Wer?", accepted=("Ida",), extra={"level": "1"}, translations=english)
    options = ImportOptions(language="de")
    dataset = finish(import_questions(workspace, "quiz", [made], format="short", options=options)).dataset
    other = Store(Path("other.db").absolute())
    carried.merge(
        other,
        carried.CarriedDataset.model_validate(dataset),
        carried.entries(workspace.store, dataset.id, None),
    )
    copy = questions.dataset(other, "quiz")
    assert copy.language == "de"
    assert list(questions.everything(other, copy.id)) == list(
        questions.everything(workspace.store, dataset.id)
    )
    other.close()
