"""Installs lsk from a bundle into a folder of its own, then the bundle's assets into the current folder.

It needs only Python: no network, no compiler, no pip.
"""

# A bundle carries this file as install.py. It imports nothing of lsk's, and keeps to the syntax of
# Python 3.6 so that an old Python is told which one is needed.

import argparse
import hashlib
import json
import os
import platform
import shutil
import subprocess
import sys
import tarfile
import tempfile
import venv
from pathlib import Path
from typing import Any

VERSION = 2
STAMP = "lsk-bundle.txt"
CPU_INFO = Path("/proc/cpuinfo")


class RefusedError(Exception):
    """What went wrong, and what to do about it."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("--into", type=Path, default=Path("lsk-env"), help="default: ./lsk-env")
    options = parser.parse_args()
    folder = options.into.absolute()
    try:
        with tarfile.open(str(options.bundle), "r:", encoding="utf-8") as archive:
            install(archive, folder)
    except tarfile.TarError as error:
        sys.exit(f"Error: {options.bundle} is cut off, damaged or no bundle ({error}). Copy it again.")
    except (RefusedError, OSError) as error:
        sys.exit(f"Error: {error}")
    lsk = _script(folder, "lsk")
    print(f"lsk is installed as {lsk}. To call it by name, add {lsk.parent} to PATH.", flush=True)
    sys.exit(subprocess.call([str(lsk), "bundle", "install", str(options.bundle.absolute())]))


def install(archive: tarfile.TarFile, folder: Path) -> None:
    manifest = read_manifest(archive)
    check_machine(manifest["program"])
    files = [file for item in manifest["items"] for file in item["files"]]
    wheels = [file for file in files if file["path"].endswith(".whl")]
    stamp, wanted = folder / STAMP, "".join(f"{file['sha256']}\n" for file in wheels)
    if stamp.is_file() and stamp.read_text() == wanted:
        return
    if folder.exists() and not stamp.is_file() and any(folder.iterdir()):
        raise RefusedError(f"{folder} holds something else. Name another folder with --into.")
    disk = next(path for path in folder.parents if path.exists())
    needed = manifest["program"]["installed_bytes"] + sum(file["size"] for file in wheels)
    if needed > shutil.disk_usage(str(disk)).free:
        raise RefusedError(f"lsk needs {needed / 1e9:.1f} GB free in {disk}. Name another disk with --into.")
    print("Checking the bundle", file=sys.stderr)
    for file in files:
        if hashlib.file_digest(_member(archive, file["path"]), "sha256").hexdigest() != file["sha256"]:
            raise RefusedError(f"The bundle is damaged: {file['path']!r} fails its checksum. Copy it again.")

    print(f"Installing {len(wheels)} packages into {folder}", file=sys.stderr)
    folder.mkdir(parents=True, exist_ok=True)
    stamp.write_text("")  # ours, and unfinished
    venv.create(str(folder), symlinks=os.name != "nt")
    with tempfile.TemporaryDirectory(dir=str(folder)) as scratch:
        paths = [Path(scratch) / Path(file["path"]).name for file in wheels]
        for number, path in enumerate(paths):
            with path.open("wb") as target:
                shutil.copyfileobj(_member(archive, wheels[number]["path"]), target)
        pip = next(path for path in paths if path.name.startswith("pip-")) / "pip"
        options = ["--no-index", "--no-deps", "--no-compile", "--no-cache-dir", "--force-reinstall"]
        _python(folder, [str(pip), "install", *options, *map(str, paths)], "pip could not install the wheels")
    _python(folder, ["-c", "import llama_cpp"], "llama.cpp does not load on this machine")
    stamp.write_text(wanted)


def read_manifest(archive: tarfile.TarFile) -> Any:
    text = _member(archive, "manifest.json").read()
    if _member(archive, "manifest.sha256").read(64) != hashlib.sha256(text).hexdigest().encode():
        raise RefusedError("The bundle is damaged: its manifest fails its checksum. Copy it again.")
    manifest = json.loads(text.decode())
    if manifest["version"] > VERSION:
        raise RefusedError("The bundle is newer than this script. Use the install.py that is inside it.")
    if not manifest.get("program"):
        raise RefusedError("The bundle was made without --wheels. Install it with `lsk bundle install`.")
    return manifest


def check_machine(program: Any) -> None:
    elsewhere = "Make the bundle on a machine like this one."
    if (sys.platform, platform.machine()) != (program["system"], program["machine"]):
        raise RefusedError(
            f"The bundle is for {program['system']} {program['machine']}, "
            f"and this is {sys.platform} {platform.machine()}. {elsewhere}"
        )
    python = f"{platform.python_implementation()} {sys.version_info.major}.{sys.version_info.minor}"
    if python != program["python"]:
        raise RefusedError(
            f"The bundle is for {program['python']}, and this is {python}. "
            "Run this script with that Python, or make the bundle with this one."
        )
    library, version = platform.libc_ver()
    if program["glibc"] and (library != "glibc" or _numbers(version) < _numbers(program["glibc"])):
        found = f"{library} {version}".strip() or "none"
        raise RefusedError(f"The bundle needs glibc {program['glibc']}, and here is {found}. {elsewhere}")
    if program["cpu_flags"] and CPU_INFO.exists():
        lacking = sorted(set(program["cpu_flags"]) - set(CPU_INFO.read_text().split()))
        if lacking:
            raise RefusedError(
                f"This processor lacks {', '.join(lacking)}. "
                "Build llama-cpp-python without them, and give it to `lsk bundle create --llama-wheel`."
            )


def _member(archive: tarfile.TarFile, name: str) -> Any:
    member = next((member for member in archive.getmembers() if member.name == name), None)
    stream = archive.extractfile(member) if member and member.type == tarfile.REGTYPE else None
    if stream is None:
        raise RefusedError(f"The bundle is cut off or damaged: it has no file {name!r}. Copy it again.")
    return stream


def _numbers(version: str) -> "list[int]":
    return [int(part) for part in version.split(".")[:2]]


def _script(folder: Path, name: str) -> Path:
    return folder / ("Scripts" if os.name == "nt" else "bin") / name


def _python(folder: Path, arguments: "list[str]", failure: str) -> None:
    """Run the new Python without this machine's settings for pip, which may name other versions."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PIP_")}
    environment.update(PIP_CONFIG_FILE=os.devnull, PIP_DISABLE_PIP_VERSION_CHECK="1")
    command = [str(_script(folder, "python")), "-I", *arguments]
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if done.returncode:
        said = done.stdout.decode(errors="replace").strip().splitlines()[-5:]
        raise RefusedError("\n  ".join([f"{failure}:", *said]))


if __name__ == "__main__":
    main()
