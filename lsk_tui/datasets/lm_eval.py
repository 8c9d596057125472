"""Reading the sample logs that lm-evaluation-harness writes with `--log_samples`.

A log's name, `samples_TASK_DATE.jsonl`, gives its task and usually its language.
"""

import math
import re
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from lsk_tui.datasets.answers import RawAnswer, long_text
from lsk_tui.datasets.columns import SENTENCES, find_layout
from lsk_tui.datasets.entries import RawQuestion, quoted
from lsk_tui.datasets.file_language import reads_as_english
from lsk_tui.datasets.nesting import flattened
from lsk_tui.datasets.other_columns import passage_in
from lsk_tui.datasets.published import belebele_id, glosses
from lsk_tui.datasets.shapes import askable, choices_in, unlabelled
from lsk_tui.datasets.splits import text_group
from lsk_tui.datasets.tables.reading import read_rows, unzipped
from lsk_tui.datasets.tables.rows import Row, column_key, only, parsed
from lsk_tui.errors import LskError
from lsk_tui.languages.codes import Tag, find_code, read_tag
from lsk_tui.records import ENGLISH, LETTERS

_FILE_NAME = re.compile(r"(?:samples_)?(.*?)(?:_\d{4}-\d\d-\d\dT[\d.-]+)?")
_WORD = re.compile(r"[a-z]{3}_[A-Z][a-z]{3}(?![a-z])|[a-z]{2}(?:_[A-Z]{2}|-[A-Za-z]{2})(?![A-Za-z])|[^\W_]+")
# In AGIEval's `lsat_ar`, that is analytical reasoning; and one of MMLU's subjects is `us_foreign_policy`.
_NO_TAGS = re.compile(r"lsat_ar|us_foreign")
_MADE_UP_REGIONS = ("ar_xy", "es_la")  # MMMLU's
_SAME_QUESTIONS = {"mmmlu": "mmlu"}

RENAMED = {"instruction": "stem"}  # Okapi's question
MIN_QUESTION_CHARACTERS = 10
SAMPLED = 20

_LETTER = re.compile(r"\(?([A-J])[.)]?")


class TaskName(NamedTuple):
    """What a log's name says. `task` is without the language, so all of its translations share it."""

    task: str
    languages: frozenset[Tag | None]


def read_name(stem: str) -> TaskName:
    name = _FILE_NAME.fullmatch(stem)
    words = _joined(_WORD.findall(name[1] if name else stem))
    # Three letters need a script: `arc` and `bbh` are also codes.
    codes = [word for word in words if re.fullmatch(r"..|fil|.*[-_].*", word) and find_code(word)]
    codes = codes or [word for word in words if len(word) > 3 and find_code(word)]
    if "piqa" in words and codes and len(words[-1]) == 4 and words[-2] in codes:
        words.pop()  # a region, as in `por_latn_braz`
    parallel = not {"nonparallel", "completions", "prompted"} & {*words} or "piqa" not in words
    task = [_SAME_QUESTIONS.get(word, word) for word in words if word not in codes or not parallel]
    return TaskName("_".join(task), frozenset(map(read_tag, codes)))


def _joined(words: list[str]) -> list[str]:
    """The words, with the two parts of a tag in small letters as one: `deu_latn`, `pt_br`."""
    joined: list[str] = []
    for word, following in zip(words, [*words[1:], ""], strict=False):
        pair = f"{joined[-1]}_{word}" if joined else ""
        if _NO_TAGS.fullmatch(pair) or (_is_tag(pair) and not _NO_TAGS.fullmatch(f"{word}_{following}")):
            joined[-1] = pair
        else:
            joined.append(word)
    return joined


def _is_tag(pair: str) -> bool:
    """Whether it is a language with its script, or with a region that speaks it, unlike `mt_de`."""
    from babel.core import get_global

    if re.fullmatch(r"[a-z]{3}_[a-z]{4}", pair):
        return find_code(pair) is not None
    if not re.fullmatch(r"[a-z]{2}_[a-z]{2}", pair):
        return False
    return pair in _MADE_UP_REGIONS or pair[:2] in get_global("territory_languages").get(pair[3:].upper(), ())


def is_sample(row: Row) -> bool:
    return "doc" in row.cells and "resps" in row.cells


@dataclass
class Log:
    """One file. Only its name tells the task, and usually the language."""

    path: Path
    given: Tag | None

    @cached_property
    def _name(self) -> TaskName:
        return read_name(unzipped(self.path).stem)

    @cached_property
    def _named_language(self) -> Tag | None:
        """The language in the task's name. With none there, it is English if its first questions read so."""
        if self._name.languages:
            return next(iter(self._name.languages)) if len(self._name.languages) == 1 else None
        with closing(read_rows(self.path, keep_bad=True)) as rows:
            docs = [_doc(row) for row in islice(rows, SAMPLED) if isinstance(row.cells.get("doc"), dict)]
        columns = [(doc, find_layout(doc.cells, {}).fields) for doc in docs]
        texts = [
            f"{doc.cells.get(at.get('question', ''))} {doc.cells.get(at.get('context', ''))}"
            for doc, at in columns
        ]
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
        layout = find_layout(doc.cells, {})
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
        return f"{self._name.task}/{row.text('doc_id')}"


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
    if not isinstance(arguments, list) or not all(
        isinstance(it, list) and len(it) > 1 for it in arguments or [0]
    ):
        raise row.bad("`arguments` does not hold its requests")
    return arguments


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
