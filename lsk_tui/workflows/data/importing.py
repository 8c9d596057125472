"""Importing questions. Everything is read and checked first, and then stored in one transaction."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lsk_tui.datasets import culture_atlas, merging, splits
from lsk_tui.datasets.entries import Findings, RawQuestion, entries_of
from lsk_tui.datasets.files import read_files
from lsk_tui.datasets.keys import STYLES as KEY_STYLES
from lsk_tui.datasets.keys import place_keys
from lsk_tui.datasets.merging import Additions, merge
from lsk_tui.datasets.published import FORMATS
from lsk_tui.datasets.recognising import ImportOptions, StoredDataset
from lsk_tui.errors import LskError
from lsk_tui.events import Job, Note, Tick
from lsk_tui.languages import registry
from lsk_tui.languages.codes import require_code
from lsk_tui.records import ENGLISH, Question
from lsk_tui.store import questions as question_store
from lsk_tui.store.tables import DatasetRow
from lsk_tui.text import one_line, plural
from lsk_tui.workflows.workspace import Workspace

__all__ = ["FORMATS", "KEY_STYLES", "ImportOptions", "ImportSummary", "import_files", "import_questions"]

DEFAULTS = ImportOptions()
MAX_NAME_CHARACTERS = 100


@dataclass(frozen=True)
class ImportSummary:
    """What an import added, and what the dataset then holds: `total` questions, `test` of them held out."""

    dataset: DatasetRow
    added: int
    translations: Mapping[str, int]
    known: int
    total: int
    test: int
    notes: tuple[Note, ...]

    def outcome(self) -> list[str]:
        dataset = self.dataset
        language = "" if dataset.language == ENGLISH else f" in {registry.name_of(dataset.language)}"
        lines = [
            f"Imported {plural(self.added, 'question')}{language} into {dataset.name} ({dataset.format})."
        ]
        if self.translations:
            counts = ", ".join(f"{code} {count:,}" for code, count in self.translations.items())
            lines.append(f"Ready-made translations: {counts}.")
        if self.known:
            lines.append(f"{plural(self.known, 'row was', 'rows were')} already there.")
        sides = f"{self.total - self.test:,} for training, {self.test:,} held out"
        return [*lines, f"{self.dataset.name} has {plural(self.total, 'question')}: {sides}."]

    def lines(self) -> list[str]:
        """The notes and the outcome."""
        return [*(note.text for note in self.notes), *self.outcome()]


def import_files(
    ws: Workspace, name: str, paths: Sequence[Path], options: ImportOptions = DEFAULTS
) -> Job[ImportSummary]:
    """Read files and folders into a dataset, which is created if it is new."""
    target = _target(ws, name, options)
    findings = Findings(options.skip_bad)
    short = bool(target.format) and question_store.is_short(ws.store, target.id)

    def ids() -> list[str]:
        return [question.id for question in question_store.everything(ws.store, target.id)]

    stored = StoredDataset(target.format, target.language, short, ids) if target.format else None
    contents = yield from read_files(paths, options, stored, findings)
    target.language = contents.language
    if "culture-atlas" in contents.formats and len({*contents.formats, target.format} - {""}) > 1:
        raise LskError(
            "CultureAtlas has a split of its own, so it cannot share a dataset with other questions.",
            "Import it alone, under its own --name.",
        )
    entries = contents.entries
    place_keys(entries, target.seed, findings)
    if not contents.exported:
        _ignore_one_sided_split(entries, target.language, findings)
    if contents.claims:
        entries += culture_atlas.build_questions(contents.claims, target.seed, target.test_share, findings)
    target.format = target.format or (contents.formats.pop() if len(contents.formats) == 1 else "table")
    return (yield from _store(ws, target, entries, findings))


def import_questions(
    ws: Workspace, name: str, questions: Iterable[Question], *, format: str, options: ImportOptions = DEFAULTS
) -> Job[ImportSummary]:
    """Import questions that the program made itself; each needs an id, and a letter or accepted answers."""
    target = _target(ws, name, options)
    language = require_code(options.language) if options.language else target.language
    target.language = target.language if target.format else language
    target.format = target.format or format
    entries = list(entries_of(questions, language))
    return (yield from _store(ws, target, entries, Findings()))


def check_name(name: str, role: str, example: str) -> None:
    if not name or name != one_line(name) or name.startswith("-") or len(name) > MAX_NAME_CHARACTERS:
        raise LskError(
            f"`{one_line(name)[:120]}` cannot be {role}.", f"Choose a short one, such as {example}."
        )


def _target(ws: Workspace, name: str, options: ImportOptions) -> DatasetRow:
    """The stored dataset, or a new one that has no format and is not stored yet."""
    check_name(name, "a dataset's name", "quiz")
    settings = {"seed": options.seed, "test_share": options.test_share}
    given: dict[str, Any] = {setting: value for setting, value in settings.items() if value is not None}
    stored = question_store.find(ws.store, name)
    if stored is None:
        return DatasetRow(name=name, format="", **given)
    if any(getattr(stored, setting) != value for setting, value in given.items()):
        raise LskError(
            f"{name} was split with seed {stored.seed} and test share {stored.test_share:g}, for good.",
            "Leave out --seed and --test-share, or import under another --name.",
        )
    return stored


def _ignore_one_sided_split(entries: Sequence[RawQuestion], source: str, findings: Findings) -> None:
    """Drop a `split` that is the same in every row, since it would leave one side empty."""
    if {entry.split for entry in entries if entry.language == source} in ({"train"}, {"test"}):
        findings.note("The `split` column is the same in every row, so the questions were split by the seed.")
        for entry in entries:
            entry.split = None


def _store(
    ws: Workspace, target: DatasetRow, entries: list[RawQuestion], findings: Findings
) -> Job[ImportSummary]:
    stored = {question.id: question for question in question_store.everything(ws.store, target.id)}
    yield Tick()
    merging.pair_mmmlu(entries, stored)
    if len({bool(it.choices) for it in entries} | {bool(it.choices) for it in stored.values()}) > 1:
        raise LskError("One dataset cannot hold both short and multiple-choice questions.", "Use two names.")
    additions = merge(entries, stored, target.language, findings)
    usable = bool(additions.questions or additions.translations or additions.known)
    findings.refuse_bad(skippable=usable)
    if not usable:
        raise _nothing_to_import(entries, bool(stored), findings)
    entries.clear()  # frees their memory
    yield Tick()
    new = _placed(additions, stored, target, findings)
    yield Tick()
    expected = len(stored), sum(len(question.translations) for question in stored.values())
    dataset = question_store.add(ws.store, target, new, additions.translations, expected=expected)
    total, test = len(stored) + len(new), question_store.held_out(ws.store, dataset.id)
    if additions.repeated:
        findings.note(f"{plural(additions.repeated, 'row')} repeated another, and counted once.")
    findings.warn_of_skipped()
    if test in (0, total):
        findings.warn(
            "Every question is on one side of the split. A report needs more distinct questions or groups."
        )
    languages = Counter(sorted(language for _, language in additions.translations))
    return ImportSummary(dataset, len(new), languages, additions.known, total, test, tuple(findings.notes))


def _placed(
    additions: Additions, stored: Mapping[str, Question], target: DatasetRow, findings: Findings
) -> list[Question]:
    new = list(additions.questions.values())
    if target.format == "culture-atlas" and all(question.split and question.group for question in new):
        return new
    placed = splits.place(new, stored.values(), target.seed, target.test_share)
    pairs = list(zip(new, placed, strict=True))
    if merged := len({given.group for given, now in pairs if given.group and given.group != now.group}):
        findings.note(
            f"Merged {plural(merged, 'group')} into others that hold a question with the same text."
        )
    if moved := sum(given.split not in (None, now.split) for given, now in pairs):
        findings.warn(
            f"Moved {plural(moved, 'question')} across the given split, to stay with their group or text."
        )
    return placed


def _nothing_to_import(entries: Sequence[RawQuestion], has_questions: bool, findings: Findings) -> LskError:
    if entries and not has_questions and all(merging.UNPAIRED in entry.id for entry in entries):
        return LskError(
            f"These are translations ({', '.join(sorted({entry.language for entry in entries}))}), "
            "and the dataset has no English questions.",
            "Import the English file with them, or before them under the same --name.",
        )
    return findings.nothing_to_import("There is no question or translation to import.")
