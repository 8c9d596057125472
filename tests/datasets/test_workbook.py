import zipfile
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest

from lsk_tui.datasets.tables.reading import read_rows
from lsk_tui.datasets.tables.workbook import shown
from lsk_tui.errors import LskError

KNOWN = {"question", "a", "b", "answer"}


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (5000000, "#,##0", "5,000,000"),
        (7, "000", "007"),
        (0.5, "# ?/?", "1/2"),
        (1.25, "# ??/??", "1 1/4"),
        (0.07, "0%", "7%"),
        (0.125, "0.0%", "12.5%"),
        (-1234.5, '"$"#,##0.00_);[Red]\\("$"#,##0.00\\)', "-$1,234.50"),
        (3, "#,##0\\ [$€-407]", "3 €"),
        (0.1 + 0.2, "General", "0.3"),
        (1990.0, "General", "1990"),
        (True, "General", "TRUE"),
        (datetime(2024, 1, 2), "yyyy\\-mm\\-dd", "2024-01-02"),
    ],
)
def test_a_number_is_read_as_the_sheet_shows_it(value, number_format, text):
    assert shown(value, number_format) == text


def test_a_fraction_that_excel_took_for_a_date_is_a_bad_cell():
    book = openpyxl.Workbook()
    book.active.append(["question", "A"])
    book.active.append(["Half?", datetime(2024, 1, 2)])
    book.active["B2"].number_format = "d-mmm"
    book.save("quiz.xlsx")
    [row] = read_rows(Path("quiz.xlsx"), KNOWN)
    with pytest.raises(LskError, match="row 2: `a` was saved as a date"):
        row.text("a")


def test_every_visible_sheet_of_questions_is_read_and_no_other():
    book = openpyxl.Workbook()
    book.active.append(["How to fill this in", "Ask Ada"])
    book.active.append(["Then", "save"])
    for title in ("Food", "Sport", "Draft"):
        sheet = book.create_sheet(title)
        for row in ([title], [], ["Question", "A", "B", "Answer"], [f"{title}?", 1, 2, "A"]):
            sheet.append(row)
    book["Draft"].sheet_state = "hidden"
    book.save("quiz.xlsx")
    assert [(row.where, row.text("question")) for row in read_rows(Path("quiz.xlsx"), KNOWN)] == [
        ("quiz.xlsx, sheet Food, row 4", "Food?"),
        ("quiz.xlsx, sheet Sport, row 4", "Sport?"),
    ]


def test_a_formula_gives_its_saved_result_or_else_its_text():
    book = openpyxl.Workbook()
    for row in (["question", "A", "B"], ["Plain?", "x", "y"], ["Sum?", "=1+1", "=SUM(A1)"]):
        book.active.append(row)
    book.save("unsaved.xlsx")
    with zipfile.ZipFile("unsaved.xlsx") as source, zipfile.ZipFile("quiz.xlsx", "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"<f>1+1</f>", b"<f>1+1</f><v>2</v>"))
    found = [(row.text("a"), row.text("b")) for row in read_rows(Path("quiz.xlsx"), KNOWN)]
    assert found == [("x", "y"), ("2", "=SUM(A1)")]
