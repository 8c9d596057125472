import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from lsk_tui.errors import LskError
from lsk_tui.events import finish
from lsk_tui.records import Question, Wording
from lsk_tui.store import questions
from lsk_tui.workflows.data.importing import import_files, import_questions
from lsk_tui.workflows.data.stored import sample_ids
from tests.support.question_files import load, record, stored, write

EXACT = ("None", "NA", "007", "1/2", "5,000,000")


def german(number, **changes):
    return (
        record(number, language="de", question=f"Was ist {number}?", choices=["rot", "grün", "blau"])
        | changes
    )


@pytest.mark.parametrize(
    "choices",
    [
        dict(zip("ABCDE", EXACT, strict=True)),
        {f"Option {letter}": text for letter, text in zip("abcde", EXACT, strict=True)},
        {f"choice_{number}": text for number, text in reversed(list(enumerate(EXACT, 1)))},
        {f"choice{number}": text for number, text in enumerate((*EXACT, ""))},
        {"choices": '["None", "NA", "007", "1/2", "5,000,000"]'},
        {"options": "['None' 'NA' '007'\n '1/2' '5,000,000']"},
        {"choices": '{"B": "NA", "A": "None", "C": "007", "D": "1/2", "E": "5,000,000"}'},
    ],
)
def test_usual_columns_are_recognised_and_choices_survive_exactly(workspace, choices):
    load(workspace, write("quiz.csv", [{"Question": "Which?", **choices, "Label": "007"}]))
    [question] = stored(workspace).values()
    assert (question.question, question.choices, question.answer) == ("Which?", EXACT, "C")


def test_other_columns_can_be_mapped(workspace):
    write("quiz.csv", [{"Satz": "Which?", "Ja": "yes", "Nein": "no", "Lösung": "no", "id": "7"}])
    with pytest.raises(LskError, match=r"Its columns are: satz, ja, nein.*--column question=NAME"):
        load(workspace, "quiz.csv")
    with pytest.raises(LskError, match="has no column `loesung`"):
        load(workspace, "quiz.csv", columns=["question=Satz", "choices=Ja,Nein", "answer=Loesung"])
    load(workspace, "quiz.csv", columns=["question=Satz", "choices=Ja,Nein", "answer=Lösung"])
    assert (stored(workspace)["7"].choices, stored(workspace)["7"].answer) == (("yes", "no"), "B")


def test_a_passage_goes_before_its_questions_and_groups_them(workspace):
    load(workspace, write("quiz.jsonl", [record(n, passage="A tale.") for n in range(2)]))
    first, second = stored(workspace).values()
    assert (first.question, first.group) == ("A tale.\n\nWhat is item 0?", second.group)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"question": " "}, "the question is empty"),
        ({"choices": ["one"]}, "it has 1 choice; a question needs 2 to 10"),
        ({"choices": list("abcdefghijk")}, "it has 11 choices"),
        ({"choices": ["a", None, "c"]}, "choice B is empty"),
        ({"choices": "a or b"}, "`choices` is not a list"),
        ({"question": "x" * 50_001}, "the question or a choice is over the limit of 50,000"),
        ({"answer": ["A", "B"]}, "`answer` holds a list"),
        ({"language": "Elvish"}, "`Elvish` is not a language"),
        (
            {"id": "q1", "question": "What is item 1?", "answer": "A"},
            "it repeats `q1` of quiz.jsonl, line 1",
        ),
    ],
)
def test_a_bad_row_is_named_and_stops_everything_unless_skipped(workspace, changes, cause):
    write("quiz.jsonl", [record(1), record(2, **changes), record(3)])
    with pytest.raises(LskError, match=f"quiz.jsonl, line 2: {cause}"):
        load(workspace, "quiz.jsonl")
    assert questions.datasets(workspace.store) == []
    summary = load(workspace, "quiz.jsonl", skip_bad=True)
    assert list(stored(workspace)) == ["q1", "q3"]
    assert cause in "".join(summary.lines())


def test_importing_again_neither_duplicates_nor_overwrites(workspace):
    load(workspace, write("a.jsonl", [record(1), record(2, id=None), german(1)]))
    before = stored(workspace)
    again = load(workspace, write("b.parquet", [record(2, id=None), german(1), record(1)]))
    assert (again.added, again.known) == (0, 3)
    for change in (record(1, answer="A"), record(2, id=None, answer="A"), german(1, question="Wie?")):
        with pytest.raises(LskError, match="line 2: the dataset already has"):
            load(workspace, write("c.jsonl", [record(3), change]))
    assert stored(workspace) == before


