"""Suspect keys, forced answers, and thinking that is kept apart from the reply."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

import lsk_tui
from lsk_tui.events import finish
from lsk_tui.inference.requests import Completion
from lsk_tui.records import Question
from lsk_tui.workflows.data.importing import import_questions
from tests.support import scripted
from tests.support.engines import add_questions

REASONING = " this thing. It has been studied for a long time, and much is known about it."


def traces(lsk, *options):
    return json.loads(lsk("traces", "quiz", "--json", *options).out)["traces"]


def record(lsk, model, answers, sure=0.9):
    """Import answers, which are given by question as the English letter and the German one."""
    rows = [
        {"id": key, "language": code, "answer": letter, "probabilities": sure and {letter: sure}}
        for key, letters in answers.items()
        for code, letter in zip(("en", "de"), letters, strict=True)
    ]
    Path("answers.jsonl").write_text("\n".join(map(json.dumps, rows)))
    lsk("import-answers", "answers.jsonl", "--dataset", "quiz", "--model", model)


@pytest.fixture
def two_runs(lsk, workspace):
    add_questions(workspace, 3)  # the keys are A, B and C
    record(lsk, "sure", {"q0": "AA", "q1": "DD", "q2": "AB"})
    record(lsk, "unsure", {"q0": "AA", "q1": "DD", "q2": "CC"}, sure=0.4)


def test_a_key_is_suspect_where_all_languages_confidently_give_one_other_answer(lsk, two_runs):
    assert {it["id"] for it in traces(lsk, "-m", "sure", "--suspect")} == {"q1"}
    assert traces(lsk, "-m", "unsure", "--suspect") == []
    assert "--suspect" in lsk("report", "quiz", "-m", "sure", "--findings").out


def test_a_corrected_key_regrades_every_run(lsk, two_runs):
    assert "not one of the choices" in lsk("grade", "quiz", "-q", "q1", "--key", "E", code=1).err
    assert "was B. It is now D." in lsk("grade", "quiz", "-q", "q1", "--key", "d").out
    for model in ("sure", "unsure"):
        assert [it["correct"] for it in traces(lsk, "-m", model, "-q", "q1")] == [True, True]


def test_an_excluded_question_counts_in_no_run_until_it_is_included_again(lsk, two_runs):
    def accuracy(model):
        with lsk_tui.open() as ws:
            return ws.find_run("quiz", model=model).findings().accuracy["en"].value

    lsk("grade", "quiz", "-q", "q1", "--exclude")
    record(lsk, "later", {"q0": "AA", "q1": "BB", "q2": "AA"})
    assert [accuracy(it) for it in ("sure", "unsure", "later")] == [0.5, 1, 0.5]
    with lsk_tui.open() as ws:
        ws.correct("quiz", "q1", exclude=False)
    assert [accuracy(it) for it in ("sure", "unsure", "later")] == pytest.approx([1 / 3, 2 / 3, 2 / 3])


def test_corrected_short_answers_are_graded_again(lsk, workspace):
    finish(import_questions(workspace, "quiz", [Question("q", "Where?", accepted=("Rome",))], format="short"))
    record(lsk, "model", {"q": ("Oslo", "Rome")}, sure=None)
    lsk("grade", "quiz", "-q", "q", "--key", "Oslo | Bergen")
    assert [it["correct"] for it in traces(lsk)] == [True, False]


def test_cut_off_replies_are_named_first_and_their_answers_are_marked(lsk, workspace, tiny, monkeypatch):
    add_questions(workspace, 8)
    engine = scripted.install(monkeypatch, lambda _: (REASONING, "C"))
    finished = engine.generate
    engine.generate = lambda requests: (
        replace(it, finish="length") if isinstance(it, Completion) else it for it in finished(requests)
    )
    said = lsk("answer", "quiz", "-m", tiny, "-l", "en,de", "--scoring", "letter").out
    assert said.startswith("The English score cannot be trusted. Of its replies, 100% were cut off")
    report = lsk("report", "quiz", "--findings").out
    assert "Raise --max-tokens." in report.splitlines()[1]
    assert "would settle" not in report
    listing = lsk("traces", "quiz").out
    assert "C forced" in listing and "70%" not in listing
    assert all(it["forced"] for it in traces(lsk))


def test_thinking_and_reply_stay_apart_on_screen_in_an_export_and_back(lsk, workspace, tiny, monkeypatch):
    add_questions(workspace, 1)
    scripted.install(monkeypatch, lambda _: (f"{REASONING}\n</think>\n\nIt is red.\nAnswer: A", "A"))
    lsk("answer", "quiz", "-m", tiny, "-l", "en", "--scoring", "letter", "--thinking")
    shown = lsk("traces", "quiz", "--full").out
    assert "</think>" not in shown
    assert shown.index("Thinking") < shown.index("studied") < shown.index("Reasoning") < shown.index("is red")
    lsk("export", "traces", "quiz", "-o", "traces.jsonl")
    lsk("import-answers", "traces.jsonl", "--dataset", "quiz", "--model", "copy")
    for model in ("tiny", "copy"):
        (trace,) = traces(lsk, "-m", model)
        assert (trace["thinking"], trace["reasoning"]) == (
            f"Let me recall what I know about{REASONING}",
            "It is red.\nAnswer: A",
        )
