"""Storing imported answers, all or none."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from sqlalchemy import func
from sqlmodel import col, select

from lsk_tui.errors import LskError
from lsk_tui.records import now, source_first
from lsk_tui.store import answers
from lsk_tui.store.answers import BATCH, Cell, Reply
from lsk_tui.store.database import Store, chunks
from lsk_tui.store.questions import ids_by_key
from lsk_tui.store.tables import AnswerRow, DatasetRow, QuestionRow, ReplyRow, RunRow, WordingRow
from lsk_tui.store.translations import DATASET


class RecordedCell(NamedTuple):
    """A cell whose question is known by its key only. `ready_made` says it saw the dataset's own wording."""

    key: str
    ready_made: bool
    cell: Cell
    reply: Reply | None
    full_row: bool = True


def stored_cells(store: Store, run_id: int) -> Iterator[tuple[str, str, str | None, bool | None, str | None]]:
    """Each cell's question key, language, letter or stated answer, given grade, and reply's key."""
    answer = func.coalesce(AnswerRow.letter, AnswerRow.stated)
    columns: list[Any] = [QuestionRow.key, AnswerRow.language, answer, AnswerRow.given, ReplyRow.key]
    query = select(*columns).select_from(AnswerRow).join(QuestionRow).outerjoin(ReplyRow)
    with store.read() as session:
        yield from session.exec(query.where(AnswerRow.run_id == run_id).execution_options(yield_per=BATCH))


def add(
    store: Store, run: RunRow, cells: Iterable[RecordedCell], seen: int, on_progress: Callable[[int], None]
) -> RunRow:
    """Create or extend the run in one transaction. `seen` is how many cells the caller found in it."""
    with store.write() as session:
        stored = store.get_or_add(run, key=run.key)
        in_run = AnswerRow.run_id == stored.id
        if session.exec(select(func.count()).where(in_run)).one() != seen:
            raise LskError(
                f"Another import changed {run.model}'s answers meanwhile.", "Import these files again."
            )
        of_dataset = QuestionRow.dataset_id == run.dataset_id
        ids = ids_by_key(store, run.dataset_id)
        ready_made = select(QuestionRow.key, WordingRow.language, WordingRow.id).join(WordingRow)
        ready_made = ready_made.where(of_dataset, WordingRow.translator == DATASET)
        wordings = {(key, code): row_id for key, code, row_id in session.exec(ready_made)}
        done = 0
        on_progress(done)
        for batch in chunks(cells, BATCH):
            placed = []
            for key, own, cell, reply, _ in batch:
                wording_id = wordings.get((key, cell.language)) if own else None
                cell = cell._replace(run_id=stored.id, question_id=ids[key], wording_id=wording_id)
                placed.append((cell, reply))
            answers.add(store, placed)
            picked = [(ids[it.key], it.cell.language) for it in batch if not it.full_row]
            answers.add_chosen(store, stored.id, picked)
            done += len(batch)
            on_progress(done)
        languages = session.exec(select(AnswerRow.language).where(in_run).distinct())
        stored.languages = source_first(languages, session.get_one(DatasetRow, run.dataset_id).language)
        asked = func.count(col(AnswerRow.question_id).distinct())
        stored.planned = session.exec(select(asked).where(in_run)).one()
        stored.reasoning, stored.updated_at = run.reasoning, now()
    return stored
