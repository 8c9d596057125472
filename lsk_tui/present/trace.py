"""Traces and their tags in words, the same in the TUI, on the command line and on a page."""

import re
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import dropwhile
from typing import TYPE_CHECKING

from lsk_tui.languages.registry import name_of
from lsk_tui.present.document import Row, Section, Sentence, Table, columns
from lsk_tui.present.figures import whole
from lsk_tui.records import ENGLISH, EXCLUDED, LETTERS, Wording, shown_letter
from lsk_tui.store.trace_filter import Outcome
from lsk_tui.store.traces import Trace
from lsk_tui.text import has_uncertain_width, one_line, plural
from lsk_tui.workflows.traces.loops import find_loops, folded

if TYPE_CHECKING:
    from lsk_tui.translation.pipeline import Translated
    from lsk_tui.workflows.traces.probes import Reasked

MARKS: dict[Outcome, str] = {"right": "✓", "wrong": "✗", "unanswered": "?", "missing": "–"}
UNLISTED = "how likely the model was to write each choice; it saw no list"
BRIEF = 24  # characters of a short answer or its key in a list
WHY_MISSING = {
    "untranslated": "it has no usable translation",
    "too-long": "its prompt is too long for the model's context",
    "refused": "the server refused its prompt, or failed on it every time",
    "only-thinking": "the server's reply held only thinking",
}
MOST_COLUMNS = 8  # more languages than these are listed in a sentence for each tag
TITLE = "Your tags, in traces by language"
CAVEAT = Sentence("These count the traces that you tagged, which need not be a fair sample.", "soft")


@dataclass(frozen=True)
class Passage:
    """A titled passage. `language` is None where the text mixes scripts, as a prompt does."""

    kind: str
    text: str
    language: str | None = None
    detail: str = ""

    @property
    def title(self) -> str:
        return f"{self.kind} ({self.detail})" if self.detail else self.kind


def summary(trace: Trace, *, even: bool = False) -> str:
    """The trace in brief, as in "✓ de B 87%". An `even` one leaves out a short answer of uncertain width."""
    given = said(trace, BRIEF)
    shown = "" if even and has_uncertain_width(given) else given
    return f"{MARKS[trace.outcome]} {trace.language} {shown} {confidence(trace)}".rstrip()


def said(trace: Trace, most: int = 80) -> str:
    """The letter, or the start of the short answer, less first words that only repeat the question."""
    asked = (trace.asked or trace.original).question.casefold()
    words = (trace.given or "–").split()
    own = list(dropwhile(lambda word: word.casefold() in re.findall(r"\w+", asked), words))
    return _shortened(" ".join(own if own and len(" ".join(words)) > most else words), most)


def key(trace: Trace, most: int = 80) -> str:
    """The right letter, or the accepted answers."""
    return _shortened(trace.question.answer or " | ".join(trace.question.accepted), most)


def _shortened(text: str, most: int) -> str:
    text = one_line(text)
    return text if len(text) <= most else f"{text[: most - 1].rstrip()}…"


def confidence(trace: Trace) -> str:
    """The answer's probability. That of a forced answer would mislead, so it is called forced instead."""
    probability = trace.answer.probability
    if trace.forced:
        return "forced"
    return "" if probability is None else f"{probability:.0%}"


def verdict(trace: Trace) -> str:
    """The outcome with its letter and probability, as in "✗ wrong: C, 61%"."""
    mark = f"{MARKS[trace.outcome]} {trace.outcome}"
    ruled = "by your ruling" * (trace.answer.ruled is not None)
    details = ", ".join(filter(None, (trace.answer.letter, confidence(trace), ruled)))
    return f"{mark}: {details}" if details else mark


def side(trace: Trace, names: Mapping[int, str]) -> str:
    """What tells a trace from the one beside it: its language, after its run if two are compared."""
    return " · ".join(filter(None, (names.get(trace.answer.run_id), name_of(trace.language))))


def reasoning(trace: Trace) -> str:
    """The reasoning from its opener on, with loops folded."""
    return folded(trace.opener + trace.reasoning).strip()


def loops(trace: Trace) -> bool:
    return bool(find_loops(trace.thinking) or find_loops(trace.opener + trace.reasoning))


