"""Fixtures for all tests. Each test runs in its own folder, with its own home."""

import io
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from lsk_tui.languages import registry
from lsk_tui.workflows.workspace import Workspace
from tests.support import assets

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("LSK_", "XDG_", "ARGOS_", "OPENAI_", "OLLAMA_")):
            monkeypatch.delenv(name)
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("LSK_DB", "")  # so that what `lsk --db` sets is undone
    monkeypatch.setenv("COLUMNS", "110")
    monkeypatch.chdir(tmp_path)
    registry.use_folder(None)


@pytest.fixture
def workspace(isolated):
    """The workspace that `lsk` uses in this test's folder."""
    with Workspace.open() as opened:
        yield opened


@pytest.fixture
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the check data is not here")
    return SHARED_DATA


@pytest.fixture(scope="session")
def asset_cache():
    return assets.fetch()


@pytest.fixture
def with_assets(asset_cache, tmp_path):
    """Puts the real smollm2-135m and the real embedder in this test's `models` folder."""
    assets.link(asset_cache, tmp_path / "models")


@pytest.fixture(scope="session")
def smollm2(asset_cache):
    return asset_cache / "smollm2-135m-Q8_0.gguf"


@pytest.fixture
def tiny(tmp_path):
    """A random-weight GGUF in this test's folder, run on one thread."""
    from benchmarks.tiny_model import write_tiny_model

    (tmp_path / "lsk.toml").write_text("[engine]\nthreads = 1\n")
    return write_tiny_model(tmp_path / "tiny.gguf")


@dataclass
class Outcome:
    code: int
    out: str
    err: str


@pytest.fixture
def lsk(capsys, monkeypatch):
    """Runs the command in this process: `lsk("report", "blend", "--json")`. It must exit with `code`."""
    from lsk_tui.cli.app import main

    def run(*arguments, code=0, piped=None):
        if piped is not None or type(sys.stdin).__name__ == "DontReadFromInput":
            monkeypatch.setattr(sys, "stdin", io.StringIO(piped or ""))
        monkeypatch.setattr(sys, "argv", ["lsk", *map(str, arguments)])
        with pytest.raises(SystemExit) as end:
            main()
        outcome = Outcome(end.value.code or 0, *capsys.readouterr())
        assert outcome.code == code, outcome
        return outcome

    return run
