"""What is not read in a reply: thinking, special tokens, further turns and invented questions."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from lsk_tui.languages.parsing.vocabulary import Vocabulary, plain

MOST_READ = 10_000  # characters from each end of a reply

_THINKING = r"(?:\w{1,12}:)?(?:think|thinking|thought|reasoning|scratchpad)"
_THINKING_STARTS = re.compile(
    rf"<{_THINKING}>|\[THINK\]|◁think▷|<\|(?:START_THINKING|begin_of_thought|inner_prefix|think)\|>"
    r"|<\|channel>|<\|channel\|>(?:analysis|commentary)|<\|im_start\|>think|<unused94>"
    r"|\A\s{0,9}(?:(?-i:analysis(?=[^\sa-z:,.]))|Here are my reasoning steps:|Here is my thought process:)",
    re.IGNORECASE,
)
# gpt-oss's `assistantfinal` is its channel header, as servers that drop special tokens leave it.
_THINKING_ENDS = re.compile(
    rf"</{_THINKING}>|\[/THINK\]|◁/think▷|<\|(?:END_THINKING|end_of_thought|inner_suffix)\|>|<channel\|>"
    r"|<\|channel\|>final|(?-i:assistantfinal)|<\|im_start\|>answer|<unused95>|\[BEGIN FINAL RESPONSE\]"
    r"|Here is my response:",
    re.IGNORECASE,
)
# Every mark above holds one of these, and looking for them is many times quicker.
_SIGNS_OF_THINKING = ("<", "[", "◁", "analysis", "assistantfinal", " my ", " My ", " MY ")
_NEXT_TURN = re.compile(
    r"(?:<\|im_start\|>|<start_of_turn>|<\|start_header_id\|>|<\|start\|>|<\|turn>|<\|start_of_role\|>)user"
    r"|<[|｜]user[|｜]>|<\|endoftext\|>|<\|end_of_text\|>|\[INST\]|\n(?:Human|User):",
    re.IGNORECASE,
)
_BOX = re.compile(r"<\|begin_of_box\|>([^<]{0,200})<\|end_of_box\|>")
_TOKEN = re.compile(
    r"<[|｜][\w▁]{1,30}[|｜]>|</s>|<eos>|<end_of_turn>|<turn\|>|</?response>|\[END FINAL RESPONSE\]"
)
_SENTENCE_END = re.compile(r"\n|[.!?।؟] |。(?!\Z)")
MOST_TRIED = 4

_LIST = re.compile(
    r"(?<![\w(])\(?[Aa][.):、] ?(?P<first>[^\n]{1,200}?)\s{1,9}(?:- )?"
    r"\(?[Bb][.):、] ?(?P<second>[^\n]{1,200})"
)
_ASKS = re.compile(r"(?:[?؟]|\( ?\))\W{0,9}\Z")


def visible(text: str, box: str = r"\1") -> str:
    """What follows a model's thinking, and nothing of thinking that was cut off. `box` rewrites GLM's."""
    turns = (found.start() for found in _NEXT_TURN.finditer(text) if found.start())
    text = text[: next(turns, len(text))]
    text = _THINKING_STARTS.split(_THINKING_ENDS.split(text)[-1], maxsplit=1)[0]
    return _TOKEN.sub("", _BOX.sub(box, text))


def unmarked(text: str) -> str:
    """The text without any mark that ends a thinking block."""
    return _THINKING_ENDS.sub("", text)


def split_thinking(text: str) -> tuple[str, str]:
    """A reply's thinking and what follows it, without the marks around the thinking."""
    if not any(sign in text for sign in _SIGNS_OF_THINKING):
        return "", text
    *thoughts, rest = _THINKING_ENDS.split(text)
    rest, *unfinished = _THINKING_STARTS.split(rest, maxsplit=1)
    if not (thoughts or unfinished):
        return "", text
    return _THINKING_STARTS.sub("", "\n".join([*thoughts, *unfinished])).strip(), rest.strip()


def abridged(text: str) -> str:
    """A very long text without its middle, which bounds the work of reading it.

    The cuts are made between sentences, since half of one can seem to give an answer that it does not.
    """
    if len(text) <= 2 * MOST_READ:
        return text
    start, end = text[:MOST_READ], text[-MOST_READ:]
    start_cuts = [found.end() for found in _SENTENCE_END.finditer(start)]
    end_cut = _SENTENCE_END.search(end.rstrip())
    start = start[: start_cuts[-1]] if start_cuts else ""
    return f"{start}\n\n{end[end_cut.end() :] if end_cut else end}"


def question_starts(text: str, choices: Sequence[str], words: Vocabulary) -> list[int]:
    """The first few lines that open a question: by a label such as `Question 2:`, or by choices below."""
    labelled = (found.start() for found in words.question.finditer(text))
    found = (*islice(labelled, MOST_TRIED), *islice(_listed(text, choices), MOST_TRIED))
    # After "Wait, let me reread it", the question is this one again.
    starts = (
        start for start in sorted(set(found)) if not words.rethink.search(text, max(0, start - 80), start)
    )
    return [start for start in starts if start][:MOST_TRIED]


def _listed(text: str, choices: Sequence[str]) -> Iterator[int]:
    """Choices that follow a question mark, or that are not this question's and stand under a new line."""
    own = [plain(choice).casefold().rstrip(".。") for choice in choices[:2]]
    for found in islice(_LIST.finditer(text), 4 * MOST_TRIED):
        stem = text[: found.start()].rstrip(" \n-")
        items = (found["first"].casefold(), found["second"].casefold())
        is_own = any(choice in item for choice, item in zip(own, items, strict=False))
        is_bare = not is_own and not any(re.search(r"[.。:।]", item) for item in items)
        if _ASKS.search(stem[-20:]) or is_bare:
            start = stem.rfind("\n") + 1
            if re.fullmatch(r"\W*\w{1,12} ?:", stem[start:]):  # "Options:" has the question above it
                start = stem[:start].rstrip().rfind("\n") + 1
            # On one line with the answer, the question starts after the last full stop.
            yield start or max(stem.rfind(". "), stem.rfind("。")) + 1
