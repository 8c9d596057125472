"""What runs lack on this machine, found without fetching anything, connecting or loading a model."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

from lsk_tui.assets import argos, embedders, models
from lsk_tui.conditions import AskingOptions
from lsk_tui.errors import LskError
from lsk_tui.events import Job
from lsk_tui.records import ENGLISH, LOCAL
from lsk_tui.settings import Settings
from lsk_tui.store import questions
from lsk_tui.store.tables import DatasetRow
from lsk_tui.text import plural
from lsk_tui.translation.translator import AUTO, choice_for
from lsk_tui.workflows.data import importing
from lsk_tui.workflows.data.stored import DEMO, find_dataset, require_dataset, sample_ids
from lsk_tui.workflows.judge import SERVED
from lsk_tui.workflows.spec import RunSpec, languages_for
from lsk_tui.workflows.translate.wordings import TranslationPlan, plan_translation, remote
from lsk_tui.workflows.workspace import Workspace


@dataclass(frozen=True)
class Check:
    """The state of one thing that a run needs. `pull` is its name for `lsk pull`, if that is the remedy."""

    subject: str
    status: Literal["ok", "note", "missing"]
    detail: str
    remedy: str = ""
    pull: str = ""
    to_translate: int = 0


@dataclass(frozen=True)
class Readiness:
    """What is in a run's way: `missing` holds names for `lsk pull`, and `problems` describes the rest."""

    missing: tuple[str, ...]
    problems: tuple[str, ...]
    to_translate: int

    @classmethod
    def of(cls, checks: Sequence[Check]) -> Self:
        failed = [check for check in checks if check.status == "missing"]
        return cls(
            tuple(dict.fromkeys(it.pull for it in failed if it.pull)),
            tuple(f"{it.subject}: {it.detail} {it.remedy}".strip() for it in failed if not it.pull),
            sum(check.to_translate for check in checks),
        )


class Work(NamedTuple):
    """The questions that a run asks, and how they get into its languages."""

    dataset: DatasetRow
    ids: list[int]
    plan: TranslationPlan


def named_run(ws: Workspace, dataset: str | None, languages: str | None, **options: object) -> RunSpec:
    """As much of a run as the user named. Its model and its languages may be empty."""
    given = {name: value for name, value in options.items() if value}
    usual = {"dataset": dataset or "", "model": "", "translator": ws.settings.translator}
    codes = languages_for(ws, languages) if languages else ()
    return RunSpec.model_validate(usual | given | {"languages": codes})


def pull_command(*names: str) -> str:
    return shlex.join(["lsk", "pull", *names])


def plan_work(ws: Workspace, need: RunSpec, *, fetch: bool = False) -> Job[Work]:
    """Choose a run's questions and plan their translation. A missing judge is left out, or else fetched."""
    dataset = require_dataset(ws, need.dataset)
    ids = sample_ids(ws, dataset, need.limit, need.test, need.control.language if need.control else None)
    languages = need.languages or languages_for(ws, None, need.dataset)
    judge = need.judge if fetch or not Readiness.of([*_judge(ws.settings, need)]).missing else None
    planning = plan_translation(ws, dataset, ids, languages, need.translator, need.wordings or {}, judge)
    return Work(dataset, ids, (yield from planning))


def check_run(
    ws: Workspace, spec: RunSpec, embedder: str | None = None, *, fetch: bool = False
) -> Job[tuple[Work, Readiness]]:
    """What one run lacks, with any `embedder` that it will need. An unknown dataset or model is an error."""
    if not spec.servers:
        models.require(ws.settings, spec.model)
    if spec.judge and SERVED not in spec.judge:
        models.require(ws.settings, spec.judge)
    work = yield from plan_work(ws, spec, fetch=fetch)
    if spec.protocol == "paper" and questions.is_short(ws.store, work.dataset.id):
        raise LskError(f"The paper's protocol needs choices, and {spec.dataset} has none.", "Leave it out.")
    embedding = [check_embedder(ws.settings, embedder)] if embedder else []
    named = [_model(ws.settings, spec), *_judge(ws.settings, spec)]
    return work, Readiness.of([*named, *embedding, *_translations(work, spec)])


def check_runs(ws: Workspace, needs: Sequence[RunSpec], *, use_store: bool = True) -> Job[list[Check]]:
    """Check all that these runs need. Without `use_store`, no store is opened and every dataset is absent."""
    checks = [check for need in needs for check in (_model(ws.settings, need), *_judge(ws.settings, need))]
    for need in needs:
        dataset = find_dataset(ws, need.dataset) if need.dataset and use_store else None
        usual = ws.settings.embedder_for(dataset.language) if dataset else None
        checks.append(check_embedder(ws.settings, need.embedder or usual))
    # Runs that differ only in their model or in how they ask take the same questions and translations.
    samples = [need.but(model="", servers=(), **AskingOptions().options()) for need in needs]
    distinct = {need.model_dump_json(): need for need in samples}
    for need in distinct.values():
        choice_for(need.translator, ENGLISH)  # a mistyped one is an error
        if need.dataset and use_store and find_dataset(ws, need.dataset):
            try:
                work = yield from plan_work(ws, need)
                checks += [_sample(ws, work, need), *_translations(work, need)]
            except LskError as error:
                checks.append(_refused(need.dataset, error))
        else:
            checks += [_no_dataset(need.dataset)] if need.dataset else []
            checks += _translators(ws, need) if need.dataset != DEMO else []
    return list(dict.fromkeys(checks))


