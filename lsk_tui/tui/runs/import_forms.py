"""Importing questions, and answers that were recorded elsewhere."""

import glob
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from textual.app import ComposeResult
from textual.widgets import Static

from lsk_tui.errors import LskError
from lsk_tui.events import Job
from lsk_tui.tui.widgets.dialogs import user_path
from lsk_tui.tui.widgets.forms import Choice, Completer, Form, Typed, field, tick_field
from lsk_tui.tui.widgets.main_screen import JobStatus
from lsk_tui.workflows.data.importing import FORMATS, KEY_STYLES, ImportOptions, ImportSummary, import_files
from lsk_tui.workflows.data.recorded.importing import AnswerOptions, AnswerSummary, import_answers

T = TypeVar("T")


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


class _ImportForm(Form[T]):
    """A form that stays open while it imports, so that a refusal can be put right."""

    def file_field(self) -> ComposeResult:
        file = Typed("file", "", "a file, a folder or a pattern; → completes", paths_of)
        file.suggester = Completer(_completed_path)
        yield field("File", file)

    def last_fields(self) -> ComposeResult:
        yield field("Language", Typed("language", "", "such as de, if the file does not state it"))
        yield field("Encoding", Typed("encoding", "", "such as cp1252, if it is not UTF-8 or UTF-16"))
        yield tick_field("Bad rows", "skip_bad", "Leave them out, and list them")

    def start(self, job: Job[T]) -> None:
        if not (status := self.query_one(JobStatus)).working:
            status.follow(job, "Reading…", self._done, self.complain)

    def _done(self, result: T) -> None:
        while self.app.screen is not self:
            self.app.pop_screen()
        self.dismiss(result)


class QuestionsForm(_ImportForm[ImportSummary]):
    """Imports a file of questions as a dataset."""

    def fields(self) -> ComposeResult:
        yield from self.file_field()
        yield field("Name", Typed("name", "", "the dataset's name; the file's name if empty"))
        yield Static("Only if a message asks for it", classes="heading")
        yield field("Format", Choice("format", _or_detected(FORMATS), None))
        yield field("Answer key", Choice("key", _or_detected(KEY_STYLES), None))
        yield field("Columns", Typed("columns", "", "such as question=Frage; answer=Lösung", str))
        yield from self.last_fields()

    def submit(self, values: dict[str, Any]) -> None:
        paths, name = values.pop("file"), values.pop("name")
        values["columns"] = [part.strip() for part in values["columns"].split(";") if part.strip()]
        source = paths[0].absolute()
        name = name or (source if len(paths) == 1 else source.parent).stem
        self.start(import_files(self.workspace, name, paths, ImportOptions(**values)))


class AnswersForm(_ImportForm[AnswerSummary]):
    def __init__(self, datasets: Sequence[str]) -> None:
        super().__init__("Import recorded answers", "Import")
        self._datasets = datasets

    def fields(self) -> ComposeResult:
        yield from self.file_field()
        options = [(name, name) for name in self._datasets]
        other = "lm-evaluation-harness logs hold their own questions. Type a name for them."
        yield field("Questions", Choice("dataset", options, [*self._datasets, "logs"][0], other))
        yield field("Model", Typed("label", "", "the model that answered; the file's name if empty"))
        yield Static("Only if a message asks for it", classes="heading")
        yield from self.last_fields()

    def submit(self, values: dict[str, Any]) -> None:
        paths, dataset, label = (values.pop(name) for name in ("file", "dataset", "label"))
        options = AnswerOptions(**values)
        self.start(import_answers(self.workspace, dataset, label or paths[0].stem, paths, options))


def _or_detected(names: Sequence[str]) -> list[tuple[str, str | None]]:
    return [("detect it", None), *((name, name) for name in names)]
