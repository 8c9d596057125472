"""The steps from a file to a started run, each leading to the next."""

from functools import partial
from typing import TYPE_CHECKING

from lsk_tui.tui.jobs import as_job
from lsk_tui.tui.runs.form import RunForm, first_spec
from lsk_tui.tui.runs.import_forms import AnswersForm, QuestionsForm
from lsk_tui.tui.widgets.dialogs import Confirm, Pick
from lsk_tui.workflows.data import deleting
from lsk_tui.workflows.data.importing import ImportSummary
from lsk_tui.workflows.data.pulling import NAMES, pull_dataset
from lsk_tui.workflows.data.recorded.importing import AnswerSummary
from lsk_tui.workflows.inventory import inventory
from lsk_tui.workflows.spec import RunSpec

if TYPE_CHECKING:
    from lsk_tui.tui.runs.screen import RunsScreen


def new_run(screen: "RunsScreen", dataset: str | None = None) -> None:
    """Set up a run. Without a `dataset`, the form starts from the last one, or the highlighted run's."""

    def start(spec: RunSpec) -> None:
        screen.last_spec = spec
        screen.start_run(spec)

    offered, spec = inventory(screen.workspace), screen.last_spec
    if not offered.datasets:
        screen.notify("A run needs questions. Import a file first, or press esc and d for the demo.")
        import_questions(screen)
        return
    if spec is None or dataset:
        name = dataset or (screen.chosen.dataset if screen.chosen else offered.datasets[-1].name)
        spec = first_spec(screen.workspace, offered, name)
    RunForm(offered, spec).ask(start)


def import_questions(screen: "RunsScreen") -> None:
    QuestionsForm("Import questions", "Import").ask(partial(_imported, screen))


def get_dataset(screen: "RunsScreen") -> None:
    def get(name: str) -> None:
        screen.start(pull_dataset(screen.workspace, name), partial(_imported, screen))

    Pick("Download which dataset?", [(name, name) for name in NAMES]).ask(get)


def _imported(screen: "RunsScreen", summary: ImportSummary) -> None:
    said = "\n".join([*summary.outcome(), *(note.text for note in summary.notes)])
    Confirm("Imported", said, "Set up a run", harmless=True).then(
        lambda: new_run(screen, summary.dataset.name)
    )


def delete_dataset(screen: "RunsScreen") -> None:
    def confirm(name: str) -> None:
        job = as_job(deleting.delete_dataset, screen.workspace, name)
        start = partial(screen.start, job, lambda _: screen.notify(f"Deleted {name}."))
        Confirm("Delete the dataset?", deleting.confirmation(screen.workspace, name), "Delete").then(start)

    screen.last_spec = None  # it may name the dataset
    if names := [(name, name) for name in screen.workspace.dataset_names()]:
        Pick("Delete which dataset?", names, screen.chosen and screen.chosen.dataset).ask(confirm)


def import_answers(screen: "RunsScreen") -> None:
    def imported(summary: AnswerSummary) -> None:
        screen.lsk.run_id = summary.run.id
        outcome = Confirm("Imported", "\n".join(summary.lines()), "See the results", harmless=True)
        outcome.then(lambda: screen.app.call_later(screen.app.switch_mode, "results"))

    AnswersForm(screen.workspace.dataset_names()[::-1]).ask(imported)
