import json
from pathlib import Path

import pytest
from sqlmodel import select

from lsk_tui.events import Progress, finish
from lsk_tui.records import Question, Wording
from lsk_tui.store import questions, recorded, runs
from lsk_tui.store.tables import AnswerRow, QuestionRow, ReplyRow
from lsk_tui.workflows.data.importing import import_questions
from lsk_tui.workflows.data.recorded.importing import import_answers
from tests.support import study
from tests.support.engines import sql

GERMAN = "Die meisten Familien in diesem Land trinken am Morgen lieber Tee als Kaffee."


@pytest.fixture
def quiz(workspace):
    german = {"de": Wording("Was trinkt man?", ("Kaffee", "Tee", "Milch"))}
    choices = ("coffee", "tea", "milk")
    made = [Question(f"q{n}", f"What is drink {n}?", choices, "B", translations=german) for n in range(1, 4)]
    finish(import_questions(workspace, "quiz", made, format="table"))
    return workspace


@pytest.fixture
def add(lsk):
    def run(name, content, *options, code=0, dataset="quiz"):
        text = content if isinstance(content, str) else "".join(json.dumps(row) + "\n" for row in content)
        Path(name).write_text(text, encoding="utf-8")
        return lsk("import-answers", name, "--dataset", dataset, "--model", "m", *options, code=code)

    return run


def cells(workspace, run_id=1):
    query = select(QuestionRow.key, AnswerRow).join(AnswerRow).where(AnswerRow.run_id == run_id)
    with workspace.store.read() as session:
        return {(key, cell.language): cell for key, cell in session.exec(query)}


def letters(workspace, run_id=1):
    return {place: cell.letter for place, cell in cells(workspace, run_id).items()}


def test_a_table_of_letters_in_any_language_code(quiz, add):
    outcome = add("a.csv", "ID;Language;Answer\nq1;EN;b\nq1;de-DE;Tee\nq1;heb_Hebr;\nq2;zh-TW;(C)\nq2;en;F\n")
    assert letters(quiz) == {
        **{("q1", "en"): "B", ("q1", "de"): "B", ("q1", "he"): None},
        **{("q2", "zh-Hant"): "C", ("q2", "en"): None},
    }
    assert {place for place, cell in cells(quiz).items() if cell.correct} == {("q1", "de"), ("q1", "en")}
    run = runs.get(quiz.store, 1)
    assert (run.source, run.readout, run.model, run.model_id) == ("imported", "recorded", "m", "m")
    assert (run.status, run.planned, run.reasoning) == ("done", 2, False)
    assert run.languages == ["en", "de", "he", "zh-Hant"]
    assert "3 cells missing" in outcome.out
    assert "`F` in a.csv, line 6" in outcome.err


def test_reasoning_is_parsed_only_where_there_is_no_answer_field(quiz, add):
    rows = [
        {"id": "q1", "language": "de", "reasoning": f"{GERMAN}\nAntwort: Tee"},
        {"id": "q2", "language": "de", "reasoning": "Antwort: B", "answer": ""},
        {"id": "q3", "language": "de", "reasoning": "Antwort: B", "answer": "A"},
        {"id": "q1", "language": "en", "reasoning": "no idea"},
    ]
    add("a.jsonl", rows)
    found = cells(quiz)
    assert [(found[key, "de"].letter, found[key, "de"].written) for key in ("q1", "q2", "q3")] == [
        *[("B", "B"), (None, "B"), ("A", "B")]
    ]
    assert (found["q1", "de"].written_in, found["q1", "en"].letter) == ("de", None)
    assert found["q1", "de"].wording_id is not None
    assert runs.get(quiz.store, 1).reasoning
    with quiz.store.read() as session:
        assert session.get(ReplyRow, found["q1", "de"].reply_id).text == rows[0]["reasoning"]


def test_importing_again_extends_and_never_overwrites_unasked(quiz, add):
    add("a.csv", "id,language,answer\nq1,en,A\nq1,en,A\n")
    first = cells(quiz)["q1", "en"].id
    assert "Already there: 1." in add("b.csv", "id,language,answer\nq1,en,A\nq2,fr,B\n").out
    assert cells(quiz)["q1", "en"].id == first
    changed = "id,language,answer\nq3,en,B\nq1,en,C\n"
    assert "c.csv, line 3: m already has another answer to `q1` in en" in add("c.csv", changed, code=1).err
    assert letters(quiz) == {("q1", "en"): "A", ("q2", "fr"): "B"}
    assert "Replaced: 1." in add("c.csv", changed, "--replace").out
    assert letters(quiz) == {("q1", "en"): "C", ("q2", "fr"): "B", ("q3", "en"): "B"}
    assert [(run.planned, run.languages) for run in runs.listed(quiz.store)] == [(3, ["en", "fr"])]


