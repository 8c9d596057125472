"""Reports, explanations and maps."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lsk_tui.cli import options
from lsk_tui.cli.commands import Commands, export
from lsk_tui.cli.options import EngineWs, Ws
from lsk_tui.cli.output import drive, print_sections, print_table, resumable, say, show, write_json
from lsk_tui.cli.presenting import Output, ReportOutput, RoutingOptions
from lsk_tui.errors import LskError

app = Commands()

Name = Annotated[str | None, "The map's name. Default: from its dataset and model."]


@app.command("map")
def make_map(
    ws: Ws,
    dataset: options.Dataset,
    model: options.Model = None,
    run: options.Run = None,
    clusters: options.Clusters = None,
    clustering: options.Clustering = "kmeans",
    embedder: options.Embedder = None,
    name: Name = None,
) -> None:
    """Learn from a run's training questions which language to ask in."""
    from lsk_tui.analysis.routing.results import ReportOptions
    from lsk_tui.present.paper import map_sections
    from lsk_tui.workflows.results.maps import build_map, open_map
    from lsk_tui.workflows.results.selection import choose_run

    chosen = drive(choose_run(ws, dataset, model, run))
    wanted = ReportOptions(clusters=clusters, clustering=clustering, embedder=embedder)
    row = drive(build_map(ws, chosen, name, wanted))
    print_sections(map_sections(open_map(row)))


@app.command()
def report(
    ws: Ws,
    *,
    dataset: options.Dataset,
    model: options.Model = None,
    run: options.Run = None,
    routing: RoutingOptions,
    other_map: Annotated[
        str | None,
        Option("--map", metavar="NAME|FILE", help="Test another model's or dataset's map on this run."),
    ] = None,
    by: Annotated[
        list[str] | None,
        Option(metavar="FIELD", help="Break the gaps down by topic, country or a column of the file."),
    ] = None,
    findings: Annotated[bool, "Only the findings: quick, with no embedder and no routing."] = False,
    output: ReportOutput,
) -> None:
    """Show in which languages a model is weaker, and whether routing helps."""
    from lsk_tui.workflows.results.selection import choose_run

    if findings and (output.paper or other_map or routing != RoutingOptions()):
        raise LskError("--findings leaves out routing and the paper's tables.", "Leave out their options.")
    chosen = drive(choose_run(ws, dataset, model, run))
    wanted = routing.report_options(map=other_map, by=tuple(by or ()))
    if findings:
        output.findings(ws, chosen, wanted)
    else:
        output.report(ws, chosen, wanted)


@app.command("maps")
def list_maps(
    ws: Ws,
    as_json: options.Json = False,
    delete: Annotated[str | None, Option(metavar="NAME", help="Delete this map.")] = None,
) -> None:
    """List the maps that `lsk ask` can route by."""
    from lsk_tui.workflows.results import maps

    if delete is not None:
        maps.delete_map(ws, delete)
        say(f"Deleted the map {delete}.")
        return
    found = maps.list_maps(ws)
    if as_json:
        write_json([asdict(it) for it in found])
    elif found:
        rows = []
        for it in found:
            origin = "a file" if it.run_id is None else f"run {it.run_id}"
            rows.append((it.name, it.dataset, it.model, f"{it.questions:,}", origin, it.created_at[:10]))
        print_table(("map", "dataset", "model", ">training questions", "from", "made"), rows)
    else:
        say("There are no maps yet. `lsk run` and `lsk map` make one.")


@app.command("import-map")
def import_map(
    ws: Ws,
    file: Annotated[Path, Argument(metavar="FILE", help="A file from `lsk export map`.")],
    name: Annotated[str | None, "Store it under this name instead of its own."] = None,
) -> None:
    """Add a map that was made elsewhere."""
    from lsk_tui.workflows.results import maps

    row = maps.import_map(ws, file, name)
    show(f"Imported the map {row.name}, of {row.model} on {row.dataset}.")


@export.command("map")
def export_map(
    ws: Ws,
    source: Annotated[str, Argument(metavar="MAP|DATASET", help="A map, or the dataset of a run.")],
    model: options.Model = None,
    run: options.Run = None,
    output: Annotated[
        Path | None, Option("--output", "-o", dir_okay=False, help="Default: the map's name.")
    ] = None,
) -> None:
    """Write a map to one portable file. It holds the text of its training questions."""
    from lsk_tui.workflows.results import maps
    from lsk_tui.workflows.results.selection import choose_run, find_map

    if model is None and run is None and source in {row.name for row in maps.list_maps(ws)}:
        row = find_map(ws, source)
    else:
        row = drive(maps.current_map(ws, drive(choose_run(ws, source, model, run))))
    path = maps.export_map(row, output)
    show(f"Wrote the map {row.name} to {path}.")


@app.command()
def explain(
    ws: EngineWs,
    *,
    dataset: options.Dataset,
    language: Annotated[str, Option("--language", "-l", help="The language whose gap to explain.")],
    model: options.Model = None,
    run: Annotated[int | None, "Ask as this run did, not as the model's main one."] = None,
    limit: Annotated[int, Option("--limit", "-n", min=1, help="The size of the seeded sample.")] = 200,
    max_tokens: options.MaxTokens = None,
    no_reasoning: options.NoReasoning = False,
    translator: options.Translator = None,
    servers: options.Servers = None,
    output: Output,
) -> None:
    """Run controls that show what makes up a language's gap. Running it again resumes."""
    from lsk_tui.present.explanation import advice, document
    from lsk_tui.workflows.run import explain as workflow

    reasoning, served = False if no_reasoning else None, tuple(servers) if servers else None
    inquiry = workflow.Inquiry(
        dataset, language, model, run, limit, max_tokens, reasoning, translator, served
    )
    with resumable():
        found = drive(workflow.explain(ws, inquiry))
    said = advice(found)
    output.present(document(found), lambda: found.to_json() | {"advice": said.lead + said.text})
