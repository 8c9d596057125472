"""Asking for a choice or a short answer as a run does, and reading the reply."""

import re
from collections.abc import Mapping, Sequence

from lsk_tui.conditions import Conditions
from lsk_tui.events import Job
from lsk_tui.inference.prompting import layout_for, prompter, read, stated_in
from lsk_tui.inference.replying import LONGEST_LINE, SENTENCE_ENDS
from lsk_tui.inference.requests import Completion, Engine, Message, Request
from lsk_tui.records import LETTERS, Wording
from lsk_tui.workflows.ask.wordings import Versions

_PLACEHOLDER = re.compile(r"[<\[{]([^\W\d_]+( [^\W\d_]+)+|answer|letter)[>\]}]\.?|[.…_?\s]*", re.IGNORECASE)


def requests_for(
    engine: Engine,
    versions: Versions,
    conditions: Conditions,
    wordings: Mapping[str, Wording],
    histories: Mapping[str, Sequence[Message]],
) -> Job[list[Request]]:
    asker = yield from prompter(engine, wordings, conditions)
    layouts = {code: _layout(versions, conditions, wording) for code, wording in wordings.items()}
    return [
        asker.request(
            number,
            code,
            wording,
            layouts[code],
            histories[code],
            stream=conditions.reasoning,
            short=not wording.choices,
        )
        for number, (code, wording) in enumerate(wordings.items())
    ]


def read_reply(
    versions: Versions,
    conditions: Conditions,
    code: str,
    wording: Wording,
    request: Request,
    done: Completion,
) -> tuple[str | None, str | None, str]:
    """The letter, the letter that the text gives, and the answer's words, a choice's as typed."""
    code = conditions.reason_in or code
    if wording.choices:
        layout = _layout(versions, conditions, wording)
        reading = read(done.text, done.probabilities, wording, code, layout)
        choice = versions.wording.choices[LETTERS.index(reading.letter)] if reading.letter else ""
        return reading.letter, reading.written, choice
    whole = done.finish not in ("length", "loop")
    stated = stated_in(request.opener + done.text, code, reasoned=conditions.reasoning, whole=whole)
    # An answer line that the engine had to stop ends in the middle of a sentence.
    stopped = len(stated) >= LONGEST_LINE - 2 if request.readout else not whole
    is_fragment = stopped and done.text.endswith(stated) and not stated.endswith(SENTENCE_ENDS)
    return None, None, "" if is_fragment or _PLACEHOLDER.fullmatch(stated) else stated


def _layout(versions: Versions, conditions: Conditions, asked: Wording) -> str | None:
    return layout_for(versions.wording, versions.source, conditions.scoring, asked=asked)
