"""The languages that have a data file, ours or the user's, and names and English prompts for all others."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, cast

from lsk_tui.languages.files import DATA, Language, check_code, load
from lsk_tui.records import ENGLISH

if TYPE_CHECKING:
    from babel import Locale

__all__ = ["DATA", "Language"]

P = ParamSpec("P")
T = TypeVar("T")

OWN_FOLDER = "languages"

_own: dict[Path, int] = {}  # the user's files, with the time at which each was last changed
_forgetters: list[Callable[[], None]] = []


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
        check_code(path.stem, str(path))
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
