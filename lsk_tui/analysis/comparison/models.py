"""Several runs on one dataset, language by language, with their paired differences."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from functools import reduce
from itertools import combinations

import numpy as np

from lsk_tui.analysis import statistics
from lsk_tui.analysis.estimates import Estimate
from lsk_tui.analysis.gaps.outcomes import Outcomes
from lsk_tui.analysis.gaps.records import ModelGap, ModelTable


def model_table(runs: Mapping[int, Outcomes]) -> ModelTable:
    """Every pair is tested and corrected for, so any run may be picked afterwards as the one to beat."""
    accuracy: dict[int, dict[str, Estimate]] = {run: {} for run in runs}
    questions = {}
    for code in dict.fromkeys(code for it in runs.values() for code in it.languages):
        having = {run: it.answers[code] for run, it in runs.items() if code in it.languages}
        shared = reduce(np.intersect1d, (answers.ids for answers in having.values()))
        questions[code] = len(shared)
        for run, answers in having.items() if len(shared) else ():
            accuracy[run][code] = answers.among(shared).accuracy
    found = [gap for other, run in combinations(runs, 2) for gap in _differences(runs, run, other)]
    corrected = []
    for pooled in (True, False):
        family = [gap for gap in found if (gap.language is None) == pooled]
        adjusted = statistics.holm([gap.p_value for gap in family])
        corrected += [replace(gap, adjusted_p=p) for gap, p in zip(family, adjusted, strict=True)]
    return ModelTable(accuracy, questions, tuple(corrected))


def difference(table: ModelTable, run: int, other: int, language: str | None) -> ModelGap | None:
    """Run `run` less run `other`, whichever way round the table holds it."""
    for it in table.differences:
        if (it.run, it.other, it.language) == (run, other, language):
            return it
        if (it.other, it.run, it.language) == (run, other, language):
            return replace(it, run=run, other=other, value=0 - it.value, low=-it.high, high=-it.low)
    return None


def _differences(runs: Mapping[int, Outcomes], run: int, other: int) -> Iterator[ModelGap]:
    ours, theirs = runs[run].answers, runs[other].answers
    pairs = {code: ours[code].paired(theirs[code]) for code in ours if code in theirs}
    pairs = {code: pair for code, pair in pairs.items() if pair[0].size}
    for code, (first, second) in pairs.items():
        yield ModelGap(
            **asdict(first.less(second)), run=run, other=other, language=code, questions=first.size
        )
    if pairs:  # a question's languages share its group, so they count as one draw
        firsts, seconds = zip(*pairs.values(), strict=True)
        pooled = statistics.paired(
            np.concatenate([it.correct for it in firsts]),
            np.concatenate([it.correct for it in seconds]),
            np.concatenate([it.groups for it in firsts]),
        )
        count = len(np.unique(np.concatenate([it.ids for it in firsts])))
        yield ModelGap(**asdict(pooled), run=run, other=other, language=None, questions=count)
