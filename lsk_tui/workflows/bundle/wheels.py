"""The wheels that install this `lsk`. pip makes them, with the user's own indexes and certificates.

llama-cpp-python is built anew for the other machine, since the installed one was compiled for this processor.
"""

import base64
import hashlib
import json
import os
import platform
import re
import sys
import sysconfig
import tempfile
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT, Popen
from urllib.parse import urlsplit
from urllib.request import url2pathname

import psutil
from packaging.requirements import Requirement
from packaging.tags import sys_tags
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename
from packaging.version import Version

from lsk_tui.errors import LskError
from lsk_tui.events import Job, Note, in_thread
from lsk_tui.records import digest
from lsk_tui.settings import Settings
from lsk_tui.text import plural
from lsk_tui.workflows.bundle.archive import ItemSource, Program

DISTRIBUTION = "lsk-tui"
INSTALLATION_RECORDS = ("RECORD", "INSTALLER", "REQUESTED", "direct_url.json")
NAME = "llama-cpp-python"
DEFAULT_CUDA = "86"  # the A40's architecture
# Without OpenMP, ggml uses threads of its own and the far machine needs no libgomp.
PORTABLE = ("-DGGML_NATIVE=OFF", "-DGGML_OPENMP=OFF", "-DLLAVA_BUILD=OFF")
# ggml's defaults once GGML_NATIVE is off, with their names in /proc/cpuinfo. They are spelled out
# because SOURCE_DATE_EPOCH in the environment would turn them all off.
X86 = {"SSE42": "sse4_2", "AVX": "avx", "AVX2": "avx2", "BMI2": "bmi2", "FMA": "fma", "F16C": "f16c"}
INSTRUCTIONS = X86 if platform.machine().lower() in ("x86_64", "amd64") and sys.platform != "darwin" else {}
CUDA = ("-DGGML_CUDA=ON", "-DGGML_CUDA_NCCL=OFF")
LOCAL_TUNING = ("CFLAGS", "CXXFLAGS", "CUDAFLAGS", "SKBUILD_CMAKE_ARGS", "SKBUILD_CMAKE_DEFINE")
BACKENDS = {"cuda": "CUDA", "hip": "ROCm", "metal": "Metal", "vulkan": "Vulkan", "sycl": "SYCL"}
SHOWN_LINES, SHOWN_ERRORS = 12, 4
BUILD_ERROR = re.compile(r"\S: (?:fatal )?error\b|undefined reference|nvcc fatal")


@dataclass(frozen=True)
class WheelSpec:
    """Which wheel is wanted: the user's own, else one for these CUDA architectures, else one for CPUs."""

    given: Path | None = None
    cuda: str | None = None

    @property
    def architectures(self) -> list[str]:
        parts = re.split(r"[,;\s]+", self.cuda.strip()) if self.cuda else []
        numbers = {part.removeprefix("sm_").replace(".", "") for part in parts}
        if not all(re.fullmatch("[0-9]{2,3}[af]?", number) for number in numbers):
            remedy = "Write it like 86, or 80,86,90."
            raise LskError(f"`{self.cuda}` is not a list of CUDA architectures.", remedy)
        return sorted(numbers)


def collect(settings: Settings, build: WheelSpec, into: Path) -> Job[tuple[ItemSource, Program]]:
    """The wheels, their install script, and what they run on. pip is among them: many Pythons have none."""
    if not any(metadata.distributions(name="pip")):
        raise LskError("Collecting wheels needs pip.", f"Add it with `{sys.executable} -m ensurepip`.")
    llama = yield from obtain(settings, build)
    ours = metadata.distribution(DISTRIBUTION)
    own = yield from own_wheel(settings, ours, into)
    (built,) = metadata.distributions(name=DISTRIBUTION, path=[str(own)])
    pins = installed_versions([*(built.requires or []), "pip"])
    del pins[NAME]
    wheels = [own, llama, *(yield from fetch(settings, pins))]
    files = {"install.py": Path(__file__).with_name("install_script.py")}
    files |= {f"wheels/{wheel.name}": wheel for wheel in wheels}
    source = ItemSource("program", f"lsk {built.version}", files, plural(len(wheels), "wheel"))
    return source, describe(build, wheels)


