"""Finding a dataset by its name, and choosing among its questions.

The built-in questions are added when `demo` is first named.
"""

from lsk_tui.datasets.splits import sample_order
from lsk_tui.events import finish
from lsk_tui.store import questions, translations
from lsk_tui.store.database import chunks
from lsk_tui.store.tables import DatasetRow, QuestionRow
from lsk_tui.workflows.workspace import Workspace

DEMO = "demo"
EXAMPLES = 200


def find_dataset(ws: Workspace, name: str) -> DatasetRow | None:
    found = questions.find(ws.store, name)
    if found is None and name == DEMO:
        from lsk_tui.datasets.demo import demo_questions
        from lsk_tui.workflows.data.importing import import_questions

        return finish(import_questions(ws, DEMO, demo_questions(), format="demo")).dataset
    return found


def require_dataset(ws: Workspace, name: str) -> DatasetRow:
    """The dataset of that name. If there is none, the error lists those that there are."""
    return find_dataset(ws, name) or questions.dataset(ws.store, name)


def example(ws: Workspace, dataset: DatasetRow, number: int = 0) -> QuestionRow:
    """A question to try `ask` on: one that no map was trained on, where there are such."""
    sample = questions.by_ids(ws.store, sample_ids(ws, dataset, EXAMPLES))
    held_out = [question for question in sample if question.split == "test"] or sample
    return held_out[number % len(held_out)]


def sample_ids(
    ws: Workspace,
    dataset: DatasetRow,
    limit: int | None,
    test: int | None = None,
    worded_in: str | None = None,
) -> list[int]:
    """Question row ids in the dataset's seeded order, so that a larger limit extends a smaller one.

    With `test`, that many of `limit` are test questions and the rest training questions. If any question
    came with a translation into `worded_in`, only those that did are taken.
    """
    order = sample_order(questions.texts(ws.store, dataset.id), dataset.seed)
    if worded_in:
        worded = translations.in_use(ws.store, {worded_in: translations.DATASET}, order)
        if any(row.translator == translations.DATASET for row in worded.values()):
            order = [question_id for question_id in order if (question_id, worded_in) in worded]
    if limit is None or test is None:
        return order[:limit]
    room, ids = {"train": limit - test, "test": test}, []
    for question in (row for block in chunks(order) for row in questions.by_ids(ws.store, block)):
        if room[question.split]:
            room[question.split] -= 1
            ids.append(question.id)
        if len(ids) == limit:
            break
    return ids
