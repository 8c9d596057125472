"""Sentence-transformers models: kept in the models folder and loaded from there alone."""

import os
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lsk_tui.assets import files
from lsk_tui.errors import LskError
from lsk_tui.events import Job, Note
from lsk_tui.settings import ENGLISH_EMBEDDER, Settings

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

WANTED = (".json", ".txt", ".model", ".safetensors", ".jinja")
OTHER_RUNTIMES = ("onnx/", "openvino/")
ONNX_REPO, ONNX_FILE = "Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"  # the default embedder's own weights
ONNX_TOKENS = 256  # where sentence-transformers cuts a text for that model


def full_name(name: str) -> str:
    """The hub's name for an embedder, or the absolute path of a folder that holds one."""
    if (Path(name).expanduser() / "config.json").is_file():
        return str(Path(name).expanduser().absolute())
    return name if "/" in name else f"sentence-transformers/{name}"


def folder(settings: Settings, name: str) -> Path:
    name = full_name(name)
    return Path(name) if Path(name).is_absolute() else settings.models / "embedders" / name.replace("/", "--")


def on_disk(settings: Settings, name: str) -> bool:
    return folder(settings, name).is_dir()


def obtain(settings: Settings, name: str) -> Job[Path]:
    """The embedder's folder, fetched if it is missing."""
    target = folder(settings, name)
    if target.is_dir():
        return target
    repo = full_name(name)
    names = files.list_files(settings, repo)
    wanted = WANTED if any(it.endswith(".safetensors") for it in names) else (*WANTED, "pytorch_model.bin")
    unfinished = target.with_name(target.name + ".part")
    for file in names:
        if file.endswith(wanted) and not file.startswith(OTHER_RUNTIMES):
            yield from files.fetch(settings, repo, file, unfinished)
    unfinished.replace(target)
    yield from add_onnx(settings, name)
    return target


def onnx_file(settings: Settings, name: str) -> Path | None:
    """The default embedder's ONNX form, if it is here."""
    path = folder(settings, name) / ONNX_FILE
    return path if full_name(name) == ENGLISH_EMBEDDER and path.is_file() else None


def add_onnx(settings: Settings, name: str) -> Job[None]:
    """Fetch the default embedder's ONNX form. Everything works without it, so a failure is a warning."""
    if full_name(name) == ENGLISH_EMBEDDER and not onnx_file(settings, name):
        try:
            yield from files.fetch(settings, ONNX_REPO, ONNX_FILE, folder(settings, name))
        except LskError as error:
            yield Note(f"{error.cause} Without it, routing a question takes seconds longer.", warning=True)


def encode_one(onnx: Path, text: str) -> "NDArray[np.float32]":
    """The vector that `encode` gives, without the seconds that torch takes to load."""
    import numpy as np

    tokenizer, session = _load_onnx(onnx.absolute())
    ids = np.array([tokenizer.encode(text.strip()).ids], dtype=np.int64)
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    mean: NDArray[np.float32] = session.run(None, inputs)[0][0].mean(axis=0)
    return mean / np.linalg.norm(mean)


@cache
def _load_onnx(path: Path) -> tuple[Any, Any]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or importing it writes a device id and starts an uploader
    import onnxruntime
    from tokenizers import Tokenizer

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # idle threads would spin beside the language model's
    # Optimising the graph costs more time than it saves.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    try:
        tokenizer = Tokenizer.from_file(str(path.parent.parent / "tokenizer.json"))
        session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # neither library's errors have a narrower base
        raise _unloadable(path.parent.parent, error) from error
    tokenizer.no_padding()
    tokenizer.enable_truncation(ONNX_TOKENS)
    return tokenizer, session


def encode(path: Path, texts: list[str]) -> "NDArray[np.float32]":
    """One unit vector for each text."""
    model = _load(path.resolve())
    vectors: NDArray[np.float32] = model.encode(texts, normalize_embeddings=True, show_progress_bar=False)
    return vectors.astype("float32")


@cache
def _load(path: Path) -> Any:
    from sentence_transformers import SentenceTransformer
    from transformers.utils import logging

    logging.disable_progress_bar()
    logging.set_verbosity_error()
    try:
        # On the CPU, so that the language model keeps the whole GPU.
        return SentenceTransformer(str(path), device="cpu", local_files_only=True)
    except (OSError, ValueError) as error:
        raise _unloadable(path, error) from error


def _unloadable(path: Path, error: Exception) -> LskError:
    remedy = "Delete that folder and `lsk pull` it again."
    return LskError(f"Cannot load the embedder in {path}: {error}", remedy)
