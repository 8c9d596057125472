"""What `lsk explain` says: the gap, what each control does to it, and the advice."""

from collections.abc import Iterator

from lsk_tui.analysis.gaps.answers import NOTABLE
from lsk_tui.analysis.gaps.causes import Explanation
from lsk_tui.languages.registry import name_of
from lsk_tui.present.document import Cell, Column, Document, Row, Section, Sentence, Table, cell_text, columns
from lsk_tui.present.figures import percent, whole
from lsk_tui.text import plural


def document(found: Explanation) -> Document:
    own, source = name_of(found.language), name_of(found.source)
    scores = f"{found.accuracy:.1%} right in {own} and {found.source_accuracy:.1%} in {source}"
    gap = Sentence(f" The gap in points is {cell_text(found.gap, 0)}.", "strong", f"The model gets {scores}.")
    return Document(
        f"{found.model} on {found.dataset}",
        f"Run {found.run_id} · {plural(found.questions, 'question')} in {own} and {source}",
        [*(Sentence(caution, "caution") for caution in found.cautions), gap, advice(found)],
        [Section("", [_table(found), *_notes(found)])],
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
    own, source = name_of(found.language), name_of(found.source)
    asked = {
        "noise": f"{source}, rearranged",
        "reasoning": f"{own}, {'reasoning' if found.reasoning else 'instructed'} in {source}",
        "understanding": f"{own} and {source} together",
        "translation": f"{own}, translated back",
        "names": f"{own}, with {source} choices",
    }
    rows = []
    for kind, it in found.controls.items():
        name = "instruction" if kind == "reasoning" and not found.reasoning else kind
        cells: list[Cell] = [name, asked[kind], percent(it.accuracy), it.change, "*" * it.clear]
        rows.append(Row(cells, "strong" if it.clear else ""))
    change = Column("change (95% interval)", plot=True)
    return Table(columns("control", Column("asked again in", words=True), "% right", change, ""), rows)


def _notes(found: Explanation) -> Iterator[Sentence]:
    own, source = name_of(found.language), name_of(found.source)
    ids = ", ".join(str(it.run_id) for it in found.controls.values())
    yield Sentence(
        f"Each control asks the same questions with one thing altered. Its change is in points against plain "
        f"{own}, or for noise against plain {source}. * marks a clear change. The replies are in runs {ids}.",
        "soft",
    )
    if noise := found.controls.get("noise"):
        yield Sentence(
            f"The answer differs between {own} and {source} in {found.flips.value:.0%} of the questions. "
            f"For comparison, rearranging the {source} prompt changes {noise.flips.value:.0%} of the answers."
        )
    if back := found.controls.get("translation"):
        fewer = f", on the {back.questions:,} that came back usable" * (back.questions < found.questions)
        yield Sentence(
            f"After translating back, the gap to the {source} original is {cell_text(back.remaining)}{fewer}."
        )
    else:
        yield Sentence(
            f"The translations were not tested, since that needs a translator from {own} to {source}.", "soft"
        )
