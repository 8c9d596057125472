"""Making, opening, exporting and importing maps."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lsk_tui.analysis.matrix import Flags
from lsk_tui.analysis.routing import map_file
from lsk_tui.analysis.routing.clusters import clustering_name
from lsk_tui.analysis.routing.confidence import Calibration, Vote, calibrate
from lsk_tui.analysis.routing.language_map import LanguageMap, Origin
from lsk_tui.analysis.routing.results import DEFAULTS, ReportOptions
from lsk_tui.assets import embedders
from lsk_tui.datasets.tables.writing import output
from lsk_tui.errors import LskError
from lsk_tui.events import Job, Note, in_thread
from lsk_tui.records import digest
from lsk_tui.store import maps, matrix, runs, traces
from lsk_tui.store.matrix import AskedQuestion
from lsk_tui.store.tables import MapRow, RunRow
from lsk_tui.workflows.results.selection import find_map
from lsk_tui.workflows.workspace import Workspace

SUFFIX = ".lskmap"


class NoTrainingQuestionsError(LskError):
    """A run so small that all of its questions are held out. It has a report, but no map."""


@dataclass(frozen=True)
class MapRecord:
    """A stored map. `run_id` is None for an imported one, and `questions` counts training questions."""

    name: str
    run_id: int | None
    dataset: str
    model: str
    model_id: str
    embedder: str
    questions: int
    created_at: str


def build_map(
    ws: Workspace, run: RunRow, name: str | None = None, given: ReportOptions = DEFAULTS
) -> Job[MapRow]:
    """The run's map of that name, from its training questions, fitted again if anything has changed."""
    if run.sample.control:
        raise LskError(f"Run {run.id} is a control of `lsk explain`, which gets no map.", "Use the main run.")
    clustering, count = given.clustering, given.clusters or ws.settings.clusters
    name, embedder = name or _usual_name(ws, run), given.embedder or ws.embedder_of(run)
    # A map file says in `origin.short` that its answers are short, and knows two scorings.
    conditions = run.conditions.but(scoring="letter") if run.short else run.conditions
    method = clustering_name(clustering, count)
    stamp = digest(map_file.VERSION, runs.size(ws.store, run.id), method, embedder, conditions.model_dump())
    earlier = maps.named(ws.store, name)
    if earlier and (earlier.run_id, earlier.stamp) == (run.id, stamp):
        return earlier

    # These load SciPy, which using a map does not need.
    from lsk_tui.analysis.routing.training import Training
    from lsk_tui.workflows.results.matrix import embedded, load_matrix

    loaded = yield from embedded(ws, load_matrix(ws, run), embedder)
    dataset = loaded.dataset.name
    questions = [question for question in loaded.questions if question.split != "test"]
    if not questions:
        raise NoTrainingQuestionsError(
            f"Run {run.id} has answered no training question, so there is nothing to make a map from.",
            "Answer more questions.",
        )
    source = dataset, run.model, run.model_id, embedder, run.reasoning
    origin = Origin(*source, clustering, count, len(questions), conditions, run.source_language, run.short)
    marks = frozenset(mark for question in questions for mark in _fingerprints(dataset, question))

    def fit() -> LanguageMap:
        made = Training(loaded.matrix.take(~loaded.matrix.test)).language_map(name, origin, marks)
        return replace(made, calibration=_calibration(ws, run, questions))

    fitted = yield from in_thread(fit)
    return maps.save(ws.store, _row(fitted, stamp, run.id))


def current_map(
    ws: Workspace, run: RunRow, name: str | None = None, given: ReportOptions = DEFAULTS
) -> Job[MapRow]:
    """The run's named or newest map, brought up to date. It keeps each setting that is not `given` anew."""
    own = [row.name for row in maps.listed(ws.store, run_id=run.id)]
    name = name or next(iter(own), None)
    if name in own:
        had = open_map(find_map(ws, name)).origin
        given = replace(given, embedder=given.embedder or had.embedder)
        if not given.chooses_clusters:
            given = replace(given, clusters=had.clusters, clustering=had.clustering)
    return (yield from build_map(ws, run, name, given))


def update_maps(ws: Workspace, run: RunRow, options: ReportOptions) -> Job[None]:
    """Fit a run's maps again after answering. The options apply to the one that has the usual name."""
    if run.sample.control:
        return
    usual = _usual_name(ws, run)
    try:
        for row in reversed(maps.listed(ws.store, run_id=run.id)):
            if row.name != usual and embedders.on_disk(ws.settings, row.embedder):
                yield from current_map(ws, run, row.name)
        yield from current_map(ws, run, usual, options)
    except NoTrainingQuestionsError as error:
        yield Note(error.cause, warning=True)


