"""Answering questions, and the runs that result."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from lsk_tui.cli.options import (
    DEFAULT_ENGINE,
    Db,
    EngineOptions,
    Json,
    Model,
    Yes,
    grouped_options,
    workspace,
)
from lsk_tui.cli.output import drive, say, show, write_json
from lsk_tui.cli.reports import (
    Clustering,
    Clusters,
    Details,
    Embedder,
    Folds,
    Html,
    Paper,
    check_page,
    present,
    report_on,
)
from lsk_tui.cli.run_options import RunOptions

if TYPE_CHECKING:
    from lsk_tui.workflows.spec import RunSpec
    from lsk_tui.workflows.workspace import Workspace

app = typer.Typer()


@app.command()
@grouped_options
def demo(
    model: Model = None,
    languages: Annotated[str | None, typer.Option("--languages", "-l", help="Default: en,de,es,ja.")] = None,
    time: Annotated[str, typer.Option(metavar="2m", help="The longest time to answer for.")] = "135s",
    engine: EngineOptions = DEFAULT_ENGINE,
    db: Db = None,
) -> None:
    """Ask a small model the built-in questions in four languages, and show where it is weaker."""
    from lsk_tui.present.trace import contrast
    from lsk_tui.workflows.run import demo as workflow
    from lsk_tui.workflows.spec import languages_for, parse_duration

    with workspace(db, engine) as ws, resumable():
        codes = languages_for(ws, languages) if languages else workflow.LANGUAGES
        result = drive(workflow.demo(ws, model, codes, parse_duration(time)))
        show("")
        present(ws, result.report, as_json=False, html=None)
    if result.example:
        show(f"\n{contrast(result.example)}")
    say("\n`lsk` opens the terminal UI, and `lsk import FILE --name NAME` adds your own questions.", "dim")


@app.command()
@grouped_options
def run(
    options: RunOptions,
    folds: Folds = None,
    clusters: Clusters = None,
    clustering: Clustering = "kmeans",
    embedder: Embedder = None,
    details: Details = False,
    paper: Paper = False,
    as_json: Json = False,
    html: Html = None,
) -> None:
    """Translate, answer, map and report. Running it again resumes."""
    from lsk_tui.workflows.results.report import ReportOptions
    from lsk_tui.workflows.results.selection import embedder_for
    from lsk_tui.workflows.run.study import answer_and_map

    with workspace(options.db, options.engine) as ws, resumable():
        spec = options.spec(ws)
        if options.dry_run:
            _print_estimate(ws, spec, embedder_for(ws, spec, embedder), as_json)
            return
        check_page(html)
        wanted = ReportOptions(folds, clusters, clustering, embedder)
        done = drive(answer_and_map(ws, spec, wanted))
        report_on(ws, done, wanted, details=details, paper=paper, as_json=as_json, html=html)


@app.command()
@grouped_options
def answer(options: RunOptions) -> None:
    """Ask each question in each language and store the traces. Running it again resumes."""
    from lsk_tui.cli.drawing import print_table
    from lsk_tui.languages.registry import name_of
    from lsk_tui.workflows.results import soundness
    from lsk_tui.workflows.run import answering as workflow
    from lsk_tui.workflows.run.managing import detail

    with workspace(options.db, options.engine) as ws, resumable():
        spec = options.spec(ws)
        if options.dry_run:
            _print_estimate(ws, spec, None, as_json=False)
            return
        done = drive(workflow.answer(ws, spec))
        tallies, faults = detail(ws, done).tallies, soundness.unsound(ws, done)
    for code, shares in faults.items():
        show(soundness.describe(code, shares), "yellow")
    show(f"Run {done.id}: {done.describe()}")
    rows = [
        (
            name_of(code),
            f"{t.cells - t.missing:,}",
            f"{t.missing:,}",
            "-" if t.accuracy is None else f"{t.accuracy:.1%}",
        )
        for code, t in tallies.items()
    ]
    print_table(("language", ">answers", ">missing", ">right"), rows)
    if any(it.chosen for it in tallies.values()):
        say("The shares are of the questions that were asked in every language.", "dim")


@app.command("runs")
def list_runs(
    as_json: Json = False,
    delete: Annotated[
        int | None, typer.Option(metavar="RUN", help="Delete this run with its answers, notes and map.")
    ] = None,
    yes: Yes = False,
    db: Db = None,
) -> None:
    """List runs, with --json how each was made."""
    from lsk_tui.cli.drawing import print_table
    from lsk_tui.workflows.run import managing

    with workspace(db) as ws:
        if delete is not None:
            if not yes:
                typer.confirm(f"Delete run {delete} with its answers, notes and map?", abort=True, err=True)
            managing.delete(ws, delete)
            say(f"Deleted run {delete}.")
            return
        found = managing.list_runs(ws)
    if as_json:
        write_json([asdict(it) for it in found], indent=2)
    elif found:
        rows = [
            (str(it.id), it.dataset, it.describe(), f"{it.answers:,}/{it.total:,}", it.status) for it in found
        ]
        print_table((">run", "dataset", "what", ">answers", "state"), rows)
    else:
        say("There are no runs yet. `lsk demo` or `lsk run` makes one.")


def _print_estimate(ws: "Workspace", spec: "RunSpec", embedder: str | None, as_json: bool) -> None:
    from lsk_tui.present.readiness import lack_lines, work_lines
    from lsk_tui.workflows.run.estimate import estimate

    result = drive(estimate(ws, spec, embedder))
    if as_json:
        write_json(vars(result), indent=2)
    else:
        show("\n".join([*work_lines(result), *lack_lines(result.missing, result.problems)]))


@contextmanager
def resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        say("Stopped. Finished answers are stored; the same command resumes.", "yellow")
        raise
