import json
from pathlib import Path

import pytest

from lsk_tui.errors import LskError
from lsk_tui.languages import registry
from lsk_tui.languages.codes import Tag, find_code, parse_list, read_tag, require_code, settle_codes
from lsk_tui.store import questions
from tests.support.question_files import record, write

OTHER_SCRIPTS = [("zh-Hant", "zh-Hant"), ("zh_TW", "zh-Hant"), ("sr-Latn", "sr-Latn")]


@pytest.mark.parametrize(
    "spelling", ["de", " DE ", "de-DE", "de_AT", "deu", "ger", "deu_Latn", "german", "Deutsch"]
)
def test_spellings_of_a_language(spelling):
    assert require_code(spelling) == "de"


def test_lists():
    assert parse_list("ja, German,de;Tiếng Việt") == ("ja", "de", "vi")
    assert parse_list("en fr") == ("en", "fr")
    assert parse_list("ALL") == registry.codes()
    for text, message in (("en,Elvish", "'Elvish' is not"), (" , ", "empty")):
        with pytest.raises(LskError, match=message):
            parse_list(text)


@pytest.mark.parametrize(
    ("spelling", "code"),
    [
        *[("zh-CN", "zh"), ("zho_Hans", "zh"), ("zh_TW", "zh-Hant"), ("zho_Hant", "zh-Hant")],
        *[("arb_Arab", "ar"), ("arb_Latn", "ar-Latn"), ("kor_Hang", "ko"), ("jpn_Jpan", "ja")],
        *[("swh_Latn", "sw"), ("Polish", "pl"), ("ES-LA", "es"), ("qqq", "qqq")],
    ],
)
def test_recorded_codes_keep_only_an_unusual_script(spelling, code):
    assert read_tag(spelling).code == code


def test_a_region_stays_only_where_it_tells_languages_apart():
    tags = [Tag("pt", "BR"), Tag("pt", "PT"), Tag("de", "DE")]
    assert list(settle_codes(tags, []).values()) == ["pt-BR", "pt-PT", "de"]
    assert settle_codes(tags[:1], ["pt-BR", "pt-PT"]) == {tags[0]: "pt-BR"}


@pytest.mark.parametrize(
    ("spelling", "code"),
    [
        *OTHER_SCRIPTS,
        *[("Traditional Chinese", "zh-Hant"), ("ZH-hant-hk", "zh-Hant"), ("cmn_Hant", "zh-Hant")],
        *[("ja-Latn", "ja-Latn"), ("sh", "sr-Latn"), ("sr", "sr"), ("ga", "ga")],
        *[("zh-yue", None), ("zh-CHT", None), ("arc_Easy", None), ("qqq", None), ("und", None)],
    ],
)
def test_another_script_is_never_the_usual_one(spelling, code):
    assert find_code(spelling) == code


@pytest.mark.parametrize(("spelling", "code"), OTHER_SCRIPTS)
@pytest.mark.parametrize("told_by", ["option", "column", "file name"])
def test_an_import_keeps_the_script(lsk, workspace, spelling, code, told_by):
    def global_mmlu(name, question, **more):
        options = {f"option_{letter}": letter for letter in "abcd"}
        return write(
            name, [{"sample_id": "s/1", "subject": "s", "question": question, "answer": "A"} | options | more]
        )

    name = f"{spelling}.jsonl" if told_by == "file name" else "other.jsonl"
    other = global_mmlu(name, "哪個？", **({"language": spelling} if told_by == "column" else {}))
    lsk("import", global_mmlu("en_test.jsonl", "Which?"), "--name", "quiz")
    lsk("import", other, "--name", "quiz", *(["--language", spelling] if told_by == "option" else []))
    (question,) = questions.everything(workspace.store, 1)
    assert list(question.translations) == [code]


def test_nothing_is_asked_in_the_other_script_instead(lsk):
    assert parse_list("en,zh-TW") == ("en", "zh-Hant")
    lsk("import", write("q.jsonl", [record(1)]), "--name", "quiz")
    assert "argos-en-zh-Hant" in lsk("translate", "quiz", "--languages", "zh-Hant", code=1).err


def test_a_correction_keeps_its_script(lsk):
    chinese = record(1, language="zh", question="哪个？", choices=["红", "绿", "蓝"])
    lsk("import", write("q.jsonl", [record(1, language="en"), chinese]), "--name", "quiz")
    lsk("export", "translations", "quiz", "-o", "fix.jsonl")
    row = json.loads(Path("fix.jsonl").read_text())
    write(
        "fix.jsonl",
        [
            {key: "哪個？" if value == "哪个？" else value for key, value in row.items()}
            | {"language": "zh-TW"}
        ],
    )
    lsk("import-corrections", "fix.jsonl", "--dataset", "quiz")
    lsk("export", "translations", "quiz", "-l", "zh", "-o", "after.jsonl")
    assert json.loads(Path("after.jsonl").read_text()) == row
