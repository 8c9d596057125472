"""How many calls an adaptive run saved."""

from lsk_tui.analysis.gaps.records import Savings
from lsk_tui.store import runs
from lsk_tui.store.tables import RunRow
from lsk_tui.text import plural
from lsk_tui.workflows.workspace import Workspace


def savings(ws: Workspace, run: RunRow) -> Savings | None:
    if "whole" not in run.settings:
        return None
    calls, whole = runs.size(ws.store, run.id)[0], run.settings["whole"]
    return Savings(calls, whole, run.settings["skipped"]) if calls < whole else None


def describe(it: Savings) -> str:
    asked = f"{it.calls:,} of the whole matrix's {plural(it.whole, 'cell')}"
    if it.skipped is None:
        return f"This adaptive run is not over. So far it has asked {asked}."
    saved = it.whole - it.calls
    said = f"This adaptive run asked {asked}, and saved {plural(saved, 'call')} ({saved / it.whole:.0%})."
    if it.skipped:
        said += (
            f" It stopped early with nothing to route by, {plural(it.skipped, 'training question')} unasked."
        )
    return said
