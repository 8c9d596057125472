"""Find the languages in which a model is weaker, and ask it in those that it knows. Start with `open`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lsk_tui.api import *  # noqa: F403 - its `__all__` is the API
else:

    def __getattr__(name: str) -> object:
        """Load the API on first use, since every `lsk` command imports this package."""
        if name[:1].isupper() or name in ("open", "__all__"):
            return getattr(import_module("lsk_tui.api"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __getattr__("__all__")
