"""Finding a dataset by its name. The built-in questions are added when `demo` is first named."""

from lsk_tui.events import finish
from lsk_tui.store import questions
from lsk_tui.store.tables import DatasetRow
from lsk_tui.workflows.workspace import Workspace

DEMO = "demo"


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
