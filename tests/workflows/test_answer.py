"""Runs through the command line, with real llama.cpp on a random-weight model."""

import json
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from benchmarks.tiny_model import write_tiny_model
from lsk_tui.events import Progress, finish
from lsk_tui.languages import registry
from lsk_tui.records import Question, Wording
from lsk_tui.store import questions, runs
from lsk_tui.store.traces import of_question
from lsk_tui.workflows.data.importing import import_questions
from lsk_tui.workflows.results.selection import choose_run
from lsk_tui.workflows.run import managing as run_workflows
from lsk_tui.workflows.run.answering import Started, answer
from lsk_tui.workflows.spec import RunSpec, parse_duration, spec_of
from lsk_tui.workflows.traces.probes import shuffled
from lsk_tui.workflows.translate import corrections
from tests.support import argos, scripted
from tests.support.engines import COLOURS, add_questions, sql, workers


@pytest.fixture
def ask(lsk, tiny, workspace):
    add_questions(workspace, 6)

    def run(*more, code=0):
        usual = {"-m": tiny, "-l": "en,de", "--max-tokens": 6, "--scoring": "letter"}
        kept = [part for name, value in usual.items() if name not in more for part in (name, value)]
        return lsk("answer", "quiz", *kept, *more, code=code)

    return run


def replies():
    return sql("SELECT count(*) FROM reply")[0][0]


def traces(lsk, *more):
    return [json.loads(line) for line in lsk("export", "traces", "quiz", *more).out.splitlines()]


def test_a_run_stores_traces_and_how_it_was_made(ask, lsk):
    assert "Run 1: tiny in 2 languages, with reasoning" in ask().out
    found = traces(lsk)
    assert sorted((it["id"], it["language"]) for it in found) == [
        (f"q{n}", c) for n in range(6) for c in ("de", "en")
    ]
    german = next(it for it in found if (it["id"], it["language"]) == ("q1", "de"))
    assert "Welche Farbe hat der Apfel Nummer 1?\nA. rot\nB. grün" in german["prompt"]
    assert german["prompt"].endswith("assistant\n" + registry.get("de").opener)
    assert german["answer"] == max(german["probabilities"], key=german["probabilities"].get)
    assert (german["tokens"], german["truncated"], german["correct"]) == (6, True, german["answer"] == "B")
    (run,) = json.loads(lsk("runs", "--json").out)
    assert (run["status"], run["readout"], run["translators"]) == ("done", "logits-3", {"de": "dataset"})
    assert len(run["model_id"]) == 64
    assert run["versions"]["llama-cpp-python"] == "0.3.38"
    assert not workers()


def test_a_larger_limit_extends_the_run_and_repeats_nothing(ask):
    ask("--limit", 2)
    first = sql("SELECT id, question_id, language FROM answer")
    assert "already has 4 of 10 answers" in ask("--limit", 5).err
    ask("--limit", 3)
    assert set(first) < set(sql("SELECT id, question_id, language FROM answer"))
    assert sql("SELECT planned, status, generated, json_extract(settings, '$.limit') FROM run") == [
        (5, "done", 60, 5)
    ]


def test_another_run_reuses_equal_work(ask):
    ask("-l", "en")
    ask()
    assert (replies(), sql("SELECT generated FROM run")) == (12, [(36,), (36,)])


def test_a_changed_model_file_reuses_nothing(ask, tiny, workspace):
    ask()
    write_tiny_model(tiny, seed=1)
    ask("--limit", 1)
    assert replies() == 14
    assert finish(choose_run(workspace, "quiz", str(tiny))).id == 2


def test_a_changed_prompt_or_template_reuses_nothing(ask, tiny, monkeypatch):
    ask()
    tiny.with_suffix(".jinja").write_text("{{ messages[0].content }}\n")
    ask()
    get = registry.get
    monkeypatch.setattr(registry, "get", lambda code: replace(get(code), opener="Hm."))
    ask()
    assert (replies(), len(sql("SELECT id FROM run"))) == (36, 3)


