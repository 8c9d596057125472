"""What is said about the gaps by topic, country or another field."""

from collections.abc import Iterator

from lsk_tui.analysis.gaps.breakdown import FEWEST
from lsk_tui.analysis.records import Breakdown, Findings, Group
from lsk_tui.languages.registry import name_of
from lsk_tui.present.document import Cell, Column, Row, Section, Sentence, Table, columns
from lsk_tui.present.figures import listed, percent, points, whole
from lsk_tui.text import one_line, plural

NAMED = 3
SIDE_BY_SIDE = 3  # groups whose intervals fit across a screen
LONGEST_NAME = 40


def largest(found: Findings) -> Iterator[Sentence]:
    """A group is named only where it differs from the others by more than luck."""
    alike: dict[str, list[str]] = {}
    for field, it in found.by.items():
        if not it.ranked:
            continue
        worse, better = (
            [
                f"{_name(group)} ({_figure(it, group.estimate.value)})"
                for group in it.ranked[::side]
                if group.stands_out and side * (it.overall - group.estimate.value) > 0
            ]
            for side in (1, -1)
        )
        what = f"the mean {it.measure} of {_figure(it, it.overall)}"
        ends = [f"worst in {listed(worse, NAMED)}"] if worse else []
        ends += [f"best in {listed(better, NAMED)}"] if better else []
        if ends:
            yield Sentence(f"By {field}, {what} is {'; '.join(ends)}.")
        else:
            alike.setdefault(what, []).append(field)
    for what, fields in alike.items():
        yield Sentence(f"No {' or '.join(fields)} differs from {what} by more than luck.")


def sections(found: Findings, *, others: bool = False) -> Iterator[Section]:
    """For the fields that were asked for, or for the `others`."""
    for field, it in found.by.items():
        if it.asked != others and it.groups:
            yield Section(f"By {field}", [_table(found, field, it), _method(it), *_by_language(field, it)])


def _table(found: Findings, field: str, it: Breakdown) -> Table:
    gaps = it.measure == "gap"
    titles, measure = [*columns(field), Column("questions", short="n")], "% right"
    if gaps:
        measure = f"{name_of(next(iter(found.gaps)))} gap" if len(found.gaps) == 1 else "mean gap"
        titles += [Column(f"{name_of(found.source)} %", short=f"{found.source} %")]
    titles += [Column(f"{measure} (95%)", plot=True), Column("shrunk")]

    def row(group: Group) -> Row:
        cells: list[Cell] = [_name(group), whole(group.questions), *[percent(group.accuracy)] * gaps]
        if group.shrunk is None:
            return Row([*cells, group.estimate, None], "soft")
        shrunk = "*" * group.stands_out + _figure(it, group.shrunk)
        return Row([*cells, group.estimate, shrunk], "strong" if group.stands_out else "")

    return Table(titles, [row(group) for group in it.groups], None if gaps else ("the whole", it.overall))


def _method(it: Breakdown) -> Sentence:
    text = (
        "Ranked by the shrunk figure, which pulls a group toward the whole as far as it could be luck. "
        "* differs from the rest, allowing for the number of groups."
    ) * bool(it.ranked)
    if small := len(it.groups) - len(it.ranked):
        text += f" Listed by name, not ranked: {plural(small, 'group')} of under {FEWEST} questions."
    if it.unlabelled:
        text += f" With no value: {plural(it.unlabelled, 'question')}."
    return Sentence(text.strip(), "soft")


def _by_language(field: str, it: Breakdown) -> Iterator[Table]:
    codes, groups = list(dict.fromkeys(code for group in it.ranked for code in group.gaps)), it.ranked
    if len(codes) < 2:
        return
    if all(len(group.gaps) == 1 for group in groups):
        rows = [Row([_name(group), *map(name_of, group.gaps)]) for group in groups]
        yield Table([*columns(field), Column("asked in", words=True)], rows)
    elif len(groups) <= SIDE_BY_SIDE:
        rows = [Row([name_of(code), *(group.gaps.get(code) for group in groups)]) for code in codes]
        yield Table([*columns("gap in"), *(Column(_name(group)[:20]) for group in groups)], rows)
    else:
        rows = [
            Row(
                [_name(group), *(points(gap.value, 0) if (gap := group.gaps.get(c)) else None for c in codes)]
            )
            for group in groups
        ]
        yield Table(columns("gap by language", *codes), rows)


def _figure(it: Breakdown, share: float) -> str:
    return points(share) if it.measure == "gap" else f"{share:.1%}"


def _name(group: Group) -> str:
    name = one_line(group.name)
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…"
