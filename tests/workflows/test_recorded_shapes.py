"""Answers as other harnesses and services record them, with no options but the language."""

import json
import zipfile
from pathlib import Path

import pyarrow
import pytest

from lsk_tui.datasets.file_language import read_name
from lsk_tui.errors import LskError
from lsk_tui.events import finish
from lsk_tui.languages.codes import Tag
from lsk_tui.workflows.data.recorded import importing, reading
from lsk_tui.workflows.data.recorded.importing import AnswerOptions, import_answers
from tests.support.question_files import load, record, stored, write
from tests.workflows.test_recorded import cells, letters, scored


@pytest.fixture
def quiz(workspace):
    load(workspace, write("quiz.jsonl", [record(n) for n in range(3)]))
    return workspace


def add(workspace, *paths, language="en"):
    paths = [Path(path) for path in paths]
    return finish(import_answers(workspace, "quiz", "m", paths, AnswerOptions(language)))


def said(workspace):
    return "".join(letter or "-" for _, letter in sorted(letters(workspace).items()))


@pytest.mark.parametrize(
    ("column", "form"),
    [
        *[(name, "{}") for name in ("pred", "prediction", "model_answer")],
        *[(name, "The answer is ({}).") for name in ("response", "model_outputs", "output", "reasoning")],
        ("prediction", "Let me think. " * 10 + "\nAnswer: {}"),
    ],
)
@pytest.mark.parametrize("key", ["B", "green", 1])
def test_the_key_is_not_taken_for_the_models_answer(quiz, column, form, key):
    rows = [{"id": f"q{n}", "answer": key, column: form.format(it)} for n, it in enumerate("BAC")]
    add(quiz, write("a.jsonl", rows))
    assert said(quiz) == "BAC"


def test_a_model_may_be_right_every_time(quiz):
    replies = ["Answer: B", "It must be the middle one.", "Answer: B"]
    add(
        quiz,
        write("a.csv", [{"id": f"q{n}", "answer": "B", "reasoning": it} for n, it in enumerate(replies)]),
    )
    assert said(quiz) == "BBB"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"id": f"q{n}", "answer": "B", "gpt4": it} for n, it in enumerate("BAB")], "perhaps `gpt4`"),
        ([record(n, language="en") for n in range(3)], "seems to be the key"),
        ([{"id": "q0", "answer": "A", "pred": "A"}], "another key"),
        ([{"id": "q0", "answer": "#N/A"}], "error value"),
    ],
)
def test_what_cannot_be_the_models_answers_is_refused(quiz, rows, message):
    with pytest.raises(LskError, match=message):
        add(quiz, write("a.jsonl", rows))


def test_results_without_ids_and_with_shuffled_choices(quiz):
    shown = {"options": ["green", "blue", "red"], "answer": 0}
    add(quiz, write("a.json", [{"question": f"What is item {n}?", **shown, "pred": n} for n in range(3)]))
    assert said(quiz) == "BCA"
    assert cells(quiz)["q0", "en"].layout == "BCA"


def test_short_answers_beside_their_keys(workspace):
    rows = [{"id": n, "question": f"What is the capital of {n}?", "answer": "Rome"} for n in "xy"]
    load(workspace, write("quiz.csv", rows))
    add(
        workspace,
        write("a.csv", [row | {"response": it} for row, it in zip(rows, ("Rome", "Oslo"), strict=True)]),
    )
    assert [(it.stated, it.correct) for it in cells(workspace).values()] == [("Rome", True), ("Oslo", False)]


@pytest.mark.parametrize(("options", "correct"), [((), True), (("--regrade",), False)])
def test_an_imported_grade_counts_unless_we_are_to_grade(workspace, lsk, options, correct):
    load(
        workspace, write("quiz.csv", [{"id": "x", "question": "What is Italy's capital?", "answer": "Rome"}])
    )
    write("a.csv", [{"id": "x", "language": "en", "answer": "Oslo", "correct": "true"}])
    lsk("import-answers", "a.csv", "--dataset", "quiz", "--model", "m", *options)
    assert [it.correct for it in cells(workspace).values()] == [correct]


def test_batch_output(quiz):
    def line(number, body, status=200):
        response = {"status_code": status, "body": body} if body else None
        return {
            "id": "batch_req",
            "custom_id": f"q{number}",
            "response": response,
            "error": None if body else {"code": 1},
        }

    message = {"content": None, "reasoning_content": "The answer is A, or"}
    chat = {"choices": [{"message": message, "finish_reason": "length"}], "usage": {"completion_tokens": 9}}
    parts = [{"type": "reasoning", "summary": []}, {"type": "message", "content": [{"text": "Answer: C"}]}]
    responses = {"output": parts, "error": None, "reasoning": {"effort": "low"}, "text": {"format": {}}}
    add(
        quiz,
        write("a.jsonl", [line(2, None), line(0, chat), line(1, responses), line(2, {"error": "x"}, 429)]),
    )
    assert said(quiz) == "-C"
    assert (cells(quiz)["q0", "en"].truncated, cells(quiz)["q0", "en"].tokens) == (True, 9)


def inspected(number, epoch=1):
    content = [{"type": "reasoning", "reasoning": "The answer is C."}, {"type": "text", "text": "ANSWER: A"}]
    output = {"choices": [{"message": {"role": "assistant", "content": content}, "stop_reason": "stop"}]}
    asked = [{"role": "user", "content": f"What is item {number}?"}]
    choices = {"choices": ["green", "red", "blue"], "target": "A"}
    return {"id": number + 1, "epoch": epoch, "input": asked, **choices, "output": output}


