"""The patterns that find an answer in a reply, built from the words in the languages' data files."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from lsk_tui.languages import registry
from lsk_tui.languages.files import OPTIONAL_WORDS, WORDS
from lsk_tui.records import ENGLISH

# Letters of the scripts that put spaces between words. Chinese, Japanese, Thai and Korean join them.
SPACED = "A-Za-z\u00c0-\u024f\u0370-\u052f\u05d0-\u05ea\u0621-\u06d3\u0900-\u0963\u0980-\u09e3\u1e00-\u1eff"
LOOK_ALIKES = {"Α": "A", "Β": "B", "Ε": "E", "А": "A", "В": "BC", "С": "C", "Е": "EF"}  # Greek, Cyrillic
OPENING = r"""(?:[\s"'“”„«»「『(\[{<【>#,、:=—]|[–-](?!\d))"""  # a pattern; the others are sets
CLOSING = "\"'“”»」』)\\]}>】"
STOPS = ".!?。।؟;\n"

# Markdown, LaTeX and HTML emphasis; colours; invisible marks; Arabic vowel signs and the stretching stroke.
_NOISE = re.compile(
    r"[*`$\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff\u064b-\u0652\u0640\r]|__+|\x1b\[[\d;]{0,20}m"
    r"|\\(?:text|math)(?:bf|rm|it)?(?=\{)|\\[()\[\]]|</?(?:b|strong|em)>|\b_(?=[A-J]_)|(?<=_[A-J])_\b"
)


@dataclass(frozen=True)
class Vocabulary:
    """Patterns named `..._before` search the text that ends at a place; `..._after` match where it starts."""

    glyphs: Mapping[str, str]
    answer: re.Pattern[str]
    question: re.Pattern[str]
    rethink: re.Pattern[str]
    courtesy: re.Pattern[str]
    announcement: re.Pattern[str]
    conclusion: re.Pattern[str]
    last_after: re.Pattern[str]
    letter: re.Pattern[str]
    link: re.Pattern[str]
    lead_in: re.Pattern[str]
    praised: re.Pattern[str]
    answer_before: re.Pattern[str]
    preference_before: re.Pattern[str]
    rethink_before: re.Pattern[str]
    right_before: re.Pattern[str]
    denial_before: re.Pattern[str]
    doubt_before: re.Pattern[str]
    hedge_before: re.Pattern[str]
    first_before: re.Pattern[str]
    denial_after: re.Pattern[str]
    refutation_after: re.Pattern[str]
    joined_before: re.Pattern[str]
    none_after: re.Pattern[str]
    joined_after: re.Pattern[str]
    second_after: re.Pattern[str]
    particle_after: re.Pattern[str]
    because_after: re.Pattern[str]
    end_after: re.Pattern[str]


def plain(text: str) -> str:
    """The text without formatting, and with full-width and circled letters as ordinary ones."""
    return _NOISE.sub("", unicodedata.normalize("NFKC", text)).replace("’", "'")


def for_reply(text: str, language: str) -> Vocabulary:
    """The words of the asked language, of English, and of any language whose cue the reply uses."""
    lowered = text.lower()
    cued = (code for code, cue in _cues() if cue in lowered)
    return _build(frozenset({ENGLISH, language, language.partition("-")[0], *cued}))


@registry.cached
def _cues() -> list[tuple[str, str]]:
    cues = [(code, registry.get(code).cue) for code in registry.codes()]
    cues.append(("ja", "正解"))  # commoner in replies than the cue that we ask for
    return [(code, plain(cue).rstrip(" :").lower()) for code, cue in cues]


def any_of(words: Iterable[str]) -> str:
    """Whole words, longest first; a `*` at either end of one stands for the rest of a word.

    Words with the same edges share one test of them, which is what makes these patterns quick to compile.
    """
    by_edges: dict[tuple[str, str], list[str]] = {}
    for word in sorted(set(words), key=lambda word: (-len(word), word)):
        stem = plain(word)
        start = f"(?<![{SPACED}])" if re.match(f"[{SPACED}]", stem) else ""
        end = f"(?![{SPACED}])" if re.match(f"[{SPACED}]", stem[-1]) else ""
        start += r"\w{0,4}?" if word.startswith("*") else ""
        end = f"[{SPACED}]{{0,9}}+" if word.endswith("*") else end
        by_edges.setdefault((start, end), []).append(re.escape(stem))
    groups = (f"{start}(?i:{'|'.join(stems)}){end}" for (start, end), stems in by_edges.items())
    return f"(?:{'|'.join(groups) or '(?!)'})"


@registry.cached
def _build(languages: frozenset[str]) -> Vocabulary:
    known = [registry.get(code) for code in sorted(languages) if code in registry.codes()]
    answer, option, right, choose, link, filler, wrong, no, none, doubt, conjunction, because, rethink = (
        any_of(word for language in known for word in language.words[kind]) for kind in WORDS
    )
    question, conclude, courtesy = (
        any_of(word for language in known for word in language.words.get(kind, ())) for kind in OPTIONAL_WORDS
    )
    glyphs = LOOK_ALIKES | {
        plain(glyph): its for language in known for glyph, its in language.letters.items()
    }
    native = "|".join(map(re.escape, sorted(glyphs, key=len, reverse=True)))
    # Not part of a word, a formula or an abbreviation: B12, B-cell, C++, D.C., I'm, C'est.
    latin = rf"[A-Ja-j](?![{SPACED}\d+#°=_]|-[A-Za-z]|\.[A-Za-z]\.|'(?:[smtd]\b|ll|ve|[aeéèiouh]))"
    letter = rf"(?P<glyph>{latin}|(?:{native})(?![\w{SPACED}\u0e00-\u0e7f]))"
    closed = rf"[{CLOSING}]{{0,3}}"
    clause = rf"[^{STOPS},،、:]"
    joined = rf" ?(?:[,、،(]? ?{conjunction}|[/&]|(?P<comma>[,、،])) ?"
    aside = r" ?\([^()\n]{1,80}\)"
    return Vocabulary(
        glyphs=glyphs,
        answer=re.compile(answer),
        rethink=re.compile(rethink),
        courtesy=re.compile(courtesy),
        announcement=re.compile(
            rf"(?m:^####(?= -?[\d.,]+$))|{answer}(?: ?{filler})? ?{link}(?! ?{no})[:：\s]*"
        ),
        question=re.compile(
            rf"(?:(?m:^)[ #\[【]{{0,6}}(?:(?i:next|new|another) )?|(?<=[.。] ))"
            rf"{question} ?\d{{0,3}} ?(?:[:\]】]|(?<=\d)[.)\n])"
        ),
        conclusion=re.compile(rf"(?<![^{STOPS},، ]){conclude}(?:[, ]{{0,2}}(?:{conclude}|{choose})){{0,3}}"),
        last_after=re.compile(rf"{closed}(?: ?{option})?(?: ?(?:{link}|{choose}))?[ .。!।]{{0,3}}\Z"),
        letter=re.compile(letter),
        link=re.compile(
            rf"(?P<verb>(?P<choose>{choose})|{link})|(?P<noun>{answer})"
            r"|(?P<box>\\boxed\{|<answer>)|[:=—–→]| - "
        ),
        lead_in=re.compile(rf"(?:{OPENING}|{option}|(?![A-J]){filler}(?! ?[{STOPS}{CLOSING}]|$)){{0,24}}"),
        praised=re.compile(
            rf"(?=[^a-j])(?<![{SPACED}\d]){letter}{closed}"
            rf"(?:{aside}|[.:)] ?{clause}{{1,60}}?(?= ?{link}))?"
            rf"(?: ?{option})?(?: ?{filler})?(?P<verb> ?{link})?(?: ?{filler}){{0,3}} ?(?={right}|{answer})"
            rf"(?P<right>{right}的? ?)?(?P<noun>{answer})?"
        ),
        answer_before=re.compile(rf"{answer}(?:,{clause}{{1,25}},)?{clause}{{0,60}}\Z"),
        preference_before=re.compile(
            rf"(?:{right}{clause}{{0,20}}{option}{clause}{{0,50}}|{option}{clause}{{0,50}}{right}{clause}{{0,30}}"
            rf"|{right}{clause}{{0,8}})\Z"
        ),
        rethink_before=re.compile(rf"{rethink}[^{STOPS}]{{0,12}}\Z"),
        right_before=re.compile(rf"{right}的? ?\Z"),
        denial_before=re.compile(rf"(?:{no}|{wrong}的? ?(?:{answer}|{option})|{answer} ?{wrong}) ?\Z"),
        doubt_before=re.compile(rf"{doubt}{clause}{{0,30}}\Z"),
        hedge_before=re.compile(rf"(?:{no}|{wrong}|{doubt}|{none}){clause}{{0,30}}\Z"),
        first_before=re.compile(
            rf"(?<![{SPACED}])[A-J]{closed} ?(?:{conjunction}|[/&、]) ?(?:{option} ?)?\Z"
        ),
        denial_after=re.compile(rf"{closed}(?: ?[?؟]|(?: ?{option})?(?: ?{link})?(?: ?{filler})? ?{wrong})"),
        refutation_after=re.compile(
            rf"(?:[{CLOSING}.:]{{0,3}} ?{clause}{{0,40}}?{link}|[ :—–-]{{0,3}}) ?{wrong}"
        ),
        joined_before=re.compile(rf"{conjunction}\Z"),
        none_after=re.compile(none),
        joined_after=re.compile(joined),
        second_after=re.compile(
            rf"{closed}(?:{aside}|[.:)] ?{clause}{{1,40}}?(?= ?{conjunction} ?[A-J][.:)]))?{joined}"
            rf"(?:{filler} )?(?:{option} ?)?[\"'(「]?(?=[^a-j]){letter}"
        ),
        particle_after=re.compile(rf" {{1,3}}(?:{link}|{because}|{conjunction}|{option}|{wrong})"),
        because_after=re.compile(rf" ?{because}"),
        end_after=re.compile(rf"{closed}(?: ?{option})?(?: ?{link})? ?(?:[{STOPS}](?!\d)|$)"),
    )
