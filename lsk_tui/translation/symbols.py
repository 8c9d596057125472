"""Whether a translation has its source's numbers and labels, allowing for how each language writes them.

Labels are the letters and Roman numerals that name choices or statements, as in "Both A and B".
"""

import unicodedata
from fractions import Fraction

import regex

from lsk_tui.languages import numbers, spelling
from lsk_tui.records import ENGLISH

_DATE_OR_TIME = regex.compile(r"\d[/:-]\d")
_TWELVE_HOURS = regex.compile(r"(?i)\d\s?[ap]\.?m\b")
_SPELLED = regex.compile(
    r"(?i)\b(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|twenty|thirty|forty"
    r"|fifty|hundred|thousand|half|dozen|once|twice|first|second|third|\w+th|an?|each|per|single|both|most"
    r"|january|february|march|april|may|june|july|august|september|october|november|december)\b"
)
_ORDINAL = regex.compile(r"(\d+)(?:st|nd|rd|th)\b")
_DECADE = regex.compile(r"\b19(\d0)s\b")
_SMALL = frozenset(range(13))
_MINUS = "[-−–‐‑－]"
_NEGATIVE = regex.compile(rf"(?<![\p{{Latin}}\p{{Cyrillic}}\d)%°'-]|\d\s){_MINUS}\p{{Sc}}?(\d+|[xyz]\b)")
_SUBTRACTION = regex.compile(rf"(\d+|\b[xyz])\s?{_MINUS}\s?(\d+|[xyz]\b)")
_BELOW_ZERO = regex.compile(
    r"(?i)minus|n[eé]gat|below|moins|meno|bajo cero|sous zéro|unter null|\b(?:min|eksi|âm|hasi)\b"
    r"|ujemn|минус|мінус|отрицат|ниже нуля|μείον|ناقص|سالب|تحت الصفر|منفی|מינוס"
    r"|माइनस|ऋण|মাইনাস|ঋণাত্মক|ลบ|负|負"
    r"|零下|氷点下|マイナス|마이너스|영하"
)

_EDGE = r"[\p{Latin}\d'’_-]"
_ROMAN = "(?:I{1,3}|IV|VI{0,3}|IX)"
_JOINER = r"\)?\s?(?:[,&、+/]\s?|,?\s?(?:but not|[\p{Ll}\p{Lo}\p{M}]{1,4}|AND|OR)\s?)\(?"
_ENGLISH_JOINER = r"\)?(?:, ?| ?& ?|,? (?:and|or|nor|but not) )\(?"
_AROUND = (
    r"(?i:only|alone|just|not|both|same as|except|(?:statement|option|choice|answer)s?"
    r"|is|are|true|false|(?:in)?correct)"
)
# In "World War I and II" and "vitamins A and C" they are part of a name, which languages write differently.
_NAME = regex.compile(r"(?i:\b(?:wars?|vitamins?|hepatitis|centur(?:y|ies))) $")
_RULER = regex.compile(rf"\b(?!(?:{_AROUND}|Either|Neither|In|Of) )\p{{Lu}}\p{{Ll}}+ $")


def sign_changed(original: str, text: str) -> bool:
    """Whether a negative number lost its sign, a number gained one, or the minus between two is gone."""
    original, text = _ascii(original), _ascii(text)
    if _BELOW_ZERO.search(text) and not _BELOW_ZERO.search(original):
        return False
    for number in _NEGATIVE.findall(original):
        # Right-to-left text may be stored with the sign after its number.
        signed = rf"{_MINUS}[\s\p{{Sc}}\p{{Cf}}]*{number}|{number}[\d.,]*{_MINUS}(?!\w)"
        if not regex.search(signed, text):
            return True
    if any(regex.search(rf"\b{a}\s+{b}\b", text) for a, b in _SUBTRACTION.findall(original)):
        return True
    unsigned = not regex.search(_MINUS, original) and not _BELOW_ZERO.search(original)
    return unsigned and regex.search(rf"(?:^|(?<!\d)\s){_MINUS}\d", text) is not None


def number_flag(original: str, text: str, source: str, target: str) -> str:
    """`digits` for a changed number, `number-form` for one that may only be spelled out, or nothing."""
    before, after = _figures(original, source), _figures(text, target)
    lost, new = before - after, after - before
    if not lost:
        if not new or source != ENGLISH or _SPELLED.search(original):
            return ""
        return "number-form" if any(map(str.isalpha, text)) else "digits"
    if _figures(_DECADE.sub(r"\1", original), source) == after:  # the 1980s are les années 80
        return ""
    if _rewritten(original, text):
        return ""
    may_be_spelled = _SMALL | set(map(int, _ORDINAL.findall(original)))
    return "number-form" if lost <= may_be_spelled and not new else "digits"


