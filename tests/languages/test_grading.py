import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lsk_tui.languages import registry
from lsk_tui.languages.grading import matching_answer, same_answer


def cases(text):
    """Lines of `language | stated | accepted; accepted | question`, the last optional."""
    rows = [[cell.strip() for cell in f"{line}|".split("|")] for line in text.strip().splitlines()]
    return [(row[0], row[1].replace("⏎", "\n"), row[2].split("; "), row[3]) for row in rows]


RIGHT = """
en | **PARIS**. | Paris
en | It is probably in Paris, France. | Paris
en | Paris, the capital of France, on the Seine | Paris | Which city of France has the Louvre?
en | Dumplings | dumpling
en | moon cakes | mooncake
en | Beatles | The Beatles
en | Football | football (soccer)
en | Tsinghua. | Tsinghua University | Which university is the best known?
en | fish and chips | fish & chips
en | Blue, red and white | red, white and blue
en | Tea or coffee | tea; coffee
en | Not Lyon, but Paris. | Paris
en | No, it's Paris | Paris
en | I am not sure but I think Paris | Paris
en | Paris, not Lyon or Nice | Paris
en | The one that is not a planet is Pluto | Pluto | Which is not a planet?
en | no gifts | no gift
en | Agra, Uttar Pradesh, India | India
en | He was an Indian poet, writer and critic. | India
en | The USA | United States
en | The U.S. | United States
en | J.K. Rowling | J. K. Rowling
en | St. Petersburg | St Petersburg
en | IT | it
en | Vitamin A | vitamin A
en | China | China | Where is the Great Wall of China?
en | The Great Wall of China is in China. | China | Where is the Great Wall of China?
en | Paris is larger than Lyon. | Paris | Which is larger, Paris or Lyon?
en | They study in schools. | school | Where do high school students study?
en | Buses | bus
en | Six. | 6
en | 6 years | six
en | one hundred and twenty-six | 126
en | two thousand five hundred | 2,500
en | About 1000.0 | 1,000
en | 8 pm | 20:00
en | At 8:00 | 08:00
en | the third | 3rd
en | 5-6 | 5; 6
en | 1939–1945 | 1939-1945
en | Berlin fell in May 1945, after 6 years | 1945
de | In Muenchen | München
de | STRASSE | Straße
de | Äpfel | Apfel
de | zweihundertsechs | 206
de | 3,50 Euro | 3.5
de | Germany | Deutschland
de | Apples | Apfel; apple
es | El jamon | jamón
es | Las tortillas de patata | tortilla de patatas
es | dieciséis | 16
fr | C'est l'Inde | Inde
fr | quatre-vingt-dix | 90
fr | Un | 1
fr | L'or | or
pt | Fica no Brasil | Brasil
pl | W Warszawie | Warszawa
tr | İSTANBUL'da | istanbul
tr | Ispartada | Isparta
ru | В Москве | Москва
ru | Это французский писатель | Франция
uk | У Полтаві | Полтава
uk | Він індійський актор | Індія
el | Στην ΑΘΗΝΑ | Αθήνα
ar | بالقهوة | قهوة
ar | ٦ | 6
ar | الأرُزّ | ارز
fa | ۱۶ سال | 16
fa | كباب | کباب
he | בירושלים | ירושלים
hi | छह | 6
bn | ঢাকায় | ঢাকা
bn | ছয় | ৬
ne | काठमाडौंबाट | काठमाडौं
id | Makanannya rendang | rendang
vi | pho bo | phở bò
vi | Phở bò | pho bo
zh | 答案是饺子。 | 饺子
zh | 餃子 | 饺子
zh | 十六岁 | 16
zh | 两百 | 200
zh | 4减11是-7 | -7 | 4减11是多少？
zh | 一般是六个小时 | 6 | 每天几个小时？
zh | 不是上海，而是北京 | 北京
ja | スシです | すし
ja | 日本から来ました | 日本
ko | 서울입니다 | 서울
ko | 김치 찌개를 먹습니다 | 김치찌개
ko | 여섯 살 | 6
th | อยู่ในกรุงเทพ | กรุงเทพ
th | ญี่ปุ่น | ประเทศญี่ปุ่น
am | አዲስ አበባ። | አዲስ አበባ
en | Austin, Texas, USA | Austin
en | No, it is not | no
en | CO₂ | CO2
en | Vitamin B-12 | vitamin B12
en | dog | A dog
en | In A major | A major
en | Apollo eleven | Apollo 11
en | Marie Curie and her husband found it in Paris | Marie Curie
"""

