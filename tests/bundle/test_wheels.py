import ast
import os
import platform
import subprocess
import sys
import zipfile
from importlib import metadata
from pathlib import Path

import pytest

from lsk_tui.errors import LskError
from lsk_tui.events import finish
from lsk_tui.workflows.bundle import install_script, wheels
from lsk_tui.workflows.bundle.wheels import WheelSpec, make_wheels
from tests.support.bundles import members, write_bundle, write_tar, write_wheel

LLAMA = metadata.version("llama-cpp-python")
HERE = {
    "python": f"CPython {sys.version_info.major}.{sys.version_info.minor}",
    "system": sys.platform,
    "machine": platform.machine(),
    "glibc": None,
    "cpu_flags": [],
    "gpu": "none",
    "installed_bytes": 1,
}


def test_the_dependencies_are_those_installed_and_never_lsk_itself():
    pins = wheels.installed_versions(
        ["lsk-tui", "Jinja2>=3", "pytest; extra == 'dev'", "rich[jupyter]; python_version < '3'"]
    )
    assert pins == {name: metadata.version(name) for name in ("jinja2", "markupsafe")}


def test_wheels_are_fetched_once(workspace, monkeypatch):
    write_wheel("site", "small", "1.0", {})
    write_wheel("site", "small", "2.0", {})
    for name, value in {"CONFIG_FILE": os.devnull, "NO_INDEX": "1", "FIND_LINKS": "site"}.items():
        monkeypatch.setenv(f"PIP_{name}", value)
    offline = workspace.settings.model_copy(update={"offline": True})
    for settings in (workspace.settings, offline):
        (wheel,) = finish(wheels.fetch(settings, {"small": "1.0"}))
        assert wheel.name == "small-1.0-py3-none-any.whl"
    with pytest.raises(LskError, match=r"(?s)small==3\.0.*PIP_FIND_LINKS"):
        finish(wheels.fetch(workspace.settings, {"small": "3.0"}))


def test_a_failed_build_shows_the_compilers_error_however_much_follows_it(workspace):
    fault = "/build/src/ggml-cuda.cu:102:10: fatal error: nvml.h: No such file or directory"
    Path("broken").mkdir()
    Path("broken/backend.py").write_text(f"print({fault!r}, *range(50), sep='\\n')\nraise SystemExit(1)")
    system = 'requires = []\nbuild-backend = "backend"\nbackend-path = ["."]'
    Path("broken/pyproject.toml").write_text(f"[build-system]\n{system}")
    with pytest.raises(LskError, match=r"pip said:\n  ggml-cuda.cu:102:10: fatal error: nvml.h"):
        finish(make_wheels(["--no-build-isolation", "./broken"], Path("out"), LskError("Cannot build it.")))


def test_an_installed_lsk_is_packed_again_without_its_origin(workspace):
    files = {
        "lsk_tui/a.py": "code",
        "lsk_tui/__pycache__/a.pyc": "",
        "lsk_tui-0.1.0.dist-info/direct_url.json": '{"url": "https://name:token@host/lsk", "vcs_info": {}}',
    }
    with zipfile.ZipFile(write_wheel(".", "lsk_tui", "0.1.0", files)) as archive:
        archive.extractall("site")
    (ours,) = metadata.distributions(path=["site"])
    Path("out").mkdir()
    with zipfile.ZipFile(finish(wheels.own_wheel(workspace.settings, ours, Path("out")))) as archive:
        names = sorted(Path(name).name for name in archive.namelist())
        assert names == ["METADATA", "RECORD", "WHEEL", "a.py", "entry_points.txt"]
        assert b"lsk_tui/a.py,sha256=VpTQii5T_8rgwxA-Wtb2B2q9lg6x-KVldwQLwQKPcCs,4" in archive.read(
            "lsk_tui-0.1.0.dist-info/RECORD"
        )


