"""The findings on one run. They need no model, translator or embedder."""

from collections.abc import Mapping, Sequence
from itertools import compress

from lsk_tui.analysis.gaps import answers
from lsk_tui.analysis.gaps.answers import MOST_GROUPS, breakdown
from lsk_tui.analysis.records import Findings, Savings
from lsk_tui.errors import LskError
from lsk_tui.languages.countries import place_name
from lsk_tui.store import matrix as stored_matrix
from lsk_tui.store import runs, translations
from lsk_tui.store.matrix import AskedQuestion, stale
from lsk_tui.store.tables import RunRow
from lsk_tui.text import plural
from lsk_tui.workflows.results.matrix import RunMatrix, load_matrix
from lsk_tui.workflows.results.selection import counterpart
from lsk_tui.workflows.results.soundness import unsound
from lsk_tui.workflows.workspace import Workspace

USUAL_FIELDS = ("topic", "country")


def build_findings(
    ws: Workspace, run: RunRow, by: Sequence[str] = (), loaded: RunMatrix | None = None
) -> Findings:
    """The findings on a run. They always cover topics and countries, and the fields `by` in full."""
    loaded = loaded or load_matrix(ws, run)
    matrix = loaded.matrix.take(loaded.matrix.full)
    labels = _labels(list(compress(loaded.questions, loaded.matrix.full)))
    if "country" in map(_plain, by) and not any(labels["country"]):
        labels["country"] = [place and place_name(place) for place in matrix.places]
    sizes = {name: len(set(values) - {""}) for name, values in labels.items()}
    asked = [_field(name, sizes) for name in by]
    fields = tuple(name for name, size in sizes.items() if 1 < size <= min(MOST_GROUPS, len(matrix) / 2))
    shown = dict.fromkeys([*asked, *(name for name in USUAL_FIELDS if name in fields)])
    languages, pairs = answers.by_language(matrix), answers.with_source(matrix)
    found, recorded = answers.gaps(pairs), run.source == "imported"
    faults = unsound(ws, run)
    steps = answers.next_steps(matrix, found, _cut_short(ws, run, pairs), recorded=recorded)
    return Findings(
        run_id=run.id,
        dataset=loaded.dataset.name,
        model=run.model,
        conditions=run.conditions,
        source=matrix.source,
        questions=len(matrix),
        chance=matrix.chance,
        accuracy={code: it.accuracy for code, it in languages.items()},
        asked={code: it.size for code, it in languages.items()},
        gaps=found,
        consistency=answers.consistency(pairs),
        calibration=answers.calibration(languages),
        by={name: breakdown(matrix, labels[name], asked=name in asked) for name in shown},
        fields=fields,
        steps=tuple(step for step in steps if not (faults and step.action == "more-questions")),
        stale=stale(ws.store, run),
        unsound=faults,
        machine_translated=translations.machine_made(ws.store, run.dataset_id, run.translators),
        suspect_keys=0 if loaded.dataset.format == "demo" else len(stored_matrix.suspects(ws.store, run.id)),
        adaptive=savings(ws, run),
        guessing=answers.guessing(languages),
    )


def _cut_short(ws: Workspace, run: RunRow, pairs: answers.Pairs) -> list[str]:
    """The languages that are behind because their replies were cut off."""
    cut = {code: pair for code, pair in pairs.items() if pair[0].cut_off.any()}
    other = counterpart(ws, run) if cut and run.reasoning else None
    direct = answers.with_source(load_matrix(ws, other).matrix) if other else {}
    return [code for code, pair in cut.items() if answers.caused_by_cut_offs(pair, direct.get(code))]


def _labels(questions: Sequence[AskedQuestion]) -> dict[str, list[str]]:
    """Each field's value for each question, or an empty text. Fields come in the order of their import."""
    labels = {
        "topic": [question.topic or "" for question in questions],
        "country": [question.country or "" for question in questions],
    }
    names = dict.fromkeys(name for question in sorted(questions) for name in question.extra)
    return labels | {name: [question.extra.get(name, "") for question in questions] for name in names}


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


def savings(ws: Workspace, run: RunRow) -> Savings | None:
    """How many calls an adaptive run saved, if any."""
    progress, calls = run.progress, runs.size(ws.store, run.id)[0]
    if not progress.whole or calls >= progress.whole:
        return None
    return Savings(calls, progress.whole, progress.skipped)


def describe_savings(it: Savings) -> str:
    asked = f"{it.calls:,} of the whole matrix's {plural(it.whole, 'cell')}"
    if it.skipped is None:
        return f"This adaptive run is not over. So far it has asked {asked}."
    saved = it.whole - it.calls
    said = f"This adaptive run asked {asked}, and saved {plural(saved, 'call')} ({saved / it.whole:.0%})."
    if it.skipped:
        unasked = plural(it.skipped, "training question")
        said += f" It stopped early with nothing to route by, {unasked} unasked."
    return said
