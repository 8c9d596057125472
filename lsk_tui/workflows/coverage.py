"""Which cells a run is meant to have: some languages everywhere, and with `local` that of each place."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from lsk_tui.analysis.matrix import NEARLY_ALL
from lsk_tui.conditions import RunProgress, Sample
from lsk_tui.languages import countries, registry
from lsk_tui.languages.places import place_of
from lsk_tui.records import LOCAL
from lsk_tui.store import answers, questions
from lsk_tui.store.tables import DatasetRow, RunRow
from lsk_tui.workflows.workspace import Workspace


@dataclass(frozen=True)
class Coverage:
    """The languages in which each question is asked. `local` adds one language, by question id.

    `unplaced` questions have no known place, and `unserved` ones a language with no file and no wording.
    `ready_made` are the local languages that need no translator. A question that has `chosen` languages
    gets those in place of the ones asked `everywhere`.
    """

    everywhere: tuple[str, ...]
    local: Mapping[int, str] = field(default_factory=dict)
    unplaced: frozenset[int] = frozenset()
    unserved: Mapping[int, str] = field(default_factory=dict)
    ready_made: frozenset[str] = frozenset()
    chosen: Mapping[int, tuple[str, ...]] = field(default_factory=dict)

    @property
    def languages(self) -> tuple[str, ...]:
        return (*self.everywhere, *sorted(set(self.local.values())))

    def of(self, question_id: int) -> tuple[str, ...]:
        usual, own = self.chosen.get(question_id, self.everywhere), self.local.get(question_id)
        return (*usual, own) if own and own not in usual else usual

    def asked_in(self, language: str, question_ids: Sequence[int]) -> Sequence[int]:
        if language in self.everywhere and not self.chosen:
            return question_ids
        return [it for it in question_ids if language in self.of(it)]

    def counts(self, question_ids: Sequence[int]) -> dict[str, int]:
        return {code: len(self.asked_in(code, question_ids)) for code in self.languages}

    def cells(self, question_ids: Iterable[int]) -> int:
        return sum(len(self.of(it)) for it in question_ids)


def coverage(ws: Workspace, dataset: DatasetRow, languages: Sequence[str]) -> Coverage:
    """Work out a run's cells. `LOCAL` alone brings the source language, to have one to compare with."""
    if LOCAL not in languages:
        return Coverage(tuple(languages))
    everywhere = tuple(code for code in languages if code != LOCAL) or (dataset.language,)
    rows = questions.places_and_languages(ws.store, dataset.id)
    counts = Counter(code for *_, shipped in rows for code in shipped)
    particular = {code for code, count in counts.items() if count < NEARLY_ALL * len(rows)}
    local, unplaced, unserved = {}, set(), {}
    for question_id, country, text, shipped in rows:
        own = _own_language(place_of(country, text, dataset.language), shipped & particular)
        if own is None:
            unplaced.add(question_id)
        elif own in everywhere:
            continue
        elif own in (*registry.codes(), *shipped, dataset.language):
            local[question_id] = own
        else:
            unserved[question_id] = own
    to_translate = {local[it] for it, *_, shipped in rows if it in local and local[it] not in shipped}
    ready_made = frozenset(local.values()) - to_translate
    return Coverage(everywhere, local, frozenset(unplaced), unserved, ready_made)


def _own_language(place: str | None, shipped: Collection[str]) -> str | None:
    """A question's local language. `shipped` are those that it came in and most of its dataset did not."""
    usual = place and countries.local_language(place)
    fitting = [code for code in shipped if place is None or countries.is_spoken(code, place)]
    return fitting[0] if len(fitting) == 1 else usual


def coverage_of(ws: Workspace, run: RunRow, dataset: DatasetRow) -> Coverage:
    asked = run.sample.languages
    return coverage(ws, dataset, asked if LOCAL in asked else run.languages)


def recognised(ws: Workspace, run: RunRow, dataset: DatasetRow) -> tuple[Sample, RunProgress]:
    """Which cells an imported run was meant to have. Its rarer languages may have been asked where local."""
    cells = answers.cells(ws.store, run.id)
    counts = Counter(code for _, code in cells)
    if answers.chosen(ws.store, run.id):  # an adaptive run's export, which is meant to be sparse
        return Sample(languages=()), RunProgress(cells=counts)
    everywhere = [code for code in run.languages if counts[code] >= NEARLY_ALL * run.planned]
    if everywhere and everywhere != run.languages:
        meant = coverage(ws, dataset, [*everywhere, LOCAL])
        if all(code in meant.of(question_id) for question_id, code in cells):
            planned = {code: size for code, size in meant.counts(list(dict(cells))).items() if code in counts}
            return Sample(languages=(*everywhere, LOCAL)), RunProgress(cells=planned)
    return Sample(languages=()), RunProgress(cells={})
