"""The models that `lsk` knows by name."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from lsk_tui.settings import Strict

Family = Literal["smollm2", "granite"]


class CatalogueModel(Strict):
    """A model's source. With `convert`, the repository holds safetensors and `file` is written here.

    `other_file` is a second name that the same weights commonly have, and is found in the models folder too.
    """

    name: str
    repo: str
    file: str
    gigabytes: float
    licence: str
    other_file: str | None = None
    paper: bool = False
    checked: bool = False
    convert: Family | None = None


class Prompts(Strict):
    """A model's own way of being asked to translate `{text}` from `{source}` into `{target}`.

    `choice` is for a short choice, and may name its `{question}`.
    """

    text: str
    choice: str = ""


@cache
def entries() -> dict[str, CatalogueModel]:
    models = {name: values for name, values in _table().items() if name != "prompts"}
    return {name: CatalogueModel(name=name, **values) for name, values in models.items()}


def prompts_for(model: str) -> Prompts | None:
    """A model's own prompts. They are found by a part of its name, and so also serve its other sizes."""
    return next((Prompts(**it) for part, it in _table()["prompts"].items() if part in model.lower()), None)


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("catalogue.toml").read_text(encoding="utf-8"))
