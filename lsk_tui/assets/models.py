"""The catalogue of models, and finding or fetching a GGUF by its name, its path or its place on the hub."""

import json
import os
import re
import shutil
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote, unquote

from lsk_tui.assets import files
from lsk_tui.errors import LskError
from lsk_tui.events import Job, Note, in_thread
from lsk_tui.settings import Settings, Strict

HUB_FILE = re.compile(r"(?:hf:)?(?P<repo>\w[\w.-]*/\w[\w.-]*)[/:](?P<file>.+\.gguf)")
WIDENED = "widened"
SPLIT = re.compile(r"-\d{5}-of-(?P<count>\d{5})\.gguf$")
OLLAMA_WEIGHTS = "application/vnd.ollama.image.model"
Family = Literal["smollm2", "granite"]


class CatalogueModel(Strict):
    """A model's source. With `convert`, the repository holds safetensors and `file` is written here.

    `other_file` is a second name that the same weights commonly have, and is found in the models folder too.
    """

    name: str
    repo: str
    file: str
    gigabytes: float
    licence: str
    other_file: str | None = None
    paper: bool = False
    checked: bool = False
    convert: Family | None = None


class Prompts(Strict):
    """A model's own way of being asked to translate `{text}` from `{source}` into `{target}`.

    `choice` is for a short choice, and may name its `{question}`.
    """

    text: str
    choice: str = ""


@cache
def entries() -> dict[str, CatalogueModel]:
    models = {name: values for name, values in _table().items() if name != "prompts"}
    return {name: CatalogueModel(name=name, **values) for name, values in models.items()}


def prompts_for(model: str) -> Prompts | None:
    """A model's own prompts. They are found by a part of its name, and so also serve its other sizes."""
    return next((Prompts(**it) for part, it in _table()["prompts"].items() if part in model.lower()), None)


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("catalogue.toml").read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Model:
    """A local model. `name` labels its runs; `path` is its GGUF, perhaps yet to be fetched from `repo`."""

    name: str
    path: Path
    origin: str
    repo: str | None = None
    file: str | None = None
    entry: CatalogueModel | None = None

    @property
    def parts(self) -> list[Path]:
        return [self.path.with_name(name) for name in part_names(self.path.name)]

    @property
    def on_disk(self) -> bool:
        return all(part.is_file() for part in self.parts)


def part_names(name: str) -> list[str]:
    """All files of a split GGUF, first to last, given any of them."""
    split = SPLIT.search(name)
    if split is None:
        return [name]
    stem, count = name[: split.start()], split["count"]
    return [f"{stem}-{number:05}-of-{count}.gguf" for number in range(1, int(count) + 1)]


def listed(settings: Settings) -> list[Model]:
    """The catalogue, then every other GGUF in the models folder and in Ollama's and LM Studio's."""
    known = [_from_catalogue(settings, entry) for entry in entries().values()]
    taken = {model.path for model in known}
    return known + [it for it in _found(settings.models) if it.path not in taken and it.path == it.parts[0]]


def widened_path(settings: Settings, model: Model, identity: str) -> Path:
    """Where a model's BF16 copy belongs. Its ending keeps it from being offered as a model of its own."""
    return settings.models / WIDENED / f"{quote(model.name, safe='')}-{identity[:12]}.bf16"


def find(settings: Settings, name: str) -> Model | None:
    """The model that a name stands for, on disk or not."""
    if entry := entries().get(name.lower()):
        return _from_catalogue(settings, entry)
    path = Path(name).expanduser()
    if path.is_file():
        first = path.absolute().with_name(part_names(path.name)[0])
        same = (model for model in listed(settings) if model.path.resolve() == first.resolve())
        return next(same, Model(_label(first), first, "file"))
    source = HUB_FILE.fullmatch(name)
    if source and (name.startswith("hf:") or not Path(path.parts[0]).is_dir()):
        file = part_names(source["file"])[0]
        path = settings.models / "hub" / source["repo"] / file
        return Model(_label(path), path, "hub", source["repo"], file)
    return next((model for model in listed(settings) if model.name == name), None)


