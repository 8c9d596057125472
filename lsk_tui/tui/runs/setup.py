"""The steps from a file to a started run, each leading to the next, with their forms."""

import glob
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual.app import ComposeResult
from textual.widgets import Static

from lsk_tui.errors import LskError
from lsk_tui.events import Job, T
from lsk_tui.languages import registry
from lsk_tui.records import ENGLISH, LOCAL
from lsk_tui.text import duration, plural
from lsk_tui.tui.runs.estimate import EstimateDialog
from lsk_tui.tui.shell import Stopped, as_job, flow
from lsk_tui.tui.widgets import forms
from lsk_tui.tui.widgets.dialogs import Confirm, Pick, user_path
from lsk_tui.tui.widgets.forms import Choice, Completer, Form, Typed, field, tick_field
from lsk_tui.workflows.data import importing, managing
from lsk_tui.workflows.data.importing import ImportOptions, ImportSummary, import_files, pull_dataset
from lsk_tui.workflows.data.recorded.importing import AnswerOptions, AnswerSummary, import_answers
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


async def new_run(screen: "RunsScreen", dataset: str | None = None) -> None:
    """Set up a run. Without a `dataset`, the form starts from the last one, or the highlighted run's."""
    offered, spec = inventory(screen.workspace), screen.last_spec
    if not offered.datasets:
        screen.notify("A run needs questions. Import a file first, or press esc and d for the demo.")
        await import_questions(screen)
        return
    if spec is None or dataset:
        name = dataset or (screen.chosen.dataset if screen.chosen else offered.datasets[-1].name)
        spec = first_spec(screen.workspace, offered, name)
    screen.last_spec = await RunForm(offered, spec).ask()
    screen.start_run(screen.last_spec)


async def import_questions(screen: "RunsScreen") -> None:
    def job(file: list[Path], name: str | None, columns: str, **options: Any) -> Job[ImportSummary]:
        mapped = [part.strip() for part in columns.split(";") if part.strip()]
        source = file[0].absolute()
        name = name or (source if len(file) == 1 else source.parent).stem
        return import_files(screen.workspace, name, file, ImportOptions(columns=mapped, **options))

    await _imported(screen, await ImportForm("Import questions", _question_fields(), job).ask())


async def get_dataset(screen: "RunsScreen") -> None:
    name = await Pick("Download which dataset?", [(name, name) for name in importing.NAMES]).ask()
    await _imported(screen, await screen.work(pull_dataset(screen.workspace, name)))


async def _imported(screen: "RunsScreen", summary: ImportSummary) -> None:
    said = "\n".join([*summary.outcome(), *(note.text for note in summary.notes)])
    await Confirm("Imported", said, "Set up a run", harmless=True).ask()
    await new_run(screen, summary.dataset.name)


async def delete_dataset(screen: "RunsScreen") -> None:
    screen.last_spec = None  # it may name the dataset
    if names := [(name, name) for name in screen.workspace.dataset_names()]:
        name = await Pick("Delete which dataset?", names, screen.chosen and screen.chosen.dataset).ask()
        await Confirm("Delete the dataset?", managing.confirmation(screen.workspace, name), "Delete").ask()
        await screen.work(as_job(managing.delete_dataset, screen.workspace, name))
        screen.notify(f"Deleted {name}.")


async def import_recorded(screen: "RunsScreen") -> None:
    def job(file: list[Path], dataset: str, label: str | None, **options: Any) -> Job[AnswerSummary]:
        model = label or file[0].stem
        return import_answers(screen.workspace, dataset, model, file, AnswerOptions(**options))

    fields = _answer_fields(screen.workspace.dataset_names()[::-1])
    summary = await ImportForm("Import recorded answers", fields, job).ask()
    screen.lsk.run_id = summary.run.id
    await Confirm("Imported", "\n".join(summary.lines()), "See the results", harmless=True).ask()
    screen.app.switch_mode("results")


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

    @flow
    async def action_choose(self) -> None:
        chosen = (self.screen.query_one(name, Choice).value for name in ("#translator", "#dataset"))
        remarks = forms.language_remarks(self._inventory, *chosen)
        remarks[LOCAL] = "the language of each question's country"
        message = "Each question is asked in every language that you tick."
        self.value = await forms.LanguagePicker(message, self.value, remarks).ask()


