"""One question file while it is read: its columns, its language, and the files beside it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import regex

from lsk_tui.datasets import blend_short, published
from lsk_tui.datasets.columns import Layout, find_layout
from lsk_tui.datasets.entries import RawQuestion
from lsk_tui.datasets.other_columns import Unused
from lsk_tui.datasets.published import COPA
from lsk_tui.datasets.shapes import flattened
from lsk_tui.datasets.tables.reading import JSON_SUFFIXES, open_text
from lsk_tui.datasets.tables.rows import BadRowError, Row
from lsk_tui.errors import LskError
from lsk_tui.languages import registry
from lsk_tui.languages.codes import find_code
from lsk_tui.records import ENGLISH

LABELS_ENDING = "-labels.lst"
_LANGUAGE_CODE = re.compile(r"([a-z]{2}|fil)(?:[-_][a-z]{2,4}){0,2}", re.IGNORECASE)

SAMPLED = 40
FEWEST_LETTERS = 60
MARGIN = 0.5  # of lingua's confidence, by which a language must be ahead of English
UNLIKELY = 0.02

_IN_A_NAME = re.compile(r"(?:.*[-_])??([a-z]{3}_[a-z]{4}|[a-z]{2}(?:[-_][a-z]{2})?|fil)", re.IGNORECASE)
_ENGLISH_WORDS = re.compile(r"\b(?:the|what|which|who|where|when|how|why|and|with)\b", re.IGNORECASE)


@dataclass
class SourceFile:
    """One file being read, with the user's column mapping and language, and the rows read so far.

    `assumed` is the language of rows for which neither the file nor the user states one. Its first rows
    show which columns are `blank`, which is a `passage` under an unusual name, and whether it is `marking`:
    whether its choices say which is right.
    """

    path: Path
    mapping: Mapping[str, tuple[str, ...]]
    language: str | None = None
    assumed: str = ENGLISH
    short: bool = False
    blank: frozenset[str] = frozenset()
    passage: str | None = None
    marking: bool = False
    unheaded: bool = False
    rows: int = 0
    cut: int = 0
    states_language: bool = False
    unused: Unused = field(default_factory=Unused)
    _layouts: dict[tuple[str, ...], Layout] = field(default_factory=dict)
    _subjects: Counter[str] = field(default_factory=Counter)

    def layout(self, row: Row) -> Layout:
        """What the row's columns hold. The records of one JSON file may differ in their fields."""
        keys = tuple(row.cells)
        if keys not in self._layouts:
            mapping = {"context": (self.passage,), **self.mapping} if self.passage else self.mapping
            layout = find_layout(keys, mapping, blank=self.blank, short=self.short)
            self._layouts[keys] = replace(layout, marking=layout.marking or self.marking)
        return self._layouts[keys]

    def learned(self, **found: Any) -> "SourceFile":
        return replace(self, _layouts={}, **found)

    def plain(self, row: Row) -> Row:
        """The row under the usual names. A user who maps columns decides what they mean."""
        try:
            return flattened(row) if self.mapping else published.explained(flattened(row), self.path.stem)
        except BadRowError:  # it is raised again where the cell is read
            return row

    @cached_property
    def is_sheet(self) -> bool:
        return self.path.suffix.lower() not in (*JSON_SUFFIXES, ".parquet")

    def next_in(self, subject: str) -> int:
        self._subjects[subject] += 1
        return self._subjects[subject] - 1

    @cached_property
    def language_in_path(self) -> str:
        """The language in a name such as `mmlu_JA-JP.csv` or `de.jsonl`, or in a folder such as `de/`."""
        stem = re.sub("[-_](train|dev|val|test)$", "", self.path.stem)
        for name in (stem, stem.partition("_")[2], self.path.absolute().parent.name):
            if _LANGUAGE_CODE.fullmatch(name) and (code := find_code(name)):
                return code
        raise LskError(
            f"Neither the name nor the folder of {self.path} tells its language.", "Give it with --language."
        )

    @cached_property
    def region(self) -> blend_short.Region:
        return blend_short.Region(self.path, self.language)

    @cached_property
    def labels(self) -> list[str]:
        """Social IQa's keys, one for each row, from the file beside this one."""
        path = self.path.with_name(self.path.stem + LABELS_ENDING)
        if not path.is_file():
            raise LskError(f"{self.path} holds no answers.", f"Put its labels beside it, as {path.name}.")
        with open_text(path) as labels, open_text(self.path) as records:
            keys, count = labels.read().split(), sum(bool(line.strip()) for line in records)
        if len(keys) != count:
            raise LskError(
                f"{path} has {len(keys):,} labels for the {count:,} lines of {self.path.name}.",
                "They must match line by line.",
            )
        return keys


