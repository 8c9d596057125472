"""Grading replies: when they arrive, and again after the grader or a question's key has changed."""

from collections.abc import Callable, Mapping, Sequence

from lsk_tui.errors import LskError
from lsk_tui.events import Job, Progress, finish
from lsk_tui.inference.prompting import Reading, reply_key
from lsk_tui.inference.requests import NO_REPLY, Completion, Engine, Request, drive
from lsk_tui.languages import grading as grader
from lsk_tui.languages.identify import identify
from lsk_tui.records import SHORT, Wording, shown_letter, split_accepted
from lsk_tui.store import answers, questions, runs, translations
from lsk_tui.store.answers import Cell, Reply
from lsk_tui.store.database import chunks
from lsk_tui.store.tables import DatasetRow, QuestionRow, RunRow
from lsk_tui.text import plural
from lsk_tui.workflows.workspace import Workspace


def reply_of(engine: Engine, request: Request, done: Completion) -> Reply:
    short = done.answer_probability
    return Reply(
        key=reply_key(engine, request),
        finish=done.finish,
        text=done.text,
        prompt=engine.prompt(request),
        tokens=done.tokens,
        prompt_tokens=done.prompt_tokens,
        probabilities=done.probabilities if short is None else {SHORT: short},
        letter_mass=done.letter_mass,
        opener=request.opener if done.text else "",
    )


def replies_to(
    ws: Workspace, engine: Engine, requests: Sequence[Request], progress: Callable[[int], Progress]
) -> Job[list[Reply]]:
    """Each request's reply, which is asked for and stored unless it is there. `progress` takes a count."""
    keys = [reply_key(engine, request) for request in requests]
    found = answers.replies(ws.store, keys)

    def keep(request: Request, done: Completion) -> Progress:
        reply = reply_of(engine, request, done)
        found[reply.key] = reply
        if reply.finish not in NO_REPLY:  # otherwise it is asked again next time
            answers.add_replies(ws.store, [reply])
        return progress(len(found))

    lacking = {key: request for key, request in zip(keys, requests, strict=True) if key not in found}
    yield from drive(engine, lacking.values(), keep)
    return [found[key] for key in keys]


def graded(cell: Cell, key: str, reading: Reading, reply: Reply | None, reason_in: str | None = None) -> Cell:
    """The cell, filled in. A recorded letter may come with no reply."""
    cell = cell._replace(letter=reading.letter, written=reading.written, correct=reading.letter == key)
    if reply is None:
        return cell
    return cell._replace(
        probability=reply.probabilities.get(shown_letter(reading.letter, cell.layout) or SHORT),
        letter_mass=reply.letter_mass,
        tokens=reply.tokens,
        truncated=reply.finish in ("length", "loop"),
        written_in=_written_in(reply.text, reason_in or cell.language) if reply.text else None,
    )


def _written_in(text: str, code: str) -> str | None:
    """Identification knows no regions or second scripts, so any Portuguese counts for pt-BR."""
    language = code.partition("-")[0]
    found = identify(text, language)
    return code if found == language else found


def key_of(wordings: Mapping[str, Wording]) -> dict[str, str]:
    """A question's one key: every answer that any of its languages accepts, with the first that does."""
    key: dict[str, str] = {}
    for language, wording in wordings.items():
        for answer in wording.accepted:
            key.setdefault(answer, language)
    return key


def stored_keys(
    ws: Workspace, asked: Sequence[QuestionRow], source: str, translators: Mapping[str, str]
) -> dict[int, dict[str, str]]:
    """Each short question's key, from the dataset's own languages and those that a run translates into."""
    wordings = {it.id: {source: it.wording} for it in asked if it.accepted}
    if wordings:
        own = questions.ready_made_counts(ws.store, asked[0].dataset_id)
        versions = {**dict.fromkeys(own, translations.DATASET), **translators}
        for (question_id, language), row in translations.in_use(ws.store, versions, wordings).items():
            if row.usable:
                wordings[question_id].setdefault(language, row.wording)
    return {question_id: key_of(its) for question_id, its in wordings.items()}


