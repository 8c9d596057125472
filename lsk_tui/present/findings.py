"""What the findings say: how good a model is, where it is weaker, and what to do next."""

import shlex
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from lsk_tui.analysis.gaps.answers import NOTABLE
from lsk_tui.analysis.records import Findings, Gap, Step
from lsk_tui.analysis.statistics import ALPHA
from lsk_tui.languages.registry import name_of
from lsk_tui.present import breakdown
from lsk_tui.present.document import Cell, Column, Document, Row, Section, Sentence, Table, columns
from lsk_tui.present.figures import listed, percent, points, whole
from lsk_tui.text import plural
from lsk_tui.workflows.results import soundness
from lsk_tui.workflows.results.findings import describe_savings

NAMED = 6
MOST_ROWS = 6  # a terminal's first screen sets a longer table in two halves
PARTS = {"wrong": "wrong", "unanswered": "no answer", "cut_off": "cut off"}
CONSISTENCY = {
    "same answer": "questions answered as in the source language, of those that both answered",
    "by chance": "what two unrelated languages of these accuracies would reach",
    "beyond chance": "0 is chance and 1 is always the same answer",
}
CALIBRATION = {
    "sure": "the mean probability that the model gave its answer",
    "too sure by": "that probability minus its accuracy",
    "calib. error": "how far probability and accuracy lie apart, over answers binned by probability",
}


def document(
    found: Findings, routing: Sequence[Sentence] = (), more: Sequence[Section] = (), *, details: bool = False
) -> Document:
    """The findings as a page. `routing` is the verdict on routing, then its cautions."""
    sections = [first_screen(found, routing, brief=not details), *breakdown.sections(found)]
    if details:
        sections += [*_how_scored(found), *agreement(found)]
    return Document(
        f"{found.model} on {found.dataset}",
        f"Run {found.run_id} · {plural(found.questions, 'question')} · {found.conditions.describe()}",
        headline(found, routing),
        [*sections, *more],
    )


def headline(found: Findings, routing: Sequence[Sentence] = ()) -> list[Sentence]:
    """Any reason not to trust the score, then how good the model is and where it is weaker."""
    code, accuracy = next(iter(found.accuracy.items()))
    guessing = "" if found.chance is None else f" Guessing gets {found.chance:.0%}."
    lead = f"The model gets {accuracy.value:.1%} right in {name_of(code)}"
    rest = f" (95% interval {100 * accuracy.low:.0f} to {100 * accuracy.high:.0f}).{guessing}"
    return [*cautions(found), *routing[1:], Sentence(rest, "strong", lead), *_standings(found)]


def first_screen(
    found: Findings, routing: Sequence[Sentence] = (), *, keys: bool = False, brief: bool = False
) -> Section:
    """The gaps and what to do next. With `keys`, the next steps name the TUI's keys instead of commands."""
    blocks: list[Sentence | Table] = [*_table(found, brief), *breakdown.largest(found), *routing[:1]]
    if len(found.accuracy) == 1:
        blocks += _confidence(found)
    for checked, end in ((True, "a judge checked the meaning"), (False, "nothing checked the meaning")):
        if names := [name_of(code) for code, it in found.machine_translated.items() if it == checked]:
            text = f"The questions were machine-translated into {listed(names, 3)}, and {end}."
            blocks.append(Sentence(text, "soft"))
    if found.adaptive:
        basis = f"Languages are compared on its {plural(found.questions, 'question')} asked in all of them."
        blocks.append(Sentence(f"{describe_savings(found.adaptive)} {basis}", "soft"))
    steps = [_step(found, step, keys) for step in found.steps]
    if found.suspect_keys:
        doubted = plural(found.suspect_keys, "question")
        how = "press 3, then f" if keys else f"`lsk traces {shlex.quote(found.dataset)} --suspect`"
        steps.append(f"Check the keys of {doubted} where all languages gave one wrong answer: {how}.")
    if steps:
        blocks.append(Sentence(f" {' '.join(steps)}", "strong", "Next:"))
    return Section("", blocks)


def _how_scored(found: Findings) -> Iterator[Section]:
    if found.scoring and found.chance is not None:
        reordered = " The keys favour some letters, so the choices were listed in a seeded order."
        how = found.conditions.describe_scoring() + reordered * (found.conditions.order_seed is not None)
        yield Section("", [Sentence(how, "soft")])


