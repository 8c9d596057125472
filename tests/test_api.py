"""The Python API, used as docs/api.md shows it."""

import json
import re
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pytest

import lsk_tui
from benchmarks.simulation import store_run
from lsk_tui import LskError
from lsk_tui.store import traces
from lsk_tui.workflows.traces import annotating
from tests.support import study
from tests.support.engines import workers
from tests.support.matrices import written

PAGE = Path(__file__).parents[1] / "docs/api.md"


def test_importing_loads_nothing_and_every_name_is_there():
    code = "import sys, lsk_tui; print([name for name in sys.modules if name.startswith('lsk_tui.')])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
    assert [getattr(lsk_tui, name).__name__ for name in lsk_tui.__all__] == lsk_tui.__all__


def test_the_documented_example_runs(with_assets, capsys):
    Path("lsk.toml").write_text("[engine]\nthreads = 1\n")
    exec(re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)[0], {})
    assert re.search(
        r"auto: \d+% of 12\n.*route: (en|de)\nanswer: 4[01]\n", capsys.readouterr().out, re.DOTALL
    )
    assert not workers()


def test_its_records_are_the_commands_json(lsk, workspace):
    store_run(workspace, written(["BAB"] * 5 + ["A.-"], ["BAB", "AAB"]), "quiz")
    lsk("map", "quiz")
    progress = []
    with lsk_tui.open(on_progress=progress.append) as ws:
        run = ws.find_run("quiz")
        for command, records in {"datasets": ws.datasets(), "runs": [run.record], "maps": ws.maps()}.items():
            assert json.loads(lsk(command, "--json").out) == [asdict(record) for record in records]
        report = json.loads(json.dumps(run.report(folds=2).to_json()))
        assert report == json.loads(lsk("report", "quiz", "--folds", 2, "--json").out)
        exported = lsk("export", "traces", "quiz", "--right-in", "de", "--wrong-in", "en").out.splitlines()
        assert run.traces(right_in="German", wrong_in="en") == [*map(json.loads, exported)]
        assert (len(exported), progress[-1].done) == (12, progress[-1].total)
        matrix = run.matrix()
        assert (matrix.ids[5], matrix.languages, matrix.test.sum()) == ("000005", ("en", "de", "fr"), 2)
        assert (matrix.correct[5].tolist(), matrix.present[5].tolist()) == ([1, 0, 0], [1, 0, 1])
        assert ws.route("q002").language == "de"  # a stored embedding, and no model on disk


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda ws: ws.run("quiz", model="qwen3-8b", limit=0), "`limit`"),
        (lambda ws: ws.run("nothing", model="qwen3-8b"), "no dataset named"),
        (lambda ws: ws.route("Why?"), "no map"),
        (lambda ws: ws.route(" "), "is empty"),
        (lambda ws: ws.import_questions([], name="quiz"), "no question"),
        (lambda ws: ws.import_questions([lsk_tui.Question("1", "Why?", ("a", "b"), "C")], name="q"), "C"),
        (lambda ws: ws.import_questions("absent.csv", name="quiz"), "absent.csv"),
    ],
)
def test_a_bad_call_names_its_cause(call, message):
    with lsk_tui.open() as ws, pytest.raises(LskError, match=message):
        call(ws)


def test_a_real_study_from_import_to_route(shared_data, with_assets):
    Path("lsk.toml").write_text("[engine]\nthreads = 1\n")
    with lsk_tui.open() as ws:
        assert ws.import_questions(shared_data / "global_mmlu", name="mmlu").translations["de"] == 400
        run = ws.run(
            "mmlu", model="smollm2-135m", languages=["en", "de"], limit=6, reasoning=False, scoring="letter"
        )
        matrix = run.matrix()
        assert (run.record.status, matrix.present.shape, matrix.present.all()) == ("done", (6, 2), True)
        assert len(run.traces(outcome="right")) == matrix.correct.sum()
        question = matrix.questions[~matrix.test][0]
        route = ws.route(question)
        assert (route.neighbours[0].question, set(route.languages)) == (question, {"en", "de"})


def test_two_runs_traces_and_tags(workspace):
    made = study.fill(workspace.store, 14)
    study.add_run(workspace.store, made.dataset, made.question_ids, model="other", seed=2)
    annotating.save_note(workspace, traces.of_question(workspace.store, made.run.id, 1)[0], "", "odd")
    with lsk_tui.open() as ws:
        first, second = (ws.find_run("customs", model=name) for name in ("toy-model", "other"))
        records = first.traces(against=second, right_in=second, wrong_in=first, limit=2)
        assert [(it["model"], it["correct"]) for it in records] == [("toy-model", False), ("other", True)] * 2
        assert first.rename_tag("odd", "strange") == 1
        assert (list(first.tags()), second.tags()) == (["strange"], {})
