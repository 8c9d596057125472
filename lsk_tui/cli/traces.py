"""Finding, reading and exporting traces, and their tags and grades."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from lsk_tui.cli.commands import Commands, export
from lsk_tui.cli.options import Clustering, Clusters, Dataset, Json, Judge, Model, Run, Target, Ws
from lsk_tui.cli.output import drive, print_sections, say, show, write_json
from lsk_tui.errors import LskError
from lsk_tui.text import one_line, plural

if TYPE_CHECKING:
    from lsk_tui.store.tables import RunRow
    from lsk_tui.workflows.traces.finding import Found

app = Commands()

PAGE = 20


@dataclass(frozen=True)
class TraceOptions:
    """Which traces are meant."""

    dataset: Dataset
    models: Annotated[
        list[str] | None, Option("--model", "-m", help="Whose traces. Name two to see them side by side.")
    ] = None
    runs: Annotated[
        list[int] | None, Option("--run", help="Read this run instead of the model's main one; or name two.")
    ] = None
    languages: Annotated[
        str | None, Option("--languages", "--language", "-l", help="Codes or names, such as en,de.")
    ] = None
    search: Annotated[
        str, Option("--search", "-s", help='Words that must all occur, in any script; "a phrase".')
    ] = ""
    question: Annotated[str | None, Option("--question", "-q", metavar="ID", help="One question.")] = None
    cluster: Annotated[int | None, Option(min=1, help="A cluster's number in `lsk report`.")] = None
    clusters: Clusters = None
    clustering: Clustering = "kmeans"
    country: Annotated[str | None, "Questions about this country."] = None
    topic: Annotated[str | None, "Questions on this topic."] = None
    split: Annotated[Literal["train", "test"] | None, "Training or held-out questions."] = None
    outcome: Annotated[
        Literal["right", "wrong", "unanswered", "missing"] | None,
        "`wrong` includes `unanswered`. Missing cells are listed only when asked for.",
    ] = None
    cut_off: Annotated[bool, "The reasoning ran out of tokens."] = False
    wrong_language: Annotated[bool, "It reasoned in another language."] = False
    flagged: Annotated[bool, "The question's translation is flagged."] = False
    suspect: Annotated[bool, "Every language confidently gave the same answer, which is not the key."] = False
    right_in: Annotated[
        str | None, Option(metavar="SIDE", help="Right in this language, or this of two models or runs...")
    ] = None
    wrong_in: Annotated[str | None, Option(metavar="SIDE", help="...and wrong in this one.")] = None
    noted: Annotated[bool, "Traces with a note or a tag."] = False
    tag: Annotated[str | None, "Traces with this tag."] = None


@app.command()
def traces(
    ws: Ws,
    given: TraceOptions,
    full: Annotated[bool, Option("--full", "-f", help="Show whole traces, as --question does.")] = False,
    prompt: Annotated[bool, "Show them with their exact prompts."] = False,
    english: Annotated[bool, "Show them machine-translated."] = False,
    shuffle: Annotated[bool, "Ask each again, choices shuffled."] = False,
    limit: Annotated[int, Option("--limit", "-n", min=1, help="How many to show.")] = PAGE,
    offset: Annotated[int, Option(min=0, help="How many to skip.")] = 0,
    as_json: Json = False,
) -> None:
    """Filter, search and show a run's traces."""
    from lsk_tui.cli import traces_text
    from lsk_tui.workflows.traces import export as traces_export
    from lsk_tui.workflows.traces import finding

    if as_json and (english or shuffle):
        raise LskError("--json writes traces as they are stored.", "Leave out --english and --shuffle.")
    found = _find(ws, given)
    if as_json:
        contrast = found.both_ways and dict(zip(("questions", "reverse"), found.both_ways, strict=True))
        listed = traces_export.records(found, finding.matches(ws, found, found.ids[offset : offset + limit]))
        write_json({"matching": len(found.ids), "contrast": contrast, "traces": list(listed)})
        return
    page = [row for _, row in finding.read_rows(ws, found, found.rows[offset : offset + limit])]
    if full or prompt or english or shuffle or given.question:
        traces_text.show_whole(ws, found, page, prompt=prompt, english=english, shuffle=shuffle)
    else:
        traces_text.show_list(found, page)
    traces_text.show_summary(found, offset, len(page))


@export.command("traces")
def export_traces(
    ws: Ws,
    given: TraceOptions,
    format: Annotated[
        str | None, "jsonl, csv, parquet or html. Default: by the file's name, or jsonl."
    ] = None,
    output: Target = None,
) -> None:
    """Write a run's traces with their notes. The filters are those of `lsk traces`."""
    from lsk_tui.present.html.rendering import write_traces_page
    from lsk_tui.workflows.traces import export as traces_export

    found = _find(ws, given)
    count = drive(traces_export.export(ws, found, format, output, write_traces_page))
    if output is not None or not count:
        say(f"Wrote {plural(count, 'trace')}{f' to {output}' if output else ''}.")


