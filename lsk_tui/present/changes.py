"""What is said about candidates beside a baseline: the decision first, then each language's change."""

import math
from collections.abc import Iterable, Iterator

from lsk_tui.analysis.changes import Change, Changes, Verdict
from lsk_tui.conditions import describe_differences
from lsk_tui.languages.registry import name_of
from lsk_tui.present.document import Cell, Column, Document, Row, Section, Sentence, Table, Tone, columns
from lsk_tui.present.figures import listed, whole
from lsk_tui.present.trace import contrast_command
from lsk_tui.text import plural

NAMED = 4
TONES: dict[Verdict | None, Tone] = {"pass": "good", "fail": "caution", "undecided": "strong", None: "strong"}


def document(found: Changes, *, keys: bool = False) -> Document:
    """The comparison as a page. With `keys`, its next step names the TUI's key instead of a command."""
    worst_first = sorted(found.candidates, key=_severity)
    opening = [_decision(found, it) for it in worst_first]
    opening += [Sentence(_lacking(it), "caution") for it in worst_first if it.lacking]
    opening += [Sentence(text, "caution") for text in found.cautions]
    limit = "" if found.max_drop is None else f" · a language may lose {_points(found.max_drop)}"
    closing = [_meaning(found), *_next_step(found, worst_first[0], keys)]
    return Document(
        f"{listed([it.model for it in worst_first], NAMED)} against {found.baseline}",
        f"{found.dataset}{limit}",
        opening,
        [*(_section(found, it) for it in worst_first if it.languages), Section("", closing)],
    )


def _severity(change: Change) -> tuple[bool, bool, float]:
    worst = min((it.value for it in change.languages.values()), default=0)
    return change.verdict != "fail", change.verdict != "undecided", worst


def _decision(found: Changes, change: Change) -> Sentence:
    name, languages = _name(found, change), change.languages
    if change.differences:
        text = f" {describe_differences(change.differences)}. Any change below may come from that alone."
        return Sentence(text, "caution", f"{name} was not asked as the baseline was:")
    if found.max_drop is None:
        worse, better = (
            [code for code, it in languages.items() if it.standing == way] for way in ("worse", "better")
        )
        gains = f" It is better in {_names(better)}." if better else ""
        if worse:
            return Sentence(f" it lost {_losses(change, worse)}.{gains}", "caution", f"{name} is worse:")
        text = f" To see whether a loss is ruled out, set a limit.{gains}"
        return Sentence(text, "strong", f"{name} is not clearly worse in any language.")
    limit, tone = _points(found.max_drop), TONES[change.verdict]
    if change.verdict == "pass":
        return Sentence(f" no language lost more than {limit}.", tone, f"{name} passes:")
    if change.verdict == "fail":
        failed = [code for code, it in languages.items() if it.verdict == "fail"]
        return Sentence(f" it lost {_losses(change, failed)}.", tone, f"{name} fails:")
    return Sentence(_undecided(change, limit), tone, f"{name} is undecided:")


def _undecided(change: Change, limit: str) -> str:
    """What is known of the languages that neither passed nor failed, and what would settle them."""
    unsure = {code: it for code, it in change.languages.items() if it.verdict == "undecided"}
    worse = [code for code, it in unsure.items() if it.standing == "worse"]
    unanswered = [code for code in change.lacking if code not in change.languages]
    unclear = [code for code in (*unsure, *unanswered) if code not in worse]
    text = f" these questions cannot tell whether it lost more than {limit}."
    if worse:
        text += f" It is clearly worse in {_names(worse)}, but perhaps within the limit."
    if unclear:
        text += f" It shows no clear loss in {_names(unclear)}, but too large a loss is not ruled out."
    more = [it.more_questions for it in unsure.values() if it.more_questions]
    if len(more) < len(unsure):
        text += " A loss lies so near the limit that more questions may not decide it."
    elif more:
        text += f" Deciding every language would take about {float(f'{max(more):.2g}'):,.0f} more questions."
    return text


def _lacking(change: Change) -> str:
    count = plural(sum(change.lacking.values()), "answer")
    return f"{change.model} lacks {count} that the baseline has in {_names(change.lacking)}."


