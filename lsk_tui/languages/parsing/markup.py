"""A reply without what models wrap around it: thinking blocks, special tokens and further turns."""

import re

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


def visible(text: str, box: str = r"\1") -> str:
    """What follows a model's thinking, and nothing of thinking that was cut off. `box` rewrites GLM's."""
    turns = (found.start() for found in _NEXT_TURN.finditer(text) if found.start())
    text = text[: next(turns, len(text))]
    text = _THINKING_STARTS.split(_THINKING_ENDS.split(text)[-1], maxsplit=1)[0]
    return _TOKEN.sub("", _BOX.sub(box, text))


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
