"""Getting models and other assets onto a machine: from the network, or from a bundle."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from lsk_tui.cli.commands import Commands
from lsk_tui.cli.options import Db, Embedder, Json, Judge, Languages, Limit, Model, Servers, Translator, Ws
from lsk_tui.cli.output import drive, print_table, say, show, write_json
from lsk_tui.errors import LskError
from lsk_tui.events import Event
from lsk_tui.text import byte_size, one_line

if TYPE_CHECKING:
    from lsk_tui.workflows.bundle.archive import Manifest

app = Commands()
bundle = Commands(no_args_is_help=True, help="Carry models, datasets and lsk itself to another machine.")
app.add_typer(bundle, name="bundle")

File = Annotated[Path, Argument(metavar="FILE", help="The bundle, such as study.tar.")]
Grid = Annotated[Path | None, Option(metavar="FILE", help="All that this grid file names.")]


@app.command()
def models(ws: Ws, json: Json = False) -> None:
    """List models, the embedder and Argos packages, and which are on disk."""
    from lsk_tui.workflows.assets import list_assets

    assets = list_assets(ws)
    if json:
        write_json([vars(asset) | {"path": asset.path and str(asset.path)} for asset in assets])
        return
    rows = []
    for asset in assets:
        here = "on disk" if asset.path else "-"
        size = byte_size(asset.size) if asset.size else ""
        source = asset.origin + ("" if asset.checked else " *")
        rows.append([asset.name, here, size, source, asset.licence])
    print_table(["name", "here", "size", "source", "licence"], rows)
    if not all(asset.checked for asset in assets):
        say("* Not checked against the hub. If it fails, name the file as OWNER/REPO/FILE.gguf.", "dim")


@app.command()
def pull(
    ws: Ws,
    names: Annotated[
        list[str],
        Argument(
            metavar="NAME...",
            help="A model, `embedder` or embedder:OWNER/NAME, an Argos package such as argos-en-de, "
            "an .argosmodel file, or a dataset: blend, blend-short, mgsm, social-iqa, global-mmlu.",
        ),
    ],
) -> None:
    """Fetch models, the embedder, Argos packages or datasets."""
    from lsk_tui.workflows import assets

    def report(event: Event) -> None:
        if isinstance(event, assets.Pulled):
            show("\n".join(event.lines))

    drive(assets.pull_all(ws, names), report)


@bundle.command()
def create(
    ws: Ws,
    file: File,
    models: Annotated[
        list[str] | None, Option("--model", "-m", help="As for `lsk run`; repeat for several.")
    ] = None,
    languages: Languages = None,
    datasets: Annotated[
        list[str] | None,
        Option("--dataset", "-d", help="With its translations, and its maps for these models; repeat."),
    ] = None,
    maps: Annotated[list[str] | None, Option("--map", help="Another map's name or file; repeat.")] = None,
    grid: Grid = None,
    embedder: Embedder = None,
    translator: Translator = None,
    fetch: Annotated[bool, Option(help="Download the assets that are not on disk.")] = True,
    wheels: Annotated[bool, "Add lsk itself, for CPUs, with a script that installs it."] = False,
    cuda: Annotated[bool, "As --wheels, built for NVIDIA GPUs."] = False,
    cuda_arch: Annotated[
        str | None, Option(metavar="80,86", help="As --cuda, for these GPUs. Default: 86, the A40's.")
    ] = None,
    llama_wheel: Annotated[
        Path | None, Option(metavar="FILE", help="As --wheels, with your own llama-cpp-python wheel.")
    ] = None,
) -> None:
    """Write one file with the models, the embedder, Argos packages, datasets and maps of some runs."""
    from lsk_tui.workflows.bundle import creating
    from lsk_tui.workflows.bundle.wheels import DEFAULT_CUDA, WheelSpec

    if llama_wheel and (cuda or cuda_arch):
        raise LskError("--llama-wheel takes the place of a build.", "Leave out either it or --cuda.")
    build = WheelSpec(llama_wheel, cuda_arch or (DEFAULT_CUDA if cuda else None))
    wanted = creating.BundleSpec(
        models=tuple(models or ()),
        languages=languages,
        datasets=tuple(datasets or ()),
        maps=tuple(maps or ()),
        embedder=embedder,
        translator=translator,
        grid=grid,
        wheels=build if wheels or build.given or build.cuda else None,
        fetch=fetch,
    )
    manifest = drive(creating.create(ws, file, wanted))
    _print_manifest(file, manifest)
    name = shlex.quote(file.name)
    if manifest.program:
        python = manifest.program.python.split()[-1]
        say(f"On the other machine: tar xf {name} install.py && python{python} install.py {name}")
    else:
        say(f"On the other machine: lsk bundle install {name}")


@bundle.command()
def install(
    ws: Ws,
    file: File,
    replace: Annotated[bool, "Take the bundle's files and maps in place of different ones."] = False,
) -> None:
    """Verify a bundle, then add its assets to the models folder and its datasets and maps to the store."""
    from lsk_tui.workflows.bundle import installing

    for item, result in drive(installing.install(ws, file, replace)).items():
        show(one_line(f"{item.kind} {item.name}: {result}"))


@bundle.command("show")
def show_bundle(
    file: File,
    verify: Annotated[bool, "Also check every file's checksum."] = False,
    json: Json = False,
    db: Db = None,
) -> None:
    """List what a bundle holds, and what its wheels run on."""
    from lsk_tui.workflows.bundle.installing import describe

    manifest = drive(describe(file, verify))
    if json:
        write_json(manifest.model_dump(mode="json"))
    else:
        _print_manifest(file, manifest)
    if verify:
        say("Every file matches its checksum.")


@app.command()
def doctor(
    ws: Ws,
    dataset: Annotated[str | None, Argument(metavar="[DATASET]", help="The run's dataset.")] = None,
    model: Model = None,
    languages: Languages = None,
    limit: Limit = None,
    translator: Translator = None,
    judge: Judge = None,
    embedder: Embedder = None,
    servers: Servers = None,
    grid: Grid = None,
    gpu: Annotated[bool, "Count a GPU that cannot be used as missing."] = False,
    json: Json = False,
) -> None:
    """Say what is missing here, for a run or a grid if you name one. Exits with 1 if anything is."""
    from lsk_tui.workflows.doctor import diagnose
    from lsk_tui.workflows.grid import load_grid
    from lsk_tui.workflows.readiness import named_run

    options = {"model": model, "limit": limit, "translator": translator, "judge": judge, "embedder": embedder}
    need = named_run(ws, dataset, languages, servers=servers, **options)
    if grid and need != named_run(ws, None, None):
        raise LskError("A grid file names its own runs.", "Give either --grid, or a dataset and its options.")
    found = drive(diagnose(ws, load_grid(grid).needs(ws) if grid else [need], gpu))
    if json:
        write_json({"ok": not found.missing, "missing": found.missing} | asdict(found))
    else:
        for check in found.checks:
            style = {"ok": None, "note": "yellow", "missing": "red"}[check.status]
            show(f"{check.status:8} {one_line(f'{check.subject}: {check.detail}')}", style)
            if check.remedy:
                show(f"{'':10} {one_line(check.remedy)}")
    if found.missing:
        say("With no network here, make a bundle elsewhere with `lsk bundle create`, and install that.")
        raise Exit(1)
    say("Nothing is missing.")


def _print_manifest(file: Path, manifest: "Manifest") -> None:
    size = byte_size(file.stat().st_size)
    show(f"{file}: {size}, made by {manifest.made_by} on {manifest.created[:10]}", "bold")
    show(f"Languages: {', '.join(manifest.languages)}")
    rows = [[item.kind, item.name, byte_size(item.size), item.detail] for item in manifest.items]
    print_table(["kind", "name", ">size", "details"], rows)
    if manifest.absent:
        show(f"Not included: {', '.join(manifest.absent)}")
    for line in manifest.program.lines() if manifest.program else []:
        show(line)