def _section(found: Changes, change: Change) -> Section:
    plot = Column("change in points (95%)", plot=True, short="change in\npoints (95%)")
    titles = columns("language", "% right", plot, "became\nwrong", "became\nright", "answers\nchanged")
    judged = found.max_drop is not None
    rows = []
    for code, it in change.languages.items():
        cells: list[Cell] = [name_of(code), f"{100 * it.baseline_accuracy:.0f} → {100 * it.accuracy:.0f}", it]
        cells += [whole(it.became_wrong), whole(it.became_right), f"{it.changed:.0%}"]
        if judged:
            cells.append(it.verdict)
        rows.append(Row(cells, "strong" if it.verdict == "fail" else ""))
    mark = ("the limit", -found.max_drop / 100) if found.max_drop else None
    table = Table(titles + [Column("verdict", words=True)] * judged, rows, mark)
    questions = plural(max(it.questions for it in change.languages.values()), "question")
    remarks = [Sentence(text) for text in [" ".join(_where(change, found.max_drop))] if text]
    return Section(f"{_name(found, change)}, on {questions}", [table, *remarks])


def _where(change: Change, limit: float | None) -> Iterator[str]:
    beyond = (code for code, it in change.languages.items() if limit is not None and -100 * it.high > limit)
    if close := [code for code in beyond if change.languages[code].verdict == "undecided"]:
        yield f"In {_names(close)} the loss looks too large, but with several languages that could be luck."
    if change.hurt_most:
        others = [code for code in change.languages if code != change.hurt_most]
        rest = _names(others) if len(others) == 1 else "the other languages"
        yield f"{name_of(change.hurt_most)} was hurt more than {rest}."
    elif len(change.languages) > 1 and any(it.standing == "worse" for it in change.languages.values()):
        yield "The differences between the languages' losses could be luck."
    if change.topics:
        topics = [f"{name} questions ({-100 * it:.0f} points)" for name, it in change.topics.items()]
        yield f"Over all languages, the loss is largest on {listed(topics, NAMED)}."


def _meaning(found: Changes) -> Sentence:
    text = (
        "Changed answers include those that went from one wrong answer to another. "
        "The true change in points probably lies in the range in brackets, its 95% interval."
    )
    if found.max_drop is not None:
        edge = f"{0 - found.max_drop:g}"
        text += (
            f" A language passes if all of its range is above {edge}. It fails if all of it is below {edge}, "
            "even after widening the range to allow for luck among several languages."
        )
    return Sentence(text, "soft")


def _next_step(found: Changes, change: Change, keys: bool) -> Iterator[Sentence]:
    steps = [f"Do not replace {found.baseline} with {_name(found, change)}."] * (change.verdict == "fail")
    if change.verdict == "undecided" and not change.lacking:
        largest = math.floor(max(-100 * it.low for it in change.languages.values())) + 1
        steps.append(
            f"Keep {found.baseline}, or add questions. Use {_name(found, change)} now only if you can accept "
            f"a loss of up to {_points(largest)}."
        )
    if any(it.became_wrong for it in change.languages.values()):
        base = found.baseline_run
        command = contrast_command(found.dataset, (base, change.run_id), right_in=base)
        how = "press w" if keys else f"run `{command}`"
        steps.append(f"To read the answers that became wrong, {how}.")
    if steps:
        yield Sentence(f" {' '.join(steps)}", "strong", "Next:")


def _name(found: Changes, change: Change) -> str:
    """The candidate's model, with its run where that alone would not tell it from another."""
    models = [found.baseline, *(it.model for it in found.candidates)]
    return change.model if models.count(change.model) == 1 else f"{change.model} (run {change.run_id})"


def _losses(change: Change, codes: list[str]) -> str:
    losses = [f"{-100 * change.languages[code].value:.1f} points in {name_of(code)}" for code in codes]
    return listed(losses, NAMED)


def _names(codes: Iterable[str]) -> str:
    return listed([name_of(code) for code in codes], NAMED)


def _points(count: float) -> str:
    return f"{count:g} point{'' if count == 1 else 's'}"
