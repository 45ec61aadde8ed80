"""Store each person's sections, and when they were last active."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    for name in ("roster_sections", "lms_sections", "lms_section_ids"):
        op.add_column("enrolments", sa.Column(name, sa.ARRAY(sa.Text()), nullable=False, server_default="{}"))
    op.add_column(
        "enrolments", sa.Column("own_sections_only", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column("enrolments", sa.Column("last_active_at", sa.DateTime(timezone=True)))
    op.execute("""
        UPDATE enrolments e SET last_active_at = greatest(
            (SELECT max(occurred_at) FROM activity
                WHERE enrolment_id = e.id AND occurred_at < now() + interval '1 day'),
            (SELECT max(occurred_at) FROM answers
                WHERE enrolment_id = e.id AND occurred_at < now() + interval '1 day'))
    """)