def check_model(settings: Settings, name: str) -> Check:
    try:
        model = models.require(settings, name)
    except LskError as error:
        return _refused(name, error)
    if model.on_disk:
        return Check(name, "ok", str(model.path))
    detail = f"There is no {next(part for part in model.parts if not part.is_file())}."
    if model.repo:
        return _to_pull(name, detail, name)
    return Check(name, "missing", detail, "Keep all parts of a split GGUF in one folder.")


def check_embedder(settings: Settings, name: str | None = None) -> Check:
    name = name or settings.embedder
    if embedders.on_disk(settings, name):
        return Check("embedder", "ok", name)
    usual = embedders.full_name(name) == embedders.full_name(settings.embedder)
    return _to_pull("embedder", f"{name} is not on disk.", "embedder" if usual else f"embedder:{name}")


def _model(settings: Settings, need: RunSpec) -> Check:
    name = need.model or settings.model
    if need.servers:
        servers = plural(len(need.servers), "server")
        return Check(name or "model", "note", f"It runs on {servers}, which this check does not contact.")
    if name:
        return check_model(settings, name)
    if present := [model.name for model in models.listed(settings) if model.on_disk]:
        return Check("model", "ok", f"On disk: {', '.join(present)}.")
    return _to_pull("model", "No model is on disk; `lsk models` lists them.", "granite-4.0-350m")


def _judge(settings: Settings, need: RunSpec) -> Iterator[Check]:
    if need.judge and SERVED in need.judge:
        yield Check("judge", "note", "It runs on a server, which this check does not contact.")
    elif need.judge:
        yield check_model(settings, need.judge)


def _no_dataset(name: str) -> Check:
    detail = "The store has no such dataset."
    if name == DEMO:
        return Check(name, "ok", "These questions are built in.")
    if name in importing.NAMES:
        return _to_pull(name, detail, name)
    return Check(name, "missing", detail, f"lsk import FILE --name {shlex.quote(name)}")


def _sample(ws: Workspace, work: Work, need: RunSpec) -> Check:
    if need.limit and need.test and len(work.ids) < need.limit:
        sides = Counter(question.split for question in questions.by_ids(ws.store, work.ids))
        gives = f"It gives {sides['train']:,} training and {sides['test']:,} test questions"
        detail = f"{gives}, not {need.limit - need.test:,} and {need.test:,}."
        remedy = "Ask for fewer, or import it under a new name with more questions or another --test-share."
        return Check(need.dataset, "missing", detail, remedy)
    return Check(need.dataset, "ok", plural(len(work.ids), "question"))


def _translations(work: Work, need: RunSpec) -> Iterator[Check]:
    plan, refusals = work.plan, work.plan.refusals()
    for code in (*plan.versions, *plan.lacking):
        subject, count = f"{need.dataset} in {code}", plan.to_make.get(code, 0)
        to_make = f"{plural(count, 'translation')} to make"
        if code in plan.lacking:
            *first, check = (_to_pull(name, f"{subject}: {to_make}.", name) for name in plan.lacking[code])
            yield from first
        elif code in refusals:
            check = _refused(subject, refusals[code])
        elif not count:
            check = Check(subject, "ok", "Nothing to translate.")
        elif paid := remote(plan.translators[code]):
            chosen = ["-t", need.translator] if need.translator != AUTO else []
            remedy = f"Before the air gap: {shlex.join(['lsk', 'translate', need.dataset, *chosen])}"
            check = Check(subject, "note", f"{to_make}, over a connection to {paid.host}.", remedy)
        else:
            names = (leg.version.partition("@")[0] for leg in plan.translators[code].legs)
            check = Check(subject, "ok", f"{to_make} with {' and '.join(names)}.")
        yield replace(check, to_translate=count)


def _translators(ws: Workspace, need: RunSpec) -> Iterator[Check]:
    """Check the translators when the dataset is not here. None is required until languages are named."""
    present = [package.name for package in argos.installed(ws.settings)]
    if not (need.languages or need.dataset or ws.settings.languages):
        none = Check("Argos", "note", "No package is installed.", "--languages says which ones a run needs.")
        yield Check("Argos", "ok", ", ".join(present)) if present else none
        return
    for code in (it for it in need.languages or languages_for(ws, None) if it not in (ENGLISH, LOCAL)):
        choice = choice_for(need.translator, code)
        forth, back = argos.name_for(ENGLISH, code), argos.name_for(code, ENGLISH)
        if choice.kind == "local":
            yield check_model(ws.settings, choice.model)
        elif choice.kind == "openai":
            yield Check("OpenAI", "note", "Translating with it needs a connection.")
        elif choice.kind == "argos":
            absent = _to_pull(forth, "Not installed.", forth)
            yield Check(forth, "ok", "Installed.") if forth in present else absent
            if back not in present:
                yield Check(back, "note", "Not installed; only `lsk ask` uses it.", pull_command(back), back)


def _to_pull(subject: str, detail: str, name: str) -> Check:
    return Check(subject, "missing", detail, pull_command(name), name)


def _refused(subject: str, error: LskError) -> Check:
    return Check(subject, "missing", error.cause, error.remedy)
