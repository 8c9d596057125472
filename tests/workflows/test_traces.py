"""Filtering, annotating and probing traces."""

from dataclasses import replace

import pytest

from lsk_tui.errors import LskError
from lsk_tui.events import finish
from lsk_tui.present import trace
from lsk_tui.records import Wording
from lsk_tui.store import answers
from lsk_tui.store.answers import Cell
from lsk_tui.workflows.traces import annotating, probes
from lsk_tui.workflows.traces import finding as traces
from lsk_tui.workflows.traces.finding import QuestionSet, TraceFilter
from tests.support import argos, study


@pytest.fixture
def made(workspace):
    return study.fill(workspace.store, 30)


def listed(workspace, run, **conditions):
    return list(traces.read(workspace, traces.find(workspace, run, TraceFilter(**conditions)).ids))


def cells(workspace, run, **conditions):
    return {(int(t.question.key[1:]), t.language) for t in listed(workspace, run, **conditions)}


def test_each_filter_gives_the_cells_that_the_study_planted(workspace, made):
    study.add_run(workspace.store, made.dataset, made.question_ids, model="other")
    every = {(i, code): i + j for i in range(30) for j, code in enumerate(study.LANGUAGES)}
    missing = {cell for cell, turn in every.items() if turn % 27 == 13 and cell[1] != "en"}

    def where(holds):
        return {cell for cell, turn in every.items() if holds(*cell, turn)} - missing

    expected = [
        ({}, where(lambda i, code, turn: True)),
        ({"outcome": "missing"}, missing),
        ({"outcome": "unanswered"}, where(lambda i, code, turn: turn % 17 == 9)),
        ({"cut_off": True}, where(lambda i, code, turn: turn % 11 == 5)),
        ({"wrong_language": True}, where(lambda i, code, turn: turn % 13 == 7 and code != "en")),
        ({"flagged": True}, where(lambda i, code, turn: turn % 9 == 4 and code != "en")),
        ({"languages": ("ar", "th")}, where(lambda i, code, turn: code in ("ar", "th"))),
        ({"country": "Mexico", "split": "test"}, where(lambda i, code, turn: i == 6)),
        ({"topic": "sport", "search": "首都"}, where(lambda i, code, turn: i % 4 == 1 and code == "zh")),
        ({"question": "q3"}, where(lambda i, code, turn: i == 3)),
        ({"within": QuestionSet("", frozenset(made.question_ids[:2]))}, where(lambda i, code, turn: i < 2)),
    ]
    for conditions, wanted in expected:
        assert wanted and cells(workspace, made.run, **conditions) == wanted, conditions
    right = {
        (int(t.question.key[1:]), t.language)
        for t in listed(workspace, made.run)
        if t.answer.letter == t.question.answer
    }
    assert cells(workspace, made.run, outcome="right") == right
    assert cells(workspace, made.run, outcome="wrong") == every.keys() - right - missing


def test_a_contrast_is_counted_both_ways_and_missing_is_not_wrong(workspace):
    made = study.fill(workspace.store, 6, ["en", "de"])
    outcomes = {"de": "+++-+-", "en": "-?m+++"}  # right, wrong, unanswered, missing
    for language, row in outcomes.items():
        for question_id, mark in zip(made.question_ids, row, strict=True):
            cell = Cell(made.run.id, question_id, language, correct=mark == "+")
            cell = cell._replace(
                letter="A" if mark in "+-" else None, missing="too-long" if mark == "m" else None
            )
            answers.add(workspace.store, [(cell, None)])
    wanted = TraceFilter(contrast=("de", "en"))
    assert cells(workspace, made.run, contrast=("de", "en")) == {(0, "en"), (0, "de"), (1, "en"), (1, "de")}
    assert cells(workspace, made.run, contrast=("en", "de")) == {(3, "en"), (3, "de"), (5, "en"), (5, "de")}
    assert traces.find(workspace, made.run, replace(wanted, topic="sport")).both_ways == (1, 1)
    assert traces.find(workspace, made.run, replace(wanted, country="China")).luck() == (
        "Right in German, wrong in English: 2 questions. The reverse: 1."
    )
    assert traces.find(
        workspace, made.run, replace(wanted, languages=("de",), outcome="right")
    ).both_ways == (2, 2)


def test_notes_are_filterable_and_outlive_their_answer(workspace, made):
    first, second = listed(workspace, made.run, languages=("de",))[:2]
    annotating.save_note(workspace, first, " odd ", "#Lucky, lucky  check")
    annotating.save_note(workspace, second, "", "luck")
    assert traces.facets(workspace, made.run)["tag"] == ["check", "luck", "lucky"]
    assert cells(workspace, made.run, tag="luck") == {(1, "de")}

    answers.add(workspace.store, [(Cell(run_id=made.run.id, question_id=1, language="de"), None)])
    annotating.save_note(workspace, second, " ", "")
    assert [trace.note_line(t) for t in listed(workspace, made.run, noted=True)] == ["odd #lucky #check"]


def test_clusters_hold_training_and_held_out_questions(workspace, made):
    study.embed_by_topic(workspace, made, noise=0.005)
    clusters = finish(probes.clusters(workspace, made.run, 4))
    assert {cluster.ids for cluster in clusters} == {frozenset(made.question_ids[t::4]) for t in range(4)}
    assert [cluster.label[:10] for cluster in clusters] == [f"cluster {n}:" for n in (1, 2, 3, 4)]


def test_only_what_is_not_english_is_translated_back(workspace, made):
    german = listed(workspace, made.run, languages=("de",))
    with pytest.raises(LskError, match="lsk pull argos-de-en"):
        finish(probes.in_english(workspace, [german[1]]))
    argos.install(workspace.settings, "de", "en")
    english = finish(probes.in_english(workspace, [german[1]]))[german[1].answer.id]
    back = {it.kind: it for it in trace.passages(german[1], prompt=False, english=english)}
    assert "capital of China" in back["Question"].text
    assert back["Reasoning"].title.startswith("Reasoning (machine translation")
    assert list(probes.foreign_parts(german[6])) == ["Question"]  # reasoned in English


@pytest.mark.parametrize(
    ("letter", "original", "finding"),
    [
        ("C", "B", "✓ Right again: it followed the same choice from B to C."),
        ("B", "D", "✗ Wrong: it kept the letter B, which now stands for another choice."),
        ("A", "C", "✗ Wrong: it chose A, which was C before, and not B."),
        (None, None, "? It gave no answer this time."),
    ],
)
def test_a_second_try_tells_knowledge_from_a_lucky_letter(letter, original, finding):
    again = probes.Reasked(Wording("?", tuple("wxyz")), "C", letter, original, None, "")
    assert trace.consistency("B", again) == finding


def test_the_wrong_language_is_not_the_one_that_the_run_reasons_in(workspace, made):
    with workspace.store.write() as session:
        run = session.merge(made.run)
        run.settings = run.settings | {"reason_in": "en"}
    german = listed(workspace, run, languages=("de",))
    strayed = listed(workspace, run, languages=("de",), wrong_language=True)
    assert [it.place for it in german if it.wrong_language] == [it.place for it in strayed]
    assert {it.answer.written_in for it in strayed} == {"de"}
    assert "The reasoning is in German, not English." in trace.remarks(strayed[0])
