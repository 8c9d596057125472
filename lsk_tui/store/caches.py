"""Embeddings and file hashes: costly to compute, safe to lose. A read-only store does without new ones."""

from collections.abc import Iterable, Mapping

from sqlalchemy.dialects.sqlite import insert
from sqlmodel import select

from lsk_tui.store.database import Store
from lsk_tui.store.tables import EmbeddingRow, FileHashRow


def embeddings(store: Store, keys: Iterable[str]) -> dict[str, bytes]:
    return dict(store.all(select(EmbeddingRow.key, EmbeddingRow.vector), (EmbeddingRow.key, keys)))


def add_embeddings(store: Store, vectors: Mapping[str, bytes]) -> None:
    if store.read_only:
        return
    rows = [{"key": key, "vector": vector} for key, vector in vectors.items()]
    with store.write() as session:
        session.connection().execute(insert(EmbeddingRow).on_conflict_do_nothing(), rows)


def file_hash(store: Store, path: str, stamp: str) -> str | None:
    return store.first(select(FileHashRow.sha256).filter_by(path=path, stamp=stamp))


def add_file_hash(store: Store, path: str, stamp: str, sha256: str) -> None:
    if store.read_only:
        return
    with store.write() as session:
        session.merge(FileHashRow(path=path, stamp=stamp, sha256=sha256))
