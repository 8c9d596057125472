"""Which answer a reply gives, and which choices the model is shown."""

import pytest

from lsk_tui.inference.prompting import HIDDEN, keys_are_uneven, layout_for, read
from lsk_tui.languages import registry
from lsk_tui.records import Wording

CITIES = Wording("?", ("Bangui", "Lomé", "Dakar", "Accra"))
FOR_D = {"A": 0.1, "B": 0.1, "C": 0.1, "D": 0.7}


@pytest.mark.parametrize(
    ("code", "text", "letter"),
    [
        ("es", "Es la capital.\n\nRespuesta: Bangui", "A"),
        ("es", " Bangui", "A"),
        ("de", "Dort liegt sie. Antwort: C.", "C"),
        ("en", "It is on the coast.\nSo the answer is **B**.", "B"),
        ("en", "It is inland.\nAnswer: Bangui or Dakar", "D"),
        ("en", "It is inland.\nAnswer: Nairobi", "D"),
        ("en", "The answer is B, some say.\nBut let me look at the map of", "D"),
        ("en", "A. Bangui is inland.\nB. Lomé is on the coast.", "D"),
    ],
)
def test_an_answer_line_that_names_one_choice_beats_the_logits(code, text, letter):
    assert read(text, FOR_D, CITIES, code).letter == letter


def test_letters_are_read_in_the_order_shown():
    assert read("Answer: A", FOR_D, CITIES, "en", "CADB").letter == "C"
    assert read("Answer: Bangui", FOR_D, CITIES, "en", "CADB").letter == "A"
    reading = read("", FOR_D, CITIES, "en", "CADB")
    assert (reading.letter, reading.probability) == ("B", 0.7)


def test_without_a_list_only_a_choices_text_is_an_answer():
    assert read("Hm.\nAnswer: **dakar**.", FOR_D, CITIES, "en", HIDDEN).letter == "C"
    assert read("Hm.\nAnswer: A", FOR_D, CITIES, "en", HIDDEN).letter == "D"


@pytest.mark.parametrize(
    ("code", "choice"),
    [
        *(("en", it) for it in ("All of the above", "none of these", "Both A and B", "(a) and (c)", "A & B")),
        *(("en", it) for it in ("A, B, and C", "Neither", "Both are true", "Only B", "Options 1 and 2")),
        *(
            ("en", it)
            for it in ("The first two", "Same as option A", "a or b", "All the above.", "A but not B")
        ),
        ("de", "Alle oben genannten"),
        ("de", "A und B"),
        ("es", "Ninguna de las anteriores"),
        ("ja", "上記のすべて"),
        ("zh", "A和B"),
    ],
)
def test_choices_that_refer_to_others_are_listed_as_given(code, choice):
    assert layout_for(Wording("Why?", ("x", "y", "z", choice)), code, "text", seed=0) is None


@pytest.mark.parametrize(
    "choice",
    [
        "a cat and a dog",
        "Henry II",
        "1,5",
        "1/2",
        "1,000",
        "Vitamin C",
        "above the clouds",
        "Washington, D.C.",
        "take care of them",
    ],
)
def test_ordinary_choices_need_no_list(choice):
    assert layout_for(Wording("What is it?", ("x", "y", "z", choice)), "en", "text") == HIDDEN


@pytest.mark.parametrize(
    "question",
    [
        "Which is NOT a mammal?",
        "Which of the following is not a prime?",
        "All of these are metals except",
        "Which of these planets is the largest?",
    ],
)
def test_a_question_that_compares_its_choices_is_listed_but_may_be_reordered(question):
    assert sorted(layout_for(Wording(question, ("x", "y", "z")), "en", "text", seed=0)) == ["A", "B", "C"]


