"""Reading the files and folders of one import into entries."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lsk_tui.datasets import culture_atlas, merging
from lsk_tui.datasets.entries import Findings, RawQuestion, some
from lsk_tui.datasets.file_language import require_english, source_of
from lsk_tui.datasets.keys import settle_keys
from lsk_tui.datasets.other_columns import Unused
from lsk_tui.datasets.published import COPA, FORMATS, PLAIN_FORMATS, SHORT_FORMATS
from lsk_tui.datasets.recognising import ImportOptions, StoredDataset, recognised
from lsk_tui.datasets.shapes import without_labels
from lsk_tui.datasets.source_file import SourceFile
from lsk_tui.datasets.tables.rows import BadRowError
from lsk_tui.events import Job, Progress
from lsk_tui.records import ENGLISH
from lsk_tui.text import plural

PROGRESS_ROWS = 5_000
SAMPLED = 40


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


def read_files(
    paths: Sequence[Path], options: ImportOptions, stored: StoredDataset | None, findings: Findings
) -> Job[FileContents]:
    """Read every file, and give each question its id and the letter of its key."""
    contents, files = FileContents(), []
    for source in recognised(paths, options, stored, findings):
        files.append((source, (yield from _read(source, contents, findings))))
    yield Progress("Reading", contents.rows, contents.rows, "rows")
    languages = [entry.language for _, entries in files for entry in entries]
    if stored:
        contents.language = stored.language
    elif contents.exported and languages:  # an export starts with a question in its source language
        contents.language = languages[0]
    elif "mmmlu" not in contents.formats:  # whose translations get their ids from the English MMLU
        contents.language = source_of(languages, files[0][0].language)
    for source, entries in files:
        if source.format not in SHORT_FORMATS:
            style = options.key if source.format == "table" else None
            entries[:] = settle_keys(entries, style, source.path, findings, contents.language)
        contents.entries += entries
    merging.give_ids(contents.entries, contents.language, findings, stored.ids if stored else tuple)
    for source, entries in files:
        if source.format == "table" and not contents.exported:
            _tidy_choices(entries)
    left_out = {it.id for it in contents.entries if it.unanswerable and it.language == contents.language}
    contents.entries = [entry for entry in contents.entries if entry.id not in left_out]
    if count := contents.unanswerable + len(left_out):
        findings.note(f"Left out {plural(count, 'question')} to which the files give no agreed answer.")
    if passages := list(dict.fromkeys(source.passage for source, _ in files if source.passage)):
        findings.note(f"Put before each question as its context: {some(passages)}.")
    if cut := sum(source.cut for source, _ in files):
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
    states_language = False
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
            versions = source.versions(row, number)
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
            if version.cells.get(layout.fields.get("language", "")):
                states_language |= version is row
            elif len(unstated) < SAMPLED:
                cause, effect = COPA[ENGLISH]  # our own wording, which says nothing of the file's language
                unstated.append(entry.question.removesuffix(cause).removesuffix(effect))
    if source.format in PLAIN_FORMATS and "context" not in source.mapping:
        unused.refuse_parts(source.path)
    if (
        source.format in PLAIN_FORMATS
        and not (source.language or states_language)
        and source.assumed == ENGLISH
    ):
        require_english(unstated, source.path)
    if source.format == "social-iqa":
        merging.give_social_iqa_ids(entries, findings)
    exported = exported_as & {*FORMATS, "demo"}
    contents.formats |= exported or {source.format}
    contents.exported |= bool(exported)
    contents.unused += unused.columns
    return entries
