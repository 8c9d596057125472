from dataclasses import replace

import numpy as np
import pytest

from benchmarks.simulation import World
from lsk_tui.analysis.matrix import MISSING, UNANSWERED
from lsk_tui.analysis.routing import map_file, router
from lsk_tui.analysis.routing.study import Study
from lsk_tui.analysis.routing.verdict import judge
from lsk_tui.records import LETTERS
from tests.support.matrices import EXPERTS, NO_EXPERTS, map_of, regraded, written
from tests.support.pages import verdict_on


@pytest.mark.parametrize("missing", [0, 0.2])
def test_auto_finds_planted_experts(missing):
    matrix, truth = replace(EXPERTS, missing=missing).draw(1)
    fitted, test = Study.of(matrix).whole.router, matrix.test
    expected = fitted.expected(matrix.vectors[test], matrix.places[test], np.ones(test.sum(), bool))
    assert np.mean(fitted.orders(expected)[:, 0] == truth[test].argmax(axis=1)) > 0.85
    assert expected.max(axis=1).mean() == pytest.approx(0.9, abs=0.12)


def test_the_verdict_follows_the_truth():
    helped, unhelped = (
        Study.of(EXPERTS.draw(2)[0], 3),
        Study.of(replace(NO_EXPERTS, groups=2400, group_size=1).draw(2)[0]),
    )
    assert judge(helped, {}).finding == "helps"
    assert verdict_on(unhelped).startswith("Choosing a language for each question does not help")
    assert unhelped.result("auto").accuracy == unhelped.result("best-language").accuracy


def test_a_gain_is_denied_only_where_it_could_have_been_found():
    planted = [replace(EXPERTS, groups=60, expert=0.7, languages=16).draw(seed)[0] for seed in range(6)]
    verdicts = [judge(Study.of(matrix), {}) for matrix in planted]
    assert "no-gain" not in {verdict.finding for verdict in verdicts}
    verdicts = [verdict for verdict in verdicts if verdict.finding == "too-few"]
    assert all(1000 < verdict.more_questions < 10_000 for verdict in verdicts)
    assert f"About {verdicts[0].more_questions:,} more questions" in verdict_on(Study.of(planted[0]))


def test_a_language_far_ahead_everywhere_rules_a_gain_out_unless_another_leads_on_some_subject():
    ahead = World(groups=300, group_size=1, languages=4, english=0.85, others=0.5)
    assert judge(Study.of(ahead.draw(1)[0], 5), {}).finding == "no-gain"
    with_experts = replace(ahead, languages=8, english=0.7, others=0.3, expert=0.8)
    assert "no-gain" not in {judge(Study.of(with_experts.draw(seed)[0], 5), {}).finding for seed in range(3)}


def test_no_gain_is_possible_where_no_other_language_knows_more():
    matrix = written(["AB", "AA", "BB"] * 70, languages=("en", "de"))
    assert judge(Study.of(matrix, 2), {}).finding == "no-gain"


def test_the_caution_about_chance_names_the_language_that_is_really_best():
    matrix = written(["BAB"] * 3 + ["BBB"] * 3, ["ABB"] * 5 + ["BBB"])
    assert "the best language, English, gets 41.7% of all 12" in verdict_on(Study.of(matrix))


def test_changing_test_labels_changes_no_map():
    matrix = EXPERTS.draw(3)[0]
    changed = replace(
        matrix,
        key=np.where(matrix.test, (matrix.key + 1) % 4, matrix.key),
        letters=np.where(matrix.test[:, None], matrix.letters[:, ::-1], matrix.letters),
    )
    changed = regraded(changed)
    first, second = Study.of(matrix), Study.of(changed)
    assert first.result("auto").accuracy > second.result("auto").accuracy + 0.4
    for name in ("best-language", "lsk", "auto", "cascade"):
        assert np.array_equal(first.outcome(name).first, second.outcome(name).first)
    assert map_file.encode(map_of(matrix)) == map_file.encode(map_of(changed))