def load_map(ws: Workspace, source: str | Path, model: str | None = None) -> LanguageMap:
    """A stored map by its name (or as `find_map` finds it), or a map file."""
    path = Path(source).expanduser()
    if isinstance(source, Path) or (path.is_file() and maps.named(ws.store, source) is None):
        return read_map(path)
    return open_map(find_map(ws, source, model))


def open_map(row: MapRow) -> LanguageMap:
    return map_file.decode(row.data, f"The map {row.name}")


def read_map(path: Path) -> LanguageMap:
    if not path.is_file():
        raise LskError(f"There is no map file {path}.", "`lsk export map` writes one.")
    if path.stat().st_size > map_file.MAX_BYTES:
        raise map_file.too_large(str(path))
    return map_file.decode(path.read_bytes(), str(path))


def export_map(row: MapRow, path: Path | None = None) -> Path:
    """Write a map's file. By default it is in the current folder, whatever the map is called."""
    path = path or Path(_slug(row.name) + SUFFIX)
    with output(path) as file:
        file.write(row.data)
    return path


def import_map(ws: Workspace, source: Path | LanguageMap, name: str | None = None) -> MapRow:
    """Store a map from elsewhere, or a map file's. Importing it again changes nothing."""
    found = source if isinstance(source, LanguageMap) else read_map(source)
    return maps.save(ws.store, _row(replace(found, name=name or found.name), "imported", None))


def list_maps(ws: Workspace) -> list[MapRecord]:
    return [MapRecord(**row.model_dump(exclude={"id", "stamp", "data"})) for row in maps.listed(ws.store)]


def delete_map(ws: Workspace, name: str) -> None:
    if maps.named(ws.store, name) is None:
        raise LskError(f"There is no map named {name}.", "`lsk maps` lists them.")
    maps.remove(ws.store, name)


def trained_on(language_map: LanguageMap, dataset: str, questions: Sequence[AskedQuestion]) -> Flags:
    """Which questions the map has seen, itself or through another question of the same group.

    The same text is the same question, unless the dataset uses that text for unrelated groups ("Which
    of these is true about Peru?"). Then the right answer must be the same too.
    """
    marks = [_fingerprints(dataset, question) for question in questions]
    groups_of_text = defaultdict(set)
    for question, (text, _, _) in zip(questions, marks, strict=True):
        groups_of_text[text].add(question.group)
    seen = language_map.fingerprints
    shared = {
        question.group
        for question, (text, with_answer, group) in zip(questions, marks, strict=True)
        if with_answer in seen or group in seen or (text in seen and len(groups_of_text[text]) == 1)
    }
    return np.array([question.group in shared for question in questions])


def _fingerprints(dataset: str, question: AskedQuestion) -> tuple[str, str, str]:
    text, answer = (" ".join(part.casefold().split()) for part in (question.text, question.right_answer))
    return digest(text)[:16], digest(text, answer)[:16], digest("group", dataset, question.group)[:16]


def _calibration(ws: Workspace, run: RunRow, training: Sequence[AskedQuestion]) -> Calibration | None:
    """The curve that turns an answer's probability into the chance that it is right."""
    cells, trained = matrix.votes(ws.store, run.id), {it.id for it in training}
    if run.short:  # each answer counts as a question with one choice, which is the key if it was right
        given = [(Vote(code, "given", share), right) for it, code, _, share, right in cells if it in trained]
        return calibrate([([vote], 1, "given" if right else "another") for vote, right in given])
    votes = defaultdict(list)
    for question_id, language, letter, probability, _ in cells:
        votes[question_id].append(Vote(language, letter, probability))
    return calibrate([(votes[it.id], len(it.choices), it.answer) for it in training])


def _usual_name(ws: Workspace, run: RunRow) -> str:
    dataset = traces.dataset_of(ws.store, run).name
    model = run.model.rpartition("/")[2].removesuffix(".gguf")
    name = _slug(f"{dataset}-{model}") + ("" if run.reasoning else "-direct")
    taken = {row.name for row in maps.listed(ws.store) if row.run_id != run.id}
    while name in taken:
        name += f"-{run.id}"
    return name


def _slug(text: str) -> str:
    return re.sub(r"[^\w.]+", "-", text)


def _row(source: LanguageMap, stamp: str, run_id: int | None) -> MapRow:
    described = {name: value for name, value in vars(source.origin).items() if name in MapRow.model_fields}
    return MapRow(name=source.name, run_id=run_id, stamp=stamp, data=map_file.encode(source), **described)
