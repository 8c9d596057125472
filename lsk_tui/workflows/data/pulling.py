"""Fetching public datasets from their publishers, and importing them."""

import zipfile
from collections.abc import Sequence
from pathlib import Path

from lsk_tui.assets import hub
from lsk_tui.assets.files import download
from lsk_tui.datasets.published import BLEND_LANGUAGES
from lsk_tui.errors import LskError
from lsk_tui.events import Job
from lsk_tui.settings import Settings
from lsk_tui.workflows.data.importing import ImportOptions, ImportSummary, import_files
from lsk_tui.workflows.workspace import Workspace

SOCIAL_IQA_URL = "https://storage.googleapis.com/ai2-mosaic/public/socialiqa/socialiqa-train-dev.zip"
SOCIAL_IQA_SHA256 = "ee073914a0fc33265cfbcfc50ec20df9b2e07809c3f420f599138d1f394ef5c3"
SOCIAL_IQA_FILES = ("train.jsonl", "train-labels.lst", "dev.jsonl", "dev-labels.lst")
# Those of Global-MMLU-Lite's languages that are among the paper's 16.
GLOBAL_MMLU_LANGUAGES = ("en", "ar", "bn", "de", "es", "fr", "hi", "it", "ja", "ko", "pt", "zh")
MGSM_LANGUAGES = ("en", "bn", "de", "es", "fr", "ja", "ru", "sw", "te", "th", "zh")

BLEND, GLOBAL_MMLU, MGSM = "uilab/BLEnD", "CohereLabs/Global-MMLU-Lite", "juletxara/mgsm"
# Their publishers go on changing them, and results compare only if everyone gets the same questions.
REVISIONS = {
    BLEND: "8fe567c470780a8ffb1254601fb0988d9d898513",
    GLOBAL_MMLU: "36c2fd756f19ccf13a9a96c8e53ccecc02192b8b",
    MGSM: "f52417ca77bd71e9888ddc29f92587660725d2b4",
}
ON_THE_HUB = {
    "blend": (BLEND, ["data/mc_questions_hf/mc_questions_file_v1.1.json"]),
    "blend-short": (
        BLEND,
        [
            name
            for region in BLEND_LANGUAGES
            for name in (f"data/annotations_hf/{region}_data.json", f"data/questions/{region}_questions.csv")
        ],
    ),
    "global-mmlu": (
        GLOBAL_MMLU,
        [f"{language}/test-00000-of-00001.parquet" for language in GLOBAL_MMLU_LANGUAGES],
    ),
    "mgsm": (MGSM, [f"mgsm_{language}.tsv" for language in MGSM_LANGUAGES]),
}
NAMES = ("blend", "blend-short", "social-iqa", "global-mmlu", "mgsm")


def pull_dataset(ws: Workspace, name: str) -> Job[ImportSummary]:
    """Import a dataset under its own name. Its files stay among the assets, and are not fetched again."""
    if name not in NAMES:
        raise LskError(f"There is no dataset `{name}` to fetch.", f"Choose from {', '.join(NAMES)}.")
    folder = ws.settings.models / "datasets" / name
    if name in ON_THE_HUB:
        paths = yield from _from_hub(ws.settings, *ON_THE_HUB[name], folder)
    else:
        paths = yield from _social_iqa(ws.settings, folder)
    # Users cannot correct a publisher's rows, so bad ones are left out and reported.
    options = ImportOptions(format="short" if name == "mgsm" else name, skip_bad=True)
    return (yield from import_files(ws, name, paths, options))


def _from_hub(settings: Settings, repo: str, filenames: Sequence[str], folder: Path) -> Job[list[Path]]:
    """Fetch the files that are missing. Each revision has its own folder, so that two are never mixed."""
    revision = REVISIONS[repo]
    folder /= revision[:12]
    for filename in filenames:
        if not (folder / filename).is_file():
            yield from hub.fetch(settings, repo, filename, folder, repo_type="dataset", revision=revision)
    return [folder / filename for filename in filenames]


def _social_iqa(settings: Settings, folder: Path) -> Job[list[Path]]:
    path = folder / "socialiqa-train-dev.zip"
    if not path.is_file():
        settings.require_online("Fetching Social IQa", hub.AIR_GAP_REMEDY)
        yield from download(SOCIAL_IQA_URL, path, task="Downloading Social IQa", sha256=SOCIAL_IQA_SHA256)
    try:
        with zipfile.ZipFile(path) as archive:
            for filename in SOCIAL_IQA_FILES:
                (folder / filename).write_bytes(archive.read(f"{path.stem}/{filename}"))
    except (zipfile.BadZipFile, KeyError) as error:
        raise LskError(f"{path} is not Social IQa's archive.", "Delete it, and pull again.") from error
    return [folder / filename for filename in SOCIAL_IQA_FILES]
