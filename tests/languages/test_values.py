"""Numbers, quantities, dates and times are graded by their values, alike in every language."""

import datetime
import random
from decimal import Decimal

import pytest
from babel.dates import format_date, format_time
from babel.numbers import format_compact_decimal, format_decimal
from babel.units import format_unit

from lsk_tui.languages import numbers, registry
from lsk_tui.languages.grading import matching_answer
from lsk_tui.languages.parsing.answers import short_answer
from lsk_tui.translation.symbols import number_flag

# Each line is `language | stated | an English key that it earns | keys that it does not`.
VALUES = r"""
en | July 14, 1789 | 1789; 14 July 1789; July 1789; 1789-07-14; July | 14; 15 July 1789; June 1789
en | the 4th of July | July 4; 4 July | 4 July 1776; July 14
en | Sept. 3rd, 1939 | 3 September 1939 | 3 October 1939
en | 1789 | 1789 | 14 July 1789
en | 9 or 10 May 1931 | | 10 May 1931; 9 May 1931
en | 3/4/2001 | 4 March 2001 | 3 April 2001
de | 3.4.2001 | 3 April 2001; 2001 | 4 March 2001
en | December 25 | 12/25 | 12/24
de | Im Juli | July | June
en | It opened in 1889. It is 330 m tall. | 1889 |
en | 3142 | 3,142 | 3.142
de | 3,142 | 3.142 | 3142
fr | 0,250 | 0.25; 1/4 | 250
zh | 8万 | 80000 | 8
zh | 1亿2000万 | 120000000 | 2000
zh | 一百零六 | 106 | 6; 100
zh | 5岁-7岁 | | 7; -7; 5
ko | 3만 5천 원 | 35000 | 3; 5000
hi | 2 लाख | 200,000 | 2
de | 1,5 Mio. | 1.5 million | 1.5
en | 1.5 million | 1500000 | 1.5
en | $2.3 billion | 2,300 million | 2.3
en | minus 40 | -40 | 40
en | -$5 | -5 | 5
en | 40 below zero | -40 | 40
ru | минус сорок | -40 | 40
ja | マイナス5度 | -5 | 5
he | ב-1948 | 1948 | -1948
en | <88 | <88 | 88
en | more than 88 | | 88
en | over 88 | | 88
es | más de 88 | | 88
fr | moins de 88 | | 88; -88
ja | 88以上 | | 88
en | 88+ | | 88
en | \frac{1}{4} | 0.25; 1/4 | 4; 1
en | $-\dfrac{3}{4}$ | -0.75 | 0.75
en | 2½ | 2.5; 5/2 | 2; 21/2
en | 2\sqrt{3} | | 2; 3
en | 10² | | 102; 10; 2
en | 2\pi | | 2
en | 3 \times 10^8 | 300000000 | 3; 8
en | \$1{,}250.50 | 1250.5 | 250.5
en | 3*4 | | 34; 4
en | 42 kilometres | 42 km; 42; 42000 m | 42 miles; 42 kg; 42 m
zh | 42公里 | 42 km | 42 m
en | 42 | 42 km; 42 players | 4
en | 42 km (26 miles) | 42; 26 miles | 42 miles
en | 2 hours | 120 minutes | 2 days
en | 2 hours 30 minutes | | 2 hours
en | 100 °C | 100 degrees Celsius; 212 °F; 100 | 100 °F
en | 90 kilometres per hour | 90 km/h | 90 km; 90 mph
en | 90 km/h | 90 | 90 mph
es | 10,000 pesos | 10000 | 10
en | +5 | 5 | -5
en | 3 + 4 | | 3; 4
en | .5 | 0.5 | 5
en | 1.5M | 1500000 | 1.5
en | 2 lakh | 200000 | 2
en | the 1980s | 1980s | 1980
zh | 一九八四年 | 1984 | 4
en | USD18 | 18 | 8
en | x = - 3 | -3 | 3
en | 8 times 5 is 40 | 40 | 5
en | 50 percent | 50% | 5%
en | 8 coaches | 8 | 8 players
en | 8.30 pm | 20:30 | 8:30
en | half past 8 | | 8:00
de | 20 Uhr | 8 pm | 8 am
fr | 20h30 | 20:30 | 20:00
es | a las 8 de la noche | 20:00 | 8:00
zh | 晚上8点30分 | 20:30 | 8:30; 20:00
ko | 오후 3시 | 15:00 | 3:00
en | 12 am | 0:00 | 12:00
en | 8 × 5 = 40 | 40 | 8; 5
en | 8 crates make 40. Doubling gives 80. | 80 | 40; 8
en | 42. That is 6 times 7. | 42 | 7
en | Not 5 but 6 | 6 | 5
en | 5 to 7 | 5-7 | 5; 7
en | 1901? 1902? | | 1901; 1902
"""