def test_a_question_far_from_the_training_questions_is_not_routed():
    matrix = EXPERTS.draw(1)[0]
    padded = replace(matrix, vectors=np.pad(matrix.vectors, ((0, 0), (0, 1))))
    language_map, near = map_of(padded), padded.vectors[0]
    far = 0.1 * near + np.eye(len(near), dtype=np.float32)[-1] * 0.995
    assert language_map.route(near).inside
    route = language_map.route(far)
    assert (route.inside, route.routes) == (False, True)
    assert list(route.languages.values()) == sorted(language_map.router.overall, reverse=True)


def test_a_route_shows_the_nearest_training_questions():
    matrix = EXPERTS.draw(1)[0]
    row = int(np.flatnonzero(~matrix.test)[7])
    nearest = map_of(matrix).route(matrix.vectors[row]).neighbours[0]
    assert (nearest.question, nearest.similarity) == (matrix.texts[row], pytest.approx(1, abs=1e-5))
    assert nearest.right_in == tuple(np.array(matrix.languages)[matrix.correct[row]])


def test_cascade_asks_a_silent_but_reliable_language_first():
    matrix = World(english=0.95, others=0.55, languages=3).draw(4)[0]
    matrix.letters[np.random.default_rng(0).random(len(matrix)) < 0.55, 0] = UNANSWERED
    matrix = regraded(matrix)
    cascade = Study.of(matrix, 3).result("cascade")
    assert cascade.languages == {"en": len(matrix)}
    assert cascade.difference.value > 0.12
    assert cascade.calls < 2.5


def test_cascade_makes_one_call_when_more_would_not_help():
    assert Study.of(World(english=0.9, others=0.3).draw(4)[0]).result("cascade").calls == 1


def test_a_vote_for_a_languages_habitual_letter_counts_for_less():
    matrix = World(english=0.6, others=0.6, languages=2).draw(5)[0]
    matrix.letters[matrix.letters[:, 1] != matrix.key, 1] = 2
    matrix = regraded(matrix)
    cascade = map_of(matrix).cascade(matrix.vectors[0], 4)
    a, c = (cascade.plan.weights(it)[0, cascade.languages.index("ar")] for it in (0, 2))
    assert c < a / 2


def test_the_cascade_that_ask_steps_through_is_the_one_that_the_report_measures():
    matrix = replace(EXPERTS, expert=0.75, shared=0, missing=0.1).draw(6)[0]
    matrix.letters[::7, 0] = UNANSWERED
    matrix = regraded(matrix)
    language_map, study = map_of(matrix), Study.of(matrix)
    outcome, test = study.outcome("cascade"), study.held_out
    assert len(set(outcome.asked.sum(axis=1))) > 2
    for row in range(len(test)):
        given = {code: n for code, n in zip(test.languages, test.letters[row], strict=True) if n != MISSING}
        cascade, votes = language_map.cascade(test.vectors[row], 4, among=given), {}
        while code := cascade.step(votes)[0]:
            votes[code] = None if given[code] == UNANSWERED else LETTERS[given[code]]
        assert set(votes) == set(np.array(test.languages)[outcome.asked[row]])
        assert (cascade.step(votes)[1] == LETTERS[test.key[row]]) == outcome.right[row]


def test_the_subject_is_searched_in_work_that_grows_linearly(monkeypatch):
    class Counted(np.ndarray):
        products = 0

        def __matmul__(self, other):
            Counted.products += len(self) * other.shape[1]
            return np.asarray(self) @ other

    def products(groups):
        matrix, Counted.products = World(groups=groups).draw(0)[0], 0
        train, test = matrix.take(~matrix.test), matrix.vectors[matrix.test]
        subject = router.fit_subject(train, np.arange(len(train)))
        near = (test @ train.vectors.T).max(axis=1) >= subject.threshold
        assert np.array_equal(subject.holds(test.view(Counted)), near)
        return Counted.products

    monkeypatch.setattr(router, "SUBJECT_SAMPLE", 200)
    assert 5 < products(1000) / products(100) < 12