def signs(trace: Trace) -> dict[str, str]:
    """What is unusual about a trace, as a letter and as a few words."""
    every = (
        ("c", "cut off", trace.answer.truncated),
        ("r", "loops", loops(trace)),
        ("l", f"language: {trace.answer.written_in}", trace.wrong_language),
        ("t", "translation flagged", trace.answer.flagged),
        ("o", "overruled", trace.answer.ruled is not None),
        ("*", note_line(trace), trace.note is not None),
    )
    return {sign: meaning for sign, meaning, holds in every if holds}


def remarks(trace: Trace) -> list[str]:
    """Reasons not to take the answer at face value."""
    answer, part = trace.answer, "answer" if trace.short and not trace.reasoning else "reasoning"
    found = []
    if answer.missing == EXCLUDED:
        found.append("You excluded this question, so it is not scored.")
    elif answer.missing:
        found.append(f"Not asked, and not scored: {WHY_MISSING.get(answer.missing, answer.missing)}.")
    if trace.forced:
        found.append("The model was cut off before it gave an answer, and was then made to give one.")
    elif answer.truncated:
        found.append(f"The {part} was cut off.")
    if loops(trace):
        found.append("The reasoning repeats itself. The repeats are folded away.")
    if trace.wrong_language and answer.written_in:
        found.append(f"The {part} is in {name_of(answer.written_in)}, not {name_of(trace.reply_language)}.")
    if answer.layout and answer.layout != "".join(sorted(answer.layout)):
        pairs = ", ".join(f"its {shown} is {own}" for shown, own in zip(LETTERS, answer.layout, strict=False))
        found.append(f"The model saw the choices in another order: {pairs}.")
    if answer.written and answer.letter and answer.written != answer.letter:
        found.append(f"The text says {answer.written}, but {answer.letter} is scored.")
    if answer.ruled is None and answer.given is not None and answer.given != bool(answer.matched):
        found.append("The grade that was imported with this answer counts. Ours would be the opposite.")
    if trace.wording and trace.wording.flags:
        found.append(f"The translation is flagged: {', '.join(trace.wording.flags)}.")
    return found


def facts(trace: Trace) -> str:
    """Where the question belongs, such as "q12 · Mexico · food · test"."""
    question = trace.question
    return " · ".join(filter(None, (question.key, question.country, question.topic, question.split)))


def lettered(wording: Wording, chosen: str | None = None) -> str:
    """The question above its choices, with an arrow at the chosen one."""
    choices = zip(wording.letters, wording.choices, strict=True)
    lines = (f"{letter}. {choice}{'  ◂' if letter == chosen else ''}" for letter, choice in choices)
    return "\n".join([wording.question, *lines])


def contrast(traces: Sequence[Trace]) -> str:
    """One multiple-choice question in several languages, each with the answer that the model chose."""
    lines = ["One of the questions that it answers differently:"]
    for trace in traces:
        if trace.asked and trace.answer.letter:
            chosen = trace.asked.choices[LETTERS.index(trace.answer.letter)]
            lines.append(f"  {trace.asked.question}\n    {MARKS[trace.outcome]} {chosen} ({trace.outcome})")
    return "\n".join(lines)


def note_line(trace: Trace) -> str:
    if trace.note is None:
        return ""
    return " ".join([trace.note.text, *(f"#{tag}" for tag in trace.note.tags)]).strip()


def passages(
    trace: Trace, *, prompt: bool, english: "Mapping[str, Translated] | None" = None
) -> list[Passage]:
    """The note, the question as it was asked, the reply, and the exact prompt if wanted; none is empty.

    `english` holds translations to show in their place, by kind.
    """
    asked = lettered(trace.asked, trace.answer.letter) if trace.asked else ""
    tokens = "" if trace.answer.tokens is None else plural(trace.answer.tokens, "token")
    odds = "  ".join(f"{letter} {share:.0%}" for letter, share in trace.probabilities.items())
    found = (
        Passage("Note", note_line(trace)),
        Passage("Question", asked, trace.language, trace.wording.translator if trace.wording else ""),
        Passage("Thinking", folded(trace.thinking), trace.answer.written_in or trace.reply_language),
        Passage("Reasoning", reasoning(trace), trace.answer.written_in or trace.reply_language, tokens),
        Passage("Answer", trace.answer.stated or "", trace.language, _match(trace)),
        Passage("Accepted", " | ".join(trace.wording.accepted if trace.wording else ()), trace.language),
        Passage("Probabilities", odds, None, UNLISTED * trace.by_text),
        Passage("Exact prompt", trace.prompt if prompt else ""),
    )
    swapped = {kind: _translated(kind, back, trace) for kind, back in (english or {}).items()}
    return [swapped.get(passage.kind, passage) for passage in found if passage.text]


