"""Store the Moodle plugin's latest snapshots, and the sites that it runs in."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0005"
down_revision = "0004"

MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "snapshots",
        sa.Column("course_id", sa.BigInteger(), _owner("courses"), nullable=False),
        sa.Column("enrolment_id", sa.BigInteger(), _owner("enrolments")),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("item", sa.BigInteger(), nullable=False),
        sa.Column("taken_at", MOMENT, nullable=False),
        sa.Column("event_id", sa.BigInteger(), nullable=False),
        sa.Column("assessments", sa.ARRAY(sa.Text()), nullable=False),
        sa.Column("details", postgresql.JSONB()),
    )
    thing: list[str | sa.TextClause] = ["course_id", "kind", sa.text("coalesce(enrolment_id, 0)"), "item"]
    op.create_index("snapshots_thing_idx", "snapshots", thing, unique=True)
    op.create_index("snapshots_enrolment_id_idx", "snapshots", ["enrolment_id"])
    op.create_index("snapshots_event_id_idx", "snapshots", ["event_id"])
    op.create_table(
        "plugin_sites",
        sa.Column("source_id", sa.BigInteger(), _owner("sources"), primary_key=True),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("signing_key", sa.LargeBinary(), nullable=False),
        sa.Column("heard_at", MOMENT, nullable=False, server_default=sa.func.now()),
    )


def _owner(table: str) -> sa.ForeignKey:
    return sa.ForeignKey(f"{table}.id", ondelete="CASCADE")
