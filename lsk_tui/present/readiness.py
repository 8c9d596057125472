"""What a run or a grid would take, and what it lacks."""

from lsk_tui.text import duration, plural
from lsk_tui.workflows.grid import GridEstimate
from lsk_tui.workflows.readiness import pull_command
from lsk_tui.workflows.run.estimate import Estimate

WIDENING = " It may well be half that: a run first tries a BF16 copy of the model, and a dry run makes none."


def work_lines(found: Estimate) -> list[str]:
    stored = found.cells - found.to_answer
    work = (
        f"Work: {plural(found.questions, 'question')} in {plural(found.languages, 'language')}, "
        f"{plural(found.to_answer, 'answer')} to get{f' ({stored:,} more are stored)' if stored else ''}, "
        f"{plural(found.to_translate, 'translation')} to make."
    )
    if found.whole:
        work += f" Those are the most that --adaptive may need; the whole matrix has {found.whole:,} cells."
    return [work, _time(found.seconds, found.most_seconds) + WIDENING * found.may_widen]


def grid_lines(grid: GridEstimate) -> list[str]:
    def share(count: int) -> str:
        return f" for {count} of {len(grid.runs)} runs" if count < len(grid.runs) else ""

    known = [found for _, found in grid.runs if found]
    times = [found.seconds for found in known if found.seconds is not None]
    work = (
        f"Work{share(len(known))}: {plural(sum(found.to_answer for found in known), 'answer')} to get, "
        f"{plural(grid.readiness.to_translate, 'translation')} to make."
    )
    time = _time(sum(times) if times else None, None, share(len(times)))
    time += WIDENING * any(found.may_widen for found in known)
    return [*([work] if known else []), time, *lack_lines(grid.readiness.missing, grid.readiness.problems)]


def lack_lines(missing: tuple[str, ...], problems: tuple[str, ...]) -> list[str]:
    fetch = [f"Missing: {', '.join(missing)}. Fetch with `{pull_command(*missing)}`."] if missing else []
    return [*problems, *fetch] or ["Missing: nothing."]


def _time(usual: float | None, most: float | None, share: str = "") -> str:
    if usual is None:
        return "Time: unknown until the model can be timed on this machine."
    worst = f"; {duration(most)} if every reply uses its whole budget" if most and most > usual else ""
    return f"Time to answer{share}: about {duration(usual)}{worst}."