def test_a_label_may_have_a_run_with_reasoning_and_one_without(quiz, add):
    add("a.csv", "id,answer\nq1,A\n", "--language", "German", "--reasoning")
    add("b.csv", "id,reasoning\nq1,B\n", "--language", "de", "--no-reasoning")
    assert [(run.id, run.reasoning) for run in runs.listed(quiz.store)] == [(2, False), (1, True)]
    assert (letters(quiz, 1), letters(quiz, 2)) == ({("q1", "de"): "A"}, {("q1", "de"): "B"})


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("q9,en,A", "the dataset has no question `q9`"),
        (",en,A", "the id is empty"),
        ("q2,,A", "the language is empty"),
        ("q2,Elvish,A", "`Elvish` is not a language"),
        ("q2,en,1", "the answer 1 could count from 0 or from 1"),
        ("q1,en,C", "it repeats `q1` in en of a.csv, line 2 with another answer"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_stored(quiz, add, row, cause):
    content = f"id,language,answer\nq1,en,B\n{row}\n"
    assert f"a.csv, line 3: {cause}" in add("a.csv", content, code=1).err
    assert runs.listed(quiz.store) == []
    assert "Skipped 1 bad row" in add("a.csv", content, "--skip-bad").err
    assert letters(quiz) == {("q1", "en"): "B"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,language,guess\nq1,en,B\n", "has no answer or reasoning"),
        ("id,answer\nq1,B\n", "has no language"),
        ("id,question,A,B,answer\nq1,Why?,x,y,B\n", "Use `lsk import`"),
        ("id,language,answer\n", "no answers in a.csv"),
        ("id,language,answer\nq1,en,True\nq2,en,False\n", "Most answers name no choice"),
    ],
)
def test_files_of_another_kind(quiz, add, content, message):
    assert message in add("a.csv", content, code=1).err


def test_stopping_while_it_stores_leaves_nothing(quiz):
    Path("a.csv").write_text("id,language,answer\nq1,en,B\n")
    job = import_answers(quiz, "quiz", "m", [Path("a.csv")])
    next(event for event in job if isinstance(event, Progress) and event.task == "Checking")
    job.close()
    assert runs.listed(quiz.store) == []
    run = finish(import_answers(quiz, "quiz", "m", [Path("a.csv")])).run
    cell = recorded.RecordedCell("q2", False, recorded.Cell(0, 0, "en", letter="A"), None)

    def stop(done):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        recorded.add(quiz.store, run, [cell], 1, stop)
    assert letters(quiz) == {("q1", "en"): "B"}


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
def test_exported_traces_import_as_they_were(quiz, add, lsk, suffix):
    details = {"prompt": "Q?\n", "tokens": 7, "truncated": True, "probabilities": {"A": 0.25, "B": 0.75}}
    rows = [
        {"id": "q1", "language": "en", "answer": "B", "reasoning": "=1+1, so tea", **details},
        {"id": "q1", "language": "de", "answer": None, "missing": "untranslated"},
    ]
    add("a.jsonl", rows)
    lsk("export", "traces", "quiz", "--model", "m", "--output", f"out.{suffix}")
    lsk("import-answers", f"out.{suffix}", "--dataset", "quiz", "--model", "copy")
    copy = cells(quiz, 2)
    assert (copy["q1", "en"].probability, copy["q1", "en"].tokens, copy["q1", "en"].truncated) == (
        0.75,
        7,
        True,
    )
    assert cells(quiz)["q1", "de"].missing == "untranslated"
    before, after = (json.loads(lsk("export", "traces", "quiz", "-m", it).out) for it in ("m", "copy"))
    assert after["reasoning"] == "=1+1, so tea"
    assert after | {"prompt": "Q?\n"} == before  # CSV drops the white space around a cell


def generated(number, question, choices, key, reply):
    doc = {"sample_id": f"s{number}", "subject": f"t{number}", "question": question, "answer": key}
    doc |= {f"option_{letter}": choice for letter, choice in zip("abc", choices, strict=True)}
    arguments = {"gen_args_0": {"arg_0": f"{question}\nAnswer:", "arg_1": {"until": ["</s>"]}}}
    return {
        "doc_id": number,
        "doc": doc,
        "target": key,
        "arguments": arguments,
        "resps": [[reply]],
        "exact_match": 0.0,
    }