WRONG = """
en | | Paris
en | Parisian | Pari
en | Indiana | India
en | Nigeria | Niger
en | Papua New Guinea | Guinea
en | South Sudan | Sudan
en | Vitamin C | vitamin A
en | It is medicine | it
en | C++ | C
en | Real Sociedad | Real Madrid | Which club from Madrid has won most?
en | 16 | 6
en | sixteen | 6
en | twenty-six | 6
en | six hundred | 6
en | 6.5 | 6
en | 6,000 | 6
en | -6 | 6
en | 18:30 | 8:30
en | 8:30 | 8
en | One of the answers is seven | 1
en | 5 or 6 | 6
en | 5, 6 | 6
en | 5-7 years | 5
en | between 5 and 7 | 7
en | Paris or London | Paris
en | Either London or maybe Paris. | Paris
en | Paris (or London) | Paris
en | Paris/London | Paris
en | Paris? London? Rome? | Paris
en | The Louvre, the Prado, the Tate | Louvre
en | Let us say Canada | United States
en | Red, white and green | red, white and blue
en | Paris, London, Rome | Paris
en | Paris; London; Rome | London
en | It could be London, Rome, Berlin and Paris | Paris
en | 1. London⏎2. Paris⏎3. Rome | Paris
en | 1. London⏎2. Paris⏎3. Rome | 2
en | China, India | India
en | India China Japan France | India
en | Not Paris | Paris
en | It isn't in Paris. | Paris
en | It is definitely not the city of Paris, but Lyon | Paris
en | Neither Rome nor Paris | Paris
en | Paris is wrong | Paris
en | Lyon is larger than Paris. | Paris | Which is larger, Paris or Lyon?
en | Which is larger, Paris or Lyon? | Paris | Which is larger, Paris or Lyon?
en | The most popular tea is oolong. | tea | What is the most popular tea?
en | The Great Wall of China is in Japan. | China | Where is the Great Wall of China?
en | Mexico's capital is Puebla. | Mexico | What is the capital of Mexico?
en | The Great Wall of China | China | Where is the Great Wall of China?
en | University | Tsinghua University | Which university is the best known?
de | Nicht Berlin, sondern Bonn | Berlin
de | Berlin oder Bonn | Berlin
de | sechzehn | 6
de | Das ist ein großes Rätsel | 1
es | No es Madrid | Madrid
es | treinta y seis | 6
fr | Ce n'est pas Paris | Paris
fr | dix-sept | 7
ru | Не Москва | Москва
ru | двадцать шесть | 6
tr | Ankara değil | Ankara
ar | ليس القاهرة | القاهرة
ar | الشاي والقهوة والحليب | القهوة
ar | ستة عشر | 6
hi | दिल्ली नहीं | दिल्ली
hi | दाल | दल
vi | bơ | bò
zh | 印度尼西亚 | 印度
zh | 十六 | 6
zh | 一般是六个 | 1
zh | 不是北京 | 北京
zh | 北京或上海 | 北京
zh | 北京、上海、广州 | 北京
ja | インドネシア | インド
ja | 東京ではありません | 東京
ja | 東京か大阪です | 東京
ko | 서울이 아닙니다 | 서울
ko | 서울이나 부산 | 서울
th | ไม่ใช่กรุงเทพ | กรุงเทพ
th | สิบหก | 6
en | E major | A major
en | F sharp minor | A minor
es | O negativo | A negativo
de | G-Dur | A-Dur
en | CO2 | CO
en | H2O2 | H2O
en | I have no idea | no
en | Paris and Lyon | Paris
en | Apollo 13 | Apollo 11
en | 12 | 12 Monkeys
"""


@pytest.mark.parametrize(("language", "stated", "accepted", "question"), cases(RIGHT))
def test_right(language, stated, accepted, question):
    for form in ("NFC", "NFD"):
        assert matching_answer(unicodedata.normalize(form, stated), accepted, question, language) in accepted


@pytest.mark.parametrize(("language", "stated", "accepted", "question"), cases(WRONG))
def test_wrong(language, stated, accepted, question):
    assert matching_answer(stated, accepted, question, language) is None


def test_the_fullest_accepted_answer_is_named():
    assert matching_answer("Mostly green tea.", ["tea", "green tea", "coffee"], "", "en") == "green tea"


def test_votes():
    assert same_answer("The dumplings.", "dumpling", "en")
    assert same_answer("sechs", "6", "de")
    assert not same_answer("green tea", "tea", "en")
    assert not same_answer("not tea", "tea", "en")
    assert not same_answer("", "", "en")


@pytest.mark.parametrize("code", registry.codes())
def test_every_language_has_its_denial_and_its_or(code):
    words = registry.get(code).grading
    denial = f"{words['not'][0]} Xylo" if "not" in words else f"Xylo {words['not-after'][0]}"
    assert matching_answer("Zork Xylo", ["Xylo"], "", code)
    assert not matching_answer(denial, ["Xylo"], "", code)
    assert not matching_answer(f"Xylo {words['or'][0]} Zork", ["Xylo"], "", code)


TEXTS = st.text("ab 0169²٣.,:-/()\n'十两の่เ") | st.text(max_size=12)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(TEXTS, TEXTS, TEXTS, st.sampled_from(["en", "zh", "ar", "qqq"]))
def test_any_text_gets_a_grade(stated, accepted, question, language):
    assert matching_answer(stated, [accepted], question, language) in (None, accepted)
