"""Correcting a question's answer key, or excluding the question, in every run at once."""

from lsk_tui.errors import LskError
from lsk_tui.events import finish
from lsk_tui.records import split_accepted
from lsk_tui.store import keys, questions, runs
from lsk_tui.store.tables import DatasetRow, QuestionRow
from lsk_tui.text import plural
from lsk_tui.workflows.grading.short_answers import regrade
from lsk_tui.workflows.workspace import Workspace


def question_named(ws: Workspace, dataset: DatasetRow, name: str) -> QuestionRow:
    """The dataset's question with the id that users see."""
    if (row_id := questions.ids_by_key(ws.store, dataset.id).get(name)) is None:
        raise LskError(f"{dataset.name} has no question {name!r}.", "`lsk traces` lists the ids.")
    return questions.by_ids(ws.store, [row_id])[0]


def correct(ws: Workspace, question: QuestionRow, key: str | None, excluded: bool | None) -> str:
    """Set what is not None, grade every run again, and say what was done.

    A key is a choice's letter, or the accepted short answers with `|` between them.
    """
    values: dict[str, object] = {}
    done = []
    if key is not None:
        values = _key_values(question, key)
        done.append(f"The key of {question.key} was {question.answer or ' | '.join(question.accepted)}.")
        done.append(f"It is now {values.get('answer', key.strip())}.")
    if excluded is not None:
        values["excluded"] = excluded
        done.append(f"{question.key} {'is no longer scored' if excluded else 'is scored again'}.")
    run_ids = keys.change(ws.store, question.id, **values)
    if question.accepted:
        for run_id in run_ids:
            finish(regrade(ws, runs.get(ws.store, run_id)))
    return f"{' '.join(done)} This applies to {plural(len(run_ids), 'stored run')} and to all later ones."


def _key_values(question: QuestionRow, key: str) -> dict[str, object]:
    if question.accepted:
        if not (accepted := split_accepted(key)):
            raise LskError("The key is empty.", "Give the accepted answers, with | between them.")
        return {"accepted": list(accepted)}
    if (letter := key.strip().upper()) not in list(question.wording.letters):
        raise LskError(
            f"{key!r} is not one of the choices.", f"Give one of {', '.join(question.wording.letters)}."
        )
    return {"answer": letter}
