import csv
import json
from datetime import date
from pathlib import Path

import openpyxl
import pytest

from lsk_tui.errors import LskError
from lsk_tui.events import finish
from lsk_tui.records import Question, Wording
from lsk_tui.store import questions, translations
from lsk_tui.workflows.data.importing import import_questions
from lsk_tui.workflows.translate import corrections
from lsk_tui.workflows.translate.corrections import TranslationFilter
from tests.support.argos import install
from tests.support.openai_server import serve

QUIZ = [
    Question("seat", "Which is white?", ("sofa", "couch"), "A"),
    Question("sum", "What is the number?", ("007", "1/2", "=1+1"), "B"),
    Question("dish", "Which food is red? [/b]\x1b[2J", ("his kimchi", "rice"), "A"),
]


@pytest.fixture
def quiz(workspace, lsk):
    install(workspace.settings)
    dataset = finish(import_questions(workspace, "quiz", QUIZ, format="table")).dataset
    assert "German: 3 questions to translate" in lsk("translate", "quiz", "-l", "en,de", "--dry-run").out
    done = lsk("translate", "quiz", "-l", "de")
    assert "German: 2 of 3 usable, 2 flagged, 3 new" in done.out
    assert "1 translation of 3 failed the checks" in done.err
    return dataset


@pytest.fixture
def exported(quiz, lsk):
    lsk("export", "translations", "quiz", "-o", "out.csv")
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["id"]: row for row in csv.DictReader(file)}


def save(rows, encoding="utf-8", **options):
    with Path("in.csv").open("w", encoding=encoding, errors="replace", newline="") as file:
        writer = csv.DictWriter(file, list(rows["sum"]), **options)
        writer.writeheader()
        writer.writerows(rows.values())
    return "import-corrections", "in.csv", "--dataset", "quiz"


def listed(lsk, *options):
    return json.loads(lsk("translations", "quiz", "--json", *options).out)


def test_listing_filters_pages_and_rates(quiz, lsk):
    def ids(*options):
        return [row["id"] for row in listed(lsk, *options)["translations"]]

    assert ids("--flagged") == ["seat", "dish"]
    assert ids("--unusable") == ids("--flag", "same-choices") == ["seat"]
    assert ids("--offset", 1, "--limit", 1) == ["sum"]
    assert listed(lsk, "--unusable")["rates"] == [
        {
            "language": "de",
            "total": 3,
            "flagged": 2,
            "unusable": 1,
            "flags": {"kept": 1, "same-choices": 1},
        }
    ]
    text = lsk("translations", "quiz", "--flagged").out
    assert "B  couch  [same-choices]" in text and "1 (33.3%)" in text
    assert "[/b]␛[2J" in text
    assert "same-choices" in lsk("translations", "quiz", "--flag", "typo", code=1).err


def test_the_latest_translator_is_listed_unless_another_is_named(quiz, lsk, workspace, monkeypatch):
    with serve() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        lsk("translate", "quiz", "-l", "de", "-t", "openai")
    assert listed(lsk)["translations"][0]["choice_a"] == "afos"
    old = listed(lsk, "-t", "argos")["translations"][0]
    assert old["choice_a"] == "Sofa"
    assert (
        corrections.count(
            workspace, quiz, TranslationFilter(unusable=True, versions={"de": old["translator"]})
        )
        == 1
    )


def test_an_edit_becomes_one_new_wording_once(exported, lsk, workspace):
    versions = {"de": exported["seat"]["translator"]}
    before = translations.in_use(workspace.store, versions, [1, 2, 3])
    assert exported["sum"]["choice_c"] == "'=1+1"
    exported["seat"]["choice_b"] = " Couch "
    result = lsk(*save(exported, "utf-16", delimiter=";"))
    assert "Stored 1 correction; 2 rows changed nothing" in result.out and "again" in result.err
    after = translations.in_use(workspace.store, versions, [1, 2, 3])
    (changed,) = (row for key, row in after.items() if row.id != before[key].id)
    assert (changed.choices, changed.usable, changed.flags) == (["Sofa", "Couch"], True, [])
    assert "Stored 0" in lsk(*save(exported)).out
    assert "Stored 0" in lsk("import-corrections", "out.csv", "--dataset", "quiz").out  # the stale export
    assert listed(lsk, "--unusable")["matching"] == 0


def test_what_a_spreadsheet_does_to_numbers_is_undone(exported, lsk):
    exported["sum"] |= dict.fromkeys(["english_a", "choice_a"], 7) | {"question": "Wie lautet die Zahl?"}
    exported["sum"] |= dict.fromkeys(["english_b", "choice_b"], date(2026, 1, 2))
    book = openpyxl.Workbook()
    book.active.append(list(exported["sum"]))
    book.active.append(list(exported["sum"].values()))
    book.save("in.xlsx")
    lsk("import-corrections", "in.xlsx", "--dataset", "quiz")
    row = listed(lsk)["translations"][1]
    assert [row[key] for key in ("question", "choice_a", "choice_b", "choice_c")] == [
        "Wie lautet die Zahl?",
        "007",
        "1/2",
        "=1+1",
    ]


def test_an_emptied_stamp_accepts_a_row_and_doubts_are_named(exported, lsk):
    exported["dish"] |= {"stamp": "", "choice_b": "Reis Reis Reis"}
    assert "line 4: words repeat" in lsk(*save(exported)).err
    assert [row["id"] for row in listed(lsk, "--flagged")["translations"]] == ["seat"]


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"id": "gone"}, "no question `gone`"),
        ({"id": "seat"}, "`english` is not the text"),
        ({"language": "xq"}, "not a language"),
        ({"choice_b": ""}, "choice B is empty"),
        ({"choice_c": "Brot"}, "3 choices"),
        ({"choice_b": "His Kimchi"}, "choices A and B are the same"),
        ({"choice_b": "ข้าว"}, "question marks"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_imported(exported, lsk, edit, cause):
    exported["seat"]["choice_b"] = "Couch"
    exported["dish"] |= edit
    message = lsk(*save(exported, "cp1252"), "--encoding", "cp1252", code=1).err
    assert "in.csv, line 4" in message and cause in message
    assert listed(lsk, "--unusable")["matching"] == 1


@pytest.mark.parametrize(
    ("text", "cause"), [("", "has no rows"), ("id,question\nsum,Was?\n", "no `language`")]
)
def test_another_kind_of_file_is_refused(quiz, lsk, text, cause):
    Path("in.csv").write_text(text)
    assert cause in lsk("import-corrections", "in.csv", "--dataset", "quiz", code=1).err


def test_the_newest_single_correction_wins(quiz, workspace):
    (seat,) = questions.by_ids(workspace.store, [1])
    with pytest.raises(LskError, match="question is empty"):
        corrections.correct(workspace, seat, "de", Wording(" ", ("Sofa", "Couch")))
    for choice in ("Liege", "Couch"):
        newest = corrections.correct(workspace, seat, "de", Wording("Was ist weiß?", ("Sofa", choice)))
    assert translations.in_use(workspace.store, {"de": "any"}, [1])[1, "de"].id == newest.id
    assert corrections.page(workspace, quiz, TranslationFilter())[0].parts()[2] == ("B", "couch", "Couch", ())
