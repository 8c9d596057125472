"""What users add to traces: notes, tags, and their own word on whether a short answer is right."""

import re
from collections.abc import Sequence

from lsk_tui.errors import LskError
from lsk_tui.store import answers, notes
from lsk_tui.store.tables import RunRow
from lsk_tui.workflows.traces import finding
from lsk_tui.workflows.traces.finding import Trace, TraceFilter
from lsk_tui.workflows.workspace import Workspace

TAG = r"[^\s,;#，、]+"


def parse_tags(typed: str) -> list[str]:
    """The tags in a text, in lower case. They are typed with commas or spaces between them."""
    return list(dict.fromkeys(re.findall(TAG, typed.lower())))


def save_note(ws: Workspace, trace: Trace, text: str, tags: str) -> None:
    notes.save(ws.store, trace.answer, text.strip(), parse_tags(tags))


def toggle_tag(ws: Workspace, trace: Trace, tag: str) -> bool:
    """Put the tag on or take it off, and say whether it is now on."""
    return notes.toggle(ws.store, trace.answer, tag)


def tag_counts(ws: Workspace, run_id: int | None = None) -> notes.Counts:
    """The traces of a run, or of every run, by tag and language. The most used tag comes first."""
    return notes.counts(ws.store, run_id)


def complete_tag(typed: str, tags: Sequence[str]) -> str | None:
    """`typed` with its last word finished, if it starts one of the tags and is not one yet."""
    last = re.search(rf"{TAG}\Z", typed)
    if last is None or (start := last[0].lower()) in tags:
        return None
    fitting = (tag for tag in tags if tag.startswith(start) and tag not in parse_tags(typed))
    return next((typed + tag[len(start) :] for tag in fitting), None)


def rename_tag(ws: Workspace, run_id: int, old: str, new: str) -> int:
    """Rename a tag throughout a run, merging it with any of the new name. Returns the number of traces."""
    if len(names := parse_tags(new)) != 1:
        raise LskError(f"A tag is one word, and {new!r} is not.", "Join words with a hyphen.")
    if not (changed := notes.rename(ws.store, run_id, old.strip().lstrip("#").lower(), names[0])):
        used = ", ".join(sorted(notes.counts(ws.store, run_id)))
        raise LskError(f"Nothing in this run has the tag {old!r}.", f"It has {used or 'no tags'}.")
    return changed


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
    answers.rule(ws.store, answer, correct)
    return next(it for it in finding.siblings(ws, trace) if it.language == trace.language)


def flip_grade(ws: Workspace, trace: Trace) -> Trace:
    """Overrule the grade, or take a ruling back."""
    return overrule(ws, trace, not trace.answer.correct if trace.answer.ruled is None else None)
