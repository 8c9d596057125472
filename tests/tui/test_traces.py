"""The journeys of the Traces screen, by keyboard alone."""

import csv
import re
from pathlib import Path

import pytest
from sqlalchemy import update

from lsk_tui.events import finish
from lsk_tui.records import Question
from lsk_tui.store import runs
from lsk_tui.store.tables import AnswerRow, ReplyRow
from lsk_tui.tui.traces.screen import TracesScreen
from lsk_tui.tui.widgets.drawing import wrapped
from lsk_tui.workflows.data.importing import import_questions
from lsk_tui.workflows.run.answering import answer
from lsk_tui.workflows.spec import RunSpec
from lsk_tui.workflows.traces import finding
from lsk_tui.workflows.traces.finding import QuestionSet, TraceFilter
from lsk_tui.workflows.translate import corrections
from tests.support import argos, study
from tests.support.screens import prose
from tests.support.tui import messages, opened, paste, press, settle, shown, until


@pytest.fixture
def made(workspace):
    return study.fill(workspace.store, 20)


def panes(app):
    return tuple(pane.trace.language for pane in app.screen.browser.view.panes)


async def test_search_read_compare_and_copy(workspace, made):
    async with opened(workspace, "traces") as pilot:
        app = pilot.app
        await press(pilot, "G")
        assert "134 of 134" in shown(app) and "q19" in shown(app)

        await press(pilot, "slash", "首", "都", "enter")
        assert "19 traces · “首都”" in shown(app) and "1 of 19" in shown(app)
        await press(pilot, "enter")
        assert panes(app) == ("en", "zh") and "在China的首都" in shown(app)

        await press(pilot, "tab", "right", "y", "tab", "left")
        assert panes(app) == ("ar", "th")
        await press(pilot, "right", "right")
        assert panes(app) == ("en", "ar") and app.screen.focused.trace.language == "en"
        assert "Answer: [B] [/INST]" in app.clipboard and "␛[2J" in app.clipboard
        assert "ما المعتاد" in app.clipboard and "<|im_start|>user" in app.clipboard

        await press(pilot, "escape", "slash", "_", "enter")
        assert "No trace matches" in shown(app)
        await press(pilot, "enter", "e", "s", "n", "y", "x", "right", "c")
        assert "134 traces" in shown(app)


async def test_filter_by_contrast_and_cluster(workspace, made):
    study.embed_by_topic(workspace, made)
    count, reverse = finding.find(workspace, made.run, TraceFilter(contrast=("de", "en"))).both_ways
    async with opened(workspace, "traces") as pilot:
        app = pilot.app
        await press(pilot, "f", "j", "j", "enter", "down", "down", "enter", "f")
        assert "need two different languages" in shown(app)
        await press(pilot, "j", "enter", "down", "enter", "f")
        assert f"Right in German, wrong in English: {count} questions. The reverse: {reverse}." in shown(app)
        assert panes(app) == ("en", "de") and f"1 of {count}" in shown(app)
        await press(pilot, "v")
        assert f"Right in English, wrong in German: {reverse} questions. The reverse: {count}." in shown(app)

        await press(pilot, "c", "f", *"kkkkkkk", "enter")
        await press(pilot, "down", "enter", "f")
        within = app.screen.found.wanted.within
        assert within.label.startswith("cluster 1: ")
        assert {trace.question.id for trace in finding.read(workspace, app.screen.found.ids)} == within.ids


async def test_notes_are_kept_filtered_and_exported(workspace, made):
    Path("traces-1.html").write_text("mine")
    async with opened(workspace, "traces") as pilot:
        await press(pilot, "j", "n")
        await paste(pilot, "[/odd]")
        await press(pilot, "tab", "t", "enter")
        assert "Arabic · [/odd] #t" in shown(pilot.app)
        await press(pilot, "f", "k", "k", "space", "f")
        assert "1 trace · with a note" in shown(pilot.app)
        await press(pilot, "x", "enter", "n")
        assert Path("traces-1.html").read_text() == "mine"
        await press(pilot, "x", "enter", "y")
        assert messages(pilot.app) == ["Wrote 1 trace to traces-1.html."]
    assert "[/odd] #t" in Path("traces-1.html").read_text(encoding="utf-8")


