"""Importing answers that were recorded elsewhere."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from lsk_tui.cli.options import Db, Encoding, SkipBad, workspace
from lsk_tui.cli.output import drive, say, show

app = typer.Typer()


@app.command("import-answers")
def import_answers(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            help="Tables of id, language, and answer or reasoning; batch output; "
            "or logs of lm-evaluation-harness or inspect_ai.",
        ),
    ],
    dataset: Annotated[
        str, typer.Option("--dataset", help="The questions that were asked. A log creates it.")
    ],
    model: Annotated[str, typer.Option("--model", "-m", metavar="LABEL", help="A name for these answers.")],
    language: Annotated[
        str | None, typer.Option(help="The language of files that do not state theirs.")
    ] = None,
    reasoning: Annotated[
        bool | None,
        typer.Option(
            "--reasoning/--no-reasoning",
            help="Whether the model reasoned. Default: yes if there is reply text.",
        ),
    ] = None,
    encoding: Encoding = None,
    skip_bad: SkipBad = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Overwrite this label's stored answers where they differ.")
    ] = False,
    db: Db = None,
) -> None:
    """Read answers that were recorded elsewhere, to map and report on them like any run."""
    from lsk_tui.workflows.data.recorded import importing

    options = importing.AnswerOptions(language, reasoning, encoding, skip_bad, replace)
    with workspace(db) as ws:
        summary = drive(importing.import_answers(ws, dataset, model, files, options))
    show("\n".join(summary.lines()))
    report = ["lsk", "report", dataset, "--model", model, *(["--db", str(db)] if db else [])]
    say(f"Next: {shlex.join(report)}")