@pytest.mark.parametrize("line", VALUES.strip().splitlines())
def test_values(line):
    language, stated, right, wrong = (cell.strip() for cell in line.split("|"))
    keys = filter(None, f"{right}; {wrong}".split("; "))
    assert "; ".join(it for it in keys if matching_answer(stated, {it: "en"}, "", language)) == right


def in_millions(count, code):
    if code == "sw":  # Babel adds a zero to Swahili's
        return f"milioni {count}"
    return format_compact_decimal(count * 10**6, format_type="long", locale=code)


def written(seed, code):
    """The same values for the same seed, as Unicode says that the language writes them."""
    pick = random.Random(seed)
    day = datetime.date(pick.randint(1500, 2030), pick.randint(1, 12), pick.randint(1, 28))
    return [
        format_decimal(pick.randint(1000, 10**7), locale=code),
        format_decimal(Decimal(pick.randint(-9999, 9999)) / 1000, locale=code),
        in_millions(pick.randint(2, 9), code),
        min(numbers.spellings(small := pick.randint(21, 99), code), key=len, default=str(small)),
        format_unit(pick.randint(3, 999), pick.choice(["kilometer", "kilogram", "hour"]), locale=code),
        format_date(day, "long", locale=code),
        format_time(datetime.time(pick.randint(0, 23), pick.randint(0, 59)), "short", locale=code),
    ]


@pytest.mark.parametrize("code", registry.codes())
def test_a_value_gets_the_same_grade_in_every_language(code):
    for seed in range(20):
        own, english, others = written(seed, code), written(seed, "en"), written(seed + 100, "en")
        for stated, key, other in zip(own, english, others, strict=True):
            assert matching_answer(stated, {key: "en"}, "", code), (stated, key)
            assert matching_answer(key, {stated: code}, "", "en"), (key, stated)
            assert key == other or not matching_answer(stated, {other: "en"}, "", code), (stated, other)


@pytest.mark.parametrize(
    ("cue", "reply", "stated"),
    [
        ("Answer:", "So \\[ \\boxed{\\frac{1}{4}} \\]\n\nAsk me 2 more!", "\\frac{1}{4}"),
        ("Answer:", "She has 9.\n\nSo she earns 18.\n\nI hope this helps! Let me know.", "So she earns 18."),
        ("Answer:", "Lyon is large. The answer is Nice.\n\nBye now.", "Nice."),
        ("Answer:", "The answer is 5. Wait, no.\n\nIt comes to 6.", "It comes to 6."),
        ("Answer:", "2 + 7 = 9\n#### 9", "9"),
        ("Antwort:", "Es ist Bonn.\n\nIch hoffe, das hilft!", "Es ist Bonn."),
        ("Antwort:", "Erst 40.\nAnswer: 42", "42"),
        ("答案：", "先得到40。所以答案是80。希望这对你有帮助！", "80。"),
    ],
)
def test_a_reply_without_an_answer_line_states_its_result(cue, reply, stated):
    assert short_answer(reply, cue, reasoned=True)[1] == stated


def test_the_translation_checks_read_numbers_alike():
    assert number_flag("0.250 litres", "0,25 Liter", "en", "de") == ""
    assert number_flag("1.5 million", "150万", "en", "zh") == ""
    assert number_flag("1.5 million", "15万", "en", "zh") == "digits"
    assert number_flag("3.142", "3142", "en", "de") == "digits"
