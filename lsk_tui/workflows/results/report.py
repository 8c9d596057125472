"""The report on one run, and on several together."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from weakref import WeakKeyDictionary

import numpy as np

from lsk_tui.analysis.comparison import Comparison, model_table, side_by_side
from lsk_tui.analysis.gaps.answers import Answers, by_language
from lsk_tui.analysis.matrix import Flags
from lsk_tui.analysis.records import Step
from lsk_tui.analysis.routing import experiments
from lsk_tui.analysis.routing.clusters import clustering_name
from lsk_tui.analysis.routing.language_map import LanguageMap
from lsk_tui.analysis.routing.results import DEFAULTS, LearningCurve, Report, ReportOptions, Transfer
from lsk_tui.analysis.routing.router import KINDS
from lsk_tui.analysis.routing.study import Study, usual_folds
from lsk_tui.analysis.routing.verdict import judge
from lsk_tui.datasets.splits import side
from lsk_tui.errors import LskError
from lsk_tui.events import Event, Job, Note, Progress, Tick, relay, rewritten
from lsk_tui.languages.countries import find_place, language_for
from lsk_tui.store import answers, notes, runs
from lsk_tui.store.tables import RunRow
from lsk_tui.workflows.results.findings import build_findings
from lsk_tui.workflows.results.maps import load_map, trained_on
from lsk_tui.workflows.results.matrix import RunMatrix, embedded, load_matrix
from lsk_tui.workflows.results.paper import paper_differences
from lsk_tui.workflows.results.selection import counterpart
from lsk_tui.workflows.workspace import Workspace

KEPT_RUNS = 4
TASK = "Comparing methods"
RUNS_TASK = "Comparing runs"


@dataclass(eq=False)
class _Kept:
    """A run's matrix and its fitted routers, cached so that trying another k fits only the clusters."""

    loaded: RunMatrix
    picks: dict[int, str | None]
    studies: dict[tuple[int | None, str], Study] = field(default_factory=dict)
    curves: dict[Study, LearningCurve | None] = field(default_factory=dict)


_kept: WeakKeyDictionary[Workspace, dict[object, _Kept]] = WeakKeyDictionary()


def build_report(ws: Workspace, run: RunRow, options: ReportOptions = DEFAULTS) -> Job[Report]:
    """The report on a run. It needs no model and stores nothing but embeddings."""
    if options.folds is not None and options.folds < 1:
        raise LskError(f"Questions cannot be held out in {options.folds} folds.", "Use 1 or more.")
    foreign = load_map(ws, options.map, run.model) if options.map else None
    if foreign and (options.chooses_clusters or options.embedder):
        raise LskError("A map brings its own clusters and embedder.", "Leave those options out with --map.")
    embedder = foreign.embedder if foreign else options.embedder or ws.embedder_of(run)
    kept = _load(ws, run)
    loaded = kept.loaded
    findings = build_findings(ws, run, options.by, loaded)
    folds = _folds(run, loaded, options)
    prepared = yield from _study(ws, kept, folds, embedder, foreign)
    if prepared.folds != folds and prepared.trials and (options.folds or not folds):
        why = "There are too few groups for more" if folds else prepared.unfit_split
        yield Note(f"{why}, so the questions are held out in {prepared.folds} folds.")
    if prepared.leaves_out_chosen:
        yield Note(
            "This adaptive run chose its cells for its own split and map, so only the questions that it "
            "asked in every language can test this one.",
            warning=True,
        )
    wanted = options.clustering, options.clusters or ws.settings.clusters
    study = prepared.clustered(*wanted)
    thorough = options.experiments and foreign is None and bool(study.trials)
    sibling = counterpart(ws, run) if thorough else None
    other = (yield from _study(ws, _load(ws, sibling), folds, embedder)) if sibling else None

    def compute(tell: Callable[[Event], None]) -> Report:
        left_out = study.left_out()
        names = study.names()
        total = len(study.trials) * (len(names) + thorough * len(experiments.SWEEP)) + 5
        steps = count(1)

        def tick() -> None:
            tell(Progress(TASK, min(next(steps), total - 1), total, "steps"))

        for name in names:
            study.outcome(name, tick)
        routable = thorough and len(study.matrix.languages) > 1
        if routable and prepared not in kept.curves:
            kept.curves[prepared] = experiments.learning_curve(study.trials[0], tick)
        effect = None
        if sibling and other:
            pair = study, other.clustered(*wanted)
            effect = experiments.reasoning_effect(*(pair if run.reasoning else pair[::-1]), sibling.id)
        table, noise = experiments.heat_map(study, *wanted, foreign) if options.heat_map else ((), 0)
        used = (foreign.origin.clustering, foreign.origin.clusters) if foreign else wanted
        clustering = clustering_name(*used)
        languages = {
            code: replace(it, unsound=findings.unsound.get(code, {})) for code, it in loaded.languages.items()
        }
        verdict = judge(study, languages)
        ask = [Step("ask")] if verdict.finding == "helps" and foreign is None else []
        report = Report(
            run_id=run.id,
            dataset=loaded.dataset.name,
            model=run.model,
            reasoning=run.reasoning,
            embedder=embedder,
            questions=len(study.held_out),
            groups=study.held_out.group_count,
            total=len(study.matrix),
            folds=study.folds,
            chance=(study.held_out if study.trials else study.matrix).chance or 0.0,
            verdict=verdict,
            methods={name: study.result(name) for name in names},
            left_out=left_out,
            router=_router(study),
            languages=languages,
            clustering=clustering,
            clusters=table,
            noise=noise,
            experts=dict(Counter(cluster.expert for cluster in table).most_common()),
            picks=dict(Counter(pick or "none" for pick in kept.picks.values()).most_common()),
            sweep=tuple(experiments.sweep(study, tick)) if routable else (),
            curve=kept.curves[prepared] if routable else None,
            reasoning_effect=effect,
            transfer=_transfer(foreign, study) if foreign else None,
            paper_differences=tuple(paper_differences(run, loaded.dataset, study, embedder, clustering)),
            findings=replace(findings, steps=(*ask, *findings.steps)),
            scoring=findings.scoring,
            tags=notes.counts(ws.store, run.id),
        )
        tell(Progress(TASK, total, total, "steps"))
        return report

    return (yield from relay(compute))


