"""Letters that are no answer: in thinking, in an invented question, and in reasoning that was cut off."""

import pytest

from lsk_tui.languages.parsing import answers
from lsk_tui.languages.parsing.answers import parse_answer, short_answer
from lsk_tui.languages.parsing.markup import MOST_READ, split_thinking

COLOURS = ("red", "green", "blue", "white", "black")
WORKING = "We go through what is known about the trays, one after another, and compare them with care. " * 2
THINKING = [
    ("[THINK]", "[/THINK]"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("analysis", "assistantfinal"),
    ("<|channel>thought\n", "<channel|>"),
    ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
    ("<seed:think>", "</seed:think>"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|><|begin_of_solution|>"),
    ("<|inner_prefix|>", "<|inner_suffix|>"),
    ("Here are my reasoning steps:\n", "[BEGIN FINAL RESPONSE]"),
]


@pytest.mark.parametrize(("opening", "closing"), THINKING)
def test_thinking_is_no_answer(opening, closing):
    thought = f"{opening}So the answer is A. Answer: A\nLet me check"
    assert parse_answer(thought, COLOURS, "en") is None
    assert parse_answer(f"{thought}{closing}C<|return|>", COLOURS, "en") == "C"
    assert short_answer(f"{thought}{closing}Blue", "Answer:", reasoned=True)[1] == "Blue"


@pytest.mark.parametrize(
    ("opening", "closing"), [*THINKING, ("HERE IS MY THOUGHT PROCESS:", "Here Is My Response:")]
)
def test_either_mark_alone_sets_the_thinking_apart(opening, closing):
    assert "Hmm." in split_thinking(f"{opening}Hmm.")[0]
    assert "Hmm." in split_thinking(f"Hmm.{closing}Blue")[0]


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "C\n\nQuestion: What is 2 + 2?\nA. 4\nB. 5\nAnswer: A"),
        ("en", "The answer is C.\n\n**Question 2:** Which is larger?\nThe answer is B."),
        ("en", "Answer: C\nQ: Is it so?\nA: B"),
        ("en", "The answer is C. Question: Which is larger? The answer is B."),
        ("en", "C. blue\n\nWhich planet is largest?\n(A) Mars (B) Jupiter\nAnswer: (B)"),
        ("en", "Answer: C\n\nThe largest planet is\nA. Mars\nB. Jupiter\nAnswer: B"),
        ("en", "Answer: C\n\nAnd which tray is hot?\nA. red\nB. green\nAnswer: A"),
        ("en", '{"answer": "C"}\nNext question: Which?\n{"answer": "A"}'),
        ("en", "C<|im_end|>\n<|im_start|>user\nAnother one\nAnswer: A"),
        ("en", "Answer: C\nHuman: Thanks. The answer is A for the next."),
        ("de", "Antwort: C\n\nFrage: Was ist größer?\nAntwort: A"),
        ("zh", "答案：C\n\n问题：哪个更大？\nA. 火星\nB. 木星\n答案：B"),
        ("en", "Question: Which tray?\nA. red\nB. green\nC. blue\nAnswer: C"),
        ("de", "In English:\nQuestion: Which tray?\nA. rouge\nB. vert\nC. bleu\nAnswer: C"),
        ("en", "The answer is A. Let me check:\nA. red\nB. green\nC. blue\nSo the answer is C."),
        ("en", "Answer: A\nLet me reread it.\nQuestion: Which tray?\nSo the answer is C."),
        ("en", "Analysis shows that the answer is C."),
    ],
)
def test_only_this_question_is_answered(language, text):
    assert parse_answer(text, COLOURS, language) == "C"


@pytest.mark.parametrize("reply", ["Paris", "It is the capital.\nAnswer: Paris"])
def test_a_short_answer_ends_before_an_invented_question(reply):
    text = f"{reply}\n\nQuestion: And of Italy?\nAnswer: Rome"
    assert short_answer(text, "Answer:", reasoned=False)[1] == "Paris"


@pytest.mark.parametrize(
    "text",
    [
        "To get the answer we use (P + a/V^2)(V - b) = RT, and then",
        "The correct form is (V - b). Next we",
        "To get the answer note that the pressure is a/V and",
        "The usual host is E. coli, which",
        "E. coli grows on the tray, and",
        "Work on C. elegans shows that",
        "(a) First we find the mass of the tray, which",
        "There are two parts.\n\n(a)",
        "(a) The mass is 3 kg.\n(b)",
        "The constant is k = C. Then we",
        f"{WORKING}The starting point is A. From there the path",
        f"{WORKING}The president was John F. Kennedy and the author is C. S. Lewis, who",
    ],
)
def test_formulas_and_names_are_no_answer(text):
    assert parse_answer(text, COLOURS, "en") is None


def test_an_abbreviated_name_is_not_its_first_letter():
    germs = ("Escherichia coli", "Vibrio", "Listeria", "Bacillus", "Salmonella")
    assert parse_answer("The answer is E. coli.", germs, "en") is None
    assert parse_answer("The answer is E. Salmonella.", germs, "en") == "E"


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("zh", "A、B两项与题意不符，故选C。"),
        ("zh", "蓝色表示低温，因此选择C。"),
        ("zh", "蓝色表示低温，选C。"),
        ("zh", "A项错误，B项错误，故本题应选C项。"),
        ("zh", "不能选A，所以我们选择C。"),
        ("zh", "故选：C．"),
        ("ja", "青は低温を表します。よってCを選びます。"),
        ("ko", "파란색은 저온을 뜻합니다. 따라서 C를 선택합니다."),
        ("en", "I would pick C, a safe bet."),
        ("en", "Cold means blue, so we choose option C."),
        ("en", "Cold means blue. Therefore, C."),
        ("en", "The answer is <|begin_of_box|>C<|end_of_box|>."),
        ("en", "Cold means blue: <|begin_of_box|>C<|end_of_box|>"),
        ("en", f"{WORKING}The colour is C. blue"),
        ("en", f"{WORKING}The answer is C. To see why, we"),
        ("en", "c) because it is cold there"),
    ],
)
def test_plain_answers(language, text):
    assert parse_answer(text, COLOURS, language) == "C"


@pytest.mark.parametrize("repeated", ["Answer: ", "B is right. ", "A. red\n", "答案：", " "])
def test_only_the_ends_of_a_very_long_reply_are_read(repeated, monkeypatch):
    read = []
    monkeypatch.setattr(answers, "find_claims", lambda reply: read.append(len(reply.text)) or [])
    text = f"So {repeated * 110_000}."
    parse_answer(text, COLOURS, "en")
    assert 0 < max(read) <= 2 * MOST_READ + 2
    assert len(short_answer(text, "Answer:", reasoned=False)[1]) <= 2 * MOST_READ + 2


def test_a_very_long_reply_keeps_the_answer_at_either_end():
    assert parse_answer(f"Answer: C\n{WORKING * 300}", COLOURS, "en") == "C"
    assert parse_answer(f"{WORKING * 300}\nAnswer: C", COLOURS, "en") == "C"
    assert short_answer("Answer: " * 110_000 + "Paris", "Answer:", reasoned=False)[1] == "Paris"


def test_the_cut_in_a_very_long_reply_makes_no_answer_of_half_a_word():
    start = "We go on. The answer is B".rjust(MOST_READ, "x")
    assert parse_answer(f"{start}elgium. {WORKING * 300}", COLOURS, "en") is None
