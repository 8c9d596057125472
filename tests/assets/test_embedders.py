import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from lsk_tui.assets import embedders
from lsk_tui.workflows.bundle.creating import embedder_source

ONE_QUESTION = """
import sys
from lsk_tui.events import finish
from lsk_tui.workflows.embed import embed_one
from lsk_tui.workflows.workspace import Workspace
ws = Workspace.open()
print(len(finish(embed_one(ws, "Why?", ws.settings.embedder))), "torch" in sys.modules)
"""


def test_onnx_gives_the_vectors_of_sentence_transformers_and_is_bundled(with_assets, workspace):
    settings = workspace.settings
    onnx = embedders.onnx_file(settings, settings.embedder)
    texts = ["What is kimchi made of?", "  Ça  coûte\n3 € 寿司 [SEP] 🙂 ", "A very long question. " * 200]
    expected = embedders.encode(embedders.folder(settings, settings.embedder), texts)
    assert np.abs([embedders.encode_one(onnx, text) for text in texts] - expected).max() < 1e-5
    assert onnx in embedder_source(settings, settings.embedder).files.values()


def test_one_question_needs_no_torch_and_leaves_no_telemetry_id(with_assets):
    environment = {
        name: value for name, value in os.environ.items() if name not in ("ORT_DISABLE_TELEMETRY", "CI")
    }
    out = subprocess.check_output([sys.executable, "-c", ONE_QUESTION], text=True, env=environment)
    assert out.split() == ["384", "False"]
    assert not list(Path.home().iterdir())
