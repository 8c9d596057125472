"""The BF16 copy. The processor and the bar for "clearly faster" are set here: no test depends on a clock."""

import os
import resource
from contextlib import closing
from itertools import count

import gguf
import pytest

from benchmarks.gpu import requests
from benchmarks.tiny_model import Shape, write_shaped_model
from lsk_tui.events import Note, finish
from lsk_tui.inference.llamacpp import widening
from lsk_tui.inference.llamacpp.engine import LocalEngine
from lsk_tui.inference.llamacpp.process import Place, Task, Worker
from lsk_tui.inference.llamacpp.widening import Copy
from lsk_tui.settings import EngineSettings
from tests.support.engines import completed


@pytest.fixture
def study(tmp_path, monkeypatch):
    """Answers a few questions, and returns the notes, the versions and the completions."""
    monkeypatch.setattr(widening, "BF16_INSTRUCTIONS", "")
    monkeypatch.setattr(widening, "CLEARLY_FASTER", 0.01)
    model = write_shaped_model(tmp_path / "small.gguf", Shape(64, 2, 64, 1, 1, 400))

    def start(copy):
        events = []
        with closing(LocalEngine("small", "hash")) as engine:
            finish(engine.start([model], EngineSettings(threads=1), copy), events.append)
            notes = " ".join(event.text for event in events if isinstance(event, Note))
            return notes, engine.versions, completed(engine, requests(4, reasoning=False))

    return start


@pytest.fixture
def path(tmp_path):
    return tmp_path / "widened" / "small.bf16"


def test_a_faster_copy_is_made_once_announced_and_recorded(study, path):
    notes, versions, plain = study(Copy(path, worth_making=False))
    assert (notes, "weights" in versions, path.parent.exists()) == ("", False, False)
    notes, versions, replies = study(Copy(path))
    assert "Writing a BF16 copy" in notes
    assert versions["weights"] == "widened to BF16"
    assert {it.tensor_type.name for it in gguf.GGUFReader(path).tensors} == {"BF16", "F32"}
    for wide, narrow in zip(replies, plain, strict=True):
        assert wide.probabilities == pytest.approx(narrow.probabilities, abs=0.05)
        assert wide.probabilities != narrow.probabilities
    assert study(Copy(path, worth_making=False))[0].startswith("Using a BF16 copy")


def test_a_copy_that_is_no_faster_is_deleted_and_not_made_again(study, path, monkeypatch):
    monkeypatch.setattr(widening, "CLEARLY_FASTER", 1e6)
    assert "not clearly faster" in study(Copy(path))[0]
    assert not list(path.parent.rglob("*.bf16"))
    assert study(Copy(path))[0] == ""


@pytest.mark.parametrize(("name", "value"), [("usable_memory", lambda: 1000), ("BF16_INSTRUCTIONS", "none")])
def test_no_copy_is_made_without_the_memory_or_the_instructions(study, path, monkeypatch, name, value):
    monkeypatch.setattr(widening, name, value)
    assert "weights" not in study(Copy(path))[1]
    assert not path.parent.exists()


def test_a_folder_that_cannot_be_written_costs_only_the_copy(study, path):
    path.parent.write_text("in the way")
    notes, _, replies = study(Copy(path))
    assert notes.startswith("No BF16 copy")
    assert len(replies) == 4


def test_a_damaged_copy_is_never_used_and_is_made_again(study, path):
    sound = study(Copy(path))[2]
    before = path.stat()
    with path.open("r+b") as file:
        file.seek(before.st_size // 2)
        file.write(bytes(before.st_size // 4))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "weights" not in study(Copy(path, worth_making=False))[1]
    assert not path.exists()
    notes, _, replies = study(Copy(path))
    assert "Writing a BF16 copy" in notes
    assert [it.probabilities for it in replies] == [it.probabilities for it in sound]


def test_a_failed_write_is_not_recorded_as_slower(study, path):
    soft, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, hard))  # the worker inherits it
    try:
        notes, versions, replies = study(Copy(path))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft, hard))
    assert ("No BF16 copy" in notes, "weights" in versions, len(replies)) == (True, False, 4)
    assert {it.name for it in path.parent.iterdir()} <= {"lock"}
    assert "weights" in study(Copy(path))[1]


def test_a_worker_that_dies_loading_the_copy_gives_way_to_the_model(study, path, monkeypatch):
    send = Worker.send

    def send_or_kill(worker, message):
        return worker.process.kill() if isinstance(message, Place) and message.copy else send(worker, message)

    monkeypatch.setattr(Worker, "send", send_or_kill)
    notes, versions, replies = study(Copy(path))
    assert ("memory runs out" in notes, "weights" in versions, len(replies)) == (True, False, 4)


def test_unfinished_copies_and_those_of_a_model_that_is_gone_are_deleted(study, path, tmp_path):
    study(Copy(path))
    for name in ("unfinished", "unsealed.bf16"):
        path.with_name(name).touch()
    widening.tidy(path.parent)
    assert {it.name for it in path.parent.glob("[su]*") if it.suffix != ".speed"} == {
        "small.bf16",
        "small.seal",
    }
    (tmp_path / "small.gguf").unlink()
    widening.tidy(path.parent)
    assert {it.suffix for it in path.parent.glob("small*")} == {".speed"}


def test_a_worker_that_dies_on_the_copy_loses_no_request(study, path, monkeypatch):
    plain, send, tasks = study(None)[2], Worker.send, count(1)

    def send_or_kill(worker, message):
        if isinstance(message, Task) and next(tasks) == 3:
            worker.process.kill()
        send(worker, message)

    monkeypatch.setattr(Worker, "send", send_or_kill)
    notes, versions, replies = study(Copy(path))
    assert ("Using a BF16 copy" in notes, "weights" in versions) == (True, False)
    assert [it.probabilities for it in replies] == [it.probabilities for it in plain]