def scored(number, doc, target, scores):
    arguments = {
        f"gen_args_{n}": {"arg_0": "Pick one:", "arg_1": f" {text}"} for n, text in enumerate(scores)
    }
    responses = [[[str(score), "False"]] for score in scores.values()]
    return {"doc_id": number, "doc": doc, "target": target, "arguments": arguments, "resps": responses}


def test_generative_logs_make_the_dataset(workspace, add):
    english = [
        generated(n, f"Drink {n}?", ("coffee", "tea", "milk"), "B", "The answer is B.") for n in (0, 1)
    ]
    german = [
        generated(0, "Getränk?", ("Kaffee", "Tee", "Milch"), "B", "Antwort: Milch"),
        generated(1, "Etwas anderes?", ("x", "y", "z"), "A", "Antwort: A"),
    ]
    name = "samples_drinks_{}_hot_2025-01-02T03-04-05.678.jsonl"
    add(name.format("en"), english + english)  # once for each of a task's filters
    assert "the key differs from the English one: s1" in add(name.format("de"), german).err
    assert letters(workspace) == {("s0", "en"): "B", ("s1", "en"): "B", ("s0", "de"): "C"}
    assert cells(workspace)["s0", "de"].wording_id is not None
    first, _ = questions.everything(workspace.store, 1)
    assert (first.question, first.answer, first.translations["de"].choices[1]) == ("Drink 0?", "B", "Tee")
    assert "Already there: 1." in add(name.format("de"), german).out
    assert "--language" in add("samples_drinks.jsonl", german, code=1).err
    english[0]["target"] = "A"
    assert (
        "line 1: the dataset's `s0` has other choices or another key" in add("en.jsonl", english, code=1).err
    )


def test_log_likelihood_logs(workspace, add):
    doc = {"question": "Which is a drink?", "choices": ["stone", "tea"]}
    story = {"premise": "It rained.", "question": "effect", "choice1": "wet", "choice2": "dry"}
    add(
        "samples_pick_en.jsonl",
        [scored(0, doc, "1", {"A": -2.0, "B": -1.0}), scored(1, story, "0", {"wet": -3.5, "dry": -3.5})],
    )
    add("samples_pick_swh_Latn.jsonl", [scored(0, doc, "1", {"A": -0.5, "B": -900.0})])
    assert letters(workspace) == {("pick/0", "en"): "B", ("pick/1", "en"): None, ("pick/0", "sw"): "A"}
    assert cells(workspace)["pick/0", "en"].probability == pytest.approx(0.7311, abs=1e-4)
    assert [(it.question, it.answer) for it in questions.everything(workspace.store, 1)] == [
        *[("Which is a drink?", "B"), ("Pick one:", "A")]
    ]
    assert not runs.get(workspace.store, 1).reasoning


def test_belebele_rows_are_matched_by_passage_and_not_by_order(workspace, add):
    def row(place, number, dialect, best):
        doc = {
            "link": "wiki/tea",
            "question_number": number,
            "flores_passage": "Tea is hot.",
            "dialect": dialect,
        }
        doc |= {"question": f"Why {number}?", "mc_answer1": "yes", "mc_answer2": "no"}
        return scored(place, doc, "0", {letter: -1 - (letter != best) for letter in "AB"})

    add("log.jsonl", [row(0, 1, "eng_Latn", "A"), row(1, 2, "eng_Latn", "A"), row(0, 2, "tha_Thai", "B")])
    assert letters(workspace)["wiki/tea#2", "th"] == "B"


def test_the_recorded_logs(workspace, lsk, shared_data):
    lsk("import-answers", shared_data / "lm-eval", "--dataset", "medical", "--model", "qwen")
    found = cells(workspace)
    assert runs.get(workspace.store, 1).languages == ["en", "ja", "zh"]
    assert len(found) == 90
    assert sum(cell.correct for cell in found.values()) > 55


def test_an_exported_trace_keeps_what_was_read_from_its_reply(lsk, workspace):
    study.fill(workspace.store, 6, ("en", "zh"))
    lsk("export", "traces", "customs", "-o", "traces.csv")
    lsk("import-answers", "traces.csv", "--dataset", "customs", "-m", "copy")
    query = "SELECT letter, written, written_in FROM answer WHERE run_id = ? ORDER BY question_id, language"
    assert sql(query, 2) == sql(query, 1)
