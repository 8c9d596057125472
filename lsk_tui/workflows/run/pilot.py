"""Finding out whether a model shows what it knows better by letter or by the choices' text."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from lsk_tui.conditions import Conditions, PilotResult, Sample, Scoring
from lsk_tui.errors import LskError
from lsk_tui.events import Job, Note, Progress
from lsk_tui.inference.prompting import HIDDEN, Prompter, keys_are_uneven, layout_for
from lsk_tui.inference.requests import BY_TOKENS
from lsk_tui.store import questions, runs
from lsk_tui.store.answers import Cell
from lsk_tui.store.database import chunks
from lsk_tui.store.tables import RunRow
from lsk_tui.workflows.coverage import Coverage
from lsk_tui.workflows.data.stored import sample_ids
from lsk_tui.workflows.grading import replies_to
from lsk_tui.workflows.readiness import Work
from lsk_tui.workflows.run import cells
from lsk_tui.workflows.spec import RunSpec, run_row
from lsk_tui.workflows.translate.wordings import translate
from lsk_tui.workflows.workspace import Workspace

TASK = "Trying both scorings"
BOTH: list[Scoring] = ["letter", "text"]
STAGE, MOST = 64, 512  # cells
# Text's lead, in standard errors, that ends the pilot early, and that suffices once it cannot go on.
PLAINLY, CLEARLY = 2.5, 1.28
NEGLIGIBLE = 0.03
TIME_SHARE = 0.25  # of a run's time limit


def intended_run(ws: Workspace, spec: RunSpec, asker: Prompter, work: Work) -> Job[RunRow]:
    """The run to store or resume, with its scoring and the order of its choices settled."""
    if earlier := stored_run(ws, spec, asker, work):
        wanted = run_row(spec, work.dataset, asker, work.plan.versions, earlier.conditions.scoring)
        wanted.settings = earlier.settings | wanted.settings_with(Sample(embedder=earlier.sample.embedder))
        return wanted
    scoring, *rivals = possible_scorings(ws, spec, asker, work)
    reorders = scoring != "short" and spec.protocol != "paper"
    seed = None
    if reorders and keys_are_uneven(questions.key_counts(ws.store, work.dataset.id)):
        seed = work.dataset.seed
        yield Note(
            f"The keys of {spec.dataset} favour some letters, so choices are listed in a seeded order."
        )
    settled = Conditions(order_seed=seed)
    if rivals:
        scoring, result = yield from pilot(ws, asker, work, seed, spec.seconds or math.inf)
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
        return BOTH if asker.readout == BY_TOKENS else ["letter"]
    return [spec.scoring]


def pilot(
    ws: Workspace, asker: Prompter, work: Work, seed: int | None, seconds: float
) -> Job[tuple[Scoring, PilotResult]]:
    """Try both scorings without reasoning, in stages. The replies are stored, so a run reuses them."""
    meant, source = work.plan.coverage, work.dataset.language
    # A pilot that is close goes on for about as long as the run itself would take.
    most = min(MOST, max(STAGE, meant.cells(work.ids) * (4 if asker.conditions.reasoning else 1)))
    deadline = time.monotonic() + TIME_SHARE * seconds
    direct = asker.direct()
    graded: list[Cell] = []

    def progress(replies: int) -> Progress:
        return Progress(TASK, (len(graded) + replies) // 2, None, "cells")

    for stage in chunks(islice(_turns(_training_ids(ws, work, most), meant), most), STAGE):
        ids = list(dict.fromkeys(question_id for question_id, _ in stage))
        if work.plan.pending:  # nothing is translated that the run itself would not translate
            yield from translate(ws, work.plan, sorted(set(ids) & set(work.ids)))
        rows = cells.rows(ws, source, meant, work.plan.versions, ids)
        chosen = (cell for row in rows for cell in row if cell.place in stage and cell.wording)
        tries = [cell.laid_out(source, scoring, seed) for cell in chosen for scoring in BOTH]
        requests = [cell.request(direct, number) for number, cell in enumerate(tries)]
        replies = yield from replies_to(ws, direct.engine, requests, progress)
        graded += (cell.filled(0, direct.conditions, it) for cell, it in zip(tries, replies, strict=True))
        _, lead, error = _summary(graded)
        # Stop when text is plainly ahead, or unlikely to gain enough to matter.
        if lead > PLAINLY * error or lead + CLEARLY * error < NEGLIGIBLE or time.monotonic() > deadline:
            break
    result, lead, error = _summary(graded)
    yield Progress(TASK, result.cells, result.cells, "cells")
    return "text" if lead > CLEARLY * error else "letter", result


def _summary(graded: Sequence[Cell]) -> tuple[PilotResult, float, float]:
    """The share right under each scoring, text's lead, and the standard error of that lead.

    Each cell comes by letter and then by text. A question's languages are not independent.
    """
    both = zip(graded[::2], graded[1::2], strict=True)
    pairs = [pair for pair in both if not any(cell.missing for cell in pair)]
    if not (count := len(pairs)):
        return PilotResult(cells=0, letter=0, text=0), 0, math.inf
    letter, text = (sum(pair[side].correct for pair in pairs) / count for side in (0, 1))
    residuals: defaultdict[int, float] = defaultdict(float)
    for by_letter, by_text in pairs:
        residuals[by_text.question_id] += by_text.correct - by_letter.correct - (text - letter)
    # The 1 stands for one more question that went the other way, so that a few agreeing ones prove nothing.
    spread = sum(it**2 for it in residuals.values()) + (count / len(residuals)) ** 2
    return PilotResult(cells=count, letter=letter, text=text), text - letter, math.sqrt(spread) / count


def _training_ids(ws: Workspace, work: Work, most: int) -> list[int]:
    """Training questions that need no list: the run's own first, then the dataset's others."""
    others = sample_ids(ws, work.dataset, None) if len(work.ids) < 2 * most else []
    ordered = dict.fromkeys([*work.ids, *others])
    rows = (row for block in chunks(ordered, most) for row in questions.by_ids(ws.store, block))
    training = (row for row in rows if row.split != "test")
    fit = (row.id for row in training if layout_for(row.wording, work.dataset.language, "text") == HIDDEN)
    return list(islice(fit, most))


def _turns(ids: Sequence[int], meant: Coverage) -> Iterator[tuple[int, str]]:
    """Each question in one language after another, before any is asked in a second."""
    for turn in range(len(meant.everywhere) + 1):
        for number, question_id in enumerate(ids):
            if turn < len(languages := meant.of(question_id)):
                yield question_id, languages[(number + turn) % len(languages)]
