"""A run's conditions, and the rules that several commands must share."""

import io
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import lsk_tui
from benchmarks.tiny_model import write_tiny_model
from lsk_tui.assets.embedders import folder
from lsk_tui.conditions import Conditions
from lsk_tui.events import finish
from lsk_tui.records import Question, Wording
from lsk_tui.store import runs
from lsk_tui.workflows.data.importing import import_questions
from lsk_tui.workflows.results import maps, selection
from tests.support import scripted
from tests.support.bundles import stand_in_assets
from tests.support.engines import add_questions, sql


@pytest.fixture
def engine(monkeypatch, workspace, tiny):
    add_questions(workspace, 40)
    return scripted.install(
        monkeypatch, lambda request: ("Some reasons. " * request.max_tokens.bit_length(), "A")
    )


@pytest.fixture
def embedders(monkeypatch, workspace):
    """Two stand-in embedders: the usual one, and `org/other`."""
    stand_in_assets()
    folder(workspace.settings, "org/other").mkdir(parents=True)
    monkeypatch.setattr(
        "lsk_tui.assets.embedders.encode",
        lambda _folder, texts: np.eye(8, dtype=np.float32)[[sum(text.encode()) % 8 for text in texts]],
    )


@pytest.mark.parametrize(
    ("first", "second", "names"),
    [
        ({}, {"source": "server", "budgets": {"de": 700}}, []),
        ({"scoring": "text"}, {"reasoning": False}, ["reasoning", "scoring"]),
        ({"thinking": True, "max_tokens": 99}, {"reasoning": False}, ["reasoning"]),
        ({"thinking": True, "max_tokens": 99}, {}, ["thinking", "max_tokens"]),
        ({"translators": {"de": "a", "ja": "a"}}, {"translators": {"de": "a"}}, []),
        ({"translators": {"de": "a"}}, {"translators": {"de": "b"}}, ["translators"]),
        ({"prompt_version": "1", "order_seed": 0}, {"prompt_version": "2"}, ["order_seed", "prompt_version"]),
    ],
)
def test_two_runs_differ_in_whatever_could_change_a_score(first, second, names):
    assert list(Conditions(**first).differences(Conditions(**second))) == names
    assert list(Conditions(**second).differences(Conditions(**first))) == names


def test_the_effect_of_reasoning_is_not_that_of_another_scoring(lsk, workspace, engine, tiny):
    asked = ("answer", "quiz", "-m", tiny, "-l", "en,de", "--scoring")
    lsk(*asked, "text")
    lsk(*asked, "letter", "--no-reasoning")
    assert selection.counterpart(workspace, runs.get(workspace.store, 1)) is None
    lsk(*asked, "text", "--no-reasoning")
    assert selection.counterpart(workspace, runs.get(workspace.store, 1)).id == 3


def test_a_run_keeps_the_settings_that_its_map_was_given(lsk, workspace, engine, embedders, tiny):
    asked = ("run", "quiz", "-m", tiny, "-l", "en,de", "--scoring", "letter", "-n")
    lsk(*asked, 20)
    lsk("map", "quiz", "--clusters", 3, "--embedder", "org/other")
    lsk(*asked, 40)
    origin = maps.load_map(workspace, "quiz").origin
    assert (origin.clusters, origin.embedder, origin.questions > 20) == (3, "org/other", True)
    lsk(*asked, 40, "--clusters", 2)
    origin = maps.load_map(workspace, "quiz").origin
    assert (origin.clusters, origin.embedder) == (2, "org/other")


def test_an_adaptive_run_keeps_the_record_of_its_embedder(lsk, workspace, engine, embedders, tiny):
    asked = ("quiz", "-m", tiny, "-l", "en,de", "--scoring", "letter", "--adaptive")
    lsk("run", *asked, "-n", 20, "--embedder", "org/other")
    lsk("answer", *asked)
    lsk("run", *asked, "--embedder", workspace.settings.embedder)
    assert [run.sample.embedder for run in runs.listed(workspace.store)] == ["org/other"]


