from dataclasses import replace

import numpy as np
import pytest

from benchmarks.simulation import World
from lsk_tui.analysis.routing import clusters, experiments
from lsk_tui.analysis.routing.clusters import themes
from lsk_tui.analysis.routing.results import LanguageResult
from lsk_tui.analysis.routing.study import Study
from lsk_tui.analysis.routing.verdict import judge
from lsk_tui.records import Estimate
from tests.support.matrices import EXPERTS, NO_EXPERTS, written
from tests.support.pages import verdict_on


def nothing():
    pass


def two_clumps_and_a_stray():
    angles = [*np.linspace(0, 3, 8), *np.linspace(60, 63, 6), 200, 190]
    return written(["BAB"] * 8 + ["BBA"] * 6 + ["ABB"], ["BBA"], angles=angles)


def test_hdbscan_leaves_noise_out_of_training_but_routes_every_new_question():
    study = Study.of(two_clumps_and_a_stray()).clustered("hdbscan", 0)
    assert study.trials[0].clusters.labels.tolist() == [0] * 8 + [1] * 6 + [clusters.NOISE]
    assert study.result("lsk").languages == {"fr": 1}


def test_past_its_limit_hdbscan_clusters_a_sample(monkeypatch):
    monkeypatch.setattr(clusters, "HDBSCAN_QUESTIONS", 16)
    matrix = written(["AAA"] * 40, angles=[*np.linspace(0, 1, 22), *np.linspace(90, 91, 18)])
    assert clusters.fit_clusters(matrix, "hdbscan", 0).labels.tolist() == [0] * 22 + [1] * 18


def test_with_no_clusters_the_papers_method_is_the_best_language():
    study = Study.of(written(["BAB"] * 12, ["BAB"], angles=np.arange(13) * 27))
    result = list(experiments.sweep(study, nothing))[-1]
    assert (result.name, result.clusters, result.noise, result.lsk.value) == ("HDBSCAN", 0, 1, 1)


def test_the_sweep_has_the_papers_four_clusterings():
    study = Study.of(EXPERTS.draw(1)[0])
    sweep = list(experiments.sweep(study, nothing))
    assert [row.name for row in sweep] == ["k-means 12", "k-means 48", "k-means 96", "HDBSCAN"]
    assert [sum(row.experts.values()) for row in sweep] == [12, 48, 96, sweep[-1].clusters]
    assert sweep[0].lsk == study.accuracy("lsk")
    assert sweep[0].lsk.value > sweep[2].lsk.value


def test_a_theme_has_the_words_that_set_a_cluster_apart_and_its_central_question():
    texts = [
        f"What is the usual {what} in {where}?"
        for what in ("soup", "sport")
        for where in ("Peru", "Iran", "Mali")
    ]
    matrix = replace(written(["AAA"] * 6, angles=[0, 5, 10, 80, 85, 90]), texts=np.array(texts, object))
    found = {
        theme.terms[0]: theme.examples[0]
        for theme in themes(matrix, clusters.fit_clusters(matrix, "kmeans", 2))
    }
    assert found == {"soup": texts[1], "sport": texts[4]}


def test_the_learning_curve_says_whether_more_questions_would_help():
    def curve(world):
        matrix = world.draw(1)[0]
        return experiments.learning_curve(
            Study.of(replace(matrix, test=matrix.ids >= 500)).trials[0], nothing
        )

    rising = curve(replace(EXPERTS, groups=1500, group_size=1, expert=0.8, dimensions=12))
    assert [point.questions for point in rising.points] == [62, 125, 250, 500]
    assert rising.rising
    assert rising.points[-1].auto > rising.points[0].auto + 0.05
    assert "nothing to route by" in curve(NO_EXPERTS).advice


@pytest.mark.parametrize(
    ("world", "finding", "words"),
    [
        (World(groups=10), "too-few", "more questions would tell"),
        (World(groups=150, group_size=1, english=0.6), "too-few", "too early to tell"),
        (World(languages=1), "one-language", "only English was asked"),
        (World(english=0.25, others=0.25), "too-few", "cannot be told from chance"),
        (World(english=0.05, others=0.05), "too-few", "below chance"),
    ],
)
def test_verdicts(world, finding, words):
    study = Study.of(world.draw(1)[0])
    assert judge(study, {}).finding == finding
    assert words in verdict_on(study)


def test_the_verdict_says_when_silence_rather_than_knowledge_separates_languages():
    def cautions(when_answered):
        def language(right, silent):
            return LanguageResult(500, {}, Estimate(right * (1 - silent), 0, 1), right, silent)

        return verdict_on(study, {"en": language(when_answered, 0.5), "de": language(0.7, 0.0)})

    study = Study.of(NO_EXPERTS.draw(1)[0])
    assert "English leaves 50% unanswered and gets 84% of the rest right" in cautions(0.84)
    assert "unanswered" not in cautions(0.3)
