"""Maps and reports."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from lsk_tui.cli import export
from lsk_tui.cli.options import Dataset, Db, Json, Model, Run, workspace
from lsk_tui.cli.output import drive, say, show, write_json
from lsk_tui.errors import LskError

if TYPE_CHECKING:
    from lsk_tui.analysis.comparison import Comparison
    from lsk_tui.analysis.routing.results import Report, ReportOptions
    from lsk_tui.present.document import Document
    from lsk_tui.store.tables import RunRow
    from lsk_tui.workflows.workspace import Workspace

app = typer.Typer()

Clusters = Annotated[
    int | None, typer.Option("--clusters", "-k", min=1, help="The number of k-means clusters. Default: 12.")
]
Clustering = Annotated[
    Literal["kmeans", "hdbscan"], typer.Option(case_sensitive=False, help="How to cluster.")
]
Embedder = Annotated[
    str | None, typer.Option(help="A sentence-transformers model or folder. Default: all-MiniLM-L6-v2.")
]
Folds = Annotated[
    int | None,
    typer.Option(
        min=1,
        max=100,
        help="Test routing in N folds, or with 1 on the test split. "
        "Default: up to 5, unless the dataset has its own split.",
    ),
]
Html = Annotated[
    Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Also write a self-contained page.")
]
Paper = Annotated[bool, typer.Option("--paper", help="Add the paper's clusters, sweep and learning curve.")]
Details = Annotated[
    bool, typer.Option("--details", help="Add each language's figures, calibration and the routing methods.")
]
Name = Annotated[str | None, typer.Option(help="The map's name. Default: from its dataset and model.")]


@app.command("map")
def make_map(
    dataset: Dataset,
    model: Model = None,
    run: Run = None,
    clusters: Clusters = None,
    clustering: Clustering = "kmeans",
    embedder: Embedder = None,
    name: Name = None,
    db: Db = None,
) -> None:
    """Learn from a run's training questions which language to ask in."""
    from lsk_tui.cli.drawing import print_sections
    from lsk_tui.present.paper import map_sections
    from lsk_tui.workflows.results.maps import build_map, open_map
    from lsk_tui.workflows.results.selection import choose_run

    with workspace(db) as ws:
        chosen = drive(choose_run(ws, dataset, model, run))
        job = build_map(ws, chosen, clusters=clusters, clustering=clustering, embedder=embedder, name=name)
        print_sections(map_sections(open_map(drive(job))))


@app.command()
def report(
    dataset: Dataset,
    model: Model = None,
    run: Run = None,
    folds: Folds = None,
    clusters: Clusters = None,
    clustering: Clustering = "kmeans",
    embedder: Embedder = None,
    other_map: Annotated[
        str | None,
        typer.Option("--map", metavar="NAME|FILE", help="Test another model's or dataset's map on this run."),
    ] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="FIELD", help="Break the gaps down by topic, country or a column of the file."),
    ] = None,
    details: Details = False,
    paper: Paper = False,
    findings: Annotated[
        bool, typer.Option("--findings", help="Only the findings: quick, with no embedder and no routing.")
    ] = False,
    as_json: Json = False,
    html: Html = None,
    db: Db = None,
) -> None:
    """Show in which languages a model is weaker, and whether routing helps."""
    from lsk_tui.analysis.routing.results import ReportOptions
    from lsk_tui.workflows.results.selection import choose_run

    options = ReportOptions(folds, clusters, clustering, embedder, other_map, by=tuple(by or ()))
    if findings and (paper or options != ReportOptions(by=options.by)):
        raise LskError("--findings leaves out routing and the paper's tables.", "Leave out their options.")
    with workspace(db) as ws:
        check_page(html)
        chosen = drive(choose_run(ws, dataset, model, run))
        if findings:
            _present_findings(ws, chosen, options.by, as_json, html, details)
        else:
            report_on(ws, chosen, options, details=details, paper=paper, as_json=as_json, html=html)


def report_on(
    ws: "Workspace",
    run: "RunRow",
    options: "ReportOptions",
    *,
    details: bool,
    paper: bool,
    as_json: bool,
    html: Path | None,
) -> None:
    """Only what will be shown is worked out. Choosing a clustering asks for the clusters."""
    paper = paper or options.chooses_clusters
    everything = paper or as_json or html is not None
    if len(run.languages) == 1 and not (everything or options.map):
        _present_findings(ws, run, options.by, as_json, html, details)
        return
    from lsk_tui.workflows.results.report import build_report

    options = replace(options, experiments=everything, heat_map=everything)
    present(ws, drive(build_report(ws, run, options)), as_json, html, details=details, paper=paper)


