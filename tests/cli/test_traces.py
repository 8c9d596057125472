"""`lsk traces` and `lsk export traces`."""

import csv
import json
import re
from pathlib import Path

import pyarrow.parquet
import pytest

from lsk_tui.text import plural
from lsk_tui.workflows.traces import annotating, finding
from tests.support import study


@pytest.fixture(autouse=True)
def made(workspace):
    made = study.fill(workspace.store, 14)
    (arabic,) = finding.read(
        workspace, finding.find(workspace, made.run, finding.TraceFilter(("ar",), question="q0")).ids
    )
    annotating.save_note(workspace, arabic, "=<b>odd</b>", "check")
    return made


def test_the_list_is_paged_and_names_what_is_unusual(lsk):
    result = lsk("traces", "customs", "-n", 3, "--offset", 3)
    head, *rows = result.out.splitlines()
    assert head == "q0  key B  Which breakfast dish do cooks in China serve most? (0)"
    assert [row.split()[1] for row in rows] == ["de", "hi", "th"]
    assert rows[1].endswith("translation flagged")
    assert "Showed 3 of 92 traces. --offset 6 shows the next." in result.err


def test_a_whole_trace_shows_hostile_text_harmlessly(lsk):
    out = lsk("traces", "customs", "--question", "q0", "-l", "Chinese", "--prompt").out
    assert "Answer: [B] [/INST] [bold red]loud[/] ␛[2J" in out
    assert "在China的首都" in out and "<|im_start|>user" in out and "Key: B" in out
    assert not set(out) & set("\x1b\x07\u202e")


def test_filters_take_names_as_people_type_them(lsk, workspace, made):
    def found(*options):
        listed = json.loads(lsk("traces", "customs", "--json", "-n", 99, *options).out)["traces"]
        return [(trace["id"], trace["language"]) for trace in listed]

    assert found("--country", "mexico", "--split", "test", "-l", "DE, Thai") == [("q6", "de"), ("q6", "th")]
    assert found("--tag", "#Check") == [("q0", "ar")]
    assert found("-s", "首都", "--cut-off") == [("q3", "zh")]
    study.embed_by_topic(workspace, made, noise=0.005)
    clusters = {tuple(key for key, _ in found("-l", "en", "-k", 4, "--cluster", n)) for n in (1, 2, 3, 4)}
    assert clusters == {tuple(f"q{i}" for i in range(topic, 14, 4)) for topic in range(4)}


def test_a_contrast_comes_with_its_reverse(lsk):
    records = [json.loads(line) for line in lsk("export", "traces", "customs").out.splitlines()]
    de, en = ({r["id"]: r["correct"] for r in records if r["language"] == code} for code in ("de", "en"))
    count, reverse = (sum(de[key] == side != en[key] for key in de) for side in (True, False))
    out = lsk("traces", "customs", "--right-in", "German", "--wrong-in", "en").out
    assert count != reverse
    assert f"wrong in English: {plural(count, 'question')}. The reverse: {reverse}." in out


def test_two_languages_share_a_row_with_the_source_on_the_left(lsk):
    result = lsk("traces", "customs", "-l", "de,en", "-n", 3)
    assert [re.findall(r"^q\d|\b(?:en|de)\b", row) for row in result.out.splitlines()] == [
        [f"q{i}", "en", "de"] for i in range(3)
    ]
    assert "Showed 3 of 14 questions" in result.err


def test_two_models_are_both_shown_and_contrasted(lsk, workspace, made):
    study.add_run(workspace.store, made.dataset, made.question_ids, ["en", "de"], model="other", seed=2)
    both = ("customs", "-m", "toy-model", "-m", "other")
    records = [json.loads(line) for line in lsk("export", "traces", *both).out.splitlines()]
    pairs = list(zip(records[::2], records[1::2], strict=True))
    assert {
        (a["model"], b["model"], a["id"] == b["id"], a["language"] == b["language"]) for a, b in pairs
    } == {("toy-model", "other", True, True)}
    count, reverse = (sum(a["correct"] == side != b["correct"] for a, b in pairs) for side in (False, True))
    out = lsk("traces", *both, "--right-in", "other", "--wrong-in", "1").out
    assert f"Right in other, wrong in toy-model: {plural(count, 'pair')}. The reverse: {reverse}." in out
    assert len(re.findall(r"toy-model  [✗?] .* other  ✓", out)) == count > 0
    study.add_run(workspace.store, made.dataset, made.question_ids, ["ar"], model="third")
    assert "1 pair" in lsk("traces", "customs", "-m", "third", "-m", "toy-model", "--tag", "check").err
    out = lsk("traces", *both, "-q", "q1", "-l", "de").out
    assert "toy-model · German" in out and "other · German" in out
    assert (
        "two runs or two languages"
        in lsk("traces", *both, "--right-in", "other", "--wrong-in", "de", code=1).err
    )


