"""Seeded, simulated answer matrices whose truth is known. No model gave these answers."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from lsk_tui.analysis.matrix import MISSING, Floats, Matrix
from lsk_tui.analysis.routing import adaptive
from lsk_tui.events import finish
from lsk_tui.records import LETTERS, Question, digest
from lsk_tui.store import answers, caches, questions, runs
from lsk_tui.store.answers import Cell
from lsk_tui.store.tables import RunRow
from lsk_tui.workflows.data.importing import import_questions
from lsk_tui.workflows.workspace import Workspace

LANGUAGES = ("en", "ar", "bn", "de", "es", "fr", "hi", "it", "ja", "ko", "pt", "ru", "th", "tr", "vi", "zh")
TOPICS = 6
# The homes of the languages after English.
PLACES = ("Algeria", "Bangladesh", "Germany", "Spain", "France", "India", "Italy")


@dataclass(frozen=True)
class World:
    """A population of questions in six topics. With `expert`, topic t's expert is language t + 1.

    `shared` is the part of a cell's luck that its language has across the whole group. A fifth more
    comes from the group's difficulty and a fifth from the question's, both shared by all languages.

    With `local`, each question names one of the first `PLACES`, whose own language is right that often.
    A `sparse` world asks it only in that language and in English.
    """

    groups: int = 120
    group_size: int = 5
    uneven: bool = False
    languages: int = 8
    english: float = 0.5
    others: float = 0.5
    expert: float | None = None
    shared: float = 0.3
    missing: float = 0.0
    dimensions: int = 32
    local: tuple[float, ...] = ()
    sparse: bool = False

    def draw(self, seed: int) -> tuple[Matrix, Floats]:
        """A dataset, and each cell's true probability of being right."""
        rng = np.random.default_rng(seed)
        sizes = rng.geometric(1 / self.group_size, self.groups) if self.uneven else self.group_size
        group = np.repeat(np.arange(self.groups), sizes)
        count, width = len(group), self.languages
        topic = rng.integers(TOPICS, size=self.groups)[group]
        vectors = (
            np.random.default_rng(0).normal(size=(TOPICS, self.dimensions))[topic]
            + rng.normal(size=(self.groups, self.dimensions))[group]
            + 0.7 * rng.normal(size=(count, self.dimensions))
        )
        truth = np.full((count, width), self.others)
        truth[:, 0] = self.english
        if self.expert is not None:
            truth[np.arange(count), (topic + 1) % width] = self.expert
        where, home = [""] * count, np.zeros(count, dtype=int)
        if self.local:
            place = rng.integers(len(self.local), size=count)
            where, home = [f" in {PLACES[it]}" for it in place], place + 1
            truth[np.arange(count), home] = np.array(self.local)[place]
        luck = (
            np.sqrt(0.2) * (rng.normal(size=(self.groups, 1))[group] + rng.normal(size=(count, 1)))
            + np.sqrt(self.shared) * rng.normal(size=(self.groups, width))[group]
            + np.sqrt(0.6 - self.shared) * rng.normal(size=(count, width))
        )
        key = rng.integers(4, size=count)
        letters = (key[:, None] + rng.integers(1, 4, size=luck.shape) * (luck > ndtri(truth))) % 4
        letters[:, 1:][rng.random((count, width - 1)) < self.missing] = MISSING
        if self.sparse:
            letters[:, 1:][np.arange(1, width) != home[:, None]] = MISSING
        texts = [f"Question {row} of topic{'abcdef'[t]}{where[row]}?" for row, t in enumerate(topic)]
        matrix = Matrix(
            languages=LANGUAGES[:width],
            ids=np.arange(count),
            texts=np.array(texts, object),
            groups=np.array([f"g{number}" for number in group], object),
            test=group % 5 == 0,
            choices=np.full(count, 4),
            key=key,
            letters=letters.astype(np.int8),
            correct=letters == key[:, None],
            cut_off=np.zeros(luck.shape, bool),
            confidence=np.full(luck.shape, np.nan),
            tokens=np.full(luck.shape, np.nan),
            vectors=(vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32),
        )
        return matrix, truth


def asked_adaptively(whole: Matrix, seed: int) -> Matrix:
    """What `--adaptive` would have asked of a whole matrix, with its questions in a seeded order."""
    whole = whole.take(np.random.default_rng(seed).permutation(len(whole)))
    _, full = adaptive.full_rows(whole.test, int(whole.general.sum()))
    chosen = np.zeros(whole.letters.shape, dtype=bool)
    while True:
        waiting = ~full & ~chosen.any(axis=1)
        asked = whole.only(chosen | ~whole.general & ~waiting[:, None] | full[:, None])
        asked = replace(asked, chosen=chosen)
        if not (cells := adaptive.next_cells(asked, waiting, seed)).any():
            return asked.take(asked.present.sum(axis=1) > 0)
        chosen = chosen | cells


def store_run(
    ws: Workspace,
    matrix: Matrix,
    dataset: str = "simulated",
    model: str = "simulated",
    *,
    reasoning: bool = True,
) -> RunRow:
    """Store a matrix as imported answers, with its vectors as the default embedder's."""
    records = [
        Question(
            id=f"{matrix.ids[row]:06}",
            question=matrix.texts[row],
            choices=tuple(f"choice {letter}" for letter in LETTERS[: matrix.choices[row]]),
            answer=LETTERS[matrix.key[row]],
            group=matrix.groups[row],
            split="test" if matrix.test[row] else "train",
        )
        for row in range(len(matrix))
    ]
    stored = finish(import_questions(ws, dataset, records, format="table")).dataset
    ids = questions.ids_by_key(ws.store, stored.id)
    keys = [digest(ws.settings.embedder, text) for text in matrix.texts]
    caches.add_embeddings(
        ws.store, {key: row.tobytes() for key, row in zip(keys, matrix.vectors, strict=True)}
    )
    run = RunRow(
        key=digest(dataset, model, reasoning),
        dataset_id=stored.id,
        model=model,
        model_id=model,
        source="imported",
        readout="recorded",
        reasoning=reasoning,
        languages=list(matrix.languages),
        status="done",
    )
    run = runs.get_or_create(ws.store, run)
    for column, language in enumerate(matrix.languages):
        cells = [
            Cell(
                run_id=run.id,
                question_id=ids[record.id],
                language=language,
                letter=LETTERS[letter] if letter >= 0 else None,
                correct=bool(right),
            )
            for record, letter, right in zip(
                records, matrix.letters[:, column], matrix.correct[:, column], strict=True
            )
            if letter != MISSING
        ]
        answers.add(ws.store, [(cell, None) for cell in cells])
    return run
