"""Find the language in which a local model answers best, and ask it that way. Start with `open`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lsk_tui.api import (
        AnswerMatrix,
        Changes,
        DatasetOverview,
        Explanation,
        Findings,
        LskError,
        MapRecord,
        Progress,
        Project,
        Question,
        Report,
        Route,
        Run,
        RunRecord,
        Turn,
        Wording,
        open,
    )
else:

    def __getattr__(name: str) -> object:
        """Loads the API on first use, since every `lsk` command imports this package."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("lsk_tui.api"), name)

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "AnswerMatrix",
    "Changes",
    "DatasetOverview",
    "Explanation",
    "Findings",
    "LskError",
    "MapRecord",
    "Progress",
    "Project",
    "Question",
    "Report",
    "Route",
    "Run",
    "RunRecord",
    "Turn",
    "Wording",
    "open",
]
