"""Checking candidates, such as a quantised model or a fine-tune, against a baseline's run."""

import shlex
from collections.abc import Sequence

from lsk_tui.analysis.changes import Changes, change_of
from lsk_tui.analysis.gaps.answers import by_language
from lsk_tui.conditions import describe_differences
from lsk_tui.errors import LskError
from lsk_tui.events import Job
from lsk_tui.store import answers, matrix, traces
from lsk_tui.store.tables import RunRow
from lsk_tui.workflows.results import selection, soundness
from lsk_tui.workflows.results.matrix import load_matrix
from lsk_tui.workflows.workspace import Workspace


def check_models(
    ws: Workspace, dataset: str, baseline: str, models: Sequence[str], max_drop: float | None
) -> Job[Changes]:
    """Check models or run numbers against a baseline. With no `models`, every other model is checked."""
    base = yield from selection.run_named(ws, dataset, baseline)
    stored = reversed(selection.studies(ws, base.dataset_id))
    others = [run.model for run in stored if run.model != base.model]
    candidates = []
    for name in dict.fromkeys(models or others):
        candidates.append((yield from selection.run_named(ws, dataset, name, like=base)))
    if not candidates:
        raise LskError(
            f"Only {base.model} has answered {dataset}.",
            f"Ask another model with `{_like_command(dataset, 'MODEL', base)}`.",
        )
    return check_runs(ws, base, candidates, max_drop)


def check_runs(ws: Workspace, base: RunRow, candidates: Sequence[RunRow], max_drop: float | None) -> Changes:
    """Check runs against a baseline's. With a limit in points, one asked differently is refused."""
    if max_drop is not None and not 0 < max_drop < 100:
        raise LskError(
            f"A limit of {max_drop:g} points cannot be checked.", "Give one between 0 and 100, such as 3."
        )
    dataset, loaded = traces.dataset_of(ws.store, base).name, load_matrix(ws, base)
    baseline, topics = by_language(loaded.matrix), {it.id: it.topic or "" for it in loaded.questions}
    found = []
    for run in candidates:
        if run.id == base.id or run.dataset_id != base.dataset_id:
            raise LskError(
                f"Run {run.id} cannot be checked against run {base.id}.", f"Name another run on {dataset}."
            )
        unlike = differences(ws, run, base)
        if unlike and max_drop is not None:
            raise LskError(
                f"Run {run.id} of {run.model} was not asked as the baseline was: "
                f"{describe_differences(unlike)}.",
                f"Ask it in the same way with `{_like_command(dataset, run.model_as_named, base)}`.",
            )
        limit = None if max_drop is None else max_drop / 100
        answers = by_language(load_matrix(ws, run).matrix)
        found.append(change_of(run.model, run.id, answers, baseline, limit, topics, unlike))
    cautions = tuple(
        f"Run {run.id} of {run.model}: {soundness.describe(code, faults)}"
        for run in (base, *candidates)
        for code, faults in soundness.unsound(ws, run).items()
    )
    return Changes(dataset, base.model, base.id, max_drop, tuple(found), cautions)


def differences(ws: Workspace, run: RunRow, other: RunRow) -> dict[str, tuple[object, object]]:
    """How two runs were asked differently, which includes a translation that was corrected between them."""
    found = run.conditions.differences(other.conditions)
    judges = answers.judge_of(ws.store, run.id), answers.judge_of(ws.store, other.id)
    if judges[0] != judges[1]:
        found["judge"] = judges
    if found or run.source == "imported":
        return found
    count = matrix.worded_differently(ws.store, run.id, other.id)
    return {"wordings": (count, count)} if count else {}


def _like_command(dataset: str, model: str, base: RunRow) -> str:
    return shlex.join(["lsk", "run", dataset, "--model", model, "--like", str(base.id)])