@pytest.mark.parametrize("form", ["json", "deflate", "zstd"])
def test_inspect_logs(quiz, form):
    samples = [
        inspected(0),
        inspected(0, epoch=2),
        inspected(1),
        inspected(2) | {"error": {"message": "429"}},
    ]
    Path("logs").mkdir()
    if form == "json":
        log = {"version": 2, "eval": {}, "samples": samples, "reductions": [{"scorer": "choice"}]}
        Path("logs/2026-01-02T03-04-05_quiz.json").write_text(json.dumps(log, indent=2))
    else:
        with zipfile.ZipFile("logs/quiz.eval", "w", zipfile.ZIP_DEFLATED * (form == "deflate")) as archive:
            for number, sample in enumerate(samples):
                data = json.dumps(sample).encode()
                archive.writestr(
                    f"samples/{number}.json", pyarrow.compress(data, "zstd", True) if form == "zstd" else data
                )
                if form == "zstd":
                    archive.filelist[-1].compress_type, archive.filelist[-1].file_size = 93, len(data)
    add(quiz, "logs")
    assert letters(quiz) == {("q0", "en"): "B", ("q1", "en"): "B"}


@pytest.mark.parametrize(
    ("name", "task", "tags"),
    [
        ("mmmlu_pt_br_us_foreign_policy", "mmlu_us_foreign_policy", {Tag("pt", "BR")}),
        ("mmmlu_ar_xy_anatomy", "mmlu_anatomy", {Tag("ar", "XY")}),
        ("global_mmlu_full_es_us_foreign_policy", "global_mmlu_full_us_foreign_policy", {Tag("es")}),
        ("global_piqa_parallel_cloze_por_latn_braz", "global_piqa_parallel_cloze", {Tag("pt")}),
        ("global_piqa_nonparallel_cloze_deu_latn", "global_piqa_nonparallel_cloze_deu_latn", {Tag("de")}),
        ("arc_challenge_mt_de", "arc_challenge", {Tag("mt"), Tag("de")}),
        ("agieval_lsat_ar", "agieval_lsat_ar", set()),
    ],
)
def test_a_logs_name(name, task, tags):
    assert read_name(f"samples_{name}_2026-01-02T03-04-05.6") == (task, tags)


def test_english_mmlu_is_paired_with_its_translation(workspace):
    english = {"question": "Which is a drink?", "choices": ["sand", "tea"]}
    german = {"Question": "Was trinkt man?", "A": "Sand", "B": "Tee"}
    write("logs/samples_mmlu_food.jsonl", [scored(0, english, "[1]", {"A": -2, "B": -1})])
    write("logs/samples_mmmlu_de_de_food.jsonl", [scored(0, german, "B", {"A": -1, "B": -2})])
    add(workspace, "logs", language=None)
    assert letters(workspace) == {("mmlu_food/0", "en"): "B", ("mmlu_food/0", "de"): "A"}


def test_a_log_answers_questions_whose_key_was_moved(workspace):
    targets = {"choices": ["tea", *(f"rope {n}" for n in range(11))], "labels": [1] + [0] * 11}
    docs = [{"question": f"What is drink {n}?", "mc1_targets": targets} for n in range(3)]
    load(workspace, write("quiz.jsonl", docs))
    bests = ("tea", "rope 2", "rope 10")
    scores = [{text: -2 + (text == best) for text in targets["choices"]} for best in bests]
    add(workspace, write("samples_mc1.jsonl", [scored(n, docs[n], "0", it) for n, it in enumerate(scores)]))
    chosen = [(it, letters(workspace)[it.id, "en"]) for it in stored(workspace).values()]
    assert [letter and it.choices[ord(letter) - 65] for it, letter in chosen] == ["tea", "rope 2", None]


def test_answers_that_went_through_the_disk_are_still_all_or_nothing(quiz, monkeypatch):
    monkeypatch.setattr(reading, "CHUNK", 2)
    monkeypatch.setattr(importing, "IN_MEMORY_BYTES", 1)
    rows = [{"id": f"q{n}", "language": code, "answer": "ABC"[n]} for code in ("de", "en") for n in range(3)]
    with pytest.raises(LskError, match=r"b\.csv, line 2: it repeats `q2` in de of a\.csv, line 4"):
        add(quiz, write("a.csv", rows[:5]), write("b.csv", [rows[2] | {"answer": "A"}]))
    assert add(quiz, "a.csv", write("b.csv", rows[4:])).added == {"de": 3, "en": 3}
    assert said(quiz) == "AABBCC"


def test_an_error_value_in_a_short_reply_is_a_bad_row_that_can_be_skipped(lsk):
    Path("q.csv").write_text("id,question,answer\n1,Capital of France?,Paris\n2,Capital of Italy?,Rome\n")
    Path("a.csv").write_text("id,language,answer,reply\n1,en,Paris,Answer: Paris\n2,en,Rome,#NAME?\n")
    lsk("import", "q.csv", "--name", "capitals")
    done = lsk("import-answers", "a.csv", "--dataset", "capitals", "--model", "m", "--skip-bad")
    assert "Skipped 1 bad row" in done.err
    assert "Imported 1 answer" in done.out
