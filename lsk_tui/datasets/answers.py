"""Reading answers that were recorded elsewhere, as rows of id, language and answer.

A reply may be plain text, or the message that an API returned, as batch output and logs keep it.
"""

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Literal

from lsk_tui.datasets.columns import usual_layout
from lsk_tui.datasets.entries import RawQuestion, quoted
from lsk_tui.datasets.nesting import flattened
from lsk_tui.datasets.shapes import choices_in
from lsk_tui.datasets.tables.rows import MAX_CELL_CHARACTERS, BadRowError, Row, only, restored
from lsk_tui.errors import LskError
from lsk_tui.languages.codes import Tag, read_tag
from lsk_tui.records import ENGLISH, EXCLUDED, LETTERS, Wording

_OUR_REPLIES = ("reasoning", "reply")
NAMES = {
    "id": ("custom_id", "id", "question_id", "sample_id", "qid", "uid"),
    "language": ("language", "lang", "language_code", "locale"),
    "answer": ("answer",),
    "prediction": (
        *("prediction", "pred", "predicted", "predicted_answer", "pred_answer", "predicted_label"),
        *("model_answer", "model_prediction", "model_pred", "model_choice", "llm_answer"),
        *("extracted_answer", "parsed_answer", "predictions", "preds"),
    ),
    "key": ("expected", "gold", "gold_answer", "correct_answer", "answer_key", "ground_truth", "target"),
    "reasoning": (
        *_OUR_REPLIES,
        *("response", "model_outputs", "model_output", "model_response", "llm_response", "llm_output"),
        *("raw_response", "raw_output", "output", "outputs", "responses", "completion", "generation"),
        *("generated_text", "result"),
    ),
}
_SAID = frozenset(("answer", "prediction", "reasoning"))
_DETAILS = ("prompt", "correct", "tokens", "truncated", "probabilities", "missing", "full_row")
MAX_PREDICTION_CHARACTERS = 80  # a longer one is a whole reply
KNOWN = frozenset(name for names in NAMES.values() for name in names)
MISSING = ("untranslated", "too-long", "refused", "only-thinking", EXCLUDED)
_GRADES = dict.fromkeys(("true", "yes", "1", "1.0"), True) | dict.fromkeys(("false", "no", "0", "0.0"), False)

# From a record down to its message, in OpenAI's and Anthropic's batch output and in inspect_ai's logs.
_INSIDE = ("response", "result", "body", "choices", "message", "output", "content", "text")
_THINKING = ("reasoning_content", "reasoning", "thinking")
_CUT_OFF = ("length", "max_tokens", "model_length", "incomplete")
_FAILED = ("errored", "canceled", "expired", "failed", "abort")
_DEEPEST = 12


@dataclass(slots=True)
class RawAnswer:
    """One recorded answer. An `answer` of None is to be parsed from `reasoning`; an empty one is none.

    `key` is the right answer, where the row plainly has that too. Otherwise `answer` may be it, and is
    `doubtful`: beside a reply under one of `ours` or of `other` names, or `alone` among `others` cells.
    A row that is `exported` by `lsk export traces` says what letter its reply writes, and in what language.
    """

    where: str
    id: str
    language: Tag
    answer: str | None
    reasoning: str = ""
    prompt: str = ""
    tokens: int | None = None
    truncated: bool = False
    probabilities: Mapping[str, float] | None = None
    missing: str | None = None
    full_row: bool = True
    correct: str = ""  # as written; it counts only for a short answer
    asked: RawQuestion | None = None  # the question, where the file holds it
    shown: Wording | None = None  # its text and choices, where the file quotes them
    key: str = ""
    doubtful: Literal["", "ours", "other", "alone"] = ""
    others: tuple[tuple[str, str], ...] = ()
    exported: bool = False
    written: str | None = None
    written_in: str | None = None

    def bad(self, problem: str) -> BadRowError:
        return BadRowError(self.where, problem)

    def given_grade(self) -> bool | None:
        grade = _GRADES.get(self.correct.lower())
        if self.correct and grade is None:
            raise self.bad(f"`correct` is {quoted(self.correct)}, not true or false")
        return grade


