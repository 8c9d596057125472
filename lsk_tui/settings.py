"""Lasting settings: `lsk.toml` in the current folder, overridden by the environment and by options."""

import os
import tomllib
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from lsk_tui.errors import LskError
from lsk_tui.records import ENGLISH

SETTINGS_FILE = Path("lsk.toml")
ENVIRONMENT = {"db": "LSK_DB", "models": "LSK_MODELS", "offline": "LSK_OFFLINE"}

M = TypeVar("M", bound=BaseModel)

ENGLISH_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class Strict(BaseModel):
    """A frozen record that refuses unknown keys, so that a typing error is not silently ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    def but(self, **changes: object) -> Self:
        """A copy with some fields changed."""
        return self.model_copy(update=changes)


class EngineSettings(Strict):
    """How llama.cpp uses the machine. What is unset is chosen from its cores and free memory."""

    device: Literal["auto", "cpu", "gpu"] = "auto"
    gpus: Literal["replicas", "split"] = "replicas"
    gpu_layers: int | None = Field(default=None, ge=0)
    slots: int | None = Field(default=None, ge=1, le=256)
    threads: int | None = Field(default=None, ge=1)
    widen: bool = True
    context: int = Field(default=8192, ge=64)


class Settings(Strict):
    db: Path = Path("lsk.db")
    models: Path = Path("models")
    offline: bool = False
    model: str | None = None
    languages: tuple[str, ...] | None = None
    translator: str = "auto"
    embedder: str = ENGLISH_EMBEDDER
    clusters: int = Field(default=12, ge=1)
    theme: Literal["dark", "light"] = "dark"
    argos_index: str | None = None
    openai_base_url: str | None = None
    openai_concurrency: int = Field(default=8, ge=1)
    server_concurrency: int | None = Field(default=None, ge=1)
    engine: EngineSettings = EngineSettings()

    @field_validator("db", "models")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().absolute()

    def embedder_for(self, language: str) -> str:
        """The embedder for questions in this language. The default one reads only English."""
        unfit = language != ENGLISH and self.embedder == ENGLISH_EMBEDDER
        return MULTILINGUAL_EMBEDDER if unfit else self.embedder

    def require_online(self, needed: str, remedy: str) -> None:
        """Call before any connection that the user did not name a server for."""
        if self.offline:
            raise LskError(f"{needed} needs a connection, and LSK_OFFLINE forbids it.", remedy)


def load_settings(db: Path | None = None, **engine: object) -> Settings:
    values: dict[str, Any] = {"db": "lsk.db", "models": "models"}
    if SETTINGS_FILE.exists():
        values |= read_toml(SETTINGS_FILE)
    values |= {key: os.environ[name] for key, name in ENVIRONMENT.items() if os.environ.get(name)}
    if db is not None:
        values["db"] = db
    settings = validated(Settings, values, f"{SETTINGS_FILE} or the environment")
    return settings.but(engine=settings.engine.but(**engine))


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise LskError(f"Cannot read {path}: {error}.", "It must be a TOML file in UTF-8.") from error


def validated(model: type[M], values: object, origin: str) -> M:
    """Build a record from users' values, naming each key that is wrong."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = [
            f"`{'.'.join(map(str, item['loc']))}`: "
            + ("no such setting" if item["type"] == "extra_forbidden" else item["msg"].lower())
            for item in error.errors()
        ]
        raise LskError(f"Bad value in {origin}: {'; '.join(problems)}.") from error
