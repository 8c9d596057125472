"""The languages that have a data file, ours or the user's, and names and English prompts for all others."""

import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, cast

from lsk_tui.errors import LskError
from lsk_tui.records import ENGLISH, LETTERS

if TYPE_CHECKING:
    from babel import Locale

P = ParamSpec("P")
T = TypeVar("T")

OWN_FOLDER = "languages"
DATA = Path(__file__).with_name("data")
MAX_BYTES = 200_000
INSTRUCTIONS = ("reasoning", "direct", "open", "open-direct", "paper", "paper-direct")
WORDS = (
    *("answer", "option", "right", "choose", "link", "filler"),
    *("wrong", "no", "none", "doubt", "conjunction", "because", "rethink"),
)
OPTIONAL_WORDS = ("question", "conclude", "courtesy")
GRADING = (
    *("or", "and", "but", "not", "not-after", "minor", "prefixes", "endings", "peoples"),
    *("numbers", "minus", "minus-after", "inexact", "inexact-after", "clock"),
)

# The kind of each entry. That of a table is the kinds of its own entries, where `*` stands for any name.
# docs/languages.md describes them. The prompts are required, so that none silently falls back to English.
_ENTRIES: dict[str, Any] = {
    **dict.fromkeys(("name", "native", "opener", "cue", "gap", "sample", "everyday"), str),
    "rtl": bool,
    "scripts": list,
    "instructions": dict.fromkeys((*INSTRUCTIONS, "closing"), str),
    "words": dict.fromkeys((*WORDS, *OPTIONAL_WORDS), list),
    "listing": {"choice": str, "question": str},
    "grading": dict.fromkeys(GRADING, list),
    "examples": {"*": str},
    "letters": {"*": str},
}
_OPTIONAL = ("everyday", "listing", "grading", "examples", "letters", "closing", "choice", "*")
_KINDS = {str: "text in quotes", bool: "true or false", list: "a list of words in quotes", dict: "a table"}
_MAY_BE_EMPTY = ("opener", "gap", "choice", "question", "closing")
_CODE = re.compile(r"[a-z]{2,3}(?:-[A-Z][a-z]{3})?(?:-[A-Z]{2}|-\d{3})?")

_own: dict[Path, int] = {}  # the user's files, with the time at which each was last changed
_forgetters: list[Callable[[], None]] = []


@dataclass(frozen=True)
class Language:
    """A language's names, prompts, and words for the parser and the grader."""

    code: str
    name: str
    native: str
    rtl: bool
    scripts: list[str] = field(hash=False)
    opener: str
    cue: str
    gap: str
    sample: str
    instructions: Mapping[str, str] = field(hash=False)
    words: Mapping[str, list[str]] = field(hash=False)
    everyday: str = ""
    examples: Mapping[str, str] = field(hash=False, default_factory=dict)
    letters: Mapping[str, str] = field(hash=False, default_factory=dict)
    listing: Mapping[str, str] = field(hash=False, default_factory=dict)
    grading: Mapping[str, list[str]] = field(hash=False, default_factory=dict)


def cached(function: Callable[P, T]) -> Callable[P, T]:
    """`functools.cache` for what depends on the data files: it is emptied when those change."""
    remembering = cache(function)
    _forgetters.append(remembering.cache_clear)
    return cast("Callable[P, T]", remembering)


def own_folder(store: Path) -> Path:
    return store.parent / OWN_FOLDER


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("[!.]*.toml") if path.is_file())


def use_folder(folder: Path | None) -> None:
    """Add the data files in this folder to ours, replacing those of the same code."""
    found = {path: path.stat().st_mtime_ns for path in files_in(folder)} if folder else {}
    if found != _own:
        _own.clear()
        _own.update(found)
        for forget in _forgetters:
            forget()


@cached
def codes() -> tuple[str, ...]:
    """Every language with a data file."""
    for path in _own:
        _check_code(path.stem, str(path))
    return ordered(path.stem for path in (*DATA.glob("*.toml"), *_own))


def ordered(languages: Iterable[str]) -> tuple[str, ...]:
    """The distinct codes in order: English, then the rest by code."""
    return tuple(sorted(set(languages), key=lambda code: (code != ENGLISH, code)))


@cached
def get(code: str) -> Language:
    """A language's data file. One that has none gets English instructions that name it."""
    if code in codes():
        return load(next((path for path in _own if path.stem == code), DATA / f"{code}.toml"))
    english, name = get(ENGLISH), name_of(code)
    instructions = {
        style: text if style == "closing" else f"The question is in {name}. {text}"
        for style, text in english.instructions.items()
    }
    for style in ("reasoning", "open", "open-direct"):
        instructions[style] += f" Write in {name}."
    instructions["paper"] = instructions["paper"].replace("in English", f"in {name}")
    # An English opener would have the model go on in English.
    return replace(
        english,
        code=code,
        name=name,
        native=name,
        rtl=is_rtl(code),
        scripts=[],
        opener="",
        everyday="",
        sample=_stand_in_sample(code, len(english.sample)),
        instructions=instructions,
    )


@cached
def grading_words(code: str) -> Mapping[str, list[str]]:
    """A language's words for the grader. A file with no `[grading]` still has the parser's."""
    known = next((it for it in (code, code.partition("-")[0]) if it in codes()), None)
    if known is None:
        return {}
    language = get(known)
    return {"not": language.words["no"], "or": language.words["conjunction"], **language.grading}


