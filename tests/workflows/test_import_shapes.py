"""Questions in the shapes of public datasets, with no options."""

from pathlib import Path

import pytest

from lsk_tui.errors import LskError
from tests.support.question_files import load, record, stored, write

ASKED = "Which one is a drink?"
DRINKS = ("sand", "tea", "rope")
LABELLED = [{"text": text, "label": label} for text, label in zip(DRINKS, "ABC", strict=True)]


def texts(workspace):
    return [(it.question, it.choices, it.answer) for it in stored(workspace).values()]


@pytest.mark.parametrize(
    "row",
    [
        {"choices": {"text": DRINKS, "label": ["1", "2", "3"]}, "answerKey": "2"},
        {"choices": LABELLED, "answerKey": "B"},
        {"question": {"stem": ASKED, "choices": LABELLED, "question_concept": "drink"}, "answerKey": "B"},
        {
            "choices": "{'text': array(['sand', 'tea', 'rope'], dtype=object), 'label': ['A', 'B', 'C']}",
            "key": "B",
        },
        {"options": ["(A)sand", "(B)tea", "(C)rope"], "answer": None, "label": ["B"]},
        {"options": ["A. sand", "B. tea", "C. rope"], "answer": "tea"},
        {"options": ["1) sand", "2) tea", "3) rope"], "answer": "2) tea"},
        {"options": "a ) sand , b ) tea , c ) rope", "correct": "b"},
        {"A": "A、sand", "B": "B、tea", "C": "C、rope", "answer": "B"},
        {"solution0": "sand", "solution1": "tea", "solution2": "rope", "label": 1},
    ],
)
def test_choices_in_any_shape(workspace, row):
    load(workspace, write("quiz.jsonl", [{"question": ASKED} | row]))
    assert texts(workspace) == [(ASKED, DRINKS, "B")]


def test_a_nested_question_brings_its_subject_and_language(workspace):
    question = {"stem": "Was trinkt man?", "choices": {"text": DRINKS, "label": [*"ABC"], "para": [""] * 3}}
    info = {"grade": 8, "subject": "Biology", "language": "German"}
    summary = load(workspace, write("a.parquet", [{"question": question, "answerKey": "B", "info": info}]))
    [it] = stored(workspace).values()
    assert (summary.dataset.language, it.topic, it.extra) == ("de", "Biology", {"grade": "8"})


def test_initials_are_no_labels(workspace):
    names = ["A. Lincoln", "B. Franklin", "C. Darwin"]
    load(workspace, write("a.jsonl", [record(1, choices=names), record(2), record(3)]))
    assert stored(workspace)["q1"].choices == tuple(names)


@pytest.mark.parametrize(
    "row",
    [
        {"Correct Answer": "tea", "Incorrect Answer 1": "sand", "Incorrect Answer 2": "rope"},
        {
            "distractor2": "rope",
            "distractor1": "sand",
            "correct_answer": "tea",
            "support": "Tea is a hot drink.",
        },
        {"correct_answer": "tea", "incorrect_answers": ["sand", "rope"]},
        {"Best Answer": "tea", "Correct Answers": "tea; chai", "Incorrect Answers": "sand; rope"},
        {"mc1_targets": {"choices": ["tea", "sand", "", "rope"], "labels": [1, 0, 0, 0]}},
        {"mc1_targets": {"tea": 1, "sand": 0, "rope": 0}},
        {"answers": [{"text": text, "correct": text == "tea"} for text in DRINKS]},
    ],
)
def test_a_key_that_is_always_in_one_place_gets_a_seeded_one(workspace, row):
    rows = [{"question": f"What is drink {n}?"} | row for n in range(20)]
    german = [it | {"question": f"Was ist {n}?", "language": "de"} for n, it in enumerate(rows)]
    assert load(workspace, write("a.jsonl", rows + german)).translations == {"de": 20}
    found = stored(workspace).values()
    assert {it.answer for it in found} == {*"ABC"}
    for it in found:
        assert (sorted(it.choices), it.choices["ABC".index(it.answer)]) == (sorted(DRINKS), "tea")
        assert it.translations["de"].choices == it.choices
    assert load(workspace, "a.jsonl").known == 40


def test_wrong_answers_beyond_the_ninth_are_cut(workspace):
    targets = {f"wrong {n}": 0 for n in range(12)} | {"tea": 1}
    summary = load(workspace, write("a.json", [{"question": ASKED, "mc1_targets": targets}]))
    [it] = stored(workspace).values()
    assert (len(it.choices), it.choices[it.wording.letters.index(it.answer)]) == (10, "tea")
    assert "first 9 wrong ones of 1 question" in "".join(summary.lines())


@pytest.mark.parametrize("separator", ",;\t")
def test_a_table_with_no_header(workspace, separator):
    rows = [
        ("Which blood type is rarest?", "A", "B", "O", "AB", "D"),
        ("Is |x|+|y|+|z| >= |0|?", "yes", "no", "A"),
    ]
    Path("blood_test.csv").write_text(
        "```csv\n" + "".join(separator.join(it) + "\n" for it in rows) + "```\n"
    )
    load(workspace, "blood_test.csv")
    assert texts(workspace) == [(row[0], row[1:-1], row[-1]) for row in rows]
    assert [(it.id, it.topic) for it in stored(workspace).values()][1] == ("blood/test/1", "blood")


