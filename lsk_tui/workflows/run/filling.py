"""Feeding a run's open cells to the engine, and storing what comes back."""

import math
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import count

from lsk_tui.events import Event, Job, Note, Progress
from lsk_tui.inference.prompting import Prompter, reply_key
from lsk_tui.inference.requests import NO_REPLY, Completion, OutOfTimeError, Request, drive
from lsk_tui.store import answers, runs
from lsk_tui.store.answers import Cell, Reply
from lsk_tui.store.database import chunks
from lsk_tui.store.tables import RunRow
from lsk_tui.text import plural
from lsk_tui.workflows.coverage import Coverage
from lsk_tui.workflows.grading import reply_of
from lsk_tui.workflows.results import soundness
from lsk_tui.workflows.run import cells
from lsk_tui.workflows.run.cells import OpenCell
from lsk_tui.workflows.translate.wordings import TranslationPlan, translate
from lsk_tui.workflows.workspace import Workspace

TASK = "Answering"
PULSE_SECONDS = 1.0
SAVE_SECONDS = 0.1  # answers that arrive together are stored in one commit
REVIEW_SECONDS = (15, 30, 50, 120, 300, 1200)
TRIAL_CELLS = 16
NAMED_REFUSALS = 5
WHY_MISSING = {
    "too-long": "did not fit the context",
    "refused": "got no reply from the server",
    "only-thinking": "got only thinking from the server",
}


class StopRequestedError(Exception):
    """The run was paused from another process."""