def source_of(of_rows: Iterable[str], given: str | None) -> str:
    """A new dataset's language: English if any row is, or else the one given, or else the first row's."""
    languages = list(dict.fromkeys(of_rows))
    return next((code for code in (ENGLISH, given, *languages) if code and code in languages), ENGLISH)


def reads_as_english(texts: Sequence[str]) -> bool:
    return 3 * sum(bool(_ENGLISH_WORDS.search(text)) for text in texts) >= len(texts)


def language_in_name(path: Path, texts: Sequence[str], assumed: str) -> str | None:
    """Another language than the assumed one, if the file's name or folder gives it and its text agrees.

    A name alone is not enough: `it` and `hr` are also departments.
    """
    stem = re.sub("[-_](train|dev|val|validation|test)$", "", path.stem)
    parts = [*reversed(stem.split(".")), path.absolute().parent.name]
    tags = (match[1] for match in map(_IN_A_NAME.fullmatch, parts) if match)
    code = next(filter(None, (find_code(tag) or find_code(tag[-2:]) for tag in tags)), None)
    if code in (None, assumed):
        return None
    if code == ENGLISH or reads_as_english(texts):
        return code if code == ENGLISH and reads_as_english(texts) else None
    text = " ".join(text[:300] for text in texts)
    if not _says_enough(text):
        return None
    confidence = _confidence(text)
    own, usual = (confidence.get(it.partition("-")[0]) for it in (str(code), assumed))
    if own is None:  # lingua does not know it
        return code if usual is not None and usual < UNLIKELY else None
    return code if own > (usual or 0) and own >= UNLIKELY else None


def require_english(entries: Sequence[RawQuestion], path: Path) -> None:
    """Refuse questions that were taken for English, for want of a stated language, and plainly are not."""
    # COPA's question is our own wording, and says nothing of the file's language.
    cause, effect = COPA[ENGLISH]
    texts = [it.question.removesuffix(cause).removesuffix(effect)[:300] for it in entries[:SAMPLED]]
    if reads_as_english(texts):
        return
    text = unicodedata.normalize("NFC", " ".join(texts))
    guess = _likeliest(text) if _says_enough(text) else None
    if guess or _in_another_script(text):
        looks = f"look like {registry.name_of(guess)}, not English" if guess else "do not look like English"
        raise LskError(
            f"The questions in {path} {looks}, so nothing was imported.",
            f"Name their language, as in --language {guess or 'am'}, or give them a `language` column. "
            "If they are English, add --language en.",
        )


def _in_another_script(text: str) -> bool:
    return 2 * len(regex.findall(r"\p{Latin}", text)) < len(regex.findall(r"\p{L}", text))


def _says_enough(text: str) -> bool:
    return _in_another_script(text) or len(regex.findall(r"\p{L}", text)) >= FEWEST_LETTERS


def _likeliest(text: str) -> str | None:
    """The text's language among all that lingua knows, if that is clearly not English."""
    confidence = _confidence(text)
    best = max(confidence, key=confidence.__getitem__)
    return best if confidence[best] - confidence[ENGLISH] >= MARGIN else None


def _confidence(text: str) -> dict[str, float]:
    from lingua import LanguageDetectorBuilder

    detector = LanguageDetectorBuilder.from_all_languages().with_low_accuracy_mode().build()
    values = detector.compute_language_confidence_values(unicodedata.normalize("NFC", text))
    return {it.language.iso_code_639_1.name.lower(): it.value for it in values}
