"""One question file while it is read, and making an entry of each of its rows."""

import re
import sys
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from lsk_tui.datasets import nesting, published
from lsk_tui.datasets.columns import KNOWN, ColumnMapping, Layout, find_layout, mapped_columns
from lsk_tui.datasets.entries import RawQuestion, quoted
from lsk_tui.datasets.published import PLAIN_FORMATS, SHORT_FORMATS
from lsk_tui.datasets.shapes import accepted_in, askable, choices_in
from lsk_tui.datasets.splits import text_group
from lsk_tui.datasets.tables.reading import JSON_SUFFIXES, read_rows, unzipped
from lsk_tui.datasets.tables.rows import ERROR_VALUE, BadRowError, Row, parsed, restored
from lsk_tui.languages.codes import find_code
from lsk_tui.records import ENGLISH, LETTERS, Split

_SPLITS: Mapping[str, Split] = {"train": "train", "test": "test"}
_ABOUT_SPREADSHEETS = re.compile(r"\bexcel\b|spreadsheet|worksheet|lookup|=[A-Z]+\(", re.IGNORECASE)


@dataclass
class SourceFile:
    """One file, with the user's column mapping, language and encoding.

    `assumed` is the language of rows for which neither the file nor the user states one. Its first rows
    show its `format`, which columns are `blank`, which is a `passage` under an unusual name, and whether
    it is `marking`: whether its choices say which is right.
    """

    path: Path
    mapping: ColumnMapping
    language: str | None = None
    assumed: str = ENGLISH
    encoding: str | None = None
    short: bool = False
    format: str = "table"
    blank: frozenset[str] = frozenset()
    passage: str | None = None
    marking: bool = False
    cut: int = 0  # how many questions lost some of their wrong answers
    _layouts: dict[tuple[str, ...], Layout] = field(default_factory=dict)

    @property
    def is_mapped(self) -> bool:
        """Whether the user has said what the columns mean, so that no publisher's meaning counts."""
        return bool(self.mapping.keys() - {"context"})

    @cached_property
    def is_sheet(self) -> bool:
        return unzipped(self.path).suffix.lower() not in (*JSON_SUFFIXES, ".parquet")

    def learned(self, **found: Any) -> "SourceFile":
        return replace(self, _layouts={}, **found)

    def layout(self, row: Row) -> Layout:
        """What the row's columns hold. The records of one JSON file may differ in their fields."""
        keys = tuple(row.cells)
        if keys not in self._layouts:
            mapping = {"context": (self.passage,), **self.mapping} if self.passage else self.mapping
            layout = find_layout(keys, mapping, blank=self.blank, short=self.short)
            self._layouts[keys] = replace(layout, marking=layout.marking or self.marking)
        return self._layouts[keys]

    def rows(self) -> Generator[Row, None, None]:
        """One row for each question, with the parts of nested records as columns."""
        known, stem = KNOWN | mapped_columns(self.mapping), unzipped(self.path).stem
        with closing(read_rows(self.path, known, encoding=self.encoding, keep_bad=True)) as outer:
            for row in (inner for record in outer for inner in nesting.records(record, self.mapping)):
                row = nesting.flattened(nesting.with_mapped(row, self.mapping) if self.mapping else row)
                with suppress(BadRowError):  # it is raised again where the cell is read
                    row = row if self.is_mapped or row.problem else published.explained(row, stem)
                yield row

    def versions(self, row: Row, number: int = 0) -> list[Row]:
        """The plain rows, one for each language, that the file's row of this number stands for."""
        if self.format in PLAIN_FORMATS:
            return nesting.by_language(row, self.layout, self.mapping, self.language)
        return self._published.rewritten(self.format, row, number)

    def entry(self, row: Row) -> RawQuestion:
        """The question in a plain row. Our CSV exports lose the apostrophes that guard formulas."""
        layout, short, exported = (
            self.layout(row),
            self.format in SHORT_FORMATS,
            "dataset_format" in row.cells,
        )
        if self.is_sheet and exported:
            row = replace(row, cells={key: restored(row.text(key)) for key in row.cells})
        question, context = layout.text(row, "question"), layout.text(row, "context")
        language = _language(row, layout) or self.language or self.assumed
        if layout.fields.get("context") == "premise":
            question = published.worded(question, language)
        choices, key, marked = choices_in(row, layout, with_key=not short)
        if short and choices:
            raise row.bad("it has choices, but the file's other questions are short ones")
        if marked:
            kept = askable(choices, LETTERS.index(key))
            self.cut += sum(map(bool, choices)) > len(LETTERS)
            choices, key = tuple(choices[it] for it in kept), LETTERS[kept.index(LETTERS.index(key))]
        # Texts are interned because BLEnD's 300,000 rows share 5,000 questions and few more choices.
        entry = RawQuestion(
            row.where,
            layout.text(row, "id"),
            sys.intern(f"{context}\n\n{question}" if context and question else question),
            tuple(map(sys.intern, choices)),
            key,
            language,
            sys.intern(layout.text(row, "country")) or None,
            layout.text(row, "topic") or None,
            sys.intern(layout.text(row, "group")) or (text_group(context) if context else None),
            _SPLITS.get(layout.text(row, "split").lower()),
            accepted_in(row, layout, language) if short else (),
            layout.extra_of(row),
            marked,
            published.glosses(row, len(choices)),
        )
        if short and not entry.accepted:
            entry.unanswerable = any(parsed(row.cells.get(column)) is not None for column in layout.answers)
        if self.is_sheet and self.format in PLAIN_FORMATS and not exported:
            _refuse_error_values(
                row, (entry.id, question, context, *choices, *entry.accepted), entry.question
            )
        entry.check(short=short)
        return entry

    @cached_property
    def _published(self) -> published.PublishedFile:
        return published.PublishedFile(self.path, self.language)


def _refuse_error_values(row: Row, texts: Sequence[str], question: str) -> None:
    """A formula that failed is no text, except in a question about spreadsheets."""
    errors = {text for text in texts if text[:1] in "#E" and ERROR_VALUE.fullmatch(text)}
    if 0 < len(errors) < 3 and not _ABOUT_SPREADSHEETS.search(question):
        raise row.bad(
            f"{quoted(min(errors))} is a spreadsheet's error value; format the cell as text and retype it, "
            "in quotation marks if it is meant"
        )


def _language(row: Row, layout: Layout) -> str | None:
    spelling = layout.text(row, "language")
    code = find_code(spelling) if spelling else None
    if spelling and code is None:
        raise row.bad(f"{quoted(spelling)} is not a language's code or name")
    return code