@pytest.mark.parametrize("line", ["{n},Which is {n}?,x{n},y{n},A", "Which is {n}?,x{n},y{n},maps,A"])
def test_with_no_header_an_id_or_a_subject_is_not_taken_for_text(workspace, line):
    Path("a.csv").write_text("".join(line.format(n=n) + "\n" for n in range(4)))
    with pytest.raises(LskError, match="has no column for the question"):
        load(workspace, "a.csv")


def test_belebele_is_paired_by_passage_and_number(workspace):
    def row(number, dialect):
        choices = {f"mc_answer{n}": f"{text} {dialect}" for n, text in enumerate(DRINKS, 1)}
        place = {"link": "wiki/tea", "question_number": number, "dialect": dialect}
        return (
            {"flores_passage": "Tea.", "question": f"{number}?", "correct_answer_num": "2"} | choices | place
        )

    load(workspace, write("a.jsonl", [row(1, "eng_Latn"), row(2, "eng_Latn"), row(2, "deu_Latn")]))
    it = stored(workspace)["wiki/tea#2"]
    assert (it.question, it.answer, it.translations["de"].question) == ("Tea.\n\n2?", "B", "Tea.\n\n2?")


def test_xcopa_has_its_language_in_its_name(workspace):
    def copa(*premises):
        return [
            {"premise": it, "choice1": "x", "choice2": "y", "question": "cause", "label": 1}
            for it in premises
        ]

    load(workspace, write("val.en.jsonl", copa("The road was wet.", "The girl shut the window.")))
    italian = copa(
        "La strada davanti alla scuola era bagnata.", "La ragazza ha chiuso la finestra della cucina."
    )
    load(workspace, write("val.it.jsonl", italian))
    first = next(iter(stored(workspace).values()))
    assert (first.question, first.answer) == ("The road was wet.\n\nWhat was the cause?", "B")
    assert first.translations["it"].question.endswith("bagnata.\n\nQual è stata la causa?")
    assert load(workspace, write("it.jsonl", [record(1)]), name="support").dataset.language == "en"


def test_global_piqas_choices_are_put_in_one_order(workspace):
    def row(tag, own, english, label):
        choices = {f"solution{n}": it for n, it in enumerate(own)}
        choices |= {f"eng_solution{n}": it for n, it in enumerate(english)}
        return {
            "prompt": ASKED,
            **choices,
            "label": label,
            "language": tag,
            "example_id": f"parallel_ex07_{tag}",
        }

    german = row("deu_latn", ("Tee", "Seil", "Sand"), ("tea", "rope", "sand"), 0)
    load(workspace, write("a.tsv", [row("eng_latn", DRINKS, DRINKS, 1), german]))
    assert stored(workspace)["parallel_ex07"].translations["de"].choices == ("Sand", "Tee", "Seil")


def test_unrelated_questions_with_two_choices_are_not_paired(workspace):
    english = [record(n, choices=["x", "y"]) for n in range(20)]
    other = [it | {"language": "de", "answer": "AB"[n % 2]} for n, it in enumerate(english)]
    assert load(workspace, write("a.jsonl", english + other)).translations == {}


def told(column, *, first=False):
    extras = [{column: f"Ada walked to shop {n} and bought some bread."} for n in range(3)]
    return [it | record(n) if first else record(n) | it for n, it in enumerate(extras)]


@pytest.mark.parametrize("column", ["article", "Reading Passage", "story"])
def test_a_passage_under_another_name_is_used(workspace, column):
    load(workspace, write("a.jsonl", told(column)))
    assert stored(workspace)["q0"].question.startswith("Ada walked")


@pytest.mark.parametrize(
    "rows",
    [
        told("text"),
        told("source_passage"),
        told("blurb", first=True),
        [*map(record, range(3, 30)), *told("story")],
    ],
)
def test_a_column_that_may_be_part_of_the_question_stops_the_import(workspace, rows):
    with pytest.raises(LskError, match=r"looks like part of the question.*--column context=\w"):
        load(workspace, write("a.jsonl", rows))
    assert load(workspace, "a.jsonl", columns=["context="]).added == len(rows)


@pytest.mark.parametrize("column", ["explanation", "question_de", "trivia"])
def test_other_columns_are_named(workspace, column):
    assert (
        f"Columns not used in the questions: {column}."
        in load(workspace, write("a.csv", told(column))).lines()
    )


@pytest.mark.parametrize(("name", "error"), [("a.xlsx", "#DIV/0!"), ("a.csv", "#N/A"), ("a.csv", "#WERT!")])
def test_a_spreadsheets_error_value_is_a_bad_row(workspace, name, error):
    rows = [
        {"question": it, "A": "1", "B": error, "answer": "A"}
        for it in ("Half of 2?", "What does Excel show?")
    ]
    with pytest.raises(LskError, match=rf"(?s)1 row is bad.* 2: `{error}` is a spreadsheet's error value"):
        load(workspace, write(name, rows))
