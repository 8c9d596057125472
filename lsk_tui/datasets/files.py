"""Reading the files and folders of one import into entries."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lsk_tui.datasets import culture_atlas, merging
from lsk_tui.datasets.entries import Findings, RawQuestion, some
from lsk_tui.datasets.keys import settle_keys
from lsk_tui.datasets.readers import FORMATS, READERS, SHORT_FORMATS
from lsk_tui.datasets.recognising import ImportOptions, StoredDataset, recognised, rows_of
from lsk_tui.datasets.shapes import without_labels
from lsk_tui.datasets.source_file import SourceFile, require_english, source_of
from lsk_tui.datasets.tables.rows import BadRowError
from lsk_tui.events import Job, Progress
from lsk_tui.records import ENGLISH
from lsk_tui.text import plural

PROGRESS_ROWS = 5_000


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


def read_files(
    paths: Sequence[Path], options: ImportOptions, stored: StoredDataset | None, findings: Findings
) -> Job[FileContents]:
    contents, files = FileContents(), []
    for source, format in recognised(paths, options, stored, findings):
        entries = yield from _read(source, format, options, contents, findings)
        if format in ("table", "short") and "context" not in source.mapping:
            source.unused.refuse_parts(source.path)
        if format == "social-iqa":
            merging.give_social_iqa_ids(entries, findings)
        elif format in ("table", "short") and not source.states_language and source.assumed == ENGLISH:
            require_english(entries, source.path)
        files.append((source, format, entries))
    yield Progress("Reading", contents.rows, contents.rows, "rows")
    every = [entry for *_, entries in files for entry in entries]
    if stored:
        contents.language = stored.language
    elif contents.exported and every:  # an export starts with a question in its source language
        contents.language = every[0].language
    elif "mmmlu" not in contents.formats:  # whose translations get their ids from the English MMLU
        contents.language = source_of((entry.language for entry in every), files[0][0].language)
    for source, format, entries in files:
        if format not in SHORT_FORMATS:
            style = options.key if format == "table" else None
            entries[:] = settle_keys(entries, style, source.path, findings, contents.language)
        contents.entries += entries
    findings.refuse_bad()
    if contents.unanswerable:
        count = plural(contents.unanswerable, "question")
        findings.note(f"Left out {count} to which BLEnD's annotators have no agreed answer.")
    merging.give_ids(contents.entries, contents.language, findings, stored.ids if stored else tuple)
    for _, format, entries in files:
        if format == "table" and not contents.exported:
            _tidy_choices(entries)
    _report_columns([source for source, *_ in files], findings)
    return contents


def _tidy_choices(entries: Sequence[RawQuestion]) -> None:
    """After ids are given, so that those follow from the choices as the file has them."""
    varied = len({entry.answer for entry in entries if entry.unordered}) > 1
    for entry, choices in zip(entries, without_labels([it.choices for it in entries]), strict=True):
        entry.choices, entry.unordered = choices, entry.unordered and not varied


def _report_columns(sources: Sequence[SourceFile], findings: Findings) -> None:
    if unheaded := [str(source.path) for source in sources if source.unheaded]:
        findings.note(f"With no header, read as the question, its choices and the key: {some(unheaded)}.")
    if passages := list(dict.fromkeys(source.passage for source in sources if source.passage)):
        findings.note(f"Put before each question as its context: {some(passages)}.")
    if cut := sum(source.cut for source in sources):
        findings.warn(
            f"Kept the right answer and the first 9 wrong ones of {plural(cut, 'question')} with more."
        )
    unused = dict.fromkeys(key for source in sources for key in source.unused.columns)
    if names := [key for key in unused if key not in ("mcqid", "question_index")]:  # those are ids
        findings.note(f"Columns not used in the questions: {some(names, 20)}.")


def _read(
    source: SourceFile, format: str, options: ImportOptions, contents: FileContents, findings: Findings
) -> Job[list[RawQuestion]]:
    entries = []
    exported_as = set()
    for row in rows_of(source, options):
        source.rows += 1
        contents.rows += 1
        if contents.rows % PROGRESS_ROWS == 0:
            yield Progress("Reading", contents.rows, None, "rows")
        try:
            if format == "culture-atlas":  # whose rows may have an 18th cell with no header
                contents.claims += filter(None, [culture_atlas.read_claim(row)])
                continue
            if row.problem:
                raise row.bad(row.problem)
            found = source.region.entries(row) if format == "blend-short" else [READERS[format](row, source)]
            for entry in found:
                entry.check(short=format in SHORT_FORMATS)
            entries += found
            source.unheaded = row.place is not None
            if format != "blend-short" and "dataset_format" not in row.cells:
                source.unused.see(row, source.layout(row))
            contents.unanswerable += not found
            exported_as.add(row.text("dataset_format"))
        except BadRowError as error:
            findings.reject(error)
    exported = exported_as & {*FORMATS, "demo"}
    contents.formats |= exported or {format}
    contents.exported |= bool(exported)
    return entries
