"""How a function becomes a command, with groups of options and an open workspace as its parameters."""

import inspect
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import is_dataclass
from functools import wraps
from typing import Annotated, Any, get_args

from typer import Option, Typer
from typer.core import TyperCommand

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


class Commands(Typer):
    """Commands whose parameters may be dataclasses of options. Typer is shown their fields instead.

    A parameter `ws: Annotated[Workspace, options]` gets the workspace that those options open.
    An option that needs only its help is written `Annotated[bool, "The help."]`.
    """

    def command(self, name: str | None = None, **settings: Any) -> Callable[[Any], Any]:
        register = super().command(name, cls=OnceEach, **settings)
        return lambda function: register(_expanded(function))


export = Commands(help="Write questions, traces, translations or a map to a file.", no_args_is_help=True)


def _expanded(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def expanded(**values: Any) -> None:
        with ExitStack() as stack:
            _call(command, values, stack)

    parameters = list(_fields(command))
    vars(expanded)["__signature__"] = inspect.Signature(parameters)
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return expanded


def _group(parameter: inspect.Parameter) -> Any:
    """The dataclass of options that a parameter stands for, if any."""
    return next(filter(is_dataclass, [parameter.annotation, *get_args(parameter.annotation)]), None)


def _fields(target: Callable[..., object]) -> Iterator[inspect.Parameter]:
    """The options of a command or a group. Those of the workspace come last."""
    parameters = inspect.signature(target).parameters.values()
    for parameter in sorted(parameters, key=lambda it: it.name == "ws"):
        if group := _group(parameter):
            yield from _fields(group)
        else:
            yield _for_typer(parameter)


def _for_typer(parameter: inspect.Parameter) -> inspect.Parameter:
    """The parameter with any bare help as an option. It is named, or Typer would give a flag a --no- form."""
    kind, about = get_args(parameter.annotation)
    if isinstance(about, str):
        about = Option("--" + parameter.name.replace("_", "-"), help=about)
    return parameter.replace(kind=parameter.KEYWORD_ONLY, annotation=Annotated[kind, about])


def _call(target: Callable[..., Any], values: dict[str, Any], stack: ExitStack) -> Any:
    """Call a command or make a group from Typer's values. `ws` is opened, and closes with the `stack`."""
    given = {}
    for name, it in inspect.signature(target).parameters.items():
        value = _call(group, values, stack) if (group := _group(it)) else values[name]
        given[name] = stack.enter_context(value.workspace()) if name == "ws" else value
    return target(**given)
