"""Reviewing translations, checking those that came with a dataset, and correcting one at a time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from lsk_tui.errors import LskError
from lsk_tui.events import Job, Progress, Tick
from lsk_tui.languages.registry import name_of
from lsk_tui.records import LETTERS, Wording, split_accepted
from lsk_tui.store import questions, translations
from lsk_tui.store.database import chunks
from lsk_tui.store.tables import DatasetRow, QuestionRow, WordingRow
from lsk_tui.store.translations import TranslationFilter
from lsk_tui.translation import checks
from lsk_tui.translation.checks import FLAGS
from lsk_tui.workflows.workspace import Workspace

__all__ = ["FLAGS", "TranslationFilter"]

REDO = "Run the same `lsk run` or `lsk answer` again: it redoes only the answers that this affects."

TASK = "Checking the dataset's translations"
BLOCK = 200


@dataclass(frozen=True)
class ReviewItem:
    question: QuestionRow
    wording: WordingRow
    source: str

    def parts(self) -> list[tuple[str, str, str, tuple[str, ...]]]:
        """Each of the question's `texts` as label, original, translation, and the flags that point at it."""
        short = bool(self.question.accepted)
        originals, translated = texts(self.question.wording, short), texts(self.wording.wording, short)
        merged = checks.merged(self.question.choices, self.wording.choices)
        parts = []
        for at, (original, text) in enumerate(zip(originals, translated, strict=True)):
            found = set(checks.check(original, text, self.source, self.wording.language))
            found |= {"same-choices"} if at - 1 in merged else set()
            flags = () if short and at else tuple(flag for flag in self.wording.flags if flag in found)
            parts.append((("Q=" if short else f"Q{LETTERS}")[at], original, text, flags))
        return parts


def texts(wording: Wording, short: bool) -> tuple[str, ...]:
    """What can be edited: the question, then each choice, or all accepted answers in one text."""
    return (wording.question, " | ".join(wording.accepted)) if short else (wording.question, *wording.choices)


def from_texts(edited: Sequence[str], short: bool) -> Wording:
    return (
        Wording(edited[0], (), split_accepted(edited[1])) if short else Wording(edited[0], tuple(edited[1:]))
    )


@dataclass
class Rates:
    """One language's wordings. `flagged` includes the unusable, and a wording can have several `flags`."""

    language: str
    total: int = 0
    flagged: int = 0
    unusable: int = 0
    flags: Counter[str] = field(default_factory=Counter)


def page(
    ws: Workspace, dataset: DatasetRow, which: TranslationFilter, offset: int = 0, limit: int | None = None
) -> list[ReviewItem]:
    if which.flag is not None and which.flag not in FLAGS:
        raise LskError(f"There is no flag `{which.flag}`.", f"Choose from {', '.join(FLAGS)}.")
    return [
        ReviewItem(*pair, dataset.language)
        for pair in translations.current(ws.store, dataset.id, which, offset, limit)
    ]


def count(ws: Workspace, dataset: DatasetRow, which: TranslationFilter) -> int:
    return sum(number for *_, number in translations.tally(ws.store, dataset.id, which))


def rates(ws: Workspace, dataset: DatasetRow, which: TranslationFilter) -> list[Rates]:
    """Each language's flag counts, over all wordings of the filter's languages and translator."""
    found: dict[str, Rates] = {}
    everything = replace(which, flagged=False, unusable=False, flag=None)
    for language, flags, usable, number in translations.tally(ws.store, dataset.id, everything):
        rate = found.setdefault(language, Rates(language))
        rate.total += number
        rate.flagged += number if flags else 0
        rate.unusable += 0 if usable else number
        rate.flags.update(dict.fromkeys(flags, number))
    return list(found.values())


def correct(ws: Workspace, question: QuestionRow, language: str, wording: Wording) -> WordingRow:
    """Store a wording that outranks all others. An unchanged one accepts a flagged translation as right."""
    wording = replace(
        wording, question=wording.question.strip(), choices=tuple(map(str.strip, wording.choices))
    )
    if problem := fault(question, questions.source_language(ws.store, question), language, wording):
        raise LskError(f"Cannot use this correction: {problem}.")
    return translations.add_corrections(ws.store, [(question.id, language, wording)])[0]


def fault(question: QuestionRow, source: str, language: str, wording: Wording) -> str | None:
    """Why the corrected question cannot be asked, if so. Mere doubts do not block a correction."""
    if language == source:
        return f"{name_of(source)} is the original, not a translation"
    if len(wording.choices) != len(question.choices):
        return f"it has {len(wording.choices)} choices and the question has {len(question.choices)}"
    if not wording.question:
        return "its question is empty"
    if "" in wording.choices:
        return f"choice {LETTERS[wording.choices.index('')]} is empty"
    if merged := checks.merged(question.choices, wording.choices):
        return f"choices {' and '.join(LETTERS[at] for at in sorted(merged))} are the same"
    return None


def check_ready_made(
    ws: Workspace, dataset: DatasetRow, languages: Sequence[str] = (), among: Sequence[int] | None = None
) -> Job[None]:
    """Check the translations that came with the dataset, each once: of these languages and questions, or all.

    Their flags are warnings and they stay usable, since people depart from the source on purpose.
    """
    ids = translations.unchecked(ws.store, dataset.id, languages, among)
    slow = len(ids) > 10 * BLOCK
    for number, block in enumerate(chunks(ids, BLOCK)):
        yield Progress(TASK, number * BLOCK, len(ids), "translations") if slow else Tick()
        flags = {
            row.id: checks.check_wording(question.wording, row.wording, dataset.language, row.language)
            for question, row in translations.with_questions(ws.store, block)
        }
        translations.set_checked(ws.store, flags)
    if slow:
        yield Progress(TASK, len(ids), len(ids), "translations")
