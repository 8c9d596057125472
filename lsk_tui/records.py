"""The plain values that every layer shares."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

LETTERS = "ABCDEFGHIJ"
# Among a reply's probabilities, the key of a short answer's. Choices go by their letters.
SHORT = "answer"
# Why a cell is not scored, when the user has excluded its question.
EXCLUDED = "excluded"
ENGLISH = "en"
# In a list of languages: for each question, the language of the place that it is about.
LOCAL = "local"

Split = Literal["train", "test"]


@dataclass(frozen=True, slots=True)
class Wording:
    """A question in one language, with its choices or its accepted answers; an open question has neither."""

    question: str
    choices: tuple[str, ...] = ()
    accepted: tuple[str, ...] = ()

    @property
    def letters(self) -> str:
        return LETTERS[: len(self.choices)]


@dataclass(frozen=True, slots=True)
class Question:
    """A question in its dataset's source language, with any ready-made translations by language code.

    It has `choices` and the letter of the right one in `answer`, or else `accepted` short answers.
    `extra` holds the other columns of the file that it came from.
    """

    id: str
    question: str
    choices: tuple[str, ...] = ()
    answer: str = ""
    country: str | None = None
    topic: str | None = None
    group: str | None = None
    split: Split | None = None
    translations: Mapping[str, Wording] = field(default_factory=dict)
    accepted: tuple[str, ...] = ()
    extra: Mapping[str, str] = field(default_factory=dict)

    @property
    def wording(self) -> Wording:
        return Wording(self.question, self.choices, self.accepted)


@dataclass(frozen=True)
class Neighbour:
    """A training question, its cosine with the asked one, and the languages that got it right or wrong."""

    question: str
    similarity: float
    right_in: tuple[str, ...]
    wrong_in: tuple[str, ...]


def split_accepted(text: str) -> tuple[str, ...]:
    """Accepted answers as people type them in one cell."""
    return tuple(dict.fromkeys(filter(None, map(str.strip, re.split(r"[|;；\n]", text)))))


def source_first(codes: Iterable[str], source: str) -> list[str]:
    return sorted(set(codes), key=lambda code: (code != source, code))


def own_letter(shown: str | None, layout: str | None) -> str | None:
    """The question's letter for the choice that a model saw under `shown`; see `inference.prompting`."""
    return layout[LETTERS.index(shown)] if shown and layout else shown


def shown_letter(own: str | None, layout: str | None) -> str | None:
    return LETTERS[layout.index(own)] if own and layout else own


def now() -> str:
    """The time, as it is stored."""
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def digest(*parts: object) -> str:
    """A stable identity for JSON-serialisable parts."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Difference(Estimate):
    """A paired difference in accuracy, with its two-sided p-value."""

    p_value: float


class Links:
    """Sets of names that belong together, directly or through others."""

    def __init__(self) -> None:
        self._parent: dict[str, str] = {}

    def root(self, item: str) -> str:
        parent = self._parent
        while (above := parent.get(item, item)) != item:
            parent[item] = item = parent.get(above, above)
        return item

    def join(self, first: str, second: str) -> None:
        self._parent[self.root(second)] = self.root(first)
