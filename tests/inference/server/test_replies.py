"""How servers are asked and read: as the local engine is where they allow it, and else by their text."""

import json

import pytest

from lsk_tui.events import finish
from lsk_tui.records import Question
from lsk_tui.workflows.data.importing import import_questions
from tests.support.chat_server import Raw, error, streamed
from tests.support.engines import sql

OPENER = "Let me recall what I know about"


def starts(server):
    return [body["messages"][-1]["content"] for body in server.asked]


def test_budgets_come_from_the_servers_counts_and_answers_from_the_text(server, answer, monkeypatch):
    for name, value in {
        "OPENAI_API_KEY": "sk-secret",
        "OPENAI_ORG_ID": "org-secret",
        "LSK_OFFLINE": "1",
    }.items():
        monkeypatch.setenv(name, value)
    assert "parsed from the text" in answer(languages="en,de", budget=())
    assert sql("SELECT letter, tokens, probability FROM answer") == [("B", 2, None)] * 2
    english, german = sorted(body["max_tokens"] for body in server.asked)
    assert english == 512 < german < 700
    neutral = {"temperature": 0, "presence_penalty": 0, "frequency_penalty": 0, "repetition_penalty": 1}
    assert server.asked[0].items() >= (neutral | {"model": "big:latest", "repeat_penalty": 1}).items()
    assert "secret" not in str(server.headers)


@pytest.mark.parametrize("manner", [True, "with an echo"])
def test_reasoning_follows_the_opener_and_letters_are_read_in_place_of_the_answer_line(
    server, answer, manner
):
    server.continues = manner
    server.writes = lambda start: [" apples.\u2028", "\nAnswer: unsure", "\n", "Question 2"]
    answer()
    assert starts(server)[:2] == [OPENER, f"{OPENER} apples.\n\nAnswer:"]
    assert sql("SELECT opener, text, finish FROM reply") == [
        (OPENER, " apples.\u2028\nAnswer: unsure\n", "answer")
    ]
    assert sql("SELECT letter, round(probability, 2), round(letter_mass, 2) FROM answer") == [
        ("B", 0.78, 0.9)
    ]
    assert sql("SELECT readout, settings ->> 'scoring' FROM run") == [("logprobs-2", "letter")]


def test_spellings_add_up_and_the_start_of_a_word_is_no_letter(server, answer):
    server.continues = True
    server.chances = {
        "Answer:": {" B": 0.4, " A": 0.2, "A": 0.1, " **": 0.3},
        " **": {"A": 0.5, "C": 0.5},
        " B": {"lue": 0.75, ".": 0.25},
    }
    answer("--no-reasoning")
    ((shares,),) = sql("SELECT probabilities FROM reply")
    assert json.loads(shares) == pytest.approx({"A": 0.45 / 0.7, "B": 0.1 / 0.7, "C": 0.15 / 0.7, "D": 0})


def test_a_model_that_would_rather_name_a_choice_may(server, answer):
    server.continues, server.chances = True, {"Answer:": {" yellow": 0.9, " A": 0.1}}
    server.writes = lambda start: [" yellow", "\n"]
    answer("--no-reasoning")
    assert sql("SELECT letter FROM answer") == [("D",)]


def test_a_short_answer_is_drawn_out_with_the_cue(server, answer, workspace):
    finish(
        import_questions(
            workspace, "quiz", [Question("q", "Which fruit?", accepted=("pear",))], format="table"
        )
    )
    server.continues = True
    server.writes = lambda start: [" Pear", "\n"] if start.endswith("Answer:") else [" fruit."]
    answer()
    assert sql("SELECT stated, correct, text FROM answer, reply") == [
        ("Pear", 1, " fruit.\n\nAnswer: Pear\n")
    ]


def test_a_passing_fault_on_connecting_is_not_taken_for_inability(server, answer):
    faults = [error(503, "Loading"), None, error(500, "Oops"), None, None, error(429, "Slow down")]
    server.continues, server.always = True, lambda body: faults.pop(0) if faults else None
    answer()
    assert sql("SELECT readout FROM run") == [("logprobs-2",)]


