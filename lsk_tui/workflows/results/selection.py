"""Which run, map or model is meant when the user names none."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from lsk_tui.assets import models
from lsk_tui.conditions import AskingOptions
from lsk_tui.errors import LskError
from lsk_tui.events import Job, Note
from lsk_tui.settings import validated
from lsk_tui.store import answers, maps, questions, runs
from lsk_tui.store.matrix import has_replies
from lsk_tui.store.tables import MapRow, RunRow
from lsk_tui.text import plural
from lsk_tui.workflows.data.stored import require_dataset
from lsk_tui.workflows.engines import model_hash, model_name
from lsk_tui.workflows.grading import is_outdated
from lsk_tui.workflows.spec import RunSpec, languages_for, spec_of
from lsk_tui.workflows.workspace import Workspace

T = TypeVar("T", RunRow, MapRow)

COMPARABLE = 0.5  # of the largest candidate's cells


class NoAnswersError(LskError):
    """The dataset has no run, or none of the model that is meant."""


class _Standing(NamedTuple):
    cells: float
    reasoning: bool
    age: tuple[str, int]


def ranked(ws: Workspace, candidates: Iterable[T]) -> list[T]:
    """Runs or maps, best first. Among the large ones, reasoning wins, and then the newer."""
    pairs = [(_standing(ws, candidate), candidate) for candidate in candidates]
    enough = COMPARABLE * max((it.cells for it, _ in pairs), default=0)
    pairs.sort(key=lambda pair: pair[0]._replace(cells=min(pair[0].cells, enough)), reverse=True)
    return [candidate for _, candidate in pairs]


def _standing(ws: Workspace, row: RunRow | MapRow) -> _Standing:
    """What a run or a map is ranked by. A run's map is as old as its run, however lately it was fitted."""
    if isinstance(row, RunRow):
        cells = runs.size(ws.store, row.id)[0] if has_replies(ws.store, row.id) else 0
        return _Standing(cells, row.reasoning, ("", row.id))
    if row.run_id is not None:
        run = runs.get(ws.store, row.run_id)
        return _Standing(row.questions * len(run.languages), run.reasoning, (run.created_at, row.id))
    from lsk_tui.analysis.routing.map_file import decode  # loads NumPy

    found = decode(find_map(ws, row.name).data, f"The map {row.name}")
    return _Standing(row.questions * len(found.languages), found.origin.reasoning, (row.created_at, row.id))


def studies(ws: Workspace, dataset_id: int | None = None) -> list[RunRow]:
    """The runs, newest first, without the controls of `lsk explain`, which are read only by their id."""
    return [run for run in runs.listed(ws.store, dataset_id) if not run.sample.control]


def choose_run(
    ws: Workspace, dataset: str, model: str | None, run_id: int | None = None, like: RunRow | None = None
) -> Job[RunRow]:
    """The run that a command reads, which it names in a note. One asked `like` another comes first."""
    dataset_id = require_dataset(ws, dataset).id
    candidates = studies(ws, dataset_id) if run_id is None else runs.listed(ws.store, dataset_id)
    if not candidates:
        raise NoAnswersError(
            f"{dataset} has no answers yet.", f"Run `lsk run {dataset} --model MODEL` first."
        )
    if run_id is None:
        candidates = yield from _of_model(ws, dataset, candidates, model)
    elif not (candidates := [run for run in candidates if run.id == run_id]):
        raise LskError(f"{dataset} has no run {run_id}.", "`lsk runs` lists them.")
    candidates = ranked(ws, candidates)
    if like:
        candidates.sort(key=lambda it: (it.id == like.id, bool(it.conditions.differences(like.conditions))))
    run, *others = candidates
    more = f" ({plural(len(others), 'other')}: see `lsk runs`)" if others else ""
    yield Note(f"Run {run.id}: {run.describe()}, {plural(runs.size(ws.store, run.id)[0], 'answer')}{more}")
    if is_outdated(ws, run):
        again = f"`lsk grade {dataset} --run {run.id}` grades it again, without the model"
        yield Note(f"Another version of the grader graded this run: {again}.", warning=True)
    return run


def run_named(ws: Workspace, dataset: str, name: str, like: RunRow | None = None) -> Job[RunRow]:
    """The run with this number, or else the main run of the model with this name."""
    number = name.removeprefix("#")
    is_label = any(run.model == name for run in runs.listed(ws.store))
    if number.isdecimal() and not is_label:
        return choose_run(ws, dataset, None, int(number))
    return choose_run(ws, dataset, name, like=like)


