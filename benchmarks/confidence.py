"""Shown confidence beside held-out accuracy, on the runs of a store: five folds, ten bins of equal width.

Each answer is judged by a calibration that saw no question of its group. The store is only read.
"""

import argparse
import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from lsk_tui.analysis.routing.confidence import Example, Vote, calibrate, commonest

FOLDS, BINS = 5, 10
CELLS = """
    SELECT answer.run_id, question.id, question."group", json_array_length(question.choices), question.answer,
           answer.language, answer.letter, answer.probability
    FROM answer JOIN question ON question.id = answer.question_id
    WHERE answer.letter IS NOT NULL AND answer.probability IS NOT NULL
    ORDER BY answer.language != 'en', answer.language
"""
Judged = tuple[float, bool]


def runs(db: Path) -> dict[int, list[tuple[int, Example]]]:
    """Each run's questions, with their folds."""
    votes = defaultdict(list)
    with closing(sqlite3.connect(f"{db.absolute().as_uri()}?mode=ro", uri=True)) as connection:
        for row in connection.execute(CELLS):
            votes[row[:5]].append(Vote(*row[5:]))
    found = defaultdict(list)
    for (run, _, group, choices, key), cast in sorted(votes.items()):
        found[run].append((zlib.crc32(group.encode()) % FOLDS, (cast, choices, key)))
    return dict(found)


def held_out(questions: Sequence[tuple[int, Example]]) -> Iterator[tuple[str, Judged]]:
    for fold in range(FOLDS):
        if not (fitted := calibrate([example for part, example in questions if part != fold])):
            continue
        for votes, choices, key in (example for part, example in questions if part == fold):
            for vote in votes:
                if (shown := fitted.confidence([vote], choices, vote.letter)) is not None:
                    yield "one language", (shown, vote.letter == key)
                    yield "its raw probability", (vote.probability, vote.letter == key)
            if len(votes) > 1 and (shown := fitted.confidence(votes, choices, commonest(votes))) is not None:
                yield "all languages together", (shown, commonest(votes) == key)


def line(name: str, answers: Sequence[Judged]) -> str:
    bins = defaultdict(list)
    for shown, right in answers:
        bins[min(int(shown * BINS), BINS - 1)].append(shown - right)
    by_size = sum(abs(sum(gaps)) for gaps in bins.values()) / len(answers)
    alike = sum(abs(sum(gaps)) / len(gaps) for gaps in bins.values()) / len(bins)
    gap = f"{by_size * 100:4.1f} points off ({alike * 100:4.1f} if every bin counts alike)"
    return f"{name:36}{len(answers):7,} answers: {gap}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("db", type=Path)
    pooled = defaultdict(list)
    for run, questions in runs(parser.parse_args().db).items():
        own = defaultdict(list)
        for name, judged in held_out(questions):
            own[name].append(judged)
            pooled[name].append(judged)
        for name, answers in own.items():
            print(line(f"run {run}, {name}", answers))
    for name, answers in pooled.items():
        print(line(f"all runs, {name}", answers))


if __name__ == "__main__":
    main()
