"""Users' notes and tags on traces."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from sqlalchemy import delete
from sqlmodel import select

from lsk_tui.store.answers import Cell
from lsk_tui.store.database import Store
from lsk_tui.store.tables import NoteRow

Counts = dict[str, dict[str, int]]


def save(store: Store, cell: Cell, text: str, tags: Sequence[str]) -> None:
    """Replace the cell's note. With no text and no tags, there is none."""
    with store.write() as session:
        session.exec(delete(NoteRow).filter_by(**cell.place))
        if text or tags:
            session.add(NoteRow(**cell.place, text=text, tags=list(tags)))


def toggle(store: Store, cell: Cell, tag: str) -> bool:
    """Add or remove one tag of the note as it is stored now, and say whether it was added."""
    with store.write() as session:
        query = select(NoteRow.text, NoteRow.tags).filter_by(**cell.place)
        text, before = session.exec(query).first() or ("", [])
        save(store, cell, text, [it for it in before if it != tag] + [tag] * (tag not in before))
    return tag not in before


def rename(store: Store, run_id: int, old: str, new: str) -> int:
    """Rename a tag throughout a run, and return the number of notes that had it."""
    with store.write() as session:
        tagged = [note for note in session.exec(select(NoteRow).filter_by(run_id=run_id)) if old in note.tags]
        for note in tagged:
            note.tags = list(dict.fromkeys(new if tag == old else tag for tag in note.tags))
    return len(tagged)


def counts(store: Store, run_id: int | None = None) -> Counts:
    """The traces of a run, or of all, by tag and language. The most used tag comes first."""
    query = select(NoteRow.language, NoteRow.tags)
    found: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for language, used in store.all(query if run_id is None else query.filter_by(run_id=run_id)):
        for tag in used:
            found[tag][language] += 1
    ranked = sorted(found, key=lambda tag: (-found[tag].total(), tag))
    return {tag: dict(sorted(found[tag].items(), key=lambda it: (-it[1], it[0]))) for tag in ranked}