def obtain(settings: Settings, build: WheelSpec) -> Job[Path]:
    """llama-cpp-python's wheel: the one given, one that was built before, or a new one."""
    if build.given:
        _check_given(build.given)
        return build.given
    flags = [*PORTABLE, *(f"-DGGML_{name}=ON" for name in INSTRUCTIONS)]
    if build.cuda:
        flags += [*CUDA, f"-DCMAKE_CUDA_ARCHITECTURES={';'.join(build.architectures)}"]
    requirement = f"{NAME}=={metadata.version(NAME)}"
    recipe = digest(requirement, flags, sysconfig.get_platform())[:8]
    folder = settings.models / "wheels" / f"llama-{'cuda' if build.cuda else 'cpu'}-{recipe}"
    if wheel := next(folder.glob("*.whl"), None):
        return wheel
    settings.require_online(f"Building {NAME}", "Give a wheel of your own with --llama-wheel.")
    takes = "up to an hour on two cores" if build.cuda else "minutes"
    yield Note(f"Compiling {NAME} for the other machine. This takes {takes}, once: {folder} keeps it.")
    environment = {name: value for name, value in os.environ.items() if name not in LOCAL_TUNING}
    environment["CMAKE_ARGS"] = " ".join(flags)
    tools = "a C++ compiler" + " and the CUDA toolkit, with cuBLAS and nvml.h" * bool(build.cuda)
    failure = LskError(f"Cannot build {NAME}.", f"It needs {tools}. Or give a wheel with --llama-wheel.")
    # pip's cache does not know CMAKE_ARGS, and would hand back the build for this processor.
    arguments = ["--no-cache-dir", "--no-binary", NAME, requirement]
    (built,) = yield from make_wheels(arguments, folder, failure, environment)
    return built


def _check_given(wheel: Path) -> None:
    wanted = metadata.version(NAME)
    remedy = f"Give a .whl file of {NAME} {wanted}, under the name that it was built with."
    if not wheel.is_file():
        raise LskError(f"There is no file {wheel}.", remedy)
    try:
        name, version, _, tags = parse_wheel_filename(wheel.name)
    except InvalidWheelFilename as error:
        raise LskError(f"{wheel.name} is not the name of a wheel.", remedy) from error
    if (name, version.public) != (NAME, wanted.partition("+")[0]):
        raise LskError(f"{wheel.name} holds {name} {version}.", remedy)
    if tags.isdisjoint(sys_tags()):
        raise LskError(
            f"{wheel.name} is for another Python or platform than the other wheels, which are for this one.",
            "Make the bundle on a machine like the one that it is for.",
        )
    if not zipfile.is_zipfile(wheel):  # found now, before the other wheels are fetched
        raise LskError(f"{wheel} is damaged.", "Build or copy it again.")


def describe(build: WheelSpec, wheels: Sequence[Path]) -> Program:
    """What the wheels run on. llama.cpp's libraries are read for that: a `linux_x86_64` tag does not tell."""
    backends, runtimes, size = set(), set(), 0
    glibcs = set(map(_least_glibc, wheels))
    for wheel in wheels:
        try:
            with zipfile.ZipFile(wheel) as archive:
                size += sum(member.file_size for member in archive.infolist())
                for name in archive.namelist():
                    if library := re.fullmatch(r"llama_cpp/lib/(?:lib)?([\w-]+)\.(?:so|dylib|dll)", name):
                        backends.add(BACKENDS.get(library[1].removeprefix("ggml-")))
                        code = archive.read(name)
                        glibcs |= {(int(a), int(b)) for a, b in re.findall(rb"GLIBC_(\d+)\.(\d+)", code)}
                        runtimes |= set(re.findall(rb"lib(?:cudart|cublas|nccl|gomp)\.so\.\d+", code))
        except zipfile.BadZipFile as error:
            remedy = "Delete it, or copy it again if you gave it, and make the bundle again."
            raise LskError(f"{wheel} is damaged ({error}).", remedy) from error
    gpu = " and ".join(sorted(filter(None, backends))) or "none (CPU only)"
    gpu += f" for {', '.join(f'sm_{number}' for number in build.architectures)}" if build.cuda else ""
    gpu += f"; needs {b', '.join(sorted(runtimes)).decode()}" if runtimes else ""
    return Program(
        python=f"{platform.python_implementation()} {sys.version_info.major}.{sys.version_info.minor}",
        system=sys.platform,
        machine=platform.machine(),
        glibc=".".join(map(str, max(glibcs))) if any(max(glibcs)) else None,
        cpu_flags=None if build.given else tuple(INSTRUCTIONS.values()),
        gpu=gpu,
        installed_bytes=size,
    )


def make_wheels(
    arguments: Sequence[str], into: Path, failure: LskError, environment: Mapping[str, str] | None = None
) -> Job[list[Path]]:
    """`pip wheel` for exactly what is named. Each wheel appears in `into` whole or not at all."""
    into.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=into) as scratch:
        options = ["--no-deps", "--no-input", "--disable-pip-version-check", "--wheel-dir", scratch]
        command = [sys.executable, "-P", "-m", "pip", "wheel", *options, *arguments]
        process = Popen(command, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT, env=environment, errors="replace")
        try:
            log, _ = yield from in_thread(process.communicate)
        finally:
            _stop(process)
        if process.returncode:
            said = "".join(f"  {line[:300]}\n" for line in _telling(log))
            raise LskError(f"{failure.cause} pip said:\n{said}", failure.remedy)
        return [wheel.replace(into / wheel.name) for wheel in sorted(Path(scratch).glob("*.whl"))]


