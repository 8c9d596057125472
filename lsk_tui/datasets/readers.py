"""Recognising a question file's format, and making an entry of each of its rows.

A format is a function from a row to an entry, listed in READERS, and a test in `recognise`.
"""

import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from lsk_tui.datasets import blend_short, culture_atlas, published
from lsk_tui.datasets.columns import Layout
from lsk_tui.datasets.entries import RawQuestion, quoted
from lsk_tui.datasets.merging import UNPAIRED
from lsk_tui.datasets.shapes import askable, choices_in
from lsk_tui.datasets.source_file import SourceFile
from lsk_tui.datasets.splits import text_group
from lsk_tui.datasets.tables.rows import ERROR_VALUE, Row, restored
from lsk_tui.languages.codes import find_code
from lsk_tui.records import ENGLISH, LETTERS, Split

_SPLITS: Mapping[str, Split] = {"train": "train", "test": "test"}
_ABOUT_SPREADSHEETS = re.compile(r"\bexcel\b|spreadsheet|worksheet|lookup|=[A-Z]+\(", re.IGNORECASE)


def recognise(row: Row, source: SourceFile, *, with_mmmlu: bool) -> str | None:
    """The format of a file with this row. The English MMLU counts as such only `with_mmmlu` files."""
    keys = {key.replace("_", "") for key in row.cells}
    if keys >= culture_atlas.COLUMNS:
        return "culture-atlas"
    if not source.mapping:
        if keys >= blend_short.COLUMNS:
            return "blend-short"
        if keys >= {"prompt", "choices", "answeridx"} and keys & {"mcqid", "choicecountries"}:
            return "blend"
        if keys >= {"context", "question", "answera", "answerb", "answerc"} and not keys & {
            "answer",
            "answerd",
            "id",
        }:
            return "social-iqa"
        if keys >= {"sampleid", "subject", "question", "optiona", "answer"}:
            return "global-mmlu"
        if keys == {"unnamed0", "question", "a", "b", "c", "d", "answer", "subject"} and (
            with_mmmlu or "mmlu" in source.path.name.lower()
        ):
            return "mmmlu"
        if keys - {"questionindex", *["id"] * (row.place is not None)} == {
            "question",
            "subject",
            "choices",
            "answer",
        } and (with_mmmlu or "questionindex" in keys):
            return "mmmlu"
    layout = source.layout(row)
    translation = source.language not in (None, source.assumed) or "language" in layout.fields
    if set(layout.missing) - ({"answer"} if translation else set()):
        return None
    return "short" if layout.short else "table"


def table(row: Row, source: SourceFile) -> RawQuestion:
    """Any table with the usual column names. Our CSV exports lose the apostrophes that guard formulas."""
    layout = source.layout(row)
    if source.is_sheet and "dataset_format" in row.cells:
        row = replace(row, cells={key: restored(row.text(key)) for key in row.cells})
    question, context = layout.text(row, "question"), layout.text(row, "context")
    language = _language(row, layout) or source.language
    source.states_language |= language is not None
    if layout.fields.get("context") == "premise":
        question = published.worded(question, language or source.assumed)
    choices, key, marked = choices_in(row, layout, with_key=not layout.short)
    if marked:
        kept = askable(choices, LETTERS.index(key))
        source.cut += sum(map(bool, choices)) > len(LETTERS)
        choices, key = tuple(choices[it] for it in kept), LETTERS[kept.index(LETTERS.index(key))]
    entry = RawQuestion(
        row.where,
        layout.text(row, "id"),
        f"{context}\n\n{question}" if context and question else question,
        choices,
        key,
        language or source.assumed,
        layout.text(row, "country") or None,
        layout.text(row, "topic") or None,
        layout.text(row, "group") or (text_group(context) if context else None),
        _SPLITS.get(layout.text(row, "split").lower()),
        layout.accepted_of(row) if layout.short else (),
        layout.extra_of(row),
        marked,
        published.glosses(row, len(choices)),
    )
    if source.is_sheet and "dataset_format" not in row.cells:
        _refuse_error_values(row, (entry.id, question, context, *choices, *entry.accepted), entry.question)
    return entry


