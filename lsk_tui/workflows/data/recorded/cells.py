"""Grading recorded answers, and telling whether a file's `answer` column holds the right ones instead."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from lsk_tui.datasets.answers import RawAnswer
from lsk_tui.datasets.entries import Findings, quoted
from lsk_tui.datasets.shapes import order_of
from lsk_tui.datasets.splits import plain
from lsk_tui.datasets.tables.rows import ERROR_VALUE, BadRowError
from lsk_tui.errors import LskError
from lsk_tui.events import Job, Tick
from lsk_tui.inference.prompting import Reading, read, stated_in
from lsk_tui.languages.parsing.answers import parse_answer
from lsk_tui.records import LETTERS, Wording, digest, own_letter, shown_letter, split_accepted
from lsk_tui.store.answers import Cell, Reply
from lsk_tui.store.recorded import RecordedCell
from lsk_tui.workflows.data.recorded.reading import REPORT_EVERY, Matching
from lsk_tui.workflows.grading import graded, key_of, matched

_NUMBER = re.compile(r"(\d)(?:\.0)?")
MOSTLY = 0.95  # a file's keys may be those of another release of its questions
FEWEST_KEYS = 3


def make_cell(record: RawAnswer, matching: Matching, label: str) -> RecordedCell:
    question, code = matching.questions.get(record.id), matching.codes[record.language]
    if question is None:
        raise record.bad(f"the dataset has no question {quoted(record.id)}")
    if question.accepted:
        return _short_cell(record, matching, label)
    seen, layout = _seen(record, matching)
    key = shown_letter(question.answer, layout) or ""
    stated = record.asked.answer if record.asked and code == matching.source else record.key
    if stated in tuple(LETTERS) and stated != key and stated not in seen.choices:
        raise _another_question(record)
    already_read = record.exported and record.answer is not None
    written = record.written if already_read else read(record.reasoning, {}, seen, code).written
    letter = written if record.answer is None else _letter(record, seen.choices, key, code)
    reading = Reading(own_letter(letter, layout), own_letter(written, layout), None)
    cell, reply = Cell(0, 0, code, missing=record.missing, layout=layout), _reply(record, label)
    if not record.missing:
        cell = _filled(cell, question.answer, reading, reply, record)
    own = question.translations.get(code)
    saw_own = bool(own and own.question == seen.question and order_of(seen.choices, own.choices))
    return RecordedCell(record.id, saw_own, cell, reply, record.full_row)


def _is_right(text: str, record: RawAnswer, matching: Matching) -> bool | None:
    """Whether the text, as the record's reply, would be graded right. None if it would be no answer."""
    question, code = matching.questions[record.id], matching.codes[record.language]
    if question.accepted:
        if ERROR_VALUE.fullmatch(text):  # a bad row, which is reported when it is graded
            return None
        cell = _short_cell(replace(record, answer=None, reasoning=text, correct=""), matching, "").cell
        return cell.matched is not None if cell.stated else None
    seen, layout = _seen(record, matching)
    said = text if text in tuple(seen.letters) else parse_answer(text, seen.choices, code)
    return own_letter(said, layout) == question.answer if said else None


def _is_key(text: str, record: RawAnswer, matching: Matching) -> bool:
    """Whether it is the right answer as a file of questions would have it."""
    question = matching.questions[record.id]
    if question.accepted:
        accepted = key_of({matching.source: question.wording, **question.translations})
        return bool(text) and {*map(plain, split_accepted(text))} <= {*map(plain, accepted)}
    if number := _NUMBER.fullmatch(text):
        key = shown_letter(question.answer, _seen(record, matching)[1]) or ""
        if int(number[1]) - LETTERS.index(key) in (0, 1):
            return True
    return bool(_is_right(text, record, matching))


def _seen(record: RawAnswer, matching: Matching) -> tuple[Wording, str | None]:
    """What the model saw, and the dataset's letters for its choices if those were in another order."""
    question, code = matching.questions[record.id], matching.codes[record.language]
    own = question.translations.get(code) or question.wording
    shown = record.asked.wording if record.asked else record.shown
    order = order_of(shown.choices, own.choices) if shown else None
    if record.asked and order is None and code == matching.source:
        raise _another_question(record)
    if shown is None or not (order or record.asked):
        return own, None
    seen = shown if record.asked else Wording(own.question, shown.choices)
    return seen, order if order != own.letters else None


def _another_question(record: RawAnswer) -> BadRowError:
    return record.bad(f"the dataset's {quoted(record.id)} has other choices or another key")


def _short_cell(record: RawAnswer, matching: Matching, label: str) -> RecordedCell:
    """A short answer's cell. An answer with no reply stands in for one, so that a search finds it."""
    question, code = matching.questions[record.id], matching.codes[record.language]
    reply = _reply(replace(record, reasoning=record.reasoning or record.answer or ""), label)
    cell = Cell(0, 0, code, missing=record.missing)
    if not record.missing:
        stated = record.answer
        _refuse_error_value(record, question.accepted)
        if stated is None:
            stated = stated_in(record.reasoning, code, reasoned=True, whole=not record.truncated)
        cell = _filled(cell, "", Reading(None, None, None), reply, record)
        key = key_of({matching.source: question.wording, **question.translations})
        cell = matched(cell, stated, question.translations.get(code, question.wording), key)
        cell = cell._replace(given=record.given_grade())
    return RecordedCell(record.id, code in question.translations, cell, reply, record.full_row)


