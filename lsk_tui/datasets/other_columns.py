"""What the columns that no field names may hold: a part of the question, or choices in disguise."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import regex

from lsk_tui.datasets.columns import Layout
from lsk_tui.datasets.splits import plain
from lsk_tui.datasets.tables.rows import Row, parsed
from lsk_tui.errors import LskError

SAMPLED = 20
LONG = 150

_PASSAGE = re.compile(
    r"passage|context|kontext|premise|paragraph|article|story|scenario|vignette|situation|excerpt|narrative"
    r"|dialog|stimulus|pasaje"
)
_MAYBE = re.compile(
    r"text|input|reading|document|background|body|content|sentence|statement|hypothesis|instruction|setup"
    r"|(?<![a-z])(?:case|code|table|ctx|doc|para|intro)(?![a-z])"
)
# Words for what is said about a question, and for other versions of its parts.
_ASIDE = re.compile(
    r"expla|explic|erkl|begründ|rationale|reason|justif|solution|feedback|comment|remark"
    r"|citation|licen[cs]e|title|categor|topic|domain|translat|original|revis|answer|target|choice"
    r"|option|response|output|predict|supplement|annotat|valid|website|difficult|lecture|analys"
    r"|解析|解释|解説|해설|объясн|поясн|açıklama|erläut|spiegaz|uitleg"
    r"|(?<![a-z])(?:notes?|hints?|cot|exp|why|url|link|tags?|id|en|eng|english|meta(?:data)?)(?![a-z])"
)
# These are mostly asides too, but `source_text` may well be what the questions are about.
_SOURCE = re.compile(r"source|referen|support|evidence")
_POINTS = re.compile(
    r"\b(?:passage|text|story|article|paragraph|author|writer|speaker|narrator|above|he|she|they|his|her)\b",
    re.IGNORECASE,
)
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")
_SENTENCE_BREAK = regex.compile(r"\p{Ll}{2}[.!?]\s+\p{Lu}|[。।؟]\s*\p{L}")
_SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}[\p{Pe}\p{Pf}\"']*\Z")

FEWEST_ALIKE = 3
_LETTER = re.compile(r"(?:(?:option|choice|answer)[ _]?)?[(\[]?[a-j](?:[.):\]]+(?: .+)?)?")
_PLACE = re.compile(r"\d(?:\.0+)?")
_CHOICE_COLUMN = re.compile(r"distract|incorrect|wrong|option|choice|alternativ|candidate|ending")
_NUMBERED = re.compile(r"(.+?)(?:_?\d+|_[a-j])")


@dataclass
class _Column:
    """A column's first filled cells, each with its question. `early` says that it stands before that."""

    early: bool
    listed: bool
    cells: list[tuple[str, str]] = field(default_factory=list)

    def holds_prose(self) -> bool:
        """Whether most cells are sentences of their own, rather than the question again."""
        own = (is_prose(cell) and not _overlap(cell, question) for cell, question in self.cells)
        return 2 * sum(own) > len(self.cells)

    def is_pointed_to(self) -> bool:
        return 2 * sum(bool(_POINTS.search(question)) for _, question in self.cells) > len(self.cells)

    def tells_more(self) -> bool:
        """Whether most cells are long, or have several sentences: more than a remark does."""
        long = (len(cell) > LONG or _SENTENCE_BREAK.search(cell) for cell, _ in self.cells)
        return len({cell for cell, _ in self.cells}) > 1 and 2 * sum(map(bool, long)) > len(self.cells)

    def leads_up(self) -> bool:
        """Whether it stands before the questions, or only it tells them apart."""
        cells, questions = ({*part} for part in zip(*self.cells, strict=True))
        return len(cells) > 1 and (self.early or 2 * len(questions) <= len(cells))

    def is_needed(self, name: str) -> bool:
        """Whether a column of prose that has this name may be part of the questions."""
        if _PASSAGE.search(name) or _MAYBE.search(name):
            return True
        if re.search("question|prompt|query", name):
            return False
        return self.is_pointed_to() or (not _SOURCE.search(name) and (self.leads_up() or self.tells_more()))


