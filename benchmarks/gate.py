"""How often `lsk compare --baseline --max-drop` decides rightly, on simulated answers. A count, not a timing.

    python -m benchmarks.gate [--trials 1000]

The baseline is right on 60% of the questions. The candidate answers a share of them afresh, with the same
chance of being right, and then loses some points in some languages. With related questions, groups of five
change together.
"""

import argparse
from collections import Counter
from itertools import product

import numpy as np

from lsk_tui.analysis.changes import language_change, overall
from lsk_tui.analysis.gaps.answers import Answers
from lsk_tui.analysis.matrix import Flags, Ints

ACCURACY, LIMIT = 0.6, 0.03


def answers(correct: Flags, groups: Ints) -> Answers:
    count = len(correct)
    given, nowhere = correct.astype(int), np.zeros(count, bool)
    return Answers(
        np.arange(count), groups, np.full(count, 4), given, correct, nowhere, np.full(count, np.nan)
    )


def verdict(
    random: np.random.Generator, losses: list[float], questions: int, afresh: float, related: int
) -> str | None:
    groups = np.arange(questions) // related
    found = []
    for loss in losses:
        before, again, anew, harm = random.random((4, groups[-1] + 1))[:, groups]
        baseline = before < ACCURACY
        candidate = np.where(again < afresh, anew < ACCURACY, baseline) & (harm >= loss / ACCURACY)
        found.append(
            language_change(answers(candidate, groups), answers(baseline, groups), LIMIT, len(losses))
        )
    return overall(it.verdict for it in found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    trials, random = parser.parse_args().trials, np.random.default_rng(0)
    print("languages questions afresh related | one at the limit passes | all at it fail | unharmed passes")
    for languages, questions, (afresh, related) in product(
        (4, 16), (300, 3000), ((0, 1), (0.15, 1), (0.15, 5))
    ):
        worlds = {"pass": [LIMIT] + [0] * (languages - 1), "fail": [LIMIT] * languages}
        rates = []
        for wanted, losses in [*worlds.items(), ("pass", [0.0] * languages)]:
            counts = Counter(verdict(random, losses, questions, afresh, related) for _ in range(trials))
            rates.append(f"{counts[wanted] / trials:.1%}")
        print(languages, questions, afresh, related, "|", " | ".join(rates), flush=True)


if __name__ == "__main__":
    main()
