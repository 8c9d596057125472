"""Search scans the traces, so their trigram index goes. Exclusions and judgements are new."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    # A backup from which something was erased has lost its triggers already.
    op.execute("DROP TRIGGER IF EXISTS trace_added")
    op.execute("DROP TRIGGER IF EXISTS trace_removed")
    op.execute("DROP TABLE trace_terms")
    op.execute("DROP TABLE trace_search")
    op.execute("DROP VIEW trace_text")
    op.add_column("question", sa.Column("excluded", sa.Boolean(), nullable=False, server_default="0"))
    op.add_column("wording", sa.Column("doubt", sa.Float(), nullable=True))
    op.add_column("answer", sa.Column("judge", sa.String(), nullable=True))
