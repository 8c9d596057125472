"""The Models screen: what is on disk, what a run lacks, downloads, and whether the GPU is in use."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Static

from lsk_tui.errors import LskError
from lsk_tui.events import Job
from lsk_tui.languages.registry import name_of
from lsk_tui.store.tables import RunRow
from lsk_tui.text import byte_size
from lsk_tui.tui.shell import Stopped, flow, show_error
from lsk_tui.tui.widgets.dialogs import Confirm, Prompt
from lsk_tui.tui.widgets.drawing import line, lines, plain
from lsk_tui.tui.widgets.main_screen import MainScreen, Menu
from lsk_tui.workflows.assets import Asset, hardware, pull
from lsk_tui.workflows.workspace import Workspace

ASK_ABOVE = 2e9  # bytes
ADD = (
    "Type OWNER/REPO/FILE.gguf on the hub, an Argos package such as argos-en-de, or the path of an "
    ".argosmodel file. A GGUF of your own needs no adding: put it in the models folder, or give its path."
)


class ModelsScreen(MainScreen):
    CSS_PATH = "models.tcss"
    AUTO_FOCUS = "OptionList"
    HELP = """\
A run needs a model, the embedder (which finds similar questions), and an Argos translation package for \
each language that its questions did not come in. Ask and Traces use packages that translate back into \
English.