def _match(trace: Trace) -> str:
    matched = trace.answer.matched
    found = f"matches “{_shortened(matched, 80)}”" if matched else "matches no accepted answer"
    return f"{found}, in the judgement of {trace.answer.judge}" if trace.answer.judge else found


def _translated(kind: str, back: "Translated", trace: Trace) -> Passage:
    text = lettered(back.wording, trace.answer.letter) or "(The translator gave nothing.)"
    doubts = "" if back.usable else f"; doubtful: {', '.join(back.flags)}"
    return Passage(kind, text, ENGLISH, f"machine translation{doubts}")


def second_try(trace: Trace, again: "Reasked", attempt: int = 0) -> list[Passage]:
    """What came of asking again with the choices shuffled."""
    choices = lettered(Wording("", again.wording.choices), again.letter).lstrip()
    before = shown_letter(trace.answer.letter, trace.answer.layout)
    found = (
        Passage("Shuffled", consistency(before, again), None, f"try {attempt + 1}, not part of the run"),
        Passage("Shuffled choices", choices, trace.language, f"key {again.key}"),
        Passage("Shuffled reasoning", folded(again.text).strip(), trace.language),
    )
    return [passage for passage in found if passage.text]


def consistency(before: str | None, again: "Reasked") -> str:
    """Whether the model stayed with its choice, or only with its letter."""
    if again.letter is None:
        return "? It gave no answer this time."
    mark = "✓ Right" if again.correct else "✗ Wrong"
    if again.original == before:
        return f"{mark} again: it followed the same choice from {before} to {again.letter}."
    if again.letter == before:
        return f"{mark}: it kept the letter {before}, which now stands for another choice."
    unlike = f", and not {before}" if before else ""
    return f"{mark}: it chose {again.letter}, which was {again.original} before{unlike}."


def as_text(trace: Trace) -> str:
    """All of a trace, for the clipboard."""
    head = f"{facts(trace)} · {name_of(trace.language)} · {verdict(trace)} · key: {key(trace, 2000)}"
    original = [] if trace.is_source else [f"In {name_of(trace.source)}\n{lettered(trace.original)}"]
    titled = [f"{passage.title}\n{passage.text}" for passage in passages(trace, prompt=True)]
    return "\n\n".join(["\n".join([head, *remarks(trace)]), *original, *titled])


def contrast_command(dataset: str, runs: tuple[int, int], right_in: int) -> str:
    """The command that lists what one of two runs got right and the other wrong."""
    first, second = runs
    sides = f"--right-in {right_in} --wrong-in {second if right_in == first else first}"
    return f"lsk traces {shlex.quote(dataset)} --run {first} --run {second} {sides}"


def by_language(counts: Mapping[str, int]) -> str:
    """A tag's counts in words, such as "sw 9, de 2"."""
    return ", ".join(f"{code} {count:,}" for code, count in Counter(counts).most_common())


def tag_sections(counts: Mapping[str, Mapping[str, int]]) -> list[Section]:
    """How often each tag was given in each language, or nothing where there are no tags."""
    if not counts:
        return []
    languages = [code for code, _ in sum(map(Counter, counts.values()), Counter[str]()).most_common()]
    if len(languages) > MOST_COLUMNS:
        listed = [
            Sentence(f" {sum(it.values()):,}: {by_language(it)}", lead=f"#{tag}")
            for tag, it in counts.items()
        ]
        return [Section(TITLE, [*listed, CAVEAT])]
    rows = [
        Row([f"#{tag}", whole(sum(it.values())), *(whole(it.get(code, 0)) for code in languages)])
        for tag, it in counts.items()
    ]
    return [Section(TITLE, [Table(columns("tag", "all", *languages), rows), CAVEAT])]
