import json
from collections import Counter
from pathlib import Path

import pytest

from lsk_tui.assets import models
from lsk_tui.errors import LskError
from lsk_tui.events import finish
from lsk_tui.records import Question
from lsk_tui.store import maps, runs, traces
from lsk_tui.workflows import grid as grids
from lsk_tui.workflows.data.importing import import_questions
from lsk_tui.workflows.grid import load_grid
from lsk_tui.workflows.results.paper import SIZES
from tests.support import study

EXAMPLE = Path(__file__).parents[2] / "examples" / "paper-grid.toml"
SMALL = 'languages = "en"\nreasoning = false\n'


def grid_file(text):
    Path("grid.toml").write_text(text, encoding="utf-8")
    return Path("grid.toml")


@pytest.fixture
def sums(workspace):
    made = [Question(f"q{n}", f"What is {n} + 1?", (str(n + 1), str(n + 2)), "A") for n in range(30)]
    finish(import_questions(workspace, "sums", made, format="lsk"))


def test_the_example_is_the_papers_grid(workspace):
    grid = load_grid(EXAMPLE)
    specs = grid.specs(workspace)
    assert set(grid.local_models) == {name for name, entry in models.entries().items() if entry.paper}
    assert {it.name.replace("-", ""): (it.train, it.test) for it in grid.datasets} == SIZES
    assert sum(spec.limit * len(spec.languages) for spec in specs) == 9 * 2 * 16 * 26_500
    assert {(spec.protocol, spec.llm_selected, spec.translator) for spec in specs} == {
        ("paper", True, "argos")
    }


def test_a_model_or_a_dataset_overrides_the_grid(workspace):
    grid = load_grid(
        grid_file(
            'models = ["far", { name = "near", servers = [] }]\nservers = "http://127.0.0.1:8000/v1"\n'
            'datasets = ["a", { name = "b", limit = 7, translator = "openai" }]\n'
            'languages = "English, de"\nlimit = 50\n'
        )
    )
    usual = workspace.settings.translator
    assert [(s.model, len(s.servers), s.dataset, s.limit, s.translator) for s in grid.specs(workspace)] == [
        ("far", 1, "a", 50, usual),
        ("far", 1, "b", 7, "openai"),
        ("near", 0, "a", 50, usual),
        ("near", 0, "b", 7, "openai"),
    ]
    assert (grid.local_models, grid.language_codes(workspace)) == (["near"], ("en", "de"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('model = "a"\ndatasets = "d"', "`model`: no such setting"),
        ('models = []\ndatasets = "d"', "`models` in grid.toml is empty"),
        ('models = ["a", "a"]\ndatasets = "d"', "names a twice"),
        ('models = "a"\ndatasets = [{ name = "d", train = 5 }]', "both `train` and `test`"),
        ('models = "a"\ndatasets = "d"\nlimit = true', "`limit`"),
        ("models = [a]", "Cannot read grid.toml"),
    ],
)
def test_a_bad_file_is_refused_by_name(text, message):
    with pytest.raises(LskError, match=message):
        load_grid(grid_file(text))


def test_all_that_is_missing_is_named_before_any_work(lsk, workspace, sums):
    file = grid_file(
        'models = ["qwen3-8b", "qwen3-8c"]\nlanguages = ["en", "de"]\n'
        'datasets = ["blend", "mine", { name = "sums", train = 5, test = 25 }]'
    )
    for said in (lsk("grid", file, code=1).err, lsk("grid", file, "--dry-run").out):
        assert "`lsk pull qwen3-8b embedder blend argos-en-de`" in said
        assert "no model called qwen3-8c" in said and "mine" in said and "not 5 and 25" in said
    assert runs.listed(workspace.store) == []


def test_it_goes_past_a_failure_meets_the_sizes_and_resumes(lsk, workspace, sums, with_assets):
    Path("broken.gguf").write_bytes(b"GGUF")
    datasets = 'datasets = [{ name = "sums", train = 2, test = 3 }]\n'
    file = grid_file(f'{SMALL}{datasets}models = ["broken.gguf", "smollm2-135m"]')
    first = lsk("grid", file, "--json", "--html", "grid.html", code=1)
    assert "1 of 2 runs failed" in first.err and "- broken.gguf on sums" in first.err
    found = json.loads(first.out)
    assert [(run["model"], run["report"]["questions"]) for run in found["runs"]] == [("smollm2-135m", 3)]
    assert "broken.gguf on sums, without reasoning failed" in Path("grid.html").read_text(encoding="utf-8")
    (run,) = runs.listed(workspace.store)
    asked = traces.read(workspace.store, traces.find(workspace.store, run, traces.TraceFilter()))
    assert Counter(trace.question.split for trace in asked) == {"train": 2, "test": 3}
    assert [row.run_id for row in maps.listed(workspace.store)] == [run.id]

    size = runs.size(workspace.store, run.id)
    again = lsk("grid", grid_file(f'{SMALL}{datasets}models = "smollm2-135m"'), "--json")
    assert json.loads(again.out)["runs"] == found["runs"]
    assert runs.size(workspace.store, run.id) == size


def test_time_is_shared_and_what_is_left_goes_to_unfinished_runs(workspace, with_assets, monkeypatch):
    """On a made-up clock, `slow` would take all the time there is, and the others 10 seconds."""
    now, shares = [0.0], []
    made = study.fill(workspace.store, 2, ["en"], model="begun")
    dataset = made.dataset

    def answer(ws, spec):
        yield from ()
        shares.append((spec.model, spec.seconds))
        now[0] += spec.seconds if spec.model == "slow" else 10
        status = "paused" if spec.model == "slow" else "done"
        return runs.RunRow(id=100 + len(shares), dataset_id=dataset.id, status=status)

    for name in ("slow", "quick", "begun"):
        Path(name).write_bytes(b"GGUF")
    monkeypatch.setattr(grids, "answer", answer)
    monkeypatch.setattr(grids, "monotonic", lambda: now[0])
    grid = load_grid(grid_file('languages = "en"\ndatasets = "customs"\nmodels = ["begun", "slow", "quick"]'))
    runs.change(workspace.store, made.run.id, settings=grid.specs(workspace)[0].model_dump(mode="json"))
    result = finish(grids.run_grid(workspace, grid, 300))
    assert shares == [("slow", 100), ("quick", 100), ("begun", 190), ("slow", 180)]
    assert (result.unfinished, result.failures) == (1, [])
