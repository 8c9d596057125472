"""Reading the question files of one import: an entry for each row, with its id and the letter of its key."""

import re
import sys
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from lsk_tui.datasets import culture_atlas, merging, nesting, published
from lsk_tui.datasets.columns import KNOWN, ColumnMapping, Layout, find_layout, mapped_columns
from lsk_tui.datasets.entries import Findings, RawQuestion, quoted, some
from lsk_tui.datasets.file_language import require_english, source_of
from lsk_tui.datasets.keys import STYLES, settle_keys
from lsk_tui.datasets.other_columns import Unused
from lsk_tui.datasets.published import COPA, FORMATS, PLAIN_FORMATS, SHORT_FORMATS
from lsk_tui.datasets.shapes import accepted_in, askable, choices_in, without_labels
from lsk_tui.datasets.splits import text_group
from lsk_tui.datasets.tables.reading import JSON_SUFFIXES, read_rows, unzipped
from lsk_tui.datasets.tables.rows import ERROR_VALUE, BadRowError, Row, parsed, restored
from lsk_tui.errors import LskError
from lsk_tui.events import Job, Progress
from lsk_tui.languages.codes import find_code
from lsk_tui.records import ENGLISH, LETTERS, Split
from lsk_tui.text import plural

PROGRESS_ROWS = 5_000
SAMPLED = 40
_SPLITS: dict[str, Split] = {"train": "train", "test": "test"}
_ABOUT_SPREADSHEETS = re.compile(r"\bexcel\b|spreadsheet|worksheet|lookup|=[A-Z]+\(", re.IGNORECASE)


@dataclass(frozen=True)
class ImportOptions:
    """The options of an import. One that is None is worked out from the files, or taken from the dataset."""

    format: str | None = None
    columns: Sequence[str] = ()
    key: str | None = None
    language: str | None = None
    encoding: str | None = None
    skip_bad: bool = False
    seed: int | None = None
    test_share: float | None = None

    def __post_init__(self) -> None:
        for option, value, allowed in (("format", self.format, FORMATS), ("key", self.key, STYLES)):
            if value is not None and value not in allowed:
                raise LskError(f"--{option} cannot be `{value}`.", f"Choose from {', '.join(allowed)}.")
        if self.test_share is not None and not 0 < self.test_share < 1:
            raise LskError("--test-share must be between 0 and 1.", "0.2 holds out a fifth of the groups.")
        if self.seed is not None and not 0 <= self.seed < 2**63:
            raise LskError("--seed must be a whole number from 0 to 2^63 - 1.")


@dataclass(frozen=True)
class Target:
    """What the dataset that is added to settles for its files. A new one has no format, and is in English."""

    format: str
    language: str
    short: bool
    ids: Callable[[], Sequence[str]]  # of its questions, in the order of their import


@dataclass
class SourceFile:
    """One file, with the user's column mapping, and the language that the user or its name gives.

    Its first rows show its `format`, which columns are `blank`, which is a `passage` under an unusual name,
    and whether it is `marking`: whether its choices say which is right.
    """

    path: Path
    options: ImportOptions
    target: Target
    mapping: ColumnMapping
    language: str | None
    short: bool
    format: str = "table"
    blank: frozenset[str] = frozenset()
    passage: str | None = None
    marking: bool = False
    cut: int = 0  # how many questions lost some of their wrong answers
    _layouts: dict[tuple[str, ...], Layout] = field(default_factory=dict, init=False)

    @property
    def is_mapped(self) -> bool:
        """Whether the user has said what the columns mean, so that no publisher's meaning counts."""
        return bool(self.mapping.keys() - {"context"})

    @cached_property
    def is_sheet(self) -> bool:
        return unzipped(self.path).suffix.lower() not in (*JSON_SUFFIXES, ".parquet")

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
        with closing(read_rows(self.path, known, encoding=self.options.encoding, keep_bad=True)) as outer:
            for row in (inner for record in outer for inner in nesting.records(record, self.mapping)):
                row = nesting.flattened(nesting.with_mapped(row, self.mapping) if self.mapping else row)
                with suppress(BadRowError):  # it is raised again where the cell is read
                    row = row if self.is_mapped or row.problem else published.explained(row, stem)
                yield row

    def versions(self, row: Row) -> list[Row]:
        """The rows, one for each language, that a plain table's row stands for."""
        return nesting.by_language(row, self.layout, self.mapping, self.language)

    def entry(self, row: Row) -> RawQuestion:
        """The question in a plain row. Our CSV exports lose the apostrophes that guard formulas."""
        layout, short = self.layout(row), self.format in SHORT_FORMATS
        exported = "dataset_format" in row.cells
        if self.is_sheet and exported:
            row = replace(row, cells={key: restored(row.text(key)) for key in row.cells})
        question, context = layout.text(row, "question"), layout.text(row, "context")
        spelling = layout.text(row, "language")
        language = find_code(spelling) if spelling else self.language or self.target.language
        if language is None:
            raise row.bad(f"{quoted(spelling)} is not a language's code or name")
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
            _refuse_error_values(entry, question, context)
        entry.check(short=short)
        return entry


