"""Translating, and reviewing translations."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lsk_tui.cli import export
from lsk_tui.cli.options import Dataset, Db, Encoding, Json, Languages, Limit, workspace
from lsk_tui.cli.output import drive, say, show, write_json
from lsk_tui.text import plural

if TYPE_CHECKING:
    from lsk_tui.workflows.translate.corrections import Rates, TranslationFilter

app = typer.Typer()

Translator = Annotated[
    str | None,
    typer.Option(
        "--translator",
        "-t",
        help="argos (default), openai[:MODEL], local:MODEL or stored, with exceptions: argos,th=openai.",
    ),
]
Flagged = Annotated[bool, typer.Option("--flagged", help="Only translations with a flag.")]
Unusable = Annotated[bool, typer.Option("--unusable", help="Only those that are not asked.")]
Flag = Annotated[str | None, typer.Option("--flag", help="Only those with this flag, such as digits.")]
MadeBy = Annotated[
    str | None,
    typer.Option(
        "--translator", "-t", help="argos, openai[:MODEL] or local[:MODEL]. Default: the latest used."
    ),
]


@app.command()
def translate(
    name: Dataset,
    languages: Languages = None,
    limit: Limit = None,
    translator: Translator = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the work and what is missing.")] = False,
    db: Db = None,
) -> None:
    """Translate a dataset's questions and check the translations. Running it again resumes."""
    from lsk_tui.languages import registry
    from lsk_tui.workflows.data.sampling import sample_ids
    from lsk_tui.workflows.spec import languages_for
    from lsk_tui.workflows.translate import wordings as workflow

    with workspace(db) as ws:
        dataset = ws.dataset(name)
        codes = languages_for(ws, languages or None, name)
        ids = sample_ids(ws, dataset, limit)
        plan = drive(workflow.plan_translation(ws, dataset, ids, codes, translator or ws.settings.translator))
        if dry_run:
            for code in (
                code for code in plan.coverage.languages if code in plan.versions or code in plan.lacking
            ):
                means = plan.versions.get(code) or f"{' and '.join(plan.lacking[code])}, not installed"
                work = plural(plan.to_make.get(code, 0), "question")
                show(f"{registry.name_of(code)}: {work} to translate ({means})")
            if plan.missing:
                show(f"First run: lsk pull {' '.join(plan.missing)}")
            return
        outcomes = drive(workflow.translate(ws, plan, ids))
    for outcome in outcomes:
        show(
            f"{registry.name_of(outcome.language)}: {outcome.usable:,} of {outcome.questions:,} usable, "
            f"{outcome.flagged:,} flagged, {outcome.made:,} new ({outcome.version})"
        )
    if not outcomes:
        show(f"{registry.name_of(dataset.language)} needs no translation.")


@app.command()
def translations(
    name: Dataset,
    languages: Languages = None,
    flagged: Flagged = False,
    unusable: Unusable = False,
    flag: Flag = None,
    translator: MadeBy = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=0, help="How many to show.")] = 10,
    offset: Annotated[int, typer.Option(min=0, help="How many to skip.")] = 0,
    as_json: Json = False,
    db: Db = None,
) -> None:
    """List a dataset's translations with their flags, and the rates by language."""
    from lsk_tui.cli.drawing import print_blocks
    from lsk_tui.present.translation import review
    from lsk_tui.workflows.translate import corrections
    from lsk_tui.workflows.translate.correction_files import record

    which = _filter(languages, flagged, unusable, flag, translator)
    with workspace(db) as ws:
        dataset = ws.dataset(name)
        drive(corrections.check_ready_made(ws, dataset, which.languages))
        entries = corrections.page(ws, dataset, which, offset, limit)
        total, rates = corrections.count(ws, dataset, which), corrections.rates(ws, dataset, which)
    if as_json:
        listed = [record(entry) for entry in entries]
        write_json({"rates": [vars(rate) for rate in rates], "matching": total, "translations": listed}, 2)
    elif not rates:
        say(f"{name} has no such translations. Make them with `lsk translate {name}`.")
    else:
        for entry in entries:
            print_blocks(review(entry))
            show("")
        _show_rates(rates)
        more = (
            f" --offset {offset + len(entries)} shows the next." if entries and offset + limit < total else ""
        )
        say(f"Showed {len(entries):,} of {total:,}.{more}")


@export.app.command("translations")
def export_translations(
    name: Dataset,
    languages: Languages = None,
    flagged: Flagged = False,
    unusable: Unusable = False,
    flag: Flag = None,
    translator: MadeBy = None,
    format: Annotated[
        str | None, typer.Option(help="jsonl, csv or parquet. Default: by the file's name, or jsonl.")
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Default: stdout.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a file even if edited.")] = False,
    db: Db = None,
) -> None:
    """Write translations beside their originals, to be edited and read by `lsk import-corrections`."""
    from lsk_tui.workflows.translate import correction_files, corrections

    which = _filter(languages, flagged, unusable, flag, translator)
    with workspace(db) as ws:
        dataset = ws.dataset(name)
        drive(corrections.check_ready_made(ws, dataset, which.languages))
        count = correction_files.export_translations(ws, dataset, which, format, output, overwrite=overwrite)
    if output is not None:
        say(
            f"Wrote {plural(count, 'translation')} to {output}. Edit `question` and `accepted` or the "
            f"`choice_` columns, then run `lsk import-corrections {output} --dataset {name}`."
        )


@app.command("import-corrections")
def import_corrections(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Edited files from `lsk export translations`.")
    ],
    name: Annotated[str, typer.Option("--dataset", help="The dataset that they belong to.")],
    encoding: Encoding = None,
    db: Db = None,
) -> None:
    """Read corrected translations. Rows that were not edited are left alone."""
    from lsk_tui.workflows.translate import correction_files, corrections

    with workspace(db) as ws:
        dataset = ws.dataset(name)
        stored, unchanged = drive(correction_files.import_corrections(ws, dataset, files, encoding))
    show(f"Stored {plural(stored, 'correction')}; {plural(unchanged, 'row')} changed nothing.")
    if stored:
        say(corrections.REDO)


def _filter(
    languages: str | None, flagged: bool, unusable: bool, flag: str | None, translator: str | None
) -> "TranslationFilter":
    from lsk_tui.languages.codes import parse_list
    from lsk_tui.workflows.translate.corrections import TranslationFilter

    codes = parse_list(languages) if languages else ()
    return TranslationFilter(codes, flagged, unusable, flag, translator)


def _show_rates(rates: "list[Rates]") -> None:
    from lsk_tui.cli.drawing import print_table
    from lsk_tui.languages.registry import name_of

    rows = []
    for rate in rates:
        counts = (f"{count:,} ({count / rate.total:.1%})" for count in (rate.flagged, rate.unusable))
        flags = ", ".join(f"{flag} {count:,}" for flag, count in rate.flags.most_common())
        rows.append((name_of(rate.language), f"{rate.total:,}", *counts, flags))
    print_table(("language", ">questions", ">flagged", ">unusable", "flags"), rows)