def matched(cell: Cell, stated: str, asked: Wording, key: Mapping[str, str]) -> Cell:
    """The cell with the grader's word on it. The store lets a ruling or a given grade prevail."""
    key = dict.fromkeys(asked.accepted, cell.language) | dict(key)
    match = grader.matching_answer(stated, key, asked.question, cell.language)
    return cell._replace(stated=stated or None, matched=match, grader=grader.VERSION, correct=bool(match))


def regrade(ws: Workspace, run: RunRow) -> Job[str]:
    """Grade again what another version of the grader graded. It needs no model, and says what it did."""
    if not (rows := answers.outdated_grades(ws.store, run.id, grader.VERSION)):
        return f"Every answer is already graded by grader {grader.VERSION}."
    changed = done = 0
    for block in chunks(rows, 500):
        yield Progress("Grading again", done, len(rows), "answers")
        sources = questions.by_ids(ws.store, [row.question_id for row in block])
        wordings = translations.by_ids(ws.store, filter(None, (row.wording_id for row in block)))
        own_keys = stored_keys(ws, sources, run.source_language, run.translators)
        cells = []
        for row, source in zip(block, sources, strict=True):
            asked = wordings[row.wording_id] if row.wording_id else source
            cell = matched(row, row.stated or "", asked.wording, own_keys[source.id])
            if row.judge:  # a judge's match stands until a rule finds one
                by_judge = cell._replace(matched=row.matched, correct=bool(row.matched))
                cell = cell._replace(judge=None) if cell.matched else by_judge
            changed += row.ruled is None and row.given is None and cell.correct != row.correct
            cells.append(cell)
        answers.replace_grades(ws.store, cells)
        done += len(block)
    return f"Graded {plural(done, 'answer')} again with grader {grader.VERSION}: {changed:,} changed."


def is_outdated(ws: Workspace, run: RunRow) -> bool:
    return run.short and bool(answers.outdated_grades(ws.store, run.id, grader.VERSION, 1))


def question_named(ws: Workspace, dataset: DatasetRow, name: str) -> QuestionRow:
    """The dataset's question with the id that users see."""
    if (row_id := questions.ids_by_key(ws.store, dataset.id).get(name)) is None:
        raise LskError(f"{dataset.name} has no question {name!r}.", "`lsk traces` lists the ids.")
    return questions.by_ids(ws.store, [row_id])[0]


def correct(ws: Workspace, question: QuestionRow, key: str | None, excluded: bool | None) -> str:
    """Set what is not None, grade every run again, and say what was done.

    A key is a choice's letter, or the accepted short answers with `|` between them.
    """
    values: dict[str, object] = {}
    done = []
    if key is not None:
        values = _key_values(question, key)
        done.append(f"The key of {question.key} was {question.answer or ' | '.join(question.accepted)}.")
        done.append(f"It is now {values.get('answer', key.strip())}.")
    if excluded is not None:
        values["excluded"] = excluded
        done.append(f"{question.key} {'is no longer scored' if excluded else 'is scored again'}.")
    run_ids = questions.change(ws.store, question.id, **values)
    if question.accepted:
        for run_id in run_ids:
            finish(regrade(ws, runs.get(ws.store, run_id)))
    return f"{' '.join(done)} This applies to {plural(len(run_ids), 'stored run')} and to all later ones."


def _key_values(question: QuestionRow, key: str) -> dict[str, object]:
    if question.accepted:
        if not (accepted := split_accepted(key)):
            raise LskError("The key is empty.", "Give the accepted answers, with | between them.")
        return {"accepted": list(accepted)}
    letter, letters = key.strip().upper(), list(question.wording.letters)
    if letter not in letters:
        raise LskError(f"{key!r} is not one of the choices.", f"Give one of {', '.join(letters)}.")
    return {"answer": letter}
