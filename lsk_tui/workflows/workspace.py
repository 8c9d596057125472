"""What every workflow works in: the settings and the store."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from lsk_tui.languages import registry
from lsk_tui.settings import Settings, load_settings

if TYPE_CHECKING:
    from lsk_tui.store.database import Store
    from lsk_tui.store.tables import RunRow


class Workspace:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        registry.use_folder(registry.own_folder(settings.db))

    @classmethod
    def open(cls, db: Path | None = None, **engine: object) -> Self:
        return cls(load_settings(db, **engine))

    @cached_property
    def store(self) -> "Store":
        """Opened on first use, so a command that needs none neither creates one nor loads SQLAlchemy."""
        from lsk_tui.store.database import Store

        return Store(self.settings.db)

    def embedder_of(self, run: "RunRow") -> str:
        """The embedder for a run: the usual one, unless the run chose its cells by another."""
        return run.sample.embedder or self.settings.embedder_for(run.source_language)

    def dataset_names(self) -> list[str]:
        from lsk_tui.store import questions

        return [dataset.name for dataset, _ in questions.datasets(self.store)]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if "store" in self.__dict__:
            self.store.close()
