"""The Models screen."""

import json
from pathlib import Path

from lsk_tui.workflows import assets
from tests.support import argos, hub, study
from tests.support.screens import prose, small_workspace
from tests.support.tui import messages, opened, paste, press, shown


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)


async def test_what_is_here_what_is_missing_and_fetching_it(monkeypatch):
    put(Path.home() / ".lmstudio/models/maker/[b]studio.gguf", "x")
    layers = [{"mediaType": "application/vnd.ollama.image.model", "digest": "sha256:1"}]
    put(Path.home() / ".ollama/models/manifests/host/library/tiny/1b", json.dumps({"layers": layers}))
    put(Path.home() / ".ollama/models/blobs/sha256-1", "x")
    with small_workspace(offline=False) as ws, hub.serving(monkeypatch) as server:
        server.files["Qwen/Qwen3-0.6B-GGUF/resolve/main/Qwen3-0.6B-Q8_0.gguf"] = b"GGUF" * 1000
        study.fill(ws.store, 2, ("en", "de"), model="qwen3-0.6b")
        async with opened(ws, "models") as pilot:
            app = pilot.app
            assert "GPU in use. llama.cpp runs on" in shown(app)
            assert "lacks qwen3-0.6b, embedder." in prose(shown(app))
            assert "✓ on disk 0 kB model [b]studio LM Studio" in prose(shown(app))
            assert "✓ on disk 0 kB model tiny:1b Ollama" in prose(shown(app))

            await press(pilot, "enter")
            assert Path("models/Qwen3-0.6B-Q8_0.gguf").read_bytes() == b"GGUF" * 1000
            await press(pilot, "a")
            await paste(pilot, str(argos.package("en", "de")))
            await press(pilot, "enter")
            assert "lacks embedder." in prose(shown(app))

            await press(pilot, "a")
            await paste(pilot, "no-such-model")
            await press(pilot, "enter")
            assert messages(app)[-1].startswith("There is no model called no-such-model.")
        here = {asset.name for asset in assets.list_assets(ws) if asset.path}
    assert here >= {"qwen3-0.6b", "argos-en-de"}
