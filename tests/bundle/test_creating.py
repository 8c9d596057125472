import json
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from lsk_tui.assets import argos, models
from lsk_tui.events import Note, Progress, finish
from lsk_tui.records import Wording
from lsk_tui.store import carried, questions, translations
from lsk_tui.store.translations import in_use
from lsk_tui.workflows.bundle.creating import BundleSpec, create
from lsk_tui.workflows.bundle.installing import install
from lsk_tui.workflows.readiness import Check, check_runs, named_run
from lsk_tui.workflows.translate import corrections
from lsk_tui.workflows.translate.wordings import plan_translation
from tests.support import argos as packages
from tests.support import openai_server
from tests.support.bundles import EMBEDDER, machine, members, put, stand_in_assets
from tests.support.question_files import load, record, stored, write

BUNDLE = Path("b.tar")


@pytest.fixture(autouse=True)
def near(isolated, monkeypatch):
    monkeypatch.setenv("LSK_OFFLINE", "1")
    stand_in_assets()


@pytest.fixture
def far():
    with machine("far") as ws:
        yield ws


@pytest.fixture
def carry(lsk, far):
    def run(*options):
        notes = []
        lsk("bundle", "create", BUNDLE, *options)
        finish(install(far, BUNDLE), notes.append)
        return [note.text for note in notes if isinstance(note, Note)]

    return run


@pytest.fixture
def quiz(workspace):
    french = record(1, language="fr", question="Quoi ?", choices=["rouge", "vert", "bleu"])
    load(workspace, write("q.jsonl", [*(record(n, language="en") for n in range(1, 13)), french]), seed=3)


def correct(ws, text):
    (question,) = questions.by_ids(ws.store, [2])
    corrections.correct(ws, question, "de", Wording(text, ("a", "b", "c")))


def test_only_what_is_named_goes_in(lsk, workspace, quiz):
    load(workspace, write("p.jsonl", [record(1, question="A private matter?")]), name="private")
    put("models/other.gguf")
    put(f"{EMBEDDER}/.env", "A private token")
    lsk("bundle", "create", BUNDLE, "-m", "tiny", "-m", "models/tiny.gguf", "-l", "en,de", "-d", "quiz")
    assert list(members(BUNDLE)) == [
        "models/tiny.gguf",
        f"{EMBEDDER}/config.json",
        f"{EMBEDDER}/1_Pooling/config.json",
        "datasets/1.jsonl",
        "manifest.json",
        "manifest.sha256",
    ]
    for secret in ("A private", "Quoi", str(Path.cwd())):
        assert secret.encode() not in BUNDLE.read_bytes()
    shown = lsk("bundle", "show", BUNDLE, "--verify").out
    assert "12 questions" in shown
    assert "Not included: argos-en-de, argos-de-en" in shown
    assert json.loads(lsk("bundle", "show", BUNDLE, "--json").out)["version"] == 2


def ollama(name):
    manifest = {"layers": [{"mediaType": "application/vnd.ollama.image.model", "digest": "sha256:1"}]}
    put(f"home/.ollama/models/manifests/registry/{name}", json.dumps(manifest))
    put("home/.ollama/models/blobs/sha256-1", "blob")


