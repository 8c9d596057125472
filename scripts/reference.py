"""Writes the reference pages that come from the code: `make docs`. A test checks that they are current."""

import inspect
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Any

import typer.main
from sqlmodel import SQLModel

from lsk_tui.cli.app import app
from lsk_tui.store import tables

DOCS = Path(__file__).resolve().parent.parent / "docs"
MARK = "<!-- `make docs` writes the rest of this page. -->\n"


def commands(command: Any, name: str) -> Iterator[str]:
    arguments = [it.metavar or it.name.upper() for it in command.params if it.param_type_name == "argument"]
    yield f"## `{' '.join([name, *arguments])}`\n\n{inspect.cleandoc(command.help or '')}\n"
    rows = [
        f"| `{_spelling(it)}` | {(it.help or '').replace('|', '/')} |"
        for it in command.params
        if it.help and (it.name != "db" or name == "lsk")
    ]
    if rows:
        yield "\n".join(["| option | meaning |", "|---|---|", *rows, ""])
    for child, subcommand in getattr(command, "commands", {}).items():
        yield from commands(subcommand, f"{name} {child}")


def _spelling(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return str(parameter.metavar or parameter.name.upper())
    kind = parameter.type_descriptor.annotation
    choices = "/".join(kind) if isinstance(kind, type) and issubclass(kind, StrEnum) else ""
    return f"{', '.join([*parameter.opts, *parameter.secondary_opts])} {choices}".strip()


def schema() -> Iterator[str]:
    for model in vars(tables).values():
        if inspect.isclass(model) and issubclass(model, SQLModel) and hasattr(model, "__table__"):
            table = SQLModel.metadata.tables[str(model.__tablename__)]
            columns = (
                f"`{column.name}`"
                + "".join(f" (of `{key.column.table.name}`)" for key in column.foreign_keys)
                + (" (JSON)" if str(column.type) == "JSON" else "")
                for column in table.columns
            )
            yield f"### `{table.name}`\n\n{inspect.getdoc(model)}\n\nColumns: {', '.join(columns)}.\n"


def pages() -> dict[Path, str]:
    generated = {"commands.md": commands(typer.main.get_command(app), "lsk"), "store.md": schema()}
    return {
        DOCS / name: "\n".join(
            [(DOCS / name).read_text(encoding="utf-8").partition(MARK)[0] + MARK, *sections]
        )
        for name, sections in generated.items()
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
