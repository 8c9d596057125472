import hashlib
import shutil
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from huggingface_hub import constants

from lsk_tui.datasets.published import BLEND_LANGUAGES
from lsk_tui.errors import LskError
from lsk_tui.events import finish
from lsk_tui.workflows.data import importing
from lsk_tui.workflows.workspace import Workspace
from tests.support.question_files import blend_row, global_mmlu_row, social_iqa_row, stored, write
from tests.support.tui import opened, press, shown

BLEND, GLOBAL_MMLU, MGSM = (
    f"site/datasets/{repo}/resolve/{pin}" for repo, pin in importing.REVISIONS.items()
)


class Files(SimpleHTTPRequestHandler):
    def end_headers(self):
        self.send_header("ETag", '"1"')
        self.send_header("X-Repo-Commit", "0" * 40)
        super().end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def publisher(isolated, tmp_path, monkeypatch):
    """Serves the folder `site` on loopback, as the hub and as Social IQa's host."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=tmp_path / "site")) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(importing, "SOCIAL_IQA_URL", f"{url}/siqa.zip")
        yield
        server.shutdown()


def pull(workspace, name):
    return finish(importing.pull_dataset(workspace, name))


def offline(workspace):
    return Workspace(workspace.settings.model_copy(update={"offline": True}))


def test_blend_is_fetched_once(workspace):
    path = f"{BLEND}/data/mc_questions_hf/mc_questions_file_v1.1.json"
    write(path, [blend_row(1), blend_row(2), blend_row(3) | {"answer_idx": "Z"}])
    summary = pull(workspace, "blend")
    assert summary.added == 2
    assert "Skipped 1 bad row" in "".join(summary.lines())
    with offline(workspace) as cut_off:
        assert pull(cut_off, "blend").known == 2


async def test_the_tui_fetches_a_dataset_and_offers_a_run_on_it(workspace):
    write(f"{BLEND}/data/mc_questions_hf/mc_questions_file_v1.1.json", [blend_row(1), blend_row(2)])
    async with opened(workspace) as pilot:
        await press(pilot, "g")
        await press(pilot, "enter")
        assert "Imported 2 questions into blend" in shown(pilot.app)
        await press(pilot, "enter")
        assert "blend (2 questions)" in shown(pilot.app)


def test_global_mmlu_comes_with_its_translations(workspace):
    for language in importing.GLOBAL_MMLU_LANGUAGES:
        folder = f"{GLOBAL_MMLU}/{language}"
        write(f"{folder}/test-00000-of-00001.parquet", [global_mmlu_row(language)])
    assert len(pull(workspace, "global-mmlu").translations) == 11
    assert stored(workspace, "global-mmlu")["maps/test/1"].translations["ko"].question == "In ko?"


def test_social_iqa_is_verified_and_its_look_alikes_are_ignored(workspace, monkeypatch):
    Path("site").mkdir()
    with zipfile.ZipFile("site/siqa.zip", "w") as archive:
        for number, part in enumerate(("train", "dev"), 1):
            archive.writestr(f"__MACOSX/socialiqa-train-dev/._{part}.jsonl", b"\0\5")
            archive.write(write("part.jsonl", [social_iqa_row(number)]), f"socialiqa-train-dev/{part}.jsonl")
            archive.writestr(f"socialiqa-train-dev/{part}-labels.lst", f"{number}\n")
    with pytest.raises(LskError, match="does not match its checksum"):
        pull(workspace, "social-iqa")
    monkeypatch.setattr(
        importing, "SOCIAL_IQA_SHA256", hashlib.sha256(Path("site/siqa.zip").read_bytes()).hexdigest()
    )
    pull(workspace, "social-iqa")
    assert [question.answer for question in stored(workspace, "social-iqa").values()] == ["A", "B"]


@pytest.mark.parametrize("name", importing.NAMES)
def test_offline_nothing_is_fetched(workspace, name):
    with offline(workspace) as cut_off, pytest.raises(LskError, match="LSK_OFFLINE forbids it"):
        pull(cut_off, name)


def test_blends_short_answers_come_with_their_topics_and_local_wordings(workspace):
    data = f"{BLEND}/data"
    answers = [{"answers": ["local"], "en_answers": ["fruit"], "count": 3}]
    for region in BLEND_LANGUAGES:
        record = {
            "ID": "t1",
            "question": f"{region}?",
            "en_question": f"What in {region}?",
            "idks": {"idk": 0},
        }
        write(f"{data}/annotations_hf/{region}_data.json", [record | {"annotations": answers}])
        write(f"{data}/questions/{region}_questions.csv", [{"ID": "t1", "Topic": "Food", "Question": "?"}])
    summary = pull(workspace, "blend-short")
    assert (summary.added, len(summary.translations), summary.translations["ko"]) == (16, 12, 2)
    assert {question.topic for question in stored(workspace, "blend-short").values()} == {"Food"}


def test_mgsm_is_paired_in_eleven_languages(workspace, shared_data):
    shutil.copytree(shared_data / "mgsm", MGSM, copy_function=shutil.copyfile)
    summary = pull(workspace, "mgsm")
    assert summary.added == 250
    assert summary.translations == dict.fromkeys(importing.MGSM_LANGUAGES[1:], 250)
    for question in stored(workspace, "mgsm").values():
        assert question.translations["de"].accepted == (question.accepted[0].replace(",", ""),)