@pytest.mark.parametrize("command", [["report"], ["run"], ["tags"], ["export", "map"]])
def test_no_command_drops_one_of_two_models(lsk, command):
    assert "--model is given 2 times" in lsk(*command, "customs", "-m", "a", "--model=b", code=2).err


def test_tags_are_counted_by_language_and_merged_by_renaming(lsk, workspace, made):
    for trace in finding.read(
        workspace, finding.find(workspace, made.run, finding.TraceFilter(("de",))).ids[:2]
    ):
        annotating.save_note(workspace, trace, "", "chek" if trace.question.key == "q0" else "chek check")
    assert json.loads(lsk("tags", "customs", "--json").out) == {
        "check": {"ar": 1, "de": 1},
        "chek": {"de": 2},
    }
    assert re.search(
        r"tag +all +de +ar\s+─+\s+#check +3 +2 +1", lsk("tags", "customs", "--rename", "#Chek", "check").out
    )
    assert "It has check" in lsk("tags", "customs", "--rename", "chek", "x", code=1).err
    assert "one word" in lsk("tags", "customs", "--rename", "check", "a b", code=1).err


def test_a_loop_is_folded_for_readers_and_whole_in_records(lsk):
    reply = "Let me think. " + "round and " * 5000
    Path("a.jsonl").write_text(json.dumps({"id": "q1", "language": "en", "answer": "A", "reasoning": reply}))
    lsk("import-answers", "a.jsonl", "--dataset", "customs", "-m", "loopy")
    which = ("traces", "customs", "-m", "loopy")
    lsk("export", *which, "-o", "t.html")
    for text in (lsk(*which, "-f").out, Path("t.html").read_text(encoding="utf-8")):
        assert "[loop: " in text and text.count("round and") == 1
    assert "loops" in lsk(*which).out
    assert json.loads(lsk("export", *which).out)["reasoning"].strip() == reply.strip()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-l", "fr"], "no answers in 'fr'. It has en, de, zh"),
        (["--country", "Peru"], "Choose from Algeria, China"),
        (["--question", "q99"], "no question 'q99'"),
        (["--right-in", "de"], "go together"),
        (["--right-in", "de", "--wrong-in", "German"], "two different"),
        (["--run", 1, "--run", 1], "named twice"),
        (["-m", "a", "-m", "b", "-m", "c"], "from two side by side"),
        (["-s", "x" * 201], "at most 200"),
        (["--english", "-l", "de"], "lsk pull argos-de-en"),
        (["--shuffle", "--outcome", "missing"], "never asked"),
    ],
)
def test_a_mistake_is_named(lsk, options, message):
    assert message in lsk("traces", "customs", *options, code=1).err


def test_the_trace_record_in_every_format(lsk):
    records = [
        json.loads(line) for line in lsk("export", "traces", "customs", "-m", "toy-model").out.splitlines()
    ]
    first = records[0]
    assert len(records) == 92  # 14 x 7, less the six cells that were never asked
    assert (first["id"], first["language"], first["truncated"]) == ("q0", "en", False)
    assert first["reasoning"].endswith(study.HOSTILE) and first["prompt"].endswith("assistant\n")
    assert first["tokens"] == len(first["reasoning"]) // 3
    assert max(first["probabilities"], key=first["probabilities"].get) == first["answer"]
    assert all(r["correct"] == (r["answer"] == r["expected"]) for r in records)
    assert next(r for r in records if (r["id"], r["language"]) == ("q9", "en"))["answer"] is None

    lsk("export", "traces", "customs", "-o", "all.parquet")
    assert pyarrow.parquet.read_table("all.parquet").to_pylist() == records
    lsk("export", "traces", "customs", "--noted", "-o", "noted.csv")
    with Path("noted.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [(row["language"], row["note"]) for row in csv.DictReader(file)] == [("ar", "'=<b>odd</b>")]


def test_the_page_stands_alone_with_notes_and_text_direction(lsk):
    assert (
        "Wrote 2 traces" in lsk("export", "traces", "customs", "-q", "q0", "-l", "ar,de", "-o", "t.html").err
    )
    page = Path("t.html").read_text(encoding="utf-8")
    assert 'lang="ar" dir="rtl">ما المعتاد' in page and 'lang="de" dir="ltr">Was ist' in page
    assert "=&lt;b&gt;odd&lt;/b&gt; #check" in page and "&lt;script&gt;alert(1)" in page
    assert not any(part in page for part in ("<script", "http:", "https:", "\x1b", "\u202e"))


def test_an_export_never_replaces_the_store(lsk):
    assert "is a store" in lsk("export", "traces", "customs", "-o", "lsk.db", code=1).err
    assert "html" in lsk("export", "traces", "customs", "--format", "pdf", code=1).err
