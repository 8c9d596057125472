import pytest

from lsk_tui.languages.countries import language_for, local_language, place_name
from lsk_tui.languages.places import place_in, place_of

FOUND = {
    "What is a common snack in Spain?": "ES",
    "what do kids eat in north korea": "KP",
    "What is Spain's national dish?": "ES",
    "What is a typical Spanish breakfast?": "ES",
    "What is eaten in Spanish schools?": "ES",
    "When do Algerians eat lunch?": "DZ",
    "Which Chinese dish is most popular in Mexico?": "MX",
    "What is grown in Assam, India?": "IN-AS",
    "What is drunk in Northern Nigeria?": "NG-NORTH",
    "Which sport is popular in the U.S.?": "US",
    "What is the capital of Jordan?": "JO",
    "What is drunk in Cote d'Ivoire?": "CI",
    "what is drunk in china?": "CN",
    "Which French cheese is blue?": "FR",
    "Who lives in Papua New Guinea?": "PG",
    "How do you say cat in Spanish?": None,
    "What is the Spanish word for cat?": None,
    "Why do children learn Spanish early?": None,
    "Translate this into German, please.": None,
    "Is Spain larger than France?": None,
    "How long is a turkey roasted for us?": None,
    "What will Jordan want to do next?": None,
    "What is eaten in New Mexico or Latin America?": None,
    "What do guinea pigs eat?": None,
    "": None,
}


def test_places_in_english_text():
    assert {text: place_in(text) for text in FOUND} == FOUND


@pytest.mark.parametrize(
    ("language", "text", "place"),
    [
        ("de", "Wie heißt die Hauptstadt Spaniens?", "ES"),
        ("de", "Was isst man in Österreich?", "AT"),
        ("de", "Wie heißt Katze auf Spanisch?", None),
        ("ru", "Что едят в Испании?", "ES"),
        ("zh", "在印度尼西亚人们吃什么？", "ID"),
        ("ko", "스페인에서 무엇을 먹나요?", "ES"),
        ("ko", "프랑스의 대표적인 도시는 어디입니까?", "FR"),  # "인 도" is not India
        ("ko", "남아프리카 공화국의 수도는?", "ZA"),
        ("zh", "其中、国家最多的是哪个洲？", None),
        ("zh", "刚果（金）的首都是哪里？", "CD"),
        ("hi", "भारत में क्या खाते हैं?", "IN"),
        ("ar", "ما هي الفاكهة الأكثر شعبية في الجزائر؟", "DZ"),
        ("ar", "ماذا يأكل الجزائريون؟", "DZ"),
        ("th", "คนในประเทศญี่ปุ่นกินอะไร", "JP"),
        ("th", "ฟูจิโกะมาจากประเทศใด", None),
    ],
)
def test_names_in_other_languages(language, text, place):
    assert place_in(text, language) == place


def test_the_country_field_comes_before_the_text():
    assert place_of("South_Korea", "What is eaten in Spain?") == "KR"
    assert place_of("Atlantis", "What is eaten in Spain?") == "ES"


def test_a_place_has_its_own_language_where_the_paper_gives_another():
    own = {"ET": "am", "DZ": "ar", "GR": "el", "IR": "fa", "NG-NORTH": "ha", "US": "en", "CN": "zh"}
    assert {place: local_language(place) for place in own} == own
    assert language_for("ET", "blend", ("en", "ar")) == "ar"
    assert language_for("ET", "blend", ("en", "ar", "am")) == "am"
    assert place_name("ID-JB") == "West Java"
