"""The languages that an adaptive run chose for a question."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "chosen",
        sa.Column("run_id", sa.Integer(), sa.ForeignKey("run.id", ondelete="CASCADE"), primary_key=True),
        sa.Column(
            "question_id", sa.Integer(), sa.ForeignKey("question.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("language", sa.String(), primary_key=True),
    )
    op.create_index("ix_chosen_question_id", "chosen", ["question_id"])