def _run_fields(inventory: Inventory, spec: RunSpec) -> ComposeResult:
    datasets = [(f"{it.name} ({plural(it.questions, 'question')})", it.name) for it in inventory.datasets]
    auto = "stored translations first, then Argos"
    yield field("Questions", Choice("dataset", datasets, spec.dataset))
    yield field("Model", forms.model_choice(inventory, spec.model))
    yield field("Languages", _Languages(spec.languages, inventory))
    yield field("Translator", forms.translator_choice(inventory, spec.translator, auto))
    yield forms.number_field("Size", "limit", spec.limit, "how many questions to ask; all if empty")
    yield Static("Optional", classes="heading")
    yield from forms.asking_fields(spec)
    hint = "such as en; the question's language if empty"
    yield field("Reason in", Typed("reason_in", spec.reason_in, hint, str))
    yield field("Time limit", Typed("seconds", spec.seconds and duration(spec.seconds), "such as 30m"))
    yield field("Scoring", Choice("scoring", SCORINGS, spec.scoring))
    on_disk = [it.name for it in inventory.models if it.path]
    judges = [(f"{name} checks translations and short answers", name) for name in on_disk]
    yield field("Judge", Choice("judge", [("none", None), *judges], spec.judge, forms.OTHER_MODEL))
    yield tick_field("Adaptive", "adaptive", "Skip answers that cannot change the map", spec.adaptive)
    yield tick_field("Model's pick", "llm_selected", "Also let the model pick a language", spec.llm_selected)


class RunForm(Form[RunSpec]):
    """Gives the run to start, once its estimate has been seen."""

    def __init__(self, inventory: Inventory, spec: RunSpec) -> None:
        super().__init__("New run", "Estimate", _run_fields(inventory, spec))
        self._inventory = inventory

    async def submit(self, values: dict[str, Any]) -> RunSpec:
        if not values["languages"]:
            raise LskError("No language is chosen.", "Tick two or more under Languages.")
        values["seconds"] = values["seconds"] and parse_duration(values["seconds"])
        return await EstimateDialog(self._inventory, RunSpec(**values)).ask()


def _completed_path(typed: str) -> str | None:
    start = os.path.expanduser(typed)  # noqa: PTH111 - a Path would drop a final slash
    found = min(glob.iglob(glob.escape(start) + "*"), default="")  # noqa: PTH207
    rest = found[len(start) :] + (os.sep if found and Path(found).is_dir() else "")
    return typed + rest if rest and rest.isprintable() else None


def paths_of(typed: str) -> list[Path]:
    """A file, a folder or a pattern. Terminals put quotes around a file that is dragged into them."""
    if not typed:
        raise LskError("No file is named.", "Type its path; → completes it.")
    path = user_path(typed.strip("'\""))
    matches = [] if os.path.lexists(path) else sorted(glob.glob(str(path)))  # noqa: PTH207
    return [Path(match) for match in matches] or [path]


class ImportForm(Form[T]):
    """A form that stays open while it imports, so that a refusal can be put right."""

    def __init__(self, title: str, own: ComposeResult, job: Callable[..., Job[T]]) -> None:
        """`own` are the fields that only this import has, and `job` gets every field's value by its id."""
        file = Typed("file", "", "a file, a folder or a pattern; → completes", paths_of)
        file.suggester = Completer(_completed_path)
        last = (
            field("Language", Typed("language", "", "such as de, if the file does not state it")),
            field("Encoding", Typed("encoding", "", "such as cp1252, if it is not UTF-8 or UTF-16")),
            tick_field("Bad rows", "skip_bad", "Leave them out, and list them"),
        )
        super().__init__(title, "Import", [field("File", file), *own, *last])
        self._job = job

    async def submit(self, values: dict[str, Any]) -> T:
        if self.status.working:
            raise Stopped
        result = await self.status.follow(self._job(**values), "Reading…")
        while self.app.screen is not self:
            self.app.pop_screen()
        return result


def _question_fields() -> ComposeResult:
    yield field("Name", Typed("name", "", "the dataset's name; the file's name if empty"))
    yield Static("Only if a message asks for it", classes="heading")
    yield field("Format", Choice("format", _or_detected(importing.FORMATS), None))
    yield field("Answer key", Choice("key", _or_detected(importing.KEY_STYLES), None))
    yield field("Columns", Typed("columns", "", "such as question=Frage; answer=Lösung", str))


def _answer_fields(datasets: Sequence[str]) -> ComposeResult:
    other = "lm-evaluation-harness logs hold their own questions. Type a name for them."
    options = [(name, name) for name in datasets]
    yield field("Questions", Choice("dataset", options, [*datasets, "logs"][0], other))
    yield field("Model", Typed("label", "", "the model that answered; the file's name if empty"))
    yield Static("Only if a message asks for it", classes="heading")


def _or_detected(names: Sequence[str]) -> list[tuple[str, str | None]]:
    return [("detect it", None), *((name, name) for name in names)]
