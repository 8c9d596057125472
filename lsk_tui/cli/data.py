"""Getting questions in and out, and importing answers that were recorded elsewhere."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, confirm

from lsk_tui.cli.commands import Commands, export
from lsk_tui.cli.options import Dataset, Encoding, Format, Json, SkipBad, Target, Ws, Yes
from lsk_tui.cli.output import drive, print_table, say, show, write_json
from lsk_tui.records import ENGLISH

app = Commands()


@app.command("import")
def import_(
    ws: Ws,
    files: Annotated[
        list[Path],
        Argument(
            metavar="FILE",
            help="CSV, TSV, xlsx, JSON, JSON Lines or Parquet files, or folders. Text may be gzipped.",
        ),
    ],
    name: Annotated[str, "The dataset to create or add to."],
    format: Annotated[
        str | None,
        "table, short, blend, blend-short, social-iqa, global-mmlu, mmmlu or culture-atlas. "
        "Default: recognised.",
    ] = None,
    column: Annotated[
        list[str] | None,
        Option(
            metavar="FIELD=COLUMN",
            help="Name a field's columns, as in question=Frage, choices=W,X,Y,Z or answer=gold.text.",
        ),
    ] = None,
    key: Annotated[str | None, "How answers are written: letter, text, zero-based or one-based."] = None,
    language: Annotated[
        str | None, "The language of files that do not state theirs. Default: the dataset's, or English."
    ] = None,
    encoding: Encoding = None,
    skip_bad: SkipBad = False,
    seed: Annotated[int | None, "Fixes a new dataset's split and samples. Default: 0."] = None,
    test_share: Annotated[float | None, "The share of groups held out. Default: 0.2."] = None,
) -> None:
    """Read questions and any ready-made translations into a dataset."""
    from lsk_tui.workflows.data.importing import ImportOptions, import_files

    options = ImportOptions(format, column or (), key, language, encoding, skip_bad, seed, test_share)
    summary = drive(import_files(ws, name, files, options))
    for note in summary.notes:
        say(note.text, "yellow" if note.warning else None)
    show("\n".join(summary.outcome()))


@app.command()
def datasets(
    ws: Ws,
    as_json: Json = False,
    delete: Annotated[str | None, Option(metavar="NAME", help="Delete this dataset and its runs.")] = None,
    yes: Yes = False,
) -> None:
    """List the imported datasets, or delete one."""
    from lsk_tui.workflows.data.managing import confirmation, delete_dataset, list_datasets

    if delete is not None:
        if not yes:
            confirm(confirmation(ws, delete), abort=True, err=True)
        delete_dataset(ws, delete)
        say(f"Deleted {delete}.")
        return
    found = list_datasets(ws)
    if as_json:
        write_json([asdict(dataset) for dataset in found])
    elif not found:
        say("There are no datasets yet. Add one with `lsk import FILE --name NAME`, or try `lsk demo`.")
    else:
        rows = []
        for it in found:
            translations = ", ".join(f"{code}\u00a0{count:,}" for code, count in it.translations.items())
            format = it.format if it.language == ENGLISH else f"{it.format} ({it.language})"
            rows.append((it.name, format, f"{it.questions:,}", f"{it.test:,}", translations or "none"))
        print_table(("name", "format", ">questions", ">held out", "ready-made translations"), rows)


@export.command("questions")
def export_questions(
    ws: Ws,
    dataset: Dataset,
    format: Format = None,
    output: Target = None,
    translations: Annotated[bool, "Add a record for each ready-made translation."] = False,
) -> None:
    """Write a dataset's questions with their split, in a form that `lsk import` reads."""
    from lsk_tui.workflows.data import managing

    count = managing.export_questions(ws, dataset, format, output, translations=translations)
    if output is not None:
        say(f"Records written to {output}: {count:,}.")


@app.command("import-answers")
def import_answers(
    ws: Ws,
    files: Annotated[
        list[Path],
        Argument(
            metavar="FILE...",
            help="Tables of id, language, and answer or reasoning; batch output; "
            "or logs of lm-evaluation-harness or inspect_ai.",
        ),
    ],
    dataset: Annotated[str, "The questions that were asked. A log creates it."],
    model: Annotated[str, Option("--model", "-m", metavar="LABEL", help="A name for these answers.")],
    language: Annotated[str | None, "The language of files that do not state theirs."] = None,
    reasoning: Annotated[
        bool | None,
        Option(
            "--reasoning/--no-reasoning",
            help="Whether the model reasoned. Default: yes if there is reply text.",
        ),
    ] = None,
    encoding: Encoding = None,
    skip_bad: SkipBad = False,
    replace: Annotated[bool, "Overwrite this label's stored answers where they differ."] = False,
    regrade: Annotated[bool, "Grade short answers here, and ignore their `correct` field."] = False,
) -> None:
    """Read answers that were recorded elsewhere, to map and report on them like any run."""
    from lsk_tui.settings import load_settings
    from lsk_tui.workflows.data.recorded import importing

    options = importing.AnswerOptions(language, reasoning, encoding, skip_bad, replace, regrade)
    summary = drive(importing.import_answers(ws, dataset, model, files, options))
    show("\n".join(summary.lines()))
    store = ["--db", str(ws.settings.db)] if ws.settings.db != load_settings().db else []
    say(f"Next: {shlex.join(['lsk', 'report', dataset, '--model', model, *store])}")