def _refuse_error_values(row: Row, texts: Sequence[str], question: str) -> None:
    """A formula that failed is no text, except in a question about spreadsheets."""
    errors = {text for text in texts if text[:1] in "#E" and ERROR_VALUE.fullmatch(text)}
    if 0 < len(errors) < 3 and not _ABOUT_SPREADSHEETS.search(question):
        raise row.bad(
            f"{quoted(min(errors))} is a spreadsheet's error value; format the cell as text and retype it, "
            "in quotation marks if it is meant"
        )


def short(row: Row, source: SourceFile) -> RawQuestion:
    """A table's row with accepted answers."""
    entry = table(row, source)
    if entry.choices:
        raise row.bad("it has choices, but the file's other questions are short ones")
    return entry


def blend(row: Row, source: SourceFile) -> RawQuestion:
    """A BLEnD row. `choice_countries` is not read, since it gives the answer away."""
    layout = source.layout(row)
    question, instruction, _ = row.text("prompt").partition("Without any explanation")
    if not instruction:
        raise row.bad('the prompt lacks BLEnD\'s "Without any explanation", where its question ends')
    # Some 300,000 rows share 5,000 questions and few more choices.
    return RawQuestion(
        row.where,
        row.text("mcqid"),
        sys.intern(question.strip()),
        tuple(map(sys.intern, choices_in(row, layout, with_key=False).texts)),
        layout.text(row, "answer"),
        country=sys.intern(row.text("country").replace("_", " ")) or None,
        group=sys.intern(row.text("id")) or None,
    )


def social_iqa(row: Row, source: SourceFile) -> RawQuestion:
    """A Social IQa row. Its label, there or in a file beside it, counts from 1; version 1.4 has letters."""
    layout = source.layout(row)
    context, question = row.text("context"), row.text("question")
    key = layout.text(row, "answer") if "answer" in layout.fields else source.labels[source.rows - 1]
    letter = {"1": "A", "2": "B", "3": "C"}.get(key, key.upper())
    if letter not in ("A", "B", "C"):
        raise row.bad(f"the label {quoted(key)} is not 1, 2 or 3")
    text = f"{context} {question}".strip() if question else ""
    return RawQuestion(
        row.where,
        "",
        text,
        choices_in(row, layout, with_key=False).texts,
        letter,
        group=text_group(context or question),
    )


def global_mmlu(row: Row, source: SourceFile) -> RawQuestion:
    """A Global-MMLU row. Its `country` is not read, since that lists annotators' remarks."""
    layout = source.layout(row)
    return RawQuestion(
        row.where,
        layout.text(row, "id"),
        row.text("question"),
        choices_in(row, layout, with_key=False).texts,
        row.text("answer"),
        _language(row, layout) or source.language or source.language_in_path,
        topic=row.text("subject") or None,
        extra=layout.extra_of(row),
    )


def mmmlu(row: Row, source: SourceFile) -> RawQuestion:
    """A translation, which `pair_mmmlu` gives its id, or the English MMLU with its list of choices."""
    layout = source.layout(row)
    subject, key = row.text("subject"), row.text("answer")
    place = source.next_in(subject)
    language = (source.language or source.language_in_path) if layout.choices else ENGLISH
    if language == ENGLISH:
        name = f"{subject}/{row.text('question_index') or place}"
        key = {"0": "A", "1": "B", "2": "C", "3": "D"}.get(key, key)
    else:
        name = f"{subject}{UNPAIRED}{row.text('unnamed_0') or place}"
    return RawQuestion(
        row.where,
        name,
        row.text("question"),
        choices_in(row, layout, with_key=False).texts,
        key,
        language,
        topic=subject,
    )


def _language(row: Row, layout: Layout) -> str | None:
    spelling = layout.text(row, "language")
    code = find_code(spelling) if spelling else None
    if spelling and code is None:
        raise row.bad(f"{quoted(spelling)} is not a language's code or name")
    return code


READERS: Mapping[str, Callable[[Row, SourceFile], RawQuestion]] = {
    "table": table,
    "blend": blend,
    "social-iqa": social_iqa,
    "global-mmlu": global_mmlu,
    "mmmlu": mmmlu,
    "short": short,
}
FORMATS = (*READERS, "blend-short", "culture-atlas")
SHORT_FORMATS = ("short", "blend-short")
