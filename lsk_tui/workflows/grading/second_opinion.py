"""A judge's second opinion on the short answers for which the grader's rules found no match."""

from contextlib import closing

from lsk_tui.events import Job
from lsk_tui.records import ENGLISH
from lsk_tui.store import answers, questions
from lsk_tui.store.database import chunks
from lsk_tui.store.tables import AnswerRow, QuestionRow, RunRow
from lsk_tui.text import plural
from lsk_tui.workflows.judge import Judge, Pair
from lsk_tui.workflows.workspace import Workspace

MOST_ACCEPTED = 4  # of a question's accepted answers are put to the judge
LONGEST = 60  # characters; a longer answer is a sentence or a list, which a judge would credit too readily
# Known pairs need two languages, so English answers to English questions take the threshold for this one.
BESIDE_ENGLISH = "es"


def second_opinion(ws: Workspace, run: RunRow, model: str) -> Job[str]:
    """Credit the answers that the judge takes for an accepted one, and say how many those are."""
    judged = credited = 0
    with closing((yield from Judge.named(ws, model))) as judge:
        for block in chunks(answers.unmatched(ws.store, run.id)):
            asked = questions.by_ids(ws.store, [row.question_id for row in block])
            trust, pairs = {}, {}
            for row, question in zip(block, asked, strict=True):
                language = BESIDE_ENGLISH if row.language == ENGLISH else row.language
                if (own := _pairs(run, row, question)) and (
                    found := (yield from judge.thresholds(ENGLISH, language))
                ):
                    trust[row.id], pairs[row.id] = found.trust, own
            odds = yield from judge.odds(
                [it for own in pairs.values() for it in own], "Judging short answers"
            )
            cells = []
            for row in (row for row in block if row.id in pairs):
                match = next((it.first for it in pairs[row.id] if odds[it] >= trust[row.id]), None)
                judged, credited = judged + 1, credited + (match is not None)
                if (row.matched, row.judge) != (match, judge.name):
                    cells.append((row, answers.cell_of(row)._replace(matched=match, judge=judge.name)))
            answers.replace_grades(ws.store, cells)
    return f"{judge.name} judged {plural(judged, 'answer')} that no rule matched, and credited {credited:,}."


def _pairs(run: RunRow, row: AnswerRow, question: QuestionRow) -> list[Pair]:
    """The answer beside each accepted one. Numbers and dates are left to the rules, which compare values."""
    stated = row.stated or ""
    if len(stated) > LONGEST or any(map(str.isdigit, stated)):
        return []
    words = [it for it in question.accepted if not any(map(str.isdigit, it))]
    return [Pair(run.source_language, it, row.language, stated) for it in words[:MOST_ACCEPTED]]
