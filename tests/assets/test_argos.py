import json
import subprocess
import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from lsk_tui.assets import argos
from lsk_tui.errors import LskError
from lsk_tui.events import finish
from lsk_tui.settings import Settings
from tests.support.argos import install, package


@pytest.fixture
def settings():
    return Settings(models=Path("models"))


class Site(SimpleHTTPRequestHandler):
    """Serves no library's default agent."""

    def do_GET(self):
        (agent,) = self.headers.get_all("User-Agent")
        return super().do_GET() if agent.startswith("lsk/") else self.send_error(403)


@pytest.fixture
def index(tmp_path):
    """Serves an index of the given entries, beside de.argosmodel, and returns settings that name it."""
    site = tmp_path / "site"
    site.mkdir()
    (site / "de.argosmodel").write_bytes(package().read_bytes())
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Site, directory=site)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"

        def publish(*entries, **options):
            (site / "index.json").write_text(json.dumps(entries).replace("SITE", url))
            return Settings(models=Path("models"), argos_index=url, **options)

        yield publish
        server.shutdown()


def entry(version, *links, to_code="de"):
    return {"from_code": "en", "to_code": to_code, "package_version": version, "links": links}


def altered(changes):
    path = Path("altered.argosmodel")
    with zipfile.ZipFile(package()) as old, zipfile.ZipFile(path, "w") as new:
        files = {name.partition("/")[2]: old.read(name) for name in old.namelist() if not name.endswith("/")}
        for name, data in (files | changes).items():
            new.writestr(f"pack/{name}", data)
    return path


def test_a_file_installs_and_is_listed(settings):
    installed = install(settings)
    assert (installed.name, installed.version) == ("argos-en-de", "1.0")
    assert argos.installed(settings) == [installed]
    assert finish(argos.pull(settings.model_copy(update={"offline": True}), "argos-en-de")) == installed


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"../../escaped": "x"}, "leads outside"),
        ({"model/model.bin": "junk"}, "does not load"),
        ({"sentencepiece.model": "junk"}, "does not load"),
        ({"metadata.json": '{"from_code": "en", "to_code": "../x"}'}, "metadata.json"),
    ],
)
def test_a_bad_archive_leaves_the_installed_package(settings, changes, reason):
    before = argos.fingerprint(install(settings))
    with pytest.raises(LskError, match=reason):
        finish(argos.pull(settings, altered(changes)))
    assert [argos.fingerprint(found) for found in argos.installed(settings)] == [before]
    assert not list(Path().rglob("escaped"))


def test_a_truncated_or_oversized_archive_is_refused(settings, monkeypatch):
    Path("half.argosmodel").write_bytes(package().read_bytes()[:5000])
    with pytest.raises(LskError, match="damaged"):
        finish(argos.pull(settings, "half.argosmodel"))
    monkeypatch.setattr(argos, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(LskError, match="more than 1 kB"):
        install(settings)


def test_a_stopped_installation_installs_nothing(settings):
    job = argos.pull(settings, package())
    next(job)
    job.close()
    assert argos.installed(settings) == []


def test_the_fingerprint_follows_the_contents_and_not_the_place(settings):
    first = argos.fingerprint(install(settings))
    assert argos.fingerprint(install(Settings(models=Path("elsewhere")))) == first
    words = (argos.installed(settings)[0].path / "model/target_vocabulary.json").read_text()
    other = altered({"model/target_vocabulary.json": words.replace("blau", "grau")})
    assert argos.fingerprint(finish(argos.pull(settings, other))) != first


@pytest.mark.parametrize("how", ["default", "variable", "settings file"])
def test_the_users_packages_are_found_among_strays(settings, monkeypatch, how):
    place = Path.home() / (".local/share/argos-translate/packages" if how == "default" else "mine")
    if how == "variable":
        monkeypatch.setenv("ARGOS_PACKAGES_DIR", str(place))
    if how == "settings file":
        (config := Path.home() / ".config/argos-translate").mkdir(parents=True)
        (config / "settings.json").write_text(json.dumps({"ARGOS_PACKAGES_DIR": str(place)}))
    zipfile.ZipFile(package()).extractall(place)
    (place / "stray").mkdir()
    (place / "notes.txt").write_text("")
    assert [found.path.parent for found in argos.installed(settings)] == [place]
    assert argos.installed(settings) != [install(settings)] == argos.installed(settings)


def test_the_newest_release_comes_from_the_first_link_that_works(index):
    settings = index(
        {"type": "sbd"},
        entry("1.9", "SITE/old.argosmodel"),
        entry("1.10", "ipfs://x", "SITE/gone.argosmodel", "SITE/de.argosmodel"),
        offline=True,
    )
    assert finish(argos.pull(settings, "argos-en-de")).path == settings.models / "argos/argos-en-de"
    assert not list(settings.models.rglob("*.argosmodel"))


def test_an_index_that_lacks_the_package_or_has_another(index):
    settings = index(entry("1.0", "SITE/de.argosmodel", to_code="fr"))
    with pytest.raises(LskError, match="no download of argos-en-vi"):
        finish(argos.pull(settings, "argos-en-vi"))
    with pytest.raises(LskError, match="holds argos-en-de"):
        finish(argos.pull(settings, "argos-en-fr"))
    assert argos.installed(settings) == []


def test_offline_forbids_an_index_that_the_user_did_not_name(index, monkeypatch):
    named = index(entry("1.0", "SITE/de.argosmodel"), offline=True)
    monkeypatch.setattr(argos, "DEFAULT_INDEX", named.argos_index)
    with pytest.raises(LskError, match="LSK_OFFLINE"):
        finish(argos.pull(named.model_copy(update={"argos_index": None}), "argos-en-de"))


def test_translating_leaves_the_home_folder_alone_and_loads_no_torch(settings):
    install(settings)
    script = """
import sys
from lsk_tui.assets.argos import find
from lsk_tui.settings import load_settings
from lsk_tui.translation.argos import ArgosTranslator
package = find(load_settings(), "argos-en-de")
print(next(ArgosTranslator(package).draft([("blue",)], 0)).drafts[("blue",)].texts)
print({"torch", "argostranslate.settings", "argostranslate.translate"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "('blau',)\nset()\n"
    assert list(Path.home().iterdir()) == []


def test_pull_goes_on_after_a_failure(lsk):
    result = lsk("pull", "lost.argosmodel", package(), "argos-nothing", code=1)
    assert result.out.startswith("argos-en-de: ")
    assert "2 of 3" in result.err and "lost.argosmodel: There is no file" in result.err
