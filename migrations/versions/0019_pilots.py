"""Keep pilots, and the arm into which each student was drawn."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.create_table(
        "pilots",
        sa.Column(
            "course_id", sa.BigInteger(), sa.ForeignKey("courses.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("share", sa.Double(), nullable=False),
        sa.Column("seed", sa.BigInteger(), nullable=False),
        sa.Column("started_at", sa.DateTime(timezone=True), nullable=False, server_default=sa.func.now()),
        sa.Column("ends_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("stopped_at", sa.DateTime(timezone=True)),
        sa.Column("released", sa.Boolean(), nullable=False),
        sa.Column("results", JSONB(), nullable=False),
        sa.Column("counted_at", sa.DateTime(timezone=True)),
    )
    op.create_table(
        "pilot_arms",
        sa.Column(
            "enrolment_id",
            sa.BigInteger(),
            sa.ForeignKey("enrolments.id", ondelete="CASCADE"),
            primary_key=True,
        ),
        sa.Column("arm", sa.Text(), nullable=False),
        sa.Column("section", sa.Text(), nullable=False),
        sa.Column("risk_score", sa.Double()),
        sa.Column("drawn_at", sa.DateTime(timezone=True), nullable=False, server_default=sa.func.now()),
    )
