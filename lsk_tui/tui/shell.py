"""What every screen can reach: the workspace, the jobs, the current run and the other screens."""

from dataclasses import dataclass, replace
from typing import cast

from textual.app import App
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.reactive import var
from textual.widget import Widget

from lsk_tui.store.tables import RunRow
from lsk_tui.tui.jobs import Jobs
from lsk_tui.workflows.results.selection import last_studied
from lsk_tui.workflows.traces.finding import TraceFilter, named_runs
from lsk_tui.workflows.workspace import Workspace


@dataclass
class ShowTraces(Message):
    """Asks the Traces screen for a list. Escape there leads back to the screen `origin`."""

    wanted: TraceFilter
    origin: str


@dataclass
class UseMap(Message):
    """Tells the Ask screen which map to use."""

    name: str


class Shell(App[None]):
    """The app, as far as its screens know it."""

    run_id: var[int | None] = var(None)
    """The run that Results and Traces show. Set it, or watch it with `self.watch(app, "run_id", ...)`."""
    run_label = var("")

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.jobs = Jobs()

    def current_run(self) -> RunRow | None:
        """The run that `run_id` names. If there is none, or it was deleted, another takes its place."""
        named = (run for run, _ in named_runs(self.workspace) if run.id == self.run_id)
        run = next(named, None) or last_studied(self.workspace)
        self.run_id = run.id if run else None
        return run

    def watch_run_id(self) -> None:
        labels = {run.id: label for run, label in named_runs(self.workspace)}
        self.run_label = "" if self.run_id is None else labels.get(self.run_id, "")

    def hand_over(self, screen: str, message: Message) -> None:
        """Go to a screen with a request, so that no screen imports another."""
        self.switch_mode(screen)
        self.get_screen_stack(screen)[0].post_message(message)

    def open_traces(self, wanted: TraceFilter) -> None:
        """Go to the current run's traces that pass a filter."""
        self.hand_over("traces", ShowTraces(wanted, self.current_mode))


class InShell:
    """Gives a widget or a screen its app and the workspace."""

    @property
    def lsk(self) -> Shell:
        return cast(Shell, cast(Widget, self).app)

    @property
    def workspace(self) -> Workspace:
        return self.lsk.workspace


def in_order(*bindings: Binding) -> list[BindingType]:
    """Bindings that are run before the next key is looked at.

    Textual hands an ordinary key to the focused widget and acts on it later, so on a busy screen the keys
    behind it go to a widget or a screen that the first was meant to leave.
    """
    return [replace(binding, priority=True) for binding in bindings]