def requested(ws: Workspace, given: Mapping[str, Any], like: str | None = None) -> Job[RunSpec]:
    """The run that a user's options ask for. Those that a `RunSpec` does not have are passed over."""
    if like and (given["languages"] or given["translator"]):
        raise LskError("--like takes the other run's languages and translations.", "Leave those options out.")
    values = {name: value for name, value in given.items() if name in RunSpec.model_fields}
    values["model"] = model_name(ws, given["model"])
    values["languages"] = languages_for(ws, given["languages"], given["dataset"])
    values["translator"] = given["translator"] or ws.settings.translator
    spec = validated(RunSpec, values, "the options of the run")
    return (yield from _asked_like(ws, spec, like)) if like else spec


def _asked_like(ws: Workspace, spec: RunSpec, baseline: str) -> Job[RunSpec]:
    """The request for the spec's model to answer a baseline's questions, as that run was asked them."""
    if spec.options() != AskingOptions().options() or spec.adaptive:
        raise LskError("--like asks exactly as the other run did.", "Leave out the options on how to ask.")
    yield Note(f"{spec.model} is asked in the same way as this run:")
    base = yield from run_named(ws, spec.dataset, baseline)
    like = spec_of(base)
    # A run that was stopped by a time limit has answered the start of its sample.
    reached = None if base.status == "done" or like.test else len(dict(answers.cells(ws.store, base.id)))
    own = spec.model_dump(include={"model", "servers", "seconds", "llm_selected"})
    limit = spec.limit or reached or like.limit
    return like.but(**own, limit=limit, adaptive=False, embedder=None, wordings=base.translators)


def choose_runs(
    ws: Workspace, datasets: Sequence[str] = (), names: Sequence[str] = (), *, direct: bool = False
) -> Job[list[RunRow]]:
    """`choose_run` for each dataset and model, all by default. `direct` leaves out runs with reasoning."""
    rows = [require_dataset(ws, name) for name in dict.fromkeys(datasets)]
    answers = "answers without reasoning" if direct else "answers"
    chosen: dict[int, RunRow] = {}
    unmatched = dict.fromkeys(names)
    for dataset in rows or [row for row, _ in questions.datasets(ws.store)]:
        stored = [run for run in _answered(ws, dataset.id) if not (direct and run.reasoning)]
        if rows and not stored:
            raise LskError(f"{dataset.name} has no {answers} yet.", "`lsk runs` lists the runs.")
        for model in names or sorted({run.model for run in stored}):
            if own := _named(ws, stored, model):
                unmatched.pop(model, None)
                run_id = ranked(ws, own)[0].id if direct else None
                run = yield from choose_run(ws, dataset.name, model, run_id)
                chosen[run.id] = run
    if unmatched or not chosen:
        whose = f" from {', '.join(unmatched)}" if unmatched else ""
        raise LskError(
            f"There are no {answers}{whose} to compare.",
            "`lsk runs` lists the runs; `lsk run` and `lsk grid` make them.",
        )
    return list(chosen.values())


def runs_by_id(ws: Workspace, run_ids: Sequence[int]) -> list[RunRow]:
    return [runs.get(ws.store, run_id) for run_id in dict.fromkeys(run_ids)]


def last_studied(ws: Workspace) -> RunRow | None:
    """The run that `choose_run` would take for the newest run's dataset and model."""
    every = studies(ws) or runs.listed(ws.store)
    alike = (run for run in every if (run.dataset_id, run.model) == (every[0].dataset_id, every[0].model))
    return next(iter(ranked(ws, alike)), None)


def counterpart(ws: Workspace, run: RunRow) -> RunRow | None:
    """The same model's run that differs from this one only in whether the model reasons."""
    alike = (
        other
        for other in _answered(ws, run.dataset_id)
        if other.model_id == run.model_id
        and list(run.conditions.differences(other.conditions)) == ["reasoning"]
    )
    return next(iter(ranked(ws, alike)), None)


def asked_alike(ws: Workspace, spec: RunSpec) -> RunRow | None:
    """The newest run that was requested in the same way. Unlike its key, this needs no model loaded."""
    may_differ = {"model", "wordings", "limit", "test", "seconds", "embedder", "llm_selected", "judge"}
    if spec.scoring == "auto":
        may_differ.add("scoring")
    wanted = spec.model_dump(exclude=may_differ)
    stored = _named(ws, studies(ws, require_dataset(ws, spec.dataset).id), spec.model)
    asked = (run for run in stored if run.source != "imported")
    return next((run for run in asked if spec_of(run).model_dump(exclude=may_differ) == wanted), None)


