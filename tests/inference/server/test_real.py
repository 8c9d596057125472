"""`--server` against real llama-server processes."""

import json
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from itertools import count

import httpx2
import pytest

from lsk_tui.events import Note, finish
from lsk_tui.inference.requests import BY_TOKENS
from lsk_tui.inference.server.pool import Pool
from lsk_tui.workflows.run.answering import answer
from lsk_tui.workflows.spec import RunSpec
from tests.support.assets import llama_server
from tests.support.engines import add_questions, sql, wait_until


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def real_server(model, context=2048):
    if not llama_server():
        pytest.skip("llama-server is not installed; .ci/run installs it")
    port = free_port()
    options = f"--host 127.0.0.1 --port {port} --threads 1 --parallel 2 --ctx-size {context}".split()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([llama_server(), "--model", model, *options], **quiet) as process:

        def is_up():
            assert process.poll() is None
            try:
                return httpx2.get(f"http://127.0.0.1:{port}/health").is_success
            except httpx2.TransportError:
                return False

        try:
            wait_until(is_up)
            yield process, f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def test_the_work_of_a_killed_server_moves_to_the_other(tiny, workspace, monkeypatch):
    add_questions(workspace, 60)
    with ExitStack() as stack:
        (first, one), (_, two) = (stack.enter_context(real_server(tiny)) for _ in range(2))
        events, attempt, tries = [], Pool._attempt, count(1)

        def kill_one(pool, seat, *arguments):
            """Kill it as it takes a request. By the time of a progress event, all may be answered."""
            if seat.server.url.startswith(one) and next(tries) == 6:
                first.kill()
                first.wait()
            return attempt(pool, seat, *arguments)

        monkeypatch.setattr(Pool, "_attempt", kill_one)
        spec = RunSpec(
            dataset="quiz",
            model="tiny",
            languages=("en", "de"),
            max_tokens=12,
            scoring="letter",
            servers=(one, two),
        )
        run = finish(answer(workspace, spec), events.append)
    assert (run.status, run.source, run.readout) == ("done", "server", BY_TOKENS)
    assert str(tiny) in run.versions["served"]
    assert sql("SELECT count(*), min(tokens), max(tokens) FROM answer") == [(120, 12, 12)]
    notes = [event.text for event in events if isinstance(event, Note)]
    assert any(one in note and "queue" in note for note in notes)
    assert [note for note in notes if two in note and "continue" not in note] == []


def test_a_real_server_answers_ask_and_gives_the_local_engines_probabilities(smollm2, workspace, lsk):
    with real_server(smollm2, context=512) as (_, url):
        asking = ("--server", url, "--max-tokens", 16)
        assert "smollm2-135m-Q8_0" in lsk("ask", "Hello", "-m", "other", *asking, code=1).err
        asking += ("-m", "smollm2-135m-Q8_0")
        assert "Paris" in lsk("ask", "What is the capital of France?", "--no-reasoning", *asking).out
        assert "does not fit" in lsk("ask", "What is the capital? " * 200, *asking, code=1).err
        add_questions(workspace, 1)
        direct = ("answer", "quiz", "-l", "en", "--no-reasoning", "--scoring", "letter")
        lsk(*direct, *asking)
    lsk(*direct, "-m", smollm2)
    served, local = (json.loads(it) for (it,) in sql("SELECT probabilities FROM reply ORDER BY id"))
    assert served == pytest.approx(local, abs=0.05)