def _refuse_error_values(entry: RawQuestion, *question_parts: str) -> None:
    """A formula that failed is no text, except in a question about spreadsheets."""
    texts = (entry.id, *question_parts, *entry.choices, *entry.accepted)
    errors = {text for text in texts if text[:1] in "#E" and ERROR_VALUE.fullmatch(text)}
    if 0 < len(errors) < 3 and not _ABOUT_SPREADSHEETS.search(entry.question):
        raise entry.bad(
            f"{quoted(min(errors))} is a spreadsheet's error value; format the cell as text and retype it, "
            "in quotation marks if it is meant"
        )


@dataclass
class FileContents:
    """What the files hold. CultureAtlas's claims become entries only when all of them are known."""

    formats: set[str] = field(default_factory=set)
    entries: list[RawQuestion] = field(default_factory=list)
    claims: list[culture_atlas.Claim] = field(default_factory=list)
    language: str = ENGLISH
    exported: bool = False
    rows: int = 0
    unanswerable: int = 0
    unused: list[str] = field(default_factory=list)


def read_files(sources: Sequence[SourceFile], target: Target, findings: Findings) -> Job[FileContents]:
    """Read every file, and give each question its id and the letter of its key."""
    contents, files = FileContents(), []
    for source in sources:
        files.append((source, (yield from _read(source, contents, findings))))
    yield Progress("Reading", contents.rows, contents.rows, "rows")
    languages = [entry.language for _, entries in files for entry in entries]
    if target.format:
        contents.language = target.language
    elif contents.exported and languages:  # an export starts with a question in its source language
        contents.language = languages[0]
    elif "mmmlu" not in contents.formats:  # whose translations get their ids from the English MMLU
        contents.language = source_of(languages, sources[0].language)
    for source, entries in files:
        if source.format not in SHORT_FORMATS:
            style = source.options.key if source.format == "table" else None
            entries[:] = settle_keys(entries, style, source.path, findings, contents.language)
        contents.entries += entries
    merging.give_ids(contents.entries, contents.language, findings, target.ids)
    for source, entries in files:
        if source.format == "table" and not contents.exported:
            _tidy_choices(entries)
    left_out = {it.id for it in contents.entries if it.unanswerable and it.language == contents.language}
    contents.entries = [entry for entry in contents.entries if entry.id not in left_out]
    if count := contents.unanswerable + len(left_out):
        findings.note(f"Left out {plural(count, 'question')} to which the files give no agreed answer.")
    if passages := list(dict.fromkeys(source.passage for source in sources if source.passage)):
        findings.note(f"Put before each question as its context: {some(passages)}.")
    if cut := sum(source.cut for source in sources):
        questions = plural(cut, "question")
        findings.warn(f"Kept the right answer and the first 9 wrong ones of {questions} with more.")
    if contents.unused:
        findings.note(f"Columns not used in the questions: {some(list(dict.fromkeys(contents.unused)), 20)}.")
    return contents


def _tidy_choices(entries: Sequence[RawQuestion]) -> None:
    """Remove the choices' labels. Ids are given first, so that they follow from what the file has."""
    varied = len({entry.answer for entry in entries if entry.unordered}) > 1
    for entry, choices in zip(entries, without_labels([it.choices for it in entries]), strict=True):
        entry.choices, entry.unordered = choices, entry.unordered and not varied


def _read(source: SourceFile, contents: FileContents, findings: Findings) -> Job[list[RawQuestion]]:
    """The entries of one file."""
    entries, unused, exported_as = [], Unused(), set()
    is_plain, states_language = source.format in PLAIN_FORMATS, False
    publisher = published.PublishedFile(source.path, source.language, source.format)
    unstated: list[str] = []  # the first questions for which the file states no language
    for number, row in enumerate(source.rows()):
        contents.rows += 1
        if contents.rows % PROGRESS_ROWS == 0:
            yield Progress("Reading", contents.rows, None, "rows")
        try:
            if source.format == "culture-atlas":  # whose rows may have an 18th cell with no header
                contents.claims += filter(None, [culture_atlas.read_claim(row)])
                continue
            if row.problem:
                raise row.bad(row.problem)
            versions = source.versions(row) if is_plain else publisher.rewritten(row, number)
            found = [source.entry(version) for version in versions]
            exported_as.add(row.text("dataset_format"))
        except BadRowError as error:
            findings.reject(error)
            continue
        entries += found
        contents.unanswerable += not found
        for version, entry in zip(versions, found, strict=True):
            layout = source.layout(version)
            if "dataset_format" not in row.cells:
                unused.see(version, layout)
            if layout.cell(version, "language"):
                states_language |= version is row
            elif len(unstated) < SAMPLED:
                cause, effect = COPA[ENGLISH]  # our own wording, which says nothing of the file's language
                unstated.append(entry.question.removesuffix(cause).removesuffix(effect))
    if is_plain and "context" not in source.mapping:
        unused.refuse_parts(source.path)
    if is_plain and not (source.language or states_language) and source.target.language == ENGLISH:
        require_english(unstated, source.path)
    if source.format == "social-iqa":
        merging.give_social_iqa_ids(entries, findings)
    exported = exported_as & {*FORMATS, "demo"}
    contents.formats |= exported or {source.format}
    contents.exported |= bool(exported)
    contents.unused += unused.columns
    return entries
