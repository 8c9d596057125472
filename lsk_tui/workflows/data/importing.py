"""Importing questions, from files or from their publishers. All is checked first, then stored at once."""

import zipfile
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lsk_tui.assets.files import AIR_GAP_REMEDY, download, fetch
from lsk_tui.datasets import culture_atlas, keys, merging, splits
from lsk_tui.datasets.entries import Findings, RawQuestion, entries_of
from lsk_tui.datasets.files import ImportOptions, Target, read_files
from lsk_tui.datasets.keys import STYLES as KEY_STYLES
from lsk_tui.datasets.published import BLEND_LANGUAGES, FORMATS
from lsk_tui.datasets.recognising import recognised
from lsk_tui.errors import LskError
from lsk_tui.events import Job, Note, Tick
from lsk_tui.languages import registry
from lsk_tui.languages.codes import require_code
from lsk_tui.records import ENGLISH, Question
from lsk_tui.settings import Settings
from lsk_tui.store import questions as question_store
from lsk_tui.store.tables import DatasetRow
from lsk_tui.text import one_line, plural
from lsk_tui.workflows.workspace import Workspace

__all__ = ["FORMATS", "KEY_STYLES", "ImportOptions", "ImportSummary", "import_files", "import_questions"]

DEFAULTS = ImportOptions()
MAX_NAME_CHARACTERS = 100
SOCIAL_IQA_URL = "https://storage.googleapis.com/ai2-mosaic/public/socialiqa/socialiqa-train-dev.zip"
SOCIAL_IQA_SHA256 = "ee073914a0fc33265cfbcfc50ec20df9b2e07809c3f420f599138d1f394ef5c3"
SOCIAL_IQA_FILES = ["train.jsonl", "train-labels.lst", "dev.jsonl", "dev-labels.lst"]
BLEND_SHORT_FILES = ("data/annotations_hf/{}_data.json", "data/questions/{}_questions.csv")
# Those of Global-MMLU-Lite's languages that are among the paper's 16.
GLOBAL_MMLU_LANGUAGES = ("en", "ar", "bn", "de", "es", "fr", "hi", "it", "ja", "ko", "pt", "zh")
MGSM_LANGUAGES = ("en", "bn", "de", "es", "fr", "ja", "ru", "sw", "te", "th", "zh")
BLEND, GLOBAL_MMLU, MGSM = "uilab/BLEnD", "CohereLabs/Global-MMLU-Lite", "juletxara/mgsm"
# Their publishers go on changing them, and results compare only if everyone gets the same questions.
REVISIONS = {
    BLEND: "8fe567c470780a8ffb1254601fb0988d9d898513",
    GLOBAL_MMLU: "36c2fd756f19ccf13a9a96c8e53ccecc02192b8b",
    MGSM: "f52417ca77bd71e9888ddc29f92587660725d2b4",
}
ON_THE_HUB = {
    "blend": (BLEND, ["data/mc_questions_hf/mc_questions_file_v1.1.json"]),
    "blend-short": (BLEND, [name.format(region) for region in BLEND_LANGUAGES for name in BLEND_SHORT_FILES]),
    "global-mmlu": (GLOBAL_MMLU, [f"{code}/test-00000-of-00001.parquet" for code in GLOBAL_MMLU_LANGUAGES]),
    "mgsm": (MGSM, [f"mgsm_{language}.tsv" for language in MGSM_LANGUAGES]),
}
NAMES = ("blend", "blend-short", "social-iqa", "global-mmlu", "mgsm")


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
        dataset, added = self.dataset, plural(self.added, "question")
        language = "" if dataset.language == ENGLISH else f" in {registry.name_of(dataset.language)}"
        lines = [f"Imported {added}{language} into {dataset.name} ({dataset.format})."]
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
    short = question_store.is_short(ws.store, target.id)

    def ids() -> list[str]:
        return [question.id for question in question_store.everything(ws.store, target.id)]

    stored = Target(target.format, target.language, short, ids)
    contents = yield from read_files(recognised(paths, options, stored, findings), stored, findings)
    target.language = contents.language
    if "culture-atlas" in contents.formats and len({*contents.formats, target.format} - {""}) > 1:
        raise LskError(
            "CultureAtlas has a split of its own, so it cannot share a dataset with other questions.",
            "Import it alone, under its own --name.",
        )
    entries = contents.entries
    keys.place_keys(entries, target.seed, findings)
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
        shown = one_line(name)[:120]
        raise LskError(f"`{shown}` cannot be {role}.", f"Choose a short one, such as {example}.")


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
    additions = merging.merge(entries, stored, target.language, findings)
    usable = bool(additions.questions or additions.translations or additions.known)
    findings.refuse_bad(skippable=usable)
    if not usable:
        if entries and not stored and all(merging.UNPAIRED in entry.id for entry in entries):
            raise LskError(
                f"These are translations ({', '.join(sorted({entry.language for entry in entries}))}), "
                "and the dataset has no English questions.",
                "Import the English file with them, or before them under the same --name.",
            )
        raise findings.nothing_to_import("There is no question or translation to import.")
    entries.clear()  # frees their memory
    yield Tick()
    new = _placed(list(additions.questions.values()), stored, target, findings)
    yield Tick()
    expected = len(stored), sum(len(question.translations) for question in stored.values())
    dataset = question_store.add(ws.store, target, new, additions.translations, expected=expected)
    total, test = len(stored) + len(new), question_store.count(ws.store, dataset.id, split="test")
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
    new: list[Question], stored: Mapping[str, Question], target: DatasetRow, findings: Findings
) -> list[Question]:
    if target.format == "culture-atlas" and all(question.split and question.group for question in new):
        return new
    placed = splits.place(new, stored.values(), target.seed, target.test_share)
    pairs = list(zip(new, placed, strict=True))
    if merged := len({given.group for given, now in pairs if given.group and given.group != now.group}):
        count = plural(merged, "group")
        findings.note(f"Merged {count} into others that hold a question with the same text.")
    if moved := sum(given.split not in (None, now.split) for given, now in pairs):
        count = plural(moved, "question")
        findings.warn(f"Moved {count} across the given split, to stay with their group or text.")
    return placed