def require(settings: Settings, name: str) -> Model:
    if model := find(settings, name):
        return model
    if name.endswith(".gguf"):
        raise LskError(f"There is no file {name}.", "Check the path; `lsk models` lists the GGUFs it finds.")
    close = get_close_matches(name.lower(), [model.name for model in listed(settings)], n=1)
    raise LskError(
        f"There is no model called {name}." + (f" Did you mean {close[0]}?" if close else ""),
        "Give a name from `lsk models`, a GGUF's path, or OWNER/REPO/FILE.gguf on the hub.",
    )


def obtain(settings: Settings, name: str) -> Job[Model]:
    """The model, fetched first if it is missing."""
    model = require(settings, name)
    if model.on_disk:
        return model
    if model.repo is None or model.file is None:
        absent = next(part for part in model.parts if not part.is_file())
        raise LskError(f"{absent.name} is missing.", "Keep all parts of a split GGUF in one folder.")
    settings.require_online(f"{model.name} is not in {settings.models}. Fetching it", files.AIR_GAP_REMEDY)
    if model.entry and model.entry.convert:
        yield from _convert(settings, model.entry.convert, model.repo, model.path)
    else:
        folder = model.path.parents[len(Path(model.file).parts) - 1]
        for file in part_names(model.file):
            yield from files.fetch(settings, model.repo, file, folder)
    return model


def _convert(settings: Settings, family: Family, repo: str, target: Path) -> Job[None]:
    from lsk_tui.assets import convert

    source = target.with_suffix(".source")
    for file in convert.source_files(family):
        yield from files.fetch(settings, repo, file, source)
    yield Note(f"Writing {target.name}")
    yield from in_thread(convert.write_gguf, family, source, source / "unfinished")
    (source / "unfinished").replace(target)
    shutil.rmtree(source)


def _from_catalogue(settings: Settings, entry: CatalogueModel) -> Model:
    path = settings.models / entry.file
    if entry.other_file and not path.is_file() and (settings.models / entry.other_file).is_file():
        path = settings.models / entry.other_file
    return Model(entry.name, path, "catalogue", entry.repo, entry.file, entry)


def _label(path: Path) -> str:
    """A model's name, from its file's. In the folder `carried`, a bundle has escaped any "/" in it."""
    name = SPLIT.sub("", path.name).removesuffix(".gguf")
    return unquote(name) if path.parent.name == "carried" else name


def _found(models: Path) -> Iterator[Model]:
    """Each GGUF on this machine, with every part of a split one."""
    home = Path.home()
    folders = [
        ("models folder", models),
        ("LM Studio", home / ".lmstudio" / "models"),
        ("LM Studio", home / ".cache" / "lm-studio" / "models"),
    ]
    for origin, folder in folders:
        for path in sorted(folder.rglob("*.gguf")):
            if "mmproj" not in path.name:  # a vision adapter, not a model
                yield Model(_label(path), path, origin)
    chosen = os.environ.get("OLLAMA_MODELS")
    usual = [home / ".ollama/models", Path("/usr/share/ollama/.ollama/models")]
    for folder in [Path(chosen)] if chosen else usual:
        yield from _ollama(folder)


def _ollama(folder: Path) -> Iterator[Model]:
    """Ollama's models. Each manifests/REGISTRY/OWNER/MODEL/TAG names its weights among `blobs`."""
    if not os.access(folder, os.R_OK | os.X_OK):
        return
    for manifest in sorted(folder.glob("manifests/*/*/*/*")):
        try:
            layers = json.loads(manifest.read_bytes())["layers"]
            digest, *_ = (layer["digest"] for layer in layers if layer["mediaType"] == OLLAMA_WEIGHTS)
        except (OSError, ValueError, KeyError, TypeError):
            continue
        owner, model, tag = manifest.parts[-3:]
        name = f"{model}:{tag}" if owner == "library" else f"{owner}/{model}:{tag}"
        if (blob := folder / "blobs" / digest.replace(":", "-")).is_file():
            yield Model(name, blob, "Ollama")
