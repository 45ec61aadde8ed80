"""Read courses from an LMS's API with a token."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0022"
down_revision = "0021"

Moment = sa.DateTime(timezone=True)


def _owner(name: str, table: str) -> sa.Column[int]:
    return sa.Column(name, sa.BigInteger, sa.ForeignKey(f"{table}.id", ondelete="CASCADE"), primary_key=True)


def upgrade() -> None:
    op.create_table(
        "lms_connections",
        _owner("source_id", "sources"),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("token", sa.LargeBinary, nullable=False),
        sa.Column("accounts", sa.ARRAY(sa.Text), nullable=False),
        sa.Column("courses", sa.ARRAY(sa.Text), nullable=False),
        sa.Column("pass_mark", sa.Double),
        sa.Column("connected_at", Moment, nullable=False, server_default=sa.func.now()),
        sa.Column("paused_until", Moment, nullable=False, server_default=sa.func.now()),
        sa.Column("failures", sa.Integer, nullable=False, server_default="0"),
        sa.Column("error", sa.Text),
        sa.Column("listing_error", sa.Text),
    )
    op.create_table(
        "course_fetches",
        _owner("course_id", "courses"),
        sa.Column("chosen", sa.Boolean, nullable=False, server_default=sa.true()),
        sa.Column("state", JSONB),
        sa.Column("due_at", Moment),
        sa.Column("fetched_at", Moment),
        sa.Column("failures", sa.Integer, nullable=False, server_default="0"),
        sa.Column("error", sa.Text),
        sa.Column("problems", sa.ARRAY(sa.Text), nullable=False, server_default="{}"),
    )
    op.create_table(
        "fetch_prompts",
        _owner("enrolment_id", "enrolments"),
        sa.Column("prompted_at", Moment, nullable=False, server_default=sa.func.now()),
    )
