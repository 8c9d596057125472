"""Reading the answer from a reply's text. What cannot be read is unanswered, never guessed."""

import json
import re
from collections.abc import Sequence

from lsk_tui.languages import registry
from lsk_tui.languages.parsing import vocabulary
from lsk_tui.languages.parsing.claims import Claim, Rank, find_claims
from lsk_tui.languages.parsing.markup import abridged, question_starts, visible
from lsk_tui.languages.parsing.mentions import ReplyText

_FIELD = re.compile(
    r"""["'](?P<key>[^"'\n]{1,40})["']\s{0,9}:[\s\[]{0,20}"""
    r"""(?:"(?P<double>(?:[^"\\\n]|\\.){0,500}+)(?:"|$)|'(?P<single>[^'\n]{0,500}+)'|(?P<bare>\w{1,20})\s{0,9}[,}])"""
    r"""(?P<more>\s{0,9},\s{0,9}"[^"\n]{1,200}"\s{0,9}[,\]])?"""
)
_EXPLAINING = re.compile(r"reason|expla|why|confiden|analy|option|choices|wrong|incorrect", re.IGNORECASE)


def parse_answer(text: str, choices: Sequence[str], language: str) -> str | None:
    """The letter that a reply gives as its answer; None if it gives none, or several.

    `choices` are as the model saw them, and `language` is the code that it was asked in.
    """
    text = abridged(visible(text, box=r"\\boxed{\1}"))
    words = vocabulary.for_reply(text, language)
    text = vocabulary.plain(text).strip()
    # Before any answer, a question is this one, repeated.
    for end in question_starts(text, choices, words):
        claims = _claims(text[:end].rstrip(), choices, words)
        if any(claim.rank >= Rank.PREFERRED for claim in claims):
            return _decide(claims)
    return _decide(_claims(text, choices, words))


def _claims(text: str, choices: Sequence[str], words: vocabulary.Vocabulary) -> list[Claim]:
    field = _json_answer(text, words)
    if field is not None:
        text = vocabulary.plain(f"Answer: {field}").strip()
    return find_claims(ReplyText(text, choices, words))


def parse_language_pick(text: str, codes: Sequence[str]) -> str | None:
    """The language among `codes` that a reply picks, by its English name, its own name or its code."""
    text = vocabulary.plain(abridged(visible(text)))
    fields = [_value(field) for field in _FIELD.finditer(text) if "lang" in field["key"].lower()]
    text = (fields[-1] if fields else text).strip().casefold()
    code = text.strip(".\"' ")
    if code in codes:
        return code
    names = {registry.name_of(code).casefold(): code for code in codes}
    names |= {
        vocabulary.plain(registry.get(it).native).casefold(): it for it in codes if it in registry.codes()
    }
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


def _json_answer(text: str, words: vocabulary.Vocabulary) -> str | None:
    """The last answer field's value. A pattern finds it, since replies are often cut off or invalid JSON."""
    if "{" not in text:
        return None
    for field in reversed(list(_FIELD.finditer(text))):
        key = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", vocabulary.plain(field["key"]))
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
