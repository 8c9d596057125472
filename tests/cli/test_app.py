import json
import subprocess
import sys
from pathlib import Path

import pytest

from lsk_tui.datasets.demo import demo_questions
from tests.support import scripted
from tests.support.engines import add_questions, sql
from tests.support.hub import serving


def test_help_loads_nothing_heavy():
    code = "import sys, lsk_tui.cli.app; print(*sys.modules)"
    loaded = set(subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split())
    assert "typer" in loaded
    assert not loaded & {"textual", "sqlalchemy", "numpy", "pydantic", "llama_cpp", "torch", "babel"}


def test_the_demo_ends_with_a_report_and_an_example(lsk, with_assets, tiny, monkeypatch):
    keys = {it.question: it.answer for it in demo_questions()}
    scripted.install(monkeypatch, lambda it: ("", keys.get(it.messages[0].content.rpartition("\n")[2], "A")))
    out = lsk("demo", "--model", tiny, "-l", "en,de").out
    assert "The model gets 100.0% right in English" in out
    assert "It is weaker in German" in out
    assert "(right)" in out and "(wrong)" in out
    assert len(out.splitlines()) < 24


def test_help_lists_every_command_under_a_job(lsk):
    out = lsk("--help").out
    assert out.index("Study a model:") < out.index("  run  ") < out.index("Set up a machine:")
    assert out.index("Set up a machine:") < out.index("  doctor  ")


def test_the_demo_says_when_the_hub_refuses_granite_and_takes_no_other(lsk, with_assets, monkeypatch):
    with serving(monkeypatch):
        err = lsk("demo", code=1).err
    assert "ibm-granite/granite-4.0-350m (HTTP 404)" in err
    assert "smollm2" not in err


def test_run_goes_from_questions_to_a_map_and_a_report(lsk, with_assets, tiny, workspace):
    add_questions(workspace, 40)
    command = ("run", "quiz", "-m", tiny, "-l", "en,de", "--max-tokens", 4, "--json")
    report = json.loads(lsk(*command, "--html", "report.html").out)
    assert [(report["questions"], pytest.approx(report["methods"]["english"]["accuracy"]))] == sql(
        "SELECT count(*), avg(correct) FROM answer WHERE language = 'en'"
    )
    assert sql("SELECT name FROM map") == [("quiz-tiny",)]
    assert "<html" in Path("report.html").read_text()
    assert json.loads(lsk(*command).out) == report


def test_the_store_is_named_by_option_then_environment_then_settings(lsk, monkeypatch):
    Path("lsk.toml").write_bytes(b'\xef\xbb\xbfdb = "settings.db"\r\n')
    lsk("runs")
    monkeypatch.setenv("LSK_DB", "environment.db")
    lsk("runs")
    lsk("runs", "--db", "after.db")
    lsk("--db", "folder/before.db", "runs")
    assert sorted(map(str, Path().rglob("*.db"))) == [
        "after.db",
        "environment.db",
        "folder/before.db",
        "settings.db",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("modle = 'x'", "`modle`: no such setting"),
        ("[engine]\nslots = 0", "`engine.slots`"),
        ("db = ", "line 1"),
    ],
)
def test_a_mistake_in_the_settings_is_named(lsk, text, message):
    Path("lsk.toml").write_text(text + "\n")
    assert message in lsk("runs", code=1).err