def agreement(found: Findings) -> Iterator[Section]:
    if len(found.accuracy) == 1 or not (found.consistency or found.calibration):
        return
    legend = (CONSISTENCY if found.consistency else {}) | (CALIBRATION if found.calibration else {})
    if found.consistency and found.chance is None:
        legend["same answer"] = "questions right in both languages or wrong in both, of those both answered"
    rows = []
    for code in found.accuracy:
        cells: list[Cell] = []
        if it := found.consistency.get(code):
            cells += [percent(it.same), percent(it.expected), None if it.kappa is None else f"{it.kappa:.2f}"]
        elif found.consistency:
            cells += [None] * len(CONSISTENCY)
        if sure := found.calibration.get(code):
            cells += [percent(sure.confidence), sure.excess, percent(sure.error)]
        elif found.calibration:
            cells += [None] * len(CALIBRATION)
        rows += [Row([name_of(code), *cells])] * any(cells)
    titles = columns("language", *(Column(it, short=it.replace(" ", "\n", 1)) for it in legend))
    parts = [f"consistency with {name_of(found.source)}"] * bool(found.consistency)
    title = " and ".join(parts + ["calibration"] * bool(found.calibration))
    yield Section(f"{title[0].upper()}{title[1:]}, in %", [Table(titles, rows)], legend=legend)


def _standings(found: Findings) -> Iterator[Sentence]:
    if not found.gaps:
        return
    weaker, stronger, unclear = (
        {code: gap for code, gap in found.gaps.items() if gap.standing == standing}
        for standing in ("weaker", "stronger", "unclear")
    )
    for word, gaps in (("weaker", weaker), ("stronger", dict(reversed(stronger.items())))):
        names, sizes = [*map(name_of, gaps)], [f"{abs(100 * gap.value):.0f}" for gap in gaps.values()]
        if len(gaps) > 3:
            some = f"all {len(gaps)}" if gaps == found.gaps else f"{len(gaps)} of the {len(found.gaps)}"
            text = f" most in {names[0]} ({sizes[0]} points)."
            yield Sentence(text, "strong", f"It is {word} in {some} other languages,")
        elif gaps:
            text = f" by {listed(sizes, 3)} points."
            yield Sentence(text, "strong", f"It is {word} in {listed(names, 3)},")
    if weaker or stronger:
        return
    source = name_of(found.source)
    if unclear:
        text = f" these questions cannot tell {listed([*map(name_of, unclear)], NAMED)} from {source}."
        yield Sentence(text, "strong", "No language is clearly weaker:")
    else:
        text = f" each is within {100 * NOTABLE:.0f} points of {source}."
        yield Sentence(text, "strong", "It does as well in every language:")


def cautions(found: Findings) -> Iterator[Sentence]:
    if found.conditions.chat_only and found.chance is not None:
        text = (
            " it was asked through a server's chat API, which cannot score choices by their text. "
            "For the full score, serve it with vLLM, SGLang or llama-server, or run it locally."
        )
        yield Sentence(text, "caution", "This score may understate the model:")
    if found.stale:
        where = listed([name_of(code) for code in found.stale], NAMED)
        redo = "They were imported as they are." if found.recorded else "Start the run again to redo them."
        cells = plural(sum(found.stale.values()), "answer")
        text = f" the translation has since changed for {cells} in {where}. {redo}"
        yield Sentence(text, "caution", "This report is stale:")
    for code, faults in found.unsound.items():
        yield Sentence(soundness.describe(code, faults), "caution")
    if found.conditions.english_instruction:
        names = listed([name_of(code) for code in found.conditions.english_instruction], NAMED)
        yield Sentence(f"The instruction was in English for {names}, which has no language file.", "caution")
    yield from near_chance(found)


def near_chance(found: Findings) -> Iterator[Sentence]:
    if (best := found.guessing) is None:
        return
    if best.below:
        text = f"Accuracy is below chance ({best.chance:.1%}): check the replies and the answer key."
    else:
        name = name_of(best.language)
        which = f"the best language, {name}," if best.languages > 1 else name
        text = (
            f"Accuracy cannot be told from chance: {which} gets {best.accuracy:.1%} of all "
            f"{plural(best.questions, 'question')}, and guessing gets {best.chance:.1%}."
        )
    yield Sentence(text, "caution")