@dataclass
class Unused:
    """The columns of one file that its questions do not use."""

    columns: dict[str, _Column] = field(default_factory=dict)

    def see(self, row: Row, layout: Layout) -> None:
        for key in layout.other_columns(row):
            value = row.cells[key]
            if value is None or value == "":
                continue
            asked = layout.fields.get("question", "")
            if key not in self.columns:
                order = [*row.cells, asked]
                self.columns[key] = _Column(order.index(key) < order.index(asked), isinstance(value, list))
            if len(cells := self.columns[key].cells) < SAMPLED:
                cells.append((_text(value), _text(row.cells.get(asked))))

    def prose(self) -> list[str]:
        return [key for key, it in self.columns.items() if not _ASIDE.search(key) and it.holds_prose()]

    def refuse_parts(self, path: Path) -> None:
        if key := next((key for key in self.prose() if self.columns[key].is_needed(key)), None):
            raise LskError(
                f"The column `{key}` of {path} looks like part of the question, so nothing was imported.",
                f"Add --column context={key} to put it before the question, "
                "or --column context= to leave it out.",
            )


def passage_in(rows: Sequence[Row], layout_of: Callable[[Row], Layout]) -> str | None:
    """The one unused column that plainly is the questions' context, by its name and its cells."""
    unused = Unused()
    for row in rows:
        if "context" in layout_of(row).fields:
            return None
        unused.see(row, layout_of(row))
    found = [key for key in unused.prose() if _PASSAGE.search(key) and not _SOURCE.search(key)]
    return found[0] if len(found) == 1 and not unused.columns[found[0]].listed else None


def _text(value: object) -> str:
    """The start of a cell's text. A passage may come as a list of its sentences."""
    parts = value if isinstance(value, list) else [value]
    return " ".join(part[:2000] for part in parts[:20] if isinstance(part, str)).strip()


def is_prose(text: str) -> bool:
    words = len(text.split()) + len(_UNSPACED.findall(text)) // 3
    return not text.startswith(("{", "[")) and words >= (3 if _SENTENCE_END.search(text) else 8)


def _overlap(cell: str, question: str) -> bool:
    cell, question = plain(cell), plain(question)
    return cell in question or (len(question) > 15 and question in cell)


def sign_of_choices(sample: Sequence[Row], layout_of: Callable[[Row], Layout]) -> str | None:
    """Why rows with an answer and no choices look like multiple choice all the same, if they do."""
    answered = [(_answer(row, layout_of(row)), row) for row in sample]
    rows = [(answer, _others(row, layout_of(row))) for answer, row in answered if answer]
    columns = list(dict.fromkeys(key for row in sample for key in layout_of(row).other_columns(row)))
    stems = [match[1] for match in map(_NUMBERED.fullmatch, columns) if match]
    if named := next((key for key in columns if _CHOICE_COLUMN.search(key)), None):
        return f"it has the column `{named}`"
    if repeated := next((stem for stem in stems if stems.count(stem) > 1), None):
        return f"it has a series of `{repeated}` columns"
    if 2 * sum(bool(_LETTER.fullmatch(answer)) for answer, _ in rows) > len(rows):
        return "its answers are letters"
    if 2 * sum(answer in others and len(others) > 1 for answer, others in rows) > len(rows):
        return "its answers stand in other columns too"
    if rows and all(_PLACE.fullmatch(answer) and len(others) > 1 for answer, others in rows):
        return "its answers could be the numbers of other columns"
    alike = [key for key in columns if _like_answers(answered, key)]
    return f"`{alike[0]}` and `{alike[1]}` could hold wrong answers" if len(alike) > 1 else None


def _like_answers(answered: Sequence[tuple[str, Row]], column: str) -> bool:
    """Whether its cells vary as answers do, are about as short, and are numbers where the answer is one."""
    pairs = [(answer, plain(str(row.cells.get(column) or ""))) for answer, row in answered]
    alike = {
        cell
        for answer, cell in pairs
        if answer and cell and len(cell) <= 2 * len(answer) + 10 and cell[0].isdigit() == answer[:1].isdigit()
    }
    return len(alike) >= max(FEWEST_ALIKE, 0.75 * len(pairs))


def _answer(row: Row, layout: Layout) -> str:
    """The row's answer, unless that is a list or an object."""
    value = layout.cell(row, "answer")
    return "" if value is None or isinstance(parsed(value), list | dict) else plain(str(value))


def _others(row: Row, layout: Layout) -> list[str]:
    """The texts in the unrecognised columns, with lists taken apart."""
    cells = (row.cells[key] for key in layout.other_columns(row))
    parts = (part for cell in cells for part in re.split(r"[|;,\n]", str(cell or "")))
    return [text for part in parts if (text := plain(part).strip("[]{}'\" "))]
