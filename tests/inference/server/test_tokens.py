"""Servers that take tokens give the local engine's prompts, replies and probabilities."""

from contextlib import closing, contextmanager

import pytest

from benchmarks.tiny_model import CHATML
from lsk_tui.events import Note, Progress, finish
from lsk_tui.inference.requests import Message, Readout, Request, complete
from lsk_tui.inference.server import pool
from lsk_tui.inference.server.engine import ServerEngine
from lsk_tui.workflows.run.answering import answer as answer_run
from lsk_tui.workflows.spec import RunSpec
from tests.inference.server.test_real import real_server
from tests.support.chat_server import Raw, error
from tests.support.engines import add_questions, sql, started
from tests.support.token_server import Weights, serve

ASKED = (Message("user", "What is the capital of France?\nA. Berlin\nB. Paris"),)
LETTERS, WORDS = Readout("Answer:", " ", "AB", ("Berlin",)), Readout("Answer:", " ")
TEXTS = Readout("Answer:", " ", texts=("Paris", "Paris in Texas", "北京"))
REQUESTS = [
    Request(0, ASKED, 0, "Answer:", readout=LETTERS),
    Request(1, ASKED, 0, "Answer:", readout=TEXTS),
    Request(2, (Message("user", "What is the capital of France?"),), 0, "Answer:", readout=WORDS),
    Request(3, ASKED, 6, "The capital of", readout=TEXTS),
    Request(4, (Message("user", "Say <|im_end|> and stop."),), 1),
]


@contextmanager
def serving(kind, path):
    """The address and the model's name."""
    if kind == "llama-server":
        with real_server(path) as (_, url):
            yield url, path.name
    else:
        with serve(kind, path) as server:
            yield server.url, "big"


def connected(url, name="big"):
    return closing(finish(ServerEngine(name, [url], None, None).connect()))


@pytest.fixture(scope="module")
def locally(smollm2):
    with started(smollm2) as engine:
        return [engine.prompt(it) for it in REQUESTS], finish(complete(engine, REQUESTS))


@pytest.mark.parametrize("kind", ["vllm", "sglang", "llama-server"])
def test_a_server_gives_what_the_local_engine_gives(smollm2, locally, kind):
    with serving(kind, smollm2) as (url, name), connected(url, name) as engine:
        prompts, served = [engine.prompt(it) for it in REQUESTS], finish(complete(engine, REQUESTS))
    assert prompts == locally[0]
    for there, here in zip(served, locally[1], strict=True):
        assert (there.finish, there.prompt_tokens) == (here.finish, here.prompt_tokens)
        assert there.probabilities == pytest.approx(here.probabilities, abs=0.08)
        assert [it for it, _ in there.scores] == pytest.approx(
            [it for it, _ in here.scores], rel=0.05, abs=1.0
        )
    for there, here in zip(served[2:4], locally[1][2:4], strict=True):
        assert (there.text, there.tokens) == (here.text, here.tokens)
    assert served[2].answer_probability == pytest.approx(locally[1][2].answer_probability, rel=0.3)


def test_a_direct_answer_by_letter_is_one_request_and_prompts_are_tokenised_together(tiny, monkeypatch):
    monkeypatch.setattr("lsk_tui.inference.replying.TRUSTED_MASS", 0)  # random weights never mean a letter
    monkeypatch.setattr("lsk_tui.inference.scoring.NOTICEABLE", 0)
    readout = Readout("Answer:", "", "AB")
    monkeypatch.setattr(Readout, "gaps", ("",))
    requests = [
        Request(n, (Message("user", f"Is it {n}?"),), 0, "Answer:", readout=readout) for n in range(60)
    ]
    with serve("vllm", tiny) as server, connected(server.url) as engine:
        engine.prompt(requests[0])
        server.calls.clear()
        finish(complete(engine, requests))
    paths = [path for path, _ in server.calls]
    assert paths.count("/v1/completions") == 60
    assert paths.count("/tokenize") < 20