def _filled(cell: Cell, key: str, reading: Reading, reply: Reply | None, record: RawAnswer) -> Cell:
    """The graded cell. The reply's language is identified only if the record does not give it."""
    if record.exported and reply:
        cell = graded(cell, key, reading, reply._replace(text=""))._replace(written_in=record.written_in)
    else:
        cell = graded(cell, key, reading, reply)
    return cell._replace(tokens=record.tokens, truncated=record.truncated)


def _letter(record: RawAnswer, choices: Sequence[str], key: str, code: str) -> str | None:
    """The letter that the answer names. A number counts as the row's own key does, if that is one too."""
    answer = record.answer or ""
    if not answer or (len(answer) == 1 and answer in LETTERS[: len(choices)]):
        return answer or None
    _refuse_error_value(record, choices)
    number, stated = _NUMBER.fullmatch(answer), _NUMBER.fullmatch(record.key)
    right = LETTERS.index(key)
    if number and stated and int(stated[1]) - right in (0, 1) and record.key != choices[right]:
        place = int(number[1]) - int(stated[1]) + right
        return LETTERS[place] if 0 <= place < len(choices) else None
    letter = parse_answer(answer, choices, code)
    if letter is None and number:
        raise record.bad(f"the answer {answer} could count from 0 or from 1; write its letter")
    return letter


def _refuse_error_value(record: RawAnswer, meant: Sequence[str]) -> None:
    for text in (record.answer or "", record.reasoning):
        if ERROR_VALUE.fullmatch(text) and text not in meant:
            raise record.bad(f"{quoted(text)} is a spreadsheet's error value, not an answer")


def _reply(record: RawAnswer, label: str) -> Reply | None:
    if not (record.reasoning or record.prompt or record.probabilities):
        return None
    finish, tokens = "length" if record.truncated else "end", record.tokens or 0
    shares = record.probabilities or {}
    key = digest("recorded", label, finish, tokens, shares, record.reasoning, record.prompt)
    return Reply(key, finish, record.reasoning, record.prompt, tokens, probabilities=shares)


def holds_keys(
    path: Path, records: Callable[[], Iterable[RawAnswer]], matching: Matching, findings: Findings
) -> Job[bool]:
    """Whether `answer` is the key: it is nearly always right, and the replies beside it say otherwise.

    Where it seems to be the key and there are no replies to read in its place, the file is refused.
    """
    right = wrong = 0
    for record in _doubtful(records(), matching):
        same = _is_key(record.answer or "", record, matching)
        right, wrong = right + same, wrong + (not same)
        if wrong > 50 and right < wrong:
            return False
        if (right + wrong) % REPORT_EVERY == 0:
            yield Tick()
    if not right or right < MOSTLY * (right + wrong):
        return False
    signs: Counter[str] = Counter()
    others: Counter[str] = Counter()
    for done, record in enumerate(_doubtful(records(), matching)):
        if done % REPORT_EVERY == 0:
            yield Tick()
        signs.update(_signs(record, matching))
        if matching.questions[record.id].choices:
            others.update(name for name, text in record.others if _is_right(text, record, matching) is False)
    if signs["contradicted"] > 4 * wrong and (right > 1 or not signs["ours"]):
        findings.warn(
            f"`answer` in {path} holds the right answers and not the model's, so its replies were read."
        )
        return True
    column = next((name for name, count in others.most_common(1) if right > 1 and 10 * count >= right), None)
    suspect = column or signs["marked wrong"] or (signs["questions"] and right >= FEWEST_KEYS)
    if suspect and not signs["replies"] and not wrong:
        raise LskError(
            f"Every `answer` in {path} is the right one, so it seems to be the key, not a model's answer.",
            f"Name the model's column{f', perhaps `{column}`,' if column else ''} `prediction` or `reply`. "
            "If these are its answers, rename `answer` to `prediction`.",
        )
    return False


def _doubtful(records: Iterable[RawAnswer], matching: Matching) -> Iterator[RawAnswer]:
    for record in records:
        with suppress(BadRowError):
            key = matching.id_of(record)
            if record.doubtful and not record.missing and key in matching.questions:
                yield replace(record, id=key or "")


def _signs(record: RawAnswer, matching: Matching) -> Iterator[str]:
    """What the record suggests about whether its `answer` is the key or the model's own."""
    if record.doubtful != "alone":
        yield from ("replies", record.doubtful)
        right = _is_right(record.reasoning, record, matching)
        if right is False or (right is None and record.doubtful != "ours"):
            yield "contradicted"
    if record.shown and record.shown.choices:
        yield "questions"
    if record.correct.lower() in ("false", "0", "no") and matching.questions[record.id].choices:
        yield "marked wrong"
