"""A reply's answer line: what follows the language's cue."""

import re
from collections.abc import Sequence

from lsk_tui.languages.parsing.markup import MOST_READ, abridged, question_starts, visible
from lsk_tui.languages.parsing.vocabulary import CLOSING, STOPS, for_reply, plain
from lsk_tui.records import ENGLISH, LETTERS


def split_answer(text: str, cue: str) -> tuple[str, str]:
    """What comes before the last cue, and the paragraph after it. A quoted cue repeats the instruction."""
    word = re.escape(cue.rstrip(" \u00a0\u202f:："))
    cues = list(re.finditer(rf"(?<![\"„“«「])(?<!« )(?i:{word})[* \u00a0\u202f]*[:：][*\s]*", text))
    if not cues:
        return text, ""
    last = cues[-2] if len(cues) > 1 and cues[-1].end() == len(text) else cues[-1]
    paragraph = text[last.end() :].partition("\n\n")[0].removesuffix("\n")
    return text[: last.start()], abridged(paragraph).strip(" *")


def stated_answer(text: str, cue: str) -> str:
    return split_answer(text, cue)[1]


def short_answer(text: str, cue: str, *, reasoned: bool) -> tuple[str, str]:
    """A reply's reasoning and its short answer. With no cue, that is all, or after reasoning the end."""
    text = _first_answer(visible(text), cue)
    reasoning, stated = split_answer(text, cue)
    if reasoning != text:
        return reasoning, stated
    reasoning, _, stated = text.strip().rpartition("\n\n") if reasoned else ("", "", text)
    return reasoning, abridged(stated).strip()


def _first_answer(text: str, cue: str) -> str:
    """The reply up to a question that the model invents after answering."""
    start = text[: 2 * MOST_READ].replace("*", " ").replace("：", ":")
    for end in question_starts(start, (), for_reply(f"{cue} {start}", ENGLISH)):
        head = text[:end].strip()
        if stated_answer(head, cue) or (head and "\n" not in head and not head.endswith((":", "："))):
            return head
    return text


def closing_line(text: str) -> str:
    return text.rstrip().rpartition("\n")[2]


def named_choice(line: str, choices: Sequence[str]) -> str | None:
    """The letter of the one choice whose text is the whole line."""
    named = [letter for letter, it in zip(LETTERS, choices, strict=False) if _bare(it) == _bare(line)]
    return named[0] if len(named) == 1 and _bare(line) else None


def _bare(text: str) -> str:
    return " ".join(plain(text).casefold().split()).lstrip("\"'„“«「 ").rstrip(f"{CLOSING}{STOPS}“ ")
