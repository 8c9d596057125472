import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.simulation import store_run
from lsk_tui.workflows.workspace import Workspace
from tests.support.matrices import EXPERTS, written


def test_report_as_text_and_as_the_record(workspace, lsk):
    store_run(workspace, replace(EXPERTS, missing=0.02).draw(1)[0])
    record = json.loads(lsk("report", "simulated", "--json").out)
    assert record["questions"] == 150
    assert record["verdict"].startswith("Choosing a language for each question helps")
    assert list(record["methods"]) == [
        *("english", "best-language", "majority", "lsk", "lsk-top3", "auto", "cascade", "oracle")
    ]
    assert all(m["low"] <= m["accuracy"] <= m["high"] and m["calls"] >= 1 for m in record["methods"].values())
    brief, text = lsk("report", "simulated").out, lsk("report", "simulated", "--details").out
    assert "Ways to choose" in brief and "missing cells" not in brief
    assert text.index("% right in English") < text.index(record["verdict"]) < text.index("Ways to choose")
    assert "These rows are of different questions" in text
    auto = next(line for line in text.splitlines() if line.startswith("auto "))
    assert f"{100 * record['methods']['auto']['accuracy']:.1f}" in auto
    for words in ("oracle (ceiling)", "Left out: country", f"{record['missing']} missing cells"):
        assert words in text
    assert "HDBSCAN" not in text and "Figure" not in text
    assert "HDBSCAN" in lsk("report", "simulated", "--paper").out


def test_a_map_travels_as_a_file(workspace, lsk):
    store_run(workspace, written(["BAB"] * 30, ["BAB"]), model="toy")
    assert "`lsk ask` uses German" in lsk("map", "simulated", "-k", 2, "--name", "mine").out
    lsk("export", "map", "mine")
    lsk("export", "map", "simulated", "--model", "toy", "-o", "again")
    assert Path("again").read_bytes() == Path("mine.lskmap").read_bytes()

    for _ in range(2):
        lsk("import-map", "mine.lskmap", "--db", "far.db")
    listed = json.loads(lsk("maps", "--json", "--db", "far.db").out)
    assert [(row["name"], row["model"], row["run_id"]) for row in listed] == [("mine", "toy", None)]
    with Workspace.open(Path("far.db")) as far:
        store_run(far, written(["ABB"] * 30, ["BAB"]))
    record = json.loads(lsk("report", "simulated", "--map", "mine.lskmap", "--json", "--db", "far.db").out)
    assert (record["methods"]["lsk"]["accuracy"], record["methods"]["best-language"]["accuracy"]) == (1, 0)

    assert "already another map" in lsk("map", "simulated", "--name", "mine", "--db", "far.db", code=1).err
    lsk("maps", "--delete", "mine", "--db", "far.db")
    assert "no maps" in lsk("maps", "--db", "far.db").err


def test_mistakes_get_one_message(workspace, lsk):
    store_run(workspace, written(["BAB"] * 6, ["BAB"]))
    Path("notes.txt").write_text("not a map")
    assert "no map or map file named nope" in lsk("report", "simulated", "--map", "nope", code=1).err
    assert "notes.txt is damaged or is not a map" in lsk("import-map", "notes.txt", code=1).err
    assert "Cannot write" in lsk("export", "map", "simulated", "-o", "no/such/folder", code=1).err
    assert "own clusters" in lsk("report", "simulated", "--map", "simulated", "-k", 3, code=1).err


def test_questions_are_shown_as_text(workspace, lsk):
    texts = np.array(["[/a] \x1b[2J 1", "[b] 2"], object)
    store_run(workspace, replace(written(["AAB"], ["AAB"]), texts=texts))
    for command in (["report", "--paper"], ["map"]):
        assert "[/a] ␛[2J 1" in lsk(*command, "simulated").out
