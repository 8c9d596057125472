"""Finding out whether a model shows what it knows better by letter or by the choices' text."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from lsk_tui.conditions import Conditions, PilotResult, Sample, Scoring
from lsk_tui.errors import LskError
from lsk_tui.events import Job, Note, Progress
from lsk_tui.inference.prompting import HIDDEN, Prompter, keys_are_uneven, layout_for, reply_key
from lsk_tui.inference.requests import Completion, Request, drive
from lsk_tui.store import answers, questions, runs
from lsk_tui.store.answers import Reply
from lsk_tui.store.database import chunks
from lsk_tui.store.tables import RunRow
from lsk_tui.workflows.coverage import Coverage
from lsk_tui.workflows.data.stored import sample_ids
from lsk_tui.workflows.grading import reply_of
from lsk_tui.workflows.readiness import Work
from lsk_tui.workflows.run import cells
from lsk_tui.workflows.run.cells import OpenCell
from lsk_tui.workflows.spec import RunSpec, run_row
from lsk_tui.workflows.translate.wordings import translate
from lsk_tui.workflows.workspace import Workspace

TASK = "Trying both scorings"
STAGE, MOST = 64, 512  # cells
# Text's lead, in standard errors, that ends the pilot early, and that suffices once it cannot go on.
PLAINLY, CLEARLY = 2.5, 1.28
NEGLIGIBLE = 0.03


@dataclass(frozen=True)
class Pilot:
    """On `cells` training cells, the share right under each scoring, and the error of their difference."""

    cells: int = 0
    letter: float = 0.0
    text: float = 0.0
    error: float = math.inf

    @property
    def scoring(self) -> Scoring:
        return "text" if self.text - self.letter > CLEARLY * self.error else "letter"

    @property
    def settled(self) -> bool:
        """Text is plainly ahead, or unlikely to gain enough to matter."""
        lead = self.text - self.letter
        return lead > PLAINLY * self.error or lead + CLEARLY * self.error < NEGLIGIBLE


def intended_run(
    ws: Workspace, spec: RunSpec, asker: Prompter, work: Work, deadline: float | None = None
) -> Job[RunRow]:
    """The run to store or resume, with its scoring and the order of its choices settled."""
    if earlier := stored_run(ws, spec, asker, work):
        wanted = run_row(spec, work.dataset, asker, work.plan.versions, earlier.conditions.scoring)
        wanted.settings = earlier.settings | wanted.settings_with(Sample(embedder=earlier.sample.embedder))
        return wanted
    scoring, *rivals = possible_scorings(ws, spec, asker, work)
    reorders = scoring != "short" and spec.protocol != "paper"
    uneven = reorders and keys_are_uneven(questions.key_counts(ws.store, work.dataset.id))
    seed = work.dataset.seed if uneven else None
    settled = Conditions(order_seed=seed)
    if uneven:
        yield Note(
            f"The keys of {spec.dataset} favour some letters, so choices are listed in a seeded order."
        )
    if rivals:
        found = yield from pilot(ws, asker, work, seed, deadline)
        scoring = found.scoring
        result = PilotResult(cells=found.cells, letter=found.letter, text=found.text)
        settled = settled.but(pilot=result)
    wanted = run_row(spec, work.dataset, asker, work.plan.versions, scoring)
    named = runs.by_key(ws.store, wanted.key)  # by a user who gave this scoring: it keeps its order
    wanted.settings = wanted.settings_with(settled) | (named.settings if named else {}) | wanted.settings
    if settled.pilot:
        yield Note(wanted.conditions.describe_scoring())
    return wanted


def stored_run(ws: Workspace, spec: RunSpec, asker: Prompter, work: Work) -> RunRow | None:
    """The run that this request resumes. For `auto`, that is one whose scoring a pilot chose."""
    scorings = possible_scorings(ws, spec, asker, work)
    rows = (run_row(spec, work.dataset, asker, work.plan.versions, scoring) for scoring in scorings)
    found = filter(None, (runs.by_key(ws.store, row.key) for row in rows))
    return next((run for run in found if len(scorings) == 1 or run.conditions.pilot), None)


def possible_scorings(ws: Workspace, spec: RunSpec, asker: Prompter, work: Work) -> list[Scoring]:
    """The scorings that the run could have. Between two, a pilot decides."""
    if questions.is_short(ws.store, work.dataset.id):
        return ["short"]
    if spec.scoring == "short":
        raise LskError(f"The questions of {spec.dataset} have choices.", "Score them by letter or by text.")
    if spec.scoring == "auto":
        return ["letter", "text"] if asker.scores_texts else ["letter"]
    return [spec.scoring]


def pilot(
    ws: Workspace, asker: Prompter, work: Work, seed: int | None, deadline: float | None = None
) -> Job[Pilot]:
    """Try both scorings without reasoning, in stages. The replies are stored, so a run reuses them."""
    meant = work.plan.coverage
    # A pilot that is close goes on for about as long as the run itself would take.
    most = min(MOST, max(STAGE, meant.cells(work.ids) * (4 if asker.conditions.reasoning else 1)))
    ids = _training_ids(ws, work, most)
    outcomes: list[tuple[int, bool, bool]] = []
    for stage in chunks(islice(_turns(ids, meant), most), STAGE):
        if work.plan.pending:  # nothing is translated that the run itself would not translate
            yield from translate(ws, work.plan, sorted({id for id, _ in stage}.intersection(work.ids)))
        wanted = set(stage)
        rows = cells.rows(
            ws,
            work.dataset.language,
            meant,
            work.plan.versions,
            list(dict.fromkeys(id for id, _ in stage)),
        )
        chosen = [it for row in rows for it in row if it.place in wanted and it.wording]
        outcomes += yield from _try_both(ws, asker.direct(), chosen, seed, len(outcomes))
        if summary(outcomes).settled or (deadline is not None and time.monotonic() > deadline):
            break
    yield Progress(TASK, len(outcomes), len(outcomes), "cells")
    return summary(outcomes)


def summary(outcomes: Sequence[tuple[int, bool, bool]]) -> Pilot:
    """Sum up outcomes of (question, right by letter, right by text), with each question as one draw."""
    if not outcomes:
        return Pilot()
    count = len(outcomes)
    letter, text = (sum(outcome[side] for outcome in outcomes) / count for side in (1, 2))
    residuals: defaultdict[int, float] = defaultdict(float)
    for question, by_letter, by_text in outcomes:
        residuals[question] += by_text - by_letter - (text - letter)
    # The 1 stands for one more question that went the other way, so that a few agreeing ones prove nothing.
    spread = sum(it**2 for it in residuals.values()) + (count / len(residuals)) ** 2
    return Pilot(count, letter, text, math.sqrt(spread) / count)


def _training_ids(ws: Workspace, work: Work, most: int) -> list[int]:
    """Training questions that need no list: the run's own first, then the dataset's others."""
    ordered = dict.fromkeys(
        [*work.ids, *(sample_ids(ws, work.dataset, None) if len(work.ids) < 2 * most else ())]
    )
    rows = (row for block in chunks(ordered, most) for row in questions.by_ids(ws.store, block))
    fit = (
        row.id
        for row in rows
        if row.split != "test" and layout_for(row.wording, work.dataset.language, "text", None) == HIDDEN
    )
    return list(islice(fit, most))


def _turns(ids: Sequence[int], meant: Coverage) -> Iterator[tuple[int, str]]:
    """Each question in one language after another, before any is asked in a second."""
    for turn in range(len(meant.everywhere) + 1):
        for number, question_id in enumerate(ids):
            if turn < len(languages := meant.of(question_id)):
                yield question_id, languages[(number + turn) % len(languages)]


def _try_both(
    ws: Workspace, asker: Prompter, chosen: Sequence[OpenCell], seed: int | None, before: int
) -> Job[list[tuple[int, bool, bool]]]:
    tries = [
        (cell, layout)
        for cell in chosen
        for layout in (cell.layout("letter", seed), cell.layout("text", seed))
    ]
    requests = [cell.request(asker, number, layout) for number, (cell, layout) in enumerate(tries)]
    keys = [reply_key(asker.engine, request) for request in requests]
    replies = answers.replies(ws.store, keys)
    new: list[Reply] = []

    def keep(request: Request, completion: Completion) -> Progress:
        new.append(reply_of(asker.engine, request, completion))
        return Progress(TASK, before + len(new) // 2, None, "cells")

    lacking = {key: request for key, request in zip(keys, requests, strict=True) if key not in replies}
    try:
        yield from drive(asker.engine, lacking.values(), keep)
    finally:
        answers.add_replies(ws.store, new)
    replies |= {reply.key: reply for reply in new}
    done = [
        cell.filled(0, asker.conditions, replies[key], layout)
        for (cell, layout), key in zip(tries, keys, strict=True)
    ]
    return [
        (letter.question_id, letter.correct, text.correct)
        for letter, text in zip(done[::2], done[1::2], strict=True)
        if not (letter.missing or text.missing)
    ]
