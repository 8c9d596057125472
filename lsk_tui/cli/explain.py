"""Why a model is weaker in a language."""

from typing import Annotated

import typer

from lsk_tui.cli.options import (
    DEFAULT_ENGINE,
    Dataset,
    Db,
    EngineOptions,
    Json,
    Model,
    grouped_options,
    workspace,
)
from lsk_tui.cli.output import drive
from lsk_tui.cli.reports import Html, check_page, present_document
from lsk_tui.cli.run_options import MaxTokens, NoReasoning, Servers
from lsk_tui.cli.runs import resumable
from lsk_tui.cli.translations import Translator

app = typer.Typer()


@app.command()
@grouped_options
def explain(
    dataset: Dataset,
    language: Annotated[str, typer.Option("--language", "-l", help="The language whose gap to explain.")],
    model: Model = None,
    run: Annotated[int | None, typer.Option(help="Ask as this run did, not as the model's main one.")] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, help="The size of the seeded sample.")] = 200,
    max_tokens: MaxTokens = None,
    no_reasoning: NoReasoning = False,
    translator: Translator = None,
    servers: Servers = None,
    as_json: Json = False,
    html: Html = None,
    engine: EngineOptions = DEFAULT_ENGINE,
    db: Db = None,
) -> None:
    """Run controls that show what makes up a language's gap. Running it again resumes."""
    from lsk_tui.present.explanation import advice, document
    from lsk_tui.workflows.run import explain as workflow

    reasoning, served = False if no_reasoning else None, tuple(servers) if servers else None
    inquiry = workflow.Inquiry(
        dataset, language, model, run, limit, max_tokens, reasoning, translator, served
    )
    with workspace(db, engine) as ws, resumable():
        check_page(html)
        found = drive(workflow.explain(ws, inquiry))
    said = advice(found)
    record = found.to_json() | {"advice": said.lead + said.text}
    present_document(document(found), record if as_json else None, html)
