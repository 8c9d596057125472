"""Runs the migrations on the connection that `lsk_tui.store.files` opened."""

from alembic import context
from sqlmodel import SQLModel

import lsk_tui.store.tables  # noqa: F401 - fills the metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=SQLModel.metadata,
    render_as_batch=True,
)
context.run_migrations()
