"""The findings: gaps, breakdowns, consistency, calibration, and what makes a report stale."""

import json
import random
import textwrap
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.simulation import store_run
from lsk_tui.analysis.gaps import answers
from lsk_tui.analysis.gaps.answers import breakdown, by_language, calibration, consistency, with_source
from lsk_tui.events import finish
from lsk_tui.languages.codes import PAPER_LANGUAGES
from lsk_tui.records import Question, Wording
from lsk_tui.store import matrix as stored_matrix
from lsk_tui.workflows.data.importing import import_questions
from lsk_tui.workflows.translate import corrections
from tests.support.matrices import written


def matrix_of(correct, **changes):
    """Wrong answers are the second of four choices."""
    count, width = correct.shape
    blank = written(["A" * width] * count, languages=("en", *(f"l{number}" for number in range(1, width))))
    return replace(blank, **{"letters": (~correct).astype(np.int8), "correct": correct} | changes)


def gaps_of(correct, **changes):
    return answers.gaps(with_source(matrix_of(correct, **changes)))


def recorded(lsk, tmp_path, questions, answers, *options):
    for name, rows in (("questions", questions), ("answers", answers)):
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    lsk("import", "questions.jsonl", "--name", "quiz", *options)
    lsk("import-answers", "answers.jsonl", "--dataset", "quiz", "--model", "m")


def test_gaps_are_paired_and_their_parts_add_up():
    given = np.array([[0, 1], [0, -1], [0, -1], [0, 0], [1, 0], [1, -2], [1, -2], [0, 1]])
    cut_off = np.zeros(given.shape, bool)
    cut_off[[1, 3, 7], 1] = True  # with no answer, right all the same, and wrong
    (gap,) = gaps_of(given == 0, letters=given, cut_off=cut_off).values()
    assert (gap.questions, gap.value, gap.source_accuracy) == (6, -0.5, pytest.approx(5 / 6))
    assert (gap.wrong, gap.unanswered, gap.cut_off) == pytest.approx((0, -1 / 6, -2 / 6))


def test_equal_languages_are_rarely_called_weaker_and_intervals_cover():
    generator = np.random.default_rng(0)
    found = [gaps_of(generator.random((120, 9)) < 0.7).values() for _ in range(150)]
    assert np.mean([any(gap.standing in ("weaker", "stronger") for gap in it) for it in found]) <= 0.08
    assert 0.92 <= np.mean([gap.low <= 0 <= gap.high for it in found for gap in it]) <= 0.98


def test_a_small_group_does_not_lead_by_luck_but_a_real_one_does():
    generator = np.random.default_rng(1)
    topics = [f"t{row // 10}" for row in range(300)] + ["large"] * 100 + ["tiny"] * 2
    lucky = 0
    for _ in range(40):
        correct = generator.random((402, 3)) < [0.8, 0.7, 0.7]
        correct[-2:] = True, False, False
        found = breakdown(matrix_of(correct), topics, asked=False)
        lucky += any(group.stands_out for group in found.groups)
        assert (found.groups[-1].name, found.groups[-1].shrunk) == ("tiny", None)
    assert lucky <= 2
    correct[300:400, 1:] = generator.random((100, 2)) < 0.35
    worst = breakdown(matrix_of(correct), topics, asked=True).groups[0]
    assert (worst.name, worst.stands_out, list(worst.gaps)) == ("large", True, ["l1", "l2"])


def test_unrelated_languages_agree_by_chance_only_and_overconfidence_is_measured():
    generator = np.random.default_rng(2)
    correct = generator.random((4000, 3)) < 0.7
    given = np.where(correct, 0, generator.integers(1, 4, correct.shape))
    given[:, 2] = given[:, 0]
    confidence = np.tile([0.7, 0.9, np.nan], (4000, 1))
    found = matrix_of(given == 0, letters=given, confidence=confidence)
    kappas = {code: it.kappa for code, it in consistency(with_source(found)).items()}
    assert kappas == {"l1": pytest.approx(0, abs=0.04), "l2": 1}
    errors = {code: it.error for code, it in calibration(by_language(found)).items()}
    assert errors == pytest.approx({"en": 0, "l1": 0.2}, abs=0.02)


