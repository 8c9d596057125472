"""A user's word on whether a short answer is right."""

from lsk_tui.errors import LskError
from lsk_tui.store import answers
from lsk_tui.store.tables import RunRow
from lsk_tui.workflows.traces import finding
from lsk_tui.workflows.traces.finding import Trace, TraceFilter
from lsk_tui.workflows.workspace import Workspace


def require_short(run: RunRow) -> None:
    if not run.short:
        raise LskError(f"Run {run.id} has multiple-choice questions, which their keys grade.")


def trace_of(ws: Workspace, run: RunRow, question: str, language: str | None) -> Trace:
    typed = TraceFilter(finding.languages_in(run, language or ""), question=question)
    found = list(finding.read(ws, finding.find(ws, run, finding.as_stored(ws, run, typed)).ids))
    if not found:
        raise LskError(f"Run {run.id} has no answer to {question!r}{f' in {language}' if language else ''}.")
    if len(found) > 1:
        codes = ", ".join(trace.language for trace in found)
        raise LskError(f"{question!r} was asked in several languages.", f"Name one of {codes}.")
    return found[0]


def overrule(ws: Workspace, trace: Trace, correct: bool | None) -> Trace:
    """Make the answer right or wrong, whatever the grader says. None takes that back."""
    answer = trace.answer
    if answer.grader is None:
        cause = "was never asked" if answer.missing else "is multiple choice, which its key grades"
        raise LskError(f"Only a short answer's grade can be overruled, and this question {cause}.")
    answers.rule(ws.store, answer.run_id, answer.question_id, answer.language, correct)
    return next(it for it in finding.siblings(ws, trace) if it.language == trace.language)


def flip(ws: Workspace, trace: Trace) -> Trace:
    """Overrule the grade, or take a ruling back."""
    return overrule(ws, trace, not trace.answer.correct if trace.answer.ruled is None else None)
