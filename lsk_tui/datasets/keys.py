"""Reading answer keys, which may be letters, the choices' text, or numbers counted from 0 or from 1."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import compress
from pathlib import Path

from lsk_tui.datasets.entries import Findings, RawQuestion, quoted
from lsk_tui.datasets.shapes import unlabelled
from lsk_tui.datasets.splits import draw, plain
from lsk_tui.errors import LskError
from lsk_tui.records import ENGLISH, LETTERS

_WORDS = {
    "letter": "a choice's letter",
    "text": "a choice's text",
    "zero-based": "a choice's number counted from 0",
    "one-based": "a choice's number counted from 1",
}
STYLES = tuple(_WORDS)
_LETTER = re.compile(r"(?:(?:option|choice|answer)[ _]?)?[(\[]?([a-j])(?:[.):\]]+(?: (.+))?)?", re.DOTALL)
_NUMBER = re.compile(r"(?:(?:option|choice|answer)[ _]?)?(\d{1,2})(?:\.0+)?", re.IGNORECASE)


def settle_keys(
    entries: Sequence[RawQuestion], style: str | None, path: Path, findings: Findings, source: str = ENGLISH
) -> list[RawQuestion]:
    """Turn one file's keys into letters, and return the entries whose key could be read.

    With no `style` given, a key that can be read in several ways is read as the file's other keys are.
    """
    if style in (None, "letter") and all(_is_letter(entry) for entry in entries):
        return list(entries)
    readings = [_readings(entry) for entry in entries]
    for_words = [style] if style else _word_styles(readings)
    numbered = [bool(_NUMBER.fullmatch(entry.answer)) for entry in entries]
    numeric = list(compress(readings, numbered))
    for_numbers = [style] if style else _number_styles(numeric, readings)
    settled = []
    for entry, found, is_number in zip(entries, readings, numbered, strict=True):
        styles = for_numbers if is_number else for_words
        places = [found[name] for name in styles if name in found]
        if is_number and len(set(places)) > 1:
            raise LskError(
                f"{entry.where}: the answer {quoted(entry.answer)} could be {_either(styles)}, "
                "and the file's other answers do not settle it.",
                f"Say which with {' or '.join(f'--key {name}' for name in styles)}.",
            )
        if places:
            entry.answer = LETTERS[places[0]]
        elif entry.answer or entry.language == source:  # a translation may leave the key to the original
            problem = f"the answer {quoted(entry.answer)} is not {_either(styles)}"
            findings.reject(entry.bad(problem if entry.answer else "the answer is empty"))
            continue
        settled.append(entry)
    if numeric and not style and "text" not in for_numbers:
        findings.note(f"Read each answer in {path} as {_either(for_numbers)}.")
    return settled


def place_keys(entries: Sequence[RawQuestion], seed: int, findings: Findings) -> None:
    """Move each unordered key to a place drawn from the question's id, which its translations share."""
    moved = [entry for entry in entries if entry.unordered]
    for entry in moved:
        choices = list(entry.choices)
        place = int(draw(seed, "key", entry.id) * len(choices))
        choices.insert(place, choices.pop(LETTERS.index(entry.answer)))
        entry.choices, entry.answer = tuple(choices), LETTERS[place]
    if moved:
        findings.note("The right answer had the same place in every row, so it was given one by the seed.")


def _is_letter(entry: RawQuestion) -> bool:
    return len(entry.answer) == 1 and entry.answer in LETTERS[: len(entry.choices)]


def _readings(entry: RawQuestion) -> dict[str, int]:
    """The choice that the key points to in each style that fits it."""
    if entry.unordered:  # its row had no key to read
        return dict.fromkeys(STYLES, LETTERS.index(entry.answer))
    key = plain(entry.answer)
    choices = [plain(choice) for choice in entry.choices]
    found = {}
    if letter := _LETTER.fullmatch(unicodedata.normalize("NFKC", key)):
        place = LETTERS.index(letter[1].upper())
        if letter[2] is None or choices[place : place + 1] == [letter[2]]:  # as in "B) Paris"
            found["letter"] = place
    if entry.answer in entry.choices:
        found["text"] = entry.choices.index(entry.answer)
    elif choices.count(key) == 1:
        found["text"] = choices.index(key)
    elif (bare := [plain(choice) for choice in unlabelled(entry.choices)]).count(key) == 1:
        found["text"] = bare.index(key)
    if number := _NUMBER.fullmatch(key):
        found |= {"zero-based": int(number[1]), "one-based": int(number[1]) - 1}
    return {style: place for style, place in found.items() if 0 <= place < len(choices)}


def _word_styles(readings: Sequence[dict[str, int]]) -> list[str]:
    """The order in which to try letter and text, for a key such as `A` among the choices `O`, `A`, `B`."""
    fits = Counter(style for found in readings for style in found)
    return ["text", "letter"] if fits["text"] > fits["letter"] else ["letter", "text"]


def _number_styles(numeric: Sequence[dict[str, int]], readings: Sequence[dict[str, int]]) -> list[str]:
    """The styles that fit the file's numeric keys, allowing for a few typing errors."""
    if sum(found.keys() == {"text"} for found in readings) * 2 > len(readings):
        return ["text"]
    misfits = {style: sum(style not in found for found in numeric if found) for style in STYLES[1:]}
    return [style for style, count in misfits.items() if count <= 4 * min(misfits.values())]


def _either(styles: Sequence[str]) -> str:
    return " or ".join(_WORDS[style] for style in styles)
