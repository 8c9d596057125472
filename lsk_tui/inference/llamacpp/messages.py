"""What the engine and its worker process say to each other, besides `Delta`, `Completion` and `Note`."""

from dataclasses import dataclass
from pathlib import Path

from lsk_tui.inference.llamacpp.placement import Footprint, Placement
from lsk_tui.inference.requests import Request
from lsk_tui.inference.templates import Prompt


@dataclass(frozen=True)
class Open:
    """Read the vocabulary and answer with a `ModelInfo`. Weights are loaded by the first `Task`.

    When `conversing` they are loaded at once, and each reply's tokens stay cached for the next prompt.
    """

    path: Path
    weights: int
    conversing: bool = False


@dataclass(frozen=True)
class ModelInfo:
    template: str | None
    bos: str
    eos: str
    adds_bos: bool
    trained_context: int
    footprint: Footprint
    parameters: int


@dataclass(frozen=True)
class Place:
    """Where the model is to run."""

    placement: Placement
    context: int
    needs_gpu: bool = False


@dataclass(frozen=True)
class UseCopy:
    """Load this copy in the model's place, and send the message back. It follows the model's `Place`."""

    copy: Path
    placement: Placement


@dataclass(frozen=True)
class Widen:
    """Write a BF16 copy unless it is there, and answer with how many times as fast it is: a float."""

    copy: Path
    placement: Placement


@dataclass(frozen=True)
class Count:
    """Count the tokens of these texts, and answer with a list."""

    texts: tuple[str, ...]


@dataclass(frozen=True)
class Task:
    request: Request
    prompt: Prompt


@dataclass(frozen=True)
class Last:
    """No more tasks follow for now, so the worker need not wait to fill its slots."""


@dataclass(frozen=True)
class Drop:
    """Forget every task. The worker sends it back, and nothing of those tasks follows."""
