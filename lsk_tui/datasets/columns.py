"""Recognising what a table's columns hold."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

from lsk_tui.datasets.tables.rows import BadRowError, Row, column_key, parsed
from lsk_tui.errors import LskError
from lsk_tui.records import LETTERS

# Columns that hold a sentence to complete, or a goal, where a table has no question.
SENTENCES = ("goal", "sentence", "ctx", "input", "problem", "instruction")
ALIASES = ("aliases", "answer_aliases", "alternative_answers", "alternate_answers", "answer_synonyms")
# In a short question, these hold the answer in place of an `answer` that is a sentence or a worked solution.
_RESULTS = ("answer_number", "final_answer", "short_answer", "short_answers", "targets")
# The usual names of each field, best first. Underscores are ignored when they are compared.
NAMES = {
    "id": ("id", "question_id", "sample_id", "qid", "uid", "example_id"),
    "question": (
        *("question", "question_text", "question_stem", "prompt", "stem", "query"),
        *("frage", "pregunta", "pergunta", "domanda", "vraag", "soru", "вопрос", "问题"),
        *SENTENCES,
    ),
    "context": ("context", "passage", "premise", "flores_passage"),
    "choices": (
        *("choices", "options", "answers", "answer_choices", "answer_options", "alternatives", "endings"),
        *("question_choices", "choices_text", "mc1_targets", "target_scores"),
    ),
    "wrong": (),
    "answer": (
        *("answer", "correct_answer", "answer_key", "correct", "correct_option", "correct_choice"),
        *("answer_idx", "answer_index", "label", "gold", "target", "key"),
        *("antwort", "lösung", "respuesta", "réponse", "resposta"),
        *("risposta", "antwoord", "cevap", "ответ", "答案"),
        *("best_answer", "right_answer", "correct_answer_num", "correct_index", "gold_label", "gold_answer"),
        *("ground_truth", "cop", "possible_answers", "golden_answers", "gold_answers"),
        *(*_RESULTS, "answer_text", "solution"),
    ),
    "accepted": ("accepted", "accepted_answers", "accepted_answer", "acceptable_answers"),
    "aliases": ALIASES,
    "language": ("language", "lang", "language_code", "locale"),
    "country": ("country",),
    "topic": ("topic", "subject", "category"),
    "group": ("group", "group_id"),
    "split": ("split",),
}
MAX_LABEL_CHARACTERS = 500
_NOT_KEPT = ("", "unnamed_0", "dataset_format")
_PREFIXES = ("option", "choice", "answer", "")
# These count only in a table that has no other choices.
_RARER_PREFIXES = ("mcanswer", "solution", "sol", "ending", "alternative", "opt", "op", "ans")
_SERIES = re.compile(rf"({'|'.join((*_PREFIXES, *_RARER_PREFIXES))})([a-z]|\d{{1,2}})")
# A bare `wrong` may be a count or a verdict.
_WRONG = re.compile(
    r"(?!wrong$|incorrect$)(?:(?:incorrect|wrong)(?:answer|choice|option)?|distractor)s?(?:[a-j]|\d{1,2})?"
)
_MARKING = ("mc1targets", "targetscores")

KNOWN = frozenset(
    {spelling for names in NAMES.values() for name in names for spelling in (name, name.replace("_", ""))}
    | {f"{name}_{n}" for name in ("wrong", "wrong_answer", "incorrect_answer", "distractor") for n in "123"}
    | {
        column_key(f"{prefix}{gap}{mark}")
        for prefix in _PREFIXES
        for gap in ("", "_")
        for mark in (*LETTERS.lower(), *(map(str, range(11)) if prefix else ()))
    }
)

# The columns, or the paths into them, that the user has named for each field.
ColumnMapping = Mapping[str, tuple[str, ...]]


@dataclass(frozen=True)
class Layout:
    """The column of each field that a table has, and the choices' columns if each has its own.

    A table may have columns of `wrong` answers in place of choices. Its `answer` is the right one's text.
    """

    fields: Mapping[str, str]
    choices: tuple[str | None, ...] = ()
    wrong: tuple[str, ...] = ()
    marking: bool = False  # whether the choices themselves say which is right

    @property
    def missing(self) -> list[str]:
        found = {*self.fields, *["choices"] * bool(self.choices or self.wrong), *["answer"] * self.marking}
        needed = ("question",) if self.short else ("question", "choices", "answer")
        return [name for name in needed if name not in found]

    @property
    def has_choices(self) -> bool:
        return bool(self.choices or self.wrong or "choices" in self.fields)

    @property
    def short(self) -> bool:
        """Whether it has answers and no choices."""
        return bool(self.answers) and not self.has_choices

    @property
    def answers(self) -> list[str]:
        """The columns that hold a short question's accepted answers."""
        return [self.fields[name] for name in ("answer", "accepted", "aliases") if name in self.fields]

    @property
    def wording(self) -> list[str]:
        """The columns whose text differs between languages, apart from a passage."""
        columns = (self.fields.get("question"), self.fields.get("choices"), *self.choices, *self.wrong)
        return [*filter(None, columns), *self.answers]

    def other_columns(self, row: Row) -> list[str]:
        used = {*self.fields.values(), *self.choices, *self.wrong, *_NOT_KEPT}
        return [key for key in row.cells if key not in used]

    def extra_of(self, row: Row) -> dict[str, str]:
        """The other columns that hold a label, to report by. Our exports have them together in `extra`."""
        cells = {key: row.cells[key] for key in self.other_columns(row)}
        if "dataset_format" in row.cells and isinstance(packed := parsed(str(cells.get("extra"))), dict):
            cells |= packed | {"extra": packed.get("extra")}
        kept = {}
        for key, value in cells.items():
            with suppress(BadRowError):
                kept[key] = row.as_text(str(value) if isinstance(value, date) else value, key)
        return {key: text for key, text in kept.items() if 0 < len(text) <= MAX_LABEL_CHARACTERS}

    def cell(self, row: Row, name: str) -> object:
        """The value of a field as the file has it."""
        return row.cells.get(self.fields.get(name, ""))

    def text(self, row: Row, name: str) -> str:
        """The text of a field. Several columns are joined, and so are the sentences of a passage."""
        column = self.fields.get(name, "")
        if isinstance(parts := row.cells.get(column), list):
            separator = "\n\n" if name in ("question", "context") else "/"
            return separator.join(filter(None, (row.as_text(part, column) for part in parts)))
        return row.text(column or None)