def test_models_keep_their_names_parts_and_templates(carry, far):
    file = models.entries()["qwen3-8b"].file
    put(f"models/{file}", "catalogue")
    put(f"mine/{file}", "mine")
    put("models/hub/owner/repo/q4/x.gguf", "hub")
    put("mine/big-00001-of-00002.gguf", "one")
    put("mine/big-00002-of-00002.gguf", "two")
    put("mine/big-00001-of-00002.jinja", "template")
    ollama("library/llama3/8b")
    ollama("owner/tuned/v1")
    names = ["qwen3-8b", f"mine/{file}", "owner/repo/q4/x.gguf", "mine/big-00002-of-00002.gguf", "llama3:8b"]
    carry("-l", "en", "-m", "owner/tuned:v1", *(f"--model={name}" for name in names))
    Path("home/.ollama").rename("home/gone")
    expected = {
        "qwen3-8b": ["catalogue"],
        file.removesuffix(".gguf"): ["mine"],
        "owner/repo/q4/x.gguf": ["hub"],
        "big": ["one", "two"],
        "llama3:8b": ["blob"],
        "owner/tuned:v1": ["blob"],
    }
    found = {name: models.require(far.settings, name) for name in expected}
    assert {name: [part.read_text() for part in model.parts] for name, model in found.items()} == expected
    assert found["big"].path.with_suffix(".jinja").read_text() == "template"


def test_an_embedder_of_the_users_own_gets_a_name(carry, far):
    put("tuned/config.json", "{}")
    (advice,) = carry("-l", "en", "--embedder", "./tuned")
    assert 'embedder = "carried/tuned"' in advice
    assert Path("far/models/embedders/carried--tuned/config.json").read_text() == "{}"


def test_the_far_machine_translates_nothing_again(lsk, workspace, far, carry, quiz):
    packages.install(workspace.settings)
    with openai_server.serve() as server:
        put("lsk.toml", f'openai_base_url = "{server.url}"')
        lsk("translate", "quiz", "-l", "de,fr", "-t", "argos,fr=openai")
    correct(workspace, "Erst")
    correct(workspace, "Dann")
    carry("-d", "quiz", "-l", "en,de,fr")
    assert stored(far) == stored(workspace)
    assert list(carried.entries(far.store, 1, None)) == list(carried.entries(workspace.store, 1, None))
    with machine("far", openai_base_url=server.url) as ws:
        dataset, ids = questions.dataset(ws.store, "quiz"), range(1, 13)
        plan = finish(plan_translation(ws, dataset, ids, ["de", "fr"], "argos,fr=openai"))
    plan.require()
    assert (plan.pending, dataset.seed) == (0, 3)
    found = in_use(far.store, plan.versions, ids)
    assert [found[key].question for key in ((1, "fr"), (2, "de"), (3, "de"), (3, "fr"))] == [
        "Quoi ?",
        "Dann",
        "Was ist item 3?",
        "tahW si meti 3?",
    ]
    assert translations.fullest_version(far.store, 1, "fr") == plan.versions["fr"]


def test_a_later_correction_arrives_but_never_over_one_made_there(workspace, far, carry, quiz):
    def current():
        return in_use(far.store, {"de": "dataset"}, [2])[2, "de"].question

    for text in ("Erst", "Dann"):
        correct(workspace, text)
        assert (carry("-d", "quiz"), current()) == ([], text)
    correct(far, "Dort")
    correct(workspace, "Zuletzt")
    (note,) = carry("-d", "quiz")
    assert current() == "Dort"
    assert "kept this store's own wording of 1 translation" in note


def test_argos_packages_are_fetched_in_both_directions_where_they_exist(lsk, far):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory="site")) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url, pairs = f"http://127.0.0.1:{server.server_port}", [("en", "de"), ("de", "en"), ("en", "fr")]
        index = [{"from_code": a, "to_code": b, "links": [f"{url}/{a}{b}"]} for a, b in pairs]
        put("site/index.json", json.dumps(index))
        for pair in pairs:
            Path("site", "".join(pair)).symlink_to(packages.package(*pair))
        put("lsk.toml", f'argos_index = "{url}/index.json"')
        outcome = lsk("bundle", "create", BUNDLE, "-l", "fr,de")
        server.shutdown()
    assert "Left out argos-fr-en" in outcome.err
    finish(install(far, BUNDLE))
    assert [p.name for p in argos.installed(far.settings)] == ["argos-de-en", "argos-en-de", "argos-en-fr"]


