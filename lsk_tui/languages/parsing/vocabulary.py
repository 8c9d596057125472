"""The patterns that find an answer in a reply, built from the words in the languages' data files."""

import re
import unicodedata
from collections.abc import Iterable

from lsk_tui.languages import registry
from lsk_tui.languages.registry import OPTIONAL_WORDS, WORDS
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


class Vocabulary:
    """The patterns by which a reply in some languages is read.

    Those named `..._before` search the text that ends at a place, and `..._after` match where it starts.
    """

    def __init__(self, languages: frozenset[str]) -> None:
        known = [registry.get(code) for code in sorted(languages) if code in registry.codes()]
        answer, option, right, choose, link, filler, wrong, no, none, doubt, conjunction, because, rethink = (
            any_of(word for language in known for word in language.words[kind]) for kind in WORDS
        )
        question, conclude, courtesy = (
            any_of(word for language in known for word in language.words.get(kind, ()))
            for kind in OPTIONAL_WORDS
        )
        self.glyphs = LOOK_ALIKES | {
            plain(glyph): its for language in known for glyph, its in language.letters.items()
        }
        native = "|".join(map(re.escape, sorted(self.glyphs, key=len, reverse=True)))
        # Not part of a word, a formula or an abbreviation: B12, B-cell, C++, D.C., I'm, C'est.
        latin = rf"[A-Ja-j](?![{SPACED}\d+#°=_]|-[A-Za-z]|\.[A-Za-z]\.|'(?:[smtd]\b|ll|ve|[aeéèiouh]))"
        letter = rf"(?P<glyph>{latin}|(?:{native})(?![\w{SPACED}\u0e00-\u0e7f]))"
        closed = rf"[{CLOSING}]{{0,3}}"
        clause = rf"[^{STOPS},،、:]"
        joined = rf" ?(?:[,、،(]? ?{conjunction}|[/&]|(?P<comma>[,、،])) ?"
        aside = r" ?\([^()\n]{1,80}\)"
        self.answer = re.compile(answer)
        self.rethink = re.compile(rethink)
        self.courtesy = re.compile(courtesy)
        self.announcement = re.compile(
            rf"(?m:^####(?= -?[\d.,]+$))|{answer}(?: ?{filler})? ?{link}(?! ?{no})[:：\s]*"
        )
        self.question = re.compile(
            rf"(?:(?m:^)[ #\[【]{{0,6}}(?:(?i:next|new|another) )?|(?<=[.。] ))"
            rf"{question} ?\d{{0,3}} ?(?:[:\]】]|(?<=\d)[.)\n])"
        )
        self.conclusion = re.compile(
            rf"(?<![^{STOPS},، ]){conclude}(?:[, ]{{0,2}}(?:{conclude}|{choose})){{0,3}}"
        )
        self.last_after = re.compile(rf"{closed}(?: ?{option})?(?: ?(?:{link}|{choose}))?[ .。!।]{{0,3}}\Z")
        self.letter = re.compile(letter)
        self.link = re.compile(
            rf"(?P<verb>(?P<choose>{choose})|{link})|(?P<noun>{answer})"
            r"|(?P<box>\\boxed\{|<answer>)|[:=—–→]| - "
        )
        self.lead_in = re.compile(
            rf"(?:{OPENING}|{option}|(?![A-J]){filler}(?! ?[{STOPS}{CLOSING}]|$)){{0,24}}"
        )
        self.praised = re.compile(
            rf"(?=[^a-j])(?<![{SPACED}\d]){letter}{closed}"
            rf"(?:{aside}|[.:)] ?{clause}{{1,60}}?(?= ?{link}))?"
            rf"(?: ?{option})?(?: ?{filler})?(?P<verb> ?{link})?(?: ?{filler}){{0,3}} ?(?={right}|{answer})"
            rf"(?P<right>{right}的? ?)?(?P<noun>{answer})?"
        )
        self.answer_before = re.compile(rf"{answer}(?:,{clause}{{1,25}},)?{clause}{{0,60}}\Z")
        self.preference_before = re.compile(
            rf"(?:{right}{clause}{{0,20}}{option}{clause}{{0,50}}|{option}{clause}{{0,50}}{right}{clause}{{0,30}}"
            rf"|{right}{clause}{{0,8}})\Z"
        )
        self.rethink_before = re.compile(rf"{rethink}[^{STOPS}]{{0,12}}\Z")
        self.right_before = re.compile(rf"{right}的? ?\Z")
        self.denial_before = re.compile(rf"(?:{no}|{wrong}的? ?(?:{answer}|{option})|{answer} ?{wrong}) ?\Z")
        self.doubt_before = re.compile(rf"{doubt}{clause}{{0,30}}\Z")
        self.hedge_before = re.compile(rf"(?:{no}|{wrong}|{doubt}|{none}){clause}{{0,30}}\Z")
        self.first_before = re.compile(
            rf"(?<![{SPACED}])[A-J]{closed} ?(?:{conjunction}|[/&、]) ?(?:{option} ?)?\Z"
        )
        self.denial_after = re.compile(
            rf"{closed}(?: ?[?؟]|(?: ?{option})?(?: ?{link})?(?: ?{filler})? ?{wrong})"
        )
        self.refutation_after = re.compile(
            rf"(?:[{CLOSING}.:]{{0,3}} ?{clause}{{0,40}}?{link}|[ :—–-]{{0,3}}) ?{wrong}"
        )
        self.joined_before = re.compile(rf"{conjunction}\Z")
        self.none_after = re.compile(none)
        self.joined_after = re.compile(joined)
        self.second_after = re.compile(
            rf"{closed}(?:{aside}|[.:)] ?{clause}{{1,40}}?(?= ?{conjunction} ?[A-J][.:)]))?{joined}"
            rf"(?:{filler} )?(?:{option} ?)?[\"'(「]?(?=[^a-j]){letter}"
        )
        self.particle_after = re.compile(rf" {{1,3}}(?:{link}|{because}|{conjunction}|{option}|{wrong})")
        self.because_after = re.compile(rf" ?{because}")
        self.end_after = re.compile(rf"{closed}(?: ?{option})?(?: ?{link})? ?(?:[{STOPS}](?!\d)|$)")


_vocabulary = registry.cached(Vocabulary)


def plain(text: str) -> str:
    """The text without formatting, and with full-width and circled letters as ordinary ones."""
    return _NOISE.sub("", unicodedata.normalize("NFKC", text)).replace("’", "'")


def for_reply(text: str, language: str) -> Vocabulary:
    """The words of the asked language, of English, and of any language whose cue the reply uses."""
    lowered = text.lower()
    cued = (code for code, cue in _cues() if cue in lowered)
    return _vocabulary(frozenset({ENGLISH, language, language.partition("-")[0], *cued}))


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
