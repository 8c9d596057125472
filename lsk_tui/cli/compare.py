"""Several runs side by side."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from lsk_tui.cli.commands import Commands
from lsk_tui.cli.options import EngineWs, Ws
from lsk_tui.cli.output import drive, print_table, resumable, say, show, write_json
from lsk_tui.cli.presenting import Output, RoutingOptions
from lsk_tui.errors import LskError
from lsk_tui.text import duration, plural

if TYPE_CHECKING:
    from lsk_tui.workflows.grid import GridEstimate

EXIT_CODES = {"pass": 0, "fail": 3, "undecided": 4}

app = Commands()


@app.command()
def compare(
    ws: Ws,
    *,
    datasets: Annotated[
        list[str] | None, Argument(metavar="[DATASET...]", help="Default: all that have answers.")
    ] = None,
    models: Annotated[
        list[str] | None, Option("--model", "-m", help="Only this model; repeat for several.")
    ] = None,
    baseline: Annotated[
        str | None,
        Option(metavar="MODEL|RUN", help="Show what changed from this one in each language."),
    ] = None,
    max_drop: Annotated[
        float | None,
        Option(
            metavar="POINTS",
            help="The most that a language may lose. Exits with 0 (pass), 3 (fail) or 4 (undecided).",
        ),
    ] = None,
    run_ids: Annotated[
        list[int] | None, Option("--run", help="Exactly this run; repeat for several.")
    ] = None,
    no_reasoning: Annotated[bool, "Take the runs without reasoning."] = False,
    routing: RoutingOptions,
    other_map: Annotated[
        str | None, Option("--map", metavar="NAME|FILE", help="Test this one map on every run.")
    ] = None,
    experiments: Annotated[bool, "Add the sweep and the effect of reasoning. Slower."] = False,
    output: Output,
) -> None:
    """Compare models by language, or check with --baseline whether a new version got worse."""
    from lsk_tui.workflows.results import report, selection

    if baseline is not None:
        from lsk_tui.present.changes import document
        from lsk_tui.workflows.results.changes import check_models

        if not datasets or len(datasets) > 1:
            raise LskError(
                "--baseline compares runs on one dataset.", "Name it, as in `lsk compare demo --baseline A`."
            )
        if no_reasoning or experiments or other_map or routing != RoutingOptions():
            raise LskError(
                "--baseline does not test routing.", "Leave out the routing options and --no-reasoning."
            )
        candidates = [*(models or ()), *(f"#{it}" for it in run_ids or ())]
        found = drive(check_models(ws, datasets[0], baseline, candidates, max_drop))
        output.present(document(found), found.to_json)
        raise Exit(EXIT_CODES[found.verdict or "pass"])
    if max_drop is not None:
        raise LskError("--max-drop limits the loss from a baseline.", "Name one with --baseline.")
    if run_ids and (datasets or models or no_reasoning):
        raise LskError("--run names the runs exactly.", "Leave out datasets, --model and --no-reasoning.")
    if run_ids:
        chosen = selection.runs_by_id(ws, run_ids)
    else:
        chosen = drive(selection.choose_runs(ws, datasets or (), models or (), direct=no_reasoning))
    heat_map = output.as_json or output.html is not None
    options = routing.report_options(map=other_map, experiments=experiments, heat_map=heat_map)
    output.comparison(drive(report.compare(ws, chosen, options)))


@app.command()
def grid(
    ws: EngineWs,
    *,
    file: Annotated[Path, Argument(metavar="FILE.toml", help="The models, datasets and settings.")],
    time: Annotated[
        str | None, Option(metavar="8h", help="Share about this much answering time among the runs.")
    ] = None,
    dry_run: Annotated[bool, "Only estimate each run, and list what is missing."] = False,
    output: Output,
) -> None:
    """Run several models on several datasets, then compare them. Running it again resumes."""
    from lsk_tui.workflows.grid import estimate_grid, load_grid, run_grid
    from lsk_tui.workflows.spec import parse_duration

    wanted, seconds = load_grid(file), None if time is None else parse_duration(time)
    if dry_run:
        _show_estimate(drive(estimate_grid(ws, wanted)), output.as_json)
        return
    with resumable():
        result = drive(run_grid(ws, wanted, seconds))
    if result.comparison:
        output.comparison(result.comparison)
    total = plural(len(result.turns), "run")
    if result.unfinished:
        say(f"Unfinished: {result.unfinished} of {total}. The same command goes on.", "yellow")
    if failures := result.failures:
        summary = f"{len(failures)} of {total} failed. The same command retries."
        raise LskError("\n- ".join([summary, *failures]))


def _show_estimate(estimate: "GridEstimate", as_json: bool) -> None:
    from lsk_tui.present.readiness import grid_lines

    if as_json:
        runs = [
            spec.model_dump(include={"model", "dataset", "reasoning"}) | {"estimate": found and asdict(found)}
            for spec, found in estimate.runs
        ]
        write_json(asdict(estimate.readiness) | {"runs": runs})
        return
    rows = []
    for spec, found in estimate.runs:
        counts = (f"{found.questions:,}", f"{found.to_answer:,}") if found else ("?", "?")
        time = duration(found.seconds) if found and found.seconds is not None else "?"
        rows.append((spec.model, spec.dataset, "yes" if spec.reasoning else "no", *counts, time))
    print_table(("model", "dataset", "reasoning", ">questions", ">answers to get", ">time"), rows)
    show("\n".join(grid_lines(estimate)))
