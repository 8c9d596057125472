import pytest

from lsk_tui.languages import registry
from lsk_tui.translation import checks, segments
from lsk_tui.translation.checks import Outputs

LONG = "The family went to the market early in the morning and bought fish for the festival."


@pytest.mark.parametrize(
    ("original", "text", "language", "flags"),
    [
        ("blue", " . ", "es", "empty"),
        (LONG, "Die Familie", "de", "cut-off"),
        ("blue", "azul azul azul", "es", "repetition"),
        ("blue", "azul azul", "es", "repetition"),
        ("blue", "蓝色蓝色蓝色", "zh", "repetition"),
        ("Breakfast", "Kahvaltı Kahvaltı", "tr", "repetition"),
        ("drink", "İçecek içecek", "tr", "repetition"),
        ("family", "aile aile", "tr", "repetition"),
        ("tea", "Tee, Tee.", "de", "repetition"),
        ("rice", "Reis-Reis", "de", "repetition"),
        ("rice", "ReisReis", "de", "repetition"),
        ("rice", "米饭米饭", "zh", "repetition"),
        ("rice", "米饭 米饭", "zh", "repetition"),
        ("rice", "ご飯ご飯", "ja", "repetition"),
        ("rice", "밥 밥", "ko", "repetition"),
        ("rice", "ข้าวข้าว", "th", "repetition"),
        ("rice", "चावल चावल", "hi", "repetition"),
        ("the cat and the dog", "mèo và chó mèo và chó", "vi", "repetition"),
        ("-5 degrees", "5 Grad", "de", "sign"),
        ("It is −3.5 °C.", "气温是3.5°C。", "zh", "sign"),
        ("from -5 to 5", "von 5 bis 5", "de", "sign"),
        ("a loss of -$20", "ein Verlust von 20 $", "de", "sign"),
        ("What is 7 - 3?", "Was ist 7 3?", "de", "sign"),
        ("5 degrees", "-5 Grad", "de", "sign"),
        ("Both A and B", "Sowohl A als auch C", "de", "labels"),
        ("Both A and B", "И А, и Б", "ru", "labels"),
        ("Both A and B", "两者都是", "zh", "labels"),
        ("A and B", "A, B und C", "de", "labels"),
        ("(a) and (c)", "(a) y (b)", "es", "labels"),
        ("I and III", "Ich und III", "de", "labels"),
        ("I, II, and III", "I, II und II", "de", "labels"),
        ("Statements I and II are true", "Aussagen eins und zwei stimmen", "de", "labels"),
        ("I only", "Nur ich", "de", "labels"),
        (
            "Which hold?\nI. Ice melts.\nII. Oil burns.",
            "Was gilt?\nIch. Eis taut.\nII. Öl brennt.",
            "de",
            "labels",
        ),
        ("He was late.", "Er war zu spät, zu spät, zu spät.", "de", "repetition"),
        ("in Ethiopia", "in ?? thiopien", "de", "garbled"),
        ("Monday", "01.30", "de", "digits"),
        ("rice", "рис", "hi", "wrong-script"),
        ("rice", "米饭", "de", "wrong-script"),
        ("What do people eat?", "Chto edyat lyudi?", "ru", "wrong-script"),
        ("What do people eat?", "What do people eat?", "de", "untranslated"),
        (
            "Tom ran. What will he do with the ball?",
            "Tom rannte. What will he do with the ball?",
            "de",
            "untranslated",
        ),
        ("He was born in 1984.", "Er wurde 1948 geboren.", "de", "digits"),
        ("He was born in 1984.", "Er wurde damals geboren.", "de", "digits"),
        ("1.5 litres", "15 Liter", "de", "digits"),
        ("0.5 litres", "5 Liter", "de", "digits"),
        ("3 days", "4 Tage", "de", "digits"),
        ("5 million people", "50 Millionen Menschen", "de", "digits"),
        ("at 3 pm", "um 16 Uhr", "de", "digits"),
        ("The sky is ____.", "Der Himmel ist.", "de", "blank"),
        ("Solve $x^2 = y$ now.", "Löse jetzt $x 2 = y$.", "de", "formula"),
        ("the 20th century", "le XXe siècle", "fr", "number-form"),
        ("3 days", "drei Tage", "de", "number-form"),
        ("kimchi", "kimchi", "hi", "kept"),
        ("Lionel Messi", "Lionel Messi", "th", "kept"),
        ("fish and chips with peas", "fish and chips with peas", "de", "kept"),
    ],
)
def test_a_fault_gets_its_flag(original, text, language, flags):
    assert checks.check(original, text, "en", language) == (flags,)


