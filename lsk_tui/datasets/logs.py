"""Reading the logs of evaluation harnesses, whose samples hold both a question and its answer.

lm-evaluation-harness writes them with `--log_samples`, and inspect_ai as JSON or as `.eval` archives.
"""

import math
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from lsk_tui.datasets.answers import FailedRequestError, RawAnswer, language_of, long_text, unwrapped
from lsk_tui.datasets.columns import SENTENCES, usual_layout
from lsk_tui.datasets.entries import RawQuestion, quoted
from lsk_tui.datasets.file_language import read_name, reads_as_english
from lsk_tui.datasets.nesting import flattened
from lsk_tui.datasets.other_columns import passage_in
from lsk_tui.datasets.published import belebele_id, glosses
from lsk_tui.datasets.shapes import askable, choices_in, unlabelled
from lsk_tui.datasets.splits import text_group
from lsk_tui.datasets.tables.reading import json_row, read_rows, unzipped
from lsk_tui.datasets.tables.rows import MAX_FILE_BYTES, Row, column_key, only, parsed
from lsk_tui.errors import LskError
from lsk_tui.languages.codes import Tag, read_tag
from lsk_tui.records import ENGLISH, LETTERS

# The fields by which a row is known as a sample.
HARNESS_FIELDS = {"doc", "resps"}
INSPECT_FIELDS = {"epoch", "input", "target"}
RENAMED = {"instruction": "stem"}  # Okapi's question
MIN_QUESTION_CHARACTERS = 10
SAMPLED = 20
ARCHIVE = ".eval"  # the ending of inspect_ai's logs that are not JSON

_LETTER = re.compile(r"\(?([A-J])[.)]?")
_ZSTANDARD = 93  # a zip's compression method, which `zipfile` reads only from Python 3.14


