"""Reading a language as people write it: `DE`, `de-DE`, `deu_Latn`, `German`, `Deutsch`.

A code keeps its script where that is not the language's usual one, so `zh-TW` is `zh-Hant` and never `zh`.
"""

import re
import unicodedata
from collections.abc import Collection
from typing import NamedTuple

from lsk_tui.errors import LskError
from lsk_tui.languages import registry

# The default, whichever data files there are.
PAPER_LANGUAGES = (
    "en",
    "ar",
    "bn",
    "de",
    "es",
    "fr",
    "hi",
    "it",
    "ja",
    "ko",
    "pt",
    "ru",
    "th",
    "tr",
    "vi",
    "zh",
)

_TAG = re.compile(r"([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}|\d{3}))?")


class Tag(NamedTuple):
    code: str
    region: str = ""


@registry.cached
def read_tag(spelling: str) -> Tag | None:
    """The code and region of a name or of any well-formed code, even one that no language has."""
    folded = _fold(spelling)
    for code in registry.codes():
        if folded in map(_fold, (code, registry.get(code).name, registry.get(code).native)):
            return Tag(code)
    english = registry.cldr_english()
    if folded not in english.languages:
        folded = next((code for code, name in english.languages.items() if _fold(name) == folded), folded)
    given = _TAG.fullmatch(folded.lower())
    if given is None or (given[2] and given[2].title() not in english.scripts):
        return None
    alias = _TAG.match(registry.cldr_table("language_aliases").get(given[1], given[1]).lower()) or given
    language, region = alias[1], (given[3] or "").upper()
    usual = likely_script(language)
    script = (given[2] or alias[2] or "").title() or likely_script(f"{language}_{region}") or usual
    is_usual = script == usual or not usual or (usual, script) == ("Kore", "Hang")  # as FLORES writes Korean
    return Tag(language if is_usual else f"{language}-{script}", region)


def find_code(spelling: str) -> str | None:
    """The code of a known language, without its region; None for anything else."""
    tag = read_tag(spelling)
    if tag is None or tag.code in registry.codes():
        return tag and tag.code
    language = tag.code.partition("-")[0]
    return tag.code if language != "und" and language in registry.cldr_english().languages else None


def require_code(spelling: str) -> str:
    if code := find_code(spelling):
        return code
    raise LskError(
        f"{spelling.strip()!r} is not a language that lsk knows.",
        "Use a code such as de, or a name such as German.",
    )


def parse_list(text: str) -> tuple[str, ...]:
    """The distinct codes in a list such as `en,German`. `all` is all that have a data file."""
    if text.strip().casefold() == "all":
        return registry.codes()
    parts = [part for part in text.replace(";", ",").split(",") if part.strip()]
    spellings = [word for part in parts for word in ([part] if find_code(part) else part.split())]
    if not spellings:
        raise LskError("The list of languages is empty.", "Name some, such as en,de, or say all.")
    return tuple(dict.fromkeys(map(require_code, spellings)))


def settle_codes(tags: Collection[Tag], stored: Collection[str]) -> dict[Tag, str]:
    """Each tag's code. A region is dropped unless it tells two of a run's languages apart (pt-BR, pt-PT)."""

    def keeps_region(tag: Tag) -> bool:
        regions = {other.region for other in tags if other.code == tag.code and other.region}
        return len(regions) > 1 or any(re.fullmatch(rf"{tag.code}-[A-Z\d]{{2,3}}", code) for code in stored)

    return {tag: f"{tag.code}-{tag.region}" if tag.region and keeps_region(tag) else tag.code for tag in tags}


def _fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def likely_script(locale: str) -> str:
    return str(registry.cldr_table("likely_subtags").get(locale, "_")).split("_")[1]