def _table(found: Findings, brief: bool) -> Iterator[Sentence | Table]:
    source = name_of(found.source)
    if not found.gaps:
        if len(found.accuracy) > 1:
            rows = [Row([name_of(code), whole(found.asked[code]), it]) for code, it in found.accuracy.items()]
            yield Table(columns("language", "questions", Column("% right (95%)", plot=True)), rows)
        return
    meaning = f"The gap is a language's accuracy minus that in {source}, on the same questions."
    if brief and len(found.gaps) > MOST_ROWS:
        yield _in_halves(found)
        yield Sentence(f"{meaning} Brackets hold its 95% interval, and * marks a clear gap.", "soft")
        return
    # Where the languages have different questions, so does the figure that each is compared with.
    ragged = any(gap.questions != found.asked[found.source] for gap in found.gaps.values())
    parts = [part for part in PARTS if any(getattr(gap, part) for gap in found.gaps.values())]
    parts = [] if brief or parts == ["wrong"] else parts
    titles = columns("language", *["questions"] * ragged, "% right")
    titles += [Column(f"{source} on those", short=f"{source}\non those")] * ragged
    titles += [Column("gap (95% interval)", plot=True), Column("", words=True)]
    titles += [Column(PARTS[part], short=PARTS[part].replace(" ", "\n" if ragged else " ")) for part in parts]

    def row(code: str, gap: Gap) -> Row:
        cells: list[Cell] = [name_of(code), *[whole(gap.questions)] * ragged, percent(gap.accuracy)]
        cells += [*[percent(gap.source_accuracy)] * ragged, gap, gap.standing]
        return Row([*cells, *(points(getattr(gap, part)) for part in parts)])

    yield Table(titles, [row(code, gap) for code, gap in found.gaps.items()])
    meaning += " The last columns split it by what became of the replies." * bool(parts)
    yield Sentence(meaning, "soft")


def _in_halves(found: Findings) -> Table:
    cells = []
    for code, gap in found.gaps.items():
        clear = "*" if gap.standing in ("weaker", "stronger") else " "
        interval = f"({points(gap.low, 0)} to {points(gap.high, 0)})"
        cells.append([name_of(code), f"{gap.accuracy:.0%}", f"{points(gap.value, 0)}{clear} {interval}"])
    half = (len(cells) + 1) // 2
    pairs = zip_longest(cells[:half], cells[half:], fillvalue=[""] * 3)
    return Table(columns("language", "right", "gap") * 2, [Row(left + right) for left, right in pairs])


def _confidence(found: Findings) -> Iterator[Sentence]:
    """Whether the model is too sure of itself, which is the finding where there is no gap to report."""
    for it in found.calibration.values():
        if it.excess.p_value < ALPHA:
            how, right = "over" if it.excess.value > 0 else "under", abs(it.confidence - it.excess.value)
            yield Sentence(f"It is {how}confident: it is {it.confidence:.0%} sure, and {right:.0%} right.")


def _step(found: Findings, step: Step, keys: bool) -> str:
    code = step.language or found.source
    name, run = name_of(code), f"{shlex.quote(found.dataset)} --run {found.run_id}"
    traces = "press 3" if keys else f"`lsk traces {run} --right-in {found.source} --wrong-in {code}`"
    silent = "press 3" if keys else f"`lsk traces {run} -l {code} --outcome unanswered`"
    explain = "press e" if keys else f"`lsk explain {run} -l {code}`"
    ask = "press a" if keys else f"`lsk map {run}`, then `lsk ask`"
    size = f"{whole(step.questions)} questions" + " asked in every language" * bool(found.adaptive)
    return {
        "add-languages": "Ask in more languages, to compare them.",
        "add-source": f"Ask in {name} too, the questions' own language, to measure gaps.",
        "raise-budget": f"Raise the token limit: much of the {name} gap is replies that were cut off.",
        "read-unanswered": f"Read the {name} replies that give no answer: {silent}.",
        "explain": f"Find out why {name} is weaker: {explain}.",
        "read": f"Read where {name} fails: {traces}.",
        "ask": f"Ask new questions in their best language: {ask}.",
        "more-questions": f"About {size} would settle the {name} gap.",
    }[step.action]
