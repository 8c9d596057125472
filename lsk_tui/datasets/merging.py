"""Matching what was read with what a dataset holds, so that nothing is duplicated or overwritten.

Questions are matched by id, so those without one are given one first.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from lsk_tui.datasets.entries import Findings, RawQuestion, quoted, some
from lsk_tui.datasets.shapes import order_of
from lsk_tui.errors import LskError
from lsk_tui.languages import registry
from lsk_tui.records import ENGLISH, LETTERS, Question, Wording, digest
from lsk_tui.text import plural

MANY = 20
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(?:,\d{3})+")

# In the id of an MMMLU translation until it is paired: `subject/#index`.
UNPAIRED = "/#"


@dataclass
class Additions:
    """What is new, with translations by (id, language), and counts of what is not."""

    questions: dict[str, Question] = field(default_factory=dict)
    translations: dict[tuple[str, str], Wording] = field(default_factory=dict)
    known: int = 0
    repeated: int = 0


def merge(
    entries: Sequence[RawQuestion], stored: Mapping[str, Question], source: str, findings: Findings
) -> Additions:
    """Sort entries into what is new, what the dataset has already, and bad rows that contradict it."""
    additions = Additions()
    by_language: dict[str, dict[str, RawQuestion]] = defaultdict(dict)
    for entry in entries:
        first = by_language[entry.language].setdefault(entry.id, entry)
        if first is entry:
            continue
        if difference := _difference(entry, first, source):
            findings.reject(entry.bad(f"it repeats {quoted(entry.id)} of {first.where} with {difference}"))
        else:
            additions.repeated += 1
    for entry in by_language.pop(source, {}).values():
        if not (entry.question and (entry.choices or entry.accepted)):
            findings.reject(entry.bad(f"the {'answer' if entry.question else 'question'} is empty"))
        elif entry.id not in stored:
            additions.questions[entry.id] = entry.to_question()
        elif difference := _difference(entry, stored[entry.id], source):
            _reject_change(entry, difference, findings)
        else:
            additions.known += 1
    _report_duplicates(additions.questions, "question", findings)
    originals = {**stored, **additions.questions}
    for language, translated in sorted(by_language.items()):
        new = {}
        for entry in _matching(list(translated.values()), originals, source, findings):
            old = originals[entry.id].translations.get(language)
            if old is None:
                additions.translations[entry.id, language] = new[entry.id] = entry.wording
            elif old != entry.wording:
                _reject_change(entry, f"another {language} translation", findings)
            else:
                additions.known += 1
        merged = {key: wording for key, wording in new.items() if not _has_duplicates(originals[key])}
        _report_duplicates(merged, f"{language} translation", findings)
    return additions


def _difference(entry: RawQuestion, other: RawQuestion | Question, source: str) -> str:
    if entry.question != other.question:
        return "another question" + " (a translation needs --language)" * (entry.language == source)
    if entry.choices != other.choices:
        return "other choices"
    if (entry.answer, entry.accepted) != (other.answer, other.accepted):
        return "another answer"
    return "another country or topic" if (entry.country, entry.topic) != (other.country, other.topic) else ""


def _reject_change(entry: RawQuestion, difference: str, findings: Findings) -> None:
    problem = f"the dataset already has {quoted(entry.id)} with {difference}"
    if difference == "another answer":
        problem += ", because the file has changed or `lsk grade --key` has corrected the key"
    findings.reject(entry.bad(f"{problem}; import changed questions under another --name"))


def _matching(
    entries: Sequence[RawQuestion], originals: Mapping[str, Question], source: str, findings: Findings
) -> list[RawQuestion]:
    """Keep the translations, all of one language, that belong to the question with their id.

    A different key means a different question. All of a subject is left out if most of its keys differ or,
    where it has many, half as many as would by chance: between two choices, only half differ by chance.
    """
    name = registry.name_of(source)
    left_out: dict[str, list[str]] = defaultdict(list)
    subjects: dict[str | None, list[RawQuestion]] = defaultdict(list)
    for entry in entries:
        if not entry.question:
            left_out["the question is empty"].append(entry.id)
        elif entry.id in originals:
            subjects[originals[entry.id].topic].append(_aligned(entry, originals[entry.id], source))
        else:
            left_out[f"there is no {name} question to match"].append(entry.id)
    kept = []
    for subject, members in subjects.items():
        differing = {entry.id for entry in members if entry.answer not in ("", originals[entry.id].answer)}
        by_chance = sum(1 - 1 / len(entry.choices) for entry in members if entry.choices)
        unrelated = len(differing) * 2 > (by_chance if len(members) >= MANY and by_chance else len(members))
        for entry in members:
            if entry.id in differing:
                left_out[f"the key differs from the {name} one"].append(entry.id)
            elif unrelated:
                share = "most" if len(differing) * 2 > len(members) else "many"
                place = quoted(subject) if subject else "the file"
                left_out[f"{share} keys differ in {place}"].append(entry.id)
            elif len(entry.choices) != len(originals[entry.id].choices):
                left_out[f"the number of choices differs from the {name} one"].append(entry.id)
            else:
                kept.append(entry)
    for reason, ids in left_out.items():
        count = plural(len(ids), f"{entries[0].language} translation")
        findings.warn(f"Left out {count} because {reason}: {some(ids, 10)}.")
    return kept


def _aligned(entry: RawQuestion, original: Question, source: str) -> RawQuestion:
    """A translation with its glossed choices in the original's order, or at least its key.

    A number that it copies from an English original, as MGSM does `2,125`, loses the commas of its thousands,
    which many languages would read as decimal ones.
    """
    copied = set(filter(_THOUSANDS.fullmatch, original.accepted)) if source == ENGLISH else set()
    if copied & set(entry.accepted):
        accepted = tuple(it.replace(",", "") if it in copied else it for it in entry.accepted)
        return replace(entry, accepted=accepted)
    if not (entry.glosses and entry.answer) or len(entry.choices) != len(original.choices):
        return entry
    order = order_of(original.choices, entry.glosses)
    if order is None:
        swapped = str.maketrans(entry.answer + original.answer, original.answer + entry.answer)
        order = entry.wording.letters.translate(swapped)
    choices = tuple(entry.choices[LETTERS.index(letter)] for letter in order)
    return replace(entry, choices=choices, answer=LETTERS[order.index(entry.answer)])


def _report_duplicates(wordings: Mapping[str, Question | Wording], noun: str, findings: Findings) -> None:
    if ids := [key for key, wording in wordings.items() if _has_duplicates(wording)]:
        findings.warn(f"Duplicate choices in {plural(len(ids), noun)}, kept as given: {some(ids)}.")


def _has_duplicates(wording: Question | Wording) -> bool:
    return len(set(wording.choices)) < len(wording.choices)


def give_ids(
    entries: Sequence[RawQuestion], source: str, findings: Findings, stored: Callable[[], Sequence[str]]
) -> None:
    """Give ids to the entries that have none: to a question by its text, and to a translation by its place.

    That may be its place among the `stored` ids, if it comes alone and has a key to check the match by.
    """
    unnamed: dict[str, list[RawQuestion]] = defaultdict(list)
    for entry in entries:
        if not entry.id:
            unnamed[entry.language].append(entry)
    originals, name = unnamed.pop(source, []), registry.name_of(source)
    for entry in originals:
        entry.id = f"q-{digest(entry.question, entry.choices)[:12]}"
    for language, translations in unnamed.items():
        ids: Sequence[str] = [entry.id for entry in originals]
        if not ids and all(entry.answer and not entry.unordered for entry in translations):
            ids = stored()
        if len(translations) != len(ids) or findings.bad:
            findings.refuse_bad(skippable=False)
            raise LskError(
                f"{translations[0].where}: this {language} row has no id, and the {language} rows "
                f"cannot be paired with {name} rows by their order.",
                f"The dataset is in {name}. Give each translation the `id` of its {name} question.",
            )
        for entry, key in zip(translations, ids, strict=True):
            entry.id = key
    if codes := ", ".join(unnamed):
        findings.note(f"The rows in {codes} have no ids, so they were paired with the {name} ones in order.")


def give_social_iqa_ids(entries: Sequence[RawQuestion], findings: Findings) -> None:
    """Give ids made from the text, the same in every release. Repeated rows stay, as in published counts."""
    copies: Counter[str] = Counter()
    answers: dict[str, str] = {}
    disputed = []
    for entry in entries:
        name = f"siqa-{digest(entry.question, entry.choices)[:12]}"
        copies[name] += 1
        entry.id = name if copies[name] == 1 else f"{name}-{copies[name]}"
        if answers.setdefault(name, entry.answer) != entry.answer:
            disputed.append(entry.id)
    if disputed:
        count = plural(len(disputed), "question")
        findings.warn(f"Social IQa repeats {count} with another answer, kept as given: {some(disputed)}.")


def pair_mmmlu(entries: Sequence[RawQuestion], stored_ids: Iterable[str]) -> None:
    """Give MMMLU's translations the ids of their English questions, which are `subject/number`.

    The files share only their order. Where a subject's rows differ in number, the translation's index
    serves if the English rows have no gaps; otherwise its rows stay unpaired, and are left out later.
    """
    waiting: dict[tuple[str, str], list[tuple[int, RawQuestion]]] = defaultdict(list)
    for entry in entries:
        subject, marked, index = entry.id.rpartition(UNPAIRED)
        if marked and index.isdecimal() and entry.language != ENGLISH:
            waiting[entry.language, subject].append((int(index), entry))
    if not waiting:
        return
    numbers: dict[str, set[int]] = defaultdict(set)
    for key in (*stored_ids, *(entry.id for entry in entries if entry.language == ENGLISH)):
        subject, _, number = key.rpartition("/")
        if number.isdecimal():
            numbers[subject].add(int(number))
    for (_, subject), rows in waiting.items():
        english, indexes = sorted(numbers[subject]), sorted({index for index, _ in rows})
        if len(indexes) == len(english):
            partners = dict(zip(indexes, english, strict=True))
        elif indexes[-1] < len(english) == english[-1] - english[0] + 1:
            partners = dict(enumerate(english))
        else:
            continue
        for place, entry in rows:
            entry.id = f"{subject}/{partners[place]}"
