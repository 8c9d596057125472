"""Finding out what makes up one language's gap, by controls that are runs like any other."""

from dataclasses import dataclass

import numpy as np

from lsk_tui.analysis.gaps import causes
from lsk_tui.analysis.gaps.answers import by_language, with_source
from lsk_tui.analysis.gaps.causes import Explanation
from lsk_tui.conditions import Control, Sample, control_name
from lsk_tui.errors import LskError
from lsk_tui.events import Job, Note
from lsk_tui.languages.registry import name_of
from lsk_tui.records import LOCAL
from lsk_tui.settings import validated
from lsk_tui.store import matrix
from lsk_tui.store.tables import RunRow
from lsk_tui.workflows.coverage import Coverage
from lsk_tui.workflows.data.stored import require_dataset, sample_ids
from lsk_tui.workflows.engines import model_name
from lsk_tui.workflows.results import selection, soundness
from lsk_tui.workflows.results.matrix import load_matrix
from lsk_tui.workflows.run import cells
from lsk_tui.workflows.run.answering import answer
from lsk_tui.workflows.spec import RunSpec, languages_for, spec_of
from lsk_tui.workflows.translate.translators import can_translate, open_route, translate_wordings
from lsk_tui.workflows.workspace import Workspace

SAMPLE = 200


@dataclass(frozen=True)
class Inquiry:
    """Which gap to explain. What is None is as in run `run_id`, or else as in the model's main run."""

    dataset: str
    language: str
    model: str | None = None
    run_id: int | None = None
    limit: int = SAMPLE
    max_tokens: int | None = None
    reasoning: bool | None = None
    translator: str | None = None
    servers: tuple[str, ...] | None = None


def explain(ws: Workspace, inquiry: Inquiry) -> Job[Explanation]:
    """Run the controls and weigh them. Asking again resumes, and a larger limit extends the sample."""
    dataset = require_dataset(ws, inquiry.dataset)
    source, (language, *more) = dataset.language, languages_for(ws, inquiry.language)
    if more or language in (source, LOCAL):
        raise LskError(
            f"A gap is between one other language and {name_of(source)}, the language of {dataset.name}.",
            "Name one other language.",
        )
    control = Control(kind="baseline", language=language, source=source)
    sample = {"languages": (source, language), "limit": inquiry.limit, "control": control}
    spec = validated(RunSpec, (yield from _like_main_run(ws, inquiry)) | sample, "the request to explain")
    ids = sample_ids(ws, dataset, inquiry.limit, worded_in=language)
    baseline = yield from _run(ws, spec, ids, f"{name_of(source)} and {name_of(language)}")
    pair = with_source(load_matrix(ws, baseline).matrix).get(language)
    if pair is None or not (own := pair[0].among(np.array(ids))).size:
        raise LskError(
            f"No question of the sample could be asked in both {name_of(source)} and {name_of(language)}.",
            f"See `lsk translations {dataset.name} --unusable`.",
        )
    home = pair[1].among(own.ids)

    scored = spec.but(languages=(language,), scoring=baseline.conditions.scoring)
    specs = {"noise": scored.but(languages=(source,))}
    if spec.reason_in != source:  # otherwise the run under study already is that control
        specs["reasoning"] = scored.but(reason_in=source)
    specs["understanding"] = scored
    if scored.scoring == "text":
        specs["names"] = scored
    back: dict[str, tuple[str, ...]] = {}
    if can_translate(ws, language, source, spec.translator):
        # Ahead of the control, since a translating model and the one under study may not fit together.
        rows = cells.rows(ws, source, Coverage((language,)), baseline.translators, ids)
        wordings = [cell.wording for (cell,) in rows if cell.wording]
        yield from translate_wordings(ws, wordings, language, source, spec.translator)
        route = yield from open_route(ws, language, source, spec.translator)
        back["translation"] = tuple(leg.version for leg in route.legs)
        specs["translation"] = scored.but(reason_in=source)
    tried, cautions = {}, _unsound(ws, baseline)
    for kind, wanted in specs.items():
        called = control_name(kind, spec.reasoning)
        varied = control.but(kind=kind, translators=back.get(kind, ()))
        run = yield from _run(ws, wanted.but(control=varied), ids, f"The {called} control")
        if matrix.has_replies(ws.store, run.id):
            tried[kind] = run.id, by_language(load_matrix(ws, run).matrix)[wanted.languages[0]]
            cautions += [f"In the {called} control: {it}" for it in _unsound(ws, run)]
        else:
            cautions.append(f"The {called} control could ask none of the questions.")

    gap, flips, results = own.less(home), causes.flips(own, home), causes.measure(own, home, tried)
    cause = causes.cause_of(gap, flips, own.size, results)
    return Explanation(
        dataset=dataset.name,
        model=baseline.model,
        language=language,
        source=source,
        reasoning=spec.reasoning,
        run_id=baseline.id,
        questions=own.size,
        accuracy=own.score,
        source_accuracy=home.score,
        gap=gap,
        flips=flips,
        controls=results,
        cause=cause,
        needed=causes.questions_needed(cause, gap, own.size),
        cautions=tuple(cautions),
    )


def _like_main_run(ws: Workspace, inquiry: Inquiry) -> Job[dict[str, object]]:
    """How to ask: as the run under study did, but for what the inquiry changes."""
    try:
        main = yield from selection.choose_run(ws, inquiry.dataset, inquiry.model, inquiry.run_id)
    except selection.NoAnswersError:
        main = None
    if main and (main.source != "imported" or inquiry.run_id):
        spec = spec_of(main)
    else:
        model = model_name(ws, inquiry.model)
        spec = RunSpec(dataset=inquiry.dataset, model=model, translator=ws.settings.translator)
    given = ("model", "max_tokens", "reasoning", "translator", "servers")
    changes = {name: value for name, value in vars(inquiry).items() if name in given and value is not None}
    if inquiry.reasoning is False:
        changes["thinking"] = False
    return spec.model_dump(exclude={*Sample.model_fields, "llm_selected"}) | changes


def _run(ws: Workspace, spec: RunSpec, ids: list[int], what: str) -> Job[RunRow]:
    yield Note(f"{what}:")
    run = yield from answer(ws, spec)
    if (yield from cells.survey(ws, run, Coverage(spec.languages), ids)):
        raise LskError(f"Run {run.id} was stopped before its end.", "Ask for the explanation again to go on.")
    return run


def _unsound(ws: Workspace, run: RunRow) -> list[str]:
    return [soundness.describe(code, faults) for code, faults in soundness.unsound(ws, run).items()]
