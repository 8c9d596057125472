"""Seeded splits that keep groups together, and the seeded order of samples."""

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from lsk_tui.records import Links, Question, Split, digest

_STRAIGHT = str.maketrans("‘’“”", "''\"\"")


@lru_cache(maxsize=16_384)
def plain(text: str) -> str:
    """The text with case, spacing and typography normalised, for comparing."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().translate(_STRAIGHT).split())


def text_group(text: str) -> str:
    """A group name made from the text, so that questions with the same text share it."""
    return "text-" + digest(plain(text))[:12]


def draw(seed: int, purpose: str, name: str) -> float:
    """A pseudo-random number in [0, 1) from the arguments alone, so it stays as the dataset grows."""
    bits = hashlib.blake2b(f"{seed}\0{purpose}\0{name}".encode(), digest_size=6).digest()
    return int.from_bytes(bits) / 2**48


def side(group: str, seed: int, test_share: float) -> Split:
    return "test" if draw(seed, "split", group) < test_share else "train"


def sample_order(questions: Iterable[tuple[int, str, str]], seed: int) -> list[int]:
    """The ids of (id, key, text) triples: one for each distinct text, then a second for each, and so on."""
    seen: Counter[str] = Counter()
    places = []
    for row_id, _, text in sorted(questions, key=lambda question: draw(seed, "repeat", question[1])):
        same = plain(text)
        places.append((seen[same], draw(seed, "sample", same), row_id))
        seen[same] += 1
    return [row_id for _, _, row_id in sorted(places)]


def place(
    new: Sequence[Question], stored: Collection[Question], seed: int, test_share: float
) -> list[Question]:
    """Give each new question its group and side. Stored questions never move.

    Groups that share a question's text become one group, so that folds keep them together too. A group
    takes the side of its stored questions; else the side that its questions state; else its hash's.
    """
    named = [question.group or text_group(question.question) for question in new]
    stored_sides = {question.group or "": question.split for question in stored}
    text_groups = {plain(question.question): question.group or "" for question in stored}
    links = Links()
    first_groups = dict(text_groups)
    for question, group in zip(new, named, strict=True):
        links.join(first_groups.setdefault(plain(question.question), group), group)
    names: dict[str, str] = {}
    for group in [*sorted(stored_sides), *sorted(set(named))]:
        names.setdefault(links.root(group), group)
    stated: dict[str, Split] = {}
    for question, group in zip(new, named, strict=True):
        if question.split and stated.get(links.root(group)) != "train":
            stated[links.root(group)] = question.split
    new_sides = {name: stated.get(root) or side(name, seed, test_share) for root, name in names.items()}
    sides = new_sides | stored_sides
    placed = []
    for question, group in zip(new, named, strict=True):
        # Stored groups cannot be merged any more: where a question links two, it follows its text.
        own = group if group in stored_sides else names[links.root(group)]
        name = text_groups.setdefault(plain(question.question), own)
        placed.append(replace(question, group=name, split=sides[name]))
    return placed
