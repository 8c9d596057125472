"""What the findings say: how good a model is, where it is weaker, and what to do next."""

import shlex
from collections.abc import Iterator, Sequence

from lsk_tui.analysis.gaps.gaps import NOTABLE
from lsk_tui.analysis.records import Findings, Gap, Step
from lsk_tui.analysis.statistics import ALPHA
from lsk_tui.languages.registry import name_of
from lsk_tui.present import breakdown
from lsk_tui.present.document import Cell, Column, Document, Row, Section, Sentence, Table, columns
from lsk_tui.present.figures import cell_text, listed, percent, points, whole
from lsk_tui.text import plural
from lsk_tui.workflows.results import soundness
from lsk_tui.workflows.results.findings import describe_savings

NAMED = 6
PARTS = {"wrong": "wrong", "unanswered": "no answer", "cut_off": "cut off"}
CONSISTENCY = {
    "same answer": "questions answered as in the source language, of those that both answered",
    "by chance": "what two unrelated languages of these accuracies would reach",
    "beyond chance": "0 is chance and 1 is always the same answer",
}
CALIBRATION = {
    "sure": "the mean probability that the model gave its answer",
    "too sure by": "that, less its accuracy",
    "calib. error": "how far probability and accuracy lie apart, over answers binned by probability",
}


def document(found: Findings, routing: Sequence[Sentence] = (), more: Sequence[Section] = ()) -> Document:
    """`routing` is the verdict on routing, then its cautions."""
    size = f"{plural(found.questions, 'question')} in {plural(len(found.accuracy), 'language')}"
    return Document(
        f"{found.model} on {found.dataset}",
        f"Run {found.run_id} · {size} · {found.conditions.describe()}",
        headline(found, routing),
        [first_screen(found, routing), *breakdown.sections(found), *more],
    )


def headline(found: Findings, routing: Sequence[Sentence] = ()) -> list[Sentence]:
    code, accuracy = next(iter(found.accuracy.items()))
    guessing = "" if found.chance is None else f"; guessing gets {found.chance:.0%}"
    lead = f"{accuracy.value:.1%} right in {name_of(code)}"
    rest = f" ({percent(accuracy.low)} to {percent(accuracy.high)}){guessing}."
    return [
        *cautions(found),
        Sentence(rest, "strong", lead),
        *_standings(found),
        *routing[1:],
    ]


def first_screen(found: Findings, routing: Sequence[Sentence] = (), *, keys: bool = False) -> Section:
    """With `keys`, the next steps name the TUI's keys instead of commands."""
    blocks: list[Sentence | Table] = [
        *_table(found),
        *routing[:1],
        *breakdown.largest(found),
        *_answers(found),
    ]
    if found.scoring and found.chance is not None:
        reordered = " The keys favour some letters, so the choices were listed in a seeded order."
        how = found.conditions.describe_scoring() + reordered * (found.conditions.order_seed is not None)
        blocks.append(Sentence(how, "soft"))
    if found.adaptive:
        basis = f"Languages are compared on its {plural(found.questions, 'question')} asked in all of them."
        blocks.append(Sentence(f"{describe_savings(found.adaptive)} {basis}", "soft"))
    for checked, end in ((True, "a judge checked the meaning"), (False, "nothing checked the meaning")):
        if names := [name_of(code) for code, it in found.machine_translated.items() if it == checked]:
            blocks.append(Sentence(f"A machine translated the {listed(names, NAMED)}, and {end}.", "soft"))
    if found.suspect_keys:
        where = "Press 3, then f" if keys else f"Run `lsk traces {shlex.quote(found.dataset)} --suspect`"
        text = f"The key may be wrong in {plural(found.suspect_keys, 'question')}. {where} to read them."
        blocks.append(Sentence(text))
    if steps := " ".join(_step(found, step, keys) for step in found.steps):
        blocks.append(Sentence(f" {steps}", "strong", "Next:"))
    return Section("", blocks)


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
    titles = [*columns("language"), *(Column(it, short=it.replace(" ", "\n", 1)) for it in legend)]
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
    for word, gaps in (("Weaker", weaker), ("Stronger", dict(reversed(stronger.items())))):
        if len(found.gaps) == len(gaps) == 1:
            ((code, gap),) = gaps.items()
            yield Sentence(f" {cell_text(gap)} points.", "strong", f"{word} in {name_of(code)}:")
        elif gaps:
            named = [f"{name_of(code)} {points(gap.value)}" for code, gap in gaps.items()]
            every = "both" if len(gaps) == 2 else f"all {len(gaps)}"
            some = every if gaps == found.gaps else f"{len(gaps)} of {len(found.gaps)}"
            lead = f"{word} in {some} other languages,"
            yield Sentence(f" in points: {listed(named, NAMED)}.", "strong", lead)
    if not (weaker or stronger):
        source = name_of(found.source)
        if unclear:
            names = listed([name_of(code) for code in unclear], NAMED)
            yield Sentence(
                f" these questions cannot tell {names} from {source}.", "strong", "No gap is shown:"
            )
        else:
            yield Sentence(
                f" every language is within {100 * NOTABLE:.0f} points of {source}.",
                "strong",
                "No gap that matters:",
            )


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
        yield Sentence(
            f"Asked under an English instruction, for want of a language file: {names}.", "caution"
        )
    yield from near_chance(found)


