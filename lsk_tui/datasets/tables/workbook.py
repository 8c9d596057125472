"""Excel workbooks, with each cell as the sheet shows it."""

import re
import warnings
import zipfile
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO
from xml.etree.ElementTree import ParseError

from lsk_tui.datasets.tables.grids import HEADER_WITHIN, Line, grid_rows, header_score
from lsk_tui.datasets.tables.rows import MAX_FILE_BYTES, Row
from lsk_tui.errors import LskError

_NUMBER_FORMAT = re.compile(r"(?P<before>[^#0]*)(?P<whole>[#0][#0,]*)(?:\.(?P<part>[#0]+))?(?P<after>[^#0]*)")
# In a format: quoted text, an escaped character, a currency, then colours and padding, which show nothing.
_LITERALS = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].')


def workbook_rows(path: Path, known: Collection[str]) -> Iterator[Row]:
    """The rows of every visible sheet that has about as good a header as the best one."""
    try:
        with path.open("rb") as file:
            if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > MAX_FILE_BYTES:
                raise LskError(f"{path} unpacks to more than the limit of 1 GB.", "Split it.")
            book = _open(file, results=False)
            results = cache(partial(_open, file, results=True))
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            tops = (islice(_lines(sheet, results), HEADER_WITHIN) for sheet in sheets)
            named = [max((header_score(cells, known)[0] for _, cells in top), default=0) for top in tops]
            chosen = [sheet for sheet, count in zip(sheets, named, strict=True) if count * 2 > max(named)]
            for sheet in chosen or sheets[:1]:
                place = f"{path}, sheet {sheet.title}, row" if len(sheets) > 1 else f"{path}, row"
                yield from grid_rows(_lines(sheet, results), place, known)
    except (zipfile.BadZipFile, KeyError, ParseError, ValueError) as error:
        raise LskError(f"{path} is not a readable workbook: {error}.", "Save it again as .xlsx.") from error


def _open(file: BinaryIO, *, results: bool) -> Any:
    """Open the workbook to show either its formulas or their saved `results`; openpyxl cannot do both."""
    import openpyxl

    with warnings.catch_warnings(action="ignore", category=UserWarning):  # about parts that we do not read
        return openpyxl.load_workbook(file, read_only=True, data_only=results)


def _lines(sheet: Any, results: Callable[[], Any]) -> Iterator[Line]:
    """A sheet's rows. A formula gives its saved result, or else is text that merely starts with `=`."""
    computed = None
    for number, cells in _numbered(sheet):
        if any(cell.data_type == "f" for cell in cells):
            computed = computed or _numbered(results()[sheet.title])
            saved = next(row for place, row in computed if place == number)
            cells = [
                cell if result.value is None and result.data_type == "n" else result
                for cell, result in zip(cells, saved, strict=True)
            ]
        yield number, [shown(cell.value, cell.number_format or "General") for cell in cells]


def _numbered(sheet: Any) -> Iterator[tuple[int, Sequence[Any]]]:
    sheet.reset_dimensions()  # some programs state a wrong size, which would cut the sheet short
    return enumerate(sheet.iter_rows(), 1)


def shown(value: object, number_format: str) -> object:
    """A cell as the sheet shows it. Excel stores a typed `50%` or `5,000` as a number and a format.

    Other dates than ISO ones stay dates, since how they were typed (`1/2`?) cannot be told.
    """
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime) and number_format.lower().replace("\\", "").split(";")[0] == "yyyy-mm-dd":
        return value.date().isoformat()
    if not isinstance(value, int | float):
        return value
    general = f"{value:.15g}" if isinstance(value, float) else str(value)
    pattern = _LITERALS.sub(lambda m: m[1] or m[2] or m[3] or "", number_format.split(";")[0])
    sign = "-" if value < 0 else ""
    if "?/" in pattern:
        whole, part = divmod(Fraction(abs(value)).limit_denominator(999), 1)
        return sign + (" ".join(str(piece) for piece in (whole, part) if piece) or "0")
    match = _NUMBER_FORMAT.fullmatch(pattern)
    if match is None or abs(value) >= 1e15:
        return general
    number = abs(Decimal(general)) * (100 if "%" in pattern else 1)
    places = min(len(match["part"] or ""), 10)
    rounded = number.quantize(Decimal(10) ** -places, ROUND_HALF_UP)
    digits, point, decimals = format(rounded, ",f" if "," in match["whole"] else "f").partition(".")
    digits = digits.zfill(match["whole"].count("0"))
    return f"{sign}{match['before']}{digits}{point}{decimals}{match['after']}"
