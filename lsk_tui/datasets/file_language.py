"""Telling the language of a file that does not state one, from its name and its text."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

import regex

from lsk_tui.datasets.tables.reading import unzipped
from lsk_tui.errors import LskError
from lsk_tui.languages import registry
from lsk_tui.languages.codes import find_code
from lsk_tui.records import ENGLISH

FEWEST_LETTERS = 60
MARGIN = 0.5  # of lingua's confidence, by which a language must be ahead of English
UNLIKELY = 0.02

_TAG = re.compile(r"[a-z]{2,3}_[a-z]{4}|[a-z]{2}(?:_[a-z]{2})?|fil|[a-z]{4,}", re.IGNORECASE)
_ENGLISH_WORDS = re.compile(r"\b(?:the|what|which|who|where|when|how|why|and|with)\b", re.IGNORECASE)


def source_of(of_rows: Iterable[str], given: str | None) -> str:
    """A new dataset's language: English if any row is, or else the one given, or else the first row's."""
    languages = list(dict.fromkeys(of_rows))
    return next((code for code in (ENGLISH, given, *languages) if code and code in languages), ENGLISH)


def reads_as_english(texts: Sequence[str]) -> bool:
    return 3 * sum(bool(_ENGLISH_WORDS.search(text)) for text in texts) >= len(texts)


def named_language(path: Path) -> str | None:
    """The language in a name such as `mmlu_JA-JP.csv` or `val.it.jsonl`, or in a folder such as `german/`."""
    stem = re.sub("[-_](train|dev|val|validation|test)$", "", unzipped(path).stem)
    parts = [*reversed(stem.split(".")), path.absolute().parent.name]
    endings = ("_".join(re.split("[-_]", part)[-words:]) for part in parts for words in (2, 1))
    return next(filter(None, map(find_code, filter(_TAG.fullmatch, endings))), None)


def language_in_name(path: Path, texts: Sequence[str], assumed: str) -> str | None:
    """Another language than the assumed one, if the file's name or folder gives it and its text agrees.

    A name alone is not enough: `it` and `hr` are also departments.
    """
    code = named_language(path)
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


def require_english(questions: Sequence[str], path: Path) -> None:
    """Refuse questions that were taken for English, for want of a stated language, and plainly are not."""
    texts = [question[:300] for question in questions]
    text = unicodedata.normalize("NFC", " ".join(texts))
    if reads_as_english(texts) or not _says_enough(text):
        return
    confidence = _confidence(text)
    best = max(confidence, key=confidence.__getitem__)
    guess = best if confidence[best] - confidence[ENGLISH] >= MARGIN else None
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


def _confidence(text: str) -> dict[str, float]:
    from lingua import LanguageDetectorBuilder

    detector = LanguageDetectorBuilder.from_all_languages().with_low_accuracy_mode().build()
    values = detector.compute_language_confidence_values(unicodedata.normalize("NFC", text))
    return {it.language.iso_code_639_1.name.lower(): it.value for it in values}
