"""How often each tag was given in each language."""

from collections import Counter
from collections.abc import Mapping

from lsk_tui.present.document import Row, Section, Sentence, Table, columns, whole

MOST_COLUMNS = 8  # more languages than these are listed in a sentence for each tag
TITLE = "Your tags, in traces by language"
CAVEAT = Sentence("These count the traces that you tagged, which need not be a fair sample.", "soft")


def by_language(counts: Mapping[str, int]) -> str:
    """For example "sw 9, de 2"."""
    return ", ".join(f"{code} {count:,}" for code, count in Counter(counts).most_common())


def sections(counts: Mapping[str, Mapping[str, int]]) -> list[Section]:
    """Nothing where there are no tags."""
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
