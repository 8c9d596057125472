import json
import threading
from pathlib import Path

import pytest

from lsk_tui.errors import LskError
from lsk_tui.events import finish
from lsk_tui.records import Wording, digest
from lsk_tui.settings import Settings
from lsk_tui.store import translations
from lsk_tui.store.tables import TranslationRow
from lsk_tui.translation import openai, translator
from lsk_tui.translation.openai import OpenAITranslator
from lsk_tui.translation.pipeline import Route
from tests.support.openai_server import backwards, completion, error, serve

KEY = "sk-test-0123456789"
SKY = Wording("What colour is the sky ?", ("blue", "red", "007"))
TURNED = Wording("tahW ruoloc si eht yks ?", ("eulb", "der", "007"))
MANY = [Wording(f"What is item {number} ?", ("yes", "no")) for number in range(12)]


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("LSK_TRANSLATOR_KEY", KEY)
    monkeypatch.setattr(openai, "PAUSES", (0, 0))
    monkeypatch.setattr(openai, "RETRY_WAITS", (0,) * len(openai.RETRY_WAITS))
    with serve() as running:
        yield running


@pytest.fixture
def run(workspace, server):
    def translate(*wordings, **settings):
        translator = OpenAITranslator(
            Settings(openai_base_url=server.url, **settings), "gpt-4o-mini", "en", "de"
        )
        return finish(Route((translator,)).translate(workspace.store, wordings))

    return translate


def test_a_question_goes_with_its_choices_once(run, server):
    assert [result.wording for result in run(SKY, SKY) + run(SKY)] == [TURNED] * 3
    (request,) = server.seen
    assert json.loads(request["messages"][1]["content"]) == {
        "question": SKY.question,
        "choices": [*SKY.choices],
    }
    assert "from English into German" in request["messages"][0]["content"]
    assert request["response_format"]["json_schema"]["strict"] is True
    assert request["authorization"] == f"Bearer {KEY}"
    assert not any(KEY.encode() in path.read_bytes() for path in Path().glob("lsk.db*") if path.is_file())


def test_numbers_stay_whatever_the_model_makes_of_them(run, server):
    server.reply = lambda asked: backwards(asked | {"choices": ["blue", "red", "7"]})
    assert run(SKY)[0].wording == TURNED


def test_rate_limits_are_waited_out(run, server):
    server.reply = lambda asked: (
        error(429, "rate_limit_exceeded") if len(server.seen) < 7 else backwards(asked)
    )
    assert run(SKY)[0].wording == TURNED
    assert len(server.seen) == 7


def test_a_gateway_may_answer_with_several_models(run, server):
    server.reply = lambda asked: (200, backwards(asked)[1] | {"model": asked["question"]})
    assert all(result.usable for result in run(*MANY[:2]))


def test_a_web_page_is_not_asked_for_again(run, server):
    server.reply = lambda asked: (200, "<html>")
    with pytest.raises(LskError, match="does not reply like"):
        run(SKY)
    assert len(server.seen) == 1


def test_an_exhausted_quota_stops_at_once_and_resumes(run, server):
    server.reply = lambda asked: (
        backwards(asked) if len(server.seen) <= 5 else error(429, "insufficient_quota")
    )
    with pytest.raises(LskError, match="quota"):
        run(*MANY, openai_concurrency=1)
    assert len(server.seen) == 6
    server.reply = backwards
    assert all(result.usable for result in run(*MANY))
    assert len(server.seen) == 6 + 7


@pytest.mark.parametrize(
    ("reply", "flag"),
    [
        (completion(None, refusal="I cannot help."), "refused"),
        (error(400, "content_filter"), "refused"),
        (error(400, "content_filter", "This is filtered. " * 30), "refused"),
        (completion('{"question": "Welche Fa', "length"), "cut-off"),
        (completion('{"question": "Welche Farbe?", "choices": ["blau", "rot"]}'), "malformed"),
        (completion("Blau."), "malformed"),
    ],
)
def test_a_bad_reply_is_retried_and_then_unusable(run, server, reply, flag):
    server.reply = lambda asked: reply
    (result,) = run(SKY)
    assert (result.flags, result.usable) == ((flag,), False)
    first, second = server.seen
    assert (first["temperature"], second["temperature"]) == (0, 0.7)
    assert second["max_completion_tokens"] > first["max_completion_tokens"]


def test_a_good_retry_replaces_a_bad_reply(run, server):
    server.reply = lambda asked: completion("{", "length") if len(server.seen) == 1 else backwards(asked)
    (result,) = run(SKY)
    assert (result.wording, result.flags) == (TURNED, ())