@pytest.mark.parametrize(
    ("original", "text", "language"),
    [
        ("Lionel Messi", "Lionel Messi", "de"),
        ("kimchi", "kimchi", "de"),
        ("The Lord of the Rings", "The Lord of the Rings", "fr"),
        ('Who said "that is the way it is"?', 'Wer sagte "that is the way it is"?', "de"),
        (LONG, "一家人清早去市场买了过节用的鱼。", "zh"),
        ("What is DNA?", "DNAとは何ですか？", "ja"),
        ("coffee", "コーヒー", "ja"),
        ("slowly", "धीरे धीरे", "hi"),
        ("slowly", "yavaş yavaş", "tr"),
        ("butterfly", "kupu-kupu", "id"),
        ("mother", "妈妈", "zh"),
        ("couscous", "クスクス", "ja"),
        ("candy", "Bonbon", "de"),
        ("eleven", "11", "de"),
        ("-5 degrees", "−5 Grad", "de"),
        ("-5 degrees", "零下5度", "zh"),
        ("It is -5 degrees.", "气温是-5度。", "zh"),
        ("minus 5 degrees", "-5 Grad", "de"),
        ("5-10 years", "5 bis 10 Jahre", "de"),
        ("5 to 10 years", "5-10 Jahre", "de"),
        ("COVID-19 cases", "Fälle von COVID 19", "de"),
        ("Both A and B", "Ａ和Ｂ都是", "zh"),
        ("Both A and B", "Tanto A como B", "es"),
        ("I and III", "I i III", "pl"),
        ("I and III", "ⅠとⅢ", "ja"),
        ("World War I and II", "Erster und Zweiter Weltkrieg", "de"),
        ("vitamins A, B and C", "витамины А, В и С", "ru"),
        ("Charles I and II", "查理一世和二世", "zh"),
        ("I think I can", "Ich glaube, ich kann es", "de"),
        ("A dog", "Ein Hund", "de"),
        ("In 1984", "১৯৮৪ সালে", "bn"),
        ("In 1984", "في عام ١٩٨٤", "ar"),
        ("1,500.25 euros", "1.500,25 Euro", "de"),
        ("5,000,000 people", "5 000 000 personnes", "fr"),
        ("5 million people", "500万人", "zh"),
        ("50,000 won", "5만 원", "ko"),
        ("at 3 pm", "um 15:00 Uhr", "de"),
        ("at 7:30", "um 7.30 Uhr", "de"),
        ("two", "2", "ja"),
        ("1.90 dollars", "1.9美元", "zh"),
        ("in the 1980s", "dans les années 80", "fr"),
        ("The sky is", "天空是____", "zh"),
        ("March", "3月", "ja"),
        ("very very very good", "sehr sehr sehr gut", "de"),
        ("It costs $5 or $10.", "Es kostet 5 $ oder 10 $.", "de"),
        ("The sky is ____.", "ท้องฟ้าเป็นสี ____", "th"),
    ],
)
def test_a_good_translation_gets_none(original, text, language):
    assert checks.check(original, text, "en", language) == ()


@pytest.mark.parametrize("code", registry.codes()[1:])
def test_each_languages_sample_passes_in_both_directions(code):
    english, other = registry.get("en").sample, registry.get(code).sample
    assert checks.check(english, other, "en", code) == ()
    assert checks.check(other, english, code, "en") == ()


def test_marks_leave_a_wording_usable():
    assert checks.usable(["kept", "number-form"])
    assert not checks.usable(["kept", "digits"])