async def test_two_runs_side_by_side_and_changing_runs_keeps_filter_and_place(workspace, made):
    other = study.add_run(
        workspace.store, made.dataset, made.question_ids, ["en", "de"], model="other", seed=2
    )
    async with opened(workspace, "traces", (120, 40)) as pilot:
        app, browser = pilot.app, pilot.app.screen.browser
        app.run_id = made.run.id
        await settle(pilot)
        app.open_traces(TraceFilter(search="capital"))
        await settle(pilot)
        browser.list.action_go_to(
            next(i for i in range(20, 40) if browser.list._traces(i)[0].language == "de")
        )
        place = browser.trace.place
        app.run_id = other.run.id
        await settle(pilot)
        assert (browser.trace.answer.run_id, browser.trace.place) == (other.run.id, place)
        assert "traces · “capital”" in shown(app)

        await press(pilot, "b", "enter")
        assert "other beside toy-model" in shown(app) and browser.trace.place == place
        await press(pilot, "v", "enter", "right")
        assert "Right in other, wrong in toy-model" in shown(app)
        left, right = (pane.trace for pane in browser.view.panes)
        assert left.place == right.place and (left.answer.run_id, right.answer.run_id) == (2, 1)

        app.run_id = made.run.id
        await settle(pilot)
        assert "Right in other, wrong in toy-model" in shown(app)
        assert [pane.trace.outcome == "right" for pane in browser.view.panes] == [False, True]


async def test_reading_leaves_the_small_screen_to_the_reasoning(workspace, made):
    async with opened(workspace, "traces") as pilot:
        left, right = pilot.app.screen.browser.view.panes
        await press(pilot, "j", "j", "j", "enter")
        assert left.size.height >= 20 and right.size.height >= 20
        await press(pilot, "z")
        assert right.size.height >= 21 and right.size.width >= 77 and not left.display
        await press(pilot, "tab")
        assert left.has_focus and left.size.width >= 77
        await press(pilot, "escape")
        assert pilot.app.screen.browser.trace.language == "de" and "4 of 134" in shown(pilot.app)


async def test_one_key_shows_a_trace_back_in_english(workspace, made):
    async with opened(workspace, "traces", (200, 50)) as pilot:
        await press(pilot, "j", "j", "j", "e")
        assert "lsk pull argos-de-en" in messages(pilot.app)[0]
        argos.install(workspace.settings, "de", "en")
        await press(pilot, "e")
        assert "Question (machine translation" in shown(pilot.app) and "Hauptstadt lebt" not in shown(
            pilot.app
        )
        await press(pilot, "e")
        assert "Hauptstadt lebt" in shown(pilot.app)


async def test_a_shuffled_try_leaves_the_run_unchanged(workspace, with_assets):
    question = Question("sky", "What colour is a clear sky?", ("blue", "green"), "A")
    finish(import_questions(workspace, "tiny", [question], format="lsk"))
    spec = RunSpec(dataset="tiny", model="smollm2-135m", languages=("en",), reasoning=False)
    run = finish(answer(workspace, spec))
    before = runs.size(workspace.store, run.id)
    async with opened(workspace, "traces", (200, 50)) as pilot:
        await press(pilot, "s")
        assert "Shuffled (try 1, not part of the run)" in shown(pilot.app)
        assert "Shuffled choices (key B)" in shown(pilot.app) and "A. green" in shown(pilot.app)
    assert runs.size(workspace.store, run.id) == before


async def test_another_screen_opens_traces_and_new_runs_show_up(workspace, monkeypatch):
    monkeypatch.setattr(TracesScreen, "POLL_SECONDS", 0.05)
    async with opened(workspace, "traces") as pilot:
        app = pilot.app
        assert "There are no traces yet" in shown(app)
        made = study.fill(workspace.store, 20)
        await until(pilot, lambda: "134 traces" in shown(app))

        other = study.add_run(workspace.store, made.dataset, made.question_ids, model="other")
        await press(pilot, "1")
        app.run_id = other.run.id
        app.open_traces(TraceFilter(("de",), QuestionSet("cluster 3: [b]", frozenset({1, 2}))))
        await settle(pilot)
        assert "2 traces · German · cluster 3: [b]" in shown(app) and "#2 customs · other" in shown(app)
        await press(pilot, "escape")
        assert app.current_mode == "runs"


