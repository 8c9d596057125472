import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from lsk_tui.analysis.routing import map_file
from lsk_tui.errors import LskError
from tests.support.matrices import EXPERTS, NO_EXPERTS, map_of, written


@pytest.fixture(scope="module")
def data():
    return map_file.encode(map_of(EXPERTS.draw(1)[0]))


def rewritten(data, name, change):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(buffer, "w") as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return buffer.getvalue()


def described(data, **changes):
    return rewritten(data, "map.json", lambda text: json.dumps(json.loads(text) | changes))


def with_array(data, name, array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return rewritten(data, f"{name}.npy", lambda _: buffer.getvalue())


@pytest.mark.parametrize("matrix", [EXPERTS.draw(1)[0], NO_EXPERTS.draw(1)[0], written(["A.B"], ["AAA"])])
def test_a_map_routes_the_same_after_a_round_trip(matrix):
    before = map_of(matrix)
    after = map_file.decode(map_file.encode(before), "file")
    for vector in matrix.vectors[::50]:
        assert after.route(vector) == before.route(vector)
        first, second = after.cascade(vector, 4), before.cascade(vector, 4)
        assert (first.languages, first.plan.knowing.tolist()) == (
            second.languages,
            second.plan.knowing.tolist(),
        )
        assert first.step({first.languages[0]: "B"}) == second.step({first.languages[0]: "B"})


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-9000] + bytes([data[-9000] ^ 1]) + data[-8999:],
        lambda data: described(data, format="other"),
        lambda data: described(data, languages=["en"]),
        lambda data: rewritten(data, "map.json", lambda _: "[]"),
        lambda data: with_array(data, "order", np.arange(8) + 1),
        lambda data: with_array(data, "overall", np.full(8, np.nan)),
        lambda data: with_array(data, "overall", np.array([{}] * 8, dtype=object)),  # a pickle
    ],
)
def test_a_damaged_file_gets_a_clear_error(data, damage):
    with pytest.raises(LskError, match="my file is damaged or is not a map"):
        map_file.decode(damage(data), "my file")


def test_a_newer_format_asks_for_an_upgrade(data):
    with pytest.raises(LskError, match=r"format 3.*Upgrade"):
        map_file.decode(described(data, version=3, router="new"), "file")


def test_a_file_that_unpacks_past_the_limit_is_refused(data, monkeypatch):
    monkeypatch.setattr(map_file, "MAX_BYTES", len(data))
    with pytest.raises(LskError, match="too large"):
        map_file.decode(data, "file")


def test_using_a_map_loads_neither_scikit_learn_nor_scipy(data, tmp_path):
    (tmp_path / "a.lskmap").write_bytes(data)
    script = """
import pathlib, sys
from lsk_tui.workflows.results.maps import read_map
found = read_map(pathlib.Path("a.lskmap"))
vector = found.clusters.centres[0]
print(found.route(vector).routes, len(found.cascade(vector, 4).languages), end=" ")
print({"sklearn", "scipy"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True 8 set()\n"
