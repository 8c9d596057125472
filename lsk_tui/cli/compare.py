"""Several runs side by side."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lsk_tui.cli.options import DEFAULT_ENGINE, Db, EngineOptions, Json, grouped_options, workspace
from lsk_tui.cli.output import drive, say, show, write_json
from lsk_tui.cli.reports import (
    Clustering,
    Clusters,
    Embedder,
    Folds,
    Html,
    check_page,
    present,
    present_document,
)
from lsk_tui.errors import LskError
from lsk_tui.progress import duration
from lsk_tui.text import plural

if TYPE_CHECKING:
    from lsk_tui.workflows.grid.running import GridEstimate

EXIT_CODES = {"pass": 0, "fail": 3, "undecided": 4}

app = typer.Typer()


@app.command()
def compare(
    datasets: Annotated[
        list[str] | None, typer.Argument(metavar="[DATASET...]", help="Default: all that have answers.")
    ] = None,
    models: Annotated[
        list[str] | None, typer.Option("--model", "-m", help="Only this model; repeat for several.")
    ] = None,
    baseline: Annotated[
        str | None,
        typer.Option(metavar="MODEL|RUN", help="Show what changed from this one in each language."),
    ] = None,
    max_drop: Annotated[
        float | None,
        typer.Option(
            metavar="POINTS",
            help="The most that a language may lose. Exits with 0 (pass), 3 (fail) or 4 (undecided).",
        ),
    ] = None,
    run_ids: Annotated[
        list[int] | None, typer.Option("--run", help="Exactly this run; repeat for several.")
    ] = None,
    no_reasoning: Annotated[
        bool, typer.Option("--no-reasoning", help="Take the runs without reasoning.")
    ] = False,
    folds: Folds = None,
    clusters: Clusters = None,
    clustering: Clustering = "kmeans",
    embedder: Embedder = None,
    other_map: Annotated[
        str | None, typer.Option("--map", metavar="NAME|FILE", help="Test this one map on every run.")
    ] = None,
    experiments: Annotated[
        bool, typer.Option("--experiments", help="Add the sweep and the effect of reasoning. Slower.")
    ] = False,
    as_json: Json = False,
    html: Html = None,
    db: Db = None,
) -> None:
    """Compare models by language, or check with --baseline whether a new version got worse."""
    from lsk_tui.analysis.routing.results import ReportOptions
    from lsk_tui.workflows.results import report as workflow
    from lsk_tui.workflows.results.selection import choose_runs, runs_by_id

    options = ReportOptions(
        folds, clusters, clustering, embedder, other_map, experiments, as_json or bool(html)
    )
    if baseline is not None:
        from lsk_tui.present.changes import document
        from lsk_tui.workflows.results.changes import check_models

        if not datasets or len(datasets) > 1:
            raise LskError(
                "--baseline compares runs on one dataset.", "Name it, as in `lsk compare demo --baseline A`."
            )
        if no_reasoning or options != ReportOptions(experiments=False, heat_map=options.heat_map):
            raise LskError(
                "--baseline does not test routing.", "Leave out the routing options and --no-reasoning."
            )
        candidates = [*(models or ()), *(f"#{it}" for it in run_ids or ())]
        with workspace(db) as ws:
            check_page(html)
            found = drive(check_models(ws, datasets[0], baseline, candidates, max_drop))
        present_document(document(found), found.to_json() if as_json else None, html)
        raise typer.Exit(EXIT_CODES[found.verdict or "pass"])
    if max_drop is not None:
        raise LskError("--max-drop limits the loss from a baseline.", "Name one with --baseline.")
    if run_ids and (datasets or models or no_reasoning):
        raise LskError("--run names the runs exactly.", "Leave out datasets, --model and --no-reasoning.")
    with workspace(db) as ws:
        check_page(html)
        if run_ids:
            chosen = runs_by_id(ws, run_ids)
        else:
            chosen = drive(choose_runs(ws, datasets or (), models or (), direct=no_reasoning))
        present(ws, drive(workflow.compare(ws, chosen, options)), as_json, html)


@app.command()
@grouped_options
def grid(
    file: Annotated[Path, typer.Argument(metavar="FILE.toml", help="The models, datasets and settings.")],
    time: Annotated[
        str | None, typer.Option(metavar="8h", help="Share about this much answering time among the runs.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only estimate each run, and list what is missing.")
    ] = False,
    as_json: Json = False,
    html: Html = None,
    engine: EngineOptions = DEFAULT_ENGINE,
    db: Db = None,
) -> None:
    """Run several models on several datasets, then compare them. Running it again resumes."""
    from lsk_tui.workflows.grid.grid_file import load_grid
    from lsk_tui.workflows.grid.running import estimate_grid, run_grid
    from lsk_tui.workflows.spec import parse_duration

    wanted, seconds = load_grid(file), None if time is None else parse_duration(time)
    with workspace(db, engine) as ws:
        check_page(html)
        if dry_run:
            _show_estimate(drive(estimate_grid(ws, wanted)), as_json)
            return
        try:
            result = drive(run_grid(ws, wanted, seconds))
        except KeyboardInterrupt:
            say("Stopped. Finished answers are stored; the same command resumes the grid.", "yellow")
            raise
        if result.comparison:
            present(ws, result.comparison, as_json, html)
    total = plural(len(result.turns), "run")
    if result.unfinished:
        say(f"Unfinished: {result.unfinished} of {total}. The same command goes on.", "yellow")
    if failures := result.failures:
        raise LskError(
            "\n- ".join([f"{len(failures)} of {total} failed. The same command retries.", *failures])
        )


def _show_estimate(estimate: "GridEstimate", as_json: bool) -> None:
    from lsk_tui.cli.drawing import print_table
    from lsk_tui.present.readiness import grid_lines

    if as_json:
        runs = [
            spec.model_dump(include={"model", "dataset", "reasoning"}) | {"estimate": found and asdict(found)}
            for spec, found in estimate.runs
        ]
        write_json(asdict(estimate.readiness) | {"runs": runs}, indent=2)
        return
    rows = [
        (
            *(spec.model, spec.dataset, "yes" if spec.reasoning else "no"),
            *((f"{found.questions:,}", f"{found.to_answer:,}") if found else ("?", "?")),
            duration(found.seconds) if found and found.seconds is not None else "?",
        )
        for spec, found in estimate.runs
    ]
    print_table(("model", "dataset", "reasoning", ">questions", ">answers to get", ">time"), rows)
    show("\n".join(grid_lines(estimate)))
