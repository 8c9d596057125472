"""Importing questions, and answers that were recorded elsewhere."""

import glob
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from textual.app import ComposeResult
from textual.widgets import Input, Static

from lsk_tui.errors import LskError
from lsk_tui.events import Job
from lsk_tui.tui.jobs import RunningJob
from lsk_tui.tui.safe import plain
from lsk_tui.tui.widgets.dialogs import user_path
from lsk_tui.tui.widgets.forms import Choice, Form, field, tick_field, typed_field
from lsk_tui.tui.widgets.job_status import JobStatus
from lsk_tui.tui.widgets.lists import Completer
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

    def __init__(self, title: str) -> None:
        super().__init__(title, "Import")
        self._job: RunningJob[Any] | None = None

    def file_field(self) -> ComposeResult:
        hint = "a file, a folder or a pattern; → completes"
        paths = Completer(_completed_path)
        yield field("File", Input(placeholder=hint, suggester=paths, compact=True, id="file"))

    def last_fields(self) -> ComposeResult:
        yield typed_field("Language", "language", "", "of a file that does not state it")
        yield typed_field("Encoding", "encoding", "", "UTF-8 or UTF-16; else name it, as in cp1252")
        yield tick_field("Skip bad", "skip", "Leave out bad rows, and list them")

    def common_options(self) -> dict[str, Any]:
        named = {name: self.text(name) or None for name in ("language", "encoding")}
        return named | {"skip_bad": self.ticked("skip")}

    def start(self, job: Job[T]) -> None:
        if not (self._job and self._job.running):
            self._job = self.query_one(JobStatus).follow(job, "Reading…", self._done, self.complain)

    def _done(self, result: T) -> None:
        while self.app.screen is not self:
            self.app.pop_screen()
        self.dismiss(result)


class QuestionsForm(_ImportForm[ImportSummary]):
    def __init__(self) -> None:
        super().__init__("Import questions")

    def fields(self) -> ComposeResult:
        yield from self.file_field()
        yield typed_field("Name", "name", "", "of the dataset; the file's if left empty")
        yield Static("Only if a message asks for it", classes="heading")
        yield field("Format", Choice("format", "Format", _or_recognised(FORMATS), ""))
        yield field("Key", Choice("key", "How the right answer is given", _or_recognised(KEY_STYLES), ""))
        yield typed_field("Columns", "columns", "", "such as question=Frage; answer=Lösung")
        yield from self.last_fields()

    def submit(self) -> None:
        paths = paths_of(self.text("file"))
        options = ImportOptions(
            format=self.text("format") or None,
            key=self.text("key") or None,
            columns=[part.strip() for part in self.text("columns").split(";") if part.strip()],
            **self.common_options(),
        )
        source = paths[0].absolute()
        name = self.text("name") or (source if len(paths) == 1 else source.parent).stem
        self.start(import_files(self.workspace, name, paths, options))


class AnswersForm(_ImportForm[AnswerSummary]):
    def __init__(self, datasets: Sequence[str]) -> None:
        super().__init__("Import recorded answers")
        self._datasets = datasets

    def fields(self) -> ComposeResult:
        yield from self.file_field()
        options = [(name, name) for name in self._datasets]
        other = "A name for the questions that lm-evaluation-harness logs bring with them."
        yield field("Questions", Choice("dataset", "Questions", options, [*self._datasets, "logs"][0], other))
        yield typed_field("Model", "label", "", "a label for it; the file's name if left empty")
        yield Static("Only if a message asks for it", classes="heading")
        yield from self.last_fields()

    def submit(self) -> None:
        paths = paths_of(self.text("file"))
        label, options = self.text("label") or paths[0].stem, AnswerOptions(**self.common_options())
        self.start(import_answers(self.workspace, self.text("dataset"), label, paths, options))


class Outcome(Form[bool]):
    """What an import did, with its warnings, and the step that follows."""

    AUTO_FOCUS = "Button"

    def __init__(self, lines: Sequence[str], next_step: str) -> None:
        super().__init__("Imported", next_step, f"enter {next_step.lower()} · esc close")
        self._lines = lines

    def on_mount(self) -> None:
        self.query_one("#message", Static).update(plain("\n".join(self._lines)))
        self.query_one("#messages").can_focus = True

    def submit(self) -> None:
        self.dismiss(True)


def _or_recognised(names: Sequence[str]) -> list[tuple[str, str]]:
    return [("recognise it", ""), *((name, name) for name in names)]
