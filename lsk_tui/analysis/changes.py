"""What changed from a baseline's answers to a candidate's, and whether a language lost too much."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Literal

import numpy as np

from lsk_tui.analysis import statistics
from lsk_tui.analysis.gaps.answers import Answers, Pairs, questions_to_find, shared
from lsk_tui.analysis.matrix import Floats, Ints
from lsk_tui.analysis.statistics import ALPHA, TAIL, ScoreTest, judge_groups, rows_by_label
from lsk_tui.records import Difference

Verdict = Literal["pass", "fail", "undecided"]


@dataclass(frozen=True)
class LanguageChange(Difference):
    """The candidate's accuracy minus the baseline's in one language, on the `questions` that both answered.

    `changed` is the share of answers that are not the same, right or not. `standing` says whether the
    change is more than luck, allowing for the number of languages. `verdict` is None without a limit. An
    undecided language needs about so many `more_questions`, if any number would do.
    """

    questions: int
    accuracy: float
    baseline_accuracy: float
    became_wrong: int
    became_right: int
    changed: float
    standing: Literal["worse", "better", "unclear"]
    verdict: Verdict | None
    more_questions: int | None


@dataclass(frozen=True)
class Change:
    """One candidate against the baseline. `languages` start with the largest loss.

    `lacking` counts, by language, the baseline's answers that the candidate has none for. `hurt_most` is a
    language that clearly lost more than the others, and `topics` has the change on each topic that clearly
    lost more than the rest. `differences` is how the two were asked differently, as `Conditions` tell it.
    """

    model: str
    run_id: int
    verdict: Verdict | None
    languages: dict[str, LanguageChange]
    lacking: dict[str, int]
    hurt_most: str | None
    topics: dict[str, float]
    differences: dict[str, tuple[object, object]]


@dataclass(frozen=True)
class Changes:
    """What `lsk compare --baseline` finds. `max_drop` is in points, and changes run from -1 to 1."""

    dataset: str
    baseline: str
    baseline_run: int
    max_drop: float | None
    candidates: tuple[Change, ...]
    cautions: tuple[str, ...] = ()

    @property
    def verdict(self) -> Verdict | None:
        return overall(it.verdict for it in self.candidates)

    def to_json(self) -> dict[str, object]:
        return asdict(self) | {"verdict": self.verdict}


def overall(verdicts: Iterable[Verdict | None]) -> Verdict | None:
    """One failure fails the whole, which passes only if every part does."""
    found = set(verdicts)
    return next((it for it in ("fail", "undecided", "pass") if it in found), None)


def change_of(
    model: str,
    run_id: int,
    candidate: Mapping[str, Answers],
    baseline: Mapping[str, Answers],
    limit: float | None,
    topics: Mapping[int, str],
    differences: dict[str, tuple[object, object]],
) -> Change:
    """Judge one candidate. `limit` is the largest acceptable loss as a share, and `topics` are by id."""
    pairs = shared(candidate, baseline)
    found = {code: language_change(*pair, limit, len(baseline)) for code, pair in pairs.items()}
    answered = {code: it.questions for code, it in found.items()}
    lacking = {code: it.size - answered.get(code, 0) for code, it in baseline.items()}
    verdicts = [found[code].verdict if code in found else "undecided" for code in baseline]
    return Change(
        model=model,
        run_id=run_id,
        verdict=None if limit is None else overall(verdicts),
        languages=dict(sorted(found.items(), key=lambda item: item[1].value)),
        lacking={code: count for code, count in lacking.items() if count},
        hurt_most=_hurt_most(pairs) if len(pairs) > 1 else None,
        topics=_hurt_topics(pairs, topics) if pairs else {},
        differences=differences,
    )


def language_change(own: Answers, baseline: Answers, limit: float | None, languages: int) -> LanguageChange:
    """Judge paired answers in one of so many languages.

    A language passes if its whole interval is within the limit. That needs no correction for the number of
    languages, since a candidate passes only if all do. Failing and `standing` are corrected by Bonferroni.
    """
    gains = own.correct.astype(float) - baseline.correct
    test = ScoreTest(gains, own.groups)
    change = Difference(float(gains.mean()), *test.interval(), min(1, 2 * min(test.below(0), test.above(0))))
    verdict: Verdict | None = None
    more = None
    if limit is not None:
        # Rare losses have a long tail, so failing takes half an answer more than the usual correction.
        fails = test.below(-limit, continuity=1) < TAIL / languages
        verdict = "pass" if change.low > -limit else "fail" if fails else "undecided"
        if verdict == "undecided" and (distance := abs(change.value + limit)) > 1e-9:
            more = questions_to_find(distance, change, own.size) - own.size
    clear = change.p_value * languages < ALPHA
    return LanguageChange(
        **asdict(change),
        questions=own.size,
        accuracy=own.score,
        baseline_accuracy=baseline.score,
        became_wrong=int(np.sum(gains < 0)),
        became_right=int(np.sum(gains > 0)),
        changed=float(np.mean(~own.agrees(baseline))),
        standing="unclear" if not clear else "worse" if change.value < 0 else "better",
        verdict=verdict,
        more_questions=more,
    )


def _gains(pairs: Pairs) -> tuple[Ints, Ints, Floats]:
    """The questions' ids and groups, and their gains with a column for each language; NaN where not asked."""
    ids, first = np.unique(np.concatenate([own.ids for own, _ in pairs.values()]), return_index=True)
    gains = np.full((len(ids), len(pairs)), np.nan)
    for column, (own, baseline) in enumerate(pairs.values()):
        gains[np.searchsorted(ids, own.ids), column] = own.correct.astype(float) - baseline.correct
    return ids, np.concatenate([own.groups for own, _ in pairs.values()])[first], gains


def _hurt_most(pairs: Pairs) -> str | None:
    """The language with the largest loss, if that is clearly larger than the others' losses."""
    _, groups, gains = _gains(pairs)
    worst = int(np.nanmean(gains, axis=0).argmin())
    others = np.delete(gains, worst, axis=1)
    rows = ~np.isnan(gains[:, worst]) & ~np.isnan(others).all(axis=1)
    if not rows.any() or np.nanmean(gains[:, worst]) >= 0:
        return None
    excess = gains[rows, worst] - np.nanmean(others[rows], axis=1)
    found = statistics.paired(excess, np.zeros(len(excess), bool), groups[rows])
    return list(pairs)[worst] if found.value < 0 and found.p_value * len(pairs) / 2 < ALPHA else None


def _hurt_topics(pairs: Pairs, topics: Mapping[int, str]) -> dict[str, float]:
    ids, groups, gains = _gains(pairs)
    means = np.nanmean(gains, axis=1)
    members = rows_by_label(topics[question_id] for question_id in ids.tolist())
    judged = judge_groups(means, groups, members)
    changes = [(name, float(means[members[name]].mean())) for name, (_, clear) in judged.items() if clear]
    return {name: it for name, it in sorted(changes, key=lambda it: it[1]) if it < min(0, means.mean())}
