"""The history of asked questions."""

from sqlmodel import col, select

from lsk_tui.store.database import Store
from lsk_tui.store.tables import TurnRow


def add(store: Store, turn: TurnRow) -> None:
    """Store a turn. A read-only store can still be asked, and keeps the turn only until it is closed."""
    with store.write(derived=True) as session:
        session.add(turn)


def of_conversation(store: Store, conversation: str) -> list[TurnRow]:
    return store.all(select(TurnRow).where(TurnRow.conversation == conversation).order_by(col(TurnRow.id)))


def recent(store: Store, limit: int) -> list[TurnRow]:
    """The latest turns, newest first."""
    return store.all(select(TurnRow).order_by(col(TurnRow.id).desc()).limit(limit))
