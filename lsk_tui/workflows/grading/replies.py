"""What a reply makes of a cell, whether a run got it or it was recorded elsewhere."""

from lsk_tui.inference.prompting import Reading, reply_key
from lsk_tui.inference.requests import Completion, Engine, Request
from lsk_tui.languages.identify import identify
from lsk_tui.records import SHORT, shown_letter
from lsk_tui.store.answers import Cell, Reply


def reply_of(engine: Engine, request: Request, done: Completion) -> Reply:
    return Reply(
        key=reply_key(engine, request),
        finish=done.finish,
        text=done.text,
        prompt=engine.prompt(request),
        tokens=done.tokens,
        prompt_tokens=done.prompt_tokens,
        probabilities=done.probabilities
        if done.answer_probability is None
        else {SHORT: done.answer_probability},
        letter_mass=done.letter_mass,
        opener=request.opener if done.text else "",
    )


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
