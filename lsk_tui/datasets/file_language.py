"""Telling the language of a file that does not state one, from its name and its text."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

import regex

from lsk_tui.datasets.tables.reading import unzipped
from lsk_tui.errors import LskError
from lsk_tui.languages import registry
from lsk_tui.languages.codes import Tag, find_code, read_tag
from lsk_tui.records import ENGLISH

FEWEST_LETTERS = 60
MARGIN = 0.5  # of lingua's confidence, by which a language must be ahead of English
UNLIKELY = 0.02

_TAG = re.compile(r"[a-z]{2,3}_[a-z]{4}|[a-z]{2}(?:_[a-z]{2})?|fil|[a-z]{4,}", re.IGNORECASE)
_ENGLISH_WORDS = re.compile(r"\b(?:the|what|which|who|where|when|how|why|and|with)\b", re.IGNORECASE)
_FILE_NAME = re.compile(r"(?:samples_)?(.*?)(?:_\d{4}-\d\d-\d\dT[\d.-]+)?")
_WORD = re.compile(r"[a-z]{3}_[A-Z][a-z]{3}(?![a-z])|[a-z]{2}(?:_[A-Z]{2}|-[A-Za-z]{2})(?![A-Za-z])|[^\W_]+")
# In AGIEval's `lsat_ar`, that is analytical reasoning; and one of MMLU's subjects is `us_foreign_policy`.
_NO_TAGS = re.compile(r"lsat_ar|us_foreign")
_MADE_UP_REGIONS = ("ar_xy", "es_la")  # MMMLU's
_SAME_QUESTIONS = {"mmmlu": "mmlu"}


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


@lru_cache(maxsize=64)
def read_name(stem: str) -> tuple[str, frozenset[Tag | None]]:
    """The task, which its translations share, and the languages in a log's name, `samples_TASK_DATE`."""
    name = _FILE_NAME.fullmatch(stem)
    words = _joined(_WORD.findall(name[1] if name else stem))
    # Three letters need a script: `arc` and `bbh` are also codes.
    codes = [word for word in words if re.fullmatch(r"..|fil|.*[-_].*", word) and find_code(word)]
    codes = codes or [word for word in words if len(word) > 3 and find_code(word)]
    if "piqa" in words and codes and len(words[-1]) == 4 and words[-2] in codes:
        words.pop()  # a region, as in `por_latn_braz`
    parallel = not {"nonparallel", "completions", "prompted"} & {*words} or "piqa" not in words
    task = [_SAME_QUESTIONS.get(word, word) for word in words if word not in codes or not parallel]
    return "_".join(task), frozenset(map(read_tag, codes))


def _joined(words: list[str]) -> list[str]:
    """The words, with the two parts of a tag in small letters as one: `deu_latn`, `pt_br`."""
    joined: list[str] = []
    for word, following in zip(words, [*words[1:], ""], strict=False):
        pair = f"{joined[-1]}_{word}" if joined else ""
        if _NO_TAGS.fullmatch(pair) or (_is_tag(pair) and not _NO_TAGS.fullmatch(f"{word}_{following}")):
            joined[-1] = pair
        else:
            joined.append(word)
    return joined


def _is_tag(pair: str) -> bool:
    """Whether it is a language with its script, or with a region that speaks it, unlike `mt_de`."""
    if re.fullmatch(r"[a-z]{3}_[a-z]{4}", pair):
        return find_code(pair) is not None
    if not re.fullmatch(r"[a-z]{2}_[a-z]{2}", pair):
        return False
    spoken = registry.cldr_table("territory_languages").get(pair[3:].upper(), ())
    return pair in _MADE_UP_REGIONS or pair[:2] in spoken
