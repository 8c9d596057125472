"""From a stored run to the matrix that routing works on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lsk_tui.analysis import statistics
from lsk_tui.analysis.copies import with_copies
from lsk_tui.analysis.matrix import MISSING, UNANSWERED, Flags, Matrix
from lsk_tui.analysis.routing.results import LanguageResult
from lsk_tui.errors import LskError
from lsk_tui.events import Job
from lsk_tui.records import LETTERS, source_first
from lsk_tui.store import matrix as stored_matrix
from lsk_tui.store import questions as stored_questions
from lsk_tui.store.matrix import StoredMatrix
from lsk_tui.store.tables import DatasetRow, QuestionRow, RunRow
from lsk_tui.workflows.coverage import coverage_of
from lsk_tui.workflows.results.embed import embed
from lsk_tui.workflows.results.soundness import unsound
from lsk_tui.workflows.workspace import Workspace

NOT_ASKED = "not-asked"


@dataclass(frozen=True, eq=False)
class RunMatrix:
    """A run's matrix, with the question behind each row and the rates of each language in full rows."""

    dataset: DatasetRow
    questions: tuple[QuestionRow, ...]
    matrix: Matrix
    languages: dict[str, LanguageResult]


def load_matrix(ws: Workspace, run: RunRow, embedder: str, waiting: Sequence[int] = ()) -> Job[RunMatrix]:
    """The `waiting` questions, which have no cell yet, get an empty row each."""
    stored = stored_matrix.read(ws.store, run)
    if not stored.cells:
        raise LskError(
            f"Run {run.id} of {run.model} on {stored.dataset.name} has no answers yet.",
            "Answer some questions with `lsk run`.",
        )
    ids, codes, given, right, generated = zip(*stored.cells, strict=True)
    replied = set(ids)
    answered = (question for question in stored.questions if question.id in replied)
    questions = tuple(sorted([*answered, *stored_questions.by_ids(ws.store, waiting)], key=lambda it: it.key))
    languages = tuple(source_first(codes, stored.dataset.language))
    row_of = {question.id: row for row, question in enumerate(questions)}
    column_of = {code: column for column, code in enumerate(languages)}
    number_of = {letter: number for number, letter in enumerate(LETTERS)}
    places = np.array([row_of[found] for found in ids]), np.array([column_of[code] for code in codes])
    letters = np.full((len(questions), len(languages)), MISSING, dtype=np.int8)
    letters[places] = [number_of.get(letter, UNANSWERED) for letter in given]
    if questions[0].accepted:  # no two languages' short answers count as the same
        letters[places] = np.where([it is None for it in given], UNANSWERED, places[1])
    correct = np.zeros(letters.shape, dtype=bool)
    correct[places] = right
    tokens = np.full(letters.shape, np.nan)
    tokens[places] = np.array(generated, dtype=float)
    vectors = yield from embed(ws, [question.text for question in questions], embedder)
    texts, source = [question.text for question in questions], stored.dataset.language
    groups = with_copies(texts, list(map(_right_answer, questions)), [it.group for it in questions], source)
    matrix = Matrix(
        languages=languages,
        ids=np.array([question.id for question in questions]),
        texts=np.array(texts, dtype=object),
        groups=np.array(groups, dtype=object),
        test=np.array([question.split == "test" for question in questions]),
        choices=np.array([len(question.choices) for question in questions]),
        key=np.array([number_of.get(question.answer, UNANSWERED) for question in questions]),
        letters=letters,
        correct=correct,
        tokens=tokens,
        vectors=vectors,
        chosen=_chosen(stored, questions, languages),
        source=source,
    )
    every = source_first([*run.languages, *(it.language for it in stored.totals)], stored.dataset.language)
    faults = unsound(ws, run)
    full = [question.id for question in stored.questions if question.id not in stored.chosen]
    meant = coverage_of(ws, run, stored.dataset).counts(full)
    rates = {
        code: replace(_rates(run, stored, matrix, code, meant.get(code, 0)), unsound=faults.get(code, {}))
        for code in every
        if code in languages or meant.get(code)
    }
    return RunMatrix(stored.dataset, questions, matrix, rates)


def _chosen(stored: StoredMatrix, questions: Sequence[QuestionRow], codes: Sequence[str]) -> Flags | None:
    if not stored.chosen:
        return None
    return np.array([[code in stored.chosen.get(it.id, ()) for code in codes] for it in questions])


def _right_answer(question: QuestionRow) -> str:
    return question.accepted[0] if question.accepted else question.choices[LETTERS.index(question.answer)]


def _rates(run: RunRow, stored: StoredMatrix, matrix: Matrix, code: str, meant: int) -> LanguageResult:
    own = [totals for totals in stored.totals if totals.language == code]
    missing = {totals.missing: totals.cells for totals in own if totals.missing}
    if (not_asked := meant - sum(totals.cells for totals in own)) > 0:
        missing[NOT_ASKED] = not_asked
    replies = next((totals for totals in own if totals.missing is None), None)
    if replies is None:
        return LanguageResult(asked=0, missing=missing)
    column = matrix.languages.index(code)
    rows = matrix.present[:, column] & matrix.full
    right, answered = matrix.correct[rows, column], int(np.sum(matrix.letters[rows, column] >= 0))
    imported = run.source == "imported"
    return LanguageResult(
        asked=replies.cells,
        missing=missing,
        accuracy=statistics.accuracy(right, matrix.group_numbers[rows]),
        accuracy_when_answered=_share(int(right.sum()), answered),
        unanswered=1 - answered / replies.cells,
        cut_off=None if imported and not replies.truncated else replies.truncated / replies.cells,
        letter_mass=replies.letter_mass,
        disagrees=None if run.readout.startswith("text") else _share(replies.disagreeing, replies.written),
        in_language=_share(replies.in_language, replies.identified),
        flagged=None if imported else replies.flagged / replies.cells,
        tokens=replies.tokens,
    )


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
