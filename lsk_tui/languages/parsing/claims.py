"""The places where a reply gives a choice as its answer, and how firmly each does."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from lsk_tui.languages.parsing.mentions import NEVER_WORDS, Mention, ReplyText
from lsk_tui.languages.parsing.vocabulary import CLOSING, STOPS

# Every look around a place is bounded by these, which keeps the time linear in the reply's length.
BEHIND = 120
PARAGRAPH = 1500
SHORTEST_CUT = 160  # a shorter reply with no full stop is only terse

_BULLET = r"[ \t#>•(\d.-]{0,12}"
_LINE_STARTS = re.compile(rf"(?:^|\n){_BULLET}\Z")
_ITEM = re.compile(rf"^{_BULLET}(?:\w{{1,12}} ?)??\(?([A-J])[.):、]", re.MULTILINE)
_HEADING = re.compile(r":[ \t]{0,9}\n[ \t\n]{0,9}\Z")
_LEADS = re.compile(rf"[{CLOSING}.:、,。।\n]| ?[(—–-]")
_MARKED = re.compile(r"(?<![A-Za-z\d.])([A-J])[.)] ?(?=[^\s.])")
_UNFINISHED = re.compile(r"[^.!?。।؟\"'”」\u0e00-\u0e7f]\Z")  # Thai has no full stop
_OPERAND = re.compile(r"(?:(?<![^\W\d])[A-Za-z]|[)^_]\w?)\Z")
_PUNCTUATED = re.compile(rf"[{CLOSING}.:]|\Z")


class Rank(IntEnum):
    MARKED = 1  # "It stands for B. the superego"
    INTRODUCED = 2  # "The largest is: B. Jupiter"
    PREFERRED = 3  # "The best option is B", "B is correct"
    ALONE = 4  # the reply begins with "B." or its last line is "B"
    STATED = 5  # "The answer is B"


@dataclass(frozen=True)
class Claim:
    rank: Rank
    position: int
    letter: str | None


def find_claims(reply: ReplyText) -> list[Claim]:
    """Every claim in a reply. Letters that are only marked as choices count where there is no other."""
    claims = [*_alone(reply), *_linked(reply), *_praised(reply), *_concluded(reply)] or list(_marked(reply))
    if not _UNFINISHED.search(reply.text[-4:]) or len(reply.text) < SHORTEST_CUT:
        return claims
    # Reasoning that was cut off has reached no conclusion, so a letter in passing is none.
    return [it for it in claims if it.rank > Rank.INTRODUCED or _is_labelled(reply, it)]


def _is_labelled(reply: ReplyText, claim: Claim) -> bool:
    """Whether it is set off as a choice is: on its own line, or with its text. Or it ends the reply."""
    found = reply.mention(claim.position)
    if found is None or claim.letter is None:
        return True
    if found.by_text:
        return found.start < BEHIND or found.end == len(reply.text)
    follows = reply.text[found.end : found.end + 3]
    set_off = _starts_line(reply, found) or reply.own_text_end(found.letter, found.end)
    is_label = len(follows) < 3 or follows[0] == ":" or (follows[0] == "." and not follows[2].isupper())
    return bool(set_off) or is_label


def _concluded(reply: ReplyText) -> Iterator[Claim]:
    """A last clause that only draws the conclusion: "Therefore, C.", "故选C"."""
    text = reply.text
    for lead in reply.words.conclusion.finditer(text, max(0, len(text) - BEHIND)):
        found = reply.mention(lead.end(), after_verb=True)
        if found and not found.by_text and reply.words.last_after.match(text, found.end):
            yield Claim(Rank.STATED, found.start, found.letter)


def _alone(reply: ReplyText) -> Iterator[Claim]:
    """The first line if it begins with a choice, and the last if it is nothing else."""
    text = reply.text
    for start in sorted({0, text.rfind("\n") + 1}):
        found = reply.mention(start)
        if found is None or found.start == found.end or _is_list_item(reply, found):
            continue
        own_text = not found.by_text and reply.own_text_end(found.letter, found.end)
        if reply.is_initial(found) or (not own_text and _is_part(reply, found)):
            continue
        whole = not text[found.end :].strip(CLOSING + STOPS + " ")
        endings = [reply.words.end_after, reply.words.because_after] + ([] if found.by_text else [_LEADS])
        leads = any(ending.match(text, found.end) for ending in endings)
        opens = start == 0 and (whole or leads or own_text) and not _is_refuted(reply, found)
        closes = whole and not (_mentions_others if found.by_text else _may_begin_list)(reply, found)
        if opens or closes:
            yield Claim(Rank.ALONE, start, found.letter)


def _is_part(reply: ReplyText, found: Mention) -> bool:
    """Whether "(a)" numbers a step of the working: a sentence follows it, or it comes under a heading."""
    text = reply.text
    if found.by_text or not text[found.start].islower() or not text.startswith(")", found.end):
        return False
    if found.start > 1:
        return text[found.start] == "a" or f"{chr(ord(text[found.start]) - 1)})" in text[: found.start]
    follows = text[found.end + 1 : found.end + BEHIND].partition("\n")[0]
    explains = reply.words.because_after.match(follows) or reply.words.link.match(follows.lstrip())
    return text[found.start] == "a" and len(follows.split()) > 3 and not explains


def _linked(reply: ReplyText) -> Iterator[Claim]:
    """Choices that follow "is", a colon, or the word for "answer" itself."""
    words = reply.words
    taken = 0  # where the last claim ended: the words before it say nothing of the next
    for link in words.link.finditer(reply.text):
        found = reply.mention(link.end(), after_verb=bool(link["verb"]))
        if found is None or found.start < taken:
            continue
        before = reply.text[max(taken, link.start() - BEHIND) : link.start()].rstrip("\"' ")
        if words.denial_before.search(f"{before} {link['noun'] or ''}") or words.doubt_before.search(before):
            continue
        if words.joined_before.search(before[-9:] + link[0]):  # または, "or", ends in the link は
            continue
        if link[0].strip() in "=-–" and _OPERAND.search(before[-3:]):  # "(V - b)", "x = C"
            continue
        rank = _rank(reply, link, before, found)
        if rank is not Rank.STATED and reply.is_initial(found):
            continue
        if rank is not None and not _is_list_item(reply, found, stated=rank is Rank.STATED):
            taken = found.end
            yield Claim(rank, found.start, found.letter)


def _rank(reply: ReplyText, link: re.Match[str], before: str, found: Mention) -> Rank | None:
    words, text = reply.words, reply.text
    ends = words.end_after.match(text, found.end)
    if link["noun"]:
        if re.search(r"[:=—–\n-]", text[link.end() : found.start]):
            return Rank.STATED
        if found.by_text or _is_refuted(reply, found):
            return None
        # With no verb, "answer B" may only begin a remark on that choice.
        if words.right_before.search(before) or (ends and before[-1:] in STOPS + ",、"):
            return Rank.STATED
        verb_follows = ends and words.link.search(ends[0])
        is_subject = before[-1:] in STOPS + ",、" or verb_follows or words.link.search(before[-12:])
        return Rank.PREFERRED if is_subject and (ends or _LEADS.match(text, found.end)) else None
    if link["box"] or words.answer_before.search(before):
        return Rank.STATED
    if found.letter is None:
        return None
    if words.rethink_before.search(before + text[link.end() : found.start]) and ends and not found.by_text:
        return Rank.STATED
    if link["choose"] or (words.preference_before.search(before) and not words.hedge_before.search(before)):
        return Rank.PREFERRED
    if found.by_text:
        return None if _mentions_others(reply, found) else Rank.INTRODUCED
    marked = _PUNCTUATED.match(text, found.end) or reply.own_text_end(found.letter, found.end)
    settled = marked and text[found.start].isupper() and not _may_begin_list(reply, found)
    return Rank.INTRODUCED if settled and not _is_refuted(reply, found) else None


def _praised(reply: ReplyText) -> Iterator[Claim]:
    """Letters that come before their verdict: "B is the correct answer"."""
    words, text = reply.words, reply.text
    for match in words.praised.finditer(text):
        glyph, end = match["glyph"], match.end("glyph")
        before = text[max(0, match.start() - BEHIND) : match.start()]
        if words.denial_after.match(text, match.end()) or words.doubt_before.search(before):
            continue
        is_article = glyph not in NEVER_WORDS and text.startswith(" ", end) and not match["verb"]
        is_heading = match["noun"] and text.startswith((":", " :"), match.end())
        letter = reply.reading(glyph, end)
        if is_article or is_heading or letter is None or not (match["verb"] or match["right"]):
            continue
        if words.first_before.search(before):
            yield Claim(Rank.PREFERRED, match.start(), None)
        else:
            yield Claim(Rank.STATED if match["noun"] else Rank.PREFERRED, match.start(), letter)


def _marked(reply: ReplyText) -> Iterator[Claim]:
    """Letters written as in the question, "B. the superego", where the dot cannot be a sentence's end."""
    text = reply.text
    for match in _MARKED.finditer(text):
        found = Mention(match[1], match.start(), match.end(1))
        runs_on = text[found.end] == "." and text[match.end()].isalpha() and not text[match.end()].isupper()
        labels = runs_on or _starts_line(reply, found) or reply.own_text_end(match[1], found.end)
        if match[1] in reply.choices and labels and not reply.is_initial(found):
            before = text[max(0, found.start - BEHIND) : found.start]
            unsure = any(test(reply, found) for test in (_may_begin_list, _is_list_item, _is_refuted))
            unsure = unsure or bool(reply.words.hedge_before.search(before))
            yield Claim(Rank.MARKED, found.start, None if unsure else match[1])