def _rewritten(original: str, text: str) -> bool:
    """Whether the same digits are only arranged as the other language arranges them."""
    before, after = _pieces(original), _pieces(text)
    both = f"{original}\n{text}"
    if _TWELVE_HOURS.search(both):  # 3 pm is 15:00
        return _on_a_dial(before) == _on_a_dial(after)
    if _DATE_OR_TIME.search(both):  # 12/25 is 25.12., and 7:00 is 7 Uhr
        return set(before) - {"0"} == set(after) - {"0"}
    return _ascii(regex.sub(r"\D+", " ", original)).split() == _ascii(regex.sub(r"\D+", " ", text)).split()


def _on_a_dial(pieces: list[str]) -> set[str]:
    dial = {str(int(piece) % 12) if len(piece) < 3 and int(piece) <= 24 else piece for piece in pieces}
    return dial - {"0"}


def _figures(text: str, language: str) -> set[Fraction | int]:
    """The size of each number that is written in digits. Those of a date, a time or a name count singly."""
    if not any(map(str.isdigit, text)):
        return set()
    written = spelling.pieces(text, language)
    found = [it for it in numbers.find(written, language) if not it.spelled]
    taken = {at for it in found for at in range(it.start, it.end)}
    rest = " ".join(piece for at, piece in enumerate(written) if at not in taken)
    return {abs(it.amount) for it in found} | set(map(int, regex.findall(r"\d{1,30}", rest)))


def _pieces(text: str) -> list[str]:
    return [_ascii(piece).lstrip("0") or "0" for piece in regex.findall(r"\d+", text)]


def _ascii(text: str) -> str:
    return "".join(str(unicodedata.digit(character, character)) for character in text)


def _one(kind: str) -> str:
    return rf"(?<!{_EDGE})(?P<label>{kind})(?!{_EDGE})"


_CAPITAL = _one(f"{_ROMAN}|[A-H]")
_PATTERNS = [
    regex.compile(pattern)
    for pattern in (
        rf"{_one(_ROMAN)}(?:{_JOINER}(?!I\b){_one(_ROMAN)})+",
        rf"(?!I\b){_one(_ROMAN)}{_ENGLISH_JOINER}{_one('I')}(?! \p{{Ll}})",
        rf"{_one('[A-H]')}(?:{_JOINER}{_one('[B-H]')})+",
        rf"{_one('[B-H]')}{_ENGLISH_JOINER}{_one('A')}(?! \p{{Ll}})",
        rf"{_one('[a-h]')}(?:{_ENGLISH_JOINER}{_one('[b-h]')})+",
        rf"{_one(_ROMAN.lower())}(?:{_ENGLISH_JOINER}{_one(_ROMAN.lower())})+",
        rf"^(?:{_AROUND}\W+)*\(?{_CAPITAL}(?:\W+(?:(?:{_AROUND}|and|but)\b|{_CAPITAL}))*\W*$",
    )
]
_ITEM = regex.compile(rf"(?<=^|\s)\(?(?P<label>{_ROMAN})[.)](?=\s)")


def label_spans(text: str) -> list[tuple[int, int]]:
    """Where the text has labels, in order. The numerals of a list of statements count too."""
    runs = (match for pattern in _PATTERNS for match in pattern.finditer(text))
    found = {span for run in runs if not _in_name(text, run.start()) for span in run.spans("label")}
    items = list(_ITEM.finditer(text))
    if [item["label"] for item in items[:2]] == ["I", "II"]:
        found |= {item.span("label") for item in items}
    return sorted(found)


def _in_name(text: str, start: int) -> bool:
    before = text[max(0, start - 30) : start]
    return bool(_NAME.search(before) or (text[start] in "IV" and _RULER.search(before)))


def labels_changed(original: str, text: str) -> bool:
    """Whether a label is gone, or a choice names one that its source does not."""
    labels = {original[start:end] for start, end in label_spans(original)}
    if not labels:
        return False
    text = unicodedata.normalize("NFKC", text)
    written = set(regex.findall(r"(?<!\p{Latin})\p{Latin}{1,4}(?!\p{Latin})", text))
    if any(label not in written and label.upper() not in written for label in labels):
        return True
    named = {text[start:end].upper() for start, end in label_spans(text) if text[start:end].isupper()}
    return not named - {"E", "I"} <= set(regex.findall(r"\w+", original.upper()))  # both can mean "and"