def _present_findings(
    ws: "Workspace", run: "RunRow", by: Sequence[str], as_json: bool, html: Path | None, details: bool
) -> None:
    from lsk_tui.present.findings import document
    from lsk_tui.workflows.results.findings import build_findings

    found = build_findings(ws, run, by)
    present_document(
        document(found, details=details or html is not None), found.to_json() if as_json else None, html
    )


def present_document(shown: "Document", record: object, html: Path | None) -> None:
    """Print the document, or any `record` as JSON in its place, and write any page."""
    from lsk_tui.cli.drawing import print_document

    if html is not None:  # first, since a pager that quits ends the command
        from lsk_tui.present.html.rendering import write_page

        write_page(shown, html)
        say(f"Wrote {html}.")
    if record is None:
        print_document(shown)
    else:
        write_json(record, indent=2)


def check_page(html: Path | None) -> None:
    """Refuse a page that cannot be written now, since the work may take days."""
    from lsk_tui.datasets.tables.writing import check_target

    if html is not None:
        check_target(html)


def present(
    ws: "Workspace",
    result: "Report | Comparison",
    as_json: bool,
    html: Path | None,
    *,
    details: bool = False,
    paper: bool = False,
) -> None:
    from lsk_tui.analysis.routing.results import Report
    from lsk_tui.cli.drawing import print_document
    from lsk_tui.present import comparison, report
    from lsk_tui.present.html.report_page import write_report_page

    if html is not None:  # first, since a pager that quits ends the command
        write_report_page(ws, result, html)
        say(f"Wrote {html}.")
    if as_json:
        write_json(
            report.to_json(result) if isinstance(result, Report) else comparison.to_json(result), indent=2
        )
    elif isinstance(result, Report):
        print_document(report.document(result, details=details, whole_story=paper))
    else:
        print_document(comparison.document(result))


@app.command("maps")
def list_maps(
    as_json: Json = False,
    delete: Annotated[str | None, typer.Option(metavar="NAME", help="Delete this map.")] = None,
    db: Db = None,
) -> None:
    """List the maps that `lsk ask` can route by."""
    from lsk_tui.cli.drawing import print_table
    from lsk_tui.workflows.results import maps

    with workspace(db) as ws:
        if delete is not None:
            maps.delete_map(ws, delete)
            say(f"Deleted the map {delete}.")
            return
        rows = maps.list_maps(ws)
    if as_json:
        write_json([asdict(row) for row in rows], indent=2)
    elif rows:
        print_table(
            ("map", "dataset", "model", ">training questions", "from", "made"),
            [
                (
                    *(row.name, row.dataset, row.model, f"{row.questions:,}"),
                    *("a file" if row.run_id is None else f"run {row.run_id}", row.created_at[:10]),
                )
                for row in rows
            ],
        )
    else:
        say("There are no maps yet. `lsk run` and `lsk map` make one.")


@app.command("import-map")
def import_map(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file from `lsk export map`.")],
    name: Annotated[str | None, typer.Option(help="Store it under this name instead of its own.")] = None,
    db: Db = None,
) -> None:
    """Add a map that was made elsewhere."""
    from lsk_tui.workflows.results import maps

    with workspace(db) as ws:
        row = maps.import_map(ws, file, name)
    show(f"Imported the map {row.name}, of {row.model} on {row.dataset}.")


@export.app.command("map")
def export_map(
    source: Annotated[str, typer.Argument(metavar="MAP|DATASET", help="A map, or the dataset of a run.")],
    model: Model = None,
    run: Run = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", dir_okay=False, help="Default: the map's name.")
    ] = None,
    db: Db = None,
) -> None:
    """Write a map to one portable file. It holds the text of its training questions."""
    from lsk_tui.workflows.results import maps
    from lsk_tui.workflows.results.selection import choose_run, find_map

    with workspace(db) as ws:
        if model is None and run is None and source in {row.name for row in maps.list_maps(ws)}:
            row = find_map(ws, source)
        else:
            row = drive(maps.current_map(ws, drive(choose_run(ws, source, model, run))))
    path = output or maps.file_name(row)
    maps.export_map(row, path)
    show(f"Wrote the map {row.name} to {path}.")
