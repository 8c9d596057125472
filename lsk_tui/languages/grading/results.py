"""Grading against an accepted answer that is a number, a quantity, a date or a time."""

from bisect import bisect_left
from collections.abc import Callable, Mapping
from functools import lru_cache
from itertools import pairwise

from lsk_tui.languages import numbers, registry
from lsk_tui.languages.grading import values
from lsk_tui.languages.grading.hedges import Statement, is_denied
from lsk_tui.languages.grading.tokens import BUT, DIGITS, MINOR, OR, STOP, Lexicon, Reader
from lsk_tui.languages.grading.values import DATE, LAST_DAY, QUANTITY, TIME, Value
from lsk_tui.languages.spelling import pieces, plain
from lsk_tui.records import ENGLISH

YEARS = range(1000, 2101)
LONGEST_NOUN = 2  # words after a number, as in "8 players"
# Beside one of these signs, a number is a bound or part of a formula.
INEXACT = {"inexact": "<>≤≥≠^√×+", "inexact-after": "^π×√+"}


@lru_cache(maxsize=50_000)
def wanted_by(answer: str, words: Reader) -> Value | None:
    """The value that an accepted answer is; None if it is a name. Its noun, if any, lies past its `end`."""
    tokens = words.read(answer)
    for kind in (DATE, TIME, QUANTITY):
        found = values.read(tokens, words.language, kind)
        value = next((it for it in found if it.kind == kind), None)
        if value is None or any(it is not value and tokens[it.start].role == DIGITS for it in found):
            continue
        first, rest = tokens[value.start], Statement(tokens).words(value.end, len(tokens))
        is_clock = value.end > value.start + 1 or values.is_clock(first.text, words.language)
        if (kind == TIME and not is_clock) or (kind == DATE and "/" in first.text and first.amount):
            continue
        is_noun = rest <= LONGEST_NOUN and answer == answer.lower() and first.role == DIGITS
        is_noun = is_noun and not value.unit and not any(it.role == OR for it in tokens)
        is_whole = all(it.role == MINOR for it in tokens[: value.start] if it.forms) and (is_noun or not rest)
        if is_whole and (value.amount is not None or value.date):
            return value
    return None


def earns(said: Statement, answer: str, words: Reader, accepted: Mapping[str, Value]) -> bool:
    """Whether the result that a reply states is this accepted answer, which `words` reads."""
    wanted, key = accepted[answer], words.read(answer)
    is_count = wanted.kind == QUANTITY and not wanted.unit and (wanted.amount or 0) % 1 == 0
    kind = DATE if is_count and (wanted.amount or 0) > LAST_DAY else wanted.kind
    if wanted.kind == QUANTITY and "/" in key[wanted.start].text and (wanted.amount or 0) < 12:
        day = values.read(key, words.language, DATE)[0]  # "12/25" is a fraction or a day
        if day.date and any(it.gives(day) for it in values.read(said.tokens, said.language, DATE)[-1:]):
            return True
    found = [it for it in values.read(said.tokens, said.language, kind) if not is_denied(said, it.span)]
    found = [it for it in found if not _is_stray(said, it)]
    result = _result(said, found, wanted)
    if result is None or not result.gives(wanted):
        return is_count and not found and _is_spelled(said, int(wanted.amount or 0))
    noun = [it.forms for it in key[wanted.end :] if it.is_content and wanted.kind == QUANTITY]
    own = [it for it in said.tokens[result.start + 1 : said.clause(result.span).end] if it.is_content]
    if noun and own and not any(said.is_asked(it) or it.forms & noun[-1] for it in own):
        return False  # "8 coaches" for "8 players"
    rivals = (it for it in _listed_with(said, found, result) if not any(map(it.gives, accepted.values())))
    return not (any(rivals) or _is_inexact(said, result))


