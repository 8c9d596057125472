"""Translates one-word choices with their questions and prints them, for a reader to label right or wrong.

python -m benchmarks.short_choices QUESTIONS_FILE [--models FOLDER] [--translator argos] [--language de]
"""

import argparse
import random
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from lsk_tui.events import finish
from lsk_tui.records import Wording
from lsk_tui.settings import EngineSettings, Settings
from lsk_tui.store import questions
from lsk_tui.workflows.data.importing import import_files
from lsk_tui.workflows.data.stored import sample_ids
from lsk_tui.workflows.translate.translators import translate_wordings
from lsk_tui.workflows.workspace import Workspace

CHOICES = 4


def one_word_questions(ws: Workspace, file: Path) -> Iterator[Wording]:
    """In a seeded order, questions whose choices are all single words that no earlier one has."""
    dataset = finish(import_files(ws, "benchmark", [file])).dataset
    rows = sorted(questions.by_ids(ws.store, sample_ids(ws, dataset, None)), key=lambda row: row.key)
    random.Random(0).shuffle(rows)
    seen: set[str] = set()
    for row in rows:
        words = {choice.casefold() for choice in row.choices if choice.isalpha()}
        if len(words) == len(row.choices) == CHOICES and seen.isdisjoint(words):
            seen |= words
            yield row.wording


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path, help="any English file that `lsk import` reads")
    parser.add_argument("--models", type=Path, default=Path("models"))
    parser.add_argument("--translator", default="argos")
    parser.add_argument("--language", default="de")
    parser.add_argument("--size", type=int, default=100, help="choices in the sample")
    parser.add_argument("--skip", type=int, default=60, help="choices set aside for development")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        engine = EngineSettings(threads=1)
        with Workspace(Settings(db=Path(scratch, "lsk.db"), models=given.models, engine=engine)) as ws:
            span = given.skip // CHOICES, (given.skip + given.size) // CHOICES
            sample = list(islice(one_word_questions(ws, given.questions), *span))
            results = finish(translate_wordings(ws, sample, "en", given.language, given.translator))
    for original, result in zip(sample, results, strict=True):
        print(f"{original.question}\n  {result.wording.question}  {' '.join(result.flags)}")
        print("  " + " | ".join(map(" = ".join, zip(original.choices, result.wording.choices, strict=True))))
    print(f"{sum(result.usable for result in results)} of {len(results)} questions are usable")


if __name__ == "__main__":
    main()