@dataclass
class HarnessLog:
    """One log of lm-evaluation-harness. Only its name tells the task, and usually the language."""

    path: Path
    given: Tag | None

    @cached_property
    def _named_language(self) -> Tag | None:
        """The language in the task's name. With none there, it is English if its first questions read so."""
        _, languages = read_name(unzipped(self.path).stem)
        if languages:
            return next(iter(languages)) if len(languages) == 1 else None
        with closing(read_rows(self.path, keep_bad=True)) as rows:
            docs = [_doc(row) for row in islice(rows, SAMPLED) if isinstance(row.cells.get("doc"), dict)]
        layouts = [(doc, usual_layout(tuple(doc.cells))) for doc in docs]
        texts = [f"{layout.cell(doc, 'question')} {layout.cell(doc, 'context')}" for doc, layout in layouts]
        return Tag(ENGLISH) if reads_as_english(texts) else None

    def language(self, doc: Row) -> Tag:
        stated = read_tag(doc.text("dialect") or doc.text("language") or doc.text("lang"))
        tag = self.given or stated or self._named_language
        if tag is None:
            raise LskError(
                f"The name of {self.path} does not tell its language.", "Import it alone, with --language."
            )
        return tag

    def sample(self, row: Row) -> RawAnswer:
        """A generated reply, to be parsed; or a log-likelihood for each choice, of which the highest wins."""
        doc = _doc(row)
        requests, responses = _requests(row), row.cells.get("resps")
        if not isinstance(responses, list) or len(responses) != len(requests):
            raise row.bad("`resps` does not hold one response for each request")
        prompt = long_text(row, requests[0][0])
        firsts = [response[0] if isinstance(response, list) and response else None for response in responses]
        generated = len(firsts) == 1 and isinstance(firsts[0], str)
        # Mutual-information metrics add requests with no context, which are not choices.
        scored = [place for place, request in enumerate(requests) if request[0] == requests[0][0]]
        continuations = () if generated else tuple(row.as_text(requests[it][1], "arguments") for it in scored)
        asked, kept = self._question(row, doc, prompt, continuations)
        found = RawAnswer(row.where, asked.id, self.language(doc), None, prompt=prompt, asked=asked)
        if generated:
            found.reasoning = long_text(row, firsts[0])
            return found
        shares = _probabilities(row, [firsts[place] for place in scored])
        found.probabilities = dict(zip(LETTERS, (shares[place] for place in kept), strict=False))
        best = [place for place, share in enumerate(shares) if share == max(shares)]
        # A tie must not favour a letter.
        found.answer = LETTERS[kept.index(best[0])] if len(best) == 1 and best[0] in kept else ""
        return found

    def _question(
        self, row: Row, doc: Row, prompt: str, continuations: tuple[str, ...]
    ) -> tuple[RawQuestion, list[int]]:
        """The question, and the places that its choices have among the log's."""
        layout = usual_layout(tuple(doc.cells))
        question = layout.text(doc, "question")
        passage = layout.text(doc, "context") or doc.text(passage_in([doc], lambda _: layout))
        if continuations and not all(map(_LETTER.fullmatch, continuations)):
            choices = continuations
            if len(question) < MIN_QUESTION_CHARACTERS or layout.fields["question"] in SENTENCES:
                question, passage = prompt.strip(), ""  # a sentence to complete, as in XCOPA
        else:  # a right answer beside wrong ones does not say in which order they were shown
            choices = () if layout.wrong else choices_in(doc, layout, with_key=False).texts
            if choices == continuations and len(question) < MIN_QUESTION_CHARACTERS:
                question, passage = prompt.strip(), ""
        if not choices:
            raise row.bad(f"its `doc` holds no choices, only {', '.join(doc.cells)[:120]}")
        if continuations and len(continuations) != len(choices):
            raise row.bad(f"it scores {len(continuations)} continuations for {len(choices)} choices")
        key = _key(row, choices, generated=not continuations)
        kept = askable(choices, key) if layout.marking and continuations else list(range(len(choices)))
        entry = RawQuestion(
            row.where,
            layout.text(doc, "id") or belebele_id(doc) or self._made_id(row),
            f"{passage}\n\n{question}" if passage and question else question,
            unlabelled(tuple(choices[place] for place in kept)),
            "",
            topic=layout.text(doc, "topic") or None,
            group=text_group(passage) if passage else None,
            glosses=glosses(doc, len(kept)),
        )
        entry.check()
        entry.answer = LETTERS[kept.index(key)]
        return entry, kept

    def _made_id(self, row: Row) -> str:
        if not row.text("doc_id"):
            raise row.bad("it has no `doc_id`")
        task, _ = read_name(unzipped(self.path).stem)
        return f"{task}/{row.text('doc_id')}"


def _doc(row: Row) -> Row:
    doc = row.cells.get("doc")
    if not isinstance(doc, dict):
        raise row.bad("it has no `doc`")
    cells = {RENAMED.get(column_key(name), column_key(name)): value for name, value in doc.items()}
    return flattened(Row(row.where, cells))


def _requests(row: Row) -> list[list[object]]:
    """Each request's context and its continuation or options: `gen_args_0: {arg_0, arg_1}`, or a list."""
    arguments = row.cells.get("arguments")
    if isinstance(arguments, dict):
        arguments = [list(it.values()) if isinstance(it, dict) else it for it in arguments.values()]
    requests = arguments if isinstance(arguments, list) else []
    if not requests or not all(isinstance(it, list) and len(it) > 1 for it in requests):
        raise row.bad("`arguments` does not hold its requests")
    return requests


def _key(row: Row, choices: tuple[str, ...], *, generated: bool) -> int:
    """The right place. The harness writes a letter, a text or a number from 0, perhaps in a list."""
    target = row.as_text(only(row.cells.get("target")), "target")
    if target not in choices and isinstance(listed := parsed(target), list) and len(listed) == 1:
        target = row.as_text(listed[0], "target")
    letter = _LETTER.fullmatch(target)
    if letter and letter[1] in LETTERS[: len(choices)]:
        return LETTERS.index(letter[1])
    if target in map(str, range(len(choices))) and not (generated and target in choices):
        return int(target)
    if target in choices:
        return choices.index(target)
    raise row.bad(f"the target {quoted(target)} is not one of its choices")


