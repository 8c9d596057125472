"""Near-copies of a question, which must not sit on both sides of a test."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence

from lsk_tui.languages.places import place_in
from lsk_tui.records import Links

# A copy may add this many words, or a quarter of the question's if that is more.
ADDED_WORDS = 8
# A shorter question, such as "Why?", is contained in many that are no copies of it.
FEWEST_WORDS = 3
# The most longer questions that one is compared with, which keeps the work linear.
MOST_COMPARED = 200
_WORD = re.compile(
    "[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]|[^\\W_\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+"
)
_CLAUSE_END = re.compile(r"[.:!?(),;](?:\s|$)|[。\n(]")


def with_copies(
    texts: Sequence[str], answers: Sequence[str], groups: Sequence[str], language: str
) -> list[str]:
    """Each question's group, after joining the groups of near-copies under the first of their names.

    Near-copies have the same right answer and name the same place, and differ only in punctuation, case and
    a few added words. A word that is exchanged for another, as a template's country is, makes a new question.
    """
    links = Links()
    by_answer = defaultdict(list)
    for row, answer in enumerate(answers):
        by_answer[_words(answer)].append(row)
    for rows in (rows for rows in by_answer.values() if len(rows) > 1):
        for first, second in _alike({row: texts[row] for row in rows}):
            kept, joined = sorted((links.root(groups[first]), links.root(groups[second])))
            if kept != joined and place_in(texts[first], language) == place_in(texts[second], language):
                links.join(kept, joined)
    return [links.root(group) for group in groups]


def _alike(texts: dict[int, str]) -> Iterator[tuple[int, int]]:
    """Pairs of rows of which one has all of the other's words, or whose main clauses are the same."""
    first_with: dict[tuple[str, ...], int] = {}
    distinct: dict[int, tuple[str, ...]] = {}
    rows_with = defaultdict(list)
    for row, text in texts.items():
        words = _words(text)
        yield first_with.setdefault(words, row), row
        if first_with[words] == row:
            distinct[row] = words
            for word in set(words):
                rows_with[word].append(row)
    first_with_clause: dict[tuple[str, ...], int] = {}
    for row, words in distinct.items():
        if len(words) < FEWEST_WORDS:
            continue
        most = len(words) + max(ADDED_WORDS, len(words) // 4)
        for other in min((rows_with[word] for word in words), key=len)[:MOST_COMPARED]:
            if len(words) < len(distinct[other]) <= most and _within(words, distinct[other]):
                yield row, other
        clause = max(map(_words, _CLAUSE_END.split(unicodedata.normalize("NFKC", texts[row]))), key=len)
        if len(words) - len(clause) <= min(ADDED_WORDS, len(clause) - 1):
            yield first_with_clause.setdefault(clause, row), row


def _within(words: tuple[str, ...], longer: tuple[str, ...]) -> bool:
    rest = iter(longer)
    return all(word in rest for word in words)


def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(unicodedata.normalize("NFKC", text).casefold()))