def _telling(log: str) -> list[str]:
    """The compiler's first errors, which other jobs' output buries; without any, the last lines."""
    lines = log.strip().splitlines()
    found = [line.strip() for line in lines if BUILD_ERROR.search(line)]
    # A path into pip's scratch folder would fill the line.
    return [re.sub(r"^/\S*/", "", line) for line in found[:SHOWN_ERRORS]] or lines[-SHOWN_LINES:]


def _stop(process: Popen[str]) -> None:
    """Kill pip with its compilers, which would otherwise run on."""
    if process.poll() is None:
        pip = psutil.Process(process.pid)
        for member in (pip, *pip.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                member.kill()
        process.wait()


def own_wheel(settings: Settings, ours: metadata.Distribution, into: Path) -> Job[Path]:
    """lsk's wheel, built from its checkout or repacked from its installation. No index is asked for it."""
    origin = json.loads(ours.read_text("direct_url.json") or "{}")
    if not origin.get("dir_info", {}).get("editable"):
        return _repack(ours, into)
    settings.require_online("Building lsk's wheel from a checkout", "Make the bundle on a connected machine.")
    checkout = url2pathname(urlsplit(origin["url"]).path)
    (wheel,) = yield from make_wheels([checkout], into, LskError(f"Cannot build a wheel from {checkout}."))
    return wheel


def installed_versions(requirements: Iterable[str]) -> dict[str, str]:
    """Everything that these requirements need on this platform, directly or not."""
    versions: dict[str, str] = {}
    seen = set()
    waiting = [(Requirement(text), "") for text in requirements]
    while waiting:
        requirement, extra = waiting.pop()
        name = canonicalize_name(requirement.name)
        if name == DISTRIBUTION or (requirement.marker and not requirement.marker.evaluate({"extra": extra})):
            continue
        try:
            found = metadata.distribution(name)
        except metadata.PackageNotFoundError as error:
            raise LskError(f"lsk needs {name}, which is not installed.", "Install lsk again.") from error
        versions[name] = found.version
        for wanted in {"", *requirement.extras}:
            if (name, wanted) not in seen:
                seen.add((name, wanted))
                waiting += [(Requirement(text), wanted) for text in found.requires or []]
    return dict(sorted(versions.items()))


def fetch(settings: Settings, pins: dict[str, str]) -> Job[list[Path]]:
    """The wheels of these versions: from the models folder, which keeps them, or else through pip."""
    cache = settings.models / "wheels"
    wanted = {(name, Version(version)): f"{name}=={version}" for name, version in pins.items()}
    found = _usable(cache)
    if lacking := [pin for key, pin in wanted.items() if key not in found]:
        settings.require_online("Fetching wheels", "Make the bundle on a connected machine.")
        yield Note(f"Fetching {plural(len(lacking), 'wheel')} into {cache}")
        remedy = (
            "If a package came from an index of its own, as torch's +cpu builds do, "
            "name that in PIP_EXTRA_INDEX_URL or PIP_FIND_LINKS."
        )
        yield from make_wheels(lacking, cache, LskError("Cannot fetch the wheels.", remedy))
        found = _usable(cache)
        # `==1.0` also matches 1.0+cpu, where an index offers that.
        found = {(name, Version(version.public)): path for (name, version), path in found.items()} | found
    return [found[key] for key in wanted]


def _usable(cache: Path) -> dict[tuple[str, Version], Path]:
    supported = set(sys_tags())
    parsed = {wheel: parse_wheel_filename(wheel.name) for wheel in sorted(cache.glob("*.whl"))}
    return {(name, version): wheel for wheel, (name, version, _, tags) in parsed.items() if tags & supported}


def _repack(ours: metadata.Distribution, into: Path) -> Path:
    stem = f"{DISTRIBUTION.replace('-', '_')}-{ours.version}"
    wheel, record = into / f"{stem}-py3-none-any.whl", ""
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in ours.files or []:
            made_here = file.parts[0].endswith(".dist-info") and file.name in INSTALLATION_RECORDS
            if not (made_here or file.parts[0] == ".." or file.suffix == ".pyc"):
                data = file.read_binary()
                archive.writestr(str(file), data)
                checksum = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
                record += f"{file},sha256={checksum},{len(data)}\n"
        archive.writestr(f"{stem}.dist-info/RECORD", f"{record}{stem}.dist-info/RECORD,,\n")
    return wheel


def _least_glibc(wheel: Path) -> tuple[int, ...]:
    """The oldest glibc that a wheel's name allows. Tags without a version are for those of 2012 or before."""
    found = re.findall(r"manylinux_(\d+)_(\d+)", wheel.name)
    return min(((int(major), int(minor)) for major, minor in found), default=(0, 0))