def check_columns(first: Row, language: Tag | None) -> None:
    """Refuse a file of another kind at its first row, rather than row by row."""
    columns = _columns(tuple(first.cells))
    lacking = ["id"] * ("id" not in columns and "question" not in first.cells)
    lacking += ["language"] * ("language" not in columns and not language)
    lacking += [] if columns.keys() & _SAID or first.cells.get("error") else ["answer or reasoning"]
    if "question" in first.cells and not columns.keys() & {"language", "prediction", "reasoning"}:
        raise LskError(
            f"{first.where} holds a question, not a model's answer.", "Use `lsk import` for those."
        )
    if lacking:
        raise LskError(
            f"{first.where} has no {' and no '.join(lacking)}; it has {', '.join(first.cells)[:200]}.",
            "An answer needs id, language (or --language), and answer or reasoning.",
        )


def recorded_answer(row: Row, language: Tag | None) -> RawAnswer:
    """Read one row. A row of `lsk export traces` also gives its prompt, tokens and probabilities."""
    if "written_answer" in row.cells and isinstance(row.cells.get("truncated"), str):  # our own CSV export
        row = replace(row, cells={key: restored(row.text(key)) for key in row.cells})
    columns = _columns(tuple(row.cells))
    said = [row.cells[columns[name]] for name in ("prediction", "reasoning") if name in columns]
    if row.cells.get("error") and not any(said) and (said or "custom_id" in row.cells):
        raise FailedRequestError
    if not columns.keys() & _SAID:
        raise row.bad("it has neither an answer nor reasoning")
    found = RawAnswer(row.where, row.text(columns.get("id")), language_of(row, language), None)
    if len(row.cells) > len(columns):
        _add_details(found, row)
    if not found.id and ("id" in columns or not found.shown):
        raise row.bad("the id is empty")
    if column := columns.get("reasoning"):
        value = row.cells[column]
        if isinstance(value, dict | list):
            reply = unwrapped(row, column)
            value, found.tokens, found.truncated = reply.text, reply.tokens, reply.truncated
        found.reasoning = long_text(row, value)
    if "written_answer" in row.cells and (thinking := long_text(row, row.cells.get("thinking"))):
        found.reasoning = f"<think>{thinking}</think>{found.reasoning}"
    if column := columns.get("prediction"):
        found.answer = row.as_text(only(row.cells[column]), column)
        if len(found.answer) > MAX_PREDICTION_CHARACTERS and not found.reasoning:
            found.answer, found.reasoning = None, long_text(row, found.answer)
        with suppress(BadRowError):  # a list of accepted answers
            found.key = row.text(columns.get("key") or columns.get("answer"))
    elif "answer" in columns and not (found.reasoning and isinstance(row.cells["answer"], list)):
        found.answer = row.text("answer")
        if "key" not in columns and "reasoning" in columns:
            found.doubtful = "ours" if columns["reasoning"] in _OUR_REPLIES else "other"
        elif "key" not in columns and len(row.cells) > len(columns):
            found.doubtful, found.others = "alone", _other_cells(row)
    if found.answer is not None and row.cells.keys() >= {"written_answer", "written_in"}:
        found.written, found.written_in = row.text("written_answer") or None, row.text("written_in") or None
        found.exported = found.written in (None, *LETTERS) and bool(read_tag(found.written_in or ENGLISH))
    return found


def language_of(row: Row, given: Tag | None) -> Tag:
    spelling = row.text(_columns(tuple(row.cells)).get("language"))
    tag = read_tag(spelling) if spelling else given
    if tag is None:
        unknown = f"{quoted(spelling)} is not a language's code or name"
        raise row.bad(unknown if spelling else "the language is empty; give it with --language")
    return tag


def _add_details(found: RawAnswer, row: Row) -> None:
    if not isinstance(row.cells.get("prompt"), list):
        found.prompt = long_text(row, row.cells.get("prompt"))
    found.correct = row.text("correct")
    found.tokens = _tokens(row)
    found.truncated = row.text("truncated").lower() in ("true", "1", "yes")
    found.truncated |= row.cells.get("finish_reason") == "length"
    found.probabilities = _probabilities(row)
    found.missing = row.text("missing") if row.text("missing") in MISSING else None
    found.full_row = _GRADES.get(row.text("full_row").lower(), True)
    if "question" in row.cells and "written_answer" not in row.cells:  # our exports have the dataset's order
        with suppress(BadRowError):
            row = flattened(row)
            found.shown = Wording(row.text("question"))
            if not (layout := usual_layout(tuple(row.cells))).wrong:
                found.shown = Wording(row.text("question"), choices_in(row, layout, with_key=False).texts)


