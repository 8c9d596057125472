"""Arguments and options that several commands share."""

import inspect
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer.core import TyperCommand

if TYPE_CHECKING:
    from lsk_tui.workflows.workspace import Workspace

Db = Annotated[Path | None, typer.Option("--db", help="The store. Default: LSK_DB, or ./lsk.db.")]
Dataset = Annotated[str, typer.Argument(metavar="DATASET", help="A name given to `lsk import`.")]
Model = Annotated[
    str | None,
    typer.Option(
        "--model",
        "-m",
        help="A catalogue name, a GGUF path, OWNER/REPO/FILE.gguf on the hub, or imported answers' label.",
    ),
]
Run = Annotated[int | None, typer.Option("--run", help="Read this run instead of the model's main one.")]
Languages = Annotated[
    str | None,
    typer.Option(
        "--languages",
        "-l",
        help="Such as en,de, or all; local is that of a question's place. Default: the paper's 16.",
    ),
]
Limit = Annotated[
    int | None,
    typer.Option("--limit", "-n", min=1, help="Take a seeded sample; a larger one extends a smaller one."),
]
Encoding = Annotated[str | None, typer.Option(help="For text that is not Unicode, such as cp1252.")]
SkipBad = Annotated[bool, typer.Option("--skip-bad", help="Leave out bad rows instead of stopping.")]
Yes = Annotated[bool, typer.Option("--yes", help="Delete without asking.")]
Json = Annotated[bool, typer.Option("--json", help="Write JSON instead of text.")]

HINTS = {
    "--model": "`lsk grid` runs several models, `lsk compare` compares them, and `lsk traces` shows two.",
    "--languages": "Put commas between languages, as in en,de.",
}


class OnceEach(TyperCommand):
    """A command that refuses a second value for an option, where Typer would drop the first in silence."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given: list[Any] = self.make_parser(ctx).parse_args(list(args))[2]
        for it, times in Counter(given).items():
            if times > 1 and it.param_type_name == "option" and not (it.multiple or it.is_flag):
                hint = HINTS.get(it.opts[0], "")
                ctx.fail(f"{it.opts[0]} is given {times} times, and takes one value here. {hint}".strip())
        return super().parse_args(ctx, args)


def refuse_repeats(app: typer.Typer) -> None:
    """Make every command under `app` a `OnceEach`."""
    for command in app.registered_commands:
        command.cls = OnceEach
    for group in app.registered_groups:
        if group.typer_instance:
            refuse_repeats(group.typer_instance)


@dataclass(frozen=True)
class EngineOptions:
    """The options of every command that may load a model. They override `[engine]` in the settings."""

    gpu: Annotated[
        bool | None, typer.Option("--gpu/--cpu", help="Insist on one. Default: a GPU if the build finds any.")
    ] = None
    gpus: Annotated[
        Literal["replicas", "split"] | None,
        typer.Option(help="With several GPUs: a copy on each (default), or one across all."),
    ] = None
    gpu_layers: Annotated[
        int | None, typer.Option(min=0, help="Layers to offload. Default: all that fit.")
    ] = None
    slots: Annotated[int | None, typer.Option(min=1, max=256, help="Replies to generate at once.")] = None
    threads: Annotated[int | None, typer.Option(min=1, help="CPU threads. Default: the usable cores.")] = None
    no_widen: Annotated[
        bool, typer.Option("--no-widen", help="Never run on a BF16 copy of the model, even if it is faster.")
    ] = False

    def given(self) -> dict[str, object]:
        """Those that were given, under their names in the settings."""
        values = asdict(self)
        values["device"] = {True: "gpu", False: "cpu", None: None}[values.pop("gpu")]
        values["widen"] = False if values.pop("no_widen") else None
        return {name: value for name, value in values.items() if value is not None}


DEFAULT_ENGINE = EngineOptions()


def workspace(db: Path | None, engine: EngineOptions = DEFAULT_ENGINE) -> "Workspace":
    """Open the workspace. It is imported only now, so that `--help` loads no database code."""
    from lsk_tui.settings import load_settings
    from lsk_tui.workflows.workspace import Workspace

    settings = load_settings(db)
    return Workspace(
        settings.model_copy(update={"engine": settings.engine.model_copy(update=engine.given())})
    )


def grouped_options(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take dataclasses of options as parameters. Typer is shown their fields instead."""

    def fields(target: Callable[..., object]) -> Iterator[inspect.Parameter]:
        for it in inspect.signature(target).parameters.values():
            yield from fields(it.annotation) if is_group(it) else [it.replace(kind=it.KEYWORD_ONLY)]

    def is_group(parameter: inspect.Parameter) -> bool:
        return is_dataclass(parameter.annotation)

    def call(target: Callable[..., object], values: dict[str, Any]) -> object:
        own = inspect.signature(target).parameters.values()
        return target(
            **{it.name: call(it.annotation, values) if is_group(it) else values[it.name] for it in own}
        )

    @wraps(command)
    def expanded(**values: Any) -> None:
        call(command, values)

    parameters = list(fields(command))
    vars(expanded)["__signature__"] = inspect.Signature(parameters)
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return expanded