async def test_flagged_translations_are_corrected_exported_and_imported(workspace, made):
    async with opened(workspace, "traces") as pilot:
        app = pilot.app
        await press(pilot, "t", "u")
        assert "6 unusable translations" in shown(app) and "repetition: words repeat" in shown(app)
        await press(pilot, "enter", "ctrl+k", "ctrl+s")
        assert "its question is empty" in shown(app)
        await paste(pilot, "ใหม่")
        await press(pilot, "ctrl+s")
        assert "5 unusable translations" in shown(app)

        await press(pilot, "x", "enter")
        file = Path("translations.csv")
        rows = list(csv.reader(file.read_text(encoding="utf-8-sig").splitlines()))
        rows[1][rows[0].index("question")] = "নতুন"
        with file.open("w", encoding="utf-8", newline="") as edited:
            csv.writer(edited).writerows(rows)
        await press(pilot, "i", "enter")
        assert "4 unusable translations" in shown(app)
    entries = corrections.page(workspace, made.dataset, corrections.TranslationFilter())
    corrected = [entry.wording for entry in entries if entry.wording.translator != "made-up"]
    assert [(wording.language, wording.question) for wording in corrected] == [("th", "ใหม่"), ("bn", "নতুন")]


async def test_a_suspect_key_is_found_corrected_and_excluded(ws, lsk):
    rows = "".join(f"{n},Which is {n}?,this,that,A\n" for n in (1, 2))
    Path("q.csv").write_text("id,question,A,B,answer\n" + rows)
    lsk("import", "q.csv", "--name", "quiz")
    rows = "".join(f"1,{code},A\n2,{code},B\n" for code in ("en", "de", "es"))
    Path("a.csv").write_text("id,language,answer\n" + rows)
    lsk("import-answers", "a.csv", "--dataset", "quiz", "--model", "m")
    with ws.store.write() as session:
        session.execute(update(AnswerRow).values(probability=0.99))
    async with opened(ws, "traces") as pilot:
        app = pilot.app
        await press(pilot, "f", "k", "k", "k", "space", "f")
        assert "3 traces · suspect key" in shown(app) and "Press K" in shown(app)
        await press(pilot, "K")
        assert "A. this (the key now)" in shown(app)
        await press(pilot, "j", "enter")
        assert "It is now B." in messages(app)[0] and "No trace matches" in shown(app)
        await press(pilot, "2")
        assert "100.0% right in English" in shown(app)
        await press(pilot, "3", "c", "K", "end", "enter")
        assert "3 traces" in shown(app)
        await press(pilot, "2")
        assert app.screen.found.questions == 1


async def test_thinking_and_a_forced_answer_are_marked(workspace):
    study.fill(workspace.store, 1, ("en",))
    with workspace.store.write() as session:
        session.execute(update(ReplyRow).values(text="<think>Let me see.</think>It could be", opener=""))
        session.execute(update(AnswerRow).values(truncated=True, written=None, probability=0.99))
    async with opened(workspace, "traces") as pilot:
        assert "forced" in shown(pilot.app) and "99%" not in shown(pilot.app)
        await press(pilot, "enter")
        assert re.search(
            r"Thinking Let me see\. Reasoning \(\d+ tokens\) It could be", prose(shown(pilot.app))
        )
        assert "think>" not in shown(pilot.app).partition("Exact prompt")[0]


def test_lines_with_vowel_signs_fit_a_terminal_that_gives_each_a_column():
    bengali, english = " ".join(["রাজধানীর"] * 9), "word " * 20
    *lines, last = wrapped(f"{bengali}\n{english}", 30).split("\n")
    assert (lines, last) == ([" ".join(["রাজধানীর"] * 3)] * 3, english)
