"""A question as read from a file, and the bad rows and notes that an import collects."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from lsk_tui.datasets.columns import MAX_LABEL_CHARACTERS
from lsk_tui.datasets.tables.rows import BadRowError
from lsk_tui.errors import LskError
from lsk_tui.events import Note
from lsk_tui.languages.codes import require_code
from lsk_tui.records import ENGLISH, LETTERS, Question, Split, Wording
from lsk_tui.text import one_line, plural

MAX_FIELD_CHARACTERS = 50_000
MAX_ACCEPTED = 1_000
SHOWN = 10


@dataclass(slots=True)
class RawQuestion:
    """One row's question, in one language. `answer` is as written until `settle_keys` makes it a letter.

    The key of an `unordered` one awaits its seeded place. `glosses` are a translation's choices in the
    source language, where they may be in another order than the original's.
    """

    where: str
    id: str
    question: str
    choices: tuple[str, ...]
    answer: str
    language: str = ENGLISH
    country: str | None = None
    topic: str | None = None
    group: str | None = None
    split: Split | None = None
    accepted: tuple[str, ...] = ()
    extra: Mapping[str, str] = field(default_factory=dict)
    unordered: bool = False
    glosses: tuple[str, ...] = ()
    unanswerable: bool = False  # whether its file says that it has no answer

    @property
    def wording(self) -> Wording:
        return Wording(self.question, self.choices, self.accepted)

    def check(self, *, short: bool = False) -> None:
        """Raise BadRowError unless the question can be asked."""
        if not self.question and not short:  # BLEnD has an empty translation; `merge` sorts those out
            raise self.bad("the question is empty")
        if len(self.accepted) > MAX_ACCEPTED:
            raise self.bad(f"it is over the limit of {MAX_ACCEPTED:,} accepted answers")
        if not short and not 2 <= len(self.choices) <= len(LETTERS):
            raise self.bad(f"it has {plural(len(self.choices), 'choice')}; a question needs 2 to 10")
        if "" in self.choices:
            raise self.bad(f"choice {LETTERS[self.choices.index('')]} is empty, but a later one is not")
        if max(map(len, (self.question, *self.choices, *self.accepted))) > MAX_FIELD_CHARACTERS:
            raise self.bad(
                f"the question or a choice is over the limit of {MAX_FIELD_CHARACTERS:,} characters"
            )
        labels = (self.id, self.country, self.topic, self.group)
        if any(label and len(label) > MAX_LABEL_CHARACTERS for label in labels):
            raise self.bad(
                f"the id, country, topic or group is over the limit of {MAX_LABEL_CHARACTERS} characters"
            )

    def bad(self, problem: str) -> BadRowError:
        return BadRowError(self.where, problem)

    def to_question(self) -> Question:
        asked = self.id, self.question, self.choices, self.answer
        labels = self.country, self.topic, self.group, self.split
        return Question(*asked, *labels, accepted=self.accepted, extra=self.extra)


def entries_of(questions: Iterable[Question], language: str) -> Iterator[RawQuestion]:
    for q in questions:
        where = f"Question {quoted(q.id)}"
        if not q.id or q.split not in (None, "train", "test"):
            raise BadRowError(where, "it needs an id, and its split is train, test or None")
        if q.accepted and (q.choices or q.answer):
            raise BadRowError(where, "it has accepted answers, so it can have no choices and no letter")
        if not q.accepted and q.answer not in tuple(LETTERS[: len(q.choices)]):
            raise BadRowError(where, f"the answer {quoted(q.answer)} is not the letter of a choice")
        wordings = [(require_code(code), wording) for code, wording in q.translations.items()]
        for code, wording in [(language, q.wording), *wordings]:
            if isinstance(wording.accepted, str) or not all(text.strip() for text in wording.accepted):
                raise BadRowError(where, "its accepted answers are not a list of texts")
            place = where if code == language else f"{where} in {code}"
            entry = RawQuestion(place, q.id, wording.question, tuple(wording.choices), q.answer, code)
            entry.country, entry.topic, entry.group, entry.split = q.country, q.topic, q.group, q.split
            entry.accepted, entry.extra = tuple(wording.accepted), q.extra
            entry.check(short=bool(q.accepted))
            yield entry


@dataclass
class Findings:
    """The bad rows of an import and the notes for its summary."""

    skip_bad: bool = False
    bad: int = 0
    notes: list[Note] = field(default_factory=list)
    _first_bad: list[str] = field(default_factory=list)

    def reject(self, error: BadRowError) -> None:
        self.bad += 1
        if len(self._first_bad) < SHOWN:
            self._first_bad.append(error.cause)

    def note(self, text: str) -> None:
        self.notes.append(Note(text))

    def warn(self, text: str) -> None:
        self.notes.append(Note(text, warning=True))

    def refuse_bad(self, *, skippable: bool = True) -> None:
        """Stop if there are bad rows. They are `skippable` if the import can succeed without them."""
        if self.bad and not (self.skip_bad and skippable):
            count, rows = plural(self.bad, "row is", "rows are"), listed(self._first_bad, self.bad)
            remedy = "Correct the file, or add --skip-bad." if skippable else "Correct the file."
            raise LskError(f"{count} bad, so nothing was imported:{rows}\n{remedy}")

    def warn_of_skipped(self) -> None:
        if self.bad:
            self.warn(f"Skipped {plural(self.bad, 'bad row')}:{listed(self._first_bad, self.bad)}")

    def nothing_to_import(self, headline: str) -> LskError:
        return LskError(headline + "".join(f"\n  {note.text}" for note in self.notes))


def listed(lines: Sequence[str], total: int = 0) -> str:
    """The first few lines, indented, and how many of the `total` are left out."""
    rest = (total or len(lines)) - SHOWN
    more = f"\n  and {rest:,} more." if rest > 0 else ""
    return "".join(f"\n  {one_line(line)}" for line in lines[:SHOWN]) + more


def quoted(text: str) -> str:
    """A user's value, short enough for a message."""
    return f"`{one_line(text[:60])}{'…' if len(text) > 60 else ''}`"


def some(names: Sequence[str], shown: int = 5) -> str:
    more = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(map(one_line, names[:shown])) + more