def test_sparse_short_answers_in_a_german_dataset_by_a_kept_column(lsk, tmp_path):
    questions = [
        {
            "id": f"q{n}",
            "question": f"Was isst man am Tag {n}?",
            "accepted": ["Brot"],
            "Cultural Label": "CS" if n % 2 else "[b]CA",
        }
        for n in range(60)
    ]
    answers = [{"id": f"q{n}", "language": "de", "answer": "Brot" if n < 30 else "Reis"} for n in range(60)]
    answers += [{"id": f"q{n}", "language": "es", "answer": "Brot" if n % 2 else ""} for n in range(30)]
    recorded(lsk, tmp_path, questions, answers, "--language", "de")
    record = json.loads(lsk("report", "quiz", "--findings", "--json").out)
    gap = record["gaps"]["es"]
    assert (list(gap), gap["value"], gap["questions"]) == (["value", "low", "high", "questions"], -0.5, 30)
    text = lsk("report", "quiz", "--findings", "--by", "Cultural Label").out
    assert "50.0% right in German" in text
    assert (
        "It is weaker in Spanish, by 50 points." in text
    )  # though both get half of their own questions right
    assert "worst on [b]CA questions (gap -100.0)" in text
    assert "Spanish replies that give no answer" in text
    assert "guessing" not in text.lower()
    assert "They have: cultural_label" in lsk("report", "quiz", "--by", "colour", code=1).err


@pytest.mark.parametrize(
    ("right", "warning"),
    [
        (4, "Accuracy is below chance (25.0%)"),
        # Alone, 36 of 100 would be above chance. As the best of eight languages it is not.
        (36, "Accuracy cannot be told from chance: the best language, English, gets 36.0% of all 100"),
        (60, None),
    ],
)
def test_every_output_gives_the_same_warning_of_chance(workspace, lsk, right, warning):
    rows = ["A" + "B" * 7] * right + ["B" * 8] * (100 - right)
    store_run(workspace, written(rows[:80], rows[80:], ("en", "ar", "de", "es", "fr", "hi", "ja", "zh")))
    record = json.loads(lsk("report", "simulated", "--json").out)
    assert record["at_chance"] == (right == 36)
    for text in (
        lsk("report", "simulated").out,
        lsk("report", "simulated", "--findings").out,
        record["verdict"],
    ):
        assert text.count("Accuracy is below") + text.count("Accuracy cannot") == bool(warning)
        assert warning is None or warning in text


def test_a_report_and_a_comparison_read_each_run_once(workspace, lsk, monkeypatch):
    for model in ("big", "small"):
        store_run(workspace, written(["AAB"] * 8, ["BAB"] * 2), model=model)
    reads, read = [], stored_matrix.read
    monkeypatch.setattr(
        stored_matrix, "read", lambda *args, **more: reads.append(args[1].id) or read(*args, **more)
    )
    lsk("report", "simulated", "--model", "big")
    assert reads == [1]
    lsk("compare")
    assert sorted(reads[1:]) == [1, 2]


def test_the_findings_skip_the_slow_parts_of_loading(workspace, lsk, monkeypatch):
    store_run(workspace, written(["AAB"] * 7 + ["A.B"], ["BAB"] * 2))
    for slow in (
        "workflows.results.matrix.embed",
        "workflows.results.matrix._rates",
        "analysis.matrix.place_in",
    ):
        monkeypatch.delattr(f"lsk_tui.{slow}")
    assert "80.0% right in English" in lsk("report", "simulated", "--findings").out


def test_one_language_is_a_few_lines_and_needs_no_embedder(lsk, tmp_path):
    questions = [
        {"id": n, "question": f"Where is {n}?", "choices": ["a", "b"], "answer": "A"} for n in range(12)
    ]
    recorded(lsk, tmp_path, questions, [{"id": n, "language": "en", "answer": "A"} for n in range(12)])
    lines = lsk("report", "quiz").out.splitlines()
    assert len(lines) == 3
    assert lines[1].startswith("The model gets 100.0% right in English")


