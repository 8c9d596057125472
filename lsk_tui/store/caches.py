"""Embeddings and file hashes: costly to compute, safe to lose. A read-only store does without new ones."""

from collections.abc import Iterable, Mapping

from sqlmodel import select

from lsk_tui.store.database import Store
from lsk_tui.store.tables import EmbeddingRow, FileHashRow


def embeddings(store: Store, keys: Iterable[str]) -> dict[str, bytes]:
    return dict(store.all(select(EmbeddingRow.key, EmbeddingRow.vector), (EmbeddingRow.key, keys)))


def add_embeddings(store: Store, vectors: Mapping[str, bytes]) -> None:
    if not store.read_only:
        store.insert('INSERT OR IGNORE INTO embedding ("key", vector)', vectors.items())


def file_hash(store: Store, path: str, stamp: str) -> str | None:
    return store.first(select(FileHashRow.sha256).filter_by(path=path, stamp=stamp))


def add_file_hash(store: Store, path: str, stamp: str, sha256: str) -> None:
    if not store.read_only:
        store.insert("INSERT OR REPLACE INTO file_hash (path, stamp, sha256)", [(path, stamp, sha256)])
