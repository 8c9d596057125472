"""What `lsk explain` says: the gap, what each control does to it, and the advice."""

from collections.abc import Iterator

from lsk_tui.analysis.gaps.answers import NOTABLE
from lsk_tui.analysis.gaps.causes import ControlResult, Explanation, clear_gains
from lsk_tui.conditions import control_name
from lsk_tui.languages.registry import name_of
from lsk_tui.present.document import Cell, Column, Document, Row, Section, Sentence, Table, cell_text, columns
from lsk_tui.present.figures import percent, whole
from lsk_tui.present.trace import contrast_command
from lsk_tui.text import plural


def document(found: Explanation, *, keys: bool = False) -> Document:
    """The explanation as a page. With `keys`, its next step names the TUI's keys instead of a command."""
    own, source = name_of(found.language), name_of(found.source)
    scores = f"{found.accuracy:.1%} right in {own} and {found.source_accuracy:.1%} in {source}"
    gap = Sentence(f" The gap in points is {cell_text(found.gap, 0)}.", "strong", f"The model gets {scores}.")
    return Document(
        f"{found.model} on {found.dataset}",
        f"Run {found.run_id} · {plural(found.questions, 'question')} in {own} and {source}",
        [*(Sentence(caution, "caution") for caution in found.cautions), gap, advice(found)],
        [Section("", [_table(found), *_controls(found), *_notes(found), *_next_step(found, keys)])],
    )


def advice(found: Explanation) -> Sentence:
    own, source, size = name_of(found.language), name_of(found.source), round(abs(100 * found.gap.value))

    def recovers(kind: str) -> str:
        gain = round(100 * found.controls[kind].change.value)
        return f"recovers {gain} of the {size} points" if gain < size else f"recovers all {size} points"

    more = f"About {whole(found.needed)} questions would."
    match found.cause:
        case "stronger":
            lead, text = f"Ask in {own}:", f"it is {size} points ahead, so there is no loss to explain."
        case "no-gap":
            lead = "There is no gap to explain:"
            text = f"{own} is at most {100 * NOTABLE:.0f} points behind {source}."
        case "noise":
            lead = "The differences look like noise:"
            text = f"about as many answers flip within {source}, and this sample cannot tell a gap. {more}"
        case "fragile":
            lost = round(-100 * found.controls["noise"].change.value)
            lead = f"Do not trust the {source} score:"
            text = f"it loses {lost} points with no change of language, so it depends on the exact prompt."
        case "names":
            lead = f"The model knows many of the answers, but not their {own} names."
            text = f"Scoring the {source} names after the {own} question {recovers('names')}."
        case "reasoning":
            lead = f"{'Reason' if found.reasoning else 'Instruct it'} in {source}:"
            text = f"it {recovers('reasoning')}. `--reason-in {found.source}` does that in any run."
        case "understanding":
            lead = f"Translate {own} questions into {source} first:"
            text = f"it {recovers('translation')}. The {own} holds the meaning, but the model misreads it."
        case "translation":
            lost = round(-100 * found.controls["translation"].remaining.value)
            lead = f"Review the {own} translations:"
            text = (
                f"translated back and asked in {source}, they still lose {lost} points. "
                "Part of that may be lost on the way back."
            )
        case "question":
            lead = f"Show the {source} question too:"
            text = f"it {recovers('understanding')}. The model misreads the {own}, or it is translated badly."
        case "none":
            lead = f"Ask in {source}:"
            text = f"none of the controls below recovers half of the {size} points."
        case "unclear":
            what = "what makes up the gap" if found.gap.high < 0 else "whether there is a gap"
            lead, text = f"This sample cannot tell {what}.", more
    return Sentence(f" {text}", "caution" if found.needed else "good", lead)


def _table(found: Explanation) -> Table:
    rows = []
    for kind, it in found.controls.items():
        name = control_name(kind, found.reasoning)
        cells: list[Cell] = [name, str(it.run_id), percent(it.accuracy), it.change, _effect(it)]
        rows.append(Row(cells, "strong" if it.clear else ""))
    change = Column("change (95% interval)", plot=True)
    return Table(columns("control", "run", "% right", change, Column("effect", words=True)), rows)


def _effect(control: ControlResult) -> str:
    if not control.clear:
        return "could be luck"
    return "helps" if control.change.value > 0 else "hurts"


def _controls(found: Explanation) -> Iterator[Sentence]:
    """What each control in the table does."""
    own, source = name_of(found.language), name_of(found.source)
    to_do = "tells the model to reason" if found.reasoning else "gives the instruction"
    does = {
        "noise": f"asks in {source}, with the instruction moved or the choices reordered.",
        "reasoning": f"asks in {own}, but {to_do} in {source}.",
        "understanding": f"shows the {own} question together with the {source} one.",
        "translation": f"translates the {own} back into {source}, and asks that.",
        "names": f"asks in {own}, but scores the {source} choices.",
    }
    yield Sentence(
        f"Each control asks the questions again with one thing altered. Its change is in points against "
        f"plain {own} (for noise, plain {source}). The changes overlap, so they do not add up.",
        "soft",
    )
    for kind in found.controls:
        yield Sentence(f"- {control_name(kind, found.reasoning)} {does[kind]}", "soft")


def _notes(found: Explanation) -> Iterator[Sentence]:
    own, source = name_of(found.language), name_of(found.source)
    if noise := found.controls.get("noise"):
        text = (
            f"Asking in {own} changes {found.flips.value:.0%} of the answers, and merely reordering "
            f"the {source} prompt changes {noise.flips.value:.0%}."
        )
        if noise.clear:
            moved = abs(100 * noise.change.value)
            text += f" Reordering alone is worth {moved:.1f} points, so distrust any gain of about that size."
        yield Sentence(text)
    if back := found.controls.get("translation"):
        fewer = f", on the {back.questions:,} that came back usable" * (back.questions < found.questions)
        yield Sentence(
            f"After translating back, the gap to the {source} original is {cell_text(back.remaining)}{fewer}."
        )
    else:
        yield Sentence(
            f"Part of the gap could be poor {own} translations. To test that too, name a translator into "
            f"{source}, as in --translator argos.",
            "soft",
        )


def _next_step(found: Explanation, keys: bool) -> Iterator[Sentence]:
    """Point to the answers that the most helpful control put right."""
    if not (gains := clear_gains(found.controls)):
        return
    kind = max(gains, key=gains.__getitem__)
    altered = found.controls[kind].run_id
    command = contrast_command(found.dataset, (found.run_id, altered), right_in=altered)
    how = f"open run {altered} in Traces" if keys else f"run `{command} --full`"
    name = control_name(kind, found.reasoning)
    yield Sentence(f" To read the answers that the {name} control put right, {how}.", "strong", "Next:")