def _result(said: Statement, found: list[Value], wanted: Value) -> Value | None:
    """The value that a reply gives as its result. Each test narrows the choice, if any value passes it."""
    tokens, asked = said.tokens, [it.amount for it in said.question if it.amount is not None]
    ends = [at for at, it in enumerate(tokens) if it.role == STOP or it.text == "\n"] + [len(tokens)]
    equals = max((at for at, it in enumerate(tokens) if it.text == "="), default=-1)
    is_year = wanted.amount in YEARS and not wanted.unit and len(asked) < 2  # and not the result of a sum

    def sentence(value: Value) -> int:
        return ends[bisect_left(ends, value.end)]

    def is_remark(value: Value) -> bool:
        depth = sum((it.text == "(") - (it.text == ")") for it in tokens[: value.start])
        return depth > 0 or any(it.role == BUT for it in tokens[found[0].end : value.start])

    tests: tuple[Callable[[Value], object], ...] = (
        lambda it: wanted.kind in (QUANTITY, it.kind) and wanted.unit in ("", it.unit),
        lambda it: is_year and not it.unit and (it.date[0] if it.date else it.amount) in YEARS,
        lambda it: not said.words(0, it.start) and not said.words(it.end, sentence(it)),  # it opens, alone
        lambda it: any(token.role == DIGITS for token in tokens[it.start : it.end]),
        lambda it: sentence(it) == sentence(found[-1]),
        lambda it: it.start > equals,
        lambda it: not is_remark(it),
        lambda it: it.amount not in asked,
        lambda it: not _is_inexact(said, it),
    )
    for test in tests:
        found = list(filter(test, found)) or found
    return found[-1] if found else None


def _is_stray(said: Statement, value: Value) -> bool:
    """Whether it is a number word that counts nothing: an article, `one of them`, or the 四 of 四川."""
    token = said.tokens[value.start]
    if value.date:
        return not (value.date[0] or value.date[2] or said.words(0, len(said.tokens)) <= LONGEST_NOUN)
    if token.role == DIGITS or value.end > value.start + 1:
        return False
    following = said.tokens[value.end : said.clause(value.span).end]
    is_common = token.amount == 1 or token.is_character or not token.is_content
    return is_common and len(following) > token.is_content and not any(map(said.is_asked, following[:1]))


def _listed_with(said: Statement, found: list[Value], result: Value) -> list[Value]:
    """The values in the same list, range or sum, such as `5 or 6`, `from 5 to 7` and `3 + 4`."""
    runs = [found[:1]]
    for one, other in pairwise(found):
        if not _are_listed(said, one, other):
            runs.append([])
        runs[-1].append(other)
    return next(run for run in runs if result in run)


def _are_listed(said: Statement, one: Value, other: Value) -> bool:
    """Whether only an "or", a mark or one word such as "to" stands between two values."""
    first, second, gap = said.tokens[one.start], said.tokens[other.start], said.tokens[one.end : other.start]
    between, words = {it.text for it in gap}, said.words(one.end, other.start)
    verbs = (plain(it) for code in (ENGLISH, said.language) for it in registry.get(code).words["link"])
    if words <= LONGEST_NOUN and "=" not in between and any(it.role == OR for it in gap):
        return True
    if words > 1 or not between.isdisjoint((*"=(.。:", *verbs)):
        return False
    if words and (said.is_asked(first) or said.is_asked(second)):  # "12 in 3 boxes"
        return False
    return (first.role, one.kind) == (second.role, other.kind) and (one.unit in ("", other.unit) or not gap)


def _is_inexact(said: Statement, value: Value) -> bool:
    """Whether the number is only a bound or a part of what is meant, as in `over 88` and `half past 8`."""
    leading, trailing = (_cues(said.language, kind) for kind in INEXACT)
    before = (leading.at(said.tokens, at) for at in range(value.start - 4, value.start))
    after = (trailing.at(said.tokens, at) for at in range(value.start + 1, value.end + 2))
    return (value.start, True) in before or any(after)


def _is_spelled(said: Statement, number: int) -> bool:
    """Whether the reply starts with a large number in words, which German writes as one."""
    if not 100 < number < 10**9 or any(it.role in (DIGITS, OR) for it in said.tokens):
        return False
    written = pieces(said.text, said.language)
    spellings = {"".join(pieces(it, said.language)) for it in numbers.spellings(number, said.language)}
    return not spellings.isdisjoint(("".join(written).rstrip("."), *written[:1]))


@registry.cached
def _cues(language: str, kind: str) -> Lexicon[bool]:
    listed = [INEXACT, registry.grading_words(language), registry.grading_words(ENGLISH)]
    return Lexicon(language, ((cue, True) for words in listed for cue in words.get(kind, ())))
