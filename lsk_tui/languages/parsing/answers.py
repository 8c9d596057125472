"""Reading a reply's letter or short answer. What cannot be read is unanswered, never guessed."""

import json
import re
from collections.abc import Sequence

from lsk_tui.languages import registry
from lsk_tui.languages.parsing.claims import Claim, Rank, find_claims
from lsk_tui.languages.parsing.markup import MOST_READ, abridged, question_starts, visible
from lsk_tui.languages.parsing.mentions import ReplyText
from lsk_tui.languages.parsing.vocabulary import CLOSING, STOPS, Vocabulary, for_reply, plain
from lsk_tui.records import ENGLISH, LETTERS

_FIELD = re.compile(
    r"""["'](?P<key>[^"'\n]{1,40})["']\s{0,9}:[\s\[]{0,20}"""
    r"""(?:"(?P<double>(?:[^"\\\n]|\\.){0,500}+)(?:"|$)|'(?P<single>[^'\n]{0,500}+)'|(?P<bare>\w{1,20})\s{0,9}[,}])"""
    r"""(?P<more>\s{0,9},\s{0,9}"[^"\n]{1,200}"\s{0,9}[,\]])?"""
)
_EXPLAINING = re.compile(r"reason|expla|why|confiden|analy|option|choices|wrong|incorrect", re.IGNORECASE)
_BOXED = re.compile(r"\\(?:boxed|fbox) ?\{(?P<result>(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+)\}")
_SENTENCES = re.compile(r"(?<=[\n。！？])(?=\S)|(?<=[.!?।؟] )(?=\w)")


def parse_answer(text: str, choices: Sequence[str], language: str) -> str | None:
    """The letter that a reply gives as its answer; None if it gives none, or several.

    `choices` are as the model saw them, and `language` is the code that it was asked in.
    """
    text = abridged(visible(text, box=r"\\boxed{\1}"))
    words = for_reply(text, language)
    text = plain(text).strip()
    # Before any answer, a question is this one, repeated.
    for end in question_starts(text, choices, words):
        claims = _claims(text[:end].rstrip(), choices, words)
        if any(claim.rank >= Rank.PREFERRED for claim in claims):
            return _decide(claims)
    return _decide(_claims(text, choices, words))


def _claims(text: str, choices: Sequence[str], words: Vocabulary) -> list[Claim]:
    field = _json_answer(text, words)
    if field is not None:
        text = plain(f"Answer: {field}").strip()
    return find_claims(ReplyText(text, choices, words))


def parse_language_pick(text: str, codes: Sequence[str]) -> str | None:
    """The language among `codes` that a reply picks, by its English name, its own name or its code."""
    text = plain(abridged(visible(text)))
    fields = [_value(field) for field in _FIELD.finditer(text) if "lang" in field["key"].lower()]
    text = (fields[-1] if fields else text).strip().casefold()
    code = text.strip(".\"' ")
    if code in codes:
        return code
    names = {registry.name_of(code).casefold(): code for code in codes}
    names |= {plain(registry.get(it).native).casefold(): it for it in codes if it in registry.codes()}
    name = rf"(?<![a-z])({'|'.join(map(re.escape, names))})(?![a-z])"
    # A reply that names several picks the one that it declares, or else the one that it opens with.
    for pattern in (
        rf"(?:language(?: is| would be|:)|answer(?: is|:)|choose|pick)\W{{1,4}}{name}",
        rf"^\W{{0,4}}{name} ?(?:[.\n(]|, because|because|$)",
        name,
    ):
        named = {names[found] for found in re.findall(pattern, text)}
        if named:
            return named.pop() if len(named) == 1 else None
    return None


def _json_answer(text: str, words: Vocabulary) -> str | None:
    """The last answer field's value. A pattern finds it, since replies are often cut off or invalid JSON."""
    if "{" not in text:
        return None
    for field in reversed(list(_FIELD.finditer(text))):
        key = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", plain(field["key"]))
        is_answer = (words.answer.search(key) or key.lower() == "choice") and not _EXPLAINING.search(key)
        if is_answer and not _value(field).startswith("<"):  # "<letter>" is the instruction, echoed
            return "" if field["more"] else _value(field)
    return None


def _value(field: re.Match[str]) -> str:
    if field["double"] is None:
        return field["single"] or field["bare"] or ""
    try:
        return str(json.loads(f'"{field["double"]}"'))
    except ValueError:
        return field["double"]


def _decide(claims: list[Claim]) -> str | None:
    """The last stated answer stands, since models correct themselves. Weaker claims must all agree."""
    rank = max((claim.rank for claim in claims), default=None)
    firmest = [claim for claim in claims if claim.rank is rank]
    if rank is Rank.STATED:
        return max(firmest, key=lambda claim: claim.position).letter
    letters = {claim.letter for claim in firmest}
    return letters.pop() if len(letters) == 1 else None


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
