"""Deleting a dataset or a conversation."""

from contextlib import ExitStack

from lsk_tui.store import erasing, maps, questions, runs
from lsk_tui.text import plural
from lsk_tui.workflows.embed import cache_keys
from lsk_tui.workflows.workspace import Workspace


def confirmation(ws: Workspace, name: str) -> str:
    """The question to put to the user first."""
    dataset = questions.dataset(ws.store, name)
    size = plural(questions.count(ws.store, dataset.id), "question")
    cells = [runs.size(ws.store, run.id)[0] for run in runs.listed(ws.store, dataset.id)]
    work = f", and {plural(len(cells), 'run')} with {plural(sum(cells), 'answer')}, notes and maps"
    imported = [row.name for row in maps.listed(ws.store) if row.dataset == name and row.run_id is None]
    also = f" These imported maps hold its questions, and go too: {', '.join(imported)}." if imported else ""
    return f"Delete {name}: {size} with their translations and corrections{work if cells else ''}?{also}"


def delete_dataset(ws: Workspace, name: str) -> None:
    """Erase a dataset, unless one of its runs is at work."""
    dataset = questions.dataset(ws.store, name)
    with ExitStack() as claims:
        for run in runs.listed(ws.store, dataset.id):
            claims.enter_context(runs.claim(ws.store, run.id))
        erasing.erase_dataset(ws.store, dataset, _embedding_keys(ws))


def forget_conversation(ws: Workspace, name: str) -> None:
    """Erase a conversation. That rewrites the store's file, which takes a while on a large one."""
    erasing.erase_conversation(ws.store, name, _embedding_keys(ws))


def _embedding_keys(ws: Workspace) -> erasing.EmbeddingKeys:
    """A text's keys in the cache, under every embedder that a map or a run uses."""
    of_maps = [row.embedder for row in maps.listed(ws.store)]
    return cache_keys(ws, [*of_maps, *map(ws.embedder_of, runs.listed(ws.store))])
