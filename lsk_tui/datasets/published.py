"""Recognising public datasets by their columns, and rewriting their rows as those of a plain table."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from lsk_tui.datasets import culture_atlas
from lsk_tui.datasets.entries import quoted
from lsk_tui.datasets.file_language import named_language
from lsk_tui.datasets.merging import UNPAIRED
from lsk_tui.datasets.splits import text_group
from lsk_tui.datasets.tables.reading import open_text, read_rows, unzipped
from lsk_tui.datasets.tables.rows import Row
from lsk_tui.errors import LskError
from lsk_tui.languages.codes import find_code
from lsk_tui.records import ENGLISH, LETTERS

PLAIN_FORMATS = ("table", "short")
SHORT_FORMATS = ("short", "blend-short")
FORMATS = ("table", "blend", "social-iqa", "global-mmlu", "mmmlu", "short", "blend-short", "culture-atlas")

LABELS_ENDING = "-labels.lst"
BLEND_LANGUAGES = {
    **{"Algeria": "ar", "Assam": "as", "Azerbaijan": "az", "China": "zh", "Ethiopia": "am", "Greece": "el"},
    **{"Indonesia": "id", "Iran": "fa", "Mexico": "es", "North_Korea": "ko", "Northern_Nigeria": "ha"},
    **{"South_Korea": "ko", "Spain": "es", "UK": ENGLISH, "US": ENGLISH, "West_Java": "su"},
}
# BLEnD's publisher leaves a question out once this many annotators found no answer to it, or knew none.
WITHOUT_ANSWER, UNKNOWN = 3, 5

# COPA's `question` is the word `cause` or `effect`, in English in every language. These are model-written.
COPA = {
    "en": ("What was the cause?", "What happened as a result?"),
    "et": ("Mis oli selle põhjus?", "Mis selle tagajärjel juhtus?"),
    "ht": ("Kisa ki te lakòz sa?", "Kisa ki te rive kòm rezilta?"),
    "id": ("Apa penyebabnya?", "Apa akibatnya?"),
    "it": ("Qual è stata la causa?", "Che cosa è successo di conseguenza?"),
    "qu": ("Imaraykutaq chay karqan?", "Chayrayku imataq karqan?"),
    "sw": ("Sababu ilikuwa nini?", "Matokeo yalikuwa nini?"),
    "ta": ("இதற்கான காரணம் என்ன?", "இதன் விளைவு என்ன?"),
    "th": ("สาเหตุคืออะไร", "ผลที่ตามมาคืออะไร"),
    "tr": ("Bunun nedeni neydi?", "Bunun sonucunda ne oldu?"),
    "vi": ("Nguyên nhân là gì?", "Kết quả là gì?"),
    "zh": ("原因是什么？", "结果是什么？"),
}
_MMLU_FILE = re.compile(r"([a-z_]+)_(test|val|dev)")

Cells = dict[str, object]


def format_of(row: Row, path: Path, *, with_mmmlu: bool) -> str | None:
    """The public dataset that has such a row. The English MMLU counts as one only `with_mmmlu` files."""
    keys = {key.replace("_", "") for key in row.cells}
    if keys >= culture_atlas.COLUMNS:
        return "culture-atlas"
    if keys >= {"question", "enquestion", "annotations"}:
        return "blend-short"
    if keys >= {"prompt", "choices", "answeridx"} and keys & {"mcqid", "choicecountries"}:
        return "blend"
    if keys >= {"context", "question", "answera", "answerb", "answerc"}:
        return None if keys & {"answer", "answerd", "id"} else "social-iqa"
    if keys >= {"sampleid", "subject", "question", "optiona", "answer"}:
        return "global-mmlu"
    if keys == {"unnamed0", "question", "a", "b", "c", "d", "answer", "subject"}:
        return "mmmlu" if with_mmmlu or "mmlu" in path.name.lower() else None
    numbering = {"questionindex"} if row.place is None else {"id"}
    if keys - numbering == {"question", "subject", "choices", "answer"}:
        return "mmmlu" if with_mmmlu or "questionindex" in keys else None
    return None


@dataclass
class PublishedFile:
    """One file of a public dataset, with what its name and the files beside it say about its rows."""

    path: Path
    given: str | None
    format: str
    _subjects: Counter[str] = field(default_factory=Counter)

    def rewritten(self, row: Row, number: int) -> list[Row]:
        """The plain rows that the file's row of this number, from 0, stands for."""
        match self.format:
            case "blend":
                found = [_blend(row)]
            case "blend-short":
                found = self._blend_short(row)
            case "social-iqa":
                found = [self._social_iqa(row, number)]
            case "mmmlu":
                found = [self._mmmlu(row)]
            case _:  # Global-MMLU, whose `country` lists annotators' remarks
                found = [_without(row, "country") | {"language": row.text("language") or self._language}]
        return [Row(row.where, cells) for cells in found]

    def _social_iqa(self, row: Row, number: int) -> Cells:
        """Its label, in the row or in a file beside it, counts from 1. Version 1.4 has letters."""
        context, question = row.text("context"), row.text("question")
        column = next((name for name in ("correct", "label") if name in row.cells), None)
        key = row.text(column) if column else self._labels[number]
        letter = {"1": "A", "2": "B", "3": "C"}.get(key, key.upper())
        if letter not in ("A", "B", "C"):
            raise row.bad(f"the label {quoted(key)} is not 1, 2 or 3")
        return {
            "question": f"{context} {question}" if question else "",
            "choices": [row.text(f"answer_{it}") or row.text(f"answer{it}") for it in "abc"],
            "answer": letter,
            "group": text_group(context or question),
        }

    def _mmmlu(self, row: Row) -> Cells:
        """A translation, which `pair_mmmlu` gives its id, or the English MMLU with its list of choices."""
        subject = row.text("subject")
        place = self._subjects[subject]
        self._subjects[subject] += 1
        if "choices" in row.cells or self._language == ENGLISH:
            name = f"{subject}/{row.text('question_index') or place}"
            return _lettered(row, "answer", 0, "question_index") | {"id": name, "language": ENGLISH}
        name = f"{subject}{UNPAIRED}{row.text('unnamed_0') or place}"
        return {**row.cells, "id": name, "language": self._language}

    def _blend_short(self, row: Row) -> list[Cells]:
        """The question in English and in the region's language; neither if it has no agreed answer."""
        annotations, counts = row.cells.get("annotations") or [], row.cells.get("idks")
        if not isinstance(annotations, list) or not all(isinstance(it, dict) for it in annotations):
            raise row.bad("its `annotations` are not a list of objects")
        local, english = ([it.get(name) for it in annotations] for name in ("answers", "en_answers"))
        counts = counts if isinstance(counts, dict) else {}
        doubts = Counter({name: count for name, count in counts.items() if isinstance(count, int)})
        unsure = doubts["no-answer"] + doubts["not-applicable"]
        if not any(english) or unsure >= WITHOUT_ANSWER or doubts["idk"] >= UNKNOWN:
            return []
        (country, language), template = self._region, row.text("id")
        labels = {"id": f"{_blend_name(self.path)}/{template}", "group": template, "country": country}
        labels["topic"] = self._topics.get(template, "")
        own: Cells = {**labels, "language": language, "question": row.text("question"), "accepted": local}
        if language == ENGLISH:  # its `en_question` lacks the article, as in "in US"
            return [own | {"accepted": local + english}]
        return [own | {"language": ENGLISH, "question": row.text("en_question"), "accepted": english}, own]

    @cached_property
    def _language(self) -> str:
        if language := self.given or named_language(self.path):
            return language
        raise LskError(
            f"Neither the name nor the folder of {self.path} tells its language.",
            "Import it alone. Give it with --language.",
        )

    @cached_property
    def _region(self) -> tuple[str, str]:
        """BLEnD's region and its language, from a name such as `Spain_data` or `Tamil_SriLanka_data`."""
        region = _blend_name(self.path)
        language = BLEND_LANGUAGES.get(region)
        spoken, _, place = region.partition("_")
        if not language and place and (language := find_code("zh" if spoken == "Mandarin" else spoken)):
            region = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", place)
            language = "zh-Hant" if (language, region) == ("zh", "Taiwan") else language
        return region.replace("_", " "), language or self._language

    @cached_property
    def _topics(self) -> Mapping[str, str]:
        path = topics_file(self.path)
        return {row.text("id"): row.text("topic") for row in read_rows(path, ("id", "topic"))} if path else {}

    @cached_property
    def _labels(self) -> list[str]:
        """Social IQa's keys, one for each row, from the file beside this one."""
        path = self.path.with_name(unzipped(self.path).stem + LABELS_ENDING)
        if not path.is_file():
            raise LskError(f"{self.path} holds no answers.", f"Put its labels beside it, as {path.name}.")
        with open_text(path) as labels, open_text(self.path) as records:
            keys, count = labels.read().split(), sum(bool(line.strip()) for line in records)
        if len(keys) != count:
            raise LskError(
                f"{path} has {len(keys):,} labels for the {count:,} lines of {self.path.name}.",
                "They must match line by line.",
            )
        return keys


