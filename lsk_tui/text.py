"""Text for people: counts, sizes and times in words, and other people's text made safe to show."""

import re
import unicodedata

# C0 and C1 controls but tab and newline, bidirectional overrides, and lone surrogates.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with every character that could drive a terminal replaced by a visible stand-in."""
    return _CONTROLS.sub(_stand_in, text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    """The text, printable, with each run of white space as one space."""
    return printable(" ".join(text.split()))


def has_uncertain_width(text: str) -> bool:
    """Whether it has combining marks or right-to-left letters, which each terminal lays out its own way."""
    return any(
        unicodedata.category(character) in ("Mn", "Mc") or unicodedata.bidirectional(character) in ("R", "AL")
        for character in set(text)
    )


def plural(count: int, noun: str, nouns: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def _stand_in(match: re.Match[str]) -> str:
    code = ord(match[0])
    return chr(0x2400 + code) if code < 0x20 else "\ufffd"


def byte_size(count: float) -> str:
    if count >= 1e9:
        return f"{count / 1e9:.1f} GB"
    return f"{count / 1e6:.0f} MB" if count >= 1e6 else f"{count / 1e3:.0f} kB"


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours}h {minutes:02}m"
    return f"{minutes}m {rest:02}s" if minutes else f"{rest}s"
