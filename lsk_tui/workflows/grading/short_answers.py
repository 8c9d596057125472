"""Grading short answers: when they arrive, and again after the grader has changed."""

from collections.abc import Mapping, Sequence

from lsk_tui.events import Job, Progress
from lsk_tui.languages import grading
from lsk_tui.records import Wording
from lsk_tui.store import answers, questions, translations
from lsk_tui.store.answers import Cell
from lsk_tui.store.database import chunks
from lsk_tui.store.tables import QuestionRow, RunRow
from lsk_tui.text import plural
from lsk_tui.workflows.workspace import Workspace


def key_of(wordings: Mapping[str, Wording]) -> dict[str, str]:
    """A question's one key: every answer that any of its languages accepts, with the first that does."""
    key: dict[str, str] = {}
    for language, wording in wordings.items():
        for answer in wording.accepted:
            key.setdefault(answer, language)
    return key


def stored_keys(
    ws: Workspace, asked: Sequence[QuestionRow], source: str, translators: Mapping[str, str]
) -> dict[int, dict[str, str]]:
    """Each short question's key, from the dataset's own languages and those that a run translates into."""
    wordings = {it.id: {source: it.wording} for it in asked if it.accepted}
    if wordings:
        own = questions.ready_made_counts(ws.store, asked[0].dataset_id)
        versions = {**dict.fromkeys(own, translations.DATASET), **translators}
        for (question_id, language), row in translations.in_use(ws.store, versions, wordings).items():
            if row.usable:
                wordings[question_id].setdefault(language, row.wording)
    return {question_id: key_of(its) for question_id, its in wordings.items()}


def matched(cell: Cell, stated: str, asked: Wording, key: Mapping[str, str]) -> Cell:
    """The cell with the grader's word on it. The store lets a ruling or a given grade prevail."""
    key = dict.fromkeys(asked.accepted, cell.language) | dict(key)
    match = grading.matching_answer(stated, key, asked.question, cell.language)
    return cell._replace(stated=stated or None, matched=match, grader=grading.VERSION, correct=bool(match))


def regrade(ws: Workspace, run: RunRow) -> Job[str]:
    """Grade again what another version of the grader graded. It needs no model, and says what it did."""
    rows = answers.outdated_grades(ws.store, run.id, grading.VERSION)
    changed = done = 0
    for block in chunks(rows, 500):
        yield Progress("Grading again", done, len(rows), "answers")
        sources = questions.by_ids(ws.store, [row.question_id for row in block])
        wordings = translations.by_ids(ws.store, filter(None, (row.wording_id for row in block)))
        keys = stored_keys(ws, sources, run.source_language, run.translators)
        cells = []
        for row, source in zip(block, sources, strict=True):
            asked = wordings[row.wording_id] if row.wording_id else source
            cell = matched(answers.cell_of(row), row.stated or "", asked.wording, keys[source.id])
            if row.judge:  # a judge's match stands until a rule finds one
                by_judge = cell._replace(matched=row.matched, correct=bool(row.matched))
                cell = cell._replace(judge=None) if cell.matched else by_judge
            changed += row.ruled is None and row.given is None and cell.correct != row.correct
            cells.append((row, cell))
        answers.replace_grades(ws.store, cells)
        done += len(block)
    if not rows:
        return f"Every answer is already graded by grader {grading.VERSION}."
    return f"Graded {plural(done, 'answer')} again with grader {grading.VERSION}: {changed:,} changed."


def is_outdated(ws: Workspace, run: RunRow) -> bool:
    return run.short and bool(answers.outdated_grades(ws.store, run.id, grading.VERSION, 1))