def test_synonyms_in_a_large_dataset_are_no_stock_phrase():
    outputs = Outputs()
    for word in ("angry", "mad", "upset", "furious", "irate", "enraged"):
        outputs.add(word, "wütend")
    assert outputs.flags("angry", "Wütend.") == ("stock-phrase",)
    for number in range(1000):
        outputs.add(f"word {number}", f"Wort {number}")
    assert outputs.flags("angry", "wütend") == ("shared",)


def test_only_choices_that_differed_can_merge():
    assert checks.merged(["sofa", "bed", "couch"], ["Sofa", "Bett", "sofa."]) == {0, 2}
    assert checks.merged(["bed", "bed"], ["Bett", "Bett"]) == set()
    assert checks.merged(["Co", "CO"], ["Co", "Co"]) == {0, 1}
    assert checks.merged(["Co", "CO"], ["Co", "CO"]) == set()


@pytest.mark.parametrize(
    "text",
    [
        "007",
        "1/2",
        "5,000,000",
        "2024-03-01",
        "12:30",
        "-4.5%",
        "$x_{ij} + y$",
        "E = mc^2",
        "2 sqrt(3)",
        "H2SO4",
        "10 kg",
        "____",
    ],
)
def test_text_without_words_is_verbatim(text):
    assert segments.is_verbatim(text)


@pytest.mark.parametrize("text", ["None", "no", "sin", "5 days", "May 5", "3 or 4", "茶", "1st", "I and II"])
def test_words_are_not(text):
    assert not segments.is_verbatim(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Dr. Lee paid 3.50 in the U.S. Army. Why?\nSay.",
            ["Dr. Lee paid 3.50 in the U.S. Army.", "Why?", "Say."],
        ),
        ("Tom turned 18. He left.", ["Tom turned 18.", "He left."]),
        ("1. Mix well. 2. Bake.", ["1. Mix well.", "2. Bake."]),
        ("What is the capital\nof France?", ["What is the capital of France?"]),
        ("What is the capital of\r\nFrance? Say.", ["What is the capital of France?", "Say."]),
        (
            "Tom left. He moved to Northern\nIreland in\n1990.",
            ["Tom left.", "He moved to Northern Ireland in 1990."],
        ),
        ("下列哪一个城市是\n法国的首都？", ["下列哪一个城市是法国的首都？"]),
        ("Read the text below\nThe cat sat.", ["Read the text below", "The cat sat."]),
        ("Pick one\na) red wine\nb) tea", ["Pick one", "a) red wine", "b) tea"]),
        ("apples\npears", ["apples", "pears"]),
        ("x = 1\nprint(x)", ["x = 1", "print(x)"]),
        ("a heading\n\nand a text.", ["a heading", "and a text."]),
        ("他来了。你呢？", ["他来了。", "你呢？"]),
        ("वह आया। क्यों?", ["वह आया।", "क्यों?"]),
    ],
)
def test_sentences(text, expected):
    assert [sentence for sentence, _ in segments.sentences(text)] == expected


def test_an_endless_sentence_is_cut_at_commas_and_loses_nothing():
    text = ", ".join(f"item number {number}" for number in range(100))
    pieces = segments.sentences(text)
    assert "".join(piece + gap for piece, gap in pieces) == text
    assert all(piece.endswith(",") and len(piece) <= segments.MAX_SENTENCE for piece, _ in pieces[:-1])
    assert len(pieces) == 4


@pytest.mark.parametrize(
    ("originals", "choices", "left"),
    [
        (("strawberry", "apple"), ("Erdbeere", "Apfel"), False),
        (("strawberry", "apple"), ("Strawberry", "Apfel"), True),
        (("Strawberry", "Apple", "Pear"), ("Strawberry", "Apfel", "Birne"), True),
        (("Washington", "Shakespeare"), ("Washington", "Shakespeare"), False),
        (("New York", "the countryside"), ("New York", "das Land"), False),
        (("schnitzel", "bread"), ("Schnitzel", "Brot"), False),
        (("10 kg", "nothing"), ("10 kg", "nichts"), False),
    ],
)
def test_an_ordinary_word_that_was_left_is_told_from_a_name(originals, choices, left):
    assert checks.words_left(originals, choices, "en", "de") is left
