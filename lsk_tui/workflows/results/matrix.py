"""From a stored run to its matrix and its findings. They need no model, translator or embedder."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from lsk_tui.analysis.copies import with_copies
from lsk_tui.analysis.gaps import answers
from lsk_tui.analysis.gaps.answers import MOST_GROUPS, Answers, breakdown, by_language
from lsk_tui.analysis.matrix import MISSING, UNANSWERED, Matrix
from lsk_tui.analysis.records import Findings, Savings
from lsk_tui.analysis.routing.results import LanguageResult
from lsk_tui.errors import LskError
from lsk_tui.events import Job
from lsk_tui.languages.countries import place_name
from lsk_tui.records import LETTERS, source_first
from lsk_tui.store import matrix as stored_matrix
from lsk_tui.store import runs, translations
from lsk_tui.store.matrix import AskedQuestion, StoredMatrix, Totals, stale
from lsk_tui.store.tables import DatasetRow, RunRow
from lsk_tui.text import plural
from lsk_tui.workflows.coverage import coverage_of
from lsk_tui.workflows.embed import embed
from lsk_tui.workflows.results.selection import counterpart
from lsk_tui.workflows.results.soundness import unsound
from lsk_tui.workflows.workspace import Workspace

NOT_ASKED = "not-asked"
USUAL_FIELDS = ("topic", "country")


@dataclass(frozen=True, eq=False)
class RunMatrix:
    """A run's matrix, with the question behind each row and, where asked for, each language's rates."""

    dataset: DatasetRow
    questions: tuple[AskedQuestion, ...]
    matrix: Matrix
    languages: dict[str, LanguageResult]


def load_matrix(ws: Workspace, run: RunRow, waiting: Sequence[int] = (), *, rates: bool = False) -> RunMatrix:
    """A run's matrix, not embedded. The `waiting` questions, which have no cell yet, get an empty row."""
    stored = stored_matrix.read(ws.store, run, waiting, totals=rates)
    replied = set(stored.cells.question_ids)
    if not replied.difference(stored.chosen):
        raise LskError(
            f"Run {run.id} of {run.model} on {stored.dataset.name} has no answers yet.",
            "Answer some questions with `lsk run`.",
        )
    wanted = replied.union(waiting)
    questions = tuple(question for question in stored.questions if question.id in wanted)
    matrix = _matrix(stored, questions)
    return RunMatrix(stored.dataset, questions, matrix, _rates(ws, run, stored, matrix) if rates else {})


def embedded(ws: Workspace, loaded: RunMatrix, embedder: str) -> Job[RunMatrix]:
    """The same run with its questions' vectors, which routing needs."""
    vectors = yield from embed(ws, [question.text for question in loaded.questions], embedder)
    return replace(loaded, matrix=replace(loaded.matrix, vectors=vectors))


def _matrix(stored: StoredMatrix, questions: Sequence[AskedQuestion]) -> Matrix:
    cells, source = stored.cells, stored.dataset.language
    languages = tuple(source_first(set(cells.languages), source))
    row_of = {question.id: row for row, question in enumerate(questions)}
    column_of = {code: column for column, code in enumerate(languages)}
    table = np.tile([MISSING, 0, 0, -1, -1], (len(questions), len(languages), 1))
    at = [row_of[it] for it in cells.question_ids], [column_of[code] for code in cells.languages]
    table[at] = np.array([cells.given, cells.correct, cells.cut_off, cells.millionths, cells.tokens]).T
    letters, correct, cut_off, millionths, tokens = np.moveaxis(table, 2, 0)
    if questions[0].accepted:  # no two languages' short answers count as the same
        letters = np.where(letters < 0, letters, np.arange(len(languages)))
    texts, answers = [it.text for it in questions], [it.right_answer for it in questions]
    groups = with_copies(texts, answers, [it.group for it in questions], source)
    chosen = None
    if stored.chosen:
        chosen = np.array([[code in stored.chosen.get(it.id, ()) for code in languages] for it in questions])
    return Matrix(
        languages=languages,
        ids=np.array([question.id for question in questions]),
        texts=np.array(texts, dtype=object),
        groups=np.array(groups, dtype=object),
        test=np.array([question.split == "test" for question in questions]),
        choices=np.array([len(question.choices) for question in questions]),
        key=np.array([LETTERS.index(it.answer) if it.answer else UNANSWERED for it in questions]),
        letters=letters.astype(np.int8),
        correct=correct.astype(bool),
        cut_off=cut_off.astype(bool),
        confidence=np.where(millionths < 0, np.nan, millionths / 1e6),
        tokens=np.where(tokens < 0, np.nan, tokens),
        vectors=np.zeros((len(questions), 0), np.float32),
        chosen=chosen,
        source=source,
    )


def _rates(ws: Workspace, run: RunRow, stored: StoredMatrix, matrix: Matrix) -> dict[str, LanguageResult]:
    """The rates on the full rows, for each language that has a reply or was meant to have one."""
    every = source_first([*run.languages, *(it.language for it in stored.totals)], matrix.source)
    full = [question.id for question in stored.questions if question.id not in stored.chosen]
    meant, answers = coverage_of(ws, run, stored.dataset).counts(full), by_language(matrix)
    found = {}
    for code in every:
        if code in matrix.languages or meant.get(code):
            own = [totals for totals in stored.totals if totals.language == code]
            found[code] = _language(run, own, answers.get(code), meant.get(code, 0))
    return found


def _language(run: RunRow, own: Sequence[Totals], answers: Answers | None, meant: int) -> LanguageResult:
    missing = {totals.missing: totals.cells for totals in own if totals.missing}
    if (not_asked := meant - sum(totals.cells for totals in own)) > 0:
        missing[NOT_ASKED] = not_asked
    if answers is None:
        return LanguageResult(asked=0, missing=missing)
    replies = next(totals for totals in own if totals.missing is None)
    answered, imported = int(np.sum(answers.given >= 0)), run.source == "imported"
    return LanguageResult(
        asked=answers.size,
        missing=missing,
        accuracy=answers.accuracy,
        accuracy_when_answered=_share(int(answers.correct.sum()), answered),
        unanswered=1 - answered / answers.size,
        cut_off=None if imported and not answers.cut_off.any() else float(answers.cut_off.mean()),
        letter_mass=replies.letter_mass,
        disagrees=None if run.readout.startswith("text") else _share(replies.disagreeing, replies.written),
        in_language=_share(replies.in_language, replies.identified),
        flagged=None if imported else replies.flagged / answers.size,
        tokens=replies.tokens,
    )


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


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
