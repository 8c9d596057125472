"""How consistent the languages' answers are, and how well their probabilities are calibrated."""

import numpy as np

from lsk_tui.analysis import statistics
from lsk_tui.analysis.gaps.outcomes import Answers, Outcomes
from lsk_tui.analysis.gaps.records import Calibration, Consistency

FEWEST = 20
BINS, BIN_SIZE = 10, 50  # smaller bins would pass luck off as error


def consistency(outcomes: Outcomes) -> dict[str, Consistency]:
    found = {}
    for code, (own, source) in outcomes.pairs.items():
        both = own.ids[(own.given >= 0) & (source.given >= 0)]
        if len(both) >= FEWEST:
            found[code] = _consistency(own.among(both), source.among(both))
    return found


def calibration(outcomes: Outcomes) -> dict[str, Calibration]:
    known = {code: it.among(it.ids[~np.isnan(it.confidence)]) for code, it in outcomes.answers.items()}
    return {code: _calibration(answers) for code, answers in known.items() if answers.size >= FEWEST}


def _consistency(own: Answers, source: Answers) -> Consistency:
    """Two accurate languages agree often by being right, so chance here takes their accuracies as given."""
    first, second = float(own.correct.mean()), float(source.correct.mean())
    same_mistake = float(np.mean(1 / np.maximum(own.choices - 1, 1)))
    expected = first * second + (1 - first) * (1 - second) * same_mistake
    same = float(own.agrees(source).mean())
    return Consistency(own.size, same, expected, (same - expected) / (1 - expected) if expected < 1 else None)


def _calibration(answers: Answers) -> Calibration:
    """Bins hold about as many answers each, and equal probabilities share one."""
    bins = min(BINS, max(1, answers.size // BIN_SIZE))
    edges = np.quantile(answers.confidence, np.arange(1, bins) / bins)
    misses = np.bincount(np.searchsorted(edges, answers.confidence), answers.confidence - answers.correct)
    return Calibration(
        questions=answers.size,
        confidence=float(answers.confidence.mean()),
        excess=statistics.difference(answers.confidence, answers.correct, answers.groups),
        error=float(np.abs(misses).sum() / answers.size),
    )
