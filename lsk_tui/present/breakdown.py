"""What is said about the gaps by topic, country or another field."""

from collections.abc import Iterator

from lsk_tui.analysis.records import Breakdown, Findings, Group
from lsk_tui.analysis.statistics import FEWEST_RANKED
from lsk_tui.languages.registry import name_of
from lsk_tui.present.document import Cell, Column, Row, Section, Sentence, Table, columns
from lsk_tui.present.figures import listed, percent, points, whole
from lsk_tui.text import one_line, plural

NAMED = 2
SIDE_BY_SIDE = 3  # groups whose intervals fit across a screen
LONGEST_NAME = 40


def largest(found: Findings) -> Iterator[Sentence]:
    """The topics and countries that differ from the rest by more than luck, in a sentence for each field."""
    for field, it in found.by.items():
        prefix = "gap " if it.measure == "gap" else ""
        worse, better = (
            [
                f"{_name(group)} questions ({prefix}{_figure(it, group.estimate.value)})"
                for group in it.ranked[::side]
                if group.stands_out and side * (it.overall - group.estimate.value) > 0
            ]
            for side in (1, -1)
        )
        ends = [f"worst on {listed(worse, NAMED)}"] if worse else []
        ends += [f"best on {listed(better, NAMED)}"] if better else []
        if not ends:
            continue
        if it.measure == "accuracy":
            yield Sentence(f"By {field}, the model does {', and '.join(ends)}.")
        else:
            names = [name_of(code) for code in found.gaps]
            who = f"{names[0]} does" if len(names) == 1 else "the other languages do"
            yield Sentence(f"Compared with {name_of(found.source)}, {who} {', and '.join(ends)}.")


def sections(found: Findings, *, others: bool = False) -> Iterator[Section]:
    """The breakdowns by the fields that were asked for, or else by the `others`."""
    for field, it in found.by.items():
        if it.asked != others and it.groups:
            yield Section(f"By {field}", [_table(found, field, it), _method(it), *_by_language(field, it)])


def _table(found: Findings, field: str, it: Breakdown) -> Table:
    gaps = it.measure == "gap"
    titles, measure = columns(field, Column("questions", short="n")), "% right"
    if gaps:
        measure = f"{name_of(next(iter(found.gaps)))} gap" if len(found.gaps) == 1 else "mean gap"
        titles += [Column(f"{name_of(found.source)} %", short=f"{found.source} %")]
    titles += [Column(f"{measure} (95%)", plot=True), Column("adjusted")]

    def row(group: Group) -> Row:
        cells: list[Cell] = [_name(group), whole(group.questions), *[percent(group.accuracy)] * gaps]
        if group.shrunk is None:
            return Row([*cells, group.estimate, None], "soft")
        shrunk = "*" * group.stands_out + _figure(it, group.shrunk)
        return Row([*cells, group.estimate, shrunk], "strong" if group.stands_out else "")

    return Table(titles, [row(group) for group in it.groups], None if gaps else ("the whole", it.overall))


def _method(it: Breakdown) -> Sentence:
    text = (
        "The adjusted figure moves a small group toward the average, since its own figure may be luck. "
        "* marks a group that clearly differs from the rest."
    ) * bool(it.ranked)
    if small := len(it.groups) - len(it.ranked):
        text += f" The last {plural(small, 'group')} had under {FEWEST_RANKED} questions, too few to rank."
    if it.unlabelled:
        text += f" No group holds the other {plural(it.unlabelled, 'question')}."
    return Sentence(text.strip(), "soft")


def _by_language(field: str, it: Breakdown) -> Iterator[Table]:
    codes, groups = list(dict.fromkeys(code for group in it.ranked for code in group.gaps)), it.ranked
    if len(codes) < 2:
        return
    if all(len(group.gaps) == 1 for group in groups):
        rows = [Row([_name(group), *map(name_of, group.gaps)]) for group in groups]
        yield Table(columns(field, Column("asked in", words=True)), rows)
    elif len(groups) <= SIDE_BY_SIDE:
        rows = [Row([name_of(code), *(group.gaps.get(code) for group in groups)]) for code in codes]
        yield Table(columns("gap in", *(_name(group)[:20] for group in groups)), rows)
    else:
        rows = []
        for group in groups:
            sizes = {code: points(gap.value, 0) for code, gap in group.gaps.items()}
            rows.append(Row([_name(group), *map(sizes.get, codes)]))
        yield Table(columns("gap by language", *codes), rows)


def _figure(it: Breakdown, share: float) -> str:
    return points(share) if it.measure == "gap" else f"{share:.1%}"


def _name(group: Group) -> str:
    name = one_line(group.name)
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…"
