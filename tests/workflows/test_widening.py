"""A run's BF16 copy, as a user meets it. The processor and the verdict of the timing are set here."""

import json

from benchmarks.tiny_model import Shape, write_shaped_model
from lsk_tui.inference.llamacpp import widening
from lsk_tui.workflows import engines
from tests.support.engines import add_questions, sql


def test_a_large_run_widens_and_is_the_same_run_without(workspace, tmp_path, tiny, lsk, monkeypatch):
    monkeypatch.setattr(widening, "BF16_INSTRUCTIONS", "")
    monkeypatch.setattr(widening, "CLEARLY_FASTER", 0.01)
    monkeypatch.setattr(engines, "WORTH_WIDENING", 4)
    model = write_shaped_model(tmp_path / "small.gguf", Shape(64, 1, 64, 1, 1, 400))
    add_questions(workspace, 8)
    answer = "answer", "quiz", "-m", model, "-l", "en", "--no-reasoning", "--scoring", "letter"

    assert "a run first tries a BF16 copy" in " ".join(lsk(*answer, "--dry-run").out.split())
    assert not (tmp_path / "models" / "widened").exists()
    assert "Using a BF16 copy" in lsk(*answer, "--limit", 4).err
    assert "BF16" not in lsk(*answer, "--dry-run").out
    assert "BF16" not in lsk(*answer, "--no-widen").err
    ((versions,),) = sql("SELECT versions FROM run")
    assert json.loads(versions)["weights"] == "widened to BF16"
    (copy,) = (it for it in json.loads(lsk("models", "--json").out) if "small" in it["name"])
    assert (copy["kind"], copy["size"] > model.stat().st_size) == ("widened", True)
