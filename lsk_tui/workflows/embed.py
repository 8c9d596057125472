"""Embedding questions, each text once."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lsk_tui.assets import embedders
from lsk_tui.events import Job, Progress, in_thread
from lsk_tui.records import digest
from lsk_tui.settings import MULTILINGUAL_EMBEDDER
from lsk_tui.store import caches
from lsk_tui.store.database import chunks
from lsk_tui.workflows.workspace import Workspace

BATCH = 256


def embed(ws: Workspace, texts: Sequence[str], embedder: str | None = None) -> Job[NDArray[np.float32]]:
    """One unit row for each text. The embedder is loaded, and fetched, only if a text is new."""
    name = embedders.full_name(embedder or ws.settings.embedder)
    version = _version(name)
    keys = {text: digest(version, text) for text in texts}
    vectors = caches.embeddings(ws.store, keys.values())
    new = sorted((text for text, key in keys.items() if key not in vectors), key=len)
    if new:
        folder = yield from embedders.obtain(ws.settings, name)
        for number, batch in enumerate(chunks(new, BATCH)):
            yield Progress("Embedding", number * BATCH, len(new), "questions")
            rows = yield from in_thread(embedders.encode, folder, batch)
            made = {keys[text]: row.astype("<f4").tobytes() for text, row in zip(batch, rows, strict=True)}
            caches.add_embeddings(ws.store, made)
            vectors |= made
        yield Progress("Embedding", len(new), len(new), "questions")
    joined = bytearray().join(vectors[keys[text]] for text in texts)
    return np.frombuffer(joined, "<f4").reshape(len(texts), -1 if texts else 0)


def embed_one(ws: Workspace, text: str, embedder: str) -> Job[NDArray[np.float32]]:
    """Embed one question quickly. Vectors from ONNX stay out of the datasets' cache."""
    if onnx := embedders.onnx_file(ws.settings, embedder):
        return (yield from in_thread(embedders.encode_one, onnx, text))
    vector: NDArray[np.float32] = (yield from embed(ws, [text], embedder))[0]
    return vector


def cache_keys(ws: Workspace, names: Iterable[str]) -> Callable[[str], list[str]]:
    """A function that gives a text's keys in the cache, under these embedders and the usual ones."""
    every = {ws.settings.embedder, MULTILINGUAL_EMBEDDER, *names}
    versions = [_version(embedders.full_name(name)) for name in every]
    return lambda text: [digest(version, text) for version in versions]


def _version(name: str) -> object:
    """What identifies an embedder: its name, and for a user's folder its files, which may change."""
    if not Path(name).is_absolute():
        return name
    files = sorted(file for file in Path(name).rglob("*") if file.is_file())
    return name, [(str(file), file.stat().st_mtime_ns) for file in files]
