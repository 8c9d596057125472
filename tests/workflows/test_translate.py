import json

import pytest

from lsk_tui.errors import LskError
from lsk_tui.events import Note, finish
from lsk_tui.records import Question, Wording
from lsk_tui.store import questions
from lsk_tui.store.translations import in_use
from lsk_tui.translation import argos, openai
from lsk_tui.translation.argos import ArgosTranslator
from lsk_tui.workflows.data.importing import import_questions
from lsk_tui.workflows.translate.translators import can_translate, translate_wording
from lsk_tui.workflows.translate.wordings import plan_translation, translate
from tests.support.argos import install
from tests.support.openai_server import backwards, completion, serve

SHIPPED = Wording("Wie bitte?", ("ja ja ja", "nein", "3"))


def quiz(ws, size=3, shipped=0):
    made = [
        Question(
            f"q{n}",
            f"What is number {n}?",
            ("red", "blue", "3"),
            "B",
            translations={"de": SHIPPED} if n < shipped else {},
        )
        for n in range(size)
    ]
    dataset = finish(import_questions(ws, "quiz", made, format="table")).dataset
    ids = questions.ids_by_key(ws.store, dataset.id)
    return dataset, [ids[question.id] for question in made]


def planned(ws, dataset, ids, languages=("en", "de"), spec="argos"):
    events = []
    plan = finish(plan_translation(ws, dataset, ids, languages, spec), events.append)
    return plan, [event for event in events if isinstance(event, Note)]


@pytest.fixture
def drafted(monkeypatch):
    """Every string that the real Argos translator finishes."""
    strings, real = [], ArgosTranslator.draft

    def draft(self, units, attempt):
        for event in real(self, units, attempt):
            strings.extend(text for (text,) in event.drafts)
            yield event

    monkeypatch.setattr(ArgosTranslator, "draft", draft)
    return strings


def test_each_string_is_translated_once_and_no_letter_or_number(workspace, drafted):
    install(workspace.settings)
    dataset, ids = quiz(workspace)
    plan, _ = planned(workspace, dataset, ids)
    assert (list(plan.versions), plan.pending, plan.missing, drafted) == (["de"], 3, [], [])
    finish(translate(workspace, plan, ids[:2]))
    (outcome,) = finish(translate(workspace, plan, ids))
    assert (outcome.made, outcome.usable, outcome.flagged) == (1, 3, 0)
    assert sorted(drafted) == ["What is number 0?", "What is number 1?", "What is number 2?", "blue", "red"]
    row = in_use(workspace.store, plan.versions, ids)[ids[1], "de"]
    assert (row.question, row.choices, row.translator) == (
        "Was ist Zahl 1?",
        ["rot", "blau", "3"],
        plan.versions["de"],
    )
    assert planned(workspace, dataset, ids)[0].pending == 0
    assert in_use(workspace.store, {"de": "another version"}, ids) == {}


def test_a_stopped_job_repeats_nothing(workspace, drafted, monkeypatch):
    monkeypatch.setattr(argos, "BATCH_TOKENS", 1)
    install(workspace.settings)
    dataset, ids = quiz(workspace, 40)
    plan, _ = planned(workspace, dataset, ids)
    job = translate(workspace, plan, ids)
    while len(drafted) < 10:
        next(job)
    job.close()
    assert len(drafted) < 42
    assert finish(translate(workspace, plan, ids))[0].usable == 40
    assert len(drafted) == len(set(drafted)) == 42