def test_a_grid_names_it_all(lsk, quiz):
    put("models/helper.gguf")
    put(
        "grid.toml",
        'models = ["tiny", {name = "served", servers = "http://127.0.0.1:1"}]\ndatasets = "quiz"\n'
        'languages = ["en", "th"]\ntranslator = "th=local:helper"',
    )
    lsk("bundle", "create", BUNDLE, "--grid", "grid.toml")
    manifest = json.loads(members(BUNDLE)["manifest.json"])
    assert [item["name"] for item in manifest["items"] if item["kind"] != "embedder"] == [
        "tiny",
        "helper",
        "quiz",
    ]
    assert manifest["languages"] == ["en", "th"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["models/tiny.gguf"], "is not a whole bundle"),
        (["b.tar", "-m", "tinny"], "Did you mean tiny?"),
        (["b.tar", "-m", "qwen3-8b"], "LSK_OFFLINE forbids"),
        (["b.tar", "-m", "qwen3-8b", "--no-fetch"], "lsk pull qwen3-8b"),
        (["b.tar", "-d", "nothing"], "no dataset named"),
        (["b.tar", "-m", "tiny", "-m", "mine/tiny.gguf"], "Two different models are named tiny"),
        (["b.tar", "--cuda-arch", "ampere"], "not a list of CUDA architectures"),
    ],
)
def test_mistakes_leave_no_file(lsk, arguments, message):
    put("mine/tiny.gguf", "other")
    assert message in lsk("bundle", "create", *arguments, code=1).err
    assert [*Path().glob("*b.tar*"), *Path().glob(".lsk*")] == []
    assert Path("models/tiny.gguf").read_text() == "weights"


def test_carried_translations_serve_when_asked_for(lsk, far, carry, quiz):
    with openai_server.serve() as server:
        put("lsk.toml", f'openai_base_url = "{server.url}"')
        lsk("translate", "quiz", "-l", "de", "-t", "openai")
    carry("-d", "quiz")
    dataset = questions.dataset(far.store, "quiz")
    assert finish(plan_translation(far, dataset, [3], ["de"], "argos")).missing == ["argos-en-de"]
    plan = finish(plan_translation(far, dataset, [3], ["de"], "stored"))
    plan.require()
    assert in_use(far.store, plan.versions, [3])[3, "de"].question == "tahW si meti 3?"


def test_a_stop_while_writing_leaves_no_file(workspace):
    job = create(workspace, BUNDLE, BundleSpec(("tiny",), "en"))
    next(event for event in job if isinstance(event, Progress) and event.task == "Writing the bundle")
    job.close()
    assert [*Path().glob("*b.tar*"), *Path().glob(".lsk*")] == []


def test_exclusions_and_a_judges_doubts_arrive_and_stay(workspace, far, carry, quiz):
    questions.change(workspace.store, 3, excluded=True)
    finish(corrections.check_ready_made(workspace, questions.dataset(workspace.store, "quiz")))
    translations.set_checked(workspace.store, [(1, ["doubtful"], 1.5)])
    carry("-d", "quiz")
    finish(corrections.check_ready_made(far, questions.dataset(far.store, "quiz")))
    (french,) = translations.by_ids(far.store, [1]).values()
    assert (french.flags, french.doubt) == (["doubtful"], 1.5)
    questions.change(far.store, 4, excluded=True)
    carry("-d", "quiz")
    assert [it.excluded for it in questions.by_ids(far.store, [2, 3, 4])] == [False, True, True]


def test_carried_translations_need_no_translator_by_default(lsk, workspace, far, carry, quiz):
    packages.install(workspace.settings)
    lsk("translate", "quiz", "-l", "de", "-t", "argos")
    carry("-d", "quiz", "-l", "en,de")
    shutil.rmtree(argos.folder(far.settings))
    checks = finish(check_runs(far, [named_run(far, "quiz", "en,de")]))
    assert Check("quiz in de", "ok", "Nothing to translate.") in checks
