"""Which parts of a text are language, where its sentences end, and which line breaks only wrap them."""

import regex

from lsk_tui.translation import symbols

BLANK = regex.compile(r"_{2,}|(?<![\w\\}])_(?![\w{])")
# A pair of dollar signs is TeX only by Pandoc's rule, which leaves "$5 and $10" alone.
FORMULA = regex.compile(
    r"\$\$[^$]+\$\$|\$(?=\S)[^$\n]+(?<=\S)\$(?!\d)|\\\(.{1,500}?\\\)|\\\[.{1,500}?\\\]|`[^`\n]+`"
    r"|https?://[!-~]*[A-Za-z0-9/]"
    r"|(?<![A-Za-z0-9])[A-Za-z0-9]+(?:[_^](?:\{[^{}\n]*\}|\([^()\n]*\)|-?[A-Za-z0-9]+))+"
)
KEPT = regex.compile(f"{FORMULA.pattern}|{BLANK.pattern}")
MAX_SENTENCE = 400

_NOTATION = regex.compile(
    r"\\[A-Za-z]+|\b(?:sqrt|sin|cos|tan|log|ln|exp|lim|mod|pi)\b(?=.{0,20}\d|\s*\()"
    r"|(?<=\d\s?|/)(?:[kcmnµμ]?m|[kmµμ]g|m[lL]|[kMG]?Hz|[kMG][WJVB]|[kM]?eV|k?Pa|mol|ms|atm|dB)\b"
    r"|\b(?=\w*\d)(?:[A-Z][a-z]?\d*)+\b|\b(?:I{2,3}|IV|VI{1,3}|IX)\b"
    r"|(?<=[\d=+^*]\s?)(?:[xyz]{2,3}|ab|d[xyt])\b|\b(?:[xyz]{2,3}|ab|d[xyt])(?=\s?[=+^*])"
)
_WORD = regex.compile(r"[\p{L}\p{M}]{2,}|[\p{L}--[\p{Latin}\p{Greek}\p{Common}]]", regex.V1)
_ABBREVIATION = (
    r"\b(?:\p{L}|Mr|Mrs|Ms|Dr|Prof|St|Mt|Jr|Sr|Sra|No|Nr|Fig|Inc|Ltd|Co|Gen|Sen|Rev|vs|ca|approx|bzw"
    r"|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)\."
    r"|(?:^|[.:]\s|\n|\b(?:[aiAI]m|[dD]e[mnrs]|vom|zum) )\d{1,2}\."  # an item's number, or a German ordinal
)
_BREAK = regex.compile(
    r"(\s*\n\s*"
    rf"|(?<=[.!?…][\"'”’»)]?)(?<!{_ABBREVIATION})\s+(?=[^\p{{Ll}}\s])"
    r"|(?<=[।؟])\s+|(?<=[。！？])(?![」』”）。！？])\s*)"
)
_PAUSES = (regex.compile(r"[;:；：]\s+|[；：]"), regex.compile(r"[,،]\s+|[，、]"), regex.compile(r"\s+"))

_ENDED = regex.compile(r"[.!?…:。！？：।؟][\"'”’»)」』）]?$")
_ITEM = regex.compile(r"[-*•–]\s|\(?(?:\d{1,2}|[A-Za-z]|[IVXivx]{1,4})[.)]\s|\p{Lu}\w*(?: \w+)?:(?:\s|$)")
_CODE = regex.compile(r"[|\t{}]|^\s*\S+\s?[:+*<-]?=|\w\(.*\)$|\$\$|```|\\[\[\]]")
_OPENING = regex.compile(
    r"(?:The|An?|This|These|That|There|It|In|If|When|Wh(?:at|ich|o|om|ose|ere|y)|How|Is|Are|Do|Does)\b"
)
_DANGLING = regex.compile(
    r"(?:[,，、،]| (?:an?|the|of|in|on|at|to|by|for|from|with|and|or|than|that|is|was))$"
)
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}，、]")


def is_verbatim(text: str) -> bool:
    """Whether the text has no words, like a number, a date in figures or a formula."""
    return _WORD.search(_NOTATION.sub(" ", KEPT.sub(" ", text))) is None


def is_short(text: str) -> bool:
    """Whether the text is too brief to show a translator which sense is meant."""
    return len(text.split()) <= 3 and len(text) <= 40


def around_kept(text: str) -> tuple[list[str], list[str]]:
    """The stretches of words, and between each two a blank, formula or label that must not change."""
    words, kept, position = [], [], 0
    for start, end in sorted([*(match.span() for match in KEPT.finditer(text)), *symbols.label_spans(text)]):
        if start >= position:
            words.append(text[position:start])
            kept.append(text[start:end])
            position = end
    return [*words, text[position:]], kept


def sentences(text: str) -> list[tuple[str, str]]:
    """Each sentence with the white space after it. One longer than `MAX_SENTENCE` is cut at its pauses."""
    parts = _BREAK.split(unwrapped(text.strip()))
    found = []
    for sentence, gap in zip(parts[::2], [*parts[1::2], ""], strict=True):
        while len(sentence) > MAX_SENTENCE:
            cut = _last_pause(sentence[:MAX_SENTENCE])
            found.append((sentence[:cut].rstrip(), " "))
            sentence = sentence[cut:].lstrip()
        if sentence:
            found.append((sentence, gap))
    return found


def _last_pause(text: str) -> int:
    for pause in _PAUSES:
        if ends := [match.end() for match in pause.finditer(text, len(text) // 3)]:
            return ends[-1]
    return len(text)


def unwrapped(text: str) -> str:
    """The text without the line breaks that lie inside its sentences."""
    lines = text.splitlines()
    joined = lines[-1:]
    for line in reversed(lines[:-1]):
        if _runs_on(line, joined[-1]):
            before, after = line.rstrip(), joined[-1].lstrip()
            tight = regex.search(r"\p{L}-$", before) or _UNSPACED.match(before[-1])
            joined[-1] = before + ("" if tight else " ") + after
        else:
            joined.append(line)
    return "\n".join(reversed(joined))


def _runs_on(line: str, rest: str) -> bool:
    if any(not it.strip() or _CODE.search(it) for it in (line, rest)):
        return False
    line, rest = line.strip(), rest.strip()
    if _ENDED.search(line) or _ITEM.match(rest):
        return False
    if _DANGLING.search(line):
        return True
    words, finished = line.split(), bool(_ENDED.search(rest))
    if rest[0].islower():
        return finished or len(words) > 1
    heading = all(word[0].isupper() for word in words if len(word) > 3) and line[0].isupper()
    long = len(words) > 2 or len(_UNSPACED.findall(line)) > 7
    asks = bool(_OPENING.match(line)) and len(words) > 1 and words[-1].islower()
    separate = _ITEM.match(line) or _OPENING.match(rest)
    return finished and (asks or (long and not heading)) and not separate