GGUF files in the models folder, and those that Ollama or LM Studio downloaded, are used where they are. \
A stopped download resumes where it stopped. The top lines say what the current run lacks; ctrl+r chooses \
another."""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "fetch", "Fetch", priority=True, tooltip="Download the highlighted one"),
        Binding("f", "fetch_missing", "Fetch missing", tooltip="Download all that the current run lacks"),
        Binding("a", "add", "Add", tooltip="Fetch a model from the hub, or install an .argosmodel file"),
        Binding("escape", "stop", "Stop", tooltip="Stop the downloads"),
        Binding("y", "copy", "Copy path", tooltip="Copy the highlighted one's path"),
        Binding("g", "gpu", "GPU", tooltip="Show how to get a build that uses the GPU, and copy that"),
        Binding("r", "reload", "Reload", show=False, tooltip="Look at the disk again"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._assets = Menu[Asset](classes="pane")
        self._missing: list[str] = []
        self._queue: list[str] = []
        self._cuda_install = ""

    def body(self) -> ComposeResult:
        yield Static(line("Looking for a GPU…", "dim"), id="hardware")
        yield Static(line("Looking at the disk…", "dim"), id="needs")
        yield self._assets
        yield Static(id="about")
        yield self.status

    @flow
    async def on_mount(self) -> None:
        status = self.query_one("#hardware", Static)
        try:
            found = await self.run_job(hardware(self.workspace))
        except LskError as error:
            status.update(plain(f"✗ {error}", "$text-error"))
            return
        mark = ("✓ GPU in use. ", "bold $text-success") if found.uses_gpu else ("– No GPU in use. ", "bold")
        status.update(Content.assemble(mark, plain(found.summary)))
        self._cuda_install = found.cuda_install
        self.refresh_bindings()

    @flow
    async def keep_up(self) -> None:
        run = self.lsk.current_run()
        assets, self._missing = await self.run_job(_survey(self.workspace, run), "survey")
        subject = f"Run {self.lsk.run_label}" if run else "The demo"
        needs = (
            plain(f"! {subject} lacks {', '.join(self._missing)}. Press f to fetch.", "$text-warning")
            if self._missing
            else Content.assemble(("✓ ", "$text-success"), line(f"{subject} has all that it needs."))
        )
        self.query_one("#needs", Static).update(needs)
        self._list(sorted(assets, key=lambda asset: asset.name not in self._missing))

    def _list(self, assets: Sequence[Asset]) -> None:
        chosen, here = self._assets.chosen, [asset for asset in assets if asset.path]
        size = byte_size(sum(asset.size or 0 for asset in here))
        self._assets.border_title = f"{len(here)} on disk, {size}" if here else "Nothing is on disk yet"
        row = next((at for at, it in enumerate(assets) if chosen and it.name == chosen.name), 0)
        self._assets.show(assets, self._row, row)
        self.refresh_bindings()

    def _row(self, asset: Asset) -> Content:
        """One line of the list. The name comes late, since its script may be of uncertain width."""
        state, colour = (
            ("✓ on disk", "$text-success")
            if asset.path
            else ("↓ fetching" if asset.name == self._queue[0] else "↓ queued", "$text-primary")
            if asset.name in self._queue
            else ("! missing", "$text-warning")
            if asset.name in self._missing
            else ("· to fetch", "dim")
        )
        size = byte_size(asset.size) if asset.size else ""
        name = line(asset.name)
        return Content.assemble(
            (f"{state:<11}", colour),
            f"{size:>8}  ",
            (f"{asset.kind:<12}", "dim"),
            name.extend_right(max(2, 16 - name.cell_length)),
            line(_origin(asset), "dim"),
        )

    def on_option_list_option_highlighted(self) -> None:
        if asset := self._assets.chosen:
            unchecked = "" if asset.checked else " This source has not been checked against the hub."
            where = _short(asset.path) if asset.path else f"Press enter to fetch it.{unchecked}"
            licence = f" · {asset.licence}" if asset.licence else ""
            about = [line(f"{asset.name} · {_origin(asset)}{licence}"), line(where, "dim")]
            self.query_one("#about", Static).update(lines(about))
            self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        chosen = self._assets.chosen
        return {
            "fetch": chosen is not None and chosen.path is None,
            "copy": chosen is not None and chosen.path is not None,
            "fetch_missing": bool(self._missing),
            "stop": bool(self._queue),
            "gpu": bool(self._cuda_install),
        }.get(action, True)

    def action_fetch(self) -> None:
        if asset := self._assets.chosen:
            self._confirmed([asset.name])

    def action_fetch_missing(self) -> None:
        self._confirmed(self._missing)

    @flow
    async def _confirmed(self, names: list[str]) -> None:
        size = sum(asset.size or 0 for asset in self._assets.values if asset.name in names)
        if size >= ASK_ABOVE:
            await Confirm("A large download", f"{', '.join(names)}: {byte_size(size)}.", "Fetch").ask()
        self._enqueue(names)

    def action_add(self) -> None:
        Prompt("Add", ADD).then(lambda name: self._enqueue([name]))

    @flow
    async def _enqueue(self, names: list[str]) -> None:
        """Add downloads to the queue, and work through it unless that is being done."""
        self._queue += [name for name in names if name not in self._queue]
        self._list(self._assets.values)
        while self._queue and not self.status.working:
            name = self._queue[0]
            try:
                said = await self.status.follow(pull(self.workspace, name), f"Fetching {name}…")
                self.notify("\n".join(said))
            except LskError as error:
                self._queue.clear()  # the other downloads would most likely fail alike
                show_error(self, error)
            except Stopped:
                pass  # go on with whatever was asked for since
            self._queue = [other for other in self._queue if other != name]
            self.keep_up()

    def action_reload(self) -> None:
        self.keep_up()

    def action_stop(self) -> None:
        self._queue.clear()
        self.status.stop()

    def action_copy(self) -> None:
        if (asset := self._assets.chosen) and asset.path:
            self.app.copy_to_clipboard(str(asset.path))
            self.notify("Copied the path.")

    def action_gpu(self) -> None:
        self.app.copy_to_clipboard(self._cuda_install)
        self.notify(self._cuda_install, title="Copied, for an NVIDIA GPU", timeout=30)


def _origin(asset: Asset) -> str:
    if asset.kind != "translator":
        return asset.origin
    return " to ".join(map(name_of, asset.name.split("-")[1:]))


def _short(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _survey(ws: Workspace, run: RunRow | None) -> Job[tuple[list[Asset], list[str]]]:
    """The assets, and the names of those that the run lacks. The slow import happens off the UI thread."""
    from lsk_tui.workflows.inventory import inventory, missing_for

    return inventory(ws).assets, list((yield from missing_for(ws, run)))