def pull_dataset(ws: Workspace, name: str) -> Job[ImportSummary]:
    """Import a dataset under its own name. Its files stay among the assets, and are not fetched again."""
    if name not in NAMES:
        raise LskError(f"There is no dataset `{name}` to fetch.", f"Choose from {', '.join(NAMES)}.")
    folder = ws.settings.models / "datasets" / name
    if name in ON_THE_HUB:
        repo, filenames = ON_THE_HUB[name]
        revision = REVISIONS[repo]
        folder /= revision[:12]  # each has its own folder, so that two are never mixed
        for filename in filenames:
            if not (folder / filename).is_file():
                yield from fetch(ws.settings, repo, filename, folder, repo_type="dataset", revision=revision)
    else:
        filenames = SOCIAL_IQA_FILES
        yield from _fetch_social_iqa(ws.settings, folder)
    # Users cannot correct a publisher's rows, so bad ones are left out and reported.
    options = ImportOptions(format="short" if name == "mgsm" else name, skip_bad=True)
    return (yield from import_files(ws, name, [folder / filename for filename in filenames], options))


def _fetch_social_iqa(settings: Settings, folder: Path) -> Job[None]:
    path = folder / "socialiqa-train-dev.zip"
    if not path.is_file():
        settings.require_online("Fetching Social IQa", AIR_GAP_REMEDY)
        yield from download(SOCIAL_IQA_URL, path, task="Downloading Social IQa", sha256=SOCIAL_IQA_SHA256)
    try:
        with zipfile.ZipFile(path) as archive:
            for filename in SOCIAL_IQA_FILES:
                (folder / filename).write_bytes(archive.read(f"{path.stem}/{filename}"))
    except (zipfile.BadZipFile, KeyError) as error:
        raise LskError(f"{path} is not Social IQa's archive.", "Delete it, and pull again.") from error
