from collections import Counter
from pathlib import Path

import pytest

from lsk_tui.errors import LskError
from lsk_tui.records import LETTERS
from lsk_tui.workflows.data.managing import export_questions
from tests.support.question_files import load, record, stored, write

COUNTRIES = ("Viet Nam", "Côte d'Ivoire")


def claim(country, number, text, label):
    cells = dict.fromkeys(map(str, range(17)), "")
    return cells | {
        "0": country,
        "1": "food",
        "8": f"SourceFile {number} on {country}.",
        "9": text,
        "10": label,
    }


@pytest.fixture(autouse=True)
def files(isolated):
    sources = [(country, number) for country in COUNTRIES for number in range(60)]
    true = [claim(country, n, f"true|{country}|{n}", "True") for country, n in sources]
    false = [claim(country, n, f"false|{country}|{n} [NEG NORM] aside", "False") for country, n in sources]
    write("pos.csv", [*true, claim("Chad", 0, "true|Chad|0", "True"), claim("Chad", 1, "", "True")])
    write("neg.csv", false)
    Path("neg.csv").write_text(Path("neg.csv").read_text("utf-8").rstrip() + ",an 18th cell\n", "utf-8")


def test_each_question_has_one_true_and_three_false_claims_of_its_country(workspace):
    summary = load(workspace, "pos.csv", "neg.csv")
    assert (summary.dataset.format, summary.added) == ("culture-atlas", 120)
    assert "Left out 1 true claim with too few false ones about the same country." in summary.lines()
    for question in stored(workspace).values():
        truths, countries, sources = zip(*(choice.split("|") for choice in question.choices), strict=True)
        assert question.question == f"Which of the following is true about {question.country}?"
        assert [LETTERS[n] for n, truth in enumerate(truths) if truth == "true"] == [question.answer]
        assert set(countries) == {question.country}
        assert len({int(source) for source in sources}) == 4


def test_countries_are_on_both_sides_and_sentences_never_and_keys_are_balanced(workspace):
    load(workspace, "pos.csv", "neg.csv")
    sentences = {}
    for split in ("train", "test"):
        part = [question for question in stored(workspace).values() if question.split == split]
        keys = Counter(question.answer for question in part)
        assert {question.country for question in part} == set(COUNTRIES)
        assert len(keys) == 4 and max(keys.values()) - min(keys.values()) <= 1
        sentences[split] = {choice.partition("|")[2] for question in part for choice in question.choices}
    assert not sentences["train"] & sentences["test"]


def test_only_the_seed_changes_the_questions(workspace):
    load(workspace, "pos.csv", "neg.csv")
    assert load(workspace, "neg.csv", "pos.csv").known == 120
    load(workspace, "pos.csv", "neg.csv", name="other", seed=1)
    assert stored(workspace, "other") != stored(workspace)


def test_an_export_keeps_its_split_though_texts_are_on_both_sides(workspace):
    load(workspace, "pos.csv", "neg.csv")
    export_questions(workspace, "quiz", None, Path("out.csv"))
    assert load(workspace, "out.csv", name="copy", seed=5).dataset.format == "culture-atlas"
    assert stored(workspace, "copy") == stored(workspace)


def test_it_needs_both_files_and_a_dataset_of_its_own(workspace):
    with pytest.raises(LskError, match="true and of false claims together"):
        load(workspace, "pos.csv")
    with pytest.raises(LskError, match="under its own --name"):
        load(workspace, "pos.csv", "neg.csv", write("own.jsonl", [record(1)]))
