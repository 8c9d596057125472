import bz2
from pathlib import Path

import pytest

from lsk_tui.datasets.tables import reading, rows
from lsk_tui.errors import LskError

KNOWN = {"question", "option_a", "answer"}
CLEAN = 'question,option_a,answer\n"Café, or tea?",007,A\nWhy?,"5,000,000",B\n'
XLS = bytes.fromhex("d0cf11e0a1b11ae1").ljust(512) + bytes.fromhex("0908100000060500") * 2
CELLS = [["Café, or tea?", "007", "A"], ["Why?", "5,000,000", "B"]]


def read(content, name="file.csv", known=KNOWN, **options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(reading.read_rows(Path(name), known, **options))


def texts(found):
    return [[row.text(key) for key in ("question", "option_a", "answer")] for row in found]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "question\toption_a\tanswer\r\nCafé, or tea?\t007\tA\r\nWhy?\t5,000,000\tB\r\n".encode("utf-16"),
        "sep=;\nquestion;option_a;answer\nCafé, or tea?;007;A\nWhy?;5,000,000;B\n",
        "BMW quiz\n" + CLEAN,
        "My quiz, draft, 2, of, many\n\n,,\n" + CLEAN.replace("A\n", "A\n,,\n\n") + " , ,\n",
        CLEAN.replace("question,option_a,answer", " QUESTION , Option A,Answer:"),
        CLEAN.replace("option_a", "optionA").replace("\nWhy?,", "\nquestion,optionA,answer\n Why? , "),
    ],
)
def test_files_as_people_save_them_give_the_same_cells(content):
    assert texts(read(content)) == CELLS


def test_a_title_is_passed_over_even_when_no_name_is_known():
    assert texts(read("My quiz\n" + CLEAN, known=())) == CELLS


def test_rows_are_named_by_the_line_on_which_they_start():
    found = read('Title\nquestion,answer\n"two\nlines",A\n\nnext,B\n')
    assert [row.where for row in found] == ["file.csv, line 3", "file.csv, line 6"]


def test_an_old_encoding_is_named_not_guessed():
    with pytest.raises(LskError, match=r"line 2 is not utf-8 text.*--encoding cp1252"):
        read(CLEAN.encode("cp1252"))
    assert texts(read(CLEAN.encode("cp1252"), encoding="cp1252")) == CELLS
    assert texts(read(CLEAN.encode("utf-16"), encoding="cp1252")) == CELLS


@pytest.mark.parametrize(
    "content",
    [
        '[{"Question": "Why?", "option_a": 1.50, "answer": 0}]',
        '{"title": "Quiz", "questions": [{"question": "Why?", "option_a": 1.50, "answer": 0}]}',
        '\n{"title": "Quiz",\n"questions": [{"question": "Why?", "option_a": 1.50, "answer": 0}]}',
        '{\n"question": "Why?",\n"option_a": 1.50, "answer": 0\n}',
        '\n{"question": "Why?", "option_a": 1.50, "answer": 0}\n\n',
    ],
)
def test_json_in_any_wrapping_keeps_numbers_as_written(content):
    assert texts(read(content, "file.json")) == [["Why?", "1.50", "0"]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", CLEAN + 'Open "quote,"never closed,A\nNext,1,B\n', "line 4: a quote is unclosed"),
        ("a.csv", CLEAN + "Who, me?,1,A\n", "line 4: it has more cells than the header's 3"),
        ("a.csv", "question,answer,Answer\nWhy?,A,B\n", "2 columns are named `answer`"),
        ("a.csv", CLEAN.encode("utf-16")[:-1], "is not utf-16 text"),
        ("a.jsonl", '{"question": "a"}\n{"question": \n', "line 2: it is not valid JSON"),
        ("a.jsonl", '{"question": "a"}\n7\n', "line 2: it is not an object"),
        ("a.json", '[{"question": "a"}, {"question"', "line 1: it is not valid JSON"),
        ("a.json", '[\n{"question": "a"},\n{"question":\n"b"}\n', "line 5: it is not valid JSON"),
        ("a.json", '[{"question": "é"}]'.encode("cp1252"), "is not utf-8 text"),
        pytest.param("a.json", "[" * 5000, "too deep a value", id="nested"),
        ("a.json", '[{"answer": "A", "Answer": "B"}]', "two of its fields have the same name"),
        ("a.parquet", CLEAN, "not a readable Parquet file"),
        ("a.xlsx", CLEAN, "not a readable workbook"),
        pytest.param("a.xls", XLS, "xls format.*Save it as CSV", id="xls"),
        ("a.csv", bz2.compress(CLEAN.encode()), "bz2 format"),
    ],
)
def test_a_malformed_file_is_refused_with_its_cause(name, content, message):
    with pytest.raises(LskError, match=message):
        read(content, name)


def test_a_bad_row_can_be_kept_for_the_caller_to_judge():
    found = read('{"question": "a"}\nnonsense\n{"question": "b"}\n', "a.jsonl", keep_bad=True)
    assert [bool(row.problem) for row in found] == [False, True, False]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_streamed_array_gives_the_same_rows_and_names_a_bad_record(monkeypatch, encoding):
    array = "[" + ",".join(f'{{"question": "{n}{"é" * 999}", "option_a": 1.50}}' for n in range(90)) + "]"
    whole = read(array, "a.json")
    monkeypatch.setattr(reading, "STREAMED_BYTES", 0)
    streamed = read(array.encode(encoding), "a.json")
    assert (streamed, texts(streamed)) == (whole, texts(whole))
    with pytest.raises(LskError, match="record 90: it is not valid JSON"):
        read(array[:-9].encode(encoding), "a.json")
    with pytest.raises(LskError, match="is not utf-8 text"):
        read(array.encode("cp1252"), "a.json")


def test_half_a_character_is_a_bad_cell():
    [row] = read('{"question": "\\ud83d"}\n{}', "a.jsonl")[:1]
    with pytest.raises(LskError, match="line 1: `question` holds half of a Unicode character"):
        row.text("question")


def test_files_and_lines_over_the_limits_are_refused():
    with pytest.raises(LskError, match="line 2 is over the limit of 2,000,000"):
        read("question,answer\n" + "x" * (reading.MAX_LINE_CHARACTERS + 1))
    with Path("huge.csv").open("wb") as file:
        file.truncate(rows.MAX_FILE_BYTES + 1)
    with pytest.raises(LskError, match="larger than the limit of 1 GB"):
        next(reading.read_rows(Path("huge.csv")))
