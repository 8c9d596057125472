"""What the screens share: the line of tabs, the line that says what a job is doing, lists and the footer."""

from collections.abc import Callable, Iterable, Sequence
from typing import ClassVar, Generic

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup
from textual.content import Content
from textual.screen import Screen
from textual.style import Style
from textual.widgets import Footer, Input, OptionList, Static, TextArea

from lsk_tui.events import Event, Job, Meter, Note, Progress, T
from lsk_tui.text import one_line
from lsk_tui.tui.shell import InShell
from lsk_tui.tui.widgets.drawing import bar, line

SCREENS = ("runs", "results", "traces", "ask", "models")
BAR_WIDTH = 16


class JobStatus(InShell, Static):
    """A job's notes and progress, on one line that takes no room while there is no job."""

    def __init__(self) -> None:
        super().__init__()
        self._meters: dict[str, Meter] = {}
        self.display = False

    @property
    def working(self) -> bool:
        return bool(self.jobs)

    async def follow(
        self, job: Job[T], doing: str, on_event: Callable[[Event], object] | None = None, name: str = "status"
    ) -> T:
        """Like `run_job`, and say `doing` and then the job's progress until it ends."""
        self.say(doing)
        self.refresh_bindings()
        try:
            return await self.run_job(job, name, on_event or self.show)
        finally:
            if self.is_running and all(other.stopped for other in self.jobs):
                self._meters.clear()
                self.display = False
                self.refresh_bindings()

    def stop(self) -> bool:
        """Stop the job, and say whether there was one to stop."""
        if not self.jobs or self.jobs[-1].stopped:
            return False
        self.jobs[-1].stopped = True
        self.say("Stopping…")
        return True

    def say(self, text: str, style: str = "") -> None:
        self.update(line(text, style))
        self.display = True

    def show(self, event: Event) -> None:
        if isinstance(event, Note):
            self.say(event.text, "$text-warning" if event.warning else "")
        elif isinstance(event, Progress):
            meter = self._meters.setdefault(event.task, Meter(event))
            drawn = bar(event.done / event.total if event.total else 0, BAR_WIDTH)
            self.update(Content.assemble(drawn, " ", line(f"{event.task}: {meter.describe(event)}")))
            self.display = True


def tab(label: str, action: str, *, active: bool = False) -> Content:
    """A label that runs an action when it is clicked."""
    style = "bold $background on $primary" if active else ""
    return Content.styled(f" {label} ", style).stylize(Style.from_meta({"@click": action}))


class TabBar(HorizontalGroup):
    """A line of tabs, with a remark at its right end."""

    ALLOW_SELECT = False

    def compose(self) -> ComposeResult:
        for name in ("tabs", "remark"):
            part = Static(classes=name)
            part.auto_links = False  # or every tab would be drawn as an underlined link
            yield part

    def show(self, tabs: Iterable[Content], remark: Content) -> None:
        self.query_one(".tabs", Static).update(Content().join(tabs))
        self.query_one(".remark", Static).update(remark)


class Menu(OptionList, Generic[T]):
    """A list with a line for each of some values."""

    values: Sequence[T] = ()

    @property
    def chosen(self) -> T | None:
        return None if self.highlighted is None else self.values[self.highlighted]

    def show(self, values: Sequence[T], draw: Callable[[T], Content], row: int = 0) -> None:
        self.values = values
        self.set_options(map(draw, values))
        self.highlighted = row


class MainScreen(InShell, Screen[None]):
    """A tab bar, `body()` and a footer. `HELP` is the plain text that opens the screen's help."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "leave_field", show=False)]
    POLL_SECONDS: ClassVar[float] = 0

    def __init__(self) -> None:
        super().__init__()
        self.status = JobStatus()

    def compose(self) -> ComposeResult:
        yield TabBar(id="screens")
        yield from self.body()
        yield Footer(compact=True, show_command_palette=False)

    def body(self) -> ComposeResult:
        yield from ()

    def on_mount(self) -> None:
        self.watch(self.app, "run_label", self._show_tabs)
        self.watch(self.app, "run_id", self.on_screen_resume, init=False)
        if self.POLL_SECONDS:
            self.set_interval(self.POLL_SECONDS, self._poll)

    def keep_up(self) -> None:
        """Catch up with the store: on coming into view, on a change of run, and every `POLL_SECONDS`."""

    def on_screen_resume(self) -> None:
        if self.is_current:
            self.keep_up()

    def _poll(self) -> None:
        if self.is_current and not any(job.name == "keep up" for job in self.jobs):
            self.keep_up()

    def _show_tabs(self, run: str) -> None:
        here = type(self).__name__.removesuffix("Screen").lower()
        tabs = (
            tab(f"{digit} {name.title()}", f"app.switch_mode('{name}')", active=name == here)
            for digit, name in enumerate(SCREENS, 1)
        )
        logo = line("lsk", "bold $text-accent") + " "
        self.query_one(TabBar).show([logo, *tabs], tab(one_line(run), "app.choose_run"))

    def action_leave_field(self) -> None:
        """A text field takes digits and letters for itself; this hands them back to the screen."""
        if isinstance(self.focused, Input | TextArea):
            others = [widget for widget in self.focus_chain if not isinstance(widget, Input | TextArea)]
            self.set_focus(others[0] if others else None)
