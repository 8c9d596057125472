"""Grading a short answer against the accepted ones, by the same rules in every language."""

from collections.abc import Mapping, Sequence

from lsk_tui.languages.grading import matching, results
from lsk_tui.languages.grading.hedges import Statement
from lsk_tui.languages.grading.tokens import reader

# Stored with each grade. Raise it with any change, here or in a `[grading]` table, that can change one.
VERSION = "3"
MAX_CHARACTERS = 2000  # of a stated answer; what comes later is not read


def matching_answer(
    stated: str, accepted: Sequence[str] | Mapping[str, str], question: str, language: str
) -> str | None:
    """The accepted answer that the stated one gives; None when it gives none.

    A mapping gives each accepted answer's language. Otherwise they are in that of the stated one.
    """
    stated, words = stated[:MAX_CHARACTERS], reader(language)
    key = accepted if isinstance(accepted, Mapping) else dict.fromkeys(accepted, language)
    if exact := next((it for it in key if it.strip() and _bare(it) == _bare(stated)), None):
        return exact
    said = Statement(words.read(stated), words.read(question), stated, language)
    wanted = {it: value for it, code in key.items() if (value := results.wanted_by(it, reader(code)))}
    for answer in wanted:
        if results.earns(said, answer, reader(key[answer]), wanted):
            return answer
    # A month alone is also a word, and even a name.
    names = (it for it in key if it not in wanted or wanted[it].date[::2] == (None, None))
    return matching.named(said, {it: key[it] for it in names})


def same_answer(first: str, second: str, language: str) -> bool:
    """Whether two stated answers count as one vote: each gives the other."""
    return all(
        matching_answer(one, [other], "", language) for one, other in ((first, second), (second, first))
    )


def _bare(text: str) -> list[str]:
    return text.casefold().rstrip(" .。\n").split()
