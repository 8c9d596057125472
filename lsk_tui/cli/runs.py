"""Answering questions, and the runs that result."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option, confirm

from lsk_tui.cli import options
from lsk_tui.cli.commands import Commands
from lsk_tui.cli.options import EngineWs, Ws
from lsk_tui.cli.output import drive, print_document, print_table, resumable, say, show, write_json
from lsk_tui.cli.presenting import ReportOutput, RoutingOptions

if TYPE_CHECKING:
    from lsk_tui.workflows.spec import RunSpec

app = Commands()


@dataclass(frozen=True)
class RunOptions:
    dataset: options.Dataset
    model: options.Model = None
    like: Annotated[
        str | None,
        Option(
            metavar="MODEL|RUN", help="Ask that run's questions, in its wordings and under its conditions."
        ),
    ] = None
    languages: options.Languages = None
    limit: options.Limit = None
    max_tokens: options.MaxTokens = None
    no_reasoning: options.NoReasoning = False
    scoring: Annotated[
        Literal["auto", "letter", "text"],
        "Read a choice by its letter, by its text, or as a short pilot finds better.",
    ] = "auto"
    thinking: options.Thinking = False
    reason_in: Annotated[
        str | None,
        Option(metavar="CODE", help="Instruct and reason in this language, whatever is asked."),
    ] = None
    time: Annotated[
        str | None, Option(metavar="30m", help="Stop after about this long, with complete rows.")
    ] = None
    adaptive: Annotated[bool, "Ask only the cells that can change the map or the verdict."] = False
    dry_run: Annotated[bool, "Only estimate the work and the time, and list what is missing."] = False
    translator: options.Translator = None
    judge: options.Judge = None
    protocol: Annotated[
        Literal["lsk", "paper"], "`paper` asks for JSON, with no opener and a flat 512 tokens."
    ] = "lsk"
    llm_selected: Annotated[bool, "Also ask the model to pick a language for each question."] = False
    servers: options.Servers = None

    def spec(self, ws: Ws) -> "RunSpec":
        from lsk_tui.workflows.results.selection import requested
        from lsk_tui.workflows.spec import parse_duration

        seconds = None if self.time is None else parse_duration(self.time)
        given = {"reasoning": not self.no_reasoning, "seconds": seconds, "servers": self.servers or ()}
        return drive(requested(ws, vars(self) | given, self.like))


@app.command()
def demo(
    ws: EngineWs,
    model: options.Model = None,
    languages: Annotated[str | None, Option("--languages", "-l", help="Default: en,de,es,ja.")] = None,
    time: Annotated[str, Option(metavar="2m", help="The longest time to answer for.")] = "135s",
) -> None:
    """Ask a small model the built-in questions in four languages, and show where it is weaker."""
    from lsk_tui.present.report import document
    from lsk_tui.present.trace import contrast
    from lsk_tui.workflows.run import study as workflow
    from lsk_tui.workflows.spec import languages_for, parse_duration

    with resumable():
        codes = languages_for(ws, languages) if languages else workflow.LANGUAGES
        result = drive(workflow.demo(ws, model, codes, parse_duration(time)))
        show("")
        print_document(document(result.report, details=False, whole_story=False))
    if result.example:
        show(f"\n{contrast(result.example)}")
    say("\n`lsk` opens the terminal UI, and `lsk import FILE --name NAME` adds your own questions.", "dim")


@app.command()
def run(ws: EngineWs, given: RunOptions, routing: RoutingOptions, output: ReportOutput) -> None:
    """Translate, answer, map and report. Running it again resumes."""
    from lsk_tui.workflows.results.selection import embedder_for
    from lsk_tui.workflows.run.study import answer_and_map

    with resumable():
        spec = given.spec(ws)
        if given.dry_run:
            _print_estimate(ws, spec, embedder_for(ws, spec, routing.embedder), output.as_json)
            return
        wanted = routing.report_options()
        done = drive(answer_and_map(ws, spec, wanted))
        output.report(ws, done, wanted)


@app.command()
def answer(ws: EngineWs, given: RunOptions) -> None:
    """Ask each question in each language and store the traces. Running it again resumes."""
    from lsk_tui.languages.registry import name_of
    from lsk_tui.workflows.results import soundness
    from lsk_tui.workflows.run import answering as workflow
    from lsk_tui.workflows.run.managing import detail

    with resumable():
        spec = given.spec(ws)
        if given.dry_run:
            _print_estimate(ws, spec, None, as_json=False)
            return
        done = drive(workflow.answer(ws, spec))
        tallies, faults = detail(ws, done).tallies, soundness.unsound(ws, done)
    for code, shares in faults.items():
        show(soundness.describe(code, shares), "yellow")
    show(f"Run {done.id}: {done.describe()}")
    rows = []
    for code, it in tallies.items():
        right = "-" if it.accuracy is None else f"{it.accuracy:.1%}"
        rows.append((name_of(code), f"{it.cells - it.missing:,}", f"{it.missing:,}", right))
    print_table(("language", ">answers", ">missing", ">right"), rows)
    if any(it.chosen for it in tallies.values()):
        say("The shares are of the questions that were asked in every language.", "dim")


@app.command("runs")
def list_runs(
    ws: Ws,
    as_json: options.Json = False,
    delete: Annotated[
        int | None, Option(metavar="RUN", help="Delete this run with its answers, notes and map.")
    ] = None,
    yes: options.Yes = False,
) -> None:
    """List runs, with --json how each was made."""
    from lsk_tui.workflows.run import managing

    if delete is not None:
        if not yes:
            confirm(f"Delete run {delete} with its answers, notes and map?", abort=True, err=True)
        managing.delete(ws, delete)
        say(f"Deleted run {delete}.")
        return
    found = managing.list_runs(ws)
    if as_json:
        write_json([asdict(it) for it in found])
    elif found:
        rows = [
            (str(it.id), it.dataset, it.describe(), f"{it.answers:,}/{it.total:,}", it.status) for it in found
        ]
        print_table((">run", "dataset", "what", ">answers", "state"), rows)
    else:
        say("There are no runs yet. `lsk demo` or `lsk run` makes one.")


def _print_estimate(ws: Ws, spec: "RunSpec", embedder: str | None, as_json: bool) -> None:
    from lsk_tui.present.readiness import lack_lines, work_lines
    from lsk_tui.workflows.run.estimate import estimate

    result = drive(estimate(ws, spec, embedder))
    if as_json:
        write_json(vars(result))
    else:
        show("\n".join([*work_lines(result), *lack_lines(result.missing, result.problems)]))
