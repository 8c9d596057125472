import pytest

from lsk_tui.languages import registry
from lsk_tui.languages.questions import question_language


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Which gas do plants absorb?", "en"),
        ("What is the most popular indoor sport in West Java?", "en"),
        ("Who founded Rio de Janeiro?", "en"),
        ("Los Angeles population", "en"),
        ('Translate "Wo ist der Bahnhof und wie komme ich dahin?"', "en"),
        ("What does 寿司 mean?", "en"),
        ("y = a + e", "en"),
        ("Δx / Δt", "en"),
        ("2 + 2", "en"),
        ("Wer schrieb Faust?", "de"),
        ("WER SCHRIEB FAUST?", "de"),
        ("Was ist das?", "de"),
        ("¿Quién escribió Hamlet?", "es"),
        ("Qui a écrit Candide ?", "fr"),
        ("Quem escreveu Os Lusíadas?", "pt"),
        ("Chi ha scritto Pinocchio?", "it"),
        ("Wat is de hoofdstad van Peru?", "nl"),
        ("Kto napisał Lalkę?", "pl"),
        ("Siapa presiden pertama Indonesia?", "id"),
        ("Ai viết Truyện Kiều?", "vi"),
        ("法国的首都？", "zh"),
        ("Pythonとは？", "ja"),
        ("Кто написал Hamlet?", "ru"),
        ("नेपालको राजधानी कुन हो?", "ne"),
        ("भारत की राजधानी क्या है?", "hi"),
        ("Хто написав Кобзар?", "uk"),
    ],
)
def test_short_questions(text, code):
    assert question_language(text) == code


@pytest.mark.parametrize("code", registry.codes())
def test_every_language_is_known_by_a_passage(code):
    assert question_language(registry.get(code).sample) == code


def test_the_usual_language_stands_until_there_is_evidence():
    assert [question_language(text, "de") for text in ("Goethe?", "Und in Peru?", "Why is that?")] == [
        "de",
        "de",
        "en",
    ]
