import json
import random
from pathlib import Path

import pytest

from benchmarks.tiny_model import write_tiny_model
from lsk_tui.assets import models
from lsk_tui.assets.files import download
from lsk_tui.errors import LskError
from lsk_tui.events import finish
from tests.support.engines import add_questions, sql
from tests.support.hub import serving

WEIGHTS = random.Random(0).randbytes(3_000_000)
QWEN = "Qwen/Qwen3-0.6B-GGUF/resolve/main/Qwen3-0.6B-Q8_0.gguf"


@pytest.fixture
def hub(monkeypatch):
    with serving(monkeypatch) as server:
        server.files[QWEN] = WEIGHTS
        yield server


def listed(lsk):
    return {it["name"]: it["path"] for it in json.loads(lsk("models", "--json").out)}


def test_the_catalogue_has_the_papers_nine_models_and_marks_the_unchecked(lsk):
    assert sum(entry.paper for entry in models.entries().values()) == 9
    assert listed(lsk)["qwen3-8b"] is None
    assert "Not checked against the hub" in lsk("models").err
    assert not Path("lsk.db").exists()


@pytest.mark.parametrize("file", ["SmolLM3-Q8_0.gguf", "SmolLM3-3B-Q8_0.gguf"])
def test_smollm3_is_found_under_either_of_its_file_names(lsk, file):
    Path("models").mkdir()
    Path("models", file).touch()
    assert {name: Path(path).name for name, path in listed(lsk).items() if path} == {"smollm3-3b": file}


def test_a_broken_download_resumes_with_the_same_command(lsk, hub):
    hub.cuts = [1_000_000, 500_000, 0]
    assert "same command again" in lsk("pull", "qwen3-0.6b", code=1).err
    assert listed(lsk)["qwen3-0.6b"] is None
    assert "Downloading" in lsk("pull", "qwen3-0.6b").err
    assert hub.ranges == [None, "bytes=1000000-", "bytes=1500000-", "bytes=1500000-"]
    assert Path(listed(lsk)["qwen3-0.6b"]).read_bytes() == WEIGHTS
    assert [file.name for file in Path("models").iterdir()] == ["Qwen3-0.6B-Q8_0.gguf"]
    lsk("pull", "qwen3-0.6b")
    assert len(hub.ranges) == 4


def test_a_download_with_the_wrong_checksum_is_thrown_away(lsk, hub):
    hub.etags[QWEN] = "0" * 64
    assert "does not match its checksum" in lsk("pull", "qwen3-0.6b", code=1).err
    assert not list(Path("models").glob("Qwen*"))


def test_halves_of_two_versions_are_never_joined(hub):
    hub.cuts = [1000, 0, 0]
    with pytest.raises(LskError):
        finish(download(f"{hub.url}/{QWEN}", Path("file"), task="Fetching"))
    hub.files[QWEN] = b"new" * 1000
    assert finish(download(f"{hub.url}/{QWEN}", Path("file"), task="Fetching")).read_bytes() == b"new" * 1000


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gated/model/weights.gguf", "Accept its licence at https://huggingface.co/gated/model"),
        ("owner/model:absent.gguf", "would not serve absent.gguf from owner/model (HTTP 404)"),
        ("hf:owner/model/../../../../x.gguf", "leads outside"),
    ],
)
def test_refusals_say_what_to_do(lsk, hub, name, message):
    assert message in lsk("pull", name, code=1).err


def test_offline_forbids_the_hub(lsk, hub, monkeypatch):
    monkeypatch.setenv("LSK_OFFLINE", "1")
    for name in ("qwen3-0.6b", "embedder"):
        assert "LSK_OFFLINE" in lsk("pull", name, code=1).err
    assert hub.ranges == []


def test_an_embedder_comes_without_its_other_formats(lsk, hub):
    for name in (
        "config.json",
        "1_Pooling/config.json",
        "model.safetensors",
        "pytorch_model.bin",
        "onnx/a.json",
        "x.py",
    ):
        hub.files[f"owner/embed/resolve/main/{name}"] = b"{}"
    lsk("pull", "embedder:owner/embed")
    folder = Path("models/embedders/owner--embed")
    files = sorted(str(file.relative_to(folder)) for file in folder.rglob("*") if file.is_file())
    assert files == ["1_Pooling/config.json", "config.json", "model.safetensors"]


def test_a_split_gguf_is_fetched_whole_and_answers_like_the_unsplit(lsk, hub, tiny, workspace, tmp_path):
    (tmp_path / "parts").mkdir()
    write_tiny_model(tmp_path / "parts" / "big.gguf", tensors_per_file=8)
    for part in (tmp_path / "parts").iterdir():
        hub.files[f"owner/repo/resolve/main/Q8/{part.name}"] = part.read_bytes()
    add_questions(workspace, 2)
    for model in ("owner/repo/Q8/big-00002-of-00003.gguf", tiny):
        lsk("answer", "quiz", "-m", model, "-l", "en", "--max-tokens", 8, "--scoring", "letter")
    assert sql("SELECT count(*), count(DISTINCT text || probabilities) FROM reply") == [(4, 2)]
    assert listed(lsk)["big"].endswith("big-00001-of-00003.gguf")
    (tmp_path / "parts" / "big-00003-of-00003.gguf").unlink()
    assert "00003.gguf is missing" in lsk("pull", "parts/big-00001-of-00003.gguf", code=1).err


def test_ollamas_and_lm_studios_models_are_found_and_run(lsk, tiny, workspace):
    ollama, studio = Path.home() / ".ollama/models", Path.home() / ".lmstudio/models/owner/repo"
    manifests = ollama / "manifests/registry.ollama.ai/library/qwen3"
    for folder in (manifests, ollama / "blobs", studio):
        folder.mkdir(parents=True)
    layer = {"mediaType": "application/vnd.ollama.image.model", "digest": "sha256:abc"}
    (manifests / "8b").write_text(json.dumps({"layers": [layer]}))
    (manifests / "broken").write_text("{")
    for path in (ollama / "blobs/sha256-abc", studio / "chat-Q4.gguf", studio / "mmproj-chat.gguf"):
        path.write_bytes(tiny.read_bytes())
    assert {name for name, path in listed(lsk).items() if path} == {"qwen3:8b", "chat-Q4"}
    add_questions(workspace, 1)
    assert (
        "qwen3:8b in 1 language" in lsk("answer", "quiz", "-m", "qwen3:8b", "-l", "en", "--no-reasoning").out
    )
