"""Real processes that are killed, interrupted, starved of disk, or run side by side."""

import random
import resource
import signal
import time
from pathlib import Path

import pytest

from lsk_tui.workflows.run.managing import list_runs
from tests.support.engines import add_questions, spawn, sql, wait_until, workers

CELLS = "SELECT id, question_id, language, letter, reply_id FROM answer"


@pytest.fixture
def command(tiny, workspace):
    add_questions(workspace, 400)
    return "answer", "quiz", "-m", tiny, "-l", "en,de", "--max-tokens", 8, "--slots", 4, "--scoring", "letter"


def stored():
    return sql("SELECT count(*) FROM answer")[0][0]


def at_work(command):
    before = stored()
    process = spawn(*command)
    wait_until(lambda: stored() > before or process.poll() is not None)
    return process


def finishes(lsk, command, kept, cells):
    """Resuming completes the matrix, keeps every earlier cell, and generates only what was absent."""
    before = sql("SELECT sum(generated) FROM run")[0][0]
    lsk(*command)
    assert set(kept) <= set(sql(CELLS))
    assert stored() == cells == sql("SELECT count(*) FROM reply")[0][0]
    assert sql("SELECT generated, status FROM run") == [(before + 8 * (cells - len(kept)), "done")]
    assert sql("PRAGMA integrity_check") == [("ok",)]


def test_twenty_kills_at_random_moments(command, lsk, workspace):
    chance = random.Random(0)
    kept = []
    for kill in range(20):
        if kill % 4:
            process = at_work(command)
            time.sleep(chance.uniform(0, 0.03))
        else:  # while it starts
            process = spawn(*command)
            time.sleep(chance.uniform(0, 1.2))
        process.kill()
        process.communicate()
        wait_until(lambda: not workers())
        earlier, kept = kept, sql(CELLS)
        assert set(earlier) <= set(kept)
    assert 15 <= len(kept) < 800
    assert list_runs(workspace)[0].status == "interrupted"
    finishes(lsk, command, kept, 800)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_says_how_to_resume(command, stop):
    process = at_work(command)
    process.send_signal(stop)
    _, err = process.communicate()
    assert process.returncode == 130
    assert "the same command resumes" in err
    assert "Traceback" not in err
    assert not workers()
    assert sql("SELECT status FROM run") == [("paused",)]


def test_a_killed_engine_fails_the_run_and_it_resumes(command, lsk):
    command = (*command, "--limit", 150)
    process = at_work(command)
    workers()[0].kill()
    _, err = process.communicate()
    assert process.returncode == 1
    assert "The inference process stopped (SIGKILL" in err
    assert sql("SELECT status FROM run") == [("failed",)]
    finishes(lsk, command, sql(CELLS), 300)


def test_a_full_disk_is_a_message_and_loses_nothing(command, lsk, workspace):
    command = (*command, "--limit", 250)
    workspace.store.close()
    room = Path("lsk.db").stat().st_size + 200_000

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    process = spawn(*command, preexec_fn=little_room)
    _, err = process.communicate()
    assert process.returncode == 1
    assert "the disk is full" in err
    assert "Traceback" not in err
    assert 0 < stored() < 500
    finishes(lsk, command, sql(CELLS), 500)


def test_two_runs_share_one_store(command):
    both = [spawn(*command, "--limit", 60), spawn(*command, "--limit", 60, "--no-reasoning")]
    for process in both:
        assert process.communicate() and process.returncode == 0
    assert sql("SELECT count(*) FROM answer GROUP BY run_id") == [(120,), (120,)]
