"""Signs that a run's replies measure the prompt or a habit rather than what the model knows."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from lsk_tui.inference.prompting import HIDDEN
from lsk_tui.languages import registry
from lsk_tui.languages.parsing.answers import split_answer
from lsk_tui.languages.registry import Language
from lsk_tui.records import shown_letter
from lsk_tui.store import traces
from lsk_tui.store.tables import RunRow
from lsk_tui.store.traces import Trace
from lsk_tui.workflows.workspace import Workspace

SAMPLE = 200  # replies of each language
# A fault's name, what its replies do, and the share from which it makes a language unsound.
FAULTS = {
    "cut-off": ("were cut off", 0.5),
    "empty": ("are empty", 0.1),
    "no-reasoning": ("do not reason", 0.3),
    "echo": ("repeat the instruction", 0.1),
    "long-answer": ("answer with a sentence or a list", 0.5),
    "copied-example": ("copy the answer of an example", 0.1),
    "one-letter": ("give the same letter", 0.8),
}
FEWEST, FEWEST_LETTERS = 3, 10
# As parts of the language's sample passage: in English, 40 characters, 28 and 40.
SHORTEST_REASONING, ECHO = 1 / 10, 1 / 14
LONGEST_ANSWER = 1 / 10
_LIST_MARK = re.compile(r"[,;،](?=\s)|[，、；]")
_PLACEHOLDER = re.compile(r"[:：][ \"]{0,3}<[^<>\n]{1,24}>(?![^\n]*</)")


def unsound(ws: Workspace, run: RunRow) -> dict[str, dict[str, float]]:
    """For each language that has faults, the share of its replies with each."""
    sample = traces.first(ws.store, run, SAMPLE)
    found = {code: faults(run, [it for it in sample if it.language == code]) for code in run.languages}
    return {code: shares for code, shares in found.items() if shares}


def describe(code: str, shares: Mapping[str, float]) -> str:
    """One language's faults in words, with what to do about them."""
    listed = " and ".join(f"{share:.0%} {FAULTS[name][0]}" for name, share in shares.items())
    reading = f"Read some with `lsk traces --full -l {code}`."
    remedy = "Raise --max-tokens." if "cut-off" in shares else reading
    return f"The {registry.name_of(code)} score cannot be trusted. Of its replies, {listed}. {remedy}"


def faults(run: RunRow, replies: Sequence[Trace]) -> dict[str, float]:
    written = [it for it in replies if it.reply]
    counts = Counter(name for it in written if (name := _fault(run, it)))
    shares = {name: count / len(written) for name, count in counts.items() if count >= FEWEST}
    if (cut_off := sum(it.answer.truncated for it in written)) >= FEWEST:
        shares["cut-off"] = cut_off / len(written)
    lettered = [it for it in replies if it.question.answer and it.given and it.answer.layout != HIDDEN]
    if len(lettered) >= FEWEST_LETTERS:
        given = [shown_letter(it.given, it.answer.layout) for it in lettered]
        keys = [shown_letter(it.question.answer, it.answer.layout) for it in lettered]
        ((letter, count),) = Counter(given).most_common(1)
        others = [said for said, key in zip(given, keys, strict=True) if key != letter]
        # Where nearly every key has that letter, a model that knows them all gives it too.
        if others.count(letter) > len(others) / 2:
            shares["one-letter"] = count / len(lettered)
    return {name: shares[name] for name, (_, limit) in FAULTS.items() if shares.get(name, 0) >= limit}


def _fault(run: RunRow, trace: Trace) -> str | None:
    text = trace.reply.text if trace.reply else ""
    if trace.short and not trace.given:
        return "empty"
    language = registry.get(trace.reply_language)
    if not text.strip(" \n.。") and (run.reasoning or not trace.given):
        return "empty"
    # A recorded prompt may hold worked examples, which replies are meant to resemble.
    own = run.source != "imported" and run.protocol != "paper"
    instruction = trace.prompt.rpartition((trace.asked or trace.original).question)[0][-300:] if own else ""
    size = round(len(language.sample) * ECHO)
    windows = (instruction[at : at + size] for at in range(0, len(instruction) - size + 1, 3))
    if _PLACEHOLDER.search(text) or any(window in text for window in windows):
        return "echo"
    reasoning, _ = split_answer(text, language.cue)
    if run.reasoning and len(reasoning.strip()) < len(language.sample) * SHORTEST_REASONING:
        return "no-reasoning"
    return _short_answer_fault(trace, language) if trace.short else None


def _short_answer_fault(trace: Trace, language: Language) -> str | None:
    """A short answer's fault. It may be long or a list where the accepted answers are so too."""
    stated, accepted = (trace.given or "").strip(" .。*"), trace.question.accepted
    if not trace.answer.correct and stated.casefold() in map(str.casefold, language.examples.values()):
        return "copied-example"
    is_list = len(_LIST_MARK.findall(stated)) > max(1, *(len(_LIST_MARK.findall(it)) for it in accepted))
    is_sentence = len(stated) > max(len(language.sample) * LONGEST_ANSWER, 2 * max(map(len, accepted)))
    return "long-answer" if is_list or is_sentence else None
