"""The experiments around the main result: clusters, the sweep, the learning curve, and reasoning."""

from collections.abc import Callable, Iterator

import numpy as np

from lsk_tui.analysis import statistics
from lsk_tui.analysis.gaps import answers
from lsk_tui.analysis.matrix import Flags
from lsk_tui.analysis.routing import methods, results
from lsk_tui.analysis.routing.clusters import NOISE, clustering_name, themes
from lsk_tui.analysis.routing.language_map import LanguageMap
from lsk_tui.analysis.routing.methods import Trial
from lsk_tui.analysis.routing.results import Cell, Clustering, ClusterResult, CurvePoint, LearningCurve
from lsk_tui.analysis.routing.study import Study
from lsk_tui.analysis.routing.training import Training

SWEEP: tuple[tuple[Clustering, int], ...] = (("kmeans", 12), ("kmeans", 48), ("kmeans", 96), ("hdbscan", 0))
CURVE_SHARES = (1 / 8, 1 / 4, 1 / 2)
CURVE_GROUPS = 10


def heat_map(
    study: Study, clustering: Clustering, count: int, foreign: LanguageMap | None
) -> tuple[tuple[ClusterResult, ...], int]:
    """The table of clusters, and the number of training questions that are in none."""
    matrix, whole = study.matrix, study.whole
    if not (foreign or len(whole.rows)):
        return (), 0
    clusters = foreign.clusters if foreign else whole.clusters(clustering, count)
    labels, languages = clusters.nearest(matrix.vectors), (foreign or matrix).languages
    if clusters.found and not foreign:
        labels[~matrix.test] = clusters.labels

    def cells(rows: Flags) -> dict[str, Cell]:
        counts = zip(matrix.correct[rows].sum(axis=0), matrix.present[rows].sum(axis=0), strict=True)
        return {code: Cell(int(r), int(n)) for code, (r, n) in zip(matrix.languages, counts, strict=True)}

    table = []
    for label, theme in enumerate(foreign.themes if foreign else themes(whole.rows, clusters)):
        training, held_out = (labels == label) & ~matrix.test, (labels == label) & matrix.test
        expert = next(languages[c] for c in clusters.orders[label] if languages[c] in matrix.languages)
        ids = tuple(matrix.ids[training].tolist()), tuple(matrix.ids[held_out].tolist())
        table.append(ClusterResult(label + 1, theme, expert, cells(training), cells(held_out), *ids))
    return tuple(table), 0 if foreign else int(np.sum(clusters.labels == NOISE))


def sweep(study: Study, tick: Callable[[], object]) -> Iterator[results.SweepResult]:
    """The paper's four clusterings, leaving out any with more clusters than training questions."""
    for clustering, count in SWEEP:
        if count <= len(set(study.trials[0].training.rows.texts)):
            variant = study.clustered(clustering, count)
            variant.outcome("lsk", tick)
            clusters = variant.trials[0].clusters
            yield results.SweepResult(
                name=clustering_name(clustering, count),
                clusters=clusters.found,
                noise=float(np.mean(clusters.labels == NOISE)),
                lsk=variant.accuracy("lsk"),
                top3=variant.accuracy("lsk-top3"),
                experts=study.counted(clusters.orders[: clusters.found, 0]),
            )


def learning_curve(trial: Trial, tick: Callable[[], object]) -> LearningCurve | None:
    """`auto` trained on an eighth, a quarter, half and all of the training groups; None if they are few.

    An adaptive run has none, since it did not ask what the smaller routers would choose.
    """
    rows = trial.training.rows
    counts = [count for share in CURVE_SHARES if (count := int(rows.group_count * share)) >= CURVE_GROUPS]
    if not counts or not rows.full.all():
        return None
    points, right = [], []
    for training in [*(Training(rows.take(rows.group_numbers < count)) for count in counts), trial.training]:
        smaller = Trial(training, trial.test)
        right.append(methods.auto(smaller).right)
        baseline = float(methods.best_language(smaller).right.mean())
        points.append(CurvePoint(len(training.rows), float(right[-1].mean()), baseline))
        tick()
    routes = trial.training.router.routes
    lead = statistics.standard_errors_ahead(right[-1], right[-2], trial.test.group_numbers)
    rising = routes and lead > 1
    step = (
        f"going from {points[-2].questions:,} training questions to {points[-1].questions:,} changed "
        f"`auto` by {100 * (points[-1].auto - points[-2].auto):+.1f} points"
    )
    if rising:
        advice = f"More questions would probably still improve the map: {step}."
    elif routes:
        advice = f"The map shows no clear gain from more questions: {step}, which may be luck."
    else:
        advice = (
            f"`auto` finds nothing to route by in {len(rows):,} training questions. "
            "More of them could only reveal an effect too small to see at this size."
        )
    return LearningCurve(tuple(points), rising, advice)


def reasoning_effect(reasoned: Study, direct: Study, other_run: int) -> results.ReasoningEffect | None:
    """The paper's methods on the questions that both held out, and each language on all that both have."""
    first, second = reasoned.matrix, direct.matrix
    languages = {
        code: statistics.difference(ours.correct, theirs.correct, ours.groups)
        for code, (ours, theirs) in answers.shared(*map(answers.by_language, (first, second))).items()
    }
    if not languages:
        return None
    # With other languages on offer a method would differ for that reason too.
    comparable = reasoned.names() if first.languages == second.languages else ("english", "source")
    shared = (set(reasoned.names()) & set(direct.names())) - {"auto", "cascade", "oracle"}
    by_method = {}
    for name in (name for name in comparable if name in shared):
        tested, other_tested = reasoned.basis(name).held_out, direct.basis(name).held_out
        _, tested_here, tested_there = np.intersect1d(tested.ids, other_tested.ids, return_indices=True)
        if len(tested_here):
            by_method[name] = statistics.difference(
                reasoned.outcome(name).right[tested_here],
                direct.outcome(name).right[tested_there],
                tested.group_numbers[tested_here],
                statistics.fold_inflation(reasoned.folds),
            )
    both = np.intersect1d(first.ids[first.full], second.ids[second.full])
    return results.ReasoningEffect(other_run, len(both), by_method, languages)
