"""Checking with a judge that translations kept their meaning, and trying the doubtful parts again."""

from collections.abc import Sequence
from dataclasses import replace

from lsk_tui.events import Job
from lsk_tui.languages.registry import name_of
from lsk_tui.records import LETTERS, Wording
from lsk_tui.store import translations
from lsk_tui.store.database import chunks
from lsk_tui.store.tables import QuestionRow
from lsk_tui.translation import checks
from lsk_tui.translation.pipeline import Route, Translated
from lsk_tui.workflows.judge import Judge, Pair
from lsk_tui.workflows.workspace import Workspace

Texts = tuple[str, str]  # an original and its translation


def judged(
    ws: Workspace, judge: Judge, route: Route, originals: Sequence[QuestionRow], results: Sequence[Translated]
) -> Job[list[Translated]]:
    """Machine translations with the judge's doubts. Each doubtful part is translated once more, alone."""
    languages = route.legs[0].source, route.legs[-1].target
    if not (yield from judge.thresholds(*languages)):
        return list(results)
    answers = yield from _alone(ws, route, [it for question in originals for it in question.accepted])
    parts: list[list[Texts]] = []
    for question, result in zip(originals, results, strict=True):
        accepted = [(word, answers[word]) for word in question.accepted if word in answers]
        parts.append(checks.paired(question.wording, result.wording) + accepted if result.usable else [])
    doubts = yield from _doubts(judge, languages, [texts for own in parts for texts in own])
    doubtful = [original for (original, _), doubt in doubts.items() if doubt > 0]
    again = yield from _alone(ws, route, doubtful, again=True)
    retried = {texts for texts in again.items() if texts[0].casefold() != texts[1].casefold()}
    doubts |= yield from _doubts(judge, languages, sorted(retried))
    mended = {original: text for original, text in retried if doubts[original, text] <= 0}
    checked = []
    for question, result, own in zip(originals, results, parts, strict=True):
        best = [(it[0], mended[it[0]]) if doubts[it] > 0 and it[0] in mended else it for it in own]
        if question.choices and own and checks.merged(question.choices, [text for _, text in best[1:]]):
            best = own
        checked.append(_with_doubts(question, result, best, doubts) if own else result)
    return checked


def judge_ready_made(
    ws: Workspace, judge: Judge, source: str, language: str, ids: Sequence[int]
) -> Job[None]:
    """Mark the doubtful translations that came with these questions. They are asked all the same."""
    for block in chunks(ids):
        rows = translations.in_use(ws.store, {language: translations.DATASET}, block).values()
        new = [row.id for row in rows if row.translator == translations.DATASET and row.doubt is None]
        if not new or not (yield from judge.thresholds(source, language)):
            continue
        pairs = translations.with_questions(ws.store, new)
        parts = [checks.paired(question.wording, row.wording) for question, row in pairs]
        doubts = yield from _doubts(judge, (source, language), [texts for own in parts for texts in own])
        marks = []
        for (_, row), own in zip(pairs, parts, strict=True):
            doubt = max(doubts[texts] for texts in own)
            marks.append((row.id, [*row.flags, "doubtful"] if doubt > 0 else row.flags, doubt))
        translations.set_checked(ws.store, marks)


def _alone(ws: Workspace, route: Route, texts: Sequence[str], *, again: bool = False) -> Job[dict[str, str]]:
    """Each text's translation by itself, if that passes the checks."""
    results = yield from route.translate(ws.store, [Wording(text) for text in texts], again=again)
    return {text: it.wording.question for text, it in zip(texts, results, strict=True) if it.usable}


def _doubts(judge: Judge, languages: tuple[str, str], parts: Sequence[Texts]) -> Job[dict[Texts, float]]:
    """How far each part's log-odds lie below the threshold. A text that was left as it was has no doubt."""
    source, target = languages
    thresholds = yield from judge.thresholds(source, target)
    assert thresholds
    changed = [Pair(source, original, target, text) for original, text in parts if original != text]
    odds = yield from judge.odds(changed, f"Checking the meaning in {name_of(target)}")
    doubts = {(it.first, it.second): max(0.0, thresholds.doubt - value) for it, value in odds.items()}
    return dict.fromkeys(parts, 0.0) | doubts


def _with_doubts(
    question: QuestionRow, result: Translated, parts: Sequence[Texts], doubts: dict[Texts, float]
) -> Translated:
    """The translation with its doubts. The key is doubtful if its choice is, or every accepted answer.

    A doubtful accepted answer is dropped.
    """
    (_, asked), *rest = parts
    if question.choices:
        wording = Wording(asked, tuple(text for _, text in rest))
        wrong_key = doubts[rest[LETTERS.index(question.answer)]] > 0
    else:
        wording = Wording(asked, (), tuple(dict.fromkeys(it[1] for it in rest if doubts[it] <= 0)))
        wrong_key = bool(rest) and not wording.accepted
    doubt = max(doubts[texts] for texts in parts)
    flags = [*result.flags, "wrong-key" if wrong_key else "doubtful"] if doubt > 0 else result.flags
    return replace(result, wording=wording, flags=checks.in_order(flags), doubt=doubt)