def test_explain_asks_as_the_run_that_the_report_reads(lsk, workspace, engine, tiny):
    asked = ("answer", "quiz", "-m", tiny, "-l", "en,de", "--scoring", "letter")
    lsk(*asked, "-n", 4)
    lsk(*asked, "--reason-in", "en")
    assert json.loads(lsk("report", "quiz", "--findings", "--json").out)["findings"]["run_id"] == 2
    explained = lsk("explain", "quiz", "-l", "de", "-n", 10, "--json")
    assert "Run 2: " in explained.err
    assert runs.get(workspace.store, json.loads(explained.out)["run_id"]).conditions.reason_in == "en"


def test_route_and_ask_find_the_same_maps(lsk, workspace, embedders, tiny):
    add_questions(workspace, 8)
    lsk("run", "quiz", "-m", tiny, "-l", "en,de", "--no-reasoning", "--scoring", "letter")
    with lsk_tui.open() as ws:
        assert ws.route("Why?", model=tiny).languages
        assert ws.ask("Why?", ["a", "b"], model=tiny, reasoning=False).decision.map
    write_tiny_model(tiny, seed=1)  # other weights under the same name
    with lsk_tui.open() as ws:
        assert ws.ask("Why?", ["a", "b"], model=tiny, reasoning=False).decision.map is None
        with pytest.raises(lsk_tui.LskError, match="no map"):
            ws.route("Why?", model=tiny)


def test_questions_from_several_threads_get_their_own_answers(tiny):
    asked = [[f"first {number}", f"second {number}", *"xyz"[:number]] for number in range(3)]
    with lsk_tui.open() as ws, ThreadPoolExecutor(3) as pool:

        def ask(choices):
            return ws.ask("Which?", choices, model=tiny, max_tokens=8)

        together = [turn.reply for turn in pool.map(ask, asked * 2, timeout=60)]
    assert [len(reply.probabilities) for reply in together] == [2, 3, 4] * 2
    assert sql("SELECT count(*) FROM turn") == [(6,)]


@pytest.mark.parametrize("errors", ["strict", "surrogateescape"])
@pytest.mark.parametrize("command", [("ask", "-"), ("chat",), ("ask", "caf\udce9?")])
def test_bytes_that_are_not_utf8_get_a_clear_error(lsk, monkeypatch, engine, tiny, command, errors):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"caf\xe9?\n"), "utf-8", errors))
    assert "not UTF-8" in lsk(*command, "-m", tiny, code=1).err


def test_chat_refuses_endless_input(lsk, monkeypatch, engine, tiny):
    with Path("/dev/zero").open() as endless:
        monkeypatch.setattr(sys, "stdin", endless)
        assert "longer than 100,000 characters" in lsk("chat", "-m", tiny, code=1).err


def test_the_demo_questions_are_added_when_first_named(lsk, engine, tiny):
    assert "Run 1: " in lsk("answer", "demo", "-m", tiny, "-l", "en,de", "-n", 2, "--scoring", "letter").out
    lsk("datasets", "--delete", "demo", "--yes")
    assert len(lsk("export", "questions", "demo").out.splitlines()) > 100


@pytest.mark.parametrize("command", ["demo", "run", "answer", "explain", "grid", "translate", "ask", "chat"])
def test_every_command_that_loads_a_model_takes_the_engine_options(lsk, command):
    shown = lsk(command, "--help").out
    assert all(option in shown for option in ("--gpu", "--gpu-layers", "--slots", "--threads"))


def test_choices_that_differ_only_in_case_in_a_translation_are_listed_there(lsk, workspace, engine, tiny):
    german = Wording("Was heißt das?", ("Essen", "essen"))
    question = Question("q", "What does it mean?", ("food", "to eat"), "A", translations={"de": german})
    finish(import_questions(workspace, "cases", [question], format="table"))
    lsk("answer", "cases", "-m", tiny, "-l", "en,de", "--scoring", "text")
    assert sql("SELECT language, layout FROM answer ORDER BY 1") == [("de", None), ("en", "")]