@pytest.mark.parametrize(
    ("code", "choices"),
    [
        ("en", "A|B|C|D"),
        ("en", "(a)|(b)|(c)"),
        ("en", "[1]|[2]|[3]"),
        ("en", "I|II|III|IV"),
        ("en", "AB|AC|BD"),
        ("en", "A. Rome|B. Oslo|C. Bern"),
        ("en", "Rome|Oslo|A + B"),
        ("en", "Rome|Oslo|1 and 2"),
        ("en", "Rome|Oslo|i & iii"),
        ("en", "Rome|Oslo|II only"),
        ("de", "Rom|Oslo|Sowohl A als auch B"),
        ("de", "Rom|Oslo|Weder 1 noch 2"),
        ("zh", "Ａ|Ｂ|Ｃ"),
        ("zh", "①②|①③|②③"),
        ("zh", "罗马|奥斯陆|甲和乙都对"),
        ("ko", "ㄱ|ㄴ|ㄱ, ㄴ"),
        ("ar", "روما|أوسلو|١ و ٢"),
        ("hi", "रोम|ओस्लो|१ और २ दोनों"),
    ],
)
def test_choices_that_are_labels_are_listed_as_given(code, choices):
    assert layout_for(Wording("Which?", tuple(choices.split("|"))), code, "text", seed=0) is None


@pytest.mark.parametrize("code", registry.codes())
def test_each_languages_own_labels_and_conjunctions_are_recognised(code):
    language = registry.get(code)
    own = {letters: glyph for glyph, letters in reversed(language.letters.items())}
    for first, second in ((own.get("A", "A"), own.get("B", "B")), ("1", "2"), ("I", "II")):
        both = f"{first} {language.words['conjunction'][-1]} {second}"
        for wording in (
            Wording("?", ("x", "y", both)),
            Wording("?", (f"({first})", f"({second})")),
            Wording(f"? {first}) x {second}) y", ("x", "y")),
        ):
            assert layout_for(wording, code, "text", seed=0) is None, wording


@pytest.mark.parametrize(
    "question",
    [
        "Which is a city?\n1. Rome\n2. Mars",
        "Which is a city?\n1 Rome\n2 Mars",
        "Which is even? A: 3, B: 4",
        "哪个是城市？A.罗马B.火星",
        "哪个是城市？①罗马②火星",
    ],
)
def test_a_question_with_a_list_of_its_own_is_shown_as_given(question):
    assert layout_for(Wording(question, ("1", "2")), "en", "text", seed=0) is None


@pytest.mark.parametrize("question", ["What is 1 + 2?", "If f(1) is 1.5 and f(2) is 2.5, what is f(4)?"])
@pytest.mark.parametrize("choices", ["3|4|5|6", "1|2|3|4", "1.5|2.5|-1|1/2"])
def test_plain_numbers_are_scored_by_text(question, choices):
    assert layout_for(Wording(question, tuple(choices.split("|"))), "en", "text") == HIDDEN


@pytest.mark.parametrize("twins", [("polish", "Polish"), ("CO", "Co"), ("ılık", "ilık"), ("Rom", "Rom")])
def test_choices_that_differ_only_in_case_are_listed_also_in_a_translation(twins):
    assert layout_for(Wording("?", twins), "en", "text") is None
    assert layout_for(Wording("?", ("x", "y")), "en", "text", asked=Wording("?", twins)) is None


def test_keys_are_uneven_only_beyond_chance_and_in_any_part():
    def counts(topic, *numbers):
        return [(topic, None, 4, key, number) for key, number in zip("ABCD", numbers, strict=True) if number]

    assert not keys_are_uneven(counts(None, 5, 2, 3, 2))
    assert not keys_are_uneven(counts(None, 3222, 3462, 3582, 3776))
    assert keys_are_uneven(counts(None, 6, 0, 0, 0))
    assert keys_are_uneven(counts(None, 130, 130, 130, 10))
    assert keys_are_uneven(counts("art", 50, 50, 0, 0) + counts("law", 0, 0, 50, 50))
    assert not keys_are_uneven([(None, None, 2, key, 500) for key in "AB"] + counts(None, 50, 50, 50, 50))
