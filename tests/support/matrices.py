"""Small matrices written out by hand, and maps made from any matrix."""

from dataclasses import replace

import numpy as np

from benchmarks.simulation import World
from lsk_tui.analysis.matrix import MISSING, UNANSWERED, Matrix
from lsk_tui.analysis.routing.language_map import Origin
from lsk_tui.analysis.routing.training import Training

CODES = {"-": UNANSWERED, ".": MISSING} | {letter: number for number, letter in enumerate("ABCD")}
EXPERTS = World(groups=150, english=0.6, expert=0.9, shared=0.1)
NO_EXPERTS = World(groups=150, english=0.65)


def written(train, test=(), languages=("en", "de", "fr"), angles=None):
    """Each row is its letters by language ("-" unanswered, "." missing), and the key is always A.

    `angles` places the questions on the unit circle, in degrees.
    """
    rows = [*train, *test]
    radians = np.radians(np.arange(len(rows)) if angles is None else angles)
    names = np.array([f"q{row:03}" for row in range(len(rows))], dtype=object)
    return Matrix(
        languages=tuple(languages),
        ids=np.arange(len(rows)),
        texts=names,
        groups=names,
        test=np.arange(len(rows)) >= len(train),
        choices=np.full(len(rows), 4),
        key=np.zeros(len(rows), dtype=int),
        letters=np.array([[CODES[letter] for letter in row] for row in rows], dtype=np.int8),
        correct=np.array([[letter == "A" for letter in row] for row in rows]),
        cut_off=np.zeros((len(rows), len(languages)), bool),
        confidence=np.full((len(rows), len(languages)), np.nan),
        tokens=np.tile(10.0 * np.arange(1, len(languages) + 1), (len(rows), 1)),
        vectors=np.stack([np.cos(radians), np.sin(radians)], axis=1).astype(np.float32),
    )


def regraded(matrix):
    """After a test has changed its letters or its key."""
    return replace(matrix, correct=matrix.letters == matrix.key[:, None])


def map_of(matrix):
    training = Training(matrix.take(~matrix.test))
    origin = Origin("data", "model", "hash", "embedder", True, "kmeans", 6, len(training.rows))
    return training.language_map("name", origin, frozenset({"mark"}))
