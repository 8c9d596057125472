"""The `lsk` command."""

import atexit
import gc
import os
import signal
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from lsk_tui.cli import ask, assets, compare, data, reports, runs, traces, translations
from lsk_tui.cli.commands import export
from lsk_tui.cli.options import Db, StoreOptions
from lsk_tui.cli.output import say, show
from lsk_tui.errors import NOT_UTF8, LskError

JOBS = {
    "Study a model": ("demo", "import", "run", "report", "explain", "compare", "grid"),
    "Read and correct its answers": ("traces", "grade", "tags", "import-answers", "export"),
    "Ask your own questions": ("ask", "chat"),
    "Translate": ("translate", "translations", "import-corrections"),
    "Do one step of a run": ("answer", "map", "import-map"),
    "See what is stored": ("datasets", "runs", "maps", "models"),
    "Set up a machine": (),  # all the rest
}


class ByJob(TyperGroup):
    """The `lsk` command, whose help lists the commands under the job that they serve."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        rest = dict(self.commands)
        for job, names in JOBS.items():
            commands = {name: rest.pop(name) for name in names or list(rest)}
            with formatter.section(job):
                formatter.write_dl(
                    [(name.ljust(18), it.get_short_help_str(200)) for name, it in commands.items()]
                )


app = typer.Typer(
    cls=ByJob,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for group in (runs, ask, data, translations, reports, compare, traces, assets):
    app.add_typer(group.app)
app.add_typer(export, name="export")


@app.callback(invoke_without_command=True)
def root(
    context: typer.Context,
    db: Db = None,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Find the languages in which a model is weaker and why, and check that a new version hurt none.

    With no command, it opens the terminal UI. To begin, try `lsk demo`.
    """
    if db is not None:
        os.environ["LSK_DB"] = str(db)
    if version:
        from importlib import metadata

        show(f"lsk {metadata.version('lsk-tui')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        from lsk_tui.tui.app import run

        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            raise LskError("The terminal UI needs a terminal.", "`lsk --help` lists the commands.")
        with StoreOptions(db).workspace() as ws:
            run(ws)


def main() -> None:
    # Looking for cycles among the libraries' many objects would take a fifth of a short command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a scheduler's stop is a Ctrl-C
    try:
        app(prog_name="lsk")
    except (LskError, OSError, UnicodeError) as error:
        say(f"Error: {LskError(*NOT_UTF8) if isinstance(error, UnicodeError) else error}", "red")
        sys.exit(1)