def _probabilities(row: Row, responses: list[object]) -> list[float]:
    """Probabilities from each choice's `[log-likelihood, is greedy]`, which the harness writes as strings."""
    try:
        scores = [float(it[0]) if isinstance(it, list) else math.nan for it in responses]
    except (ValueError, TypeError, IndexError):
        scores = [math.nan]
    if any(map(math.isnan, scores)) or not math.isfinite(max(scores)):
        raise row.bad("`resps` holds neither a reply nor log-likelihoods")
    weights = [math.exp(score - max(scores)) for score in scores]
    return [weight / sum(weights) for weight in weights]


def archived_rows(path: Path) -> Iterator[Row]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = [it for it in archive.infolist() if it.filename.startswith("samples/") and it.file_size]
            if sum(member.file_size for member in members) > MAX_FILE_BYTES:
                raise LskError(f"{path} unpacks to more than the limit of 1 GB.")
            # A sample that was run again is appended under the same name.
            for name, member in {member.filename: member for member in members}.items():
                yield json_row(f"{path}, {name}", _unpacked(path, archive, member).decode())
    except (zipfile.BadZipFile, zlib.error, struct.error, OSError, ValueError, RuntimeError) as error:
        raise LskError(
            f"{path} is not a readable log of inspect_ai: {error}.", "Try `inspect log convert --to json`."
        ) from error


def inspect_sample(row: Row, language: Tag | None) -> RawAnswer:
    """The reply in a sample of inspect_ai, to be parsed. The log's own scores are ignored."""
    if row.cells.get("error") or not row.cells.get("output"):
        raise FailedRequestError
    output, metadata = row.cells["output"], row.cells.get("metadata")
    reply = unwrapped(row, "output")
    if isinstance(output, dict) and isinstance(completion := output.get("completion"), str) and completion:
        reply.said = [completion]  # where a solver has undone its shuffling of the choices
    cells = {column_key(key): it for key, it in metadata.items()} if isinstance(metadata, dict) else {}
    about = Row(row.where, {key: it for key, it in cells.items() if isinstance(it, str)})
    found = RawAnswer(row.where, row.text("id"), language or language_of(about, None), None)
    found.reasoning, found.prompt = long_text(row, reply.text), long_text(row, _asked(row, "messages"))
    found.tokens, found.truncated = reply.tokens, reply.truncated
    if isinstance(choices := row.cells.get("choices"), list) and choices:
        texts = unlabelled(tuple(row.as_text(choice, "choices") for choice in choices))
        key = row.as_text(only(row.cells["target"]), "target")
        if key not in tuple(LETTERS[: len(texts)]):
            raise row.bad("its target is not the letter of a choice")
        topic = about.text("subject") or about.text("category") or None
        found.asked = RawQuestion(row.where, found.id, _asked(row, "input").strip(), texts, key, topic=topic)
        found.asked.check()
    return found


def _asked(row: Row, column: str) -> str:
    """A text, or the user's last one among messages."""
    value = row.cells.get(column)
    if isinstance(value, list):
        value = next((it for it in reversed(value) if isinstance(it, dict) and it.get("role") == "user"), "")
    return unwrapped(Row(row.where, {column: value}), column).text


def _unpacked(path: Path, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.compress_type != _ZSTANDARD:
        return archive.read(member)
    import pyarrow

    with path.open("rb") as file:
        file.seek(member.header_offset + 26)  # the lengths of the name and the extra field end the header
        file.seek(sum(struct.unpack("<HH", file.read(4))), 1)
        packed = file.read(min(member.compress_size, MAX_FILE_BYTES))
    return bytes(pyarrow.decompress(packed, member.file_size, "zstd", asbytes=True))
