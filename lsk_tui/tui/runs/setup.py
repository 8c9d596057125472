"""The steps from a file to a started run, each leading to the next."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from lsk_tui.events import Job
from lsk_tui.tui.jobs import as_job
from lsk_tui.tui.runs.form import RunForm, first_spec
from lsk_tui.tui.runs.import_forms import AnswersForm, Outcome, QuestionsForm
from lsk_tui.tui.widgets.dialogs import Confirm, Pick
from lsk_tui.tui.widgets.main_screen import MainScreen
from lsk_tui.workflows.data import deleting
from lsk_tui.workflows.data.importing import ImportSummary
from lsk_tui.workflows.data.pulling import NAMES, pull_dataset
from lsk_tui.workflows.data.recorded.importing import AnswerSummary
from lsk_tui.workflows.inventory import inventory
from lsk_tui.workflows.spec import RunSpec


@dataclass
class Setup:
    """A form starts from `last`, the run that was last set up, or else from the highlighted `dataset`."""

    screen: MainScreen
    start: Callable[[Job[Any], Callable[[Any], object]], None]
    start_run: Callable[[RunSpec], None]
    dataset: str | None
    last: RunSpec | None

    def __post_init__(self) -> None:
        self.inventory = inventory(self.screen.workspace)

    def new_run(self, dataset: str | None = None) -> None:
        if not self.inventory.datasets:
            self.screen.notify("A run needs questions. Import a file first, or press esc and d for the demo.")
            self.import_questions()
            return
        spec = self.last
        if spec is None or dataset:
            name = dataset or self.dataset or self.inventory.datasets[-1].name
            spec = first_spec(self.screen.workspace, self.inventory, name)
        self.screen.app.push_screen(RunForm(self.inventory, spec), self._start)

    def _start(self, spec: RunSpec | None) -> None:
        if spec:
            self.last = spec
            self.start_run(spec)

    def import_questions(self) -> None:
        self.screen.app.push_screen(QuestionsForm(), self._imported)

    def get_dataset(self) -> None:
        def get(name: str | None) -> None:
            if name:
                self.start(pull_dataset(self.screen.workspace, name), self._imported)

        self.screen.app.push_screen(Pick("Fetch from its publisher", [(name, name) for name in NAMES]), get)

    def delete_dataset(self) -> None:
        ws, app = self.screen.workspace, self.screen.app

        def confirm(name: str | None) -> None:
            if name:
                job = as_job(partial(deleting.delete_dataset, ws, name))
                start = partial(self.start, job, lambda _: app.notify(f"Deleted {name}."))
                Confirm("Delete the dataset?", deleting.confirmation(ws, name), "Delete").then(start)

        self.last = None  # it may name the dataset
        if names := [(dataset.name, dataset.name) for dataset in self.inventory.datasets]:
            app.push_screen(Pick("Delete which dataset?", names, self.dataset), confirm)

    def _imported(self, summary: ImportSummary | None) -> None:
        if summary:
            self.inventory = inventory(self.screen.workspace)
            self.screen.app.push_screen(
                Outcome([*summary.outcome(), *(note.text for note in summary.notes)], "Set up a run"),
                lambda yes: self.new_run(summary.dataset.name) if yes else None,
            )

    def import_answers(self) -> None:
        names = [dataset.name for dataset in reversed(self.inventory.datasets)]
        self.screen.app.push_screen(AnswersForm(names), self._answers_imported)

    def _answers_imported(self, summary: AnswerSummary | None) -> None:
        app = self.screen.lsk
        if summary:
            app.run_id = summary.run.id
            outcome = Outcome(summary.lines(), "See the results")

            async def follow(yes: bool | None) -> None:
                if yes:
                    await app.run_action("go('results')")

            app.push_screen(outcome, follow)
