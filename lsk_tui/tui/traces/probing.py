"""Translating the open traces back, and asking one again. The results are kept while the screen lives."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from lsk_tui.languages.registry import name_of
from lsk_tui.present import trace as words
from lsk_tui.present.trace import Passage
from lsk_tui.tui.widgets.main_screen import JobStatus
from lsk_tui.workflows.traces import probes
from lsk_tui.workflows.traces.finding import Trace

if TYPE_CHECKING:
    from lsk_tui.translation.pipeline import Translated
    from lsk_tui.workflows.traces.reask import Reasked


class Probing:
    """The translations and second tries of the traces that were looked into."""

    def __init__(self, status: JobStatus) -> None:
        self._ws, self._status = status.workspace, status
        self._attempts: Counter[int] = Counter()
        self._english: dict[int, dict[str, Translated]] = {}
        self._shuffled: dict[int, list[Passage]] = {}

    def passages(self, trace: Trace) -> list[Passage]:
        own = words.passages(trace, prompt=True, english=self._english.get(trace.answer.id))
        return [*self._shuffled.get(trace.answer.id, ()), *own]

    def flip_english(self, traces: Sequence[Trace], then: Callable[[], object]) -> None:
        """Translate those that are not yet translated, or else go back to the originals."""

        def translated(found: "dict[int, dict[str, Translated]]") -> None:
            self._english |= found
            then()

        if lacking := [trace for trace in traces if trace.answer.id not in self._english]:
            self._status.follow(probes.in_english(self._ws, lacking), "Translating… (esc stops)", translated)
            return
        for trace in traces:
            del self._english[trace.answer.id]
        then()

    def shuffle(self, trace: Trace, then: Callable[[], object]) -> None:
        attempt = self._attempts[trace.answer.id]

        def answered(again: "Reasked") -> None:
            self._shuffled[trace.answer.id] = words.second_try(trace, again, attempt)
            self._attempts[trace.answer.id] += 1
            then()

        job = probes.shuffled(self._ws, trace, attempt)
        self._status.follow(job, f"Asking again in {name_of(trace.language)}… (esc stops)", answered)
