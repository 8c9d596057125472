"""Asking the model which language it would answer in: the paper's `llm-selected` baseline."""

from collections.abc import Iterator, Sequence

from lsk_tui.events import Event, Job, Progress
from lsk_tui.inference.prompting import reply_key
from lsk_tui.inference.requests import NO_REPLY, Engine, Message, Request, drive
from lsk_tui.languages.parsing.answers import parse_language_pick
from lsk_tui.languages.prompts import selection_message
from lsk_tui.records import Wording
from lsk_tui.store import answers, questions
from lsk_tui.store.answers import Reply
from lsk_tui.store.database import chunks
from lsk_tui.store.tables import RunRow
from lsk_tui.workflows.grading.replies import reply_of
from lsk_tui.workflows.workspace import Workspace

BUDGET = 24


def pick_languages(ws: Workspace, run: RunRow, engine: Engine, question_ids: Sequence[int]) -> Job[None]:
    picked = answers.picks(ws.store, run.id)
    lacking = [question_id for question_id in question_ids if question_id not in picked]
    instruction = selection_message(Wording(""), run.languages)
    done = len(question_ids) - len(lacking)

    def keep(question_id: int, reply: Reply) -> Progress:
        nonlocal done
        if reply.finish not in NO_REPLY or run.source != "server":  # otherwise it is asked again next time
            answers.add_pick(
                ws.store, run.id, question_id, parse_language_pick(reply.text, run.languages), reply
            )
        done += 1
        return Progress("Asking for a language", done, len(question_ids), "questions")

    def requests() -> Iterator[Request | Event]:
        for block in chunks(lacking):
            for question in questions.by_ids(ws.store, block):
                message = selection_message(question.wording, run.languages)
                request = Request(question.id, (Message("user", message),), BUDGET, shared=instruction)
                if known := answers.replies(ws.store, [reply_key(engine, request)]):
                    yield keep(question.id, *known.values())
                else:
                    yield request

    yield from drive(engine, requests(), lambda asked, it: keep(asked.id, reply_of(engine, asked, it)))