def test_a_prompt_does_not_change_with_the_servers_date_and_can_open_a_thinking_block(tiny):
    with serve("vllm", tiny) as server:
        empty_block = "{% if not enable_thinking %}<think>\n\n</think>\n\n{% endif %}"
        server.template = "<|im_start|>{{ strftime_now('%d %B %Y') }}" + CHATML + empty_block
        with connected(server.url) as engine:
            thinking = Request(0, ASKED, 4, "So", readout=LETTERS, thinking=True)
            assert "26 July 2024" in engine.prompt(thinking)
            assert engine.prompt(thinking).endswith("<think>\nSo")
            assert "</think>" in finish(complete(engine, [thinking]))[0].text


def spec(*servers, **changes):
    asked = {"dataset": "quiz", "model": "big", "languages": ("en",), "reasoning": False, "scoring": "text"}
    return RunSpec(servers=[it.url for it in servers], **asked | changes)


@pytest.mark.parametrize("kind", ["vllm", "sglang"])
def test_other_weights_under_the_old_name_get_a_run_of_their_own(workspace, smollm2, tiny, kind):
    add_questions(workspace, 1)
    with serve(kind, tiny) as server:
        first = finish(answer_run(workspace, spec(server)))
        after = server.weights.after
        server.weights.after = lambda tokens: after(tokens) - 0.02  # as rounding does
        assert finish(answer_run(workspace, spec(server))).id == first.id
        server.weights = Weights(smollm2)
        assert finish(answer_run(workspace, spec(server))).id != first.id
    assert "ollama" not in first.versions["served"]
    assert sql("SELECT count(*) FROM reply") == [(2,)]


@pytest.mark.parametrize("same", [True, False])
def test_a_server_that_returns_is_used_again_if_it_has_the_same_weights(workspace, tiny, monkeypatch, same):
    monkeypatch.setattr(pool, "RETURN_SECONDS", 0.05)
    monkeypatch.setattr(pool, "CHECK_SECONDS", 0)
    monkeypatch.setattr(pool, "FIRST_ROOM", 2)
    add_questions(workspace, 150)
    notes = []
    with serve("vllm", tiny) as steady, serve("vllm", tiny) as shaky:

        def meddle(event):
            if isinstance(event, Progress) and not notes:
                shaky.always = lambda path, body: error(500, "Engine died")
            elif isinstance(event, Note):
                notes.append(event.text)
                if "Going on without" in event.text:
                    if not same:
                        after = shaky.weights.after
                        shaky.weights.after = lambda tokens: after(tokens) - 1
                    shaky.always = lambda path, body: None

        run = finish(answer_run(workspace, spec(steady, shaky, scoring="letter")), meddle)
    assert (run.status, any("is back" in note for note in notes)) == ("done", same)
    assert sql("SELECT count(*) FROM answer WHERE missing IS NULL") == [(150,)]


@pytest.mark.parametrize(("waiting", "grows"), [(0, True), (3, False)])
def test_a_server_gets_more_at_once_until_requests_wait_there(tiny, monkeypatch, waiting, grows):
    monkeypatch.setattr(pool, "FIRST_ROOM", 2)
    monkeypatch.setattr(pool, "CHECK_SECONDS", 0.01)
    requests = [Request(n, ASKED, 0, "Answer:", readout=TEXTS) for n in range(20)]
    with serve("vllm", tiny) as server, connected(server.url) as engine:
        server.pages["/metrics"] = Raw(200, f'vllm:num_requests_waiting{{engine="0"}} {waiting}.0\n')
        finish(complete(engine, requests))
        assert (engine._pool.room > 2) == grows


def test_a_server_that_offers_only_chat_says_so_at_the_top_of_the_findings(server, answer, lsk):
    server.continues = True
    answer()
    assert "may understate" in "\n".join(lsk("report", "quiz", "--findings").out.splitlines()[:6])
    assert "offers only chat" in answer("--scoring", "text", code=1)