def _blend(row: Row) -> Cells:
    """A multiple-choice row of BLEnD. `choice_countries` is not read, since it gives the answer away."""
    question, instruction, _ = row.text("prompt").partition("Without any explanation")
    if not instruction:
        raise row.bad('the prompt lacks BLEnD\'s "Without any explanation", where its question ends')
    return {
        "id": row.text("mcqid"),
        "group": row.text("id"),
        "country": row.text("country").replace("_", " "),
        "question": question,
        "choices": row.cells.get("choices"),
        "answer": row.text("answer_idx"),
    }


def _blend_name(path: Path) -> str:
    return unzipped(path).stem.removesuffix("_data")


def topics_file(annotations: Path) -> Path | None:
    """The file in which BLEnD keeps the topics of a region's short questions, if it is at hand."""
    name = f"{_blend_name(annotations)}_questions.csv"
    places = (annotations.with_name(name), annotations.absolute().parent.parent / "questions" / name)
    return next((path for path in places if path.is_file()), None)


def explained(row: Row, stem: str) -> Row:
    """A row of the file named `stem`, with its id, language, topic and key under the usual names."""
    keys = row.cells.keys()
    cells: Cells
    if row.place is not None and "choices" in keys and (mmlu := _MMLU_FILE.fullmatch(stem)):
        cells = {**row.cells, "id": f"{mmlu[1]}/{mmlu[2]}/{row.place}", "subject": mmlu[1]}  # as Global-MMLU
    elif keys >= {"flores_passage", "correct_answer_num"}:
        cells = {"id": belebele_id(row), "language": row.text("dialect")}
        cells |= _lettered(row, "correct_answer_num", 1, "dialect", "link", "question_number")
    elif keys >= {"solution0", "label"}:
        # Global PIQA ends a parallel question's id with its language, and a language with its region.
        cells = {"id": re.sub(r"(?<=\d)_[a-z]{3}_[a-z]{4}(_[a-z]{4})?$", "", row.text("example_id"))}
        cells |= _lettered(row, "label", 0, "example_id")
        cells["language"] = re.sub(r"(?<=^[a-z]{3}_[a-z]{4})_[a-z]{4}$", "", row.text("language"))
    elif keys >= {"label", "premise"} and _kind(row.text("question")) in ("cause", "effect"):
        cells = _lettered(row, "label", 0)
    elif keys >= {"incorrect_answer_1", "record_id"}:  # GPQA
        cells = {"id": row.text("record_id"), "topic": row.text("subdomain")}
        cells |= _without(row, "record_id", "subdomain")
    elif keys >= {"q_id", "original_lang"}:  # ECLeKTic, which is asked without the pages that it came from
        cells = _without(row, "content", *(key for key in keys if key.endswith("_c")))
        cells["language"] = row.text("original_lang")
    elif keys >= {"targets", "output_type"}:  # MultiLoKo, which is too
        cells = _without(row, "text")
    else:
        return row
    return replace(row, cells=cells)


def belebele_id(row: Row) -> str:
    """An id that a Belebele question has in every language, whose rows come in different orders."""
    link, number = row.text("link"), row.text("question_number")
    return f"{link}#{number}" if link and number else ""


def worded(question: str, language: str) -> str:
    """The question that follows a premise."""
    cause, effect = COPA.get(language, COPA[ENGLISH])
    return {"cause": cause, "effect": effect}.get(_kind(question), question)


def glosses(row: Row, count: int) -> tuple[str, ...]:
    """The English that Global PIQA gives beside each choice, since each language has its own order."""
    if "eng_solution0" not in row.cells:
        return ()
    return tuple(row.text(f"eng_solution{place}") for place in range(count))


def _kind(question: str) -> str:
    return question.strip(" .").lower()


def _without(row: Row, *columns: str) -> Cells:
    return {name: cell for name, cell in row.cells.items() if name not in columns}


def _lettered(row: Row, column: str, first: int, *unwanted: str) -> Cells:
    """The row's cells, with a letter in place of a key that counts from `first`."""
    key = re.fullmatch(r"(\d)(?:\.0+)?", row.text(column))
    letter = {column: LETTERS[int(key[1]) - first]} if key and int(key[1]) >= first else {}
    return _without(row, *unwanted) | letter
