"""The estimate of a run, with a way to get whatever it lacks."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup, VerticalScroll
from textual.content import Content
from textual.widgets import Button, Static

from lsk_tui.errors import LskError
from lsk_tui.events import Event, Note
from lsk_tui.present.readiness import work_lines
from lsk_tui.records import LOCAL
from lsk_tui.text import byte_size, duration
from lsk_tui.tui.shell import flow
from lsk_tui.tui.widgets.dialogs import Dialog, Prompt
from lsk_tui.tui.widgets.drawing import line, lines, plain
from lsk_tui.tui.widgets.forms import STYLES, language_names, problem
from lsk_tui.workflows.assets import pull_all
from lsk_tui.workflows.inventory import Inventory
from lsk_tui.workflows.readiness import Readiness, Work, check_run
from lsk_tui.workflows.results.selection import embedder_for
from lsk_tui.workflows.run.estimate import Timing, estimate
from lsk_tui.workflows.spec import RunSpec


class EstimateDialog(Dialog[RunSpec]):
    """Shows what a run would take. Gives the run to start, less any languages that the user leaves out."""

    CSS_PATH = STYLES
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right,down", "app.focus_next", show=False),
        Binding("left,up", "app.focus_previous", show=False),
    ]

    def __init__(self, inventory: Inventory, spec: RunSpec) -> None:
        super().__init__("Estimate", "← → move · enter choose · esc back")
        self._spec = spec
        self._reachable = spec.languages
        self._sizes = {asset.name: asset.size for asset in inventory.assets}
        self._missing: tuple[str, ...] = ()
        self._lacks: list[str] = []
        self._notes: list[Content] = []

    def body(self) -> ComposeResult:
        yield Static(id="what")
        yield VerticalScroll(Static(id="message"), id="messages", can_focus=False)
        yield self.status
        with HorizontalGroup(classes="buttons"):
            yield Button("Leave those languages out", compact=True, id="leave")
            yield Button("Install a file…", compact=True, id="install")
            yield Button("Fetch", "primary", compact=True, id="fetch")
            yield Button("Start", "primary", compact=True, id="start")

    def on_mount(self) -> None:
        self.query("#leave, #install, #fetch").set(display=False)
        self._estimate()

    @flow
    async def _estimate(self, *to_fetch: str) -> None:
        """Check the run, after any downloads. Then offer the buttons, and time the model meanwhile."""
        ws, spec, status = self.workspace, self._spec, self.status
        limit = f" · for {duration(spec.seconds)} at most" if spec.seconds else ""
        title = line(f"{spec.model} on {spec.dataset}", "bold")
        about = line(f"{language_names(spec.languages)} · {spec.describe()}{limit}", "dim")
        self.query_one("#what", Static).update(lines([title, about]))
        self.query_one(".buttons").disabled = True
        try:
            if to_fetch:
                self._say()
                await status.follow(pull_all(ws, to_fetch), "Fetching… (esc stops)")
            self._missing, self._lacks, self._notes = (), [], []
            self._say()
            embedder = embedder_for(ws, spec)
            work, readiness = await status.follow(check_run(ws, spec, embedder), "Working it out…")
            self._checked(work, readiness)
            result = await status.follow(estimate(ws, spec, embedder), "Estimating the time…", self._hear)
            self._say(*map(plain, work_lines(result)), *self._notes)
        except LskError as error:
            if self._missing:
                self._offer()
            self._say(problem(error))

    def _checked(self, work: Work, readiness: Readiness) -> None:
        plan, self._missing = work.plan, readiness.missing
        lacking = {code if code in plan.coverage.everywhere else LOCAL for code in plan.lacking}
        self._reachable = tuple(code for code in self._spec.languages if code not in lacking)
        sized = [f"{n} ({byte_size(size)})" if (size := self._sizes.get(n)) else n for n in self._missing]
        self._lacks = [f"Missing: {', '.join(sized)}."] * bool(sized) + list(readiness.problems)
        self._offer()
        self._say()

    def _hear(self, event: Event) -> None:
        """Keep notes in view, since one may say how much a translator would send."""
        if isinstance(event, Note) and not isinstance(event, Timing):
            self._notes.append(plain(event.text, "$text-warning" if event.warning else ""))
            self._say(*self._notes)
        else:
            self.status.show(event)

    def _say(self, *said: Content) -> None:
        lacks = (plain(text, "bold $text-warning") for text in self._lacks)
        self.query_one("#message", Static).update(lines([*lacks, *said]))

    def _offer(self) -> None:
        self.query_one(".buttons").disabled = False
        untranslated = self._reachable != self._spec.languages
        shown = {"leave": untranslated and self._reachable, "install": untranslated, "fetch": self._missing}
        for name, wanted in (shown | {"start": not self._missing}).items():
            self.query_one(f"#{name}").display = bool(wanted)
        self.query_one("#fetch" if self._missing else "#start").focus()

    def on_button_pressed(self, event: Button.Pressed) -> None:
        match event.button.id:
            case "start":
                self.dismiss(self._spec)
            case "fetch":
                self._estimate(*self._missing)
            case "install":
                prompt = Prompt("Install an Argos package", "Type the path of an .argosmodel file.")
                prompt.then(self._estimate)
            case "leave":
                self._spec = self._spec.but(languages=self._reachable)
                self._estimate()
