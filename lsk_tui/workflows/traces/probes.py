"""Closer looks at traces: the clusters that they fall in, a translation into English, and a second try."""

import random
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from lsk_tui.errors import LskError
from lsk_tui.events import Job
from lsk_tui.inference.prompting import arranged, read
from lsk_tui.inference.requests import complete
from lsk_tui.languages.listing import refers_to_choices
from lsk_tui.records import ENGLISH, LETTERS, Wording, shown_letter
from lsk_tui.store import runs
from lsk_tui.store.tables import RunRow
from lsk_tui.store.trace_filter import QuestionSet
from lsk_tui.store.traces import Trace
from lsk_tui.workflows.engines import open_engine
from lsk_tui.workflows.spec import prompter_for, spec_of
from lsk_tui.workflows.traces.loops import folded
from lsk_tui.workflows.workspace import Workspace

if TYPE_CHECKING:
    from lsk_tui.analysis.routing.results import Clustering
    from lsk_tui.translation.pipeline import Translated


def clusters(
    ws: Workspace, run: RunRow, count: int | None = None, clustering: "Clustering" = "kmeans"
) -> Job[list[QuestionSet]]:
    """The clusters of the run's report in its order, each with its training and held-out questions."""
    from lsk_tui.analysis.routing.results import ReportOptions
    from lsk_tui.workflows.results.report import build_report

    options = ReportOptions(clusters=count, clustering=clustering, experiments=False)
    report = yield from build_report(ws, run, options)
    return [
        QuestionSet(f"cluster {row.number}: {row.theme.label}", frozenset(row.question_ids))
        for row in report.clusters
    ]


def in_english(ws: Workspace, traces: Sequence[Trace]) -> Job["dict[int, dict[str, Translated]]"]:
    """By answer id, machine translations of the passages that are not in English."""
    from lsk_tui.workflows.translate.translators import translate_wording

    found: dict[int, dict[str, Translated]] = {trace.answer.id: {} for trace in traces}
    for trace in traces:
        for kind, (wording, language) in foreign_parts(trace).items():
            found[trace.answer.id][kind] = yield from translate_wording(ws, wording, language, ENGLISH)
    return found


def foreign_parts(trace: Trace) -> dict[str, tuple[Wording, str]]:
    """The parts that are not in English, each with the language that it is really in."""
    found = {}
    if trace.asked and trace.language != ENGLISH:
        found["Question"] = replace(trace.asked, accepted=()), trace.language
    if trace.answer.stated and trace.language != ENGLISH:
        found["Answer"] = Wording(trace.answer.stated), trace.language
    language = trace.answer.written_in or trace.reply_language
    if trace.thinking and language != ENGLISH:
        found["Thinking"] = Wording(folded(trace.thinking)), language
    if trace.reasoning.strip() and language != ENGLISH:
        found["Reasoning"] = Wording(folded(trace.opener + trace.reasoning).strip()), language
    return found


@dataclass(frozen=True)
class Reasked:
    """A second try. `letter` and `key` are those of the shuffled `wording`, and `original` the run's."""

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


class NotShuffledError(LskError):
    """Shuffling makes no sense for this trace, though it may for others of its run."""


def shuffled(ws: Workspace, trace: Trace, attempt: int = 0) -> Job[Reasked]:
    """Ask again with every choice under another letter. The reply is stored nowhere."""
    run = runs.get(ws.store, trace.answer.run_id)
    if run.source == "imported":
        raise LskError("These answers were recorded elsewhere, so their model cannot be asked again.")
    if trace.answer.missing or trace.asked is None:
        raise LskError("This question was never asked in this language, so it cannot be asked again.")
    if trace.short:
        raise NotShuffledError("A short question has no choices to shuffle.")
    if trace.by_text:
        raise NotShuffledError("The model saw no list of choices, so their order played no part.")
    if refers_to_choices(trace.original, trace.source):
        raise NotShuffledError(
            "Its choices refer to each other's letters or places, so they keep their order."
        )
    shown, language = arranged(trace.asked, trace.answer.layout), trace.language
    key = shown_letter(trace.question.answer, trace.answer.layout) or ""
    spec, layout = spec_of(run), shuffled_layout(shown.letters, f"{trace.question.key} {attempt}")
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
