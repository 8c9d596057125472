"""A served model is known by all that its server reports."""

import pytest

from tests.support.chat_server import error, serve, streamed
from tests.support.engines import sql


def listed(**entry):
    return {"/v1/models": {"data": [{"id": "big"} | entry]}}


BASE_AND_TUNED = [
    [listed(id=f"/{it}/big.gguf") for it in ("base", "tuned")],
    [listed(id="big.gguf") | {"/props": {"model_path": f"/{it}/big.gguf"}} for it in ("base", "tuned")],
    [listed(root=it) for it in ("org/base", "org/tuned")],
    [listed(meta={"size": it}) for it in (1000, 2000)],
]


@pytest.mark.parametrize(("base", "tuned"), BASE_AND_TUNED)
def test_two_models_of_one_name_never_share_a_run(server, answer, base, tuned):
    server.pages = base
    answer()
    with serve() as other:
        other.pages = tuned
        assert "report different models" in answer("--server", other.url, code=1)
    server.pages = tuned
    answer()
    assert (sql("SELECT count(DISTINCT model_id) FROM run"), len(server.asked)) == ([(2,)], 2)


def test_a_restart_with_another_context_keeps_the_run(server, answer):
    for number in (1, 2):
        server.pages = listed(created=number, max_model_len=4096 * number, meta={"size": 9, "n_ctx": number})
        answer()
    assert (sql("SELECT count(*) FROM run"), len(server.asked)) == ([(1,)], 1)


@pytest.mark.parametrize("tuned", [listed(root="org/tuned"), listed(id="other"), None])
def test_no_reply_of_a_model_that_changed_in_mid_run_is_kept(server, answer, tuned):
    def reply(_body):
        if len(server.asked) < 3:
            return None
        server.pages = tuned or server.pages
        return streamed("Answer: A", model="big" if tuned else "tuned")

    server.pages, server.reply = listed(root="org/base"), reply
    assert "its model has changed" in answer(questions=6, code=1)
    assert ("A",) not in sql("SELECT letter FROM answer")


def test_a_server_that_returns_is_compared_with_itself_and_not_with_one_that_can_do_more(server, answer):
    greetings = []

    def fail_until_greeted(body):
        if plain.asked and not greetings:
            greetings.extend(it for it in body["messages"] if it["content"] == "Hello")
            return error(500, "Oops")
        return None

    with serve() as plain:
        server.continues, plain.always = True, fail_until_greeted
        told = answer("--server", plain.url, questions=60)
    assert ("Oops" in told, "has changed" in told) == (True, False)
