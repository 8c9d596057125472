"""Listing, exporting and deleting what is stored. An export imports again as the same questions and split."""

import json
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from lsk_tui.datasets.tables.writing import Record, format_for, write_records
from lsk_tui.records import ENGLISH, LETTERS
from lsk_tui.store import erasing, maps, questions, runs
from lsk_tui.store.database import deleted_meanwhile
from lsk_tui.store.tables import DatasetRow
from lsk_tui.text import plural
from lsk_tui.workflows.data.stored import require_dataset
from lsk_tui.workflows.embed import cache_keys
from lsk_tui.workflows.workspace import Workspace


@dataclass(frozen=True)
class DatasetOverview:
    name: str
    format: str
    questions: int
    test: int
    seed: int
    translations: Mapping[str, int]
    language: str


def list_datasets(ws: Workspace) -> list[DatasetOverview]:
    found = []
    for row, count in questions.datasets(ws.store):
        test = questions.count(ws.store, row.id, split="test")
        translations = questions.ready_made_counts(ws.store, row.id)
        found.append(DatasetOverview(row.name, row.format, count, test, row.seed, translations, row.language))
    return found


def export_questions(
    ws: Workspace, name: str, format: str | None, path: Path | None, *, translations: bool = False
) -> int:
    """Write one record for each question and, if asked, one for each ready-made translation."""
    format = format_for(format, path)
    dataset = require_dataset(ws, name)
    return write_records(_records(ws, dataset, translations, spread=format == "csv"), format, path)


def _records(ws: Workspace, dataset: DatasetRow, translations: bool, *, spread: bool) -> Iterator[Record]:
    """The records to export. With `spread`, each choice has its own column, as in a spreadsheet."""
    stored = list(questions.everything(ws.store, dataset.id))
    if not stored:
        raise deleted_meanwhile()
    letters = LETTERS[: max(len(question.choices) for question in stored)]
    has_extra = any(question.extra for question in stored)
    for question in stored:
        wordings = {dataset.language: question.wording, **(question.translations if translations else {})}
        for language, wording in wordings.items():
            choices = dict(zip_longest(letters, wording.choices)) if spread else {"choices": wording.choices}
            yield {
                "id": question.id,
                **({"language": language} if translations or language != ENGLISH else {}),
                "question": wording.question,
                **({**choices, "answer": question.answer} if letters else {"accepted": wording.accepted}),
                "country": question.country,
                "topic": question.topic,
                "group": question.group,
                "split": question.split,
                **({"extra": json.dumps(question.extra, ensure_ascii=False)} if has_extra else {}),
                "dataset_format": dataset.format,
            }


def confirmation(ws: Workspace, name: str) -> str:
    """The question to put to the user before a dataset is deleted."""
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