def test_each_build_is_portable_and_made_once(workspace, monkeypatch):
    calls = []

    def pip(arguments, into, failure, environment):
        calls.append((arguments, environment))
        yield from ()
        library = "cuda" if "CUDA=ON" in environment["CMAKE_ARGS"] else "cpu"
        code = "GLIBC_2.4 GLIBC_2.34" + (" libcudart.so.12" if library == "cuda" else "")
        return [write_wheel(into, "llama_cpp_python", LLAMA, {f"llama_cpp/lib/libggml-{library}.so": code})]

    monkeypatch.setattr(wheels, "make_wheels", pip)
    monkeypatch.setenv("CFLAGS", "-march=native")
    builds = [WheelSpec(), WheelSpec(cuda="8.6"), WheelSpec(), WheelSpec(cuda="sm_86")]
    cpu, cuda, *again = (finish(wheels.obtain(workspace.settings, build)) for build in builds)
    assert (again, len(calls)) == ([cpu, cuda], 2)
    cpu, cuda = wheels.describe(builds[0], [cpu]), wheels.describe(builds[1], [cuda])
    assert (cpu.gpu, cpu.glibc, cuda.gpu) == (
        "none (CPU only)",
        "2.34",
        "CUDA for sm_86; needs libcudart.so.12",
    )
    for arguments, environment in calls:
        assert "--no-cache-dir" in arguments
        assert "CFLAGS" not in environment
        assert "-DGGML_NATIVE=OFF -DGGML_OPENMP=OFF" in environment["CMAKE_ARGS"]
    assert calls[1][1]["CMAKE_ARGS"].endswith("-DCMAKE_CUDA_ARCHITECTURES=86")


@pytest.mark.parametrize(
    ("version", "tag", "message"),
    [("0.2.0", "py3-none-any", "holds llama-cpp-python 0.2.0"), (LLAMA, "cp27-none-win32", "another Python")],
)
def test_a_given_wheel_must_fit(workspace, version, tag, message):
    with pytest.raises(LskError, match=message):
        finish(
            wheels.obtain(
                workspace.settings, WheelSpec(write_wheel(".", "llama_cpp_python", version, {}, tag))
            )
        )


def test_a_damaged_wheel_is_refused_before_any_other_is_fetched(workspace):
    wheel = write_wheel(".", "llama_cpp_python", LLAMA, {}, "py3-none-any")
    wheel.write_bytes(wheel.read_bytes()[:20])
    with pytest.raises(LskError, match="is damaged"):
        finish(wheels.obtain(workspace.settings, WheelSpec(wheel)))


def run_installer(*arguments):
    command = [sys.executable, "-I", "-S", install_script.__file__, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_installer_needs_only_python():
    ast.parse(Path(install_script.__file__).read_text(), feature_version=(3, 6))
    code = {"fake.py": "import sys\ndef main(): print('lsk got', *sys.argv[1:3])", "llama_cpp.py": ""}
    ours = write_wheel(".", "lsk_tui", "0.1.0", code, scripts="lsk = fake:main")
    pip = metadata.distribution("pip")
    source = {str(f): f.read_binary() for f in pip.files if f.parts[0] == "pip" and f.suffix != ".pyc"}
    wheels = {
        f"wheels/{path.name}": path.read_bytes()
        for path in (ours, write_wheel(".", "pip", pip.version, source))
    }
    bundle = write_bundle("b.tar", [("program", "lsk", wheels)], program=HERE)
    first, second = run_installer(bundle), run_installer(bundle)
    assert (first.returncode, second.returncode) == (0, 0), first.stderr
    assert "Installing 2 packages" in first.stderr
    assert second.stderr == ""
    assert second.stdout.endswith("lsk got bundle install\n")


@pytest.mark.parametrize(
    ("program", "message"),
    [
        (HERE | {"python": "CPython 3.99"}, "is for CPython 3.99"),
        (HERE | {"machine": "vax"}, "is for linux vax"),
        (HERE | {"glibc": "2.999"}, "needs glibc 2.999"),
        (HERE | {"cpu_flags": ["avx9000"]}, "lacks avx9000"),
        (HERE | {"installed_bytes": 10**18}, "GB free"),
        (None, "without --wheels"),
        (HERE, "fails its checksum"),
    ],
)
@pytest.mark.skipif(sys.platform != "linux", reason="glibc and /proc")
def test_the_installer_checks_first(program, message):
    bundle = write_bundle("b.tar", [("program", "lsk", {"wheels/a.whl": b"good"})], program=program)
    done = run_installer(write_tar(bundle, members(bundle) | {"wheels/a.whl": b"evil"}))
    assert done.returncode == 1
    assert message in done.stderr
    assert not Path("lsk-env").exists()