class Filling:
    """Feeds the engine question by question, all languages together, so that rows complete in order."""

    def __init__(
        self, ws: Workspace, run: RunRow, asker: Prompter, plan: TranslationPlan, deadline: float | None
    ) -> None:
        self._ws, self._run, self._asker, self._plan, self._deadline = ws, run, asker, plan, deadline
        self._numbers = count()
        self._sizes: dict[int, int] = {}  # by question taken up: the cells that it is to have
        self._lacking: dict[int, int] = {}
        self._waiting: dict[str, list[OpenCell]] = {}  # by reply key: equal prompts are asked once
        self._unsaved: list[tuple[Cell, Reply | None]] = []
        self._told: set[tuple[str, str]] = set()
        self._reviews = list(REVIEW_SECONDS)
        self._done = self._total = self._completed = self._tokens = 0
        self._missing: Counter[str] = Counter()
        self._started = self._pulsed = self._saved = time.monotonic()

    def fill(self, ids: Sequence[int], meant: Coverage, total: int) -> Job[None]:
        """Ask what these questions lack of the `meant` cells. The run is expected to end with `total`."""
        first, self._plan, self._total = not self._sizes, replace(self._plan, coverage=meant), total
        if self._deadline is None:  # otherwise, block by block: most of the sample may never be reached
            yield from translate(self._ws, self._plan, ids)
        lacking = yield from cells.survey(self._ws, self._run, meant, ids)
        self._lacking |= lacking
        self._done += meant.cells(ids) - sum(lacking.values()) - sum(self._sizes.get(it, 0) for it in ids)
        self._sizes |= {it: len(meant.of(it)) for it in ids}
        if first and self._done:
            yield Note(f"Run {self._run.id} already has {self._done:,} of {plural(total, 'answer')}.")
        yield self._progress()
        self._pulsed = time.monotonic()
        waves = [list(lacking)]
        if not self._completed:
            self._started = self._pulsed
            if self._deadline is not None:  # a few rows first, to learn how many more will fit
                trial = max(1, TRIAL_CELLS * len(ids) // max(meant.cells(ids), 1))
                waves = [waves[0][:trial], waves[0][trial:]]
        try:
            for wave in waves:
                yield from self._generate(wave)
        except OutOfTimeError:
            self._lacking |= Counter(cell.question.id for row in self._waiting.values() for cell in row)
        finally:
            self._save()
        if self._pulse() and self._done < total:
            yield from self._stop()

    @property
    def complete(self) -> bool:
        return not self._lacking

    def conclude(self, ids: Sequence[int]) -> Job[list[int]]:
        """Tell of what went wrong, and return those of the sample's questions whose rows are complete."""
        yield from self._review()
        reached = [it for it in ids if it in self._sizes and it not in self._lacking]
        if self._done < self._total:
            yield Progress(TASK, self._done, self._done, "answers")
        if self._lacking:
            yield Note(f"Time is up after {len(reached):,} of {plural(len(ids), 'question')}.")
        again = " The same command asks again." if self._run.source == "server" else ""
        for cause, prompts in self._missing.items():
            missing = f"{plural(prompts, 'prompt')} {WHY_MISSING[cause]} and will count as missing."
            yield Note(missing + again, warning=True)
        return reached

    def _generate(self, ids: list[int]) -> Job[None]:
        with closing(drive(self._asker.engine, self._requests(ids), self._keep)) as events:
            for event in events:
                if time.monotonic() - self._saved > SAVE_SECONDS:
                    self._save()
                yield event
                if self._reviews and time.monotonic() - self._started > self._reviews[0]:
                    del self._reviews[0]
                    yield from self._review()
                if time.monotonic() - self._pulsed > PULSE_SECONDS and self._pulse():
                    yield from self._stop()

    def _stop(self) -> Iterator[Note]:
        yield Note(f"Run {self._run.id} was paused from another window.")
        raise StopRequestedError

    def _requests(self, ids: list[int]) -> Iterator[Request | Event]:
        for block in chunks(ids, cells.BLOCK):
            if self._out_of_time():
                return
            if self._deadline is not None:
                yield from translate(self._ws, self._plan, block)
            rows = cells.pending(self._ws, self._run, self._plan.coverage, block)
            for row in (yield from cells.as_asked(self._ws, self._run, rows)):
                if self._out_of_time():
                    return
                del self._lacking[row[0].question.id]
                yield from self._ask(row)

    def _ask(self, row: list[OpenCell]) -> Iterator[Request | Event]:
        self._store([cell for cell in row if not cell.wording], None)
        worded = [cell for cell in row if cell.wording]
        requests = [cell.request(self._asker, next(self._numbers)) for cell in worded]
        keys = [reply_key(self._asker.engine, request) for request in requests]
        known = answers.replies(self._ws.store, keys) | {it.key: it for _, it in self._unsaved if it}
        new = []
        for cell, request, key in zip(worded, requests, keys, strict=True):
            if key in known:
                self._store([cell], known[key])
            elif key in self._waiting:
                self._waiting[key].append(cell)
            else:
                self._waiting[key] = [cell]
                new.append(request)
        if len(new) < len(row):
            yield self._progress()
        yield from new

    def _keep(self, request: Request, completion: Completion) -> Progress | Note:
        reply = reply_of(self._asker.engine, request, completion)
        asked = self._waiting.pop(reply.key)
        if reply.finish in NO_REPLY:  # its prompt is kept for the trace, under a key that nothing looks up
            reply = reply._replace(key=f"{reply.key} {reply.finish}", text="", opener="")
            self._missing[reply.finish] += 1
        self._store(asked, reply)
        self._completed += 1
        self._tokens += completion.tokens
        if reply.finish == "refused" and self._missing["refused"] <= NAMED_REFUSALS:
            where = f"Question {asked[0].question.key} in {asked[0].language}"
            return Note(f"{where} is refused by {completion.text}", warning=True)
        return self._progress()

    def _store(self, ready: Sequence[OpenCell], reply: Reply | None) -> None:
        self._unsaved += [(cell.filled(self._run.id, self._asker.conditions, reply), reply) for cell in ready]
        self._done += len(ready)

    def _save(self) -> None:
        ready, self._unsaved, self._saved = self._unsaved, [], time.monotonic()
        answers.add(self._ws.store, ready)

    def _review(self) -> Iterator[Note]:
        """Tell of each fault in each language once."""
        for code, faults in soundness.unsound(self._ws, self._run).items():
            if new := {name: share for name, share in faults.items() if (code, name) not in self._told}:
                self._told |= {(code, name) for name in new}
                yield Note(soundness.describe(code, new), warning=True)

    def allowance(self) -> float:
        """How many more answers the time allows; before any is in, at the speed of the run's earlier ones."""
        if self._deadline is None or self._completed or not self._run.seconds:
            return self._affordable()
        return (self._deadline - time.monotonic()) * self._done / self._run.seconds

    def _affordable(self) -> float:
        """How many more answers the time allows, at the speed so far."""
        if self._deadline is None or not self._completed:
            return math.inf
        now = time.monotonic()
        return (self._deadline - now) * self._completed / (now - self._started)

    def _out_of_time(self) -> bool:
        return self._affordable() <= len(self._waiting)

    def _pulse(self) -> bool:
        """Record the time and tokens spent, and say whether someone has asked the run to stop."""
        now = time.monotonic()
        status = runs.add_effort(self._ws.store, self._run.id, now - self._pulsed, self._tokens)
        self._pulsed, self._tokens = now, 0
        return status == "stopping"

    def _progress(self) -> Progress:
        expected = self._done + max(self._affordable(), len(self._waiting), 1)
        at_once = len(self._waiting) // 2  # engines take twice as many requests as they work on
        return Progress(TASK, self._done, round(min(self._total, expected)), "answers", at_once)