def test_translations_of_other_questions_are_left_out_and_reported(workspace):
    english = [record(n, topic="maps" if n < 3 else "food") for n in range(7)]
    translated = [german(n, answer="A" if n in (0, 1, 3) else "grün") for n in range(6)]
    summary = load(
        workspace, write("a.jsonl", [*translated, german(6, choices=["a", "b"]), german(9), *english])
    )
    assert [key for key, question in stored(workspace).items() if question.translations] == ["q4", "q5"]
    assert summary.translations == {"de": 2}
    assert "Left out 1 de translation because most keys differ in `maps`: q2." in summary.lines()


def test_a_translation_file_can_follow_later_without_keys(workspace):
    write("de.csv", [{"id": "q1", "question": "Was?", "A": "rot", "B": "grün", "C": "blau"}])
    with pytest.raises(LskError, match="the answer is empty"):
        load(workspace, "de.csv", language="German")
    load(workspace, write("en.jsonl", [record(1)]))
    load(workspace, "de.csv", language="German")
    assert stored(workspace)["q1"].translations == {"de": Wording("Was?", ("rot", "grün", "blau"))}


def test_translations_without_ids_pair_by_order_only_when_the_counts_agree(workspace):
    rows = [record(1, id=None), record(2, id=None), german(1, id=None), german(2, id=None)]
    with pytest.raises(LskError, match="line 3: this de row has no id"):
        load(workspace, write("a.jsonl", [*rows[:2], rows[3]]))
    load(workspace, write("a.jsonl", rows))
    assert [q.translations["de"].question for q in stored(workspace).values()] == ["Was ist 1?", "Was ist 2?"]


def test_duplicate_choices_are_reported(workspace):
    rows = [german(n, language=None, choices=["ja", "ja" if n == 2 else "nein"]) for n in range(3)]
    report = "\n".join(load(workspace, write("a.jsonl", rows)).lines())
    assert "Duplicate choices in 1 question, kept as given: q2." in report


def test_a_split_column_counts_unless_it_is_the_same_everywhere(workspace):
    given = [record(n, split="test" if n < 30 else "train") for n in range(40)]
    assert load(workspace, write("a.jsonl", given)).test == 30
    assert 0 < load(workspace, write("b.jsonl", given[:30]), name="other").test < 15


def test_a_datasets_seed_cannot_change(workspace):
    load(workspace, write("a.jsonl", [record(1)]), seed=3, test_share=0.5)
    assert load(workspace, write("b.jsonl", [record(2)])).dataset.seed == 3
    with pytest.raises(LskError, match=r"seed 3 and test share 0\.5"):
        load(workspace, "b.jsonl", seed=4)


def test_a_folder_gives_its_question_files(workspace):
    write("set/a.jsonl", [record(1)])
    write("set/more/b.json", [record(2)])
    write("set/__MACOSX/c.jsonl", [record(3)])
    write("set/answers.csv", [{"id": "q1", "language": "en", "answer": "A"}])
    assert "Passed over 1 file without questions: set/answers.csv." in load(workspace, "set").lines()
    assert list(stored(workspace)) == ["q1", "q2"]


def test_the_store_is_free_at_every_pause_and_stopping_leaves_nothing(workspace):
    job = import_files(workspace, "quiz", [write("a.jsonl", [record(1)])])
    for _ in range(4):
        next(job)
        with closing(sqlite3.connect(workspace.store.path, timeout=0)) as other:
            other.execute("BEGIN IMMEDIATE")
    job.close()
    assert questions.datasets(workspace.store) == []


def test_two_imports_at_once_do_not_mix(workspace):
    job = import_files(workspace, "quiz", [write("a.jsonl", [record(1)])])
    for _ in range(3):
        next(job)
    load(workspace, write("b.jsonl", [record(1, answer="C")]))
    with pytest.raises(LskError, match="Another import changed `quiz`"):
        finish(job)
    assert stored(workspace)["q1"].answer == "C"


def test_made_questions_are_stored_with_translations_and_sampled_in_a_fixed_order(workspace):
    made = [
        Question(
            f"q{n}", f"Item {n}?", ("x", "y"), "A", translations={"ja": Wording(f"{n}は？", ("甲", "乙"))}
        )
        for n in range(30)
    ]
    dataset = finish(import_questions(workspace, "demo", made, format="demo")).dataset
    assert questions.ready_made_counts(workspace.store, dataset.id) == {"ja": 30}
    everything = sample_ids(workspace, dataset, None)
    assert sample_ids(workspace, dataset, 5) == everything[:5] != sorted(everything)[:5]
    assert sorted(everything) == sorted(questions.ids_by_key(workspace.store, dataset.id).values())
    assert [row.id for row in questions.by_ids(workspace.store, everything)] == everything


def test_a_missing_file_or_dataset_is_named(workspace):
    with pytest.raises(LskError, match=r"There is no file nowhere\.csv"):
        load(workspace, Path("nowhere.csv"))
    load(workspace, write("a.jsonl", [record(1)]))
    with pytest.raises(LskError, match=r"no dataset named `quizz`\. The store has: quiz"):
        questions.dataset(workspace.store, "quizz")
