"""The wheels that install this `lsk`, with its dependencies at the versions installed here."""

import base64
import csv
import hashlib
import io
import json
import platform
import re
import sys
import zipfile
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from packaging.requirements import Requirement
from packaging.tags import sys_tags
from packaging.utils import canonicalize_name, parse_wheel_filename
from packaging.version import Version

from lsk_tui.errors import LskError
from lsk_tui.events import Job, Note
from lsk_tui.settings import Settings
from lsk_tui.text import plural
from lsk_tui.workflows.bundle import building
from lsk_tui.workflows.bundle.archive import ItemSource, Program
from lsk_tui.workflows.bundle.building import make_wheels

DISTRIBUTION = "lsk-tui"
INSTALLATION_RECORDS = ("RECORD", "INSTALLER", "REQUESTED", "direct_url.json")


def collect(settings: Settings, build: building.WheelSpec, into: Path) -> Job[tuple[ItemSource, Program]]:
    """The wheels, their install script, and what they run on. pip is among them: many Pythons have none."""
    if not any(metadata.distributions(name="pip")):
        raise LskError("Collecting wheels needs pip.", f"Add it with `{sys.executable} -m ensurepip`.")
    llama = yield from building.obtain(settings, build)
    ours = metadata.distribution(DISTRIBUTION)
    own = yield from own_wheel(settings, ours, into)
    (built,) = metadata.distributions(name=DISTRIBUTION, path=[str(own)])
    pins = installed_versions([*(built.requires or []), "pip"])
    del pins[building.NAME]
    wheels = [own, llama.path, *(yield from fetch(settings, pins))]
    glibc = max(llama.glibc, *map(_least_glibc, wheels))
    program = Program(
        python=f"{platform.python_implementation()} {sys.version_info.major}.{sys.version_info.minor}",
        system=sys.platform,
        machine=platform.machine(),
        glibc=".".join(map(str, glibc)) if any(glibc) else None,
        cpu_flags=llama.cpu_flags,
        gpu=llama.gpu,
        installed_bytes=sum(map(_unpacked_size, wheels)),
    )
    files = {"install.py": Path(__file__).with_name("install_script.py")}
    files |= {f"wheels/{wheel.name}": wheel for wheel in wheels}
    return ItemSource("program", f"lsk {built.version}", files, plural(len(wheels), "wheel")), program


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
    wheel, record = into / f"{stem}-py3-none-any.whl", io.StringIO()
    rows = csv.writer(record)
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in ours.files or []:
            made_here = file.parts[0].endswith(".dist-info") and file.name in INSTALLATION_RECORDS
            if not (made_here or file.parts[0] == ".." or file.suffix == ".pyc"):
                data = file.read_binary()
                archive.writestr(str(file), data)
                checksum = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
                rows.writerow([file, f"sha256={checksum}", len(data)])
        rows.writerow([f"{stem}.dist-info/RECORD", "", ""])
        archive.writestr(f"{stem}.dist-info/RECORD", record.getvalue())
    return wheel


def _least_glibc(wheel: Path) -> tuple[int, ...]:
    """The oldest glibc that a wheel's name allows. Tags without a version are for those of 2012 or before."""
    found = re.findall(r"manylinux_(\d+)_(\d+)", wheel.name)
    return min(((int(major), int(minor)) for major, minor in found), default=(0, 0))


def _unpacked_size(wheel: Path) -> int:
    try:
        with zipfile.ZipFile(wheel) as archive:
            return sum(member.file_size for member in archive.infolist())
    except zipfile.BadZipFile as error:
        raise LskError(f"{wheel} is damaged.", "Delete it, and make the bundle again.") from error
