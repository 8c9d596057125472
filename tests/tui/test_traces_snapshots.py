"""How the Traces screen and its dialogs look. `pytest --snapshot-update` accepts a change."""

import pytest

from tests.support import study
from tests.support.tui import new_app, press, settle

SMALL, LARGE = (80, 24), (160, 44)
VIEWS = {
    "list": (SMALL, "dark", ["j"]),
    "reading-hindi": (SMALL, "light", ["j", "j", "j", "j", "enter"]),
    "wide-arabic": (LARGE, "dark", ["j"]),
    "wide-stacked": (LARGE, "light", ["j", "j", "right", "left", "left", "left"]),
    "filters": (SMALL, "light", ["f"]),
    "help": (SMALL, "dark", ["question_mark"]),
    "flagged": (SMALL, "dark", ["t"]),
    "flagged-wide": (LARGE, "light", ["t"]),
}


@pytest.mark.parametrize("view", VIEWS)
def test_view(workspace, snap_compare, view):
    size, theme, keys = VIEWS[view]
    study.fill(workspace.store, 12)

    async def arrive(pilot):
        await settle(pilot)
        await press(pilot, *keys)

    assert snap_compare(new_app(workspace, "traces", theme), terminal_size=size, run_before=arrive)
