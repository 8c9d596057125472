"""The options that `lsk run` shares with `lsk answer`, `ask` and `chat`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from lsk_tui.cli.options import DEFAULT_ENGINE, Dataset, Db, EngineOptions, Languages, Limit, Model
from lsk_tui.cli.output import drive
from lsk_tui.cli.translations import Judge, Translator
from lsk_tui.errors import LskError

if TYPE_CHECKING:
    from lsk_tui.workflows.spec import RunSpec
    from lsk_tui.workflows.workspace import Workspace


MaxTokens = Annotated[
    int | None,
    typer.Option(min=1, help="A flat cap on each reply. Default: 512 for English, scaled by language."),
]
NoReasoning = Annotated[bool, typer.Option("--no-reasoning", help="Ask for the answer alone.")]
Thinking = Annotated[bool, typer.Option("--thinking", help="Reason in the model's own thinking block.")]
Servers = Annotated[
    list[str] | None,
    typer.Option("--server", metavar="URL", help="Use this OpenAI-compatible server; repeat for several."),
]


@dataclass(frozen=True)
class RunOptions:
    dataset: Dataset
    model: Model = None
    like: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL|RUN", help="Ask that run's questions, in its wordings and under its conditions."
        ),
    ] = None
    languages: Languages = None
    limit: Limit = None
    max_tokens: MaxTokens = None
    no_reasoning: NoReasoning = False
    scoring: Annotated[
        Literal["auto", "letter", "text"],
        typer.Option(help="Read a choice by its letter, by its text, or as a short pilot finds better."),
    ] = "auto"
    thinking: Thinking = False
    reason_in: Annotated[
        str | None,
        typer.Option(metavar="CODE", help="Instruct and reason in this language, whatever is asked."),
    ] = None
    time: Annotated[
        str | None, typer.Option(metavar="30m", help="Stop after about this long, with complete rows.")
    ] = None
    adaptive: Annotated[
        bool, typer.Option("--adaptive", help="Ask only the cells that can change the map or the verdict.")
    ] = False
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only estimate the work and the time, and list what is missing.")
    ] = False
    translator: Translator = None
    judge: Judge = None
    protocol: Annotated[
        Literal["lsk", "paper"],
        typer.Option(help="`paper` asks for JSON, with no opener and a flat 512 tokens."),
    ] = "lsk"
    llm_selected: Annotated[
        bool, typer.Option("--llm-selected", help="Also ask the model to pick a language for each question.")
    ] = False
    servers: Servers = None
    engine: EngineOptions = DEFAULT_ENGINE
    db: Db = None

    def spec(self, ws: "Workspace") -> "RunSpec":
        from lsk_tui.workflows.engines import model_name
        from lsk_tui.workflows.results.selection import asked_like
        from lsk_tui.workflows.spec import RunSpec, languages_for, parse_duration

        if self.like and (self.languages or self.translator):
            raise LskError(
                "--like takes the other run's languages and translations.", "Leave those options out."
            )
        spec = RunSpec(
            dataset=self.dataset,
            model=model_name(ws, self.model),
            languages=languages_for(ws, self.languages, self.dataset),
            limit=self.limit,
            max_tokens=self.max_tokens,
            reasoning=not self.no_reasoning,
            protocol=self.protocol,
            scoring=self.scoring,
            thinking=self.thinking,
            reason_in=self.reason_in,
            translator=self.translator or ws.settings.translator,
            judge=self.judge,
            llm_selected=self.llm_selected,
            adaptive=self.adaptive,
            servers=tuple(self.servers or ()),
            seconds=None if self.time is None else parse_duration(self.time),
        )
        return drive(asked_like(ws, spec, self.like)) if self.like else spec
