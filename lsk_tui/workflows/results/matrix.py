"""From a stored run to the matrix that the findings and routing work on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lsk_tui.analysis.copies import with_copies
from lsk_tui.analysis.gaps.answers import Answers, by_language
from lsk_tui.analysis.matrix import MISSING, UNANSWERED, Matrix
from lsk_tui.analysis.routing.results import LanguageResult
from lsk_tui.errors import LskError
from lsk_tui.events import Job
from lsk_tui.records import LETTERS, source_first
from lsk_tui.store import matrix as stored_matrix
from lsk_tui.store.matrix import AskedQuestion, StoredMatrix, Totals
from lsk_tui.store.tables import DatasetRow, RunRow
from lsk_tui.workflows.coverage import coverage_of
from lsk_tui.workflows.embed import embed
from lsk_tui.workflows.workspace import Workspace

NOT_ASKED = "not-asked"


@dataclass(frozen=True, eq=False)
class RunMatrix:
    """A run's matrix, with the question behind each row and, where asked for, each language's rates."""

    dataset: DatasetRow
    questions: tuple[AskedQuestion, ...]
    matrix: Matrix
    languages: dict[str, LanguageResult]


def load_matrix(ws: Workspace, run: RunRow, waiting: Sequence[int] = (), *, rates: bool = False) -> RunMatrix:
    """A run's matrix, not embedded. The `waiting` questions, which have no cell yet, get an empty row."""
    stored = stored_matrix.read(ws.store, run, waiting, totals=rates)
    replied = set(stored.cells.question_ids)
    if not replied.difference(stored.chosen):
        raise LskError(
            f"Run {run.id} of {run.model} on {stored.dataset.name} has no answers yet.",
            "Answer some questions with `lsk run`.",
        )
    wanted = replied.union(waiting)
    questions = tuple(question for question in stored.questions if question.id in wanted)
    matrix = _matrix(stored, questions)
    return RunMatrix(stored.dataset, questions, matrix, _rates(ws, run, stored, matrix) if rates else {})


def embedded(ws: Workspace, loaded: RunMatrix, embedder: str) -> Job[RunMatrix]:
    """The same run with its questions' vectors, which routing needs."""
    vectors = yield from embed(ws, [question.text for question in loaded.questions], embedder)
    return replace(loaded, matrix=replace(loaded.matrix, vectors=vectors))


def _matrix(stored: StoredMatrix, questions: Sequence[AskedQuestion]) -> Matrix:
    cells, source = stored.cells, stored.dataset.language
    languages = tuple(source_first(set(cells.languages), source))
    row_of = {question.id: row for row, question in enumerate(questions)}
    column_of = {code: column for column, code in enumerate(languages)}
    table = np.tile([MISSING, 0, 0, -1, -1], (len(questions), len(languages), 1))
    at = [row_of[it] for it in cells.question_ids], [column_of[code] for code in cells.languages]
    table[at] = np.array([cells.given, cells.correct, cells.cut_off, cells.millionths, cells.tokens]).T
    letters, correct, cut_off, millionths, tokens = np.moveaxis(table, 2, 0)
    if questions[0].accepted:  # no two languages' short answers count as the same
        letters = np.where(letters < 0, letters, np.arange(len(languages)))
    texts, answers = [it.text for it in questions], [it.right_answer for it in questions]
    groups = with_copies(texts, answers, [it.group for it in questions], source)
    chosen = None
    if stored.chosen:
        chosen = np.array([[code in stored.chosen.get(it.id, ()) for code in languages] for it in questions])
    return Matrix(
        languages=languages,
        ids=np.array([question.id for question in questions]),
        texts=np.array(texts, dtype=object),
        groups=np.array(groups, dtype=object),
        test=np.array([question.split == "test" for question in questions]),
        choices=np.array([len(question.choices) for question in questions]),
        key=np.array([LETTERS.index(it.answer) if it.answer else UNANSWERED for it in questions]),
        letters=letters.astype(np.int8),
        correct=correct.astype(bool),
        cut_off=cut_off.astype(bool),
        confidence=np.where(millionths < 0, np.nan, millionths / 1e6),
        tokens=np.where(tokens < 0, np.nan, tokens),
        vectors=np.zeros((len(questions), 0), np.float32),
        chosen=chosen,
        source=source,
    )


def _rates(ws: Workspace, run: RunRow, stored: StoredMatrix, matrix: Matrix) -> dict[str, LanguageResult]:
    """The rates on the full rows, for each language that has a reply or was meant to have one."""
    every = source_first([*run.languages, *(it.language for it in stored.totals)], matrix.source)
    full = [question.id for question in stored.questions if question.id not in stored.chosen]
    meant, answers = coverage_of(ws, run, stored.dataset).counts(full), by_language(matrix)
    found = {}
    for code in every:
        if code in matrix.languages or meant.get(code):
            own = [totals for totals in stored.totals if totals.language == code]
            found[code] = _language(run, own, answers.get(code), meant.get(code, 0))
    return found


def _language(run: RunRow, own: Sequence[Totals], answers: Answers | None, meant: int) -> LanguageResult:
    missing = {totals.missing: totals.cells for totals in own if totals.missing}
    if (not_asked := meant - sum(totals.cells for totals in own)) > 0:
        missing[NOT_ASKED] = not_asked
    if answers is None:
        return LanguageResult(asked=0, missing=missing)
    replies = next(totals for totals in own if totals.missing is None)
    answered, imported = int(np.sum(answers.given >= 0)), run.source == "imported"
    return LanguageResult(
        asked=answers.size,
        missing=missing,
        accuracy=answers.accuracy,
        accuracy_when_answered=_share(int(answers.correct.sum()), answered),
        unanswered=1 - answered / answers.size,
        cut_off=None if imported and not answers.cut_off.any() else float(answers.cut_off.mean()),
        letter_mass=replies.letter_mass,
        disagrees=None if run.readout.startswith("text") else _share(replies.disagreeing, replies.written),
        in_language=_share(replies.in_language, replies.identified),
        flagged=None if imported else replies.flagged / answers.size,
        tokens=replies.tokens,
    )


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
