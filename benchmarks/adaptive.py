"""How much of a whole matrix's gain `--adaptive` keeps, beside `--limit` at the same number of calls.

python -m benchmarks.adaptive DATA --db routing.db

DATA holds `simulated/`, as for `benchmarks.routing`. Its answers are replayed with the questions in several
seeded orders. Fresh seeds draw new answers and new experts for the same questions. A gain is that of `auto`
over `best-language` on every held-out question of the whole matrix, whether the run asked it or not.
"""

import argparse
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import ndtri

from benchmarks.routing import imported_runs
from benchmarks.simulation import asked_adaptively
from lsk_tui.analysis.matrix import Matrix
from lsk_tui.analysis.routing import methods
from lsk_tui.analysis.routing.methods import Trial
from lsk_tui.analysis.routing.study import Study
from lsk_tui.analysis.routing.training import Training
from lsk_tui.analysis.routing.verdict import judge
from lsk_tui.events import finish
from lsk_tui.workflows.results.matrix import embedded, load_matrix
from lsk_tui.workflows.workspace import Workspace

ENGLISH, OTHERS, EXPERT = 0.6, 0.5, 0.85
EASE = 0.5  # the part of a cell's luck that its question has in all languages, about as in the given answers


def gain(asked: Matrix, whole: Matrix) -> float:
    trial = Trial(Training(asked.take(~asked.test)), whole.take(whole.test))
    return float(methods.auto(trial).right.mean() - methods.best_language(trial).right.mean())


def redrawn(whole: Matrix, subjects: Sequence[str | None], seed: int) -> Matrix:
    """New answers, with an expert language other than the first for each subject."""
    rng, (count, width) = np.random.default_rng(seed), whole.letters.shape
    subject = np.unique(np.array(subjects, dtype=str), return_inverse=True)[1]
    truth = np.tile([ENGLISH, *[OTHERS] * (width - 1)], (count, 1))
    truth[np.arange(count), 1 + rng.permutation(width - 1)[subject % (width - 1)]] = EXPERT
    luck = np.sqrt(EASE) * rng.normal(size=(count, 1)) + np.sqrt(1 - EASE) * rng.normal(size=truth.shape)
    correct = luck < ndtri(truth)
    letters = (whole.key[:, None] + ~correct * rng.integers(1, 4, size=truth.shape)) % 4
    return replace(whole, letters=letters.astype(np.int8), correct=correct)


def show(title: str, wholes: Iterable[tuple[int, Matrix]]) -> None:
    rows, helped = [], 0
    for seed, whole in wholes:
        asked = asked_adaptively(whole, seed)
        share = asked.present.sum() / whole.present.sum()
        limited = whole.take(np.random.default_rng(seed).permutation(len(whole))[: round(share * len(whole))])
        rows.append([share, *(gain(it, whole) for it in (whole, asked, limited))])
        helped += judge(Study.of(asked), {}).finding == "helps"
    share, best, adaptive, limit = 100 * np.mean(rows, axis=0)
    kept = f"{adaptive / best:8.1%}{limit / best:8.1%}" if best > 1 else f"{'-':>8}{'-':>8}"
    figures = f"{share:7.1f}%{best:+8.1f}{adaptive:+10.1f}{limit:+8.1f}"
    print(f"{title:26}{figures}{kept}{helped:5} of {len(rows)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--fresh-only", action="store_true", help="leave the given answers unread")
    parser.add_argument("--db", type=Path, help="a store to keep; by default a temporary one")
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    print(f"{'Simulated. Gains in points':26}   calls   whole  adaptive   limit    kept   limit  'helps'")
    with tempfile.TemporaryDirectory() as spare, Workspace.open(arguments.db or Path(spare, "lsk.db")) as ws:
        for run in imported_runs(ws, arguments.data / "simulated"):
            loaded = finish(embedded(ws, load_matrix(ws, run), ws.settings.embedder))
            if not arguments.fresh_only:
                show(run.model, ((seed, loaded.matrix) for seed in seeds))
        for field in ("country", "topic"):
            subjects = [getattr(question, field) for question in loaded.questions]
            show(f"by {field}, fresh seeds", ((it, redrawn(loaded.matrix, subjects, it)) for it in seeds))


if __name__ == "__main__":
    main()