def test_translations_are_used_and_only_a_corrected_cell_is_redone(lsk, tiny, workspace):
    add_questions(workspace, 3, german=False)
    command = ("answer", "quiz", "-m", tiny, "-l", "en,de", "--max-tokens", 4)
    assert "lsk pull argos-en-de" in lsk(*command, code=1).err
    assert sql("SELECT * FROM run") == []
    lsk("pull", argos.package("en", "de"))
    lsk(*command)
    assert all("Was ist die Farbe" in it["prompt"] for it in traces(lsk) if it["language"] == "de")
    before = set(sql("SELECT id FROM answer"))
    (question,) = questions.by_ids(workspace.store, [1])
    corrections.correct(
        workspace, question, "de", Wording("Welche Farbe hat Apfel 0?", ("rot", "grün", "blau", "gelb"))
    )
    lsk(*command)
    assert len(before - set(sql("SELECT id FROM answer"))) == 1
    assert sum("Welche Farbe hat Apfel 0?" in it["prompt"] for it in traces(lsk)) == 1


def test_what_cannot_be_asked_is_missing_and_equal_prompts_are_asked_once(lsk, tiny, workspace):
    rows = [
        Question("long", "What is " + "the colour of " * 200, COLOURS, "A"),
        Question("alike", "What is this?", ("sofa", "couch"), "A"),
        Question("twin", "What is this?", ("sofa", "couch"), "A"),
    ]
    finish(import_questions(workspace, "quiz", rows, format="table"))
    argos.install(workspace.settings, "en", "de")
    assert (
        "did not fit the context" in lsk("answer", "quiz", "-m", tiny, "-l", "en,de", "--max-tokens", 4).err
    )
    cells = sql("SELECT key, language, missing FROM answer JOIN question ON question.id = question_id")
    assert {("long", "en", "too-long"), ("alike", "de", "untranslated"), ("twin", "en", None)} <= set(cells)
    assert sql("SELECT generated FROM run") == [(4,)]


def test_budgets_follow_the_tokens_that_a_script_needs(lsk, tiny, workspace):
    question = Question("q", "Which?", ("a", "b"), "A", translations={"th": Wording("อันไหน", ("ก", "ข"))})
    finish(import_questions(workspace, "quiz", [question], format="table"))
    lsk("answer", "quiz", "-m", tiny, "-l", "en,th")
    budgets = runs.get(workspace.store, 1).settings["budgets"]
    by_bytes = 512 * len(registry.get("th").sample.encode()) / len(registry.get("en").sample)
    assert budgets == {"en": 512, "th": pytest.approx(by_bytes, rel=0.01)}


def test_direct_answers_and_the_papers_protocol_are_runs_of_their_own(ask, lsk, workspace):
    ask("--limit", 2)
    ask("--no-reasoning")
    ask("--protocol", "paper", "--limit", 1)
    direct, paper = traces(lsk, "--run", 2), traces(lsk, "--run", 3)
    assert all(it["prompt"].endswith(("Answer:", "Antwort:")) and it["answer"] in "ABCD" for it in direct)
    assert all(it["prompt"].endswith("assistant\n") and "JSON" in it["prompt"] for it in paper)
    assert {it["answer"] for it in paper} == {None}  # nonsense is never guessed at
    assert finish(choose_run(workspace, "quiz", "tiny")).id == 2  # the others are small trials


def test_the_model_is_asked_for_a_language_once_per_question(ask):
    ask("--llm-selected")
    ask("--llm-selected")
    prompts = sql("SELECT prompt FROM pick JOIN reply ON reply.id = reply_id")
    assert len(prompts) == 6 == replies() - 12
    assert all("English, German" in prompt for (prompt,) in prompts)


def test_a_stopped_run_keeps_the_languages_that_the_model_picked(tiny, workspace, monkeypatch):
    add_questions(workspace, 6)
    scripted.install(monkeypatch, lambda request: ("German", "A"))
    options = {"languages": ("en", "de"), "scoring": "letter", "llm_selected": True}
    with closing(answer(workspace, RunSpec(dataset="quiz", model=str(tiny), **options))) as job:
        next(
            it
            for it in job
            if isinstance(it, Progress) and (it.task, it.done) == ("Asking for a language", 2)
        )
    assert sql("SELECT language FROM pick") == [("de",), ("de",)]


