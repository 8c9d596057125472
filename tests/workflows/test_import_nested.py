"""Short-answer sets in the shapes in which they are published, and --column on nested data."""

import gzip
import json
import re
from pathlib import Path

import pytest

from lsk_tui.errors import LskError
from lsk_tui.records import Wording
from tests.support.question_files import load, record, stored, write

ASKED, GERMAN = "Which season follows summer?", "Welche Jahreszeit folgt auf den Sommer?"


def only(workspace):
    [question] = stored(workspace).values()
    return question


@pytest.mark.parametrize(
    "row",
    [
        {"answer": "autumn", "aliases": ["autumn", "fall"]},
        {"Answer": {"Aliases": ["fall"], "NormalizedValue": "x", "Type": "Free", "Value": "autumn"}},
        {
            "answer": {
                "answer": [{"name": "Q1", "label": {"en": "autumn", "de": "Herbst"}}],
                "mention": "fall",
            }
        },
        {"answers": {"text": ["autumn", "fall"], "answer_start": [3, 9]}},
        {"answers": [{"text": "autumn", "answer_start": 3}, {"text": "fall", "answer_start": 9}]},
        {"answers": [{"type": "entity", "text": "autumn", "aliases": ["fall"]}]},
        {"obj": "autumn", "subj": "summer", "possible_answers": '["autumn", "fall"]'},
        {"target": "It must be autumn.", "targets": ["autumn", "fall"]},
    ],
)
def test_accepted_answers_in_any_shape(workspace, row):
    load(workspace, write("a.jsonl", [{"question": ASKED} | row]))
    assert (only(workspace).question, only(workspace).accepted) == (ASKED, ("autumn", "fall"))


@pytest.mark.parametrize(
    ("row", "result"),
    [
        ({"answer": "They hold 7*6=<<7*6=42>>42 pens.\nThat is 47 in all.\n#### 47"}, "47"),
        ({"solution": r"Half of \boxed{1} is $\boxed{\frac{1}{2}}$."}, r"\frac{1}{2}"),
        ({"answer": "There are 5; 6 more come. The answer is 1.5."}, "1.5"),
        ({"answer": "Es sind 5 und 6. Die Antwort lautet 11.", "answer_number": 11}, "11"),
        ({"answer": None, "answer_number": 0}, "0"),
    ],
)
def test_a_worked_solution_gives_its_result(workspace, row, result):
    load(workspace, write("a.jsonl", [{"question": "How many are there?"} | row]))
    assert only(workspace).accepted == (result,)


def test_working_without_a_result_is_refused_and_skipping_is_not_suggested(workspace):
    write("a.jsonl", [{"question": "How many?", "answer": "The packs hold 42 pens.\nThat makes 47 pens."}])
    with pytest.raises(LskError, match=r"(?s)worked solution.*Correct the file\.$"):
        load(workspace, "a.jsonl")


@pytest.mark.parametrize(
    "row",
    [
        {
            "question": GERMAN,
            "answer": "Herbst",
            "en_q": ASKED,
            "en_a": "fall",
            "de_q": GERMAN,
            "de_a": "Herbst",
        },
        {"question": ASKED, "answer": "fall", "question_de": GERMAN, "answer_de": "Herbst", "question_no": 1},
        {"English question": ASKED, "English answer": "fall", "Frage (de)": GERMAN, "Antwort (de)": "Herbst"},
        {
            "question": ASKED,
            "answer": "fall",
            "translations": {"de": {"question": GERMAN, "answer": "Herbst"}},
        },
        {
            "question": ASKED,
            "translations": {"de": GERMAN},
            "answer": {"label": {"en": "fall", "de": "Herbst"}},
        },
        {"question": {"en": ASKED, "de": GERMAN, "fr": ""}, "answer": {"en": "fall", "de": "Herbst"}},
        {
            "query": ASKED,
            "queries": {"de": GERMAN, "en": ASKED},
            "answers": {"de": [{"text": "Herbst"}], "en": [{"type": "entity", "text": "fall"}]},
        },
    ],
)
def test_several_languages_in_one_row(workspace, row):
    load(workspace, write("a.jsonl", [row]))
    assert only(workspace).wording == Wording(ASKED, (), ("fall",))
    assert only(workspace).translations == {"de": Wording(GERMAN, (), ("Herbst",))}
    assert load(workspace, "a.jsonl").known == 2


def test_a_translations_choices_stay_beside_the_originals(workspace):
    german = {"question": GERMAN, "answer": "Herbst", "distractor1": "Winter", "distractor2": "Mai"}
    english = {"question_en": ASKED, "answer_en": "fall", "distractor1_en": "winter", "distractor2_en": "May"}
    load(workspace, write("a.csv", [german | english]), language="de")
    pairs = zip(only(workspace).choices, only(workspace).translations["de"].choices, strict=True)
    assert dict(pairs) == {"fall": "Herbst", "winter": "Winter", "May": "Mai"}


def test_questions_inside_passages_get_them_and_unanswerable_ones_are_left_out(workspace):
    answered = {"id": "s1", "question": ASKED, "answers": [{"text": "fall", "answer_start": 0}]}
    paragraph = {
        "context": "Fall is next.",
        "qas": [answered, {"id": "s2", "question": "Why?", "answers": []}],
    }
    text = json.dumps({"data": [{"title": "Seasons", "paragraphs": [paragraph]}], "version": "2"})
    Path("set").mkdir()
    Path("set/a.json.gz").write_bytes(gzip.compress(text.encode()))
    assert "Left out 1 question to which the files give no agreed answer." in load(workspace, "set").lines()
    assert (only(workspace).id, only(workspace).question) == ("s1", f"Fall is next.\n\n{ASKED}")
    Path("cut.json.gz").write_bytes(gzip.compress(text.encode())[:-20])
    with pytest.raises(LskError, match="not a readable gzip file"):
        load(workspace, "cut.json.gz")


def test_files_without_a_header_are_paired_and_keep_their_numbers_values(workspace):
    Path("sums_en.tsv").write_text("Ann has 2,000, and Bo, 125. How many is that?\t2,125\n")
    Path("sums_de.tsv").write_text(
        "Ann hat 2000 Murmeln, und Bo hat 125. Wie viele haben die beiden Kinder am Ende zusammen?\t2,125\n"
    )
    load(workspace, "sums_en.tsv", "sums_de.tsv")
    assert (only(workspace).accepted, only(workspace).translations["de"].accepted) == (("2,125",), ("2125",))


@pytest.mark.parametrize(
    ("name", "country", "code"),
    [
        ("Tamil_SriLanka", "Sri Lanka", "ta"),
        ("Mandarin_Taiwan", "Taiwan", "zh-Hant"),
        ("West_Java", "West Java", "su"),
    ],
)
def test_blends_files_name_their_region_and_language(workspace, name, country, code):
    annotations = [{"answers": ["x"], "en_answers": ["fall"]}]
    load(
        workspace,
        write(
            f"{name}_data.json",
            [{"ID": "1", "question": "?", "en_question": ASKED, "annotations": annotations}],
        ),
    )
    assert (only(workspace).country, [*only(workspace).translations]) == (country, [code])


def test_column_takes_paths_and_several_columns(workspace):
    row = {
        "set": "s",
        "n": 1,
        "turns": [{"say": "Think."}, {"say": ASKED}],
        "answer": {"main": "fall", "more": ["autumn"]},
    }
    write("a.jsonl", [row])
    with pytest.raises(LskError, match=r"turns\.say, answer\.main, answer\.more"):
        load(workspace, "a.jsonl")
    with pytest.raises(LskError, match="has no column `answer_less`"):
        load(workspace, "a.jsonl", columns=["question=turns.1.say", "accepted=answer.main,answer.less"])
    load(
        workspace,
        "a.jsonl",
        columns=["id=set,n", "question=turns.0.say,turns[1].say", "accepted=answer.main,answer.more"],
    )
    assert (only(workspace).id, only(workspace).wording) == (
        "s/1",
        Wording(f"Think.\n\n{ASKED}", (), ("fall", "autumn")),
    )


def test_a_path_through_a_list_gives_a_question_for_each_item(workspace):
    write(
        "a.jsonl", [{"topic": "sums", "items": [{"ask": f"What is {n} + 10?", "is": n + 10} for n in (1, 2)]}]
    )
    load(workspace, "a.jsonl", columns=["question=items.ask", "answer=items.is"])
    assert [(it.topic, it.accepted) for it in stored(workspace).values()] == [
        ("sums", ("11",)),
        ("sums", ("12",)),
    ]


@pytest.mark.parametrize(
    ("row", "option"),
    [
        ({"question": ASKED, "answers": [{"text": "fall"}, {"text": "autumn"}]}, "accepted=answers"),
        (record(1, story=["Ada walked to the shop.", "She bought some bread there."]), "context=story"),
    ],
)
def test_the_option_that_an_error_suggests_works(workspace, row, option):
    with pytest.raises(LskError, match=re.escape(f"--column {option}")):
        load(workspace, write("a.jsonl", [row]))
    assert load(workspace, "a.jsonl", columns=[option]).added == 1


def test_a_corrected_key_is_named_when_the_original_is_imported_again(workspace):
    load(workspace, write("a.jsonl", [record(1)]))
    with pytest.raises(LskError, match="`lsk grade --key` has corrected the key"):
        load(workspace, write("b.jsonl", [record(1, answer="A")]))


def test_with_no_header_a_first_question_without_an_answer_is_not_taken_for_a_title(workspace):
    Path("a.tsv").write_text("How many is 1 and 1?\t\nHow many is 2 and 2?\t4\n")
    with pytest.raises(LskError, match="line 1: the answer is empty"):
        load(workspace, "a.tsv")


def test_skipping_is_not_suggested_where_rows_are_paired_by_their_order(workspace):
    rows = [record(n, id=None, language=code) for code in ("en", "de") for n in range(2)]
    rows[0]["question"] = ""
    with pytest.raises(LskError, match=r"(?s)the question is empty.*Correct the file\.$"):
        load(workspace, write("a.jsonl", rows))
