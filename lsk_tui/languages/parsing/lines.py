"""A reply's answer line: what follows the language's cue."""

import re
from collections.abc import Sequence

from lsk_tui.languages.parsing.markup import MOST_READ, abridged, question_starts, visible
from lsk_tui.languages.parsing.vocabulary import CLOSING, STOPS, for_reply, plain
from lsk_tui.records import ENGLISH, LETTERS

_BOXED = re.compile(r"\\(?:boxed|fbox) ?\{(?P<result>(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+)\}")
_SENTENCES = re.compile(r"(?<=[\n。！？])(?=\S)|(?<=[.!?।؟] )(?=\w)")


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
    """A reply's reasoning and its short answer. With no cue, that is all, or after reasoning its result."""
    text = _first_answer(visible(text), cue)
    reasoning, stated = split_answer(text, cue)
    if reasoning != text:
        return reasoning, stated
    return _result(abridged(text).strip(), cue) if reasoned else ("", abridged(text).strip())


def _result(text: str, cue: str) -> tuple[str, str]:
    """The working, and then a boxed result, what follows "the answer is", or else the last paragraph."""
    if boxes := list(_BOXED.finditer(text)):
        return text[: boxes[-1].start()], boxes[-1]["result"].strip()
    if (in_english := split_answer(text, "Answer:"))[1]:
        return in_english
    words = for_reply(cue, ENGLISH)
    sentences = _SENTENCES.split(text)
    while len(sentences) > 1 and words.courtesy.search(sentences[-1]):
        sentences.pop()
    text = "".join(sentences).strip()
    for found in list(words.announcement.finditer(text))[-1:]:
        stated = text[found.end() :].partition("\n\n")[0].strip()
        if stated and not words.rethink.search(text, found.end()):
            return text[: found.start()], stated
    reasoning, _, stated = text.rpartition("\n\n")
    return reasoning, stated.strip()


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