def near_chance(found: Findings) -> Iterator[Sentence]:
    if (best := found.guessing) is None:
        return
    if best.below:
        text = f"Accuracy is below chance ({best.chance:.1%}): check the replies and the answer key."
    else:
        which = (
            f"the best language, {name_of(best.language)}," if best.languages > 1 else name_of(best.language)
        )
        text = (
            f"Accuracy cannot be told from chance: {which} gets {best.accuracy:.1%} of all "
            f"{plural(best.questions, 'question')}, and guessing gets {best.chance:.1%}."
        )
    yield Sentence(text, "caution")


def _table(found: Findings) -> Iterator[Sentence | Table]:
    source = name_of(found.source)
    if not found.gaps:
        if len(found.accuracy) > 1:
            rows = [Row([name_of(code), whole(found.asked[code]), it]) for code, it in found.accuracy.items()]
            yield Table([*columns("language", "questions"), Column("% right (95%)", plot=True)], rows)
        return
    # Where the languages have different questions, so does the figure that each is compared with.
    ragged = any(gap.questions != found.asked[found.source] for gap in found.gaps.values())
    parts = [part for part in PARTS if any(getattr(gap, part) for gap in found.gaps.values())]
    parts = [] if parts == ["wrong"] else parts
    titles = [*columns("language"), *[Column("questions", short="n")] * ragged, Column("% right")]
    titles += [Column(f"{source} on those", short=found.source)] * ragged
    titles += [Column(f"gap to {source} (95%)", plot=True, short="gap (95%)"), Column("", words=True)]
    titles += [Column(PARTS[part], short=PARTS[part].replace(" ", "\n" if ragged else " ")) for part in parts]

    def row(code: str, gap: Gap) -> Row:
        cells: list[Cell] = [name_of(code), *[whole(gap.questions)] * ragged, percent(gap.accuracy)]
        cells += [*[percent(gap.source_accuracy)] * ragged, gap, gap.standing]
        return Row([*cells, *(points(getattr(gap, part)) for part in parts)])

    yield Table(titles, [row(code, gap) for code, gap in found.gaps.items()])
    corrected = f"; verdicts allow for {len(found.gaps)} languages" * (len(found.gaps) > 1)
    yield Sentence(f"Points less {source}, on the same questions{corrected}.", "soft")


def _answers(found: Findings) -> Iterator[Sentence]:
    said = []
    if kappas := {code: it.kappa for code, it in found.consistency.items() if it.kappa is not None}:
        low, high = min(kappas, key=kappas.__getitem__), max(kappas, key=kappas.__getitem__)
        span = " to ".join(f"{kappas[code]:.2f} in {name_of(code)}" for code in dict.fromkeys((low, high)))
        said.append(f"Agreement with {name_of(found.source)} beyond chance: {span}.")
    if found.calibration:
        code, it = max(
            found.calibration.items(), key=lambda item: max(item[1].excess.low, -item[1].excess.high)
        )
        if it.excess.p_value * len(found.calibration) < ALPHA:
            where = f"{', most' * (len(found.calibration) > 1)} in {name_of(code)}"
            right = it.confidence - it.excess.value
            how = "Overconfident" if it.excess.value > 0 else "Underconfident"
            said.append(f"{how}{where}: {it.confidence:.0%} sure, {abs(right):.0%} right.")
        else:
            said.append("Its mean confidence cannot be told from its accuracy.")
    if said:
        yield Sentence(" ".join(said))


def _step(found: Findings, step: Step, keys: bool) -> str:
    code = step.language or found.source
    name, run = name_of(code), f"{shlex.quote(found.dataset)} --run {found.run_id}"
    traces = "press 3" if keys else f"`lsk traces {run} --right-in {found.source} --wrong-in {code}`"
    silent = "press 3" if keys else f"`lsk traces {run} -l {code} --outcome unanswered`"
    explain = "press e" if keys else f"`lsk explain {run} -l {code}`"
    in_full = " asked in every language" * bool(found.adaptive)
    return {
        "add-languages": "Ask in more languages to compare them.",
        "add-source": f"Ask in {name} too, the questions' own language, to measure gaps.",
        "raise-budget": f"Raise the token limit: much of the {name} gap is replies that were cut off.",
        "read-unanswered": f"Read the {name} replies that give no answer: {silent}.",
        "explain": f"Find out why {name} is weaker: {explain}.",
        "read": f"Read where {name} fails: {traces}.",
        "ask": "Route new questions: press a."
        if keys
        else f"Route new questions: `lsk map {run}`, then `lsk ask`.",
        "more-questions": f"About {whole(step.questions)} questions{in_full} would settle {name}.",
    }[step.action]
