"""The steps from a file to a started run, each leading to the next, and the form of a new run."""

from functools import partial
from typing import TYPE_CHECKING, Any

from textual.app import ComposeResult
from textual.widgets import Static

from lsk_tui.errors import LskError
from lsk_tui.languages import registry
from lsk_tui.records import ENGLISH, LOCAL
from lsk_tui.text import duration, plural
from lsk_tui.tui.runs.estimate import EstimateDialog
from lsk_tui.tui.runs.import_forms import AnswersForm, QuestionsForm
from lsk_tui.tui.shell import as_job
from lsk_tui.tui.widgets import forms
from lsk_tui.tui.widgets.dialogs import Confirm, Pick
from lsk_tui.tui.widgets.forms import Choice, Form, Typed, field, tick_field
from lsk_tui.workflows.data import deleting
from lsk_tui.workflows.data.importing import ImportSummary
from lsk_tui.workflows.data.pulling import NAMES, pull_dataset
from lsk_tui.workflows.data.recorded.importing import AnswerSummary
from lsk_tui.workflows.inventory import Inventory, inventory
from lsk_tui.workflows.spec import RunSpec, languages_for, parse_duration
from lsk_tui.workflows.workspace import Workspace

if TYPE_CHECKING:
    from lsk_tui.tui.runs.screen import RunsScreen
FIRST_SIZE = 200
SCORINGS = [
    ("automatic: try both ways first, and keep the better", "auto"),
    ("by letter: list the choices, and read the letter", "letter"),
    ("by text: compare how likely each choice's text is", "text"),
]
FIRST_LANGUAGES = (ENGLISH, "de", "es")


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


def first_spec(ws: Workspace, inventory: Inventory, dataset: str) -> RunSpec:
    """A modest run that, where it can, needs no download."""
    shipped = {code for it in inventory.datasets if it.name == dataset for code in it.translations}
    at_hand = (
        ENGLISH,
        *(code for code in registry.codes()[1:] if code in shipped or not inventory.lacking(code)),
    )
    usual = at_hand if len(at_hand) > 1 else FIRST_LANGUAGES
    foreign = any(it.name == dataset and it.language != ENGLISH for it in inventory.datasets)
    return RunSpec(
        dataset=dataset,
        model=ws.settings.model or inventory.models[0].name,
        languages=languages_for(ws, None, dataset) if ws.settings.languages or foreign else usual,
        limit=FIRST_SIZE,
        translator=ws.settings.translator,
    )


class _Languages(Choice):
    """The field of a run's languages. Its picker says how the chosen questions get into each."""

    def __init__(self, codes: tuple[str, ...], inventory: Inventory) -> None:
        super().__init__("languages", (), codes)
        self._inventory = inventory

    def describe(self) -> str:
        return forms.language_names(self.value) or "none"

    def action_choose(self) -> None:
        chosen = (self.screen.query_one(name, Choice).value for name in ("#translator", "#dataset"))
        remarks = forms.language_remarks(self._inventory, *chosen)
        remarks[LOCAL] = "the language of each question's country"
        message = "Each question is asked in every language that you tick."
        forms.LanguagePicker(message, self.value, remarks).ask(self.take)


class RunForm(Form[RunSpec]):
    """Gives the run to start, once its estimate has been seen."""

    def __init__(self, inventory: Inventory, spec: RunSpec) -> None:
        super().__init__("New run", "Estimate")
        self._inventory, self._spec = inventory, spec

    def fields(self) -> ComposeResult:
        spec, inventory = self._spec, self._inventory
        datasets = [(f"{it.name} ({plural(it.questions, 'question')})", it.name) for it in inventory.datasets]
        auto = "stored translations first, then Argos"
        yield field("Questions", Choice("dataset", datasets, spec.dataset))
        yield field("Model", forms.model_choice(inventory, spec.model))
        yield field("Languages", _Languages(spec.languages, inventory))
        yield field("Translator", forms.translator_choice(inventory, spec.translator, auto))
        yield forms.number_field("Size", "limit", spec.limit, "how many questions to ask; all if empty")
        yield Static("Optional", classes="heading")
        yield from forms.asking_fields(spec)
        yield field(
            "Reason in",
            Typed("reason_in", spec.reason_in, "such as en; the question's language if empty", str),
        )
        yield field("Time limit", Typed("seconds", spec.seconds and duration(spec.seconds), "such as 30m"))
        yield field("Scoring", Choice("scoring", SCORINGS, spec.scoring))
        judges = [("none", None)]
        on_disk = [
            (f"{it.name} checks translations and short answers", it.name)
            for it in inventory.models
            if it.path
        ]
        yield field("Judge", Choice("judge", [*judges, *on_disk], spec.judge, forms.OTHER_MODEL))
        yield tick_field("Adaptive", "adaptive", "Skip answers that cannot change the map", spec.adaptive)
        yield tick_field(
            "Model's pick", "llm_selected", "Also let the model pick a language", spec.llm_selected
        )

    def submit(self, values: dict[str, Any]) -> None:
        if not values["languages"]:
            raise LskError("No language is chosen.", "Tick two or more under Languages.")
        values["seconds"] = values["seconds"] and parse_duration(values["seconds"])
        EstimateDialog(self._inventory, RunSpec(**values)).ask(self._estimated)

    def _estimated(self, spec: RunSpec) -> None:
        self.dismiss(spec)