def test_ready_made_translations_are_warned_of_and_a_correction_makes_the_report_stale(
    workspace, lsk, tmp_path
):
    german = {"de": Wording("Was geschah im Jahr 1815?", ("Krieg", "Frieden"))}
    question = Question("q", "What happened in the year 1918?", ("War", "Peace"), "B", translations=german)
    dataset = finish(import_questions(workspace, "quiz", [question], format="table")).dataset
    (tmp_path / "a.csv").write_text("id,language,answer\nq,en,B\nq,de,A\n")
    lsk("import-answers", "a.csv", "--dataset", "quiz", "--model", "m")
    (rates,) = json.loads(lsk("translations", "quiz", "--json").out)["rates"]
    assert (rates["flags"], rates["unusable"]) == ({"digits": 1}, 0)
    (entry,) = corrections.page(workspace, dataset, corrections.TranslationFilter(flagged=True))
    corrections.correct(workspace, entry.question, "de", german["de"])
    assert "stale" not in lsk("report", "quiz", "--findings").out
    corrections.correct(workspace, entry.question, "de", replace(german["de"], question="Was geschah 1918?"))
    assert (
        "stale: the translation has since changed for 1 answer in German"
        in lsk("report", "quiz", "--findings").out
    )


def test_models_are_compared_on_the_questions_that_they_share(workspace, lsk):
    store_run(workspace, written(["AAB"] * 20 + ["BBB"] * 16, ["BBB"] * 4), model="big")
    store_run(workspace, written(["ABB"] * 20 + ["B.B"] * 16, ["B.B"] * 4), model="small")
    table = json.loads(lsk("compare", "--json").out)["models"]["simulated"]
    assert (table["questions"], table["accuracy"]["1"]["de"]["value"]) == ({"en": 40, "de": 20, "fr": 40}, 1)
    differences = {it["language"]: (it["value"], it["adjusted_p"] < 0.05) for it in table["differences"]}
    assert differences == {None: (-0.2, True), "en": (0, False), "de": (-1, True), "fr": (0, False)}
    assert "big leads on simulated: it is ahead of small by 20.0 points" in lsk("compare").out


def test_the_first_screen_for_qwen(shared_data, lsk, tmp_path):
    folder = shared_data / "recorded" / "global-mmlu"
    rows = map(json.loads, (folder / "qwen2.5-32b.jsonl").read_text().splitlines())
    questions = map(json.loads, (folder / "questions.jsonl").read_text().splitlines())
    recorded(
        lsk, tmp_path, questions, ({key: row[key] for key in ("id", "language", "answer")} for row in rows)
    )
    screen = "\n".join(lsk("report", "quiz", "--findings").out.splitlines()[:16])
    assert "most in Swahili (40 points)." in screen
    assert "-5.6 (-9.2 to -2.1)  weaker" in screen


def test_the_first_screen_fits_24_lines_with_16_languages(lsk, tmp_path):
    chance, topics = random.Random(0), ["history", "geography", "science"]
    questions = [
        {"id": n, "question": f"Where is {n}?", "choices": ["a", "b"], "answer": "A", "topic": topics[n % 3]}
        for n in range(300)
    ]
    skills = {code: 0.95 - 0.02 * place for place, code in enumerate(PAPER_LANGUAGES)}
    answers = [
        {
            "id": n,
            "language": code,
            "answer": "AB"[chance.random() > skill - 0.2 * (n % 3 == 0 and code != "en")],
        }
        for n in range(300)
        for code, skill in skills.items()
    ]
    recorded(lsk, tmp_path, questions, answers)
    lines = lsk("report", "quiz", "--findings").out.splitlines()
    assert "Vietnamese" in "".join(lines) and lines[-1].startswith("Next:")
    assert (
        sum(max(1, len(textwrap.wrap(line, 80))) for line in lines) <= 22
    )  # the verdict on routing takes two
