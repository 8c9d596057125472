"""What is on disk, and fetching what is not."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from lsk_tui.assets import argos, embedders, models
from lsk_tui.errors import LskError
from lsk_tui.events import Event, Job, Tick
from lsk_tui.inference.llamacpp.placement import CUDA_INSTALL, usable_cores
from lsk_tui.inference.llamacpp.process import inspect_machine
from lsk_tui.settings import MULTILINGUAL_EMBEDDER
from lsk_tui.text import byte_size
from lsk_tui.workflows.workspace import Workspace

EMBEDDER = "embedder"


@dataclass(frozen=True)
class Asset:
    """A row of `lsk models`. `path` is None until it is here, and an untried source is not `checked`."""

    name: str
    kind: Literal["model", "widened", "embedder", "translator"]
    path: Path | None
    size: int | None
    origin: str
    licence: str = ""
    checked: bool = True


@dataclass(frozen=True)
class Pulled(Event):
    lines: list[str]


@dataclass(frozen=True)
class Hardware:
    """What llama.cpp runs on. `uses_gpu` follows from the build, the machine and the settings."""

    uses_gpu: bool
    summary: str
    cuda_install: str = ""

    @property
    def advice(self) -> str:
        return self.cuda_install and f"For an NVIDIA GPU: {self.cuda_install}"


def list_assets(ws: Workspace) -> list[Asset]:
    settings = ws.settings
    found = [_model_asset(model) for model in models.listed(settings)]
    for copy in sorted((settings.models / models.WIDENED).glob("*.bf16")):
        name = f"{models.WIDENED}/{copy.name}"
        found.append(Asset(name, "widened", copy, copy.stat().st_size, "BF16 copy; safe to delete"))
    folder = embedders.folder(settings, settings.embedder)
    path, size = (folder, _folder_size(folder)) if folder.is_dir() else (None, None)
    found.append(Asset(EMBEDDER, "embedder", path, size, settings.embedder))
    if settings.embedder != MULTILINGUAL_EMBEDDER and embedders.on_disk(settings, MULTILINGUAL_EMBEDDER):
        folder = embedders.folder(settings, MULTILINGUAL_EMBEDDER)
        name, remark = f"{EMBEDDER}:{folder.name.partition('--')[2]}", "for questions that are not in English"
        found.append(Asset(name, "embedder", folder, _folder_size(folder), remark))
    for package in argos.installed(settings):
        found.append(Asset(package.name, "translator", package.path, _folder_size(package.path), "Argos"))
    return found


def pull(ws: Workspace, name: str) -> Job[list[str]]:
    """Fetch a model, the embedder, an Argos package or a dataset. Returns lines that say what is now here."""
    from lsk_tui.workflows.data import importing

    settings = ws.settings
    if name in importing.NAMES:
        return (yield from importing.pull_dataset(ws, name)).lines()
    if argos.is_package(name):
        package = yield from argos.pull(settings, name)
        return [f"{package.name}: {package.path}"]
    kind, _, other = name.partition(":")
    if kind == EMBEDDER or embedders.full_name(name) == embedders.full_name(settings.embedder):
        embedder = other or settings.embedder
        if embedders.on_disk(settings, embedder):
            yield from embedders.add_onnx(settings, embedder)
        return [f"{embedder}: {(yield from embedders.obtain(settings, embedder))}"]
    model = yield from models.obtain(settings, name)
    return [f"{model.name}: {model.path}"]


def pull_all(ws: Workspace, names: Iterable[str]) -> Job[None]:
    """Fetch several things. A failure stops no other, and all are raised together at the end."""
    wanted, failures = list(dict.fromkeys(names)), dict[str, LskError | OSError]()
    for name in wanted:
        yield Tick()
        try:
            yield Pulled((yield from pull(ws, name)))
        except (LskError, OSError) as error:
            if len(wanted) == 1:
                raise
            failures[name] = error
    if failures:
        causes = "".join(f"\n{name}: {error}" for name, error in failures.items())
        raise LskError(f"{len(failures)} of {len(wanted)} could not be fetched.{causes}")


def hardware(ws: Workspace) -> Job[Hardware]:
    machine = yield from inspect_machine()
    engine = ws.settings.engine
    cpu = f"llama.cpp runs on the CPU, with {engine.threads or usable_cores()} threads"
    if not machine.gpus:
        return Hardware(False, f"{cpu}: this build finds no GPU.", CUDA_INSTALL.format(machine.version))
    gpus = ", ".join(f"{it.name} ({byte_size(it.free)} of {byte_size(it.total)} free)" for it in machine.gpus)
    if engine.device == "cpu" or engine.gpu_layers == 0:
        return Hardware(False, f"{cpu}, as the settings ask. It could use {gpus}.")
    return Hardware(True, f"llama.cpp runs on {gpus}.")


def _model_asset(model: models.Model) -> Asset:
    entry = model.entry
    expected = round(entry.gigabytes * 1e9) if entry else None
    return Asset(
        model.name,
        "model",
        model.path if model.on_disk else None,
        sum(part.stat().st_size for part in model.parts) if model.on_disk else expected,
        model.repo or model.origin,
        entry.licence if entry else "",
        entry is None or entry.checked or model.on_disk,
    )


def _folder_size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