def _runs(ws: Ws, given: TraceOptions) -> "list[RunRow]":
    """One run or two. As in other commands, --run overrides --model."""
    from lsk_tui.workflows.results.selection import choose_run

    models, ids = given.models or [], given.runs or []
    if max(len(models), len(ids)) > 2 or len(models) > len(ids) > 0:
        raise LskError(
            "Traces are read from one run, or from two side by side.",
            "Give --model twice, or --run twice. `lsk compare` takes any number of models.",
        )
    if ids:
        return [drive(choose_run(ws, given.dataset, None, run_id)) for run_id in ids]
    chosen = [drive(choose_run(ws, given.dataset, model)) for model in models]
    return chosen or [drive(choose_run(ws, given.dataset, None))]


def _find(ws: Ws, given: TraceOptions) -> "Found":
    from lsk_tui.workflows.traces import finding, probes

    if bool(given.right_in) != bool(given.wrong_in):
        raise LskError("--right-in and --wrong-in go together.", "For one language, use -l and --outcome.")
    run, *other = _runs(ws, given)
    as_given = "search question country topic split outcome cut_off wrong_language flagged suspect noted tag"
    typed = finding.TraceFilter(
        languages=finding.languages_in(run, given.languages or ""),
        contrast=(given.right_in, given.wrong_in) if given.right_in and given.wrong_in else None,
        against=other[0].id if other else None,
        **{name: getattr(given, name) for name in as_given.split()},
    )
    wanted = finding.as_stored(ws, run, typed)
    if number := given.cluster:
        clusters = drive(probes.clusters(ws, run, given.clusters, given.clustering))
        if number > len(clusters):
            raise LskError(f"There is no cluster {number}.", f"This run has {len(clusters)}.")
        wanted = replace(wanted, within=clusters[number - 1])
    return finding.find(ws, run, wanted)


@app.command()
def tags(
    ws: Ws,
    dataset: Dataset,
    model: Model = None,
    run: Run = None,
    rename: Annotated[
        tuple[str, str] | None,
        Option(metavar="OLD NEW", help="Rename a tag in this run. If NEW is in use, the two are merged."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Count a run's tagged traces by language, or rename a tag."""
    from lsk_tui.present.trace import tag_sections
    from lsk_tui.workflows.results.selection import choose_run
    from lsk_tui.workflows.traces import annotating

    chosen = drive(choose_run(ws, dataset, model, run))
    if rename:
        say(f"Renamed it on {plural(annotating.rename_tag(ws, chosen.id, *rename), 'trace')}.")
    counts = annotating.tag_counts(ws, chosen.id)
    if as_json:
        write_json(counts)
    elif counts:
        print_sections(tag_sections(counts))
    else:
        say("No trace has a tag yet. Press n on one in the TUI's Traces screen.")


@app.command()
def grade(
    ws: Ws,
    dataset: Dataset,
    model: Model = None,
    run: Run = None,
    question: Annotated[
        str | None, Option("--question", "-q", metavar="ID", help="The question to change.")
    ] = None,
    language: Annotated[
        str | None, Option("--language", "-l", help="Its language, if it was asked in several.")
    ] = None,
    verdict: Annotated[
        Literal["right", "wrong", "graded"] | None,
        Option("--as", help="Your grade. `graded` takes it back."),
    ] = None,
    key: Annotated[
        str | None, "Correct the key in every run: a letter, or answers with | between them."
    ] = None,
    exclude: Annotated[
        bool | None,
        Option("--exclude/--include", help="Leave the question out of every score, or undo that."),
    ] = None,
    judge: Judge = None,
) -> None:
    """Correct a key, exclude a question, overrule a short answer's grade, or grade a run again."""
    from lsk_tui.present import trace as words
    from lsk_tui.workflows import grading
    from lsk_tui.workflows.data.stored import require_dataset
    from lsk_tui.workflows.judge import second_opinion
    from lsk_tui.workflows.results.selection import choose_run
    from lsk_tui.workflows.traces import annotating

    changes_key = key is not None or exclude is not None
    if changes_key + (verdict is not None) != (question is not None) or (language and not verdict):
        raise LskError("--question goes with one change.", "Give it either --as, or --key or --exclude.")
    if question is not None and changes_key:
        found = grading.question_named(ws, require_dataset(ws, dataset), question)
        show(grading.correct(ws, found, key, exclude))
        return
    chosen = drive(choose_run(ws, dataset, model, run))
    annotating.require_short(chosen)
    if question is None:
        show(drive(grading.regrade(ws, chosen)))
        if judge:
            show(drive(second_opinion(ws, chosen, judge)))
        return
    correct = None if verdict == "graded" else verdict == "right"
    trace = annotating.overrule(ws, annotating.trace_of(ws, chosen, question, language), correct)
    show(one_line(f"{trace.question.key} in {trace.language}, {words.said(trace)}: {words.verdict(trace)}"))
