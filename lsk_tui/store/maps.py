"""Stored maps. A run may have several, by name; an imported map belongs to no run."""

from sqlalchemy import delete
from sqlalchemy.orm import defer
from sqlmodel import col, select

from lsk_tui.errors import LskError
from lsk_tui.store.database import Store
from lsk_tui.store.tables import MapRow


def listed(store: Store, **equal: int) -> list[MapRow]:
    """All maps, or those with some value such as `run_id`, newest first and without their large `data`."""
    query = select(MapRow).options(defer(MapRow.data))  # type: ignore[arg-type]
    return store.all(query.filter_by(**equal).order_by(col(MapRow.id).desc()))


def named(store: Store, name: str) -> MapRow | None:
    return store.first(select(MapRow).where(MapRow.name == name))


def save(store: Store, row: MapRow) -> MapRow:
    """Store a map in place of its run's earlier one of that name. No other map is ever overwritten."""
    with store.write() as session:
        if row.run_id is not None:
            session.exec(delete(MapRow).filter_by(run_id=row.run_id, name=row.name))
        other = named(store, row.name)
        if other is None:
            session.add(row)
        elif other.data != row.data or row.run_id is not None:
            raise LskError(f"There is already another map named {row.name}.", "Choose a name with --name.")
        return other or row


def remove(store: Store, name: str) -> None:
    store.execute(delete(MapRow).where(col(MapRow.name) == name))
