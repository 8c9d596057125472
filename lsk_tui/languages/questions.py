"""Which language a typed question is in."""

import re
import tomllib
from collections import defaultdict
from functools import cache
from pathlib import Path

from lsk_tui.languages import registry
from lsk_tui.languages.codes import PAPER_LANGUAGES
from lsk_tui.records import ENGLISH

SAMPLE = 600  # characters from each end, since a question may precede or follow what was pasted
CLEAR_LEAD = 2  # common words
LONE_LETTER = 0.5  # "a" and "y" are also variables
FEWEST_LETTERS = 3  # of another script; fewer are symbols

# A word, which may have Devanagari's vowel signs, after the mark that starts its sentence if there is one.
_WORD = re.compile(r"([.?!:¿¡\n]|^)?[^\w.?!:¿¡\n]*((?:[^\W\d_]|[\u0900-\u0963])+)")
_QUOTED = re.compile(
    r"```.*?```|`[^`\n]*`|\"[^\"]*\"|“[^”]*”|„[^“”]*[“”]|«[^»]*»|(?<!\w)'[^'\n]*'(?!\w)", re.DOTALL
)
_LATIN_RUN = re.compile("[A-Za-z\u00c0-\u024f\u1e00-\u1eff]+")


def question_language(text: str, usual: str = ENGLISH) -> str:
    """The language of a typed question, which is often too short for `identify` and full of foreign names.

    It is the asker's usual language unless its script or its common words say otherwise. lingua, which takes
    a while to load, settles only close cases. Quotations do not count, unless there is nothing else.
    """
    text = text if len(text) <= 2 * SAMPLE else f"{text[:SAMPLE]}\n{text[-SAMPLE:]}"
    unquoted = _QUOTED.sub(" ", text)
    text = unquoted if any(map(str.isalpha, unquoted)) else text
    text = text.lower() if text.isupper() or text.istitle() else text
    votes = _votes(text)
    if text.isascii() and votes[usual] and votes[usual] >= max(votes.values()):
        return usual

    from lsk_tui.languages import identify  # it is slow to import, and a plain question does not need it

    letters, kana = identify.letters_by_script(identify.NOT_PROSE.sub(" ", text))
    script = max((it for it in letters if it != identify.LATIN), key=letters.__getitem__)
    if _outweighs(letters[script], text, max(votes[code] for code in identify.written_in(identify.LATIN))):
        if script == "Han":
            return identify.chinese_or_japanese(kana, letters[script], usual) or "ja"
        unlisted = [code for code, count in votes.items() if count and code not in registry.codes()]
        candidates = identify.written_in(script) + unlisted
    else:
        candidates = identify.written_in(identify.LATIN) if _LATIN_RUN.search(text) else []
    if not candidates:
        return usual
    commonest = min(candidates, key=lambda code: code not in PAPER_LANGUAGES)
    default = usual if usual in candidates else commonest
    most = max(votes[code] for code in candidates)
    if len(candidates) == 1 or 0 < most <= votes[default]:
        return default
    first, *rest = text.split()
    plain = " ".join(word for word in rest if not word[0].isupper())
    if not most:  # only letters that the usual language may lack, or whole sentences, are evidence then
        found = identify.identify(text, default) if not plain.isascii() or len(plain.split()) > 3 else None
        return found if found in candidates else default
    nameless = plain if rest and rest[0][0].isupper() else f"{first} {plain}"
    rivals = [code for code in candidates if votes[code] > max(votes[default], most - CLEAR_LEAD)]
    accented = not "".join(_LATIN_RUN.findall(plain)).isascii()
    is_foreign = default == ENGLISH and not votes[default] and most >= 1 and accented
    if most - votes[default] < CLEAR_LEAD and not is_foreign:
        rivals.append(default)
    by_votes = max(rivals, key=lambda code: (code == default == ENGLISH, votes[code]))
    return identify.likeliest(nameless, rivals) or by_votes


def _votes(text: str) -> dict[str, float]:
    """Distinct common words, by language. Inside a sentence, a word with a capital is part of a name."""
    words = {
        match[2].lower()
        for match in _WORD.finditer(text)
        if match[1] is not None or not match[2][0].isupper()
    }
    votes = defaultdict[str, float](float)
    for code, common in _common_words().items():
        votes[code] = sum(LONE_LETTER if len(it) == 1 and it.isascii() else 1 for it in words & common)
    return votes


def _outweighs(letters: float, text: str, common_words: float) -> bool:
    """Whether another script carries the question, and is not a term within one in Latin letters."""
    latin = sum(map(len, _LATIN_RUN.findall(text)))
    is_more = letters > (2 * latin if common_words >= CLEAR_LEAD else latin / 2)
    return letters >= FEWEST_LETTERS and (common_words < 1 or is_more)


@cache
def _common_words() -> dict[str, frozenset[str]]:
    lists = tomllib.loads(Path(__file__).with_name("common_words.toml").read_text(encoding="utf-8"))
    return {code: frozenset(words.split()) for code, words in lists.items()}
