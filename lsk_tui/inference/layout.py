"""Which choices a model is shown, and in which order.

A layout is the question's own letters in the order shown, as "CADB". It is `HIDDEN` when the choices are
scored by their text and not shown at all, and None when they are shown as given.
"""

import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from statistics import NormalDist

from lsk_tui.conditions import Scoring
from lsk_tui.languages.listing import needs_list, refers_to_choices
from lsk_tui.records import LETTERS, Wording, digest

HIDDEN = ""
FALSE_ALARMS = 0.005
HARMLESS_EXCESS = 0.05


def layout_for(
    source: Wording, language: str, scoring: Scoring, seed: int | None = None, asked: Wording | None = None
) -> str | None:
    """The layout for every language, from the question as it was written. A `seed` reorders the choices.

    `asked` is the translation that the model is given. Its choices are listed if their texts coincide.
    """
    if not source.choices:
        return None
    distinct = _texts_differ(source) and _texts_differ(asked or source)
    if scoring == "text" and distinct and not needs_list(source, language):
        return HIDDEN
    if seed is None or refers_to_choices(source, language):
        return None
    # By the texts alone, so that the place which the file gave the key leaves no trace.
    question = digest(seed, source.question, sorted(source.choices))
    return "".join(sorted(source.letters, key=lambda it: digest(question, source.choices[LETTERS.index(it)])))


def _texts_differ(wording: Wording) -> bool:
    """Whether the choices differ in more than case and spacing. Texts are scored with a capital first."""
    texts = (unicodedata.normalize("NFC", choice.upper().casefold()) for choice in wording.choices)
    return len({" ".join(text.split()) for text in texts}) == len(wording.choices)


def arranged(wording: Wording, layout: str | None) -> Wording:
    """The wording with its choices in the order shown."""
    if not layout:
        return wording
    return replace(wording, choices=tuple(wording.choices[LETTERS.index(letter)] for letter in layout))


def keys_are_uneven(counts: Iterable[tuple[str | None, str | None, int, str, int]]) -> bool:
    """Whether a habit for one letter would pass for knowledge, of all questions or of a topic or country.

    `counts` are (topic, country, number of choices, key, number of such questions).
    """
    parts: defaultdict[tuple[str, str | None], Counter[tuple[int, str]]] = defaultdict(Counter)
    for topic, country, choices, key, questions in counts:
        for part in (("all", None), ("topic", topic), ("country", country)):
            parts[part][choices, key] += questions
    kinds = Counter(kind for kind, _ in parts)
    return any(_is_uneven(keys, kinds[kind]) for (kind, _), keys in parts.items())


def _is_uneven(keys: Mapping[tuple[int, str], int], siblings: int) -> bool:
    """Whether some letter is the key too often or too seldom, given counts by (choices, key)."""
    letters = LETTERS[: max(choices for choices, _ in keys)]
    limit = NormalDist().inv_cdf(1 - FALSE_ALARMS / (siblings * len(letters)))
    for place, letter in enumerate(letters):
        offered = [(count, 1 / choices, key) for (choices, key), count in keys.items() if choices > place]
        excess = abs(sum(count * ((key == letter) - chance) for count, chance, key in offered))
        spread = math.sqrt(sum(count * chance * (1 - chance) for count, chance, _ in offered))
        if excess > max(limit * spread, HARMLESS_EXCESS * sum(keys.values())):
            return True
    return False