def test_a_time_limit_leaves_complete_rows(lsk, tiny, workspace):
    add_questions(workspace, 300, german=False)
    argos.install(workspace.settings, "en", "de")
    outcome = lsk(
        "answer",
        "quiz",
        "-m",
        tiny,
        "-l",
        "en,de",
        "--max-tokens",
        4,
        "--time",
        "0.001s",
        "--scoring",
        "letter",
    )
    assert "Time is up after 8 of 300 questions" in outcome.err
    assert sql("SELECT count(*) FROM answer WHERE missing IS NULL GROUP BY question_id") == [(2,)] * 8
    assert sql("SELECT count(*), (SELECT status FROM run) FROM wording") == [(8, "paused")]


def test_a_dry_run_stores_nothing_and_names_what_is_missing(ask, lsk):
    out = ask("--dry-run", "-l", "en,de,fr").out
    assert "6 questions in 3 languages, 18 answers to get, 6 translations to make" in out
    assert "Time to answer: about" in out
    assert "lsk pull argos-en-fr" in out
    assert (replies(), sql("SELECT * FROM run")) == (0, [])
    ask("--limit", 4)
    assert "4 answers to get (8 more are stored)" in ask("--dry-run").out
    absent = json.loads(lsk("run", "quiz", "-m", "qwen3-8b", "-l", "en", "--dry-run", "--json").out)
    assert (absent["missing"], absent["seconds"]) == (["qwen3-8b", "embedder"], None)


def test_a_run_can_be_paused_from_elsewhere_and_resumed(tiny, workspace, monkeypatch):
    monkeypatch.setattr("lsk_tui.workflows.run.filling.PULSE_SECONDS", 0)
    add_questions(workspace, 40)

    def pause(event):
        if isinstance(event, Progress) and event.done == 3:
            assert run_workflows.list_runs(workspace)[0].status == "running"
            run_workflows.pause(workspace, 1)

    spec = RunSpec(scoring="letter", dataset="quiz", model="tiny.gguf", languages=("en", "de"), max_tokens=4)
    paused = finish(answer(workspace, spec), pause)
    assert (paused.status, replies()) == ("paused", 3)
    assert Path(spec_of(paused).model).is_absolute()
    assert (finish(answer(workspace, spec_of(paused))).status, replies()) == ("done", 80)


def test_a_run_has_one_worker_and_deleting_it_keeps_shared_replies(ask, lsk, workspace):
    ask("-l", "en")
    ask()
    job = answer(workspace, spec_of(runs.get(workspace.store, 2)))
    next(event for event in job if isinstance(event, Started))
    assert "at work in another process" in ask(code=1).err
    assert "at work in another process" in lsk("runs", "--delete", 2, "--yes", code=1).err
    job.close()
    lsk("runs", "--delete", 2, "--yes")
    assert (replies(), len(traces(lsk))) == (6, 6)
    assert sql("SELECT count(*) FROM reply WHERE prompt LIKE '%Apfel%'") == [(0,)]


def test_asking_again_moves_every_choice_and_stores_nothing(ask, workspace):
    ask()
    trace = next(it for it in of_question(workspace.store, 1, 2) if it.language == "en")
    again = finish(shuffled(workspace, trace))
    choices = dict(zip("ABCD", again.wording.choices, strict=True))
    assert all(new != old for new, old in zip(again.wording.choices, COLOURS, strict=True))
    assert choices[again.key] == "green"
    assert choices[again.letter] == COLOURS["ABCD".index(again.original)]
    assert replies() == 12


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--time", "30"), "with a unit"),
        (("--gpu",), "GGML_CUDA=on"),
        (("-m", "smolm2-135m"), "Did you mean smollm2-135m?"),
        (("-m", "nowhere.gguf"), "There is no file nowhere.gguf"),
        (("-m", "qwen3-8b"), "LSK_OFFLINE"),
        (("-l", "en,xx"), "'xx' is not a language"),
    ],
)
def test_mistakes_get_one_message(ask, monkeypatch, arguments, message):
    monkeypatch.setenv("LSK_OFFLINE", "1")
    outcome = ask(*arguments, code=1)
    assert message in outcome.err
    assert (outcome.out, len(outcome.err.splitlines())) == ("", 1)


@pytest.mark.parametrize(
    ("text", "seconds"), [("90s", 90), ("30M", 1800), ("1h 30min", 5400), ("1.5 hours", 5400)]
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds
