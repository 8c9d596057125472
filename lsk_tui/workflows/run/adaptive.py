"""An adaptive run: its full rows, then rounds of chosen cells. Each round is stored before it is asked."""

import numpy as np

from lsk_tui.analysis.routing import adaptive, full_rows
from lsk_tui.analysis.routing.study import testable
from lsk_tui.conditions import RunProgress
from lsk_tui.errors import LskError
from lsk_tui.events import Job, Note, relay
from lsk_tui.store import answers, runs
from lsk_tui.store.matrix import has_replies
from lsk_tui.store.tables import RunRow
from lsk_tui.text import plural
from lsk_tui.workflows.readiness import Work
from lsk_tui.workflows.results.findings import describe_savings, savings
from lsk_tui.workflows.results.matrix import embedded, load_matrix
from lsk_tui.workflows.run.design import Design
from lsk_tui.workflows.run.filling import Filling
from lsk_tui.workflows.workspace import Workspace

SURE_TIME = 0.85  # the share of the time left that is planned with


def fill_adaptively(ws: Workspace, run: RunRow, work: Work, filling: Filling) -> Job[None]:
    """Under a time limit the sample shrinks, so that its held-out questions are still reached."""
    design = Design(ws, work, run)
    if not design.waiting and not design.chosen:
        few = "languages" if len(work.plan.coverage.everywhere) < full_rows.FEWEST_LANGUAGES else "questions"
        yield Note(f"With so few {few}, --adaptive has nothing to leave out.")
    now, begun = design.opening, set[int]()
    while now:
        expected = design.expected()
        if design.ids == work.ids:
            _record(ws, run, work, expected, None)
        yield from filling.fill(now, design.meant, sum(expected.values()))
        if not filling.complete:
            return
        begun.update(now)
        design.shorten(SURE_TIME * filling.allowance(), begun)
        now = [it for it in design.settled if it not in begun]
        if not now and (new := (yield from _choose(ws, run, work, design))):
            answers.add_chosen(ws.store, run.id, new)
            design.chosen = answers.chosen(ws.store, run.id)
            now = list(dict.fromkeys(question_id for question_id, _ in new))
    if design.ids != work.ids:
        yield Note(f"The time allowed for {len(design.ids):,} of {plural(len(work.ids), 'question')}.")
    else:
        skipped = sum(it not in design.test for it in design.waiting)
        _record(ws, run, work, design.meant.counts(design.settled), skipped)
        if (saved := savings(ws, runs.get(ws.store, run.id))) and design.chosen:
            yield Note(describe_savings(saved))


def _choose(ws: Workspace, run: RunRow, work: Work, design: Design) -> Job[list[tuple[int, str]]]:
    waiting = design.waiting
    if not (waiting or design.chosen) or not has_replies(ws.store, run.id):
        return []
    embedder = ws.embedder_of(runs.get(ws.store, run.id))
    matrix = (yield from embedded(ws, load_matrix(ws, run, waiting), embedder)).matrix
    if not testable(matrix).any():
        raise LskError(
            f"--adaptive needs a test split, and that of {work.dataset.name} is empty or has near-copies of "
            "training questions.",
            "Leave it out: the answers so far are used again, and the report holds questions out in folds.",
        )
    unasked, seed = np.isin(matrix.ids, waiting), work.dataset.seed
    cells = yield from relay(lambda _report: adaptive.next_cells(matrix, unasked, seed))
    places = {question_id: place for place, question_id in enumerate(work.ids)}
    found = [(int(matrix.ids[row]), matrix.languages[column]) for row, column in np.argwhere(cells)]
    return sorted(found, key=lambda cell: places.get(cell[0], -1))


def _record(ws: Workspace, run: RunRow, work: Work, cells: dict[str, int], skipped: int | None) -> None:
    """`skipped` counts the training questions that an early stop left unasked, once the run is over."""
    stored = runs.get(ws.store, run.id)
    if len(work.ids) >= stored.planned:  # otherwise an earlier, larger sample stands
        progress = RunProgress(cells=cells, whole=work.plan.coverage.cells(work.ids), skipped=skipped)
        runs.change(ws.store, run.id, settings=stored.settings_with(progress))
