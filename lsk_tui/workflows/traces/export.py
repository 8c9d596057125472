"""Writing traces out: as records for programs, or as one page for people."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from lsk_tui.datasets.tables import writing
from lsk_tui.errors import LskError
from lsk_tui.events import Event, Job, Progress, relay
from lsk_tui.store import runs
from lsk_tui.store.traces import Trace
from lsk_tui.workflows.traces import finding
from lsk_tui.workflows.traces.finding import Found
from lsk_tui.workflows.workspace import Workspace

FORMATS = (*writing.FORMATS, "html")
REPORT_EVERY = 1000
PageWriter = Callable[[str, Found, Iterator[Trace], Path | None], None]


def record(trace: Trace) -> dict[str, object]:
    """The trace record. What was not recorded is null, and so is `correct` for a cell never asked."""
    answer, question, note = trace.answer, trace.question, trace.note
    grading = {
        "accepted": question.accepted,
        "translated_accepted": trace.wording and trace.wording.accepted,
        "matched": answer.matched,
        "grader": answer.grader,
        "judge": answer.judge,
        "overruled": answer.ruled is not None,
    }
    return {
        "id": question.key,
        "language": trace.language,
        "answer": trace.given,
        "correct": None if answer.missing else answer.correct,
        "prompt": trace.prompt or None,
        "thinking": trace.thinking,
        "reasoning": trace.reasoning,
        "tokens": answer.tokens,
        "probability": answer.probability,
        "probabilities": trace.probabilities or None,
        "opener": trace.opener,
        "scoring": "short" if trace.short else "text" if trace.by_text else "letter",
        "shown_order": answer.layout or None,
        "truncated": answer.truncated,
        "forced": trace.forced,
        "expected": question.answer or None,
        "written_answer": answer.written,
        "written_in": answer.written_in,
        "letter_mass": answer.letter_mass,
        "missing": answer.missing,
        "question": question.text,
        "choices": question.choices,
        "translated_question": trace.wording and trace.wording.question,
        "translated_choices": trace.wording and trace.wording.choices,
        "translation_flags": trace.wording.flags if trace.wording else [],
        "country": question.country,
        "topic": question.topic,
        "split": question.split,
        "full_row": trace.full_row,
        "note": note.text if note else "",
        "tags": note.tags if note else [],
        **(grading if trace.short else {}),
    }


def records(found: Found, traces: Iterable[Trace]) -> Iterator[dict[str, object]]:
    """The traces' records. Where two runs are compared, each record says whose it is."""
    for trace in traces:
        run_id = trace.answer.run_id
        model = found.names.get(run_id, "").removeprefix(f"#{run_id} ")
        yield record(trace) | ({"run": run_id, "model": model} if found.names else {})


def export(
    ws: Workspace, found: Found, format: str | None, path: Path | None, write_page: PageWriter
) -> Job[int]:
    """Write to a file, whose name implies the format, or to stdout. Returns the number of traces."""
    format = writing.format_for(format, path, FORMATS)

    def work(report: Callable[[Event], None]) -> int:
        count, total = 0, len(found.ids) * (len(found.names) or 1)

        def counted() -> Iterator[Trace]:
            nonlocal count
            for count, trace in enumerate(finding.matches(ws, found, found.ids), 1):
                if count % REPORT_EVERY == 0:
                    report(Progress("Exporting", count, total, "traces"))
                yield trace
            runs.get(ws.store, found.run.id)  # raises if it was deleted, even before its traces were listed
            if count < total:
                raise LskError("Some answers were redone during the export.", "Export them again.")

        if format == "html":
            name = " beside ".join(found.names.values()) or finding.run_name(ws, found.run)
            write_page(name, found, counted(), path)
        else:
            writing.write_records(records(found, counted()), format, path)
        return count

    if path is None:  # in this thread: one that is cut off while it holds stdout aborts the interpreter
        return work(lambda event: None)
    return (yield from relay(work))
