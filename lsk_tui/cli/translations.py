"""Translating, and reviewing translations."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from lsk_tui.cli.commands import Commands, export
from lsk_tui.cli.options import (
    Dataset,
    Encoding,
    EngineWs,
    Format,
    Json,
    Judge,
    Languages,
    Limit,
    Target,
    Translator,
    Ws,
)
from lsk_tui.cli.output import drive, next_page, print_blocks, print_table, say, show, write_json
from lsk_tui.text import plural

if TYPE_CHECKING:
    from lsk_tui.store.tables import DatasetRow
    from lsk_tui.workflows.translate.corrections import Rates, TranslationFilter

app = Commands()


@dataclass(frozen=True)
class TranslationOptions:
    """Which translations are meant."""

    name: Dataset
    languages: Languages = None
    flagged: Annotated[bool, "Only translations with a flag."] = False
    unusable: Annotated[bool, "Only those that are not asked."] = False
    flag: Annotated[str | None, "Only those with this flag, such as digits."] = None
    translator: Annotated[
        str | None,
        Option(
            "--translator", "-t", help="argos, openai[:MODEL] or local[:MODEL]. Default: the latest used."
        ),
    ] = None

    def checked(self, ws: Ws) -> "tuple[DatasetRow, TranslationFilter]":
        """The dataset and the filter, once the translations that came with the dataset have their flags."""
        from lsk_tui.languages.codes import parse_list
        from lsk_tui.workflows.data.stored import require_dataset
        from lsk_tui.workflows.translate.corrections import TranslationFilter, check_ready_made

        codes = parse_list(self.languages) if self.languages else ()
        dataset = require_dataset(ws, self.name)
        drive(check_ready_made(ws, dataset, codes))
        return dataset, TranslationFilter(codes, self.flagged, self.unusable, self.flag, self.translator)


@app.command()
def translate(
    ws: EngineWs,
    name: Dataset,
    languages: Languages = None,
    limit: Limit = None,
    translator: Translator = None,
    judge: Judge = None,
    dry_run: Annotated[bool, "Show the work and what is missing."] = False,
) -> None:
    """Translate a dataset's questions and check the translations. Running it again resumes."""
    from lsk_tui.languages import registry
    from lsk_tui.workflows.readiness import named_run, plan_work
    from lsk_tui.workflows.translate import wordings as workflow

    need = named_run(ws, name, languages, translator=translator, limit=limit, judge=judge)
    dataset, ids, plan = drive(plan_work(ws, need, fetch=not dry_run))
    if dry_run:
        for code in plan.coverage.languages:
            if code not in plan.versions and code not in plan.lacking:
                continue
            means = plan.versions.get(code) or f"{' and '.join(plan.lacking[code])}, not installed"
            work = plural(plan.to_make.get(code, 0), "question")
            show(f"{registry.name_of(code)}: {work} to translate ({means})")
        if plan.missing:
            show(f"First run: lsk pull {' '.join(plan.missing)}")
        return
    outcomes = drive(workflow.translate(ws, plan, ids))
    for outcome in outcomes:
        maker = outcome.version.partition("@")[0]
        meaning = "A judge checked their meaning." if outcome.judged else "Their meaning was not checked."
        show(
            f"{registry.name_of(outcome.language)}: {outcome.usable:,} of {outcome.questions:,} usable, "
            f"{outcome.flagged:,} flagged, {outcome.made:,} new ({maker}). {meaning}"
        )
    if not outcomes:
        show(f"{registry.name_of(dataset.language)} needs no translation.")


@app.command()
def translations(
    ws: Ws,
    given: TranslationOptions,
    limit: Annotated[int, Option("--limit", "-n", min=0, help="How many to show.")] = 10,
    offset: Annotated[int, Option(min=0, help="How many to skip.")] = 0,
    as_json: Json = False,
) -> None:
    """List a dataset's translations with their flags, and the rates by language."""
    from lsk_tui.present.translation import review
    from lsk_tui.workflows.translate import corrections

    dataset, which = given.checked(ws)
    entries = corrections.page(ws, dataset, which, offset, limit)
    total, rates = corrections.count(ws, dataset, which), corrections.rates(ws, dataset, which)
    if as_json:
        listed = [corrections.record(entry) for entry in entries]
        write_json({"rates": [vars(rate) for rate in rates], "matching": total, "translations": listed})
    elif not rates:
        say(f"{given.name} has no such translations. Make them with `lsk translate {given.name}`.")
    else:
        for entry in entries:
            print_blocks(review(entry))
            show("")
        _show_rates(rates)
        say(f"Showed {len(entries):,} of {total:,}.{next_page(offset, len(entries), total)}")


@export.command("translations")
def export_translations(
    ws: Ws,
    given: TranslationOptions,
    format: Format = None,
    output: Target = None,
    overwrite: Annotated[bool, "Replace a file even if edited."] = False,
) -> None:
    """Write translations beside their originals, to be edited and read by `lsk import-corrections`."""
    from lsk_tui.workflows.translate import corrections

    dataset, which = given.checked(ws)
    count = corrections.export_translations(ws, dataset, which, format, output, overwrite=overwrite)
    if output is not None:
        say(
            f"Wrote {plural(count, 'translation')} to {output}. Edit `question` and `accepted` or the "
            f"`choice_` columns, then run `lsk import-corrections {output} --dataset {given.name}`."
        )


@app.command("import-corrections")
def import_corrections(
    ws: Ws,
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="Edited files from `lsk export translations`.")
    ],
    name: Annotated[str, Option("--dataset", help="The dataset that they belong to.")],
    encoding: Encoding = None,
) -> None:
    """Read corrected translations. Rows that were not edited are left alone."""
    from lsk_tui.workflows.data.stored import require_dataset
    from lsk_tui.workflows.translate import corrections

    dataset = require_dataset(ws, name)
    stored, unchanged = drive(corrections.import_corrections(ws, dataset, files, encoding))
    show(f"Stored {plural(stored, 'correction')}; {plural(unchanged, 'row')} changed nothing.")
    if stored:
        say(corrections.REDO)


def _show_rates(rates: "list[Rates]") -> None:
    from lsk_tui.languages.registry import name_of

    rows = []
    for rate in rates:
        counts = (f"{count:,} ({count / rate.total:.1%})" for count in (rate.flagged, rate.unusable))
        flags = ", ".join(f"{flag} {count:,}" for flag, count in rate.flags.most_common())
        rows.append((name_of(rate.language), f"{rate.total:,}", *counts, flags))
    print_table(("language", ">questions", ">flagged", ">unusable", "flags"), rows)
