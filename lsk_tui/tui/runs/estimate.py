"""The estimate of a run, with a way to get whatever it lacks."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup
from textual.content import Content
from textual.widgets import Button, Static

from lsk_tui.errors import LskError
from lsk_tui.events import Event, Note
from lsk_tui.present.readiness import work_lines
from lsk_tui.progress import byte_size, duration
from lsk_tui.records import LOCAL
from lsk_tui.tui.safe import line, plain
from lsk_tui.tui.widgets.dialogs import Dialog, Prompt
from lsk_tui.tui.widgets.drawing import lines
from lsk_tui.tui.widgets.forms import STYLES, language_names, problem
from lsk_tui.tui.widgets.job_status import JobStatus
from lsk_tui.tui.widgets.lists import Scroll
from lsk_tui.workflows.assets import pull_all
from lsk_tui.workflows.inventory import Inventory
from lsk_tui.workflows.readiness import Readiness, Work, check_run
from lsk_tui.workflows.results.selection import embedder_for
from lsk_tui.workflows.run.estimate import Estimate, Timing, estimate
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
        self._lacking: set[str] = set()
        self._sizes = {asset.name: asset.size for asset in inventory.assets}
        self._missing: tuple[str, ...] = ()
        self._obstacles: tuple[str, ...] = ()
        self._work: list[str] = []
        self._notes: list[Content] = []
        self._problem: list[Content] = []

    def body(self) -> ComposeResult:
        yield Static(id="what")
        yield Scroll(Static(id="message"), id="messages", can_focus=False)
        yield JobStatus()
        with HorizontalGroup(classes="buttons"):
            yield Button("Leave those languages out", compact=True, id="leave")
            yield Button("Install a file…", compact=True, id="install")
            yield Button("Fetch", "primary", compact=True, id="fetch")
            yield Button("Start", "primary", compact=True, id="start")

    def on_mount(self) -> None:
        self.query("#leave, #install, #fetch").set(display=False)
        self._estimate()

    def _estimate(self) -> None:
        spec, status = self._spec, self.query_one(JobStatus)
        self._embedder = embedder_for(self.workspace, spec)
        limit = f" · for {duration(spec.seconds)} at most" if spec.seconds else ""
        title = line(f"{spec.model} on {spec.dataset}", "bold")
        about = line(f"{language_names(spec.languages)} · {spec.describe()}{limit}", "dim")
        self.query_one("#what", Static).update(lines([title, about]))
        self._work, self._notes, self._problem = [], [], []
        self._missing = self._obstacles = ()
        self.query_one(".buttons").disabled = True
        self._say()
        status.follow(
            check_run(self.workspace, spec, self._embedder),
            "Working it out…",
            self._surveyed,
            self._failed,
            "work",
        )

    def _surveyed(self, found: tuple[Work, Readiness]) -> None:
        """Offer the buttons now, and time the model meanwhile."""
        self._missing, self._obstacles = found[1].missing, found[1].problems
        plan = found[0].plan
        self._lacking = {code if code in plan.coverage.everywhere else LOCAL for code in plan.lacking}
        self._offer()
        self._say()
        job, status = estimate(self.workspace, self._spec, self._embedder), self.query_one(JobStatus)
        self.lsk.jobs.start(
            status, job, on_event=self._hear, on_done=self._show, on_error=self._failed, replaces="work"
        )

    def _hear(self, event: Event) -> None:
        """Notes stay in view: one may say how much a translator would send."""
        if isinstance(event, Note) and not isinstance(event, Timing):
            self._notes.append(plain(event.text, "$text-warning" if event.warning else ""))
            self._say()
        else:
            self.query_one(JobStatus).show(event)

    def _show(self, result: Estimate) -> None:
        self._work = work_lines(result)
        self.query_one(JobStatus).clear()
        self._say()

    def _failed(self, error: LskError) -> None:
        self._problem = [problem(error)]
        self.query_one(JobStatus).clear()
        self._say()

    def _say(self) -> None:
        sized = [f"{n} ({byte_size(size)})" if (size := self._sizes.get(n)) else n for n in self._missing]
        missing = [plain(f"Missing: {', '.join(sized)}.", "bold $text-warning")] if sized else []
        missing += (plain(text, "bold $text-warning") for text in self._obstacles)
        said = [*missing, *(self._problem or [*map(plain, self._work), *self._notes])]
        self.query_one("#message", Static).update(lines(said))

    def _offer(self) -> None:
        missing = self._missing
        self.query_one(".buttons").disabled = False
        reachable = self._reachable()
        untranslated = len(reachable) < len(self._spec.languages)
        shown = {"leave": untranslated and reachable, "install": untranslated, "fetch": missing}
        for name, wanted in (shown | {"start": not missing}).items():
            self.query_one(f"#{name}").display = bool(wanted)
        self.query_one("#fetch" if missing else "#start").focus()

    def _reachable(self) -> tuple[str, ...]:
        return tuple(it for it in self._spec.languages if it not in self._lacking)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        match event.button.id:
            case "start":
                self.dismiss(self._spec)
            case "fetch":
                self._fetch(self._missing)
            case "install":
                prompt = Prompt("Install an Argos package", "The path of an .argosmodel file.")
                self.app.push_screen(prompt, lambda path: self._fetch((path,)) if path else None)
            case "leave":
                self._spec = self._spec.but(languages=self._reachable())
                self._estimate()

    def _fetch(self, names: tuple[str, ...]) -> None:
        self._problem = []
        self._say()
        self.query_one(".buttons").disabled = True

        def failed(error: LskError) -> None:
            self._offer()
            self._failed(error)

        job, status = pull_all(self.workspace, names), self.query_one(JobStatus)
        status.follow(job, "Fetching… (esc stops)", lambda _: self._estimate(), failed, "work")