def _stand_in_sample(code: str, length: int) -> str:
    """As many names of countries as fill `length` in English. They show what a script costs in tokens."""
    locale, names = cldr(code), []
    for country, english in cldr_english().territories.items():
        if country.isalpha() and length > 0:
            names.append(locale.territories.get(country, english) if locale else english)
            length -= len(english) + 1
    return " ".join(names)


def name_of(code: str) -> str:
    """The English name of any language, or its code where it has none."""
    if code in codes():
        return get(code).name
    locale = cldr(code)
    return (locale and locale.english_name) or str(cldr_english().languages.get(code, code))


def is_rtl(code: str) -> bool:
    if code in codes():
        return get(code).rtl
    locale = cldr(code)
    return locale is not None and locale.text_direction == "rtl"


@cache
def cldr_english() -> "Locale":
    """Unicode's English names of languages and scripts."""
    from babel import Locale

    return Locale(ENGLISH)


@cache
def cldr(code: str) -> "Locale | None":
    from babel import Locale, UnknownLocaleError

    try:
        return Locale.parse(code.replace("-", "_"))
    except (ValueError, UnknownLocaleError):
        return None


def cldr_table(name: str) -> Mapping[str, Any]:
    """One of Unicode's tables that belong to no locale. Babel is slow to import, so it waits until here."""
    from babel.core import get_global

    return get_global(cast("Any", name))


def load(path: Path) -> Language:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise LskError(f"Cannot read {path}: {error.strerror}.") from error
    # Ours are checked by the tests: compiling every pattern would slow each command's start.
    return parse(data, path.stem, str(path), patterns=path.parent != DATA)


def parse(data: bytes, code: str, origin: str, *, patterns: bool = True) -> Language:
    """The language that a file's bytes describe. The error for a bad file names every fault at once."""
    _check_code(code, origin)
    if len(data) > MAX_BYTES:
        raise LskError(f"{origin} is over {MAX_BYTES:,} bytes, too large for a language file.")
    try:
        values = tomllib.loads(data.decode("utf-8-sig"))
    except ValueError as error:
        raise LskError(f"Cannot read {origin}: {error}.", "It must be a TOML file in UTF-8.") from error
    faults = list(_shape_faults(values, _ENTRIES)) or (list(_pattern_faults(values)) if patterns else [])
    if faults:
        raise LskError(f"In {origin}, {'; '.join(faults)}.", f"Compare it with {DATA / 'en.toml'}.")
    return Language(code=code, **values)


def _check_code(code: str, origin: str) -> None:
    if not _CODE.fullmatch(code):
        raise LskError(
            f"{origin} is not named after a language's code.",
            "Rename it, as in am.toml or zh-Hant.toml, or move it out of that folder.",
        )


def _shape_faults(values: Mapping[str, Any], entries: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    """The entries of a table that are missing, unknown, empty or of the wrong kind."""
    required = (key for key in entries if key not in (*_OPTIONAL, *OPTIONAL_WORDS, *GRADING))
    yield from (f"`{prefix}{key}` is missing" for key in required if key not in values)
    for key, value in values.items():
        entry = entries.get(key, entries.get("*"))
        kind = dict if isinstance(entry, dict) else entry
        if kind is None:
            yield f"`{prefix}{key}` is not an entry of a language file"
        elif not isinstance(value, kind) or (kind is list and not all(map(_is_word, value))):
            yield f"`{prefix}{key}` must be {_KINDS[kind]}"
        elif kind is dict:
            yield from _shape_faults(value, entry, f"{key}.")
        elif kind is str and key not in _MAY_BE_EMPTY and not _is_word(value):
            yield f"`{prefix}{key}` is empty"


def _is_word(value: object) -> bool:
    return isinstance(value, str) and bool(re.search(r"[^\s*`$_:：\u200b-\u200f]", value))


def _pattern_faults(values: Mapping[str, Any]) -> Iterator[str]:
    """The patterns, letters and scripts that cannot be used, in a file of the right shape."""
    for key, pattern in values.get("listing", {}).items():
        try:
            # The second form is how it is used, where a flag for the whole pattern is an error.
            if re.compile(pattern).match("") and pattern:
                yield f"`listing.{key}` matches every text"
            re.compile(f"x(?:{pattern})")
        except re.error as error:
            yield f"`listing.{key}` is not a regular expression ({error.msg})"
    for glyph, letters in values.get("letters", {}).items():
        if not (_is_word(glyph) and re.fullmatch(f"[{LETTERS}]+", letters)):
            yield f'`letters.{glyph}` must be a capital letter in quotes, such as "B"'
    for script in values["scripts"] or [""]:
        if not _is_script(script):
            yield f"`scripts` must hold Unicode's names, such as Latin or Ethiopic, and not {script!r}"


def _is_script(name: str) -> bool:
    import regex

    is_code = cldr_english().scripts.get(name, name) != name
    if is_code or not re.fullmatch(r"[A-Z][a-z]+(?:_[A-Z][a-z]+)*", name):
        return False
    try:
        regex.compile(rf"\p{{Script={name}}}")
    except regex.error:
        return False
    return True
