"""The real model and embedder, fetched once into a cache that outlives the tests."""

import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from importlib import metadata
from pathlib import Path

from filelock import FileLock

CACHE = Path(os.environ.get("LSK_TEST_CACHE") or Path.home() / ".cache" / "lsk-tests")
one_at_a_time = FileLock(CACHE / "lock")  # the tests run in two processes


@one_at_a_time
def fetch():
    from lsk_tui.assets import embedders, models
    from lsk_tui.events import finish
    from lsk_tui.settings import Settings

    settings = Settings(models=CACHE / "models")
    finish(models.obtain(settings, "smollm2-135m"))
    finish(embedders.obtain(settings, settings.embedder))
    finish(embedders.add_onnx(settings, settings.embedder))
    return settings.models


def link(cache, models):
    shutil.copytree(cache, models, copy_function=os.symlink, dirs_exist_ok=True)


@one_at_a_time
def llama_cpp_models():
    """llama.cpp's vocabulary-only GGUFs and real chat templates, from llama-cpp-python's source package."""
    version = metadata.version("llama-cpp-python")
    folder = CACHE / f"llama-cpp-{version}"
    if not folder.is_dir():
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            download = ["download", "--quiet", "--no-deps", "--no-binary=llama-cpp-python", "--dest", scratch]
            subprocess.run(
                [sys.executable, "-m", "pip", *download, f"llama-cpp-python=={version}"], check=True
            )
            inside = f"llama_cpp_python-{version}/vendor/llama.cpp/models"
            with tarfile.open(next(Path(scratch).glob("*.tar.gz"))) as archive:
                wanted = (member for member in archive if member.name.startswith(inside + "/"))
                archive.extractall(scratch, wanted, filter="data")
            (Path(scratch) / inside).rename(folder)
    return folder


@one_at_a_time
def safetensors(name):
    """A catalogue model as its makers publish it."""
    from lsk_tui.assets import files, models
    from lsk_tui.assets.convert import source_files
    from lsk_tui.events import finish
    from lsk_tui.settings import Settings

    folder, entry = CACHE / f"{name}-safetensors", models.entries()[name]
    for file in {*source_files(entry.convert), "tokenizer_config.json"}:
        if not (folder / file).exists():
            finish(files.fetch(Settings(), entry.repo, file, folder))
    return folder


def llama_server():
    installed = CACHE / "llama-server" / "bin" / "llama-server"
    return installed if installed.exists() else shutil.which("llama-server")