def parse_mapping(pairs: Sequence[str]) -> ColumnMapping:
    """Read users' `FIELD=COLUMN` pairs. Each may name several columns, or none."""
    mapping: dict[str, tuple[str, ...]] = {}
    for pair in pairs:
        name, equals, columns = pair.partition("=")
        name = column_key(name)
        if not equals or name not in NAMES:
            raise LskError(
                f"Cannot read the column mapping `{pair}`.",
                f"Write FIELD=COLUMN, where FIELD is one of {', '.join(NAMES)}.",
            )
        mapping[name] = (*mapping.get(name, ()), *filter(None, map(column_key, columns.split(","))))
    return mapping


def mapped_columns(mapping: ColumnMapping) -> set[str]:
    return {key for columns in mapping.values() for key in columns}


def is_known(key: str) -> bool:
    """Whether a column's name is a usual one."""
    return key in KNOWN or bool(_WRONG.fullmatch(key.replace("_", "")))


def find_layout(
    keys: Collection[str], mapping: ColumnMapping, *, blank: Collection[str] = (), short: bool = False
) -> Layout:
    """What these columns hold. A `blank` one gives way to a later name.

    With `short`, only the commonest names are choices, and `answers` are accepted ones.
    """
    free = {key.replace("_", ""): key for key in keys if key not in mapped_columns(mapping)}
    fields = {name: "_".join(columns) for name, columns in mapping.items() if columns and name != "wrong"}
    for name, usual in NAMES.items():
        found = list(filter(None, (free.get(spelling.replace("_", "")) for spelling in usual)))
        if name in ("question", "context", "answer"):
            found.sort(key=blank.__contains__)
        if found and name not in mapping:
            fields[name] = found[0]
    if len(mapping.get("choices", ())) > 1:
        return Layout(fields, mapping["choices"])
    if wrong := mapping.get("wrong"):
        return Layout(fields, (), wrong)
    if short and "choices" not in mapping and fields.get("choices") == "answers":
        fields.setdefault("accepted", fields.pop("choices"))
    choices, wrong = () if "choices" in mapping else series(free), ()
    if not (choices or short or "choices" in mapping or {"choices", "accepted"} & {*fields}):
        choices = series(free, _RARER_PREFIXES)
        if not choices and "answer" in fields and "wrong" not in mapping:
            wrong = tuple(key for name, key in sorted(free.items()) if _WRONG.fullmatch(name))
    results = [key for key in _RESULTS if key in free.values() and key not in blank]
    if results and not (choices or wrong or "choices" in fields or "answer" in mapping):
        fields["answer"] = results[0]
    return Layout(fields, choices, wrong, marking=fields.get("choices", "").replace("_", "") in _MARKING)


@lru_cache(maxsize=64)
def usual_layout(keys: tuple[str, ...]) -> Layout:
    return find_layout(keys, {})


def series(columns: Mapping[str, str], prefixes: Sequence[str] = _PREFIXES) -> tuple[str | None, ...]:
    """The columns `A`, `B`... or `choice_1`, `choice_2`... in order, with None for one that is skipped."""
    matches = [match for match in map(_SERIES.fullmatch, columns) if match]
    for prefix in prefixes:
        marks = {match[2]: columns[match[0]] for match in matches if match[1] == prefix}
        numbers = [str(number) for number in range(0 if "0" in marks else 1, 12)]
        for order in (list("abcdefghijk"), numbers):
            if order[0] in marks and order[1] in marks:
                last = max(place for place, mark in enumerate(order) if mark in marks)
                return tuple(marks.get(mark) for mark in order[: last + 1])
    return ()
