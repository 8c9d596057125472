"""Which questions of an adaptive run are full rows, which have had cells chosen, and which still wait."""

from collections import Counter
from collections.abc import Container
from dataclasses import replace
from itertools import accumulate

import numpy as np

from lsk_tui.analysis.routing import full_rows
from lsk_tui.store import answers, questions
from lsk_tui.store.tables import RunRow
from lsk_tui.workflows.coverage import Coverage
from lsk_tui.workflows.readiness import Work
from lsk_tui.workflows.workspace import Workspace


class Design:
    def __init__(self, ws: Workspace, work: Work, run: RunRow | None) -> None:
        self.ids, self._whole = work.ids, work.plan.coverage
        self.test = questions.held_out_ids(ws.store, work.dataset.id)
        self.chosen = answers.chosen(ws.store, run.id) if run else {}
        sides = np.array([it in self.test for it in work.ids], dtype=bool)
        width = len(self._whole.everywhere)
        first, seeded = full_rows.first(sides, width), full_rows.seeded(sides, width)
        self._first = {it for it, flag in zip(work.ids, first, strict=True) if flag}
        # More questions in the dataset change the order, but not what a question has been so far.
        begun = {it for it, _ in answers.cells(ws.store, run.id)} if run else set()
        self._full = {it for it, flag in zip(work.ids, seeded, strict=True) if flag or it in begun}
        self._full -= self.chosen.keys()
        self._first |= begun | self.chosen.keys()

    @property
    def meant(self) -> Coverage:
        return replace(self._whole, chosen=self.chosen)

    @property
    def settled(self) -> list[int]:
        return [it for it in self.ids if it in self._full or it in self.chosen]

    @property
    def opening(self) -> list[int]:
        """What is asked whatever the time allows."""
        return [it for it in self.settled if it in self._first]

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
        calls = full_rows.calls_elsewhere(len(self._whole.everywhere), held_out=question_id in self.test)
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
