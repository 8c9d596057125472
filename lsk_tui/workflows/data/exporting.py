"""Listing datasets, and writing one out so that it imports again as the same questions and split."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from lsk_tui.datasets.tables.writing import Record, format_for, write_records
from lsk_tui.records import ENGLISH, LETTERS
from lsk_tui.store import questions
from lsk_tui.store.database import deleted_meanwhile
from lsk_tui.store.tables import DatasetRow
from lsk_tui.workflows.data.demo import require_dataset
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
    return [
        DatasetOverview(
            row.name,
            row.format,
            count,
            questions.held_out(ws.store, row.id),
            row.seed,
            questions.ready_made_counts(ws.store, row.id),
            row.language,
        )
        for row, count in questions.datasets(ws.store)
    ]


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
            answers: Record = (
                {**choices, "answer": question.answer} if letters else {"accepted": wording.accepted}
            )
            yield {
                "id": question.id,
                **({"language": language} if translations or language != ENGLISH else {}),
                "question": wording.question,
                **answers,
                "country": question.country,
                "topic": question.topic,
                "group": question.group,
                "split": question.split,
                **({"extra": json.dumps(question.extra, ensure_ascii=False)} if has_extra else {}),
                "dataset_format": dataset.format,
            }
