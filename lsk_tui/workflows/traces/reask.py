"""Asking a stored question again with its choices shuffled, to tell knowledge from a lucky letter."""

import random
from contextlib import closing
from dataclasses import dataclass

from lsk_tui.errors import LskError
from lsk_tui.events import Job
from lsk_tui.inference.layout import arranged
from lsk_tui.inference.prompting import read
from lsk_tui.inference.requests import complete
from lsk_tui.records import LETTERS, Wording, shown_letter
from lsk_tui.store.tables import RunRow
from lsk_tui.workflows.engines import open_engine
from lsk_tui.workflows.spec import prompter_for, spec_of
from lsk_tui.workflows.workspace import Workspace


@dataclass(frozen=True)
class Reasked:
    """`letter` and `key` refer to the shuffled `wording`; `original` is the pick's letter in the run."""

    wording: Wording
    key: str
    letter: str | None
    original: str | None
    probability: float | None
    text: str

    @property
    def correct(self) -> bool:
        return self.letter == self.key


def shuffled_layout(letters: str, seed: str) -> str:
    """An order in which no choice keeps its letter."""
    generator = random.Random(seed)
    while True:
        layout = "".join(generator.sample(letters, len(letters)))
        if all(new != old for new, old in zip(layout, letters, strict=True)):
            return layout


def reask(ws: Workspace, run: RunRow, language: str, shown: Wording, key: str, seed: str) -> Job[Reasked]:
    """Asked as a run would ask it today, and stored nowhere. `shown` and `key` are as the model saw them."""
    spec = spec_of(run).model_copy(update={"languages": (language,)})
    layout = shuffled_layout(shown.letters, seed)
    one_slot = ws.settings.engine.model_copy(update={"slots": 1})
    with closing((yield from open_engine(ws, spec.model, spec.servers, one_slot))) as engine:
        if run.model_id not in (engine.identity, engine.name):
            raise LskError(f"{spec.model} is no longer the model that answered run {run.id}.")
        request = (yield from prompter_for(engine, spec, run.languages)).request(0, language, shown, layout)
        (reply,) = yield from complete(engine, [request])
    if reply.finish == "too-long":
        raise LskError("The question does not fit the model's context.")
    reading = read(reply.text, reply.probabilities, shown, language, layout)
    new_key, letter = LETTERS[layout.index(key)], shown_letter(reading.letter, layout)
    text = request.opener + reply.text if reply.text else ""
    return Reasked(arranged(shown, layout), new_key, letter, reading.letter, reading.probability, text)