@pytest.mark.parametrize(
    "refused",
    ["chat_template_kwargs", "reasoning_effort", "max_tokens", "temperature", "continue_final_message"],
)
def test_an_option_that_is_refused_without_its_name_is_left_out(server, answer, refused):
    server.continues, server.always = (
        True,
        lambda body: error(400, "Bad request") if refused in body else None,
    )
    assert ("sampled" in answer()) == (refused == "temperature")
    assert sql("SELECT letter, readout FROM answer, run") == [("B", "logprobs-2")]
    assert server.asked[0]["repeat_penalty"] == 1


@pytest.mark.parametrize("listed", [{"max_model_len": 600}, {}])
def test_the_budget_gives_way_to_the_servers_limit(server, answer, listed):
    def size(body):
        return 20 + len(body["messages"][0]["content"]) + body["max_tokens"]

    server.pages["/v1/models"]["data"][0] |= listed
    server.reply = lambda body: (
        error(400, "The maximum context length is exceeded") if size(body) > 600 else None
    )
    answer(budget=("--max-tokens", 2000))
    assert sql("SELECT letter FROM answer") == [("B",)]
    assert (600 if listed else 450) <= size(server.asked[-1]) <= 600


def test_reasoning_that_fills_the_context_still_gives_a_letter(server, answer):
    server.continues, server.writes = True, lambda start: [f" {number}" for number in range(40)]
    server.reply = lambda body: (
        error(400, "context size") if len(body["messages"][-1]["content"]) > 130 else None
    )
    answer()
    assert sql("SELECT letter, missing FROM answer") == [("B", None)]


@pytest.mark.parametrize(
    ("reply", "text"),
    [
        (
            streamed({"reasoning_content": "Answer: A? No."}, "Answer: C"),
            "<think>Answer: A? No.</think>Answer: C",
        ),
        (streamed({"reasoning_content": "Blue.\nAnswer: C"}), "Blue.\nAnswer: C"),
        (
            Raw(
                200,
                json.dumps({"choices": [{"message": {"content": "C"}, "finish_reason": "stop"}]}, indent=1),
            ),
            "C",
        ),
    ],
)
def test_the_answer_is_found_wherever_a_server_puts_it(server, answer, reply, text):
    server.script = [reply]
    answer()
    assert sql("SELECT letter, text FROM answer, reply") == [("C", text)]


@pytest.mark.parametrize("piece", [{"reasoning": "Answer: A? Hm"}, "<think>Answer: A? Hm"])
def test_replies_that_hold_only_thinking_stop_the_run(server, answer, piece):
    server.reply = lambda body: streamed(piece, finish="length")
    assert "hold only thinking" in answer(questions=8, code=1)
    assert sql("SELECT count(*) FROM answer WHERE missing IS NULL") == [(0,)]


def test_ollama_is_asked_in_its_own_format(server, answer):
    server.pages["/api/tags"] = {"models": [{"name": "big:latest", "digest": "d431"}]}
    lines = [{"message": {"content": "Answer: C"}}, {"done_reason": "stop", "eval_count": 3}]
    server.always = lambda body: Raw(200, "\n".join(map(json.dumps, lines)))
    answer()
    assert sql("SELECT letter, tokens, versions LIKE '%d431%' FROM answer, run") == [("C", 3, 1)]
    (body,) = server.asked
    assert (body["truncate"], body["think"]) == (False, False)
    assert body["options"].items() >= {"repeat_penalty": 1, "temperature": 0, "num_predict": 90}.items()


def test_a_reply_may_come_in_one_very_long_line(server, answer):
    server.script = [streamed({"content": "Answer: C", "padding": "x" * 2_000_000})]
    answer()
    assert (sql("SELECT letter FROM answer"), len(server.asked)) == ([("C",)], 1)
