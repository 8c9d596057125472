"""What says which language is local to each of a dataset's questions."""

from collections import defaultdict

from sqlmodel import select

from lsk_tui.store.database import Store
from lsk_tui.store.tables import AnswerRow, QuestionRow, WordingRow
from lsk_tui.store.translations import DATASET


def places_and_languages(store: Store, dataset_id: int) -> list[tuple[int, str | None, str, set[str]]]:
    """Each question's row id, country and text, and the languages that it came translated into."""
    in_dataset = QuestionRow.dataset_id == dataset_id
    wordings = select(WordingRow.question_id, WordingRow.language).join(QuestionRow)
    shipped = defaultdict(set)
    for question_id, language in store.all(wordings.where(in_dataset, WordingRow.translator == DATASET)):
        shipped[question_id].add(language)
    rows = store.all(select(QuestionRow.id, QuestionRow.country, QuestionRow.text).where(in_dataset))
    return [(question_id, country, text, shipped[question_id]) for question_id, country, text in rows]


def cells(store: Store, run_id: int) -> list[tuple[int, str]]:
    """The question id and language of each of a run's cells."""
    return store.all(select(AnswerRow.question_id, AnswerRow.language).where(AnswerRow.run_id == run_id))
