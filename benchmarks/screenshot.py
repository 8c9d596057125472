"""Makes the README's screenshot: the Results screen after a real run of the demo.

    python -m benchmarks.screenshot [--seconds 135] [--languages en,de] [--db STORE]

With `--db`, a demo that the store already holds is shown as it is.
"""

import argparse
import asyncio
import re
import tempfile
from pathlib import Path

from lsk_tui.events import finish
from lsk_tui.languages.codes import parse_list
from lsk_tui.tui.app import LskApp
from lsk_tui.tui.results.screen import ResultsScreen
from lsk_tui.workflows.data.stored import DEMO
from lsk_tui.workflows.run import managing, study
from lsk_tui.workflows.workspace import Workspace

SIZE = 160, 44


async def photograph(ws: Workspace, run_id: int) -> str:
    app = LskApp(ws, "results")
    async with app.run_test(size=SIZE) as pilot:
        app.run_id = run_id
        await pilot.pause()
        while app.jobs:
            await pilot.pause(0.1)
        if not isinstance(app.screen, ResultsScreen) or app.screen.report is None:
            raise SystemExit("The demo's run has no report to show.")
        await pilot.pause()
        # Without its web fonts, the picture loads nothing from elsewhere.
        return re.sub(r"@font-face \{.*?\}", "", app.export_screenshot(), flags=re.DOTALL)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--db", type=Path, help="default: a temporary store")
    parser.add_argument("--seconds", type=float, default=study.SECONDS)
    parser.add_argument("--languages", type=parse_list, default=study.LANGUAGES)
    parser.add_argument("--output", type=Path, default=Path("docs/screenshot.svg"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Workspace.open(options.db or Path(folder, "lsk.db")) as ws:
        stored = next((it for it in managing.list_runs(ws) if it.dataset == DEMO and it.answers), None)
        run = stored or finish(study.demo(ws, None, options.languages, options.seconds)).run
        options.output.write_text(asyncio.run(photograph(ws, run.id)), encoding="utf-8")
    print(f"Wrote {options.output}: {run.model} in {', '.join(run.languages)}.")


if __name__ == "__main__":
    main()
