"""Closer looks at traces: the clusters that they fall in, a translation into English, and a second try.

Each imports its workflow when it runs, so that merely listing traces loads none of them.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from lsk_tui.errors import LskError
from lsk_tui.events import Job
from lsk_tui.records import ENGLISH, Wording, shown_letter
from lsk_tui.store import runs
from lsk_tui.store.tables import RunRow
from lsk_tui.store.trace_filter import QuestionSet
from lsk_tui.store.traces import Trace
from lsk_tui.workflows.traces.loops import folded
from lsk_tui.workflows.workspace import Workspace

if TYPE_CHECKING:
    from lsk_tui.analysis.routing.results import Clustering
    from lsk_tui.translation.pipeline import Translated
    from lsk_tui.workflows.traces.reask import Reasked


class NotShuffledError(LskError):
    """Shuffling makes no sense for this trace, though it may for others of its run."""


def clusters(
    ws: Workspace, run: RunRow, count: int | None = None, clustering: "Clustering" = "kmeans"
) -> Job[list[QuestionSet]]:
    """The clusters of the run's report in its order, each with its training and held-out questions."""
    from lsk_tui.workflows.results.report import ReportOptions, build_report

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


def shuffled(ws: Workspace, trace: Trace, attempt: int = 0) -> Job["Reasked"]:
    """Ask again with every choice under another letter. The run is unchanged."""
    from lsk_tui.inference.layout import arranged
    from lsk_tui.languages.listing import refers_to_choices
    from lsk_tui.workflows.traces.reask import reask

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
    shown, key = (
        arranged(trace.asked, trace.answer.layout),
        shown_letter(trace.question.answer, trace.answer.layout),
    )
    assert key
    return (yield from reask(ws, run, trace.language, shown, key, f"{trace.question.key} {attempt}"))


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
