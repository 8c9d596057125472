"""Runs compared with each other: side by side, or against a baseline to see if a language lost too much."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import reduce
from itertools import combinations
from typing import Literal

import numpy as np

from lsk_tui.analysis import statistics
from lsk_tui.analysis.gaps.answers import Answers, Pairs, pooled, questions_to_find, shared
from lsk_tui.analysis.matrix import Floats, Ints
from lsk_tui.analysis.records import ModelGap, ModelTable
from lsk_tui.analysis.routing.results import Finding, Report
from lsk_tui.analysis.statistics import ALPHA, TAIL, ScoreTest, judge_groups, rows_by_label
from lsk_tui.records import Difference, Estimate

Verdict = Literal["pass", "fail", "undecided"]


@dataclass(frozen=True)
class ComparedRun:
    """A report with its corrected finding. `gain` and `adjusted_p` are None if nothing was tested.

    The `gain` of `auto` over `best-language` has its uncorrected interval and p-value.
    """

    report: Report
    finding: Finding
    gain: Difference | None
    adjusted_p: float | None


@dataclass(frozen=True)
class Comparison:
    """Several runs side by side, with `tables` by dataset and a sentence on each run that is `absent`."""

    runs: tuple[ComparedRun, ...]
    absent: tuple[str, ...] = ()
    tables: Mapping[str, ModelTable] = field(default_factory=dict)

    @property
    def tests(self) -> int:
        return sum(run.adjusted_p is not None for run in self.runs)

    @property
    def datasets(self) -> dict[str, list[ComparedRun]]:
        found: dict[str, list[ComparedRun]] = {}
        for run in self.runs:
            found.setdefault(run.report.dataset, []).append(run)
        return found


def side_by_side(reports: Sequence[Report], absent: Sequence[str] = ()) -> Comparison:
    """Correct the reports' verdicts for their number, which only ever takes a claim back."""
    gains = {
        index: report.methods["auto"].difference
        for index, report in enumerate(reports)
        if report.methods and report.verdict.finding != "one-language"
    }
    adjusted = statistics.holm({index: gain.p_value for index, gain in gains.items() if gain})
    runs = []
    for index, report in enumerate(reports):
        finding = report.verdict.finding
        if finding == "helps" and adjusted[index] >= ALPHA:
            finding = "too-few"
        runs.append(ComparedRun(report, finding, gains.get(index), adjusted.get(index)))
    return Comparison(tuple(runs), tuple(absent))


def model_table(runs: Mapping[int, Mapping[str, Answers]]) -> ModelTable:
    """Compare every pair of runs and correct for all, so that any run may be picked as the one to beat."""
    accuracy: dict[int, dict[str, Estimate]] = {run: {} for run in runs}
    questions = {}
    for code in dict.fromkeys(code for it in runs.values() for code in it):
        having = {run: it[code] for run, it in runs.items() if code in it}
        common = reduce(np.intersect1d, (answers.ids for answers in having.values()))
        questions[code] = len(common)
        for run, answers in having.items() if len(common) else ():
            accuracy[run][code] = answers.among(common).accuracy
    in_all, by_language = [], []
    for other, run in combinations(runs, 2):
        if pairs := shared(runs[run], runs[other]):
            in_all.append(_model_gap(run, other, None, *pooled(pairs)))
            by_language += [_model_gap(run, other, code, *pair) for code, pair in pairs.items()]
    corrected = []
    for family in (in_all, by_language):
        adjusted = statistics.holm({gap: gap.p_value for gap in family})
        corrected += [replace(gap, adjusted_p=adjusted[gap]) for gap in family]
    return ModelTable(accuracy, questions, tuple(corrected))


def difference(table: ModelTable, run: int, other: int, language: str | None) -> ModelGap | None:
    """Run `run` less run `other`, whichever way round the table holds it."""
    for it in table.differences:
        if (it.run, it.other, it.language) == (run, other, language):
            return it
        if (it.other, it.run, it.language) == (run, other, language):
            return replace(it, run=run, other=other, value=0 - it.value, low=-it.high, high=-it.low)
    return None


def _model_gap(run: int, other: int, code: str | None, first: Answers, second: Answers) -> ModelGap:
    questions = len(np.unique(first.ids))
    return ModelGap(**asdict(first.less(second)), run=run, other=other, language=code, questions=questions)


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
