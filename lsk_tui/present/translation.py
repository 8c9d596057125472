"""What is said about a translation under review."""

from collections.abc import Iterator

from lsk_tui.languages.registry import name_of
from lsk_tui.present.document import Sentence
from lsk_tui.text import one_line
from lsk_tui.workflows.translate.corrections import FLAGS, ReviewItem


def review(entry: ReviewItem) -> Iterator[Sentence]:
    """A translation with its flags. Each part has its own line, since columns break on some scripts."""
    wording = entry.wording
    state = "" if not wording.flags else " · marked" if wording.usable else " · UNUSABLE"
    title = f"{one_line(entry.question.key)} · {name_of(wording.language)} · {wording.translator}{state}"
    yield Sentence(title, "strong")
    yield from (Sentence(f"{flag}: {FLAGS[flag]}", "caution") for flag in wording.flags)
    for label, english, text, flags in entry.parts():
        yield Sentence(f"{label}  {one_line(english)}" + f"  [{', '.join(flags)}]" * bool(flags), "soft")
        yield Sentence(f"   {one_line(text)}", "caution" if flags else "")
