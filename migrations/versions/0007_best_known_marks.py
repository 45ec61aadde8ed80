"""Keep what logstore_xapi says of whole attempts, and the marks that something better has overruled."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "attempt_reports",
        sa.Column(
            "enrolment_id",
            sa.BigInteger(),
            sa.ForeignKey("enrolments.id", ondelete="CASCADE"),
            nullable=False,
        ),
        sa.Column("event_id", sa.BigInteger()),
        sa.Column("quiz", sa.Text(), nullable=False),
        sa.Column("attempt", sa.BigInteger(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("score_share", sa.Double()),
        sa.Column("occurred_at", sa.DateTime(timezone=True), nullable=False),
        _flag("local_time"),
    )
    identity: list[str | sa.TextClause] = ["enrolment_id", sa.text("coalesce(event_id, 0)")]
    op.create_index("attempt_reports_identity_idx", "attempt_reports", identity, unique=True)
    op.create_index(
        "attempt_reports_event_id_idx",
        "attempt_reports",
        ["event_id"],
        postgresql_where=sa.text("event_id IS NOT NULL"),
    )
    op.add_column("answers", _flag("overruled"))
    op.add_column("answers", sa.Column("sent_correct", sa.Boolean()))
    op.add_column("answers", _flag("merged"))
    op.create_index(
        "answers_weighed_idx", "answers", ["enrolment_id"], postgresql_where=sa.text("to_minute OR overruled")
    )
    op.add_column("scores", _flag("to_minute"))
    op.execute("""
        UPDATE scores s SET to_minute = true WHERE event_id IS NULL AND EXISTS (
            SELECT FROM answers a JOIN assessments ON assessments.key = a.quiz
            WHERE a.to_minute AND (a.enrolment_id, a.occurred_at, assessments.id)
                = (s.enrolment_id, s.occurred_at, s.assessment_id))
    """)


def _flag(name: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false())