def embedder_for(ws: Workspace, spec: RunSpec, named: str | None = None) -> str:
    """The embedder that a run will need: the named one, the one that it has used so far, or the usual one."""
    earlier = asked_alike(ws, spec)
    usual = ws.settings.embedder_for(require_dataset(ws, spec.dataset).language)
    return named or spec.embedder or (earlier and earlier.sample.embedder) or usual


def find_map(ws: Workspace, name: str, model: str | None = None) -> MapRow:
    """The map of that name, or else the best map of the dataset of that name, this model's if it has one."""
    if found := maps.named(ws.store, name):
        return found
    every = maps.listed(ws.store)
    if of_dataset := [row for row in every if row.dataset == name]:
        own = [row for row in of_dataset if row.model == model]
        return find_map(ws, ranked(ws, own or of_dataset)[0].name)
    known = f"Choose from {', '.join(row.name for row in every)}." if every else "Make one with `lsk map`."
    raise LskError(f"There is no map or map file named {name}.", known)


def identities(ws: Workspace, model: str) -> Job[tuple[str, ...]]:
    """The ids by which maps may know a model. If its file is not here to be hashed, its name decides."""
    file = models.find(ws.settings, model)
    if file and file.on_disk:
        return file.name, (yield from model_hash(ws, file))
    return tuple(row.model_id for row in maps.listed(ws.store) if row.model in (model, file and file.name))


def maps_of(ws: Workspace, model_ids: Collection[str]) -> list[MapRow]:
    """A model's best map of each dataset. Imported answers know a model by its name, runs by its hash."""
    own = [row for row in maps.listed(ws.store) if row.model_id in model_ids]
    datasets = sorted({row.dataset for row in own})
    by_dataset = ([row for row in own if row.dataset == name] for name in datasets)
    return [find_map(ws, ranked(ws, rows)[0].name) for rows in by_dataset]


def default_model(ws: Workspace, map_name: str | None = None, *, any_on_disk: bool = False) -> str | None:
    """The settings' model, else that of the named or best map or run, else the only one on disk."""
    if ws.settings.model:
        return ws.settings.model
    local = ranked(ws, (run for run in studies(ws) if run.source == "llama.cpp"))
    typed: dict[int | None, str] = {run.id: run.model_as_named for run in local}
    mapped = ranked(ws, (row for row in maps.listed(ws.store) if map_name in (None, row.name, row.dataset)))
    for name in [*(typed.get(row.run_id, row.model) for row in mapped), *typed.values()]:
        if (found := models.find(ws.settings, name)) and found.on_disk:
            return name
    on_disk = [model.name for model in models.listed(ws.settings) if model.on_disk]
    return on_disk[0] if len(on_disk) == 1 or (on_disk and any_on_disk) else None


def _answered(ws: Workspace, dataset_id: int) -> list[RunRow]:
    return [run for run in studies(ws, dataset_id) if has_replies(ws.store, run.id)]


def _named(ws: Workspace, candidates: Iterable[RunRow], model: str) -> list[RunRow]:
    file = models.find(ws.settings, model)
    return [run for run in candidates if run.model in (model, file and file.name)]


def _of_model(ws: Workspace, dataset: str, candidates: list[RunRow], model: str | None) -> Job[list[RunRow]]:
    names = sorted({run.model for run in candidates})
    if model is None and len(names) > 1:
        model = ws.settings.model
        if model is None:
            raise LskError(f"{dataset} has answers from {', '.join(names)}.", "Choose one with --model.")
    model = model or names[0]
    file, named = models.find(ws.settings, model), _named(ws, candidates, model)
    if file and file.on_disk:
        identity = yield from model_hash(ws, file)
        same_file = [run for run in candidates if run.model_id == identity]
        if same_file:
            return same_file + [run for run in named if run.source != "llama.cpp"]
        if any(run.source == "llama.cpp" for run in named):
            yield Note(f"{file.path} is not the file that gave these answers.", warning=True)
    if not named:
        raise NoAnswersError(
            f"{dataset} has no answers from {model}.", f"It has answers from {', '.join(names)}."
        )
    return named
