"""What runs lack, with the state of the engine and the store. It opens no connection and creates no store."""

from collections.abc import Sequence
from dataclasses import dataclass

from lsk_tui.errors import LskError
from lsk_tui.events import Job
from lsk_tui.store import questions
from lsk_tui.store.database import on_network_file_system
from lsk_tui.text import plural
from lsk_tui.workflows.assets import hardware
from lsk_tui.workflows.readiness import Check, check_runs
from lsk_tui.workflows.spec import RunSpec
from lsk_tui.workflows.workspace import Workspace


@dataclass(frozen=True)
class Diagnosis:
    checks: tuple[Check, ...]
    uses_gpu: bool
    network_store: bool

    @property
    def missing(self) -> list[str]:
        return [check.subject for check in self.checks if check.status == "missing"]


def diagnose(ws: Workspace, needs: Sequence[RunSpec], gpu: bool = False) -> Job[Diagnosis]:
    """Check the engine, the store and these runs. With `gpu`, an unusable GPU counts as missing."""
    settings = ws.settings
    network = on_network_file_system(settings.db)
    engine, uses_gpu = yield from _engine(ws, gpu, local=not all(need.servers for need in needs))
    store = _store(ws, network)
    checks = yield from check_runs(ws, needs, use_store=settings.db.exists() and store.status != "missing")
    return Diagnosis((engine, store, *checks), uses_gpu, network)


def _engine(ws: Workspace, gpu: bool, local: bool) -> Job[tuple[Check, bool]]:
    try:
        found = yield from hardware(ws)
    except LskError as error:
        remedy = "Install a build of llama-cpp-python for this machine."
        return Check("llama.cpp", "missing" if local else "note", error.cause, remedy), False
    if found.uses_gpu:
        return Check("GPU", "ok", found.summary), True
    engine = ws.settings.engine
    required = local and (gpu or engine.device == "gpu" or engine.gpu_layers)
    return Check("GPU", "missing" if required else "note", found.summary, found.advice), False


def _store(ws: Workspace, network: bool) -> Check:
    db = ws.settings.db
    try:
        held = plural(len(questions.datasets(ws.store)), "dataset") if db.exists() else "not created yet"
    except LskError as error:
        return Check("store", "missing", error.cause, error.remedy)
    if network:
        detail = f"{db} ({held}) is on a network file system, so it works without WAL and more slowly."
        return Check("store", "note", detail, "For speed, name a file on a local disk with --db or LSK_DB.")
    return Check("store", "ok", f"{db} ({held}) is on a local disk.")
