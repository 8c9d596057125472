"""CultureAtlas: true and false claims, rebuilt as questions as in the paper's Appendix E."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice

from lsk_tui.datasets.entries import Findings, RawQuestion, quoted
from lsk_tui.datasets.splits import draw, plain, side, text_group
from lsk_tui.datasets.tables.rows import Row
from lsk_tui.errors import LskError
from lsk_tui.records import LETTERS, Links, Split, digest
from lsk_tui.text import plural

COLUMNS = frozenset(map(str, range(17)))
FALSE_CLAIMS = 3


@dataclass(frozen=True, slots=True)
class Claim:
    where: str
    country: str
    topic: str
    sentence: str
    text: str
    true: bool


def read_claim(row: Row) -> Claim | None:
    """The row's claim, or None if it is empty, as some in the publisher's files are."""
    text = row.text("9").partition("[NEG NORM]")[0].strip()
    if not text:
        return None
    label = row.text("10")
    if label.lower() not in ("true", "false"):
        raise row.bad(f"column 10 holds {quoted(label)}, not True or False")
    if not (country := row.text("0")):
        raise row.bad("the country in column 0 is empty")
    return Claim(row.where, country, row.text("1"), row.text("8") or text, text, label.lower() == "true")


def build_questions(
    claims: Sequence[Claim], seed: int, test_share: float, findings: Findings
) -> list[RawQuestion]:
    """One question for each true claim, with three false ones of the same country and the same side.

    A country's questions all have one text, so the sentences behind the claims are split, not the questions.
    """
    groups = _groups(claims)
    pools: dict[tuple[str, Split], list[Claim]] = defaultdict(list)
    for claim in sorted(_distinct(claims, findings), key=lambda c: (draw(seed, "claim", c.text), c.country)):
        pools[claim.country, side(groups[claim], seed, test_share)].append(claim)
    places = {split: _balanced_places(random.Random(f"{seed} {split}")) for split in ("train", "test")}
    entries, unused = [], 0
    for (country, split), pool in sorted(pools.items()):
        false = [claim for claim in pool if not claim.true]
        deck = cycle(false)  # so that no false claim comes again before all have been used
        for claim in (claim for claim in pool if claim.true):
            # The true claim's own negation would give away that one of the two is right.
            others = (other.text for other in islice(deck, len(false)) if groups[other] != groups[claim])
            choices = list(islice(others, FALSE_CLAIMS))
            if len(choices) < FALSE_CLAIMS:
                unused += 1
                continue
            choices.insert(place := next(places[split]), claim.text)
            key = f"atlas-{digest(country, claim.text)[:12]}"
            question = f"Which of the following is true about {country}?"
            entry = RawQuestion(claim.where, key, question, tuple(choices), LETTERS[place], country=country)
            entries.append(replace(entry, topic=claim.topic or None, group=groups[claim], split=split))
    if not entries:
        raise LskError(
            "No question can be built: each needs one true and three false claims about a country.",
            "Import CultureAtlas's files of true and of false claims together.",
        )
    if unused:
        count = plural(unused, "true claim")
        findings.warn(f"Left out {count} with too few false ones about the same country.")
    return entries


def _groups(claims: Sequence[Claim]) -> dict[Claim, str]:
    """Each claim's group, which joins the claims from one sentence and the sentences behind one claim."""
    links = Links()
    for claim in claims:
        links.join(plain(claim.sentence), plain(claim.text))
    names: dict[str, str] = {}
    for sentence in sorted({plain(claim.sentence) for claim in claims}):
        names.setdefault(links.root(sentence), text_group(sentence))
    return {claim: names[links.root(plain(claim.sentence))] for claim in claims}


def _distinct(claims: Sequence[Claim], findings: Findings) -> list[Claim]:
    copies: dict[tuple[str, str], list[Claim]] = defaultdict(list)
    for claim in sorted(claims, key=lambda claim: (claim.text, claim.topic)):
        copies[claim.country, plain(claim.text)].append(claim)
    agreed = [same[0] for same in copies.values() if len({claim.true for claim in same}) == 1]
    if disputed := len(copies) - len(agreed):
        findings.warn(f"Left out {plural(disputed, 'claim')} labelled both true and false.")
    return agreed


def _balanced_places(rng: random.Random) -> Iterator[int]:
    while True:
        yield from rng.sample(range(FALSE_CLAIMS + 1), FALSE_CLAIMS + 1)
