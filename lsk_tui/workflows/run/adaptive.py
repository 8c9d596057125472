"""An adaptive run: its full rows, then rounds of chosen cells. Each round is stored before it is asked."""

from collections import Counter
from collections.abc import Container
from dataclasses import replace
from itertools import accumulate, compress

import numpy as np

from lsk_tui.analysis.routing import adaptive
from lsk_tui.analysis.routing.study import testable
from lsk_tui.conditions import RunProgress
from lsk_tui.errors import LskError
from lsk_tui.events import Job, Note, in_thread
from lsk_tui.store import answers, questions, runs
from lsk_tui.store.matrix import has_replies
from lsk_tui.store.tables import RunRow
from lsk_tui.text import plural
from lsk_tui.workflows.coverage import Coverage
from lsk_tui.workflows.readiness import Work
from lsk_tui.workflows.results.findings import describe_savings, savings
from lsk_tui.workflows.results.matrix import embedded, load_matrix
from lsk_tui.workflows.run.filling import Filling
from lsk_tui.workflows.workspace import Workspace

SURE_TIME = 0.85  # the share of the time left that is planned with


class Design:
    """Which questions are full rows, which have had cells chosen, and which still wait."""

    def __init__(self, ws: Workspace, work: Work, run: RunRow | None) -> None:
        self.ids, self._whole = work.ids, work.plan.coverage
        self.test = questions.held_out_ids(ws.store, work.dataset.id)
        self.chosen = answers.chosen(ws.store, run.id) if run else {}
        sides = np.array([it in self.test for it in work.ids], dtype=bool)
        width = len(self._whole.everywhere)
        first, seeded = adaptive.full_rows(sides, width)
        # More questions in the dataset change the order, but not what a question has been so far.
        begun = {it for it, _ in answers.cells(ws.store, run.id)} if run else set()
        self._full = ({*compress(work.ids, seeded)} | begun) - self.chosen.keys()
        early = {*compress(work.ids, first), *begun, *self.chosen}
        self.opening = [it for it in self.settled if it in early]  # asked whatever the time allows

    @property
    def meant(self) -> Coverage:
        return replace(self._whole, chosen=self.chosen)

    @property
    def settled(self) -> list[int]:
        return [it for it in self.ids if it in self._full or it in self.chosen]

    @property
    def waiting(self) -> list[int]:
        return [it for it in self.ids if it not in self._full and it not in self.chosen]

    @property
    def reroutes(self) -> int:
        """Calls for the held-out questions that a newer map may route otherwise."""
        return len(self.test & self.chosen.keys())

    def most_calls(self, question_id: int) -> int:
        if question_id in self._full or question_id in self.chosen:
            return len(self.meant.of(question_id))
        calls = adaptive.calls_elsewhere(len(self._whole.everywhere), held_out=question_id in self.test)
        return calls + (question_id in self._whole.local)

    def expected(self) -> dict[str, int]:
        """Cells by language. Those that are still to be chosen are shared out evenly."""
        counts = Counter(self.meant.counts(self.settled))
        each, rest = divmod(sum(map(self.most_calls, self.waiting)), len(self._whole.everywhere))
        counts.update({code: each + (place < rest) for place, code in enumerate(self._whole.everywhere)})
        return dict(counts)

    def shorten(self, calls: float, begun: Container[int]) -> None:
        """Keep the start of the sample that so many more calls pay for, and all that is `begun`."""
        calls -= self.reroutes
        costs = accumulate(0 if it in begun else self.most_calls(it) for it in self.ids)
        self.ids = [it for it, cost in zip(self.ids, costs, strict=True) if cost <= calls or it in begun]


def fill_adaptively(ws: Workspace, run: RunRow, work: Work, filling: Filling) -> Job[None]:
    """Fill an adaptive run. A time limit shrinks the sample, so that its held-out questions are reached."""
    design = Design(ws, work, run)
    if not design.waiting and not design.chosen:
        few = "languages" if len(work.plan.coverage.everywhere) < adaptive.FEWEST_LANGUAGES else "questions"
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
    cells = yield from in_thread(adaptive.next_cells, matrix, unasked, seed)
    places = {question_id: place for place, question_id in enumerate(work.ids)}
    found = [(int(matrix.ids[row]), matrix.languages[column]) for row, column in np.argwhere(cells)]
    return sorted(found, key=lambda cell: places.get(cell[0], -1))


def _record(ws: Workspace, run: RunRow, work: Work, cells: dict[str, int], skipped: int | None) -> None:
    """Store the run's size, and once it is over, the training questions that an early stop `skipped`."""
    stored = runs.get(ws.store, run.id)
    if len(work.ids) >= stored.planned:  # otherwise an earlier, larger sample stands
        progress = RunProgress(cells=cells, whole=work.plan.coverage.cells(work.ids), skipped=skipped)
        runs.change(ws.store, run.id, settings=stored.settings_with(progress))