def _other_cells(row: Row) -> tuple[tuple[str, str], ...]:
    """The short texts in columns that we do not know, one of which may be the model's answer."""
    names = (name for name in usual_layout(tuple(row.cells)).other_columns(row) if name not in _DETAILS)
    texts = ((name, cell) for name in names if isinstance(cell := row.cells[name], str))
    return tuple((name, text) for name, text in texts if 0 < len(text) <= MAX_PREDICTION_CHARACTERS)


def long_text(row: Row, value: object) -> str:
    """A reply or a prompt, with the white space around it kept."""
    checked = row.as_text(value, "the reply or prompt")
    if len(checked) > MAX_CELL_CHARACTERS:
        raise row.bad(f"the reply or prompt is over the limit of {MAX_CELL_CHARACTERS:,} characters")
    return value.replace("\r\n", "\n") if checked and isinstance(value, str) else checked


@lru_cache(maxsize=64)
def _columns(keys: tuple[str, ...]) -> Mapping[str, str]:
    found = {name: next((key for key in usual if key in keys), None) for name, usual in NAMES.items()}
    if found["reasoning"] == "result" and found["id"] != "custom_id":  # elsewhere it is a verdict
        found["reasoning"] = None
    return {name: key for name, key in found.items() if key}


def _tokens(row: Row) -> int | None:
    text = row.text("tokens")
    count = re.fullmatch(r"([0-9]{1,9})(?:\.0+)?", text)
    if text and not count:
        raise row.bad(f"the tokens {quoted(text)} are not a count")
    return int(count[1]) if count else None


def _probabilities(row: Row) -> dict[str, float]:
    value: Any = row.cells.get("probabilities") or {}
    try:
        pairs = dict(json.loads(value) if isinstance(value, str) else value)
        found = {letter: float(share) for letter, share in pairs.items() if share is not None}
    except (ValueError, TypeError, RecursionError):
        found = {"": math.nan}
    if not all(letter in tuple(LETTERS) and 0 <= share <= 1 for letter, share in found.items()):
        raise row.bad('the probabilities are not of the form {"A": 0.9, "B": 0.1}')
    return found


class FailedRequestError(Exception):
    """The record is of a request that got no reply, so it says nothing of the model."""


@dataclass
class Unwrapped:
    said: list[str] = field(default_factory=list)
    thought: list[str] = field(default_factory=list)
    truncated: bool = False
    tokens: int | None = None

    @property
    def text(self) -> str:
        """The reply, with its thinking in the markup that the parser knows, so that a guess is no answer."""
        thought = "\n".join(self.thought)
        return (f"<think>{thought}</think>\n" if thought else "") + "".join(self.said)


def unwrapped(row: Row, column: str) -> Unwrapped:
    found, value = Unwrapped(), row.cells.get(column)
    parts = value if isinstance(value, list) else []
    if len(parts) > 1 and not all(isinstance(it, dict) and "type" in it for it in parts):
        raise row.bad(f"`{column}` holds {len(parts)} replies, and only one can be imported")
    if not _descend(value, found, _DEEPEST) and value:
        raise row.bad(f"`{column}` holds neither text nor a model's message")
    return found


def _descend(value: object, found: Unwrapped, depth: int) -> bool:
    """Add what the value holds to `found`, and say whether it has the form of a reply."""
    if isinstance(value, str):
        found.said.append(value)
        return True
    if isinstance(value, list) and depth:
        return sum(_descend(part, found, depth - 1) for part in value) > 0
    if not isinstance(value, dict) or not depth:
        return False
    states = [value.get(name) for name in ("finish_reason", "stop_reason", "status", "type")]
    refused = str(value.get("status_code", 200))[:1] != "2"
    if value.get("error") or refused or any(it in _FAILED for it in states):
        raise FailedRequestError
    found.truncated |= any(it in _CUT_OFF for it in states)
    if isinstance(usage := value.get("usage"), dict):
        count = usage.get("completion_tokens", usage.get("output_tokens"))
        found.tokens = count if isinstance(count, int) and 0 <= count < 10**9 else None
    thought = next((value[name] for name in _THINKING if isinstance(value.get(name), str)), "")
    found.thought += [thought] if thought and not value.get("redacted") else []
    name = next((name for name in _INSIDE if name in value), None)
    if name is None or value.get("type") == "reasoning":
        return "type" in value
    inner = value[name][:1] if name == "choices" and isinstance(value[name], list) else value[name]
    return _descend(inner, found, depth - 1) or not inner