def test_missing_packages_stop_all_work_even_with_an_openai_key(workspace, drafted, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test")
    install(workspace.settings)
    dataset, ids = quiz(workspace)
    plan, _ = planned(
        workspace, dataset, ids, ("de", "th", "bn", "hi"), "bn=local:qwen3-8b,hi=local:qwen3-8b"
    )
    with pytest.raises(LskError, match=r"Thai, Bengali, Hindi.*`lsk pull argos-en-th qwen3-8b`"):
        finish(translate(workspace, plan, ids))
    assert drafted == []


def test_a_language_shipped_in_full_is_used_as_it_is(workspace):
    dataset, ids = quiz(workspace, shipped=3)
    plan, notes = planned(workspace, dataset, ids, spec="openai")
    assert (plan.versions, plan.pending, notes) == ({"de": "dataset"}, 0, [])
    (outcome,) = finish(translate(workspace, plan, ids))
    assert (outcome.usable, outcome.flagged) == (3, 3)  # "ja ja ja" is only a warning here


def test_gaps_in_a_shipped_language_are_missing_until_a_translator_fills_them(workspace):
    dataset, ids = quiz(workspace, shipped=1)
    plan, (note,) = planned(workspace, dataset, ids)
    assert (plan.versions, plan.missing, note.warning) == ({"de": "dataset"}, [], True)
    assert "2 of 3 questions" in note.text and "lsk pull argos-en-de" in note.text
    install(workspace.settings)
    plan, _ = planned(workspace, dataset, ids)
    finish(translate(workspace, plan, ids))
    found = in_use(workspace.store, plan.versions, ids)
    assert [found[id, "de"].question for id in ids] == ["Wie bitte?", "Was ist Zahl 1?", "Was ist Zahl 2?"]


def test_openai_for_one_language_is_estimated_before_any_request(workspace, monkeypatch):
    install(workspace.settings)
    dataset, ids = quiz(workspace)
    with serve() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        plan, (note,) = planned(workspace, dataset, ids, ("de", "it"), "argos,it=openai")
        assert "3 requests" in note.text and server.seen == []
        finish(translate(workspace, plan, ids))
        assert [request["model"] for request in server.seen] == ["gpt-4o-mini"] * 3
        assert planned(workspace, dataset, ids, ("it",), "openai")[1] == []
    made_by = [
        row.translator.partition("@")[0] for row in in_use(workspace.store, plan.versions, ids[:1]).values()
    ]
    assert made_by == ["argos-en-de", "openai:gpt-4o-mini"]


def test_what_a_server_left_empty_is_translated_on_resume(workspace, monkeypatch):
    monkeypatch.setattr(openai, "PAUSES", ())
    dataset, ids = quiz(workspace)
    with serve() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        server.reply = lambda asked: completion("") if "1" in asked["question"] else backwards(asked)
        events = []
        plan, _ = planned(workspace, dataset, ids, spec="openai")
        (outcome,) = finish(translate(workspace, plan, ids), events.append)
        assert (outcome.made, outcome.unusable) == (2, 0)
        assert any("empty or aborted for 1 question" in it.text for it in events if isinstance(it, Note))
        server.reply = backwards
        plan, _ = planned(workspace, dataset, ids, spec="openai")
        (outcome,) = finish(translate(workspace, plan, ids))
    assert (outcome.made, outcome.usable) == (1, 3)


def test_an_output_is_compared_with_those_of_earlier_jobs(workspace, monkeypatch):
    words = ("hello", "hellos", "rice", "tea", "chess", "Monday")
    made = [Question(word, f"Is it {word} ?", (word, "7"), "A") for word in words]
    dataset = finish(import_questions(workspace, "quiz", made, format="table")).dataset
    ids, flags = questions.ids_by_key(workspace.store, dataset.id), []
    with serve() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        server.reply = lambda asked: completion(
            json.dumps({"question": asked["question"][-2::-1], "choices": ["Kontaktieren Sie uns", "7"]})
        )
        for word in words:
            plan, _ = planned(workspace, dataset, [ids[word]], spec="openai")
            finish(translate(workspace, plan, [ids[word]]))
            flags.append(in_use(workspace.store, plan.versions, [ids[word]])[ids[word], "de"].flags)
    assert flags == [[], [], [], ["shared"], ["shared"], ["stock-phrase"]]


def test_one_text_goes_back_and_through_english(workspace):
    install(workspace.settings, "de", "en")
    text = Wording("Die Himmel ist blau. Warum?")
    assert [can_translate(workspace, "de", target) for target in ("en", "de", "fr")] == [True, True, False]
    assert finish(translate_wording(workspace, text, "de", "en")).wording == Wording("The sky is blue. Why?")
    with pytest.raises(LskError, match="lsk pull argos-en-fr"):
        finish(translate_wording(workspace, text, "de", "fr"))
    install(workspace.settings, "en", "fr")
    assert finish(translate_wording(workspace, text, "de", "fr")).wording == Wording(
        "La ciel est bleu. Pourquoi?"
    )
    assert finish(translate_wording(workspace, Wording(""), "de", "en")).wording == Wording("")