def compare(
    ws: Workspace, chosen: Sequence[RunRow], options: ReportOptions, absent: Sequence[str] = ()
) -> Job[Comparison]:
    """The runs' reports side by side. `absent` says which others were meant to be among them."""
    reports = []
    datasets: dict[str, dict[int, dict[str, Answers]]] = defaultdict(dict)
    for done, run in enumerate(sorted(chosen, key=lambda run: run.dataset_id)):
        yield Progress(RUNS_TASK, done, len(chosen), "runs")
        found = yield from rewritten(build_report(ws, run, options), _without_steps)
        reports.append(found)
        datasets[found.dataset][run.id] = by_language(_load(ws, run).loaded.matrix)
    yield Progress(RUNS_TASK, len(chosen), len(chosen), "runs")
    tables = {name: model_table(answered) for name, answered in datasets.items()}
    return replace(side_by_side(reports, absent), tables=tables)


def _without_steps(event: Event) -> Event:
    return Tick() if isinstance(event, Progress) and event.task == TASK else event


def _folds(run: RunRow, loaded: RunMatrix, options: ReportOptions) -> int | None:
    """The number of folds, or None for the dataset's split. A split that someone chose is respected."""
    if options.folds:
        return options.folds if options.folds > 1 else None
    if options.map or run.sample.test or not loaded.matrix.full.all():
        return None
    seed, share = loaded.dataset.seed, loaded.dataset.test_share
    has_own_split = any(it.split != side(it.group, seed, share) for it in loaded.questions)
    return None if has_own_split else usual_folds(len(loaded.matrix))


def _load(ws: Workspace, run: RunRow) -> _Kept:
    """The run's matrix, which is read again only if it has changed since its last report."""
    picks = answers.picks(ws.store, run.id)
    key = run.id, tuple(run.languages), runs.size(ws.store, run.id), frozenset(picks.items())
    kept = _kept.setdefault(ws, {})
    if found := kept.get(key):
        return found
    for old in list(kept)[: 1 - KEPT_RUNS]:
        kept.pop(old, None)
    kept[key] = found = _Kept(load_matrix(ws, run, rates=True), picks)
    return found


def _study(
    ws: Workspace, kept: _Kept, folds: int | None, embedder: str, foreign: LanguageMap | None = None
) -> Job[Study]:
    studies = kept.studies if foreign is None else {}
    if found := studies.get((folds, embedder)):
        return found
    loaded = yield from embedded(ws, kept.loaded, embedder)
    named = {"country": _country_languages(loaded), "llm-selected": kept.picks}
    barred = _seen_in_training(foreign, loaded) if foreign else None
    studies[folds, embedder] = study = Study.of(loaded.matrix, folds, named, foreign, barred)
    if study.barred and not study.trials:
        raise LskError(
            "The map was trained on every question that could test it.",
            "Test it on other questions" + ("." if study.folds else ", or try --folds 5."),
        )
    return study


def _country_languages(loaded: RunMatrix) -> dict[int, str | None]:
    """The language of each question's place, from its `country` or its text, by question id."""
    places = {
        question.id: (question.country and find_place(question.country)) or in_text
        for question, in_text in zip(loaded.questions, loaded.matrix.places, strict=True)
    }
    offered = loaded.dataset.format, loaded.matrix.languages
    spoken = {place: language_for(place, *offered) for place in set(places.values())}
    return {question_id: spoken[place] for question_id, place in places.items() if place}


def _seen_in_training(foreign: LanguageMap, loaded: RunMatrix) -> Flags:
    if not set(foreign.languages) & set(loaded.matrix.languages):
        raise LskError(
            f"The map {foreign.name} has none of this run's languages.",
            f"Answer the questions in some of {', '.join(foreign.languages)}.",
        )
    if foreign.dimensions != loaded.matrix.vectors.shape[1]:
        raise LskError(
            f"The map {foreign.name} was made with another version of {foreign.embedder}.", "Make it again."
        )
    return trained_on(foreign, loaded.dataset.name, loaded.questions)


def _router(study: Study) -> str:
    chosen = Counter(KINDS[trial.router.features.kind] for trial in study.trials)
    if len(chosen) < 2:
        return next(iter(chosen), KINDS["none"])
    return "; ".join(f"{kind} in {folds} of {chosen.total()} folds" for kind, folds in chosen.most_common())


def _transfer(foreign: LanguageMap, study: Study) -> Transfer:
    outside = sum(int(np.sum(~trial.covered)) for trial in study.trials)
    return Transfer(foreign.name, foreign.origin.dataset, foreign.origin.model, study.barred, outside)