def _is_refuted(reply: ReplyText, found: Mention) -> bool:
    """Whether the sentence that a mention begins calls it wrong: "A. Rome is not the capital"."""
    text_end = None if found.by_text else reply.own_text_end(found.letter, found.end)
    return reply.words.refutation_after.match(reply.text, text_end or found.end) is not None


def _mentions_others(reply: ReplyText, found: Mention) -> bool:
    """Whether other choices are written out too. A long reply is taken to weigh several."""
    own = reply.choices.get(found.letter or "", "")
    return len(reply.text) > PARAGRAPH or any(
        it in reply.folded and it not in own for it in reply.choices.values()
    )


def _starts_line(reply: ReplyText, found: Mention) -> bool:
    return not found.by_text and bool(_LINE_STARTS.search(reply.text, max(0, found.start - 14), found.start))


def _may_begin_list(reply: ReplyText, found: Mention) -> bool:
    """Whether "A." may begin a walk through the choices that was cut off before "B."."""
    if found.letter != "A" or not _starts_line(reply, found):
        return False
    line, more, _ = reply.folded[found.end : found.end + PARAGRAPH].partition("\n")
    if more:
        return not reply.text.endswith(tuple(STOPS + CLOSING))
    rest = line.lstrip(CLOSING + ".: ").removeprefix(reply.choices["A"])
    runs_on = not rest.endswith(tuple(STOPS)) or reply.words.link.search(rest)
    return bool(runs_on and rest.strip(STOPS))


def _is_list_item(reply: ReplyText, found: Mention, *, stated: bool = False) -> bool:
    """Whether a line is one of several that go through the choices in order, under one heading."""
    if not _starts_line(reply, found):
        return False
    text, letter = reply.text, found.letter or "A"
    later = _ITEM.search(text, found.end, found.end + PARAGRAPH)
    if later and later[1] > letter:
        between = text[found.end : later.start()]
        if not _HEADING.search(between) and not (stated and "\n\n" in between):
            return True
    is_headed = _HEADING.search(text[max(0, found.start - 24) : found.start].rstrip(" -("))
    if stated or is_headed or not _PUNCTUATED.match(text, found.end):
        return False
    earlier = _ITEM.findall(text, max(0, found.start - PARAGRAPH), found.start)
    return bool(earlier) and earlier[-1] < letter