@pytest.mark.parametrize(
    "fault",
    [
        completion(""),
        completion(None),
        completion('{"question": "", "choices": ["", "", ""]}'),
        completion('{"question": "Welche', "abort"),
        completion('{"question": "Welche', None),
    ],
)
def test_a_passing_fault_is_retried_and_never_cached(run, server, fault):
    server.reply = lambda asked: fault
    (result,) = run(SKY)
    assert (result.usable, result.unanswered, len(server.seen)) == (False, True, 6)
    server.reply = lambda asked: fault if len(server.seen) < 9 else backwards(asked)
    (result,) = run(SKY)
    assert (result.wording, result.unanswered, server.seen[-1]["temperature"]) == (TURNED, False, 0)


def test_of_the_first_releases_replies_only_the_failed_are_asked_again(run, server, workspace):
    recipe = digest(server.url, translator.INSTRUCTION, translator.SCHEMA, ((0.0, 2048), (0.7, 8192)), 1)
    version = f"openai:gpt-4o-mini@{recipe[:12]}"
    stored = [(["Was ist Nummer 0?", "ja", "nein"], []), ([""] * 3, ["empty"]), ([""] * 3, ["malformed"])]
    for wording, (texts, flags) in zip(MANY, stored, strict=False):
        unit = (wording.question, *wording.choices)
        row = TranslationRow(
            key=digest(version, "en", "de", unit, 0),
            translator=version,
            source_language="en",
            language="de",
            source=json.dumps(unit),
            text=json.dumps(texts),
            flags=flags,
        )
        translations.add(workspace.store, [row])
    assert [it.wording.choices for it in run(*MANY[:3])] == [("ja", "nein"), ("sey", "on"), ("sey", "on")]
    assert len(server.seen) == 2


def test_a_request_reserves_little_until_the_model_is_seen_to_think(run, server):
    run(SKY)
    assert server.seen.pop()["max_completion_tokens"] < 200
    server.reply = lambda asked: (
        backwards(asked) if server.seen[-1]["max_completion_tokens"] > 2000 else completion("", "length")
    )
    assert all(result.usable for result in run(*MANY, openai_concurrency=1))
    assert len(server.seen) == len(MANY) + 1


def test_a_text_too_long_for_the_server_does_not_stop_the_others(run, server):
    refusal = error(400, "exceed_context_size_error")
    server.reply = lambda asked: refusal if asked["question"] == SKY.question else backwards(asked)
    assert [result.flags for result in run(SKY, MANY[0])] == [("cut-off",), ()]


def test_a_model_that_takes_no_temperature(run, server):
    refusal = error(400, "unsupported_value", param="temperature")
    server.reply = lambda asked: refusal if "temperature" in server.seen[-1] else backwards(asked)
    assert run(SKY)[0].wording == TURNED


def test_concurrency_is_reached_and_bounded(run, server):
    three, active, peaks = threading.Barrier(3), [], []

    def reply(asked):
        active.append(1)
        three.wait(30)
        peaks.append(len(active))
        three.wait(30)
        active.pop()
        return backwards(asked)

    server.reply = reply
    run(*MANY, openai_concurrency=3)
    assert peaks == [3] * 12


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (error(401, "invalid_api_key", f"Bad key {KEY}"), "does not accept the API key"),
        (error(404, "model_not_found", f"No such model for {KEY}"), r"404, No such model for \[key\]"),
        (error(429, "rate_limit_exceeded"), "openai_concurrency"),
        (error(400, "invalid_value", "max_tokens is too large"), "max_tokens is too large"),
        ((200, {"hello": 1}), "does not reply like"),
        ((200, {"choices": ["yes"]}), "does not reply like"),
        (completion({"question": 1}), "does not reply like"),
    ],
)
def test_failures_are_explained_without_the_key(run, server, reply, message):
    server.reply = lambda asked: reply
    with pytest.raises(LskError, match=message) as caught:
        run(SKY)
    assert KEY not in str(caught.value)


def test_a_named_server_works_offline_and_without_a_key(run, monkeypatch):
    monkeypatch.delenv("LSK_TRANSLATOR_KEY")
    assert run(SKY, offline=True)[0].wording == TURNED


@pytest.mark.parametrize(("offline", "message"), [(True, "LSK_OFFLINE"), (False, "OPENAI_API_KEY")])
def test_openai_itself_needs_a_connection_and_a_key(offline, message):
    with pytest.raises(LskError, match=message):
        OpenAITranslator(Settings(offline=offline), "gpt-4o-mini", "en", "de").require()
