"""Reading the files of one import of answers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lsk_tui.datasets import answers, inspect_logs, lm_eval
from lsk_tui.datasets.answers import FailedRequestError, RawAnswer
from lsk_tui.datasets.entries import Findings, RawQuestion
from lsk_tui.datasets.tables.reading import read_rows
from lsk_tui.datasets.tables.rows import BadRowError, Row
from lsk_tui.errors import LskError
from lsk_tui.events import Job, Progress
from lsk_tui.languages.codes import Tag
from lsk_tui.text import plural
from lsk_tui.workflows.data.recorded_cells import REPORT_EVERY
from lsk_tui.workflows.data.spool import Spool


@dataclass
class AnswerFiles:
    """What was read besides the records. A file has its records' places, and whether any is doubtful."""

    files: list[tuple[Path, range, bool]] = field(default_factory=list)
    languages: dict[Tag, None] = field(default_factory=dict)
    logged: list[tuple[RawQuestion, Tag]] = field(default_factory=list)
    has_text: bool = False


def read_answers(
    paths: Sequence[Path],
    language: Tag | None,
    encoding: str | None,
    records: Spool[RawAnswer],
    findings: Findings,
) -> Job[AnswerFiles]:
    read, failed, repeats = AnswerFiles(), 0, 0
    first_failed = ""
    for path in _files(paths):
        log, start, checked, doubtful = lm_eval.Log(path, language), len(records), False, False
        for count, row in enumerate(_rows(path, encoding)):
            if count % REPORT_EVERY == 0:
                yield Progress("Reading", len(records), None, "answers")
            try:
                if row.problem:
                    raise row.bad(row.problem)
                if lm_eval.is_sample(row):
                    record = log.sample(row)
                elif not inspect_logs.is_sample(row):
                    if not checked:
                        answers.check_columns(row, language)
                    checked = True
                    record = answers.recorded_answer(row, language)
                elif row.text("epoch") in ("1", "1.0"):
                    record = inspect_logs.sample(row, language)
                else:
                    repeats += 1
                    continue
            except BadRowError as error:
                findings.reject(error)
            except FailedRequestError:
                failed, first_failed = failed + 1, first_failed or row.where
            else:
                read.languages[record.language] = None
                read.logged += [(record.asked, record.language)] if record.asked else []
                read.has_text |= bool(record.reasoning)
                doubtful |= bool(record.doubtful)
                records.append(record)
        read.files.append((path, range(start, len(records)), doubtful))
    if failed:
        findings.warn(f"Left out {plural(failed, 'request')} that failed, such as {first_failed}.")
    if repeats:
        findings.warn(f"Left out {plural(repeats, 'sample')} of epochs after the first.")
    yield Progress("Reading", len(records), len(records), "answers")
    return read


def _rows(path: Path, encoding: str | None) -> Iterator[Row]:
    if path.suffix == inspect_logs.SUFFIX:
        return inspect_logs.archived_rows(path)
    return read_rows(path, answers.KNOWN, encoding=encoding, keep_bad=True)


def _files(paths: Sequence[Path]) -> Iterator[Path]:
    """The named files, with each folder replaced by the logs in it."""
    patterns = ("samples_*.jsonl", f"*{inspect_logs.SUFFIX}", "????-??-??T*.json")
    for path in paths:
        found = sorted(log for name in patterns for log in path.rglob(name)) if path.is_dir() else [path]
        if not found:
            raise LskError(
                f"The folder {path} holds no logs of lm-evaluation-harness or inspect_ai.",
                "Name the files to import.",
            )
        yield from found
