import json
import unicodedata
from pathlib import Path

import pytest

from lsk_tui.errors import LskError
from lsk_tui.events import finish
from lsk_tui.records import Wording
from lsk_tui.store import questions
from lsk_tui.workflows.data.importing import ImportOptions, import_files
from lsk_tui.workflows.data.managing import export_questions


def load(ws, text, file="quiz.csv", name="quiz", **options):
    Path(file).parent.mkdir(exist_ok=True)
    if text is not None:
        Path(file).write_text(text)
    return finish(import_files(ws, name, [Path(file)], ImportOptions(**options)))


def stored(ws, name="quiz"):
    return list(questions.everything(ws.store, questions.dataset(ws.store, name).id))


def test_a_table_without_choices_has_short_questions_and_keeps_its_other_columns(workspace):
    load(
        workspace, "Question,Answer,Level\nWho wrote Faust?,Goethe | J. W. Goethe,easy\nWhat is 4 x 4?,16,\n"
    )
    assert [(it.accepted, it.choices, it.extra) for it in stored(workspace)] == [
        (("Goethe", "J. W. Goethe"), (), {"level": "easy"}),
        (("16",), (), {}),
    ]


@pytest.mark.parametrize(
    "table",
    [
        "question,w,x,answer\nWhich?,red,blue,B\n",
        "question,first,second,answer\nWhich?,red,blue,blue\n",
        "question,first,second,answer\nWhich?,red,blue,1\n",
        "question,falsch1,falsch2,answer\nWhich?,red,green,blue\n",
        "question,auswahl,answer\nWhich?,red|blue,blue\n",
        "question,answer,foil,decoy\nWhich?,red,blue,tan\nWho?,Ada,Bo,Cy\nWhen?,1990,1991,1980\n",
        "question,answer\nWhich? A) red B) blue,B\n",
    ],
)
def test_multiple_choice_does_not_pass_for_short_answers(workspace, table):
    with pytest.raises(LskError, match=r"looks like multiple choice.*--column choices=.*--format short"):
        load(workspace, table)
    assert load(workspace, table, format="short").added == table.count("\n") - 1


def test_a_dataset_holds_one_kind_and_a_folder_gives_that(workspace):
    load(workspace, "question,answer\nWho?,Ada\n", "all/short.csv")
    with pytest.raises(LskError, match="cannot hold both kinds"):
        load(workspace, "question,a,b,answer\nWhich?,x,y,A\n", "all/choice.csv")
    assert "Passed over 1 file of multiple-choice" in load(workspace, None, "all").lines()[0]
    assert "Passed over 1 file of short" in load(workspace, None, "all", "other").lines()[0]


@pytest.mark.parametrize("file", ["out.csv", "out.jsonl", "out.parquet"])
def test_an_export_keeps_the_source_language_and_all_answers(workspace, file):
    load(workspace, 'id,question,accepted,language,lang\n1,Wer?,"[""a; b"", ""=c""]",de,x\n')
    load(workspace, "id,question,answer\n1,Who?,Dan\n", language="en")
    export_questions(workspace, "quiz", None, Path(file), translations=True)
    assert load(workspace, None, file, "copy").dataset.language == "de"
    assert stored(workspace, "copy") == stored(workspace)
    assert stored(workspace)[0].accepted == ("a; b", "=c")
    assert stored(workspace)[0].translations == {"en": Wording("Who?", (), ("Dan",))}


@pytest.mark.parametrize(
    ("code", "texts"),
    [
        (
            "tr",
            ["Türkiye'nin başkenti neresidir?", "En çok iş hangi şehirde bulunur?", "Çay nerede yetişir?"],
        ),
        ("nl", ["Wat is de hoofdstad van Nederland?", "Welke rivier is het langst, de Maas of de Rijn?"]),
        ("zh", ["中国的首都是哪里？"]),
    ],
)
def test_questions_that_are_plainly_not_english_need_their_language(workspace, code, texts):
    table = unicodedata.normalize("NFD", "question,answer\n" + "".join(f'"{it}",xy\n' for it in texts))
    with pytest.raises(LskError, match=f"--language {code}"):
        load(workspace, table)
    assert load(workspace, table, language=code).dataset.language == code
    assert load(workspace, table).known == len(texts)


def test_terse_english_is_english(workspace):
    texts = [
        "Capital of France?",
        "Largest planet?",
        "Author of Don Quixote?",
        "Translate: der Hund",
        "2 + 2",
    ]
    assert load(workspace, "question,answer\n" + "".join(f"{it},xy\n" for it in texts)).added == 5


def annotated(**idks):
    answers = [{"answers": ["fruta"], "en_answers": ["fruit"], "count": 3}]
    return {"question": "¿Qué?", "en_question": "What?", "annotations": answers, "idks": idks}


def test_blends_annotations_lose_what_its_publisher_leaves_out(workspace):
    Path("blend/questions").mkdir(parents=True)
    Path("blend/questions/Spain_questions.csv").write_text(",ID,Topic,Question\n0,Al-en-01,Food,¿Qué?\n")
    Path("blend/annotations").mkdir()
    data = {
        "Al-en-01": annotated(idk=4, **{"no-answer": 2}),
        "b": annotated(idk=5),
        "c": annotated(**{"no-answer": 2, "not-applicable": 1}),
        "d": annotated() | {"annotations": []},
    }
    Path("blend/annotations/Spain_data.json").write_text(json.dumps(data, indent=4))
    assert load(workspace, None, "blend").lines()[0].startswith("Left out 3 questions")
    (it,) = stored(workspace)
    assert (it.id, it.country, it.topic, it.accepted) == ("Spain/Al-en-01", "Spain", "Food", ("fruit",))
    assert it.translations == {"es": Wording("¿Qué?", (), ("fruta",))}


def test_real_blend_short_answers(workspace, shared_data):
    summary = load(workspace, None, shared_data / "blend" / "short_answers")
    assert set(summary.translations) == {"am", "ar", "es", "ko", "zh"}
    assert all(it.topic for it in stored(workspace))
