"""The findings on one run. They need no model, translator or embedder."""

import json
from collections.abc import Mapping, Sequence

import numpy as np

from lsk_tui.analysis.copies import with_copies
from lsk_tui.analysis.gaps import agreement, gaps
from lsk_tui.analysis.gaps.breakdown import MOST_GROUPS, breakdown
from lsk_tui.analysis.gaps.outcomes import Outcomes
from lsk_tui.analysis.gaps.records import Findings
from lsk_tui.analysis.matrix import MISSING
from lsk_tui.errors import LskError
from lsk_tui.languages.countries import place_name
from lsk_tui.languages.places import place_in
from lsk_tui.records import source_first
from lsk_tui.store import outcomes as stored_outcomes
from lsk_tui.store import traces
from lsk_tui.store.tables import RunRow
from lsk_tui.workflows.results.savings import savings
from lsk_tui.workflows.results.soundness import unsound
from lsk_tui.workflows.workspace import Workspace

USUAL_FIELDS = ("topic", "country")
SCORING_SETTINGS = ("scoring", "pilot", "order_seed")


def build_findings(ws: Workspace, run: RunRow, by: Sequence[str] = ()) -> Findings:
    """Topics and countries are always looked at; `by` names the fields to lay out in full."""
    outcomes = load_outcomes(ws, run, places="country" in map(_plain, by))
    sizes = {name: len(set(values) - {""}) for name, values in outcomes.labels.items()}
    asked = [_field(name, sizes) for name in by]
    fields = tuple(
        name for name, size in sizes.items() if 1 < size <= min(MOST_GROUPS, len(outcomes.ids) / 2)
    )
    shown = dict.fromkeys([*asked, *(name for name in USUAL_FIELDS if name in fields)])
    found, recorded = gaps.gaps(outcomes), run.source == "imported"
    return Findings(
        run_id=run.id,
        dataset=traces.dataset_of(ws.store, run).name,
        model=run.model,
        reasoning=run.reasoning,
        reason_in=run.settings.get("reason_in"),
        recorded=recorded,
        source=outcomes.source,
        questions=len(outcomes.ids),
        chance=float(np.mean(1 / outcomes.choices)) if outcomes.choices.all() else None,
        accuracy={code: answers.accuracy for code, answers in outcomes.answers.items()},
        asked={code: answers.size for code, answers in outcomes.answers.items()},
        gaps=found,
        consistency=agreement.consistency(outcomes),
        calibration=agreement.calibration(outcomes),
        by={name: breakdown(outcomes, name, asked=name in asked) for name in shown},
        fields=fields,
        steps=tuple(gaps.next_steps(outcomes, found, recorded=recorded)),
        stale=stored_outcomes.stale(ws.store, run),
        unsound=unsound(ws, run),
        english_instruction=tuple(run.settings.get("english_instruction", ())),
        scoring={name: run.settings[name] for name in SCORING_SETTINGS if name in run.settings},
        adaptive=savings(ws, run),
    )


def load_outcomes(ws: Workspace, run: RunRow, *, places: bool = False) -> Outcomes:
    """With `places`, questions that came with no countries take those that their texts name."""
    dataset, questions, cells = stored_outcomes.read(ws.store, run)
    if not questions:
        raise LskError(
            f"Run {run.id} of {run.model} on {dataset.name} has no answers yet.",
            "Answer some questions with `lsk run`.",
        )
    row_ids, texts, answers, groups, choices, topics, countries, extras = zip(*questions, strict=True)
    if places and not any(countries):
        countries = tuple((code := place_in(text, dataset.language)) and place_name(code) for text in texts)
    ids = np.array(row_ids)
    languages = tuple(source_first(set(cells.languages), dataset.language))
    column_of = {code: column for column, code in enumerate(languages)}
    table = np.tile([MISSING, 0, 0, -1], (len(ids), len(languages), 1))
    at = np.searchsorted(ids, cells.question_ids), [column_of[code] for code in cells.languages]
    table[at] = np.array([cells.given, cells.correct, cells.cut_off, cells.millionths]).T
    kept: list[dict[str, str]] = [json.loads(extra) if extra != "{}" else {} for extra in extras]
    names = dict.fromkeys(name for row in kept for name in row)
    labels = {name: [row.get(name, "") for row in kept] for name in names}
    numbers: dict[str, int] = {}
    return Outcomes(
        source=dataset.language,
        languages=languages,
        ids=ids,
        groups=np.array(
            [
                numbers.setdefault(group, len(numbers))
                for group in with_copies(texts, answers, groups, dataset.language)
            ]
        ),
        choices=np.array(choices),
        given=table[..., 0].astype(np.int8),
        correct=table[..., 1].astype(bool),
        cut_off=table[..., 2].astype(bool),
        confidence=np.where(table[..., 3] < 0, np.nan, table[..., 3] / 1e6),
        labels={"topic": [it or "" for it in topics], "country": [it or "" for it in countries]} | labels,
    )


def _field(typed: str, sizes: Mapping[str, int]) -> str:
    known = [name for name, size in sizes.items() if size]
    name = typed if typed in known else next((it for it in known if _plain(it) == _plain(typed)), None)
    if name is None:
        remedy = f"They have: {', '.join(known)}." if known else "They were imported with no other column."
        raise LskError(f"These questions have no field `{typed}`.", remedy)
    if sizes[name] > MOST_GROUPS:
        raise LskError(
            f"`{name}` has {sizes[name]:,} different values.",
            f"Group by a field with {MOST_GROUPS:,} at most.",
        )
    return name


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))
